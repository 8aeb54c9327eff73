"""Sorting, and the sets that are found by it. Every sort is stable."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from .._core.tensor import Tensor
from .._core.types import Element
from . import structure
from .arguments import all_dense, axis_of, cast, dense, one_of, promoted, sizes_of
from .axes import flat_or_axis, moveaxis, ravel
from .elementwise import isnan, minimum
from .joining import concatenate
from .searching import flatnonzero
from .selecting import take_along_axis
from .shapes import full_like, reshaped
from .storage import copy

# fmt: off
__all__ = [
    "argpartition", "argsort", "intersect1d", "isin", "lexsort", "partition", "setdiff1d", "sort",
    "union1d", "unique", "unique_all", "unique_counts", "unique_inverse", "unique_values",
]
# fmt: on

_KINDS = (None, "quicksort", "mergesort", "heapsort", "stable")


def _sorted(function: str, a: object, axis: int | None, descending: bool, which: int) -> Tensor:
    x, axis = flat_or_axis(dense(function, a, "a"), axis)
    if axis == x.ndim - 1:
        return structure.sort(x, descending=bool(descending))[which]
    return moveaxis(structure.sort(moveaxis(x, axis, -1), descending=descending)[which], -1, axis)


def sort(
    a: object, axis: int | None = -1, kind: str | None = None, *, descending: bool = False,
    stable: bool | None = None,
) -> Tensor:  # fmt: skip
    one_of("sort", "kind", kind, *_KINDS)
    return _sorted("sort", a, axis, descending, 0)


def argsort(
    a: object, axis: int | None = -1, kind: str | None = None, *, descending: bool = False,
    stable: bool | None = None,
) -> Tensor:  # fmt: skip
    one_of("argsort", "kind", kind, *_KINDS)
    return _sorted("argsort", a, axis, descending, 1)


def _partitioned(function: str, a: object, kth: Any, axis: int | None, which: int) -> Tensor:
    """A sorted axis is partitioned at every place."""
    x, axis = flat_or_axis(dense(function, a, "a"), axis)
    if x.size and any(not -x.shape[axis] <= place < x.shape[axis] for place in sizes_of(kth)):
        raise ValueError(
            f"{function}: argument 'kth' is out of bounds for the size {x.shape[axis]}"
        )
    return _sorted(function, x, axis, False, which)


def partition(a: object, kth: Any, axis: int | None = -1) -> Tensor:
    return _partitioned("partition", a, kth, axis, 0)


def argpartition(a: object, kth: Any, axis: int | None = -1) -> Tensor:
    return _partitioned("argpartition", a, kth, axis, 1)


def lexsort(keys: Sequence[object] | Tensor, axis: int = -1) -> Tensor:
    given = all_dense("lexsort", **{f"keys[{place}]": key for place, key in enumerate(keys)})
    if len({key.shape for key in given}) != 1:
        raise ValueError("lexsort: argument 'keys' must hold arrays of one shape, and at least one")
    order = argsort(given[0], axis)
    for key in given[1:]:
        order = take_along_axis(order, argsort(take_along_axis(key, order, axis), axis), axis)
    return order


class _Runs:
    """The runs of equal items, once the items along a tensor's first axis are sorted."""

    def __init__(self, x: Tensor, equal_nan: bool) -> None:
        self._items, self._count = x, x.shape[0]
        if x.ndim == 1:
            ordered, self._order = structure.sort(x)
            differs = ordered[1:] != ordered[:-1]
            if equal_nan and not x._kind.is_whole:
                differs = differs & ~isnan(ordered[:-1])
        else:
            rows = reshaped(x, (self._count, x.size // max(self._count, 1)))
            self._order = lexsort(rows.T[::-1] if rows.size else [full_like(x, 0, shape=len(x))])
            ordered = structure.gather(rows, [self._order])
            differs = (ordered[1:] != ordered[:-1]).any(axis=1)
        self._is_first = concatenate([full_like(differs, True, shape=min(len(x), 1)), differs])
        self._starts = flatnonzero(self._is_first)
        self.indices = structure.gather(self._order, [self._starts])

    def values(self) -> Tensor:
        return structure.gather(self._items, [self.indices])

    def inverse(self) -> Tensor:
        numbers = structure.scan(cast(self._is_first, Element.I64), 0) - 1
        return structure.scatter(full_like(numbers, 0), [self._order], numbers)

    def counts(self) -> Tensor:
        end = full_like(self._starts, self._count, shape=min(self._count, 1))
        return concatenate([self._starts[1:], end]) - self._starts


def unique(
    ar: object, return_index: bool = False, return_inverse: bool = False,
    return_counts: bool = False, axis: int | None = None, *, equal_nan: bool = True,
) -> Any:  # fmt: skip
    x = dense("unique", ar, "ar")
    runs = _Runs(ravel(x) if axis is None else moveaxis(x, axis_of(axis, x.ndim), 0), equal_nan)
    results = [moveaxis(runs.values(), 0, axis or 0)]
    if return_index:
        results.append(runs.indices)
    if return_inverse:
        results.append(reshaped(runs.inverse(), x.shape) if axis is None else runs.inverse())
    if return_counts:
        results.append(runs.counts())
    return tuple(results) if results[1:] else results[0]


class UniqueAllResult(NamedTuple):
    values: Tensor
    indices: Tensor
    inverse_indices: Tensor
    counts: Tensor


class UniqueCountsResult(NamedTuple):
    values: Tensor
    counts: Tensor


class UniqueInverseResult(NamedTuple):
    values: Tensor
    inverse_indices: Tensor


def unique_all(x: object, /) -> UniqueAllResult:
    return UniqueAllResult(*unique(x, True, True, True, equal_nan=False))


def unique_counts(x: object, /) -> UniqueCountsResult:
    return UniqueCountsResult(*unique(x, return_counts=True, equal_nan=False))


def unique_inverse(x: object, /) -> UniqueInverseResult:
    return UniqueInverseResult(*unique(x, return_inverse=True, equal_nan=False))


def unique_values(x: object, /) -> Tensor:
    return _Runs(ravel(dense("unique_values", x)), equal_nan=False).values()


def isin(
    element: object, test_elements: object, assume_unique: bool = False, invert: bool = False
) -> Tensor:
    """The answer is the same whether or not the elements are unique."""
    x, tests = promoted(*all_dense("isin", element=element, test_elements=test_elements))
    if not tests.size:
        return full_like(x, invert, bool)
    flat, (ordered, _) = ravel(x), structure.sort(ravel(tests))
    nearest = structure.gather(ordered, [minimum(structure.search(ordered, flat), tests.size - 1)])
    return reshaped(nearest != flat if invert else nearest == flat, x.shape)


def union1d(ar1: object, ar2: object) -> Tensor:
    return _Runs(concatenate([ar1, ar2], None), equal_nan=True).values()


def intersect1d(ar1: object, ar2: object, assume_unique: bool = False) -> Tensor:
    one, other = promoted(*all_dense("intersect1d", ar1=ar1, ar2=ar2))
    values = unique_values(one)
    return values[isin(values, other)]


def setdiff1d(ar1: object, ar2: object, assume_unique: bool = False) -> Tensor:
    one, other = all_dense("setdiff1d", ar1=ar1, ar2=ar2)
    values: Tensor = copy(ravel(one)) if assume_unique else unique(one)
    return values[isin(values, other, invert=True)]
