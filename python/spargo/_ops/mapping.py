"""How an elementwise function is applied, with NumPy's broadcasting and type promotion.

A result is sparse where an operand's pattern bounds it, as for `abs(A)`, `A * x` and `A + B`.
"""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._core.apply import NUMBER_KINDS, apply, number, take
from .._core.source import Op
from .._core.tensor import Tensor
from .._core.types import DENSE, Element, Kind, Shape
from .arguments import common_element
from .formulas import FORMULAS, expand
from .numbers import COMPARISONS, argument_for, is_literal, keeps_zero, known_value, rounded
from .shapes import reshaped
from .storage import convert
from .structure import reshape_entries
from .terms import Term, at, compute, literal

_ZERO = literal(0)
_SEEN_THROUGH = ("positive", "signbit", "square")
"""The compiler finds by itself that these formulas leave an absent entry absent."""
_Axes = tuple[int, ...]


@functools.lru_cache(maxsize=4096)
def _op(
    function: str, terms: tuple[Term, ...], kinds: tuple[Kind, ...], rank: int, keeps_zeros: bool
) -> Op:
    """With `keeps_zeros`, absent entries give zero, which the compiler has to be told."""
    is_truth = function in COMPARISONS
    if function in FORMULAS:
        term = expand(function, list(terms), common_element(*kinds))
        is_truth = "truth" in FORMULAS[function].typing
    elif function == "pow" and terms[1] == literal(0.5):
        term = ("sqrt", ("mul", terms[0], literal(1.0)))  # As in NumPy, which shows at -inf.
    else:
        term = (function, *terms)
    sparse = [x for x in terms if x[0] == "at" and kinds[x[1]].is_sparse]  # type: ignore[call-overload]
    if keeps_zeros:
        stored: list[Term] = [("ne", x, _ZERO) for x in sparse]
        is_stored = functools.reduce(lambda a, b: ("or", a, b), stored)
        if is_truth or compute(term, range(rank)).result_for(kinds).element == Element.I1:
            term = ("and", is_stored, term)
        else:
            term = ("where", is_stored, term, _ZERO)
    if sparse and is_truth and function in FORMULAS:
        term = ("ne", term, _ZERO)  # A comparison stores only what is true.
    return compute(term, range(rank))


@functools.cache
def over_elements(function: str, *kinds: Kind) -> Op:
    """For operands of one shape, and scalars."""
    terms = tuple(at(place, range(kind.rank)) for place, kind in enumerate(kinds))
    return _op(function, terms, kinds, max(kind.rank for kind in kinds), False)


@functools.lru_cache(maxsize=4096)
def _layout(*shapes: Shape) -> tuple[Shape, list[_Axes]]:
    """The result's shape, and for each operand those of its dimensions that are not stretched."""
    rank = max(map(len, shapes))
    sizes = [[1] * (rank - len(own)) + list(own) for own in shapes]
    shape = tuple(next((n for n in column if n != 1), 1) for column in zip(*sizes, strict=True))
    if any(n not in (1, shape[axis]) for own in sizes for axis, n in enumerate(own)):
        raise ValueError
    return shape, [
        tuple(axis for axis, n in enumerate(own, rank - len(own)) if n == shape[axis])
        for own in shapes
    ]


def without_ones(x: Tensor, shape: Shape) -> Tensor:
    if x._kind.is_sparse and shape:
        return reshape_entries(x, shape)
    return reshaped(convert(x, DENSE), shape)


def is_sparse(value: object) -> bool:
    return isinstance(value, Tensor) and value._kind.is_sparse


def map_elements(
    name: str, function: str, names: Sequence[str], arguments: Sequence[Any]
) -> Tensor:
    """`function` is the compiler's or a formula, and `name` and `names` are for messages."""
    if function not in ("mul", "div") and any(map(is_sparse, arguments)):
        arguments = list(map(known_value, arguments))  # It may decide the result's format.
    values = take(name, names, arguments)
    shapes, partner, has_sparse = [], None, False
    for place, value in enumerate(values):
        if isinstance(value, Tensor):
            shapes.append(value._shape)
            has_sparse |= value._kind.is_sparse
            # A condition has no say in the result's type.
            if partner is None and not value._kind.adapts and (place or function != "where"):
                partner = value._kind
        else:
            shapes.append(())
    try:
        shape, all_axes = _layout(*shapes)
    except ValueError:
        pairs = [pair for pair in zip(names, shapes, strict=True) if pair[1]]
        have = " and ".join(f"{key!r} has shape {own}" for key, own in pairs)
        raise ValueError(f"{name}: argument {have}, which do not broadcast") from None

    operands: list[Tensor] = []
    terms: list[Term] = []
    try:
        for place, value in enumerate(values):
            axes = all_axes[place]
            if isinstance(value, Tensor):
                if len(axes) < len(value._shape):
                    value = without_ones(value, tuple([shape[axis] for axis in axes]))
            elif partner is not None and is_literal(function, place, value, partner, has_sparse):
                terms.append(literal(value))
                continue
            else:
                is_condition = function == "where" and place == 0
                value = number(argument_for(function, value, None if is_condition else partner))
            terms.append(("at", len(operands), *axes))
            operands.append(value)
        if partner is None and function not in FORMULAS:
            # As in NumPy, a function of Python's numbers has one of the default types.
            terms[-1] = (operands[-1]._kind.element.cast, terms[-1])
        kinds = tuple([x._kind for x in operands])
        keeps_zeros = has_sparse and _keeps_zeros(function, terms, values, arguments)
        return apply(_op(function, tuple(terms), kinds, len(shape), keeps_zeros), operands, shape)
    except TypeError as error:
        error.args = (f"{name}: argument {' or '.join(map(repr, names))}: {error}",)
        raise


def _keeps_zeros(
    function: str, terms: list[Term], values: list[Any], arguments: Sequence[Any]
) -> bool:
    """Whether absent entries give zero, thanks to a number or a formula that hides it."""
    kind = next(x._kind for x in values if is_sparse(x))
    numbers: list[Any] = []
    for value, argument, term in zip(values, arguments, terms, strict=True):
        if is_sparse(value) and len(term) > 2:
            numbers.append(None)
        elif isinstance(argument, np.generic):
            numbers.append(argument.item())
        elif type(argument) in NUMBER_KINDS and term[0] == "at":
            numbers.append(rounded(argument, kind))
        else:
            return False
    if function in FORMULAS and function not in _SEEN_THROUGH:
        with np.errstate(all="ignore"):
            zero = 0 if kind.is_whole else 0.0
            return bool(getattr(np, function)(*(zero if x is None else x for x in numbers)) == 0)
    if len(numbers) != 2 or numbers.count(None) != 1:
        return False
    is_first = numbers[1] is None
    return keeps_zero(function, numbers[not is_first], is_first)
