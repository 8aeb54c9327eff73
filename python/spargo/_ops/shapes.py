"""Functions that make tensors of a shape, or change it."""

import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
import numpy.typing as npt
from numpy.lib.array_utils import normalize_axis_tuple

from .._core.apply import NUMBER_KINDS, apply, number, take, take_tensors
from .._core.device import Device, open_device
from .._core.errors import Blame
from .._core.source import op_of
from .._core.tensor import Tensor, method
from .._core.trace import active
from .._core.types import Element, Shape, element_of
from .._core.views import copy
from .steps import Permute, Reshape, view
from .steps import reshaped as reshaped
from .storage import asarray

ShapeLike = int | Sequence[int]


def _sizes(shape: ShapeLike) -> Shape:
    return tuple(map(operator.index, shape if isinstance(shape, Sequence) else [shape]))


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
        shape = _sizes(shape)
    (tensor,) = take_tensors("reshape", ["a"], [a])
    rest = math.prod(size for size in shape if size != -1)
    sizes = tuple(tensor.size // rest if size == -1 and rest > 0 else size for size in shape)
    if math.prod(sizes) != tensor.size or shape.count(-1) > 1 or min(sizes, default=0) < 0:
        raise ValueError(f"reshape: argument 'shape': {tensor.shape} cannot become {shape}")
    step = Reshape(tensor._shape, sizes)
    if tensor is a and (step.keeps_places(tensor) or sizes == tensor._shape):
        return view(tensor, [step])
    return step.get(copy(tensor), borrows=False)


def full(
    shape: ShapeLike, value: Any, dtype: npt.DTypeLike | None = None, *, device: str | None = None
) -> Tensor:
    """A dense tensor of one value, by default of that value's dtype."""
    with Blame("full: argument 'shape'"):
        sizes = _sizes(shape)
        if min(sizes, default=0) < 0:
            raise ValueError(f"{sizes} has a negative size")
    with Blame("full: argument 'dtype'"):
        element = None if dtype is None else element_of(dtype)
    with Blame("full: argument 'device'"):
        target = None if device is None else open_device(device)
    return _full(sizes, value, element, target)


def _full(shape: Shape, value: Any, element: Element | None, device: Device | None) -> Tensor:
    if isinstance(value, np.generic):
        element = element_of(value.dtype) if element is None else element
        value = np.asarray(value).astype(element.dtype).item() if element.is_whole else value.item()
    if device is not None and active.trace is None and type(value) not in NUMBER_KINDS:
        value = asarray(value, device.name)
    (value,) = take("full", ["value"], [value])
    with Blame("full: argument 'value'"):
        if not isinstance(value, Tensor):
            value = number(value if element is None else element.fitted(value))
        if value.shape:
            raise ValueError(f"expected one number, but got the shape {value.shape}")
        element = value._kind.element if element is None else element
        return apply(op_of("fill", element), [value, *map(number, shape)], shape, device)


def zeros(
    shape: ShapeLike, dtype: npt.DTypeLike = np.float64, *, device: str | None = None
) -> Tensor:
    return full(shape, 0, np.float64 if dtype is None else dtype, device=device)


def ones(
    shape: ShapeLike, dtype: npt.DTypeLike = np.float64, *, device: str | None = None
) -> Tensor:
    return full(shape, 1, np.float64 if dtype is None else dtype, device=device)


def full_like(a: object, value: object) -> Tensor:
    """A dense tensor of one value, with the shape, dtype and device of `a`."""
    (model,) = take_tensors("full_like", ["a"], [a])
    if active.trace is not None:
        active.trace.lift(model)  # That decides the device.
    device = None if active.trace else model._device
    return _full(model.shape, value, model._kind.element, device)


def zeros_like(a: object) -> Tensor:
    return full_like(a, 0)


def ones_like(a: object) -> Tensor:
    return full_like(a, 1)
