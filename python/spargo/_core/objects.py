"""Objects among a traced function's arguments, such as `self`, whose members it may use."""

import weakref
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from types import FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from .foreign import is_array

_DEEPEST = 8
_LONGEST_WATCHED = 64
"""Longer lists and dicts are data rather than settings, and would slow every call."""
_PLAIN = (int, float, complex, str, type(None), np.number, np.bool_)
_MISSING = object()
Path = tuple[Hashable, ...]


def _members(value: object) -> Any:
    """What an object or a container holds, by name or by place. None for any other value."""
    if isinstance(value, dict | tuple | list):
        return value
    if isinstance(value, MethodType):
        return (value.__self__,)
    if isinstance(value, type | FunctionType | ModuleType) or is_array(value):
        return None
    return getattr(value, "__dict__", None)


def may_hold_arrays(value: object) -> bool:
    return _members(value) is not None


def can_be_weak(value: object) -> bool:
    """Whether a weak reference serves as a key: nothing else is equal to the object."""
    kind: type[object] = type(value)
    return kind.__eq__ is object.__eq__ and kind.__weakrefoffset__ != 0 and may_hold_arrays(value)


class _Snapshot(NamedTuple):
    """What one object or container held."""

    path: Path
    size: int
    values: list[tuple[Hashable, object]]

    def holds_for(self, root: object) -> bool:
        for key in self.path:
            root = _member(_members(root), key)
        members = _members(root)
        if members is None or len(members) != self.size:
            return False
        return all(_is_same(_member(members, key), value) for key, value in self.values)


def _member(members: Any, key: Hashable) -> object:
    if isinstance(members, Mapping):
        return members.get(key, _MISSING)
    return members[key] if isinstance(key, int) and key < len(members or ()) else _MISSING


def _is_same(now: object, then: object) -> bool:
    return now is then or (type(now) is type(then) and isinstance(then, _PLAIN) and now == then)


def _items(value: object) -> Iterable[tuple[Hashable, object]]:
    members = _members(value) or ()
    return members.items() if isinstance(members, Mapping) else enumerate(members)


def _is_long(value: object) -> bool:
    return isinstance(value, dict | tuple | list) and len(value) > _LONGEST_WATCHED


def _holders_of(arrays: set[int], root: object) -> set[int]:
    """The objects and containers through which any of the arrays is reached. All go by their id."""
    parents: dict[int, list[int]] = {id(root): []}
    level = [root]
    for _ in range(_DEEPEST if arrays else 0):
        below = []
        for value in level:
            for _, member in _items(value):
                if id(member) in arrays or not isinstance(member, _PLAIN):
                    if id(member) not in parents:
                        below.append(member)
                    parents.setdefault(id(member), []).append(id(value))
        level = below
    holders, found = set[int](), arrays
    while found := {parent for one in found for parent in parents.get(one, ())} - holders:
        holders |= found
    return holders


def _snapshots(arrays: list[object], root: object) -> Iterator[_Snapshot]:
    """Of these arrays, and of plain values too, as a trace does not show which it has read."""
    wanted = set(map(id, arrays))
    holders, seen = _holders_of(wanted, root), {id(root)}
    level: list[tuple[Path, object]] = [((), root)]
    for _ in range(_DEEPEST):
        below = []
        for path, value in level:
            values, is_long = [], _is_long(value)
            for key, member in _items(value):
                is_used = id(member) in wanted or id(member) in holders
                if is_long and not is_used:
                    continue
                if id(member) in wanted or isinstance(member, _PLAIN):
                    values.append((key, member))
                elif not may_hold_arrays(member):
                    continue
                elif id(member) in seen or (_is_long(member) and not is_used):
                    values.append((key, member))
                else:
                    seen.add(id(member))
                    below.append(((*path, key), member))
            yield _Snapshot(path, len(_members(value)), values)
        level = below


class Watch:
    """Tells whether objects still hold the arrays and plain values that a trace found in them.

    It calls `forget` when one of the objects has gone.
    """

    def __init__(
        self, objects: list[object], used: list[object], forget: Callable[[], object]
    ) -> None:
        self._found = list(_snapshots([value for value in used if is_array(value)], objects))
        self._lives = [weakref.ref(one, lambda _: forget()) for one in objects if can_be_weak(one)]

    def holds_for(self, objects: list[object]) -> bool:
        return all(snapshot.holds_for(objects) for snapshot in self._found)
