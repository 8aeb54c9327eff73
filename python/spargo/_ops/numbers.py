"""How one of Python's numbers meets a tensor in an elementwise function.

It is an argument of the program, so a new value compiles nothing. But a program does depend on
whether the number keeps a sparse operand's zeros, and on a few values that have faster code.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from .._core.apply import NUMBER_KINDS
from .._core.errors import DoesNotFit
from .._core.tensor import Tensor, tensor_of
from .._core.trace import active
from .._core.types import Element, Kind

COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")
}
_HIGHEST_COMPLEX_PRODUCT = 99
_VANISHING = {Element.F16: 2.0**-25, Element.BF16: 2.0**-134, Element.F32: 2.0**-150}
_VANISHING[Element.C32] = _VANISHING[Element.F32]
_RANGES = {
    element: range(np.iinfo(element.dtype).min, np.iinfo(element.dtype).max + 1)
    for element in Element
    if element.dtype.kind in "iu"
}
_RANGES[Element.I1] = _RANGES[Element.I64]


def plain_number(function: str, value: Any, partner: object) -> Tensor | None:
    """The value as an operand, in the common case that none of the rules below bears on it."""
    if type(value) is not float and (type(value) is not int or abs(value) > 2**53):
        return None
    if not isinstance(partner, Tensor) or (kind := partner._kind).adapts or function == "pow":
        return None
    if kind.is_sparse and function not in ("mul", "div"):
        return None
    if function == "max" and active.trace is not None:
        return None
    if kind.is_whole and type(value) is int and function != "div":
        fits = value in _RANGES[kind.element]
        return tensor_of(value, NUMBER_KINDS[int], (), None) if fits else None
    return tensor_of(float(value), NUMBER_KINDS[float], (), None)


def known_value(value: Any) -> Any:
    """The Python number that a tensor stands for, unless only a running loop will know it."""
    if not isinstance(value, Tensor) or not value._kind.adapts:
        return value
    return value if active.trace is not None and active.trace.is_nested else value.item()


def is_literal(function: str, place: int, value: Any, partner: Kind, has_sparse: bool) -> bool:
    if type(value) not in (int, float):
        return False
    if function == "pow":
        if place == 1 and partner.element.dtype.kind == "c" and type(value) is int:
            return 0 < value <= _HIGHEST_COMPLEX_PRODUCT
        return place == 1 and value in (2, 0.5)
    if value != 0 or math.copysign(1, value) < 0:
        return False
    if function == "where":
        return has_sparse
    # A relu may become a product's epilogue.
    return function == "max" and not has_sparse and active.trace is not None


def argument_for(function: str, value: Any, partner: Kind | None) -> Any:
    """The number as the program takes it, beside a tensor of this kind."""
    if partner is None or type(value) is not int:
        return value
    if not partner.is_whole or function == "div":
        return float(value)
    if function in COMPARISONS:
        return value if -(2**63) <= value < 2**64 else math.inf * (1 if value > 0 else -1)
    if value not in _RANGES[partner.element]:
        raise DoesNotFit(f"{value} does not fit in {partner.element.cast}")
    return value


def rounded(value: Any, partner: Kind) -> Any:
    """Zero for a number that is too small for the partner's type."""
    return type(value)(0) if abs(value) <= _VANISHING.get(partner.element, 0) else value


def keeps_zero(function: str, number: Any, is_first: bool) -> bool:
    """Whether the function of this number and a zero is zero, though not for every number."""
    left, right = (number, 0) if is_first else (0, number)
    if function in ("add", "sub", "or", "xor"):
        return bool(number == 0)
    if function == "pow":
        return not is_first and type(number) is not bool and number.real > 0
    if type(number) is complex and function not in ("eq", "ne"):
        return False
    if function in COMPARISONS:
        return not COMPARISONS[function](left, right)
    return bool((function == "max" and number <= 0) or (function == "min" and number >= 0))
