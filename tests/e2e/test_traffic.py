"""`traffic`: times against arithmetic and oracles, faults, files and refusals."""

import math
import random

import pytest
from flow_oracle import finish_times_ns

LEAVES = "spine-leaf:leaves=4,spines=2,nics_per_leaf=4"
SWITCH = "spine-leaf:leaves=1,spines=0,nics_per_leaf=8"
# No latency and no framing: 1 MB takes 20 us at 400 Gb/s, and pipelining next to nothing.
BARE = (",mac_latency_ns=0,serdes_latency_ns=0,wire_latency_ns=0,switch_latency_ns=0,"
        "frame_overhead_bytes=0,mtu_bytes=64")
# With these, loss costs the lost frames and one timeout of a microsecond.
FORGIVING = {"recovery": "selective", "ack_timeout_ms": 0.001, "retry_count": 1000}
MODELS = pytest.mark.parametrize("model", ["fast", "simgrid"])


def about(value, tolerance=1e-3):
    return pytest.approx(value, rel=tolerance)


def pattern(cli, fabric, name, size, *more, code=0):
    return cli.json("traffic", fabric, "--pattern", name, "--bytes", size, *more, code=code)


def flows_out(cli, *args, code=0):
    cli.run("traffic", *args, "--flows-out", "out.csv", code=code)
    return cli.read_rows("out.csv")


def write_flows(cli, flows):
    rows = "".join(",".join(map(str, flow)) + "\n" for flow in flows)
    return cli.write("flows.csv", "src,dst,bytes,start_ns\n" + rows)


def random_flows(names, count, span_ns, smallest=1e5):
    draw = random.Random(1)
    return [(*draw.sample(names, 2), int(smallest * (1e8 / smallest) ** draw.random()),
             draw.randrange(span_ns)) for _ in range(count)]


def durations(rows):
    return [float(row["finish_ns"]) - float(row["start_ns"]) for row in rows]


@MODELS
@pytest.mark.parametrize("frames", [1, 9, 100_000])
def test_a_lone_flow_follows_the_formula(cli, model, frames):
    result = pattern(cli, LEAVES, "pair", frames * 4096, "--sharing", model)
    expected = (frames + 3) * (4096 + 82) * 8 / 400 + 4 * 190 + 3 * 1000
    assert result["completion_ns"] == about(expected, 1e-6)
    assert result["bound_ns"] == about(expected, 1e-6)


def test_nine_frames_over_eight_ports_take_two_frame_times(cli):
    links = [{"a": "a", "b": "b", "rate_gbps": 400, "latency_ns": 0} for _ in range(8)]
    cli.write("eight.json", {"nodes": [{"name": name, "kind": "endpoint"} for name in "ab"],
                             "links": links, "routing": {"kind": "shortest-path", "spray": True}})
    for frames, frame_times in ((1, 1), (8, 1), (9, 2), (16, 2), (800_001, 100_001)):
        result = pattern(cli, "eight.json", "pair", frames * 4096)
        assert result["completion_ns"] == about(frame_times * 83.56, 1e-6)


@MODELS
@pytest.mark.parametrize("name, algorithm, megabytes, flow_count", [
    ("incast", None, 7 * 8, 7), ("all-to-all", None, 7 * 8, 56), ("permutation", None, 8, 8),
    ("send-next", None, 8, 8), ("all-reduce", "ring", 14, 112), ("all-gather", "ring", 7, 56),
    ("reduce-scatter", "halving-doubling", 7, 24), ("all-reduce", "direct", 14, 112)])
def test_patterns_on_one_switch_match_closed_forms(cli, model, name, algorithm, megabytes,
                                                   flow_count):
    more = ["--algorithm", algorithm] if algorithm else []
    result = pattern(cli, SWITCH + BARE, name, "8MB", "--sharing", model, *more)
    assert result["completion_ns"] == about(megabytes * 20_000)
    assert result["flow_count"] == flow_count
    assert result["completion_ns"] * 0.999 < result["bound_ns"] <= result["completion_ns"]


def test_auto_suits_the_fabric_and_is_never_beaten(cli):
    torus = pattern(cli, "torus:dims=4x4x4" + BARE, "all-reduce", "64MB")
    assert torus["algorithm"] == "per-dimension"
    assert torus["busbw_gbytes_per_s"] == about(6 * 50)
    servers = "spine-leaf:leaves=6,spines=4,nics_per_leaf=3,rails=6,scale_up_gbps=3200"
    assert pattern(cli, servers, "all-reduce", "1GiB")["algorithm"] == "rail-tree"
    for size in ("1KiB", "1MiB", "1GiB"):
        times = [pattern(cli, "fat-tree:k=8", "all-reduce", size, "--algorithm", name)
                 ["completion_ns"] for name in ("auto", "ring", "tree", "halving-doubling")]
        assert times[0] <= 1.01 * min(times)


def test_the_models_agree_on_random_flows(cli):
    write_flows(cli, random_flows([f"nic{i}" for i in range(16)], 500, 12_000_000))
    stock, exact, fast = (
        durations(flows_out(cli, LEAVES, "--flows", "flows.csv", *options))
        for options in (["--sharing", "simgrid"], ["--tolerance", "0"], []))
    assert exact == about(stock, 1e-4)
    assert sum(abs(a / b - 1) > 0.02 for a, b in zip(fast, exact)) <= 5


@MODELS
@pytest.mark.parametrize("fabric", ["torus:dims=4x3x2,routing=spray", LEAVES + ",routing=spray",
                                    "hammingmesh:board=2x2,grid=3x2"])
def test_sprayed_flows_match_the_exact_oracle(cli, model, fabric):
    topology = cli.json("topo", "export", fabric + BARE)
    names = [node["name"] for node in topology["nodes"] if node["kind"] == "endpoint"]
    flows = random_flows(names, 60, 1_000_000, smallest=1e7)
    rows = flows_out(cli, fabric + BARE, "--flows", write_flows(cli, flows), "--sharing", model,
                     "--tolerance", "0")
    expected = [end - flow[3] for end, flow in zip(finish_times_ns(topology, flows), flows)]
    assert durations(rows) == about(expected, 2e-4)


def test_planes_share_a_flow_and_rails_relay_through_the_server(cli):
    assert pattern(cli, SWITCH + ",planes=4" + BARE, "pair", "4MB")["completion_ns"] == about(2e4)
    rails = "spine-leaf:leaves=2,spines=0,nics_per_leaf=2,rails=2"
    across = ["--pattern", "pair", "--bytes", "1MB", "--src", "nic0", "--dst", "nic3"]
    assert "no route" in cli.run("traffic", rails, *across, code=3).stderr
    [row] = flows_out(cli, rails + ",scale_up_gbps=3200", *across)
    assert row["path"] == "nic0--scaleup0;nic2--scaleup0;nic2--leaf1;nic3--leaf1"
    inside = pattern(cli, rails + ",scale_up_gbps=3200" + BARE, "pair", "8MB", "--dst", "nic2")
    assert inside["completion_ns"] == about(20_000)


def test_links_that_hold_one_port_share_it(cli):
    links = [{"a": "a", "b": to, "a_port": "0", "rate_gbps": 400} for to in "bc"]
    cli.write("y.json", {"nodes": [{"name": n, "kind": "endpoint"} for n in "abc"], "links": links})
    write_flows(cli, [("a", "b", 4096_000, 0), ("a", "c", 4096_000, 0)])
    result = cli.json("traffic", "y.json", "--flows", "flows.csv")
    assert result["completion_ns"] == about(2000 * 83.56 + 190)
    assert result["busiest_links"][0]["port"] == "a:0"


@MODELS
@pytest.mark.parametrize("fault, expected_us", [
    ({"kind": "link_degrade", "rate_fraction": 0.25}, 50 + 150 * 4),
    ({"kind": "link_degrade", "rate_fraction": 0.5, "end_ns": 150_000}, 250),
    ({"kind": "link_down", "end_ns": 400_000}, 550),
    ({"kind": "link_flap", "down_ms": 1, "up_ms": 1}, 1200),
    ({"kind": "link_loss", "loss_rate": 0.25}, 251),
    ({"kind": "link_delay", "extra_delay_ns": 30_000}, 230),
    ({"kind": "congestion", "flow_count": 3}, 50 + 150 * 4)])
def test_faults_act_mid_flow(cli, model, fault, expected_us):
    cli.write("faults.json", [{"link": "nic0--leaf0", "start_ns": 50_000, **fault}])
    result = pattern(cli, SWITCH + BARE, "pair", "10MB", "--faults", "faults.json",
                     "--sharing", model, "--transport", cli.write("t.json", FORGIVING))
    assert result["completion_ns"] == about(expected_us * 1000)


@MODELS
def test_a_slow_host_holds_up_every_step_and_an_agent_none(cli, model):
    cli.write("faults.json", [{"kind": "host_slow", "node": "nic3", "extra_delay_ns": 5000},
                              {"kind": "agent_restart", "node": "nic4"}])
    result = pattern(cli, SWITCH + BARE, "all-reduce", "8MB", "--algorithm", "ring",
                     "--faults", "faults.json", "--sharing", model)
    assert result["completion_ns"] == about(14 * (20_000 + 5000))
    assert ["agent_restart" in warning for warning in result["warnings"]] == [True]


@MODELS
@pytest.mark.parametrize("kind, dst, slowdown", [
    ("endpoint_loss", "node1", 2), ("endpoint_loss", "node2", 1),
    ("switch_loss", "node1", 1), ("switch_loss", "node2", 2)])
def test_an_endpoint_that_forwards_loses_only_the_frames_of_its_fault(cli, model, kind, dst,
                                                                      slowdown):
    cli.write("faults.json", [{"kind": kind, "node": "node1", "loss_rate": 0.5}])
    result = pattern(cli, "torus:dims=8,routing=ecmp" + BARE, "pair", "10MB", "--dst", dst,
                     "--faults", "faults.json", "--sharing", model,
                     "--transport", cli.write("t.json", FORGIVING))
    assert result["completion_ns"] == about(slowdown * 200_000, 0.005)


def test_a_blackhole_stalls_the_flows_that_it_swallows(cli):
    cli.write("faults.json", [{"kind": "blackhole", "link": "nic0--leaf0", "flow_fraction": 1}])
    result = pattern(cli, SWITCH, "send-next", "1MB", "--faults", "faults.json", code=3)
    assert [(flow["src"], flow["cause"], flow["link"]) for flow in result["unfinished"]] == [
        ("nic0", "blackhole", "nic0--leaf0"), ("nic7", "blackhole", "nic0--leaf0")]


@pytest.mark.parametrize("times, stall_ms", [
    # Too short for routing: the flow needs ten spells of 20 ms, and waits before each.
    ({"down_ms": 30, "up_ms": 20}, 10 * 30),
    # Routing leaves the link after 10 ms, and takes it back for the last 10 ms of each spell.
    ({"down_ms": 80, "up_ms": 20, "reconvergence_ms": 10}, 3 * 10),
    # As in a scenario: down for a second, of which routing takes half to go around it.
    ({}, 500)])
def test_routes_follow_a_flapping_link_only_where_it_stays_down(cli, times, stall_ms):
    cli.write("faults.json", [{"kind": "link_flap", "link": "leaf0--spine1", **times}])
    result = pattern(cli, LEAVES + BARE + ",routing=spray", "pair", "9.99GB",
                     "--faults", "faults.json")
    assert result["completion_ns"] == about((199.8 + stall_ms) * 1e6)
    assert "ACK timeout" in result["warnings"][0]


@pytest.mark.parametrize("fault", [
    {"kind": "link_degrade", "rate_fraction": 0.2}, {"kind": "link_loss", "loss_rate": 0.8},
    {"kind": "pfc_storm", "pause_fraction": 0.8}, {"kind": "congestion", "flow_count": 4},
    {"kind": "link_flap", "down_ms": 4, "up_ms": 1}])
def test_the_bottleneck_is_the_link_that_a_fault_slows(cli, fault):
    sprayed = [LEAVES + BARE + ",routing=spray", "pair", "1GB"]
    assert pattern(cli, *sprayed)["bottleneck"] == "nic0--leaf0"
    cli.write("faults.json", [{"link": "leaf3--spine1", **fault}])
    result = pattern(cli, *sprayed, "--faults", "faults.json",
                     "--transport", cli.write("t.json", FORGIVING))
    assert result["bottleneck"] == "leaf3--spine1"
    assert 0.89 < result["busiest_links"][0]["utilization"] <= 1
    assert result["busiest_links"][0]["wire_bytes"] == about(0.5e9)
    assert result["bound_ns"] <= result["completion_ns"]


def test_the_bound_rises_only_with_a_fault_that_was_there_all_along(cli):
    degraded = {"kind": "link_degrade", "link": "nic0--leaf0", "rate_fraction": 0.5}
    for start_ns, bound_ns in ((0, 400_000), (1000, 200_000)):
        cli.write("faults.json", [{**degraded, "start_ns": start_ns}])
        result = pattern(cli, SWITCH + BARE, "pair", "10MB", "--faults", "faults.json")
        assert result["bound_ns"] == about(bound_ns)


@MODELS
def test_a_flow_moves_to_another_spine_when_routes_converge(cli, model):
    pair = [LEAVES + BARE, "--pattern", "pair", "--bytes", "10MB", "--sharing", model]
    uplink = flows_out(cli, *pair)[0]["path"].split(";")[1]
    cli.write("faults.json", {"faults": [
        {"kind": "link_down", "link": uplink, "start_ns": 50_000, "reconvergence_ms": 0.1}]})
    [row] = flows_out(cli, *pair, "--faults", "faults.json")
    assert float(row["finish_ns"]) == about(300_000) and uplink not in row["path"]
    assert durations(flows_out(cli, *pair, "--fail", uplink)) == about([200_000])


def test_flows_that_cannot_finish_are_reported_with_their_cause(cli):
    cut_off = pattern(cli, SWITCH, "all-reduce", "1MB", "--fail", "nic3", code=3)
    assert cut_off["completion_ns"] is None
    assert (cut_off["stalled_count"], cut_off["unfinished_count"]) == (2, 112 - 6)
    assert {flow["cause"] for flow in cut_off["unfinished"]} == {"no_route"}

    link = cli.json("topo", "paths", "sg2262-cube", "chip0", "chip1")["paths"][0][0]
    static = pattern(cli, "sg2262-cube", "pair", "1MB", "--dst", "chip1", "--fail", link, code=3)
    assert static["unfinished"] == [
        {"src": "chip0", "dst": "chip1", "bytes": 1_000_000, "cause": "link_down", "link": link}]

    cli.write("faults.json", [
        {"kind": "link_flap", "link": "nic5--leaf0", "down_ms": 1, "up_ms": 1},
        {"kind": "link_loss", "link": "nic0--leaf0", "loss_rate": 1}])
    [row] = flows_out(cli, SWITCH, "--pattern", "pair", "--bytes", 1, "--faults", "faults.json",
                      code=3)
    assert row["finish_ns"] == ""


@pytest.mark.parametrize("more", [[], ["--faults", "faults.json"],
                                  ["--job-count", "2", "--placement", "random"]])
def test_skipping_repeated_steps_changes_nothing(cli, more):
    cli.write("faults.json", [{"kind": "link_degrade", "link": "nic1--leaf0", "start_ns": 9e6,
                               "end_ns": 2e7}])
    ring = ["spine-leaf:leaves=16,spines=4,nics_per_leaf=16", "all-reduce", "1GiB",
            "--algorithm", "ring", *more]
    skipped, full = pattern(cli, *ring), pattern(cli, *ring, "--flows-out", "out.csv")
    assert skipped["simulated_flow_count"] < full["simulated_flow_count"] / 4
    assert skipped["completion_ns"] == about(full["completion_ns"], 1e-2 if len(more) > 2 else 1e-9)
    assert skipped["flow_count"] == full["simulated_flow_count"]


def test_placement_decides_what_crosses_the_spine(cli):
    thin = "spine-leaf:leaves=2,spines=1,nics_per_leaf=4" + BARE
    cli.write("hosts.txt", "# a ring across leaves\nnic0\nnic4\r\nnic1\nnic5\n")
    for placement, expected_ns in (("linear", 2e4), ("spread", 8e4), ("hosts.txt", 4e4)):
        result = pattern(cli, thin, "send-next", "1MB", "--placement", placement)
        assert result["completion_ns"] == about(expected_ns)


def test_a_size_sweep_prints_nccl_tests_columns(cli):
    sweep = ["--algorithm", "ring", "--max-bytes", "64MB", "--step-factor", "8"]
    rows = pattern(cli, SWITCH + BARE, "all-reduce", "1MB", *sweep)["sizes"]
    assert [row["bytes"] for row in rows] == [10**6, 8 * 10**6, 64 * 10**6]
    assert rows[-1]["algbw_gbytes_per_s"] == about(50 * 8 / 14)
    assert rows[-1]["busbw_gbytes_per_s"] == about(50)
    text = cli.run("traffic", SWITCH, "--pattern", "all-reduce", "--bytes", "1MB", *sweep).stdout
    assert "algbw (GB/s)" in text and "busbw (GB/s)" in text


def test_a_workload_runs_groups_waits_compute_and_matrices(cli):
    cli.write("uneven.csv", "src,dst,bytes\n0,3,2MB\n1,3,1MB\n")
    cli.write("square.csv", "9,1MB\n3MB,0\n")
    cli.write("job.json", {
        "groups": [{"name": "tp", "size": 2}, {"name": "ep"}],
        "phases": [
            {"name": "last", "matrix": "square.csv", "group": "tp", "after": ["think", "first"]},
            {"name": "first", "pattern": "all-to-all", "group": "ep", "bytes": "1MB",
             "repeat_count": 2},
            {"name": "uneven", "matrix": "uneven.csv", "group": "ep", "after": "first",
             "compute_ns": 5000},
            {"name": "think", "compute_ns": 200_000, "after": ["uneven"]}]})
    result = cli.json("traffic", SWITCH + BARE, "--workload", "job.json")
    assert [phase["time_ns"] for phase in result["phases"]] == about([6e4, 12e4, 6e4, 0])
    assert result["completion_ns"] == about(445_000) and result["bound_ns"] == about(445_000)
    rows = flows_out(cli, SWITCH, "--workload", "job.json")
    assert {(row["src"], row["dst"]) for row in rows if row["phase"] == "uneven"} == {
        ("nic0", "nic6"), ("nic2", "nic6"), ("nic1", "nic7"), ("nic3", "nic7")}


def test_the_shipped_workloads_run_side_by_side(cli, root):
    result = cli.json("traffic", "fat-tree:endpoints=512",
                      "--workload", root / "scenarios/workloads/moe-inference.json",
                      "--workload", root / "scenarios/workloads/3d-training.json")
    assert result["rank_count"] == 512 and result["bound_ns"] <= result["completion_ns"]
    assert [phase["name"] for phase in result["phases"]][3:5] == ["job0/gather", "job1/forward"]


def test_htsim_triggers_chain_flows(cli):
    cli.write("chain.cm", """Nodes 8\nConnections 5\nTriggers 2
0->1 id 1 start 10000000 size 1000000 send_done_trigger 7
2->3 id 2 start 0 size 3000000 recv_done_trigger 7
4->5 id 3 trigger 7 size 1000000 send_done_trigger 8
5->6 id 4 trigger 8 size 1000000 send_done_trigger 8
6->7 id 5 trigger 8 size 1000000
trigger id 7 barrier count 2\ntrigger id 8 multishot\n""")
    rows = flows_out(cli, SWITCH + BARE, "--flows", "chain.cm")
    assert [float(row["finish_ns"]) for row in rows] == about([3e4, 6e4, 8e4, 10e4, 12e4])


def test_an_htsim_start_in_doubt_is_asked_for(cli):
    text = "Nodes 4\nConnections 2\n0->1 start 0 size 1000\n2->3 start 40 size 1000\n"
    cli.write("f.cm", text)
    assert "--start-unit" in cli.error("traffic", SWITCH, "--flows", "f.cm")

    def start_ns(*options):
        return float(flows_out(cli, SWITCH + BARE, "--flows", "f.cm", *options)[1]["start_ns"])

    assert (start_ns("--start-unit", "us"), start_ns("--start-unit", "ps")) == (40e3, 0.04)
    cli.write("f.cm", "# start-unit us\n" + text.replace("40", "0.5"))
    assert start_ns() == 500
    assert "f.cm:1: another unit" in cli.error("traffic", SWITCH, "--flows", "f.cm",
                                               "--start-unit", "ps")
    cli.write("f.cm", text.replace("40", "4000000"))
    assert "took 'start' for picoseconds" in cli.run("traffic", SWITCH, "--flows", "f.cm").stderr
    assert start_ns() == 4000


def test_ultra_ethernet_messages_share_their_connection_and_start_in_microseconds(cli):
    lines = [f"0->15 id 1 msg {f'{n} ' if n % 2 else ''}start {n} size 1000" for n in range(16)]
    lines += [f"0->15 id {n} start {n} size 1000 msg" for n in range(16, 32)]
    rows = flows_out(cli, "fat-tree:k=4", "--flows", cli.write("f.cm", "\n".join(lines)))
    assert [float(row["start_ns"]) for row in rows] == [1000 * n for n in range(32)]
    paths = [row["path"] for row in rows]
    assert len(set(paths[:16])) == 1 < len(set(paths[16:]))


def test_hpcc_flows_name_the_nodes_of_their_topology(cli):
    cli.write("t.txt", "3 1 2\n0\n1 0 400Gbps 1us 0\n2 0 400Gbps 1us 0\n")
    cli.write("f.txt", "2\n2 1 3 100 5000 2\n1 2 3 100 7000 2.001\n\nFirst line: flows\n")
    rows = flows_out(cli, "t.txt", "--flows", "f.txt")
    assert [(row["src"], row["dst"], row["bytes"], float(row["start_ns"])) for row in rows] == [
        ("node2", "node1", "5000", 2e9), ("node1", "node2", "7000", 2.001e9)]
    assert flows_out(cli, SWITCH, "--flows", "f.txt")[0]["src"] == "nic2"
    cli.write("f.txt", "1\n2 1 3 100 5000 2\n1 2 3 100 7000 2\n")
    done = cli.run("traffic", "t.txt", "--flows", "f.txt")
    assert "f.txt:3: left out 1 flow" in done.stderr
    for text, cause in (("1\n0 1 3 100 5000 2\n", "f.txt:2: node 0 is a switch"),
                        ("2\n2 1 3 100 5000 2\n", "says 2 flows, but the file lists 1"),
                        ("1\n2 1 3 100 5000\n", "f.txt:2: a flow is written as")):
        assert cause in cli.error("traffic", "t.txt", "--flows", cli.write("f.txt", text))


def test_public_htsim_files_load(cli, samples):
    for name, count in (("bidir", 2), ("outcast_incast", 21), ("perm_16n_16c_2MB", 16)):
        result = cli.json("traffic", "fat-tree:k=8", "--flows", samples / f"htsim/{name}.cm")
        assert result["flow_count"] == count


def test_written_flows_replay_and_a_seed_repeats(cli):
    args = [LEAVES, "--pattern", "permutation", "--bytes", "1MB", "--seed", "7"]
    first = flows_out(cli, *args)
    assert first == flows_out(cli, *args) != flows_out(cli, *args[:-1], "8")
    flows_out(cli, *args)
    assert flows_out(cli, LEAVES, "--flows", "out.csv", "--seed", "7") == first
    result = cli.json("traffic", *args)
    assert result["flow_p50_ns"] == about(sorted(durations(first))[math.ceil(len(first) / 2) - 1])


PHASE = {"name": "a", "pattern": "incast", "bytes": 1}


@pytest.mark.parametrize("args, content, message", [
    ("", None, "exactly one of --pattern"),
    ("--pattern incats --bytes 1", None, "did you mean 'incast'"),
    ("--pattern pair", None, "needs --bytes"),
    ("--pattern pair --bytes 0", None, "from 1 byte"),
    ("--pattern pair --bytes 1 --src 2 --dst nic2", None, "two different"),
    ("--pattern incast --bytes 1 --algorithm ring", None, "--algorithm applies only"),
    ("--pattern all-reduce --bytes 1 --algorithm per-dimension", None, "fill a grid"),
    ("--pattern all-gather --bytes 1 --algorithm tree", None, "use halving-doubling"),
    ("--pattern incast --bytes 1 --ranks 17", None, "do not fit on 16"),
    ("--pattern incast --bytes 1 --job-count 3", None, "use 15 ranks"),
    ("--pattern incast --bytes 1 --sharing simgrid --tolerance 0.1", None, "always exact"),
    ("--flows f", "src,dst,bytes\nnic0,nic99,1\n", "f:2: column 'dst'"),
    ("--flows f", "src;dst;bytes\n0;1;2.000\n", "point between thousands"),
    ("--flows f", "src,dst,bytes\n", "holds no flows"),
    ("--flows f", "Nodes 16\nConnections 2\n0->1 start 0 size 5\n", "says 2 connections"),
    ("--flows f", "Nodes 16\n0->1 start 0 size\n", "f:2: 'size' must be"),
    ("--flows f", "Nodes 128\n", "for 128 nodes"),
    ("--workload f", {"phases": [{**PHASE, "after": ["a"]}]}, "in a cycle"),
    ("--workload f", {"phases": [{**PHASE, "group": "tp"}]}, "phases[0].group"),
    ("--workload f", {"phases": [{**PHASE, "algorithm": "ring"}]}, "algorithm"),
    ("--workload f", {"groups": [{"name": "g", "size": 17}], "phases": [PHASE]}, "room for 16"),
    ("--pattern pair --bytes 1 --faults f", [{"kind": "host_slow"}], "'node' is missing")])
def test_bad_input_is_refused_and_spares_the_output(cli, args, content, message):
    if content is not None:
        cli.write("f", content)
    kept = cli.write("out.csv", "kept")
    assert message in cli.error("traffic", LEAVES, *args.split(), "--flows-out", kept)
    assert kept.read_text() == "kept"


def test_absurd_sizes_are_refused(cli):
    assert "fewer ranks" in cli.error("traffic", "fat-tree:endpoints=8192", "--pattern",
                                      "all-to-all", "--bytes", "1")
    assert "50 days" in cli.error("traffic", SWITCH + ",rate_gbps=0.01", "--pattern", "incast",
                                  "--bytes", "1000TB")


def test_a_phases_bottleneck_is_the_link_that_its_groups_share(cli):
    cli.write("job.json", {"groups": [{"name": "within", "size": 4}, {"name": "across", "size": 2}],
                           "phases": [{"name": "send", "pattern": "pair", "group": "across",
                                       "bytes": "10MB"}]})
    result = cli.json("traffic", "spine-leaf:leaves=2,spines=1,nics_per_leaf=4,uplink_gbps=800",
                      "--workload", "job.json")
    # A NIC carries one of the four flows, and an uplink all of them at only twice the rate.
    assert result["phases"][0]["bottleneck"] == "leaf0--spine0"
