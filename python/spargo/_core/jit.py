"""Functions that are traced once for each kind of arguments, and then run as one program."""

from __future__ import annotations

import functools
import inspect
import threading
from collections.abc import Callable, Hashable, Iterable
from types import MethodType
from typing import Any, Generic, NamedTuple, ParamSpec, TypeVar, overload

from .. import _native
from . import trees
from .arguments import Named, as_argument, call
from .convert import common_device
from .device import Device, open_device
from .errors import Blame
from .objects import Watch
from .source import Explanation, Source, compiled
from .tensor import Tensor
from .trace import Trace, active, is_operand
from .types import DENSE, NUMBER, TensorType

P = ParamSpec("P")
R = TypeVar("R")
_MOST_TRACES = 1024
_keeping = threading.Lock()


class Traced(NamedTuple):
    source: Source
    captured: list[Named]
    result_types: list[TensorType]
    result_structure: Hashable
    watch: Watch | None = None


class _Call(NamedTuple):
    """Arguments, split into what the program is given and what it is specialised on."""

    leaves: list[Named]
    positional: tuple[Hashable, ...]
    keywords: tuple[tuple[str, Hashable], ...]
    objects: list[object]


def _keep(cache: dict[Any, Any], key: Hashable, value: object) -> None:
    with _keeping:
        if len(cache) >= _MOST_TRACES:
            # The garbage collector may drop an entry at any time.
            cache.pop(next(iter(cache.copy())), None)
        cache[key] = value


class Jit(Generic[P, R]):
    """What `spargo.jit` makes of a function."""

    def __init__(self, function: Callable[P, R], static_argnames: Iterable[str] = ()) -> None:
        self._function = function
        self._name = getattr(function, "__name__", "function").lstrip("_")
        self._static = frozenset(static_argnames)
        parameters = inspect.signature(function).parameters.values()
        self._positional = [p.name for p in parameters if p.kind <= p.POSITIONAL_OR_KEYWORD]
        if unknown := self._static - {parameter.name for parameter in parameters}:
            raise ValueError(f"static_argnames: {self._name} has no parameter {min(unknown)!r}")
        self._traces: dict[Hashable, Traced] = {}
        self._shortcuts: dict[Hashable, tuple[_native.Function, TensorType, Device]] = {}
        """By the types and devices of arguments that are all resident tensors."""
        self._last_device: Device | None = None
        functools.update_wrapper(self, function, updated=())

    def __call__(self, /, *args: P.args, **kwargs: P.kwargs) -> R:
        if active.trace is not None:
            return self._inline(active.trace, args, kwargs)
        is_resident = bool(args) and not kwargs
        key: list[object] = []
        handles = []
        for argument in args:
            if type(argument) is not Tensor or argument._loan is not None:
                is_resident = False
                break
            key += argument._type, argument._device
            handles.append(argument._handle)
        result: Any
        if is_resident and (shortcut := self._shortcuts.get(tuple(key))):
            function, result_type, device = shortcut
            result = Tensor(device.context.call(function, handles, None)[0], result_type, device)
        else:
            result = self._run(args, kwargs, tuple(key) if is_resident else None)
        return result  # type: ignore[no-any-return]

    def _of_pair(self: Jit[..., Tensor], a: Any, b: Any) -> Tensor:
        """A call on two arguments. Small products take microseconds, so this has no loop."""
        if type(a) is type(b) is Tensor and not (a._loan or b._loan or active.trace):
            shortcut = self._shortcuts.get((a._type, a._device, b._type, b._device))
            if shortcut is not None:
                function, result_type, device = shortcut
                (result,) = device.context.call(function, [a._handle, b._handle], None)
                return Tensor(result, result_type, device)
        return self(a, b)

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else MethodType(self, instance)

    def explain(self, /, *args: P.args, **kwargs: P.kwargs) -> Explanation:
        """Where each op would run on a GPU for such arguments, and why."""
        return self._source(args, kwargs).explain()

    def mlir(self, /, *args: P.args, **kwargs: P.kwargs) -> str:
        """The program for such arguments, as linalg ops."""
        return self._source(args, kwargs).emit("normalise")

    def _source(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Source:
        split = self._split(args, kwargs)
        device = common_device(split.leaves) or open_device("cpu")
        return self._trace(
            split, [as_argument(*leaf, device)._type for leaf in split.leaves]
        ).source

    def _inline(self, trace: Trace, args: tuple[Any, ...], kwargs: dict[str, Any]) -> R:
        split = self._split(args, kwargs)
        lifted = []
        for name, value in split.leaves:
            with Blame(name):
                lifted.append(trace.lift(value))
        return self._invoke(split, lifted)

    def _run(self, args: tuple[Any, ...], kwargs: dict[str, Any], shortcut: Hashable) -> Any:
        split = self._split(args, kwargs)
        device = common_device(split.leaves)
        home = device or self._last_device or open_device("cpu")
        arguments = [as_argument(*leaf, home) for leaf in split.leaves]
        types = [argument._type for argument in arguments]
        key = (split.positional, split.keywords, *types)
        known = self._traces.get(key)
        if known is None or (known.watch and not known.watch.holds_for(split.objects)):
            known = self._trace(split, types)
            if split.objects:
                forget = functools.partial(self._traces.pop, key, None)
                used = [value for _, value in known.captured]
                known = known._replace(watch=Watch(split.objects, used, forget))
            _keep(self._traces, key, known)
        if known.captured:
            device = common_device([*split.leaves, *known.captured])
        device = self._last_device = device or open_device()
        # Where arrays from the host must go is known only now, as it may follow from the trace.
        if device is not home:
            arguments = [as_argument(*leaf, device) for leaf in split.leaves]
        arguments += [as_argument(*value, device) for value in known.captured]

        function = compiled(known.source, device)
        results = zip(call(function, arguments, device), known.result_types, strict=True)
        if shortcut and not known.captured and known.result_structure is None:
            _keep(self._shortcuts, shortcut, (function, known.result_types[0], device))
        tensors = (Tensor(handle, type, device) for handle, type in results)
        return trees.rebuild(known.result_structure, tensors)

    def _flatten(self, value: object, leaves: list[Any]) -> Hashable:
        return trees.flatten(value, is_operand, leaves, trees.fixed)

    def _split(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> _Call:
        leaves: list[Named] = []
        objects: list[object] = []

        def split(name: str | int, value: object) -> Hashable:
            label = f"{self._name}: argument {name!r}"
            found: list[Any] = []
            if name in self._static:
                structure: Hashable = trees.fixed(value)
            else:
                structure = self._flatten(value, found)
            try:
                hash(structure)
            except TypeError:
                raise TypeError(f"{label} is neither an array, a number nor hashable") from None
            for leaf in found:
                leaves.append((label, leaf))
            if structure is not None and type(self) is Jit:
                objects.extend(trees.objects_in(structure))
            return structure

        names = [*self._positional, *range(len(self._positional) + 1, len(args) + 1)]
        positional = tuple([split(name, value) for name, value in zip(names, args, strict=False)])
        keywords = tuple([(name, split(name, value)) for name, value in kwargs.items()])
        return _Call(leaves, positional, keywords, objects)

    def _invoke(self, split: _Call, leaves: Iterable[Tensor]) -> R:
        remaining = iter(leaves)
        args = [trees.rebuild(structure, remaining) for structure in split.positional]
        kwargs = {name: trees.rebuild(structure, remaining) for name, structure in split.keywords}
        function: Callable[..., R] = self._function
        return function(*args, **kwargs)

    def _trace(self, split: _Call, types: list[TensorType]) -> Traced:
        outside = f"an array that {self._name} uses from outside"

        def type_of(value: object) -> TensorType:
            device = common_device([(outside, value)]) or open_device("cpu")
            return as_argument(outside, value, device)._type

        trace = Trace(type_of, locates=type(self) is Jit)
        outer, active.trace = active.trace, trace
        try:
            leaves: list[Any] = []
            returned = self._invoke(split, [trace.parameter(type) for type in types])
            structure = trees.flatten(returned, is_operand, leaves)
            results = [trace.lift(leaf) for leaf in leaves]
        finally:
            active.trace = outer
        return Traced(
            Source(f"<{self._name}>", trace.program(results)),
            [(outside, value) for value in trace.captured()],
            [
                r._type._replace(format=DENSE) if r._type.format == NUMBER else r._type
                for r in results
            ],
            structure,
        )


class Primitive(Jit[P, R]):
    """One of Spargo's own functions. Each argument is one array or number, unless it is static."""

    def _flatten(self, value: object, leaves: list[Any]) -> Hashable:
        if isinstance(value, trees.Fixed):
            return value
        leaves.append(value)
        return None


def primitive(*static: str) -> Callable[[Callable[P, R]], Primitive[P, R]]:
    return lambda function: Primitive(function, static)


@overload
def jit(function: Callable[P, R], /, *, static_argnames: Iterable[str] = ()) -> Jit[..., R]: ...
@overload
def jit(*, static_argnames: Iterable[str] = ()) -> Callable[[Callable[P, R]], Jit[..., R]]: ...
def jit(function: Any = None, /, *, static_argnames: Iterable[str] = ()) -> Any:
    """Traces a function of tensors into one fused program, once for each kind of arguments.

    Arrays and numbers, also within tuples, lists and dicts, are the program's arguments. It is
    specialised on all other values, and on the arguments in `static_argnames`.
    """
    names = [static_argnames] if isinstance(static_argnames, str) else list(static_argnames)
    return (lambda traced: Jit(traced, names)) if function is None else Jit(function, names)
