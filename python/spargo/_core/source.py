"""Programs, the ops that they are recorded as, and the caches of their machine code."""

import functools
import os
from collections.abc import Hashable, Iterator, Sequence
from typing import Any, NamedTuple

from .. import _native
from .device import Device
from .foreign import GIVEN_UP
from .tensor import Tensor
from .types import Kind, kind_of

Values = tuple[int, ...]
Entry = tuple["Op", Values, Values, tuple["Block", ...], str, int]
"""An op, its operands, its results, its regions, and the file and line that it comes from."""
Block = tuple[Values, tuple[Entry, ...], Values]
"""Arguments, ops and results."""
Recording = tuple[tuple[Kind, ...], Block]
"""The kinds of the block's arguments, and the block."""


class Placement(NamedTuple):
    """Where one op runs on a GPU, as in `spargo explain`."""

    location: str
    kind: str
    place: str
    reason: str


class Explanation(list[Placement]):
    """Prints as a table."""

    def __str__(self) -> str:
        rows = [Placement(*Placement._fields), *self]
        width = max(len(row.location) for row in rows) + 2
        return "\n".join(
            f"{row.location:{width}}{row.kind:11}{row.place:8}{row.reason}".rstrip() for row in rows
        )

    __repr__ = __str__


class Source(NamedTuple):
    name: str
    program: str | Recording
    """Text is MLIR's."""
    entry: str = ""

    def explain(self) -> Explanation:
        return Explanation(Placement(*row) for row in _native.explain(self))

    def emit(self, stage: str) -> str:
        return _native.emit(self, stage)


class Op:
    """What src/frontend/recording builds: a name and attributes. Get one from `op_of`."""

    __slots__ = ("attributes", "functions", "name", "results")

    def __init__(self, name: str, *attributes: Hashable) -> None:
        self.name, self.attributes = name, attributes
        self.results: dict[tuple[Kind, ...], Kind] = {}
        self.functions: dict[tuple[Any, ...], tuple[_native.Function, Kind]] = {}
        """By a device and the operands' kinds: the program of this op alone, and what it gives."""

    def result_for(self, kinds: tuple[Kind, ...]) -> Kind:
        if (known := self.results.get(kinds)) is None:
            try:
                results = _native.result_kinds(self.alone(kinds).program)
            except ValueError as error:
                if self.name == "expression":
                    raise
                raise TypeError(*error.args) from None
            known = self.results[kinds] = self.split_kinds(kinds, results)[0]
        return known

    def split_kinds(
        self, kinds: tuple[Kind, ...], results: list[tuple[int, int, str, bool]]
    ) -> list[Kind]:
        """Adds to the results' types how they are split among ranks."""
        if all(kind.split is None for kind in kinds) and self.attributes[:1] != ("resplit",):
            return [kind_of(*fields) for fields in results]
        try:
            splits = _native.result_splits(self.alone(kinds, len(results)))
        except ValueError as error:
            raise NotImplementedError(str(error).partition("error: ")[2] or error) from None
        return [
            kind_of(*fields, None if split < 0 else split)
            for fields, split in zip(results, splits, strict=True)
        ]

    def function_for(self, key: tuple[Any, ...]) -> tuple[_native.Function, Kind]:
        if (known := self.functions.get(key)) is None:
            device, kinds = key[0], key[1:]
            result = self.result_for(kinds).held
            known = self.functions[key] = compiled(self.alone(kinds), device), result
        return known

    def alone(self, kinds: tuple[Kind, ...], count: int = 1) -> Source:
        """The program of this op alone, if it has `count` results."""
        operands, results = tuple(range(len(kinds))), tuple(range(len(kinds), len(kinds) + count))
        entry = (self, operands, results, (), "<spargo>", 1)
        return Source("<spargo>", (kinds, (operands, (entry,), results)))


op_of = functools.lru_cache(maxsize=4096)(Op)


@functools.lru_cache(maxsize=4096)
def results_of(op: Op, kinds: tuple[Kind, ...], count: int) -> tuple[Source, list[Kind]]:
    """For an op of several results: its program, and their kinds."""
    source = op.alone(kinds, count)
    return source, op.split_kinds(kinds, _native.result_kinds(source.program))


def without_unused_ops(source: Source) -> Source:
    """The compiler would keep those that can fail."""
    assert not isinstance(source.program, str)
    kinds, (arguments, entries, results) = source.program
    needed, kept = set(results), []
    for entry in reversed(entries):
        if not needed.isdisjoint(entry[2]):
            kept.append(entry)
            needed.update(_values_used_by(entry))
    return source._replace(program=(kinds, (arguments, tuple(reversed(kept)), results)))


def _values_used_by(entry: Entry) -> Iterator[int]:
    yield from entry[1]
    for _, entries, results in entry[3]:
        yield from results
        for inner in entries:
            yield from _values_used_by(inner)


def _cache_folder() -> str:
    """Empty for none."""
    if (chosen := os.environ.get("SPARGO_CACHE_DIR")) is not None:
        return chosen
    base = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return os.path.join(base, "spargo") if os.path.isabs(base) else ""


@functools.lru_cache(maxsize=512)
def compiled(source: Source, device: Device) -> _native.Function:
    return device.context.compile(source, os.fsencode(_cache_folder()))


def call(
    function: _native.Function, arguments: Sequence[Tensor], device: Device
) -> list[_native.Handle]:
    """Runs after the work that other libraries have queued for the arrays that it borrows."""
    streams, handles = [], []
    given_up: tuple[int, ...] = ()
    for argument in arguments:
        handles.append(argument._handle)
        if argument._loan is None:
            continue
        if argument._loan is GIVEN_UP:
            given_up += (len(handles) - 1,)
        elif (stream := argument._stream()) is not None:
            streams.append(stream)
    if given_up:
        return device.context.call_in_place(function, handles, streams or None, given_up)
    return device.context.call(function, handles, streams or None)
