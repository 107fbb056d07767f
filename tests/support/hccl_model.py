"""What HCCL's rank graph builder makes of a rank table 2.0 and its topology file.

It follows the `rank_graph` folder of CANN's hcomm at commit 8958adbf, and shares nothing with the
importer. Like HCCL, it builds one directed graph for each rank, from that rank's point of view.

HCCL takes two things from outside the files. HCCL_DETOUR is assumed to be `detour:1`, and
`transport` stands in for asking the NPU whether an EID is UB_CTP or UB_TP.
"""

import ipaddress
import itertools
import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

Json = dict[str, Any]
Transport = Callable[[int], str]

SPARE = 64
PROTOCOL_ORDER = ["UB_CTP", "UB_TP", "ROCE", "HCCS", "TCP", "UB_MEM", "PCIE", "UBOE", "UB_RTP"]


class Refused(Exception):
    """HCCL would throw."""


@dataclass(frozen=True, order=True)
class End:
    address: str
    ports: tuple[str, ...]


@dataclass(frozen=True, order=True)
class Route:
    source: End
    target: End
    protocols: tuple[str, ...]
    direction: str = "BOTH"
    hop_count: int = 1


@dataclass(frozen=True)
class Arc:
    """One direction of an edge. It has no head where it leads to the network."""
    tail: int
    head: int | None
    out_ports: frozenset[str]
    in_ports: frozenset[str]
    protocols: frozenset[str]
    topo_instance: int
    labels: tuple[str, str]


def read_json(path: Path) -> Json:
    """Allows the comments that the documentation's examples have."""
    document: Json = json.loads(re.sub(r"//.*", "", path.read_text(encoding="utf-8-sig")))
    return document


def pairs_in(folder: Path) -> list[tuple[Path, Path]]:
    """Each NAME.ranktable.json with its NAME.topo.json, in any subfolder. NAME. may be left out."""
    tables = sorted(folder.rglob("*ranktable.json"))
    pairs = [(table, table.with_name(table.name.replace("ranktable.json", "topo.json")))
             for table in tables]
    return [(table, topo) for table, topo in pairs if topo.exists()]


def type_of(address: str) -> str:
    if re.fullmatch("[0-9a-fA-F]{32}", address):
        return "EID"
    return f"IPV{ipaddress.ip_address(address).version}"


def plain(address: str) -> str:
    """One spelling for each address."""
    return address.lower() if type_of(address) == "EID" else str(ipaddress.ip_address(address))


def require(holds: bool, cause: str) -> None:
    if not holds:
        raise Refused(cause)


def read_arcs(topo: Json) -> list[Arc]:
    peers = [peer["local_id"] for peer in topo["peer_list"]]
    require(topo["version"] == "2.0", "version")
    require(topo["peer_count"] == len(set(peers)) == len(peers), "peer_count")
    require(topo["edge_count"] == len(topo["edge_list"]), "edge_count")
    arcs: list[Arc] = []
    for edge in topo["edge_list"]:
        head = edge["local_b"] if edge["link_type"] == "PEER2PEER" else None
        arc = Arc(edge["local_a"], head, frozenset(edge["local_a_ports"]),
                  frozenset(edge["local_b_ports"] if head is not None else ()),
                  frozenset(edge["protocols"]), edge.get("topo_instance_id", 0),
                  (edge.get("topo_type") or "CLOS", edge.get("position") or "DEVICE"))
        require(arc.tail in peers and head in [None, *peers] and head != arc.tail, "edge's peers")
        require(bool(arc.protocols) and arc.protocols <= set(PROTOCOL_ORDER), "protocols")
        require(arc.topo_instance >= 0, "topo_instance_id")
        if arc in arcs:
            continue
        arcs.append(arc)
        if head is not None:
            arcs.append(replace(arc, tail=head, head=arc.tail, out_ports=arc.in_ports,
                                in_ports=arc.out_ports))
    return arcs


def check_table(table: Json) -> None:
    ranks = table["rank_list"]
    require(table["version"] == "2.0", "version")
    require(table.get("detour", "") in ("", "true", "false"), "detour")
    require(sorted(rank["rank_id"] for rank in ranks) == list(range(table["rank_count"])), "ranks")
    spares = [rank["replaced_local_id"] for rank in ranks if rank["local_id"] == SPARE]
    require(len(spares) <= 1 and all(rank["local_id"] not in spares for rank in ranks), "spares")
    counts = defaultdict(set)
    for rank in ranks:
        layers = [level["net_layer"] for level in rank["level_list"]]
        require(layers == sorted(set(layers)) and layers[:1] == [0], "layers")
        for level in rank["level_list"]:
            counts[level["net_layer"], level["net_instance_id"]].add(len(level["rank_addr_list"]))
            for entry in level["rank_addr_list"]:
                require(entry["addr_type"] == type_of(entry["addr"]), "addr_type")
                require(1 <= len(set(entry["ports"])) <= 16, "ports")
    require(all(len(sizes) == 1 for sizes in counts.values()), "address counts")


def relays(source: int, target: int) -> list[int]:
    """For two places in a line of eight NPUs."""
    if source // 2 == target // 2:
        return [place for place in range(source % 2, 8, 2) if place != source]
    if source % 4 == target % 4:
        return [place for place in (range(4) if source < 4 else range(4, 8)) if place != source]
    return []


class View:
    """The graph that HCCL builds in the process of one rank."""

    def __init__(self, table: Json, arcs: list[Arc], me: int, transport: Transport) -> None:
        self.ranks = {rank["rank_id"]: rank for rank in table["rank_list"]}
        self.arcs = arcs
        self.me = me
        self.layers = [level["net_layer"] for level in self.ranks[me]["level_list"]]
        self.direct: dict[tuple[int, int], list[Route]] = defaultdict(list)
        # By layer, plane and rank.
        self.uplinks: dict[tuple[int, str, int], list[tuple[End, Arc]]] = defaultdict(list)
        server = self.members(0)
        require(len({self.local(rank) for rank in server}) == len(server), "local ids")
        for rank in server:
            for arc, entry in itertools.product(self.leaving(rank, None), self.entries(rank, 0)):
                self.attach(0, rank, entry, arc)
        for layer in self.layers[1:]:
            self.attach_upper_layer(layer, transport)
        for source, target in itertools.permutations(server, 2):
            if SPARE not in (self.local(source), self.local(target)):
                self.join(source, target)
        for rank in server:
            if self.local(rank) == SPARE:
                self.stand_in(rank)
        if table.get("detour") == "true" and len(server) == 2:
            for source, target in itertools.permutations(server):
                self.add_detours(source, target)

    def local(self, rank: int) -> int:
        return int(self.ranks[rank]["local_id"])

    def level(self, rank: int, layer: int) -> Json:
        levels: list[Json] = self.ranks[rank]["level_list"]
        return next((level for level in levels if level["net_layer"] == layer), {})

    def entries(self, rank: int, layer: int) -> list[Json]:
        return list(self.level(rank, layer)["rank_addr_list"])

    def members(self, layer: int) -> list[int]:
        own = self.level(self.me, layer)["net_instance_id"]
        return [rank for rank in sorted(self.ranks)
                if self.level(rank, layer).get("net_instance_id") == own]

    def is_clos(self, layer: int) -> bool:
        return bool(self.level(self.me, layer).get("net_type", "CLOS") == "CLOS")

    def planes(self, layer: int) -> set[str]:
        return {entry.get("plane_id", "0") for entry in self.entries(self.me, layer)}

    def leaving(self, rank: int, head: int | None) -> list[Arc]:
        return [arc for arc in self.arcs if (arc.tail, arc.head) == (self.local(rank), head)]

    def addresses_on(self, rank: int, port: str) -> list[str]:
        return [plain(entry["addr"]) for entry in self.entries(rank, 0) if port in entry["ports"]]

    def attach(self, layer: int, rank: int, entry: Json, arc: Arc) -> None:
        ports = tuple(sorted(arc.out_ports & set(entry["ports"])))
        if ports and entry["addr"] != "0.0.0.0":
            self.uplinks[layer, entry.get("plane_id", "0"), rank].append(
                (End(plain(entry["addr"]), ports), arc))

    def attach_upper_layer(self, layer: int, transport: Transport) -> None:
        require(self.is_clos(layer), "only CLOS above layer 0")
        ub_planes = {entry.get("plane_id", "0") for entry in self.entries(self.me, layer)
                     if entry["addr_type"] == "EID"}
        for rank in self.members(layer) if self.planes(layer) else []:
            arcs = self.leaving(rank, None)
            require(bool(arcs), "no PEER2NET edge")
            for entry in self.entries(rank, layer):
                is_ub = entry.get("plane_id", "0") in ub_planes
                for arc in dict.fromkeys(replace(arc, topo_instance=0) for arc in arcs):
                    if not is_ub or transport(layer) in arc.protocols:
                        self.attach(layer, rank, entry, arc)

    def ends(self, rank: int, ports: frozenset[str], arc: Arc) -> list[End]:
        if min(arc.protocols, key=PROTOCOL_ORDER.index) == "PCIE":
            return [End("", ("d2h",))]
        held = defaultdict(set)
        for port in ports:
            for address in self.addresses_on(rank, port):
                held[address].add(port)
        return [End(address, tuple(sorted(own))) for address, own in held.items()]

    def join(self, source: int, target: int) -> None:
        for arc in self.leaving(source, self.local(target)):
            for near, far in itertools.product(self.ends(source, arc.out_ports, arc),
                                               self.ends(target, arc.in_ports, arc)):
                self.direct[source, target].append(Route(near, far, tuple(sorted(arc.protocols))))

    def has_address(self, rank: int, arc: Arc) -> bool:
        return any(self.addresses_on(rank, port) for port in arc.out_ports)

    def backup_arc(self, rank: int, plane: int, fits: Callable[[Arc], bool]) -> Arc:
        arcs = [arc for arc in self.leaving(rank, None) if fits(arc) and arc.topo_instance < 4]
        require(len({arc.topo_instance for arc in arcs}) == 4, "four backup planes")
        found = [arc for arc in arcs if arc.topo_instance == plane and self.has_address(rank, arc)]
        require(len(found) == 1, "one edge to the backup plane")
        return found[0]

    def stand_in(self, spare: int) -> None:
        failed = self.ranks[spare]["replaced_local_id"]
        for rank in self.members(0):
            row, column = divmod(self.local(rank), 8)
            if rank == spare or (row != failed // 8 and column != failed % 8) or \
                    not any(self.has_address(rank, arc) for arc in self.leaving(rank, failed)):
                continue
            plane, index = divmod(column if row == failed // 8 else 8 + row, 4)
            wide = self.backup_arc(spare, plane, lambda arc: len(arc.out_ports) == 4)
            narrow = self.backup_arc(rank, plane, lambda arc: len(arc.out_ports) == 1
                                     and arc.protocols == wide.protocols)
            port, (far_port,) = sorted(wide.out_ports)[index], narrow.out_ports
            require(bool(self.addresses_on(spare, port)), "an address on the spare's port")
            near = End(self.addresses_on(spare, port)[0], (port,))
            far = End(self.addresses_on(rank, far_port)[0], (far_port,))
            self.direct[spare, rank].append(Route(near, far, tuple(sorted(wide.protocols))))
            self.direct[rank, spare].append(Route(far, near, tuple(sorted(wide.protocols))))
            for key in [key for key in self.uplinks if (key[0], key[2]) == (0, spare)]:
                del self.uplinks[key]

    def add_detours(self, source: int, target: int) -> None:
        (row, column), (far_row, far_column) = (divmod(self.local(r), 8) for r in (source, target))
        if row != far_row and column != far_column:
            return
        place, far_place = (column, far_column) if row == far_row else (row, far_row)
        for relay in relays(place, far_place) if max(place, far_place) < 8 else []:
            middle = self.local(source) - place + relay
            onward = [arc for arc in self.arcs
                      if (arc.tail, arc.head) == (middle, self.local(target))]
            for first, second in itertools.product(self.leaving(source, middle), onward):
                shared = tuple(sorted(first.protocols & second.protocols))
                if not shared or len(first.out_ports) != 1 or len(second.in_ports) != 1:
                    continue
                (out,), (into,) = first.out_ports, second.in_ports
                if self.addresses_on(source, out) and self.addresses_on(target, into):
                    near = End(self.addresses_on(source, out)[0], (out,))
                    far = End(self.addresses_on(target, into)[0], (into,))
                    self.direct[source, target].append(Route(near, far, shared, "SEND_ONLY", 2))
                    self.direct[target, source].append(Route(far, near, shared, "RECV_ONLY", 2))

    def routes(self, layer: int, target: int) -> Iterator[Route]:
        """HCCL's GetPaths from this rank."""
        if target not in self.members(layer):
            return
        if not self.is_clos(layer):
            yield from self.direct[self.me, target]
        taken = slice(-1, None) if self.is_clos(layer) else slice(None)
        for plane in self.planes(layer):
            for (near, out), (far, into) in itertools.product(
                    self.uplinks[layer, plane, self.me][taken],
                    self.uplinks[layer, plane, target][taken]):
                if len(near.ports) == len(far.ports):
                    yield Route(near, far, tuple(sorted(out.protocols & into.protocols)),
                                hop_count=2)


def build_views(table: Json, topo: Json,
                transport: Transport = lambda layer: "UB_CTP") -> list[View]:
    """One for each rank. Raises Refused if any rank would fail."""
    try:
        check_table(table)
        arcs = read_arcs(topo)
        return [View(table, arcs, me, transport) for me in range(table["rank_count"])]
    except (KeyError, TypeError, ValueError) as error:
        raise Refused(f"malformed: {error!r}") from error
