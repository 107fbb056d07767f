"""Traces a link and CPU time of `discover`, and how often it is exact. Target: 16 traces a link
on the 4,096-NIC spine-leaf."""

import json

from measure import measure

LARGE = "spine-leaf:leaves=128,spines=32,nics_per_leaf=32"
COSTED = [
    [LARGE],
    [LARGE, "--silent-hops", "0.05"],
    [LARGE, "--answers-per-second", "10"],
    [LARGE, "--one-address-switches", "--source-ports", "16"],
    ["spine-leaf:leaves=512,spines=32,nics_per_leaf=32"],
    ["fat-tree:k=16"],
    ["hammingmesh:board=4x4,grid=8x8"],
    ["hammingmesh:board=2x2,grid=16x16"],
    ["hammingmesh:board=4x4,grid=16x16"],
    ["hammingmesh:board=2x2,grid=32x32"],
    ["torus:dims=8x8x8"],
    ["sg2262-clos-clos:clusters=4,chips_per_cluster=32"],
]
REPEATED = ["spine-leaf:leaves=16,spines=8,nics_per_leaf=4", "fat-tree:k=6",
            "hammingmesh:board=2x2,grid=4x4", "torus:dims=4x4x4"]
SEEDS = range(1000, 1100)


def main() -> None:
    for arguments in COSTED:
        used = measure("discover", *arguments, "--json")
        found = json.loads(used.stdout)
        true_count = len(json.loads(measure("topo", "export", arguments[0]).stdout)["links"])
        print(f"{' '.join(arguments)}: {found['link_count']} of {true_count} links, "
              f"{found['trace_count'] / true_count:.1f} traces a link, {used.cpu_s:.1f} s of CPU, "
              f"{used.peak_mb:.0f} MB")
    for spec in REPEATED:
        runs = (measure("discover", spec, "--expect", spec, "--silent-hops", "0.05", "--seed",
                        str(seed), "--json", "--quiet") for seed in SEEDS)
        exact_count = sum(not json.loads(used.stdout)["differences"] for used in runs)
        print(f"{spec}, 5% silent hops: exact on {exact_count} of {len(SEEDS)} seeds")


if __name__ == "__main__":
    main()
