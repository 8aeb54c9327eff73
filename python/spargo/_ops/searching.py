"""Functions whose results are places: of nonzeros, of extremes, or in sorted data."""

import functools
import operator
from typing import Any

from .._core.apply import number, take_tensors
from .._core.tensor import Tensor
from .._core.types import DENSE, Element
from . import elementwise, structure
from .arguments import (
    ShapeLike,
    all_dense,
    axis_of,
    cast,
    deliver,
    home,
    one_of,
    promoted,
    sizes_of,
    tensor,
)
from .axes import as_rows, ravel, with_rank
from .chains import Chain
from .creation import arange
from .joining import stack
from .reductions import max_, min_, reduction_op, with_dimensions
from .shapes import full_like, reshaped
from .storage import convert
from .terms import at, compute

# fmt: off
__all__ = [
    "argmax", "argmin", "argwhere", "bincount", "digitize", "flatnonzero", "nonzero",
    "ravel_multi_index", "searchsorted", "unravel_index", "where",
]
# fmt: on


def coordinate_form(x: Tensor) -> tuple[list[Tensor], Tensor]:
    """The int64 coordinates and the values of a dense tensor's nonzeros, or a sparse one's entries.

    They come in row-major order.
    """
    coordinates, values = structure.entries(convert(x, structure.format_like(x, x.shape, "coo")))
    return [cast(vector, Element.I64) for vector in coordinates], values


def nonzero(a: object) -> tuple[Tensor, ...]:
    x = tensor("nonzero", a, "a")
    if not x.ndim:
        raise ValueError("nonzero: argument 'a' has no dimensions; use atleast_1d")
    if x._kind.is_sparse:
        x = convert(x, structure.format_like(x, x.shape, "coo"))
        x = structure.keep_entries(x, structure.stored_values(x) != 0)
    return tuple(coordinate_form(x)[0])


def flatnonzero(a: object) -> Tensor:
    return nonzero(ravel(a))[0]


def argwhere(a: object) -> Tensor:
    x = tensor("argwhere", a, "a")
    return stack(nonzero(with_rank(x, 1)), 1)[:, : x.ndim]


def where(condition: object, a: object = None, b: object = None) -> Any:
    """As `numpy.where`. With the condition alone, it is `nonzero`."""
    if a is None and b is None:
        return nonzero(condition)
    return elementwise.where(condition, a, b)


@functools.cache
def _first_extreme(combiner: str, element: Element, rank: int, axis: int) -> Chain:
    """Of a tensor and the axis's size, twice. If an extreme is NaN, a NaN matches it."""
    extremes, kept = reduction_op(rank, (axis,), combiner, element, "values")
    x = at(0, range(rank))
    matches = ("or", ("eq", x, at(1, kept)), ("ne", x, x))
    first = compute(("where", matches, at(2, [axis]), at(3, ())), kept, "min")
    return Chain((extremes, (0,)), (first, (0, 3, 1, 2)))


def _first_in_rows(x: Tensor, extremes: Tensor) -> Tensor:
    """The same for a sparse matrix, from its entries alone."""
    (rows, columns), values = coordinate_form(x)
    none = full_like(extremes, x.shape[1], Element.I64.dtype)

    def first(where: Tensor, places: Tensor, start: Tensor) -> Tensor:
        places = elementwise.where(where, places, x.shape[1])
        return structure.scatter(start, [rows], places, fold="min")

    stored = first(
        (values == structure.gather(extremes, [rows])) | (values != values), columns, none
    )
    # The first absent entry is where a row's entries stop being its first columns.
    ranks = arange(rows.size, device=home(x)) - structure.search(rows, rows)
    counts = structure.scatter(none * 0, [rows], ranks + 1, fold="max")
    absent = first(columns != ranks, ranks, counts)
    return elementwise.where(extremes == 0, elementwise.minimum(stored, absent), stored)


def _place_of(name: str, a: object, axis: int | None, out: Any, keepdims: bool) -> Tensor:
    x = tensor(name, a, "a")
    axes = tuple(range(x.ndim)) if axis is None else (axis_of(axis, x.ndim),)
    if 0 in [x._shape[one] for one in axes]:
        raise ValueError(f"{name}: argument 'a' of shape {x.shape} has no elements along 'axis'")
    if x._kind.is_sparse:
        extreme = max_ if name == "argmax" else min_
        rows = as_rows(convert(x, structure.format_like(x, x.shape, "coo")), axes)
        places = _first_in_rows(rows, convert(extreme(rows, 1), DENSE))
        places = reshaped(places, tuple([n for one, n in enumerate(x.shape) if one not in axes]))
    else:
        lines, axis = (x, axes[0]) if len(axes) == 1 else (ravel(x), 0)
        shape, size = lines._shape, number(lines._shape[axis])
        chain = _first_extreme(name[3:], x._kind.element, len(shape), axis)
        places = chain((lines, size, size), shape[:axis] + shape[axis + 1 :])
    return deliver(name, with_dimensions(places, x, axes, keepdims), out)


def argmax(
    a: object, axis: int | None = None, out: Any = None, *, keepdims: bool = False
) -> Tensor:
    return _place_of("argmax", a, axis, out, keepdims)


def argmin(
    a: object, axis: int | None = None, out: Any = None, *, keepdims: bool = False
) -> Tensor:
    return _place_of("argmin", a, axis, out, keepdims)


def searchsorted(a: object, v: object, side: str = "left", sorter: object = None) -> Tensor:
    one_of("searchsorted", "side", side, "left", "right")
    items, needles = promoted(*all_dense("searchsorted", a=a, v=v))
    if items.ndim != 1:
        raise ValueError(
            f"searchsorted: argument 'a' must be a vector, but has shape {items.shape}"
        )
    if sorter is not None:
        items = structure.gather(items, all_dense("searchsorted", a=items, sorter=sorter)[1:])
    if not needles.ndim:
        return reshaped(structure.search(items, reshaped(needles, (1,)), right=side == "right"), ())
    return structure.search(items, needles, right=side == "right")


def digitize(x: object, bins: object, right: bool = False) -> Tensor:
    x, edges = all_dense("digitize", x=x, bins=bins)
    side = "left" if right else "right"
    if (edges[1:] >= edges[:-1]).all():
        return searchsorted(edges, x, side)
    if not (edges[1:] <= edges[:-1]).all():
        raise ValueError("digitize: argument 'bins' must rise or fall all along")
    return edges.size - searchsorted(edges[::-1], x, side)


def bincount(x: object, /, weights: object = None, minlength: int = 0) -> Tensor:
    x, *given = all_dense("bincount", x=x, **({} if weights is None else {"weights": weights}))
    if x.size and not x._kind.is_whole:
        raise TypeError(f"bincount: argument 'x' must be of integers, but is of {x.dtype}")
    if x.ndim != 1 or any(one.shape != x.shape for one in given):
        raise ValueError("bincount: 'x' and 'weights' must be vectors of one length")
    if (size := operator.index(minlength)) < 0:
        raise ValueError(f"bincount: argument 'minlength' is negative: {size}")
    if x._kind.element not in (Element.I32, Element.I64):
        x = cast(x, Element.I64)
    if x.size:
        least, most = x.min(), x.max()
        if least < 0:
            raise ValueError("bincount: argument 'x' has a negative element")
        size = max(size, int(most) + 1)
    terms = cast(given[0], Element.F64) if given else full_like(x, 1, Element.I64.dtype)
    return structure.scatter(full_like(terms, 0, shape=size), [x], terms, fold="add")


def _require_below(function: str, places: Tensor, size: int) -> Tensor:
    if not places._kind.is_whole:
        raise TypeError(f"{function}: indices must be integers, but these are of {places.dtype}")
    if ((places < 0) | (places >= size)).any():
        raise ValueError(f"{function}: an index is out of bounds for the size {size}")
    return cast(places, Element.I64)


def unravel_index(indices: object, shape: ShapeLike) -> tuple[Tensor, ...]:
    sizes = sizes_of(shape)
    total = functools.reduce(operator.mul, sizes, 1)
    rest = _require_below("unravel_index", tensor("unravel_index", indices, "indices"), total)
    places = []
    for size in reversed(sizes):
        places.append(rest % size)
        rest = rest // size
    return tuple(reversed(places))


def ravel_multi_index(multi_index: Any, dims: ShapeLike) -> Tensor:
    sizes, name = sizes_of(dims), "ravel_multi_index"
    if len(parts := list(multi_index)) != len(sizes):
        raise ValueError(f"{name}: argument 'multi_index' must have {len(sizes)} parts")
    flat: Any = 0
    for part, size in zip(take_tensors(name, range(len(parts)), parts), sizes, strict=True):
        flat = flat * size + _require_below(name, part, size)
    return tensor(name, flat)
