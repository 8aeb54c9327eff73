"""The dense arrays of other libraries, as memory that Spargo can read."""

import math
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .. import _native
from .device import Device, Stream, open_device
from .types import Element, Span, element_of

DLPACK_CPU, DLPACK_CUDA, _DLPACK_CUDA_MANAGED = 1, 2, 13
_NO_SYNCHRONISATION, LEGACY_STREAM = -1, 1
_ON_THE_HOST = (np.ndarray, int, float, complex)
_SIGNED = {"uint8": "int16", "uint16": "int32", "uint32": "int64"}


class Loan:
    """Another library's memory, and the stream on which that library now works."""

    __slots__ = ("_owner", "stream")

    def __init__(self, owner: object, stream: Callable[[], Stream | None] = lambda: None) -> None:
        self._owner = owner
        self.stream = stream


class _UnorderedLoan(Loan):
    """From a library whose streams are unknown, so it gets its memory back only when unused."""

    __slots__ = ("_device",)

    def __init__(self, owner: object, device: Device) -> None:
        super().__init__(owner, lambda: Stream(0))
        self._device = device

    def __del__(self) -> None:
        self._device.context.synchronize()


class Memory(NamedTuple):
    """Row-major elements."""

    element: Element
    shape: tuple[int, ...]
    span: Span
    loan: Loan


def is_torch(value: object) -> bool:
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor)


def torch_stream(gpu: int) -> int:
    """PyTorch's current stream. Its compilers ask the first way, which is microseconds faster."""
    torch = sys.modules["torch"]
    ask = getattr(torch._C, "_cuda_getCurrentRawStream", None)
    handle: int = ask(gpu) if ask else torch.cuda.current_stream(gpu).cuda_stream
    return handle


def _is_cupy(value: object) -> bool:
    return "cupy" in sys.modules and isinstance(value, sys.modules["cupy"].ndarray)


def is_scipy_like(value: object) -> bool:
    """Whether it is one of SciPy's sparse arrays or matrices, or of CuPy's."""
    modules = [sys.modules.get(name) for name in ("scipy.sparse", "cupyx.scipy.sparse")]
    return any(module is not None and module.issparse(value) for module in modules)


def is_array(value: object) -> bool:
    return hasattr(value, "__dlpack__") or isinstance(value, np.generic) or is_scipy_like(value)


def gpu_of(value: Any) -> Device | None:
    """The device of an array that lies on a GPU."""
    if isinstance(value, _ON_THE_HOST):
        return None
    if is_torch(value):
        return open_device(value.device) if value.is_cuda else None
    if is_scipy_like(value):
        return gpu_of(value.data) if _is_cupy(getattr(value, "data", None)) else None
    kind, number = value.__dlpack_device__() if hasattr(value, "__dlpack_device__") else (None, 0)
    return open_device(f"cuda:{number}") if kind in (DLPACK_CUDA, _DLPACK_CUDA_MANAGED) else None


def memory_of(value: Any) -> Memory:
    """Makes a copy only of an array that is not row-major, or of an unsigned type."""
    gpu = gpu_of(value)
    if is_torch(value):
        return _from_torch(value, gpu)
    if gpu is None:
        return _from_numpy(value)
    if _is_cupy(value):
        return _from_cupy(value, gpu)
    imported = _native.Imported(value.__dlpack__(stream=LEGACY_STREAM))
    return _from_dlpack(value, imported, _UnorderedLoan(imported, gpu), on_device=True)


def host_span(array: np.ndarray[Any, Any]) -> Span:
    return array.ctypes.data, array.size, False


def _from_numpy(value: Any) -> Memory:
    if isinstance(value, np.ma.MaskedArray):
        raise TypeError("a masked array is not supported; call its filled()")
    if hasattr(value, "__dlpack__") and not hasattr(value, "__array__"):
        value = np.from_dlpack(value)
    array = np.asarray(value)
    if array.dtype.kind in "OSU":
        raise TypeError(f"expected an array of numbers, but got {type(value).__name__}")
    dtype = array.dtype if array.dtype.isnative else array.dtype.newbyteorder()
    array = np.asarray(array, _SIGNED.get(dtype.name, dtype) if dtype.kind == "u" else dtype, "C")
    return Memory(element_of(array.dtype), array.shape, host_span(array), Loan(array))


def _from_torch(tensor: Any, gpu: Device | None) -> Memory:
    torch = sys.modules["torch"]
    if gpu is None and not tensor.is_cpu:
        raise ValueError(f"a tensor on the device {tensor.device} is not supported")
    tensor = tensor.detach().resolve_conj().resolve_neg().contiguous()
    if signed := _SIGNED.get(str(tensor.dtype).removeprefix("torch.")):
        tensor = tensor.to(getattr(torch, signed))
    imported = _native.Imported(torch.utils.dlpack.to_dlpack(tensor))
    if gpu is None:
        return _from_dlpack(tensor, imported, Loan(imported), on_device=False)
    loan = Loan(imported, lambda: Stream(torch_stream(tensor.get_device())))
    return _from_dlpack(tensor, imported, loan, on_device=True)


def _from_cupy(array: Any, gpu: Device) -> Memory:
    cupy = sys.modules["cupy"]

    def current_stream() -> Stream:
        stream = cupy.cuda.get_current_stream(gpu.gpu)
        return Stream(stream.ptr, stream)

    array = array.astype(_SIGNED.get(array.dtype.name, array.dtype), order="C", copy=False)
    imported = _native.Imported(array.__dlpack__(stream=_NO_SYNCHRONISATION))
    return _from_dlpack(array, imported, Loan(imported, current_stream), on_device=True)


def _from_dlpack(value: Any, imported: _native.Imported, loan: Loan, on_device: bool) -> Memory:
    if imported.element() < 0:
        raise TypeError(f"the dtype {getattr(value, 'dtype', 'of this array')} is not supported")
    if not imported.is_row_major():
        raise ValueError("an array on a GPU must be contiguous and row-major")
    shape = tuple(imported.shape())
    span = (imported.address(), math.prod(shape), on_device)
    return Memory(Element(imported.element()), shape, span, loan)
