"""`plan`, with numpy as the oracle for rank and conditioning."""

import numpy as np
import pytest

FABRIC = "spine-leaf:leaves=4,spines=2,nics_per_leaf=4"


def planned(cli, *args, name="plan.json"):
    summary = cli.json("plan", *args, "-o", name)
    return summary, cli.read_json(name)


def probe_matrix(plan):
    columns = {link["name"]: index for index, link in enumerate(plan["topology"]["links"])}
    matrix = np.zeros((len(plan["probes"]), len(columns)))
    for row, probe in zip(matrix, plan["probes"]):
        for name in probe["path"] + probe["reply_path"]:
            row[columns[name]] += 1
    return matrix


@pytest.mark.parametrize("spec", [
    FABRIC, "spine-leaf:leaves=8,spines=4,nics_per_leaf=8", "fat-tree:k=4", "fat-tree:k=8",
    "spine-leaf:leaves=7,spines=3,nics_per_leaf=2", "hammingmesh:board=2x2,grid=4x4",
    "torus:dims=4x4x4", "sg2262-clos-clos:clusters=4,chips_per_cluster=4,itlv=flow"])
def test_plan_is_square_invertible_and_as_quiet_as_it_says(cli, spec):
    summary, plan = planned(cli, spec)
    coverage = summary["coverage"]
    assert plan["coverage"] == coverage
    assert summary["probe_count"] == coverage["rank"] == coverage["max_rank"] == len(plan["probes"])
    gain = np.linalg.norm(np.linalg.inv(probe_matrix(plan)), axis=1).max()
    assert coverage["noise_gain"] == pytest.approx(gain)
    assert gain <= 1.5
    assert all(probe["reply_path"] == probe["path"][::-1] for probe in plan["probes"])


def test_two_leaves_leave_each_spines_links_as_a_group(cli):
    coverage = cli.json("plan", "spine-leaf:leaves=2,spines=2,nics_per_leaf=4")["coverage"]
    assert (coverage["link_count"], coverage["rank"], coverage["identifiable_count"]) == (12, 10, 8)
    assert coverage["ambiguous_groups"] == [["leaf0--spine0", "leaf1--spine0"],
                                            ["leaf0--spine1", "leaf1--spine1"]]


def test_same_seed_gives_the_same_bytes(cli):
    texts = []
    for seed in (5, 5, 6):
        cli.run("plan", "fat-tree:k=6", "--seed", seed, "-o", "plan.json")
        texts.append((cli.folder / "plan.json").read_bytes())
    assert texts[0] == texts[1] != texts[2]


def test_redundancy_survives_the_loss_of_any_probe(cli):
    summary, plan = planned(cli, FABRIC, "--redundancy", 2)
    matrix = probe_matrix(plan)
    assert summary["redundant_probe_count"] == len(matrix) - 24
    assert all(np.linalg.matrix_rank(np.delete(matrix, row, 0)) == 24 for row in range(len(matrix)))
    assert summary["coverage"]["blind_spots"] == []


def test_excluded_endpoints_and_servers_cost_only_their_own_links(cli):
    summary, plan = planned(cli, FABRIC + ",nics_per_server=2", "--exclude", "nic5, server0")
    used = {probe[end] for probe in plan["probes"] for end in ("src", "dst")}
    assert len(used) == 13 and not used & {"nic0", "nic1", "nic5"}
    coverage = summary["coverage"]
    assert coverage["uncovered"] == ["nic0--leaf0", "nic1--leaf0", "nic5--leaf1"]
    assert (coverage["identifiable_count"], coverage["max_rank"]) == (21, 24)
    assert summary["without_limits"]["identifiable_count"] == 24


def test_a_cap_says_what_it_costs(cli):
    summary, plan = planned(cli, FABRIC, "--max-sends", 1)
    assert summary["is_capped"]
    assert len({probe["src"] for probe in plan["probes"]}) == len(plan["probes"]) == 16
    assert np.linalg.matrix_rank(probe_matrix(plan)) == summary["coverage"]["rank"] == 16
    assert "What the limits cost" in cli.run("plan", FABRIC, "--max-sends", 1).stdout


def test_replanning_keeps_ids_and_changes_little(cli):
    spec = "spine-leaf:leaves=9,spines=4,nics_per_leaf=6"
    _, before = planned(cli, spec)
    topology = before["topology"]
    topology["links"] = [link for link in topology["links"] if link["name"] != "leaf4--spine1"]
    summary, after = planned(cli, cli.write("cut.json", topology), "--from", "plan.json",
                             "--exclude", "nic2", name="after.json")
    assert summary["probe_count"] == np.linalg.matrix_rank(probe_matrix(after)) == 90 - 2
    assert summary["added_count"] == summary["dropped_count"] - 2 <= 4
    assert all(probe["id"] >= 90 or probe == before["probes"][probe["id"]]
               for probe in after["probes"])


def test_a_fabric_with_nothing_to_probe_gives_an_empty_plan(cli):
    lonely = cli.write("one.json", {"nodes": [{"name": "a", "kind": "endpoint"}], "links": []})
    assert cli.json("plan", lonely)["probe_count"] == 0
    assert "nothing can be probed" in cli.run("plan", lonely).stdout


@pytest.mark.parametrize("args, message", [
    (["--exclude", "nic99"], "--exclude"), (["--redundancy", "0"], "--redundancy"),
    (["--max-sends", "0"], "--max-sends"), (["--from", "missing.json"], "missing.json")])
def test_bad_input_leaves_the_old_plan(cli, args, message):
    old = cli.write("plan.json", "old")
    assert message in cli.error("plan", FABRIC, "-o", old, *args)
    assert old.read_text() == "old"
