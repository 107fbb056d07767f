"""A result folder changes as a whole or not at all, and a bad output is found before the work."""

import json
import os
import resource
import shutil
import signal
import subprocess

import pytest

SMALL = "spine-leaf:leaves=4,spines=2,nics_per_leaf=4"
OTHER = "spine-leaf:leaves=2,spines=2,nics_per_leaf=4"
RUN = ["run", "s.json"]
CAMPAIGN = ["campaign", "s.json", "--trials", 4]
# Each command with an earlier and a later set of results.
WRITERS = {
    "run": (RUN, [*RUN, "--set", f"fabric={OTHER}"]),
    "coverage": (["coverage", SMALL, "--plan", "p.csv"], ["coverage", OTHER, "--plan", "p.csv"]),
    "compare": (["compare", SMALL, OTHER], ["compare", OTHER]),
    "campaign": (CAMPAIGN, [*CAMPAIGN, "--seed", 50]),
}
FAILING_RENAME = r"""
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <signal.h>
#include <unistd.h>

int rename(const char* from, const char* to) {
  static int count;
  if (++count == atoi(getenv("RENAME_NUMBER"))) {
    const int sent = atoi(getenv("RENAME_SIGNAL"));
    if (sent == 0) return errno = ENOSPC, -1;
    kill(getpid(), sent);
  }
  return renameat(AT_FDCWD, from, AT_FDCWD, to);
}
"""


@pytest.fixture(autouse=True)
def inputs(cli):
    cli.write("s.json", {"fabric": SMALL, "rounds": 3})
    cli.write("p.csv", "src,dst\nnic0,nic1\n")


@pytest.fixture(scope="session")
def failing_rename(tmp_path_factory):
    library = tmp_path_factory.mktemp("preload") / "failing_rename.so"
    subprocess.run(["cc", "-shared", "-fPIC", "-xc", "-", "-o", library], input=FAILING_RENAME,
                   text=True, check=True)
    return library


def contents(folder):
    """Hidden entries too. A folder has no content."""
    return {path.name: path.is_file() and path.read_bytes() for path in folder.iterdir()}


def visible(folder):
    return {name: text for name, text in contents(folder).items() if not name.startswith(".")}


def attempt(cli, *args, **options):
    return subprocess.run([cli.program, *map(str, args)], cwd=cli.folder, text=True,
                          capture_output=True, timeout=60, check=False, **options)


def with_size_limit(size):
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))}


def with_failing_rename(library, number, sent):
    return {"env": {**os.environ, "LD_PRELOAD": str(library), "RENAME_NUMBER": str(number),
                    "RENAME_SIGNAL": str(int(sent))}}


@pytest.mark.parametrize("command", WRITERS)
def test_a_limit_that_only_the_report_exceeds_leaves_the_old_results(cli, command):
    earlier, later = WRITERS[command]
    cli.run(*earlier, "-o", "out")
    before = contents(cli.folder / "out")
    done = attempt(cli, *later, "-o", "out", **with_size_limit(100_000))
    assert done.returncode == 3 and "out/report.html: cannot write: File too large" in done.stderr
    assert contents(cli.folder / "out") == before


@pytest.mark.parametrize("sent", [0, signal.SIGTERM, signal.SIGKILL])
@pytest.mark.parametrize("command", ["run", "compare"])
def test_a_failure_at_any_step_never_mixes_results(cli, failing_rename, command, sent):
    earlier, later = WRITERS[command]
    cli.run(*earlier, "-o", "old")
    cli.run(*later, "-o", "new")
    old, new, out = contents(cli.folder / "old"), contents(cli.folder / "new"), cli.folder / "out"
    halfway_count = 0
    for number in range(1, 60):
        shutil.rmtree(out, ignore_errors=True)
        shutil.copytree(cli.folder / "old", out)
        failing = with_failing_rename(failing_rename, number, sent)
        done = attempt(cli, *later, "-o", "out", **failing)
        if done.returncode == 0:
            break
        assert done.returncode == (-sent if sent else 3), done.stderr
        left = visible(out)
        assert left.items() <= old.items() or left.items() <= new.items()
        if left not in (old, new):
            halfway_count += 1
            assert "half replaced" in cli.error("diagnose", "--plan", "out/plan.json",
                                                "--measurements", "out/measurements.csv")
        if sent:
            cli.run("report", "out")
        assert contents(out) == (new if left == new else old)
    assert number > len(old) + len(new) and contents(out) == new
    assert (halfway_count > 0) == (sent == signal.SIGKILL)


def test_a_result_that_is_a_link_is_written_through_and_restored(cli, failing_rename):
    earlier, later = WRITERS["run"]
    out, disk = cli.folder / "out", cli.folder / "disk"
    out.mkdir()
    disk.mkdir()
    (out / "measurements.csv").symlink_to("../disk/rows.csv")
    cli.run(*earlier, "-o", "out")
    before = contents(out), contents(disk)
    for number in range(1, 60):
        killed = with_failing_rename(failing_rename, number, signal.SIGKILL)
        if attempt(cli, *later, "-o", "out", **killed).returncode == 0:
            break
        cli.run("report", "out")
        assert (contents(out), visible(disk)["rows.csv"]) == (before[0], before[1]["rows.csv"])
    assert (out / "measurements.csv").is_symlink()
    assert contents(disk)["rows.csv"] != before[1]["rows.csv"]


def test_a_full_device_behind_one_result_leaves_the_others(cli):
    earlier, later = WRITERS["run"]
    cli.run(*earlier, "-o", "out")
    (cli.folder / "out/measurements.csv").unlink()
    (cli.folder / "out/measurements.csv").symlink_to("/dev/full")
    before = contents(cli.folder / "out")
    assert "No space left" in cli.run(*later, "-o", "out", code=3).stderr
    assert contents(cli.folder / "out") == before


@pytest.mark.parametrize("output", [".", "link"])
def test_other_files_and_other_results_stay(cli, output):
    (cli.folder / "link").symlink_to(".")
    own = [cli.write(name, {"mine": True}) for name in ("fabric7.json", "history.sqlite")]
    for earlier, _ in WRITERS.values():
        cli.run(*earlier, "-o", output)
    own += cli.folder.glob("trials/*/*.json")
    before, inodes = contents(cli.folder), [path.stat().st_ino for path in own]
    cli.run(*WRITERS["compare"][1], "-o", output)
    after = contents(cli.folder)
    assert {name for name in {*before, *after} if before.get(name) != after.get(name)} == {
        "compare.json", "compare.csv", "fabric0.json", "fabric1.json", "report.html"}
    assert "fabric1.json" not in after
    assert len(own) == 6 and [path.stat().st_ino for path in own] == inodes
    assert (cli.folder / "link").is_symlink()


def test_writers_at_the_same_time_leave_the_results_of_one(cli):
    runs = [subprocess.Popen([cli.program, *RUN, "--seed", str(seed), "-q", "-o", "out"],
                             cwd=cli.folder, stdout=subprocess.DEVNULL) for seed in range(6)]
    assert [run.wait(60) for run in runs] == [0] * 6
    cli.run(*RUN, "--seed", cli.read_json("out/run.json")["seed"], "-o", "alone")
    assert contents(cli.folder / "out") == contents(cli.folder / "alone")


@pytest.mark.parametrize("name, args", [
    ("run.json", ["run", "run.json"]),
    ("campaign.json", ["campaign", "campaign.json", "--trials", 1]),
    ("fabric0.json", ["compare", "fabric0.json"])])
def test_results_do_not_overwrite_their_input(cli, name, args):
    path = cli.write(name, {"fabric": SMALL})
    assert f"{name}: the results would overwrite this input" in cli.error(*args, "-o", ".")
    assert json.loads(path.read_text()) == {"fabric": SMALL}


# No input exists, so an error that names the output came before any work.
OUTPUT_OPTIONS = [
    "run absent -o", "campaign absent --trials 1 -o", "compare absent -o", "compare absent --csv",
    "coverage absent --plan absent -o", "coverage absent --plan absent --repair", "plan absent -o",
    "discover absent -o", "diagnose --plan absent --measurements absent -o", "history absent -o",
    "topo export absent -o", "traffic absent --flows-out"]


@pytest.mark.parametrize("command", OUTPUT_OPTIONS)
def test_an_unwritable_output_is_found_before_the_work(cli, command):
    before = contents(cli.folder)
    for path in ("/proc/results", "s.json/a/b", "x" * 300):
        assert f"{path}: cannot write" in cli.error(*command.split(), path)
    done = attempt(cli, *command.split(), "new/results", **with_size_limit(0))
    assert done.returncode == 3 and "new/results: cannot write: File too large" in done.stderr
    assert "absent" in cli.error(*command.split(), "new/results")
    assert contents(cli.folder) == before


@pytest.mark.parametrize("command, name", [
    ("run", "counters.csv"), ("coverage", "report.html"), ("compare", "fabric0.json"),
    ("campaign", "trials.csv")])
def test_a_folder_in_place_of_a_result_is_refused(cli, command, name):
    (cli.folder / "out" / name).mkdir(parents=True)
    assert f"out/{name}' is a folder" in cli.error(*WRITERS[command][0], "-o", "out")
    assert contents(cli.folder / "out") == {name: False}


@pytest.mark.parametrize("shard", [[], ["--shard", "1/2"]])
def test_a_campaign_runs_damaged_trials_again(cli, shard):
    command = ["campaign", "s.json", "--trials", 6, "-o", "out"]
    cli.run(*command)
    trials = sorted(cli.folder.glob("out/trials/*/*.json"))
    whole, before = [path.read_bytes() for path in trials], contents(cli.folder / "out")
    for path, damage in zip(trials, [whole[0][:40], b"", whole[5], b"\xff\x00garbage", b"[]"]):
        path.write_bytes(damage)
    log = cli.run(*command, *shard).stderr
    assert [log.count(str(path.relative_to(cli.folder))) for path in trials] == [1] * 5 + [0]
    assert log.count("warning: a damaged trial is run again") == 5
    assert [path.read_bytes() for path in trials] == whole
    assert contents(cli.folder / "out") == before
