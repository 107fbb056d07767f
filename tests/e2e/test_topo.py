"""`topo` on generated fabrics, against arithmetic and networkx."""

import json

import networkx as nx
import pytest
from conftest import ROOT

EXAMPLES = sorted((ROOT / "topologies" / "examples").glob("*.json"))
LOW_COST = "sg2262-lowcost-all2all-clos:clusters=2,chips_per_cluster=4"


def graph_of(cli, fabric):
    graph = nx.MultiGraph()
    for link in cli.json("topo", "export", fabric)["links"]:
        graph.add_edge(link["a"], link["b"], key=link["name"])
    return graph


def spec_of(family):
    return family["kind"] + ":" + ",".join(map("=".join, family["parameters"].items()))


@pytest.mark.parametrize("spec, endpoints, switches, links, diameter, unreachable", [
    ("spine-leaf:leaves=4,spines=2,nics_per_leaf=4", 16, 6, 24, 4, 0),
    ("spine-leaf:leaves=4,spines=2,nics_per_leaf=4,planes=2,parallel_links=3", 16, 12, 80, 4, 0),
    ("spine-leaf:leaves=4,spines=0,nics_per_leaf=8,rails=4", 32, 4, 32, 2, 6 * 8 * 8),
    ("spine-leaf:leaves=4,spines=0,nics_per_leaf=8,rails=4,scale_up_gbps=900",
     32, 4 + 8, 64, 2, 6 * 8 * 7),
    ("fat-tree:k=8", 128, 80, 384, 6, 0),
    ("fat-tree:endpoints=64", 64, 1, 64, 2, 0),
    ("fat-tree:endpoints=2048", 2048, 96, 4096, 4, 0),
    ("fat-tree:endpoints=4096", 4096, 320, 3 * 4096, 6, 0),
    ("fat-tree:endpoints=65536", 65536, 5120, 3 * 65536, 6, 0),
    ("torus:dims=4x4x4", 64, 0, 192, 6, 0),
    ("torus:dims=2x1x3", 6, 0, 12, 2, 0),
    ("torus:dims=5x4,wrap=false", 20, 0, 31, 7, 0),
    ("torus:dims=32x32x32", 32768, 0, 98304, 48, 0),
    ("hammingmesh:board=2x2,grid=16x16", 1024, 64, 3072, 4, 0),
    ("hammingmesh:board=4x4,grid=8x8", 1024, 64, 2560, 8, 0),
    ("hammingmesh:board=2x2,grid=16x16,planes=4", 1024, 256, 4 * 3072, 4, 0),
    ("hammingmesh:board=2x2,grid=64x64", 16384, 256 * 6, 16384 + 2 * 32768, 8, 0),
    ("sg2262-clos:chips=1024", 1024, 4, 8192, 2, 0),
    ("sg2262-cube", 8, 0, 32, 3, 0),
    ("sg2262-all2all-clos:clusters=4,chips_per_cluster=4", 16, 5, 4 * 6 + 16 * 5, 2, 0),
    ("sg2262-all2all-clos:clusters=2,chips_per_cluster=32,l1=torus", 64, 4, 128 + 256, 2, 0),
    ("sg2262-clos-clos:clusters=4,chips_per_cluster=32", 128, 8, 1024, 2, 0),
    ("sg2262-lowcost-all2all-clos:clusters=4,chips_per_cluster=4", 16, 1, 24 + 8, 4, 0),
    ("sg2262-lowcost-clos-clos:clusters=4,chips_per_cluster=32", 128, 5, 512 + 8, 6, 0),
])
def test_counts(cli, spec, endpoints, switches, links, diameter, unreachable):
    shown = cli.json("topo", "show", spec)
    keys = ("endpoint_count", "switch_count", "link_count", "diameter", "unreachable_pair_count")
    assert [shown[key] for key in keys] == [endpoints, switches, links, diameter, unreachable]


@pytest.mark.parametrize("shape, board_links, cables, switches", [
    ("board=2x2,grid=16x16", 1024, 2048, 32), ("board=4x4,grid=8x8", 1536, 1024, 16)])
def test_hammingmesh_packs_switches_and_has_free_boards(cli, shape, board_links, cables, switches):
    shown = cli.json("topo", "show", f"hammingmesh:{shape}")
    assert shown["links_by_role"] == {"board": board_links, "cable": cables}
    assert (shown["cable_count"], shown["physical_switch_count"]) == (cables, switches)


def test_show_marks_the_bisection_and_prints_the_port_split(cli):
    assert "12800 Gb/s each way (exact)" in cli.run("topo", "show", "torus:dims=4x4x4").stdout
    assert "(upper bound; at least" in cli.run("topo", "show", "torus:dims=5x5").stdout
    assert "3 L1 + 1 L2 of 8; 4 chips with L2" in cli.run("topo", "show", LOW_COST).stdout


@pytest.mark.parametrize("spec, a, b", [
    ("fat-tree:k=4", "nic0", "nic15"),
    ("spine-leaf:leaves=2,spines=2,nics_per_leaf=2,parallel_links=2", "nic0", "nic3"),
    ("torus:dims=4x3x2,routing=spray", "node0", "node18"),
    ("hammingmesh:board=3x2,grid=5x2,radix=6", "node1", "node58"),
])
def test_paths_are_all_the_shortest(cli, spec, a, b):
    graph = graph_of(cli, spec)
    expected = []
    for nodes in nx.all_shortest_paths(graph, a, b):
        ways = [[]]
        for tail, head in zip(nodes, nodes[1:]):
            ways = [way + [name] for way in ways for name in graph[tail][head]]
        expected += ways
    assert sorted(cli.json("topo", "paths", spec, a, b)["paths"]) == sorted(expected)


def test_dimension_order_splits_ties_and_detours(cli):
    paths = ("topo", "paths", "torus:dims=4x4", "node0")
    assert cli.json(*paths, "node6")["paths"] == [
        ["node0--node1", "node1--node2", "node2--node6"],
        ["node3--node0", "node2--node3", "node2--node6"]]
    assert cli.json(*paths, "node5", "--fail", "node1")["paths"] == [
        ["node0--node4", "node4--node5"]]


def test_paths_stop_at_the_limit_and_say_so(cli):
    done = cli.run("topo", "paths", "torus:dims=16x16x16,routing=spray", "node0", "node2184",
                   "--limit", 5, "--json")
    listed = json.loads(done.stdout)
    assert len(listed["paths"]) == 5 and listed["truncated"] and "--limit" in done.stderr


def test_static_tables_lose_traffic_and_dynamic_ones_do_not(cli):
    pair = ("chip2", "chip5", "--fail", "rail0--chip0")
    assert cli.json("topo", "paths", LOW_COST, *pair) == {
        "paths": [], "lost_paths": [["chip0--chip2", "chip0--rail0", "chip5--rail0"]],
        "truncated": False}
    assert "lost: chip0--rail0 has failed" in cli.run("topo", "walk", LOW_COST, *pair).stdout
    assert cli.json("topo", "walk", LOW_COST + ",setup=dynamic", *pair)["delivered"]


def test_a_walk_names_the_registers_that_the_cle_prints(cli):
    cle = cli.json("topo", "cle", LOW_COST, "chip3")
    assert (cle["l2_port_exist"], cle["l2_sw_cap_port"], cle["mac_ids"]) == (False, "chip1", [3])
    hops = cli.json("topo", "walk", LOW_COST, "chip3", "chip6")["hops"]
    assert [hop["to"] for hop in hops] == ["chip1", "rail0", "chip4", "chip6"]
    assert [int(hops[0]["port"])] == cle["table"][1]["ports"]
    for hop, words in zip(hops, ["L2_SW_CAP_PORT names chip1", "L2 itlv", "enters", "entry 2"]):
        assert words in hop["reason"]


def test_behind_an_l1_switch_a_frame_leaves_by_the_senders_own_relay(cli):
    fabric = "sg2262-lowcost-clos-clos:clusters=2,chips_per_cluster=4"
    # Chips 0 and 1 have the L2 links, and are dealt to chips 2 and 3 in turn.
    for sender, relay in [("chip2", "chip0"), ("chip3", "chip1")]:
        assert cli.json("topo", "cle", fabric, sender)["l2_sw_cap_port"] == relay
        for target in range(4, 8):
            hops = cli.json("topo", "walk", fabric, sender, f"chip{target}")["hops"]
            assert [hop["to"] for hop in hops[:3]] == ["l1_switch0", relay, "rail0"]


def test_an_aggregation_group_has_the_rate_of_its_links(cli):
    groups = cli.json("topo", "cle", "sg2262-cube:serdes_gbps=56", "chip0")["aggregation_groups"]
    assert [(group["ports"], group["rate_gbps"]) for group in groups] == [
        ([0, 1, 2, 3], 4 * 224), ([4, 5], 2 * 224), ([6, 7], 2 * 224)]


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.stem)
def test_an_example_is_its_spec_and_reloads_from_both_exports(cli, example):
    content = json.loads(example.read_text())
    spec = spec_of(content["family"])
    assert cli.run("topo", "export", spec).stdout == example.read_text()
    cli.run("topo", "export", example, "--format", "dot", "-o", "fabric.dot")
    ends = [node["name"] for node in content["nodes"] if node["kind"] == "endpoint"]
    paths = [sorted(cli.json("topo", "paths", fabric, ends[0], ends[-4])["paths"])
             for fabric in (spec, example, "fabric.dot")]
    assert paths[0] == paths[1] == paths[2]


@pytest.mark.parametrize("args, words", [
    (("show", "sg2262-cube:chips=9"), "8 chips, not 9"),
    (("paths", "fat-tree:k=4", "nic0", "nic99"), "did you mean"),
    (("paths", "fat-tree:k=4", "nic0", "leaf1"), "leaf1"),
    (("paths", "fat-tree:k=4", "nic0", "nic0"), "name two endpoints"),
    (("paths", "sg2262-cube", "chip0", "chip1", "--fail", "chip0--chip1"), "chip0--chip1#0"),
    (("walk", "fat-tree:k=4", "nic0", "nic1", "--plane", 1), "no link in plane 1"),
    (("cle", "fat-tree:k=4", "nic0"), "has no CLE"),
    (("export", "fat-tree:k=4", "--format", "dot", "--json"), "contradicts"),
])
def test_bad_input_is_refused(cli, args, words):
    assert words in cli.error("topo", *args)


def test_a_refused_export_keeps_the_old_file(cli):
    kept = cli.write("fabric.json", "old")
    cli.error("topo", "export", "fat-tree:k=3", "-o", kept)
    assert kept.read_text() == "old"
