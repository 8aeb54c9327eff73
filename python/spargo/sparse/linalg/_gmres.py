"""Restarted GMRES. The device builds the basis, and the host solves the small problem.

The device takes several steps without waiting. The host then finds the step at which the cycle
should have ended, and leaves out any after it.
"""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ..._core.tensor import Tensor
from ..._ops.arguments import one_of
from ..._ops.control import fori_loop
from ..._ops.creation import arange
from ..._ops.elementwise import sqrt, where
from ..._ops.shapes import full, zeros
from ..._ops.structure import insert_slice
from ._arguments import conj, square
from ._basis import first, project_out
from ._programs import Progress, untraced
from ._system import System, step_limit

_Array = np.ndarray[Any, Any]
_LONGEST_BATCH = 32


def _extend(system: System, passes: int, basis: Tensor, w: Tensor, start: Any, count: Any) -> Any:
    """Fills `count` rows of the basis from `start` on, the first in the direction of `w`.

    Returns the basis, the next `w`, the new columns of the Hessenberg matrix down to its diagonal,
    the lengths of each `w`, and how far the last is from being orthogonal to the basis.
    """
    size, device = basis.shape[0], system.b.device
    room = min(size, _LONGEST_BATCH) if system.runner.records else 1
    places, length = arange(room + 1, device=device), sqrt(square(w))

    def step(i: Any, state: Any) -> Any:
        w, ww, columns, lengths = state
        basis[start + i] = v = w / sqrt(ww)
        rows = first(basis, start + i + 1)
        w, h = project_out(rows, system.M(system.A(v)))
        if passes == 2:
            w, more = project_out(rows, w)
            h = h + more
        ww = square(w)
        lengths = where(places == i + 1, sqrt(ww), lengths)
        return w, ww, insert_slice(columns, h, [i * size], [1]), lengths

    blank = zeros(room * size, system.dtype, device=device), full(room + 1, length, device=device)
    w, ww, columns, lengths = fori_loop(0, count, step, (w, square(w), *blank))
    lean = None if passes == 2 else square(first(basis, start + count) @ conj(w)) / ww
    return basis, w, columns, lengths, lean


class _Arnoldi:
    """The cycles of one solve, which share their memory and what they learn of the matrix."""

    def __init__(self, system: System, size: int) -> None:
        self._system, self._size = system, size
        self.basis = zeros((size, system.size), system.dtype, device=system.b.device)
        self._extend = {
            passes: system.runner.program(functools.partial(_extend, system, passes), updates=True)
            for passes in (1, 2)
        }
        self.steps = 0
        self._rate = 0.0
        """Of late, the logarithm of what a step divides the residual by."""
        self._passes, self._may_skimp = 2, system.runner.records

    def cycle(self, w: Tensor, goal: float, limit: int) -> tuple[_Array, list[float]]:
        """Returns the Hessenberg matrix, and the residuals from before the first step on."""
        wide = np.result_type(self._system.dtype, np.float64)
        hessenberg = np.zeros((limit + 1, limit), wide)
        residuals: list[float] = []
        # It is orthogonal to the columns. Its norm is what the residual has been divided by.
        u, uu, j = np.ones(limit + 1, wide), 1.0, 0
        while j < limit:
            count = self._batch(residuals[-1] if residuals else None, goal, limit - j)
            w, columns, lengths = self._take(w, j, count)
            residuals = residuals or [lengths[0]]
            for column, length in zip(columns[:count], lengths[1:], strict=False):
                hessenberg[: j + 1, j], hessenberg[j + 1, j] = (h := column[: j + 1]), length
                j, self.steps = j + 1, self.steps + 1
                if not length > self._system.epsilon * math.sqrt(np.vdot(h, h).real):
                    return hessenberg[: j + 1, :j], [*residuals, 0.0]
                u[j] = -(u[:j] @ h) / length
                uu += abs(u[j]) ** 2
                residuals.append(residuals[0] / math.sqrt(uu))
                if not residuals[-1] > goal:
                    return hessenberg[: j + 1, :j], residuals
            self._rate = math.log(residuals[-1 - count] / residuals[-1]) / count
        # Gram and Schmidt lose orthogonality as the residual falls, so a slow cycle needs one pass.
        self._passes = 1 if self._may_skimp and uu < 1e4 else 2
        return hessenberg, residuals

    def _batch(self, residual: float | None, goal: float, most: int) -> int:
        """Half the steps that seem to be left, and no more than have been taken."""
        if not self._system.runner.records:
            return 1
        left = float(most) if self._passes == 1 or residual is not None else 2.0
        if self._rate > 0 and goal > 0 and residual is not None:
            left = math.log(residual / goal) / self._rate / 2
        return max(1, int(min(most, _LONGEST_BATCH, left, self.steps + 2)))

    def _take(self, w: Tensor, start: int, count: int) -> tuple[Tensor, _Array, list[float]]:
        self.basis, end, columns, lengths, lean = self._extend[self._passes](
            self.basis, w, start, count
        )
        if lean is not None and not lean.item() <= self._system.epsilon:
            self._passes, self._may_skimp = 2, False
            return self._take(w, start, count)
        return end, columns.numpy().reshape(-1, self._size), lengths.numpy().tolist()


def _least_squares(hessenberg: _Array, start_norm: float, epsilon: float) -> _Array:
    """The basis's coefficients in the correction. The last is left out if A is singular there."""
    steps = hessenberg.shape[1]
    if not np.isfinite(hessenberg).all():
        return np.full(steps, np.nan)
    r: Any = np.linalg.qr(np.hstack([hessenberg, start_norm * np.eye(steps + 1, 1)]), "r")
    rank = steps - int(abs(r[steps - 1, -2]) <= epsilon * abs(r[:, -2]).max())
    return np.linalg.solve(r[:rank, :rank], r[:rank, -1])


@untraced
def gmres(
    A: object,
    b: object,
    x0: object = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    restart: int | None = None,
    maxiter: int | None = None,
    M: object = None,
    callback: Callable[[Any], object] | None = None,
    callback_type: str | None = None,
) -> tuple[Tensor, int]:
    """For any square A, with M applied from the left. `maxiter` counts cycles of `restart` steps.

    With `callback_type="x"` the callback gets x after each cycle. With "pr_norm" it gets each
    step's preconditioned residual over |b|, when the cycle has ended. So it does with "legacy",
    the default, under which `maxiter` counts steps.
    """
    system = System("gmres", A, b, x0, M, rtol, atol)
    one_of("gmres", "callback_type", callback_type or "legacy", "x", "pr_norm", "legacy")
    counts_steps = callback is not None and callback_type in (None, "legacy")
    limit = step_limit("gmres", "maxiter", maxiter, 10 * system.size)
    size = min(step_limit("gmres", "restart", restart, 20), max(system.size, 1))
    if size == 0:
        raise ValueError("gmres: argument 'restart' must be 1 or more")

    def with_residual(x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        r = system.b - system.A(x)
        return x, r, square(r)

    x, r, rr = system.runner.program(with_residual)(system.start)
    if system.is_solved(residual := math.sqrt(rr.item())):
        return x, 0
    precondition = system.M if M is None else system.runner.program(system.M)
    correct = system.runner.program(
        lambda x, basis, y, count: with_residual(x + first(y, count + 0) @ first(basis, count + 0))
    )
    # A cycle sees M r alone, so its goal is a guess, which each true residual corrects.
    goal = math.sqrt(square(precondition(system.b)).item()) * min(1, system.goal / system.b_norm)
    arnoldi, cycles, caution = _Arnoldi(system, size), 0, 1.0
    with Progress("gmres") as progress:
        while (arnoldi.steps if counts_steps else cycles) < limit:
            allowed = min(size, limit - arnoldi.steps) if counts_steps else size
            hessenberg, estimates = arnoldi.cycle(precondition(r), goal, allowed)
            y = _least_squares(hessenberg, estimates[0], system.epsilon)
            padded = np.zeros(size, system.dtype)
            padded[: len(y)] = y
            x, r, rr = correct(x, arnoldi.basis, padded, hessenberg.shape[1])
            residual, cycles = math.sqrt(rr.item()), cycles + 1
            if callback is not None:
                for news in (
                    [x] if callback_type == "x" else np.divide(estimates[1:], system.b_norm)
                ):
                    callback(news)
            if system.is_solved(residual):
                return x, 0
            if not math.isfinite(residual) or len(y) < hessenberg.shape[1]:
                break
            progress.show(arnoldi.steps, residual, system.goal)
            was_lax = estimates[-1] <= goal
            caution = max(system.epsilon, caution / 4) if was_lax else min(1.0, 1.5 * caution)
            goal = estimates[-1] * min(caution, system.goal / residual)
    return x, max(limit, 1)
