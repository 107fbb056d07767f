"""Builders of HCCL files for tests and benchmarks."""

import itertools
from collections.abc import Sequence
from typing import Any

Json = dict[str, Any]


def edge(layer: int, a: int, ports: list[str], **more: Any) -> Json:
    kind = "PEER2PEER" if "local_b" in more else "PEER2NET"
    return {"net_layer": layer, "link_type": kind, "protocols": ["UB_CTP"], "local_a": a,
            "local_a_ports": ports, **more}


def topology_file(peers: list[int], edges: list[Json]) -> Json:
    return {"version": "2.0", "peer_count": len(peers),
            "peer_list": [{"local_id": peer} for peer in peers],
            "edge_count": len(edges), "edge_list": edges}


def mesh_server(size: int) -> Json:
    """A full mesh, in which port m<j> leads to peer j, and uplink ports u0 to u2 on layer 1."""
    mesh = [edge(0, a, [f"m{b}"], local_b=b, local_b_ports=[f"m{a}"])
            for a, b in itertools.combinations(range(size), 2)]
    uplinks = [edge(1, a, ["u0", "u1", "u2"]) for a in range(size)]
    return topology_file(list(range(size)), mesh + uplinks)


def rank(number: int, size: int, planes: dict[str, list[str]]) -> Json:
    """A rank of a mesh_server, with the given uplink ports in each plane."""
    def address(slot: int, ports: list[str], plane: str) -> Json:
        return {"addr_type": "EID", "addr": f"{number:024x}{slot:08x}", "ports": ports,
                "plane_id": plane}

    local = number % size
    mesh = [address(peer, [f"m{peer}"], "0") for peer in range(size) if peer != local]
    uplinks = [address(size + slot, ports, plane)
               for slot, (plane, ports) in enumerate(planes.items())]
    return {"rank_id": number, "local_id": local, "device_id": local, "level_list": [
        {"net_layer": 0, "net_instance_id": f"server{number // size}",
         "net_type": "TOPO_FILE_DESC", "rank_addr_list": mesh},
        {"net_layer": 1, "net_instance_id": "hall", "rank_addr_list": uplinks}]}


def two_rails() -> list[Json]:
    """Two servers of two NPUs, in which each NPU has two planes that its neighbour lacks."""
    return [rank(n, 2, {f"a{n % 2}": ["u0", "u1"], f"b{n % 2}": ["u2"]}) for n in range(4)]


def lone_rank(number: int, local_id: int, port_groups: list[list[str]],
              planes: Sequence[str] = (), net_type: str = "TOPO_FILE_DESC") -> Json:
    """A rank with layer 0 alone, and an address for each group of ports."""
    addresses = [{"addr_type": "IPV4", "addr": f"198.18.{number}.{slot + 1}", "ports": ports,
                  "plane_id": planes[slot] if planes else "0"}
                 for slot, ports in enumerate(port_groups)]
    return {"rank_id": number, "local_id": local_id, "device_id": local_id, "level_list": [
        {"net_layer": 0, "net_instance_id": "server", "net_type": net_type,
         "rank_addr_list": addresses}]}


def rank_table(ranks: list[Json]) -> Json:
    return {"version": "2.0", "rank_count": len(ranks), "rank_list": ranks}
