"""`campaign`: its totals, sweeps and solvers, and that no way of running it changes them."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import time

import pytest

SCENARIO = {"fabric": "spine-leaf:leaves=4,spines=2,nics_per_leaf=4", "rounds": 4, "seed": 100,
            "random_faults": {"kind": "link_loss", "count": 2, "loss_rate": [0.0001, 0.1],
                              "from_round": 1}}
COMMAND = ["campaign", "s.json", "--trials", "12"]


@pytest.fixture(autouse=True)
def scenario(cli):
    cli.write("s.json", SCENARIO)


def results(cli, folder):
    return [(cli.folder / folder / name).read_text() for name in ("campaign.json", "trials.csv")]


def single_run(cli, command=COMMAND):
    cli.run(*command, "-j", 1, "-o", "single")
    return results(cli, "single")


def kept_trials(cli, folder):
    return {path: path.stat().st_mtime_ns for path in (cli.folder / folder).glob("trials/*/*.json")}


def test_totals_pool_the_rows_and_a_miss_replays(cli):
    result = cli.json(*COMMAND, "-o", "out")
    rows = cli.read_rows("out/trials.csv")
    assert [int(row["seed"]) for row in rows] == list(range(100, 112))
    found, right, blames = (sum(int(row[key]) for row in rows)
                            for key in ("found_count", "right_blame_count", "blame_count"))
    assert (result["trial_count"], result["fault_count"]) == (12, 24)
    assert (result["recall"], result["precision"]) == (found / 24, right / blames)
    assert 0 < result["recall_interval"][0] < result["recall"] < result["recall_interval"][1] < 1
    assert result["detection_curve"][-1]["recall"] == result["recall"]
    bins = result["kinds"][0]["severities"]
    assert sum(size["fault_count"] for size in bins) == 24
    assert (bins[0]["recall"], bins[-1]["recall"]) == (0, 1)

    miss = result["misses"][0]
    replayed = cli.json(*shlex.split(miss["replay"])[1:])["score"]
    missed = [fault["link"] for fault in replayed["faults"] if not fault["found"]]
    assert missed and missed == [text.split()[2] for text in miss["missed"]]


def test_sweeps_run_every_combination_on_the_same_seeds(cli):
    result = cli.json("campaign", "s.json", "--trials", 2, "--seed", 5, "-o", "out",
                      "--sweep", "random_faults.loss_rate=1e-7,[0.1,0.2]",
                      "--sweep", "fabric.leaves=3,5")
    assert [(*point["sweep"].values(), point["recall"]) for point in result["points"]] == [
        ("1e-7", "3", 0), ("1e-7", "5", 0), ("[0.1,0.2]", "3", 1), ("[0.1,0.2]", "5", 1)]
    rows = cli.read_rows("out/trials.csv")
    assert [row["seed"] for row in rows] == ["5", "6"] * 4
    replayed = cli.json(*shlex.split(rows[-1]["replay"])[1:])
    assert replayed["packet_count"] == int(rows[-1]["packet_count"])


def test_a_users_solver_is_scored_on_the_same_measurements(cli):
    ours = cli.json(*COMMAND, "--solver", f"{cli.program} diagnose --json")
    assert ours["kinds"] == ours["builtin"]["kinds"]
    cli.write("blame_all.py", """import json, os, sys
plan = json.load(open(sys.argv[2]))
assert "truth.json" not in os.listdir(os.path.dirname(sys.argv[2]))
assert all(probe.get("role") != "follow_up" for probe in plan["probes"])
links = [link["name"] for link in plan["topology"]["links"]]
print(json.dumps({"findings": [{"kind": "loss", "links": links}]}))""")
    theirs = cli.json(*COMMAND, "--solver", f"{sys.executable} blame_all.py")
    assert (theirs["precision"], theirs["recall"]) == (2 / 24, 1)
    assert theirs["builtin"] == ours["builtin"]


@pytest.mark.parametrize("args, words", [
    (["--solver", "./absent"], "absent"), (["--solver", "true"], "printed nothing"),
    (["--solver", "echo"], "the output of"), (["--sweep", "rounds=4,0"], "rounds"),
    (["--sweep", "rounds=4,"], "empty value"), (["--sweep", "seed=1,2"], "--seed"),
    (["--sweep", "rounds=1", "--sweep", "rounds=2"], "twice"),
    (["--shard", "2/2"], "count from 0"), (["--shard", "0/2"], "-o DIR")])
def test_bad_options_are_refused(cli, args, words):
    assert words in cli.error(*COMMAND, *args)


def test_a_killed_campaign_resumes_to_the_same_bytes(cli):
    command = [*COMMAND[:-1], "60"]
    with subprocess.Popen([cli.program, *command, "-j", "1", "-o", "out"], cwd=cli.folder) as run:
        deadline = time.monotonic() + 60
        while len(kept_trials(cli, "out")) < 3 and time.monotonic() < deadline:
            time.sleep(0.001)
        run.kill()
    before = kept_trials(cli, "out")
    assert 3 <= len(before) < 60
    assert "resuming" in cli.run(*command, "-j", 2, "-o", "out").stderr
    assert before.items() <= kept_trials(cli, "out").items()
    assert results(cli, "out") == single_run(cli, command)


def test_a_changed_scenario_takes_over_no_old_trials(cli):
    cli.run(*COMMAND, "-o", "out")
    cli.write("s.json", {**SCENARIO, "rounds": 3})
    cli.run(*COMMAND, "-o", "out")
    assert results(cli, "out") == single_run(cli)


def test_the_last_shard_to_finish_reports_what_a_single_run_does(cli, monkeypatch):
    expected = single_run(cli)
    assert cli.run(*COMMAND, "-o", "out", "--shard", "2/3").stdout == ""
    assert len(kept_trials(cli, "out")) == 4
    for name, value in {"COUNT": 3, "MIN": 1, "MAX": 3, "ID": 1}.items():
        monkeypatch.setenv(f"SLURM_ARRAY_TASK_{name}", str(value))
    assert cli.run(*COMMAND, "-o", "out").stdout == ""
    monkeypatch.setenv("SLURM_ARRAY_TASK_ID", "2")
    assert cli.run(*COMMAND, "-o", "out", "--json").stdout == expected[0]
    assert results(cli, "out") == expected


def test_the_first_task_of_srun_finishes_the_work_of_a_dead_one(cli, monkeypatch):
    expected = single_run(cli)
    monkeypatch.setenv("SLURM_STEP_NUM_TASKS", "3")
    monkeypatch.setenv("SLURM_PROCID", "1")
    assert cli.run(*COMMAND, "-o", "out").stdout == ""
    assert len(kept_trials(cli, "out")) == 4
    monkeypatch.setenv("SLURM_PROCID", "0")
    cli.run(*COMMAND, "-o", "out")
    assert results(cli, "out") == expected


@pytest.mark.skipif(not shutil.which("mpirun.openmpi"), reason="Open MPI is not installed")
def test_mpirun_prints_one_result_that_equals_a_single_runs(cli):
    done = subprocess.run(
        ["mpirun.openmpi", "--oversubscribe", "--mca", "oob_tcp_if_include", "lo", "-n", "3",
         cli.program, *COMMAND, "-o", "out", "--json"],
        cwd=cli.folder, text=True, capture_output=True, timeout=120, check=True,
        env={**os.environ, "OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"})
    assert json.loads(done.stdout)["trial_count"] == 12
    assert results(cli, "out") == single_run(cli)


@pytest.mark.skipif(not shutil.which("srun") or os.geteuid() != 0,
                    reason="needs slurmctld, slurmd and slurm-client, and root for namespaces")
def test_srun_on_two_nodes_prints_one_result_that_equals_a_single_runs(cli, root):
    done = subprocess.run(
        ["unshare", "--net", "--uts", "--pid", "--fork", "--kill-child", "--mount-proc",
         root / "tests/e2e/slurm_cluster.sh", "srun", "-N", "2", "-n", "4",
         cli.program, *COMMAND, "-o", "out", "--json"],
        cwd=cli.folder, text=True, capture_output=True, timeout=120, check=True)
    assert json.loads(done.stdout)["trial_count"] == 12
    assert results(cli, "out") == single_run(cli)
