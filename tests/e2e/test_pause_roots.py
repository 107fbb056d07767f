"""Where pauses begin: the full link is named, and not the links that its pauses hold up."""

import csv

import pytest
from test_evidence import FABRIC, SPRAYED, named, noted, replay, run

RING = {"pattern": "all-reduce", "algorithm": "ring", "bytes": "1GiB"}
LOW_COST = "sg2262-lowcost-clos-clos:clusters=3,chips_per_cluster=4"
COLUMNS = "round,endpoint,port,pause_sent_count,pause_received_count,received_gbps,sent_gbps"


def port(node, link="", *, sends=0, receives=0, into=0, out=0, rounds=range(6, 12)):
    return [f"{number},{node},{link},{sends},{receives},{into},{out}" for number in rounds]


def senders(leaf=0, gbps=130, **keys):
    """Three of a leaf's NICs, which it pauses."""
    return [row for nic in range(3)
            for row in port(f"nic{8 * leaf + nic}", receives=9000, out=gbps, **keys)]


# What leaf0 itself counts of that, and a link that was full long before.
LEAF = port("leaf0", "nic0--leaf0", sends=9000, into=130)
ALWAYS_FULL = port("nic5", into=395, rounds=range(1, 12))


def diagnose(cli, rows, are_timed=False, round_count=12):
    """Another tool's files, with probes that lose nothing. Links carry 400 Gb/s."""
    cli.run("plan", FABRIC, "-o", "plan.json")
    probes = cli.read_json("plan.json")["probes"]
    times = [f"{number},{probe['id']},100,100,{2000 * len(probe['path']) if are_timed else ''}"
             for number in range(round_count) for probe in probes]
    return cli.json(
        "diagnose", "--plan", "plan.json",
        "--counters", cli.write("c.csv", "\n".join([COLUMNS, *rows])), "--measurements",
        cli.write("m.csv", "\n".join(["round,probe,sent,received,rtt_p50_ns", *times])))


@pytest.mark.parametrize("rows, links", [
    (senders() + port("nic5", into=395), ["nic5--leaf0"]),
    (senders() + port("nic5", into=395) + port("nic6", into=395), ["nic5--leaf0", "nic6--leaf0"]),
    (senders() + port("leaf0", "leaf0--spine1", out=395), ["leaf0--spine1"]),
    (senders() + port("nic5", into=200), None),
    (senders() + port("nic5", out=395), None),
    (senders() + port("nic5", into=395, rounds=[11]), None),
    (senders(leaf=1) + port("nic5", into=395), None),
    (port("nic5", into=395), None),
    (senders() + port("nic5", into=395_000), None),
    (senders() + ALWAYS_FULL + LEAF, ["nic5--leaf0"]),
    # The pauses may come from beyond the uplinks, or the paused links cannot be what fills it.
    (senders() + ALWAYS_FULL, None),
    (senders() + ALWAYS_FULL + port("leaf0", "leaf0--spine1", out=90), None),
    (senders() + ALWAYS_FULL + LEAF + port("leaf0", "leaf0--spine1", receives=9000), None),
    (senders(gbps=40) + ALWAYS_FULL + port("leaf0", "nic0--leaf0", sends=9000, into=40), None),
])
def test_a_full_link_out_of_a_node_that_pauses_is_congested(cli, rows, links):
    assert named(diagnose(cli, rows)) == ([("congestion", links)] if links else [])


def test_links_that_nobody_watches_lower_the_confidence_and_are_mentioned(cli):
    rows = senders() + port("nic5", into=395)
    [doubtful], [sure] = (diagnose(cli, rows + more)["findings"]
                          for more in ([], LEAF))
    assert doubtful["confidence"] < 0.9 < sure["confidence"] < 0.99
    assert ["further on" in " ".join(one["evidence"]) for one in (doubtful, sure)] == [True, False]


def test_a_pinned_probe_that_meets_no_queue_clears_a_doubtful_link(cli):
    assert named(diagnose(cli, senders() + port("nic5", into=395), are_timed=True)) == []


def test_a_receiver_that_pauses_its_full_link_is_itself_the_cause(cli):
    rows = senders() + port("nic5", into=395, sends=9000)
    assert named(diagnose(cli, rows)) == [("pfc", ["nic5--leaf0"])]


@pytest.mark.parametrize("leaf_count, are_findings", [(3, True), (4, False)])
def test_many_queues_at_once_are_a_job_at_work(cli, leaf_count, are_findings):
    links = [f"nic{8 * leaf + 5}--leaf{leaf}" for leaf in range(leaf_count)]
    result = diagnose(cli, [row for leaf in range(leaf_count)
                            for row in senders(leaf) + port(f"nic{8 * leaf + 5}", into=395)])
    assert named(result) == [("congestion", [link]) for link in links if are_findings]
    assert set(noted(result, "bottleneck")) == (set() if are_findings else set(links))


def test_a_link_that_once_was_a_jobs_bottleneck_can_be_a_finding_long_after(cli):
    rows = [row for leaf, rounds in [*[(leaf, [3]) for leaf in range(4)], (0, range(50, 54))]
            for row in senders(leaf, rounds=rounds)
            + port(f"nic{8 * leaf + 5}", into=395, rounds=rounds)]
    assert named(diagnose(cli, rows, round_count=54)) == [("congestion", ["nic5--leaf0"])]


@pytest.mark.parametrize("fabric, link, from_round", [
    ("sg2262-clos:chips=8", "chip3--rail2#1", 4), ("sg2262-clos:chips=8", "chip3--rail2#1", 0),
    ("sg2262-cube", "chip3--chip7#1", 4), (LOW_COST, "chip6--l1_switch1#2", 4)])
def test_one_congested_link_of_a_spray_is_named_alone(cli, fabric, link, from_round):
    result = run(cli, {"kind": "congestion", "link": link, "from_round": from_round}, out="out",
                 fabric=fabric, traffic=RING, noise="lab")
    assert named(result) == [("congestion", [link])]
    assert replay(cli, "out")["findings"] == result["findings"]


def test_the_bottlenecks_of_a_healthy_job_are_no_findings(cli):
    # The ring leaves each cluster, whose chips have four links, through one.
    result = run(cli, fabric=LOW_COST, traffic=RING, noise="lab")
    assert named(result) == []
    assert noted(result, "paused")


def test_a_storm_gets_no_link_that_it_holds_up_called_slow(cli):
    for seed in range(1, 13):
        result = run(cli, {"kind": "pfc_storm", "node": "chip0"}, fabric="sg2262-cube",
                     traffic=RING, noise="lab", seed=seed)
        assert named(result) == [("pfc", "chip0")]
        assert result["findings"][0]["first_round"] == 4


def test_a_storm_is_not_put_down_to_a_flow_that_leaves_its_node_at_line_rate(cli):
    flows = [{"pattern": "pair", "src": src, "dst": dst, "rate_gbps": gbps}
             for src, dst, gbps in [("node0", "node1", 395), ("node4", "node0", 100)]]
    result = run(cli, {"kind": "pfc_storm", "node": "node0"}, fabric="torus:dims=4x4",
                 transport="roce-pfc", traffic=flows)
    assert named(result) == [("pfc", "node0")]


def test_a_queue_elsewhere_does_not_end_the_finding_of_a_storm(cli):
    result = run(cli, {"kind": "pfc_storm", "node": "leaf6"},
                 {"kind": "congestion", "link": "nic5--leaf0", "from_round": 8},
                 transport="roce-pfc", switch_counters=True, rounds=16)
    still_open = named({"findings": [one for one in result["findings"] if one["open"]]})
    assert ("pfc", "leaf6") in still_open and ("congestion", ["nic5--leaf0"]) in still_open


@pytest.mark.parametrize("fabric, full, slow", [
    ("sg2262-clos:chips=8", "chip3--rail2#1", "chip4--rail3#0"),
    ("torus:dims=4x4", "node0--node1", "node15--node12"), (FABRIC, "nic5--leaf0", "nic2--leaf0")])
@pytest.mark.parametrize("delay_ns", [20_000, 200_000])
def test_a_slow_link_that_pauses_hide_is_unwatched(cli, fabric, full, slow, delay_ns):
    result = run(cli, {"kind": "congestion", "link": full},
                 {"kind": "link_delay", "link": slow, "extra_delay_ns": delay_ns},
                 fabric=fabric, transport="roce-pfc")
    assert slow in result["unwatched"] + [link for kind, links in named(result)
                                          if kind == "slow_link" for link in links]


@pytest.mark.parametrize("model", ["flow", "frame"])
def test_each_port_tells_its_share_of_a_sprayed_load(cli, model):
    """200 Gb/s go from one leaf to another over four spines."""
    run(cli, out="out", fabric=SPRAYED, rounds=1, model=model, switch_counters=True,
        traffic={"pattern": "pair", "src": "nic0", "dst": "nic8", "rate_gbps": 200})
    rows = csv.DictReader((cli.folder / "out/counters.csv").read_text().splitlines())
    loads = sorted((row["endpoint"], float(row["received_gbps"] or 0), float(row["sent_gbps"] or 0))
                   for row in rows if row["endpoint"] in ("nic0", "nic8", "leaf1"))
    busy = [(node, into, out) for node, into, out in loads if max(into, out) > 10]
    expected = [("leaf1", 0, 200), *[("leaf1", 50, 0)] * 4, ("nic0", 0, 200), ("nic8", 200, 0)]
    assert [node for node, *_ in busy] == [node for node, *_ in expected]
    for (_, *gbps), (_, *wanted) in zip(busy, expected):
        assert gbps == pytest.approx(wanted, abs=8)
