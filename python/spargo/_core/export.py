"""From tensors to the arrays of other libraries."""

import sys
from typing import Any

import numpy as np
import numpy.typing as npt

from .foreign import host_span
from .tensor import Tensor, method
from .types import DENSE, Element


def host_arrays(tensor: Tensor) -> list[npt.NDArray[Any]]:
    """Copies of the arrays of indices, then of the values."""
    handle, stream = tensor._handle, tensor._stream()
    bits = 8 if tensor.format == "2:4" else tensor.format.partition("/")[2] or 32
    count = handle.array_count()
    arrays = []
    for number in range(count):
        array = np.empty(
            handle.array_length(number), tensor.dtype if number == count - 1 else f"int{bits}"
        )
        tensor._device.context.copy_out(handle, number, host_span(array), stream)
        arrays.append(array)
    return arrays


@method
def to_numpy(tensor: Tensor) -> npt.NDArray[Any]:
    if tensor._type.is_sparse:
        handle = tensor._device.context.convert(tensor._handle, DENSE, tensor._stream())
        tensor = Tensor(handle, tensor._type._replace(format=DENSE), tensor._device)
    (values,) = host_arrays(tensor)
    if tensor._type.element == Element.BF16:
        values = (values.view(np.uint16).astype(np.uint32) << 16).view(np.float32)
    return values.reshape(tensor.shape)


@method
def to_scipy(tensor: Tensor) -> Any:
    import scipy.sparse

    if tensor.ndim == 0:
        raise ValueError("to_scipy: SciPy has no sparse scalars")
    if tensor._type.element.is_half:
        tensor = tensor.astype(np.float32)
    name, _, bits = tensor.format.partition("/")
    kind, _, block = name.partition(":")
    if kind not in ("csr", "csc", "coo", "bsr") or bits in ("8", "16"):
        kind = "csr" if tensor.ndim == 2 else "coo"
        return to_scipy(tensor.asformat(kind))
    *indices, values = host_arrays(tensor)
    if kind == "coo":
        return scipy.sparse.coo_array((values, tuple(indices)), shape=tensor.shape)
    if kind == "bsr":
        values = values.reshape(-1, *map(int, block.split("x")))
    return getattr(scipy.sparse, f"{kind}_array")((values, *indices[::-1]), shape=tensor.shape)


@method
def is_asked_by_scipys_matmul() -> bool:
    """Whether `matrix @ tensor` is what wants the tensor as NumPy's array.

    SciPy has no protocol by which an operand could ask for its own turn. It gives way only to what
    NumPy cannot convert, so the tensor has to know when to pass for that.
    """
    asker = sys._getframe(2)
    if not asker.f_globals.get("__name__", "").startswith("scipy.sparse."):
        return False
    names = [frame.f_code.co_name for frame in (asker, asker.f_back) if frame is not None]
    return names[0] == "__matmul__" or names == ["_matmul_dispatch", "__matmul__"]
