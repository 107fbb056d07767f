"""The testbed and the settings of the DCQCN paper (Zhu et al., SIGCOMM 2015)."""

import csv
import json
import subprocess
from pathlib import Path
from typing import Any

PFC: dict[str, Any] = {"buffer_bytes": "12MB", "pfc_alpha": 1, "dcqcn": False}
DCQCN: dict[str, Any] = PFC | {
    "ecn": {"min_bytes": 5000, "max_bytes": 200_000, "max_probability": 0.01},
    "dcqcn": {"gain": 1 / 256, "alpha_period_us": 55, "cnp_gap_us": 50, "cut_gap_us": 0,
              "increase_period_us": 55, "fast_recovery_count": 5, "additive_mbps": 40,
              "hyper_mbps": 40, "min_rate_mbps": 1, "clamp_target": True}}

# Host hRN is number N of rack R. All senders send to h45.
RACK_1 = ["h11", "h12", "h13", "h14"]
RACK_3 = ["h31", "h32"]
FAR = ["h11", "h21", "h31"]
NEAR = "h41"


class PaperFabric:
    """Four racks under two pairs of leaves and two spines, at 40 Gb/s with ECMP."""

    def __init__(self, program: Path, folder: Path, mtu_bytes: int = 1024) -> None:
        self.program, self.folder = program, folder
        hosts = [f"h{rack}{number}" for rack in range(1, 5) for number in range(1, 6)]
        cables = [(host, f"t{host[1]}") for host in hosts]
        cables += [(f"t{rack}", f"l{leaf}") for pair in ((1, 2), (3, 4))
                   for rack in pair for leaf in pair]
        cables += [(f"l{leaf}", f"s{spine}") for leaf in range(1, 5) for spine in (1, 2)]
        (folder / "testbed.json").write_text(json.dumps({
            "physics": {"mtu_bytes": mtu_bytes},
            "nodes": [{"name": name, "kind": "endpoint" if name in hosts else "switch"}
                      for name in sorted({end for cable in cables for end in cable})],
            "links": [{"a": a, "b": b, "rate_gbps": 40} for a, b in cables]}))

    def rates_gbps(self, transport: dict[str, Any], pairs: list[tuple[str, str]], seed: int,
                   span_ms: int) -> dict[str, float]:
        """What each sender puts on its wire in the second half of a time in which none ends."""
        (self.folder / "transport.json").write_text(json.dumps(transport))
        (self.folder / "flows.csv").write_text("src,dst,bytes\n" + "".join(
            f"{src},{dst},{span_ms * (5_000_000 if dst != 'h45' else 2_600_000)}\n"
            for src, dst in pairs))
        subprocess.run(
            [self.program, "traffic", "testbed.json", "--model", "frame", "--flows", "flows.csv",
             "--transport", "transport.json", "--seed", str(seed), "--trace-out", "trace.csv",
             "--trace-interval-us", str(span_ms * 500),
             *(f"--trace-link={src}--t{src[1]}" for src, _ in pairs)],
            cwd=self.folder, check=True, capture_output=True, timeout=240)
        with (self.folder / "trace.csv").open() as table:
            return {row["from"]: float(row["sent_gbps"]) for row in csv.DictReader(table)
                    if float(row["time_ns"]) == span_ms * 1e6 and row["from"].startswith("h")}

    def victim_gbps(self, transport: dict[str, Any], senders: list[str], seed: int,
                    span_ms: int = 20) -> float:
        """The victim goes from rack 1 to rack 2, and shares no link that is full."""
        pairs = [("h15", "h21"), *((src, "h45") for src in senders)]
        return self.rates_gbps(transport, pairs, seed, span_ms)["h15"]

    def shares_gbps(self, transport: dict[str, Any], seed: int,
                    span_ms: int = 20) -> dict[str, float]:
        return self.rates_gbps(transport, [(src, "h45") for src in (*FAR, NEAR)], seed, span_ms)
