"""What a program relies on in a document, and what of that a later document has lost."""

import functools
import math
import re
from collections.abc import Iterator
from typing import Any

# JSON has one type of number, so only a key's name tells that a whole value is no accident.
WHOLE_KEY = re.compile(r"(^|_)(count|round|id|index|seed|version)$")
# Lists that a simulation or a search may rightly leave empty.
CHANCE_LISTS = {"false_blames", "wrong_cause", "warnings", "notes", "paused_links",
                "uncovered_directions", "blind_spots"}
# Only a follow-up probe has a role, and a short run may need none.
CHANCE_KEYS = (".probes[].role",)


def shape_of(value: Any, key: str = "") -> Any:
    """The value with type names for its scalars, and the items of each list merged into one."""
    if isinstance(value, dict):
        return {name: shape_of(member, name) for name, member in value.items()}
    if isinstance(value, list):
        return [functools.reduce(merged, (shape_of(item, key) for item in value))] if value else []
    if type(value) is int and WHOLE_KEY.search(key):
        return "integer"
    return {type(None): "null", bool: "boolean", str: "string"}.get(type(value), "number")


def merged(a: Any, b: Any) -> Any:
    if "null" in (a, b):
        return b if a == "null" else a
    if isinstance(a, dict) and isinstance(b, dict):
        return {key: merged(a.get(key, "null"), b.get(key, "null")) for key in {**a, **b}}
    if isinstance(a, list) and isinstance(b, list):
        return [functools.reduce(merged, a + b)] if a + b else []
    return a if a == b else "mixed"


def lost_keys(old: Any, new: Any, path: str = "") -> Iterator[str]:
    """Each key of the old shape that the new one lacks, or holds with another type."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old:
            if key in new:
                yield from lost_keys(old[key], new[key], f"{path}.{key}")
            elif not f"{path}.{key}".endswith(CHANCE_KEYS):
                yield f"{path}.{key} is gone"
    elif isinstance(old, list) and isinstance(new, list):
        if old and new:
            yield from lost_keys(old[0], new[0], f"{path}[]")
        elif old and path.rpartition(".")[2] not in CHANCE_LISTS:
            yield f"{path} is empty"
    elif old not in ("null", new):
        yield f"{path} was {old}, and is {new}"


def lost_values(old: Any, new: Any, path: str = "") -> Iterator[str]:
    """Each value of the old document that the new one does not repeat. It may have more keys."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old:
            if key in new:
                yield from lost_values(old[key], new[key], f"{path}.{key}")
            else:
                yield f"{path}.{key} is gone"
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new)):
            yield from lost_values(pair[0], pair[1], f"{path}[{index}]")
    elif not is_same_scalar(old, new):
        yield f"{path} was {old!r}, and is {new!r}"


def is_same_scalar(old: Any, new: Any) -> bool:
    if type(old) is float and type(new) is float:
        return math.isclose(old, new)
    return bool(old == new) and isinstance(old, bool) == isinstance(new, bool)
