"""From the user's arrays, numbers and files to tensors."""

from collections.abc import Iterable
from typing import Any

import numpy.typing as npt

from .. import _native
from .device import Device
from .errors import Blame
from .export import host_arrays
from .foreign import gpu_of, host_span, memory_of
from .sparse_arrays import SparseArrays, take_apart
from .tensor import Tensor
from .types import BORROW, COPY, Element, TensorType

MOST_32_BIT = 2**31 - 1


def device_of(value: object) -> Device | None:
    """None for what lies on the host, and so can go to any device."""
    return value._device if isinstance(value, Tensor) else gpu_of(value)


def common_device(values: Iterable[tuple[str, object]]) -> Device | None:
    """The device of those of the named values that have one."""
    first, first_name = None, ""
    for name, value in values:
        if isinstance(value, Tensor):
            device: Device | None = value._device
        else:
            with Blame(name):
                device = device_of(value)
        if first is None:
            first, first_name = device, name
        elif device is not None and device is not first:
            other = first_name.rpartition(": ")[2]
            raise ValueError(f"{name} is on {device.name}, but {other} is on {first.name}")
    return first


def as_tensor(value: Any, device: Device, borrow_host: bool = True) -> Tensor:
    """For a value that lies on the device or on the host."""
    if isinstance(value, Tensor):
        return value
    if (arrays := take_apart(value)) is not None:
        return _assemble(arrays, device)
    memory = memory_of(value)
    type = TensorType(memory.element, memory.shape)
    if borrow_host or memory.span[2]:
        return Tensor(
            device.context.create(type, [memory.span], BORROW, None), type, device, memory.loan
        )
    return Tensor(device.context.create(type, [memory.span], COPY, None), type, device)


def _assemble(arrays: SparseArrays, device: Device) -> Tensor:
    parts = [memory_of(array) for array in (*arrays.indices, arrays.values)]
    widths = {part.element for part in parts[:-1]}
    if widths not in ({Element.I32}, {Element.I64}):
        raise TypeError("the indices must all be int32 or all be int64")
    is_wide = Element.I64 in widths
    type = (parts[-1].element, arrays.shape, arrays.format + ("/64" if is_wide else ""))
    stream = device.follow(parts[-1].loan.stream())
    handle = device.context.create(type, [part.span for part in parts], COPY, stream)
    if is_wide and max(*arrays.shape, parts[-1].span[1]) <= MOST_32_BIT:
        handle = device.context.convert(handle, arrays.format, stream)
    return adopt(handle, device)


def adopt(handle: _native.Handle, device: Device) -> Tensor:
    """A tensor of whatever type the handle has, in a format that has a name."""
    type = TensorType.of(handle.type())
    if type.format == "other":
        format = "csr/64" if len(type.shape) == 2 else "coo/64"
        return adopt(device.context.convert(handle, format, None), device)
    return Tensor(handle, type, device)


def owned(tensor: Tensor) -> Tensor:
    """The tensor, or a copy if it borrows another library's memory."""
    if tensor._loan is None:
        return tensor
    return adopt(
        tensor._device.context.convert(tensor._handle, tensor.format, tensor._stream()),
        tensor._device,
    )


def move(tensor: Tensor, target: Device) -> Tensor:
    if tensor._device is target:
        return tensor
    # Through the host: storage that two devices shared would move back and forth.
    return from_host(tensor._type, host_arrays(tensor), target)


def from_host(type: TensorType, arrays: list[npt.NDArray[Any]], target: Device) -> Tensor:
    """The reverse of `host_arrays`."""
    return adopt(target.context.create(type, list(map(host_span, arrays)), COPY, None), target)
