"""Tensors of indices and coordinates, and NumPy's `r_`, `c_` and `mgrid`."""

from collections.abc import Callable
from typing import Any

import numpy.typing as npt

from .._core.tensor import Tensor
from .arguments import all_dense, dense, one_of, sizes_of
from .creation import arange, asarray, linspace
from .inspection import result_type
from .joining import column_stack, concatenate, stack
from .shapes import broadcast, reshaped

__all__ = ["c_", "indices", "ix_", "meshgrid", "mgrid", "r_"]


def meshgrid(*vectors: object, indexing: str = "xy", sparse: bool = False) -> tuple[Tensor, ...]:
    one_of("meshgrid", "indexing", indexing, "xy", "ij")
    lines = all_dense("meshgrid", **{f"x{place + 1}": x for place, x in enumerate(vectors)})
    axes = list(range(len(lines)))
    if indexing == "xy":
        axes[:2] = axes[:2][::-1]
    shape = [lines[axis].size for axis in axes]
    grids = [
        reshaped(line, tuple([line.size if i == axis else 1 for i in range(len(lines))]))
        for axis, line in zip(axes, lines, strict=True)
    ]
    return tuple(grids if sparse else [broadcast(grid, shape) for grid in grids])


def indices(dimensions: Any, dtype: npt.DTypeLike | None = None, sparse: bool = False) -> Any:
    lines = [arange(size, dtype=dtype) for size in sizes_of(dimensions)]
    grids = meshgrid(*lines, indexing="ij", sparse=sparse)
    return grids if sparse else stack(grids)


def ix_(*vectors: object) -> tuple[Tensor, ...]:
    lines = [dense("ix_", x) for x in vectors]
    lines = [x.nonzero()[0] if x.dtype == bool else x for x in lines]
    return meshgrid(*lines, indexing="ij", sparse=True)


def _range_of(part: slice) -> Tensor:
    """An imaginary step is a count of points."""
    if isinstance(part.step, complex):
        return asarray(linspace(part.start or 0, part.stop, int(abs(part.step))))
    return arange(part.start or 0, part.stop, part.step)


class _Brackets:
    """Calls a function on what stands between its brackets, with ranges for slices."""

    def __init__(self, function: Callable[[list[Any]], Tensor]) -> None:
        self._function = function

    def __getitem__(self, key: Any) -> Tensor:
        parts = key if isinstance(key, tuple) else (key,)
        if any(isinstance(part, str) for part in parts):
            raise TypeError("r_ and c_ take no directive; use concatenate")
        return self._function([_range_of(x) if isinstance(x, slice) else x for x in parts])


def _in_a_row(parts: list[Any]) -> Tensor:
    """Python's numbers take the dtype of the arrays beside them."""
    parts = [x if type(x) in (bool, int, float, complex) else asarray(x) for x in parts]
    dtype = result_type(*parts)
    parts = [asarray(x, dtype=dtype) for x in parts]
    return concatenate([x if x.ndim else reshaped(x, (1,)) for x in parts])


r_, c_ = _Brackets(_in_a_row), _Brackets(column_stack)
mgrid = _Brackets(lambda lines: stack(meshgrid(*lines, indexing="ij")) if lines[1:] else lines[0])
