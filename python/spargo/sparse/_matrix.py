"""SciPy's older kind of sparse tensor: always a matrix, on which `*` is the product."""

import operator
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from .._core.tensor import Tensor
from .._core.types import Element
from .._core.views import copy
from .._ops import structure
from .._ops.arguments import home
from .._ops.keys import filled
from .._ops.steps import reshaped
from . import _methods
from ._diagonals import eye_array
from ._parts import in_format, is_scalar


class Matrix(Tensor):
    """Stands for a sparse array, to which it passes on all that it does not do differently."""

    __slots__ = ()
    _is_matrix = True
    _steps = ()

    def _derived(self, borrows: bool = True) -> Tensor:
        return copy(self._root)

    def _like(self, x: Tensor) -> Tensor:
        return as_matrix(x)

    def __mul__(self, other: Any) -> Any:
        return self.multiply(other) if is_scalar(other) else self.__matmul__(other)

    def __rmul__(self, other: Any) -> Any:
        return self.multiply(other) if is_scalar(other) else self.__rmatmul__(other)

    def __pow__(self, exponent: Any) -> Tensor:
        if self.shape[0] != self.shape[1] or operator.index(exponent) < 0:
            raise ValueError("** takes a square matrix and a count; power() is for each entry")
        if exponent == 0:
            return as_matrix(eye_array(self.shape[0], dtype=self.dtype, device=home(self)))
        if exponent == 1:
            return as_matrix(copy(self))
        half: Tensor = self ** (exponent // 2)
        return half @ half @ self if exponent % 2 else half @ half

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if ufunc is np.multiply and method == "__call__" and inputs[1] is self and not options:
            return self.__rmul__(inputs[0])  # It comes from `array * matrix`.
        return _wrapped(self._root.__array_ufunc__(ufunc, method, *inputs, **options))

    def __getitem__(self, key: Any) -> Tensor:
        part = self._root[key]
        if part.ndim == 1:
            is_column = isinstance(key, tuple) and len(key) == 2 and is_scalar(key[1])
            part = reshaped(part, (part.size, 1) if is_column else (1, part.size))
            if part._kind.is_sparse:
                part = in_format(part, structure.format_like(self, part.shape))
        result: Tensor = _wrapped(part)
        return result

    def __reduce__(self) -> Any:
        return as_matrix, (self._root,)

    def to_scipy(self) -> Any:
        array = self._root.to_scipy()
        return getattr(sys.modules["scipy.sparse"], f"{array.format}_matrix")(array)

    def getrow(self, i: int) -> Tensor:
        return self[i, :]

    def getcol(self, j: int) -> Tensor:
        return self[:, j]

    def getnnz(self, axis: int | None = None) -> Any:
        if axis is None:
            return self.nnz
        ones = filled(self, (self.nnz,), 1, Element.I64)
        return structure.with_values(self, ones).sum(axis)


def as_matrix(x: Tensor) -> Tensor:
    """The sparse tensor as one of SciPy's older class. A vector becomes a row."""
    if x._is_matrix:
        return x
    if x.ndim > 2:
        raise ValueError(f"a sparse matrix has two dimensions, but the shape is {x.shape}")
    matrix = object.__new__(Matrix)
    matrix._root = x if x.ndim == 2 else in_format(reshaped(x, (1, x.size)), "csr")
    return matrix


as_matrix.__module__ = "spargo.sparse"  # Pickles name it.


def _wrapped(result: Any) -> Any:
    return as_matrix(result) if isinstance(result, Tensor) and result._kind.is_sparse else result


def _method(name: str) -> Callable[..., Any]:
    def method(self: Matrix, *args: Any, **options: Any) -> Any:
        other = args[0] if name in _REFLECTED else None
        if isinstance(other, Tensor) and other._kind.is_sparse and not other._is_matrix:
            return NotImplemented  # The left operand decides the class.
        result = getattr(self._root, name)(*args, **options)
        if (
            name in _REDUCTIONS
            and (axis := options.get("axis", next(iter(args), None))) is not None
        ):
            return reshaped(result, (1, result.size) if axis % 2 == 0 else (result.size, 1))
        return self if result is self._root else _wrapped(result)

    return method


def _attribute(name: str) -> property:
    return property(
        lambda self: _wrapped(getattr(self._root, name)),
        lambda self, value: setattr(self._root, name, value),
    )


_OPERATORS = "add sub matmul truediv"
_REFLECTED = [f"__r{name}__" for name in _OPERATORS.split()]
_REDUCTIONS = ("sum", "mean", "max", "min", "nanmax", "nanmin", "argmax", "argmin")
_METHODS = "asformat astype conj conjugate copy dot reshape transpose"
_SPECIAL = f"{_OPERATORS} imul itruediv neg pos abs eq ne lt le gt ge setitem"

for _name in ("_handle", "_device", "_kind", "_shape", "_loan"):
    setattr(Matrix, _name, property(operator.attrgetter(f"_root.{_name}")))
for _name in ("T", "real", "imag", "nnz", "device", *_methods.ATTRIBUTES):
    setattr(Matrix, _name, _attribute(_name))
for _name in (*_METHODS.split(), *_methods.METHODS, *_REDUCTIONS, *_REFLECTED):
    setattr(Matrix, _name, _method(_name))
for _name in _SPECIAL.split():
    setattr(Matrix, f"__{_name}__", _method(f"__{_name}__"))
