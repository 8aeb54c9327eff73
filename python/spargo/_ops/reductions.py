"""Reductions, as in NumPy. An absent entry counts as zero."""

import math
from collections.abc import Callable
from typing import Any, Protocol

from numpy.lib.array_utils import normalize_axis_tuple

from .._core.apply import apply, take_tensors
from .._core.tensor import Axis, Tensor, method
from .._core.types import DENSE, Element
from .elementwise import divide, sqrt
from .shapes import reshaped
from .storage import convert
from .terms import Term, at, compute, literal


class Reduction(Protocol):
    def __call__(self, x: object, axis: Axis = None, *, keepdims: bool = False) -> Tensor: ...


_Axes = tuple[int, ...]


def _reduce(
    x: Tensor, axes: _Axes, combiner: str, element: Element, squares: bool = False
) -> Tensor:
    kept = [axis for axis in range(x.ndim) if axis not in axes]
    term: Term = (element.cast, at(0, range(x.ndim)))
    if squares:
        term = ("pow", ("abs", term), literal(2))
    return apply(compute(term, kept, combiner), [x], tuple([x._shape[axis] for axis in kept]))


def _reduction(name: str, reduce: Callable[[Tensor, _Axes], Tensor]) -> Reduction:
    def function(x: object, axis: Axis = None, *, keepdims: bool = False) -> Tensor:
        (tensor,) = take_tensors(name, ["x"], [x])
        rank = tensor.ndim
        axes = tuple(range(rank)) if axis is None else normalize_axis_tuple(axis, rank, "axis")
        result = reduce(tensor, axes)
        if not keepdims:
            return result
        shape = tuple(1 if axis in axes else size for axis, size in enumerate(tensor.shape))
        return reshaped(convert(result, DENSE), shape)

    function.__name__ = function.__qualname__ = name
    function.__doc__, function.__module__ = f"As `numpy.{name}`.", "spargo"
    return method(function)


def _accumulator(x: Tensor) -> Element:
    if not x._kind.is_whole:
        return x._kind.element
    return Element.U64 if x.dtype.kind == "u" else Element.I64


def _in_full_width(x: Tensor, compute_in: Callable[[Element], Tensor]) -> Tensor:
    """For a result that is no whole number, and takes more than a sum to find."""
    element = x._kind.element
    if element.is_half:
        return compute_in(Element.F32).astype(x.dtype)
    return compute_in(Element.F64 if element.is_whole else element)


def _mean(x: Tensor, axes: _Axes) -> Tensor:
    count = math.prod(x.shape[axis] for axis in axes)
    return _in_full_width(x, lambda element: divide(_reduce(x, axes, "add", element), count))


def _length(x: Tensor, axes: _Axes) -> Tensor:
    return _in_full_width(x, lambda element: sqrt(_reduce(x, axes, "add", element, squares=True)))


def _extreme(name: str, x: Tensor, axes: _Axes) -> Tensor:
    if x.dtype.kind == "c":
        raise TypeError(f"{name}: argument 'x' is complex, so it has no order")
    if 0 in (x.shape[axis] for axis in axes):
        raise ValueError(f"{name}: argument 'x' of shape {x.shape} has no elements along 'axis'")
    return _reduce(x, axes, name, x._kind.element)


sum_ = _reduction("sum", lambda x, axes: _reduce(x, axes, "add", _accumulator(x)))
prod = _reduction("prod", lambda x, axes: _reduce(x, axes, "mul", _accumulator(x)))
mean = _reduction("mean", _mean)
max_ = _reduction("max", lambda x, axes: _extreme("max", x, axes))
min_ = _reduction("min", lambda x, axes: _extreme("min", x, axes))
any_ = _reduction("any", lambda x, axes: _reduce(x, axes, "max", Element.I1))
all_ = _reduction("all", lambda x, axes: _reduce(x, axes, "min", Element.I1))
_norm = _reduction("norm", _length)


def norm(x: object, *order: Any, axis: Axis = None, keepdims: bool = False) -> Tensor:
    """The square root of the sum of squared magnitudes."""
    if order not in ((), (None,)):
        raise TypeError(
            f"norm: to NumPy a second argument is the norm's order, and Spargo has only the "
            f"default one; for the norms along an axis, write norm(x, axis={order[-1]!r})"
        )
    return _norm(x, axis, keepdims=keepdims)
