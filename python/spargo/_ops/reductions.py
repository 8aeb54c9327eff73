"""Reductions, as in NumPy. An absent entry counts as zero."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy.typing as npt
from numpy.lib.array_utils import normalize_axis_tuple

from .._core.apply import apply, number
from .._core.errors import Blame
from .._core.source import Op
from .._core.tensor import Axis, Tensor, method
from .._core.types import DENSE, Element, element_of
from . import elementwise
from .arguments import cast, deliver, home, inexact, tensor
from .chains import Chain
from .shapes import broadcast, full, reshaped
from .storage import convert
from .terms import Term, at, compute, literal

__all__ = ["count_nonzero", "mean", "norm", "prod"]

Axes = tuple[int, ...]
_Dtype = npt.DTypeLike | None
_FOLDS = {
    "add": elementwise.add,
    "mul": elementwise.multiply,
    "max": elementwise.maximum,
    "min": elementwise.minimum,
}


def axes_of(axis: Axis, rank: int) -> Axes:
    if axis is None:
        return tuple(range(rank))
    if type(axis) is int and 0 <= axis < rank:
        return (axis,)
    return normalize_axis_tuple(axis, rank, "axis")


@functools.cache
def reduction_op(
    rank: int, axes: Axes, combiner: str, element: Element, of: str
) -> tuple[Op, Axes]:
    kept = tuple(axis for axis in range(rank) if axis not in axes)
    term: Term = at(0, range(rank))
    term = (element.cast, ("ne", term, literal(0)) if of == "nonzeros" else term)
    if of == "squares":
        term = ("pow", ("abs", term), literal(2))
    return compute(term, kept, combiner), kept


def reduce(x: Tensor, axes: Axes, combiner: str, element: Element, of: str = "values") -> Tensor:
    """Of the "values", "squares" or "nonzeros", each first cast to `element`."""
    shape = x._shape
    op, kept = reduction_op(len(shape), axes, combiner, element, of)
    return apply(op, (x,), tuple([shape[axis] for axis in kept]) if kept else ())


def with_dimensions(result: Tensor, x: Tensor, axes: Axes, keepdims: bool = True) -> Tensor:
    if not keepdims:
        return result
    shape = tuple([1 if axis in axes else size for axis, size in enumerate(x._shape)])
    return reshaped(convert(result, DENSE), shape)


def element_or(function: str, dtype: _Dtype, default: Element) -> Element:
    if dtype is None:
        return default
    with Blame(f"{function}: argument 'dtype'"):
        return element_of(dtype)


def accumulator(x: Tensor) -> Element:
    element = x._kind.element
    if not x._kind.is_whole:
        return element
    return Element.U64 if element >= Element.U8 else Element.I64


def _fold(
    name: str, combiner: str, x: Tensor, element: Element, axis: Axis, out: Any, keepdims: bool,
    initial: Any, where: Any,
) -> Tensor:  # fmt: skip
    axes = axes_of(axis, len(x._shape))
    is_extreme = name in ("max", "min")
    if is_extreme and initial is None and where is not True:
        raise ValueError(f"{name}: argument 'where' needs the argument 'initial' too")
    if initial is not None:
        initial = full((), initial, element.dtype, device=home(x))
    if where is not True:
        neutral = initial if is_extreme else combiner in ("mul", "min")
        x = elementwise.where(broadcast(where, x.shape), x, neutral)
    if is_extreme and x.dtype.kind == "c":
        raise TypeError(f"{name}: argument 'x' is complex, so it has no order")
    if is_extreme and initial is None and 0 in x._shape and 0 in [x._shape[i] for i in axes]:
        raise ValueError(f"{name}: argument 'x' of shape {x.shape} has no elements along 'axis'")
    result = reduce(x, axes, combiner, element)
    if initial is not None:
        result = _FOLDS[combiner](result, initial)
    if keepdims or out is not None:
        return deliver(name, with_dimensions(result, x, axes, keepdims), out)
    return result


def _named(name: str, function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    function.__name__ = function.__qualname__ = name
    function.__doc__, function.__module__ = f"As `numpy.{name}`.", "spargo"
    return method(function)


def _total(name: str, combiner: str) -> Callable[..., Tensor]:
    def function(
        x: object, axis: Axis = None, dtype: _Dtype = None, out: Any = None, keepdims: bool = False,
        initial: Any = None, where: object = True,
    ) -> Tensor:  # fmt: skip
        x = tensor(name, x)
        element = element_or(name, dtype, accumulator(x))
        return _fold(name, combiner, x, element, axis, out, keepdims, initial, where)

    return _named(name, function)


def _extreme(name: str) -> Callable[..., Tensor]:
    def function(
        x: object, axis: Axis = None, out: Any = None, keepdims: bool = False, initial: Any = None,
        where: object = True,
    ) -> Tensor:  # fmt: skip
        x = tensor(name, x)
        return _fold(name, name, x, x._kind.element, axis, out, keepdims, initial, where)

    return _named(name, function)


def _test(name: str, combiner: str) -> Callable[..., Tensor]:
    def function(
        x: object, axis: Axis = None, out: Any = None, keepdims: bool = False, *, where: Any = True
    ) -> Tensor:
        return _fold(name, combiner, tensor(name, x), Element.I1, axis, out, keepdims, None, where)

    return _named(name, function)


sum_, prod = _total("sum", "add"), _total("prod", "mul")
max_, min_ = _extreme("max"), _extreme("min")
any_, all_ = _test("any", "max"), _test("all", "min")


def full_width(element: Element) -> Element:
    """For a result that takes more than a sum to find."""
    return Element.F32 if element.is_half else element


@functools.cache
def _finished(rank: int, axes: Axes, element: Element, of: str) -> tuple[Chain, Axes]:
    """The root of a sum of "squares", or a sum of "values" over a second operand."""
    total, kept = reduction_op(rank, axes, "add", full_width(element), of)
    term = at(0, kept)
    if of == "squares":
        term = (element.cast, ("sqrt", term)) if element.is_half else ("sqrt", term)
        return Chain((total, (0,)), (compute(term, kept), (1,))), kept
    term = (element.cast, ("div", term, at(1, ())))
    return Chain((total, (0,)), (compute(term, kept), (2, 1))), kept


@method
def mean(
    x: object, axis: Axis = None, dtype: _Dtype = None, out: Any = None, keepdims: bool = False,
    *, where: object = True,
) -> Tensor:  # fmt: skip
    """As `numpy.mean`."""
    x = tensor("mean", x)
    element = element_or("mean", dtype, inexact(x._kind.element))
    shape, axes = x._shape, axes_of(axis, len(x._shape))
    count = number(float(math.prod([shape[one] for one in axes])))
    if where is not True:
        mask = broadcast(where, shape)
        x, count = elementwise.where(mask, x, False), count_nonzero(mask, axes)
        result = cast(reduce(x, axes, "add", full_width(element)) / count, element)
    else:
        chain, kept = _finished(len(shape), axes, element, "values")
        result = chain((x, count), tuple([shape[one] for one in kept]))
    return deliver("mean", with_dimensions(result, x, axes, keepdims), out)


def count_nonzero(x: object, axis: Axis = None, *, keepdims: bool = False) -> Tensor:
    x = tensor("count_nonzero", x)
    axes = axes_of(axis, x.ndim)
    return with_dimensions(reduce(x, axes, "add", Element.I64, "nonzeros"), x, axes, keepdims)


def length(x: Tensor, axes: Axes) -> Tensor:
    """The square root of the sum of squared magnitudes."""
    chain, kept = _finished(len(x._shape), axes, inexact(x._kind.element), "squares")
    return chain((x,), tuple([x._shape[axis] for axis in kept]) if kept else ())


def norm(x: object, *order: Any, axis: Axis = None, keepdims: bool = False) -> Tensor:
    """The square root of the sum of squared magnitudes."""
    if order not in ((), (None,)):
        raise TypeError(
            f"norm: to NumPy a second argument is the norm's order, which spargo.linalg.norm "
            f"takes; for the norms along an axis, write norm(x, axis={order[-1]!r})"
        )
    x = tensor("norm", x)
    axes = axes_of(axis, len(x._shape))
    return with_dimensions(length(x, axes), x, axes, keepdims)
