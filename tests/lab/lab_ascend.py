"""The ascend backend across namespaces, through the stand-ins of tests/ascend, with no NPU."""

import csv
import json
from collections import Counter

import pytest

from machines import BUILD, Machine
from mixed_site import HOSTS, MixedSite
from watching import Watch, discover

STAND_INS = BUILD / "tests/bin/ascend"
NPU_IDS = (2, 5)
TRACE_PAUSE_MS = 5


def write_driver(site, host):
    folder = site.machine.folder / f"driver{host}"
    folder.mkdir()
    (folder / "hccn_tool").symlink_to(STAND_INS / "hccn_tool")
    (folder / "npus").write_text("".join(
        f"{npu} {site.address(host, nic)} 255.255.255.0 fabric{nic} {TRACE_PAUSE_MS}\n"
        for nic, npu in enumerate(NPU_IDS)))
    for nic, npu in enumerate(NPU_IDS):
        (folder / f"lldp{npu}").write_text(
            f"Chassis ID TLV\n\tMAC: 02:00:00:00:00:0{site.leaf_of[host, nic]}\n"
            f"Port ID TLV\n\tIfname: p{host}\nSystem Name TLV\n\tleaf{site.leaf_of[host, nic]}\n")


def write_cluster_file(site):
    folder = site.machine.folder
    (folder / "ranks.json").write_text(json.dumps({
        "version": "1.0", "server_count": str(len(HOSTS)), "server_list": [
            {"server_id": f"h{host}", "host_ip": f"10.250.1.{host}", "device": [
                {"device_id": str(npu), "device_ip": site.address(host, nic),
                 "rank_id": str(2 * (host - 1) + nic)} for nic, npu in enumerate(NPU_IDS)]}
            for host in HOSTS]}))
    site.machine.sh("fabricscope cluster init --rank-table ranks.json --backend ascend")
    cluster = json.loads((folder / "cluster.json").read_text())
    # Linux hashes no ports of a packet that it had to split.
    cluster["probe"] = {"payload_bytes": 1024, "max_hops": 4, "agent_timeout_ms": 20000}
    (folder / "cluster.json").write_text(json.dumps(cluster))


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    site = MixedSite(Machine(tmp_path_factory.mktemp("ascend")))
    site.build()
    write_cluster_file(site)
    for host in HOSTS:
        write_driver(site, host)
    with site.agents(lambda host: f"--hccn-tool driver{host}/hccn_tool --cann-dir '{STAND_INS}' "
                                  f"--npu-trace-pause-ms {TRACE_PAUSE_MS}"), site.source_rules():
        yield site
    site.remove()
    assert list(site.machine.folder.glob("driver*/misuse")) == []


def test_the_doctor_passes_the_npus_and_their_traces_show_the_wiring(site):
    checks = json.loads(site.machine.sh("fabricscope doctor --cluster cluster.json --json"))
    assert {(check["device"], check["verdict"]) for check in checks["checks"]} == {
        ("npu2", "ok"), ("npu5", "ok")}
    site.machine.sh("fabricscope cluster diagnostic lldp -o lldp")
    summary, cables = discover(site, "--lldp lldp")
    assert (cables, summary["complete"]) == (site.cables(), True)
    found = json.loads((site.machine.folder / "found.json").read_text())
    assert {"leaf1", "leaf4", "h1/npu2", "h7/npu5"} <= {node["name"] for node in found["nodes"]}


def test_a_lossy_uplink_is_named_and_has_the_lowest_pass_rate(site):
    with Watch(site, "lossy", {"packets_per_probe": 40, "timeout_ms": 100,
                               "round_interval_ms": 200}) as watch:
        watch.wait_rounds(3)
        assert watch.link_events() == []
        heal = site.drop(3, 2, percent=20)
        try:
            finding = watch.expect("loss")
            assert watch.verdicts() == [("loss", [("leaf3", "spine2")])]
        finally:
            heal()
    site.machine.sh("cd lossy; fabricscope diagnose --plan plan.json "
                    "--measurements measurements.csv --links-out links.csv")
    # The loss may have begun within the finding's first round, and one round is noisy.
    losses = Counter()
    with (watch.folder / "links.csv").open() as table:
        for row in csv.DictReader(table):
            if row["pass_rate"] and int(row["round"]) > finding["first_round"]:
                losses[row["link"]] += 1 - float(row["pass_rate"])
    assert [losses.most_common(1)[0][0]] == finding["links"]
