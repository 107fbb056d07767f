"""Times rounds of probes beside jobs that never stop, against the same rounds without them."""

import json
import tempfile
from pathlib import Path
from typing import Any

from measure import measure

TRAINING = {"workload": str(Path(__file__).parents[2] / "scenarios/workloads/3d-training.json")}
LARGE = "spine-leaf:leaves=32,spines=8,nics_per_leaf=32"
HALF_RATE = [{"kind": "link_degrade", "link": "nic5--leaf0", "rate_fraction": 0.5, "from_round": 8}]
CASES: dict[str, dict[str, Any]] = {
    "training on 1,024 NICs": {"fabric": LARGE, "traffic": TRAINING},
    "the same with a half-rate link": {"fabric": LARGE, "traffic": TRAINING, "faults": HALF_RATE},
    "training on a sprayed fat tree of 1,024": {
        "fabric": "fat-tree:k=16,routing=spray", "traffic": TRAINING},
    "two training jobs on 1,024 NICs": {"fabric": LARGE, "traffic": {**TRAINING, "job_count": 2}},
    "all-to-all each millisecond on 36 NICs": {
        "fabric": "spine-leaf:leaves=6,spines=3,nics_per_leaf=6",
        "traffic": {"pattern": "all-to-all", "bytes": "1MB", "interval_ms": 1}},
}


def cpu_s(scenario: dict[str, Any]) -> float:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "scenario.json"
        path.write_text(json.dumps(scenario))
        return measure("run", path, "--quiet").cpu_s


def main() -> None:
    print("CPU seconds for 20 rounds, with the traffic and without")
    for name, scenario in CASES.items():
        print(f"{name:45} {cpu_s(scenario):6.2f} {cpu_s({**scenario, 'traffic': None}):6.2f}",
              flush=True)


if __name__ == "__main__":
    main()
