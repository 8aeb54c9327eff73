"""Making tensors from arrays, and changing their dtype or format."""

import numpy.typing as npt

from .._core.apply import apply, snapshot
from .._core.convert import MOST_32_BIT, adopt, as_tensor, device_of, move
from .._core.device import open_device
from .._core.errors import Blame
from .._core.source import op_of
from .._core.tensor import Tensor, method
from .._core.trace import Tracer, active
from .._core.types import DENSE, element_of
from .._core.views import copy as copy
from .._core.views import path_to
from . import arguments, structure
from .terms import at, compute, literal

_IS_NONZERO = compute(("ne", at(0, [0]), literal(0)), [0])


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
    with Blame("asarray: argument 'device'"):
        target = None if device is None else open_device(device)
    with Blame("asarray: argument 'a'"):
        if isinstance(a, Tensor):
            tensor = a if target is None or a.device == target.name else move(a, target)
        elif (home := device_of(a) or target) is None and active.trace is not None:
            tensor = snapshot(active.trace, a, is_private=True)
        else:
            home = home or open_device()
            tensor = move(as_tensor(a, home, borrow_host=False), target or home)
    with Blame("asarray: argument 'dtype'"):
        element = tensor._kind.element if dtype is None else element_of(dtype)
    if element != tensor._kind.element or tensor._kind.adapts:
        tensor = astype(tensor, element.dtype)
    if format is None:
        return tensor
    with Blame("asarray: argument 'format'"):
        return convert(tensor, format)


@method
def astype(
    x: object, dtype: npt.DTypeLike, *, copy: bool = True, device: str | None = None
) -> Tensor:
    """The tensor with another element type. A complex one is not made real."""
    if device is not None:
        x = asarray(x, device)
    with Blame("astype: argument 'dtype'"):
        element = element_of(dtype)
    tensor = arguments.tensor("astype", x)
    if tensor._kind.element == element and not copy:
        return tensor
    if tensor._kind.element == element and tensor.shape:
        return duplicate(tensor)
    with Blame("astype: argument 'x'"):
        return apply(arguments.cast_op(element, len(tensor._shape)), (tensor,), tensor._shape)


@method
def duplicate(tensor: Tensor) -> Tensor:
    return copy(tensor)


@method
def asformat(tensor: Tensor, format: str) -> Tensor:
    with Blame("asformat: argument 'format'"):
        return convert(tensor, format)


def _is_large(tensor: Tensor) -> bool:
    """Whether 32-bit indices would not do. Of a tracer, its own width has to tell."""
    if not tensor.format.endswith("/64"):
        return False
    return isinstance(path_to(tensor)[0], Tracer) or max(*tensor.shape, tensor.nnz) > MOST_32_BIT


def convert(tensor: Tensor, format: str) -> Tensor:
    if not isinstance(format, str):
        raise TypeError(f"expected the name of a format, such as 'csr', but got {format!r}")
    if "/" not in format and format not in (DENSE, "2:4") and _is_large(tensor):
        format += "/64"
    if format == tensor.format:
        return tensor
    if active.trace is not None or tensor._kind.split is not None:
        return apply(op_of("convert", format), [tensor], tensor.shape)
    device = tensor._device
    return adopt(device.context.convert(tensor._handle, format, tensor._stream()), device)


def without_zeros(x: Tensor, tidies: bool = False) -> Tensor:
    """A sparse tensor's nonzeros. If it stores no zero, they keep its pattern and its plans."""
    if x._kind.split is not None:
        return x * (x != 0)
    values = structure.stored_values(x, structure.ANY_LENGTH)
    return structure.keep_entries(x, apply(_IS_NONZERO, [values], values.shape), tidies=tidies)


def prune_2to4(weights: object) -> Tensor:
    """Keeps the two largest magnitudes of each four along a matrix's rows, in the format "2:4"."""
    with Blame("prune_2to4: argument 'weights'"):
        tensor = asarray(weights) if active.trace else weights
        device = open_device(tensor.device) if isinstance(tensor, Tensor) else device_of(tensor)
        tensor = as_tensor(tensor, device := device or open_device())
        return adopt(device.context.prune(tensor._handle, tensor._stream()), device)
