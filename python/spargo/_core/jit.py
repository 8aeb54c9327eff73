"""Functions whose ops run as one program."""

from __future__ import annotations

import functools
import inspect
import sys
from collections.abc import Callable, Iterable
from types import MethodType
from typing import Any, Generic, ParamSpec, TypeVar, overload

import numpy as np

from . import trees
from .apply import borrow, snapshot
from .device import Device
from .errors import Blame
from .foreign import is_array
from .shared import SharedMemory
from .source import Explanation, Placement, Source
from .tensor import Tensor
from .trace import Trace, active
from .views import path_to

P = ParamSpec("P")
R = TypeVar("R")
_HOLD_NO_ARRAY = frozenset({Tensor, bool, int, float, complex, str, type(None)})


class Jit(Generic[P, R]):
    """What `spargo.jit` makes of a function."""

    def __init__(self, function: Callable[P, R], static_argnames: Iterable[str] = ()) -> None:
        functools.update_wrapper(self, function, updated=())
        self._function = function
        self._name = getattr(function, "__name__", "function")
        self._static = frozenset(static_argnames)
        parameters = inspect.signature(function).parameters.values()
        self._positional = [p.name for p in parameters if p.kind <= p.POSITIONAL_OR_KEYWORD]
        if unknown := self._static - {parameter.name for parameter in parameters}:
            raise ValueError(f"static_argnames: {self._name} has no parameter {min(unknown)!r}")
        self._last_device: Device | None = None

    def _trace(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Trace:
        named = (
            (*zip(self._positional, args, strict=False), *kwargs.items()) if self._static else ()
        )
        static = [value for name, value in named if name in self._static]
        shared = SharedMemory(self._function, static, (args, kwargs))
        return Trace(self._name, shared, self._last_device)

    def __call__(self, /, *args: P.args, **kwargs: P.kwargs) -> R:
        if active.trace is not None:
            return self._invoke(active.trace, args, kwargs, is_inner=True)
        trace = active.trace = self._trace(args, kwargs)
        try:
            result = self._invoke(trace, args, kwargs)
            trace.run()
        finally:
            active.trace = None
            trace.end()
        self._last_device = trace.device
        return result

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else MethodType(self, instance)

    def __reduce__(self) -> str | tuple[Any, ...]:
        """As a decorator it has taken the function's name, so only it can be found by that."""
        name = getattr(self, "__qualname__", "")
        found: object = sys.modules.get(self.__module__)
        for part in name.split("."):
            found = getattr(found, part, None)
        return name if found is self else (Jit, (self._function, self._static))

    def explain(self, /, *args: P.args, **kwargs: P.kwargs) -> Explanation:
        """Where each op would run on a GPU for such arguments, and why. It calls the function."""
        cuts, last = self._record(args, kwargs)
        rows = Explanation()
        for source, place in cuts:
            rows += source.explain()
            rows.append(Placement(place, "read", "host", "Python needs a value, so a program ends"))
        rows += last.explain()
        return rows

    def mlir(self, /, *args: P.args, **kwargs: P.kwargs) -> str:
        """The program for such arguments, as linalg ops. It calls the function."""
        cuts, last = self._record(args, kwargs)
        if cuts:
            raise TypeError(
                f"{self._name} is not one program: it reads a value at {cuts[0][1]}, or writes "
                "there to memory that another library may read"
            )
        return last.emit("normalise")

    def _record(
        self, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> tuple[list[tuple[Source, str]], Source]:
        """The programs that had to run, and the last, which runs only if a result is read."""
        trace = self._trace(args, kwargs)
        outer, active.trace = active.trace, trace
        try:
            results: list[Tensor] = []
            trees.flatten(self._invoke(trace, args, kwargs, lifts=True), _is_tensor, results)
            returned = set(map(id, results))
            results += [tracer for tracer in trace.held() if id(tracer) not in returned]
            last = trace.source(results)
            results.clear()
            return trace.cuts, last
        finally:
            active.trace = outer
            trace.end()

    def _invoke(
        self,
        trace: Trace,
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
        *,
        is_inner: bool = False,
        lifts: bool = False,
    ) -> R:
        """Calls the function with tensors in place of other libraries' arrays."""
        function: Callable[..., R] = self._function
        if not lifts and _HOLD_NO_ARRAY.issuperset(map(type, (*args, *kwargs.values()))):
            return function(*args, **kwargs)

        def convert(value: object) -> object:
            root = path_to(value)[0] if isinstance(value, Tensor) else value
            if type(root) is Tensor and not trace.is_guest(root):
                trace.device_of_arguments = trace.likely_device = root._device
            elif is_array(value) and not isinstance(value, Tensor | np.generic):
                # The function that calls this one may overwrite the array before the program runs.
                root = snapshot(trace, value, is_private=True) if is_inner else borrow(trace, value)
                origin = value if isinstance(value, np.ndarray) else root._loan
                trace.updates.origins[id(root)] = root, None if is_inner else origin
                value = root
            if lifts and isinstance(root, Tensor):
                trace.lift(root)  # The parameters then come in the arguments' order.
            return value

        def take(name: str | int, value: object) -> object:
            with Blame(f"{self._name}: argument {name!r}"):
                return value if name in self._static else substitution.into(value)

        substitution = trees.Substitution(convert)
        names = [*self._positional, *range(len(self._positional) + 1, len(args) + 1)]
        try:
            return function(
                *map(take, names, args), **{name: take(name, v) for name, v in kwargs.items()}
            )
        finally:
            substitution.write_back()


def _is_tensor(value: object) -> bool:
    return isinstance(value, Tensor)


@overload
def jit(function: Callable[P, R], /, *, static_argnames: Iterable[str] = ()) -> Jit[..., R]: ...
@overload
def jit(*, static_argnames: Iterable[str] = ()) -> Callable[[Callable[P, R]], Jit[..., R]]: ...
def jit(function: Any = None, /, *, static_argnames: Iterable[str] = ()) -> Any:
    """Makes a function record its ops on tensors, and run them as one fused program.

    The function is called each time, so it may read and change whatever it likes. Arrays among its
    arguments, also within tuples, lists and dicts, reach it as tensors, unless the argument is
    named in `static_argnames`.
    """
    names = [static_argnames] if isinstance(static_argnames, str) else list(static_argnames)
    return (lambda traced: Jit(traced, names)) if function is None else Jit(function, names)
