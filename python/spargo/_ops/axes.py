"""Functions that add, drop, move or cut axes. As in NumPy, their results are views."""

import itertools
import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from .._core.tensor import Axis, Tensor
from .._core.views import is_contiguous
from . import shapes
from .arguments import ShapeLike, all_dense, axis_of, one_of, sizes_of, tensor
from .shapes import broadcast_to, transpose
from .storage import copy as copy_of

# fmt: off
__all__ = [
    "array_split", "atleast_1d", "atleast_2d", "broadcast_arrays", "expand_dims", "flip", "fliplr",
    "flipud", "hsplit", "matrix_transpose", "moveaxis", "ravel", "reshape", "split", "squeeze",
    "swapaxes", "unstack", "vsplit",
]
# fmt: on


def along(x: Tensor, axis: int, key: Any) -> Tensor:
    """`x[key]`, on this axis."""
    return x[(*[slice(None)] * axis, key)]


def reshape(a: object, shape: ShapeLike, order: str = "C", *, copy: bool | None = None) -> Tensor:
    """The same elements in another shape, in which one size may be -1."""
    if order != "C":
        one_of("reshape", "order", order, "C", "F")
        if copy is False:
            raise ValueError("reshape: argument 'copy' is False, but order 'F' takes a copy")
        return copy_of(transpose(shapes.reshape(transpose(a), sizes_of(shape)[::-1])))
    result = shapes.reshape(a, shape)
    return copy_of(result) if copy else result


def ravel(a: object, order: str = "C") -> Tensor:
    x = tensor("ravel", a, "a")
    return reshape(x if x._kind.is_sparse or is_contiguous(x) else copy_of(x), x.size, order)


def flatten(a: object, order: str = "C") -> Tensor:
    return copy_of(ravel(a, order))


def flat_or_axis(x: Tensor, axis: int | None) -> tuple[Tensor, int]:
    """To many of NumPy's functions, no axis means that of the raveled tensor."""
    if axis is None or not x.ndim:
        return (x if x.ndim == 1 else ravel(x)), axis_of(axis or 0, 1)
    return x, axis_of(axis, x.ndim)


def expand_dims(a: object, axis: int | Sequence[int] = 0) -> Tensor:
    x = tensor("expand_dims", a, "a")
    rank = x.ndim + len(sizes_of(axis))
    added, sizes = normalize_axis_tuple(sizes_of(axis), rank, "axis"), iter(x.shape)
    return reshape(x, [1 if place in added else next(sizes) for place in range(rank)])


def squeeze(a: object, axis: Axis = None) -> Tensor:
    x = tensor("squeeze", a, "a")
    ones = [place for place, size in enumerate(x.shape) if size == 1]
    dropped = ones if axis is None else normalize_axis_tuple(axis, x.ndim, "axis")
    if not set(dropped) <= set(ones):
        raise ValueError(f"squeeze: argument 'axis' must name sizes of 1 in the shape {x.shape}")
    return reshape(x, [size for place, size in enumerate(x.shape) if place not in dropped])


def with_rank(x: Tensor, rank: int) -> Tensor:
    return x if x.ndim >= rank else reshape(x, (1,) * (rank - x.ndim) + x.shape)


def _at_least(rank: int, arrays: Sequence[object]) -> Any:
    tensors = [with_rank(tensor(f"atleast_{rank}d", x), rank) for x in arrays]
    return tensors[0] if len(tensors) == 1 else tuple(tensors)


def atleast_1d(*arrays: object) -> Any:
    return _at_least(1, arrays)


def atleast_2d(*arrays: object) -> Any:
    return _at_least(2, arrays)


def moveaxis(a: object, source: int | Sequence[int], destination: int | Sequence[int]) -> Tensor:
    x = tensor("moveaxis", a, "a")
    moved = normalize_axis_tuple(sizes_of(source), x.ndim, "source")
    places = normalize_axis_tuple(sizes_of(destination), x.ndim, "destination")
    if len(moved) != len(places):
        raise ValueError("moveaxis: 'source' and 'destination' must name as many axes")
    others = (axis for axis in range(x.ndim) if axis not in moved)
    order = [moved[places.index(i)] if i in places else next(others) for i in range(x.ndim)]
    return x if order == sorted(order) else transpose(x, order)


def swapaxes(a: object, axis1: int, axis2: int) -> Tensor:
    x = tensor("swapaxes", a, "a")
    order, one, other = list(range(x.ndim)), axis_of(axis1, x.ndim), axis_of(axis2, x.ndim)
    order[one], order[other] = other, one
    return transpose(x, order)


def matrix_transpose(x: object, /) -> Tensor:
    x = tensor("matrix_transpose", x)
    if x.ndim < 2:
        raise ValueError(f"matrix_transpose: argument 'x' of shape {x.shape} holds no matrix")
    return swapaxes(x, -1, -2)


def as_rows(x: Tensor, axes: Sequence[int]) -> Tensor:
    """A matrix with these axes along its rows, and the others down its columns."""
    rest = [axis for axis in range(x.ndim) if axis not in axes]
    shape = tuple([math.prod(x.shape[axis] for axis in part) for part in (rest, axes)])
    x = moveaxis(x, axes, range(len(rest), x.ndim))
    return x if x.shape == shape else reshape(x, shape)


def flip(m: object, axis: Axis = None) -> Tensor:
    x = tensor("flip", m, "m")
    axes = range(x.ndim) if axis is None else normalize_axis_tuple(axis, x.ndim, "axis")
    return x[tuple(slice(None, None, -1 if i in axes else 1) for i in range(x.ndim))]


def flipud(m: object) -> Tensor:
    return flip(m, 0)


def fliplr(m: object) -> Tensor:
    return flip(m, 1)


def unstack(x: object, /, *, axis: int = 0) -> tuple[Tensor, ...]:
    x = tensor("unstack", x)
    axis = axis_of(axis, x.ndim)
    return tuple(along(x, axis, place) for place in range(x.shape[axis]))


def array_split(ary: object, indices_or_sections: Any, axis: int = 0) -> list[Tensor]:
    x = tensor("array_split", ary, "ary")
    size = x.shape[axis := axis_of(axis, x.ndim)]
    if np.ndim(indices_or_sections) > 0:
        cuts = np.asarray(indices_or_sections).tolist()
    elif (count := operator.index(indices_or_sections)) > 0:
        cuts = [part * (size // count) + min(part, size % count) for part in range(1, count)]
    else:
        raise ValueError("array_split: argument 'indices_or_sections' must be positive")
    return [along(x, axis, slice(*ends)) for ends in itertools.pairwise([0, *cuts, size])]


def split(ary: object, indices_or_sections: Any, axis: int = 0) -> list[Tensor]:
    parts = array_split(ary, indices_or_sections, axis)
    if np.ndim(indices_or_sections) == 0 and parts[0].shape != parts[-1].shape:
        raise ValueError(f"split: the axis has no {indices_or_sections} parts of one size")
    return parts


def broadcast_arrays(*arrays: object) -> tuple[Tensor, ...]:
    tensors = all_dense("broadcast_arrays", **{f"x{i + 1}": x for i, x in enumerate(arrays)})
    shape = np.broadcast_shapes(*(x.shape for x in tensors))
    return tuple(x if x.shape == shape else broadcast_to(x, shape) for x in tensors)


def hsplit(ary: object, indices_or_sections: Any) -> list[Tensor]:
    x = tensor("hsplit", ary, "ary")
    return split(x, indices_or_sections, min(x.ndim - 1, 1))


def vsplit(ary: object, indices_or_sections: Any) -> list[Tensor]:
    return split(ary, indices_or_sections)
