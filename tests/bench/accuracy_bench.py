"""Measures how well `run` diagnoses, by simulated campaigns.

usage: PYTHONPATH=tests/support accuracy_bench.py [--seed N] [--trials N] PART...
"""

import argparse
import json
import tempfile
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from foreign_rounds import ODDITIES, healthy_rows
from measure import measure

LARGE_FABRIC = "spine-leaf:leaves=128,spines=32,nics_per_leaf=32"
BUDGET = 1_638_400
SMALL_FABRIC = "spine-leaf:leaves=8,spines=4,nics_per_leaf=8"
MIDDLE_FABRIC = "spine-leaf:leaves=16,spines=8,nics_per_leaf=16"
ALL_REDUCE = {"pattern": "all-reduce", "algorithm": "ring", "bytes": "1GiB"}
TRAINING = {"workload": str(Path(__file__).resolve().parents[2]
                            / "scenarios/workloads/3d-training.json")}
HARSH = {"traffic": ALL_REDUCE, "noise": "lab"}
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


def judge(result: Any, tally: Counter[str]) -> None:
    """A finding is right if it names a fault's place, alone or in a group, and its cause. One that
    names a queue which was really there is neither right nor wrong."""
    faults = result["score"]["faults"]
    for finding in result["findings"]:
        names = {*finding["links"], finding.get("node"), *finding.get("other_nodes", [])} - {None}
        named = [fault for fault in faults if names & {fault.get("link"), fault.get("node"),
                                                       *fault.get("paused_links", [])}]
        is_right = any(finding["kind"] in fault["causes"] for fault in named)
        is_queue = finding["kind"] in ("congestion", "pfc")
        if is_queue and not is_right and names - set(result["score"]["false_blames"]):
            continue
        tally["false"] += not named
        if finding["confidence"] >= 0.99:
            tally["sure"] += 1
            tally["sure and right"] += is_right
    tally["trials"] += 1
    tally["right cause"] += all(fault["right_cause"] for fault in faults)
    tally["alone"] += all(fault["right_cause"] and fault["group_size"] == 1 for fault in faults)


def trials(scenario: dict[str, Any], options: argparse.Namespace) -> Counter[str]:
    tally = Counter[str]()
    for seed in range(options.seed, options.seed + options.trials):
        judge(with_scenario(scenario | options.set, "run", "--quiet", "--seed", str(seed)), tally)
    return tally


def tally_text(tally: Counter[str]) -> str:
    return (f"right cause {tally['right cause']} of {tally['trials']}, {tally['alone']} not in a "
            f"group; {tally['false']} false findings; {tally['sure and right']} of {tally['sure']} "
            "at 99% right")


def causes(options: argparse.Namespace, setting: dict[str, Any], round_count: int,
           kinds: Iterable[str] = CLEAR_FAULTS) -> None:
    """The run ends after so many of the fault's rounds, so the cause must be right by then."""
    total = Counter[str]()
    for fabric in options.fabric or FAMILIES:
        own = Counter[str]()
        missed = []
        for kind in options.kind or kinds:
            fault = {"kind": kind, "from_round": options.from_round, **CLEAR_FAULTS[kind]}
            tally = trials({"fabric": fabric, "rounds": options.from_round + round_count,
                            "random_faults": fault, **setting}, options)
            own += tally
            if tally["right cause"] < tally["trials"] or tally["false"]:
                missed.append(f"{kind} {tally['right cause']} ({tally['false']} false)")
        print(f"{fabric}: {tally_text(own)}\n    {', '.join(missed)}", flush=True)
        total += own
    print(f"all: {tally_text(total)}")


def subtle(options: argparse.Namespace) -> None:
    """Within 10 rounds. Only probes can find a lower rate on an uplink."""
    half = {"kind": "link_degrade", "rate_fraction": 0.5}
    bursts = {"kind": "link_loss", "loss_rate": 0.02}
    cases: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {
        "half rate, NIC link, idle": (half | {"role": "nic"}, {}),
        "half rate, NIC link, all-reduce": (half | {"role": "nic"}, {"traffic": ALL_REDUCE}),
        "half rate, uplink, idle": (half | {"role": "uplink"}, {}),
        "half rate, uplink, all-reduce": (half | {"role": "uplink"}, {"traffic": ALL_REDUCE}),
        **{f"2% loss in bursts of {ms} ms": (bursts | {"burst_ms": ms}, {}) for ms in (1, 10, 50)}}
    for name, (fault, setting) in cases.items():
        tally = trials({"fabric": SMALL_FABRIC, "rounds": options.from_round + 10, **setting,
                        "random_faults": fault | {"from_round": options.from_round}}, options)
        print(f"{name}: {tally_text(tally)}", flush=True)


def many(options: argparse.Namespace) -> None:
    faults: list[dict[str, Any]] = [
        {"kind": "link_loss", "count": 200, "loss_rate": [0.002, 0.05]},
        {"kind": "link_delay", "count": 100, "extra_delay_ns": [2000, 50000]}]
    for fault in faults:
        result = campaign({"fabric": MIDDLE_FABRIC, "rounds": 12,
                           "random_faults": fault | {"from_round": options.from_round}}, options)
        print(f"{fault['count']} of {fault['kind']}: precision {result['precision']:.3f} "
              f"recall {result['recall']:.3f}", flush=True)


def kinds_text(diagnosis: Any) -> str:
    return str(dict(Counter(finding["kind"] for finding in diagnosis["findings"])) or "no findings")


def healthy(options: argparse.Namespace) -> None:
    restarts = {"kind": "agent_restart", "count": 100, "from_round": [0, options.rounds - 1]}
    settings: dict[str, dict[str, Any]] = {
        "100 agent restarts": {"random_faults": restarts},
        "stalls of 300 ms": {"noise": {"longest_stall_ms": 300}},
        "the lab's noise": {"noise": "lab"},
        "the lab's noise, sprayed": {"noise": "lab", "fabric": SMALL_FABRIC + ",routing=spray"},
        "a training job": {"traffic": TRAINING}}
    for name, setting in settings.items():
        result = with_scenario({"fabric": SMALL_FABRIC, "rounds": options.rounds, **setting},
                               "run", "--quiet", "--seed", str(options.seed))
        print(f"{name}: {kinds_text(result)}", flush=True)


def foreign(options: argparse.Namespace) -> None:
    with tempfile.TemporaryDirectory() as folder:
        plan, rows = Path(folder) / "plan.json", Path(folder) / "measurements.csv"
        measure("plan", MIDDLE_FABRIC, "-o", plan)
        for oddity in ODDITIES:
            rows.write_text("\n".join(healthy_rows(json.loads(plan.read_text()), oddity,
                                                   options.rounds, options.seed)))
            result = measure("diagnose", "--plan", plan, "--measurements", rows, "--json")
            print(f"{oddity}: {kinds_text(json.loads(result.stdout))}", flush=True)


def speed(_: argparse.Namespace) -> None:
    for fabric in ("fat-tree:k=40", "spine-leaf:leaves=512,spines=32,nics_per_leaf=32"):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "scenario.json"
            path.write_text(json.dumps({"fabric": fabric, "rounds": 20}))
            print(f"20 rounds on {fabric}: {measure('run', path, '--quiet').cpu_s:.1f} CPU s")


PARTS = {
    "budget": lambda options: faint_loss(options, BUDGET),
    "no-follow-ups": lambda options: faint_loss(options, BUDGET, follow_ups=False),
    "large-budget": lambda options: faint_loss(options, 5 * BUDGET),
    "causes": lambda options: causes(options, {}, 3),
    "harsh-causes": lambda options: causes(options, HARSH, 10),
    "frame-causes": lambda options: causes(options, HARSH | {"model": "frame"}, 10,
                                           ["congestion", "pfc_storm"]),
    "subtle": subtle,
    "many": many,
    "healthy": healthy,
    "foreign": foreign,
    "speed": speed,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--seed", type=int, default=1, help="tune from 1000000 up")
    parser.add_argument("--trials", type=int, default=100)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--distribution", choices=["uniform", "log_uniform"], default="uniform")
    parser.add_argument("--from-round", type=int, default=4)
    parser.add_argument("--rounds", type=int, default=10_000, help="of a healthy run")
    parser.add_argument("--set", type=json.loads, default={}, help="more scenario keys, as JSON")
    parser.add_argument("--fabric", action="append")
    parser.add_argument("--kind", action="append", choices=CLEAR_FAULTS)
    options = parser.parse_args()
    for part in options.parts or PARTS:
        PARTS[part](options)


if __name__ == "__main__":
    main()
