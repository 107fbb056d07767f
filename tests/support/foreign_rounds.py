"""Measurements of a healthy fabric as another tool would write them, made without the simulator."""

import random
from collections.abc import Iterator
from typing import Any

ODDITIES = ["long-cables", "host-offsets", "host-hiccups"]


def healthy_rows(plan: Any, oddity: str, round_count: int, seed: int) -> Iterator[str]:
    """A tenth of the uplinks are 100 m long, a tenth of the hosts always add 2 us, or each host
    adds 5 us in one round of ten. Only P50 and P99 are measured."""
    draw = random.Random(seed)
    hosts = sorted({probe[end] for probe in plan["probes"] for end in ("src", "dst")})
    uplinks = sorted({link for probe in plan["probes"] for link in probe["path"][1:-1]})
    long = set(draw.sample(uplinks, len(uplinks) // 10) if oddity == "long-cables" else [])
    offset = set(draw.sample(hosts, len(hosts) // 10) if oddity == "host-offsets" else [])
    usual_ns = [sum(1500 if link in long else 1000 for link in probe["path"] + probe["reply_path"])
                + sum(2000 for end in ("src", "dst") if probe[end] in offset)
                for probe in plan["probes"]]
    yield "round,probe,sent,received,rtt_p50_ns,rtt_p99_ns"
    for number in range(round_count):
        slow = {host for host in hosts if oddity == "host-hiccups" and draw.random() < 0.1}
        for probe, rtt_ns in zip(plan["probes"], usual_ns):
            p50_ns = rtt_ns + draw.gauss(0, 40) + 5000 * len({probe["src"], probe["dst"]} & slow)
            yield f"{number},{probe['id']},100,100,{p50_ns:.0f},{p50_ns + 500:.0f}"
