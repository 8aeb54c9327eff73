"""Statistics that take more than one reduction."""

import math
from typing import Any

import numpy as np
import numpy.typing as npt

from .._core.apply import take_tensors
from .._core.tensor import Axis, Tensor
from .._core.types import Element
from . import elementwise, structure
from .arguments import all_dense, cast, deliver, dense, home, inexact, one_of, promoted, tensor
from .axes import as_rows, moveaxis, ravel, squeeze, with_rank
from .creation import asarray, linspace
from .elementwise import clip, isnan, maximum, minimum, sqrt, where
from .joining import concatenate, stack
from .reductions import (
    axes_of,
    count_nonzero,
    element_or,
    full_width,
    max_,
    mean,
    min_,
    reduce,
    sum_,
    with_dimensions,
)
from .searching import searchsorted
from .shapes import full_like, reshaped

# fmt: off
__all__ = [
    "average", "corrcoef", "cov", "histogram", "interp", "median", "percentile", "ptp", "quantile",
    "std", "var",
]
# fmt: on

_Dtype = npt.DTypeLike | None
_REAL_PART = {Element.C32: Element.F32, Element.C64: Element.F64}


def _spread(name: str, a: object, axis: Axis, dtype: _Dtype, lost: float, keepdims: bool) -> Tensor:
    x = tensor(name, a, "a")
    element, axes = element_or(name, dtype, inexact(x._kind.element)), axes_of(axis, x.ndim)
    wide, count = full_width(element), math.prod(x.shape[one] for one in axes)
    x = cast(x, wide)
    centre = mean(x, axes)
    centres = with_dimensions(centre, x, axes, keepdims=0 < len(axes) < x.ndim)
    if x._kind.is_sparse:
        # Zeros are counted, not visited.
        squares = reduce((x != 0) * centres - x, axes, "add", wide, "squares")
        zeros = cast(count - count_nonzero(x, axes), _REAL_PART.get(wide, wide))
        squares = squares + zeros * elementwise.absolute(centre) ** 2
    else:
        squares = reduce(x - centres, axes, "add", wide, "squares")
    result = squares / float(max(count - lost, 0))
    result = cast(sqrt(result) if name == "std" else result, _REAL_PART.get(element, element))
    return with_dimensions(result, x, axes, keepdims)


def _lost(function: str, ddof: float, correction: float | None) -> float:
    if ddof != 0 and correction is not None:
        raise ValueError(f"{function}: give either 'ddof' or 'correction'")
    return ddof if correction is None else correction


def var(
    a: object, axis: Axis = None, dtype: _Dtype = None, out: Any = None, ddof: float = 0,
    keepdims: bool = False, *, correction: float | None = None,
) -> Tensor:  # fmt: skip
    return deliver(
        "var", _spread("var", a, axis, dtype, _lost("var", ddof, correction), keepdims), out
    )


def std(
    a: object, axis: Axis = None, dtype: _Dtype = None, out: Any = None, ddof: float = 0,
    keepdims: bool = False, *, correction: float | None = None,
) -> Tensor:  # fmt: skip
    return deliver(
        "std", _spread("std", a, axis, dtype, _lost("std", ddof, correction), keepdims), out
    )


def ptp(a: object, axis: Axis = None, out: Any = None, keepdims: bool = False) -> Tensor:
    x = tensor("ptp", a, "a")
    return elementwise.subtract(max_(x, axis, None, keepdims), min_(x, axis, None, keepdims), out)


def average(
    a: object, axis: Axis = None, weights: object = None, *, keepdims: bool = False
) -> Tensor:
    if weights is None:
        return mean(a, axis, keepdims=keepdims)
    x, weights = take_tensors("average", ["a", "weights"], [a, weights])
    if weights.shape != x.shape:
        axes = axes_of(axis, x.ndim)
        if axis is None or weights.shape != tuple(x.shape[one] for one in axes):
            raise ValueError(f"average: argument 'weights' of shape {weights.shape} does not fit")
        weights = moveaxis(with_rank(weights, x.ndim), range(-len(axes), 0), axes)
    if x._kind.is_whole:
        x = cast(x, Element.F64)
    x, weights = promoted(x, weights)
    return sum_(x * weights, axis, keepdims=keepdims) / sum_(weights, axis, keepdims=keepdims)


def _quantiles(name: str, a: object, shares: Any, axis: Axis, keepdims: bool) -> Tensor:
    x = dense(name, a, "a")
    if not ((shares >= 0) & (shares <= 1)).all():
        raise ValueError(f"{name}: argument 'q' is out of range")
    axes = axes_of(axis, x.ndim)
    rows = cast(structure.sort(as_rows(x, axes))[0], inexact(x._kind.element))
    kept = [1 if i in axes else n for i, n in enumerate(x.shape) if keepdims or i not in axes]
    if not rows.shape[1] or not shares.size:
        return full_like(rows, math.nan, shape=(*shares.shape, *kept))
    results = []
    for place in (shares.ravel() * (rows.shape[1] - 1)).tolist():
        low, high, part = rows[:, math.floor(place)], rows[:, math.ceil(place)], place % 1
        between = (low + high) / 2 if part == 0.5 else low + (high - low) * part if part else low
        results.append(where(isnan(rows[:, -1]), math.nan, between))
    return reshaped(stack(results), (*shares.shape, *kept))


def quantile(
    a: object, q: Any, axis: Axis = None, *, method: str = "linear", keepdims: bool = False
) -> Tensor:
    one_of("quantile", "method", method, "linear")
    return _quantiles("quantile", a, np.asarray(q, float), axis, keepdims)


def percentile(
    a: object, q: Any, axis: Axis = None, *, method: str = "linear", keepdims: bool = False
) -> Tensor:
    one_of("percentile", "method", method, "linear")
    return _quantiles("percentile", a, np.asarray(np.asarray(q, float) / 100), axis, keepdims)


def median(a: object, axis: Axis = None, *, keepdims: bool = False) -> Tensor:
    return _quantiles("median", a, np.asarray(0.5), axis, keepdims)


def cov(
    m: object, y: object = None, rowvar: bool = True, bias: bool = False, ddof: int | None = None
) -> Tensor:
    given = all_dense("cov", m=m, **({} if y is None else {"y": y}))
    x = concatenate([with_rank(x if rowvar else x.T, 2) for x in given])
    x = cast(x, Element.C64 if x.dtype.kind == "c" else Element.F64)
    x = x - mean(x, 1, keepdims=True)
    count = x.shape[1] - (int(not bias) if ddof is None else ddof)
    return squeeze(x @ x.conj().T / float(max(count, 0)))


def corrcoef(x: object, y: object = None, rowvar: bool = True) -> Tensor:
    both = cov(x, y, rowvar)
    if not both.ndim:
        return both / both
    scales = sqrt(both.diagonal().real)
    result = both / scales[:, None] / scales
    return result if result.dtype.kind == "c" else clip(result, -1, 1)


def histogram(
    a: object, bins: Any = 10, range: Any = None, density: bool = False, weights: object = None
) -> tuple[Tensor, Tensor]:
    x, *given = map(
        ravel, all_dense("histogram", a=a, **({} if weights is None else {"weights": weights}))
    )
    if isinstance(bins, str):
        raise TypeError("histogram: argument 'bins' must be a count or the edges")
    if np.ndim(bins) == 0:
        low, high = map(float, range or ((x.min(), x.max()) if x.size else (0, 1)))
        if not -math.inf < low <= high < math.inf or bins < 1:
            raise ValueError(f"histogram: {low} to {high} cannot be cut into {bins} bins")
        low, high = (low - 0.5, high + 0.5) if low == high else (low, high)
        dtype = inexact(x._kind.element).dtype
        edges = linspace(low, high, int(bins) + 1, dtype=dtype, device=home(x))
    elif ((edges := asarray(bins, home(x), copy=True))[1:] < edges[:-1]).any():
        raise ValueError("histogram: argument 'bins' must not fall")
    # What lies outside goes to two more bins, and the last edge belongs to the last bin.
    places = searchsorted(edges, x, "right") - (x == edges[-1])
    terms = given[0] if given else full_like(x, 1, np.int64)
    sums = structure.scatter(full_like(terms, 0, shape=edges.size + 1), [places], terms, fold="add")
    counts = sums[1:-1]
    return (
        counts / cast(edges[1:] - edges[:-1], Element.F64) / counts.sum() if density else counts
    ), edges


def interp(x: object, xp: object, fp: object, left: Any = None, right: Any = None) -> Tensor:
    x, knots, values = all_dense("interp", x=x, xp=xp, fp=fp)
    if knots.ndim != 1 or knots.shape != values.shape or not knots.size:
        raise ValueError("interp: 'xp' and 'fp' must be vectors of one length, and not empty")
    x, knots = cast(x, Element.F64), cast(knots, Element.F64)
    values = cast(values, Element.C64 if values.dtype.kind == "c" else Element.F64)
    low = maximum(searchsorted(knots, x, "right") - 1, 0)
    high = minimum(low + 1, knots.size - 1)
    start, base = knots[low], values[low]
    slope = (values[high] - base) / (knots[high] - start)
    inside = where(x == start, base, slope * (x - start) + base)
    inside = where(x < knots[0], values[0] if left is None else left, inside)
    return where(x > knots[-1], values[-1] if right is None else right, inside)
