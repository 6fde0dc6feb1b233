"""Frozen dataclasses from JSON that may be damaged or edited, checked against their own annotations."""

from dataclasses import is_dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Any, get_args, get_origin, get_type_hints

from oculet.errors import OculetError

MAX_NUMBER = 1e15

_fields = cache(get_type_hints)
_NAMES = {float: "a number", int: "a whole number", str: "text", bool: "true or false"}


def parse(kind: Any, value: Any, where: str) -> Any:
    """Build `kind` from `value`, or name the entry that is wrong. Unknown entries are left for newer versions."""
    if isinstance(kind, UnionType):
        if value is None and NoneType in get_args(kind):
            return None
        kind = get_args(kind)[0]
    if kind in _NAMES:
        number = type(value) in (int, float) and abs(value) < MAX_NUMBER
        if not (number if kind is float else number and value % 1 == 0 if kind is int else type(value) is kind):
            raise OculetError(f"{where} must be {_NAMES[kind]}, not {value!r:.40}")
        return kind(value)
    if get_origin(kind) is tuple:
        kinds = get_args(kind)
        any_length = kinds[-1] is Ellipsis
        if not isinstance(value, list | tuple) or not (any_length or len(value) == len(kinds)):
            raise OculetError(f"{where} must be a list{'' if any_length else f' of {len(kinds)}'}")
        return tuple(parse(kinds[0], item, f"{where}[{index}]") for index, item in enumerate(value))
    assert isinstance(kind, type) and is_dataclass(kind)
    return kind(**{name: parse_entry(field, value, name, where) for name, field in _fields(kind).items()})


def parse_entry(kind: Any, entries: Any, name: str, where: str = "") -> Any:
    if not isinstance(entries, dict):
        raise OculetError(f"{where or 'it'} must hold named entries")
    path = f"{where}.{name}".lstrip(".")
    if name not in entries:
        raise OculetError(f"{path} is missing")
    return parse(kind, entries[name], path)
