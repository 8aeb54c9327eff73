"""Nested tuples, lists and dicts of values."""

import copy
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple


class _Branch(NamedTuple):
    kind: type
    keys: tuple[Any, ...] | None
    children: tuple[Any, ...]


class _Fixed(NamedTuple):
    value: Any


def flatten(tree: Any, is_leaf: Callable[[object], bool], leaves: list[Any]) -> Any:
    """Appends the leaves, and returns the structure around them."""
    if isinstance(tree, dict):
        children = tuple([flatten(child, is_leaf, leaves) for child in tree.values()])
        return _Branch(dict, tuple(tree), children)
    if isinstance(tree, tuple | list):
        return _Branch(type(tree), None, tuple([flatten(child, is_leaf, leaves) for child in tree]))
    if not is_leaf(tree):
        return _Fixed(tree)
    leaves.append(tree)
    return None


def rebuild(structure: Any, leaves: Iterator[Any]) -> Any:
    if structure is None:
        return next(leaves)
    if isinstance(structure, _Fixed):
        return structure.value
    children = [rebuild(child, leaves) for child in structure.children]
    if structure.keys is not None:
        return dict(zip(structure.keys, children, strict=True))
    return _sequence(structure.kind, children)


def _sequence(kind: type, items: list[Any]) -> Any:
    return getattr(kind, "_make", kind)(items)


def ordered_like(model: Any, tree: Any) -> Any:
    """With the keys of its dicts in the model's order."""
    if isinstance(model, dict) and isinstance(tree, dict) and model.keys() == tree.keys():
        return {key: ordered_like(value, tree[key]) for key, value in model.items()}
    if isinstance(model, tuple | list) and type(tree) is type(model) and len(model) == len(tree):
        return _sequence(type(tree), list(map(ordered_like, model, tree)))
    return tree


class Substitution:
    """Replaces leaves for the length of a call. A container with none to replace stays itself."""

    def __init__(self, replace: Callable[[Any], Any]) -> None:
        self._replace = replace
        self._made: dict[int, tuple[Any, Any]] = {}
        """By the id of each value that was seen: that value, and what stands for it."""
        self._twins: list[tuple[Any, Any, Any]] = []

    def into(self, tree: Any) -> Any:
        if id(tree) not in self._made:
            self._made[id(tree)] = tree, tree  # A container may hold itself.
            self._made[id(tree)] = tree, self._substitute(tree)
        return self._made[id(tree)][1]

    def _substitute(self, tree: Any) -> Any:
        if not isinstance(tree, dict | list | tuple):
            return self._replace(tree)
        replaced = {
            key: new
            for key, item in _by_key(tree).items()
            if not isinstance(item, int | float | str) and (new := self.into(item)) is not item
        }
        if not replaced:
            return tree
        if isinstance(tree, tuple):
            return _sequence(type(tree), [replaced.get(*pair) for pair in enumerate(tree)])
        twin = copy.copy(tree)
        for key, new in replaced.items():
            twin[key] = new
        self._twins.append((tree, twin, copy.copy(twin)))
        return twin

    def write_back(self) -> None:
        """Makes the changes to the caller's lists and dicts that the call made to their twins."""
        originals = {id(made): original for original, made in self._made.values()}
        for tree, twin, before in self._twins:
            if isinstance(tree, list) and len(twin) != len(before):
                tree[:] = [originals.get(id(item), item) for item in twin]
                continue
            # The call may also have changed the caller's own, by another name.
            old, new = _by_key(before), _by_key(twin)
            for key in old.keys() - new.keys():
                tree.pop(key, None)
            for key, item in new.items():
                if key not in old or item is not old[key]:
                    tree[key] = originals.get(id(item), item)


def _by_key(container: Any) -> dict[Any, Any]:
    return container if isinstance(container, dict) else dict(enumerate(container))
