"""Elementwise functions, with NumPy's names and the options of its ufuncs."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np
import numpy.typing as npt

from .._core.apply import apply, apply_to_pair, take
from .._core.errors import Blame
from .._core.source import Op
from .._core.tensor import Tensor, method
from .._core.types import Kind, element_of
from .arguments import all_dense, can_hold, cast, deliver, dense, inexact, tensor
from .formulas import FORMULAS
from .mapping import is_sparse, map_elements, over_elements
from .numbers import plain_number
from .storage import copy, without_zeros

# fmt: off
__all__ = [
    "absolute", "add", "allclose", "angle", "arccos", "arccosh", "arcsin", "arcsinh", "arctan",
    "arctan2", "arctanh", "around", "array_equal", "bitwise_and", "bitwise_or", "bitwise_xor",
    "cbrt", "ceil", "clip", "conj", "copysign", "cos", "cosh", "deg2rad", "divide", "divmod",
    "equal", "exp", "exp2", "expm1", "fabs", "float_power", "floor", "floor_divide", "fmax", "fmin",
    "fmod", "greater", "greater_equal", "heaviside", "hypot", "invert", "isclose", "isfinite",
    "isinf", "isnan", "isneginf", "isposinf", "left_shift", "less", "less_equal", "log", "log10",
    "log1p", "log2", "logaddexp", "logical_and", "logical_not", "logical_or", "logical_xor",
    "maximum", "minimum", "multiply", "nan_to_num", "negative", "nextafter", "not_equal",
    "positive", "power", "rad2deg", "reciprocal", "remainder", "right_shift", "rint", "sign",
    "signbit", "sin", "sinh", "sqrt", "square", "subtract", "tan", "tanh", "trunc",
]
# fmt: on

_Dtype = npt.DTypeLike | None


class Unary(Protocol):
    def __call__(
        self, x: object, out: Any = None, *, where: object = True, dtype: _Dtype = None
    ) -> Tensor: ...


class Binary(Protocol):
    def __call__(
        self, a: object, b: object, out: Any = None, *, where: object = True, dtype: _Dtype = None
    ) -> Tensor: ...

    # ufuncs.py gives these to the functions that fold.
    at: Callable[..., None]
    reduce: Callable[..., Tensor]
    accumulate: Callable[..., Tensor]
    reduceat: Callable[..., Tensor]
    outer: Callable[..., Tensor]


FUNCTIONS: dict[str, tuple[Callable[..., Tensor], str]] = {}
"""By name: the function, and what an index expression or the table of formulas calls it."""


def _named(name: str, operation: str, function: Any) -> Any:
    function.__name__ = function.__qualname__ = name
    function.__doc__ = f"As `numpy.{name}`."
    function.__module__ = "spargo"
    FUNCTIONS[name] = method(function), operation
    return function


def _with_options(name: str, inputs: Sequence[Any], out: Any, mask: Any, dtype: _Dtype) -> Tensor:
    if dtype is not None:
        with Blame(f"{name}: argument 'dtype'"):
            element = element_of(dtype)
        inputs = [tensor(name, x) for x in take(name, "ab"[: len(inputs)], inputs)]
        # For a comparison, it names the result's type alone.
        inputs = [cast(x, element) if can_hold(element.dtype, x.dtype) else x for x in inputs]
    result = FUNCTIONS[name][0](*inputs)
    if dtype is not None and result._kind.element != element:
        raise TypeError(f"{name}: argument 'dtype': these operands give no {element.dtype_name}")
    if isinstance(out, tuple):
        (out,) = out
    if mask is not True:
        if out is not None and can_hold(out.dtype, result.dtype):
            result = cast(result, element_of(out.dtype))
        result = where(mask, result, False if out is None else out)
    return deliver(name, result, out, broadcasts=True)


def _unary(name: str, operation: str = "") -> Unary:
    operation = operation or name
    known: dict[Kind, Op] = {}

    def function(x: object, out: Any = None, *, where: Any = True, dtype: _Dtype = None) -> Tensor:
        if out is not None or where is not True or dtype is not None:
            return _with_options(name, [x], out, where, dtype)
        if not isinstance(x, Tensor):
            return map_elements(name, operation, ["x"], [x])
        if (op := known.get(x._kind)) is not None:
            return apply(op, (x,), x._shape)
        result = map_elements(name, operation, ["x"], [x])
        if not x._kind.adapts and not (x._kind.is_sparse and operation in FORMULAS):
            known[x._kind] = over_elements(operation, x._kind)
        return result

    named: Unary = _named(name, operation, function)
    return named


def _as_scipys_sum(total: Tensor, a: Any, b: Any) -> Tensor:
    """That of two sparse tensors stores no zero, so `(A - A.T).nnz` tells if A is symmetric."""
    if not total._kind.is_sparse or total.format.startswith(("bsr", "2:4")):
        return total
    return without_zeros(total, tidies=True) if np.ndim(a) and np.ndim(b) else total


def _binary(name: str, operation: str = "") -> Binary:
    operation = operation or name
    known: dict[tuple[Kind, Kind], Op] = {}
    is_sum = operation in ("add", "sub")

    def function(
        a: Any, b: Any, out: Any = None, *, where: Any = True, dtype: _Dtype = None
    ) -> Tensor:
        if out is not None or where is not True or dtype is not None:
            return _with_options(name, [a, b], out, where, dtype)
        left = a if isinstance(a, Tensor) and not a._kind.adapts else plain_number(operation, a, b)
        right = b if isinstance(b, Tensor) and not b._kind.adapts else plain_number(operation, b, a)
        if left is None or right is None:
            result = map_elements(name, operation, ["a", "b"], [a, b])
            return _as_scipys_sum(result, a, b) if is_sum else result
        one, other, kinds = left._shape, right._shape, (left._kind, right._kind)
        if (one == other or not one or not other) and (op := known.get(kinds)) is not None:
            made = apply_to_pair(op, left, right, one or other)
            if made is not None:
                return made
        result = map_elements(name, operation, ["a", "b"], [a, b])
        if is_sum and result._kind.is_sparse:
            return _as_scipys_sum(result, a, b)
        if operation not in FORMULAS or not (is_sparse(a) or is_sparse(b)):
            known[kinds] = over_elements(operation, *kinds)
        return result

    named: Binary = _named(name, operation, function)
    return named


add, subtract = _binary("add"), _binary("subtract", "sub")
multiply, divide = _binary("multiply", "mul"), _binary("divide", "div")
floor_divide, remainder, fmod = map(_binary, ("floor_divide", "remainder", "fmod"))
power = _binary("power", "pow")
maximum, minimum = _binary("maximum", "max"), _binary("minimum", "min")
fmax, fmin, heaviside, copysign = map(_binary, ("fmax", "fmin", "heaviside", "copysign"))
arctan2, hypot, logaddexp, nextafter = map(_binary, ("arctan2", "hypot", "logaddexp", "nextafter"))
bitwise_and, bitwise_or, bitwise_xor = (_binary(f"bitwise_{op}", op) for op in ("and", "or", "xor"))
logical_and, logical_or, logical_xor = (_binary(f"logical_{op}") for op in ("and", "or", "xor"))
left_shift, right_shift = map(_binary, ("left_shift", "right_shift"))
equal, not_equal = _binary("equal", "eq"), _binary("not_equal", "ne")
less, less_equal = _binary("less", "lt"), _binary("less_equal", "le")
greater, greater_equal = _binary("greater", "gt"), _binary("greater_equal", "ge")

negative = _unary("negative", "neg")
positive, absolute, fabs, sign = map(_unary, ("positive", "abs", "fabs", "sign"))
real, imag, conj = map(_unary, ("real", "imag", "conj"))
floor, ceil, trunc, rint = map(_unary, ("floor", "ceil", "trunc", "rint"))
square, sqrt, cbrt, reciprocal = map(_unary, ("square", "sqrt", "cbrt", "reciprocal"))
exp, exp2, expm1 = map(_unary, ("exp", "exp2", "expm1"))
log, log2, log10, log1p = map(_unary, ("log", "log2", "log10", "log1p"))
sin, cos, tan, sinh, cosh, tanh = map(_unary, ("sin", "cos", "tan", "sinh", "cosh", "tanh"))
arcsin, arccos, arctan = map(_unary, ("arcsin", "arccos", "arctan"))
arcsinh, arccosh, arctanh = map(_unary, ("arcsinh", "arccosh", "arctanh"))
deg2rad, rad2deg = map(_unary, ("deg2rad", "rad2deg"))
invert, logical_not = map(_unary, ("invert", "logical_not"))
isnan, isinf, isfinite, signbit = map(_unary, ("isnan", "isinf", "isfinite", "signbit"))


def where(condition: object, a: object, b: object) -> Tensor:
    """As `numpy.where` with three arguments."""
    return map_elements("where", "where", ["condition", "a", "b"], [condition, a, b])


def clip(
    x: object,
    a_min: Any = None,
    a_max: Any = None,
    out: Any = None,
    *,
    min: Any = None,
    max: Any = None,
) -> Tensor:
    if (a_min is not None or a_max is not None) and (min is not None or max is not None):
        raise TypeError("clip: give either 'a_min' and 'a_max', or 'min' and 'max'")
    low, high = (a_min, a_max) if min is None and max is None else (min, max)
    x = tensor("clip", x)
    if x.dtype.kind in "iu":  # A bound past the type's range bounds nothing.
        low = None if type(low) is int and low < np.iinfo(x.dtype).min else low
        high = None if type(high) is int and high > np.iinfo(x.dtype).max else high
    if low is None or high is None or any(map(is_sparse, (x, low, high))):
        x = copy(x) if low is None else maximum(x, low)
        return deliver("clip", x if high is None else minimum(x, high), out, broadcasts=True)
    result = map_elements("clip", "clip", ["x", "min", "max"], [x, low, high])
    return deliver("clip", result, out, broadcasts=True)


def around(x: object, decimals: int = 0, out: Any = None) -> Tensor:
    x = tensor("round", x)
    if x._kind.is_whole and decimals >= 0:
        return deliver("round", copy(x), out)
    scale = 10.0 ** abs(decimals)
    if decimals == 0:
        return rint(x, out)
    result = rint(x * scale) / scale if decimals > 0 else rint(x / scale) * scale
    return deliver("round", cast(result, x._kind.element), out)


def angle(z: object, deg: bool = False) -> Tensor:
    z = tensor("angle", z, "z")
    radians = arctan2(imag(z), real(z))
    return rad2deg(radians) if deg else radians


def nan_to_num(
    x: object,
    copy: bool = True,
    nan: float = 0.0,
    posinf: float | None = None,
    neginf: float | None = None,
) -> Tensor:
    x = tensor("nan_to_num", x)
    out = None if copy else x
    if x._kind.is_whole:
        return x.astype(x.dtype, copy=copy)
    if x.dtype.kind == "c":
        re, im = (nan_to_num(part, True, nan, posinf, neginf) for part in (real(x), imag(x)))
        return deliver("nan_to_num", re + 1j * im, out)
    most = float.fromhex("0x1.fep127") if x.dtype.kind == "V" else float(np.finfo(x.dtype).max)
    result = where(x == np.inf, most if posinf is None else posinf, where(isnan(x), nan, x))
    result = where(x == -np.inf, -most if neginf is None else neginf, result)
    return deliver("nan_to_num", result, out)


def isclose(a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8, equal_nan: bool = False) -> Tensor:
    names = ["a", "b", "rtol", "atol"]
    a, b = (
        dense("isclose", x, name) if isinstance(x, Tensor) and not x._kind.adapts else x
        for name, x in zip("ab", take("isclose", "ab", [a, b]), strict=True)
    )
    if isinstance(b, Tensor):
        b = cast(b, inexact(b._kind.element))
    close = map_elements("isclose", "isclose", names, [a, b, rtol, atol * 1.0])
    return close | (isnan(a) & isnan(b)) if equal_nan else close


def allclose(a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8, equal_nan: bool = False) -> bool:
    return bool(isclose(a, b, rtol, atol, equal_nan).all())


def array_equal(a: object, b: object, equal_nan: bool = False) -> bool:
    one, other = all_dense("array_equal", a=a, b=b)
    if one.shape != other.shape:
        return False
    return bool(((one == other) | (isnan(one) & isnan(other)) if equal_nan else one == other).all())


def divmod(a: object, b: object) -> tuple[Tensor, Tensor]:
    return floor_divide(a, b), remainder(a, b)


def float_power(a: object, b: object) -> Tensor:
    base = tensor("float_power", a, "a")
    return power(base.astype(np.result_type(base.dtype, np.float64), copy=False), b)


def isposinf(x: object) -> Tensor:
    return greater_equal(x, np.inf)


def isneginf(x: object) -> Tensor:
    return less_equal(x, -np.inf)
