"""Runs shipped studies, and prints their tables with what they took.

usage: studies_bench.py [1024-accelerators] [8192-accelerators] [sg2262]
"""

import sys
from pathlib import Path

from measure import measure

STUDIES = Path(__file__).resolve().parents[2] / "scenarios" / "studies"

if __name__ == "__main__":
    for name in sys.argv[1:] or ["1024-accelerators", "8192-accelerators", "sg2262"]:
        used = measure("compare", "--study", STUDIES / f"{name}.json", "--jobs", "1")
        print(f"{name}: {used.cpu_s:.0f} s, {used.peak_mb:.0f} MB\n{used.stdout}", flush=True)
