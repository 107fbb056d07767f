"""Topology files, cabling plans and other tools' formats, read and written."""

import csv
import json
import subprocess

import pytest

CABLING = """// Rack 1
graph plan {
  graph [rankdir=BT]; node [shape=box]
  "tor-a" [function="leaf"]; "tor-b" [function="leaf"]; "console" [function="oob-switch"]
  "gpu1":"eth1" -- "tor-a":"swp1"; "gpu2":"eth1" -- "tor-b":"swp1" [rate_gbps=200]
  "tor-a":"swp9" -- "alpha":"p1"; "tor-b":"swp9" -- "alpha":"p2"; "tor-b":"swp8" -- "alpha":"p3"
  "alpha":"p1" -- "tor-a":"swp9"
  "gpu1":"eth0" -- "console":"1"; "gpu2":"eth0" -- "console":"2"
}
"""

INFINIBAND = """# Topology file
switchguid=0x1(1)
Switch\t40 "S-01"\t\t# "row 1 switch" enhanced port 0 lid 1 lmc 0
[1]\t"H-0a"[1](a1) \t\t# "gpu1 mlx5_0" lid 2 4xHDR
[2]\t"H-0a"[2](a2) \t\t# "gpu1 mlx5_0" lid 3 4xHDR
[7]\t"H-0b"[1](b1) \t\t# "adapter" lid 4 2xNDR

Ca\t2 "H-0a"\t\t# "gpu1 mlx5_0"
[1](a1) \t"S-01"[1]\t\t# lid 2 lmc 0 "row 1 switch" lid 1 4xHDR
[2](a2) \t"S-01"[2]\t\t# lid 3 lmc 0 "row 1 switch" lid 1 4xEDR

Ca\t1 "H-0b"
[1](b1) \t"S-01"[7]\t\t# lid 4 lmc 0 "row 1 switch" lid 1 2xNDR
"""

HPCC = "3 1 3\n2\n0 2 100Gbps 0.001ms 0\n1 2 25Gbps 500ns 0\n1 2 25Gbps 500ns 0\n"

NODES = [{"name": "a", "kind": "endpoint"}, {"name": "b", "kind": "endpoint"}]

# The samples that are refused, with the true cause.
REFUSED = {
    "hccl_v2_ranktable/draft_2p_error.json": "draft",
    "hccl_v2_ranktable/draft_3layer.json": "draft",
    "ibnetdiscover/topograph_bad.out": "no links",
    "ns3_topo/hpcc_topology.txt": "the header says 65 links, but the file lists 256",
}


def links_of(cli, fabric):
    return cli.json("topo", "export", fabric)["links"]


def test_a_cabling_plan_routes_around_its_management_network(cli):
    cli.write("plan.dot", CABLING)
    done = cli.run("topo", "paths", "plan.dot", "gpu1", "gpu2", "--json")
    assert [len(path) for path in json.loads(done.stdout)["paths"]] == [4, 4]
    assert "their degree that these are switches: 'alpha'" in done.stderr
    assert "their name that these are endpoints: 'gpu1', 'gpu2'" in done.stderr
    links = links_of(cli, "plan.dot")
    assert [link.get("role") for link in links] == [None] * 5 + ["management"] * 2
    assert (links[1]["a_port"], links[1]["b_port"], links[1]["rate_gbps"]) == ("eth1", "swp1", 200)


def test_ibnetdiscover_lists_each_link_twice(cli):
    cli.write("ib.txt", INFINIBAND)
    assert [(link["b"], link["a_port"], link["rate_gbps"]) for link in links_of(cli, "ib.txt")] == [
        ("gpu1 mlx5_0", "1", 4 * 50), ("gpu1 mlx5_0", "2", 4 * 25), ("H-0b", "7", 2 * 100)]


def test_hpcc_text_keeps_parallel_links_and_units(cli):
    cli.write("t.txt", HPCC.replace("\n", "\r\n") + "\nFirst line: counts\n")
    assert [(link["rate_gbps"], link["latency_ns"]) for link in links_of(cli, "t.txt")] == [
        (100, 1000), (25, 500), (25, 500)]


@pytest.mark.parametrize("spec", ["spine-leaf:leaves=2,spines=2,nics_per_leaf=2,planes=2",
                                  "torus:dims=2x3", "hammingmesh:board=2x2,grid=2x2",
                                  "sg2262-lowcost-all2all-clos:clusters=2,chips_per_cluster=4"])
def test_dot_export_reloads_without_loss(cli, spec):
    cli.write("f.dot", cli.run("topo", "export", spec, "--format", "dot").stdout)
    assert cli.json("topo", "export", "f.dot") == cli.json("topo", "export", spec)


def test_names_stay_text_in_dot(cli):
    names = ['a" -- "x', "back\\", "<b>\\N;}", "é" * 9000]
    cli.write("f.json", {"nodes": [{"name": name, "kind": "endpoint"} for name in names],
                         "links": [{"a": names[0], "b": b, "a_port": b} for b in names[1:]]})
    text = cli.run("topo", "export", "f.json", "--format", "dot").stdout
    counted = subprocess.run(["gc", "-n", "-e"], input=text, text=True, capture_output=True)
    assert counted.stdout.split()[:2] == ["4", "3"]
    assert links_of(cli, cli.write("f.dot", text)) == links_of(cli, "f.json")


def test_simai_export_keeps_servers_and_their_scale_up_network(cli):
    spec = "spine-leaf:leaves=2,spines=1,nics_per_leaf=2,nics_per_server=2,scale_up_gbps=2400"
    text = cli.run("topo", "export", spec, "--format", "simai").stdout
    # 4 GPUs, 2 NVSwitches and 3 switches; 4 scale-up links, 4 NIC links and 2 uplinks.
    assert text.split()[:5] == ["9", "2", "2", "3", "10"]
    paths = cli.json("topo", "paths", cli.write("t.txt", text), "node0", "node1")["paths"]
    assert sorted("nvswitch" in path[0] for path in paths) == [False, True]


@pytest.mark.parametrize("content, message", [
    ("", "the file is empty"),
    ("hello", "unknown format"),
    ('{"nodes": [{"name": "a", ', "cut off"),
    ("[]", "expected an object, found an array"),
    ({"nodes": NODES, "links": [{"a": "a", "b": "c"}]}, "links[0].b: there is no node 'c'"),
    ({"nodes": NODES, "links": [{"a": "a", "b": "b", "rate_gbps": 0}]}, "links[0].rate_gbps"),
    ({"nodes": NODES, "links": [{"a": "a", "b": "b", "rate": 1}]}, "did you mean 'rate_gbps'"),
    ({"nodes": [{"name": "a\x1b[2J", "kind": "switch"}], "links": []}, "'a\\x1b[2J' holds a"),
    ({"nodes": NODES * 2, "links": []}, "both named 'a'"),
    ({"nodes": NODES, "links": [], "version": 2}, "upgrade fabricscope"),
    ({"fabric": "torus:dims=4"}, "this is a scenario"),
    ("graph {\n a -- b\n -- }", "line 3"),
    (INFINIBAND[:INFINIBAND.index('Ca\t1')], "f:6: node 'H-0b' is never described"),
    (INFINIBAND.replace('"S-01"[7]', '"S-01"[2]'), "leads elsewhere"),
    (HPCC.replace("3 1 3", "3 1 4"), "says 4 links, but the file lists 3"),
    (HPCC.replace("3 1 3", "3 1 2"), "from line 5 on"),
    (HPCC.replace("0 2 100", "0 3 100"), "f:3: expected a node id from 0 to 2"),
    ("99999999999 1 1\n", "f:1: expected a node count"),
])
def test_a_bad_file_is_refused_and_the_old_output_stays(cli, content, message):
    cli.write("f", content)
    old = cli.write("plan.json", "old")
    assert message in cli.error("plan", "./f", "-o", old)
    assert old.read_text() == "old"


def test_every_sample_gives_its_listed_counts_or_its_true_cause(cli, samples):
    with open(samples / "INDEX.tsv", newline="") as index:
        rows = [row for row in csv.DictReader(index, delimiter="\t")
                if row["format"] not in ("-", "htsim-cm", "lldpctl-json")]
    assert rows
    for row in rows:
        path = samples / row["file"]
        if row["file"] in REFUSED:
            assert REFUSED[row["file"]] in cli.error("topo", "show", path)
            continue
        topo = path.with_name(path.name.replace("ranktable.json", "topo.json"))
        pair = ("--hccl-topo", topo) if topo != path else ()
        shown = cli.json("topo", "show", path, *pair)
        assert shown["endpoint_count"] == int(row["endpoints"]), path
        if row["edges"] != "-":
            assert shown["link_count"] == int(row["edges"]), path
        if row["switches"] != "-" and "ranktable" not in row["format"] + row["file"]:
            assert shown["switch_count"] == int(row["switches"]), path
