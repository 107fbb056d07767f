"""What one failed uplink costs a permutation on a fat tree under each routing, and what the link
between an SG2262's dies costs CMAP. Target: at most 1.1 times under weighted and adaptive."""

import json
import tempfile

from measure import measure

FAILURES = {1: "leaf0--spine0#0", 2: "leaf7--spine3#1", 3: "leaf20--spine15#0",
            4: "leaf31--spine8#0"}
CASES = [("flow", "roce", "64MB"), ("frame", "roce", "4MB"), ("frame", "roce", "16MB"),
         ("frame", "roce-pfc", "16MB")]


def time_ns(fabric: str, pattern: str, size: str, *more: str | int) -> float:
    run = measure("traffic", fabric, "--pattern", pattern, "--bytes", size, *map(str, more),
                  "--json")
    return float(json.loads(run.stdout)["completion_ns"])


def slowdown(routing: str, case: tuple[str, str, str], seed: int) -> float:
    model, transport, size = case
    args = (f"fat-tree:endpoints=1024,routing={routing}", "permutation", size, "--model", model,
            "--transport", transport, "--seed", seed)
    with tempfile.NamedTemporaryFile("w", suffix=".json") as faults:
        json.dump([{"kind": "link_down", "link": FAILURES[seed]}], faults)
        faults.flush()
        return time_ns(*args, "--faults", faults.name) / time_ns(*args)


def main() -> None:
    print("| Model | Transport | Message | `spray` | `weighted` | `adaptive` |")
    print("|---" * 6 + "|")
    for case in CASES:
        cells = []
        for routing in ("spray", "weighted", "adaptive"):
            ratios = [slowdown(routing, case, seed) for seed in FAILURES]
            cells.append(f"{min(ratios):.2f} to {max(ratios):.2f}")
        print(f"| {' | '.join([*case, *cells])} |", flush=True)
    print("\n| `d2d_gbps` | CMAP | DMAP |\n|---|---|---|")
    for rate in (448, 896, 1792, 3584):
        times = (time_ns(f"sg2262-clos:chips=64,d2d_gbps={rate},mapping={mapping}",
                         "all-reduce", "1GiB")
                 for mapping in ("cmap", "dmap"))
        print(f"| {rate} | {' | '.join(f'{time / 1e6:.2f} ms' for time in times)} |")


if __name__ == "__main__":
    main()
