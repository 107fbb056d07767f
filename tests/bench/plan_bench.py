"""Times `plan` from the spec to the written file, with the proof of rank and the coverage.

Targets: 4,096 NICs in 1 s, 16,384 in 5 s, fat-tree k=64 in 15 s and 1 GB, and four times the
size in at most six times the time. Exits 1 if one is missed.
"""

import json
import sys
import tempfile
from pathlib import Path

from measure import Usage, measure

REPEAT_COUNT = 3
MAX_GROWTH = 6
MAX_MB = 1000
# Each series grows fourfold from one fabric to the next. A fabric comes with its limit in seconds.
SERIES = [
    [("spine-leaf:leaves=128,spines=32,nics_per_leaf=32", 1),
     ("spine-leaf:leaves=512,spines=32,nics_per_leaf=32", 5)],
    [("fat-tree:endpoints=4096", 1), ("fat-tree:endpoints=16384", 5), ("fat-tree:k=64", 15)],
    # A leaf with one NIC keeps the rank below the link count, so the proof has work to do.
    [("fat-tree:endpoints=4065", 1), ("fat-tree:endpoints=16353", 5)],
    [("hammingmesh:board=4x4,grid=16x16", 1), ("hammingmesh:board=4x4,grid=32x32", 5)],
    [("hammingmesh:board=2x2,grid=64x64", 5)],
    [("torus:dims=32x16x16", 5), ("torus:dims=32x32x32", 15)],
]


def fastest_runs() -> dict[str, Usage]:
    """The repeats take turns, so that a busy spell of the machine does not fall on one fabric."""
    specs = [spec for series in SERIES for spec, _ in series]
    with tempfile.TemporaryDirectory() as folder:
        turns = [{spec: measure("plan", spec, "-o", Path(folder, "plan.json")) for spec in specs}
                 for _ in range(REPEAT_COUNT)]
    return {spec: min((turn[spec] for turn in turns), key=lambda used: used.cpu_s)
            for spec in specs}


def main() -> int:
    missed = False
    print("| Fabric | Links | Probes | Most sends | Noise gain | CPU s | Growth | MB |")
    runs = fastest_runs()
    for series in SERIES:
        previous_s = 0.0
        for spec, limit_s in series:
            used = runs[spec]
            coverage = json.loads(measure("plan", spec, "--json").stdout)["coverage"]
            growth = used.cpu_s / previous_s if previous_s else 0
            previous_s = used.cpu_s
            is_met = (used.cpu_s < limit_s and growth <= MAX_GROWTH and used.peak_mb < MAX_MB
                      and coverage["probe_count"] == coverage["rank"] == coverage["max_rank"])
            missed = missed or not is_met
            print(f"| `{spec}` | {coverage['link_count']:,} | {coverage['probe_count']:,} | "
                  f"{coverage['max_sends_per_endpoint']} | {coverage['noise_gain']:.2f} | "
                  f"{used.cpu_s:.2f} | {f'{growth:.1f}' if growth else ''} | "
                  f"{used.peak_mb:.0f} |{'' if is_met else ' MISSED'}")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
