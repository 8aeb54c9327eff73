"""Running totals along an axis, and their reverse."""

from typing import Any

import numpy as np
import numpy.typing as npt

from .._core.tensor import Axis, Tensor
from . import structure
from .arguments import all_dense, axis_of, cast, deliver, dense, inexact, tensor
from .axes import along, flat_or_axis
from .joining import concatenate
from .reductions import accumulator, axes_of, element_or, sum_
from .shapes import broadcast, full_like

# fmt: off
__all__ = [
    "cumprod", "cumsum", "cumulative_prod", "cumulative_sum", "diff", "gradient", "trapezoid",
]
# fmt: on

_Dtype = npt.DTypeLike | None


def _running(
    name: str, a: object, axis: int | None, dtype: _Dtype, out: Any, initial: bool = False
) -> Tensor:
    x, axis = flat_or_axis(dense(name, a), axis)
    fold = "add" if name.endswith("sum") else "mul"
    result = structure.scan(cast(x, element_or(name, dtype, accumulator(x))), axis, fold)
    if initial:
        shape = (*x.shape[:axis], 1, *x.shape[axis + 1 :])
        result = concatenate([full_like(result, fold == "mul", shape=shape), result], axis)
    return deliver(name, result, out)


def cumsum(a: object, axis: int | None = None, dtype: _Dtype = None, out: Any = None) -> Tensor:
    return _running("cumsum", a, axis, dtype, out)


def cumprod(a: object, axis: int | None = None, dtype: _Dtype = None, out: Any = None) -> Tensor:
    return _running("cumprod", a, axis, dtype, out)


def _with_axis(name: str, x: object, axis: int | None) -> Tensor:
    if (x := dense(name, x)).ndim > 1 and axis is None:
        raise ValueError(f"{name}: a tensor of shape {x.shape} needs the argument 'axis'")
    return x


def cumulative_sum(
    x: object, /, *, axis: int | None = None, dtype: _Dtype = None, out: Any = None,
    include_initial: bool = False,
) -> Tensor:  # fmt: skip
    name = "cumulative_sum"
    return _running(name, _with_axis(name, x, axis), axis, dtype, out, include_initial)


def cumulative_prod(
    x: object, /, *, axis: int | None = None, dtype: _Dtype = None, out: Any = None,
    include_initial: bool = False,
) -> Tensor:  # fmt: skip
    name = "cumulative_prod"
    return _running(name, _with_axis(name, x, axis), axis, dtype, out, include_initial)


def _neighbours(x: Tensor, axis: int) -> tuple[Tensor, Tensor]:
    return along(x, axis, slice(1, None)), along(x, axis, slice(-1))


def diff(a: object, n: int = 1, axis: int = -1, prepend: Any = None, append: Any = None) -> Tensor:
    x = tensor("diff", a, "a")
    axis = axis_of(axis, x.ndim)
    if n < 0:
        raise ValueError(f"diff: argument 'n' is negative: {n}")
    if n and (prepend is not None or append is not None):
        given = {"prepend": prepend, "a": x, "append": append}
        parts = all_dense("diff", **{key: one for key, one in given.items() if one is not None})
        end = (*x.shape[:axis], 1, *x.shape[axis + 1 :])
        x = concatenate([part if part.ndim else broadcast(part, end) for part in parts], axis)
    for _ in range(n):
        later, earlier = _neighbours(x, axis)
        x = later != earlier if x.dtype == bool else later - earlier
    return x


def trapezoid(y: object, x: object = None, dx: Any = 1.0, axis: int = -1) -> Tensor:
    y = dense("trapezoid", y, "y")
    axis = axis_of(axis, y.ndim)
    if x is not None:
        _, x = all_dense("trapezoid", y=y, x=x)
        dx = (
            diff(x.reshape(x.shape + (1,) * (y.ndim - 1 - axis)), axis=0)
            if x.ndim == 1
            else diff(x, axis=axis)
        )
    later, earlier = _neighbours(y, axis)
    return sum_((later + earlier) * dx / 2.0, axis)


def gradient(f: object, *varargs: float, axis: Axis = None) -> Any:
    """For evenly spaced points."""
    x = dense("gradient", f, "f")
    x, axes = cast(x, inexact(x._kind.element)), axes_of(axis, x.ndim)
    steps = varargs * len(axes) if len(varargs) == 1 else varargs or (1.0,) * len(axes)
    if len(steps) != len(axes) or any(map(np.ndim, steps)):
        raise TypeError("gradient: the spacing must be one number, or one for each axis")
    if any(x.shape[one] < 2 for one in axes):
        raise ValueError(f"gradient: argument 'f' of shape {x.shape} has too few points")
    results = []
    for one, step in zip(axes, steps, strict=True):
        first, last = (diff(along(x, one, end), axis=one) for end in (slice(2), slice(-2, None)))
        central = (along(x, one, slice(2, None)) - along(x, one, slice(-2))) / 2
        results.append(cast(concatenate([first, central, last], one) / step, x._kind.element))
    return results[0] if len(results) == 1 else tuple(results)
