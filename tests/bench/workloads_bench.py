"""Times models, all-to-all and compare on large fabrics, and measures the error of composing.

usage: workloads_bench.py [models] [all-to-all] [compare] [composed]
"""

import json
import sys
import tempfile
from pathlib import Path

from measure import measure

WORKLOADS = Path(__file__).resolve().parents[2] / "scenarios" / "workloads"
RAILS = "spine-leaf:leaves={},spines=32,nics_per_leaf=32,rails=8,scale_up_gbps=3600"
# By family: 4,096 accelerators, and 8,192.
FABRICS = [
    ("fat-tree:endpoints=4096", "fat-tree:endpoints=8192"),
    ("fat-tree:endpoints=4096,planes=4", "fat-tree:endpoints=8192,planes=4"),
    ("fat-tree:endpoints=4096,planes=4,routing=spray",
     "fat-tree:endpoints=8192,planes=4,routing=spray"),
    (RAILS.format(128), RAILS.format(256)),
    ("hammingmesh:board=2x2,grid=32x32", "hammingmesh:board=2x2,grid=32x64"),
    ("hammingmesh:board=4x4,grid=16x16", "hammingmesh:board=4x4,grid=16x32"),
    ("torus:dims=16x16x16", "torus:dims=16x16x32"),
    ("torus:dims=64x64", "torus:dims=64x128"),
]


def cost(*args: str | Path) -> str:
    usage = measure(*args)
    return f"{usage.cpu_s:.1f} s, {usage.peak_mb / 1000:.1f} GB"


def models() -> None:
    for _, fabric in FABRICS:
        cells = [cost("traffic", fabric, "--workload", WORKLOADS / name, "--library", library)
                 for name in ("dense-400b.json", "moe-700b.json") for library in ("ideal", "nccl")]
        print(f"| `{fabric}` | {' | '.join(cells)} |", flush=True)


def all_to_all() -> None:
    for fabric, _ in FABRICS:
        used = cost("traffic", fabric, "--pattern", "all-to-all", "--bytes", "1MB")
        print(f"| `{fabric}` | {used} |", flush=True)


def compare() -> None:
    for _, fabric in FABRICS:
        print(f"| `{fabric}` | {cost('compare', fabric, '--jobs', '1')} |", flush=True)


def composing_error(fabric: str, file: Path) -> str:
    fast, whole = (json.loads(measure("traffic", fabric, "--workload", file, "--seed-count", "1",
                                      "--json", *exact).stdout)
                   for exact in ((), ("--tolerance", "0")))
    assert fast["composed"] and not whole["composed"]
    return f"{fast['completion_ns'] / whole['completion_ns'] - 1:+.1%}"


def composed() -> None:
    experts = {"layer_count": 16, "width": 4096, "ffn_width": 2048, "sequence_length": 4096,
               "batch_size": 256, "expert_count": 32, "active_expert_count": 4, "tp": 4, "pp": 4,
               "ep": 16, "accelerator_tflops": 400}
    # It hardly computes, so that its sends always meet its all-reduces.
    thin = {"layer_count": 8, "width": 2048, "ffn_width": 4096, "sequence_length": 4096,
            "batch_size": 2048, "tp": 2, "pp": 8, "accelerator_tflops": 3000}
    with tempfile.TemporaryDirectory() as scratch:
        files = [Path(scratch) / "experts.json", Path(scratch) / "thin.json"]
        for file, model in zip(files, (experts, thin)):
            file.write_text(json.dumps(model))
        for fabric in ("fat-tree:endpoints=128,radix=16", "fat-tree:endpoints=128,radix=16,taper=3",
                       "fat-tree:endpoints=128,radix=16,taper=3,routing=spray",
                       "hammingmesh:board=2x2,grid=4x8", "torus:dims=4x4x8"):
            errors = [composing_error(fabric, file) for file in files]
            print(f"| `{fabric}` | {' | '.join(errors)} |", flush=True)


PARTS = {"models": models, "all-to-all": all_to_all, "compare": compare, "composed": composed}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
