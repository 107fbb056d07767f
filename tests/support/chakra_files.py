"""Writes Chakra execution traces byte by byte, with no protobuf library."""

import struct

COMPUTE, SEND, RECEIVE, COLLECTIVE, STORAGE, DATA_LOADING = 4, 5, 6, 7, 8, 9
ALL_REDUCE, ALL_GATHER, ALL_TO_ALL = 0, 2, 6
DOUBLE, INT32, INT64, UINT64, BOOL, TEXT = 3, 7, 9, 13, 27, 29


def varint(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def field(number: int, value: float | bytes) -> bytes:
    if isinstance(value, float):
        return varint(number << 3 | 1) + struct.pack("<d", value)
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value)) + value


def node(number: int, kind: int, after: tuple[int, ...] = (), us: int = 0,
         stack: tuple[int, ...] = (), width: int = INT64, **attributes: float | str) -> bytes:
    """As in proto3, fields that are zero are left out."""
    fields: list[tuple[int, int | bytes]] = [
        (1, number), (2, f"n{number}".encode()), (3, kind), (4, b"".join(map(varint, stack))),
        (5, b"".join(map(varint, after))), (7, us)]
    for name, value in attributes.items():
        content = (field(TEXT, value.encode()) if isinstance(value, str)
                   else field(DOUBLE, value) if isinstance(value, float)
                   else field(BOOL if isinstance(value, bool) else width, int(value)))
        fields.append((10, field(1, name.encode()) + content))
    return b"".join(field(key, value) for key, value in fields if value)


def trace(*nodes: bytes, has_metadata: bool = True) -> bytes:
    records = [field(1, b"0.0.4"), *nodes] if has_metadata else nodes
    return b"".join(varint(len(record)) + record for record in records)
