"""Drives fabricscope in a lab, and translates what it says back into the lab's own names."""

import json
import re
import time

from machines import PATIENCE_S


def is_of_the_fabric(finding):
    """A busy machine may well have slow hosts, and packets that wait for its CPU as in a queue."""
    return finding["kind"] not in ("slow_host", "agent_down", "congestion")


def wiring(fabric, topology):
    """For each link of a topology file, the two lab nodes that its addresses belong to."""
    owners = fabric.owners()
    addresses = {node["name"]: node.get("addresses", []) for node in topology["nodes"]}
    for link in topology["links"]:
        for end in "ab":
            addresses[link[end]] = addresses[link[end]] + [link.get(f"{end}_address")]
    name = {}
    for node, own in addresses.items():
        (name[node],) = {owners[address] for address in own if address}
    return {link["name"]: tuple(sorted((name[link["a"]], name[link["b"]])))
            for link in topology["links"]}


def discover(fabric, options=""):
    """The summary, and the cables as the lab names them."""
    machine = fabric.machine
    machine.sh(f"fabricscope discover --cluster cluster.json -o found.json {options} "
               "--json -v >found")
    topology = json.loads((machine.folder / "found.json").read_text())
    summary = json.loads((machine.folder / "found").read_text())
    return summary, sorted(wiring(fabric, topology).values())


class Watch:
    """A `run --forever`, whose results are in the folder `name` once it has stopped."""

    def __init__(self, fabric, name, scenario, options=""):
        self.fabric = fabric
        self.folder = fabric.machine.folder / name
        (fabric.machine.folder / f"{name}.json").write_text(json.dumps(scenario))
        self.job = fabric.machine.start(
            name, f"fabricscope run {name}.json --cluster cluster.json --forever -v -o {name} "
                  + options)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.job.stop()
        print(self.job.read("log"))
        if any(error) and (self.folder / "measurements.csv").exists():
            print((self.folder / "measurements.csv").read_text()[-5000:])

    def rounds(self):
        return [int(number) for number in re.findall(r"round (\d+) is done", self.job.read("log"))]

    def wait_rounds(self, count):
        target = len(self.rounds()) + count
        self.job.wait_until(lambda: len(self.rounds()) >= target, f"{count} more rounds")

    def events(self):
        return [json.loads(line) for line in self.job.read("out").split("\n")[:-1]]

    def link_events(self):
        return [event for event in self.events() if is_of_the_fabric(event)]

    def expect(self, kind, round_limit=30):
        """Waits for a finding of this kind to open, and returns it as it stands two rounds on."""
        first_round, deadline = len(self.rounds()), time.monotonic() + PATIENCE_S
        while not (found := [event for event in self.events() if event["kind"] == kind]):
            assert len(self.rounds()) < first_round + round_limit and time.monotonic() < deadline, \
                f"no {kind} finding: {self.events()}"
            self.wait_rounds(1)
        self.wait_rounds(2)
        return [event for event in self.events() if event["id"] == found[0]["id"]][-1]

    def diagnosis(self):
        return json.loads((self.folder / "diagnosis.json").read_text())

    def verdicts(self, findings=None):
        """Stops the run. Gives each finding on the fabric as its kind and the lab's cables."""
        assert self.job.stop() == 0
        if findings is None:
            findings = self.diagnosis()["findings"]
        plan = json.loads((self.folder / "plan.json").read_text())
        cables = wiring(self.fabric, plan["topology"])
        return [(finding["kind"], [cables[link] for link in finding["links"]] or finding["node"])
                for finding in findings if is_of_the_fabric(finding)]

    def replayed_verdicts(self):
        self.job.stop()
        replay = self.fabric.machine.sh(
            f"cd {self.folder}; fabricscope diagnose -q --plan plan.json "
            "--measurements measurements.csv --counters counters.csv --json")
        return self.verdicts(json.loads(replay)["findings"])
