#!/usr/bin/python3
"""Records what a release writes and promises, for tests/e2e/test_compat*.py to hold builds to.

usage: tests/compat/record.py CHECKOUT FIXTURES

CHECKOUT is the release's source, built in CHECKOUT/build. FIXTURES is a folder such as
tests/compat/v2 with commands.txt and inputs/: copy the previous release's, and add what is new.
Its stored/, recorded/ and source/ are replaced. Never record an old release with a newer build.
"""

import contextlib
import json
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from loopback import DEVICES, Agents, Watch
from release import Release, api_symbols, observe, observe_monitoring, options_of, output

SOURCES = {"hw/control/agent.proto": "agent.proto",
           "api/include": "include",
           "api/example": "example"}


@contextlib.contextmanager
def scratch(release: Release) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as name:
        release.unpack(Path(name))
        yield Path(name)


def record_history(programs: Path, release: Release) -> None:
    """A real run, in which an agent is away twice: two findings clear, and two stay open."""
    with scratch(release) as folder:
        with Agents(programs, folder) as agents:
            # Loopback has no switch to answer a trace. So a first run only makes the tables, and
            # the second resumes from a given fabric.
            subprocess.run([programs / "fabricscope", "run", "inputs/watch.json", "--cluster",
                            "loopback.json", "--history", "history.sqlite"],
                           cwd=folder, capture_output=True, timeout=240, check=False)
            fabric = output(programs / "fabricscope", "topo", "export",
                            folder / "inputs/loopback-fabric.json")
            with contextlib.closing(sqlite3.connect(folder / "history.sqlite")) as history, history:
                history.execute("INSERT INTO fabric VALUES(?)", (fabric,))
            with Watch(programs, folder, "history.sqlite") as watch:
                count = len(DEVICES["host1"])
                watch.wait_rounds(4)
                agents.stop("host1")
                watch.wait_event("opened", count)
                agents.start("host1")
                watch.wait_event("cleared", count)
                watch.wait_rounds(20)
                agents.stop("host1")
                watch.wait_event("opened", 2 * count)
        shutil.copy(folder / "history.sqlite", release.folder / "stored")


def record_commands(programs: Path, release: Release) -> dict[str, Any]:
    results = {}
    for case in release.cases():
        with scratch(release) as folder:
            results[case.name], log = observe(programs, folder, case)
            if results[case.name]["exit"] != 0:
                print(f"{case.name} exits {results[case.name]['exit']}: {log.strip()}")
            if (folder / "keep").exists():
                shutil.copytree(folder / "keep", release.folder / "stored", dirs_exist_ok=True,
                                ignore=shutil.ignore_patterns("report.html"))
    return results


def write_recorded(release: Release, name: str, members: dict[str, Any]) -> None:
    lines = [f"{json.dumps(key)}: {json.dumps(value, separators=(',', ':'))}"
             for key, value in members.items()]
    (release.folder / "recorded" / f"{name}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


def refuse_local_paths(release: Release, checkout: Path) -> None:
    local = [str(checkout), str(release.folder), tempfile.gettempdir() + "/"]
    for path in release.folder.rglob("*"):
        if path.is_file() and any(text.encode() in path.read_bytes() for text in local):
            sys.exit(f"{path} holds a path of this machine; make the case that wrote it `keys`")


def record(checkout: Path, release: Release) -> None:
    programs = checkout / "build" / "bin"
    for name in ("stored", "recorded", "source"):
        shutil.rmtree(release.folder / name, ignore_errors=True)
        (release.folder / name).mkdir()
    for source, name in SOURCES.items():
        copy = release.folder / "source" / name
        copy.parent.mkdir(parents=True, exist_ok=True)
        if (checkout / source).is_dir():
            shutil.copytree(checkout / source, copy)
        else:
            shutil.copy(checkout / source, copy)
    record_history(programs, release)
    write_recorded(release, "commands", record_commands(programs, release))
    write_recorded(release, "options", options_of(programs, "fabricscope")
                   | options_of(programs, "fabricscope-agent"))
    with scratch(release) as folder:
        write_recorded(release, "monitoring", observe_monitoring(programs, folder))
    write_recorded(release, "api",
                   {"symbols": api_symbols(checkout / "build/api/libfabricscope.so")})
    refuse_local_paths(release, checkout)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    record(Path(sys.argv[1]).resolve(), Release(Path(sys.argv[2]).resolve()))
