"""HCCL rank tables and topology files."""

import json

import pytest
from hccl_files import edge, mesh_server, rank, rank_table, topology_file

FILES = ("ranks.json", "--hccl-topo", "server.json")


def two_rails():
    """Two servers of two NPUs, in which each NPU has two planes that its neighbour lacks."""
    return [rank(n, 2, {f"a{n % 2}": ["u0", "u1"], f"b{n % 2}": ["u2"]}) for n in range(4)]


def write(cli, ranks, server=None):
    cli.write("ranks.json", rank_table(ranks))
    cli.write("server.json", server or mesh_server(2))


def path_count(cli, files, a, b):
    return len(cli.json("topo", "paths", *files, f"rank{a}", f"rank{b}")["paths"])


def check_two_rails(cli, files):
    shown = cli.json("topo", "show", *files)
    assert [shown[f"{key}_count"] for key in ("endpoint", "switch", "link", "unreachable_pair")] \
        == [4, 4, 10, 2]
    pairs = [(0, 1), (2, 3), (0, 2), (1, 3), (0, 3), (1, 2)]
    assert [path_count(cli, files, a, b) for a, b in pairs] == [1, 1, 2, 2, 0, 0]
    coverage = cli.json("plan", *files, "-o", "plan.json")["coverage"]
    assert (coverage["rank"], coverage["max_rank"], coverage["identifiable_count"]) == (6, 6, 2)

    links = ["rank0--fabric0", "rank2--fabric0"]
    cli.write("scenario.json", {
        "fabric": str(files[0]), "hccl_topo": str(files[2]),
        "faults": [{"kind": "link_loss", "link": links[0], "loss_rate": 0.05, "from_round": 5}]})
    findings = cli.json("run", "scenario.json")["findings"]
    assert [sorted(finding["links"]) for finding in findings] == [links]


def test_planes_are_not_joined_and_a_fabric_of_two_is_a_group(cli):
    write(cli, two_rails())
    check_two_rails(cli, FILES)


@pytest.mark.parametrize("name", ["example", "example_commented", "doc_a5"])
def test_documentation_example(cli, samples, name):
    folder = samples / "hccl_v2_pairs"
    check_two_rails(
        cli, (folder / f"{name}.ranktable.json", "--hccl-topo", folder / f"{name}.topo.json"))


def test_peers_do_not_forward_traffic(cli):
    write(cli, two_rails())
    pair = ("--pattern", "pair", "--bytes", "1MB", "--src", "rank0", "--dst", "rank3")
    assert "no route" in cli.run("traffic", *FILES, *pair, code=3).stderr


def test_a_link_holds_the_port_group_of_its_address(cli):
    write(cli, two_rails())
    exported = cli.json("topo", "export", *FILES)
    link = next(link for link in exported["links"] if link["name"] == "rank0--fabric0")
    assert (link["a_port"], link["rate_gbps"]) == ("u0,u1", 2 * 400)
    assert link["attributes"]["hop_count"] == "2"
    assert exported["nodes"][5]["attributes"]["hccl_node_id"] == str(1 << 32 | 1)


def test_a_table_as_people_write_it_gives_the_same_graph(cli):
    write(cli, two_rails())
    clean = cli.run("topo", "export", *FILES).stdout
    ranks = two_rails()[::-1]
    for entry in ranks:
        entry.update(rank_id=str(entry["rank_id"]), local_id=str(entry["local_id"]), note="x")
    text = json.dumps(rank_table(ranks), indent=1).replace("EID", "eid")
    cli.write("ranks.json", "\ufeff" + text.replace(",\n", ", // x\r\n"))
    cli.write("server.json", json.dumps(mesh_server(2)).replace("PEER2NET", "Peer2Net"))
    assert cli.run("topo", "export", *FILES).stdout == clean


def test_a_direct_link_and_a_fabric_are_both_paths(cli):
    direct = edge(0, 0, ["m"], local_b=1, local_b_ports=["m"])
    cli.write("server.json",
              topology_file([0, 1], [direct, direct, edge(0, 0, ["u"]), edge(0, 1, ["u"])]))
    done = cli.run("topo", "paths", "server.json", "rank0", "rank1", "--json")
    assert sorted(map(len, json.loads(done.stdout)["paths"])) == [1, 2]
    assert "edge_list[1]: this edge is a duplicate" in done.stderr


def test_port_groups_of_unequal_size_have_no_path(cli):
    write(cli, [rank(0, 1, {"p": ["u0", "u1"]}), rank(1, 1, {"p": ["u2"]})], mesh_server(1))
    done = cli.run("topo", "paths", *FILES, "rank0", "rank1", "--json")
    assert json.loads(done.stdout)["paths"] == []
    assert "rank0 with 2 ports (u0,u1) and rank1 with 1 port (u2)" in done.stderr


def test_the_spare_stands_in_for_the_npu_that_it_replaces(cli):
    ranks = two_rails()
    ranks[1].update(local_id=64, replaced_local_id=1)
    write(cli, ranks)
    assert path_count(cli, FILES, 0, 1) == 1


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


def test_a_table_with_no_links_is_summarised_but_not_planned(cli):
    devices = [{"device_id": "0", "device_ip": "-.-.-.-", "rank_id": "7"},
               {"device_id": 4, "device_ip": ["192.0.2.1", "192.0.2.2"], "rank_id": 2}]
    cli.write("old.json", {"server_list": [{"server_id": "s", "device": devices}]})
    assert cli.json("topo", "show", "old.json")["endpoint_count"] == 2
    assert "holds no links" in cli.error("plan", "old.json", "-o", "plan.json")
    write(cli, two_rails())
    assert "--hccl-topo" in cli.error("plan", "ranks.json", "-o", "plan.json")


@pytest.mark.parametrize("link", ["rank8--rank9", "rank17--fabric1"])
def test_a_lossy_link_of_a_factory_super_pod_is_named(cli, samples, link):
    cli.write("scenario.json", {
        "fabric": str(samples / "hccl_topo_factory" / "atlas_950_1.json"),
        "faults": [{"kind": "link_loss", "link": link, "loss_rate": 0.02, "from_round": 8}]})
    assert [found["links"] for found in cli.json("run", "scenario.json")["findings"]] == [[link]]
