"""Diagonals and triangles, and the products that are no `matmul`."""

import functools
import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
import numpy.typing as npt
from numpy.lib.array_utils import normalize_axis_tuple

from .._core.apply import apply, number, take_tensors
from .._core.source import Op
from .._core.tensor import Tensor
from . import structure
from .arguments import all_dense, axis_of, deliver, dense, home, sizes_of, tensor
from .axes import as_rows, moveaxis, ravel, reshape, with_rank
from .creation import arange
from .elementwise import conj, multiply
from .joining import stack
from .products import contraction, matmul
from .reductions import sum_
from .searching import nonzero
from .selecting import take
from .shapes import broadcast, full_like, ones, reshaped
from .steps import ReadOnly, view
from .terms import at, compute, literal

# fmt: off
__all__ = [
    "cross", "diag", "diag_indices", "diagonal", "dot", "fill_diagonal", "inner", "kron", "outer",
    "tensordot", "trace", "tri", "tril", "tril_indices", "triu", "triu_indices", "vdot", "vecdot",
]
# fmt: on

_MAIN_DIAGONAL = contraction(["ii"], "i")


def diagonal(a: object, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Tensor:
    """Of a dense tensor, a view that cannot be written. Of a sparse one, a dense copy."""
    x, offset = tensor("diagonal", a, "a"), operator.index(offset)
    if x.ndim < 2:
        raise ValueError(f"diagonal: argument 'a' of shape {x.shape} holds no matrix")
    x = moveaxis(x, (axis1, axis2), (-2, -1))
    *outer, rows, columns = x.shape
    top, left = min(max(-offset, 0), rows), min(max(offset, 0), columns)
    size = min(rows - top, columns - left)
    if (size, size) != (rows, columns):
        x = x[..., top : top + size, left : left + size]
    axes = range(len(outer))
    op = compute(at(0, [*axes, "k", "k"]), [*axes, "k"]) if outer else _MAIN_DIAGONAL
    shape = (*outer, size)
    if x._kind.is_sparse:
        return apply(op, [x], shape).asformat("dense")
    step = ReadOnly(
        "diagonal",
        lambda base: apply(op, [base], shape),
        shape,
        "use fill_diagonal, or write to its copy()",
        strides=lambda own: (*own[:-2], own[-2] + own[-1]),
    )
    return view(x, [step])


def trace(
    a: object, offset: int = 0, axis1: int = 0, axis2: int = 1,
    dtype: npt.DTypeLike | None = None, out: Any = None,
) -> Tensor:  # fmt: skip
    return sum_(diagonal(a, offset, axis1, axis2), -1, dtype, out)


def diag(v: object, k: int = 0) -> Tensor:
    x = tensor("diag", v, "v")
    if x.ndim == 2:
        return diagonal(x, k)
    if dense("diag", x, "v").ndim != 1:
        raise ValueError(
            f"diag: argument 'v' must be a vector or a matrix, but has shape {x.shape}"
        )
    size = x.size + abs(k)
    flat = full_like(x, 0, shape=size * size)
    if x.size:
        flat = structure.insert_slice(flat, x, [k if k >= 0 else -k * size], [size + 1])
    return reshaped(flat, (size, size))


def diag_indices(n: int, ndim: int = 2) -> tuple[Tensor, ...]:
    return (arange(n),) * ndim


def fill_diagonal(a: Tensor, val: Any) -> None:
    if not isinstance(a, Tensor) or a.ndim != 2:
        raise TypeError("fill_diagonal: argument 'a' must be a tensor that is a matrix")
    places = arange(min(a.shape), device=home(a))
    a[places, places] = take(val, places, mode="wrap") if np.ndim(val) else val


@functools.cache
def _triangle_op(rank: int, comparison: str) -> Op:
    is_kept = (comparison, at(2, [rank - 1]), ("add", at(1, [rank - 2]), at(3, ())))
    return compute(("where", is_kept, at(0, range(rank)), ("i1", literal(0))), range(rank))


def _triangle(name: str, m: object, k: int) -> Tensor:
    x, k = tensor(name, m, "m"), operator.index(k)
    if x.ndim < 2:
        x = broadcast(x, x.shape * 2) if x.ndim else x
    if x.ndim < 2:
        raise ValueError(f"{name}: argument 'm' has no dimensions")
    if x._kind.is_sparse:
        *_, rows, columns = structure.entries(x)[0]
        return structure.keep_entries(
            x, columns - rows <= k if name == "tril" else columns - rows >= k
        )
    op = _triangle_op(x.ndim, "le" if name == "tril" else "ge")
    return apply(op, [x, *map(number, (*x.shape[-2:], k))], x.shape)


def tril(m: object, k: int = 0) -> Tensor:
    return _triangle("tril", m, k)


def triu(m: object, k: int = 0) -> Tensor:
    return _triangle("triu", m, k)


def tril_indices(n: int, k: int = 0, m: int | None = None) -> tuple[Tensor, ...]:
    return nonzero(tri(n, m, k, bool))


def triu_indices(n: int, k: int = 0, m: int | None = None) -> tuple[Tensor, ...]:
    return nonzero(~tri(n, m, k - 1, bool))


def tensordot(a: object, b: object, axes: int | Sequence[Any] = 2) -> Tensor:
    one, other = take_tensors("tensordot", "ab", [a, b])
    if not isinstance(axes, Sequence):
        axes = range(-operator.index(axes), 0), range(operator.index(axes))
    left, right = (
        normalize_axis_tuple(sizes_of(own), x.ndim, "axes")
        for own, x in zip(axes, (one, other), strict=True)
    )
    if [one.shape[axis] for axis in left] != [other.shape[axis] for axis in right]:
        raise ValueError(f"tensordot: {one.shape} and {other.shape} differ along 'axes'")
    shape = [size for axis, size in enumerate(one.shape) if axis not in left]
    kept = [axis for axis in range(other.ndim) if axis not in right]
    columns = moveaxis(other, right, range(len(right)))
    columns = reshape(columns, [math.prod(other.shape[i] for i in part) for part in (right, kept)])
    return reshape(matmul(as_rows(one, left), columns), shape + [other.shape[i] for i in kept])


def dot(a: Any, b: Any, out: Any = None) -> Tensor:
    if not (isinstance(a, Tensor) and isinstance(b, Tensor)):
        a, b = take_tensors("dot", "ab", [a, b])
    if not a._shape or not b._shape:
        return multiply(a, b, out)
    if len(a._shape) > 2 or len(b._shape) > 2:
        return deliver("dot", tensordot(a, b, (-1, max(b.ndim - 2, 0))), out)
    return deliver("dot", matmul(a, b), out)


def inner(a: object, b: object, /) -> Tensor:
    one, other = take_tensors("inner", "ab", [a, b])
    return dot(one, other) if other.ndim < 2 or not one.ndim else tensordot(one, other, (-1, -1))


def _conjugated(x: Tensor) -> Tensor:
    return conj(x) if x.dtype.kind == "c" else x


def vdot(a: object, b: object, /) -> Tensor:
    one, other = (x if x.ndim == 1 else ravel(x) for x in take_tensors("vdot", "ab", [a, b]))
    return matmul(_conjugated(one), other)


def vecdot(x1: object, x2: object, /, *, axis: int = -1) -> Tensor:
    one, other = (moveaxis(x, axis, -1) for x in take_tensors("vecdot", ["x1", "x2"], [x1, x2]))
    if one.shape[-1] != other.shape[-1]:
        raise ValueError(
            f"vecdot: vectors of {one.shape[-1]} and {other.shape[-1]} have no product"
        )
    terms = _conjugated(one) * other
    return sum_(terms, -1, terms.dtype)


def outer(a: object, b: object, out: Any = None) -> Tensor:
    one, other = map(ravel, take_tensors("outer", "ab", [a, b]))
    return deliver(
        "outer", apply(contraction("ij", "ij"), [one, other], one.shape + other.shape), out
    )


def kron(a: object, b: object) -> Tensor:
    one, other = all_dense("kron", a=a, b=b)
    one, other = with_rank(one, other.ndim), with_rank(other, one.ndim)
    left = reshaped(one, tuple([n for size in one.shape for n in (size, 1)]))
    right = reshaped(other, tuple([n for size in other.shape for n in (1, size)]))
    return reshaped(left * right, tuple(map(operator.mul, one.shape, other.shape)))


def cross(a: object, b: object, *, axis: int = -1) -> Tensor:
    one, other = (moveaxis(x, axis_of(axis, x.ndim), -1) for x in all_dense("cross", a=a, b=b))
    if {one.shape[-1], other.shape[-1]} not in ({2}, {3}):
        raise ValueError("cross: the vectors must both have three elements, or both two")

    def minor(i: int, j: int) -> Tensor:
        return one[..., i] * other[..., j] - one[..., j] * other[..., i]

    return (
        minor(0, 1) if one.shape[-1] == 2 else stack([minor(1, 2), minor(2, 0), minor(0, 1)], axis)
    )


def tri(N: int, M: int | None = None, k: int = 0, dtype: npt.DTypeLike = float) -> Tensor:
    return tril(ones((N, N if M is None else M), dtype), k)
