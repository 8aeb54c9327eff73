"""What a traced function writes to tensors that were there before it, or before a loop of it."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from .foreign import GIVEN_UP
from .source import Block, Op
from .tensor import Tensor, tensor_of

_CANNOT_FAIL = ("slice", "insert_slice", "reshape", "stored_array", "with_values")


class _Written(NamedTuple):
    tensor: Tensor
    before: Tensor
    is_update: bool


class Updates:
    """The tensors from outside that a recording changes. Until it has run, they are tracers."""

    def __init__(self) -> None:
        self.written: list[_Written] = []
        self.origins: dict[int, tuple[Tensor, Any]] = {}
        """By id, the tensors that stand for arrays among the arguments, and their loans,
        or NumPy's arrays themselves."""
        self.may_fail = False
        """Bad data could stop the program between two writes, so it may write nothing in place."""

    def require_writable(self, tensor: Tensor) -> None:
        _, origin = self.origins.get(id(tensor), (None, tensor._loan))
        if isinstance(origin, np.ndarray):
            if not origin.flags.writeable:
                raise ValueError("this argument is a read-only array")
        elif id(tensor) in self.origins and (origin is None or origin.is_copy):
            raise TypeError(
                "this tensor is a copy of an argument of spargo.jit, which a write would not "
                "reach; make the argument a tensor first, with spargo.asarray"
            )
        elif origin is not None:
            origin.require_writable()

    def add(self, tensor: Tensor, is_update: bool) -> Tensor:
        """Returns a tensor that keeps the old value."""
        before = tensor_of(tensor._handle, tensor._kind, tensor._shape, tensor._device)
        before._loan = tensor._loan
        self.written.append(_Written(tensor, before, is_update))
        return before

    def note(self, op: Op, has_regions: bool) -> None:
        """For each op after the first write."""
        is_runtime = op.name == "runtime" and op.attributes[0] not in _CANNOT_FAIL
        self.may_fail |= has_regions or is_runtime or op.name == "call"

    def give_up(self) -> bool:
        """Lets the program write in place where it safely can. Returns whether it may anywhere."""
        spare = [
            before
            for _, before, is_update in self.written
            if is_update and before._loan is None and sys.getrefcount(before._handle) == 2
        ]
        for before in [] if self.may_fail else spare:
            before._loan = GIVEN_UP
        return bool(spare) and not self.may_fail

    def deliver(self, written: _Written) -> None:
        """Takes a tensor's new value to the array that it stands for or shares memory with."""
        tensor, before, _ = written
        _, origin = self.origins.get(id(tensor), (None, None))
        if isinstance(origin, np.ndarray):
            np.copyto(origin, tensor.numpy(), "unsafe")
        elif before._loan is not None and (span := before._loan.span) is not None:
            tensor._device.context.copy_out(tensor._handle, 0, span, before._stream())
            tensor._handle, tensor._loan = before._handle, before._loan

    def undo(self, written: _Written) -> None:
        tensor, before, _ = written
        tensor.__class__ = Tensor
        del tensor._scope
        tensor._handle, tensor._device = before._handle, before._device
        tensor._kind, tensor._shape = before._kind, before._shape
        tensor._loan = None if before._loan is GIVEN_UP else before._loan

    def take(self) -> list[_Written]:
        written, self.written, self.may_fail = self.written, [], False
        return written


Writes = dict[int, tuple[Tensor, int]]
"""By id, the tensors from outside a region that it has written, and their values there."""


class Region(tuple[Any, ...]):
    """A block that knows what it has written."""

    writes: Writes


def carry(
    op: Op, regions: Sequence[Block], starts: Mapping[int, int], fresh: Iterator[int]
) -> tuple[Block, ...]:
    """The regions of a branch or a loop, with the written tensors as further results or state.

    `starts` has, by their ids, their values before the op. `fresh` gives unused numbers of values.
    """
    blocks = []
    for place, region in enumerate(regions):
        writes: Writes = getattr(region, "writes", {})
        is_test = op.name == "while" and place == 0
        if is_test and writes:
            raise TypeError("while_loop: the condition cannot write to a tensor")
        ends = [writes[key][1] if key in writes else start for key, start in starts.items()]
        arguments, entries, results = region
        block = arguments, entries, results if is_test else (*results, *ends)
        if op.name != "if":
            names = {start: next(fresh) for start in starts.values()}
            _, entries, results = _renamed(block, names)
            block = (*arguments, *names.values()), entries, results
        blocks.append(block)
    return tuple(blocks)


def _renamed(block: Block, names: Mapping[int, int]) -> Block:
    arguments, entries, results = block
    entries = tuple(
        (
            op,
            tuple(names.get(value, value) for value in operands),
            made,
            tuple(_renamed(region, names) for region in regions),
            file,
            line,
        )
        for op, operands, made, regions, file, line in entries
    )
    return arguments, entries, tuple(names.get(value, value) for value in results)
