"""Agents on loopback, and a monitoring run over them."""

import contextlib
import http.client
import json
import re
import socket
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

# A stored history names these, so they never change.
DEVICES = {"host0": ["127.0.61.1", "127.0.61.2"], "host1": ["127.0.62.1", "127.0.62.2"]}


def wait_until(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + 60
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited in vain for {what}")
        time.sleep(0.02)


@contextlib.contextmanager
def running(command: list[str | Path], log: Path) -> Iterator[subprocess.Popen[bytes]]:
    """Runs in the folder of `log`, with stdout in LOG.out and stderr in LOG.err."""
    with open(log.with_suffix(".out"), "wb") as out, open(log.with_suffix(".err"), "wb") as err:
        with subprocess.Popen(command, cwd=log.parent, stdout=out, stderr=err) as process:
            try:
                yield process
            finally:
                process.terminate()
                try:
                    process.wait(30)
                finally:
                    process.kill()


class Agents(contextlib.ExitStack):
    """An agent for each host of DEVICES, and their cluster file, loopback.json."""

    def __init__(self, programs: Path, folder: Path) -> None:
        super().__init__()
        self.programs = programs
        self.folder = folder
        self.ports: dict[str, int] = {}
        self.processes: dict[str, subprocess.Popen[bytes]] = {}
        try:
            for host in DEVICES:
                self.start(host)
        except BaseException:
            self.close()
            raise
        hosts = [{"id": host, "ip": "127.0.0.1", "agent_port": self.ports[host], "devices": devices}
                 for host, devices in DEVICES.items()]
        (folder / "loopback.json").write_text(json.dumps({
            "backend": "udp", "tls": False, "hosts": hosts,
            "probe": {"agent_timeout_ms": 60000, "trace_timeout_ms": 20, "max_hops": 2,
                      "traces_per_second": 5000}}))

    def start(self, host: str) -> None:
        log = self.folder / f"{host}.err"
        self.processes[host] = self.enter_context(running(
            [self.programs / "fabricscope-agent", "--insecure", "--udp-port", "0",
             "--listen", f"127.0.0.1:{self.ports.get(host, 0)}"], log))
        wait_until(lambda: re.search(r"port \d+\D", log.read_text()), f"the agent of {host}")
        self.ports[host] = int(re.findall(r"port (\d+)", log.read_text())[0])

    def stop(self, host: str) -> None:
        self.processes[host].terminate()
        self.processes[host].wait(30)


class Watch(contextlib.ExitStack):
    """`run --forever` on loopback.json, with metrics and a history from which nothing ages out."""

    def __init__(self, programs: Path, folder: Path, history: str) -> None:
        super().__init__()
        self.log = folder / "watch"
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.process = self.enter_context(running(
            [programs / "fabricscope", "run", "inputs/watch.json", "--cluster", "loopback.json",
             "--forever", "--history", history, "--metrics", str(self.port),
             "--keep-rounds-hours", "87600", "--keep-findings-days", "3650"], self.log))

    def metrics(self) -> str:
        if self.process.poll() is not None:
            raise RuntimeError(self.log.with_suffix(".err").read_text())
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, 30)) as server:
            try:
                server.request("GET", "/metrics")
                return server.getresponse().read().decode()
            except ConnectionError:
                return ""

    def round_count(self) -> int:
        counts = re.findall(r"^fabricscope_rounds_total (\d+)", self.metrics(), re.MULTILINE)
        return int(counts[0]) if counts else 0

    def wait_rounds(self, count: int) -> None:
        goal = self.round_count() + count
        wait_until(lambda: self.round_count() >= goal, f"round {goal}")

    def events(self) -> list[Any]:
        lines = self.log.with_suffix(".out").read_text().split("\n")[:-1]
        return [json.loads(line) for line in lines]

    def wait_event(self, event: str, count: int) -> None:
        wait_until(lambda: sum(line["event"] == event for line in self.events()) >= count,
                   f"{count} findings to be {event}")
