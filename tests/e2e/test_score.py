"""`score` on truths and findings written by hand."""

import pytest

LOSS = {"kind": "link_loss", "link": "a", "from_round": 5, "until_round": 10, "causes": ["loss"]}
SWITCH = {"kind": "switch_down", "node": "s", "causes": ["switch"]}
STORM = {"kind": "pfc_storm", "node": "n", "paused_links": ["p"], "causes": ["pfc"]}
SLOW_HOST = {"kind": "host_slow", "node": "h", "event": True, "causes": ["slow_host"]}


def links(*names, kind="loss", **keys):
    return {"kind": kind, "links": names, **keys}


def score(cli, faults, findings):
    truth = cli.write("truth.json", {"faults": faults, "congested_links": ["busy"]})
    return cli.json("score", "--truth", truth,
                    "--diagnosis", cli.write("diagnosis.json", {"findings": findings}))


@pytest.mark.parametrize("faults, findings, precision, recall", [
    ([], [], 1, 1),
    ([LOSS], [], 1, 0),
    ([], [links("a")], 0, 1),
    ([LOSS, SWITCH], [links("a")], 1, 1 / 2),
    ([LOSS], [links("a", "b", "c", "d")], 1 / 4, 1),
    ([LOSS], [links("a"), links("a"), links("b")], 1 / 2, 1),
    ([LOSS], [links("a", first_round=1, last_round=4, open=False)], 0, 0),
    ([LOSS], [links("a", first_round=11)], 0, 0),
    ([SWITCH], [{"kind": "switch", "node": "s"}], 1, 1),
    ([SWITCH], [links("s--x", kind="down"), links("s--y", kind="down")], 0, 0),
    ([STORM], [links("p", kind="pfc")], 1, 1),
    ([LOSS, SLOW_HOST], [links("a"), {"kind": "slow_host", "node": "h"}], 1, 1),
    ([LOSS, SLOW_HOST], [links("a")], 1, 1),
    ([LOSS, SLOW_HOST], [links("a"), {"kind": "endpoint", "node": "h"}], 1 / 2, 1),
    ([LOSS], [links("a"), links("busy", kind="congestion")], 1, 1),
    ([LOSS], [links("a"), links("busy", kind="slow_link")], 1 / 2, 1),
])
def test_scoring_is_strict(cli, faults, findings, precision, recall):
    result = score(cli, faults, findings)
    assert (result["precision"], result["recall"]) == (precision, recall)


def test_each_fault_has_its_cause_its_group_and_its_time(cli):
    finding = links("a", "b", kind="slow_link", first_round=5, detected_round=7)
    [fault] = score(cli, [LOSS], [finding])["faults"]
    assert [fault[key] for key in ("found", "right_cause", "group_size", "rounds_to_detect")] == [
        True, False, 2, 3]


def test_swapped_files_are_refused(cli):
    cli.run("run", cli.write("s.json", {"fabric": "torus:dims=3x3", "rounds": 1}), "-o", "out")
    assert "fabricscope.truth" in cli.error("score", "--truth", "out/diagnosis.json",
                                            "--diagnosis", "out/truth.json")
