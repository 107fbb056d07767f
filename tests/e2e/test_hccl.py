"""HCCL rank tables and topology files."""

import json

import pytest
from hccl_files import edge, lone_rank, mesh_server, rank, rank_table, topology_file, two_rails

FILES = ("ranks.json", "--hccl-topo", "server.json")


def write(cli, ranks, server=None):
    cli.write("ranks.json", rank_table(ranks))
    cli.write("server.json", server or mesh_server(2))


def path_count(cli, files, a, b):
    return len(cli.json("topo", "paths", *files, f"rank{a}", f"rank{b}")["paths"])


def layer_paths(cli, a, b):
    return cli.json("topo", "layer-paths", *FILES, f"rank{a}", f"rank{b}")["paths"]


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
    assert cli.json("run", "scenario.json", "-o", "out")["findings"][0]["links"] == links[:1]
    # Only counters split the group.
    findings = cli.json("diagnose", "--plan", "out/plan.json", "--measurements",
                        "out/measurements.csv")["findings"]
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


def test_a_spare_that_the_server_lacks_takes_the_edges_of_the_npu_that_it_replaces(cli):
    ranks = two_rails()
    ranks[1].update(local_id=64, replaced_local_id=1)
    write(cli, ranks)
    assert path_count(cli, FILES, 0, 1) == 1
    assert "HCCL would refuse this spare" in cli.run("topo", "show", *FILES).stderr


def test_the_spare_reaches_the_row_and_the_column_through_backup_planes(cli):
    # NPU 0 has failed. 5 is in the second half of its row, and 16 is the third of its column.
    peers = [0, 5, 16, 9]
    planes = {peer: [[f"b{plane}.{n}" for n in range(4 if peer == 64 else 1)] for plane in range(4)]
              for peer in [*peers, 64]}
    edges = [edge(0, 0, [f"m{peer}"], local_b=peer, local_b_ports=["m0"]) for peer in (5, 16)]
    edges += [edge(0, peer, ports, topo_instance_id=plane)
              for peer, own in planes.items() for plane, ports in enumerate(own)]
    ranks = [lone_rank(n, local_id, [["m0"], *planes[local_id]])
             for n, local_id in enumerate([64, 5, 16, 9])]
    ranks[0]["replaced_local_id"] = 0
    write(cli, ranks, topology_file([*peers, 64], edges))
    assert [[(path["source"]["ports"], path["target"]["ports"]) for path in layer_paths(cli, 0, n)]
            for n in (1, 2, 3)] == [[(["b1.1"], ["b1.0"])], [(["b2.2"], ["b2.0"])], []]


def test_an_edge_joins_the_addresses_on_its_ports_whatever_its_layer(cli):
    write(cli, two_rails())
    stated = cli.run("topo", "export", *FILES).stdout
    server = mesh_server(2)
    for item in server["edge_list"]:
        del item["net_layer"]
    server["edge_list"].append({**server["edge_list"][0], "net_layer": 5})
    server["edge_count"] += 1
    write(cli, two_rails(), server)
    assert cli.run("topo", "export", *FILES).stdout == stated


@pytest.mark.parametrize("planes, net_type, fabric_count, count", [
    ("ab", "TOPO_FILE_DESC", 2, 2), ("aa", "TOPO_FILE_DESC", 1, 2 * 2), ("aa", "CLOS", 1, 1)])
def test_planes_make_the_fabrics_of_layer_0(cli, planes, net_type, fabric_count, count):
    ranks = [lone_rank(n, n, [["u0"], ["u1"]], planes, net_type) for n in range(2)]
    write(cli, ranks, topology_file([0, 1], [edge(0, n, ["u0", "u1"]) for n in range(2)]))
    shown = cli.json("topo", "show", *FILES)
    assert (shown["switch_count"], shown["link_count"]) == (fabric_count, 4)
    assert path_count(cli, FILES, 0, 1) == count


def test_links_with_the_same_addresses_are_probed_as_a_bundle(cli):
    edges = [edge(0, n, ["d2h"], protocols=[name]) for name in ("PCIE", "ROCE") for n in range(3)]
    write(cli, [lone_rank(n, n, [["d2h"]]) for n in range(3)], topology_file([0, 1, 2], edges))
    cli.write("scenario.json", {"fabric": "ranks.json", "hccl_topo": "server.json", "faults": [
        {"kind": "link_loss", "link": "rank1--fabric0#0", "loss_rate": 0.1, "from_round": 5}]})
    assert [sorted(found["links"]) for found in cli.json("run", "scenario.json")["findings"]] == [
        ["rank1--fabric0#0", "rank1--fabric0#1"]]


def test_pcie_needs_no_address(cli):
    pcie = edge(0, 0, ["p"], local_b=1, local_b_ports=["p"], protocols=["PCIE"])
    write(cli, [lone_rank(n, n, []) for n in range(2)], topology_file([0, 1], [pcie]))
    assert [(path["protocols"], path["source"]) for path in layer_paths(cli, 0, 1)] == [
        (["PCIE"], {"address": None, "ports": ["d2h"], "position": "DEVICE"})]


@pytest.mark.parametrize("local_ids, sent_through, received_through", [
    ((2, 3), [0, 4, 6], [1, 5, 7]), ((1, 5), [0, 2, 3], [4, 6, 7]), ((0, 2), [], [])])
def test_two_ranks_borrow_the_links_of_idle_npus(cli, local_ids, sent_through, received_through):
    ranks = [{**rank(local_id, 8, {}), "rank_id": n} for n, local_id in enumerate(local_ids)]
    write(cli, ranks, mesh_server(8))
    assert path_count(cli, FILES, 0, 1) == 1
    cli.write("ranks.json", {**rank_table(ranks), "detour": "true"})
    assert [(path["direction"], path["via_local_id"], path["hop_count"], path["source"]["ports"])
            for path in layer_paths(cli, 0, 1)] == [
        ("BOTH", None, 1, [f"m{local_ids[1]}"]),
        *(("SEND_ONLY", relay, 2, [f"m{relay}"]) for relay in sent_through),
        *(("RECV_ONLY", relay, 2, [f"m{relay}"]) for relay in received_through)]


def test_each_port_takes_one_cable_however_many_links_hold_it(cli):
    ranks = two_rails()
    for entry in ranks:
        entry["level_list"].append({**entry["level_list"][1], "net_layer": 2})
    write(cli, ranks)
    shown = cli.json("topo", "show", *FILES)
    assert (shown["link_count"], shown["cable_count"]) == (2 + 4 * 2 * 2, 2 + 4 * 3)


def test_cables_are_priced_by_the_port(cli):
    write(cli, two_rails())
    cli.write("prices.json", {"switch": 0, "cable": 1, "cable_by_role": {"layer1-fabric": 100},
                              "rate_gbps": 400})
    rows = cli.json("compare", *FILES, "--prices", "prices.json")["fabrics"]
    assert rows[0]["cost"] == 2 + 4 * 3 * 100


def test_layers_list_their_instances_and_sizes(cli):
    ranks = two_rails()
    del ranks[3]["level_list"][1]
    write(cli, ranks)

    def sizes(*options):
        return {layer["net_layer"]: {instance["net_instance_id"]: instance["rank_count"]
                                     for instance in layer["instances"]}
                for layer in cli.json("topo", "layers", *FILES, *options)["layers"]}

    assert sizes() == {0: {"server0": 2, "server1": 2}, 1: {"hall": 3}}
    assert sizes("--rank", "rank3") == {0: {"server1": 2}}
    assert sizes("--layer", 1) == {1: {"hall": 3}}
    assert cli.run("topo", "layers", *FILES).stdout.splitlines()[1].split() == [
        "0", "server0", "TOPO_FILE_DESC", "2", "rank0", "rank1", "-"]
    assert "the layers are 0, 1" in cli.error("topo", "layers", *FILES, "--layer", 2)
    assert "has no HCCL layers" in cli.error("topo", "layers", "fat-tree:k=4")


def test_a_topology_file_alone_has_topo_instances(cli):
    cli.write("server.json", topology_file([0, 1, 8], [
        edge(0, 0, [f"m{peer}"], local_b=peer, local_b_ports=["m0"], topo_type="1DMESH",
             topo_instance_id=peer) for peer in (1, 8)]))
    (layer,) = cli.json("topo", "layers", "server.json")["layers"]
    assert layer["instances"][0]["topo_instances"] == [
        {"topo_instance_id": peer, "topo_type": "1DMESH", "ranks": ["rank0", f"rank{peer}"]}
        for peer in (1, 8)]


def test_paths_are_listed_by_layer(cli):
    write(cli, [rank(n, 2, {"p": ["u0", "u1"]}) for n in range(2)])
    assert [path["net_layer"] for path in layer_paths(cli, 0, 1)] == [0, 1]
    lines = cli.run("topo", "layer-paths", *FILES, "rank0", "rank1", "--layer", 1).stdout
    assert [line.split() for line in lines.splitlines()[2:]] == [
        ["1", "fabric0", "UB_CTP", "[u0,u1]", f"{2:032x}", "[u0,u1]", f"{1 << 32 | 2:032x}"]]


def test_an_export_keeps_every_field_of_a_rank(cli):
    ranks = [lone_rank(n, n, [["m"], ["idle"]], ['say "x"', "b"]) for n in range(2)]
    ranks[0].update(device_id=6, device_port=16667, host_port=16668, host_ip="192.0.2.9",
                    control_plane={"addr_type": "IPV4", "addr": "192.0.2.8", "listen_port": 8000})
    level = ranks[0]["level_list"][0]
    level["net_attr"] = "note"
    level["rank_addr_list"][0]["backup_addr"] = ["192.0.2.7"]
    fields = {"position": "HOST", "topo_type": "2DMESH", "topo_instance_id": 9}
    write(cli, ranks, topology_file([0, 1], [
        edge(0, 0, ["m"], local_b=1, local_b_ports=["m"], **fields)]))
    cli.run("topo", "export", *FILES, "-o", "export.json")
    exported = cli.json("topo", "export", "export.json")
    assert exported == cli.read_json("export.json")

    kept = exported["nodes"][0]["attributes"]
    assert ranks[0] == {
        "rank_id": int(kept["hccl_node_id"]), "device_id": int(exported["nodes"][0]["device"]),
        **{key: json.loads(kept[key])
           for key in ("local_id", "device_port", "host_port", "control_plane")},
        "host_ip": kept["host_ip"],
        "level_list": [{
            "net_layer": 0, "rank_addr_list": json.loads(kept["layer0.rank_addr_list"]),
            **{key: kept[f"layer0.{key}"] for key in ("net_instance_id", "net_type", "net_attr")}}]}
    assert exported["links"][0]["attributes"] == {
        "link_type": "PEER2PEER", "net_layer": "0", "protocols": "UB_CTP", "hop_count": "1",
        **{key: str(value) for key, value in fields.items()}}


def test_a_fabrics_id_is_counted_within_its_instance(cli):
    ranks = [rank(n, 1, {"a": ["u0"], "b": ["u1"]}) for n in range(2)]
    ranks[1]["level_list"][1]["net_instance_id"] = "annex"
    write(cli, ranks, mesh_server(1))
    fabrics = cli.json("topo", "export", *FILES)["nodes"][2:]
    assert [int(node["attributes"]["hccl_node_id"]) - (1 << 32) for node in fabrics] == [0, 1, 0, 1]


def test_a_table_with_no_links_is_summarised_but_not_planned(cli):
    devices = [{"device_id": "0", "device_ip": "-.-.-.-", "rank_id": "7"},
               {"device_id": 4, "device_ip": ["192.0.2.1", "192.0.2.2"], "rank_id": 2}]
    cli.write("old.json", {"server_list": [{"server_id": "s", "device": devices}]})
    assert cli.json("topo", "show", "old.json")["endpoint_count"] == 2
    assert "holds no links" in cli.error("plan", "old.json", "-o", "plan.json")
    write(cli, two_rails())
    assert "--hccl-topo" in cli.error("plan", "ranks.json", "-o", "plan.json")


def test_a_cluster_file_names_npus_by_address_since_their_ids_are_no_positions(cli):
    devices = [{"device_id": str(8 + 2 * n), "device_ip": f"198.51.100.{n + 1}", "rank_id": str(n)}
               for n in range(3)]
    table = {"server_list": [{"server_id": "192.0.2.1", "device": devices}]}
    assert cli.run("cluster", "init", "--rank-table", cli.write("old.json", table)).stderr == ""
    assert cli.read_json("cluster.json")["hosts"][0]["devices"] == [
        device["device_ip"] for device in devices]
    del devices[1]["device_ip"]
    done = cli.run("cluster", "init", "--rank-table", cli.write("old.json", table), "--force")
    assert "no IP address for 1 NPU, such as rank1" in done.stderr


@pytest.mark.parametrize("link", ["rank8--rank9", "rank17--fabric1"])
def test_a_lossy_link_of_a_factory_super_pod_is_named(cli, samples, link):
    cli.write("scenario.json", {
        "fabric": str(samples / "hccl_topo_factory" / "atlas_950_1.json"),
        "faults": [{"kind": "link_loss", "link": link, "loss_rate": 0.02, "from_round": 8}]})
    assert [found["links"] for found in cli.json("run", "scenario.json")["findings"]] == [[link]]
