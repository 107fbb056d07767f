"""Scripts written against an earlier release keep working: tests/compat holds what it promised."""

import pytest
from conftest import BIN
from release import RELEASES, observe, observe_monitoring, options_of, read_document
from shapes import lost_keys, lost_values, shape_of

CASES = [pytest.param(release, case, id=f"{release}-{case.name}")
         for release in RELEASES for case in release.cases()]
for_each_release = pytest.mark.parametrize("release", RELEASES, ids=str)


@pytest.mark.parametrize("release, case", CASES)
def test_a_command_keeps_its_exit_code_files_keys_and_columns(tmp_path, release, case):
    release.unpack(tmp_path)
    old = release.recorded("commands")[case.name]
    new, log = observe(BIN, tmp_path, case)
    assert new["exit"] == old["exit"], log
    assert list(lost_keys(old.get("printed", "null"), new.get("printed"))) == []
    assert list(lost_keys(old["files"], new["files"])) == []
    # Scripts also take columns by position, so new ones go last.
    for name, columns in old["columns"].items():
        assert new["columns"][name][:len(columns)] == columns
    if not case.keeps_values:
        return
    assert list(lost_values(old.get("values"), new.get("values"))) == []
    for name in old["files"]:
        if name.startswith("keep/"):
            stored = read_document(release.folder / "stored" / name.removeprefix("keep/"))
            assert list(lost_values(stored, read_document(tmp_path / name))) == [], name


@for_each_release
def test_every_command_option_and_choice_is_still_offered(release):
    today = options_of(BIN, "fabricscope") | options_of(BIN, "fabricscope-agent")
    for command, options in release.recorded("options").items():
        assert command in today
        for name, choices in options.items():
            assert name in today[command], command
            now = today[command][name]
            assert (now is None) == (choices is None), f"{command} {name}: a flag, or a value?"
            # An option that lists no choices any more takes other values beside them.
            assert not now or set(choices) <= set(now), f"{command} {name}"


@pytest.mark.parametrize("pattern, algorithm", [
    *((pattern, None) for pattern in ("permutation", "incast", "send-next", "send-previous")),
    ("reduce-scatter", "halving-doubling"), ("reduce-scatter", "direct"), ("broadcast", "tree"),
    ("all-gather", "ring"), ("all-reduce", "hierarchical"), ("all-reduce", "auto")])
def test_traffic_keeps_the_names_that_its_help_lists_in_prose(cli, pattern, algorithm):
    result = cli.json("traffic", "spine-leaf:leaves=2,spines=1,nics_per_leaf=2", "--bytes", "1MB",
                      "--pattern", pattern, *(["--algorithm", algorithm] if algorithm else []))
    assert result["flow_count"] > 0 and result["unfinished_count"] == 0
    assert algorithm in (None, "auto") or result["algorithm"] == algorithm


@for_each_release
def test_monitoring_keeps_its_metrics_and_the_keys_of_its_lines(tmp_path, release):
    release.unpack(tmp_path)
    old, new = release.recorded("monitoring"), observe_monitoring(BIN, tmp_path)
    assert list(lost_keys(old["lines"], new["lines"])) == []
    for name, metric in old["metrics"].items():
        assert new["metrics"][name]["type"] == metric["type"]
        assert set(new["metrics"][name]["labels"]) >= set(metric["labels"]), name


@pytest.mark.parametrize("new, lost", [
    ({"rows": [{"a_count": 7, "b": 1, "c": "x", "more": 0}], "notes": [], "more": 0}, []),
    ({"rows": [{"a_count": 7, "c": None}], "notes": []}, [".rows[].b is gone"]),
    ({"rows": [{"a_count": 0.5, "b": None, "c": 1}], "notes": [1]},
     [".rows[].a_count was integer, and is number", ".rows[].b was number, and is null",
      ".notes[] was string, and is number"]),
    ({"rows": [], "notes": []}, [".rows is empty"]),
])
def test_only_a_missing_or_retyped_key_counts_as_lost(new, lost):
    old = {"rows": [{"a_count": 1, "b": None, "c": None}, {"b": 0.5}], "notes": ["x"]}
    assert list(lost_keys(shape_of(old), shape_of(new))) == lost


def test_only_a_missing_or_changed_value_counts_as_lost():
    old = {"a": [1, {"b": True}], "c": [1]}
    assert list(lost_values(old, {"a": [1, {"b": True, "more": 0}], "c": [1.0]})) == []
    assert len(list(lost_values(old, {"a": [2, {"b": 1}], "c": [1, 1]}))) == 3
    assert list(lost_values(old, {"c": [1]})) == [".a is gone"]
