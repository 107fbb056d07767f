"""`discover --lldp`: names, ports and parallel cables from LLDP dumps."""

import json
import shutil

import pytest
from wiring import discover, export, link_between, swap_ends

SPEC = "spine-leaf:leaves=3,spines=2,nics_per_leaf=2"


def fabric(cli, keys=""):
    """As a cluster has it: endpoints are HOST/DEVICE, and switches have a loopback."""
    topology = export(cli, SPEC + keys)
    names = {}
    for number, node in enumerate(topology["nodes"]):
        old_name = node["name"]
        if node["kind"] == "switch":
            node["addresses"] = [f"10.255.0.{number}"]
        else:
            node["device"] = f"ens{node['device']}"
            node["name"] = f"{node['server']}/{node['device']}"
        names[old_name] = node["name"]
    for link in topology["links"]:
        link.update(a=names[link["a"]], b=names[link["b"]], b_port="swp" + link["b_port"])
        link["a_port"] = link["a"].split("/")[1] if "/" in link["a"] else "swp" + link["a_port"]
    return topology


def write_dumps(cli, topology, with_loopbacks=True, host_port=str):
    """One `lldpctl -f json` for each host and switch. All also hear a management switch."""
    nodes = {node["name"]: node for node in topology["nodes"]}

    def heard(name, port):
        node = nodes.get(name, {})
        box = node.get("server", name) + ".example.net"
        chassis = {"id": {"type": "local", "value": box}}
        if with_loopbacks and "addresses" in node:
            chassis["mgmt-ip"] = node["addresses"][0]
        if "server" in node:
            return {"chassis": {box: chassis},
                    "port": {"id": {"type": "mac", "value": "02:00:00:00:00:01"}, "descr": port}}
        return {"chassis": {name: chassis}, "port": {"id": {"type": "ifname", "value": port}}}

    dumps = {}
    for link in topology["links"]:
        ports = {end: host_port(link[end + "_port"]) if "/" in link[end] else link[end + "_port"]
                 for end in "ab"}
        for near, far in ("ab", "ba"):
            owner = link[near].split("/")[0]
            entries = dumps.setdefault(owner, [{"eth0": heard("oob", f"ge-{len(dumps)}")}])
            entries.append({ports[near]: heard(link[far], ports[far])})
    (cli.folder / "lldp").mkdir(exist_ok=True)
    for owner, entries in dumps.items():
        cli.write(f"lldp/{owner}.json", {"lldp": {"interface": entries}})


def cables(topology):
    return sorted(sorted((link[end], link.get(end + "_port", "")) for end in "ab")
                  for link in topology["links"])


@pytest.mark.parametrize("keys, unverified_count", [("", 0), (",parallel_links=2", 12)])
def test_names_ports_and_hidden_cables(cli, keys, unverified_count):
    truth = fabric(cli, keys + ",nics_per_server=2")
    write_dumps(cli, truth)
    summary, found = discover(cli, truth, "--one-address-switches", "--lldp", "lldp")
    assert cables(found) == cables(truth)
    assert (summary["kind"], summary["unverified_count"]) == ("spine-leaf", unverified_count)


def test_spines_stay_unnamed_until_an_address_tells_them_apart(cli):
    truth = fabric(cli, ",parallel_links=2")
    write_dumps(cli, truth, with_loopbacks=False)
    summary, found = discover(cli, truth, "--one-address-switches", "--lldp", "lldp")
    names = [node["name"] for node in found["nodes"] if node["kind"] == "switch"]
    assert names[:3] == ["leaf0", "leaf1", "leaf2"] and "spine0" not in names
    assert summary["unverified_count"] == 12 and "addresses.csv" in summary["warnings"][0]

    loopback = truth["nodes"][-1]["addresses"][0]
    cli.write("lldp/addresses.csv", f"Name;Address\nspine1;{loopback}/32\n")
    found = discover(cli, truth, "--one-address-switches", "--lldp", "lldp")[1]
    assert cables(found) == cables(truth)


def test_host_ports_need_not_be_named_like_the_devices(cli):
    truth = fabric(cli)
    write_dumps(cli, truth, with_loopbacks=False, host_port=lambda port: "enp1s0")
    link = link_between(discover(cli, truth, "--lldp", "lldp")[1], "server5/ens0", "leaf2")
    assert (link["a_port"], link["b_port"]) == ("enp1s0", "swp1")


def test_a_bond_is_unverified(cli):
    truth = fabric(cli)
    bonded = json.loads(json.dumps(truth))
    bonded["links"].append({**bonded["links"][0], "a_port": "ens9", "b_port": "swp9"})
    write_dumps(cli, bonded, host_port=lambda port: "slave-" + port)
    found = discover(cli, truth, "--lldp", "lldp")[1]
    assert sorted(link["b_port"] for link in found["links"] if "bundle" in link) == ["swp0", "swp9"]


def test_ports_show_a_swap_that_leaves_the_graph_alone(cli):
    plan = fabric(cli)
    wired = json.loads(json.dumps(plan))
    swap_ends(link_between(wired, "leaf1", "spine0"), link_between(wired, "leaf1", "spine1"))
    write_dumps(cli, wired)
    summary, found = discover(cli, wired, "--one-address-switches", "--lldp", "lldp",
                              "--expect", cli.write("plan.json", plan))
    assert [(item["kind"], item["links"]) for item in summary["differences"]] == [
        ("swapped", ["leaf1--spine0", "leaf1--spine1"])]
    assert cables(found) == cables(wired)


def test_reads_hccn_tool_output_for_one_endpoint(cli):
    (cli.folder / "lldp" / "server0").mkdir(parents=True)
    cli.write("lldp/server0/ens0.txt",
              "Chassis ID TLV\r\n\tMAC: 02:00:00:00:00:07\r\nPort ID TLV\r\n\tIfname: 400GE1/0/3:1"
              "\r\nSystem Name TLV\r\n\ttor-7\r\nEnd of LLDPDU TLV\r\n")
    found = discover(cli, fabric(cli), "--lldp", "lldp")[1]
    assert link_between(found, "server0/ens0", "tor-7")["b_port"] == "400GE1/0/3:1"


@pytest.mark.parametrize("content, cause", [
    ("hello", "no LLDP dump"), ('{"lldp": [{"interface": [{"name": "eth0"}]}]}', "chassis"),
    ('{"lldp": {"interface": {"eth0": {"port": {}}}}}', "chassis"), ('{"lldp": {', "leaf0.json")])
def test_refuses_what_is_no_dump(cli, content, cause):
    (cli.folder / "lldp").mkdir()
    assert "no LLDP dump" in cli.error("discover", SPEC, "--lldp", "lldp")
    assert "nowhere" in cli.error("discover", SPEC, "--lldp", "nowhere")
    cli.write("lldp/leaf0.json", content)
    message = cli.error("discover", SPEC, "--lldp", "lldp")
    assert "leaf0.json" in message and cause in message


@pytest.mark.parametrize("sample, port", [("hccn_tool/910b_lldp.txt", "400GE1/1/20:2"),
                                          ("lldp_json/sonic_lldpctl_mgmt_only.json", "ge-0/0/15.0"),
                                          ("lldp_json/roce_host.json", None),
                                          ("lldp_json/sonic_lldpctl.json", None),
                                          ("lldp_json/sonic_interface_only.json", None)])
def test_reads_public_dumps(cli, samples, sample, port):
    """A dump with several neighbours does not say which is the endpoint's switch."""
    (cli.folder / "lldp").mkdir()
    shutil.copy(samples / sample, cli.folder / "lldp" / "nic0")
    assert discover(cli, SPEC, "--lldp", "lldp")[1]["links"][0].get("b_port") == port
