"""Matrices that are known by what they do to a vector."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import numpy.typing as npt

from ..._core.errors import Blame
from ..._core.foreign import is_array
from ..._core.tensor import Tensor
from ..._core.views import copy
from ..._ops.arguments import sizes_of
from ..._ops.joining import stack
from ..._ops.shapes import zeros
from .._parts import is_scalar
from ._arguments import Dtype, conj, dense, device_among, on_device

Function = Callable[[Any], Any]


class LinearOperator:
    """`LinearOperator(shape, matvec, rmatvec=None, matmat=None, dtype=None, rmatmat=None)`.

    As in SciPy, a subclass may instead define `_matvec` or `_matmat`, and `_rmatvec` or `_adjoint`.
    The functions get tensors, and may return any kind of array.
    """

    ndim = 2
    __array_ufunc__ = None
    _is_recordable = False
    """Whether a solver may record its ops once, instead of calling it at every step."""
    _home: str | None = None
    """The device of what it holds."""

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        return super().__new__(_OfFunctions if cls is LinearOperator else cls)

    def __init__(self, dtype: npt.DTypeLike | None, shape: tuple[int, ...]) -> None:
        if len(shape := tuple(shape)) != 2 or not all(
            isinstance(size, int | np.integer) and size >= 0 for size in shape
        ):
            raise ValueError(f"LinearOperator: {shape} is not the shape of a matrix")
        self.dtype: Dtype | None = None if dtype is None else np.dtype(dtype)
        self.shape = sizes_of(shape)

    def _overrides(self, name: str) -> bool:
        return getattr(type(self), name) is not getattr(LinearOperator, name)

    def _matvec(self, x: Tensor) -> Any:
        if not self._overrides("_matmat"):
            raise NotImplementedError("a LinearOperator must define _matvec or _matmat")
        return self.matmat(x[:, None])

    def _matmat(self, X: Tensor) -> Any:
        return _by_columns(self.matvec, X)

    def _rmatvec(self, x: Tensor) -> Any:
        if self._overrides("_adjoint"):
            return self.H.matvec(x)
        if not self._overrides("_rmatmat"):
            raise NotImplementedError("this LinearOperator has no rmatvec")
        return self.rmatmat(x[:, None])

    def _rmatmat(self, X: Tensor) -> Any:
        return self.H.matmat(X) if self._overrides("_adjoint") else _by_columns(self.rmatvec, X)

    def _adjoint(self) -> LinearOperator:
        return _Composed(self.shape[::-1], self.dtype, self._times_adjoint, self._times, self)

    def _transpose(self) -> LinearOperator:
        return _Composed(
            self.shape[::-1],
            self.dtype,
            lambda x: conj(self._times_adjoint(conj(x))),
            lambda x: conj(self._times(conj(x))),
            self,
        )

    def _apply(self, name: str, given: object) -> Tensor:
        rows, columns = self.shape[::-1] if name.startswith("r") else self.shape
        x = dense(name, "x", given, self._home)
        is_vector = name.endswith("vec")
        if x.shape not in (((columns,), (columns, 1)) if is_vector else ((columns, x.shape[-1]),)):
            raise ValueError(f"{name}: an operator of shape {self.shape} cannot take {x.shape}")
        shape = (rows, *x.shape[1:])
        operand = x.reshape(columns) if is_vector and x.ndim == 2 else x
        function = getattr(self, "_" + name)
        y = function(operand) if self._is_recordable else self._call_any(name, function, operand)
        if y.shape != shape and (not is_vector or y.size != rows):
            raise ValueError(f"{name}: the result must have the shape {shape}, but has {y.shape}")
        result: Tensor = y if y.shape == shape else y.reshape(shape)
        return result

    def _call_any(self, name: str, function: Function, x: Tensor) -> Tensor:
        """The function may write to its argument or reuse its result, and may insist on NumPy."""
        on_host: dict[str, bool] = vars(self).setdefault("_on_host", {})
        try:
            y = function(x.numpy() if on_host.get(name) else copy(x))
        except (TypeError, AttributeError):
            if name in on_host:
                raise
            y, on_host[name] = function(x.numpy()), True
        on_host.setdefault(name, False)
        with Blame(f"the result of {name}"):
            result = on_device(y, x.device)
        return result.asformat("dense") if result._kind.is_sparse else copy(result)

    def matvec(self, x: object) -> Tensor:
        return self._apply("matvec", x)

    def rmatvec(self, x: object) -> Tensor:
        return self._apply("rmatvec", x)

    def matmat(self, X: object) -> Tensor:
        return self._apply("matmat", X)

    def rmatmat(self, X: object) -> Tensor:
        return self._apply("rmatmat", X)

    def _times(self, x: Tensor) -> Tensor:
        return self.matvec(x) if x.shape[1:] in ((), (1,)) else self.matmat(x)

    def _times_adjoint(self, x: Tensor) -> Tensor:
        return self.rmatvec(x) if x.shape[1:] in ((), (1,)) else self.rmatmat(x)

    def adjoint(self) -> LinearOperator:
        return self._adjoint()

    def transpose(self) -> LinearOperator:
        return self._transpose()

    H, T = property(adjoint), property(transpose)

    def dot(self, x: Any) -> Any:
        """With an array, an array. With an operator or a number, an operator."""
        if isinstance(x, LinearOperator):
            if self.shape[1] != x.shape[0]:
                raise ValueError(f"operators of shapes {self.shape} and {x.shape} have no product")
            return _Composed(
                (self.shape[0], x.shape[1]),
                _common_dtype(self.dtype, x.dtype),
                lambda v: self._times(x._times(v)),
                lambda v: x._times_adjoint(self._times_adjoint(v)),
                self,
                x,
            )
        if not is_scalar(x):
            return self._times(dense("dot", "x", x, self._home))
        factor = x.item() if hasattr(x, "item") else x
        return _Composed(
            self.shape,
            _common_dtype(self.dtype, factor),
            lambda v: factor * self._times(v),
            lambda v: factor.conjugate() * self._times_adjoint(v),
            self,
        )

    __call__ = __mul__ = dot

    def __matmul__(self, x: Any) -> Any:
        if is_scalar(x):
            raise ValueError("@ takes no number; use *")
        return self.dot(x)

    def __rmul__(self, x: Any) -> Any:
        return self.dot(x) if is_scalar(x) else self.T.dot(dense("dot", "x", x, self._home).T).T

    def __rmatmul__(self, x: Any) -> Any:
        return self @ x if is_scalar(x) else x * self

    def __truediv__(self, x: Any) -> Any:
        return self.dot(1 / x) if is_scalar(x) else NotImplemented

    def __neg__(self) -> Any:
        return self.dot(-1)

    def __add__(self, other: object) -> Any:
        if not isinstance(other, LinearOperator):
            return NotImplemented
        if self.shape != other.shape:
            raise ValueError(f"operators of shapes {self.shape} and {other.shape} have no sum")
        return _Composed(
            self.shape,
            _common_dtype(self.dtype, other.dtype),
            lambda v: self._times(v) + other._times(v),
            lambda v: self._times_adjoint(v) + other._times_adjoint(v),
            self,
            other,
        )

    def __sub__(self, other: object) -> Any:
        return self + -other if isinstance(other, LinearOperator) else NotImplemented

    def __pow__(self, exponent: int) -> LinearOperator:
        if self.shape[0] != self.shape[1] or not isinstance(exponent, int | np.integer):
            raise ValueError("a power needs a square operator and a whole exponent")
        if exponent < 0:
            raise ValueError("an operator has no negative powers")
        if exponent < 2:
            return self if exponent else _Composed(self.shape, self.dtype, copy, copy, self)
        half = self ** (exponent // 2)
        power: LinearOperator = half @ half @ self if exponent % 2 else half @ half
        return power

    def __repr__(self) -> str:
        return (
            f"<{self.shape[0]}x{self.shape[1]} {type(self).__name__.lstrip('_')} of {self.dtype}>"
        )


class OwnOperator(LinearOperator):
    """One of Spargo's, whose `_matvec` and `_rmatvec` also take matrices, and only apply ops."""

    _is_recordable = True
    dtype: Dtype

    def _matmat(self, X: Tensor) -> Any:
        return self._matvec(X)

    def _rmatmat(self, X: Tensor) -> Any:
        return self._rmatvec(X)


class _Composed(OwnOperator):
    def __init__(
        self,
        shape: tuple[int, ...],
        dtype: Dtype | None,
        forward: Function,
        adjoint: Function,
        *parts: LinearOperator | Tensor,
    ) -> None:
        super().__init__(dtype, shape)
        self._forward, self._backward = forward, adjoint
        self._is_recordable = all(getattr(part, "_is_recordable", True) for part in parts)
        self._home = device_among(*parts)

    def _matvec(self, x: Tensor) -> Any:
        return self._forward(x)

    def _rmatvec(self, x: Tensor) -> Any:
        return self._backward(x)


class _OfFunctions(LinearOperator):
    def __init__(
        self,
        shape: tuple[int, int],
        matvec: Function | None,
        rmatvec: Function | None = None,
        matmat: Function | None = None,
        dtype: npt.DTypeLike | None = None,
        rmatmat: Function | None = None,
    ) -> None:
        super().__init__(dtype, shape)
        if matvec is None and matmat is None:
            raise TypeError("LinearOperator: it needs 'matvec' or 'matmat'")
        given = {"_matvec": matvec, "_rmatvec": rmatvec, "_matmat": matmat, "_rmatmat": rmatmat}
        self._given = {name: function for name, function in given.items() if function is not None}
        vars(self).update(self._given)
        # As in `LinearOperator(A.shape, factors.solve)`.
        owners = [getattr(function, "__self__", None) for function in self._given.values()]
        self._is_recordable = all(
            isinstance(owner, OwnOperator) and owner._is_recordable for owner in owners
        )
        self._home = device_among(*owners)
        if dtype is None:
            self.dtype = self.matvec(zeros(self.shape[1], np.float32, device=self._home)).dtype

    def _overrides(self, name: str) -> bool:
        return name in self._given


def aslinearoperator(A: object) -> LinearOperator:
    """From a matrix of any library, or from anything with `shape` and `matvec`."""
    return operator_of("aslinearoperator", "A", A, None)


def operator_of(function: str, name: str, A: Any, device: str | None) -> LinearOperator:
    if isinstance(A, LinearOperator):
        return A
    if not isinstance(A, Tensor) and hasattr(A, "shape") and hasattr(A, "matvec"):
        # SciPy's own operators ask `numpy.asarray` for their argument.
        more = [getattr(A, method, None) for method in ("rmatvec", "matmat", "dtype", "rmatmat")]
        return _OfFunctions(A.shape, A.matvec, *more)
    with Blame(f"{function}: argument {name!r}"):
        if not is_array(A) and not isinstance(A, list):
            raise TypeError(f"expected a matrix or a LinearOperator, but got {type(A).__name__}")
        matrix = on_device(A, device)
        if matrix.ndim != 2:
            raise ValueError(f"expected a matrix, but got the shape {matrix.shape}")
    return _Composed(
        matrix.shape, matrix.dtype, lambda x: matrix @ x, lambda x: conj(matrix.T @ conj(x)), matrix
    )


def _by_columns(function: Function, X: Tensor) -> Tensor:
    return stack([function(X[:, column]) for column in range(X.shape[1])], axis=1)


def _common_dtype(one: Dtype | None, other: Any) -> Dtype | None:
    return None if one is None or other is None else np.result_type(one, other)
