"""Runs both sharing models side by side, and measures the fast one's accuracy and speed.

usage: PYTHONPATH=tests/support python3 tests/bench/sharing_bench.py [accuracy] [speed] [scale]
"""

import csv
import json
import random
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from flow_oracle import finish_times_ns
from measure import measure

RANKS_128 = "spine-leaf:leaves=8,spines=16,nics_per_leaf=16"
RANKS_1024 = "spine-leaf:leaves=32,spines=32,nics_per_leaf=32"
BARE = (",mac_latency_ns=0,serdes_latency_ns=0,wire_latency_ns=0,switch_latency_ns=0,"
        "frame_overhead_bytes=0,mtu_bytes=64")
ALL_TO_ALL = ("--pattern", "all-to-all", "--bytes", "1MB")
ONE_SEED = ("--seed-count", "1")
STOCK = ("--sharing", "simgrid")
EXACT = ("--tolerance", "0")

Flows = list[tuple[int, int, int, int]]
Times = list[tuple[float, float]]


def random_flows(rank_count: int, flow_count: int, load: float, smallest: float = 1e5) -> Flows:
    """Sizes are log-uniform up to 100 MB, and starts uniform over a span that gives this load."""
    draw = random.Random(2024)
    sizes = [int(smallest * (1e8 / smallest) ** draw.random()) for _ in range(flow_count)]
    span_ns = int(sum(sizes) / (rank_count * 50 * load))
    pairs = [draw.sample(range(rank_count), 2) for _ in sizes]
    return [(src, dst, size, draw.randrange(span_ns)) for (src, dst), size in zip(pairs, sizes)]


def flows_option(folder: Path, flows: Flows) -> tuple[str, ...]:
    path = folder / "flows.csv"
    path.write_text("src,dst,bytes,start_ns\n" + "".join("%d,%d,%d,%d\n" % flow for flow in flows))
    return ("--flows", str(path))


def flow_times(folder: Path, *args: str) -> tuple[Times, float]:
    used = measure("traffic", *args, *ONE_SEED, "--flows-out", folder / "out.csv")
    with (folder / "out.csv").open() as table:
        rows = csv.DictReader(table)
        return [(float(row["start_ns"]), float(row["finish_ns"])) for row in rows], used.cpu_s


def errors(times: Times, reference: Times) -> str:
    each = sorted(abs((end - start) / (true_end - start) - 1)
                  for (start, end), (_, true_end) in zip(times, reference))
    completion = max(end for _, end in times) / max(end for _, end in reference) - 1
    return (f"completion {completion:+.4%}, flows p99 {each[len(each) * 99 // 100]:.4%}, "
            f"worst {each[-1]:.4%}")


def compare_models(name: str, folder: Path, args: tuple[str, ...], with_stock: bool) -> None:
    exact, exact_s = flow_times(folder, *args, *EXACT)
    fast, fast_s = flow_times(folder, *args)
    print(f"{name}\n  default ({fast_s:.2f} s) against exact ({exact_s:.2f} s):",
          errors(fast, exact), flush=True)
    if with_stock:
        stock, stock_s = flow_times(folder, *args, *STOCK)
        print(f"  exact against stock ({stock_s:.2f} s):", errors(exact, stock), flush=True)


def accuracy(folder: Path) -> None:
    for model in (EXACT, STOCK):
        pair = ("--pattern", "pair", "--bytes", "4MiB")
        [(_, end)], _ = flow_times(folder, RANKS_128, *pair, *model)
        print(f"lone flow, {' '.join(model)}: {end / (1027 * 83.56 + 3760) - 1:+.6%}")
    compare_models("all-to-all, 128 ranks", folder, (RANKS_128, *ALL_TO_ALL), True)
    for fabric, rank_count, flow_count, load, with_stock in (
            (RANKS_128, 128, 5000, 0.5, True), (RANKS_128, 128, 5000, 0.9, True),
            (RANKS_128, 128, 3000, 10, True), (RANKS_1024, 1024, 20000, 0.7, False),
            ("torus:dims=4x4x4,routing=spray", 64, 3000, 2, False)):
        flows = flows_option(folder, random_flows(rank_count, flow_count, load))
        compare_models(f"{flow_count} random flows at load {load} on {fabric}", folder,
                       (fabric, *flows), with_stock)

    draw = random.Random(2024)
    sizes: dict[str, Callable[[], int]] = {"log-uniform": lambda: int(1e5 * 1000 ** draw.random()),
                                           "uniform": lambda: draw.randrange(10**5, 10**7)}
    for name, size in sizes.items():
        uneven = [(src, dst, size(), 0) for dst in range(96) for src in range(96) if src != dst]
        compare_models(f"all-to-all of {name} sizes, 96 ranks", folder,
                       (RANKS_128, *flows_option(folder, uneven)), False)

    for name in ("hammingmesh:board=4x4,grid=6x6", "torus:dims=8x8x6,routing=spray"):
        compare_models(f"convoys of an all-to-all on {name}", folder, (name, *ALL_TO_ALL), False)
    compare_models("all-to-all on that torus with a failed link", folder,
                   ("torus:dims=8x8x6,routing=spray", *ALL_TO_ALL, "--fail", "node0--node1"), False)

    torus = "torus:dims=4x4x4,routing=spray" + BARE
    sprayed = random_flows(64, 300, 4, smallest=1e7)
    ends = finish_times_ns(json.loads(measure("topo", "export", torus).stdout),
                           [(f"node{flow[0]}", f"node{flow[1]}", *flow[2:]) for flow in sprayed])
    for model in (EXACT, STOCK):
        times, _ = flow_times(folder, torus, *flows_option(folder, sprayed), *model)
        print(f"sprayed flows, {' '.join(model)}, against the oracle:",
              errors(times, [(0, end) for end in ends]))


def speed(_: Path) -> None:
    stock = measure("traffic", RANKS_128, *ALL_TO_ALL, *STOCK)
    fast_s = sorted(measure("traffic", RANKS_128, *ALL_TO_ALL, *ONE_SEED).cpu_s
                    for _ in range(5))[2]
    large = measure("traffic", RANKS_1024, *ALL_TO_ALL)
    print(f"all-to-all, 128 ranks: stock {stock.cpu_s:.2f} s, fast {fast_s:.3f} s, "
          f"{stock.cpu_s / fast_s:.0f} times faster")
    print(f"all-to-all, 1,024 ranks: {large.cpu_s:.2f} s ({large.cpu_s / stock.cpu_s:.2f} of the "
          f"stock model's for 128), {large.peak_mb:.0f} MB")


def scale(_: Path) -> None:
    for fabric in ("fat-tree:endpoints=16384", "fat-tree:endpoints=16384,routing=spray",
                   "hammingmesh:board=2x2,grid=64x64", "hammingmesh:board=4x4,grid=32x32",
                   "torus:dims=32x32x16", "torus:dims=128x128"):
        used = measure("traffic", fabric, "--pattern", "all-reduce", "--bytes", "1GiB", "--json")
        print(f"1 GiB all-reduce on {fabric} ({json.loads(used.stdout)['algorithm']}): "
              f"{used.cpu_s:.1f} s, {used.peak_mb:.0f} MB", flush=True)


if __name__ == "__main__":
    parts = {"accuracy": accuracy, "speed": speed, "scale": scale}
    with tempfile.TemporaryDirectory() as scratch:
        for part in sys.argv[1:] or parts:
            parts[part](Path(scratch))
