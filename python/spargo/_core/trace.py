"""Records the ops of one call of a function, and runs them as one program.

The recording holds no size and none of Python's numbers, so it is also the key to the machine code.
"""

from __future__ import annotations

import contextlib
import os
import sys
import threading
import weakref
from collections.abc import Iterator, Sequence
from typing import Any

from .convert import owned
from .device import Device, open_device
from .extents import with_extents
from .shared import SharedMemory
from .source import Block, Entry, Op, Source, call, compiled, without_unused_ops
from .tensor import Tensor
from .types import Kind, Shape
from .updates import Region, Updates, Writes, carry

MOST_OPS = 20_000
_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep


class Tracer(Tensor):
    """A recorded result. Whoever still holds it when the program runs has a Tensor."""

    __slots__ = ()

    def __getattr__(self, name: str) -> Any:
        if name not in ("_handle", "_device"):
            raise AttributeError(f"a tensor has no attribute {name!r}")
        self._scope.trace.read(self)
        return getattr(self, name)

    @property
    def device(self) -> str:
        return self._scope.trace.settle().name

    @property
    def nnz(self) -> int:
        known = getattr(self, "_entries", None) if self._kind.is_sparse else self.size
        return super().nnz if known is None else known

    def __repr__(self) -> str:
        if self._scope.trace.can_read(self):
            return super().__repr__()
        return f"<traced spargo.Tensor: {self._type}>"


class Scope:
    """The ops of a function, or of a loop's body or a branch within it."""

    __slots__ = ("__weakref__", "arguments", "entries", "trace", "tracers", "views", "writes")

    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self.arguments: list[int] = []
        self.entries: list[Entry] = []
        self.tracers: list[weakref.ref[Tracer]] = []
        self.writes: Writes = {}
        self.views: dict[tuple[int, int], tuple[int, object]] = {}
        """By a root's value and the id of some steps: the value that they give, and themselves."""


class Trace:
    def __init__(
        self, name: str, shared: SharedMemory, likely_device: Device | None = None
    ) -> None:
        self.name, self.shared = name, shared
        self.device: Device | None = None
        self.likely_device = likely_device
        self.device_of_arguments: Device | None = None
        self.snapshots: dict[int, tuple[Any, Tensor]] = {}
        """By the id of each NumPy array that was used: a copy, and the tensor over that."""
        self.guests: dict[int, weakref.ref[Tensor]] = {}
        """By id, the tensors made from the host's arrays, which go wherever the others are."""
        self.cuts: list[tuple[Source, str]] = []
        """What was run early because Python read a value, and where it did."""
        self.updates = Updates()
        self._has_lost_inputs = False
        self._last_scope: weakref.ref[Scope] | None = None
        self._begin()

    def _begin(self) -> None:
        self.shared.stop_watching()
        self._scopes = [Scope(self)]
        self._count = self._ops = 0
        self._inputs: list[Tensor] = []
        self._lifted: dict[int, tuple[int, Tensor]] = {}
        """By the id of each tensor from outside: its value, and itself to keep that id."""
        self._copied: list[int] = []
        """Those ids whose value is a copy of shared memory, good for one op or one whole loop."""
        self._owes_a_write = False

    @property
    def is_nested(self) -> bool:
        return len(self._scopes) > 1

    def place(self, device: Device) -> None:
        if self.device not in (None, device):
            assert self.device is not None
            raise ValueError(
                f"{self.name} uses a tensor on {device.name}, but another is on {self.device.name}"
            )
        self.device = device

    def settle(self) -> Device:
        """The device, which an op decides, or else an argument, or else is the default one."""
        self.device = self.device or self.device_of_arguments or open_device()
        return self.device

    def is_guest(self, tensor: Tensor) -> bool:
        return id(tensor) in self.guests and self.guests[id(tensor)]() is tensor

    def lift(self, tensor: Tensor) -> int:
        """The number of its value. Anything from outside becomes a parameter."""
        if type(tensor) is Tracer and tensor._scope in self._scopes:
            if tensor._scope is not self._scopes[-1]:
                for scope in reversed(self._scopes):
                    if id(tensor) in scope.writes:
                        return scope.writes[id(tensor)][1]
            return tensor._value
        if type(tensor) is not Tensor and type(tensor) is not Tracer:
            key, views = (self.lift(tensor._root), id(tensor._steps)), self._scopes[-1].views
            if key not in views:
                views[key] = self.lift(tensor._derived()), tensor._steps
            return views[key][0]
        known = self._lifted.get(id(tensor))
        return self._add_input(tensor) if known is None else known[0]

    def _add_input(self, tensor: Tensor) -> int:
        device, is_guest = tensor._device, self.is_guest(tensor)
        if device is not None and device is not self.device and not is_guest:
            self.place(device)
        given = tensor
        # The function may yet overwrite another library's array, by another name.
        if is_guest:
            given = owned(tensor)
        elif self.shared.has_other_name(tensor) and not self.shared.watch(tensor):
            given = owned(tensor)
            self._copied.append(id(tensor))
        number, self._count = self._count, self._count + 1
        self._lifted[id(tensor)] = number, tensor
        self._inputs.append(given)
        self._scopes[0].arguments.append(number)
        return number

    def write(self, tensor: Tensor, value: Tensor, is_update: bool = False) -> None:
        """From here on the tensor has that value, which no other tensor has."""
        number = self.lift(value)
        if type(tensor) is not Tracer or tensor._scope not in self._scopes:
            self._take_over(tensor, is_update)
        if tensor._scope is self.scope:
            tensor._value, tensor._kind, tensor._shape = number, value._kind, value._shape
        elif tensor._shape and (tensor._kind, tensor._shape) == (value._kind, value._shape):
            self.scope.writes[id(tensor)] = tensor, number
        else:
            raise TypeError(
                "a loop or a branch of spargo.jit cannot write to a scalar from outside it, nor "
                "change such a tensor's shape, dtype or format"
            )

    def _take_over(self, tensor: Tensor, is_update: bool) -> None:
        """Makes a tracer of a tensor from outside."""
        number, outermost = self.lift(tensor), self._scopes[0]
        self._owes_a_write |= self.shared.has_other_name(tensor)
        place, before = outermost.arguments.index(number), self.updates.add(tensor, is_update)
        if self._inputs[place] is tensor:
            self._inputs[place] = before
        tensor._entries = tensor.nnz
        del self._lifted[id(tensor)], tensor._handle, tensor._device
        tensor.__class__ = Tracer
        tensor._scope, tensor._value, tensor._loan = outermost, number, None
        outermost.tracers.append(weakref.ref(tensor))  # type: ignore[arg-type]

    def _define(self, kind: Kind, shape: Shape) -> Tracer:
        tracer = object.__new__(Tracer)
        tracer._kind = kind
        tracer._shape = shape
        tracer._loan = None
        tracer._scope = scope = self._scopes[-1]
        tracer._value = self._count
        self._count += 1
        scope.tracers.append(weakref.ref(tracer))
        return tracer

    def record(self, op: Op, operands: Sequence[Tensor], shape: Shape) -> Tracer:
        """An op with one result, whose kind the front end knows."""
        values, kinds = [], []
        for operand in operands:
            values.append(self.lift(operand))
            kinds.append(operand._kind)
        key = tuple(kinds)
        if (kind := op.results.get(key) or op.result_for(key)).split is not None:
            shape = with_extents(kind, shape, [operand._shape for operand in operands])
        result = self._define(kind, shape)
        self._add(op, tuple(values), (result._value,), ())
        return result

    def record_with(
        self,
        op: Op,
        operands: Sequence[Tensor],
        results: Sequence[tuple[Kind, Shape]],
        regions: tuple[Block, ...] = (),
    ) -> list[Tensor]:
        values = tuple(map(self.lift, operands))
        made = [self._define(*result) for result in results]
        writes = [getattr(region, "writes", {}) for region in regions]
        written = {key: tensor for some in writes for key, (tensor, _) in some.items()}
        starts = {key: self.lift(tensor) for key, tensor in written.items()}
        if written:
            regions = carry(op, regions, starts, self._fresh_values())
            values += () if op.name == "if" else tuple(starts.values())
        ends = [self._define(tensor._kind, tensor._shape) for tensor in written.values()]
        self._add(op, values, tuple([tracer._value for tracer in made + ends]), regions)
        for tensor, end in zip(written.values(), ends, strict=True):
            self.write(tensor, end)
        self.deliver_shared_writes()
        return list(made)

    def deliver_shared_writes(self) -> None:
        """The function's next line may use that memory through another library."""
        if self._owes_a_write and not self.is_nested:
            self._cut()

    def _fresh_values(self) -> Iterator[int]:
        while True:
            self._count += 1
            yield self._count - 1

    def _add(
        self,
        op: Op,
        operands: tuple[int, ...],
        results: tuple[int, ...],
        regions: tuple[Block, ...],
    ) -> None:
        self._ops += 1
        if self._ops > MOST_OPS:
            raise ValueError(
                f"{self.name} has over {MOST_OPS:,} ops, which is the limit of spargo.jit; write "
                "the repetition with spargo.fori_loop"
            )
        if self.updates.written:
            self.updates.note(op, bool(regions))
        self._scopes[-1].entries.append((op, operands, results, regions, *_caller()))
        while self._copied and not self.is_nested:
            self._lifted.pop(self._copied.pop(), None)

    @property
    def scope(self) -> Scope:
        return self._scopes[-1]

    @contextlib.contextmanager
    def resume(self, scope: Scope) -> Iterator[None]:
        self._scopes.append(scope)
        try:
            yield
        finally:
            self._scopes.pop()

    @contextlib.contextmanager
    def region(self, like: Sequence[Tensor]) -> Iterator[list[Tensor]]:
        """Opens a block with arguments like these. `close` gives what was recorded in it."""
        with self.resume(Scope(self)):
            arguments = [self._define(model._kind, model._shape) for model in like]
            self.scope.arguments = [argument._value for argument in arguments]
            yield list(arguments)

    def close(self, results: Sequence[Tensor]) -> Block:
        values, scope = tuple(map(self.lift, results)), self._scopes[-1]
        block = tuple(scope.arguments), tuple(scope.entries), values
        if scope.writes:
            region = Region(block)
            region.writes = scope.writes
            return region
        return block

    def held(self) -> list[Tracer]:
        """Those that were returned or stored, or that the running function has in its variables."""
        return [tracer for weak in self._scopes[0].tracers if type(tracer := weak()) is Tracer]

    def source(self, results: Sequence[Tensor]) -> Source:
        block = self.close(results)
        return Source(self.name, (tuple([tensor._kind for tensor in self._inputs]), block))

    def run(self) -> Source | None:
        """Gives their values to the tracers that are held, and starts a new recording."""
        results = self.held()
        source = self.source(results) if results else None
        if source is not None:
            self._has_lost_inputs = bool(self.updates.written) and self.updates.give_up()
            try:
                self._give_values(source, results)
            except BaseException:
                for written in self.updates.take():
                    self.updates.undo(written)
                raise
            self._has_lost_inputs = False
            for written in self.updates.take():
                self.updates.deliver(written)
        self._begin()
        return source

    def _give_values(self, source: Source, results: list[Tracer]) -> None:
        device = self.settle()
        self.shared.require_unchanged(self.name)
        handles = call(compiled(source, device), self._inputs, device)
        for tensor, handle in zip(results, handles, strict=True):
            del tensor._scope
            tensor.__class__ = Tensor  # type: ignore[assignment]
            tensor._handle, tensor._kind, tensor._device = handle, tensor._kind.held, device

    def can_read(self, tracer: Tracer) -> bool:
        """While the function runs."""
        return active.trace is self and self._scopes == [tracer._scope]

    def read(self, tracer: Tracer) -> None:
        if self._has_lost_inputs:
            raise RuntimeError(f"this tensor has no values, since {self.name} failed")
        if self._last_scope is not None and self._last_scope() is tracer._scope:
            with self.resume(tracer._scope):
                # Another op may be what made the function fail.
                self._give_values(without_unused_ops(self.source([tracer])), [tracer])
        elif tracer._scope not in self._scopes:
            raise TypeError("this tensor was made in a loop or a branch that has ended")
        elif active.trace is not self:
            raise TypeError(f"this tensor gets its values when {self.name} ends, on another thread")
        elif self.is_nested:
            raise TypeError(
                "within a loop or a branch of spargo.jit, a tensor has a shape and a dtype but no "
                "values yet; use spargo.where, cond, while_loop or fori_loop"
            )
        else:
            self._cut()

    def _cut(self) -> None:
        if source := self.run():
            self.cuts.append((source, "{}:{}:1".format(*_caller())))

    def end(self) -> None:
        """What has not run by now runs if it is read, so it may borrow nothing any more."""
        self._inputs = list(map(owned, self._inputs)) if self.held() else []
        self.shared = SharedMemory()
        # Its tracers alone now keep the scope, and it keeps this trace.
        self._scopes[0].views.clear()
        self._last_scope = weakref.ref(self._scopes.pop())
        for written in self.updates.take():
            try:
                self.read(written.tensor)  # type: ignore[arg-type]
            except (ValueError, IndexError, RuntimeError, MemoryError):
                self.updates.undo(written)  # The function has failed, and its error stands.
            else:
                self.updates.deliver(written)
        self.updates.origins.clear()
        self.snapshots.clear()
        self._lifted.clear()
        self._settle_guests()

    def catch_up(self) -> None:
        """Runs what has been recorded, so that each tensor serves code that is not traced."""
        self._cut()
        self._settle_guests()

    def _settle_guests(self) -> None:
        for weak in self.guests.values():
            if (guest := weak()) is not None:
                guest._handle, guest._loan = owned(guest)._handle, None
                guest._device = self.settle()


def _caller() -> tuple[str, int]:
    """The file and line of the user's code."""
    frame = sys._getframe(2)
    while (file := frame.f_code.co_filename).startswith(_PACKAGE) and (outer := frame.f_back):
        frame = outer
    return file, frame.f_lineno


class _Active(threading.local):
    trace: Trace | None = None


active = _Active()
