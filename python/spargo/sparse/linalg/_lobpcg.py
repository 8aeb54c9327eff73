"""Knyazev's locally optimal block preconditioned conjugate gradients.

The search space has three blocks: the vectors X, the last directions P, and the preconditioned
residuals W. One program a step makes it and its Gram matrices, and the host picks from it.
"""

import warnings
from typing import Any, NamedTuple

import numpy as np

from ..._core.tensor import Tensor
from ..._core.views import copy
from ..._ops import structure
from ..._ops.elementwise import sqrt, where
from ..._ops.products import matmul
from ..._ops.shapes import zeros
from ..._ops.splits import split_like
from ..._ops.storage import asarray
from ._arguments import as_dtype, conj, dense, device_among, real, working_dtype
from ._operators import LinearOperator, operator_of
from ._programs import Progress, Runner, untraced
from ._system import step_limit

_Array = np.ndarray[Any, Any]


class _Block(NamedTuple):
    """Columns with their images under A and B. `b` is None where B is the identity."""

    plain: Tensor
    a: Tensor
    b: Tensor | None

    @property
    def weighted(self) -> Tensor:
        return self.plain if self.b is None else self.b

    def times(self, coefficients: Tensor) -> "_Block":
        return _Block(*[None if part is None else part @ coefficients for part in self])  # type: ignore[arg-type]

    def beside(self, other: "_Block") -> "_Block":
        pairs: Any = zip(self, other, strict=True)
        return _Block(*[None if a is None else structure.concatenate([a, b], 1) for a, b in pairs])  # type: ignore[arg-type]

    def grams(self) -> tuple[Tensor, Tensor]:
        return _inner(self.plain, self.a), _inner(self.plain, self.weighted)


def _inner(left: Tensor, right: Tensor) -> Tensor:
    return matmul(conj(left).T, right)


def _rayleigh_ritz(
    grams: tuple[Tensor, Tensor], k: int, is_active: _Array, largest: bool
) -> tuple[_Array, _Array]:
    """The k best values, and the coefficients of the next X and P, which are orthonormal."""
    epsilon = np.finfo(grams[0].dtype).eps
    a, b = (gram.numpy().astype(np.result_type(gram.dtype, np.float64)) for gram in grams)
    if not (np.isfinite(a).all() and np.isfinite(b).all()):
        raise ValueError("lobpcg: there is a NaN or an infinity in the operators or in X")
    lengths = np.sqrt(abs(b.diagonal()))
    is_used = lengths > 0
    is_used[2 * k :] &= is_active[: max(len(b) - 2 * k, 0)]
    scaled = np.eye(len(b))[:, is_used] / lengths[is_used]
    sizes, directions = np.linalg.eigh(scaled.T @ b @ scaled)
    is_independent = sizes > epsilon ** (0.5 if len(b) > k else 0.9)
    if is_independent.sum() < k:
        raise ValueError("lobpcg: the columns of X are linearly dependent, or B is not definite")
    frame = scaled @ directions[:, is_independent] / np.sqrt(sizes[is_independent])
    values, vectors = np.linalg.eigh(frame.conj().T @ ((a + a.conj().T) / 2) @ frame)
    if largest:
        values, vectors = values[::-1], vectors[:, ::-1]
    x, others = frame @ vectors[:, :k], frame @ vectors[:, k:]
    moves = x[:, is_active]
    moves[:k] = 0
    p = others @ np.linalg.qr(others.conj().T @ b @ moves)[0]
    return values[:k], np.hstack([x, p, np.zeros((len(b), k - p.shape[1]))])


def _operator(name: str, given: Any, X: Tensor) -> LinearOperator | None:
    if given is None:
        return None
    shape = (X.shape[0],) * 2
    if callable(given) and not hasattr(given, "shape"):
        return LinearOperator(shape, None, matmat=given, dtype=X.dtype)  # type: ignore[call-arg,arg-type,misc]
    operator = operator_of("lobpcg", name, given, X.device)
    if operator.shape != shape:
        raise ValueError(f"lobpcg: argument {name!r} has the shape {operator.shape}, not {shape}")
    return operator


@untraced
def lobpcg(
    A: object,
    X: object,
    B: object = None,
    M: object = None,
    Y: object = None,
    tol: float | None = None,
    maxiter: int | None = None,
    largest: bool = True,
    verbosityLevel: int = 0,
    retLambdaHistory: bool = False,
    retResidualNormsHistory: bool = False,
    restartControl: int = 20,
) -> tuple[Any, ...]:
    """The largest or smallest solutions of A x = w B x, one for each column of the start X.

    The vectors are kept B-orthogonal to the columns of Y. It warns if a true residual is still
    above `tol` after `maxiter` steps, by default 20.
    """
    start = dense("lobpcg", "X", X, device_among(A, B, M, Y))
    if start.ndim != 2 or not 0 < start.shape[1] <= start.shape[0]:
        raise ValueError(f"lobpcg: argument 'X' must be n x k with k <= n, but is {start.shape}")
    (n, k), device = start.shape, start.device
    stiffness, mass, helper = (_operator(*pair, start) for pair in [("A", A), ("B", B), ("M", M)])
    assert stiffness is not None
    start = split_like(start, stiffness.shape[0])
    dtype = working_dtype(start.dtype, *[one.dtype for one in (stiffness, mass) if one])
    precision = np.finfo(dtype)
    goal = float(np.sqrt(precision.eps) * n if tol is None or tol <= 0 else tol)
    limit = step_limit("lobpcg", "maxiter", maxiter, 20)
    runner = Runner("lobpcg", device, stiffness, mass, helper)

    def applied(operator: LinearOperator | None, V: Tensor) -> Tensor:
        return V if operator is None else as_dtype(operator.matmat(V), dtype)

    fixed = dual = zeros((n, 0), dtype, device=device)
    if Y is not None:
        fixed = as_dtype(dense("lobpcg", "Y", Y, device), dtype)
        if fixed.ndim != 2 or fixed.shape[0] != n:
            raise ValueError(f"lobpcg: argument 'Y' must have {n} rows, but is {fixed.shape}")
        weighted = applied(mass, fixed)
        dual = weighted @ np.linalg.pinv(_inner(fixed, weighted).numpy(), hermitian=True)

    def block_of(V: Tensor) -> _Block:
        V = V if Y is None else V - fixed @ _inner(dual, V)
        return _Block(V, applied(stiffness, V), None if mass is None else applied(mass, V))

    @runner.program
    def begin(V: Tensor) -> tuple[_Block, tuple[Tensor, Tensor]]:
        space = block_of(V)
        return space, space.grams()

    @runner.program
    def step(old: _Block, coefficients: Tensor, values: Tensor) -> Any:
        kept = old.times(coefficients)
        R = kept.a[:, :k] - kept.weighted[:, :k] * values
        norms = sqrt(real(conj(R) * R).sum(axis=0))
        W = applied(helper, R / where(norms > 0, norms, 1))
        space = kept.beside(block_of(W - kept.plain @ _inner(kept.weighted, W)))
        return space, space.grams(), norms

    space, grams = begin(as_dtype(start, dtype))
    is_active, steps, is_fresh = np.ones(k, bool), 0, True
    histories: tuple[list[_Array], list[_Array]] = ([], [])
    with Progress("lobpcg") as progress:
        while True:
            values, coefficients = _rayleigh_ritz(grams, k, is_active, largest)
            values = values.astype(precision.dtype)
            space, grams, found = step(space, coefficients.astype(dtype), values)
            norms = found.numpy()
            is_active = norms > goal
            histories[0].append(values)
            histories[1].append(norms)
            progress.show(steps, norms.max(), goal)
            if verbosityLevel:
                print(f"lobpcg: step {steps}, values {values}, residuals {norms}")
            if is_active.any() and steps <= limit:
                steps, is_fresh = steps + 1, False
            elif is_fresh:
                break
            else:  # A X has come from a recurrence, which drifts.
                (space, grams), is_fresh = begin(copy(space.plain[:, :k])), True
    if is_active.any():
        message = f"lobpcg: after {steps} steps the residuals are {norms}, not all within {goal}"
        warnings.warn(message, UserWarning, stacklevel=3)
    wanted = [retLambdaHistory, retResidualNormsHistory]
    extras = [history for history, is_wanted in zip(histories, wanted, strict=True) if is_wanted]
    return asarray(values, device), copy(space.plain[:, :k]), *extras
