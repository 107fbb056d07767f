"""What is said of HCCL files that break a rule."""

import re

import pytest
from hccl_files import edge, lone_rank, mesh_server, rank_table, topology_file, two_rails

FILES = ("ranks.json", "--hccl-topo", "server.json")
ABSENT = object()
LEVEL = "rank_list[1].level_list[1]"
ADDRESS = f"{LEVEL}.rank_addr_list[0]"


def change(document, place, value):
    *steps, last = [int(step) if step.isdigit() else step for step in re.findall(r"\w+", place)]
    for step in steps:
        document = document[step]
    if value is ABSENT:
        del document[last]
    else:
        document[last] = value


def warnings_of(cli, table=None, server=None):
    cli.write("ranks.json", table or rank_table(two_rails()))
    cli.write("server.json", server or mesh_server(2))
    return cli.run("topo", "show", *FILES).stderr


def server_list():
    servers = [{"server_id": f"s{server}", "device": [
        {"device_id": str(n), "device_ip": f"2001:db8::{server + 1}{n}",
         "rank_id": str(2 * server + n)} for n in range(2)]} for server in range(2)]
    pods = [{"super_pod_id": str(n), "server_list": [{"server_id": f"s{n}"}]} for n in range(2)]
    return {"version": "1.2", "server_count": "2", "server_list": servers, "super_pod_list": pods}


def test_sound_files_give_no_warning(cli, root):
    assert warnings_of(cli) == ""
    assert cli.run("topo", "show", cli.write("old.json", server_list())).stderr == ""
    example = root / "topologies/examples/hccl"
    assert cli.run("topo", "show", example / "ranktable.json", "--hccl-topo",
                   example / "server.json").stderr == ""


@pytest.mark.parametrize("damage, message", [
    (lambda t: t.update(status="initializing"), "status: the rank table is still initializing"),
    (lambda t: t["rank_list"][3].update(rank_id=0), "rank_list[0] and rank_list[3] both"),
    (lambda t: t["rank_list"][1].update(local_id=9), "rank_list[1]: local_id 9 is not in"),
    (lambda t: t["rank_list"][1].update(local_id=0), "ranks 0 and 1 both have local_id 0"),
    (lambda t: t["rank_list"][2]["level_list"][1].update(net_layer=8),
     "rank_list[2].level_list[1].net_layer: expected a whole number from 0 to 7"),
    (lambda t: t["rank_list"][0]["level_list"][0]["rank_addr_list"][0].update(addr="12"),
     "rank_addr_list[0].addr: '12' is not"),
    (lambda t: t.update(rank_list={}), "rank_list: expected an array"),
])
def test_a_bad_table_is_refused_with_its_path(cli, damage, message):
    table = rank_table(two_rails())
    damage(table)
    cli.write("ranks.json", table)
    cli.write("server.json", mesh_server(2))
    assert message in cli.error("topo", "show", *FILES)


@pytest.mark.parametrize("place, value, message", [
    ("version", "3.0", "version: HCCL would refuse '3.0'"),
    ("version", ABSENT, "'version' is missing"),
    ("rank_count", 5, "rank_count: says 5 but the list holds 4"),
    ("detour", True, "detour: HCCL would refuse 'true'"),
    ("detour", "true", "instance 'server0' gets none"),
    ("rank_list[3].rank_id", 7, "no rank has rank_id 3, and the next is 7"),
    ("rank_list[0].rank_id", 4, "rank_list[1]: rank_id 1 follows 4"),
    ("rank_list[1].rank_id", ABSENT, "rank_list[1]: 'rank_id' is missing"),
    ("rank_list[1].local_id", "1", "rank_list[1].local_id: HCCL would refuse a number in quotes"),
    ("rank_list[1].device_id", 65, "rank_list[1].device_id: HCCL would refuse '65'"),
    ("rank_list[1].device_port", 65536, "device_port: HCCL would refuse '65536'"),
    ("rank_list[1].device_port", 1023, "device_port: port 1023 is reserved"),
    ("rank_list[1].level_list", two_rails()[1]["level_list"][::-1], "net_layer 0 follows 1"),
    ("rank_list[1].level_list[0].net_type", ABSENT, "HCCL would assume CLOS"),
    ("rank_list[0].level_list[0].net_type", "CLOS", "between ranks 0 and 1: HCCL uses no direct"),
    (f"{LEVEL}.net_type", "TOPO_FILE_DESC", "gives instance 'hall' another net_type"),
    (f"{LEVEL}.net_instance_id", "", f"{LEVEL}.net_instance_id: HCCL would refuse a name of 0"),
    (f"{LEVEL}.rank_addr_list[1]", ABSENT, "rank 1 has 1 address in instance 'hall' and rank 0"),
    (f"{LEVEL}.rank_addr_list", [], "edge_list[2] gives no link: rank 1 has no address"),
    (f"{LEVEL}.rank_addr_list[1]", two_rails()[1]["level_list"][1]["rank_addr_list"][0],
     "rank_addr_list[1]: this is a duplicate of rank_addr_list[0]"),
    (f"{ADDRESS}.addr_type", "IPV6", "as an address of type 'IPV6'; write 'EID'"),
    (f"{ADDRESS}.addr_type", "eid", "HCCL would refuse 'eid'; write 'EID'"),
    (f"{ADDRESS}.addr", f"{2:032x}", f"{ADDRESS}: the address {2:032x} is repeated: rank 0"),
    (f"{ADDRESS}.addr", "0.0.0.0", "HCCL links no fabric to 0.0.0.0"),
    (f"{ADDRESS}.ports", [], "an address with no port"),
    (f"{ADDRESS}.ports", ["u0", "u9"], f"{ADDRESS}: port 'u9' matches no edge of local_id 1"),
    (f"{ADDRESS}.ports", ["m0"], "HCCL makes direct links on layer 0 only"),
    (f"{ADDRESS}.ports", ["u0", "u2"], "port 'u2' has two addresses on layer 1"),
    (f"{ADDRESS}.ports", ["u0, u1"], "HCCL would take 'u0, u1' for one port's name"),
    (f"{ADDRESS}.ports", ["u" * 33], "a port's name of more than 32 characters"),
    (f"{ADDRESS}.plane_id", "p" * 1025, "a name of 1025 characters"),
    (f"{ADDRESS}.plane_id", "b1", f"{ADDRESS}: the link on port 'u0,u1' lies on no path"),
    (f"{ADDRESS}.backup_addr", ["192.0.2.1"], f"{ADDRESS}.backup_addr: HCCL would refuse"),
    ("rank_list[1].level_list[0].rank_addr_list[0].ports", ["m9"],
     "edge_list[0] gives no link between ranks 0 and 1: rank 1 has no layer-0 address on port"),
])
def test_a_table_that_breaks_a_rule_says_which(cli, place, value, message):
    table = rank_table(two_rails())
    change(table, place, value)
    assert message in warnings_of(cli, table)


@pytest.mark.parametrize("place, value, message", [
    ("version", "1.0", "server.json: version: HCCL would refuse '1.0'"),
    ("peer_count", 3, "peer_count: says 3 but the list holds 2"),
    ("edge_count", ABSENT, "'edge_count' is missing"),
    ("edge_list[0].protocols", [], "edge_list[0].protocols: HCCL would refuse an edge with no"),
    ("edge_list[0].protocols", ["UB_CPT"], "did you mean 'UB_CTP'"),
    ("edge_list[0].net_layer", 99, "edge_list[0].net_layer: expected a whole number from 0 to 7"),
    ("edge_list[1].protocols", ["ROCE"], "HCCL links an EID only over UB_CTP or UB_TP"),
    ("edge_list[0]", edge(1, 0, ["u0", "u1", "u2"], position="HOST"),
     "edge_list[0] and edge_list[1] of server.json both hold its ports"),
])
def test_a_topology_file_that_breaks_a_rule_says_which(cli, place, value, message):
    server = mesh_server(2)
    change(server, place, value)
    assert message in warnings_of(cli, server=server)


def test_a_peer_with_endless_edges_is_refused(cli):
    cli.write("ranks.json", rank_table(two_rails()))
    cli.write("server.json", topology_file([0, 1], [edge(1, 0, [f"u{n}"]) for n in range(300)]))
    assert "edge_list[256]: local_id 0 is beyond the limit" in cli.error("topo", "show", *FILES)


def test_a_mistake_in_every_rank_gives_one_line(cli):
    ranks = [{**entry, "device_port": 0} for entry in two_rails()]
    (line,) = warnings_of(cli, rank_table(ranks)).splitlines()
    assert "rank_list[0].device_port" in line and line.endswith("(and 3 more like it)")


def test_a_rank_that_the_server_lacks_passes_where_it_has_layer_0_alone(cli):
    table = {**rank_table([lone_rank(0, 7, [["m0"]])]), "detour": "true"}
    assert "rank_list[0]: local_id 7 is not in the peer_list" in warnings_of(cli, table)


def test_hccl_allows_one_spare_in_a_table_and_no_rank_in_its_place(cli):
    ranks = two_rails()
    for number in (0, 3):
        ranks[number].update(local_id=64, replaced_local_id=number % 2)
    said = warnings_of(cli, rank_table(ranks))
    assert "rank_list[3]: HCCL would refuse a second spare" in said
    assert "rank_list[2]: HCCL would refuse local_id 0, which the spare NPU of rank 0" in said


@pytest.mark.parametrize("place, value, message", [
    ("server_count", "3", "server_count: says 3 but the list holds 2"),
    ("version", "2.0", "version: HCCL would refuse '2.0'"),
    ("server_list[1].server_id", "s0", "server_list[1]: server_id 's0' repeats"),
    ("server_list[1].device[1].rank_id", "9", "no rank has rank_id 3, and the next is 9"),
    ("server_list[1].device[1].device_id", "0", "server 's1' lists device_id '0' twice"),
    ("server_list[1].device[1].device_ip", "2001:DB8:0::10", "rank0 has it already"),
    ("server_list[1].device[1].device_port", "70000", "device_port: HCCL would refuse '70000'"),
    ("super_pod_list[1].super_pod_id", "0", "super_pod_list[1]: super_pod_id '0' repeats"),
    ("super_pod_list[1].server_list[0].server_id", "s9", "server_id 's9', which is not in"),
    ("super_pod_list[1].server_list[0].server_id", "s0", "'s0' is in a super pod already"),
    ("super_pod_list[1]", ABSENT, "server 's1', which is in no super pod"),
])
def test_a_server_list_that_breaks_a_rule_says_which(cli, place, value, message):
    table = server_list()
    change(table, place, value)
    assert message in cli.run("topo", "show", cli.write("old.json", table)).stderr


def test_the_counts_of_a_group_list_are_checked(cli):
    instance = {"server_id": "s", "devices": [{"device_id": "0"}, {"device_id": "1"}]}
    said = cli.run("topo", "show", cli.write("old.json", {"group_count": "2", "group_list": [
        {"instance_count": "3", "device_count": "4", "instance_list": [instance]}]})).stderr
    assert re.findall(r"(\w+): says (.) but the list holds (.)", said) == [
        ("group_count", "2", "1"), ("instance_count", "3", "1"), ("device_count", "4", "2")]
