"""Runs the built program, or another, for a benchmark, and measures it."""

import os
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

PROGRAM = Path(__file__).resolve().parents[2] / "build" / "bin" / "fabricscope"


@dataclass(frozen=True)
class Usage:
    stdout: str
    wall_s: float
    cpu_s: float
    peak_mb: float


def measure(*args: str | Path, code: int = 0, program: Path = PROGRAM,
            cwd: Path | None = None, environment: dict[str, str] | None = None) -> Usage:
    """CPU time and peak memory include the program's own child processes."""
    start = time.monotonic()
    with subprocess.Popen([program, *args], stdout=subprocess.PIPE, text=True, cwd=cwd,
                          env=os.environ | (environment or {})) as process:
        assert process.stdout
        stdout = process.stdout.read()
        _, status, used = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) != code:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), process.args)
    return Usage(stdout, time.monotonic() - start, used.ru_utime + used.ru_stime,
                 used.ru_maxrss * 1024 / 1e6)
