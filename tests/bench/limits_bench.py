"""Refuses files past the limits, and shows the longest ring. Target: 5 s and 1 GB for a refusal."""

import tempfile
from collections.abc import Callable, Iterable
from itertools import chain, repeat
from pathlib import Path

from measure import measure


def names(prefix: str, count: int) -> str:
    return " ".join(f"{prefix}{number}" for number in range(count))


REFUSED: dict[str, Callable[[], Iterable[str]]] = {
    "DOT, one edge between two sets of 27,000 nodes":
        lambda: [f"graph {{ {{{names('a', 27000)}}} -- {{{names('b', 27000)}}} }}"],
    "DOT, 4.2 million cables among a million nodes":
        lambda: chain(["graph {\n"], (f'"gpu{n % 990000}":"eth{n % 8}" -- "leaf{n // 128}":"swp1"\n'
                                      for n in range(4_200_000)), ["}"]),
    "JSON, 45 million nodes with no name":
        lambda: chain(['{"nodes": ['], repeat("{}," * 1000, 45000), ['{}], "links": []}']),
    "Slurm, a range of 10 billion nodes": lambda: ["SwitchName=s Nodes=r[0-99999]n[0-99999]"],
}


def main() -> None:
    print("| Input | Size | CPU | Memory |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "fabric")
        for title, pieces in REFUSED.items():
            with path.open("w") as file:
                file.writelines(pieces())
            used = measure("topo", "show", path, code=2)
            print(f"| {title} | {path.stat().st_size / 1e6:.1f} MB | {used.cpu_s:.2f} s | "
                  f"{used.peak_mb:.0f} MB |")
    used = measure("topo", "show", "torus:dims=1000000")
    print(f"| `torus:dims=1000000`, shown | | {used.cpu_s:.2f} s | {used.peak_mb:.0f} MB |")


if __name__ == "__main__":
    main()
