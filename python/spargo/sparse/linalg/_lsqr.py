"""Least squares by Paige and Saunders' bidiagonalisation, with their names."""

import math
from typing import Any, NamedTuple

import numpy as np

from ..._core.tensor import Tensor
from ..._ops.elementwise import sqrt, where
from ..._ops.shapes import zeros, zeros_like
from ._arguments import as_dtype, device_among, square, vector, working_dtype
from ._operators import operator_of
from ._programs import Progress, Runner, untraced
from ._system import repeater, step_limit, tolerance


class _Lsqr(NamedTuple):
    x: Tensor
    """Less the start."""
    u: Tensor
    v: Tensor
    w: Tensor
    var: Any
    alpha: Tensor
    rhobar: Tensor
    phibar: Tensor
    a_square: Tensor
    d_square: Tensor
    x_square: Tensor
    damped_square: Tensor
    ar_norm: Tensor


def _unit(x: Tensor) -> tuple[Tensor, Tensor]:
    length = sqrt(square(x))
    return x / where(length > 0, length, 1), length


@untraced
def lsqr(
    A: object,
    b: object,
    damp: float = 0.0,
    atol: float = 1e-6,
    btol: float = 1e-6,
    conlim: float = 1e8,
    iter_lim: int | None = None,
    show: bool = False,
    calc_var: bool = False,
    x0: object = None,
) -> tuple[Any, ...]:
    """Minimises |b - A x|^2 + damp^2 |x - x0|^2, for an A of any shape.

    Returns SciPy's x, istop, itn, r1norm, r2norm, anorm, acond, arnorm, xnorm and var. The
    residuals' norms are the true ones, and an `istop` of 1 or 2 holds for them.
    """
    operator = operator_of("lsqr", "A", A, device_among(A, b, x0))
    rows, columns = operator.shape
    rhs = vector("lsqr", "b", b, rows, device_among(operator, x0))
    given = None if x0 is None else vector("lsqr", "x0", x0, columns, rhs.device)
    dtype = working_dtype(operator.dtype, rhs.dtype, None if given is None else given.dtype)
    rhs, damp = as_dtype(rhs, dtype), abs(float(damp))
    start = zeros(columns, dtype, device=rhs.device) if given is None else as_dtype(given, dtype)
    atol, btol = tolerance("lsqr", "atol", atol), tolerance("lsqr", "btol", btol)
    limit = step_limit("lsqr", "iter_lim", iter_lim, 2 * columns)
    rounding, b_norm = float(np.finfo(dtype).eps) / 2, math.sqrt(square(rhs).item())
    runner = Runner("lsqr", rhs.device, operator)

    def forward(x: Tensor) -> Tensor:
        return as_dtype(operator.matvec(x), dtype)

    def backward(y: Tensor) -> Tensor:
        return as_dtype(operator.rmatvec(y), dtype)

    @runner.program
    def begin() -> _Lsqr:
        u, beta = _unit(rhs - forward(start))
        v, alpha = _unit(backward(u))
        none, zero = zeros_like(v), zeros_like(beta)
        var = zeros_like(v, beta.dtype) if calc_var else None
        return _Lsqr(none, u, v, v, var, alpha, alpha, beta, zero, zero, zero, zero, alpha * beta)

    def step(now: _Lsqr) -> _Lsqr:
        u, beta = _unit(forward(now.v) - now.alpha * now.u)
        v, alpha = _unit(backward(u) - beta * now.v)
        rhobar, phibar, damped_square = now.rhobar, now.phibar, now.damped_square
        if damp:
            rhobar = sqrt(now.rhobar**2 + damp**2)
            phibar = now.rhobar / rhobar * now.phibar
            damped_square = damped_square + (damp / rhobar * now.phibar) ** 2
        rho = sqrt(rhobar**2 + beta**2)
        cs, sn = rhobar / rho, beta / rho
        d = now.w / rho
        x = now.x + cs * phibar * d
        return _Lsqr(
            x,
            u,
            v,
            v - sn * alpha * d,
            now.var + abs(d) ** 2 if calc_var else None,
            alpha,
            -cs * alpha,
            sn * phibar,
            now.a_square + now.alpha**2 + beta**2 + damp**2,
            now.d_square + square(d),
            square(x),
            damped_square,
            alpha * abs(sn * cs * phibar),
        )

    def verdicts(now: Any, root: Any) -> list[Any]:
        """Whether there is reason 1, 2 and so on to stop."""
        a_norm, r_norm = root(now.a_square), root(now.phibar**2 + now.damped_square)
        size, condition = a_norm * root(now.x_square), a_norm * root(now.d_square)
        return [
            r_norm <= btol * b_norm + atol * size,
            now.ar_norm <= atol * a_norm * r_norm,
            condition >= (float(conlim) if conlim > 0 else math.inf),
            r_norm <= rounding * (b_norm + size),
            now.ar_norm <= rounding * a_norm * r_norm,
            condition * rounding >= 1,
        ]

    def goes_on(now: _Lsqr) -> Any:
        result = now.ar_norm > 0
        for verdict in verdicts(now, sqrt):
            result = result & ~verdict
        return result

    advance, state, steps = repeater(runner, step, goes_on), begin(), 0
    with Progress("lsqr") as progress:
        while steps < limit:
            budget = progress.steps_to_take(steps, limit)
            state, taken = advance(state, budget)
            steps += taken
            progress.show(steps, abs(state.phibar.item()), btol * b_norm)
            if taken < budget:
                break

    x = start + state.x
    r = rhs - forward(x)
    r_square, gradient = square(r).item(), backward(r) - damp**2 * state.x
    end = state._replace(**{name: getattr(state, name).item() for name in _Lsqr._fields[5:]})
    true: Any = end._replace(
        phibar=math.sqrt(r_square),  # type: ignore[arg-type]
        damped_square=damp**2 * end.x_square,
        ar_norm=math.sqrt(square(gradient).item()),  # type: ignore[arg-type]
    )
    claimed = verdicts(end, math.sqrt)
    stop = claimed.index(True) + 1 if any(claimed) else 7
    if stop <= 2 and not verdicts(true, math.sqrt)[stop - 1]:
        stop += 3  # Rounding keeps the true residual above the goal.
    if steps == 0 and end.ar_norm == 0:
        stop = 0
    a_norm, r2_norm = math.sqrt(true.a_square), math.sqrt(r_square + true.damped_square)
    if show:
        print(f"lsqr: istop {stop} after {steps} steps, residual {true.phibar:.2e}")
    var = state.var if calc_var else zeros_like(x, state.alpha.dtype)
    condition, x_norm = a_norm * math.sqrt(true.d_square), math.sqrt(true.x_square)
    return x, stop, steps, true.phibar, r2_norm, a_norm, condition, true.ar_norm, x_norm, var
