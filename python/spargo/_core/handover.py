"""Shares a dense tensor's memory with other libraries."""

import sys
from typing import Any

from .. import _native
from .export import host_arrays
from .foreign import (
    DLPACK_CPU,
    DLPACK_CUDA,
    LEGACY_STREAM,
    Loan,
    consumers_stream,
    current_streams,
    host_span,
)
from .tensor import Tensor, method
from .trace import active
from .types import Element, Shape
from .views import forget_views, layout_of, path_to

_NOT_IN_ITS_ROOT = (
    "a reversed slice, a diagonal, a broadcast, a complex part or a sparse tensor's array"
)


@method
def dlpack_device(tensor: Tensor) -> tuple[int, int]:
    gpu = tensor._device.gpu
    return (DLPACK_CPU, 0) if gpu is None else (DLPACK_CUDA, gpu)


def _lies_in_its_root(tensor: Tensor) -> bool:
    """PyTorch, for one, takes no negative strides."""
    offset, strides = layout_of(tensor, 0)
    return offset is not None and min(strides, default=0) >= 0


def _share(tensor: Tensor) -> tuple[int, Shape, object]:
    """An address, strides and their owner. From now on a write to the tensor goes there."""
    if (trace := active.trace) is not None and not trace.is_nested:
        trace.catch_up()  # The other library may write before the ops so far would have run.
        trace.shared.has_exported = True
    root, (offset, strides) = path_to(tensor)[0], layout_of(tensor, 0)
    assert offset is not None
    on_device = root._device.gpu is not None
    forget_views(root)
    address = root._device.context.expose(root._handle, on_device, root._stream())
    root._loan = root._loan or Loan(None, (address, root.size, on_device))
    return address + offset * tensor.dtype.itemsize, strides, root


def _copy_of(tensor: Tensor) -> tuple[int, Shape, object]:
    context, stream = tensor._device.context, tensor._stream()
    handle = context.convert(tensor._handle, tensor.format, stream)
    return context.expose(handle, tensor._device.gpu is not None, stream), (), handle


def _hand_over(tensor: Tensor, stream: int) -> None:
    tensor._device.follow(consumers_stream(tensor._device, stream))
    tensor._device.context.hand_over(stream)


@method
def to_dlpack(
    tensor: Tensor,
    stream: int | None,
    max_version: tuple[int, int] | None,
    dl_device: tuple[int, int] | None,
    copy: bool | None,
) -> Any:
    if tensor._kind.is_sparse:
        raise BufferError(
            "DLPack holds dense arrays; use to_cupy(), to_torch(), to_scipy() or toarray()"
        )
    device, place = tensor._device, dlpack_device(tensor)
    wanted = place if dl_device is None else (int(dl_device[0]), int(dl_device[1]))
    if wanted not in (place, (DLPACK_CPU, 0)):
        raise BufferError(f"a tensor on {device.name} cannot go to the DLPack device {wanted}")

    owner: object
    if wanted != place or device.name == "checked":
        if copy is False:
            raise BufferError(f"a tensor on {device.name} reaches the host only as a copy")
        (owner,) = (values,) = host_arrays(tensor)
        address, strides = host_span(values)[0], tuple[int, ...]()
    else:
        is_shared = not copy and _lies_in_its_root(tensor)
        if copy is False and not is_shared:
            raise BufferError(f"{_NOT_IN_ITS_ROOT} goes only as a copy")
        address, strides, owner = (_share if is_shared else _copy_of)(tensor)
        if device.gpu is not None and stream != -1:
            _hand_over(tensor, 0 if stream is None or stream == LEGACY_STREAM else stream)
    array = _native.export_array(
        address, tensor._kind.element, tensor.shape, strides, wanted, owner
    )
    return array.__dlpack__(max_version=max_version)


def _require_for_cupy(tensor: Tensor) -> None:
    """An AttributeError, since libraries ask with `hasattr`."""
    if tensor._kind.is_sparse or tensor._kind.element == Element.BF16 or tensor._device.gpu is None:
        raise AttributeError(f"{tensor._type} on {tensor.device} is no array for CUDA's libraries")


@method
def cuda_array_interface(tensor: Tensor) -> dict[str, Any]:
    _require_for_cupy(tensor)
    if not _lies_in_its_root(tensor):
        raise AttributeError(f"{_NOT_IN_ITS_ROOT} goes only by DLPack")
    address, strides, _ = _share(tensor)
    # PyTorch does not look at the stream that is named here, so each library's is made to wait.
    streams = current_streams(tensor._device)
    for stream in streams:
        _hand_over(tensor, stream)
    return {
        "version": 3,
        "shape": tensor.shape,
        "typestr": tensor.dtype.str,
        "data": (address if tensor.size else 0, False),
        "strides": tuple(stride * tensor.dtype.itemsize for stride in strides),
        "stream": streams[-1] or LEGACY_STREAM,
    }


@method
def cupy_getter(tensor: Tensor) -> Any:
    """CuPy's way for what has no CUDA array interface."""
    _require_for_cupy(tensor)
    return lambda: sys.modules["cupy"].from_dlpack(tensor)
