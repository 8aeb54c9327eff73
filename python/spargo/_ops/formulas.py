"""NumPy's elementwise functions that the compiler has no op for, in terms of those that it has."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from .._core.types import Element
from .terms import Term, literal


class Value:
    """A term, with operators that make more terms."""

    def __init__(self, term: Term, width: int = 0) -> None:
        self.term = term
        self.width = width
        """The bits of an operand's type."""

    @staticmethod
    def _operators(name: str) -> tuple[Any, Any]:
        return lambda a, b: getattr(f, name)(a, b), lambda a, b: getattr(f, name)(b, a)

    __add__, __radd__ = _operators("add")
    __sub__, __rsub__ = _operators("sub")
    __mul__, __rmul__ = _operators("mul")
    __truediv__, __rtruediv__ = _operators("div")
    __and__, __or__, __xor__ = (_operators("and")[0], _operators("or")[0], _operators("xor")[0])
    __lt__, __gt__ = _operators("lt")
    __le__, __ge__ = _operators("le")
    __eq__, __ne__ = _operators("eq")[0], _operators("ne")[0]

    def __neg__(self) -> Any:
        return f.neg(self)


class _Functions:
    """`f.sqrt(x)` is the compiler's function of that name, and `f.raw_div` its "raw.div"."""

    def __getattr__(self, name: str) -> Callable[..., Any]:
        def call(*operands: Value | float) -> Value:
            terms = (x.term if isinstance(x, Value) else literal(x) for x in operands)
            return Value((name.replace("_", "."), *terms))

        return call


f = _Functions()
_INFINITY = f.div(1.0, 0.0)


def _divide_integers(a: Any, b: Any) -> tuple[Any, Any]:
    """As in NumPy, a division by zero gives zero."""
    divisor = f.where(b == 0, 1, b)
    quotient, rest = f.raw_div(a, divisor), f.raw_rem(a, divisor)
    went_up = (rest != 0) & ((rest < 0) ^ (b < 0))
    return f.where(b == 0, 0, quotient - went_up), f.where(went_up, rest + b, rest)


def _divide_reals(a: Any, b: Any) -> tuple[Any, Any]:
    """The remainder is exact, so the quotient is found from it."""
    rest = f.raw_rem(a, b)
    went_up = (rest != 0) & ((rest < 0) ^ (b < 0))
    quotient = f.rint((a - rest) / b) - went_up
    quotient = f.where(b == 0, a / b, f.where(quotient == 0, f.copysign(quotient, a / b), quotient))
    return quotient, f.where(went_up, rest + b, f.where(rest == 0, f.copysign(rest, b), rest))


def _can_shift(x: Any, count: Any) -> Any:
    return (count >= 0) & (count < x.width)


def _next_after(x: Any, toward: Any) -> Any:
    bits = f.raw_bits(f.abs(x))
    moves_out = (x == 0) | ((x < toward) ^ (x < 0))
    size = f.raw_bits(f.where(moves_out, bits + 1, bits - 1))
    moved = f.where(x == toward, toward, f.copysign(size, f.where(x == 0, toward, x)))
    return f.where((x != x) | (toward != toward), x + toward, moved)


def _log_add_exp(a: Any, b: Any) -> Any:
    return f.where(a == b, a + math.log(2), f.max(a, b) + f.log1p(f.exp(-f.abs(a - b))))


def _times_i(z: Any) -> Any:
    return f.raw_pair(-f.imag(z), f.real(z))


def _over_i(z: Any) -> Any:
    return f.raw_pair(f.imag(z), -f.real(z))


def _each_part(z: Any, function: Callable[[Any], Any]) -> Any:
    return f.raw_pair(function(f.real(z)), function(f.imag(z)))


def _root_of(z: Any, plus: int) -> Any:
    """Leaves the imaginary part alone, as the sign of its zero picks the side of a branch cut."""
    return f.sqrt(f.raw_pair(f.real(z) + plus, f.imag(z)))


def _arcsin(z: Any) -> Any:
    below, above = _root_of(-z, 1), _root_of(z, 1)
    height = f.asinh(f.imag(f.conj(below) * above))
    return f.raw_pair(f.atan2(f.real(z), f.real(below * above)), height)


def _arccos(z: Any) -> Any:
    below, above = _root_of(-z, 1), _root_of(z, 1)
    height = f.asinh(f.imag(f.conj(above) * below))
    return f.raw_pair(2 * f.atan2(f.real(below), f.real(above)), height)


def _arccosh(z: Any) -> Any:
    below, above = _root_of(z, -1), _root_of(z, 1)
    length = f.asinh(f.real(f.conj(below) * above))
    return f.raw_pair(length, 2 * f.atan2(f.imag(below), f.real(above)))


def _arctanh(z: Any) -> Any:
    return _each_part(f.log1p(z) - f.log1p(-z), lambda part: part / 2)


def _logarithm(base: int) -> Callable[[Any], Any]:
    return lambda z: _each_part(f.log(z), lambda part: part / math.log(base))


def _never(x: Any) -> Any:
    """False, in a way that still reads the operand, whose entries a sparse result is made from."""
    return f.i1(x) > 1


def _is_infinite(x: Any) -> Any:
    return f.abs(x) == _INFINITY


def _is_close(a: Any, b: Any, rtol: Any, atol: Any) -> Any:
    return (f.abs(a - b) <= f.real(atol) + f.real(rtol) * f.abs(b)) & (b - b == 0) | (a == b)


class Formula(NamedTuple):
    typing: Literal["same", "counted", "inexact", "truth", "inexact truth"]
    """Operands get their common type. If "counted", bool is int8; if "inexact", it is a real."""
    cases: dict[str, Callable[..., Any]]
    """By NumPy's letters for the kinds of that type."""


def _inexact(real: Callable[..., Any], complex: Callable[..., Any] | None = None) -> Formula:
    return Formula("inexact", {"f": real} | ({"c": complex} if complex else {}))


def _counted(whole: Callable[..., Any], real: Callable[..., Any] | None = None) -> Formula:
    return Formula("counted", {"iu": whole} | ({"f": real} if real else {}))


def _truth(any_kind: Callable[..., Any]) -> Formula:
    return Formula("truth", {"biufc": any_kind})


FORMULAS = {
    "sinh": _inexact(f.sinh, lambda z: _over_i(f.sin(_times_i(z)))),
    "cosh": _inexact(f.cosh, lambda z: f.cos(_times_i(z))),
    "arcsin": _inexact(f.asin, _arcsin),
    "arccos": _inexact(f.acos, _arccos),
    "arctan": _inexact(f.atan, lambda z: _over_i(_arctanh(_times_i(z)))),
    "arcsinh": _inexact(f.asinh, lambda z: _times_i(_arcsin(_over_i(z)))),
    "arccosh": _inexact(f.acosh, _arccosh),
    "arctanh": _inexact(f.atanh, _arctanh),
    "exp2": _inexact(f.exp2, lambda z: f.exp(_each_part(z, lambda part: part * math.log(2)))),
    "log2": _inexact(f.log2, _logarithm(2)),
    "log10": _inexact(f.log10, _logarithm(10)),
    "rint": _inexact(f.rint, lambda z: _each_part(z, f.rint)),
    "fabs": _inexact(f.abs),
    "deg2rad": _inexact(lambda x: x * (math.pi / 180)),
    "rad2deg": _inexact(lambda x: x * (180 / math.pi)),
    "arctan2": _inexact(f.atan2),
    "copysign": _inexact(f.copysign),
    "hypot": _inexact(lambda a, b: f.abs(f.raw_pair(a, b))),
    "logaddexp": _inexact(_log_add_exp),
    "nextafter": _inexact(_next_after),
    "heaviside": _inexact(lambda x, y: f.where(x == 0, y, f.where(x != x, x, x > 0))),
    "positive": Formula("same", {"iufc": lambda x: x}),
    "invert": Formula("same", {"b": lambda x: x == 0, "iu": lambda x: -x - 1}),
    "imag": Formula("same", {"biuf": lambda x: f.where(_never(x), x, f.i1(0)), "c": f.imag}),
    "sign": Formula(
        "same",
        {
            "u": lambda x: f.min(x, 1),
            "i": lambda x: f.max(f.min(x, 1), -1),
            "f": lambda x: f.where(x > 0, 1, f.where(x < 0, -1, f.abs(x))),
            "c": lambda z: f.where(z == 0, 0, _each_part(z, lambda part: part / f.abs(z))),
        },
    ),
    "fmax": Formula("same", {"biuf": lambda a, b: f.where((a > b) | (b != b), a, b)}),
    "fmin": Formula("same", {"biuf": lambda a, b: f.where((a < b) | (b != b), a, b)}),
    "clip": Formula("same", {"biuf": lambda x, low, high: f.min(f.max(x, low), high)}),
    "square": Formula("counted", {"iufc": lambda x: x * x}),
    "reciprocal": Formula(
        "counted", {"iu": lambda x: f.where(f.abs(x) == 1, x, 0), "fc": lambda x: 1 / x}
    ),
    "floor_divide": _counted(
        lambda a, b: _divide_integers(a, b)[0], lambda a, b: _divide_reals(a, b)[0]
    ),
    "remainder": _counted(
        lambda a, b: _divide_integers(a, b)[1], lambda a, b: _divide_reals(a, b)[1]
    ),
    "fmod": _counted(lambda a, b: f.raw_rem(a, f.where(b == 0, 1, b)), f.raw_rem),
    "left_shift": _counted(lambda x, n: f.where(_can_shift(x, n), f.raw_shl(x, n), 0)),
    "right_shift": _counted(
        lambda x, n: f.where(_can_shift(x, n), f.raw_shr(x, n), f.raw_shr(f.min(x, 0), x.width - 1))
    ),
    "isnan": Formula("truth", {"biu": _never, "fc": lambda x: x != x}),
    "isfinite": Formula("truth", {"biu": lambda x: x == x, "fc": lambda x: x - x == 0}),
    "isinf": Formula(
        "truth",
        {
            "biu": _never,
            "f": _is_infinite,
            "c": lambda z: _is_infinite(f.real(z)) | _is_infinite(f.imag(z)),
        },
    ),
    "signbit": Formula(
        "truth", {"bu": _never, "i": lambda x: x < 0, "f": lambda x: f.raw_bits(x) < 0}
    ),
    "logical_not": _truth(lambda x: x == 0),
    "logical_and": _truth(lambda a, b: f.i1(a) & f.i1(b)),
    "logical_or": _truth(lambda a, b: f.i1(a) | f.i1(b)),
    "logical_xor": _truth(lambda a, b: f.i1(a) ^ f.i1(b)),
    "isclose": Formula("inexact truth", {"fc": _is_close}),
}
_NARROWEST_REAL = {1: Element.F16, 2: Element.F32}


def expand(name: str, terms: list[Term], element: Element) -> Term:
    """The function of terms whose common type is `element`."""
    typing, cases = FORMULAS[name]
    if typing == "counted" and element == Element.I1:
        element = Element.I8
    elif "inexact" in typing and element.is_whole:
        element = _NARROWEST_REAL.get(element.dtype.itemsize, Element.F64)
    # Half-width results are rounded once. A number's neighbour is one in its own type.
    working = Element.F32 if element.is_half and name != "nextafter" else element
    case = next((case for kinds, case in cases.items() if working.dtype.kind in kinds), None)
    if case is None:
        raise TypeError(f"{name} is not defined for {element.dtype_name}")
    width = 8 * working.dtype.itemsize
    term: Term = case(*(Value((working.cast, (element.cast, x)), width) for x in terms)).term
    return term if working == element or "truth" in typing else (element.cast, term)
