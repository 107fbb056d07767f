"""The size of the report of a run on 16,384 endpoints, and the time that `report` takes."""

import json
import sys
import tempfile
from pathlib import Path

from measure import measure

LIMIT_MB = 10
ROUNDS = {"fat-tree:endpoints=16384": 20, "torus:dims=32x32x16": 5,
          "hammingmesh:board=2x2,grid=64x64": 5}
FAULTS = [{"kind": "link_loss", "loss_rate": 0.1, "from_round": 2},
          {"kind": "link_delay", "extra_delay_ns": 20000, "from_round": 2}]


def report_size_mb(fabric: str, folder: Path) -> float:
    scenario = folder / "scenario.json"
    scenario.write_text(json.dumps({"fabric": fabric, "rounds": ROUNDS.get(fabric, 20),
                                    "follow_ups": False, "random_faults": FAULTS}))
    measure("run", scenario, "-o", folder)
    usage = measure("report", folder)
    size_mb = (folder / "report.html").stat().st_size / 1e6
    print(f"{fabric}: {size_mb:.1f} MB, rebuilt in {usage.cpu_s:.1f} s and {usage.peak_mb:.0f} MB",
          flush=True)
    return size_mb


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        sizes = [report_size_mb(fabric, Path(folder)) for fabric in sys.argv[1:] or ROUNDS]
    if max(sizes) >= LIMIT_MB:
        sys.exit(f"a report is over the limit of {LIMIT_MB} MB")


if __name__ == "__main__":
    main()
