"""How a solver's steps run: as programs that are recorded once, or else op by op."""

import functools
import sys
import time
from collections.abc import Callable, Hashable
from typing import Any, ParamSpec, TypeVar

import numpy as np

from ..._core import trees
from ..._core.device import open_device
from ..._core.ranks import joined
from ..._core.shared import SharedMemory
from ..._core.source import call, compiled
from ..._core.tensor import Tensor, tensor_of
from ..._core.trace import Trace, active
from ..._core.views import copy
from ..._core.writes import spare
from ..._ops.storage import asarray
from ._operators import LinearOperator

P = ParamSpec("P")
R = TypeVar("R")


def untraced(solver: Callable[P, R]) -> Callable[P, R]:
    """A solver reads values to steer by, so under jit it ends the program and runs by itself."""

    @functools.wraps(solver)
    def run(*args: P.args, **kwargs: P.kwargs) -> R:
        if (trace := active.trace) is None:
            return solver(*args, **kwargs)
        if trace.is_nested:
            raise TypeError(f"{solver.__name__} cannot stand in a loop or a branch of spargo.jit")
        trace.catch_up()
        active.trace = None
        try:
            return solver(*args, **kwargs)
        finally:
            active.trace = trace

    return run


class Runner:
    """Makes programs of functions that apply these operators, unless one of those is a user's.

    A user's function may count its calls, read values or call another library, so it is called at
    every step, outside any recording.
    """

    def __init__(self, name: str, device: str, *operators: LinearOperator | None) -> None:
        self.name, self.device = name, device
        self.records = all(one is None or one._is_recordable for one in operators)

    def program(self, function: Callable[..., R], updates: bool = False) -> Callable[..., R]:
        """The function must depend on nothing that changes but its arguments.

        NumPy's arrays among those reach it as tensors, and integers may. With `updates` it writes
        to its first argument and returns that, and the caller gives the old tensor up.
        """
        recorded: dict[Hashable, Callable[[list[Tensor]], R]] = {}

        def run(*arguments: Any) -> R:
            leaves: list[Any] = []
            structure = trees.flatten(arguments, self._is_leaf, leaves)
            inputs = [x if isinstance(x, Tensor) else asarray(x, self.device) for x in leaves]
            if not self.records:
                return function(*trees.rebuild(structure, iter(inputs)))
            if updates:
                inputs[0] = spare(inputs[0])
            key = structure, *[(x._kind, x._shape) for x in inputs]
            if key not in recorded:
                recorded[key] = self._record(function, structure, inputs, updates)
            return recorded[key](inputs)

        return run

    def _is_leaf(self, value: object) -> bool:
        return isinstance(value, Tensor | np.ndarray) or (self.records and type(value) is int)

    def _record(
        self, function: Callable[..., R], structure: Any, models: list[Tensor], updates: bool
    ) -> Callable[[list[Tensor]], R]:
        """Recording costs more than a step over small data, so unlike jit this does it once."""
        device = open_device(self.device)
        trace = active.trace = Trace(self.name, SharedMemory())
        try:
            parameters = [tensor_of(None, model._kind, model._shape, device) for model in models]
            for parameter in parameters:
                trace.lift(parameter)
            if updates:
                parameters[0] = copy(parameters[0])
            results: list[Tensor] = []
            returned = function(*trees.rebuild(structure, iter(parameters)))
            nesting = trees.flatten(returned, lambda value: isinstance(value, Tensor), results)
            machine_code = compiled(trace.source(results), device)
            constants = trace._inputs[len(models) :]
        finally:
            active.trace = None
        types = [(result._kind.held, result._shape) for result in results]

        def run(inputs: list[Tensor]) -> R:
            handles = call(machine_code, inputs + constants, device)
            made = (tensor_of(h, *type, device) for h, type in zip(handles, types, strict=True))
            result: R = trees.rebuild(nesting, made)
            return result

        return run


class Progress:
    """Shows on a terminal how far a solve has got, once it has taken a second."""

    _DELAY, _INTERVAL = 1.0, 0.25

    def __init__(self, name: str) -> None:
        self._name = name
        # Ranks must take their steps in the same batches.
        self._is_watched = sys.stderr is not None and sys.stderr.isatty() and joined.ranks is None
        self._start = time.monotonic()
        self._next = self._start + self._DELAY
        self._has_shown = False

    def __enter__(self) -> "Progress":
        return self

    def __exit__(self, *_: object) -> None:
        if self._has_shown:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)

    def steps_to_take(self, taken: int, limit: int) -> int:
        """How many a program may take before the next call of `show`."""
        if not self._is_watched:
            return limit - taken
        rate = taken / max(time.monotonic() - self._start, 1e-6)
        return min(limit - taken, max(16, int(2 * self._INTERVAL * rate)))

    def show(self, steps: int, residual: float, goal: float) -> None:
        if self._is_watched and (now := time.monotonic()) >= self._next:
            self._next, self._has_shown = now + self._INTERVAL, True
            line = f"{self._name}: step {steps}, residual {residual:.2e}, goal {goal:.2e}"
            print(f"\r{line}\x1b[K", end="", file=sys.stderr, flush=True)
