"""What can be asked of dtypes, of tensors and of the namespace, without touching a value."""

import math
from typing import Any

import numpy as np

from .. import _native
from .._core.apply import NUMBER_KINDS
from .._core.device import open_device
from .._core.tensor import Tensor
from .._core.types import Element, Shape, element_of, kind_of
from .arguments import common_element

# fmt: off
__all__ = [
    "can_cast", "finfo", "iinfo", "iscomplexobj", "isdtype", "isrealobj", "ndim", "result_type",
    "shape", "size",
]
# fmt: on

API_VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12")
_MOST_DIMENSIONS = 16


def _dtype_of(value: Any) -> Any:
    return value.dtype if isinstance(getattr(value, "dtype", None), np.dtype) else value


def result_type(*arrays_and_dtypes: Any) -> np.dtype[Any]:
    kinds = [
        x._kind
        if isinstance(x, Tensor)
        else NUMBER_KINDS.get(type(x)) or kind_of(element_of(_dtype_of(x)), 0)
        for x in arrays_and_dtypes
    ]
    if not kinds:
        raise ValueError("result_type: expected at least one array or dtype")
    return common_element(*sorted(kinds, key=lambda kind: kind.adapts)).dtype


def can_cast(from_: Any, to: Any, casting: Any = "safe") -> bool:
    return np.can_cast(_dtype_of(from_), to, casting)


def finfo(type: Any, /) -> Any:
    return np.finfo(_dtype_of(type))


def iinfo(type: Any, /) -> Any:
    return np.iinfo(_dtype_of(type))


def isdtype(dtype: Any, kind: Any) -> bool:
    return np.isdtype(
        np.dtype(np.float32)
        if element_of(dtype) == Element.BF16 and isinstance(kind, str)
        else dtype,
        kind,
    )


def shape(a: Any) -> Shape:
    return tuple(a.shape if isinstance(a, Tensor) else np.shape(a))


def ndim(a: Any) -> int:
    return len(shape(a))


def size(a: Any, axis: int | None = None) -> int:
    return math.prod(shape(a)) if axis is None else shape(a)[axis]


def iscomplexobj(x: Any) -> bool:
    return x.dtype.kind == "c" if isinstance(x, Tensor) else np.iscomplexobj(x)


def isrealobj(x: Any) -> bool:
    return not iscomplexobj(x)


class NamespaceInfo:
    """What `__array_namespace_info__` of the array API standard gives."""

    def capabilities(self) -> dict[str, Any]:
        return {
            "boolean indexing": True,
            "data-dependent shapes": True,
            "max dimensions": _MOST_DIMENSIONS,
        }

    def default_device(self) -> str:
        return open_device().name

    def devices(self) -> list[str]:
        names = ["cpu", "checked"]
        while True:
            try:
                names.append(_native.Context(f"cuda:{len(names) - 2}").device())
            except RuntimeError:
                return names

    def default_dtypes(self, *, device: str | None = None) -> dict[str, Any]:
        """The same on every device."""
        names = {
            "real floating": float,
            "complex floating": complex,
            "integral": int,
            "indexing": int,
        }
        return {name: np.dtype(kind) for name, kind in names.items()}

    def dtypes(self, *, device: str | None = None, kind: Any = None) -> dict[str, Any]:
        """Those of the standard, which has no half-width types. Every device has them all."""
        return {
            element.dtype_name: element.dtype
            for element in Element
            if not element.is_half and (kind is None or np.isdtype(element.dtype, kind))
        }
