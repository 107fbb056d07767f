"""A run's report: what it shows under a finding bears the finding out."""

import re
from statistics import median_low

import pytest
from report_fixtures import LOSS, SMALL, run

TALLY = "Probes behind the verdict"
BIG = "spine-leaf:leaves=128,spines=32,nics_per_leaf=32"


def example(cli, page, root, name):
    result = cli.json("run", root / f"scenarios/examples/{name}.json", "-o", "out")
    page.open(cli.folder / "out")
    return result["findings"]


@pytest.mark.parametrize("fault, fabric", [
    (LOSS, SMALL), ({**LOSS, "direction_from": "spine1", "until_round": 8}, SMALL),
    ({"kind": "endpoint_loss", "node": "nic5", "loss_rate": 0.05, "from_round": 4}, SMALL),
    ({"kind": "switch_loss", "node": "spine1", "loss_rate": 0.05, "from_round": 4}, SMALL),
    (LOSS, SMALL + ",routing=spray")], ids=["link", "one way, over", "NIC", "switch", "sprayed"])
def test_the_counts_add_up_to_the_headline(cli, page, fault, fabric):
    page.open(run(cli, fabric, [fault], rounds=45))
    finding, = cli.read_json("out/diagnosis.json")["findings"]
    lost, sent = map(int, re.match(r"(\d+) of (?:about )?(\d+)", finding["evidence"][0]).groups())
    *rows, total = page.rows(TALLY)
    assert sum(int(row["lost_count"]) for row in rows) == int(total["lost_count"]) == lost
    assert sum(float(row["crossing_count"]) for row in rows) == pytest.approx(sent, abs=1)
    assert float(total["loss_rate"]) == pytest.approx(finding["loss_rate"], rel=0.02)
    assert all(float(row["earlier_loss_rate"] or 0) < 0.01 for row in rows)


def test_a_delay_that_is_over_stands_against_its_baseline(cli, page):
    fault = {"kind": "link_delay", "link": "nic5--leaf1", "extra_delay_ns": 15_000}
    page.open(run(cli, faults=[{**fault, "from_round": 10, "until_round": 16}], rounds=40))
    *rows, total = page.rows(TALLY)
    assert rows and all(float(row["rise_ns"]) == pytest.approx(30_000, rel=0.02) for row in rows)
    measured = cli.read_rows("out/measurements.csv")
    for row in (row for row in rows if row["against_peers"] == "false"):
        times = [int(one["rtt_p50_ns"]) for one in measured if one["probe"] == row["probe"]]
        assert (float(row["earlier_ns"]), float(row["during_ns"])) == (
            median_low(times[:10]), times[15])
    assert re.search("crosses it twice, so each crossing takes 1(5|4.9|5.1) µs",
                     page.text(".inspector"))


def test_a_delay_from_the_start_stands_against_like_probes(cli, page):
    fault = {"kind": "link_delay", "link": "leaf0--spine1", "extra_delay_ns": 15_000}
    page.open(run(cli, faults=[fault]))
    *rows, total = page.rows(TALLY)
    assert {row["against_peers"] for row in rows} == {"true"}
    assert float(total["rise_ns"]) == pytest.approx(30_000, rel=0.02)


def test_a_lower_rate_shows_the_gap_between_the_sizes(cli, page):
    fault = {"kind": "link_degrade", "link": "leaf0--spine1", "rate_fraction": 0.1, "from_round": 6}
    page.open(run(cli, faults=[fault], rounds=20))
    # 4,032 more bytes, both ways, at 40 Gb/s in place of 400.
    assert float(page.rows(TALLY)[-1]["rise_ns"]) == pytest.approx(2 * 4032 * 8 * 0.0225, rel=0.1)
    assert "large packets lag behind" in page.text(".inspector .table")


def test_every_finding_of_a_bad_day_has_advice_and_none_is_contradicted(cli, page, root):
    findings = example(cli, page, root, "bad-day")
    advice = page.texts(".explorer > div td .note")
    assert len(advice) == len(findings) == 8 and all(text.endswith(".") for text in advice)
    for at, row in enumerate(page.rows("All findings")):
        page.all(".explorer > div td button")[at].click()
        assert row["advice"] in page.text(".inspector")
        if row["kind"] in ("congestion", "slow_host", "pfc"):
            *probes, _ = page.rows(TALLY)
            assert all(float(one["during_ns"]) > 1.2 * float(one["earlier_ns"]) for one in probes)
        elif row["kind"] != "agent_down":
            total = page.rows(TALLY)[-1]
            assert sum(int(total.get(f"{key}_count", 0))
                       for key in ("lost", "dead", "unrouted")) > 7


def test_the_cable_to_replace_has_the_higher_error_rate_and_the_lower_count(cli, page, root):
    example(cli, page, root, "busy-fabric")
    counts, shares = {}, {}
    for nic in ("nic0", "nic13"):
        counts[nic] = sum(int(row["crc_error_count"]) for row in cli.read_rows("out/counters.csv")
                          if row["endpoint"] == nic)
        page.find(nic)
        rows = page.rows("Error rate")
        assert f"({counts[nic]} of " in rows[0]["series"]
        shares[nic] = sum(float(row["frame_share"]) for row in rows[-10:]) / 10
    assert counts["nic0"] > counts["nic13"]
    assert shares["nic0"] < 1e-4 and shares["nic13"] == pytest.approx(0.02, rel=0.3)


def test_errors_without_the_ports_traffic_are_not_called_a_share(cli, page):
    folder = run(cli)
    cli.write("out/counters.csv", "round,endpoint,crc_error_count\n3,nic0,7\n")
    cli.run("report", "out")
    page.open(folder, "#node=nic0")
    assert "traffic was not read" in page.text(".inspector")
    assert [row["count_per_round"] for row in page.rows("Counts a round")][2:5] == ["0", "7", "0"]


@pytest.mark.parametrize("fabric, link", [(BIG, "leaf70--spine9"),
                                          ("torus:dims=12x12x8", "node13--node14")])
def test_a_probe_on_a_folded_map_shows_all_its_hops_in_view(cli, page, fabric, link):
    page.open(run(cli, fabric, [{**LOSS, "link": link, "from_round": 0}], rounds=2))
    path = page.rows(TALLY)[0]["links"].split(";")
    page.browser.execute_script("scrollTo(0, 1e5)")
    page.all(".inspector td button")[0].click()
    assert all(page.shape(hop) for hop in path)
    assert page.all(".overlay path")[0].get_attribute("d").count("M") >= len(path)
    assert all(page.is_in_view(page.shape(node)) for hop in path for node in hop.split("--"))
    page.press("Whole fabric")
    assert len(page.places()) > 10


@pytest.mark.parametrize("link, has_cable", [("node0--node1", False), ("node0--row0", True)])
def test_a_board_trace_has_no_transceivers(cli, page, link, has_cable):
    page.open(run(cli, "hammingmesh:board=2x2,grid=3x3", [{**LOSS, "link": link}]))
    assert link in page.text("article h2")
    assert ("transceivers" in page.text("main")) == has_cable
    assert ("replace the board" in page.text("article")) != has_cable


def test_a_group_is_listed_and_none_of_it_is_drawn_as_the_culprit(cli, page):
    page.open(run(cli, SMALL + ",routing=spray"))
    assert page.legend() == {"no fault found": 22, "one of a group, perhaps healthy": 2}
    assert [row["links"] for row in page.rows("Groups that")] == [
        f"leaf{leaf}--spine0;leaf{leaf}--spine1" for leaf in range(4)]
    page.find("leaf3--spine0")
    assert page.facts()["Probe load"] != "0 packets" and page.rows("Probes over the whole run")


def test_unwatched_links_and_the_jobs_slowdown_are_shown(cli, page):
    faults = [{"kind": "link_degrade", "link": "nic1--leaf0", "rate_fraction": 0.5},
              {"kind": "switch_down", "node": "spine1"}]
    traffic = {"pattern": "pair", "src": "nic0", "dst": "nic1", "bytes": "1GB"}
    page.open(run(cli, faults=faults, rounds=12, traffic=traffic))
    reasons = {row["link"]: row["reason"] for row in page.rows("Unwatched links")}
    assert list(reasons) == cli.read_json("out/diagnosis.json")["unwatched"]
    assert reasons["leaf2--spine1"] == "No probe has crossed it lately."
    job, = page.rows("What the faults cost")
    assert float(job["slowdown"]) == pytest.approx(2, rel=0.01)
