"""Gives Tensor the methods of NumPy's arrays. Most are the functions of the same names."""

import sys
from collections.abc import Sequence
from typing import Any

from .._core.tensor import Tensor
from . import (
    axes,
    elementwise,
    matrices,
    reductions,
    scans,
    searching,
    selecting,
    shapes,
    sorting,
    statistics,
    storage,
)
from .complex_parts import property_for
from .dispatch import call_function, namespace
from .inspection import API_VERSIONS


def _reshape(self: Tensor, shape: Any, *more: int, order: str = "C", copy: Any = None) -> Tensor:
    return axes.reshape(self, (shape, *more) if more else shape, order, copy=copy)


def _transpose(self: Tensor, axes: Any = None, *more: int, copy: bool = False) -> Tensor:
    order = axes if axes is None or isinstance(axes, Sequence) else (axes, *more)
    return storage.copy(shapes.transpose(self, order)) if copy else shapes.transpose(self, order)


def _diagonal(self: Tensor, *arguments: Any, **options: Any) -> Tensor:
    """SciPy calls the offset `k`."""
    offset = [options.pop("k")] if "k" in options else []
    return matrices.diagonal(self, *offset, *arguments, **options)


def _sort(self: Tensor, axis: int = -1, kind: str | None = None, *, stable: Any = None) -> None:
    self[...] = sorting.sort(self, axis, kind, stable=stable)


def _to_device(self: Tensor, device: str, /, *, stream: None = None) -> Tensor:
    if stream is not None:
        raise ValueError("to_device: argument 'stream' must be None")
    return storage.asarray(self, device)


def _namespace(*, api_version: str | None = None) -> Any:
    if api_version not in (None, *API_VERSIONS):
        raise ValueError(f"argument 'api_version' must be one of {', '.join(API_VERSIONS)}")
    return namespace()


def _array_namespace(self: Tensor) -> Any:
    """SciPy's solvers need NumPy's arrays, which `matvec` gives.

    From 1.18 on, they pass `matvec` over for whatever has this attribute.
    """
    asker = sys._getframe(1).f_back
    if asker is not None and asker.f_code.co_name == "aslinearoperator":
        raise AttributeError("for SciPy's solvers a tensor is an operator, not an array")
    return _namespace


def _round(self: Tensor, digits: int | None = None) -> Any:
    """Python's `round` is for one number."""
    return round(self.item(), digits)


def _hash(self: Tensor) -> int:
    """An element can be a key, as NumPy's scalars can."""
    if self._shape:
        raise TypeError(f"unhashable: a tensor of shape {self.shape}")
    return hash(self.item())


_SAME_NAME = {
    axes: "flatten ravel squeeze swapaxes",
    elementwise: "clip",
    matrices: "dot trace",
    reductions: "all_ any_ max_ mean min_ prod sum_",
    scans: "cumprod cumsum",
    searching: "argmax argmin nonzero searchsorted",
    selecting: "put repeat take",
    sorting: "argpartition argsort",
    statistics: "std var",
    storage: "astype copy",
}
_OTHERS: dict[str, Any] = {
    "conjugate": elementwise.conj,
    "diagonal": _diagonal,
    "fill": lambda self, value: self.__setitem__(..., value),
    "imag": property_for("imag"),
    "itemsize": property(lambda self: self.dtype.itemsize),
    "mT": property(axes.matrix_transpose),
    "nbytes": property(lambda self: self.size * self.dtype.itemsize),
    "real": property_for("real"),
    "reshape": _reshape,
    "round": elementwise.around,
    "sort": _sort,
    "to_device": _to_device,
    "tolist": lambda self: self.__array__().tolist(),
    "transpose": _transpose,
    "__array_function__": call_function,
    "__array_namespace__": property(_array_namespace),
    "__divmod__": lambda self, other: (self // other, self % other),
    "__hash__": _hash,
    "__rdivmod__": lambda self, other: (other // self, other % self),
    "__round__": _round,
    "__str__": lambda self: repr(self).partition("\n")[2] or repr(self),
}

for _module, _names in _SAME_NAME.items():
    for _name in _names.split():
        setattr(Tensor, _name.rstrip("_"), getattr(_module, _name))
for _name, _member in _OTHERS.items():
    setattr(Tensor, _name, _member)
