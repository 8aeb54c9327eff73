"""Python's operators, and NumPy's ufuncs, as Spargo's functions."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Self

import numpy as np

# Those functions need the class Tensor, so they are looked up when called.
import spargo

if TYPE_CHECKING:
    from .tensor import Tensor

_UFUNC_NAMES = {"absolute": "abs", "conjugate": "conj"}


def _unary(name: str) -> Callable[[Any], Tensor]:
    return lambda self: getattr(spargo, name)(self)


def _binary(name: str) -> Callable[[Any, object], Tensor]:
    return lambda self, other: getattr(spargo, name)(self, other)


def _reflected(name: str) -> Callable[[Any, object], Tensor]:
    return lambda self, other: getattr(spargo, name)(other, self)


def _equality(name: str) -> Any:
    def compare(self: Any, other: object) -> Any:
        if other is None or isinstance(other, str):
            return NotImplemented
        return getattr(spargo, name)(self, other)

    return compare


class Operators:
    __slots__ = ()
    __array_priority__ = 1000.0

    def __matmul__(self, other: object) -> Tensor:
        return spargo.matmul._of_pair(self, other)

    def __pos__(self) -> Self:
        return self

    __rmatmul__ = _reflected("matmul")
    __add__, __radd__ = _binary("add"), _reflected("add")
    __sub__, __rsub__ = _binary("subtract"), _reflected("subtract")
    __mul__, __rmul__ = _binary("multiply"), _reflected("multiply")
    __truediv__, __rtruediv__ = _binary("divide"), _reflected("divide")
    __pow__, __rpow__ = _binary("power"), _reflected("power")
    __and__, __rand__ = _binary("bitwise_and"), _reflected("bitwise_and")
    __or__, __ror__ = _binary("bitwise_or"), _reflected("bitwise_or")
    __xor__, __rxor__ = _binary("bitwise_xor"), _reflected("bitwise_xor")
    __lt__, __le__ = _binary("less"), _binary("less_equal")
    __gt__, __ge__ = _binary("greater"), _binary("greater_equal")
    __eq__, __ne__ = _equality("equal"), _equality("not_equal")
    __neg__, __abs__, __invert__ = _unary("negative"), _unary("abs"), _unary("invert")

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        name = _UFUNC_NAMES.get(ufunc.__name__, ufunc.__name__)
        if method == "__call__" and not options and name in spargo.__all__:
            return getattr(spargo, name)(*inputs)
        if any(isinstance(out, Operators) for out in options.get("out", ())):
            raise TypeError(f"{ufunc.__name__}: argument 'out': a tensor cannot be written to")
        arrays = [np.asarray(x) if isinstance(x, Operators) else x for x in inputs]
        return getattr(ufunc, method)(*arrays, **options)
