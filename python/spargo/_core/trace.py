"""Records a Python function as an MLIR program.

Each op is an index expression, which the compiler's front end writes as a function of linalg ops.
A program's text holds no size, so tensors of all sizes share its machine code.
"""

from __future__ import annotations

import contextlib
import functools
import os
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from types import FrameType
from typing import NamedTuple, NoReturn

import numpy as np

from .. import _native
from .foreign import is_array
from .tensor import Tensor
from .types import NUMBER, Element, TensorType

_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep
_NUMBER_ELEMENTS: dict[type, Element] = {
    bool: Element.I1,
    int: Element.I64,
    float: Element.F64,
    complex: Element.C64,
}


def number_type(value: object) -> TensorType | None:
    """For one of Python's own numbers, which takes the width of the tensors that it meets."""
    element = _NUMBER_ELEMENTS.get(type(value))
    return None if element is None else TensorType(element, (), NUMBER)


def is_operand(value: object) -> bool:
    return type(value) in _NUMBER_ELEMENTS or is_array(value)


@functools.lru_cache(maxsize=1024)
def spell(type: TensorType) -> str:
    return _native.spell_type(type)


class Tracer(Tensor):
    """Stands for a tensor while a function is traced."""

    __slots__ = ("adapts", "name", "scope")

    def __init__(self, name: str, type: TensorType, scope: list[str], adapts: bool = False) -> None:
        self.name = name
        self.scope = scope
        self.adapts = adapts
        self._type = type

    def __getattr__(self, name: str) -> NoReturn:
        if name not in Tensor.__slots__:
            raise AttributeError(f"a tensor has no attribute {name!r}")
        raise TypeError(
            "within spargo.jit a tensor has a shape and a dtype, but no values or device yet; use "
            "spargo.where, while_loop or fori_loop, or name the argument in static_argnames"
        )

    def __array__(self, dtype: object = None, copy: bool | None = None) -> NoReturn:
        raise TypeError(
            "within spargo.jit a tensor has no values for NumPy or SciPy to work on; use Spargo's "
            "functions, and for a SciPy matrix write spargo.asarray(matrix) @ x"
        )

    def __repr__(self) -> str:
        return f"<traced spargo.Tensor: {self._type}>"


class _Capture(NamedTuple):
    value: object
    tracer: Tracer
    as_used: object
    """A copy of a NumPy array, which the function may go on to overwrite."""

    def has_changed(self) -> bool:
        if not isinstance(self.value, np.ndarray):
            return False
        return self.value.tobytes() != np.asarray(self.as_used).tobytes()


class Trace:
    def __init__(self, type_of: Callable[[object], TensorType], locates: bool) -> None:
        self._type_of = type_of
        self._locates = locates
        self._scopes: list[list[str]] = [[]]
        self._names = 0
        self._parameters: list[Tracer] = []
        self._lifted: dict[int, _Capture] = {}
        self.declarations: list[str] = []
        self._captures: list[_Capture] = []

    def captured(self) -> list[object]:
        """What the function uses from outside. These are passed after its arguments."""
        return [one.as_used if one.has_changed() else one.value for one in self._captures]

    def value(self, type: TensorType, adapts: bool = False) -> Tracer:
        """A new name in the current scope."""
        self._names += 1
        return Tracer(f"%v{self._names}", type, self._scopes[-1], adapts)

    def add(self, line: str) -> None:
        self._scopes[-1].append(line)

    def define(self, op: str, type: TensorType, adapts: bool = False) -> Tracer:
        result = self.value(type, adapts)
        self.add(f"{result.name} = {op}")
        return result

    @contextlib.contextmanager
    def scope(self) -> Iterator[list[str]]:
        self._scopes.append([])
        try:
            yield self._scopes[-1]
        finally:
            self._scopes.pop()

    def parameter(self, type: TensorType) -> Tracer:
        parameter = self.value(type, adapts=type.format == NUMBER)
        parameter.scope = self._scopes[0]
        self._parameters.append(parameter)
        return parameter

    def lift(self, value: object) -> Tracer:
        if isinstance(value, Tracer):
            if not any(value.scope is scope for scope in self._scopes):
                raise TypeError("this tensor was made in a loop or a trace that has ended")
            return value
        number = number_type(value)
        if isinstance(value, list | tuple) and any(isinstance(x, Tracer) for x in value):
            raise TypeError("this list holds separate tensors or numbers; pass one array instead")
        known = self._lifted.get(id(value))
        # Equal numbers stay apart, or the text would depend on which sizes happen to be equal.
        if number is not None or known is None or known.has_changed():
            tracer = self.parameter(number or self._type_of(value))
            as_used = value.copy() if isinstance(value, np.ndarray) else value
            known = self._lifted[id(value)] = _Capture(value, tracer, as_used)
            self._captures.append(known)
        return known.tracer

    def evaluate(self, expression: str, operands: Mapping[str, Tracer]) -> Tracer:
        name = f"op{len(self.declarations)}"
        fields = [(key, operand._type, operand.adapts) for key, operand in operands.items()]
        text, result, adapts = _native.translate(expression, fields, name, self._location())
        self.declarations.append(text.replace("func.func", "func.func private", 1))
        type = TensorType.of(result)
        arguments = list(operands.values())
        call = (
            f"func.call @{name}({names_of(arguments)}) : ({types_of(arguments)}) -> {spell(type)}"
        )
        return self.define(call, type, adapts)

    def convert(self, tensor: Tracer, format: str) -> Tracer:
        type = tensor._type._replace(format=format)
        return self.define(
            f"sparse_tensor.convert {tensor.name} : {spell(tensor._type)} to {spell(type)}", type
        )

    def number(self, scalar: Tracer, element: Element | None = None) -> Tracer:
        """A tensor of rank 0 as a plain number, cast if an element type is given."""
        cast = "" if element is None else element.cast
        return self.evaluate(f"r = {cast}(x)", {"x": scalar})

    def index(self, size: int) -> str:
        number = self.lift(size)
        return self.define(f"arith.index_cast {number.name} : i64 to index", number._type).name

    def program(self, results: list[Tracer]) -> str:
        parameters = ", ".join(f"{value.name}: {spell(value._type)}" for value in self._parameters)
        ending = f"return {names_of(results)} : {types_of(results)}" if results else "return"
        header = f"func.func @main({parameters}) -> ({types_of(results)}) {{"
        return "\n".join([header, *self._scopes[0], ending, "}", *self.declarations])

    def _location(self) -> str:
        """Where the user's code is, in MLIR's spelling."""
        frame: FrameType | None = sys._getframe() if self._locates else None
        while frame is not None and frame.f_code.co_filename.startswith(_PACKAGE):
            frame = frame.f_back
        if frame is None:
            return ""
        name = "".join(
            f"\\{byte:02X}" for byte in frame.f_code.co_filename.encode(errors="replace")
        )
        return f'"{name}":{frame.f_lineno}:1'


def names_of(values: list[Tracer]) -> str:
    return ", ".join(value.name for value in values)


def types_of(values: list[Tracer]) -> str:
    return ", ".join(spell(value._type) for value in values)


class _Active(threading.local):
    trace: Trace | None = None


active = _Active()


def current_trace() -> Trace:
    """For the body of a primitive, which only ever runs within a trace."""
    assert active.trace is not None
    return active.trace
