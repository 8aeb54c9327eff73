"""Reductions, as in NumPy. An absent entry counts as zero."""

import math
from collections.abc import Callable
from typing import Any, Protocol

from numpy.lib.array_utils import normalize_axis_tuple

from .._core.jit import Primitive, primitive
from .._core.tensor import Axis, Tensor
from .._core.trace import Tracer, current_trace
from .._core.types import DENSE, Element
from .elementwise import absolute, divide, sqrt
from .shapes import access, reshaped


class Reduction(Protocol):
    def __call__(self, x: object, axis: Axis = None, *, keepdims: bool = False) -> Tensor: ...


def _axes(x: Tensor, axis: Axis) -> tuple[int, ...]:
    return tuple(range(x.ndim)) if axis is None else normalize_axis_tuple(axis, x.ndim, "axis")


def _reduce(x: Tracer, axis: Axis, keepdims: bool, assignment: str, element: Element) -> Tensor:
    trace, axes = current_trace(), _axes(x, axis)
    kept = [number for number in range(x.ndim) if number not in axes]
    term = f"{element.cast}({access('x', range(x.ndim))})"
    result = trace.evaluate(f"{access('r', kept)} {assignment} {term}", {"x": x})
    if not keepdims:
        return result
    dense = trace.convert(result, DENSE) if result._type.is_sparse else result
    return reshaped(dense, tuple(1 if n in axes else size for n, size in enumerate(x.shape)))


def _accumulate(x: Tracer, axis: Axis, keepdims: bool, assignment: str) -> Tensor:
    element = x._type.element
    if element.is_half:
        return _reduce(x, axis, keepdims, assignment, Element.F32).astype(x.dtype)
    return _reduce(x, axis, keepdims, assignment, Element.I64 if element.is_whole else element)


def _extreme(x: Tracer, axis: Axis, keepdims: bool, name: str) -> Tensor:
    if x.dtype.kind == "c":
        raise TypeError(f"{name}: argument 'x' is complex, so it has no order")
    if 0 in (x.shape[number] for number in _axes(x, axis)):
        raise ValueError(f"{name}: argument 'x' of shape {x.shape} has no elements along 'axis'")
    return _reduce(x, axis, keepdims, f"{name}=", x._type.element)


def _reduction(function: Callable[..., Tensor]) -> Reduction:
    function.__name__ = function.__name__.removesuffix("_")
    function.__doc__ = f"As `numpy.{function.__name__}`."
    return Primitive(function, ["axis", "keepdims"])


@_reduction
def sum_(x: Any, axis: Axis = None, *, keepdims: bool = False) -> Tensor:
    return _accumulate(x, axis, keepdims, "=")


@_reduction
def prod(x: Any, axis: Axis = None, *, keepdims: bool = False) -> Tensor:
    return _accumulate(x, axis, keepdims, "prod=")


@_reduction
def mean(x: Any, axis: Axis = None, *, keepdims: bool = False) -> Tensor:
    element = x._type.element
    wide = Element.F64 if element.is_whole else Element.F32 if element.is_half else element
    count = current_trace().lift(math.prod(x.shape[number] for number in _axes(x, axis)))
    average = divide(_reduce(x, axis, keepdims, "=", wide), count)
    return average.astype(x.dtype) if element.is_half else average


@_reduction
def max_(x: Any, axis: Axis = None, *, keepdims: bool = False) -> Tensor:
    return _extreme(x, axis, keepdims, "max")


@_reduction
def min_(x: Any, axis: Axis = None, *, keepdims: bool = False) -> Tensor:
    return _extreme(x, axis, keepdims, "min")


@_reduction
def any_(x: Any, axis: Axis = None, *, keepdims: bool = False) -> Tensor:
    return _reduce(x, axis, keepdims, "max=", Element.I1)


@_reduction
def all_(x: Any, axis: Axis = None, *, keepdims: bool = False) -> Tensor:
    return _reduce(x, axis, keepdims, "min=", Element.I1)


@primitive("axis", "keepdims")
def norm(x: Any, axis: Axis = None, *, keepdims: bool = False) -> Tensor:
    """The square root of the sum of squared magnitudes."""
    element = x._type.element
    wide = x.astype("float64" if element.is_whole else "float32") if element < Element.F32 else x
    root = sqrt(sum_(absolute(wide) ** 2, axis, keepdims=keepdims))
    return root.astype(x.dtype) if element.is_half else root
