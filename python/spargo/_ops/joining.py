"""Functions that put tensors side by side. The result is sparse if one of its parts is."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy.typing as npt

from .._core.apply import take_tensors
from .._core.tensor import Tensor, method
from . import structure
from .arguments import axis_of, cast, common_element, deliver, holds_tensors
from .axes import expand_dims, ravel, with_rank
from .reductions import element_or
from .storage import copy

__all__ = ["append", "block", "column_stack", "concatenate", "dstack", "hstack", "stack", "vstack"]

_Dtype = npt.DTypeLike | None
_MOST_PARTS = 16
"""Each count of parts is a program of its own, so a list that grows is joined in groups."""


def _parts(function: str, arrays: Any) -> list[Tensor]:
    if (
        type(arrays) is not list
        and not isinstance(arrays, Sequence)
        and not hasattr(arrays, "shape")
    ):
        raise TypeError(f"{function}: expected a list of arrays, but got {type(arrays).__name__}")
    if not (parts := [stack(x) if holds_tensors(x) else x for x in arrays]):
        raise ValueError(f"{function}: expected at least one array")
    return take_tensors(function, range(len(parts)), parts)


def _join(function: str, parts: list[Tensor], axis: int, out: Any, dtype: _Dtype) -> Tensor:
    kinds = {part._kind: None for part in parts}
    rank = len(parts[0]._shape)
    if not rank or (len(kinds) > 1 and any(kind.rank != rank for kind in kinds)):
        shapes = ", ".join(dict.fromkeys(str(part.shape) for part in parts))
        raise ValueError(f"{function}: parts of the shapes {shapes} cannot be joined")
    if len(kinds) > 1 or dtype is not None:
        element = element_or(function, dtype, common_element(*kinds))
        parts = [cast(part, element) for part in parts]
    return deliver(function, _in_groups(parts, axis_of(axis, rank)), out)


def _in_groups(parts: list[Tensor], axis: int) -> Tensor:
    if len(parts) > _MOST_PARTS:
        starts = range(0, len(parts), _MOST_PARTS)
        return _in_groups([_in_groups(parts[i : i + _MOST_PARTS], axis) for i in starts], axis)
    return structure.concatenate(parts, axis) if len(parts) > 1 else copy(parts[0])


def concatenate(
    arrays: Iterable[object], axis: int | None = 0, out: Any = None, *, dtype: _Dtype = None
) -> Tensor:
    parts = _parts("concatenate", arrays)
    if axis is None:
        parts, axis = list(map(ravel, parts)), 0
    return _join("concatenate", parts, axis, out, dtype)


@method
def stack(
    arrays: Iterable[object], axis: int = 0, out: Any = None, *, dtype: _Dtype = None
) -> Tensor:
    parts = _parts("stack", arrays)
    if len(shapes := dict.fromkeys(part.shape for part in parts)) > 1:
        raise ValueError(f"stack: expected one shape, but got {' and '.join(map(str, shapes))}")
    return _join("stack", [expand_dims(part, axis) for part in parts], axis, out, dtype)


def vstack(arrays: Iterable[object], *, dtype: _Dtype = None) -> Tensor:
    return _join("vstack", [with_rank(x, 2) for x in _parts("vstack", arrays)], 0, None, dtype)


def hstack(arrays: Iterable[object], *, dtype: _Dtype = None) -> Tensor:
    parts = [with_rank(x, 1) for x in _parts("hstack", arrays)]
    return _join("hstack", parts, min(parts[0].ndim - 1, 1), None, dtype)


def column_stack(arrays: Iterable[object]) -> Tensor:
    parts = [x if x.ndim > 1 else x.reshape(x.size, 1) for x in _parts("column_stack", arrays)]
    return _join("column_stack", parts, 1, None, None)


def append(arr: object, values: object, axis: int | None = None) -> Tensor:
    return concatenate([arr, values], axis)


def block(arrays: Any) -> Tensor:
    def join(item: Any) -> tuple[Any, int]:
        """The blocks of a list as one, and how deep the list is."""
        if not isinstance(item, list):
            return item, 0
        joined = [join(inner) for inner in item]
        if len(depths := {depth + 1 for _, depth in joined}) != 1:
            raise ValueError("block: the lists must be equally deep, and none empty")
        parts, (depth,) = _parts("block", [part for part, _ in joined]), depths
        rank = max(depth, *(part.ndim for part in parts))
        return _join("block", [with_rank(x, rank) for x in parts], -depth, None, None), depth

    return copy(_parts("block", [join(arrays)[0]])[0])


def dstack(arrays: Iterable[object]) -> Tensor:
    parts = [x if x.ndim > 2 else with_rank(x, 2)[..., None] for x in _parts("dstack", arrays)]
    return _join("dstack", parts, 2, None, None)
