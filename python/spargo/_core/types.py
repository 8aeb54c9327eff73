"""Element types and tensor types, as the C API numbers and names them."""

import enum
from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt

bfloat16: np.dtype[Any] = np.dtype([("bfloat16", np.uint16)])
"""Stands for the type that NumPy lacks."""


class Element(enum.IntEnum):
    """In lower case, each name is the cast of an index expression."""

    I1 = 0
    I8 = 1
    I16 = 2
    I32 = 3
    I64 = 4
    F16 = 5
    BF16 = 6
    F32 = 7
    F64 = 8
    C32 = 9
    C64 = 10
    U8 = 11
    U16 = 12
    U32 = 13
    U64 = 14

    @property
    def dtype(self) -> np.dtype[Any]:
        return _DTYPES[self]

    @property
    def dtype_name(self) -> str:
        return _NAMES[self]

    @property
    def cast(self) -> str:
        return self.name.lower()

    @property
    def is_whole(self) -> bool:
        return not Element.F16 <= self <= Element.C64

    @property
    def is_half(self) -> bool:
        return self in (Element.F16, Element.BF16)

    def fitted(self, number: Any) -> Any:
        """A Python number as NumPy takes it for this type, which refuses one that does not fit."""
        return np.array(number, np.float64 if self.is_half else self.dtype).item()


_NAMES = [
    *["bool", "int8", "int16", "int32", "int64"],
    *["float16", "bfloat16", "float32", "float64", "complex64", "complex128"],
    *["uint8", "uint16", "uint32", "uint64"],
]
_DTYPES = [bfloat16 if name == "bfloat16" else np.dtype(name) for name in _NAMES]
_ELEMENTS = {element.dtype: element for element in Element}


def element_of(dtype: npt.DTypeLike) -> Element:
    if isinstance(dtype, str) and dtype == "bfloat16":
        return Element.BF16
    dtype = np.dtype(dtype)
    if (element := _ELEMENTS.get(dtype)) is not None:
        return element
    if dtype.name == "bfloat16":  # From the package ml_dtypes.
        return Element.BF16
    raise TypeError(f"the dtype {dtype} is not supported")


COPY, BORROW, BORROW_WRITABLE = range(3)
"""SpargoSharing."""

DENSE = "dense"
NUMBER = "number"
"""The format of a scalar that is no tensor within a program."""

Shape = tuple[int, ...]
Span = tuple[int, int, bool]
"""An address, a count of items and whether they are on the device."""


class TensorType(NamedTuple):
    element: Element
    shape: Shape
    format: str = DENSE

    @staticmethod
    def of(fields: tuple[int, Shape, str]) -> "TensorType":
        return TensorType(Element(fields[0]), fields[1], fields[2])

    @property
    def is_sparse(self) -> bool:
        return self.format not in (DENSE, NUMBER)

    def __str__(self) -> str:
        return f"{self.format} {self.element.dtype_name} of shape {self.shape}"


class Kind:
    """All of a type that machine code depends on, so not its sizes. Equal kinds are one object."""

    __slots__ = ("adapts", "element", "format", "held", "is_sparse", "is_whole", "rank", "split")

    def __init__(
        self, element: int, rank: int, format: str, adapts: bool, split: int | None
    ) -> None:
        self.element, self.rank, self.format = Element(element), rank, format
        self.split = split
        """The axis that is split among ranks. Of a number, 0 says that it is the size of a part."""
        self.adapts = adapts
        """It stands for a Python number, and takes the width of the tensors that it meets."""
        self.is_sparse = format not in (DENSE, NUMBER)
        self.is_whole = self.element.is_whole
        self.held = kind_of(element, 0) if format == NUMBER and not adapts else self
        """The kind of the tensor that holds it once its program has run."""


_kinds: dict[tuple[int, int, str, bool, int | None], Kind] = {}


def kind_of(
    element: int, rank: int, format: str = DENSE, adapts: bool = False, split: int | None = None
) -> Kind:
    key = element, rank, format, adapts, split
    return _kinds.get(key) or _kinds.setdefault(key, Kind(*key))
