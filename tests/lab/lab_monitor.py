"""One monitor on a site with two rails, which is recabled, extended and broken under it."""

import csv
import json
import re
import time

import pytest

import prometheus
from machines import Machine
from mixed_site import HOSTS, MixedSite
from watching import Watch, discover, is_of_the_fabric

SCENARIO = {"packets_per_probe": 100, "round_interval_ms": 400, "timeout_ms": 200,
            "fabric": "cabling.json"}
MONITOR = f"http://127.0.0.1:{prometheus.METRICS_PORT}"
OPTIONS = f"--metrics {prometheus.METRICS_PORT} --workload job.json"
ROUND_LIMIT = 10
# A short loss may be one of a series of bursts, until it has left the window of 32 rounds.
CLEARING_LIMIT = 32 + ROUND_LIMIT


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Its cabling plan has the lab's names for the switches, and labels and racks."""
    site = MixedSite(Machine(tmp_path_factory.mktemp("monitor")))
    site.build()
    site.write_cluster_file()
    with site.agents():
        discover(site)
        text = (site.machine.folder / "found.json").read_text()
        plan = json.loads(re.sub(r"switch-([\d.]+)", lambda name: site.owners()[name[1]], text))
        for node in plan["nodes"]:
            node["location"] = "rack-" + node["name"].split("/")[0]
        for number, link in enumerate(plan["links"]):
            link["label"] = f"C{number}"
        (site.machine.folder / "cabling.json").write_text(json.dumps(plan))
        (site.machine.folder / "job.json").write_text(json.dumps(
            {"phases": [{"name": "exchange", "pattern": "all-to-all", "bytes": "64MB"}]}))
        yield site
    site.remove()


class Operator:
    """Follows a monitor's findings, log and metrics."""

    def __init__(self, watch):
        self.watch = watch
        self.allowed = set()

    def within_limit(self, condition, what, limit=ROUND_LIMIT):
        first = len(self.watch.rounds())
        while not (value := condition()):
            assert len(self.watch.rounds()) <= first + limit, f"no {what}"
            self.watch.wait_rounds(1)
        return value

    def open_findings(self):
        latest = {event["id"]: event for event in self.watch.events()}
        return [event for event in latest.values() if event["event"] != "cleared"]

    def expect(self, kind, link):
        self.allowed.add((kind, link))
        return self.within_limit(lambda: [one for one in self.open_findings() if (
            one["kind"], one["links"]) == (kind, [link])], f"{kind} on {link}")[0]

    def expect_calm(self):
        self.within_limit(lambda: not any(map(is_of_the_fabric, self.open_findings())), "calm",
                          CLEARING_LIMIT)

    def expect_log(self, text):
        self.within_limit(lambda: text in self.watch.job.read("log"), text)

    def series(self, name):
        metrics = prometheus.get(f"{MONITOR}/metrics")
        return re.findall(rf"^fabricscope_{name}{{(.*)}} ", metrics, re.M)

    def check_blames(self):
        blames = {(event["kind"], *event["links"]) for event in self.watch.link_events()}
        assert blames <= self.allowed


def check(site, hosts, code, options=""):
    start = time.monotonic()
    answer = site.machine.sh(
        f"fabricscope check --cluster cluster.json --hosts '{hosts}' --json -q {options}", code)
    print(f"checked {hosts} in {time.monotonic() - start:.1f} s")
    return {nic.get("endpoint", nic["host"]): nic["verdict"] for nic in json.loads(answer)["nics"]
            if nic["verdict"] != "healthy"}


def test_check_fails_an_unplugged_nic_and_a_lossy_one_and_no_neighbour(site):
    options = "--fabric found.json"
    assert check(site, "h[1-4]", 0, options) == {}
    plug, heal = site.unplug(2, 1), site.drop_at_nic(3, 0, percent=5)
    try:
        assert check(site, "h[1-4]", 1, options) == {"h2/fabric1": "dead", "h3/fabric0": "lossy"}
        assert check(site, "h[1,4]", 0, options) == {}
        # The monitor is not running, and the check does without it.
        assert check(site, "h3", 1, f"--fabric {MONITOR}") == {"h3/fabric0": "lossy"}
    finally:
        plug()
        heal()


@pytest.mark.parametrize("has_plan", [False, True])
def test_a_run_with_a_nic_unplugged_fails(site, has_plan):
    scenario = {key: value for key, value in SCENARIO.items() if has_plan or key != "fabric"}
    (site.machine.folder / "once.json").write_text(json.dumps(scenario | {"rounds": 4}))
    plug = site.unplug(5, 0)
    try:
        output = site.machine.sh("fabricscope run once.json --cluster cluster.json "
                                 "--fail-on-finding -q", 1)
    finally:
        plug()
    assert ("Link down at h5/fabric0--leaf2" if has_plan else "could not be probed") in output


def play_a_link_that_is_down_from_the_start(site, operator, mend):
    finding = operator.expect("down", "leaf3--spine2")
    assert finding["stakes"]["hosts"] == ["h1", "h2", "h3", "h4"]
    assert finding["stakes"]["capacity_left"] == pytest.approx(2 / 3, abs=1e-4)
    heal = site.drop(3, 2, percent=20)
    mend()
    assert operator.expect("loss", "leaf3--spine2")["id"] == finding["id"]
    operator.watch.job.wait_until(lambda: [
        one for one in operator.open_findings()
        if one["kind"] == "loss" and one["stakes"].get("slowdown", 0) > 1], "a slowdown")
    (labels,) = [one for one in operator.series("link_fault") if 'kind="loss"' in one]
    assert 'racks="rack-leaf3,rack-spine2"' in labels and 'hosts="h1, h2, h3, h4"' in labels
    assert re.search(r'cable="C\d+"', labels)
    heal()


def play_a_moved_cable(site, operator):
    # It is out for a moment.
    operator.allowed |= {("down", "h2/fabric0--leaf1"), ("loss", "h2/fabric0--leaf1")}
    site.move(2, 0, 2)
    operator.expect_log("h2/fabric0 has moved from leaf1 to leaf2")
    heal = site.drop_at_nic(2, 0, percent=20)
    operator.expect("loss", "h2/fabric0--leaf2")
    heal()


def play_an_added_host(site, operator):
    site.write_cluster_file()
    operator.expect_log("h7/fabric1 has joined, on leaf4")
    assert 'link="h7/fabric1--leaf4"' in operator.series("link_loss_ratio")
    operator.watch.job.signal("HUP")
    operator.within_limit(
        lambda: operator.watch.job.read("log").count("read cluster.json again") > 1, "reload")


def play_an_unplugged_nic(site, operator):
    plug = site.unplug(4, 1)
    operator.allowed.add(("loss", "h4/fabric1--leaf3"))
    assert operator.expect("down", "h4/fabric1--leaf3")["stakes"]["cut_off"] == ["h4/fabric1"]
    assert check(site, "h[3-6]", 1, f"--fabric {MONITOR}") == {"h4/fabric1": "dead"}
    plug()


def play_throttled_agents(site, operator):
    agents = " ".join(site.jobs[host].read("pid").strip() for host in (5, 6))
    (site.machine.folder / "throttle.sh").write_text(
        f"trap 'kill -CONT {agents}; exit' TERM\n"
        f"for _ in $(seq 3000); do kill -STOP {agents}; sleep 0.09; kill -CONT {agents}; "
        "sleep 0.01; done\n")
    throttle = site.machine.start("throttle", "bash throttle.sh")
    heal = site.drop_at_nic(5, 1, percent=5)
    try:
        operator.expect("loss", "h5/fabric1--leaf4")
    finally:
        heal()
        throttle.stop()


def play_a_dead_host(site, operator):
    site.jobs[1].signal("KILL")
    site.jobs[1].wait()
    operator.within_limit(lambda: len([one for one in operator.series("link_unwatched")
                                       if "h1/" in one and "not_crossed" in one]) == 2, "blindness")
    assert [one for one in operator.series("link_loss_ratio") if "h1/" in one] == []
    assert [(one["node"], one["other_nodes"]) for one in operator.open_findings()
            if one.get("node", "").startswith("h1/")] == [("h1/fabric0", ["h1/fabric1"])]
    assert "h1" in check(site, "h1", 1, "--fabric watch/history.sqlite")
    site.start_agent(1)
    operator.within_limit(lambda: 'link="h1/fabric0--leaf1"' in operator.series("link_loss_ratio"),
                          "sight of h1")


def play_a_hung_agent(site, operator):
    """The round overruns. The next time, a stop signal does not wait for the agent."""
    agent = site.jobs[3]
    agent.signal("STOP")
    try:
        time.sleep(3)
        agent.signal("CONT")
        operator.watch.wait_rounds(2)
        agent.signal("STOP")
        time.sleep(1)
        assert operator.watch.job.stop() == 0
    finally:
        agent.signal("CONT")
    assert "lost the agent of h3" not in operator.watch.job.read("log")
    assert "overrun" in [note["kind"] for note in operator.watch.diagnosis()["notes"]]


def test_one_monitor_follows_all_that_happens_and_blames_no_healthy_cable(site):
    site.write_cluster_file(HOSTS[:-1])
    mend = site.cut(3, 2, reroute=True)
    with Watch(site, "watch", SCENARIO, OPTIONS) as watch:
        operator = Operator(watch)
        watch.wait_rounds(1)
        play_a_link_that_is_down_from_the_start(site, operator, mend)
        for play in (play_a_moved_cable, play_an_added_host, play_an_unplugged_nic,
                     play_throttled_agents, play_a_dead_host, play_a_hung_agent):
            operator.expect_calm()
            play(site, operator)
            operator.check_blames()

    site.move(2, 0, 1)
    with Watch(site, "watch", SCENARIO, OPTIONS) as watch:
        watch.wait_rounds(5)
        assert "h2/fabric0 has moved from leaf2 to leaf1" in watch.job.read("log")
        assert [one for one in watch.link_events() if one["event"] != "cleared"] == []
    with (watch.folder / "measurements.csv").open() as table:
        rounds = {int(row["round"]) for row in csv.DictReader(table)}
    assert len(rounds) == min(200, watch.rounds()[-1] + 1)
    history = json.loads(site.machine.sh("fabricscope history watch/history.sqlite --json"))
    moved = [one["node"] for one in history["changes"] if one["kind"] == "moved"]
    assert moved == 2 * ["h2/fabric0"]
