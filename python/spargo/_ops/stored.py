"""Reductions over a sparse tensor's stored entries alone. A dense tensor stores every element."""

from collections.abc import Callable

from numpy.lib.array_utils import normalize_axis_index

from .._core.apply import apply
from .._core.tensor import Axis, Tensor
from .._core.types import Element
from .arguments import tensor
from .reductions import Axes, accumulator, axes_of, with_dimensions
from .terms import Term, at, compute, literal

__all__ = ["softmax", "stored_count", "stored_max", "stored_mean", "stored_min", "stored_prod"]

_TRUE = ("i1", literal(1))


def _fold(x: Tensor, axes: Axes, combiner: str, term: Callable[[Term], Term]) -> Tensor:
    kept = [axis for axis in range(x.ndim) if axis not in axes]
    op = compute(term(at(0, range(x.ndim))), kept, combiner, over_stored=True)
    return apply(op, [x], tuple([x._shape[axis] for axis in kept]))


def _fold_as(x: Tensor, axes: Axes, combiner: str, element: Element) -> Tensor:
    return _fold(x, axes, combiner, lambda value: (element.cast, value))


def _count(x: Tensor, axes: Axes) -> Tensor:
    # The term is always 1, but has to name the tensor at whose entries it stands.
    return _fold(x, axes, "add", lambda value: ("i64", ("or", ("i1", value), _TRUE)))


def _extreme(combiner: str, given: object, axis: Axis, keepdims: bool) -> Tensor:
    x = tensor(f"stored_{combiner}", given)
    if x.dtype.kind == "c":
        raise TypeError(f"stored_{combiner}: argument 'x' is complex, so it has no order")
    axes = axes_of(axis, x.ndim)
    return with_dimensions(_fold_as(x, axes, combiner, x._kind.element), x, axes, keepdims)


def _inexact_types(x: Tensor) -> tuple[Element, Element]:
    """That of a quotient's steps, and that of its result."""
    own = Element.F64 if x._kind.is_whole else x._kind.element
    return Element.F32 if own.is_half else own, own


def stored_min(x: object, axis: Axis = None, *, keepdims: bool = False) -> Tensor:
    """The least stored value. Where there is none, infinity or the type's largest integer."""
    return _extreme("min", x, axis, keepdims)


def stored_max(x: object, axis: Axis = None, *, keepdims: bool = False) -> Tensor:
    """The largest stored value. Where there is none, minus infinity or the type's least integer."""
    return _extreme("max", x, axis, keepdims)


def stored_prod(x: object, axis: Axis = None, *, keepdims: bool = False) -> Tensor:
    """The product of the stored values. Where there is none, 1."""
    x = tensor("stored_prod", x)
    axes = axes_of(axis, x.ndim)
    return with_dimensions(_fold_as(x, axes, "mul", accumulator(x)), x, axes, keepdims)


def stored_count(x: object, axis: Axis = None, *, keepdims: bool = False) -> Tensor:
    """How many entries are stored, zeros among them."""
    x = tensor("stored_count", x)
    axes = axes_of(axis, x.ndim)
    return with_dimensions(_count(x, axes), x, axes, keepdims)


def stored_mean(x: object, axis: Axis = None, *, keepdims: bool = False) -> Tensor:
    """The mean of the stored values. Where there is none, 0."""
    x = tensor("stored_mean", x)
    axes, (wide, own) = axes_of(axis, x.ndim), _inexact_types(x)
    sums = _fold_as(x, axes, "add", wide)
    indices = range(sums.ndim)
    mean = ("div", at(0, indices), (wide.cast, ("max", at(1, indices), literal(1))))
    op = compute((own.cast, mean), indices, over_stored=True)
    return with_dimensions(apply(op, [sums, _count(x, axes)], sums.shape), x, axes, keepdims)


def softmax(x: object, axis: int = -1) -> Tensor:
    """`exp(x)` over its sum along an axis. Absent entries take no part, and stay absent."""
    x = tensor("softmax", x)
    if x.dtype.kind == "c":
        raise TypeError("softmax: argument 'x' is complex")
    axes, (wide, own) = (normalize_axis_index(axis, x.ndim, "axis"),), _inexact_types(x)
    indices = range(x.ndim)
    entry, row = at(0, indices), at(1, [index for index in indices if index not in axes])
    shifted = compute(("exp", ("sub", (wide.cast, entry), row)), indices, over_stored=True)
    powers = apply(shifted, [x, _fold_as(x, axes, "max", wide)], x.shape)
    divided = compute((own.cast, ("div", entry, row)), indices, over_stored=True)
    return apply(divided, [powers, _fold_as(powers, axes, "add", wide)], x.shape)
