"""From tensors to the arrays of other libraries."""

from typing import Any

import numpy as np
import numpy.typing as npt

from .. import _native
from .foreign import DLPACK_CPU, DLPACK_CUDA, LEGACY_STREAM, consumers_stream, host_span
from .tensor import Tensor, method
from .types import COPY, DENSE, Element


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
def dlpack_device(tensor: Tensor) -> tuple[int, int]:
    gpu = tensor._device.gpu
    return (DLPACK_CPU, 0) if gpu is None else (DLPACK_CUDA, gpu)


@method
def to_dlpack(
    tensor: Tensor,
    stream: int | None,
    max_version: tuple[int, int] | None,
    dl_device: tuple[int, int] | None,
    copy: bool | None,
) -> Any:
    if tensor._type.is_sparse:
        raise BufferError("DLPack holds dense arrays; use to_scipy() or asformat('dense')")
    device, place = tensor._device, dlpack_device(tensor)
    wanted = place if dl_device is None else (int(dl_device[0]), int(dl_device[1]))
    if wanted not in (place, (DLPACK_CPU, 0)):
        raise BufferError(f"a tensor on {device.name} cannot go to the DLPack device {wanted}")

    owner: object
    if wanted != place or device.name == "checked":
        if copy is False:
            raise BufferError(f"a tensor on {device.name} reaches the host only as a copy")
        (owner,) = (values,) = host_arrays(tensor)
        address = host_span(values)[0]
    else:
        on_device = device.gpu is not None
        owner, address = tensor, device.context.expose(tensor._handle, on_device, tensor._stream())
        if copy:
            span = (address, tensor.size, on_device)
            owner = device.context.create(tensor._type, [span], COPY, None)
            address = device.context.expose(owner, on_device, None)
        if on_device and stream != -1:
            handle = 0 if stream is None or stream == LEGACY_STREAM else stream
            device.follow(consumers_stream(device, handle))
            device.context.hand_over(handle)
    array = _native.export_array(address, tensor._type.element, tensor.shape, (), wanted, owner)
    return array.__dlpack__(max_version=max_version)
