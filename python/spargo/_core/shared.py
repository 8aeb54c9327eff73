"""Memory that a traced function may also reach through another library.

Recorded ops run later than their lines do. If the function can use that memory by another name
meanwhile, each op reads a copy made at its line, and each write is carried out at once.
"""

import functools
from collections.abc import Iterable, Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from numpy.lib.array_utils import byte_bounds

from .foreign import Loan, is_array
from .tensor import Tensor

_LIBRARIES = frozenset({"spargo", "numpy", "scipy", "torch", "cupy", "math", "operator"})
"""These hold none of the user's arrays."""
_PLAIN = (bool, int, float, complex, str, slice, range, type(None), np.generic, np.dtype)


def _is_of_a_library(value: object) -> bool:
    name = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", "")
    return isinstance(name, str) and name.partition(".")[0] in _LIBRARIES


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names_in(inner)


def _held_by(function: FunctionType) -> list[object]:
    names = function.__globals__
    held = [names[name] for name in _names_in(function.__code__) if name in names]
    for cell in function.__closure__ or ():
        try:
            held.append(cell.cell_contents)
        except ValueError:  # The variable has no value yet.
            continue
    return [*held, function.__defaults__, function.__kwdefaults__]


class _Reach:
    """What a function can get at. Any object of a user's class might hold anything."""

    def __init__(self, given: object, arguments: object) -> None:
        self.tensors: list[Tensor] = []
        self.has_only_tensors = True
        self._seen: set[tuple[int, bool]] = set()
        self._visit(given, False)
        self._visit(arguments, True)

    def _visit(self, value: Any, becomes_tensor: bool) -> None:
        if isinstance(value, _PLAIN) or (id(value), becomes_tensor) in self._seen:
            return
        self._seen.add((id(value), becomes_tensor))
        if isinstance(value, Tensor):
            self.tensors.append(getattr(value, "_root", value))
        elif isinstance(value, tuple | list | dict):
            for item in value.values() if isinstance(value, dict) else value:
                self._visit(item, becomes_tensor)
        elif isinstance(value, FunctionType | ModuleType | type) and _is_of_a_library(value):
            return
        elif isinstance(value, FunctionType):
            for held in _held_by(value):
                self._visit(held, False)
        elif _is_of_a_library(type(value)) and hasattr(value, "__wrapped__"):
            self._visit(value.__wrapped__, False)
        elif not (becomes_tensor and is_array(value)):
            self.has_only_tensors = False


def _bounds(tensor: Tensor, memory: object) -> tuple[int, int]:
    if isinstance(memory, np.ndarray):
        return byte_bounds(memory)
    if not isinstance(memory, Loan) or memory.span is None:
        return 0, 0
    return memory.span[0], memory.span[0] + tensor.size * tensor.dtype.itemsize


def _overlap(one: tuple[Tensor, object], other: tuple[Tensor, object]) -> bool:
    """For tensors, each with its loan or with the NumPy array that it stands for."""
    if isinstance(one[1], np.ndarray) and isinstance(other[1], np.ndarray):
        return bool(np.shares_memory(one[1], other[1]))
    (start, end), (other_start, other_end) = _bounds(*one), _bounds(*other)
    return max(start, other_start) < min(end, other_end)


class SharedMemory:
    """What one call under `jit` knows of such memory. Arrays among `arguments` become tensors."""

    def __init__(
        self, function: object = None, static: object = (), arguments: object = ()
    ) -> None:
        self._function, self._static, self._arguments = function, static, arguments
        self.has_exported = False
        self._versions: list[tuple[Any, int]] = []

    @functools.cached_property
    def _reach(self) -> _Reach:
        if type(self._function) is FunctionType and _is_of_a_library(self._function):
            return _Reach((), ())  # Spargo's own functions use no other library's names.
        return _Reach((self._function, self._static), self._arguments)

    def has_other_name(self, tensor: Tensor) -> bool:
        loan = tensor._loan
        if loan is None or (loan.span is None and loan.counted is None):
            return False
        return self.has_exported or not self._reach.has_only_tensors

    def watch(self, tensor: Tensor) -> bool:
        """Whether its writes can be noticed, as PyTorch's can. That spares the copy."""
        counted = getattr(tensor._loan, "counted", None)
        if counted is not None:
            self._versions.append((counted, counted._version))
        return counted is not None

    def stop_watching(self) -> None:
        self._versions.clear()

    def require_unchanged(self, function: str) -> None:
        if any(counted._version != version for counted, version in self._versions):
            raise RuntimeError(
                f"{function} wrote with PyTorch to memory that one of its earlier ops has yet to "
                "read; under spargo.jit, write through the spargo.Tensor, or give that op a clone()"
            )

    def require_no_overlap(self, tensor: Tensor, origins: Iterable[tuple[Tensor, object]]) -> None:
        """A program takes its operands for separate. `origins` are as in `Updates`."""
        arguments = list(origins)
        written = next((pair for pair in arguments if pair[0] is tensor), (tensor, tensor._loan))
        if written[1] is None:
            return
        others = arguments + [(other, other._loan) for other in self._reach.tensors]
        if any(other[0] is not tensor and _overlap(written, other) for other in others):
            raise ValueError(
                "under spargo.jit, a tensor that is written must not overlap another array's "
                "memory; pass the whole array, and take its parts within the function"
            )
