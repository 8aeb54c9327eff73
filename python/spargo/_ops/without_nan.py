"""Reductions that skip NaN."""

import math

import numpy.typing as npt

from .._core.tensor import Axis, Tensor
from .arguments import dense, tensor
from .elementwise import absolute, isnan, maximum, sqrt, where
from .reductions import count_nonzero, max_, mean, min_, sum_

__all__ = ["nanmax", "nanmean", "nanmin", "nanstd", "nansum", "nanvar"]

_Dtype = npt.DTypeLike | None


def nansum(a: object, axis: Axis = None, dtype: _Dtype = None, *, keepdims: bool = False) -> Tensor:
    x = tensor("nansum", a, "a")
    return sum_(where(isnan(x), False, x), axis, dtype, None, keepdims)


def nanmean(
    a: object, axis: Axis = None, dtype: _Dtype = None, *, keepdims: bool = False
) -> Tensor:
    x = dense("nanmean", a, "a")
    return mean(x, axis, dtype, None, keepdims, where=~isnan(x))


def _without_nan(name: str, a: object, axis: Axis, keepdims: bool) -> Tensor:
    x = dense(name, a, "a")
    extreme, worst = (max_, -math.inf) if name == "nanmax" else (min_, math.inf)
    if x._kind.is_whole:
        return extreme(x, axis, None, keepdims)
    best = extreme(where(missing := isnan(x), worst, x), axis, None, keepdims)
    return where(missing.all(axis, keepdims=keepdims), math.nan, best)


def nanmax(a: object, axis: Axis = None, *, keepdims: bool = False) -> Tensor:
    return _without_nan("nanmax", a, axis, keepdims)


def nanmin(a: object, axis: Axis = None, *, keepdims: bool = False) -> Tensor:
    return _without_nan("nanmin", a, axis, keepdims)


def nanvar(a: object, axis: Axis = None, *, ddof: float = 0, keepdims: bool = False) -> Tensor:
    x = dense("nanvar", a, "a")
    squares = where(isnan(x), 0, absolute(x - nanmean(x, axis, keepdims=True)) ** 2)
    count = maximum(count_nonzero(~isnan(x), axis, keepdims=keepdims) - ddof, 0)
    variance = sum_(squares, axis, keepdims=keepdims) / count
    return where(count > 0, variance, math.nan).astype(squares.dtype, copy=False)


def nanstd(a: object, axis: Axis = None, *, ddof: float = 0, keepdims: bool = False) -> Tensor:
    return sqrt(nanvar(a, axis, ddof=ddof, keepdims=keepdims))
