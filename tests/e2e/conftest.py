"""Fixtures that drive the built program as a user does."""

import csv
import json
import os
import subprocess
from pathlib import Path

import pytest
from report_fixtures import page, readers  # noqa: F401

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("FABRICSCOPE_BIN", ROOT / "build" / "bin"))


class Cli:
    """Runs fabricscope in a scratch folder."""

    def __init__(self, folder):
        self.folder = folder
        self.program = BIN / "fabricscope"

    def run(self, *args, code=0, timeout=240):
        done = subprocess.run([self.program, *map(str, args)], cwd=self.folder, text=True,
                              capture_output=True, timeout=timeout, check=False)
        assert done.returncode == code, done.stderr
        return done

    def json(self, *args, code=0):
        return json.loads(self.run(*args, "--json", code=code).stdout)

    def error(self, *args):
        """The message with which bad input is refused."""
        done = self.run(*args, code=2)
        assert done.stdout == ""
        return done.stderr

    def write(self, name, content):
        """Writes text, or anything else as JSON, and returns the path."""
        path = self.folder / name
        path.write_text(content if isinstance(content, str) else json.dumps(content))
        return path

    def read_json(self, name):
        return json.loads((self.folder / name).read_text())

    def read_rows(self, name):
        with open(self.folder / name, encoding="utf-8", newline="") as table:
            return list(csv.DictReader(table))


@pytest.fixture
def cli(tmp_path):
    return Cli(tmp_path)


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def samples():
    """Public files whose licences keep them out of this repository."""
    folder = Path(os.environ.get("FABRICSCOPE_SAMPLES", ROOT.parent / "shared" / "samples"))
    if not folder.is_dir():
        pytest.skip("no public sample files: set FABRICSCOPE_SAMPLES to their folder")
    return folder
