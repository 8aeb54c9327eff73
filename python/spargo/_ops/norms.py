"""The norms of vectors and matrices, as `numpy.linalg` has them."""

import math
from typing import Any

from .._core.tensor import Axis, Tensor
from .arguments import cast, inexact, tensor
from .axes import moveaxis
from .elementwise import absolute
from .factorisations import decompose, matrices
from .reductions import Axes, axes_of, count_nonzero, length, max_, min_, sum_, with_dimensions


def svdvals(x: object, /) -> Tensor:
    x = matrices("svdvals", x)
    return decompose(x, "svd", (min(x.shape[-2:]),))[0]


def _magnitudes(x: Tensor) -> Tensor:
    return absolute(cast(x, inexact(x._kind.element)))


def _of_vectors(x: Tensor, order: Any, axes: Axes) -> Tensor:
    if order is None or order == 2:
        return length(x, axes)
    if isinstance(order, str):
        raise ValueError(f"norm: argument 'ord' is {order!r}, which is no norm of vectors")
    sizes = _magnitudes(x)
    if order == 0:
        return cast(count_nonzero(x, axes), sizes._kind.element)
    if abs(order) == math.inf:
        return _extreme(sizes, order, axes)
    return (
        sum_(sizes, axes) if order == 1 else sum_(sizes ** float(order), axes) ** (1 / float(order))
    )


def _extreme(sizes: Tensor, order: float, axis: Axis) -> Tensor:
    if order < 0:
        return min_(sizes, axis)
    # The largest of no magnitudes is 0.
    return max_(sizes, axis) if sizes.size else sum_(sizes, axis)


def _of_matrices(x: Tensor, order: Any, axes: Axes) -> Tensor:
    if order in (None, "fro"):
        return length(x, axes)
    if order in (2, -2, "nuc"):
        values = svdvals(moveaxis(x, axes, (-2, -1)))
        return sum_(values, -1) if order == "nuc" else _extreme(values, order, -1)
    if order not in (1, -1, math.inf, -math.inf):
        raise ValueError(f"norm: argument 'ord' is {order!r}, which is no norm of matrices")
    summed, other = axes if abs(order) == 1 else axes[::-1]
    return _extreme(sum_(_magnitudes(x), summed), order, other - (other > summed))


def norm(x: object, ord: Any = None, axis: Axis = None, keepdims: bool = False) -> Tensor:
    x = tensor("norm", x)
    axes = axes_of(axis, len(x._shape))
    if ord is None and axis is None:
        result = length(x, axes)
    elif len(axes) in (1, 2):
        result = (_of_vectors if len(axes) == 1 else _of_matrices)(x, ord, axes)
    else:
        raise ValueError(f"norm: {len(axes)} axes are neither a vector nor a matrix")
    return with_dimensions(result, x, axes, keepdims)


def vector_norm(x: object, /, *, axis: Axis = None, keepdims: bool = False, ord: Any = 2) -> Tensor:
    x = tensor("vector_norm", x)
    axes = axes_of(axis, x.ndim)
    return with_dimensions(_of_vectors(x, ord, axes), x, axes, keepdims)


def matrix_norm(x: object, /, *, keepdims: bool = False, ord: Any = "fro") -> Tensor:
    return norm(x, ord, (-2, -1), keepdims)
