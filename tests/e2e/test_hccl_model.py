"""Paths and instances against an independent model of HCCL's builder.

FABRICSCOPE_HCCL_PAIRS names a folder of further pairs, such as those in HCCL's own tests.
"""

import itertools
import os
import subprocess
from pathlib import Path

import pytest
from hccl_files import edge, rank, rank_table, topology_file
from hccl_model import End, Refused, Route, build_views, pairs_in, plain, read_json
from hccl_random import random_pair

FURTHER_PAIRS = os.environ.get("FABRICSCOPE_HCCL_PAIRS")


def route_of(path):
    source, target = (End(plain(end["address"]) if end["address"] else "", tuple(end["ports"]))
                      for end in (path["source"], path["target"]))
    return Route(source, target, tuple(path["protocols"]), path["direction"], path["hop_count"])


def compare(cli, files, views):
    """Asks the files for routable paths, and their export for HCCL's view."""
    cli.run("topo", "export", *files, "-o", "export.json")
    instances = {(layer["net_layer"], tuple(instance["ranks"]))
                 for layer in cli.json("topo", "layers", "export.json")["layers"]
                 for instance in layer["instances"]}
    assert instances == {(layer, tuple(f"rank{n}" for n in view.members(layer)))
                         for view in views for layer in view.layers}
    for turn, pair in enumerate(itertools.combinations(views, 2)):
        view, other = pair[::-1] if turn % 2 else pair
        ends = f"rank{view.me}", f"rank{other.me}"
        expected = sorted((layer, route) for layer in view.layers
                          for route in view.routes(layer, other.me))
        found = cli.json("topo", "layer-paths", "export.json", *ends)["paths"]
        assert sorted((path["net_layer"], route_of(path)) for path in found) == expected, ends
        routable = cli.json("topo", "paths", *files, *ends)["paths"]
        assert sorted(routable) == sorted(path["links"] for path in found), ends


def compare_documents(cli, table, topo, **assumed):
    files = cli.write("ranks.json", table), "--hccl-topo", cli.write("server.json", topo)
    compare(cli, files, build_views(table, topo, **assumed))


@pytest.mark.parametrize("seed", range(24))
def test_random_files(cli, seed):
    compare_documents(cli, *random_pair(seed))


def test_an_eid_takes_the_transport_of_the_edge_that_states_its_layer(cli):
    edges = [edge(layer, 0, ports, protocols=[protocol]) for layer, ports, protocol in
             [(1, ["u0", "u1", "u2"], "UB_CTP"), (2, ["u0", "u1"], "UB_TP")]]
    ranks = [rank(n, 1, {"p": ["u0", "u1", "u2"]}) for n in range(2)]
    for entry in ranks:
        entry["level_list"].append({**entry["level_list"][1], "net_layer": 2})
    compare_documents(cli, rank_table(ranks), topology_file([0], edges),
                      transport={1: "UB_CTP", 2: "UB_TP"}.get)


def test_public_pairs(cli, samples):
    pairs = pairs_in(samples / "hccl_v2_pairs")
    assert pairs
    for table, topo in pairs:
        compare(cli, (table, "--hccl-topo", topo), build_views(read_json(table), read_json(topo)))


@pytest.mark.skipif(not FURTHER_PAIRS, reason="no further pairs: set FABRICSCOPE_HCCL_PAIRS")
@pytest.mark.parametrize("table, topo", pairs_in(Path(FURTHER_PAIRS).resolve())
                         if FURTHER_PAIRS else [(None, None)], ids=lambda path: path and path.name)
def test_further_pairs(cli, table, topo):
    files = table, "--hccl-topo", topo
    try:
        views = build_views(read_json(table), read_json(topo))
    except Refused:
        done = subprocess.run([cli.program, "topo", "show", *files], capture_output=True,
                              timeout=60, check=False)
        assert done.returncode in (0, 2) and done.stderr, "HCCL refuses this pair: say why"
    else:
        compare(cli, files, views)
