"""Sprayed, busy and noisy fabrics: what is found, what is only noted, and what is unwatched."""

import statistics

import pytest
from foreign_rounds import ODDITIES, healthy_rows

FABRIC = "spine-leaf:leaves=8,spines=4,nics_per_leaf=8"
SPRAYED = FABRIC + ",routing=spray"
UPLINKS = [f"leaf2--spine{spine}" for spine in range(4)]


def run(cli, *faults, out=None, **keys):
    scenario = {"fabric": FABRIC, "rounds": 14, **keys,
                "faults": [{"from_round": 4, **fault} for fault in faults]}
    return cli.json("run", cli.write("scenario.json", scenario), *(["-o", out] if out else []))


def named(result):
    return [(f["kind"], f["links"] or f["node"]) for f in result["findings"]]


def noted(result, kind):
    return [link for note in result["notes"] if note["kind"] == kind for link in note["links"]]


def replay(cli, folder):
    return cli.json("diagnose", "--plan", f"{folder}/plan.json", "--counters",
                    f"{folder}/counters.csv", "--measurements", f"{folder}/measurements.csv")


def test_probe_routing_decides_the_plan_and_is_kept_in_files(cli):
    counts = [cli.json("plan", FABRIC + keys)["probe_count"] for keys in (
        "", ",routing=spray", ",routing=spray,probe_routing=pinned", ",probe_routing=sprayed")]
    assert counts == [64 + 32, 64 + 8, 64 + 32, 64 + 8]
    cli.run("topo", "export", FABRIC + ",probe_routing=sprayed", "-o", "fabric.json")
    cli.run("plan", "fabric.json", "-o", "plan.json")
    probes = cli.read_json("plan.json")["probes"]
    assert {(len(probe["path"]), probe.get("footprint")) for probe in probes} == {
        (2, None), (4, "sprayed")}
    assert "pinned" in cli.error("plan", FABRIC + ",probe_routing=pined")


def test_a_pinned_plan_proves_no_more_than_spraying_allows(cli):
    cli.run("plan", FABRIC, "-o", "pinned.json")
    coverage = cli.json("coverage", SPRAYED, "--plan", "pinned.json")["coverage"]
    assert (coverage["rank"], coverage["identifiable_count"]) == (72, 64)
    assert UPLINKS in coverage["ambiguous_groups"]
    lossy = {"kind": "link_loss", "link": UPLINKS[1], "loss_rate": 0.1}
    assert named(run(cli, lossy, fabric=SPRAYED, plan="pinned.json")) == [("loss", UPLINKS)]


@pytest.mark.parametrize("fault, kind, is_split", [
    ({"kind": "link_loss", "loss_rate": 0.1}, "loss", True),
    ({"kind": "link_delay", "extra_delay_ns": 20_000}, "slow_link", False)])
def test_a_sprayed_fault_is_named_as_its_group_and_sized_per_crossing(cli, fault, kind, is_split):
    fault = fault | {"link": UPLINKS[1]}
    result = run(cli, fault, fabric=SPRAYED, out="out")
    assert named(result) == [(kind, UPLINKS)]
    key = "loss_rate" if kind == "loss" else "extra_delay_ns"
    assert result["findings"][0][key] == pytest.approx(fault[key], rel=0.3)
    assert replay(cli, "out")["findings"] == result["findings"]
    counted = run(cli, fault, fabric=SPRAYED, switch_counters=True)
    assert named(counted) == [(kind, [UPLINKS[1]] if is_split else UPLINKS)]


@pytest.mark.parametrize("reconvergence_ms", [500, 60_000])
def test_traces_name_a_dead_link_among_sprayed_ones_without_counters(cli, reconvergence_ms):
    link = UPLINKS[1]
    run(cli, {"kind": "link_down", "link": link, "reconvergence_ms": reconvergence_ms},
        fabric=SPRAYED, out="out")
    result = cli.json("diagnose", "--plan", "out/plan.json", "--measurements",
                      "out/measurements.csv")
    assert named(result) == [("down", [link])] and result["findings"][0]["open"]
    assert next(row for row in result["links"] if row["name"] == link)["loss_rate"] == 1


def test_a_lossy_spine_under_spraying_names_all_spines_and_trusts_none(cli):
    result = run(cli, {"kind": "switch_loss", "node": "spine2", "loss_rate": 0.1}, fabric=SPRAYED)
    (finding,) = result["findings"]
    assert sorted([finding["node"], *finding["other_nodes"]]) == [f"spine{n}" for n in range(4)]
    assert finding["confidence"] == pytest.approx(1 / 4, abs=0.01)


@pytest.mark.parametrize("keys", [{}, {"noise": "lab"}, {"probe_bytes": 64}])
def test_two_packet_sizes_find_an_uplink_at_half_its_rate(cli, keys):
    result = run(cli, {"kind": "link_degrade", "link": UPLINKS[1], "rate_fraction": 0.5}, **keys)
    assert named(result) == [("slow_link", [UPLINKS[1]])]
    # A full frame of 4,178 bytes takes as long again at half of 400 Gb/s.
    assert result["findings"][0]["extra_delay_ns"] == pytest.approx(4178 * 8 / 400, rel=0.3)


@pytest.mark.parametrize("others_ns, own_ns, is_marked, is_slow", [
    (162, 324, False, True), (162, 645, True, False), (450, 645, False, False),
    (450, 807, True, True)], ids=["cut-through", "idle", "idle and unmarked", "slow under load"])
def test_an_idle_path_among_loaded_ones_is_not_slow(cli, others_ns, own_ns, is_marked, is_slow):
    """4,032 more bytes take 81 ns on each of a round trip's 8 links, or on 2 if cut through."""
    files = Foreign(cli, round_count=0)
    files.rows[0] += ",rtt_min_ns,contrast_rtt_min_ns,contrast_extra_bytes"
    for number in range(8):
        for probe in files.plan["probes"]:
            gap_ns = own_ns if UPLINKS[1] in probe["path"] else others_ns * len(probe["path"]) // 4
            base_ns = 2000 * len(probe["path"])
            files.rows.append(f"{number},{probe['id']},100,100,{base_ns + 100},{base_ns + 500},"
                              f"{base_ns},{base_ns - gap_ns},-4032")
    result = files.diagnose("round,endpoint,cnp_sent_count", f"0,nic0,{int(is_marked)}")
    assert [(kind, UPLINKS[1] in links) for kind, links in named(result)] == [
        ("slow_link", True)] * is_slow


@pytest.mark.parametrize("long_rounds, is_slow", [({5}, False), ({4, 5}, True)])
def test_one_round_of_long_trains_does_not_prove_a_lower_rate(cli, long_rounds, is_slow):
    """Short trains on noisy hosts say little. A long one may have met a host's good moment."""
    files = Foreign(cli, round_count=0)
    files.rows[0] += ",rtt_min_ns,contrast_rtt_min_ns,contrast_extra_bytes"
    for number in range(6):
        for probe in files.plan["probes"]:
            is_long = number in long_rounds and UPLINKS[1] in probe["path"]
            base_ns, count = 2000 * len(probe["path"]), 10_000 if is_long else 40
            gap_ns = 162 * len(probe["path"]) + 700 * is_long
            files.rows.append(f"{number},{probe['id']},{count},{count},{base_ns + 3000},"
                              f"{base_ns + 9000},{base_ns},{base_ns - gap_ns},-4032")
    assert [kind for kind, _ in named(files.diagnose())] == ["slow_link"] * is_slow


def test_a_link_that_has_its_rate_back_gets_no_neighbour_blamed(cli):
    half = {"kind": "link_degrade", "link": "nic5--leaf1", "rate_fraction": 0.5, "until_round": 10}
    for seed in range(1, 11):
        result = run(cli, half, fabric="spine-leaf:leaves=4,spines=4,nics_per_leaf=4", rounds=24,
                     seed=seed)
        assert named(result) == [("slow_link", ["nic5--leaf1"])]


def test_a_sprayed_uplinks_rate_needs_its_switchs_report(cli):
    half = {"kind": "link_degrade", "link": UPLINKS[1], "rate_fraction": 0.5}
    result = run(cli, half, fabric=SPRAYED)
    assert named(result) == [] and UPLINKS[1] in noted(result, "unpinned")
    result = run(cli, half, fabric=SPRAYED, switch_counters=True, out="out")
    assert named(result) == named(replay(cli, "out")) == [("slow_link", [UPLINKS[1]])]


def test_a_reply_after_the_timeout_is_delay_and_not_loss(cli):
    result = run(cli, {"kind": "link_delay", "link": UPLINKS[1], "extra_delay_ns": 8e7}, out="out")
    assert named(result) == [("slow_link", [UPLINKS[1]])]
    assert any((row["received"], row["late"]) == ("0", "100")
               for row in cli.read_rows("out/measurements.csv"))
    assert named(run(cli, rounds=60, noise={"longest_stall_ms": 300})) == []


def test_the_labs_noise_is_as_harsh_as_the_lab(cli):
    result = run(cli, rounds=150, noise="lab", out="out")
    assert named(result) == []
    rows = [row for row in cli.read_rows("out/measurements.csv") if int(row["probe"]) < 96]
    assert 0.01 < sum(row["status"] != "ok" for row in rows) / len(rows) < 0.02
    medians = [[float(row["rtt_p50_ns"]) for row in rows[probe::96] if row["status"] == "ok"]
               for probe in range(96)]
    swing = statistics.median(statistics.stdev(own) / statistics.mean(own) for own in medians)
    assert 0.15 < swing < 0.2


def test_a_jobs_queues_are_no_findings_and_what_they_hide_is_unwatched(cli):
    lossy = {"kind": "link_loss", "link": "nic5--leaf0", "loss_rate": 0.02}
    result = run(cli, lossy, traffic={"pattern": "all-to-all"})
    assert named(result) == [("loss", ["nic5--leaf0"])]
    assert result["unwatched"] == noted(result, "hidden_by_load") != []
    assert run(cli, lossy)["unwatched"] == []


@pytest.mark.parametrize("model, rounds", [("flow", 14), ("frame", 9)])
def test_a_queue_that_dcqcn_keeps_short_is_found_among_drifting_hosts(cli, model, rounds):
    result = run(cli, {"kind": "congestion", "link": "nic3--leaf1"}, noise="lab", model=model,
                 rounds=rounds, fabric="spine-leaf:leaves=3,spines=2,nics_per_leaf=3",
                 traffic={"pattern": "all-reduce", "algorithm": "ring", "bytes": "1GiB"})
    assert named(result) == [("congestion", ["nic3--leaf1"])]


@pytest.mark.parametrize("fault, kind", [
    ({"kind": "congestion", "link": "chip3--chip7#1"}, "congestion"),
    ({"kind": "link_delay", "link": "chip3--chip7#1", "extra_delay_ns": 20_000}, "slow_link")])
def test_a_steady_queue_in_a_spray_is_told_from_a_slow_link_by_the_load(cli, fault, kind):
    result = run(cli, fault, fabric="sg2262-cube", noise="lab",
                 traffic={"pattern": "all-reduce", "algorithm": "ring", "bytes": "1GiB"})
    # Ports tell which of the two cables is full, but not which is slow.
    cables = ["chip3--chip7#1"] if kind == "congestion" else ["chip3--chip7#0", "chip3--chip7#1"]
    assert (kind, cables) in named(result)
    assert [found for found, _ in named(result)].count("slow_link") == (kind == "slow_link")


def test_a_blackhole_in_a_spray_gets_neither_of_its_ends_blamed(cli):
    for seed in range(1, 9):
        result = run(cli, {"kind": "blackhole", "link": "chip0--chip4#1", "flow_fraction": 0.5},
                     fabric="sg2262-cube", seed=seed)
        assert [(kind, "chip0--chip4#1" in links) for kind, links in named(result)] == [
            ("loss", True)]


def test_a_blackhole_in_a_spray_gets_no_other_link_of_its_probes_blamed(cli):
    for seed in range(1, 9):
        result = run(cli, {"kind": "blackhole", "link": "node10--node11", "flow_fraction": 0.5},
                     fabric="hammingmesh:board=2x2,grid=3x3", seed=seed)
        assert named(result) == [("loss", ["node10--node11"])]


def test_a_blackhole_does_not_end_an_earlier_finding_on_its_sprayed_probes(cli):
    result = run(cli, {"kind": "link_loss", "link": "agg6--core1", "loss_rate": 0.1},
                 {"kind": "blackhole", "link": "leaf0--agg0", "from_round": 12},
                 fabric="fat-tree:k=4,routing=spray", rounds=30, seed=2_000_000)
    assert [("agg6--core1" in links, "leaf0--agg0" in links) for _, links in named(result)] == [
        (True, False), (False, True)]


class Foreign:
    """Another tool's files, for a healthy fabric."""

    def __init__(self, cli, oddity="none", round_count=12):
        self.cli = cli
        cli.run("plan", FABRIC, "-o", "plan.json")
        self.plan = cli.read_json("plan.json")
        self.rows = list(healthy_rows(self.plan, oddity, round_count, seed=5))

    def delay(self, link, rtt_ns, from_round):
        for at, row in enumerate(self.rows[1:], 1):
            number, probe, sent, received, p50_ns, p99_ns = map(int, row.split(","))
            if number >= from_round and link in self.plan["probes"][probe]["path"]:
                self.rows[at] = f"{number},{probe},{sent},{received},{p50_ns + rtt_ns},"\
                                f"{p99_ns + rtt_ns}"

    def arguments(self, *counters):
        more = ["--counters", self.cli.write("c.csv", "\n".join(counters))] if counters else []
        return ["diagnose", "--plan", "plan.json", *more,
                "--measurements", self.cli.write("m.csv", "\n".join(self.rows))]

    def diagnose(self, *counters):
        return self.cli.json(*self.arguments(*counters))


@pytest.mark.parametrize("oddity", ODDITIES)
def test_odd_cables_and_hosts_are_no_faults_and_hide_none(cli, oddity):
    files = Foreign(cli, oddity, 150)
    result = files.diagnose()
    assert named(result) == []
    if oddity != "host-hiccups":
        assert len(noted(result, "offset")) == (3 if oddity == "long-cables" else 6)
    files.delay(UPLINKS[1], 30_000, from_round=140)
    assert named(files.diagnose()) == [("slow_link", [UPLINKS[1]])]


@pytest.mark.parametrize("rtt_ns, from_round, is_fault", [
    (5000, 0, False), (8000, 0, True), (2000, 6, True)])
def test_only_a_delay_that_500_m_of_fibre_explain_is_a_note(cli, rtt_ns, from_round, is_fault):
    files = Foreign(cli)
    files.delay(UPLINKS[1], rtt_ns, from_round)
    result = files.diagnose()
    assert named(result) == ([("slow_link", [UPLINKS[1]])] if is_fault else [])
    assert noted(result, "offset") == ([] if is_fault else [UPLINKS[1]])


@pytest.mark.parametrize("columns, node, cells, expected", [
    ("link_down_count", "nic5", "1", [("flap", ["nic5--leaf0"])]),
    ("pause_sent_count", "nic5", "9000", [("pfc", ["nic5--leaf0"])]),
    ("pause_sent_count", "nic5", "20", []),
    ("rate_gbps", "nic5", "0", [("down", ["nic5--leaf0"])]),
    ("discard_count", "nic5", "100000", [("endpoint", "nic5")]),
    # A full link carries 12 million frames a second.
    ("crc_error_count", "nic5", "120", []),
    ("crc_error_count,received_count", "nic5", "120,10000", [("loss", ["nic5--leaf0"])]),
    ("crc_error_count,port", "spine1", "120000,leaf2--spine1", [("loss", ["leaf2--spine1"])]),
    ("crc_error_count,port", "spine1", "120000,2.0", [("loss", ["leaf2--spine1"])]),
    ("pause_sent_count,port", "leaf0", "9000,nic5--leaf0", []),
])
def test_counters_open_findings_by_themselves(cli, columns, node, cells, expected):
    rows = [f"{number},{node},{cells}" for number in range(6, 12)]
    assert named(Foreign(cli).diagnose(f"round,endpoint,{columns}", *rows)) == expected


@pytest.mark.parametrize("column, cell, first_round, kind", [
    ("pause_received_count", 9000, 6, "paused"), ("link_down_count", 1, 11, "link_down_once")])
def test_an_odd_port_is_a_note(cli, column, cell, first_round, kind):
    rows = [f"{number},nic5,{cell}" for number in range(first_round, 12)]
    result = Foreign(cli).diagnose(f"round,endpoint,{column}", *rows)
    assert named(result) == []
    assert list(noted(result, kind)) == ["nic5--leaf0"]


def test_counters_and_rates_are_judged_against_their_peers(cli):
    files = Foreign(cli)
    alike = [f"{number},nic{nic},9000" for number in range(12) for nic in range(64)]
    assert named(files.diagnose("round,endpoint,pause_sent_count", *alike)) == []
    for slow_count, expected in (1, [("slow_link", ["nic0--leaf0"])]), (32, []), (64, []):
        rates = [f"0,nic{nic},{100 if nic < slow_count else 400}" for nic in range(64)]
        result = files.diagnose("round,endpoint,rate_gbps", *rates)
        assert named(result) == expected
        assert len(noted(result, "port_rate")) == (32 if slow_count == 32 else 0)


def test_bad_new_columns_are_refused_by_name(cli):
    files = Foreign(cli, round_count=1)
    assert "port" in cli.error(*files.arguments("round,endpoint,crc_error_count", "0,leaf0,5"))
    unknown = files.arguments("round,endpoint,port,crc_error_count", "0,leaf0,swp3,5")
    assert "leaf0 port 'swp3'" in cli.run(*unknown).stderr
    for columns, cells, culprit in [("late", "1", "late"), ("rtt_min_ns", "9000", "rtt_min_ns"),
                                    ("contrast_rtt_min_ns", "9", "contrast_extra_bytes")]:
        files.rows = [f"round,probe,sent,received,rtt_p50_ns,{columns}", f"0,0,9,9,4000,{cells}"]
        assert culprit in cli.error(*files.arguments())


def test_links_that_no_probe_crosses_are_unwatched(cli):
    files = Foreign(cli)
    gone = {str(probe["id"]) for probe in files.plan["probes"] if UPLINKS[1] in probe["path"]}
    files.rows = [row for row in files.rows if row.split(",")[1] not in gone]
    assert UPLINKS[1] in files.diagnose()["unwatched"]
    assert "unwatched" in cli.run(*files.arguments()).stdout


def test_each_round_gives_each_links_delay_and_pass_rate(cli):
    files = Foreign(cli, round_count=0)
    delay_ns = {link: 900 + 10 * at for at, link in enumerate(
        sorted({link for probe in files.plan["probes"] for link in probe["path"]}))}
    for number, passed in enumerate((1, 0.9)):
        for probe in files.plan["probes"]:
            way = probe["path"] + probe["reply_path"]
            rtt_ns = sum(delay_ns[link] for link in way)
            files.rows.append(f"{number},{probe['id']},10000,"
                              f"{round(10000 * passed ** way.count(UPLINKS[1]))},{rtt_ns},{rtt_ns}")
    cli.run(*files.arguments(), "--links-out", "links.csv")
    rows = cli.read_rows("links.csv")
    assert len(rows) == 2 * 96
    for row in rows:
        is_lossy = (row["round"], row["link"]) == ("1", UPLINKS[1])
        assert float(row["pass_rate"]) == pytest.approx(0.9 if is_lossy else 1, abs=1e-3)
        assert float(row["delay_ns"]) == pytest.approx(delay_ns[row["link"]], abs=1)


def test_many_slow_links_are_named_one_by_one(cli):
    faults = {"kind": "link_delay", "count": 30, "extra_delay_ns": [2000, 50000], "from_round": 4}
    score = run(cli, random_faults=faults, rounds=8)["score"]
    assert score["precision"] >= 0.95 and score["recall"] >= 0.9


def test_many_lossy_links_blame_no_switch(cli):
    faults = {"kind": "link_loss", "count": 45, "loss_rate": [0.002, 0.05], "from_round": 2}
    result = run(cli, random_faults=faults, rounds=9)
    assert {finding["kind"] for finding in result["findings"]} == {"loss"}
    assert result["score"]["precision"] >= 0.9 and result["score"]["recall"] >= 0.6
