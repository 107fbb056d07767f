"""`discover` on simulated fabrics."""

import json
import random

import networkx as nx
import pytest
from wiring import (discover, export, invented_links, is_same_fabric, link_between, renamed,
                    with_random_addresses)

SMALL = "spine-leaf:leaves=4,spines=2,nics_per_leaf=4"
DOUBLED = SMALL + ",parallel_links=2"

FAMILIES = [
    SMALL,
    DOUBLED,
    "spine-leaf:leaves=2,spines=3,nics_per_leaf=3",
    "spine-leaf:leaves=5,spines=4,nics_per_leaf=1",
    "spine-leaf:leaves=1,spines=0,nics_per_leaf=24",
    "spine-leaf:leaves=6,spines=0,nics_per_leaf=4",
    "spine-leaf:leaves=4,spines=3,nics_per_leaf=2,planes=2",
    "fat-tree:k=4",
    "fat-tree:k=8,taper=2",
    "fat-tree:endpoints=50,radix=8",
    "fat-tree:endpoints=30,radix=8",
    "hammingmesh:board=2x2,grid=2x2",
    "hammingmesh:board=4x2,grid=3x4,planes=2",
    "hammingmesh:board=2x1,grid=6x3,radix=8",
    "torus:dims=4x4x4",
    "torus:dims=3x2x5",
    "torus:dims=9",
    "torus:dims=2,wrap=false",
    "torus:dims=3x5,wrap=false",
    "torus:dims=6x4,routing=spray",
]
IRREGULAR = [
    "sg2262-clos:chips=16",
    "sg2262-cube",
    "sg2262-all2all-clos:clusters=4,chips_per_cluster=4",
    "sg2262-clos-clos:clusters=3,chips_per_cluster=8",
    "sg2262-lowcost-all2all-clos:clusters=4,chips_per_cluster=4",
    "sg2262-lowcost-clos-clos:clusters=4,chips_per_cluster=8",
]


def unlabelled(topology):
    graph = nx.MultiGraph()
    graph.add_edges_from((link["a"], link["b"]) for link in topology["links"])
    return nx.weisfeiler_lehman_graph_hash(nx.Graph(graph)), graph.number_of_edges()


@pytest.mark.parametrize("spec", FAMILIES + IRREGULAR)
def test_rebuilds_each_family_with_shuffled_names_and_addresses(cli, spec):
    truth = with_random_addresses(renamed(export(cli, spec)))
    summary, found = discover(cli, truth)
    assert is_same_fabric(found, truth)
    assert summary["link_count"] == len(truth["links"])
    assert summary["differences"] == []
    if spec in IRREGULAR:
        assert summary["kind"] == "irregular"
    else:
        assert summary["kind"] == spec.split(":")[0]
        assert unlabelled(export(cli, summary["spec"])) == unlabelled(truth)


def test_endpoints_with_one_link_to_each_of_several_switches(cli):
    hosts = [f"h{number}" for number in range(8)]
    truth = export(cli, cli.write("dual.json", {
        "nodes": [{"name": name, "kind": "endpoint" if name in hosts else "switch"}
                  for name in [*hosts, "a", "b"]],
        "links": [{"a": host, "b": switch} for host in hosts for switch in "ab"]}))
    assert is_same_fabric(discover(cli, truth)[1], truth)


def test_a_rail_that_serves_both_dies_is_found_once(cli):
    spec = "sg2262-clos:chips=8,mapping=dmap"
    summary = discover(cli, spec)[0]
    assert (summary["switch_count"], summary["link_count"]) == (4, 8 * 8)
    assert any("answers no trace" in warning for warning in summary["warnings"])
    cli.run("discover", spec, "--expect", spec, "--fail-on-difference")


def test_spines_that_may_serve_both_dies_are_not_called_complete(cli):
    summary = discover(cli, "sg2262-clos:chips=8,mapping=dmap,radix=8,switches=physical")[0]
    assert not summary["complete"] and any("listed twice" in text for text in summary["warnings"])


@pytest.mark.parametrize("spec", ["spine-leaf:leaves=8,spines=2,nics_per_leaf=4,rails=4",
                                  "fat-tree:k=6", "hammingmesh:board=3x2,grid=3x4",
                                  "torus:dims=3x5x4"])
def test_recovers_the_parameters(cli, spec):
    assert discover(cli, spec)[1]["family"] == export(cli, spec)["family"]


@pytest.mark.parametrize("spec", ["torus:dims=4x4x4", "torus:dims=3x4", "fat-tree:k=4",
                                  "hammingmesh:board=2x2,grid=3x3"])
def test_the_discovered_fabric_has_the_true_routes(cli, spec):
    truth = renamed(export(cli, spec))
    found = discover(cli, truth)[1]
    endpoints = [node["name"] for node in truth["nodes"] if node["kind"] == "endpoint"]

    def routes(file, topology, ends):
        links = {link["name"]: {link["a"], link["b"]} for link in topology["links"]}
        return sorted([sorted(links[name].intersection(endpoints)) for name in path]
                      for path in cli.json("topo", "paths", file, *ends)["paths"])

    for ends in zip(endpoints[:6], endpoints[6:]):
        assert routes("found.json", found, ends) == routes("fabric.json", truth, ends)


def random_fabric(seed):
    """Switches in a random graph, with two endpoints each so that every link carries traffic."""
    graph = nx.connected_watts_strogatz_graph(random.Random(seed).randint(6, 14), 4, 0.5, seed=seed)
    hosts = [(f"h{switch}_{number}", switch) for switch in graph for number in range(2)]
    return {"nodes": [{"name": host, "kind": "endpoint"} for host, _ in hosts]
            + [{"name": f"s{switch}", "kind": "switch"} for switch in graph],
            "links": [{"a": host, "b": f"s{switch}"} for host, switch in hosts]
            + [{"a": f"s{a}", "b": f"s{b}"} for a, b in graph.edges]}


@pytest.mark.parametrize("options", [(), ("--one-address-switches",)])
def test_rebuilds_random_graphs(cli, options):
    for seed in range(8):
        truth = with_random_addresses(random_fabric(seed), seed)
        summary, found = discover(cli, truth, "--seed", seed, *options)
        assert summary["kind"] == "irregular"
        assert is_same_fabric(found, truth)


def test_rebuilds_public_hccl_topologies(cli, samples):
    for file in sorted((samples / "hccl_topo_factory").glob("*.json")):
        assert is_same_fabric(discover(cli, str(file))[1], export(cli, file)), file.name


def test_writes_layers_and_domains(cli):
    truth = export(cli, "fat-tree:k=4")
    truth["links"].remove(link_between(truth, "agg0", "core0"))
    summary, found = discover(cli, renamed(truth))
    assert summary["kind"] == "irregular"
    layers = [node.get("layer", 0) for node in found["nodes"]]
    assert [layers.count(layer) for layer in range(4)] == [16, 8, 8, 4]
    domains = [{node["domain"] for node in found["nodes"] if node.get("layer", 0) == layer}
               for layer in range(3)]
    assert [len(names) for names in domains] == [8, 4, 4]


@pytest.mark.parametrize("spec", ["spine-leaf:leaves=16,spines=8,nics_per_leaf=4", "fat-tree:k=6",
                                  "hammingmesh:board=2x2,grid=4x4", "torus:dims=4x5"])
@pytest.mark.parametrize("silence", ["--silent-hops", "--silent-switches"])
def test_silent_hops_invent_no_link(cli, spec, silence):
    truth = with_random_addresses(renamed(export(cli, spec)))
    for seed in range(5):
        summary, found = discover(cli, truth, silence, 0.05, "--seed", seed)
        assert not invented_links(found, truth)
        is_whole = summary["link_count"] == len(truth["links"])
        assert summary["complete"] == is_whole
        assert is_whole or silence == "--silent-switches"


@pytest.mark.parametrize("options", [("--answers-per-second", 5), ("--source-ports", 16),
                                     ("--silent-hops", 0.4), ("--one-address-switches",)])
def test_survives_what_real_routers_and_nics_do(cli, options):
    truth = renamed(export(cli, "fat-tree:k=6"))
    assert is_same_fabric(discover(cli, truth, *options)[1], truth)


def test_4096_nics_take_at_most_16_traces_a_link(cli):
    summary = cli.json("discover", "spine-leaf:leaves=128,spines=32,nics_per_leaf=32")
    assert (summary["kind"], summary["link_count"]) == ("spine-leaf", 8192)
    assert summary["trace_count"] <= 16 * 8192


def test_finds_links_that_serve_one_pair_among_many(cli):
    truth = renamed(export(cli, "sg2262-all2all-clos:clusters=64,chips_per_cluster=4"))
    assert discover(cli, truth)[0]["link_count"] == len(truth["links"])


def test_finds_a_stray_cable_between_two_leaves(cli):
    truth = export(cli, "spine-leaf:leaves=40,spines=4,nics_per_leaf=4")
    truth["links"].append({"a": "leaf3", "b": "leaf29"})
    assert is_same_fabric(discover(cli, truth)[1], truth)


@pytest.mark.parametrize("options, unverified_count", [((), 8), (("--expect", DOUBLED), 16)])
def test_coverage_is_not_full_where_parallel_cables_look_like_one(cli, options, unverified_count):
    summary, _ = discover(cli, DOUBLED, "--one-address-switches", *options)
    assert summary["unverified_count"] == unverified_count
    cli.run("plan", "found.json", "-o", "plan.json")
    coverage = cli.json("coverage", "found.json", "--plan", "plan.json")["coverage"]
    assert len(coverage["unverified"]) == unverified_count
    assert coverage["covered_count"] == 16
    cli.run("coverage", "found.json", "--plan", "plan.json", "--min-identifiable", 1, code=1)


def test_parallel_cables_with_addresses_are_paired_only_where_these_show_how(cli):
    assert discover(cli, DOUBLED)[0]["unverified_count"] == 0
    assert discover(cli, with_random_addresses(export(cli, DOUBLED)))[0]["unverified_count"] == 16


def test_says_when_the_halves_of_a_spine_are_a_guess(cli):
    spec = "spine-leaf:leaves=2,spines=4,nics_per_leaf=4"
    truth = export(cli, spec)
    for number, link in enumerate(truth["links"]):
        link.update(a_address=f"10.1.{number}.1", b_address=f"10.1.{number}.2")
    summary, found = discover(cli, truth)
    assert summary["complete"] and not invented_links(found, truth)
    assert "guessed" in discover(cli, with_random_addresses(truth))[0]["warnings"][0]


def test_a_trace_budget_is_kept_and_reported(cli):
    summary = cli.json("discover", "fat-tree:k=8", "--max-traces", 500)
    assert (summary["trace_count"], summary["complete"]) == (500, False)


def test_more_confidence_takes_more_traces(cli):
    counts = [cli.json("discover", SMALL, "--confidence", confidence)["trace_count"]
              for confidence in (0.9, 0.999999)]
    assert counts[0] < counts[1]


def test_the_same_seed_gives_the_same_bytes(cli):
    for name in ("a.json", "b.json"):
        cli.run("discover", "fat-tree:k=4", "--silent-hops", 0.1, "--seed", 7, "-o", name)
    assert (cli.folder / "a.json").read_bytes() == (cli.folder / "b.json").read_bytes()


def test_a_discovered_fabric_runs_in_the_simulator(cli):
    link = discover(cli, SMALL)[1]["links"][-1]["name"]
    cli.write("scenario.json", {"fabric": "found.json", "faults": [
        {"kind": "link_loss", "link": link, "loss_rate": 0.05, "from_round": 5}]})
    findings = cli.json("run", "scenario.json")["findings"]
    assert [finding["links"] for finding in findings] == [[link]]


def test_refuses_bad_usage_and_keeps_the_output(cli):
    output = cli.write("found.json", "kept")
    assert "--cluster" in cli.error("discover", "-o", output)
    assert "nothing.json" in cli.error("discover", SMALL, "--expect", "nothing.json", "-o", output)
    assert "--expect" in cli.error("discover", SMALL, "--fail-on-difference")
    assert "--silent-hops" in cli.error("discover", "--cluster", "c.json", "--silent-hops", 0.1)
    assert "ICMP" in cli.run("discover", SMALL, "--silent-switches", 1, "-o", output, code=3).stderr
    assert output.read_text() == "kept"


def test_the_table_agrees_with_the_json(cli):
    summary = json.loads(cli.run("discover", SMALL, "--json").stdout)
    text = cli.run("discover", SMALL).stdout
    assert "16 endpoints, 6 switches, 24 links" in text and str(summary["trace_count"]) in text
