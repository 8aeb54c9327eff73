"""The methods with short recurrences. Each returns x and `info`, which is 0 if x meets the goal."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ..._core.tensor import Tensor
from ..._ops.elementwise import maximum, sqrt, where
from ..._ops.shapes import ones_like, zeros_like
from ..._ops.storage import asarray
from ._arguments import dot, real, square
from ._programs import untraced
from ._system import System, step_limit

Callback = Callable[[Tensor], object] | None


def _watching(callback: Callback) -> Callable[[Any], object] | None:
    return None if callback is None else lambda state: callback(state.x)


class _Cg(NamedTuple):
    x: Tensor
    r: Tensor
    p: Tensor
    rho: Tensor
    square: Tensor
    fault: None = None


@untraced
def cg(
    A: object,
    b: object,
    x0: object = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int | None = None,
    M: object = None,
    callback: Callback = None,
) -> tuple[Tensor, int]:
    """Conjugate gradients, for a Hermitian positive definite A and M."""
    system = System("cg", A, b, x0, M, rtol, atol)

    def turn(now: _Cg) -> _Cg:
        z = system.M(now.r)
        rho = now.square if M is None else real(dot(now.r, z))
        return now._replace(p=z + rho / now.rho * now.p, rho=rho)

    def move(now: _Cg) -> _Cg:
        q = system.A(now.p)
        alpha = now.rho / real(dot(now.p, q))
        r = now.r - alpha * q
        rr = square(r)
        return now._replace(x=now.x + alpha * now.p, r=r, square=rr)

    def begin(x: Tensor) -> _Cg:
        r = system.b - system.A(x)
        rr = square(r)
        return _Cg(x, r, r, rr, rr) if M is None else _Cg(x, r, zeros_like(r), ones_like(rr), rr)

    def step(now: _Cg) -> _Cg:
        # Turning last lets one kernel update x and p, but would apply M once too often.
        return turn(move(now)) if M is None else move(turn(now))

    limit = step_limit("cg", "maxiter", maxiter, 10 * system.size)
    return system.iterate(begin, step, limit, _watching(callback))


class _Bicgstab(NamedTuple):
    x: Tensor
    r: Tensor
    shadow: Tensor
    p: Tensor
    v: Tensor
    rho: Tensor
    alpha: Tensor
    omega: Tensor
    first_square: Tensor
    square: Tensor
    fault: Tensor


@untraced
def bicgstab(
    A: object,
    b: object,
    x0: object = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int | None = None,
    M: object = None,
    callback: Callback = None,
) -> tuple[Tensor, int]:
    """Stabilised biconjugate gradients, for any square A. A breakdown gives -10 or -11."""
    system = System("bicgstab", A, b, x0, M, rtol, atol)

    def begin(x: Tensor) -> _Bicgstab:
        r = system.b - system.A(x)
        rr, zero = square(r), zeros_like(r)
        one = ones_like(rr, system.dtype)
        return _Bicgstab(x, r, r, zero, zero, one, one, one, rr, rr, zeros_like(rr, np.int32))

    def step(now: _Bicgstab) -> _Bicgstab:
        rho = dot(now.shadow, now.r)
        is_lost = abs(rho) <= system.epsilon**2 * sqrt(now.first_square) * sqrt(now.square)
        beta = where(now.omega == 0, 0, rho / now.rho * (now.alpha / now.omega))
        p = now.r + beta * (now.p - now.omega * now.v)
        y = system.M(p)
        v = system.A(y)
        slope = dot(now.shadow, v)
        is_stuck = is_lost | (now.omega == 0) | (slope == 0)
        alpha = where(is_stuck, 0, rho / slope)
        s = now.r - alpha * v
        z = system.M(s)
        t = system.A(z)
        tt = square(t)
        ends_halfway = is_stuck | (sqrt(square(s)) <= system.goal) | (tt == 0)
        omega = where(ends_halfway, 0, dot(t, s) / tt)
        x, r = now.x + alpha * y + omega * z, s - omega * t
        fault = where(is_lost, -10, where(is_stuck, -11, now.fault))
        return _Bicgstab(
            x, r, now.shadow, p, v, rho, alpha, omega, now.first_square, square(r), fault
        )

    def watch(state: _Bicgstab) -> None:
        assert callback is not None
        if state.omega.item() != 0:  # SciPy does not report half a step.
            callback(state.x)

    limit = step_limit("bicgstab", "maxiter", maxiter, 10 * system.size)
    return system.iterate(begin, step, limit, None if callback is None else watch)


class _Minres(NamedTuple):
    """With Paige and Saunders' names. `y` and `r` are there only with a preconditioner."""

    x: Tensor
    r1: Tensor
    r2: Tensor
    y: Any
    r: Any
    w: Tensor
    old_w: Tensor
    old_beta: Tensor
    beta: Tensor
    dbar: Tensor
    epsilon: Tensor
    phibar: Tensor
    cs: Tensor
    sn: Tensor
    a_norm: Tensor
    square: Tensor
    fault: Tensor


_NO_SOLUTION, _INDEFINITE = 1, -1


@untraced
def minres(
    A: object,
    b: object,
    x0: object = None,
    *,
    rtol: float = 1e-5,
    shift: float = 0.0,
    maxiter: int | None = None,
    M: object = None,
    callback: Callback = None,
    show: bool = False,
    check: bool = False,
) -> tuple[Tensor, int]:
    """Solves (A - shift I) x = b for a Hermitian A, and a positive definite M.

    Where there is no solution, x has the least residual, and `info` is positive.
    """
    system = System("minres", A, b, x0, M, rtol, 0.0)
    shift = float(shift)
    least_slope = min(float(rtol), 10 * system.epsilon**0.5)
    if check:
        _require_hermitian(system, system.A, "non-symmetric matrix")
        _require_hermitian(system, system.M, "non-symmetric preconditioner")

    def shifted(v: Tensor) -> Tensor:
        return system.A(v) - shift * v if shift else system.A(v)

    def begin(x: Tensor) -> _Minres:
        r = system.b - shifted(x)
        y, rr, none = system.M(r), square(r), zeros_like(r)
        ry = real(dot(r, y))
        beta, zero, one = sqrt(abs(ry)), zeros_like(rr), ones_like(rr)
        fault = where(ry < 0, _INDEFINITE, zeros_like(rr, np.int32))
        more: tuple[Any, Any] = (None, None) if M is None else (y, r)
        return _Minres(
            x, none, r, *more, none, none, one, beta, zero, zero, beta, -one, zero, zero, rr, fault
        )

    def step(now: _Minres) -> _Minres:
        v = (now.r2 if M is None else now.y) / now.beta
        u = shifted(v) - now.beta / now.old_beta * now.r1
        alpha = real(dot(v, u))
        r2 = u - alpha / now.beta * now.r2
        y = system.M(r2)
        ry = real(dot(r2, y))
        beta = sqrt(abs(ry))

        delta, gbar = now.cs * now.dbar + now.sn * alpha, now.sn * now.dbar - now.cs * alpha
        dbar = -now.cs * beta
        a_norm = maximum(now.a_norm, sqrt(alpha * alpha + abs(ry)))
        # This root is |A r| / |r|, which vanishes at the least residual.
        is_least = sqrt(gbar * gbar + dbar * dbar) <= least_slope * a_norm
        gamma = where(is_least, 1, sqrt(gbar * gbar + abs(ry)))
        cs, sn = where(is_least, 0, gbar / gamma), where(is_least, 1, beta / gamma)
        w = (v - now.epsilon * now.old_w - delta * now.w) / gamma
        x, phibar = now.x + cs * now.phibar * w, sn * now.phibar
        r = None if M is None else sn * sn * now.r - cs * now.phibar / gamma * r2
        return now._replace(
            x=x,
            r1=now.r2,
            r2=r2,
            y=None if M is None else y,
            r=r,
            w=w,
            old_w=now.w,
            old_beta=now.beta,
            beta=beta,
            dbar=dbar,
            epsilon=now.sn * beta,
            phibar=phibar,
            cs=cs,
            sn=sn,
            a_norm=a_norm,
            square=phibar * phibar if r is None else square(r),
            fault=where(ry < 0, _INDEFINITE, where(is_least, _NO_SOLUTION, now.fault)),
        )

    limit = step_limit("minres", "maxiter", maxiter, 5 * system.size)
    x, info = system.iterate(begin, step, limit, _watching(callback))
    if info == _INDEFINITE:
        raise ValueError("minres: indefinite preconditioner")
    if show:
        residual = sqrt(begin(x).square).item()
        print(f"minres: info {info}, residual {residual:.2e}, goal {system.goal:.2e}")
    return x, info


def _require_hermitian(system: System, apply: Callable[[Tensor], Tensor], fault: str) -> None:
    random = np.random.default_rng(0).standard_normal((2, system.size))
    u, v = (asarray(row, system.b.device, dtype=system.dtype) for row in random)
    au, av = apply(u), apply(v)
    if abs(dot(au, v) - dot(u, av)) > system.epsilon ** (1 / 2) * sqrt(square(au)):
        raise ValueError(f"minres: {fault}")
