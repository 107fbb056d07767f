"""`discover --lldp --expect` on a cluster with two rails: right wiring passes, and wrong fails."""

import pytest

HOSTS = ["gpu1", "gpu2", "gpu3", "gpu4"]
LOOPBACKS = {"leaf1": "10.255.0.1", "leaf2": "10.255.0.2", "spine1": "10.255.0.3"}


def planned():
    """Each cable as a device, its port, the other device and its port."""
    cables = [[host, f"eth{rail}", f"leaf{rail}", f"swp{number}"]
              for number, host in enumerate(HOSTS, 1) for rail in (1, 2)]
    return cables + [[f"leaf{rail}", f"swp{48 + n}", "spine1", f"swp{2 * rail + n - 2}"]
                     for rail in (1, 2) for n in (1, 2)]


def rewired(*changes):
    """Each change is a cable's index, and the new device and port of its second end."""
    cables = planned()
    for index, *end in changes:
        cables[index][2:] = end
    return cables


def write_plan(cli, cables, more=""):
    lines = "".join('"{}":"{}" -- "{}":"{}"\n'.format(*cable) for cable in cables)
    cli.write("plan.dot", f"graph {{\n{lines}{more}}}")


def write_cluster(cli, cables, device=str, domain=""):
    nodes = {far: {"kind": "switch", "addresses": [LOOPBACKS[far]] if far in LOOPBACKS else []}
             for _, _, far, _ in cables}
    links = []
    for name, port, far, _ in cables:
        if name in HOSTS:
            node = {"kind": "endpoint", "server": name + domain, "device": device(port)}
            name = f"{name}{domain}/{device(port)}"
            nodes[name] = node
        links.append({"a": name, "b": far})
    cli.write("cluster.json", {"nodes": [{"name": name, **node} for name, node in nodes.items()],
                               "links": links})


def as_json(entries):
    return {"lldp": {"interface": [
        {port: {"chassis": {far: {"id": {"type": "local", "value": far},
                                  **({"mgmt-ip": address} if address else {})}},
                "port": {"id": {"type": "ifname", "value": far_port}}}}
        for port, far, address, far_port in entries]}}


def as_json0(entries):
    return {"lldp": [{"interface": [
        {"name": port, "port": [{"id": [{"type": "ifname", "value": far_port}]}],
         "chassis": [{"id": [{"type": "local", "value": far}], "name": [{"value": far}],
                      "mgmt-ip": [{"value": "::ffff:" + address}] if address else []}]}
        for port, far, address, far_port in entries]}]}


def write_dumps(cli, cables, alias=str, owners=(*HOSTS, *LOOPBACKS), form=as_json):
    (cli.folder / "lldp").mkdir(exist_ok=True)
    for owner in owners:
        cli.write(f"lldp/{owner}.json", form([
            (port, far, LOOPBACKS.get(far), alias(far_port) if far in LOOPBACKS else far_port)
            for cable in cables for name, port, far, far_port in (cable, cable[2:] + cable[:2])
            if name == owner]))


def check(cli, *options, lldp=("--lldp", "lldp")):
    """The kinds of the differences with the links that they name, and the whole summary."""
    command = ("discover", "cluster.json", *lldp, "--expect", "plan.dot", *options)
    summary = cli.json(*command)
    cli.run(*command, "--fail-on-difference", code=1 if summary["differences"] else 0)
    return [(item["kind"], sorted(item["links"])) for item in summary["differences"]], summary


def verdict(cli, wired, *options, device=str, **dumps):
    write_plan(cli, planned())
    write_cluster(cli, wired, device)
    write_dumps(cli, wired, **dumps)
    return check(cli, *options)[0]


def rdma_device(port):
    return f"mlx5_{int(port[3:]) - 1}"


ALIASES = {"none": str, "same numbers": lambda port: "Eth" + port[3:],
           "lanes": lambda port: f"Ethernet{8 * (int(port[3:]) - 1)}"}
SWAP = ((0, "leaf1", "swp2"), (2, "leaf1", "swp1"))
SWAPPED = [("swapped", ["gpu1/eth1--leaf1", "gpu2/eth1--leaf1"])]


@pytest.mark.parametrize("alias", ALIASES)
@pytest.mark.parametrize("owners", [(*HOSTS, *LOOPBACKS), HOSTS], ids=["all", "hosts"])
@pytest.mark.parametrize("device", [str, rdma_device])
def test_two_swapped_hosts_show_whatever_the_switch_advertises(cli, alias, owners, device):
    dumps = {"alias": ALIASES[alias], "owners": owners, "device": device}
    assert verdict(cli, planned(), **dumps) == []
    assert verdict(cli, rewired(*SWAP), **dumps) == SWAPPED


@pytest.mark.parametrize("alias", ["none", "same numbers"])
@pytest.mark.parametrize("owners", [LOOPBACKS, HOSTS], ids=["switches", "hosts"])
def test_a_cable_in_a_port_that_the_plan_leaves_free_has_moved(cli, alias, owners):
    assert verdict(cli, rewired((6, "leaf1", "swp7")), alias=ALIASES[alias], owners=owners) == [
        ("moved", ["gpu4/eth1--leaf1"])]


def test_cables_that_all_sit_one_port_on_have_all_moved(cli):
    wired = rewired(*[(2 * number, "leaf1", f"swp{number + 2}") for number in range(4)])
    assert verdict(cli, wired) == [("moved", [f"{host}/eth1--leaf1"]) for host in HOSTS]
    text = cli.run("discover", "cluster.json", "--lldp", "lldp", "--expect", "plan.dot").stdout
    assert ("moved: expected gpu1/eth1 port eth1 to leaf1 port swp1; "
            "found gpu1/eth1 port eth1 to leaf1 port swp2") in text


@pytest.mark.parametrize("options", [(), ("--one-address-switches",)])
@pytest.mark.parametrize("alias", ["none", "same numbers"])
def test_crossed_parallel_cables_are_a_swap(cli, options, alias):
    wired = rewired((8, "spine1", "swp2"), (9, "spine1", "swp1"))
    assert verdict(cli, wired, *options, alias=ALIASES[alias]) == [
        ("swapped", ["leaf1--spine1#0", "leaf1--spine1#1"])]
    found = check(cli, *options)[1]["differences"][0]["found"]
    assert sorted(sorted((cable["a_port"], cable["b_port"])) for cable in found) == [
        ["swp1", "swp50"], ["swp2", "swp49"]]


def test_one_port_twice_in_the_plan_fails(cli):
    write_plan(cli, rewired((2, "leaf1", "swp1")))
    write_cluster(cli, planned())
    assert check(cli, lldp=())[0] == [("duplicate", SWAPPED[0][1])]
    assert "more than one cable: 'leaf1' port 'swp1'" in cli.run("topo", "show", "plan.dot").stderr


@pytest.mark.parametrize("owners", [LOOPBACKS, HOSTS], ids=["switches", "hosts"])
def test_one_port_twice_in_lldp_fails(cli, owners):
    found = verdict(cli, rewired((2, "leaf1", "swp1")), owners=owners)
    assert found == [("duplicate", SWAPPED[0][1]), ("moved", ["gpu2/eth1--leaf1"])]
    warnings = cli.json("discover", "cluster.json", "--lldp", "lldp")["warnings"]
    assert any("two cables in 1 port, such as 'leaf1 port swp1'" in text for text in warnings)


def test_ends_that_disagree_on_a_port_fail(cli):
    assert verdict(cli, planned()) == []
    write_dumps(cli, rewired(*SWAP), owners=HOSTS)
    assert check(cli)[0] == SWAPPED


def test_ports_that_cannot_be_compared_draw_a_warning(cli):
    letters = {f"swp{number}": letter for number, letter in enumerate("abcd", 1)}
    assert verdict(cli, planned(), owners=HOSTS, alias=letters.get) == []
    assert any("ports of 2 switches" in text for text in check(cli)[1]["warnings"])


@pytest.mark.parametrize("domain", ["", ".example.net"])
def test_hosts_are_matched_by_name_without_lldp_whatever_their_nics_are_called(cli, domain):
    write_plan(cli, planned(), "".join(f"{host}:eth0 -- oob\n" for host in HOSTS))
    write_cluster(cli, planned(), rdma_device, domain)
    assert check(cli, lldp=())[0] == []
    write_cluster(cli, rewired((4, "leaf2", "swp3"), (5, "leaf1", "swp3")), rdma_device, domain)
    assert check(cli, lldp=())[0] == [("swapped", ["gpu3/eth1--leaf1", "gpu3/eth2--leaf2"])]
    write_cluster(cli, rewired((0, "leaf2", "swp2"), (3, "leaf1", "swp1")), rdma_device, domain)
    assert check(cli, lldp=())[0] == [("swapped", ["gpu1/eth1--leaf1", "gpu2/eth2--leaf2"])]


def test_a_plan_that_gives_a_host_as_one_endpoint_fits_its_nics(cli):
    write_plan(cli, planned(), "".join(f"{host} [kind=endpoint]\n" for host in HOSTS))
    write_cluster(cli, planned(), rdma_device)
    assert check(cli, lldp=())[0] == []


@pytest.mark.parametrize("bond_count", [1, 2])
@pytest.mark.parametrize("leaf_count", [1, 2])
def test_planned_ports_may_be_bonds(cli, bond_count, leaf_count):
    """Two hosts on each side of a spine, with each bond on one leaf or on two."""
    cables = [[host, f"eth{port}", f"leaf{number // 2}{port % leaf_count}", f"swp{number}{port}"]
              for number, host in enumerate(HOSTS) for port in range(2 * bond_count)]
    cables += [[leaf, "swp99", "spine1", leaf] for leaf in sorted({cable[2] for cable in cables})]

    def bond(port):
        return f"mlx5_bond_{int(port[3:]) // 2}"

    write_plan(cli, cables)
    # Traces see one link for the cables from a bond to one leaf.
    traced = [cable for cable in cables if leaf_count == 2 or int(cable[1][-1]) % 2 == 1]
    write_cluster(cli, traced, bond)
    found, summary = check(cli, lldp=())
    assert (found, summary["link_count"]) == ([], len(cables))
    if leaf_count == 2:
        write_cluster(cli, traced[1:], bond)
        [(kind, [link])] = check(cli, lldp=())[0]
        assert kind == "missing" and link.startswith("gpu1/")


def test_json0_says_what_json_says(cli):
    write_cluster(cli, planned())
    found = []
    for form in (as_json, as_json0):
        write_dumps(cli, planned(), form=form)
        cli.run("discover", "cluster.json", "--lldp", "lldp", "-o", "found.json")
        found.append(cli.read_json("found.json"))
    assert found[0] == found[1] and "spine1" in [node["name"] for node in found[1]["nodes"]]


@pytest.mark.parametrize("content", ["", "\n", "{}", '{"lldp": {}}', '{"lldp": [{}]}'])
def test_one_empty_dump_is_a_warning(cli, content):
    assert verdict(cli, rewired(*SWAP)) == SWAPPED
    cli.write("lldp/gpu2.json", content)
    found, summary = check(cli)
    assert found == SWAPPED
    assert any("no LLDP neighbour, such as 'gpu2.json'" in text for text in summary["warnings"])
