"""What users wrote for release 1.0, and what it wrote for them, opens whole."""

import base64
import collections
import contextlib
import json
import re
import sqlite3
import zlib

import pytest
from conftest import BIN, ROOT
from loopback import Agents, Watch
from release import Release, read_document
from shapes import lost_values

V1 = Release(ROOT / "tests/compat/v1")
FABRIC = "stored/fabrics/spine-leaf.json"


@pytest.fixture(autouse=True)
def unpacked(cli):
    V1.unpack(cli.folder)


def stored(name):
    return read_document(V1.folder / "stored" / name)


def given(name):
    return json.loads(re.sub(r"(?m)^//.*", "", (V1.folder / "inputs" / name).read_text()))


def assert_repeats(old, new):
    assert list(lost_values(old, new)) == []


def picked(items, *keys):
    return [{key: item[key] for key in keys if key in item} for item in items]


def exported(cli, fabric):
    return json.loads(cli.run("topo", "export", fabric).stdout)


def report_data(cli, folder):
    cli.run("report", f"stored/{folder}")
    page = (cli.folder / "stored" / folder / "report.html").read_text()
    packed = re.search(r'<script id="data"[^>]*>([^<]*)', page)[1]
    return json.loads(zlib.decompress(base64.b64decode(packed + "==")))[0]


@pytest.mark.parametrize("name", sorted(path.name for path in V1.folder.glob("stored/fabrics/*")))
def test_a_topology_is_exported_as_it_was_stored(cli, name):
    assert_repeats(stored(f"fabrics/{name}"), exported(cli, f"stored/fabrics/{name}"))


@pytest.mark.parametrize("name, source", [("topology.dot", "topology"), ("simai.txt", "simai")])
def test_an_export_in_a_foreign_format_keeps_its_links(cli, name, source):
    links = stored(f"fabrics/{source}.json")["links"]
    if source == "simai":
        links = picked(links, "a", "b", "rate_gbps", "latency_ns", "plane")
    assert_repeats(links, exported(cli, f"stored/{name}")["links"])


@pytest.mark.parametrize("name", ["plan.json", "run/plan.json", "coverage/checked_plan.json",
                                  "replay/plan.json"])
def test_a_plan_keeps_its_topology_and_its_coverage(cli, name):
    plan, path = stored(name), f"stored/{name}"
    assert_repeats(plan["topology"], exported(cli, path))
    result = cli.json("coverage", path, "--plan", path)
    assert result["invalid_probes"] == []
    assert result["coverage"]["identifiable_count"] == len(plan["topology"]["links"])


def test_planning_from_a_plan_keeps_every_probe(cli):
    cli.run("plan", FABRIC, "--from", "stored/plan.json", "-o", "again.json")
    assert_repeats(stored("plan.json")["probes"], cli.read_json("again.json")["probes"])


def test_a_scenario_sends_the_probes_of_its_saved_plan(cli):
    cli.run("run", "inputs/saved-plan.json", "-o", "out")
    assert_repeats(stored("plan.json")["probes"], cli.read_json("out/plan.json")["probes"])


def test_a_ping_list_keeps_its_pairs_and_ports(cli):
    assert_repeats({"coverage": {"probe_count": 3, "unpinned_count": 1}, "simulated_path_count": 1},
                   cli.json("coverage", FABRIC, "--plan", "inputs/pings.csv"))


def test_measurements_and_counters_name_the_faults_that_were_injected(cli):
    old = stored("run/diagnosis.json")
    new = cli.json("diagnose", "--plan", "stored/run/plan.json", "--counters",
                   "stored/run/counters.csv", "--measurements", "stored/run/measurements.csv")
    # Only the counters tell the endpoint and the congestion from bad cables.
    assert {(finding["kind"], *finding["links"], finding.get("node"), finding["first_round"])
            for finding in new["findings"]} == {
        ("loss", "leaf0--spine1", None, 2), ("slow_link", "nic4--leaf1", None, 3),
        ("endpoint", "nic8", 4), ("congestion", "nic0--leaf0", None, 6)}
    assert (new["round_count"], new["packet_count"]) == (old["round_count"], old["packet_count"])
    assert_repeats(picked(old["paths"], "probe", "src", "dst", "pass_rate"), new["paths"])


def test_a_truth_and_a_diagnosis_score_as_they_did(cli):
    # The finding of congestion is a false blame unless the truth's congested links are read.
    score = cli.json("score", "--truth", "stored/run/truth.json",
                     "--diagnosis", "stored/run/diagnosis.json")
    assert_repeats(stored("run/run.json")["score"], score)


def test_a_run_folder_gives_a_report_with_all_its_files(cli):
    data = report_data(cli, "run")
    assert_repeats(picked(stored("run/diagnosis.json")["findings"], "kind", "links", "evidence"),
                   data["findings"])
    assert data["probes"]["id"] == [probe["id"] for probe in stored("run/plan.json")["probes"]]
    assert sum(data["history"]["sent"]) == sum(
        int(row["sent"]) for row in stored("run/measurements.csv"))
    assert sum(sum(series["counts"]) for series in data["history"]["counters"]) == sum(
        int(count) for row in stored("run/counters.csv") for key, count in row.items()
        if key.endswith("_count"))
    assert data["utilization"] == stored("run/run.json")["link_utilization"]
    assert_repeats(picked(stored("run/truth.json")["faults"], "kind", "from_round"),
                   data["score"]["faults"])


def test_a_coverage_folder_gives_a_report_with_its_probes_and_comparison(cli):
    data = report_data(cli, "coverage")
    assert len(data["probes"]["id"]) == len(stored("coverage/checked_plan.json")["probes"])
    assert_repeats(picked(stored("coverage/coverage.json")["comparison"], "name", "probe_count",
                          "rank", "total_bandwidth_bps"), data["comparison"])


def test_a_compare_folder_gives_a_report_with_every_fabric(cli):
    rows, shown = stored("compare/compare.json")["fabrics"], report_data(cli, "compare")["rows"]
    assert_repeats(picked(rows, "name", "cost", "all_to_all_gbps", "all_reduce_slowdown",
                          "workload_ns", "probe_count"), shown)
    for row, drawn in zip(rows, shown):
        assert_repeats(picked(row["phases"], "name", "time_ns"), drawn["phases"])
        assert len(drawn["fabric"]["links"]["a"]) == len(drawn["utilization"]) == row["link_count"]


def test_a_campaign_folder_gives_a_report_with_its_points_and_misses(cli):
    old, data = stored("campaign/campaign.json"), report_data(cli, "campaign")
    assert data["overall"]["recall"]["value"] == old["recall"]
    assert_repeats(picked(old["points"], "trial_count", "fault_count"), data["points"])
    assert_repeats(picked(old["misses"], "missed", "replay"), data["misses"])


def test_a_campaign_goes_on_in_a_stored_folder_and_its_trials_replay(cli):
    replay = stored("campaign/trials.csv")[-1]["replay"].split()
    assert cli.json(*replay[1:])["score"]["fault_count"] == 2
    result = cli.json("campaign", "inputs/trials.json", "--trials", 3, "--seed", 5, "-j", 1,
                      "--set", "rounds=4", "--sweep", "packets_per_probe=50,100",
                      "-o", "stored/campaign")
    assert (result["trial_count"], result["fault_count"]) == (6, 12)
    assert [row["seed"] for row in cli.read_rows("stored/campaign/trials.csv")] == [*"567567"]


def tables(path):
    """The rows of the tables that docs/monitoring.md offers for queries, by column name."""
    with contextlib.closing(sqlite3.connect(path)) as history:
        history.row_factory = sqlite3.Row
        return {name: [dict(row) for row in history.execute(f"SELECT * FROM {name} ORDER BY 1, 2")]
                for name in ("rounds", "measurements", "probes", "findings", "baselines")}


def test_a_run_resumes_from_a_history_and_keeps_what_it_held(cli):
    path = "stored/history.sqlite"
    old, before = V1.recorded("commands")["history"]["values"], tables(cli.folder / path)
    with Agents(BIN, cli.folder), Watch(BIN, cli.folder, path) as watch:
        watch.wait_event("cleared", 2)
    new, after = cli.json("history", path), tables(cli.folder / path)
    assert new["first_round"] == 0
    assert new["round_count"] == new["last_round"] + 1 > old["round_count"]
    assert_repeats(picked(old["findings"], "id", "kind", "node", "first_round", "first_time_ns"),
                   new["findings"][:len(old["findings"])])
    assert sorted([line["id"] for line in watch.events() if line["event"] == "cleared"][:2]) == [
        finding["id"] for finding in old["findings"] if finding["open"]]
    for name in ("rounds", "measurements", "probes"):
        assert_repeats(before[name], after[name][:len(before[name])])
    for name, keys in (("findings", ["id"]), ("baselines", ["hour", "link"])):
        assert after[name][0].keys() >= before[name][0].keys()
        assert_repeats(picked(before[name], *keys), after[name][:len(before[name])])


def test_the_rounds_exported_from_a_history_name_its_findings(cli):
    new = cli.json("diagnose", "--plan", "stored/replay/plan.json", "--counters",
                   "stored/replay/counters.csv", "--measurements", "stored/replay/measurements.csv")
    old = V1.recorded("commands")["history"]["values"]["findings"]
    # Release 1.0 had a finding for each NIC of a dead host.
    each_nic = [finding | {"node": node} for finding in new["findings"]
                for node in (finding["node"], *finding["other_nodes"])]
    assert_repeats(picked(old, "kind", "node", "first_round", "open"), each_nic)


def test_a_scenario_injects_every_kind_of_fault_as_written(cli):
    scenario = given("every-key.json")
    result = cli.json("run", "inputs/every-key.json", "-o", "out")
    assert result["round_count"] == scenario["rounds"]
    assert_repeats(picked([scenario], "seed", "description"), [cli.read_json("out/run.json")])
    *listed, loss, delay = cli.read_json("out/truth.json")["faults"]
    scenario["faults"][0]["link"] = "leaf0--spine0"
    assert len({fault["kind"] for fault in listed}) == 13
    assert_repeats(picked(scenario["faults"], "kind", "link", "node", "direction_from",
                          "from_round", "until_round", "loss_rate", "extra_delay_ns",
                          "rate_fraction", "flow_fraction", "flow_count", "pause_fraction"), listed)
    assert 0.1 <= loss["loss_rate"] <= 0.2 and loss["until_round"] - loss["from_round"] == 1
    assert 20000 <= delay["extra_delay_ns"] <= 40000 and "direction_from" in delay
    assert "spine" in delay["link"]
    assert "follow_up" in {probe.get("role") for probe in cli.read_json("out/plan.json")["probes"]}
    first_round = [row for row in cli.read_rows("out/measurements.csv") if row["round"] == "0"]
    assert scenario["packets_per_probe"] in {int(row["sent"]) for row in first_round}


def flows_of(cli, *source):
    cli.run("traffic", FABRIC, *source, "--flows-out", "flows.csv")
    return cli.read_rows("flows.csv")


def ends_and_sizes(rows):
    return sorted((row["src"], row["dst"], int(row["bytes"])) for row in rows)


def test_a_workload_keeps_its_groups_phases_and_matrices(cli):
    def by_phase(rows):
        return collections.Counter((row["phase"], row["src"], row["dst"], row["bytes"])
                                   for row in rows)
    rows = flows_of(cli, "--workload", "inputs/workload.json")
    assert by_phase(rows) == by_phase(stored("flows-out.csv"))
    order = [phase["name"] for phase in given("workload.json")["phases"]]
    rows.sort(key=lambda row: float(row["start_ns"]))
    assert list(dict.fromkeys(row["phase"] for row in rows)) == order[1:]
    assert float(rows[0]["start_ns"]) == 30000 + 2000


def test_written_flows_are_read_back(cli):
    rows, old = flows_of(cli, "--flows", "stored/flows-out.csv"), stored("flows-out.csv")
    assert ends_and_sizes(rows) == ends_and_sizes(old)
    assert {float(row["start_ns"]) for row in rows} == {float(row["start_ns"]) for row in old}


def test_a_flow_table_keeps_its_names_ranks_and_starts(cli):
    rows = flows_of(cli, "--flows", "inputs/flows.csv")
    assert ends_and_sizes(rows) == [("nic0", "nic5", 2_000_000), ("nic1", "nic7", 4096)]
    assert sorted(float(row["start_ns"]) for row in rows) == [0, 10000]


def test_an_htsim_matrix_keeps_its_chain_of_triggers(cli):
    rows = sorted(flows_of(cli, "--flows", "inputs/flows.cm"), key=lambda row: int(row["bytes"]))
    assert [row["dst"] for row in rows] == ["nic3", "nic4", "nic5", "nic1"]
    assert [float(row["start_ns"]) for row in rows] == [
        2000, *(float(row["finish_ns"]) for row in rows[:-1])]


def test_a_placement_file_keeps_its_order(cli):
    rows = flows_of(cli, "--pattern", "send-next", "--bytes", 100,
                    "--placement", "inputs/placement.txt")
    assert {row["src"]: row["dst"] for row in rows} == {
        "nic8": "nic0", "nic0": "nic3", "nic3": "nic1", "nic1": "nic5", "nic5": "nic8"}


@pytest.mark.parametrize("fault", given("traffic-faults.json"), ids=lambda fault: fault["kind"])
def test_each_fault_of_a_traffic_file_reaches_the_flows(cli, fault):
    source = ["--pattern", "all-to-all", "--bytes", "1MB", "--tolerance", 0]
    faulty = flows_of(cli, *source, "--faults", cli.write("faults.json", [fault]))
    assert picked(faulty, "finish_ns") != picked(flows_of(cli, *source), "finish_ns")


def test_a_study_keeps_its_fabrics_settings_and_prices(cli):
    old, new = stored("compare/compare.json"), cli.json("compare", "--study", "inputs/study.json")
    assert_repeats(picked([old], "description", "currency", "all_to_all_bytes", "all_reduce_bytes",
                          "seed"), [new])
    assert_repeats(picked(old["fabrics"], "name", "endpoint_count", "injection_gbps"),
                   new["fabrics"])
    tree = new["fabrics"][1]
    # 4 switches, 4 uplinks and 4 NIC cables, at four times the rate that the prices are for.
    assert (tree["cost"], tree["seed_count"]) == (4 * (4 * 10000 + 4 * 100 + 4 * 7), 2)
    assert_repeats(picked(given("workload.json")["phases"], "name"), tree["phases"])


def test_lldp_dumps_of_both_forms_name_the_switch_and_its_ports(cli):
    cli.run("discover", "inputs/wired.json", "--lldp", "inputs/lldp", "-o", "found.json")
    assert_repeats([{"b": "rack4-leaf", "b_port": "swp1"}, {"b": "rack4-leaf", "b_port": "swp2"}],
                   cli.read_json("found.json")["links"])


@pytest.mark.parametrize("name, words", [
    ("stored/cluster.json", {"gpu1": ["-l ops", "-i /etc/cluster-key", "--relay"],
                             "gpu2": ["ProxyCommand", "-- gpu1"], "gpu3": ["--relay"],
                             "gpu4": ["ProxyCommand", "-- gpu3"]}),
    ("stored/cluster-ranks.json", {"192.0.2.1": ["-- 192.0.2.1"], "192.0.2.2": ["-- 192.0.2.2"]}),
    ("inputs/cluster.json", {
        "gpu1": ["-p 2201", "-l lab", "lab-key", "192.0.2.2:7801", "--relay", "/opt/probes/gpu1",
                 "certificates/hosts/gpu1"],
        "gpu2": ["-p 2200", "-l ops", "cluster-key", "192.0.2.3:7800", "ProxyCommand",
                 "Compression=yes", "ConnectTimeout=17", "--queue-pool 32"]}),
    ("inputs/cluster-tree.json", {"192.0.2.1": ["-p 2222", "-l ops", "/probe/"],
                                  "192.0.2.2": ["-l lab"]}),
    ("inputs/cluster-scope.json", {"inside": ["-- 192.0.2.1"]}),
])
def test_a_cluster_file_keeps_its_hosts_logins_and_relays(cli, name, words):
    hosts = cli.json("cluster", "deploy", "--dry-run", "--cluster", name)["hosts"]
    assert [host["name"] for host in hosts] == list(words)
    for host in hosts:
        assert [word for word in words[host["name"]] if word not in host["command"]] == []
