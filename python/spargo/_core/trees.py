"""Nested tuples, lists and dicts of values."""

import weakref
from collections.abc import Callable, Hashable, Iterator
from typing import Any, NamedTuple

from .objects import can_be_weak, may_hold_arrays


class _Branch(NamedTuple):
    kind: type
    keys: tuple[Hashable, ...] | None
    children: tuple[Hashable, ...]


class Fixed(NamedTuple):
    """A value that is part of the structure. Its type keeps 1, 1.0 and True apart."""

    kind: object
    value: Any


def fixed(value: object) -> Hashable:
    """An object is held weakly, so that a structure that is kept does not keep its tensors."""
    if can_be_weak(value):
        return weakref.ref(value)
    return Fixed(_kind_of(value), value)


def _kind_of(value: object) -> object:
    return (type(value), *map(_kind_of, value)) if isinstance(value, tuple) else type(value)


def objects_in(structure: Hashable) -> Iterator[object]:
    """The fixed values that may hold arrays."""
    if isinstance(structure, _Branch):
        for child in structure.children:
            yield from objects_in(child)
    elif structure is not None and may_hold_arrays(value := rebuild(structure, iter(()))):
        yield value


def flatten(
    tree: Any,
    is_leaf: Callable[[object], bool],
    leaves: list[Any],
    fix: Callable[[object], Hashable] = lambda value: Fixed(type(value), value),
) -> Hashable:
    """Appends the leaves, and returns the structure around them."""
    if isinstance(tree, dict):
        children = tuple(flatten(child, is_leaf, leaves, fix) for child in tree.values())
        return _Branch(dict, tuple(tree), children)
    if isinstance(tree, tuple | list):
        return _Branch(
            type(tree), None, tuple(flatten(child, is_leaf, leaves, fix) for child in tree)
        )
    if not is_leaf(tree):
        return fix(tree)
    leaves.append(tree)
    return None


def rebuild(structure: Hashable, leaves: Iterator[Any]) -> Any:
    if isinstance(structure, Fixed):
        return structure.value
    if isinstance(structure, weakref.ref):
        return structure()
    if not isinstance(structure, _Branch):
        return next(leaves)
    children = [rebuild(child, leaves) for child in structure.children]
    if structure.keys is not None:
        return dict(zip(structure.keys, children, strict=True))
    return getattr(structure.kind, "_make", structure.kind)(children)
