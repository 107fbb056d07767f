"""The reports of `traffic` and `calibrate`."""

import pytest
from report_fixtures import SMALL

INCAST = ["traffic", SMALL, "--pattern", "incast", "--dst", "nic0", "--bytes", "4MB"]


def spans(page):
    return [(row["name"], row["state"], float(row["start_ns"]), float(row["end_ns"]))
            for row in page.rows("Timeline")]


def test_a_job_has_a_timeline_and_loads_the_map(cli, page):
    pair = {"pattern": "pair", "src": 0, "dst": 1, "bytes": "50MB"}
    cli.write("job.json", {"phases": [{"name": "first", "compute_ns": 2e6, **pair},
                                      {"name": "rest", "compute_ns": 3e6, "after": ["first"]},
                                      {"name": "second", "after": ["rest"], **pair}]})
    result = cli.json("traffic", SMALL, "--workload", "job.json", "-o", "out")
    assert result == cli.json("traffic", SMALL, "--workload", "job.json")
    page.open(cli.folder / "out")
    # 50 MB take 1 ms at 400 Gb/s, and 2% more for the frames' headers.
    expected = [("first", "computing", 0, 2e6), ("first", "sending", 2e6, 3.02e6),
                ("rest", "computing", 3.02e6, 6.02e6), ("second", "sending", 6.02e6, 7.04e6)]
    assert spans(page) == [pytest.approx(span, rel=0.002) for span in expected]
    load = {row["link"]: float(row["utilization"])
            for row in page.rows() if float(row["utilization"])}
    assert load == pytest.approx({"nic0--leaf0": 2.04 / 7.04, "nic1--leaf0": 2.04 / 7.04}, rel=0.01)
    assert "--model frame" in page.text("main")


def test_a_list_of_flows_has_a_lane_for_each_sender_and_shows_a_stall(cli, page):
    cli.write("flows.csv", "src,dst,bytes,start_ns\nnic0,nic1,5MB,100000\nnic2,nic8,5MB,0\n")
    cli.run("traffic", SMALL, "--flows", "flows.csv", "--fail", "leaf2", "-o", "out", code=3)
    page.open(cli.folder / "out")
    assert page.text("h1") == "1 of 2 flows never finish"
    assert [span[:3] for span in spans(page)] == [("nic0", "sending", 1e5), ("nic2", "stalled", 0)]
    assert page.rows("The first flows")[0]["dst"] == "nic8"


@pytest.mark.parametrize("named", [[], ["--trace-link", "nic0--leaf0", "--trace-link",
                                        "leaf0--spine0", "--trace-interval-us", "1"]])
def test_frames_show_queues_and_pauses_over_time(cli, page, named):
    frames = [*INCAST, "--model", "frame", "--transport", "roce-pfc"]
    cli.run(*frames, *named, "-o", "out")
    cli.run(*frames, "--trace-link", "nic0--leaf0", "--trace-link", "leaf0--spine0",
            "--trace-out", "trace.csv", "--trace-interval-us", 1)
    trace = cli.read_rows("trace.csv")
    page.open(cli.folder / "out")
    queue = [row for row in page.rows("Queues") if row["series"] == "leaf0 to nic0"]
    assert max(float(row["queue_bytes"]) for row in queue) == pytest.approx(
        max(int(row["queue_bytes"]) for row in trace if row["to"] == "nic0"), rel=0.05)
    page.find("leaf0--spine0")
    pauses = [row for row in page.rows("Pauses on") if row["series"] == "spine0 to leaf0"]
    paused_ns = float(pauses[0]["time_ns"]) * sum(float(row["paused_fraction"]) for row in pauses)
    assert 0 < paused_ns == pytest.approx(
        1000 * sum(float(row["paused_fraction"]) for row in trace if row["from"] == "spine0"),
        rel=0.01)


def test_a_sweep_is_drawn_and_the_report_is_rebuilt(cli, page):
    sizes = cli.json(*INCAST, "--max-bytes", "16MB", "-o", "out")["sizes"]
    written = (cli.folder / "out/report.html").read_bytes()
    assert cli.json("report", "out")["kind"] == "traffic"
    assert (cli.folder / "out/report.html").read_bytes() == written
    page.open(cli.folder / "out")
    assert f"incast of 16 MB on {SMALL}" in page.text("#subject")
    assert [float(row["time_ns"]) for row in page.rows("Time by size")][:3] == [
        size["completion_ns"] for size in sizes]


def test_traffic_keeps_its_input_and_needs_a_place_for_a_trace(cli):
    cli.write("traffic.json", {"phases": [{"name": "one", "pattern": "all-to-all", "bytes": 1000}]})
    assert "traffic.json" in cli.error("traffic", SMALL, "--workload", "traffic.json", "-o", ".")
    assert "-o DIR" in cli.error(*INCAST, "--model", "frame", "--trace-link", "nic0--leaf0")


def test_times_grouped_by_points_are_refused(cli):
    cli.run(*INCAST, "--model", "frame", "-o", "out")
    header, first, *_ = (cli.folder / "out/queues.csv").read_text().splitlines()
    cli.write("out/queues.csv", f"{header}\n12.345,{first.split(',', 1)[1]}\n")
    assert "queues.csv:2: column 'time_ns'" in cli.error("report", "out")
