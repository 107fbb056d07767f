"""`discover --expect`: the wiring against a cabling plan."""

import copy
import random

import pytest
from wiring import discover, export, link_between, renamed, swap_ends, with_random_addresses

SPEC = "spine-leaf:leaves=6,spines=4,nics_per_leaf=3"


def differences(summary):
    return [(item["kind"], sorted(item["links"])) for item in summary["differences"]]


def labelled_plan(cli):
    plan = with_random_addresses(export(cli, SPEC + ",uplink_gbps=800,mtu_bytes=1024"))
    for number, link in enumerate(plan["links"]):
        link["label"] = f"C{number}"
    plan["nodes"][-1]["location"] = "rack 9"
    return plan


def bare(plan):
    """What a tracer meets: wiring and addresses."""
    return {"nodes": [{key: node[key] for key in ("name", "kind")} for node in plan["nodes"]],
            "links": [{key: link[key] for key in ("a", "b", "a_address", "b_address")}
                      for link in plan["links"]]}


def test_takes_over_names_ports_labels_rates_and_physics(cli):
    plan = labelled_plan(cli)
    summary, found = discover(cli, bare(plan), "--expect", cli.write("plan.json", plan))
    assert (summary["differences"], summary["warnings"]) == ([], [])
    for node in found["nodes"]:
        node.pop("addresses", None)
    assert found == plan


@pytest.mark.parametrize("first, second", [(("leaf0", "spine0"), ("leaf3", "spine2")),
                                           (("nic1", "leaf0"), ("nic16", "leaf5"))])
def test_names_a_swapped_pair_of_cables(cli, first, second):
    plan = labelled_plan(cli)
    wired = copy.deepcopy(plan)
    cables = [link_between(wired, *ends) for ends in (first, second)]
    swap_ends(*cables)
    summary, found = discover(cli, bare(wired), "--expect", cli.write("plan.json", plan))
    assert differences(summary) == [("swapped", sorted(cable["name"] for cable in cables))]

    def ends(link):
        return {(link["a"], link["a_port"]), (link["b"], link["b_port"])}

    assert [ends(link) for link in summary["differences"][0]["found"]] in (
        [ends(link) for link in cables], [ends(link) for link in reversed(cables)])
    assert len(found["links"]) == len(plan["links"]) and not summary["differences"][0]["guess"]
    text = cli.run("discover", "fabric.json", "--expect", "plan.json", "--fail-on-difference",
                   code=1).stdout
    assert "swapped" in text and all(cable["label"] in text for cable in cables)


def test_lists_missing_and_extra_cables(cli):
    plan = labelled_plan(cli)
    wired = bare(plan)
    wired["links"].remove(link_between(wired, "leaf2", "spine1"))
    wired["links"].append({"a": "leaf0", "b": "leaf4"})
    summary, _ = discover(cli, wired, "--expect", cli.write("plan.json", plan))
    assert differences(summary) == [("missing", ["leaf2--spine1"]), ("extra", ["leaf0--leaf4"])]


def test_one_of_two_numbered_cables_is_missing_and_not_a_bond(cli):
    spec = SPEC + ",parallel_links=2"
    wired = export(cli, spec)
    wired["links"].remove(link_between(wired, "leaf2", "spine1"))
    summary, _ = discover(cli, wired, "--expect", spec)
    assert [item["kind"] for item in summary["differences"]] == ["missing"]
    assert summary["unverified_count"] == 0


def test_cables_that_all_look_single_are_bonds(cli):
    summary, _ = discover(cli, SPEC, "--expect", SPEC + ",parallel_links=2")
    assert (summary["differences"], summary["unverified_count"]) == ([], 6 * 4 * 2)


def test_the_plan_confirms_single_cables_between_one_address_switches(cli):
    summary, _ = discover(cli, SPEC, "--one-address-switches", "--expect", SPEC)
    assert summary["unverified_count"] == 0


def test_marks_switches_that_only_structure_matched(cli):
    summary, found = discover(cli, SPEC, "--expect", SPEC)
    guessed = [node["name"] for node in found["nodes"] if "match" in node.get("attributes", {})]
    assert guessed == ["spine0", "spine1", "spine2", "spine3"]
    assert "guess" in summary["warnings"][0]


def test_a_swap_between_spines_of_unknown_identity_is_marked_as_a_guess(cli):
    wired = export(cli, SPEC)
    swap_ends(link_between(wired, "leaf0", "spine0"), link_between(wired, "leaf3", "spine1"))
    summary, _ = discover(cli, wired, "--expect", SPEC)
    assert differences(summary) == [("swapped", ["leaf0--spine0", "leaf3--spine1"])]
    assert summary["differences"][0]["guess"]


FAMILIES = [SPEC + ",planes=2", "fat-tree:k=6", "hammingmesh:board=2x2,grid=4x3",
            "hammingmesh:board=4x4,grid=3x3", "torus:dims=5x6x4", "torus:dims=8x8"]


@pytest.mark.parametrize("spec", FAMILIES)
def test_matches_by_structure_alone(cli, spec):
    summary, _ = discover(cli, with_random_addresses(renamed(export(cli, spec))), "--expect", spec)
    assert (summary["kind"], summary["differences"]) == (spec.split(":")[0], [])
    assert not any("shortest" in warning for warning in summary["warnings"])


@pytest.mark.parametrize("spec", FAMILIES)
@pytest.mark.parametrize("keeps_names", [True, False])
def test_finds_a_swap_with_no_addresses_to_go_by(cli, spec, keeps_names):
    for seed in range(3):
        wired = export(cli, spec + ",routing=ecmp")
        for node in wired["nodes"]:
            node.pop("coordinates", None)
        cables = [link for link in wired["links"]
                  if link["role"] in ("uplink", "cable") and not link.get("plane")]
        rng = random.Random(seed)
        first = rng.choice(cables)
        # Cables of one pod, row or neighbourhood can be swapped without changing the graph.
        near = {link[end] for link in wired["links"] for end in "ab"
                if {link["a"], link["b"]} & {first["a"], first["b"]}}
        others = [link for link in cables if not {link["a"], link["b"]} & near]
        second = rng.choice(others or [link for link in cables
                                       if link["a"] != first["a"] and link["b"] != first["b"]])
        swap_ends(first, second)
        summary, _ = discover(cli, wired if keeps_names else renamed(wired, seed), "--expect", spec)
        assert [item["kind"] for item in summary["differences"]] == ["swapped"]


def test_takes_over_routing_that_the_graph_does_not_show(cli):
    spec = "sg2262-all2all-clos:clusters=4,chips_per_cluster=8,l1=ring"
    assert "not shortest paths" in discover(cli, spec)[0]["warnings"][0]
    summary, found = discover(cli, spec, "--expect", spec)
    assert (summary["kind"], found["routing"]) == (spec.split(":")[0], export(cli, spec)["routing"])


def test_an_earlier_discovery_serves_as_the_plan(cli):
    cli.run("discover", "fat-tree:k=4", "-o", "before.json")
    summary = cli.json("discover", "fat-tree:k=4", "--seed", 2, "--expect", "before.json")
    assert (summary["differences"], summary["warnings"]) == ([], [])
