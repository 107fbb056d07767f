"""Random pairs of HCCL files that HCCL accepts, with the traps of real ones."""

import itertools
import random

from hccl_files import Json, edge, rank_table, topology_file

PROTOCOLS = [["UB_CTP"], ["UB_CTP", "UB_MEM"], ["UB_TP"], ["ROCE"], ["PCIE"], ["PCIE", "UB_CTP"]]
UPLINK_PORTS = ["u0", "u1", "u2", "u3"]
# Ranks stand in rows of eight. Some of these pairs have detours, and the last set has a spare.
SEATINGS = [[0, 1], [2, 6], [3, 2], [0, 2], [9, 8], [0, 8], [0, 1, 5], [1, 5, 64, 8, 9]]
FAILED = 0


def random_server(rng: random.Random, peers: list[int]) -> Json:
    edges = []
    for a, b in itertools.combinations([peer for peer in peers if peer != 64], 2):
        for _ in range(rng.choice([0, 1, 1, 1, 1, 2])):
            wide = ["w"] * (rng.random() < 0.1)
            edges.append(edge(0, a, [f"m{b}", *wide], local_b=b, local_b_ports=[f"m{a}", *wide],
                              protocols=rng.choice(PROTOCOLS[:2] * 3 + PROTOCOLS),
                              topo_instance_id=rng.randrange(2)))
    for peer in peers:
        edges += [edge(0, peer, rng.sample(UPLINK_PORTS, rng.randint(1, 4)),
                       protocols=rng.choice(PROTOCOLS), topo_instance_id=rng.randint(4, 5))
                  for _ in range(rng.randint(1, 3))]
        edges += [edge(0, peer, [f"b{plane}.{n}" for n in range(4 if peer == 64 else 1)],
                       topo_instance_id=plane) for plane in range(4) if 64 in peers]
    rng.shuffle(edges)
    for item in edges:
        item["net_layer"] = rng.randrange(4)
        if rng.random() < 0.5:
            del item["net_layer"]
    return topology_file(peers, edges)


def random_pair(seed: int) -> tuple[Json, Json]:
    """A rank table and its topology file."""
    rng = random.Random(seed)
    seating = SEATINGS[seed % len(SEATINGS)]
    has_spare = 64 in seating
    peers = sorted({FAILED, *seating} if has_spare else {*range(8), *seating, 10, 11})
    numbers = itertools.count(1)

    def entry(ports: list[str]) -> Json:
        high, low = divmod(next(numbers), 256)
        return {"addr_type": "IPV4", "addr": f"198.18.{high}.{low}", "ports": ports,
                "plane_id": rng.choice("aab")}

    def uplinks(count: int) -> list[Json]:
        return [entry(rng.sample(UPLINK_PORTS, rng.randint(1, 2))) for _ in range(count)]

    ranks: list[Json] = []
    upper_layers = {layer: rng.randint(0, 3) for layer in sorted(rng.sample(range(1, 5), 2))}
    for server in range(1 if has_spare else 2):
        net_type = rng.choice(["TOPO_FILE_DESC"] * 4 + ["CLOS"])
        for local_id in seating:
            inner = [entry([f"m{peer}" if rng.random() < 0.9 else "x"]) for peer in peers]
            inner += [entry(["w"]), *uplinks(2)]
            inner += [entry([f"b{plane}.{n}" for n in range(4)]) for plane in range(4) if has_spare]
            levels = [{"net_layer": 0, "net_instance_id": f"server{server}", "net_type": net_type,
                       "rank_addr_list": inner}]
            levels += [{"net_layer": layer, "net_instance_id": rng.choice("pppq"),
                        "rank_addr_list": uplinks(count)}
                       for layer, count in upper_layers.items() if rng.random() < 0.9]
            ranks.append({"rank_id": len(ranks), "local_id": local_id, "device_id": local_id,
                          "level_list": levels})
            if local_id == 64:
                ranks[-1]["replaced_local_id"] = FAILED
    detour = rng.choice(["true", "true", "false"])
    return {**rank_table(ranks), "detour": detour}, random_server(rng, peers)
