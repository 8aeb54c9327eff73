"""Elementwise functions, with NumPy's names, broadcasting and type promotion.

A result is sparse where an operand's pattern bounds it, as for `abs(A)`, `A * x` and `A + B`.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .._core.apply import NUMBER_KINDS, apply, apply_to_pair, number, take, take_tensors
from .._core.errors import Blame
from .._core.source import Op
from .._core.tensor import Tensor, method
from .._core.types import DENSE, Element, Shape
from .numbers import (
    COMPARISONS,
    argument_for,
    is_literal,
    keeps_zero,
    known_value,
    plain_number,
    rounded,
)
from .shapes import reshaped
from .storage import convert
from .terms import Term, at, compute, literal

Unary = Callable[[object], Tensor]
Binary = Callable[[object, object], Tensor]

_ZERO = literal(0)

FUNCTIONS: dict[str, tuple[Callable[..., Tensor], str]] = {}
"""By name: the function, and what an index expression calls it."""


@functools.cache
def over_elements(function: str, *ranks: int) -> Op:
    """For operands of one shape, and scalars."""
    terms = (at(place, range(rank)) for place, rank in enumerate(ranks))
    return compute((function, *terms), range(max(ranks)))


def _common_shape(name: str, names: Sequence[str], operands: Sequence[Any]) -> Shape:
    shapes = {x._shape for x in operands if isinstance(x, Tensor) and x._shape}
    if len(shapes) < 2:
        return next(iter(shapes), ())
    try:
        return np.broadcast_shapes(*shapes)
    except ValueError:
        pairs = [pair for pair in zip(names, operands, strict=True) if isinstance(pair[1], Tensor)]
        have = " and ".join(f"{key!r} has shape {tensor.shape}" for key, tensor in pairs)
        raise ValueError(f"{name}: argument {have}, which do not broadcast") from None


def _broadcast(tensor: Tensor, shape: Shape) -> tuple[Tensor, Sequence[int]]:
    """The tensor without the dimensions that are stretched, and the result's that it has."""
    first = len(shape) - tensor.ndim
    if tensor._shape == shape[first:]:
        return tensor, range(first, len(shape))
    axes = [axis for axis, size in enumerate(tensor._shape, first) if size == shape[axis]]
    return reshaped(convert(tensor, DENSE), tuple(shape[axis] for axis in axes)), axes


def _apply(name: str, function: str, names: Sequence[str], arguments: Sequence[Any]) -> Tensor:
    if function not in ("mul", "div") and any(map(_is_sparse, arguments)):
        arguments = list(map(known_value, arguments))  # It may decide the result's format.
    values = take(name, names, arguments)
    shape = _common_shape(name, names, values)
    # A condition has no say in the result's type.
    typed = values[1:] if function == "where" else values
    partner = next((x for x in typed if isinstance(x, Tensor) and not x._kind.adapts), None)
    has_sparse = any(map(_is_sparse, values))
    operands: list[Tensor] = []
    terms: list[Term] = []
    try:
        for place, value in enumerate(values):
            if isinstance(value, Tensor):
                value, axes = _broadcast(value, shape)
            elif partner is not None and is_literal(
                function, place, value, partner._kind, has_sparse
            ):
                terms.append(literal(value))
                continue
            else:
                is_condition = function == "where" and place == 0
                kind = None if is_condition or partner is None else partner._kind
                value, axes = number(argument_for(function, value, kind)), ()
            terms.append(at(len(operands), axes))
            operands.append(value)
        if partner is None:
            # As in NumPy, a function of Python's numbers has one of the default types.
            terms[-1] = (operands[-1]._kind.element.cast, terms[-1])
        term = _term(function, terms, values, arguments)
        return apply(compute(term, range(len(shape))), operands, shape)
    except TypeError as error:
        error.args = (f"{name}: argument {' or '.join(map(repr, names))}: {error}",)
        raise


def _term(function: str, terms: list[Term], values: list[Any], arguments: Sequence[Any]) -> Term:
    if function == "pow" and terms[1] == literal(0.5):
        return ("sqrt", ("mul", terms[0], literal(1.0)))  # As in NumPy, which shows at -inf.
    term = (function, *terms)
    for place, value in enumerate(arguments[::-1]):
        if len(terms) != 2 or terms[1 - place][0] != "at" or not _is_sparse(values[place]):
            continue
        if isinstance(value, np.generic):
            value = value.item()
        elif type(value) in NUMBER_KINDS:
            value = rounded(value, values[place]._kind)
        else:
            continue
        if keeps_zero(function, value, is_first=place == 1):
            # The compiler cannot see the number, so it is told that absent entries stay so.
            is_stored = ("ne", terms[place], _ZERO)
            of_booleans = type(value) is bool and values[place]._kind.element == Element.I1
            if function in COMPARISONS or of_booleans:
                return ("and", is_stored, term)
            return ("where", is_stored, term, _ZERO)
    return term


def _is_sparse(value: object) -> bool:
    return isinstance(value, Tensor) and value._kind.is_sparse


def _named(name: str, operation: str, function: Any) -> Any:
    function.__name__ = function.__qualname__ = name
    function.__doc__ = f"As `numpy.{name}`."
    function.__module__ = "spargo"
    FUNCTIONS[name] = method(function), operation
    return function


def _unary(name: str, operation: str = "") -> Unary:
    operation = operation or name

    def function(x: object) -> Tensor:
        if isinstance(x, Tensor) and x._shape:
            op = over_elements(operation, len(x._shape))
            if (x._kind,) in op.results:
                return apply(op, (x,), x._shape)
        return _apply(name, operation, ["x"], [x])

    named: Unary = _named(name, operation, function)
    return named


def _binary(name: str, operation: str) -> Binary:
    def function(a: Any, b: Any) -> Tensor:
        left = a if isinstance(a, Tensor) and not a._kind.adapts else plain_number(operation, a, b)
        right = b if isinstance(b, Tensor) and not b._kind.adapts else plain_number(operation, b, a)
        if left is not None and right is not None:
            one, other = left._shape, right._shape
            if one == other or not one or not other:
                op = over_elements(operation, len(one), len(other))
                if (result := apply_to_pair(op, left, right, one or other)) is not None:
                    return result
        return _apply(name, operation, ["a", "b"], [a, b])

    named: Binary = _named(name, operation, function)
    return named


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


def _map(tensor: Tensor, term: Callable[[Term], Term]) -> Tensor:
    axes = range(tensor.ndim)
    return apply(compute(term(at(0, axes)), axes), [tensor], tensor.shape)


def _imag(x: object) -> Tensor:
    (tensor,) = take_tensors("imag", ["x"], [x])
    if tensor.dtype.kind == "c":
        return _map(tensor, lambda element: ("imag", element))
    cast = tensor._kind.element.cast
    return _map(tensor, lambda element: (cast, ("gt", ("i1", element), literal(1))))


def _invert(x: object) -> Tensor:
    (tensor,) = take_tensors("invert", ["x"], [x])
    if tensor._kind.element == Element.I1:
        return _map(tensor, lambda element: ("eq", element, _ZERO))
    ones = ("neg", (tensor._kind.element.cast, literal(1)))
    with Blame("invert: argument 'x'"):
        return _map(tensor, lambda element: ("xor", element, ones))


imag: Unary = _named("imag", "", _imag)
invert: Unary = _named("invert", "", _invert)


def where(condition: object, a: object, b: object) -> Tensor:
    """As `numpy.where` with three arguments."""
    return _apply("where", "where", ["condition", "a", "b"], [condition, a, b])
