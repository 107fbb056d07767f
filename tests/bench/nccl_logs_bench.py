"""Holds the library nccl against public nccl-tests logs, before and after calibration.

usage: nccl_logs_bench.py FOLDER    the folder nccl_tests of the public sample files
"""

import json
import math
import statistics
import sys
import tempfile
from pathlib import Path
from typing import Any

from measure import measure

# Link rates are the clusters' nominal ones. None of them publishes its switches in full, so each
# network is taken to be non-blocking.
POLARIS = ("fat-tree:endpoints=512,rate_gbps=200,nics_per_server=2,accelerators_per_nic=2,"
           "scale_up_gbps=2400,routing=spray")
H100 = "fat-tree:endpoints=80,nics_per_server=8,scale_up_gbps=3600,routing=spray"
SNELLIUS = "fat-tree:endpoints=8,rate_gbps=200,nics_per_server=4,scale_up_gbps=3600"
P5 = "fat-tree:endpoints=16,nics_per_server=8,scale_up_gbps=3600,routing=spray"
P3DN = "fat-tree:endpoints=4,rate_gbps=100"

UNCALIBRATED = [("H100", H100, "h100-10node/*"), ("Snellius", SNELLIUS, "snellius-h100-ib/*"),
                ("Polaris", POLARIS, "polaris-a100/*"), ("AWS p5", P5, "aws-p5-efa/*"),
                ("AWS p3dn", P3DN, "aws-p3dn-oldformat/*")]
CALIBRATED = [
    ("Polaris, 2 to 8 servers", POLARIS, "polaris-a100/*n002*", "polaris-a100/*n008*"),
    ("Polaris, 2 and 8 to 256", POLARIS, "polaris-a100/*n00[28]*", "polaris-a100/*n256*"),
    ("H100, 1 and 2 to 10", H100, "h100-10node/n00[12]*", "h100-10node/n010*"),
    ("Snellius, 1 to 2", SNELLIUS, "snellius-h100-ib/*n001*", "snellius-h100-ib/*n002*"),
    ("AWS p3dn, 2 to 4", P3DN, "aws-p3dn-oldformat/*n002*", "aws-p3dn-oldformat/*n004*"),
]


def calibrate(fabric: str, logs: list[Path], *options: str) -> Any:
    return json.loads(measure("calibrate", fabric, *logs, *options, "--json").stdout)


def print_row(name: str, result: Any) -> None:
    rows = result["rows"]
    errors: dict[str, list[float]] = {}
    for row in rows:
        errors.setdefault(row["pattern"], []).append(abs(row["error"]))
    by_pattern = ", ".join(f"{pattern} {statistics.median(errors[pattern]):.0%}"
                           for pattern in sorted(errors))
    worst = max(rows, key=lambda row: abs(math.log1p(row["error"])))
    print(f"| {name} | {len(rows)} | {result['median_error']:.1%} | {by_pattern} | "
          f"{worst['error']:+.0%}: {worst['pattern']} of {worst['bytes']:,} bytes on "
          f"{worst['rank_count']} ranks |")


def main(folder: Path) -> None:
    for library in ("nccl", "ideal"):
        print(f"\nUncalibrated {library}, from 256 MiB")
        for name, fabric, logs in UNCALIBRATED:
            print_row(name, calibrate(fabric, sorted(folder.glob(logs)), "--library", library,
                                      "--min-bytes", "256M"))
    print("\nCalibrated on the smaller runs; the larger ones from 1 KiB")
    with tempfile.TemporaryDirectory() as scratch:
        file = f"{scratch}/library.json"
        for name, fabric, smaller, larger in CALIBRATED:
            calibrate(fabric, sorted(folder.glob(smaller)), "-o", file)
            print_row(name, calibrate(fabric, sorted(folder.glob(larger)), "--library", file,
                                      "--min-bytes", "1K"))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
