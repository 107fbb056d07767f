"""What imported files mean: hosts and their NICs, roles, addresses and users' text."""

import json
import re

import pytest

TWO_RAILS = """graph {
  a:eth1 -- leaf1:swp1; a:eth2 -- leaf2:swp1; a:eth0 -- oob:1
  b:eth1 -- leaf1:swp2; b:eth2 -- leaf2:swp2
  c:eth1 -- leaf1:swp3; "d/eth1" -- leaf1:swp4; "d/eth2" -- leaf2:swp4
  leaf1:swp9 -- leaf2:swp9
}"""


def subnet(*adapters):
    """ibnetdiscover's output for one switch with these descriptions and system GUIDs."""
    text = 'sysimgguid=0x50\nSwitch\t65 "S-50"\t# "MF0;leaf:MQM9700/U1"\n'
    for port in range(1, len(adapters) + 1):
        text += f'[{port}]\t"H-{port}"[1]\t# "" lid 2 4xNDR\n'
    for port, (description, system) in enumerate(adapters, 1):
        text += (f'\nsysimgguid=0x{system}\nCa\t1 "H-{port}"\t# "{description}"\n'
                 f'[1]\t"S-50"[{port}]\t# lid 2 "" lid 1 4xNDR\n')
    return text


HOSTS = {
    "dot": TWO_RAILS,
    "ibnetdiscover": subnet(*[(f"{host} eth{nic}", f"{host}{nic}") for host, nic in
                              ["a1", "b1", "c1", "d1", "a2", "b2", "d2"]]),
    "slurm": "SwitchName=s1 Nodes=a,b,c,d\nSwitchName=s2 Nodes=a,b,d\nSwitchName=t Switches=s1,s2",
}


def exported(cli, text):
    done = cli.run("topo", "export", cli.write("fabric", text))
    return json.loads(done.stdout), done.stderr


def endpoints(topology):
    return [node for node in topology["nodes"] if node["kind"] == "endpoint"]


@pytest.mark.parametrize("kind", HOSTS)
def test_every_importer_yields_servers_with_their_adapters(cli, kind):
    topology, _ = exported(cli, HOSTS[kind])
    servers = {node["name"]: node["server"] for node in endpoints(topology)}
    assert sorted(servers.values()) == list("aabbcdd")
    cli.run("plan", "./fabric", "--exclude", "a", "-o", "plan.json")
    probes = cli.read_json("plan.json")["probes"]
    assert {servers[probe[end]] for probe in probes for end in ("src", "dst")} == set("bcd")
    assert "'a' has 2 adapters; name one" in cli.error("topo", "paths", "./fabric", "a", "c")


@pytest.mark.parametrize("kind", ["dot", "ibnetdiscover"])
def test_an_adapter_answers_to_host_and_device(cli, kind):
    cli.write("fabric", HOSTS[kind])
    assert len(cli.json("topo", "paths", "./fabric", "a/eth1", "c")["paths"][0]) == 2
    cli.write("ranks.txt", "d/eth2\nb/eth2\n")
    cli.run("traffic", "./fabric", "--pattern", "pair", "--bytes", 1000, "--placement", "ranks.txt",
            "--flows-out", "flows.csv")
    flow = cli.read_rows("flows.csv")[0]
    assert [flow[end].replace(" ", "/") for end in ("src", "dst")] == ["d/eth2", "b/eth2"]


@pytest.mark.parametrize("kind", HOSTS)
def test_a_server_in_a_placement_gives_each_adapter_a_rank(cli, kind):
    topology, _ = exported(cli, HOSTS[kind])
    servers = {node["name"]: node["server"] for node in endpoints(topology)}
    cli.write("ranks.txt", "d\nc\na\n")
    cli.write("f.csv", "src,dst,bytes\n" + "".join(f"{n},{(n + 1) % 5},1000\n" for n in range(5)))
    cli.run("traffic", "./fabric", "--flows", "f.csv", "--placement", "ranks.txt",
            "--flows-out", "flows.csv")
    assert [servers[flow["src"]] for flow in cli.read_rows("flows.csv")] == list("ddcaa")


def test_a_link_answers_to_its_host_and_its_switch(cli):
    cli.write("fabric", TWO_RAILS)
    command = ("traffic", "./fabric", "--pattern", "pair", "--bytes", 1000, "--src", "a/eth2")
    cli.run(*command, "--dst", "c", "--fail", "a--leaf1")
    cli.run(*command, "--dst", "c", "--fail", "leaf2--a", code=3)


def test_a_nic_with_several_ports_stays_one_endpoint(cli):
    topology, _ = exported(cli, """graph { x [kind=endpoint]; gpu1 [device=bond0]
        x:p1 -- leaf1; x:p2 -- leaf2; gpu1:p1 -- leaf1; gpu1:p2 -- leaf2
        gpu2 -- {leaf1 leaf2} }""")
    assert [node["name"] for node in endpoints(topology)] == ["x", "gpu1", "gpu2"]


def test_aggregation_nodes_are_no_hosts(cli):
    topology, log = exported(cli, subnet(
        ("Mellanox Technologies Aggregation Node", 7), ("renamed", 50), ("gpu1 mlx5_0", 8),
        ("localhost HCA-1", 9), ("ubuntu mlx5_0", 10), ("ubuntu mlx5_0", 11)))
    assert [node.get("server") for node in endpoints(topology)] == ["gpu1", None, None, None]
    assert len(topology["links"]) == 4
    assert "2 aggregation nodes inside switches, with 2 links" in log
    assert "the server is unknown for 3 adapters" in log


def test_no_path_leads_through_a_placeholder(cli):
    cli.write("f.dot", """graph { nothing [function=fake]; gpu1 -- leaf1; gpu2 -- leaf2
        {leaf1 leaf2} -- {spine1 nothing}; leaf1 -- nothing }""")
    done = cli.run("topo", "paths", "f.dot", "gpu1", "gpu2", "--json")
    assert len(json.loads(done.stdout)["paths"]) == 1
    assert "1 placeholder for uncabled ports, with 3 links: 'nothing'" in done.stderr


@pytest.mark.parametrize("text, place", [
    ("graph { gpu1 -- leaf1; leaf1:swp5 -- leaf1:swp6 }", "'leaf1' port 'swp5'"),
    ("graph { gpu1:p0 -- leaf1; gpu1:p1 -- gpu1:p2 }", "'gpu1' port 'p1'"),
    ("2 1 2\n1\n0 1 1Gbps 1us 0\n1 1 1Gbps 1us 0\n", "'switch1' (line 4)"),
    ('Switch 8 "s"\n[1] "h"[1]\n[2] "s"[3]\n[3] "s"[2]\nHca 1 "h"\n[1] "s"[1]\n',
     "'s' port '2' (line 3)")])
def test_a_loopback_cable_is_left_out_with_a_warning(cli, text, place):
    topology, log = exported(cli, text)
    assert (len(topology["nodes"]), len(topology["links"])) == (2, 1)
    assert f"left out 1 loopback cable: {place}" in log


@pytest.mark.parametrize("attribute, port, far_port, count, kind", [
    ("role=server", "p", "q", 4, "endpoint"), ("type=Host", "p", "q", 4, "endpoint"),
    ("kind=linux function=host", "p", "q", 4, "endpoint"),
    ('os="generic/ubuntu2204"', "p", "q", 4, "endpoint"),
    ("device_role=tor", "p", "q", 1, "switch"), ('os="cumulus-vx-5.9"', "p", "q", 1, "switch"),
    ("model=SN5600", "p", "q", 1, "switch"), ('label="Spine 2"', "p", "q", 1, "switch"),
    ("", "enp3s", "q", 4, "endpoint"), ("", "eth", "swp", 4, "endpoint"),
    ("", "swp", "q", 1, "switch"), ("", "eth", "eth", 4, "switch"), ("", "p", "q", 2, "endpoint")])
def test_attributes_and_ports_come_before_the_degree(cli, attribute, port, far_port, count, kind):
    cables = "".join(f"x:{port}{n} -- leaf1:{far_port}{n}\n" for n in range(count))
    topology, log = exported(cli, f"graph {{ x [{attribute}]; gpu1 -- leaf1\n{cables} }}")
    assert topology["nodes"][0]["kind"] == kind
    assert ("'x'" in log) == (attribute == "" or "label" in attribute)


def test_a_management_switch_that_is_called_a_leaf_carries_no_route(cli):
    cli.write("f.dot", """graph { "oob-mgmt-switch" [function=leaf]; gpu1 -- leaf1; gpu2 -- leaf2
        {leaf1 leaf2} -- {spine1 "oob-mgmt-switch"} }""")
    assert len(cli.json("topo", "paths", "f.dot", "gpu1", "gpu2")["paths"]) == 1


def star(**nodes):
    """Endpoints with these keys on one switch."""
    return {"nodes": [{"name": name, "kind": "endpoint", **keys} for name, keys in nodes.items()]
            + [{"name": "s", "kind": "switch"}],
            "links": [{"a": name, "b": "s"} for name in nodes]}


@pytest.mark.parametrize("stored, typed", [
    ("192.0.2.1", "::ffff:192.0.2.1"), ("0000:0000:0000:0000:0000:ffff:c000:0201", "192.0.2.1"),
    ("2001:db8::1", "2001:0DB8:0:0:0:0:0:0001"), ("2001:DB8:0::1", "2001:db8::1"),
    ("AB" * 16, "ab" * 16)])
def test_every_spelling_of_an_address_names_the_same_endpoint(cli, stored, typed):
    cli.write("f.json", star(a={"addresses": [stored]}, b={}, c={}))
    results = [cli.json("coverage", "f.json", "--plan", cli.write("p.csv", f"src,dst\n{src},b\n"))
               for src in (typed, "a", "c")]
    assert results[0] == results[1] != results[2]


UNRULY = "rack\x1b[2J\n4\x9b1m\x7f\\x41\t"
CONTROLS = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def unruly_fabric():
    fabric = star(a={"location": UNRULY}, b={}, c={}, d={})
    fabric["links"][0].update(label=UNRULY, b_port=UNRULY)
    return fabric


def test_control_characters_are_spelt_out_in_dot_and_come_back(cli):
    cli.write("f.json", unruly_fabric())
    cli.run("topo", "export", "f.json", "--format", "dot", "-o", "f.dot")
    text = (cli.folder / "f.dot").read_text()
    # A line for each of 5 nodes and 4 links, and 3 around them.
    assert not CONTROLS.search(text) and text.count("\n") == 5 + 4 + 3
    assert cli.json("topo", "export", "f.dot") == cli.json("topo", "export", "f.json")
    assert cli.json("topo", "export", "f.dot")["nodes"][0]["location"] == UNRULY


def test_control_characters_never_reach_the_terminal(cli):
    fabric = unruly_fabric()
    cli.write("f.json", fabric)
    cli.write("wired.json", {**fabric, "links": fabric["links"][1:]})
    cli.write("s.json", {"fabric": "f.json",
                         "faults": [{"kind": "link_loss", "link": "a--s", "loss_rate": 0.2}]})
    for command in (("run", "s.json", "-o", "out"), ("topo", "walk", "f.json", "b", "a"),
                    ("discover", "wired.json", "--expect", "f.json")):
        done = cli.run(*command)
        assert "rack\\x1b[2J\\x0a4\\u009b1m" in done.stdout
        assert not CONTROLS.search(done.stdout + done.stderr) and "\n4" not in done.stdout


def test_a_semicolon_in_a_name_does_not_split_the_path(cli):
    cli.write("f.json", star(**{"a;1": {}, "b%3B": {}}))
    cli.run("traffic", "f.json", "--pattern", "pair", "--bytes", 1000, "--flows-out", "flows.csv")
    assert cli.read_rows("flows.csv")[0]["path"].split(";") == ["a%3B1--s", "b%253B--s"]


def names(prefix, count, separator=" "):
    return separator.join(f"{prefix}{number}" for number in range(count))


@pytest.mark.parametrize("body, limit", [
    pytest.param(f"{{{names('a', 2049)}}} -- {{{names('b', 2048)}}}", "4194304 links", id="sets"),
    pytest.param(f"{names('a', 3000, ',')} -- {names('b', 3000, ',')}", "links", id="lists"),
    pytest.param(f"subgraph s {{{names('a', 3000)}}} subgraph s {{}} -- subgraph s {{}}", "links",
                 id="reopened"),
    pytest.param(f"x -- {{{names('a', 3000)}}} -- {{{{{names('b', 3000)}}}}}", "links", id="chain"),
    pytest.param(names("a", 2**20 + 1), "1048576 nodes", id="nodes"),
    pytest.param(f'node [label="{"x" * 9000}"] {names("a", 30000)}', "bytes", id="defaults"),
    pytest.param(f'{{{names("a", 200)}}} -- {{{names("b", 200)}}} [label="{"x" * 9000}"]', "bytes",
                 id="labels"),
    pytest.param("{" * 2000 + names("a", 20000) + "}" * 2000, "bytes", id="depth"),
    pytest.param(f"a [{names('k', 4000, '=1 ')}=1] {names('a', 20000)}", "attribute", id="keys")])
def test_a_dot_file_past_a_limit_is_refused_before_it_is_built(cli, body, limit):
    message = cli.error("topo", "show", cli.write("f.dot", "graph {\n" + body + "}"))
    assert "f.dot:2: the graph is beyond the limit of" in message and limit in message


def test_what_only_looks_like_an_edge_is_not_counted(cli):
    sets = f"{{{names('a', 2049)}}} -- {{{names('b', 2049)}}}"
    parts = ' + '.join(f'"{sets[at:at + 5000]}"' for at in range(0, len(sets), 5000))
    cli.write("f.dot", f"graph {{ /* {sets} */ gpu1 -- leaf1 [label={parts}] // {sets}\n}}")
    assert cli.json("topo", "export", "f.dot")["links"][0]["label"] == sets


def test_the_first_fault_of_a_topology_file_ends_the_reading(cli):
    """The text is cut off further on, which a reader that built the whole tree would say first."""
    cli.write("f.json", '{"nodes": [{"kind": "switch"}, {}, {')
    assert "nodes[0]: the key 'name' is missing" in cli.error("topo", "show", "f.json")
    cli.write("f.json", '{"peer_list": [' + "0," * (2**22 + 1))
    assert "peer_list: this is beyond the limit" in cli.error("topo", "show", "f.json")
