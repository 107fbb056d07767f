"""Real libibverbs over Soft-RoCE in a guest: 3 leaves, 2 spines and 2 hosts a leaf."""

import csv
import json

import pytest

from leaf_spine import DESTINATION_QP_HASH, LeafSpine
from machines import BUILD, Guest, Machine
from watching import Watch, discover

SCENARIO = {"packets_per_probe": 16, "round_interval_ms": 100, "timeout_ms": 800}


@pytest.fixture(scope="module")
def fabric(tmp_path_factory):
    guest = Guest(tmp_path_factory.mktemp("verbs"))
    try:
        fabric = LeafSpine(guest, 3, 2, 2, hosts_have_namespaces=False)
        guest.sh("ip link set lo up")
        fabric.build()
        start_agents(fabric)
        yield fabric
    finally:
        guest.close()


def start_agents(fabric):
    """A server has two NICs, under different leaves."""
    hosts = [{"id": f"server{n}", "ip": "127.0.0.1", "agent_port": 7000 + n,
              "devices": [f"rxe{n}-1", f"rxe{n % 3 + 1}-2"]} for n in fabric.leaves]
    (fabric.machine.folder / "cluster.json").write_text(json.dumps({
        "backend": "verbs", "hosts": hosts,
        "probe": {"traffic_class": 104, "packets_per_second": 100, "traces_per_second": 50,
                  "max_hops": 4, "trace_timeout_ms": 100, "agent_timeout_ms": 60000}}))
    Machine(fabric.machine.folder).sh("fabricscope cluster certs")
    agents = [fabric.machine.start(
        host["id"], f"fabricscope-agent --listen 127.0.0.1:{host['agent_port']} --queue-pool 32 "
                    f"--tls-dir fabricscope-tls/hosts/{host['id']} "
                    + " ".join(f"--device {device}" for device in host["devices"]))
        for host in hosts]
    for agent in agents:
        agent.wait_until(lambda job=agent: "listening" in job.read("log"), "it listens")


def test_the_backend_keeps_the_contract(fabric):
    output = fabric.machine.sh(
        f"FABRICSCOPE_TEST_DEVICES=rxe1-1,rxe3-2 '{BUILD}/tests/bin/hw_tests' "
        "--gtest_filter='Live/BackendContract.*/Verbs'")
    assert "SKIPPED" not in output and output.count("[       OK ]") >= 10, output


def test_the_doctor_passes_soft_roce_and_knows_its_limits(fabric):
    report = json.loads(fabric.machine.sh("fabricscope doctor --devices rxe2-1 --json"))
    assert {check["check"]: check["verdict"] for check in report["checks"]} == {
        "device": "ok", "port": "ok", "gid": "ok", "mtu": "warning", "bond": "ok",
        "steering": "ok", "packet": "ok", "timestamps": "warning", "memlock": "ok"}


def test_discovery_finds_the_wiring(fabric):
    summary, cables = discover(fabric, "--backend verbs")
    assert (summary["kind"], cables) == ("spine-leaf", fabric.cables())


def test_a_device_that_is_removed_and_added_again_gets_no_link_blamed(fabric):
    with Watch(fabric, "reset", SCENARIO, "--history /run/reset") as watch:
        watch.wait_rounds(4)
        fabric.machine.sh("rdma link delete rxe2-1")
        watch.wait_rounds(5)
        absent = watch.rounds()[-1]
        fabric.machine.sh("rdma link add rxe2-1 type rxe netdev h2-1")
        watch.wait_rounds(12)
        last = watch.rounds()[-1]
        assert watch.verdicts() == []
    probes = {probe["id"]: probe
              for probe in json.loads((watch.folder / "plan.json").read_text())["probes"]}

    def answering(number):
        with (watch.folder / "measurements.csv").open() as table:
            return {probes[int(row["probe"])][end] for row in csv.DictReader(table)
                    for end in ("src", "dst")
                    if int(row["round"]) == number and int(row["received"])}
    assert len(answering(last)) == 6
    assert answering(last) - answering(absent) == {"server2/rxe2-1"}


def test_traces_follow_the_probes_through_switches_that_hash_the_destination_qp(fabric):
    with fabric.choosing_uplinks(fabric.leaves, DESTINATION_QP_HASH), \
            Watch(fabric, "hashed", SCENARIO, "--history /run/hashed") as watch:
        watch.wait_rounds(3)
        heal = fabric.impair(2, 2, "loss 25%")
        try:
            watch.expect("loss")
            assert watch.verdicts() == [("loss", [("leaf2", "spine2")])]
        finally:
            heal()
    assert "strayed" not in [note["kind"] for note in watch.diagnosis()["notes"]]


def test_a_healthy_fabric_is_quiet_and_each_bad_link_is_named(fabric):
    faults = [("loss", 2, 1, lambda *link: fabric.impair(*link, "loss 25%")),
              ("slow_link", 3, 2, lambda *link: fabric.impair(*link, "delay 200ms")),
              ("down", 1, 2, lambda *link: fabric.cut(*link, reroute=False))]
    # SQLite's shared memory does not work over 9p.
    with Watch(fabric, "watch", SCENARIO, "--backend verbs --history /run/history") as watch:
        watch.wait_rounds(8)
        assert watch.link_events() == []
        for kind, leaf, spine, inject in faults:
            heal = inject(leaf, spine)
            watch.expect(kind)
            if kind != "down":
                heal()
        expected = [(kind, [(f"leaf{leaf}", f"spine{spine}")]) for kind, leaf, spine, _ in faults]
        assert watch.verdicts() == expected
        assert watch.replayed_verdicts() == expected
