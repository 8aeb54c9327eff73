"""Elementwise functions, with NumPy's names, broadcasting and type promotion.

A result is sparse where an operand's pattern bounds it, as for `abs(A)`, `A * x` and `A + B`.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import numpy.typing as npt

from .._core.errors import Blame
from .._core.jit import Primitive, primitive
from .._core.tensor import Tensor
from .._core.trace import Tracer, active, current_trace
from .._core.trees import Fixed
from .._core.types import DENSE, Element, element_of
from .shapes import access, reshaped

_INEXACT = ("float", "bfloat", "complex")
_INTEGER_BITS = {"int8": 8, "uint8": 16, "int16": 16, "uint16": 32, "int32": 32}
"""Of the types that arrays are taken as."""


def _apply(name: str, operation: str, operands: dict[str, Any]) -> Tensor:
    """An operand that is no tracer is a literal."""
    trace = current_trace()
    tensors = {key: value for key, value in operands.items() if isinstance(value, Tracer)}
    try:
        shape = np.broadcast_shapes(*(tensor.shape for tensor in tensors.values()))
    except ValueError:
        shapes = " and ".join(f"{key!r} has shape {t.shape}" for key, t in tensors.items())
        raise ValueError(f"{name}: argument {shapes}, which do not broadcast") from None

    terms = {key: repr(value) for key, value in operands.items() if key not in tensors}
    for key, tensor in tensors.items():
        first = len(shape) - tensor.ndim
        axes = [axis for axis, size in enumerate(tensor.shape, first) if size == shape[axis]]
        if len(axes) < tensor.ndim:
            dense = trace.convert(tensor, DENSE) if tensor._type.is_sparse else tensor
            tensors[key] = reshaped(dense, tuple(shape[axis] for axis in axes))
        terms[key] = access(key, axes)
    value = f"{operation}({', '.join(terms[key] for key in operands)})"
    try:
        return trace.evaluate(f"{access('r', range(len(shape)))} = {value}", tensors)
    except ValueError as error:
        # The user wrote no expression, so its column and its text would only confuse.
        reason = str(error).splitlines()[0].partition(": ")[2]
        raise TypeError(f"{name}: argument {' or '.join(map(repr, operands))}: {reason}") from None


def _dtype_name(value: object) -> str:
    if isinstance(value, Tensor):
        return value._type.element.dtype_name
    return str(getattr(value, "dtype", "")).removeprefix("torch.")


def _literal(value: Any, other: object, operation: str) -> Any:
    """Within a trace a plain number is part of the program.

    Outside, each number would need a program of its own. So it is that only where it decides
    whether the result is sparse, or may not fit in the other operand's type.
    """
    if type(value) is int and abs(value) >= 2**63 and _dtype_name(other).startswith(_INEXACT):
        value = float(value)
    if type(value) is int and abs(value) < 2**63:
        overflows = value.bit_length() >= _INTEGER_BITS.get(_dtype_name(other), 64)
    elif type(value) is float and math.isfinite(value):
        overflows = False
    else:
        return value
    keeps_pattern = operation == "pow" or (value == 0 and operation in ("add", "sub", "max", "min"))
    return Fixed(type(value), value) if active.trace or overflows or keeps_pattern else value


def _named(function: Callable[..., Tensor], name: str) -> Primitive[..., Tensor]:
    function.__name__ = function.__qualname__ = name
    function.__doc__ = f"As `numpy.{name}`."
    return Primitive(function)


def _unary(name: str, operation: str = "") -> Callable[[object], Tensor]:
    return _named(lambda x: _apply(name, operation or name, {"x": x}), name)


def _binary(name: str, operation: str) -> Callable[[object, object], Tensor]:
    traced = _named(lambda a, b: _apply(name, operation, {"a": a, "b": b}), name)

    def function(a: object, b: object) -> Tensor:
        if type(a) is Tensor and type(b) is Tensor:
            return traced._of_pair(a, b)
        return traced(_literal(a, b, operation), _literal(b, a, operation))

    function.__name__, function.__doc__ = name, traced.__doc__
    return function


add = _binary("add", "add")
subtract = _binary("subtract", "sub")
multiply = _binary("multiply", "mul")
divide = _binary("divide", "div")
power = _binary("power", "pow")
maximum = _binary("maximum", "max")
minimum = _binary("minimum", "min")
bitwise_and = _binary("bitwise_and", "and")
bitwise_or = _binary("bitwise_or", "or")
bitwise_xor = _binary("bitwise_xor", "xor")
equal = _binary("equal", "eq")
not_equal = _binary("not_equal", "ne")
less = _binary("less", "lt")
less_equal = _binary("less_equal", "le")
greater = _binary("greater", "gt")
greater_equal = _binary("greater_equal", "ge")

negative = _unary("negative", "neg")
absolute = _unary("abs")
real = _unary("real")
conj = _unary("conj")
floor = _unary("floor")
ceil = _unary("ceil")
sqrt = _unary("sqrt")
exp = _unary("exp")
expm1 = _unary("expm1")
log = _unary("log")
log1p = _unary("log1p")
sin = _unary("sin")
cos = _unary("cos")
tanh = _unary("tanh")


@primitive()
def imag(x: Any) -> Tensor:
    """As `numpy.imag`."""
    if x.dtype.kind == "c":
        return _apply("imag", "imag", {"x": x})
    return multiply(astype(x, bool), False).astype(x.dtype)


@primitive()
def invert(x: Any) -> Tensor:
    """As `numpy.invert`."""
    if x._type.element == Element.I1:
        return equal(x, 0)
    return _apply("invert", "xor", {"x": x, "ones": -1})


_where = _named(
    lambda condition, a, b: _apply("where", "where", {"condition": condition, "a": a, "b": b}),
    "where",
)


def _is_plain_zero(value: Any) -> bool:
    return type(value) in (int, float) and value == 0 and math.copysign(1, value) > 0


def where(condition: object, a: object, b: object) -> Tensor:
    """As `numpy.where` with three arguments."""
    # A zero decides whether the result is sparse, so it is part of the program.
    a, b = (Fixed(type(x), x) if _is_plain_zero(x) else x for x in (a, b))
    return _where(condition, a, b)


def astype(x: object, dtype: npt.DTypeLike) -> Tensor:
    """The tensor with another element type. A complex one is not made real."""
    with Blame("astype: argument 'dtype'"):
        element = element_of(dtype)
    return _astype(x, element)


@primitive("element")
def _astype(x: Any, element: Element) -> Tensor:
    if x._type.element == element and not x.adapts:
        return current_trace().lift(x)
    return _apply("astype", element.cast, {"x": x})
