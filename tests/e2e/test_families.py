"""`run` names a lossy link of every class on every family, with no code for any of them."""

import json
import random

import pytest
from conftest import ROOT

FAMILIES = sorted(path.stem for path in (ROOT / "topologies" / "examples").glob("*.json"))


def example(folder, family):
    return ROOT / folder / "examples" / f"{family}.json"


def link_classes():
    for family in FAMILIES:
        links = json.loads(example("topologies", family).read_text())["links"]
        for role in sorted({link["role"] for link in links}):
            names = [link["name"] for link in links if link["role"] == role]
            yield pytest.param(family, random.Random(1).choice(names), id=f"{family}-{role}")


def without_counters(cli):
    return cli.json("diagnose", "--plan", "out/plan.json", "--measurements",
                    "out/measurements.csv")["findings"]


def assert_names(cli, family, link, scenario):
    """The one finding is the link, or the group that no routable probe can split. Counters may
    pick the link from it."""
    groups = cli.json("plan", example("topologies", family), "-o", "plan.json")["coverage"]
    expected = next((group for group in groups["ambiguous_groups"] if link in group), [link])
    (finding,) = cli.json("run", scenario, "-o", "out")["findings"]
    assert finding["kind"] == "loss" and sorted(finding["links"]) in ([link], sorted(expected))
    assert [(found["kind"], sorted(found["links"])) for found in without_counters(cli)] == [
        ("loss", sorted(expected))]


@pytest.mark.parametrize("family", FAMILIES)
def test_the_example_scenario_finds_its_fault(cli, family):
    scenario = example("scenarios", family)
    assert_names(cli, family, json.loads(scenario.read_text())["faults"][0]["link"], scenario)


@pytest.mark.parametrize("family, link", link_classes())
def test_a_lossy_link_of_each_class_is_named(cli, family, link):
    scenario = cli.write("scenario.json", {
        "fabric": str(example("topologies", family)), "seed": 2,
        "faults": [{"kind": "link_loss", "link": link, "loss_rate": 0.02, "from_round": 8}]})
    assert_names(cli, family, link, scenario)


def test_static_tables_keep_losing_probes_on_a_dead_link(cli):
    link = "chip0--chip2#1"
    scenario = cli.write("scenario.json", {
        "fabric": "sg2262-cube", "faults": [{"kind": "link_down", "link": link, "from_round": 8}]})
    findings = cli.json("run", scenario, "-o", "out")["findings"]
    assert [(found["kind"], found["links"]) for found in findings] == [("down", [link])]
    last_round = [row.split(",") for row in (cli.folder / "out/measurements.csv").read_text()
                  .splitlines() if row.startswith("19,")]
    # The pair has two cables, and a round trip must miss the dead one twice.
    assert any(row[2] == "100" and 10 < int(row[3]) < 40 for row in last_round)


def test_links_that_every_probe_crosses_together_are_named_as_a_group(cli):
    # Each of two clusters has one L2 link, so a frame crosses both or neither.
    scenario = cli.write("scenario.json", {
        "fabric": "sg2262-lowcost-all2all-clos:clusters=2,chips_per_cluster=4,l2_chips=1",
        "faults": [{"kind": "link_loss", "link": "chip0--rail0", "loss_rate": 0.02}]})
    assert cli.json("run", scenario, "-o", "out")["findings"][0]["links"] == ["chip0--rail0"]
    assert [sorted(found["links"]) for found in without_counters(cli)] == [
        ["chip0--rail0", "chip4--rail0"]]
