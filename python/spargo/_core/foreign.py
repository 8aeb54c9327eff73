"""The dense arrays of other libraries, as memory that Spargo can read."""

import contextlib
import functools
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


class Loan:
    """Keeps another library's memory alive."""

    __slots__ = ("_owner", "counted", "is_copy", "span")

    def __init__(self, owner: object, span: Span | None = None) -> None:
        self._owner = owner
        self.span = span
        """Where a write to the tensor goes. None if the memory must not be written."""
        self.is_copy = False
        """The memory is a row-major copy of the user's array."""
        self.counted: Any = None
        """PyTorch's tensor over the memory, whose `_version` counts PyTorch's writes."""

    def stream(self) -> Stream | None:
        """The stream on which to read it now, if that matters."""
        return None

    def require_writable(self) -> None:
        if self.span is None:
            raise ValueError(
                "this tensor shares memory that must not be written, such as JAX's or that of a "
                "tensor which requires a gradient; write to its copy()"
            )


GIVEN_UP = Loan(None)
"""Marks an operand that lends its own memory to an op's result."""


class _GpuLoan(Loan):
    """A library reuses freed memory in the order of the stream that it came from.

    If Spargo has read it on another, or that stream is unknown, the end of the loan waits.
    """

    __slots__ = ("_current", "_device", "_home", "_has_strayed")

    def __init__(self, owner: object, device: Device, current: Callable[[], int] | None) -> None:
        super().__init__(owner)
        self._device, self._current = device, current
        self._has_strayed = False
        self._home = current() if current else None

    def stream(self) -> Stream:
        handle = self._current() if self._current else 0
        self._has_strayed |= handle != self._home
        return Stream(handle, self._current, self)

    def __del__(self) -> None:
        if self._has_strayed:
            # A device that has failed, or that a forked child cannot use, reads nothing any more.
            with contextlib.suppress(RuntimeError):
                self._device.context.synchronize()


class Memory(NamedTuple):
    """Row-major elements."""

    element: Element
    shape: tuple[int, ...]
    span: Span
    loan: Loan


def is_torch(value: object) -> bool:
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor)


@functools.cache
def torch_stream(gpu: int | None) -> Callable[[], int]:
    """Asks PyTorch for its current stream. Its compilers use the first way, which is faster."""
    torch = sys.modules["torch"]
    if ask := getattr(torch._C, "_cuda_getCurrentRawStream", None):
        return functools.partial(ask, gpu)
    return lambda: torch.cuda.current_stream(gpu).cuda_stream


@functools.cache
def _cupy_stream(gpu: int | None) -> Callable[[], int]:
    cuda = sys.modules["cupy"].cuda
    return lambda: cuda.get_current_stream(gpu).ptr


def _libraries_streams(device: Device) -> list[Callable[[], int]]:
    libraries = []
    if "torch" in sys.modules and sys.modules["torch"].cuda.is_initialized():
        libraries.append(torch_stream(device.gpu))
    if "cupy" in sys.modules:
        libraries.append(_cupy_stream(device.gpu))
    return libraries


def current_streams(device: Device) -> list[int]:
    """Those of PyTorch and CuPy, if they are in use, or else the default one."""
    return [ask() for ask in _libraries_streams(device)] or [0]


def consumers_stream(device: Device, handle: int) -> Stream:
    """The stream that DLPack names, with the library whose current stream that is, if any."""
    libraries = [device.followed, *_libraries_streams(device)]
    return Stream(handle, next((ask for ask in libraries if ask and ask() == handle), None))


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
    """Makes a copy only of an array that is not row-major."""
    gpu = gpu_of(value)
    if is_torch(value):
        return _from_torch(value, gpu)
    if gpu is None:
        return _from_numpy(value)
    if _is_cupy(value):
        return _from_cupy(value, gpu)
    imported = _native.Imported(value.__dlpack__(stream=LEGACY_STREAM))
    return _from_dlpack(value, imported, _GpuLoan(imported, gpu, None), on_device=True)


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
    array = np.asarray(array, dtype, "C")
    return Memory(element_of(array.dtype), array.shape, host_span(array), Loan(array))


def without_gradient(tensor: Any) -> Any:
    """PyTorch's tensor, unless taking its values would drop a derivative."""
    torch = sys.modules["torch"]
    forward = torch.autograd.forward_ad
    if (tensor.requires_grad and torch.is_grad_enabled()) or (
        forward._current_level >= 0 and forward.unpack_dual(tensor).tangent is not None
    ):
        raise TypeError(
            "this tensor has a gradient, which Spargo's own functions would drop; call "
            "spargo.torch.spmm or another function of spargo.torch, or pass tensor.detach()"
        )
    return tensor.detach()


def _from_torch(tensor: Any, gpu: Device | None) -> Memory:
    torch = sys.modules["torch"]
    if gpu is None and not tensor.is_cpu:
        raise ValueError(f"a tensor on the device {tensor.device} is not supported")
    plain = without_gradient(tensor).resolve_conj().resolve_neg().contiguous()
    imported = _native.Imported(torch.utils.dlpack.to_dlpack(plain))
    loan = Loan(imported) if gpu is None else _GpuLoan(imported, gpu, torch_stream(gpu.gpu))
    memory = _from_dlpack(plain, imported, loan, on_device=gpu is not None)
    loan.span = None if tensor.requires_grad else memory.span
    loan.is_copy = memory.span[0] != tensor.data_ptr()
    loan.counted = None if plain.is_inference() else plain
    return memory


def _from_cupy(array: Any, gpu: Device) -> Memory:
    plain = array.astype(array.dtype, order="C", copy=False)
    imported = _native.Imported(plain.__dlpack__(stream=_NO_SYNCHRONISATION))
    loan = _GpuLoan(imported, gpu, _cupy_stream(gpu.gpu))
    memory = _from_dlpack(plain, imported, loan, on_device=True)
    loan.span, loan.is_copy = memory.span, plain is not array
    return memory


def _from_dlpack(value: Any, imported: _native.Imported, loan: Loan, on_device: bool) -> Memory:
    if imported.element() < 0:
        raise TypeError(f"the dtype {getattr(value, 'dtype', 'of this array')} is not supported")
    if not imported.is_row_major():
        raise ValueError("an array on a GPU must be contiguous and row-major")
    shape = tuple(imported.shape())
    span = (imported.address(), math.prod(shape), on_device)
    return Memory(Element(imported.element()), shape, span, loan)
