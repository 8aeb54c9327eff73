"""Runs ops on PyTorch's memory and stream. Results are PyTorch's own allocations."""

import functools
from collections.abc import Sequence

import torch

from .. import _native
from .._core.apply import NUMBER_KINDS
from .._core.device import Device, Stream, open_device
from .._core.foreign import torch_stream
from .._core.source import Op, compiled, results_of
from .._core.tensor import Tensor, tensor_of
from .._core.types import (
    BORROW,
    BORROW_WRITABLE,
    DENSE,
    Element,
    Kind,
    Shape,
    Span,
    element_of,
    kind_of,
)
from .._ops.products import contraction
from .._ops.splits import own_shape

Operand = torch.Tensor | Tensor | int | float

ELEMENTS = {
    getattr(torch, name): element_of(name)
    for name in ("float16", "bfloat16", "float32", "float64", "complex64", "complex128")
}
DTYPES = {element: dtype for dtype, element in ELEMENTS.items()}
_STORED = {**ELEMENTS, torch.int32: Element.I32, torch.int64: Element.I64}

_PRODUCTS = [
    [contraction([matrix, factor], result, into_last=True) for matrix in ("ik", "ki")]
    for factor, result in (("k", "i"), ("kj", "ij"))
]
LINEAR = contraction(["ik", "jk"], "ji", into_last=True)


@functools.cache
def device_of(place: torch.device) -> Device:
    if place.type not in ("cpu", "cuda"):
        raise ValueError(f"a tensor on the device {place} is not supported")
    return open_device(place)


def place_of(device: Device) -> torch.device:
    return torch.device("cpu" if device.gpu is None else device.name)


def stream_of(device: Device) -> int | None:
    if device.gpu is None:
        return None
    current = torch_stream(device.gpu)
    return current() if current is device.followed else device.follow(Stream(current(), current))


def keep_for_graph(device: Device, tensors: object) -> None:
    """For what PyTorch reads on Spargo's behalf, which the user cannot know to keep."""
    if stream := stream_of(device):
        device.context.keep_for_graph(tensors, stream)


def plain(tensor: torch.Tensor) -> torch.Tensor:
    """The tensor with its elements in memory as they read, row by row."""
    if tensor._is_zerotensor():  # Autograd's zeros, which have no memory.
        return torch.zeros(tensor.shape, dtype=tensor.dtype, device=tensor.device)
    if tensor.is_conj() or tensor.is_neg():
        tensor = tensor.resolve_conj().resolve_neg()
    return tensor.contiguous()


def _span(tensor: torch.Tensor) -> Span:
    return tensor.data_ptr(), tensor.numel(), tensor.is_cuda


@functools.lru_cache(maxsize=512)
def _program(
    op: Op, device: Device, kinds: tuple[Kind, ...], count: int
) -> tuple[_native.Function, list[Kind]]:
    source, results = results_of(op, kinds, count)
    return compiled(source, device), results


def run(
    op: Op,
    device: Device,
    operands: Sequence[Operand],
    outs: Sequence[torch.Tensor] = (),
    shape: Shape = (),
) -> Tensor:
    """Gives the op the operands and then `outs`, which receive its results.

    An op without `outs` has one result of this shape, which is returned.
    """
    context, stream = device.context, stream_of(device)
    given = [plain(x) if isinstance(x, torch.Tensor) else x for x in operands]
    handles: list[object] = []
    kinds = []
    for place, x in enumerate((*given, *outs)):
        if isinstance(x, torch.Tensor):
            if (x.get_device() if x.is_cuda else None) != device.gpu or x.is_meta:
                raise ValueError(f"an operand is on {x.device}, but the edges are on {device.name}")
            element = _STORED[x.dtype]
            sharing = BORROW if place < len(given) else BORROW_WRITABLE
            handles.append(
                context.create((element, tuple(x.shape), DENSE), [_span(x)], sharing, None)
            )
            kinds.append(kind_of(element, x.dim()))
        else:
            handles.append(x._handle if isinstance(x, Tensor) else x)
            kinds.append(x._kind if isinstance(x, Tensor) else NUMBER_KINDS[type(x)])
    function, result_kinds = _program(op, device, tuple(kinds), len(outs) or 1)
    results = context.call(function, handles, None if stream is None else [stream])  # type: ignore[arg-type]
    for result, out in zip(results, outs, strict=False):
        context.copy_out(result, 0, _span(out), stream)
    return tensor_of(results[0], result_kinds[0], shape, device)


def multiply(product: Op, a: Tensor, b: torch.Tensor, shape: tuple[int, ...]) -> torch.Tensor:
    """One of the products above, in a new tensor of this shape and of b's dtype."""
    device, element, rank = a._device, ELEMENTS[b.dtype], len(shape)
    b, out = plain(b), b.new_empty(shape)
    dense = kind_of(element, rank, split=None if a._kind.split is None else 0)
    function = product.function_for((device, a._kind, dense, dense))[0]
    factor, result = (b.data_ptr(), tuple(b.shape)), (out.data_ptr(), shape)
    stream = stream_of(device)
    device.context.multiply_into(
        function, a._handle, element, factor, result, stream is not None, stream
    )
    return out


def multiply_by(a: Tensor, b: torch.Tensor, transposed: bool) -> torch.Tensor:
    """For a vector or a matrix."""
    product = _PRODUCTS[b.dim() - 1][transposed]
    return multiply(product, a, b, (own_shape(a)[transposed], *b.shape[1:]))


def values_of(tensor: Tensor) -> torch.Tensor:
    """A copy of the stored values, which are of a dtype of ELEMENTS or are indices."""
    device, handle = tensor._device, tensor._handle
    dtype = next(dtype for dtype, element in _STORED.items() if element == tensor._kind.element)
    out = torch.empty(tensor.nnz, dtype=dtype, device=place_of(device))
    device.context.copy_out(handle, handle.array_count() - 1, _span(out), stream_of(device))
    return out
