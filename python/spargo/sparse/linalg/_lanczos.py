"""A few eigenvalues of a Hermitian matrix, by Lanczos with thick restarts.

The basis stays on the device, and the host diagonalises the small matrix.
"""

import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ..._core.tensor import Tensor
from ..._ops.arguments import one_of
from ..._ops.control import while_loop
from ..._ops.creation import arange
from ..._ops.elementwise import sqrt
from ..._ops.shapes import zeros
from ..._ops.storage import asarray
from ._arguments import (
    Dtype,
    as_dtype,
    device_among,
    dot,
    on_device,
    real,
    require_square,
    square,
    square_matrix,
    vector,
    working_dtype,
)
from ._basis import first, project_out
from ._direct import factorise_on_host
from ._factors import permutation
from ._operators import LinearOperator, operator_of
from ._programs import Progress, Runner, untraced
from ._system import step_limit, tolerance

_Array = np.ndarray[Any, Any]


class ArpackError(RuntimeError):
    """With SciPy's name, though ARPACK takes no part."""


class ArpackNoConvergence(ArpackError):
    """It holds the pairs that did converge."""

    def __init__(self, msg: str, eigenvalues: Tensor, eigenvectors: Tensor) -> None:
        super().__init__(msg)
        self.eigenvalues, self.eigenvectors = eigenvalues, eigenvectors


class _Problem(NamedTuple):
    operator: LinearOperator
    """Hermitian in the inner product of `mass`."""
    mass: LinearOperator | None
    dtype: Dtype
    device: str
    eigenvalues: Callable[[_Array], _Array]
    """From the operator's."""


def _extend(problem: _Problem, turn: Tensor, old: Tensor, seed: Tensor, kept: Any) -> Any:
    """Fills the rows of `turn @ old` after the first `kept`, from the direction of `seed`.

    It stops early where the basis spans an invariant space. Returns how far it got, the basis, the
    tridiagonal matrix, and the residual.
    """
    basis, size = turn @ old, turn.shape[0]
    precision = np.finfo(problem.dtype)
    diagonal, beside = (zeros(size, precision.dtype, device=problem.device) for _ in range(2))

    def weighted(w: Tensor) -> Tensor:
        return w if problem.mass is None else as_dtype(problem.mass.matvec(w), problem.dtype)

    def orthogonalise(rows: Tensor, w: Tensor, weighted_w: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        w, h = project_out(rows, w, weighted_w)
        w, _ = project_out(rows, w, weighted(w))
        length = sqrt(abs(real(dot(w, weighted(w)))))
        return w, length, length > 8 * float(precision.eps) * sqrt(square(h))

    def step(state: Any) -> Any:
        j, w, length, _ = state
        basis[j] = v = w / length
        w = as_dtype(problem.operator.matvec(v), problem.dtype)
        diagonal[j] = real(dot(v, weighted_w := weighted(w)))
        w, length, is_open = orthogonalise(first(basis, j + 1), w, weighted_w)
        beside[j] = length * is_open
        return j + 1, w, length, is_open

    start = (kept, *orthogonalise(basis, seed, weighted(seed)))
    end, residual, _, _ = while_loop(lambda state: state[3] & (state[0] < size), step, start)
    return end, basis, diagonal, beside, residual


def _ranked(values: _Array, which: str) -> _Array:
    """The places of ascending values, the most wanted first."""
    if which == "BE":
        places = np.arange(len(values))
        return np.argsort(np.minimum(2 * places + 1, 2 * places[::-1]))
    keys = {"LM": -abs(values), "SM": abs(values), "LA": -values, "SA": values}
    return np.argsort(keys[which], kind="stable")


def _iterate(
    problem: _Problem,
    k: int,
    size: int,
    which: str,
    goal: float,
    limit: int,
    seed: Tensor | None,
    random: np.random.Generator,
) -> tuple[Tensor, Tensor]:
    n, dtype, device = problem.operator.shape[0], problem.dtype, problem.device
    epsilon = float(np.finfo(dtype).eps)
    runner = Runner("eigsh", device, problem.operator, problem.mass)
    extend = runner.program(lambda *arguments: _extend(problem, *arguments))

    def fresh() -> Tensor:
        drawn = asarray(random.uniform(-1, 1, n).astype(dtype), device)
        # This leaves out what a singular mass matrix cannot see.
        return drawn if problem.mass is None else as_dtype(problem.operator.matvec(drawn), dtype)

    def pairs(places: _Array) -> tuple[Tensor, Tensor]:
        with np.errstate(divide="ignore"):
            found = problem.eigenvalues(values[places])
        turn = asarray(vectors[:, places[np.argsort(found)]].astype(dtype), device)
        return asarray(np.sort(found).astype(np.finfo(dtype).dtype), device), basis.T @ turn

    basis, small, kept = zeros((size, n), dtype, device=device), np.zeros((size, size)), 0
    turn, locked = np.eye(size), None
    # One Krylov space holds one vector of each eigenvalue. So when k have converged, a new space
    # begins beside them, until one brings nothing better.
    spare = min(2 if which == "BE" else 1, size - k - 2) if size < n else 0
    with Progress("eigsh") as progress:
        for cycle in range(limit):
            for _ in range(size + 1):
                end, basis, diagonal, beside, seed = extend(
                    turn.astype(dtype), basis, fresh() if seed is None else seed, kept
                )
                new, links = np.arange(kept, kept := int(end)), beside.numpy()
                small[new, new] = diagonal.numpy()[new]
                small[new[new < size - 1], new[new < size - 1] + 1] = links[new[new < size - 1]]
                turn, seed = np.eye(size), seed if kept == size and links[-1] > 0 else None
                if kept == size:
                    break
            if kept < size or not np.isfinite(small).all():
                raise ArpackError("eigsh: no basis was found; is there a NaN, or too low a rank?")

            values, vectors = np.linalg.eigh(small, "U")
            order, couplings = _ranked(values, which), links[-1] * vectors[-1]
            wanted, next_best = order[:k], order[k : k + max(spare, 0)]
            goals = np.maximum(goal * abs(values), epsilon * abs(values).max())
            has_converged = abs(couplings) <= goals
            progress.show(cycle + 1, abs(couplings[wanted]).max(), goals[wanted].min())
            chosen = order[: k + (size - k) * 2 // 5]
            if has_converged[wanted].all():
                found, gaps = np.sort(values[wanted]), abs(values[next_best, None] - values[wanted])
                if spare <= 0 or cycle == limit - 1:
                    return pairs(wanted)
                if locked is None or abs(found - locked).max() > 100 * goals[wanted].max():
                    chosen, locked, seed, couplings = wanted, found, None, 0 * couplings
                elif (
                    has_converged[next_best] | (abs(couplings[next_best]) < gaps.min(1) / 30)
                ).all():
                    return pairs(wanted)
            kept, turn, small = len(chosen), np.zeros((size, size)), np.zeros((size, size))
            turn[:kept], small[:kept, kept] = vectors[:, chosen].T, couplings[chosen]
            small[range(kept), range(kept)] = values[chosen]
    done = wanted[has_converged[wanted]]
    message = f"eigsh: no convergence ({limit} restarts, {len(done)} of {k} pairs converged)"
    raise ArpackNoConvergence(message, *pairs(done))


def _inverse(name: str, matrix: object, device: str) -> LinearOperator:
    if not isinstance(matrix, Tensor):
        raise TypeError(f"eigsh: with a LinearOperator here, pass the inverse as {name!r}")
    return factorise_on_host("splu", square_matrix("eigsh", matrix, device))


def _problem(A: Any, M: Any, sigma: Any, Minv: Any, OPinv: Any, mode: str, v0: Any) -> _Problem:
    device = device_among(A, M, Minv, OPinv, v0) or zeros(()).device
    is_operator = [hasattr(x, "matvec") and not isinstance(x, Tensor) for x in (A, M)]
    A, M = (x if x is None or o else on_device(x, device) for x, o in zip((A, M), is_operator))  # noqa: B905
    given = {"A": A, "M": M, "Minv": Minv, "OPinv": OPinv}
    ops = {n: operator_of("eigsh", n, x, device) for n, x in given.items() if x is not None}
    require_square("eigsh", "A", shape := ops["A"].shape)
    for name, one in ops.items():
        if one.shape != shape:
            raise ValueError(f"eigsh: argument {name!r} has the shape {one.shape}, not {shape}")
    stiffness, mass = ops["A"], ops.get("M")
    dtype = working_dtype(stiffness.dtype, None if mass is None else mass.dtype)
    if (OPinv is not None and sigma is None) or (
        Minv is not None and (sigma is not None or not mass)
    ):
        raise ValueError("eigsh: 'OPinv' goes with 'sigma', and 'Minv' with 'M' alone")
    if sigma is None:
        if mass is not None:
            stiffness = (ops.get("Minv") or _inverse("Minv", M, device)) @ stiffness
        return _Problem(stiffness, mass, dtype, device, lambda value: value)

    one_of("eigsh", "mode", mode, "normal", "buckling", "cayley")
    shift = float(sigma)
    if (inverse := ops.get("OPinv")) is None:
        if M is None:
            M = permutation(arange(shape[0], device=device), dtype)
        inverse = _inverse("OPinv", None if any(is_operator) else A - shift * M, device)
    if mode == "buckling":
        return _Problem(
            inverse @ stiffness, stiffness, dtype, device, lambda v: shift * v / (v - 1)
        )
    if mode == "cayley":
        plus = stiffness + shift * (mass or stiffness**0)
        return _Problem(inverse @ plus, mass, dtype, device, lambda v: shift * (v + 1) / (v - 1))
    return _Problem(
        inverse @ mass if mass else inverse, mass, dtype, device, lambda v: shift + 1 / v
    )


@untraced
def eigsh(
    A: object,
    k: int = 6,
    M: object = None,
    sigma: float | None = None,
    which: str = "LM",
    v0: object = None,
    ncv: int | None = None,
    maxiter: int | None = None,
    tol: float = 0,
    return_eigenvectors: bool = True,
    Minv: object = None,
    OPinv: object = None,
    mode: str = "normal",
    rng: Any = None,
) -> Any:
    """k solutions of A x = w M x, for a Hermitian A and a positive definite M, by ascending w.

    With `sigma` they are the nearest to it. That, and `M`, factorise a matrix as `splu` does,
    unless `OPinv` or `Minv` gives the inverse.
    """
    one_of("eigsh", "which", which, "LM", "SM", "LA", "SA", "BE")
    problem = _problem(A, M, sigma, Minv, OPinv, mode, v0)
    n, k = problem.operator.shape[0], operator.index(k)
    if not 0 < k <= n:
        raise ValueError(f"eigsh: argument 'k' must be from 1 to {n}, but is {k}")
    size = min(n, max(2 * k + 1, 20) if ncv is None else operator.index(ncv))
    if size <= k and size < n:
        raise ValueError(f"eigsh: argument 'ncv' must be over k, but is {ncv}")
    if (limit := step_limit("eigsh", "maxiter", maxiter, 10 * n)) == 0:
        raise ValueError("eigsh: argument 'maxiter' must be 1 or more")
    seed = (
        None if v0 is None else vector("eigsh", "v0", v0, n, problem.device).astype(problem.dtype)
    )
    random = np.random.default_rng(0 if rng is None else rng)
    found = _iterate(problem, k, size, which, tolerance("eigsh", "tol", tol), limit, seed, random)
    return found if return_eigenvectors else found[0]
