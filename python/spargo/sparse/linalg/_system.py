"""A square system with its goal, and the loop that the methods with short recurrences share."""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from ..._core.apply import fixed
from ..._core.tensor import Tensor
from ..._core.views import copy
from ..._ops.control import while_loop
from ..._ops.elementwise import sqrt
from ..._ops.shapes import zeros_like
from ._arguments import as_dtype, device_among, require_square, square, vector, working_dtype
from ._operators import operator_of
from ._programs import Progress, Runner

_FRUITLESS_RESTARTS = 3


class System:
    def __init__(
        self, name: str, A: object, b: object, x0: object, M: object, rtol: float, atol: float
    ) -> None:
        device = device_among(A, b, M, x0)
        self._A = operator_of(name, "A", A, device)
        require_square(name, "A", self._A.shape)
        self.size = self._A.shape[0]
        b = vector(name, "b", b, self.size, device_among(self._A, b, M, x0))
        self.preconditioner = None if M is None else operator_of(name, "M", M, b.device)
        if self.preconditioner is not None and self.preconditioner.shape != self._A.shape:
            raise ValueError(
                f"{name}: argument 'M' must have the shape {self._A.shape}, but has "
                f"{self.preconditioner.shape}"
            )
        if x0 is not None and not (isinstance(x0, str) and x0 == "Mb"):
            x0 = vector(name, "x0", x0, self.size, b.device)
        others = [getattr(other, "dtype", None) for other in (self.preconditioner, x0)]
        is_complex = any(dtype is not None and dtype.kind == "c" for dtype in others)
        self.dtype = working_dtype(self._A.dtype, b.dtype, np.dtype("F") if is_complex else None)
        self.epsilon = float(np.finfo(self.dtype).eps)
        self.b = as_dtype(b, self.dtype)
        self.b_norm = math.sqrt(square(self.b).item())
        self.goal = max(tolerance(name, "atol", atol), tolerance(name, "rtol", rtol) * self.b_norm)
        if x0 is None or self.b_norm == 0:
            self.start = zeros_like(self.b)
        else:
            self.start = copy(
                as_dtype(x0, self.dtype) if isinstance(x0, Tensor) else self.M(self.b)
            )
        self.runner = Runner(name, b.device, self._A, self.preconditioner)

    def A(self, x: Tensor) -> Tensor:
        return as_dtype(self._A.matvec(x), self.dtype)

    def M(self, r: Tensor) -> Tensor:
        if self.preconditioner is None:
            return r
        return as_dtype(self.preconditioner.matvec(r), self.dtype)

    def is_solved(self, residual: float) -> bool:
        return residual <= self.goal and math.isfinite(residual)

    def iterate(
        self,
        begin: Callable[[Tensor], Any],
        step: Callable[[Any], Any],
        limit: int,
        watch: Callable[[Any], object] | None,
    ) -> tuple[Tensor, int]:
        """Returns x and SciPy's `info`.

        A state has `x`, the `square` of its residual, and a `fault` that is None or 0 while all is
        well. `begin(x)` makes one from the true residual. That of a recurrence drifts away from
        it, so when a recurrence claims success, the method begins again.
        """
        restart = self.runner.program(begin)
        advance = self._stepper(step, watch)
        x, steps, best, fruitless = self.start, 0, math.inf, 0
        fault = 0
        with Progress(self.runner.name) as progress:
            while True:
                state = restart(x)
                residual = math.sqrt(state.square.item())
                if self.is_solved(residual):
                    return x, 0
                if fault < 0:
                    return x, fault
                if not math.isfinite(residual) and steps > 0:
                    return x, limit
                fruitless, best = (0, residual) if residual < best else (fruitless + 1, best)
                if fault > 0 or steps >= limit or fruitless == _FRUITLESS_RESTARTS:
                    return x, max(steps, 1)
                if not math.isfinite(residual):
                    return x * math.nan, limit
                while residual > self.goal and steps < limit and not fault:
                    state, taken = advance(state, progress.steps_to_take(steps, limit))
                    steps, residual = steps + taken, math.sqrt(state.square.item())
                    fault = 0 if state.fault is None else state.fault.item()
                    progress.show(steps, residual, self.goal)
                    if taken == 0:  # In single precision it is at the goal.
                        break
                x = state.x

    def _stepper(
        self, step: Callable[[Any], Any], watch: Callable[[Any], object] | None
    ) -> Callable[[Any, int], tuple[Any, int]]:
        """A function that takes up to so many steps, and says how many it took."""

        def goes_on(state: Any) -> Any:
            is_far = sqrt(state.square) > self.goal
            return is_far if state.fault is None else is_far & (state.fault == 0)

        if watch is None and self.runner.records:
            return repeater(self.runner, step, goes_on)
        take_step = self.runner.program(step)

        def take_one(state: Any, _: int) -> tuple[Any, int]:
            state = take_step(state)
            if watch is not None:
                watch(state)
            return state, 1

        return take_one


def repeater(
    runner: Runner, step: Callable[[Any], Any], goes_on: Callable[[Any], Any]
) -> Callable[[Any, int], tuple[Any, int]]:
    """One loop, which a GPU runs by itself."""

    @runner.program
    def loop(state: Any, budget: Any) -> tuple[Any, Any]:
        return while_loop(
            lambda now: goes_on(now[0]) & (now[1] < budget),
            lambda now: (step(now[0]), now[1] + 1),
            (state, fixed(0) if runner.records else 0),
        )

    def advance(state: Any, budget: int) -> tuple[Any, int]:
        state, taken = loop(state, budget)
        return state, int(taken)

    return advance


def tolerance(function: str, name: str, value: Any) -> float:
    if value is None or isinstance(value, str) or not float(value) >= 0:
        raise ValueError(f"{function}: argument {name!r} must be 0 or more, but is {value!r}")
    return float(value)


def step_limit(function: str, name: str, value: Any, default: int) -> int:
    if value is None:
        return max(default, 1)
    if (limit := int(value) if isinstance(value, float) else operator.index(value)) < 0:
        raise ValueError(f"{function}: argument {name!r} must be 0 or more, but is {value!r}")
    return min(limit, 2**62)
