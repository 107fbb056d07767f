"""`coverage` on our plans, on damaged ones and on ping lists."""

import itertools
import json

import pytest

FABRIC = "spine-leaf:leaves=4,spines=2,nics_per_leaf=4"
UPLINKS = [f"leaf{leaf}--spine{spine}" for leaf in range(4) for spine in range(2)]


@pytest.fixture
def plan(cli):
    cli.run("plan", FABRIC, "-o", "plan.json")
    return cli.read_json("plan.json")


def ping_list(cli, pairs, header="src,dst"):
    rows = [",".join([f"nic{src}", f"nic{dst}", *map(str, rest)]) for src, dst, *rest in pairs]
    return cli.write("pings.csv", "\n".join([header, *rows]) + "\n")


def test_our_plan_passes_and_the_stored_coverage_is_not_trusted(cli, plan):
    checks = ["--min-identifiable", 1, "--min-localizable", 1]
    result = cli.json("coverage", FABRIC, "--plan", "plan.json", *checks)
    assert result["coverage"] == plan["coverage"]
    del plan["probes"][-1]
    result = cli.json("coverage", FABRIC, "--plan", cli.write("short.json", plan), *checks, code=1)
    assert result["coverage"]["rank"] == 23
    assert "--min-identifiable" in result["failures"][0]


@pytest.mark.parametrize("change, reason", [
    ({"path": ["nic0--leaf0", "nic9--leaf2"]}, "where link 'nic9--leaf2' does not start"),
    ({"path": ["nic0--leaf0"]}, "path ends at 'leaf0'"),
    ({"path": []}, "path ends at 'nic0'"),
    ({"path": ["nic0--leaf0", "cable7"]}, "no link 'cable7'"),
    ({"src": "leaf0"}, "no endpoint 'leaf0'"),
    ({"reply_path": ["nic1--leaf0", "leaf0--spine0", "spine0--leaf0", "nic0--leaf0"]},
     "never takes its reply_path")])
def test_a_path_that_the_fabric_cannot_carry_does_not_count(cli, plan, change, reason):
    plan["probes"][0] = {"id": 0, "src": "nic0", "dst": "nic1", "reply_path": [],
                         "path": ["nic0--leaf0", "leaf0--nic1"], **change}
    result = cli.json("coverage", FABRIC, "--plan", cli.write("bad.json", plan), code=1)
    (invalid,) = result["invalid_probes"]
    assert invalid["id"] == 0 and reason in invalid["reason"]
    assert result["coverage"]["rank"] == 23


def test_a_one_way_probe_leaves_the_other_direction_uncovered(cli):
    probe = {"id": 4, "src": "nic0", "dst": "nic1", "path": ["nic0--leaf0", "nic1--leaf0"],
             "reply_path": []}
    path = cli.write("one.json", {"probes": [probe]})
    coverage = cli.json("coverage", FABRIC, "--plan", path)["coverage"]
    way_back = {"link": "nic0--leaf0", "from": "leaf0", "to": "nic0"}
    assert way_back in coverage["uncovered_directions"]
    assert len(coverage["uncovered_directions"]) == 46
    assert coverage["ambiguous_groups"] == [["nic0--leaf0", "nic1--leaf0"]]


def test_repair_adds_exactly_the_missing_rank(cli, plan):
    plan["probes"] = plan["probes"][::2]
    half = cli.write("half.json", plan)
    result = cli.json("coverage", FABRIC, "--plan", half, "--repair", "new.json")
    assert result["repair"]["added_count"] == 12
    repaired = cli.read_json("new.json")
    assert repaired["probes"][:12] == plan["probes"]
    cli.run("coverage", FABRIC, "--plan", "new.json", "--min-identifiable", 1)


def test_an_unpinned_full_mesh_proves_nothing_about_the_uplinks(cli):
    pings = ping_list(cli, itertools.product(range(16), repeat=2))
    result = cli.json("coverage", FABRIC, "--plan", pings, "--repair", "new.json")
    coverage = result["coverage"]
    assert sorted(coverage["unverified"]) == UPLINKS and coverage["uncovered"] == []
    assert coverage["covered_count"] == coverage["identifiable_count"] == 16
    assert (coverage["probe_count"], coverage["unpinned_count"]) == (240, 16 * 12)
    assert len(result["invalid_probes"]) == 16
    assert result["repair"]["added_count"] == 8


def test_an_even_ring_in_each_leaf_identifies_nothing(cli):
    pings = ping_list(cli, [(nic, nic // 4 * 4 + (nic + 1) % 4) for nic in range(16)])
    coverage = cli.json("coverage", FABRIC, "--plan", pings)["coverage"]
    assert sorted(coverage["uncovered"]) == UPLINKS
    assert (coverage["rank"], coverage["identifiable_count"]) == (12, 0)
    assert coverage["localizable_count"] == 16


def test_source_ports_are_traced_in_simulation_and_say_so(cli):
    pairs = [(src, dst, 50000 + src) for src, dst in itertools.permutations(range(16), 2)]
    pings = ping_list(cli, pairs, "src,dst,sport")
    result = cli.json("coverage", FABRIC, "--plan", pings, "--min-identifiable", 1)
    assert result["simulated_path_count"] == 16 * 12
    assert "Simulated" in cli.run("coverage", FABRIC, "--plan", pings).stdout


def test_costs_follow_from_the_schedule(cli):
    pings = ping_list(cli, [(0, 1), (0, 2)])
    coverage = cli.json("coverage", FABRIC, "--plan", pings, "--packets-per-probe", 50,
                        "--round-interval-ms", 500, "--probe-bytes", 18)["coverage"]
    train_bps = 50 * (18 + 82) * 8 * 2
    assert coverage["total_bandwidth_bps"] == 4 * train_bps
    assert coverage["max_link_bandwidth_bps"] == 2 * train_bps
    assert (1 - coverage["min_detectable_loss_rate"]) ** 50 == pytest.approx(0.05)
    assert coverage["endpoint_loads"][:2] == [
        {"endpoint": "nic0", "send_count": 2, "answer_count": 0},
        {"endpoint": "nic1", "send_count": 0, "answer_count": 1}]
    assert coverage["blind_spots"][0] == {"host": "server0",
                                          "links": ["nic1--leaf0", "nic2--leaf0"]}


def test_a_ping_list_may_name_endpoints_by_address(cli, plan):
    for number, node in enumerate(plan["topology"]["nodes"]):
        node["addresses"] = [f"192.0.2.{number}"]
    pings = cli.write("pings.csv", "SRC;Dst\n192.0.2.0;192.0.2.1\n")
    fabric = cli.write("fabric.json", plan["topology"])
    coverage = cli.json("coverage", fabric, "--plan", pings)["coverage"]
    assert coverage["ambiguous_groups"] == [["nic0--leaf0", "nic1--leaf0"]]


def test_comparison_counts_the_customary_lists(cli, plan):
    rows = cli.json("coverage", FABRIC, "--plan", "plan.json", "-o", "out")["comparison"]
    assert {row["name"]: row["probe_count"] for row in rows} == {
        "given": 24, "minimal": 24, "full-mesh": 16 * 15, "pingmesh": 16 * (3 + 3), "ring": 16 * 2}
    # Rings of four are even, so they cannot reach the full rank.
    assert [row["rank"] == 24 for row in rows] == [True, True, True, True, False]
    saved = cli.read_json("out/coverage.json")
    assert saved["comparison"] == rows and saved["coverage"] == plan["coverage"]


@pytest.mark.parametrize("content, message", [
    ("src,dst\nnic0,nic77\n", "given:2: column 'dst'"),
    ("src,dst,sport\nnic0,nic1,70000\n", "column 'sport'"),
    ("from,to\nnic0,nic1\n", "src"),
    ('{"probes": [{"id": 0, "src": "nic0"', "given"),
    ('{"probes": 3}', "probes"),
    ('{"probes": [{"id": 0, "src": "nic0", "dst": "nic1", "path": []}]}', "reply_path"),
    ('{"format": "fabricscope.topology", "nodes": []}', "fabricscope.plan"),
    (json.dumps({"probes": [{"id": 0, "src": "a", "dst": "b", "path": [], "reply_path": []}]}),
     "no probe fits"),
    (json.dumps({"probes": [{"id": 0, "src": "a", "dst": "b", "path": [], "reply_path": []}] * 2}),
     "probes[1]: id 0 is used twice")])
def test_bad_files_are_refused_with_their_place(cli, content, message):
    given = cli.write("given", content)
    assert message in cli.error("coverage", FABRIC, "--plan", given, "-o", "out")
    assert not (cli.folder / "out").exists()
