"""An exact max-min simulator for sprayed flows, which shares no code with the program.

It splits each flow evenly over the next links of all shortest paths, as networkx finds them.
"""

from typing import Any

import networkx as nx  # type: ignore[import]
import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.float64]
# A link direction: from, to, and the link's name.
Arc = tuple[str, str, str]


def spray_weights(graph: Any, arcs: dict[Arc, int], src: str, dst: str) -> Numbers:
    distance = nx.single_source_shortest_path_length(graph, dst)
    weights = np.zeros(len(arcs))
    level = {src: 1.0}
    while dst not in level:
        onward: dict[str, float] = {}
        for node, amount in level.items():
            ways = [(node, to, link) for _, to, link in graph.edges(node, keys=True)
                    if distance[to] < distance[node]]
            for way in ways:
                weights[arcs[way]] += amount / len(ways)
                onward[way[1]] = onward.get(way[1], 0) + amount / len(ways)
        level = onward
    return weights


def max_min_rates(weights: Numbers, capacities: Numbers) -> Numbers:
    rates = np.zeros(len(weights))
    rising = np.ones(len(weights), dtype=bool)
    while rising.any():
        room = capacities - rates @ weights
        pressure = weights[rising].sum(axis=0)
        used = pressure > 0
        rates[rising] += (room[used] / pressure[used]).min()
        full = capacities - rates @ weights < 1e-9
        rising &= weights[:, full].sum(axis=1) == 0
    return rates


def finish_times_ns(topology: Any, flows: list[tuple[str, str, int, int]]) -> Numbers:
    """Takes an exported topology and (src, dst, bytes, start_ns) rows. Leaves latency out."""
    graph = nx.MultiGraph()
    arcs: dict[Arc, int] = {}
    capacities: list[float] = []
    for link in topology["links"]:
        graph.add_edge(link["a"], link["b"], key=link["name"])
        for way in ((link["a"], link["b"], link["name"]), (link["b"], link["a"], link["name"])):
            arcs[way] = len(capacities)
            capacities.append(link["rate_gbps"] / 8)
    weights = np.array([spray_weights(graph, arcs, flow[0], flow[1]) for flow in flows])
    left = np.array([flow[2] for flow in flows], dtype=float)
    starts = np.array([flow[3] for flow in flows], dtype=float)
    finishes = np.full(len(flows), np.nan)
    now = 0.0
    while np.isnan(finishes).any():
        active = np.isnan(finishes) & (starts <= now)
        rates = max_min_rates(weights[active], np.array(capacities))
        until = min([*(now + left[active] / rates), *starts[starts > now]])
        left[active] -= rates * (until - now)
        finishes[active & (left < 1e-3)] = until
        now = until
    return finishes
