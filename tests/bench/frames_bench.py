"""The frame model by itself: skipping, rounds of probes, loss, and the DCQCN paper's testbed.

usage: PYTHONPATH=tests/support python3 tests/bench/frames_bench.py [PART...]

The parts are skipping, rounds, loss and paper.
"""

import csv
import json
import sys
import tempfile
from collections.abc import Callable
from itertools import product
from pathlib import Path
from statistics import mean, median
from typing import Any

from dcqcn_paper import DCQCN, FAR, NEAR, PFC, RACK_1, RACK_3, PaperFabric
from measure import PROGRAM, measure

RING = ("--pattern", "all-reduce", "--algorithm", "ring", "--bytes", "1GiB")
EXAMPLES = Path(__file__).resolve().parents[2] / "scenarios" / "examples"


def timed(*args: str | Path) -> tuple[Any, float]:
    used = measure("traffic", *args, "--json", "--quiet")
    return json.loads(used.stdout), used.cpu_s


def skipping(_: Path) -> None:
    def ring(fabric: str, placement: str, tolerance: float, seed: int = 1) -> tuple[float, float]:
        result, cpu_s = timed(fabric, *RING, "--model", "frame", "--placement", placement,
                              "--seed", str(seed), "--tolerance", str(tolerance))
        return result["completion_ns"] / 1e6, cpu_s

    for placement, seed in (("linear", 1), *(("random", seed) for seed in range(1, 6))):
        (skipped_ms, skipped_s), (played_ms, played_s) = (
            ring("fat-tree:endpoints=64,radix=16", placement, tolerance, seed)
            for tolerance in (0.01, 0))
        print(f"64 ranks, {placement}, seed {seed}: {skipped_ms / played_ms - 1:+.2%} in "
              f"{skipped_s:.2f} s against {played_s:.2f} s", flush=True)
    for placement, tolerance in (("linear", 0.01), ("random", 0.05), ("random", 0.01)):
        time_ms, cpu_s = ring("fat-tree:endpoints=1024", placement, tolerance)
        print(f"1,024 ranks, {placement}, tolerance {tolerance}: {time_ms:.1f} ms in {cpu_s:.2f} s",
              flush=True)


def rounds(_: Path) -> None:
    for name in ("demo", "busy-fabric", "pause-storm", "training-job"):
        path = EXAMPLES / f"{name}.json"
        costs = (measure("run", path, "--set", f"model={model}", "--quiet").cpu_s
                 for model in ("flow", "frame"))
        print("{}: {:.1f} s with flows, {:.1f} s with frames".format(name, *costs), flush=True)


def loss(folder: Path) -> None:
    """A timeout of little more than a round trip stands for none."""
    frame_ns = 4178 * 8 / 400
    window = (2 * (4 * 190 + 3 * 1000) + 4 * frame_ns) / frame_ns + 1
    size_bytes = 2 * 10**9

    def time_ms(model: str, seed: int) -> float:
        result, _ = timed("spine-leaf:leaves=2,spines=1,nics_per_leaf=1", "--pattern", "pair",
                          "--bytes", str(size_bytes), "--model", model, "--seed", str(seed),
                          "--seed-count", "1", "--faults", folder / "faults.json",
                          "--transport", folder / "transport.json")
        return float(result["completion_ns"]) / 1e6

    for recovery, rate in product(("go-back-n", "selective"), (1e-5, 1e-4, 1e-3, 1e-2)):
        (folder / "faults.json").write_text(json.dumps(
            [{"kind": "link_loss", "link": "leaf0--spine0", "loss_rate": rate}]))
        efficiency = (1 - rate) / (1 + (window - 1) * rate * (recovery == "go-back-n"))
        textbook_ms = size_bytes / 4096e6 * frame_ns / efficiency
        line = f"{recovery} at {rate:g}: textbook {textbook_ms:.2f} ms"
        for timeout_ms in (0.012, 4295):
            (folder / "transport.json").write_text(json.dumps(
                {"recovery": recovery, "ack_timeout_ms": timeout_ms, "ack_frame_count": 1}))
            frames = [time_ms("frame", seed) for seed in range(1, 26)]
            line += (f"; timeout {timeout_ms} ms: frames {median(frames):.2f} "
                     f"({min(frames):.2f} to {max(frames):.2f}), flows {time_ms('flow', 1):.2f}")
        print(line, flush=True)


def paper(folder: Path) -> None:
    """Each seed is another draw of the switches' hashes."""
    def summary(rates_gbps: list[float]) -> str:
        rates = sorted(rates_gbps)
        quarter = len(rates) // 4
        return (f"median {median(rates):.1f} Gb/s, quartiles {rates[quarter]:.1f} and "
                f"{rates[-quarter - 1]:.1f}, from {rates[0]:.1f} to {rates[-1]:.1f}")

    # The buffers take tens of milliseconds to fill. Without marks the size of a frame does not
    # matter, and large ones are played sooner.
    for name, transport, seed_count, mtu_bytes in (("PFC", PFC, 101, 4096),
                                                   ("DCQCN", DCQCN, 11, 1024)):
        testbed = PaperFabric(PROGRAM, folder, mtu_bytes)
        shares = [testbed.shares_gbps(transport, seed, 100) for seed in range(1, 12)]
        print(f"{name}, near sender: {summary([share[NEAR] for share in shares])}")
        print(f"{name}, far senders: {summary([share[far] for share in shares for far in FAR])}")
        for senders in (RACK_1, RACK_1 + RACK_3):
            rates = [testbed.victim_gbps(transport, senders, seed, 100)
                     for seed in range(1, seed_count + 1)]
            print(f"{name}, victim of {len(senders)}: {summary(rates)}", flush=True)

    (folder / "transport.json").write_text(json.dumps(DCQCN))
    for count in (2, 8, 19):
        timed(f"spine-leaf:leaves=1,spines=0,nics_per_leaf={count + 1},rate_gbps=40,mtu_bytes=1024",
              "--pattern", "incast", "--bytes", str(10**9 // count), "--model", "frame",
              "--transport", folder / "transport.json", "--trace-link", "nic0--leaf0",
              "--trace-out", folder / "trace.csv")
        with (folder / "trace.csv").open() as table:
            rows = [row for row in csv.DictReader(table)
                    if row["to"] == "nic0" and 1e8 < float(row["time_ns"]) < 1.6e8]
        queues_kb = [int(row["queue_bytes"]) / 1e3 for row in rows]
        print(f"DCQCN, {count}:1: {mean(float(row['sent_gbps']) for row in rows):.1f} Gb/s on the "
              f"wire, queue {mean(queues_kb):.0f} KB on average and at most {max(queues_kb):.0f}")


PARTS: dict[str, Callable[[Path], None]] = {
    "skipping": skipping, "rounds": rounds, "loss": loss, "paper": paper}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        with tempfile.TemporaryDirectory() as scratch:
            PARTS[part](Path(scratch))
