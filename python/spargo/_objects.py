"""Objects among a traced function's arguments, such as `self`, whose members it may use."""

import weakref
from collections.abc import Callable, Hashable, Iterator, Mapping
from types import FunctionType, MethodType, ModuleType
from typing import Any

from ._foreign import is_array

_DEEPEST = 8
_PLAIN = (int, float, complex, str, type(None))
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


def _paths_to(arrays: list[object], root: object) -> Iterator[tuple[Path, object]]:
    """To these arrays, and to all plain values, as a trace does not show which it has read."""
    wanted, seen = set(map(id, arrays)), set()
    level: list[tuple[Path, object]] = [((), root)]
    for _ in range(_DEEPEST):
        below = []
        for path, value in level:
            if id(value) in seen or (members := _members(value)) is None:
                continue
            seen.add(id(value))
            for key, member in (
                members.items() if isinstance(members, Mapping) else enumerate(members)
            ):
                if id(member) in wanted or isinstance(member, _PLAIN):
                    yield (*path, key), member
                else:
                    below.append(((*path, key), member))
        level = below


def _follow(path: Path, value: object) -> object:
    try:
        for key in path:
            value = _members(value)[key]
    except (LookupError, TypeError):
        return _MISSING
    return value


def _is_same(now: object, then: object) -> bool:
    return now is then or (type(now) is type(then) and isinstance(then, _PLAIN) and now == then)


class Watch:
    """Tells whether objects still hold the arrays and plain values that a trace found in them.

    It calls `forget` when one of the objects has gone.
    """

    def __init__(
        self, objects: list[object], used: list[object], forget: Callable[[], object]
    ) -> None:
        self._found = list(_paths_to([value for value in used if is_array(value)], objects))
        self._lives = [weakref.ref(one, lambda _: forget()) for one in objects if can_be_weak(one)]

    def holds_for(self, objects: list[object]) -> bool:
        return all(_is_same(_follow(path, objects), value) for path, value in self._found)
