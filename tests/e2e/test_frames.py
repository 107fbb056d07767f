"""`--model frame`: against ns-3, the DCQCN paper and textbooks, and its files and refusals."""

import json
import re
import statistics
import subprocess

import pytest
from dcqcn_paper import DCQCN, FAR, NEAR, PFC, RACK_1, RACK_3, PaperFabric
from test_traffic import SWITCH, about, durations, flows_out, pattern, write_flows

FRAMES = ("--model", "frame")
TWO_LEAVES = "spine-leaf:leaves=2,spines=1,nics_per_leaf=8"


@pytest.fixture(scope="session")
def ns3_cases(samples):
    path = samples.parent / "reference" / "roce_ns3.json"
    if not path.is_file():
        pytest.skip("no flow times from ns-3 beside the sample files")
    return json.loads(path.read_text())


@pytest.mark.parametrize("index", range(5))
def test_flow_times_are_those_of_ns3(cli, ns3_cases, index):
    case = ns3_cases[index]
    flows = write_flows(cli, [(flow["src"], flow["dst"], flow["bytes"], flow["start_ns"])
                              for flow in case["flows"]])
    ours = durations(flows_out(cli, case["fabric"], *FRAMES, "--flows", flows,
                               "--transport", cli.write("t.json", case["transport"])))
    theirs = [flow["duration_us"] * 1e3 for flow in case["flows"]]
    if case["transport"]["dcqcn"]:
        ours, theirs = ([max(times), statistics.mean(times)] for times in (ours, theirs))
    assert ours == about(theirs, 0.15)


def test_pfc_alone_favours_the_near_sender_and_dcqcn_does_not(cli):
    testbed = PaperFabric(cli.program, cli.folder)
    for seed in (1, 2, 3):
        shares = testbed.shares_gbps(PFC, seed)
        # It has one of the receiver's two or three inputs to itself.
        assert shares[NEAR] in (about(40 / 2, 0.02), about(40 / 3, 0.02))
        assert shares[NEAR] > 1.4 * min(shares[sender] for sender in FAR)
    assert list(testbed.shares_gbps(DCQCN, 1, span_ms=80).values()) == about([10] * 4, 0.15)


def test_pauses_reach_a_victim_that_shares_no_full_link_and_dcqcn_frees_it(cli):
    testbed = PaperFabric(cli.program, cli.folder, mtu_bytes=4096)
    alone, with_more = (statistics.median(testbed.victim_gbps(PFC, senders, seed, span_ms=100)
                                          for seed in (1, 2, 3))
                        for senders in (RACK_1, RACK_1 + RACK_3))
    assert with_more < alone == about(10, 0.25)
    freed, with_more = (testbed.victim_gbps(DCQCN, senders, 1, span_ms=60)
                        for senders in (RACK_1, RACK_1 + RACK_3))
    assert with_more > 0.95 * freed > alone


def lossy_pair(cli, model, loss_rate, transport, size="400MB", code=0):
    cli.write("loss.json", [{"kind": "link_loss", "link": "leaf0--spine0", "loss_rate": loss_rate}])
    return pattern(cli, TWO_LEAVES, "pair", size, "--dst", "nic8", "--model", model, "--faults",
                   "loss.json", "--transport", cli.write("t.json", transport), code=code)


@pytest.mark.parametrize("recovery", ["go-back-n", "selective"])
@pytest.mark.parametrize("loss_rate", [1e-5, 1e-4, 1e-3, 1e-2])
def test_loss_costs_what_the_textbook_says_in_both_models(cli, recovery, loss_rate):
    frame_ns = 4178 * 8 / 400
    round_trip_ns = 2 * (4 * 190 + 3 * 1000) + 4 * frame_ns
    window = round_trip_ns / frame_ns + 1
    efficiency = (1 - loss_rate) / (1 + (window - 1) * loss_rate * (recovery == "go-back-n"))
    # A timeout of little more than a round trip costs as much as any other loss.
    transport = {"recovery": recovery, "ack_timeout_ms": 0.012, "ack_frame_count": 1}
    frames, flows = (lossy_pair(cli, model, loss_rate, transport) for model in ("frame", "flow"))
    assert frames["completion_ns"] == about(400e6 / 4096 * frame_ns / efficiency, 0.04)
    assert flows["completion_ns"] == about(frames["completion_ns"], 0.04)
    assert frames["bottleneck"] == flows["bottleneck"] == "leaf0--spine0" or loss_rate < 1e-4


def test_a_loss_of_one_percent_costs_seconds_in_timeouts_in_both_models(cli):
    frames, flows = (lossy_pair(cli, model, 0.01, {}, "2GB") for model in ("frame", "flow"))
    # 4,883 frames are lost, and of one in fifty the NAK or the second copy too.
    assert frames["timeout_count"] == about(4883 / 50, 0.25)
    assert frames["completion_ns"] == about(frames["timeout_count"] * 4.295e9, 0.01)
    assert flows["completion_ns"] == about(frames["completion_ns"], 0.25)
    assert all("ACK timeout" in result["warnings"][0] for result in (frames, flows))


@pytest.mark.parametrize("model", ["frame", "flow"])
def test_a_job_fails_when_its_retries_run_out(cli, model):
    result = lossy_pair(cli, model, 0.7, {"retry_count": 2}, "4MB", code=3)
    assert result["completion_ns"] is None
    assert [(flow["cause"], flow["link"]) for flow in result["unfinished"]] == [
        ("retry_limit", "leaf0--spine0")]


def test_a_dead_link_is_given_up_after_eight_timeouts(cli):
    cli.write("down.json", [{"kind": "link_down", "link": "nic1--leaf0", "start_ns": 1e4}])
    result = pattern(cli, SWITCH, "pair", "1GB", *FRAMES, "--dst", "nic1", "--faults", "down.json",
                     code=3)
    assert result["timeout_count"] == 8 and "gave up after 8 timeouts" in result["warnings"][0]


def test_without_pfc_an_incast_drops_and_with_it_it_pauses(cli):
    small = {"buffer_bytes": "2MB", "dcqcn": False}
    lossless, lossy = (
        pattern(cli, SWITCH, "incast", "2MB", *FRAMES, "--transport", cli.write("t.json", keys))
        for keys in (small, {**small, "preset": "lossy"}))
    assert lossless["pause_count"] > 0 == lossless["dropped_count"]
    assert lossless["completion_ns"] == about(lossless["bound_ns"], 0.02)
    assert lossy["retransmitted_count"] >= lossy["dropped_count"] > 0 == lossy["pause_count"]


def test_too_little_headroom_drops_despite_pfc(cli):
    keys = {"preset": "roce-pfc", "buffer_bytes": "2MB", "headroom_bytes": 20_000}
    assert pattern(cli, SWITCH, "incast", "2MB", *FRAMES,
                   "--transport", cli.write("t.json", keys))["dropped_count"] > 0


def test_a_nic_that_takes_reordering_for_loss_pays_for_spraying(cli):
    fabric = "spine-leaf:leaves=2,spines=2,nics_per_leaf=2,routing=spray"
    cli.write("far.json", [{"kind": "link_delay", "link": "leaf0--spine0", "extra_delay_ns": 300}])
    patient, strict = (
        pattern(cli, fabric, "pair", "400KB", "--dst", "nic2", *FRAMES, "--faults", "far.json",
                "--transport", cli.write("t.json", {"reordering": takes}))
        for takes in (True, False))
    assert patient["retransmitted_count"] == strict["dropped_count"] == 0
    assert strict["completion_ns"] > 5 * patient["completion_ns"]


def ring_of_five(cli, forwarding_kind):
    """Each node sends two steps on, so every link waits for the next."""
    is_switched = forwarding_kind == "switch"
    nodes = [{"name": f"n{i}", "kind": forwarding_kind, "forwards": True} for i in range(5)]
    links = [{"a": f"n{i}", "b": f"n{(i + 1) % 5}"} for i in range(5)]
    if is_switched:
        nodes += [{"name": f"h{i}", "kind": "endpoint"} for i in range(5)]
        links += [{"a": f"h{i}", "b": f"n{i}"} for i in range(5)]
    prefix = "h" if is_switched else "n"
    flows = [(f"{prefix}{i}", f"{prefix}{(i + 2) % 5}", 10**8, 0) for i in range(5)]
    transport = {"preset": "roce-pfc", "port_buffer_bytes": "8KB", "pause_response_ns": 5000}
    return ("traffic", cli.write("ring.json", {"nodes": nodes, "links": links}), *FRAMES,
            "--flows", write_flows(cli, flows), "--transport", cli.write("t.json", transport))


def test_a_deadlock_among_switches_is_named_and_forwarding_endpoints_have_none(cli):
    result = cli.json(*ring_of_five(cli, "switch"), code=3)
    assert {flow["cause"] for flow in result["unfinished"]} == {"deadlock"}
    assert result["stalled_count"] == 5
    ring = result["warnings"][0].split("ring ")[1].split(" is paused")[0].split(" > ")
    assert ring[0] == ring[-1] and sorted(ring[1:]) == [f"n{i}" for i in range(5)]
    assert cli.json(*ring_of_five(cli, "endpoint"))["unfinished_count"] == 0


def test_back_pressure_on_one_aggregation_group_leaves_the_others_alone(cli):
    fabric = "sg2262-all2all-clos:clusters=4,chips_per_cluster=4"
    inside = [("chip0", "chip1", 10**7, 0)]
    across = [(f"chip{src}", "chip15", 10**7, 0) for src in range(12)]
    [alone] = durations(flows_out(cli, fabric, *FRAMES, "--flows", write_flows(cli, inside)))
    result = cli.json("traffic", fabric, *FRAMES, "--flows", write_flows(cli, inside + across),
                      "--flows-out", "out.csv")
    assert result["transport"] == "c2c" and result["pause_count"] > 0 == result["dropped_count"]
    assert durations(cli.read_rows("out.csv"))[0] == about(alone)


def test_links_that_hold_one_physical_port_share_its_rate(cli):
    cli.write("y.json", {"nodes": [{"name": name, "kind": "endpoint"} for name in "abc"],
                         "links": [{"a": "a", "b": end, "a_port": "0"} for end in "bc"]})
    flows = write_flows(cli, [("a", end, 1000 * 4096, 0) for end in "bc"])
    assert cli.json("traffic", "y.json", *FRAMES, "--flows", flows)["completion_ns"] == about(
        2000 * 83.56 + 190, 0.005)


@pytest.mark.parametrize("fabric, more", [
    ("fat-tree:endpoints=64", ["all-reduce", "256MiB", "--algorithm", "ring"]),
    (SWITCH, ["incast", "600MB", "--transport", "roce-pfc"]),
    (SWITCH + ",rate_gbps=50", ["incast", "300MB"]),
    ("torus:dims=4x4", ["send-next", "300MB"]),
    ("sg2262-clos:chips=8", ["permutation", "100MB"])])
def test_skipping_saves_most_frames_and_keeps_the_time(cli, fabric, more):
    skipped = pattern(cli, fabric, *more, *FRAMES)
    played = pattern(cli, fabric, *more, *FRAMES, "--tolerance", 0)
    assert played["played_frame_hop_count"] == played["frame_hop_count"]
    assert skipped["played_frame_hop_count"] < played["frame_hop_count"] / 2
    assert skipped["completion_ns"] == about(played["completion_ns"], 0.02)
    assert skipped["frame_hop_count"] == about(played["frame_hop_count"], 0.02)


def test_a_message_whose_frames_are_under_way_is_not_skipped_to_its_timeout(cli):
    cli.write("far.json", [{"kind": "link_delay", "link": "leaf0--spine0",
                            "extra_delay_ns": 500_000}])
    flows = write_flows(cli, [("nic0", "nic8", 1, 0), ("nic1", "nic2", 100_000_000, 0)])
    times = durations(flows_out(cli, TWO_LEAVES, *FRAMES, "--flows", flows, "--faults", "far.json"))
    assert times[0] == about(500_000 + 4 * 190 + 3 * 1000, 0.001)


def test_a_static_route_over_a_dead_link_fails_its_flow(cli):
    cli.write("down.json", [{"kind": "link_down", "link": "chip0--chip1#0"}])
    result = pattern(cli, "sg2262-cube", "pair", "1MB", "--dst", "chip1", *FRAMES,
                     "--faults", "down.json", code=3)
    assert result["unfinished_count"] == 1


def test_a_traced_link_shows_its_queue_its_pauses_and_its_rates(cli):
    result = pattern(cli, SWITCH, "incast", "20MB", *FRAMES, "--transport", "roce-pfc", "--dst",
                     "nic0", "--trace-link", "nic0--leaf0", "--trace-link", "leaf0--nic1",
                     "--trace-out", "trace.csv", "--trace-interval-us", 100)
    rows = cli.read_rows("trace.csv")
    into = [row for row in rows if row["to"] == "nic0"]
    sender = [row for row in rows if row["from"] == "nic1"]
    assert [float(row["time_ns"]) for row in into[:3]] == [1e5, 2e5, 3e5]
    assert float(into[-1]["time_ns"]) == about(result["completion_ns"], 1e-9)
    # Seven inputs hold 7/15 of the buffer, and each gets a seventh of the link.
    assert int(into[9]["queue_bytes"]) == about(2**25 * 7 / 15, 0.06)
    assert float(into[9]["sent_gbps"]) == about(400)
    paused = [float(row["paused_fraction"]) for row in sender[5:15]]
    assert statistics.mean(paused) == about(6 / 7, 0.02)
    assert sum(int(row["ecn_marked_count"]) for row in into) == result["ecn_marked_count"]
    assert sum(int(row["pause_count"]) for row in sender) == about(result["pause_count"] / 7, 0.1)


def test_the_same_seed_gives_the_same_bytes_and_another_does_not(cli):
    def output(seed):
        return cli.run("traffic", SWITCH, "--pattern", "incast", "--bytes", "5MB", *FRAMES,
                       "--json", "--seed", seed).stdout

    assert output(1) == output(1) != output(2)


def test_a_long_run_says_so_before_it_starts(cli):
    with subprocess.Popen([cli.program, "traffic", SWITCH, "--pattern", "incast", "--bytes", "50TB",
                           *FRAMES, "--tolerance", "0"], stderr=subprocess.PIPE, text=True) as run:
        first_line = run.stderr.readline()
        run.kill()
    # Seven flows of 12 billion frames over two links, at ten million hops a second.
    assert re.search("playing these frames may take [45] hours", first_line)


def test_compare_plays_frames_and_with_flows_says_where_it_should(cli):
    fabrics = ("compare", "spine-leaf:leaves=2,spines=1,nics_per_leaf=4", SWITCH,
               "--skip", "failures", "--skip", "plan", "--all-reduce-bytes", "8MB")
    flows, frames = cli.json(*fabrics), cli.json(*fabrics, *FRAMES)
    assert (flows["model"], frames["model"]) == ("flow", "frame")
    [warning] = flows["warnings"]
    assert "leaves=2" in warning and SWITCH not in warning and "frame model" in warning
    tapered, whole = (played["all_to_all_ns"] / fluid["all_to_all_ns"]
                      for played, fluid in zip(frames["fabrics"], flows["fabrics"]))
    assert tapered > 1.05 and whole == about(1, 0.03)


def test_a_scenario_in_frames_times_its_job_as_traffic_does_and_names_its_faults(cli):
    half = {"kind": "link_degrade", "link": "nic1--leaf0", "rate_fraction": 0.5}
    job = {"pattern": "send-next", "bytes": "50MB", "rank_count": 4}
    cli.write("s.json", {
        "fabric": TWO_LEAVES, "model": "frame", "transport": {"preset": "roce-pfc"}, "rounds": 8,
        "traffic": job, "faults": [{**half, "from_round": 4}, {
            "kind": "link_loss", "link": "nic9--leaf1", "loss_rate": 0.05, "from_round": 4}]})
    result = cli.json("run", "s.json")
    assert result["jobs"][0]["slowdown"] == about(2, 0.02)
    assert ("loss", ["nic9--leaf1"]) in [(found["kind"], found.get("links"))
                                         for found in result["findings"]]
    assert cli.json("run", "s.json") == result
    assert cli.json("campaign", "s.json", "--trials", 1)["trial_count"] == 1


def test_the_monitor_names_the_source_of_spreading_pauses(cli, root):
    result = cli.json("run", root / "scenarios/examples/pause-storm.json", "-o", "out")
    assert [found["links"] for found in result["findings"] if found["kind"] == "pfc"] == [
        ["nic0--leaf0"]]
    assert result["score"]["false_blames"] == []
    paused = {row["endpoint"] for row in cli.read_rows("out/counters.csv")
              if int(row["pause_received_count"]) > 0}
    assert paused - {"nic0"}


def test_the_flow_model_says_when_it_needs_frames(cli):
    assert "frame model" in pattern(cli, SWITCH, "incast", "1MB")["warnings"][0]
    for name, size in (("incast", "10KB"), ("all-to-all", "1MB"), ("all-reduce", "1GB")):
        assert pattern(cli, SWITCH, name, size)["warnings"] == []
    strict = cli.write("t.json", {"reordering": False})
    warning, = pattern(cli, "torus:dims=3x3", "pair", "1MB", "--transport", strict)["warnings"]
    assert "out of order" in warning


@pytest.mark.parametrize("keys, message", [
    ({"buffer": 1}, "t.json: unknown key 'buffer'"),
    ({"buffer_bytes": "9GB"}, "t.json: buffer_bytes: must be from"),
    ({"pfc": "maybe"}, "t.json: pfc:"),
    ({"ecn": {"min_bytes": "2MB"}}, "t.json: ecn: min_bytes is 2 MB, above the max_bytes"),
    ({"dcqcn": {"gain": 2}}, "t.json: dcqcn.gain:"),
    ({"dcqcn": {"gian": 1}}, "did you mean 'gain'"),
    ({"ecn": False}, "t.json: ecn: DCQCN needs ECN marks"),
    ({"recovery": "sack"}, "t.json: recovery:"),
    ({"pfc": False, "headroom_bytes": 1}, "t.json: headroom_bytes: has no effect without PFC"),
    ({"preset": "c2c", "pfc_alpha": 1}, "t.json: pfc_alpha: concerns a shared buffer"),
    ({"early_timeout_ms": 5000}, "t.json: early_timeout_ms: must not be above"),
    ([], "t.json: expected an object")])
def test_a_bad_transport_file_is_refused_with_its_key(cli, keys, message):
    assert message in cli.error("traffic", SWITCH, "--pattern", "pair", "--bytes", 1, *FRAMES,
                                "--transport", cli.write("t.json", keys))


@pytest.mark.parametrize("flags, message", [
    ("--transport roc", "did you mean 'roce'"),
    ("--model frame --sharing simgrid", "--sharing is a setting of the flow model"),
    ("--trace-link nic0--leaf0 --trace-out t.csv", "add --model frame"),
    ("--model frame --trace-link nic0--leaf0", "--trace-out"),
    ("--model frame --trace-link nic0--leaf9 --trace-out t.csv", "nic0--leaf9")])
def test_settings_that_do_not_go_together_are_refused(cli, flags, message):
    assert message in cli.error("traffic", SWITCH, "--pattern", "pair", "--bytes", 1,
                                *flags.split())
