"""Runs the frame model beside two other packet simulators, on the same fabrics and flows.

usage: PYTHONPATH=tests/support python3 tests/bench/peers_bench.py [PART...]

  htsim [HOSTS...]                   speed on permutations; by default of 1,024 and 8,192 hosts
  ns3-speed                          speed on a permutation of 128 hosts, with DCQCN
  ns3-accuracy [FIRST_SEED] [COUNT]  flow times of random incasts; by default seeds 1 to 20

A part is skipped without its peer, which should be an optimised build:

  FABRICSCOPE_HTSIM       the path of htsim_roce, from Broadcom/csg-htsim
  FABRICSCOPE_NS3_RDMA    the path of powertcp-evaluation-burst, from inet-tub/ns3-datacenter
  FABRICSCOPE_PEER_CACHE  optionally, a folder that keeps ns-3's results for ns3-accuracy
"""

import csv
import json
import os
import random
import re
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import mean
from typing import Any

import ns3_rdma
from measure import Usage, measure
from ns3_rdma import Flow

MODEL = ("--model", "frame", "--tolerance", "0")
PERMUTATION_BYTES = 2_000_000
ALLOWED_ERROR = 0.15
# A three-tier fat tree's k, by its count of hosts.
FAT_TREES = {k**3 // 4: k for k in range(4, 66, 2)}


@dataclass(frozen=True)
class Cost:
    cpu_s: float
    peak_mb: float
    completion_ns: float


@dataclass(frozen=True)
class Incast:
    fabric: str
    nics_per_leaf: int
    latency_ns: int
    transport: dict[str, Any]
    flows: list[Flow]
    summary: str

    def ack_trip_ns(self, flow: Flow) -> int:
        """ACKs have priority in ns-3, so their way back takes little more than its wires."""
        leaves = {int(nic.removeprefix("nic")) // self.nics_per_leaf
                  for nic in (flow.src, flow.dst)}
        return 2 * len(leaves) * self.latency_ns


def physics(rate_gbps: int, mtu_bytes: int, overhead_bytes: int, latency_ns: int = 1000) -> str:
    return (f"rate_gbps={rate_gbps},mtu_bytes={mtu_bytes},frame_overhead_bytes={overhead_bytes},"
            f"wire_latency_ns={latency_ns},mac_latency_ns=0,serdes_latency_ns=0,"
            "switch_latency_ns=0,routing=ecmp")


def dcqcn_transport(rate_gbps: int, buffer_mib: int = 32, ecn_scale: float = 1) -> dict[str, Any]:
    """The settings of HPCC's scripts, whose thresholds and steps grow with the NICs' rate."""
    scale = rate_gbps // 25
    min_bytes = round(100_000 * scale * ecn_scale)
    return {"buffer_bytes": f"{buffer_mib}MiB", "pfc": True, "pfc_alpha": ns3_rdma.PFC_ALPHA,
            "recovery": "go-back-n",
            "ecn": {"min_bytes": min_bytes, "max_bytes": 4 * min_bytes, "max_probability": 0.2},
            "dcqcn": {"gain": 1 / 256, "alpha_period_us": 1, "cut_gap_us": 4, "cnp_gap_us": 0,
                      "increase_period_us": 300, "fast_recovery_count": 1,
                      "additive_mbps": 5 * scale, "hyper_mbps": 50 * scale, "min_rate_mbps": 1000}}


def exported(fabric: str) -> Any:
    return json.loads(measure("topo", "export", fabric).stdout)


def permutation(host_count: int) -> list[tuple[int, int]]:
    cycle = random.Random(2024).sample(range(host_count), host_count)
    return sorted(zip(cycle, cycle[1:] + cycle[:1]))


def flows_file(folder: Path, flows: list[Flow]) -> Path:
    path = folder / "flows.csv"
    path.write_text("src,dst,bytes,start_ns\n" + "".join(
        f"{flow.src},{flow.dst},{flow.size_bytes},{flow.start_ns}\n" for flow in flows))
    return path


def run_frames(folder: Path, fabric: str, transport: dict[str, Any], flows: Path,
               *more: str | Path) -> Usage:
    """Like both peers, it sends an ACK for each frame. Raises if a flow does not finish."""
    (folder / "transport.json").write_text(json.dumps(transport | {"ack_frame_count": 1}))
    return measure("traffic", fabric, *MODEL, "--transport", folder / "transport.json",
                   "--flows", flows, "--seed-count", "1", "--json", *more)


def compare_cost(title: str, name: str, peer: Cost, used: Usage, flow_count: int) -> None:
    report = json.loads(used.stdout)
    if report["flow_count"] != flow_count or report["unfinished_count"]:
        sys.exit(f"fabricscope did not finish all {flow_count} flows")
    ours = Cost(used.cpu_s, used.peak_mb, report["completion_ns"])
    print(title)
    for label, cost in ((name, peer), ("fabricscope", ours)):
        print(f"  {label:12}{cost.cpu_s:8.2f} CPU s {cost.peak_mb:6.0f} MB, "
              f"completion {cost.completion_ns / 1e3:.0f} us (simulated)")
    print(f"  {peer.cpu_s / ours.cpu_s:.1f} times as fast, in {ours.peak_mb / peer.peak_mb:.3f} of "
          "the memory", flush=True)


def htsim(program: Path, folder: Path, *host_counts: int) -> None:
    """Each hashes flows to paths in its own way, so the completion times agree only roughly."""
    # htsim pauses a port above 15 frames. A small share of a large buffer is as good as fixed.
    transport = {"dcqcn": False, "pfc": True, "pfc_alpha": 1 / 256, "buffer_bytes": 256 * 15 * 9000}
    for count in host_counts or (1024, 8192):
        if count not in FAT_TREES:
            sys.exit(f"no fat tree has {count} hosts: it has k^3/4, such as 128, 1024 or 8192")
        matrix = folder / "permutation.cm"
        matrix.write_text(f"Nodes {count}\nConnections {count}\n" + "".join(
            f"{src}->{dst} id {src + 1} start 0 size {PERMUTATION_BYTES}\n"
            for src, dst in permutation(count)))
        # It logs nothing unless asked, but prints a line for each frame in a queue longer than -q.
        used = measure("-nodes", str(count), "-tm", matrix, "-strat", "ecmp_host", "-paths", "1",
                       "-mtu", "9000", "-linkspeed", "100000", "-hop_latency", "1",
                       "-switch_latency", "0", "-pfc_thresholds", "12", "15", "-q", "10000",
                       "-end", "100000", program=program, cwd=folder)
        ends_us = dict(re.findall(r"Flow (\S+) \d+ finished at (\S+)", used.stdout))
        if len(ends_us) != count:
            sys.exit(f"htsim finished {len(ends_us)} of {count} flows")
        peer = Cost(used.cpu_s, used.peak_mb, max(map(float, ends_us.values())) * 1e3)
        fabric = f"fat-tree:k={FAT_TREES[count]},{physics(100, 9000, 64)}"
        compare_cost(f"permutation of {count:,} hosts, PFC alone", "htsim", peer,
                     run_frames(folder, fabric, transport, matrix), count)


def ns3_speed(program: Path, folder: Path) -> None:
    """As with htsim, the paths differ."""
    fabric = f"fat-tree:k=8,{physics(100, 1000, ns3_rdma.HEADER_BYTES)}"
    transport = dcqcn_transport(100)
    flows = [Flow(f"nic{src}", f"nic{dst}", PERMUTATION_BYTES) for src, dst in permutation(128)]
    result = ns3_rdma.play(program, folder, exported(fabric), transport, flows, stop_s=0.02)
    compare_cost("permutation of 128 hosts, DCQCN", "ns-3",
                 Cost(result.cpu_s, result.peak_mb, max(result.acknowledged_ns)),
                 run_frames(folder, fabric, transport, flows_file(folder, flows)), len(flows))


def random_incast(seed: int) -> Incast:
    """An incast and bystanders under one spine, so that both simulators take the same paths."""
    draw = random.Random(seed)
    leaves, nics_per_leaf = draw.randint(2, 4), draw.randint(4, 10)
    rate_gbps = draw.choice((25, 50, 100, 200))
    uplink_gbps = rate_gbps * draw.choice((1, 2, 4))
    latency_ns = draw.choice((500, 1000, 2000))
    buffer_mib = draw.choice((4, 8, 16, 32))
    transport = dcqcn_transport(rate_gbps, buffer_mib, draw.choice((0.25, 0.5, 1)))

    nics = [f"nic{index}" for index in range(leaves * nics_per_leaf)]
    receiver, *others = draw.sample(nics, len(nics))
    degree = draw.randint(2, min(12, len(others) - 2))
    largest = min(draw.randint(30, 70) * 10**6 // degree, 15 * 10**6)
    smallest = draw.choice((largest, largest // 4))
    span_ns = degree * largest * 8 // rate_gbps
    stagger_ns = draw.choice((0, span_ns // 10))
    flows = [Flow(src, receiver, draw.randint(smallest, largest), draw.randint(0, stagger_ns))
             for src in others[:degree]]
    bystanders = others[degree:][:draw.randint(0, 4)]
    flows += [Flow(src, draw.choice([nic for nic in others if nic != src]),
                   draw.randint(10**6, 8 * 10**6), draw.randint(0, span_ns // 3))
              for src in bystanders]

    # ns-3 cuts a frame's time down to whole nanoseconds. 1,000 bytes lose nothing at these rates.
    frames = physics(rate_gbps, 1000 - ns3_rdma.HEADER_BYTES, ns3_rdma.HEADER_BYTES, latency_ns)
    fabric = (f"spine-leaf:leaves={leaves},spines=1,nics_per_leaf={nics_per_leaf},"
              f"uplink_gbps={uplink_gbps},{frames}")
    summary = (f"{leaves} leaves of {nics_per_leaf}, {rate_gbps}/{uplink_gbps} Gb/s, "
               f"{latency_ns} ns, {buffer_mib} MiB, {degree}:1 and {len(bystanders)} more")
    return Incast(fabric, nics_per_leaf, latency_ns, transport, flows, summary)


def durations_ns(program: Path, folder: Path, case: Incast,
                 transport: dict[str, Any]) -> tuple[list[float], list[float]]:
    """Ours and ns-3's, each from a flow's start to the arrival of its last byte."""
    cache = os.environ.get("FABRICSCOPE_PEER_CACHE")
    result = ns3_rdma.play(program, folder, exported(case.fabric), transport, case.flows,
                           stop_s=0.2, cache=Path(cache) if cache else None)
    run_frames(folder, case.fabric, transport, flows_file(folder, case.flows),
               "--flows-out", folder / "out.csv")
    with (folder / "out.csv").open() as table:
        finishes = {row["src"]: float(row["finish_ns"]) for row in csv.DictReader(table)}
    return ([finishes[flow.src] - flow.start_ns for flow in case.flows],
            [time - case.ack_trip_ns(flow)
             for flow, time in zip(case.flows, result.acknowledged_ns)])


def pfc_error(program: Path, folder: Path, case: Incast) -> float:
    ours, theirs = durations_ns(program, folder, case, case.transport | {"dcqcn": False})
    our, their, flow = max(zip(ours, theirs, case.flows), key=lambda row: abs(row[0] / row[1] - 1))
    print(f"  PFC alone: worst flow {our / their - 1:+.1%} "
          f"({flow.src} to {flow.dst}, {their / 1e3:.0f} us in ns-3)", flush=True)
    return abs(our / their - 1)


def dcqcn_error(program: Path, folder: Path, case: Incast) -> float:
    """Random marking moves single flows, so only the completion and the mean are compared."""
    ours, theirs = durations_ns(program, folder, case, case.transport)
    our_end, their_end = (max(flow.start_ns + time for flow, time in zip(case.flows, times))
                          for times in (ours, theirs))
    in_end, in_mean = our_end / their_end - 1, mean(ours) / mean(theirs) - 1
    print(f"  DCQCN: completion {in_end:+.1%} ({their_end / 1e3:.0f} us in ns-3), "
          f"mean {in_mean:+.1%} ({mean(theirs) / 1e3:.0f} us)", flush=True)
    return max(abs(in_end), abs(in_mean))


def ns3_accuracy(program: Path, folder: Path, first_seed: int = 1, count: int = 20) -> None:
    checks = {"PFC alone": pfc_error, "DCQCN": dcqcn_error}
    errors: dict[str, list[float]] = {name: [] for name in checks}
    for seed in range(first_seed, first_seed + count):
        case = random_incast(seed)
        print(f"seed {seed}: {case.summary}")
        for name, check in checks.items():
            try:
                errors[name].append(check(program, folder, case))
            except ns3_rdma.Unfinished as reason:
                print(f"  {name}: left out, since {reason}")
    for name, each in errors.items():
        print(f"{name}: {sum(error <= ALLOWED_ERROR for error in each)} of {len(each)} cases "
              f"within {ALLOWED_ERROR:.0%}, " + (f"worst {max(each):.1%}, " if each else "")
              + f"{count - len(each)} left out")


# A part's function, the variable that names its peer, and how many numbers may follow it.
PARTS: dict[str, tuple[Callable[..., None], str, int]] = {
    "htsim": (htsim, "FABRICSCOPE_HTSIM", len(FAT_TREES)),
    "ns3-speed": (ns3_speed, "FABRICSCOPE_NS3_RDMA", 0),
    "ns3-accuracy": (ns3_accuracy, "FABRICSCOPE_NS3_RDMA", 2)}


def chosen_parts(words: list[str]) -> list[tuple[str, list[int]]]:
    chosen: list[tuple[str, list[int]]] = []
    for word in words:
        if word in PARTS:
            chosen.append((word, []))
        elif word.isdecimal() and chosen and len(chosen[-1][1]) < PARTS[chosen[-1][0]][2]:
            chosen[-1][1].append(int(word))
        else:
            sys.exit(f"unexpected '{word}'\n\n{__doc__}")
    return chosen


def main() -> None:
    for name, numbers in chosen_parts(sys.argv[1:] or list(PARTS)):
        part, variable, _ = PARTS[name]
        if not os.environ.get(variable):
            print(f"{name}: skipped, since {variable} does not name the peer's program")
            continue
        program = Path(os.environ[variable]).absolute()
        if not (program.is_file() and os.access(program, os.X_OK)):
            sys.exit(f"{variable}: {program} is not a program")
        with tempfile.TemporaryDirectory() as scratch:
            part(program, Path(scratch), *numbers)


if __name__ == "__main__":
    main()
