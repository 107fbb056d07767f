"""The udp backend on hosts and switches that are set up as sites set them up."""

import json
from contextlib import nullcontext

import pytest

from leaf_spine import DESTINATION_QP_HASH
from machines import Machine
from mixed_site import MISSING, MixedSite
from watching import Watch, discover

SCENARIO = {"packets_per_probe": 40, "round_interval_ms": 200, "timeout_ms": 200}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    site = MixedSite(Machine(tmp_path_factory.mktemp("site")))
    site.build()
    site.write_cluster_file()
    with site.agents():
        yield site
    site.remove()


def watch_loss(site, name, leaf, spine):
    """The cables that are blamed for loss on one uplink, and the diagnosis."""
    with Watch(site, name, SCENARIO) as watch:
        watch.wait_rounds(5)
        assert watch.link_events() == []
        heal = site.drop(leaf, spine, percent=20)
        try:
            watch.expect("loss")
            watch.wait_rounds(5)
            verdicts = watch.verdicts()
        finally:
            heal()
        assert watch.replayed_verdicts() == verdicts
    ((kind, cables),) = verdicts
    assert kind == "loss"
    return cables, watch.diagnosis()


def notes(diagnosis):
    return {note["kind"] for note in diagnosis["notes"]}


def uplinks(site, leaf):
    return [cable for cable in site.cables() if cable[0] == f"leaf{leaf}"]


@pytest.mark.parametrize("has_rules", [False, True], ids=["main table", "source rules"])
def test_discovery_is_exact_and_a_lossy_cable_is_named(site, has_rules):
    with site.source_rules() if has_rules else nullcontext():
        summary, cables = discover(site)
        assert (cables, summary["switch_count"]) == (site.cables(), 7)
        assert (summary["complete"], summary["warnings"]) == (True, [])
        checks = json.loads(site.machine.sh("fabricscope doctor --cluster cluster.json --json"))
        assert {check["verdict"] for check in checks["checks"]} == {"ok"}
        cables, diagnosis = watch_loss(site, f"plain{has_rules}", 3, 2)
    assert cables == [("leaf3", "spine2")]
    assert not notes(diagnosis) & {"sprayed", "strayed", "short_traces", "incomplete"}


@pytest.mark.parametrize("has_rules", [False, True], ids=["main table", "source rules"])
def test_a_strict_path_filter_is_named_or_does_no_harm(site, has_rules):
    site.filter_paths(1)
    try:
        with site.source_rules() if has_rules else nullcontext():
            assert "rp_filter=2" in site.machine.sh("fabricscope doctor --cluster cluster.json")
            summary, cables = discover(site)
            assert set(cables) <= set(site.cables())
            assert summary["complete"] == (cables == site.cables()) == has_rules
            assert has_rules or "rp_filter" in str(summary["warnings"])
            cables, diagnosis = watch_loss(site, f"strict{has_rules}", 1, 2)
    finally:
        site.filter_paths(0)
    # Without rules only two leaves are in reach, and no probe can tell their ways to a spine apart.
    assert cables == [("leaf1", "spine2"), ("leaf2", "spine2")][:1 if has_rules else 2]
    assert ("incomplete" in notes(diagnosis)) != has_rules


def test_switches_that_hash_what_traces_do_not_share_get_no_healthy_cable_blamed(site):
    # Where a RoCE packet has its destination QP, a `udp` packet says whether it is a trace.
    with site.choosing_uplinks(site.leaves, DESTINATION_QP_HASH, without=MISSING):
        cables, diagnosis = watch_loss(site, "hashed", 3, 2)
    assert ("leaf3", "spine2") in cables and set(cables) <= set(uplinks(site, 3))
    assert "strayed" in notes(diagnosis)
    assert all(finding["confidence"] <= 0.9 for finding in diagnosis["findings"]
               if finding["links"])


def test_a_leaf_that_sprays_is_noticed(site):
    with site.choosing_uplinks([3], "numgen random", without=MISSING):
        summary, cables = discover(site)
        assert not summary["complete"] and "sprayed" in str(summary["warnings"])
        assert set(cables) <= set(site.cables())
        cables, diagnosis = watch_loss(site, "sprayed", 3, 2)
    assert ("leaf3", "spine2") in cables and set(cables) <= set(uplinks(site, 3))
    assert "sprayed" in notes(diagnosis)
