"""Measures how well `run` diagnoses, by simulated campaigns.

usage: PYTHONPATH=tests/support accuracy_bench.py [--seed N] [--trials N] PART...
"""

import argparse
import json
import tempfile
from pathlib import Path
from typing import Any

from measure import measure

LARGE_FABRIC = "spine-leaf:leaves=128,spines=32,nics_per_leaf=32"
BUDGET = 1_638_400
FAMILIES = [
    "spine-leaf:leaves=4,spines=4,nics_per_leaf=4",
    "fat-tree:k=4",
    "torus:dims=4x4x4",
    "hammingmesh:board=2x2,grid=3x3",
    "sg2262-clos:chips=8",
    "sg2262-cube",
    "sg2262-all2all-clos:clusters=3,chips_per_cluster=4",
    "sg2262-clos-clos:clusters=3,chips_per_cluster=4",
    "sg2262-lowcost-all2all-clos:clusters=3,chips_per_cluster=4",
    "sg2262-lowcost-clos-clos:clusters=3,chips_per_cluster=4",
]
CLEAR_FAULTS: dict[str, dict[str, float]] = {
    "link_down": {},
    "link_flap": {},
    "link_loss": {"loss_rate": 0.05},
    "link_delay": {"extra_delay_ns": 20_000},
    "link_degrade": {"rate_fraction": 0.05},
    "switch_down": {},
    "switch_loss": {"loss_rate": 0.05},
    "blackhole": {"flow_fraction": 0.5},
    "endpoint_loss": {"loss_rate": 0.05},
    "congestion": {},
    "pfc_storm": {},
    "host_slow": {"extra_delay_ns": 50_000},
    "agent_restart": {},
}


def with_scenario(scenario: dict[str, Any], command: str, *args: str) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "scenario.json"
        path.write_text(json.dumps(scenario))
        return json.loads(measure(command, path, "--json", *args).stdout)


def campaign(scenario: dict[str, Any], options: argparse.Namespace) -> Any:
    return with_scenario(scenario, "campaign", "--trials", str(options.trials),
                         "--seed", str(options.seed), "--jobs", str(options.jobs))


def faint_loss(options: argparse.Namespace, budget: int, follow_ups: bool = True) -> None:
    faults = {"kind": "link_loss", "count": 8, "loss_rate": [0.002, 0.02],
              "distribution": options.distribution, "one_directional": True}
    result = campaign({"fabric": LARGE_FABRIC, "packet_budget": budget, "follow_ups": follow_ups,
                       "background_loss_rate": 0.0001, "random_faults": faults}, options)
    print(f"budget {budget}, {options.distribution}, follow-ups {follow_ups}: "
          f"precision {result['precision']:.3f} recall {result['recall']:.3f} "
          f"F1 {result['f1']:.3f}")


def causes(options: argparse.Namespace) -> None:
    """The run ends with the fault's third round, so the cause must be right by then."""
    print("right cause within 3 rounds, and false blames")
    for fabric in options.fabric or FAMILIES:
        print(fabric)
        for kind in options.kind or CLEAR_FAULTS:
            fault = {"kind": kind, "from_round": options.from_round, **CLEAR_FAULTS[kind]}
            result = campaign({"fabric": fabric, "rounds": options.from_round + 3,
                               "random_faults": fault}, options)
            print(f"  {kind:14} {result['kinds'][0]['right_cause']:.2f} "
                  f"{result['false_blame_count']:4}", flush=True)


def healthy(options: argparse.Namespace) -> None:
    restarts = {"kind": "agent_restart", "count": 100, "from_round": [0, 9999]}
    result = with_scenario({"fabric": "spine-leaf:leaves=8,spines=4,nics_per_leaf=16",
                            "rounds": 10_000, "random_faults": restarts},
                           "run", "--seed", str(options.seed))
    others = [finding for finding in result["findings"] if finding["kind"] != "agent_down"]
    print(f"10,000 healthy rounds: {len(result['findings']) - len(others)} agent restarts and "
          f"{len(others)} other findings", *others)


PARTS = {
    "budget": lambda options: faint_loss(options, BUDGET),
    "no-follow-ups": lambda options: faint_loss(options, BUDGET, follow_ups=False),
    "large-budget": lambda options: faint_loss(options, 5 * BUDGET),
    "causes": causes,
    "healthy": healthy,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--seed", type=int, default=1, help="tune from 1000000 up")
    parser.add_argument("--trials", type=int, default=100)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--distribution", choices=["uniform", "log_uniform"], default="uniform")
    parser.add_argument("--from-round", type=int, default=4)
    parser.add_argument("--fabric", action="append")
    parser.add_argument("--kind", action="append", choices=CLEAR_FAULTS)
    options = parser.parse_args()
    for part in options.parts or PARTS:
        PARTS[part](options)


if __name__ == "__main__":
    main()
