"""What the functions of this package share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import numpy.typing as npt

from .._core.apply import take_tensors
from .._core.convert import MOST_32_BIT
from .._core.tensor import Tensor
from .._core.types import DENSE, Element, Shape
from .._ops import structure
from .._ops.keys import filled
from .._ops.storage import astype, convert

_HELD_AS_CSR = ("dia", "dok", "lil")


def family_of(x: Tensor) -> str:
    """SciPy's name of its format."""
    return x.format.partition("/")[0].partition(":")[0]


def is_scalar(value: object) -> bool:
    return np.isscalar(value) or getattr(value, "shape", None) == ()


def index_element(*sizes: int) -> Element:
    return Element.I32 if max(sizes) <= MOST_32_BIT else Element.I64


def in_format(x: Tensor, format: str | None) -> Tensor:
    """For SciPy's names of formats, and Spargo's. None asks for any sparse one."""
    if not x.ndim:
        raise ValueError("a sparse array needs at least one dimension")
    if format is None:
        if x._kind.is_sparse:
            return x
        format = "csr" if x.ndim == 2 else "coo"
    if format == family_of(x):
        return x
    if format in (*_HELD_AS_CSR, "csr", "bsr"):
        # No block is smaller than 2x2, and a vector has no rows to compress.
        format = "coo" if x.ndim == 1 else "csr"
    elif format == "array":
        format = DENSE
    return convert(x, structure.format_like(x, x.shape, format))


def finished(x: Tensor, format: str | None, dtype: npt.DTypeLike | None = None) -> Tensor:
    x = in_format(x, format)
    return x if dtype is None else astype(x, dtype)


def as_sparse(function: str, names: Sequence[str | int], values: Sequence[Any]) -> list[Tensor]:
    """On one device."""
    return [in_format(x, None) for x in take_tensors(function, names, values)]


def empty(like: Tensor, shape: Shape, format: str) -> Tensor:
    """With the dtype and the device of `like`."""
    nowhere = filled(like, (0,), 0, Element.I32)
    values = filled(like, (0,), 0, like._kind.element)
    return structure.from_entries([nowhere] * len(shape), values, shape, format)


def listed(x: Tensor) -> tuple[list[Tensor], Tensor]:
    """Coordinates and values, in row-major order."""
    return structure.entries(in_format(x, "coo"))
