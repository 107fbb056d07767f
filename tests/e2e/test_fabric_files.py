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

PORT_LIST = """[admin@login ~]$ ibnetdiscover -p
SW     1  9 0x0000000000000001 4x SDR                                    'row 1 switch'
SW     1  7 0x0000000000000001 2x NDR - CA     4  1 0x00000000000000b1 ( 'row 1 switch' - 'x' )
SW     1  2 0x0000000000000001 4x HDR - CA     3  2 0x00000000000000a2 ( 'row 1 switch' - 'g1 m0' )
SW     1  1 0x0000000000000001 4x HDR - CA     2  1 0x00000000000000a1 ( 'row 1 switch' - 'g1 m0' )
CA     2  1 0x00000000000000a1 4x HDR - SW     1  1 0x0000000000000001 ( 'g1 m0' - 'row 1 switch' )
CA     3  2 0x00000000000000a2 4x EDR - SW     1  2 0x0000000000000001 ( 'g1 m0' - 'row 1 switch' )
CA     4  1 0x00000000000000b1 2x NDR - SW     1  7 0x0000000000000001 ( 'x' - 'row 1 switch' )
"""

SLURM = """# Two rails
SwitchName=s1 Nodes=a[09-10],b1 LinkSpeed=100
switchname=s2 nodes=a[09,10] # the second rail
SwitchName=spine \\
  Switches=s[1-2]

"""

NODES = [{"name": "a", "kind": "endpoint"}, {"name": "b", "kind": "endpoint"}]

# The samples that are refused, with the true cause.
REFUSED = {
    "hccl_v2_ranktable/draft_2p_error.json": "draft",
    "hccl_v2_ranktable/draft_3layer.json": "draft",
    "ibnetdiscover/topograph_bad.out": "no links",
    "ptm_dot/3switch_circular.dot": "3 switches and no endpoint",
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


def test_a_terminal_log_that_lost_its_tabs_is_the_same_subnet(cli):
    log = "[admin@login ~]$ ibnetdiscover\n" + INFINIBAND.replace("\t", "") + "[admin@login ~]$\n"
    assert links_of(cli, cli.write("log", log)) == links_of(cli, cli.write("ib", INFINIBAND))


def test_a_list_of_ports_gives_an_adapter_its_two_ports(cli):
    links = links_of(cli, cli.write("ports", PORT_LIST))
    assert [(link["a_port"], link["b"], link["b_port"], link["rate_gbps"]) for link in links] == [
        ("1", "g1 m0", "1", 4 * 50), ("2", "g1 m0", "2", 4 * 25), ("7", "x", "1", 2 * 100)]


def test_slurm_gives_a_node_an_adapter_on_each_of_its_switches(cli):
    done = cli.run("topo", "export", cli.write("topology.conf", SLURM))
    assert [link["name"] for link in json.loads(done.stdout)["links"]] == [
        "a09/0--s1", "a10/0--s1", "b1--s1", "a09/1--s2", "a10/1--s2", "s1--spine", "s2--spine"]
    assert "no rates" in done.stderr


@pytest.mark.parametrize("header", ["3 1 2", "3 1 1 2", "3 1 1 2 25000000000 25000000000",
                                    "3 2 0 1 2 4090"])
def test_every_ns3_header_takes_bare_rates_as_bits_a_second(cli, header):
    cli.write("t.txt", header + "\n2\n0 2 25000000000.0 1us 0\n1 2 400000000000 2us 0\n")
    assert [link["rate_gbps"] for link in links_of(cli, "t.txt")] == [25, 400]


def test_a_strict_graph_keeps_its_parallel_cables(cli):
    cli.write("f.dot", "strict graph { gpu1 -- leaf1; leaf1 -- gpu1\n"
                       "leaf1:p1 -- spine1:p1; leaf1:p2 -- spine1:p2 }\ngraph { gpu9 -- leaf9 }")
    done = cli.run("topo", "show", "f.dot", "--json")
    assert json.loads(done.stdout)["link_count"] == 3
    assert "f.dot:3: left out what follows the first graph" in done.stderr


def test_a_stored_fabric_with_no_endpoint_still_opens(cli):
    cli.write("f.json", {"nodes": [{"name": "s", "kind": "switch"}], "links": []})
    assert "no endpoint" in cli.run("topo", "show", "f.json").stderr
    cli.write("f.dot", cli.run("topo", "export", "f.json", "--format", "dot").stdout)
    assert cli.json("topo", "export", "f.dot") == cli.json("topo", "export", "f.json")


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
    (HPCC.replace("100Gbps", "100"), "f:3: ns-3 reads '100' as bits a second; add its unit"),
    ("2\n0 1 3 100 4096 2\n", "a file of flows goes to --flows"),
    ({"nodes": [{"name": "", "kind": "switch"}], "links": []}, "nodes[0].name: a node needs"),
    ({"links": [{"a": "a", "b": "b"}, {"a": "c", "b": "b"}], "nodes": NODES}, "links[1].a: there"),
    ({"probes": [], "topology": {"nodes": NODES + [{}], "links": []}}, "topology.nodes[2]: the"),
    ({"format": "fabricscope.coverage", "links": [1]}, "this file is 'fabricscope.coverage'"),
    ({"nodes": [{"name": "s", "kind": "switch"}], "links": []}, "has no endpoint"),
    ("graph { leaf1 -- spine1 }", "2 switches and no endpoint"),
    ('graph { gpu1:p -- leaf1; gpu2:q -- leaf1:"7" [rate_gbps=fast] }',
     "f: the cable from 'gpu2' port 'q' to 'leaf1' port '7': rate_gbps: expected a number"),
    ("graph { gpu1 -- leaf1; leaf1 [layer=top] }", "f: node 'leaf1': layer: expected a whole"),
    ("graph { gpu1 -- leaf1 [name=x]; gpu2 -- leaf1 [name=x] }", "f: two links are both named 'x'"),
    (PORT_LIST[:-40], "f:8: a port is written as"),
    (SLURM + "SwitchName=top Switches=spine,s9\n", "f:7: no SwitchName line describes 's9'"),
    (SLURM + "SwitchName=s1 Nodes=x\n", "f:7: switch 's1' is on line 2 too"),
    (SLURM.replace("Nodes", "Node"), "f:2: unknown key 'Node'; did you mean 'Nodes'"),
    (SLURM.replace("09-10", "10-09"), "f:2: the range '10-09' runs backwards"),
    ("SwitchName=s Nodes=n[0-99999]x[0-99999]", "f:1: the list has more than 1048576 names"),
    ("SwitchName=s Nodes=n[1-900000]\n" * 5, "f:5: the fabric is beyond the limit of 4194304"),
    ("BlockName=b1 Nodes=n[1-4]\n", "f:1: blocks and rings group nodes but list no cables"),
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
        if row["format"] == "ptm-dot":
            # The index counts hosts, each of which has an endpoint for every NIC.
            nodes = cli.json("topo", "export", path)["nodes"]
            shown["endpoint_count"] = len({node["server"] for node in nodes if "server" in node})
        assert shown["endpoint_count"] == int(row["endpoints"]), path
        if row["edges"] != "-":
            assert shown["link_count"] == int(row["edges"]), path
        if row["switches"] != "-" and "ranktable" not in row["format"] + row["file"]:
            assert shown["switch_count"] == int(row["switches"]), path
