"""Nested tuples, lists and dicts of values."""

from collections.abc import Callable, Hashable, Iterator
from typing import Any, NamedTuple


class _Branch(NamedTuple):
    kind: type
    keys: tuple[Hashable, ...] | None
    children: tuple[Hashable, ...]


class Fixed(NamedTuple):
    """A value that is part of the structure. Its type keeps 1, 1.0 and True apart."""

    kind: type
    value: Any


def flatten(tree: Any, is_leaf: Callable[[object], bool], leaves: list[Any]) -> Hashable:
    """Appends the leaves, and returns the structure around them."""
    if isinstance(tree, dict):
        children = tuple(flatten(child, is_leaf, leaves) for child in tree.values())
        return _Branch(dict, tuple(tree), children)
    if isinstance(tree, tuple | list):
        return _Branch(type(tree), None, tuple(flatten(child, is_leaf, leaves) for child in tree))
    if not is_leaf(tree):
        return Fixed(type(tree), tree)
    leaves.append(tree)
    return None


def rebuild(structure: Hashable, leaves: Iterator[Any]) -> Any:
    if isinstance(structure, Fixed):
        return structure.value
    if not isinstance(structure, _Branch):
        return next(leaves)
    children = [rebuild(child, leaves) for child in structure.children]
    if structure.keys is not None:
        return dict(zip(structure.keys, children, strict=True))
    return getattr(structure.kind, "_make", structure.kind)(children)
