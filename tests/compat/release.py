"""A release's fixtures, and the ways to observe a build that the recorder and the tests share."""

import contextlib
import csv
import json
import re
import shutil
import sqlite3
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from loopback import Agents, Watch, wait_until
from shapes import shape_of


@dataclass(frozen=True)
class Case:
    """A line of commands.txt."""

    name: str
    keeps_values: bool
    arguments: list[str]


@dataclass(frozen=True)
class Release:
    folder: Path

    def __str__(self) -> str:
        return self.folder.name

    def cases(self) -> list[Case]:
        lines = (self.folder / "commands.txt").read_text().splitlines()
        rows = [line.split() for line in lines if line and not line.startswith("#")]
        return [Case(name, {"keys": False, "values": True}[what], arguments)
                for name, what, *arguments in rows]

    def recorded(self, name: str) -> Any:
        return json.loads((self.folder / "recorded" / f"{name}.json").read_text())

    def unpack(self, folder: Path) -> None:
        """Gives a scratch folder its own inputs/ and stored/."""
        for name in ("inputs", "stored"):
            shutil.copytree(self.folder / name, folder / name)


RELEASES = [Release(path.parent) for path in sorted(Path(__file__).parent.glob("v*/commands.txt"))]


def output(*command: str | Path) -> str:
    return subprocess.run(command, text=True, stdout=subprocess.PIPE, timeout=240,
                          check=True).stdout


def read_document(path: Path) -> Any:
    """JSON, or a table's rows by column name."""
    if path.suffix == ".csv":
        return list(csv.DictReader(path.read_text().splitlines()))
    return json.loads(path.read_text())


def observe(programs: Path, folder: Path, case: Case) -> tuple[dict[str, Any], str]:
    """Runs a case: its exit code with the shapes of what it printed and wrote, and its log."""
    with contextlib.ExitStack() as stack:
        if "loopback.json" in case.arguments:
            stack.enter_context(Agents(programs, folder))
        before = set(folder.rglob("*"))
        done = subprocess.run([programs / "fabricscope", *case.arguments], cwd=folder, text=True,
                              capture_output=True, timeout=240, check=False)
    seen: dict[str, Any] = {"exit": done.returncode, "files": {}, "columns": {}}
    if "--json" in case.arguments and done.stdout:
        seen["printed"] = shape_of(json.loads(done.stdout))
        if case.keeps_values:
            seen["values"] = json.loads(done.stdout)
    for path in sorted(set(folder.rglob("*")) - before):
        # Trials are filed under a hash of the program, and SQLite's side files come and go.
        name = re.sub(r"/trials/.*", "/trials/*", str(path.relative_to(folder)))
        if path.is_dir() or ".sqlite-" in name:
            continue
        seen["files"][name] = shape_of(read_document(path)) if name.endswith(".json") else "file"
        if path.suffix == ".csv":
            seen["columns"][name] = next(csv.reader(path.read_text().splitlines()))
    return seen, done.stderr


def options_of(programs: Path, command: str) -> dict[str, dict[str, list[str] | None]]:
    """For a command and all below it, each option's choices: [] for any value, None for a flag."""
    program, *words = command.split()
    options: dict[str, list[str] | None] = {}
    found = {command: options}
    section = ""
    for line in output(programs / program, *words, "--help").splitlines():
        entry = re.match(r"  (\S+)(?: (?!Needs:|Excludes:)(\S+))?", line)
        if not entry:
            section = line if line.endswith(":") else section
        elif section == "Subcommands:":
            found |= options_of(programs, f"{command} {entry[1]}")
        else:
            choices = entry[2].split("|") if "|" in (entry[2] or "") else []
            # Nobody types a positional's name.
            names = ["positional"] if section == "Positionals:" else entry[1].split(",")
            if section != "Positionals:" or choices:
                options |= dict.fromkeys(names, choices if entry[2] else None)
    return found


def observe_monitoring(programs: Path, folder: Path) -> dict[str, Any]:
    """The metrics and the JSON lines of a run that resumes from the stored history."""
    # No link fails on loopback, so a lossy one is put into the history for the link metric.
    with contextlib.closing(sqlite3.connect(folder / "stored/history.sqlite")) as history, history:
        number, time_ns, text = history.execute(
            "SELECT id + 1, last_time_ns, finding FROM findings ORDER BY id DESC").fetchone()
        history.execute("UPDATE measurements SET sent = 100, received = 50, delivered = 50 "
                        "WHERE probe = 1 AND status = 'ok' AND round > 20")
        # Only the last day's baselines are exported.
        history.execute("UPDATE baselines SET hour = hour + unixepoch() / 3600 - "
                        "(SELECT max(hour) FROM baselines)")
        finding = json.loads(text) | {"id": number, "kind": "loss", "links": ["second"],
                                      "first_round": 21, "detected_round": 21}
        cable = {"link": "second", "a": "host0/127.0.61.2", "b": finding.pop("node")}
        history.execute("INSERT INTO findings VALUES(?, 1, ?, ?)",
                        (number, time_ns, json.dumps(finding | {"cables": [cable]})))
    with Agents(programs, folder) as agents:
        agents.stop("host1")
        with Watch(programs, folder, "stored/history.sqlite") as watch:
            wait_until(watch.round_count, "a round")
            text = watch.metrics()
            agents.start("host1")
            watch.wait_event("cleared", 1)
            text += watch.metrics()
            lines = watch.events()
    metrics = {name: {"type": kind, "labels": sorted(set(re.findall(
        r'(\w+)="', "".join(re.findall(rf"^{name}{{.*", text, re.MULTILINE)))))}
        for name, kind in re.findall(r"^# TYPE (fabricscope_\w+) (\w+)", text, re.MULTILINE)}
    return {"metrics": metrics, "lines": shape_of(lines)}


def api_symbols(library: Path) -> list[str]:
    """What a built program needs of the library: its soname, and the symbols of the API."""
    names = output("nm", "--dynamic", "--defined-only", "--format=just-symbols", library).split()
    return [*re.findall(r"SONAME\s+(\S+)", output("objdump", "-p", library)),
            *sorted(name for name in names if re.match(r"_Z(NK?|T[ISV]N)11fabricscope", name))]
