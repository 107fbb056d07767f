"""Plays flows in ns3-datacenter's RDMA model, through its example powertcp-evaluation-burst."""

import hashlib
import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from measure import Usage, measure

# What the program fixes: a data frame's headers, and the dynamic threshold of PFC.
HEADER_BYTES = 48
PFC_ALPHA = 0.125

# Algorithm 1 is DCQCN, and the next two turn PowerTCP and the window off. The program's own
# ACK_HIGH_PRIO reaches only the NICs, so the switches are told through their attribute.
OPTIONS = ("--conf=config.txt", "--algorithm=1", "--wien=false", "--windowCheck=0")
ENVIRONMENT = {"NS_ATTRIBUTE_DEFAULT": "ns3::SwitchNode::AckHighPrio=1"}


@dataclass(frozen=True)
class Flow:
    src: str
    dst: str
    size_bytes: int
    start_ns: int = 0


@dataclass(frozen=True)
class Result:
    """Each flow's time from its start to its last ACK, in the order given."""

    acknowledged_ns: list[int]
    cpu_s: float
    peak_mb: float


class Unfinished(Exception):
    """The run is no reference: a frame was dropped, or a flow did not finish."""


def node_ids(topology: Any) -> dict[str, int]:
    nodes = sorted(topology["nodes"], key=lambda node: bool(node["kind"] == "switch"))
    return {node["name"]: index for index, node in enumerate(nodes)}


def topology_text(topology: Any) -> str:
    ids = node_ids(topology)
    # The program keeps printing each NIC port of the first switch, so a top switch comes first.
    switches = [ids[node["name"]] for node in topology["nodes"] if node["kind"] == "switch"][::-1]
    latency_ns = topology["physics"]["wire_latency_ns"]
    return "".join([
        f"{len(ids)} {len(switches)} {len(switches)} {len(topology['links'])}\n",
        " ".join(map(str, switches)) + "\n",
        *(f"{ids[link['a']]} {ids[link['b']]} {link['rate_gbps']:g}Gbps {latency_ns:g}ns 0\n"
          for link in topology["links"])])


def flows_text(topology: Any, flows: list[Flow]) -> str:
    """Flows must be listed by start. A flow's index is its destination port, to find it again."""
    ids = node_ids(topology)
    return f"{len(flows)}\n" + "".join(
        f"{ids[flow.src]} {ids[flow.dst]} 3 {index} {flow.size_bytes} {flow.start_ns / 1e9:.9f}\n"
        for index, flow in sorted(enumerate(flows), key=lambda entry: entry[1].start_ns))


def config_text(topology: Any, transport: Any, stop_s: float) -> str:
    rates = sorted({round(link["rate_gbps"] * 1e9) for link in topology["links"]})

    def on_every_port(value: float) -> str:
        return f"{len(rates)} " + " ".join(f"{rate} {value}" for rate in rates)

    ecn, dcqcn = transport["ecn"], transport["dcqcn"]
    if (transport["pfc_alpha"] != PFC_ALPHA or not transport["buffer_bytes"].endswith("MiB")
            or ecn["min_bytes"] % 1000 or ecn["max_bytes"] % 1000 or dcqcn and dcqcn["cnp_gap_us"]):
        raise ValueError(f"the program cannot be set to {transport}")
    settings = {
        "TOPOLOGY_FILE": "topology.txt", "FLOW_FILE": "flows.txt", "FCT_OUTPUT_FILE": "fct.txt",
        "SIMULATOR_STOP_TIME": stop_s, "PACKET_PAYLOAD_SIZE": topology["physics"]["mtu_bytes"],
        "L2_ACK_INTERVAL": 1, "L2_CHUNK_SIZE": 4000, "ACK_HIGH_PRIO": 1,
        "BUFFER_SIZE": transport["buffer_bytes"].removesuffix("MiB"),
        "KMIN_MAP": on_every_port(ecn["min_bytes"] // 1000),
        "KMAX_MAP": on_every_port(ecn["max_bytes"] // 1000),
        "PMAX_MAP": on_every_port(ecn["max_probability"]),
        "ENABLE_QCN": int(bool(dcqcn)),
        # Both are parsed even where nothing is marked.
        "RATE_AI": "0Mb/s", "RATE_HAI": "0Mb/s"}
    if dcqcn:
        settings |= {
            "EWMA_GAIN": dcqcn["gain"], "ALPHA_RESUME_INTERVAL": dcqcn["alpha_period_us"],
            "RATE_DECREASE_INTERVAL": dcqcn["cut_gap_us"], "RP_TIMER": dcqcn["increase_period_us"],
            "FAST_RECOVERY_TIMES": dcqcn["fast_recovery_count"], "CLAMP_TARGET_RATE": 0,
            "RATE_AI": f"{dcqcn['additive_mbps']}Mb/s", "RATE_HAI": f"{dcqcn['hyper_mbps']}Mb/s",
            "MIN_RATE": f"{dcqcn['min_rate_mbps']}Mb/s"}
    return "".join(f"{key} {value}\n" for key, value in settings.items())


def read_result(used: Usage, completions: Path, flow_count: int) -> Result:
    if "dropping lossless" in used.stdout:
        raise Unfinished("ns-3 dropped a lossless frame")
    rows = [line.split() for line in completions.read_text().splitlines()]
    times = {int(row[3]): int(row[6]) for row in rows}
    if len(times) != flow_count:
        raise Unfinished(f"ns-3 finished {len(times)} of {flow_count} flows")
    return Result([times[index] for index in range(flow_count)], used.cpu_s, used.peak_mb)


def play(program: Path, folder: Path, topology: Any, transport: Any, flows: list[Flow], *,
         stop_s: float, cache: Path | None = None) -> Result:
    """Takes an exported topology whose only latency is the wire's, and a transport file's content.

    The program always runs until `stop_s`. A cached result is for the same program and input.
    """
    files = {"topology.txt": topology_text(topology), "flows.txt": flows_text(topology, flows),
             "config.txt": config_text(topology, transport, stop_s)}
    key = hashlib.sha256(program.read_bytes() + repr((OPTIONS, ENVIRONMENT, files)).encode())
    kept = cache / f"{key.hexdigest()[:32]}.json" if cache else None
    if kept and kept.exists():
        return Result(**json.loads(kept.read_text()))
    for name, text in files.items():
        (folder / name).write_text(text)
    used = measure(*OPTIONS, program=program, cwd=folder, environment=ENVIRONMENT)
    result = read_result(used, folder / "fct.txt", len(flows))
    if kept:
        kept.parent.mkdir(parents=True, exist_ok=True)
        kept.write_text(json.dumps(asdict(result)))
    return result
