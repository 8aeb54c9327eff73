"""The maxima and minima that SciPy's sparse arrays have beyond NumPy's."""

import math
from typing import Any

from .._core.tensor import Axis, Tensor
from .._core.types import DENSE, Element, Shape
from .._ops import structure
from .._ops.arguments import cast, deliver
from .._ops.elementwise import where
from .._ops.keys import filled
from .._ops.reductions import axes_of, count_nonzero
from .._ops.steps import reshaped
from ._parts import listed


class _Groups:
    """A tensor's stored values, by the element of a reduction's result that each belongs to."""

    def __init__(self, x: Tensor, axis: Axis) -> None:
        if x.dtype.kind == "c":
            raise TypeError("a complex tensor has no order")
        self.axes = axes_of(axis, x.ndim)
        self.places, self.values = listed(x)
        kept = [axis for axis in range(x.ndim) if axis not in self.axes]
        self.shape: Shape = tuple(x.shape[axis] for axis in kept)
        self._kept = [self.places[axis] for axis in kept]
        self._kept = self._kept or [filled(x, self.values.shape, 0, Element.I32)]

    def fold(self, values: Tensor, fold: str) -> Tensor:
        """Zero for a group with no value."""
        return structure.from_entries(self._kept, values, self.shape or (1,), DENSE, fold)

    def spread(self, folded: Tensor) -> Tensor:
        return structure.gather(folded, self._kept)


def of_stored(name: str, x: Tensor, axis: Axis) -> Tensor:
    """`max` or `min` with `explicit=True`."""
    groups = _Groups(x, axis)
    return reshaped(groups.fold(groups.values, name), groups.shape)


def place_of_stored(name: str, x: Tensor, axis: Axis) -> Tensor:
    """`argmax` or `argmin` with `explicit=True`."""
    groups = _Groups(x, axis)
    if axis is None and not x.nnz:
        raise ValueError(f"arg{name}: with 'explicit', the tensor must store a value")
    values, index = groups.values, filled(x, (), 0, Element.I64)
    for along in groups.axes:
        index = index * x.shape[along] + cast(groups.places[along], Element.I64)
    is_best = (values == groups.spread(groups.fold(values, name))) | (values != values)
    return reshaped(groups.fold(where(is_best, index, 2**63 - 1), "min"), groups.shape)


def without_nan(
    x: Tensor, name: str, axis: Axis = None, out: Any = None, *, explicit: bool = False
) -> Tensor:
    """`nanmax` or `nanmin`."""
    if x._kind.is_whole:
        return deliver(name, getattr(x, name)(axis, explicit=explicit), out)
    values = structure.stored_values(x)
    is_nan = values != values
    neutral = -math.inf if name == "max" else math.inf
    known = structure.with_values(x, where(is_nan, neutral, values))
    nans = count_nonzero(structure.with_values(x, is_nan), axis)
    count: Any = math.prod(x.shape[along] for along in axes_of(axis, x.ndim))
    if explicit:
        count = count_nonzero(
            structure.with_values(x, filled(x, values.shape, 1, Element.I1)), axis
        )
    extreme = getattr(known, name)(axis, explicit=explicit)
    return deliver(name, where((nans == count) & (nans > 0), math.nan, extreme), out)
