"""The files of a run tell that they belong together, and other files still go with them."""

import csv
import shutil

import pytest

SMALL = "spine-leaf:leaves=4,spines=2,nics_per_leaf=4"
LINK = "leaf0--spine1"
EDGE = "nic9--leaf2"
DIAGNOSE = ["diagnose", "--plan", "a/plan.json", "--measurements", "a/measurements.csv",
            "--counters", "a/counters.csv"]
SCORE = ["score", "--truth", "a/truth.json", "--diagnosis", "a/diagnosis.json"]


@pytest.fixture(autouse=True)
def two_runs(cli):
    cli.write("s.json", {"fabric": SMALL, "rounds": 4,
                         "faults": [{"kind": "link_loss", "link": LINK, "loss_rate": 0.1},
                                    {"kind": "link_loss", "link": EDGE, "loss_rate": 0.1}]})
    for seed, folder in enumerate("ab"):
        cli.run("run", "s.json", "--seed", seed, "-o", folder)


def save_rows(cli, name, rows, encoding="utf-8", **dialect):
    with open(cli.folder / name, "w", encoding=encoding, newline="") as table:
        writer = csv.DictWriter(table, list(rows[0]), **dialect)
        writer.writeheader()
        writer.writerows(rows)


def remove_id(cli, name):
    def without(members):
        return {key: value for key, value in members.items() if key != "run_id"}

    if name.endswith(".json"):
        cli.write(name, without(cli.read_json(name)))
    else:
        save_rows(cli, name, [without(row) for row in cli.read_rows(name)])


def blamed(cli):
    return sorted(finding["links"] for finding in cli.json(*DIAGNOSE)["findings"])


def test_every_file_and_row_has_the_id(cli):
    ids = {cli.read_json(f"a/{name}.json")["run_id"]
           for name in ("plan", "diagnosis", "truth", "run")}
    for name in ("a/measurements.csv", "a/counters.csv"):
        rows = cli.read_rows(name)
        assert list(rows[0])[-1] == "run_id"
        ids |= {row["run_id"] for row in rows}
    assert ids == {cli.json(*DIAGNOSE)["run_id"]} != {cli.read_json("b/plan.json")["run_id"]}


@pytest.mark.parametrize("name, partner, commands", [
    ("plan.json", "measurements.csv", [DIAGNOSE, ["report", "a"]]),
    ("measurements.csv", "plan.json", [DIAGNOSE, ["report", "a"]]),
    ("counters.csv", "plan.json", [DIAGNOSE, ["report", "a"]]),
    ("diagnosis.json", "plan.json", [["report", "a"]]),
    ("run.json", "plan.json", [["report", "a"]]),
    ("truth.json", "diagnosis.json", [SCORE])])
def test_a_file_of_another_run_is_refused(cli, name, partner, commands):
    shutil.copy(cli.folder / "b" / name, cli.folder / "a")
    for command in commands:
        message = cli.error(*command)
        assert f"a/{name}" in message and f"a/{partner}" in message
        assert "use files that were written together" in message


def test_rows_of_another_run_are_found_at_the_end_of_a_table(cli):
    rows = cli.read_rows("a/measurements.csv")
    save_rows(cli, "a/measurements.csv", rows + cli.read_rows("b/measurements.csv")[:1])
    assert f"a/measurements.csv:{len(rows) + 2} is from run" in cli.error(*DIAGNOSE)


def test_a_table_filtered_in_a_spreadsheet_works_and_keeps_its_id(cli):
    rows = [row for row in cli.read_rows("a/measurements.csv") if row["round"] != "0"]
    rows[0]["run_id"] = ""
    save_rows(cli, "a/measurements.csv", rows[::-1], "utf-8-sig", delimiter=";",
              quoting=csv.QUOTE_ALL)
    assert blamed(cli) == [[LINK], [EDGE]]
    shutil.copy(cli.folder / "b/plan.json", cli.folder / "a")
    assert "a/measurements.csv:2 is from run" in cli.error(*DIAGNOSE)


@pytest.mark.parametrize("names", [
    ["measurements.csv", "counters.csv"], ["diagnosis.json"], ["truth.json"], ["plan.json"],
    ["plan.json", "measurements.csv", "counters.csv", "diagnosis.json", "truth.json", "run.json"]])
def test_files_without_an_id_go_with_any(cli, names):
    for name in names:
        remove_id(cli, f"a/{name}")
    assert blamed(cli) == [[LINK], [EDGE]]
    assert cli.json(*SCORE)["recall"] == 1
    assert ("from no run" in cli.run("report", "a").stderr) == (names == ["plan.json"])


def test_a_replayed_diagnosis_is_scored_against_its_own_truth_only(cli):
    cli.run(*DIAGNOSE, "-o", "again.json")
    command = ["score", "--diagnosis", "again.json", "--truth"]
    assert cli.json(*command, "a/truth.json")["recall"] == 1
    assert "again.json" in cli.error(*command, "b/truth.json")


@pytest.mark.parametrize("command, name", [
    (["compare"], "fabric0.json"), (["coverage", "--plan", "p.csv"], "checked_plan.json")])
def test_a_report_refuses_a_file_of_other_results(cli, command, name):
    cli.write("p.csv", "src,dst\nnic0,nic1\n")
    cli.run(*command, SMALL, "-o", "c")
    cli.run(*command, SMALL.replace("leaves=4", "leaves=2"), "-o", "d")
    shutil.copy(cli.folder / "d" / name, cli.folder / "c")
    message = cli.error("report", "c")
    assert f"c/{name} is from run" in message and f"c/{command[0]}.json" in message
