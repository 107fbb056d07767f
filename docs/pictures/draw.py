"""Redraws the manual's pictures of fabrics from the program's own export. Needs Graphviz."""

import json
import re
import subprocess
from collections import Counter
from pathlib import Path
from typing import Any, Callable

FOLDER = Path(__file__).resolve().parent
PROGRAM = FOLDER.parents[1] / "build" / "bin" / "fabricscope"
COLOURS = {"uplink": "#2b6cb0", "cable": "#2b6cb0", "l2": "#2b6cb0", "core": "#805ad5",
           "scale-up": "#c05621", "wrap": "#c05621", "relay": "#c05621"}

Node = dict[str, Any]
Places = dict[str, tuple[float, float]]


def row(nodes: list[Node], width: float, height: float) -> Places:
    return {node["name"]: (width * (index + 0.5) / len(nodes), height)
            for index, node in enumerate(nodes)}


def tiers(nodes: list[Node]) -> Places:
    levels: dict[int, list[Node]] = {}
    for node in nodes:
        level = node.get("layer", 0)
        below = node["name"].startswith(("scaleup", "l1_switch"))
        levels.setdefault(-1 if below else level, []).append(node)
    return {name: place for level, members in levels.items()
            for name, place in row(members, 40 * len(levels[0]), 70 * level).items()}


def torus(nodes: list[Node]) -> Places:
    """Bows each row and column, so that a wrap-around cable runs clear of the others."""
    def bowed(along: int, across: int) -> float:
        return 80 * along + (22 if across in (0, 3) else 0)
    return {node["name"]: (bowed(*node["coordinates"]), -bowed(*node["coordinates"][::-1]) * 0.8)
            for node in nodes}


def boards(nodes: list[Node]) -> Places:
    """Puts each switch between the two boards of its row or column, a little to the side."""
    def place(along: int, across: int) -> float:
        aside = (-34, 34)[along % 2] if across == 4 else 0
        return (0, 50, 230, 280, 140)[along] + aside
    return {node["name"]: (place(*node["coordinates"]) * 1.3, -place(*node["coordinates"][::-1]))
            for node in nodes}


def cube(nodes: list[Node]) -> Places:
    return {node["name"]: (150 * (n & 1) + 60 * (n >> 2), 110 * (n >> 1 & 1) + 45 * (n >> 2))
            for n, node in enumerate(nodes)}


def clusters(nodes: list[Node]) -> Places:
    chips = [node for node in nodes if node["kind"] == "endpoint"]
    places = row(nodes[len(chips):], 380, 110)
    for chip in chips:
        cluster, index = chip["coordinates"]
        places[chip["name"]] = (200 * cluster + (20, 160, 60, 120)[index], -60 * (index // 2))
    return places


def draw(name: str, spec: str, layout: Callable[[list[Node]], Places]) -> None:
    fabric = json.loads(subprocess.check_output([PROGRAM, "topo", "export", spec]))
    places = layout(fabric["nodes"])
    lines = ['graph { bgcolor=white outputorder=edgesfirst pad=0.1',
             'node [style=filled fontname=Helvetica fontsize=10 margin=0.04 width=0.3 height=0.3]']
    for node in fabric["nodes"]:
        number = re.sub(r"^\D+", "", node["name"])
        look = (f'shape=circle fixedsize=true fillcolor="#edf2f7" label={number}'
                if node["kind"] == "endpoint" else 'shape=box fillcolor="#bee3f8"')
        x, y = places[node["name"]]
        lines.append(f'{node["name"]} [pos="{x},{y}" {look}]')
    cables = Counter((link["a"], link["b"], link["role"]) for link in fabric["links"])
    for (a, b, role), count in cables.items():
        lines.append(f'{a} -- {b} [color="{COLOURS.get(role, "#4a5568")}" penwidth={count}]')
    svg = subprocess.check_output(["neato", "-n", "-Tsvg"], input="\n".join(lines) + "}", text=True)
    plain = re.sub(r"<!--.*?-->\n|<title>.*?</title>\n| (id|class)=\"\w+\"", "", svg, flags=re.S)
    (FOLDER / f"{name}.svg").write_text(plain)


def main() -> None:
    two_clusters = ":clusters=2,chips_per_cluster=4"
    draw("spine-leaf", "spine-leaf:leaves=4,spines=2,nics_per_leaf=4", tiers)
    draw("rails", "spine-leaf:leaves=4,spines=2,nics_per_leaf=3,rails=2,scale_up_gbps=3600", tiers)
    draw("fat-tree", "fat-tree:k=4", tiers)
    draw("torus", "torus:dims=4x4", torus)
    draw("hammingmesh", "hammingmesh:board=2x2,grid=2x2", boards)
    draw("sg2262-clos", "sg2262-clos:chips=8", tiers)
    draw("sg2262-cube", "sg2262-cube", cube)
    for form, layout in (("all2all-clos", clusters), ("clos-clos", tiers)):
        draw(f"sg2262-{form}", f"sg2262-{form}{two_clusters}", layout)
        draw(f"sg2262-lowcost-{form}", f"sg2262-lowcost-{form}{two_clusters}", layout)


if __name__ == "__main__":
    main()
