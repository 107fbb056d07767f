"""Loads a rank table of 65,536 ranks with 9 addresses each. Target: 10 s and 2 GB."""

import json
import tempfile
from pathlib import Path

from hccl_files import mesh_server, rank
from measure import measure

RANK_COUNT = 65536
SERVER_SIZE = 8


def write_table(path: Path, indent: int) -> None:
    with path.open("w") as table:
        table.write(f'{{"version": "2.0", "rank_count": {RANK_COUNT}, "rank_list": [')
        for number in range(RANK_COUNT):
            entry = rank(number, SERVER_SIZE, {"left": ["u0", "u1"], "right": ["u2"]})
            table.write(("," if number else "") + json.dumps(entry, indent=indent))
        table.write("]}")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        table, server = Path(folder, "ranks.json"), Path(folder, "server.json")
        server.write_text(json.dumps(mesh_server(SERVER_SIZE)))
        # Deep indentation brings the same table near the limit of 1 GiB.
        for indent in (4, 32):
            write_table(table, indent)
            used = measure("topo", "show", table, "--hccl-topo", server, "--json")
            print(f"{table.stat().st_size / 1e6:.0f} MB, {json.loads(used.stdout)['link_count']} "
                  f"links: {used.cpu_s:.1f} s of CPU, {used.peak_mb:.0f} MB")


if __name__ == "__main__":
    main()
