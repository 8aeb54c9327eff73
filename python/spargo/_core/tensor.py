"""The tensor that users hold."""

from __future__ import annotations

import math
import operator
from collections.abc import Mapping, Sequence
from types import EllipsisType
from typing import Any, NoReturn

import numpy as np
import numpy.typing as npt

import spargo

from .. import _native
from . import export
from .device import Device
from .errors import Blame
from .foreign import Loan
from .operators import Operators
from .types import DENSE, NUMBER, TensorType

Axis = int | tuple[int, ...] | None
_Index = slice | EllipsisType | None


def _require_unset(options: Mapping[str, object]) -> None:
    """`numpy.sum` and its kin call the method of their name with `out=None` and `dtype=None`."""
    for name, value in options.items():
        if value is not None:
            raise TypeError(
                f"a reduction takes no argument {name!r}; for a dtype, use astype first"
            )


class Tensor(Operators):
    """A dense or sparse tensor that stays on its device, with its plans. See `spargo.asarray`.

    Operators follow NumPy and SciPy's sparse arrays, so `*` is elementwise. None writes in place.
    """

    __slots__ = ("__weakref__", "_device", "_handle", "_loan", "_type")

    def __init__(
        self, handle: _native.Handle, type: TensorType, device: Device, loan: Loan | None = None
    ) -> None:
        self._handle = handle
        self._type = type
        self._device = device
        self._loan = loan

    def _stream(self) -> int | None:
        """The stream on which to read it, if that matters."""
        return None if self._loan is None else self._device.follow(self._loan.stream())

    @property
    def shape(self) -> tuple[int, ...]:
        return self._type.shape

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._type.element.dtype

    @property
    def format(self) -> str:
        return DENSE if self._type.format == NUMBER else self._type.format

    @property
    def device(self) -> str:
        return self._device.name

    @property
    def nnz(self) -> int:
        """The number of stored values, zeros among them included."""
        return self._handle.array_length(self._handle.array_count() - 1)

    @property
    def T(self) -> Tensor:
        return spargo.transpose(self)

    @property
    def real(self) -> Tensor:
        return spargo.real(self)

    @property
    def imag(self) -> Tensor:
        return spargo.imag(self)

    def conj(self) -> Tensor:
        return spargo.conj(self)

    def diagonal(self) -> Tensor:
        """Of a square matrix, as a dense vector."""
        if self.ndim != 2 or self.shape[0] != self.shape[1]:
            raise ValueError(f"diagonal: expected a square matrix, but got the shape {self.shape}")
        return spargo.einsum("ii->i", self)

    def dot(self, other: object) -> Tensor:
        return spargo.matmul(self, other)

    def astype(self, dtype: npt.DTypeLike) -> Tensor:
        return spargo.astype(self, dtype)

    def asformat(self, format: str) -> Tensor:
        with Blame("asformat: argument 'format'"):
            return spargo._core.convert.convert(self, format)

    def reshape(self, shape: int | Sequence[int], *more: int) -> Tensor:
        return spargo.reshape(
            self, (*shape, *more) if isinstance(shape, Sequence) else (shape, *more)
        )

    def sum(self, axis: Axis = None, *, keepdims: bool = False, **unset: None) -> Tensor:
        _require_unset(unset)
        return spargo.sum(self, axis, keepdims=keepdims)

    def mean(self, axis: Axis = None, *, keepdims: bool = False, **unset: None) -> Tensor:
        _require_unset(unset)
        return spargo.mean(self, axis, keepdims=keepdims)

    def max(self, axis: Axis = None, *, keepdims: bool = False, **unset: None) -> Tensor:
        _require_unset(unset)
        return spargo.max(self, axis, keepdims=keepdims)

    def min(self, axis: Axis = None, *, keepdims: bool = False, **unset: None) -> Tensor:
        _require_unset(unset)
        return spargo.min(self, axis, keepdims=keepdims)

    def __getitem__(self, key: _Index | tuple[_Index, ...]) -> Tensor:
        """Only adds dimensions, as in `x[:, None]`."""
        parts = key if isinstance(key, tuple) else (key,)
        if ellipses := [place for place, part in enumerate(parts) if part is Ellipsis]:
            skipped = self.ndim - sum(isinstance(part, slice) for part in parts)
            parts = (*parts[: ellipses[0]], *[slice(None)] * skipped, *parts[ellipses[0] + 1 :])
        kept = [part for part in parts if part is not None]
        if len(kept) > self.ndim or any(type(p) is not slice or p != slice(None) for p in kept):
            raise TypeError(f"a tensor takes only : and None (and ...) as indices, but got {key!r}")
        sizes = iter(self.shape)
        return self.reshape([*(1 if part is None else next(sizes) for part in parts), *sizes])

    def __iter__(self) -> NoReturn:
        raise TypeError("a tensor is not iterable; use numpy() or to_scipy()")

    def numpy(self) -> npt.NDArray[Any]:
        """A dense copy on the host. bfloat16 becomes float32."""
        return export.to_numpy(self)

    def to_scipy(self) -> Any:
        """A copy as a SciPy sparse array. Half-width types become float32."""
        return export.to_scipy(self)

    def item(self) -> Any:
        """The only element, as a Python number. It waits for the device."""
        if self.size != 1:
            raise ValueError(f"a tensor of shape {self.shape} is not one number")
        return self.numpy().item()

    def __format__(self, spec: str) -> str:
        return format(self.item(), spec) if spec else str(self)

    def __bool__(self) -> bool:
        return bool(self.item())

    def __float__(self) -> float:
        return float(self.item())

    def __complex__(self) -> complex:
        return complex(self.item())

    def __int__(self) -> int:
        return int(self.item())

    def __index__(self) -> int:
        return operator.index(self.item())

    def __array__(
        self, dtype: npt.DTypeLike | None = None, copy: bool | None = None
    ) -> npt.NDArray[Any]:
        if self._type.is_sparse:
            raise TypeError("a sparse tensor is not made dense unasked; use numpy() or to_scipy()")
        if copy is False:
            raise ValueError("a tensor becomes a NumPy array only as a copy")
        return np.asarray(self.numpy(), dtype)

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        """Shares a dense tensor's memory. Later calls see what the other library writes there."""
        return export.to_dlpack(self, stream, max_version, dl_device, copy)

    def __dlpack_device__(self) -> tuple[int, int]:
        return export.dlpack_device(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return spargo.restore_tensor, (spargo._core.pickles.state_of(self),)

    def matvec(self, x: npt.ArrayLike) -> npt.NDArray[Any]:
        """`self @ x` in NumPy, for `scipy.sparse.linalg`."""
        return spargo.matmul(self, x).numpy()

    def rmatvec(self, x: npt.ArrayLike) -> npt.NDArray[Any]:
        """`self.conj().T @ x` in NumPy, for `scipy.sparse.linalg`."""
        return spargo._ops.products.adjoint_matmul(self, x).numpy()

    matmat, rmatmat = matvec, rmatvec

    def __repr__(self) -> str:
        if self._type.is_sparse:
            return f"<spargo.Tensor: {self._type} with {self.nnz} entries on {self.device}>"
        return f"<spargo.Tensor: {self._type} on {self.device}>\n{self.numpy()}"
