"""Matrices from their diagonals."""

import operator
from typing import Any

import numpy as np
import numpy.typing as npt

from .._core.apply import take_tensors
from .._core.errors import Blame
from .._core.tensor import Tensor
from .._core.types import Shape
from .._ops import structure
from .._ops.arguments import home, inexact, promoted
from .._ops.creation import arange, asarray
from .._ops.keys import stretched
from .._ops.shapes import ones, zeros
from .._ops.storage import astype, without_zeros
from ._classes import csr_array
from ._parts import empty, in_format, index_element

FLOATING: Any = object()
"""SciPy's default dtype for diagonals: their own, but float64 for integers."""


def length_of(offset: int, shape: Shape) -> int:
    """Negative for a diagonal that lies outside."""
    return min(shape[0] + min(offset, 0), shape[1] - max(offset, 0))


def places_on(offset: int, length: int, shape: Shape, device: str | None) -> list[Tensor]:
    dtype = index_element(*shape).dtype
    starts = max(-offset, 0), max(offset, 0)
    return [arange(start, start + length, dtype=dtype, device=device) for start in starts]


def _banded(diagonals: list[Tensor], offsets: list[int], shape: Shape) -> Tensor:
    if len(set(offsets)) < len(offsets):
        raise ValueError(f"argument 'offsets' has a duplicate: {offsets}")
    places = [
        places_on(offset, len(diagonal), shape, home(diagonal))
        for diagonal, offset in zip(diagonals, offsets, strict=True)
    ]
    *coordinates, values = (
        structure.concatenate(parts, 0) for parts in (*zip(*places, strict=True), diagonals)
    )
    return structure.from_entries(coordinates, values, shape, "csr")


def _offsets_of(offsets: Any) -> list[int]:
    return list(map(operator.index, np.atleast_1d(np.asarray(offsets))))


def eye_array(
    m: int,
    n: int | None = None,
    *,
    k: int = 0,
    dtype: npt.DTypeLike = float,
    format: str | None = None,
    device: str | None = None,
) -> Tensor:
    """Ones on the diagonal `k`."""
    with Blame("eye_array"):
        shape = operator.index(m), operator.index(m if n is None else n)
        if min(shape) < 0:
            raise ValueError(f"{shape} has a negative size")
        values = ones(max(length_of(k, shape), 0), dtype, device=device)
        return in_format(_banded([values], [k if values.size else 0], shape), format)


def diags_array(
    diagonals: Any,
    /,
    *,
    offsets: Any = 0,
    shape: Any = None,
    format: str | None = None,
    dtype: npt.DTypeLike | None = FLOATING,
    device: str | None = None,
) -> Tensor:
    """A matrix from one diagonal, or from one for each of the `offsets`. Zeros are not stored."""
    with Blame("diags_array"):
        if np.ndim(offsets) == 0:
            diagonals = asarray(diagonals, device) if isinstance(diagonals, list) else diagonals
            if np.ndim(diagonals) > 1:
                raise ValueError("argument 'offsets' must name each of several diagonals")
            diagonals = [diagonals]
        given = [asarray(one, device) if device else one for one in diagonals]
        offsets = _offsets_of(offsets)
        if len(given) != len(offsets) or not given:
            raise ValueError(f"there are {len(given)} diagonals, but {len(offsets)} offsets")
        parts = promoted(*take_tensors("diagonals", range(len(given)), given))
        if dtype is not None:
            dtype = inexact(parts[0]._kind.element).dtype if dtype is FLOATING else dtype
            parts = [astype(part, dtype) for part in parts]
        shape = shape or (parts[0].size + abs(offsets[0]),) * 2
        shape = tuple(map(operator.index, shape))
        fitted = list(map(_fitted, parts, offsets, [shape] * len(parts)))
        return in_format(without_zeros(_banded(fitted, offsets, shape)), format)


def _fitted(diagonal: Tensor, offset: int, shape: Shape) -> Tensor:
    length = length_of(offset, shape)
    if length < 0:
        raise ValueError(f"the offset {offset} lies outside the shape {shape}")
    if diagonal.ndim > 1 or (diagonal.size < length and diagonal.size != 1):
        raise ValueError(
            f"the diagonal {offset} of the shape {shape} has {length} elements, but the one "
            f"given has the shape {diagonal.shape}"
        )
    return stretched(diagonal, (length,)) if diagonal.size == 1 else diagonal[:length]


def dia_array(
    arg1: Any,
    shape: Any = None,
    dtype: npt.DTypeLike | None = None,
    copy: bool = False,
    *,
    device: str | None = None,
) -> Tensor:
    """CSR, from what `csr_array` takes or from `(data, offsets)`, with data[k, j] in column j."""
    if not isinstance(arg1, tuple) or len(arg1) != 2 or np.isscalar(arg1[0]):
        made: Tensor = csr_array(arg1, shape, dtype, copy, device=device)
        return made
    with Blame("dia_array"):
        if shape is None:
            raise ValueError("argument 'shape' must be given with (data, offsets)")
        shape, offsets = tuple(map(operator.index, shape)), _offsets_of(arg1[1])
        rows = arg1[0] if isinstance(arg1[0], list) else [arg1[0]]
        rows = rows if all(isinstance(row, Tensor) and row.ndim for row in rows) else [arg1[0]]
        tensors = promoted(*[asarray(row, device, dtype=dtype) for row in rows])
        rows = [row for x in tensors for row in (x if x.ndim == 2 else [x])]
        if len(rows) != len(offsets):
            raise ValueError(f"there are {len(rows)} diagonals, but {len(offsets)} offsets")
        if not rows:
            return empty(zeros((), tensors[0].dtype, device=device), shape, "csr")
        diagonals = [
            row[max(k, 0) :][: max(length_of(k, shape), 0)]
            for row, k in zip(rows, offsets, strict=True)
        ]
        return without_zeros(_banded(diagonals, offsets, shape))
