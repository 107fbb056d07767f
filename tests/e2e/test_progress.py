"""Long work shows progress: one line on a terminal, a log line elsewhere, and never on stdout."""

import contextlib
import fcntl
import json
import os
import pty
import re
import select
import struct
import subprocess
import sys
import termios
import time

import pytest

SMALL = "spine-leaf:leaves=4,spines=2,nics_per_leaf=4"
ERASE = "\x1b[K"


class Terminal:
    """The program with stderr, and by default stdout too, on a pseudo-terminal."""

    def __init__(self, cli, args, columns=120, stdout=None):
        self.screen, device = pty.openpty()
        fcntl.ioctl(device, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
        self.process = subprocess.Popen(
            [cli.program, *map(str, args)], cwd=cli.folder, stdout=stdout or device, stderr=device,
            env={**os.environ, "TERM": "xterm"})
        os.close(device)
        self.text = ""

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.communicate()
        os.close(self.screen)

    def read(self, until=None):
        """Reads to a pattern, or else until the program ends."""
        deadline = time.monotonic() + 120
        # Linux answers with an error once the other side is closed.
        with contextlib.suppress(OSError):
            while time.monotonic() < deadline and not (until and re.search(until, self.text)):
                if select.select([self.screen], [], [], 1)[0]:
                    self.text += os.read(self.screen, 65536).decode()
        return self.text

    def lines(self):
        """What stays on the screen."""
        lines = []
        for written in re.sub(r"\x1b\[\d*m", "", self.text).split("\n"):
            line = ""
            for part in written.split("\r"):
                line = part.replace(ERASE, "") + ("" if ERASE in part else line[len(part):])
            lines.append(line)
        return lines


def slow_campaign(cli, seconds, trial_count=2):
    """Each trial warns, and then its solver sleeps."""
    cli.write("s.json", {"fabric": SMALL, "rounds": 2, "plan": "one.json"})
    cli.run("plan", SMALL, "-o", "one.json")
    plan = cli.read_json("one.json")
    cli.write("one.json", {**plan, "probes": plan["probes"][:1]})
    cli.write("solver.py", f"import time\ntime.sleep({seconds})\nprint('{{\"findings\": []}}')\n")
    return ["campaign", "s.json", "--trials", trial_count, "-j", 1,
            "--solver", f"{sys.executable} solver.py"]


@pytest.mark.parametrize("args, pattern", [
    (["run", "long.json"], r"\[0:\d\d\] probing: [1-9]\d* of 1000000 rounds"),
    (["run", "large.json"], r"binding \d+ probes > finding ports: .* > tracing: [1-9]"),
    (["discover", "fat-tree:endpoints=65536"], r"discovering: [1-9]\d* traces"),
    (["compare", "torus:dims=24x24x24"],
     r"comparing: 0 of 1 fabric > torus:\S+ > all_to_all: \d of \d runs > routing: [1-9]"),
], ids=["rounds", "binding", "discover", "compare"])
def test_long_work_says_where_it_is(cli, args, pattern):
    cli.write("long.json", {"fabric": SMALL, "rounds": 1_000_000})
    cli.write("large.json", {"fabric": "fat-tree:endpoints=65536"})
    with Terminal(cli, args) as terminal:
        assert re.search(pattern, terminal.read(until=pattern))


def test_the_line_updates_and_leaves_only_logs_and_results_on_the_screen(cli):
    plain = cli.run(*slow_campaign(cli, 0))
    with Terminal(cli, slow_campaign(cli, 1.8)) as terminal:
        assert re.search("running: 0 of 2 trials.*warning.*running: 1 of 2", terminal.read(), re.S)
        assert terminal.lines() == (plain.stderr + plain.stdout).split("\n")


def test_the_line_fits_a_narrow_terminal_and_stays_off_stdout(cli):
    with Terminal(cli, [*slow_campaign(cli, 1.8, 1), "--json"], 20, subprocess.PIPE) as terminal:
        drawn = re.findall(r"\r([^\r]+)" + re.escape(ERASE), terminal.read())
        assert drawn and max(map(len, drawn)) < 20
        assert json.load(terminal.process.stdout)["format"] == "fabricscope.campaign"


def test_quiet_shows_nothing(cli):
    with Terminal(cli, [*slow_campaign(cli, 1.8, 1), "-q"], stdout=subprocess.PIPE) as terminal:
        assert terminal.read() == ""
        assert terminal.process.wait() == 0


def test_off_a_terminal_a_log_line_comes_every_ten_seconds(cli):
    start = time.monotonic()
    log = cli.run(*slow_campaign(cli, 11.5, 1)).stderr
    shown = re.findall(r"^info: \[0:\d\d\] running: 0 of 1 trial$", log, re.M)
    assert 1 <= len(shown) <= (time.monotonic() - start) / 10
    assert ERASE not in log
