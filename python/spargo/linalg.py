"""Dense linear algebra, as `numpy.linalg`. It runs on cuSOLVER, or on the CPU's LAPACK."""

import functools
import math
import operator
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt
from numpy.linalg import LinAlgError

from ._core.tensor import Tensor
from ._ops import factorisations as _factors
from ._ops import matrices as _matrices
from ._ops.arguments import dense, home, one_of, tensor
from ._ops.axes import matrix_transpose
from ._ops.creation import arange, eye
from ._ops.elementwise import absolute, conj, exp, isfinite, log, multiply, sign, where
from ._ops.factorisations import decompose, matrices
from ._ops.matrices import cross, outer, tensordot, tril, triu, vecdot
from ._ops.norms import matrix_norm, norm, svdvals, vector_norm
from ._ops.products import matmul
from ._ops.reductions import count_nonzero
from ._ops.shapes import broadcast, full_like

# fmt: off
__all__ = [
    "LinAlgError", "cholesky", "cond", "cross", "det", "diagonal", "eig", "eigh", "eigvals",
    "eigvalsh", "inv", "lstsq", "matmul", "matrix_norm", "matrix_power", "matrix_rank",
    "matrix_transpose", "multi_dot", "norm", "outer", "pinv", "qr", "slogdet", "solve",
    "solve_triangular", "svd", "svdvals", "tensordot", "trace", "vecdot", "vector_norm",
]
# fmt: on


class EigResult(NamedTuple):
    eigenvalues: Tensor
    eigenvectors: Tensor


class QRResult(NamedTuple):
    Q: Tensor
    R: Tensor


class SlogdetResult(NamedTuple):
    sign: Tensor
    logabsdet: Tensor


class SVDResult(NamedTuple):
    U: Tensor
    S: Tensor
    Vh: Tensor


def _adjoint(x: Tensor) -> Tensor:
    return matrix_transpose(conj(x) if x.dtype.kind == "c" else x)


def _identities(x: Tensor, rows: int, columns: int) -> Tensor:
    """One for each matrix of `x`."""
    return broadcast(eye(rows, columns, 0, x.dtype, device=home(x)), (*x.shape[:-2], rows, columns))


def solve(a: object, b: object) -> Tensor:
    return _factors.solve("solve", a, b)


def solve_triangular(
    a: object, b: object, trans: int | str = 0, lower: bool = False, unit_diagonal: bool = False
) -> Tensor:
    """As `scipy.linalg.solve_triangular`."""
    one_of("solve_triangular", "trans", trans, 0, 1, 2, "N", "T", "C")
    if trans not in (0, "N"):
        x = matrices("solve_triangular", a, square=True)
        a, lower = matrix_transpose(x) if trans in (1, "T") else _adjoint(x), not lower
    flags = {"lower": lower, "upper": not lower, "unit_diagonal": unit_diagonal}
    return _factors.solve("solve_triangular", a, b, **flags)


def inv(a: object) -> Tensor:
    x = matrices("inv", a, square=True)
    return solve(x, _identities(x, *x.shape[-2:]))


def cholesky(a: object, /, *, upper: bool = False) -> Tensor:
    x = matrices("cholesky", a, square=True)
    factor = tril(decompose(_adjoint(x) if upper else x, "cholesky", x.shape[-2:])[0])
    return _adjoint(factor) if upper else factor


def qr(a: object, mode: str = "reduced") -> Any:
    one_of("qr", "mode", mode, "reduced", "complete", "r")
    x = matrices("qr", a)
    rows, columns = x.shape[-2:]
    inner = rows if mode == "complete" else min(rows, columns)
    if mode == "r":
        return triu(decompose(x, "qr", (rows, columns))[0][..., :inner, :])
    if not rows or not columns:
        return QRResult(_identities(x, rows, inner), triu(x[..., :inner, :]))
    packed, q = decompose(x, "qr", (rows, columns), (rows, inner), complete=mode == "complete")
    return QRResult(q, triu(packed[..., :inner, :] if inner < rows else packed))


def _from_triangle(function: str, a: object, triangle: str) -> Tensor:
    one_of(function, "UPLO", triangle.upper(), "L", "U")
    x = matrices(function, a, square=True)
    return x if triangle.upper() == "L" else _adjoint(x)


def eigh(a: object, UPLO: str = "L") -> EigResult:
    x = _from_triangle("eigh", a, UPLO)
    return EigResult(*decompose(x, "eigh", x.shape[-1:], x.shape[-2:]))


def eigvalsh(a: object, UPLO: str = "L") -> Tensor:
    x = _from_triangle("eigvalsh", a, UPLO)
    return decompose(x, "eigh", x.shape[-1:])[0]


def _eigenpairs(function: str, a: object, count: int) -> list[Tensor]:
    x = matrices(function, a, square=True)
    if not isfinite(x).all():
        raise LinAlgError(f"{function}: argument 'a' holds Inf or NaN")
    return decompose(_factors.as_complex(x), "eig", *[x.shape[-1:], x.shape[-2:]][:count])


def eig(a: object) -> EigResult:
    """The results are complex, even where their imaginary parts vanish."""
    return EigResult(*_eigenpairs("eig", a, 2))


def eigvals(a: object) -> Tensor:
    return _eigenpairs("eigvals", a, 1)[0]


def svd(a: object, full_matrices: bool = True, compute_uv: bool = True) -> Any:
    x = matrices("svd", a)
    if not compute_uv:
        return svdvals(x)
    rows, columns = x.shape[-2:]
    least = min(rows, columns)
    u_shape, vh_shape = (
        ((rows,) * 2, (columns,) * 2) if full_matrices else ((rows, least), (least, columns))
    )
    if not least:
        return SVDResult(_identities(x, *u_shape), svdvals(x), _identities(x, *vh_shape))
    values, u, vh = decompose(x, "svd", (least,), u_shape, vh_shape, complete=bool(full_matrices))
    return SVDResult(u, values, vh)


def _determinant_factors(function: str, a: object) -> Tensor:
    """The diagonal of U in A = P L U, with a minus for each swap of rows."""
    x = matrices(function, a, square=True)
    packed, swaps = decompose(x, "lu", x.shape[-2:], x.shape[-1:])
    pivots = diagonal(packed)
    return where(swaps == arange(1, x.shape[-1] + 1, device=home(x)), pivots, -pivots)


def slogdet(a: object) -> SlogdetResult:
    factors = _determinant_factors("slogdet", a)
    return SlogdetResult(sign(factors).prod(-1), log(absolute(factors)).sum(-1))


def det(a: object) -> Tensor:
    """Where the product of the pivots left the range on its way, their logarithms give it."""
    factors = _determinant_factors("det", a)
    product, size = factors.prod(-1), exp(log(absolute(factors)).sum(-1))
    is_sound = absolute(absolute(product) - size) < size / 1024
    return where(is_sound, product, sign(factors).prod(-1) * size)


def _cutoff(x: Tensor, values: Tensor, share: Any) -> Tensor:
    """Singular values up to this count as zero."""
    share = max(x.shape[-2:]) * float(np.finfo(x.dtype).eps) if share is None else share
    return multiply(values[..., :1], share[..., None] if np.ndim(share) else share)


def pinv(a: object, rcond: Any = None, *, rtol: Any = ...) -> Tensor:
    x = matrices("pinv", a)
    if rcond is not None and rtol is not ...:
        raise ValueError("pinv: give either 'rcond' or 'rtol'")
    u, values, vh = svd(x, full_matrices=False)
    share = rcond if rcond is not None else 1e-15 if rtol is ... else rtol
    inverses = where(values > _cutoff(x, values, share), 1 / values, 0)
    return matmul(_adjoint(vh) * inverses[..., None, :], _adjoint(u))


def lstsq(a: object, b: object, rcond: float | None = None) -> tuple[Tensor, ...]:
    """The solution, its squared residuals, the rank and the singular values."""
    x, sides = _factors.in_common_type("lstsq", a=a, b=b)
    if x.ndim != 2 or sides.ndim not in (1, 2) or sides.shape[0] != x.shape[0]:
        raise LinAlgError(f"lstsq: 'a' of shape {x.shape} and 'b' of {sides.shape} do not fit")
    u, values, vh = svd(x, full_matrices=False)
    share = float(np.finfo(x.dtype).eps) / 2 if rcond is not None and rcond < 0 else rcond
    is_kept = values > _cutoff(x, values, share)
    columns = sides.reshape(sides.shape[0], math.prod(sides.shape[1:]))
    solution = _adjoint(vh) @ where(is_kept[:, None], _adjoint(u) @ columns / values[:, None], 0)
    rank = count_nonzero(is_kept).astype(np.int32)
    if x.shape[0] > x.shape[1] and rank == x.shape[1]:
        residuals = (absolute(columns - x @ solution) ** 2).sum(0)
    else:
        residuals = full_like(values, 0, shape=0)
    return solution.reshape(x.shape[1:] + sides.shape[1:]), residuals, rank, values


def matrix_rank(A: object, tol: Any = None, *, rtol: Any = None) -> Tensor:
    if tol is not None and rtol is not None:
        raise ValueError("matrix_rank: give either 'tol' or 'rtol'")
    if (x := dense("matrix_rank", A, "A")).ndim < 2:
        return x.any().astype(np.int64)
    values = svdvals(x := matrices("matrix_rank", x))
    cutoff = _cutoff(x, values, rtol) if tol is None else tol[..., None] if np.ndim(tol) else tol
    return count_nonzero(values > cutoff, -1)


def cond(x: object, p: Any = None) -> Tensor:
    if p in (None, 2, -2):
        values = svdvals(x)
        ratio = values[..., -1] / values[..., 0] if p == -2 else values[..., 0] / values[..., -1]
        return where(values[..., 0] == 0, math.inf, ratio)
    return matrix_norm(x, ord=p) * matrix_norm(inv(x), ord=p)


def matrix_power(a: object, n: int) -> Tensor:
    x, n = dense("matrix_power", a, "a"), operator.index(n)
    if x.ndim < 2 or x.shape[-1] != x.shape[-2]:
        raise LinAlgError(f"matrix_power: argument 'a' of shape {x.shape} holds no square matrices")
    if n < 2:
        return (
            matrix_power(inv(x), -n) if n < 0 else x.copy() if n else _identities(x, *x.shape[-2:])
        )
    half = matrix_power(x, n // 2)
    return half @ half @ x if n % 2 else half @ half


def diagonal(x: object, /, *, offset: int = 0) -> Tensor:
    return _matrices.diagonal(x, offset, -2, -1)


def trace(x: object, /, *, offset: int = 0, dtype: npt.DTypeLike | None = None) -> Tensor:
    return _matrices.trace(x, offset, -2, -1, dtype)


def multi_dot(arrays: Sequence[object]) -> Tensor:
    """From the end that has fewer vectors."""
    factors = [tensor("multi_dot", x, "arrays") for x in arrays]
    if math.prod(factors[0].shape[:-1]) <= math.prod(factors[-1].shape[1:]):
        return functools.reduce(matmul, factors)
    return functools.reduce(lambda right, left: matmul(left, right), reversed(factors))
