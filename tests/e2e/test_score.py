"""`score` on files as other tools and people write them."""

import pytest

LOSS = {"kind": "link_loss", "link": "leaf0--spine1", "loss_rate": 0.02, "from_round": 8}
COMMAND = ("score", "--truth", "truth.json", "--diagnosis", "diagnosis.json")


def write(cli, faults, finding):
    cli.write("truth.json", {"faults": faults})
    cli.write("diagnosis.json", {"findings": [{"kind": "loss", **finding}]})


@pytest.mark.parametrize("finding, expected", [
    ({"links": ["leaf0--spine1"]}, (1, 1)),
    ({"links": ["spine1--leaf0"]}, (1, 1)),
    ({"links": ["leaf0--spine1", "leaf1--spine1"]}, (1 / 2, 1)),
    ({"links": ["leaf0--spine1"], "first_round": 2, "last_round": 3}, (0, 0)),
])
def test_a_finding_counts_by_its_place_and_time(cli, finding, expected):
    write(cli, [LOSS, {"kind": "host_slow", "node": "nic1"}], finding)
    score = cli.json(*COMMAND)
    assert (score["precision"], score["recall"]) == expected


def test_an_unknown_kind_of_fault_is_refused(cli):
    write(cli, [{**LOSS, "kind": "link_los"}], {"links": ["leaf0--spine1"]})
    assert "faults[0].kind: unknown value 'link_los'" in cli.error(*COMMAND)
