"""From the user's arrays, numbers and files to tensors."""

from collections.abc import Iterable
from typing import Any

import numpy.typing as npt

from .. import _native
from .device import Device, open_device
from .errors import Blame
from .export import host_arrays
from .foreign import gpu_of, host_span, memory_of
from .sparse_arrays import SparseArrays, take_apart
from .tensor import Tensor
from .trace import Tracer, active
from .types import BORROW, COPY, Element, TensorType

_MOST_32_BIT = 2**31 - 1


def asarray(
    a: object,
    device: str | None = None,
    format: str | None = None,
    *,
    dtype: npt.DTypeLike | None = None,
) -> Tensor:
    """A tensor from an array of NumPy, SciPy, PyTorch or CuPy, or from anything with DLPack.

    A dense array on a GPU is shared, so later calls see what is written to it. All else is copied.
    `device` is by default the array's GPU, or else $SPARGO_DEVICE, or else the current GPU, or
    else the CPU. `format` is "dense", "csr", "csc", "coo", "dcsr", "csf", "bsr:RxC" or "2:4".
    """
    if active.trace is not None:
        with Blame("asarray: argument 'a'"):
            tensor: Tensor = active.trace.lift(a)
    else:
        with Blame("asarray: argument 'device'"):
            target = None if device is None else open_device(device)
        with Blame("asarray: argument 'a'"):
            home = device_of(a) or target or open_device()
            tensor = _move(as_tensor(a, home, borrow_host=False), target or home)
    if dtype is not None:
        tensor = tensor.astype(dtype)
    if format is None:
        return tensor
    with Blame("asarray: argument 'format'"):
        return convert(tensor, format)


def device_of(value: object) -> Device | None:
    """None for what lies on the host, and so can go to any device."""
    if isinstance(value, Tracer):
        raise TypeError("this tensor belongs to a trace of spargo.jit that has ended")
    return value._device if isinstance(value, Tensor) else gpu_of(value)


def common_device(values: Iterable[tuple[str, object]]) -> Device | None:
    """The device of those of the named values that have one."""
    first, first_name = None, ""
    for name, value in values:
        if type(value) is Tensor:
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
    if is_wide and max(*arrays.shape, parts[-1].span[1]) <= _MOST_32_BIT:
        handle = device.context.convert(handle, arrays.format, stream)
    return adopt(handle, device)


def adopt(handle: _native.Handle, device: Device) -> Tensor:
    """A tensor of whatever type the handle has, in a format that has a name."""
    type = TensorType.of(handle.type())
    if type.format == "other":
        format = "csr/64" if len(type.shape) == 2 else "coo/64"
        return adopt(device.context.convert(handle, format, None), device)
    return Tensor(handle, type, device)


def _move(tensor: Tensor, target: Device) -> Tensor:
    if tensor._device is target:
        return tensor
    # Through the host: storage that two devices shared would move back and forth.
    return from_host(tensor._type, host_arrays(tensor), target)


def from_host(type: TensorType, arrays: list[npt.NDArray[Any]], target: Device) -> Tensor:
    """The reverse of `host_arrays`."""
    return adopt(target.context.create(type, list(map(host_span, arrays)), COPY, None), target)


def _is_large(tensor: Tensor) -> bool:
    """Whether 32-bit indices would not do. While tracing, the operand's own width has to tell."""
    if not tensor.format.endswith("/64"):
        return False
    return isinstance(tensor, Tracer) or max(*tensor.shape, tensor.nnz) > _MOST_32_BIT


def convert(tensor: Tensor, format: str) -> Tensor:
    if not isinstance(format, str):
        raise TypeError(f"expected the name of a format, such as 'csr', but got {format!r}")
    if "/" not in format and format not in ("dense", "2:4") and _is_large(tensor):
        format += "/64"
    if format == tensor.format:
        return tensor
    if active.trace is not None:
        return active.trace.convert(active.trace.lift(tensor), format)
    device = tensor._device
    return adopt(device.context.convert(tensor._handle, format, tensor._stream()), device)


def prune_2to4(weights: object) -> Tensor:
    """Keeps the two largest magnitudes of each four along a matrix's rows, in the format "2:4"."""
    with Blame("prune_2to4: argument 'weights'"):
        if isinstance(weights, Tracer):
            raise TypeError("weights are pruned once, outside spargo.jit")
        device = device_of(weights) or open_device()
        tensor = as_tensor(weights, device)
        return adopt(device.context.prune(tensor._handle, tensor._stream()), device)
