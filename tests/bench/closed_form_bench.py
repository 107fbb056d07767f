"""Prints the errors of `traffic` against closed forms, with default framing and latencies.

usage: PYTHONPATH=tests/support python3 tests/bench/closed_form_bench.py
"""

import json

from measure import measure

SWITCH = "spine-leaf:leaves=1,spines=0,nics_per_leaf=16"
LEAVES = "spine-leaf:leaves=4,spines=2,nics_per_leaf=4,routing=spray"
FRAME_NS = (4096 + 82) * 8 / 400
MIB_FRAMES = 256


def path_ns(frame_count: float, hop_count: int) -> float:
    return (frame_count + hop_count - 1) * FRAME_NS + hop_count * 190 + (hop_count - 1) * 1000


# Each case is a description, the arguments, and the time by arithmetic.
CASES = [
    ("Lone flow of 1 MiB over 6 links", "fat-tree:k=4 pair 1MiB", path_ns(MIB_FRAMES, 6)),
    ("Incast of 15 x 1 MiB", f"{SWITCH} incast 1MiB", path_ns(15 * MIB_FRAMES, 2)),
    ("All-to-all of 1 MiB, 2:1 leaf-spine, sprayed", f"{LEAVES} all-to-all 1MiB",
     path_ns(4 * 12 * MIB_FRAMES / 2, 4)),
    ("Ring all-reduce of 16 MiB, 16 ranks", f"{SWITCH} all-reduce 16MiB --algorithm ring",
     30 * path_ns(MIB_FRAMES, 2)),
    ("Halving-doubling all-reduce of 16 MiB, 16 ranks",
     f"{SWITCH} all-reduce 16MiB --algorithm halving-doubling",
     2 * sum(path_ns(part * MIB_FRAMES, 2) for part in (8, 4, 2, 1))),
    ("Per-dimension all-reduce of 256 MiB, 8x8 torus",
     "torus:dims=8x8 all-reduce 256MiB --algorithm per-dimension",
     2 * 7 * (path_ns(8 * MIB_FRAMES, 1) + path_ns(MIB_FRAMES, 1))),
]

if __name__ == "__main__":
    print("| Case | Closed form | Error, fast | Error, simgrid |\n|---|---|---|---|")
    for description, arguments, expected_ns in CASES:
        fabric, pattern, size, *more = arguments.split()
        row = f"| {description} | {expected_ns / 1e3:.2f} us |"
        for model in ("fast", "simgrid"):
            used = measure("traffic", fabric, "--pattern", pattern, "--bytes", size, *more,
                           "--sharing", model, "--json")
            row += f" {json.loads(used.stdout)['completion_ns'] / expected_ns - 1:+.4%} |"
        print(row)
