"""Objects among a traced function's arguments, such as `self`, whose attributes it may read."""

import weakref
from collections.abc import Callable, Iterable, Iterator
from types import FunctionType, ModuleType

from ._foreign import is_array

_DEEPEST = 6


def has_attributes(value: object) -> bool:
    opaque = isinstance(value, type | FunctionType | ModuleType) or is_array(value)
    return hasattr(value, "__dict__") and not opaque


def can_be_weak(value: object) -> bool:
    """Whether a weak reference serves as a key: nothing else is equal to the object."""
    kind: type[object] = type(value)
    return has_attributes(value) and kind.__eq__ is object.__eq__ and kind.__weakrefoffset__ != 0


def contents(roots: Iterable[object]) -> Iterator[object]:
    """The values in their attributes, and in the containers and objects there."""
    level, seen = list(roots), set()
    for _ in range(_DEEPEST):
        below: list[object] = []
        for value in level:
            if isinstance(value, dict):
                below += [*value, *value.values()]
            elif isinstance(value, tuple | list):
                below += value
            elif not has_attributes(value):
                yield value
            elif id(value) not in seen:
                seen.add(id(value))
                below += vars(value).values()
        level = below


def _is_same(one: object, other: object) -> bool:
    is_plain = type(one) is type(other) and isinstance(one, int | float | complex | str | bytes)
    return one is other or (is_plain and one == other)


class Watch:
    """Tells whether objects still hold what they held, and calls `forget` when one has gone."""

    def __init__(self, objects: list[object], forget: Callable[[], object]) -> None:
        self._contents = list(contents(objects))
        self._lives = [weakref.ref(one, lambda _: forget()) for one in objects if can_be_weak(one)]

    def holds_for(self, objects: list[object]) -> bool:
        now = list(contents(objects))
        return len(now) == len(self._contents) and all(map(_is_same, now, self._contents))
