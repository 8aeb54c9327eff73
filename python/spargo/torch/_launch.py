"""Runs products on PyTorch's memory and stream. Results are PyTorch's own allocations."""

from collections.abc import Callable
from typing import Any

import torch

from .. import _native
from .._core.device import Device, Stream
from .._core.foreign import torch_stream
from .._core.source import Op
from .._core.tensor import Tensor
from .._core.types import BORROW, BORROW_WRITABLE, DENSE, Span, TensorType, element_of, kind_of
from .._ops.products import contraction

ELEMENTS = {
    getattr(torch, name): element_of(name)
    for name in ("float16", "bfloat16", "float32", "float64", "complex64", "complex128")
}
DTYPES = {element: dtype for dtype, element in ELEMENTS.items()}

SPMV = contraction(["ik", "k"], "i", into_last=True)
SPMM = contraction(["ik", "kj"], "ij", into_last=True)
SPMV_TRANSPOSED = contraction(["ki", "k"], "i", into_last=True)
SPMM_TRANSPOSED = contraction(["ki", "kj"], "ij", into_last=True)
LINEAR = contraction(["ik", "jk"], "ji", into_last=True)
_SDDMM = contraction(["ij", "ik", "jk"], "ij")


def outside_the_graph(function: Callable[..., torch.Tensor], *arguments: object) -> torch.Tensor:
    """`torch.compile` cannot follow a product, so it ends its graph there and starts another."""
    disable: Any = torch.compiler.disable
    result: torch.Tensor = disable(function)(*arguments)
    return result


def check_dense(name: str, tensor: object, ranks: tuple[int, ...], device: Device) -> None:
    if not isinstance(tensor, torch.Tensor) or tensor.layout != torch.strided:
        raise TypeError(f"{name} must be a dense torch.Tensor")
    if tensor.dtype not in ELEMENTS:
        raise TypeError(f"{name} must have a floating-point or complex dtype, not {tensor.dtype}")
    if tensor.dim() not in ranks:
        wanted = " or ".join(map(str, ranks))
        raise ValueError(f"{name} must have {wanted} dimensions, but has {tensor.dim()}")
    if not (tensor.is_cpu if device.gpu is None else tensor.get_device() == device.gpu):
        raise ValueError(f"{name} is on {tensor.device}, but the sparse matrix is on {device.name}")


def stream_of(device: Device) -> int | None:
    if device.gpu is None:
        return None
    current = torch_stream(device.gpu)
    return current() if current is device.followed else device.follow(Stream(current(), current))


def keep_for_graph(device: Device, tensors: object) -> None:
    """For what PyTorch reads on Spargo's behalf, which the user cannot know to keep."""
    if stream := stream_of(device):
        device.context.keep_for_graph(tensors, stream)


def is_capturing(device: Device) -> bool:
    return device.gpu is not None and torch.cuda.is_current_stream_capturing()


def plain(tensor: torch.Tensor) -> torch.Tensor:
    """The tensor with its elements in memory as they read, row by row."""
    if tensor.is_conj() or tensor.is_neg():
        tensor = tensor.resolve_conj().resolve_neg()
    return tensor.contiguous()


def _span(tensor: torch.Tensor) -> Span:
    return tensor.data_ptr(), tensor.numel(), tensor.is_cuda


def _borrow(tensor: torch.Tensor, device: Device) -> _native.Handle:
    type = (ELEMENTS[tensor.dtype], tuple(tensor.shape), DENSE)
    return device.context.create(type, [_span(tensor)], BORROW, None)


def with_values(matrix: Tensor, values: torch.Tensor, sharing: int = BORROW) -> Tensor:
    """The matrix's pattern over plain values, which must outlive the result."""
    element = ELEMENTS[values.dtype]
    handle = matrix._device.context.with_values(
        matrix._handle, element, _span(values), sharing, None
    )
    return Tensor(handle, TensorType(element, matrix.shape, matrix.format), matrix._device)


def multiply(product: Op, a: Tensor, b: torch.Tensor, shape: tuple[int, ...]) -> torch.Tensor:
    """One of the products above, in a new tensor of this shape and of b's dtype."""
    device, element, rank = a._device, ELEMENTS[b.dtype], len(shape)
    b, out = plain(b), b.new_empty(shape)
    dense = kind_of(element, rank)
    function = product.function_for((device, a._kind, dense, dense))[0]
    factor, result = (b.data_ptr(), tuple(b.shape)), (out.data_ptr(), shape)
    stream = stream_of(device)
    device.context.multiply_into(
        function, a._handle, element, factor, result, stream is not None, stream
    )
    return out


def sample(pattern: Tensor, a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    """The elements of `a @ b.T` at the pattern's entries, in their order."""
    device, element = pattern._device, ELEMENTS[a.dtype]
    a, b, out = plain(a), plain(b), a.new_ones(pattern.nnz)
    mask, dense = with_values(pattern, out, BORROW_WRITABLE), kind_of(element, 2)
    function = _SDDMM.function_for((device, mask._kind, dense, dense))[0]
    stream = stream_of(device)
    arguments = [mask._handle, _borrow(a, device), _borrow(b, device)]
    (result,) = device.context.call(function, arguments, [] if stream is None else [stream])
    device.context.copy_out(result, result.array_count() - 1, _span(out), stream)
    return out


def values_of(matrix: Tensor) -> torch.Tensor:
    """A copy of the stored values, which have a dtype of ELEMENTS or are int64."""
    device = matrix._device
    dtype = DTYPES.get(matrix._type.element, torch.int64)
    out = torch.empty(matrix.nnz, dtype=dtype, device="cpu" if device.gpu is None else device.name)
    handle = matrix._handle
    device.context.copy_out(handle, handle.array_count() - 1, _span(out), stream_of(device))
    return out
