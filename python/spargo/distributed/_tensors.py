"""Makes split tensors, and takes them apart."""

import itertools
import operator
import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import _native
from .._core.convert import adopt, owned
from .._core.extents import Extent
from .._core.tensor import Tensor, tensor_of
from .._core.types import Shape, TensorType, kind_of
from .._core.views import copy
from .._ops import structure
from .._ops.splits import from_own_part, own_part
from .._ops.storage import asarray
from ._world import world

_Path = str | os.PathLike[str]

_extents: dict[int, Extent] = {}
"""The latest of each whole size. A new tensor is split alike, so that it can meet the others."""


def _extent_of(own: int) -> Extent:
    ranks, _ = world()
    extent = Extent((0, *itertools.accumulate(ranks.gather(own))), ranks.rank)
    _extents[int(extent)] = extent
    return extent


def _known() -> list[tuple[int, int]]:
    return [(whole, len(extent.own)) for whole, extent in _extents.items()]


def _adopt(handle: _native.Handle) -> Tensor:
    type = TensorType.of(handle.type())
    split = 2 if type.is_sparse else 1
    shape = (*map(_extent_of, type.shape[:split]), *type.shape[split:])
    return tensor_of(
        handle, kind_of(type.element, len(shape), type.format, split=0), shape, world()[1]
    )


def _axis_of(function: str, x: object) -> tuple[Tensor, int]:
    if not isinstance(x, Tensor) or x._kind.split is None:
        raise TypeError(f"{function}: expected a tensor that is split among ranks")
    return x, x._kind.split


def read(path: _Path, *, kind: str = "auto", base: int | str = "auto") -> Tensor:
    """As `spargo.read`, but each rank reads a share of the file, and gets its own rows."""
    context = world()[1].context
    return _adopt(_native.read_split(context, os.fsencode(path), str(kind), str(base), _known()))


def write(path: _Path, x: object) -> None:
    """As `spargo.write`. A split tensor goes to .mtx, or if it is dense to .npy."""
    device = world()[1]
    tensor = owned(asarray(x, device.name))
    axis = -1 if tensor._kind.split is None else tensor._kind.split
    _native.write_split(device.context, tensor._handle, axis, os.fsencode(path))


def _agreed(function: str, part: Tensor, shape: Shape) -> None:
    types = {
        (str(dtype), sizes, is_sparse)
        for dtype, sizes, is_sparse in world()[0].gather((part.dtype, shape, part._kind.is_sparse))
    }
    if len(types) > 1:
        raise ValueError(f"{function}: the ranks' parts do not fit together: {sorted(types)}")


def from_rows(rows: object) -> Tensor:
    """The tensor that the ranks' rows make, one below the other. Each rank keeps its own.

    They are a dense array, or a sparse matrix with all of the columns.
    """
    ranks, device = world()

    def take() -> Tensor:
        part = copy(owned(asarray(rows, device.name)))
        if (
            part.ndim == 0
            or part._kind.split is not None
            or (part._kind.is_sparse and part.ndim != 2)
        ):
            raise ValueError(
                "from_rows: expected this rank's rows of an array or a sparse matrix, but got "
                f"{part._type}"
            )
        return part

    part = ranks.together(take)
    _agreed("from_rows", part, part.shape[1:])
    extent = _extent_of(part.shape[0])
    if not part._kind.is_sparse:
        return from_own_part(part, extent)
    (own, columns), values = structure.entries(part)
    return from_entries(
        values, (own.astype(np.int64) + extent.own.start, columns), (extent, part.shape[1])
    )


def from_entries(values: object, coordinates: Sequence[object], shape: Shape) -> Tensor:
    """A sparse matrix from `(rows, columns)` in its whole numbering. Any rank may give any entry.

    Those at one place are added, as in the assembly of finite elements.
    """
    ranks, device = world()

    def take() -> Tensor:
        sizes = tuple(map(operator.index, shape))
        ends = [asarray(along, device.name) for along in coordinates]
        if len(sizes) != 2 or len(ends) != 2:
            raise ValueError("from_entries: a matrix has two sizes, and two arrays of coordinates")
        ends = [along if along.size else along.astype(np.int64) for along in ends]
        return structure.from_entries(ends, asarray(values, device.name), sizes, "coo")

    part = ranks.together(take)
    _agreed("from_entries", part, part.shape)
    _extents.update({int(size): size for size in shape if isinstance(size, Extent)})
    return _adopt(_native.split(device.context, part._handle, _known()))


def own_rows(x: Tensor) -> range:
    """Which of the rows this rank has. For a transpose, that is columns."""
    x, axis = _axis_of("own_rows", x)
    extent = x.shape[axis]
    assert isinstance(extent, Extent)
    return extent.own


def local(x: Tensor) -> Tensor:
    """This rank's rows as a plain tensor. Those of a sparse matrix have all of the columns."""
    x, axis = _axis_of("local", x)
    if not x._kind.is_sparse:
        return own_part(x)
    entries = adopt(_native.own_entries(x._device.context, x._handle, axis), x._device)
    return entries.asformat("csr" if axis == 0 else "csc")


def gather(x: Tensor) -> Tensor:
    """The whole tensor, on every rank. It must fit in each one's memory."""
    if not isinstance(x, Tensor) or x._kind.split is None:
        return asarray(x)
    parts: list[Any] = world()[0].gather(local(x))
    return structure.concatenate([asarray(part, x.device) for part in parts], x._kind.split)
