"""`calibrate`, on logs written here and on public ones."""

import json

import pytest
from pytest import approx

FABRIC = "fat-tree:endpoints=32,nics_per_server=4,scale_up_gbps=3600,routing=spray"
HIDDEN = {"launch_ns": 11000, "post_ns": 9000, "network_hop_ns": 8000, "nic_efficiency": 0.6}
HEADER = "#  size  count  type  redop  root  time  algbw  busbw #wrong  time  algbw  busbw #wrong\n"


def log_text(rows, ranks=8, per_host=4, pattern="all-reduce"):
    """Rows are sizes with times in microseconds."""
    factor = (2 if pattern == "all-reduce" else 1) * (ranks - 1) / ranks
    text = "# nThread 1 nGpus 1 minBytes 8\n" + "".join(
        f"#  Rank {rank} Group  0 Pid {rank + 7} on host{rank // per_host} device  0 [0x07] H100\n"
        for rank in range(ranks)) + HEADER
    for size, us in rows:
        cells = f"  {us:.2f}  {size / us / 1e3:.2f}  {size / us / 1e3 * factor:.2f}  0"
        operation = "sum" if pattern == "all-reduce" else "none"
        text += f"  {size}  {size // 4}  float  {operation}  -1{cells}{cells}\n"
    return text


def sweep(cli, library, pattern, ranks):
    result = cli.json("traffic", FABRIC, "--pattern", pattern, "--bytes", "1K", "--max-bytes", "1G",
                      "--ranks", ranks, "--library", library)
    return [(row["bytes"], row["completion_ns"] / 1e3) for row in result["sizes"]]


def test_the_report_sets_measured_against_simulated(cli, page):
    simulated = sweep(cli, "nccl", "all-reduce", 8)
    cli.write("slow.log", log_text([(size, 1.25 * us) for size, us in simulated]))
    cli.run("calibrate", FABRIC, "slow.log", "--library", "nccl", "--report", "out")
    page.open(cli.folder / "out")
    assert page.text("h1").startswith("The simulation is off by 20")
    drawn = page.rows("all-reduce, 8 ranks on 2 hosts")
    for series, factor in (("measured", 1250), ("simulated", 1000)):
        assert [float(row["time_ns"]) for row in drawn if row["series"] == series] == approx(
            [factor * us for _, us in simulated], rel=0.001)
    assert [float(row["error"]) for row in page.rows("Error by size")] == approx(
        [-0.2] * len(simulated), abs=0.001)
    assert cli.json("report", "out")["kind"] == "calibrate"


def test_the_fit_finds_hidden_parameters_despite_outliers_and_predicts_a_larger_run(cli):
    cli.write("hidden.json", HIDDEN)
    for pattern in ("all-reduce", "all-gather"):
        rows = [(size, us * (4 if i % 7 == 3 else 1))
                for i, (size, us) in enumerate(sweep(cli, "hidden.json", pattern, 8))]
        cli.write(f"{pattern}.log", log_text(rows, pattern=pattern))
    result = cli.json("calibrate", FABRIC, "all-reduce.log", "all-gather.log", "-o", "fit.json")
    assert result["median_error"] < 0.01
    assert "peer_ns" in result["unseen_parameters"]
    fitted = cli.read_json("fit.json")
    assert {key: fitted[key] for key in HIDDEN} == approx(HIDDEN, rel=0.1)
    for pattern in ("all-reduce", "all-gather"):
        predicted, true = (dict(sweep(cli, file, pattern, 32))
                           for file in ("fit.json", "hidden.json"))
        assert predicted == approx(true, rel=0.05)
    shown = [row["simulated_ns"] / 1e3 for row in result["rows"] if row["pattern"] == "all-gather"]
    assert shown == approx([us for _, us in sweep(cli, "fit.json", "all-gather", 8)])


ROWS = [(1024, 30.0), (1 << 20, 80.0), (1 << 30, 9000.0)]
CLEAN = log_text(ROWS)


def measured(cli, text, *options):
    cli.write("run.log", text)
    result = cli.json("calibrate", FABRIC, "run.log", "--library", "nccl", *options)
    return [(row["bytes"], row["measured_ns"] / 1e3) for row in result["rows"]], result


@pytest.mark.parametrize("text", [
    CLEAN.replace("\n", "\r\n"),
    "".join("[1,0]<stdout>:" + line.replace("-1", "-1[1,0]<stdout>:")
            for line in CLEAN.splitlines(True)),
    "".join(" 0: " + line for line in CLEAN.splitlines(True)),
    CLEAN.replace("-1  80",
                  "-1host0:7:9 [0] NCCL INFO Connected\nhost1:8:9 [1] NCCL INFO 4 5\n 80"),
    CLEAN.replace("  -1", "").replace("  root", ""),
    CLEAN.replace(HEADER,
                  HEADER + "  0  0  float  sum  -1  0.1  0.00  0.00  0  0.1  0.00  0.00  0\n"),
    "Warning: added 3 hosts\n" + CLEAN.replace(HEADER, "") + "# Avg bus bandwidth : 1.5\n",
], ids=["crlf", "mpirun", "srun", "split", "old", "size-0", "no-header"])
def test_logs_as_they_come(cli, text):
    rows, result = measured(cli, text)
    assert (rows, result["warnings"]) == (ROWS, [])
    assert {(row["pattern"], row["rank_count"], row["host_count"]) for row in result["rows"]} == {
        ("all-reduce", 8, 2)}


def test_several_tables_and_what_is_left_out(cli):
    start = "# Collective test starting: {}_perf\n"
    text = (start.format("gather") + CLEAN + start.format("alltoall") + log_text(ROWS, 4, 1, "") +
            start.format("all_reduce") + CLEAN + "  2147483648  536870912  float  sum  -1  18")
    _, result = measured(cli, text)
    assert [(row["pattern"], row["host_count"]) for row in result["rows"]] == (
        3 * [("all-to-all", 4)] + 3 * [("all-reduce", 2)])
    # One rank on each of four servers sends three quarters of the buffer through one NIC.
    assert result["rows"][2]["simulated_ns"] == approx(0.75 * 2**30 / 49.02, rel=0.01)
    assert ["'gather_perf'" in result["warnings"][0], "1 row cut off" in result["warnings"][1]] == [
        True, True]
    assert measured(cli, text, "--pattern", "all-reduce", "--min-bytes", "1M")[0] == ROWS[1:]


@pytest.mark.parametrize("text, options, message", [
    ("nothing here\n", [], "no row of nccl-tests"),
    (CLEAN[CLEAN.index(HEADER):], [], "run.log:2: no lines '# Rank"),
    (CLEAN.replace("#  Rank 3", "#  Rnak 3"), [], "rank 3 is missing"),
    (CLEAN.replace(".", ","), [], "3 rows cut off, or with a time"),
    (log_text(ROWS, pattern="all-gather"), [], "give --pattern"),
    (CLEAN, ["--pattern", "all-gather"], "not those of all-gather"),
    (log_text(ROWS, ranks=64), [], "64 ranks do not fit on 32"),
    (CLEAN, ["-o", "run.log"], "would overwrite"),
])
def test_bad_logs_are_refused_with_their_cause(cli, text, options, message):
    cli.write("run.log", text)
    assert message in cli.error("calibrate", FABRIC, "run.log", *options)


def test_public_logs_have_their_listed_rows(cli, samples):
    fabric = "fat-tree:endpoints=80,nics_per_server=8,scale_up_gbps=3600,routing=spray"
    listed = [line.split("\t") for line in (samples / "WORKLOADS.tsv").read_text().splitlines()
              if line.startswith("nccl_tests/") and "n256" not in line]
    assert listed
    for name, *_, facts in listed:
        tables = json.loads(facts)
        rows = cli.json("calibrate", fabric, samples / name, "--library", "nccl")["rows"]
        assert len(rows) == sum(t["rows"] - t["zero_size_rows"] for t in tables), name
        assert (rows[-1]["rank_count"], rows[-1]["bytes"], rows[-1]["measured_ns"] / 1e3) == (
            tables[-1]["ranks"], tables[-1]["max_B"], approx(tables[-1]["t_max_us"])), name
