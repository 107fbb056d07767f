"""Builds and measures the largest fabrics. Target: each is built in 2 s and 500 MB."""

from measure import measure

LARGEST = {
    "fat-tree:endpoints=65536": "nic",
    "hammingmesh:board=2x2,grid=64x64": "node",
    "hammingmesh:board=2x2,grid=64x64,planes=4": "node",
    "torus:dims=32x32x32": "node",
    "sg2262-clos:chips=1024": "chip",
    "sg2262-clos-clos:clusters=32,chips_per_cluster=32,setup=dynamic": "chip",
}


def main() -> None:
    print("| Fabric | Build and route one frame | `topo show` |\n|---|---|---|")
    for spec, prefix in LARGEST.items():
        cells = []
        for command in (("walk", spec, f"{prefix}0", f"{prefix}1023"), ("show", spec)):
            runs = [measure("topo", *command) for _ in range(3)]
            middle = sorted(runs, key=lambda used: used.cpu_s)[1]
            cells.append(f"{middle.cpu_s:.2f} s, {middle.peak_mb:.0f} MB")
        print(f"| `{spec}` | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
