"""Functions that make tensors of a shape, or change it."""

import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import numpy.typing as npt
from numpy.lib.array_utils import normalize_axis_tuple

from .._core.apply import NUMBER_KINDS, apply, number, size_operand, take, take_tensors
from .._core.device import Device, open_device
from .._core.errors import Blame
from .._core.source import Op, op_of
from .._core.tensor import Tensor, method
from .._core.trace import active
from .._core.types import Element, Shape, element_of
from .._core.views import copy
from .arguments import ShapeLike, cast, dense, home, sizes_of, tensor
from .steps import Permute, ReadOnly, Reshape, view
from .steps import reshaped as reshaped
from .storage import asarray
from .terms import at, compute

# fmt: off
__all__ = [
    "broadcast_to", "full", "full_like", "ones", "ones_like", "transpose", "zeros", "zeros_like",
]
# fmt: on

_Dtype = npt.DTypeLike | None


@method
def transpose(a: object, axes: Sequence[int] | None = None) -> Tensor:
    """Reverses or permutes the dimensions. The transpose of CSR is CSC, over the same arrays."""
    (tensor,) = take_tensors("transpose", ["a"], [a])
    rank = tensor.ndim
    order = range(rank)[::-1] if axes is None else normalize_axis_tuple(tuple(axes), rank, "axes")
    if len(order) != rank:
        raise ValueError(f"transpose: argument 'axes' must name all {rank} dimensions")
    step = Permute.of(tensor._shape, tuple(order))
    return view(tensor, [step]) if tensor is a else step.get(tensor, borrows=False)


@method
def reshape(a: object, shape: ShapeLike) -> Tensor:
    """The elements in another shape, in which one size may be -1."""
    with Blame("reshape: argument 'shape'"):
        shape = sizes_of(shape)
    (tensor,) = take_tensors("reshape", ["a"], [a])
    rest = math.prod(size for size in shape if size != -1)
    sizes = tuple(tensor.size // rest if size == -1 and rest > 0 else size for size in shape)
    if math.prod(sizes) != tensor.size or shape.count(-1) > 1 or min(sizes, default=0) < 0:
        raise ValueError(f"reshape: argument 'shape': {tensor.shape} cannot become {shape}")
    step = Reshape(tensor._shape, sizes)
    if tensor is a and (step.keeps_places(tensor) or sizes == tensor._shape):
        return view(tensor, [step])
    return step.get(copy(tensor), borrows=False)


def _kept_axes(before: Shape, sizes: Shape) -> Shape:
    """Those of the broadcast result along which it is not stretched."""
    first = len(sizes) - len(before)
    pairs = list(enumerate(before, first))
    if first < 0 or min(sizes, default=0) < 0 or any(n not in (1, sizes[i]) for i, n in pairs):
        raise ValueError(f"broadcast_to: argument 'shape': {before} cannot become {sizes}")
    return tuple([axis for axis, size in pairs if size == sizes[axis]])


def broadcast_to(x: object, shape: ShapeLike) -> Tensor:
    """A view that cannot be written."""
    x, sizes = dense("broadcast_to", x), sizes_of(shape)
    axes = _kept_axes(x.shape, sizes)

    def strides(own: Shape) -> Shape:
        return tuple([own[axis - len(sizes)] if axis in axes else 0 for axis in range(len(sizes))])

    stretch = functools.partial(broadcast, shape=sizes)
    return view(x, [ReadOnly("broadcast", stretch, sizes, strides=strides)])


def broadcast(x: object, shape: ShapeLike) -> Tensor:
    """The same as a tensor of its own."""
    x, sizes = dense("broadcast_to", x), sizes_of(shape)
    axes = _kept_axes(x.shape, sizes)
    if len(axes) == len(sizes):
        return copy(x)
    if len(axes) < x.ndim:
        x = reshaped(x, tuple([sizes[axis] for axis in axes]))
    added = [size_operand(size) for axis, size in enumerate(sizes) if axis not in axes]
    return apply(_stretching(axes, len(sizes)), [x, *added], sizes)


@functools.cache
def _stretching(axes: tuple[int, ...], rank: int) -> Op:
    """A choice between equals, which brings in the indices that the operand lacks."""
    term = at(0, axes)
    for place, axis in enumerate(sorted({*range(rank)} - {*axes}), 1):
        term = ("where", at(place, [axis]), term, at(0, axes))
    return compute(term, range(rank))


def full(
    shape: ShapeLike, fill_value: Any, dtype: _Dtype = None, *, device: str | None = None
) -> Tensor:
    """A dense tensor of one value, by default of that value's dtype."""
    return _full(*_described("full", shape, dtype, device), fill_value)


def _described(
    function: str, shape: ShapeLike, dtype: _Dtype, device: str | None
) -> tuple[Shape, Element | None, Device | None]:
    name = "shape"
    try:
        sizes = sizes_of(shape)
        if min(sizes, default=0) < 0:
            raise ValueError(f"{sizes} has a negative size")
        name = "dtype"
        element = None if dtype is None else element_of(dtype)
        name = "device"
        return sizes, element, None if device is None else open_device(device)
    except (TypeError, ValueError):
        with Blame(f"{function}: argument {name!r}"):
            raise


def _full(shape: Shape, element: Element | None, device: Device | None, value: Any) -> Tensor:
    if isinstance(value, np.generic):
        element = element_of(value.dtype) if element is None else element
        value = np.asarray(value).astype(element.dtype).item() if element.is_whole else value.item()
    if type(value) in NUMBER_KINDS:
        with Blame("full: argument 'fill_value'"):
            value = number(value if element is None else element.fitted(value))
    elif device is not None and active.trace is None:
        value = asarray(value, device.name)
    else:
        (value,) = take("full", ["fill_value"], [value])
    element = value._kind.element if element is None else element
    with Blame("full: argument 'fill_value'"):
        if value._shape:
            return broadcast(cast(value, element), shape)
        return apply(op_of("fill", element), [value, *map(size_operand, shape)], shape, device)


def _constant(function: str, value: bool, shape: ShapeLike, dtype: _Dtype, device: Any) -> Tensor:
    sizes, element, target = _described(function, shape, dtype, device)
    op = op_of("fill", Element.F64 if element is None else element)
    return apply(op, [number(value), *map(size_operand, sizes)], sizes, target)


def zeros(shape: ShapeLike, dtype: _Dtype = None, *, device: str | None = None) -> Tensor:
    return _constant("zeros", False, shape, dtype, device)


def ones(shape: ShapeLike, dtype: _Dtype = None, *, device: str | None = None) -> Tensor:
    return _constant("ones", True, shape, dtype, device)


def full_like(
    a: object, fill_value: object, dtype: _Dtype = None, *, shape: ShapeLike | None = None,
    device: str | None = None,
) -> Tensor:  # fmt: skip
    """A dense tensor of one value, by default with the shape, dtype and device of `a`."""
    model = tensor("full_like", a, "a")
    if active.trace is not None:
        active.trace.lift(model)  # That decides the device.
    shape, dtype = model.shape if shape is None else shape, model.dtype if dtype is None else dtype
    return _full(*_described("full_like", shape, dtype, device or home(model)), fill_value)


def zeros_like(
    a: object, dtype: _Dtype = None, *, shape: ShapeLike | None = None, device: str | None = None
) -> Tensor:
    return full_like(a, 0, dtype, shape=shape, device=device)


def ones_like(
    a: object, dtype: _Dtype = None, *, shape: ShapeLike | None = None, device: str | None = None
) -> Tensor:
    return full_like(a, 1, dtype, shape=shape, device=device)
