"""Jobs beside the probes of `run`: what probes see of them, and what faults cost them."""

import pytest
from conftest import ROOT
from test_traffic import BARE, FORGIVING, MODELS, SWITCH, about

TRAINING = ROOT / "scenarios/examples/training-job.json"
# One message of 10 ms at 400 Gb/s.
PAIR = {"pattern": "pair", "bytes": "500MB", "dst": "nic1"}
HALF = {"kind": "link_degrade", "link": "nic1--leaf0", "rate_fraction": 0.5}


def run(cli, *args, **keys):
    scenario = {"fabric": SWITCH + BARE, "rounds": 4, "traffic": PAIR, **keys}
    return cli.json("run", cli.write("s.json", scenario), *args)


def slow_rounds(cli):
    return {int(row["round"]) for row in cli.read_rows("out/measurements.csv")
            if float(row["rtt_p99_ns"]) > 10_000}


@MODELS
def test_a_half_rate_link_slows_the_training_job_as_traffic_predicts(cli, model):
    fabric = "spine-leaf:leaves=8,spines=2,nics_per_leaf=8"
    cli.write("faults.json", [{**HALF, "link": "nic5--leaf0"}])
    healthy, slowed = (
        cli.json("traffic", fabric, "--workload", ROOT / "scenarios/workloads/3d-training.json",
                 "--sharing", model, *faults)["completion_ns"]
        for faults in ([], ["--faults", "faults.json"]))
    [job] = cli.json("run", TRAINING, "--set", f"sharing={model}", "-o", "out")["jobs"]
    assert slowed > 1.05 * healthy
    assert (job["healthy_iteration_ns"], job["iteration_ns"]) == about((healthy, slowed), 0.01)
    assert job["slowdown"] == about(slowed / healthy, 0.02)
    assert cli.read_json("out/run.json")["jobs"] == [job]


def test_probes_see_the_queues_of_the_training_job_in_every_round(cli):
    quiet = ["--set", "faults=[]", "--set", "noise=false", "-o", "out"]
    cli.run("run", TRAINING, *quiet)
    assert slow_rounds(cli) == set(range(20))
    cli.run("run", TRAINING, *quiet, "--set", "traffic=null")
    assert slow_rounds(cli) == set()


@pytest.mark.parametrize("seed", range(4))
def test_the_queues_of_a_healthy_training_job_are_not_called_faults(cli, seed):
    result = cli.json("run", TRAINING, "--set", "faults=[]", "--seed", seed)
    assert {finding["kind"] for finding in result["findings"]} <= {"congestion"}
    assert result["score"]["false_blames"] == []


@pytest.mark.parametrize("traffic", [
    PAIR, {"flows": "flows.csv"}, {"workload": "job.json"}])
def test_jobs_run_back_to_back(cli, traffic):
    cli.write("flows.csv", "src,dst,bytes,start_ns\nnic0,nic1,250MB,5000000\n")
    cli.write("job.json", {"phases": [{"name": "a", "pattern": "pair", "bytes": "250MB",
                                       "compute_ns": 5e6}]})
    [job] = run(cli, traffic=traffic)["jobs"]
    assert job["iteration_ns"] == about(1e7) and job["slowdown"] == 1
    assert job["iteration_count"] in (399, 400)


def test_a_job_takes_the_unit_of_its_htsim_file(cli):
    cli.write("f.cm", "Nodes 2\nConnections 1\n0->1 start 5000 size 250000000\n")
    for unit, iteration_ns in (("us", 1e7), ("ps", 5e6)):
        [job] = run(cli, traffic={"flows": "f.cm", "start_unit": unit})["jobs"]
        assert job["iteration_ns"] == about(iteration_ns)


@pytest.mark.parametrize("fault, slowdown, lost_count", [
    ({**HALF, "from_round": 1}, 2, 150),
    ({**HALF, "from_round": 1, "until_round": 2}, 2, 50),
    ({**HALF, "from_round": 3, "offset_ms": 999}, 2, 0),
    ({**HALF, "from_round": 4}, 1, 0),
    ({**HALF, "link": "nic5--leaf0"}, 1, 0),
    # Down for 1 s, and the routes take it back 0.5 s later: one iteration takes all that longer.
    ({"kind": "link_down", "link": "nic1--leaf0", "from_round": 1, "until_round": 2}, 151, 150),
    ({"kind": "host_slow", "node": "nic0", "extra_delay_ns": 1e7}, 2, 200)])
def test_the_slowdown_is_that_of_the_time_under_the_fault(cli, fault, slowdown, lost_count):
    [job] = run(cli, faults=[fault])["jobs"]
    assert job["slowdown"] == about(slowdown)
    assert job["longest_iteration_ns"] == about(slowdown * 1e7)
    assert abs(job["healthy_iteration_count"] - job["iteration_count"] - lost_count) <= 1


def test_the_iteration_that_takes_a_stall_counts_beside_those_after_it(cli):
    # Down from 1.005 s, with its route back at 2.505 s. Another fault lasts until 3 s.
    faults = [{"kind": "link_down", "link": "nic1--leaf0", "from_round": 1, "offset_ms": 5,
               "until_round": 2},
              {**HALF, "link": "nic5--leaf0", "from_round": 1, "offset_ms": 5, "until_round": 3}]
    [job] = run(cli, faults=faults)["jobs"]
    assert job["slowdown"] == about(200 / 50, 0.03)


@MODELS
def test_an_iteration_that_would_last_for_days_gets_no_time(cli, model):
    result = run(cli, sharing=model, traffic={**PAIR, "bytes": "100GB"},
                 faults=[{"kind": "link_loss", "link": "nic1--leaf0", "loss_rate": 0.9999999}])
    [job] = result["jobs"]
    assert (job["iteration_ns"], job["stalled"]) == (None, False)
    assert any("far beyond the last round" in warning for warning in result["warnings"])


def test_a_job_runs_late_in_the_longest_run(cli):
    [job] = run(cli, rounds=2000, round_interval_ms=3.6e6, packets_per_probe=1, noise=False,
                traffic={**PAIR, "from_round": 1999})["jobs"]
    assert job["iteration_count"] == about(360_000)


@pytest.mark.parametrize("bursts", [{}, {"burst_ms": 1}])
def test_a_job_counts_crc_errors_whether_loss_comes_in_bursts_or_not(cli, bursts):
    run(cli, "-o", "out", transport=FORGIVING,
        faults=[{"kind": "link_loss", "link": "nic1--leaf0", "loss_rate": 0.1, **bursts}])
    counted = sum(int(row["crc_error_count"]) for row in cli.read_rows("out/counters.csv"))
    assert counted == about(0.1 * 3.9 * 400e9 / (64 * 8), 0.2)


def test_a_job_longer_than_the_run_is_still_timed(cli):
    [job] = run(cli, traffic={**PAIR, "bytes": "500GB"}, faults=[{**HALF, "from_round": 2}])["jobs"]
    assert (job["healthy_iteration_ns"], job["iteration_ns"]) == about((10e9, 20e9))
    assert job["iteration_count"] == 0


def test_each_job_has_its_own_cost_and_none_for_its_neighbours(cli):
    traffic = [{"pattern": "send-next", "bytes": "500MB", "job_count": 2},
               {"pattern": "pair", "src": "nic4", "dst": "nic5", "rate_gbps": 400}]
    jobs = run(cli, traffic=traffic, faults=[{**HALF, "from_round": 1}])["jobs"]
    assert [job["name"] for job in jobs] == ["job0/send-next", "job1/send-next"]
    assert [job["slowdown"] for job in jobs] == about([2, 1])
    assert [job["healthy_iteration_ns"] for job in jobs] == about([1e7, 2e7])


@pytest.mark.parametrize("fault", [{"kind": "link_down"}, {"kind": "link_down", "until_round": 9},
                                   {"kind": "blackhole", "flow_fraction": 1}])
def test_a_job_that_hangs_is_said_to(cli, fault):
    flapping = {"kind": "link_flap", "link": "nic7--leaf0", "down_ms": 100, "up_ms": 100}
    result = run(cli, faults=[{**fault, "link": "nic1--leaf0", "from_round": 2}, flapping])
    [job] = result["jobs"]
    assert (job["stalled"], job["iteration_ns"], job["slowdown"]) == (True, None, None)
    assert job["iteration_count"] in (199, 200)
    assert any("stalled at the end of the run" in warning for warning in result["warnings"])


def test_a_slowdown_from_loss_comes_with_a_warning_in_runs_and_campaigns(cli):
    result = run(cli, fabric=SWITCH,
                 faults=[{"kind": "link_loss", "link": "nic1--leaf0", "loss_rate": 0.001}])
    # Of 122,070 frames, 122 are lost. So is one in 500 of their NAKs or second copies, or the last
    # frame, and each of those waits 4.295 s. An iteration takes 10.2 ms.
    assert result["jobs"][0]["slowdown"] == about(1 + (122 / 500 + 0.001) * 4295 / 10.2, 0.01)
    [warning] = result["warnings"]
    assert "go-back-N" in warning and warning in cli.run("run", "s.json").stderr
    assert cli.json("campaign", "s.json", "--trials", 2)["warnings"] == [f"in 2 trials: {warning}"]


def test_truth_has_the_rounds_of_congestion_and_findings_are_scored_by_them(cli):
    incast = {"pattern": "incast", "dst": "nic0"}
    run(cli, "-o", "out", rounds=12, noise=False, traffic=[
        {**incast, "from_round": 2, "until_round": 4}, {**incast, "from_round": 9}])
    assert cli.read_json("out/truth.json")["congestion"] == [
        {"link": "nic0--leaf0", "from_round": 2, "until_round": 4, "ends": ["nic0", "leaf0"]},
        {"link": "nic0--leaf0", "from_round": 9, "until_round": 12, "ends": ["nic0", "leaf0"]}]
    assert slow_rounds(cli) == {2, 3, 9, 10, 11}
    for first, last, blames in ((3, 5, []), (4, 8, ["nic0--leaf0"]), (0, 1, ["nic0--leaf0"])):
        cli.write("d.json", {"findings": [{"kind": "congestion", "links": ["nic0--leaf0"],
                                           "first_round": first, "last_round": last,
                                           "open": False}]})
        score = cli.json("score", "--truth", "out/truth.json", "--diagnosis", "d.json")
        assert score["false_blames"] == blames


def test_a_tolerance_that_would_be_ignored_is_refused(cli):
    path = cli.write("s.json", {"fabric": SWITCH, "sharing": "simgrid", "tolerance": 0.1})
    assert "s.json: tolerance: sharing simgrid is always exact" in cli.error("run", path)
