"""The result folder of a live run, with real agents on loopback."""

import contextlib
import json
import sqlite3

import pytest
from conftest import BIN
from test_cluster import Agents

pytestmark = pytest.mark.skipif(not (BIN / "fabricscope-agent").exists(),
                                reason="built without the agent")
LIVE = ["run", "live.json", "--cluster", "cluster.json"]
RECORDED = [*LIVE, "--history", "out/history.sqlite", "-o", "out"]


@pytest.fixture
def cluster(cli):
    """Loopback has no switch to discover, so a history says that two devices are cabled."""
    agents = Agents(cli)
    try:
        cli.write("live.json", {"rounds": 2, "round_interval_ms": 300, "packets_per_probe": 5})
        assert "no trace showed a link" in cli.run(*RECORDED, code=3).stderr
        devices = [host["devices"][0] for host in cli.json("cluster", "status")["hosts"]]
        nodes = [{"name": f"host{n}/{device['name']}", "kind": "endpoint", "server": f"host{n}",
                  "device": device["name"], "addresses": [device["address"]]}
                 for n, device in enumerate(devices)]
        fabric = {"nodes": nodes,
                  "links": [{"a": nodes[0]["name"], "b": nodes[1]["name"], "rate_gbps": 100}]}
        with contextlib.closing(sqlite3.connect(cli.folder / "out/history.sqlite")) as history:
            history.execute("INSERT INTO fabric VALUES(?)", [json.dumps(fabric)])
            history.commit()
        yield agents
    finally:
        agents.stop()


@pytest.mark.parametrize("own_truth", [False, True])
def test_a_live_run_removes_the_truth_of_a_simulation_only(cli, cluster, own_truth):
    cli.write("s.json", {"fabric": "spine-leaf:leaves=2,spines=2,nics_per_leaf=2", "rounds": 2})
    cli.run("run", "s.json", "-o", "out")
    if own_truth:
        cli.write("out/truth.json", {"format": "fabricscope.truth", "faults": []})
    run_id = cli.json(*RECORDED)["run_id"]
    assert (cli.folder / "out/truth.json").exists() == own_truth
    run = cli.read_json("out/run.json")
    assert (run["backend"], run["run_id"]) == ("udp", run_id)
    assert cli.json("history", "out/history.sqlite", "-o", "replay")["round_count"] == 2
    assert cli.read_json("replay/plan.json")["run_id"] == run_id


def test_an_unwritable_history_is_found_before_any_agent_is_asked(cli):
    cli.write("cluster.json", {"hosts": [{"ip": "127.0.0.1", "agent_port": 1}]})
    cli.write("live.json", {})
    for path in ("/proc/history", "live.json/history"):
        assert f"{path}: cannot write" in cli.error(*LIVE, "--history", path)
