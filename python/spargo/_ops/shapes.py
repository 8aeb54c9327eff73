"""Functions that make tensors of a shape, or change it."""

import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
import numpy.typing as npt
from numpy.lib.array_utils import normalize_axis_tuple

from .._core.convert import asarray
from .._core.errors import Blame
from .._core.jit import primitive
from .._core.tensor import Tensor
from .._core.trace import Tracer, active, current_trace, spell
from .._core.types import DENSE, NUMBER, TensorType, element_of

Shape = int | Sequence[int]


def access(name: str, axes: Sequence[int]) -> str:
    """As an index expression has it: "a(i0,i2)"."""
    return f"{name}({','.join(f'i{axis}' for axis in axes)})"


def _sizes(shape: Shape) -> tuple[int, ...]:
    return tuple(map(operator.index, shape if isinstance(shape, Sequence) else [shape]))


def transpose(a: object, axes: Sequence[int] | None = None) -> Tensor:
    """Reverses or permutes the dimensions. The transpose of CSR is CSC, over the same arrays."""
    return _transpose(a, None if axes is None else tuple(axes))


@primitive("axes")
def _transpose(a: Any, axes: tuple[int, ...] | None) -> Tensor:
    order = range(a.ndim)[::-1] if axes is None else normalize_axis_tuple(axes, a.ndim, "axes")
    if len(order) != a.ndim:
        raise ValueError(f"transpose: argument 'axes' must name all {a.ndim} dimensions")
    expression = f"{access('r', order)} = {access('a', range(a.ndim))}"
    return current_trace().evaluate(expression, {"a": a})


def reshape(a: object, shape: Shape) -> Tensor:
    """A dense tensor's elements in another shape, in which one size may be -1."""
    with Blame("reshape: argument 'shape'"):
        sizes = _sizes(shape)
    return _reshape(a, sizes)


@primitive("shape")
def _reshape(a: Any, shape: tuple[int, ...]) -> Tensor:
    rest = math.prod(size for size in shape if size != -1)
    sizes = tuple(a.size // rest if size == -1 and rest > 0 else size for size in shape)
    if math.prod(sizes) != a.size or shape.count(-1) > 1 or min(sizes, default=0) < 0:
        raise ValueError(f"reshape: argument 'shape': {a.shape} cannot become {shape}")
    if a._type.is_sparse and sizes != a.shape:
        raise TypeError("reshape: argument 'a' is sparse; use asformat('dense') first")
    return reshaped(a, sizes)


def reshaped(a: Tracer, shape: tuple[int, ...]) -> Tracer:
    """For a dense tensor and a shape of its size."""
    trace, type = current_trace(), TensorType(a._type.element, shape)
    if shape == a.shape:
        return a
    if not a.shape:
        return _splat(trace.number(a), shape)
    if not shape:
        return trace.evaluate(f"r = {access('a', range(a.ndim))}", {"a": a})
    flat = type._replace(shape=(a.size,))
    if a.ndim > 1:
        group = list(range(a.ndim))
        op = f"tensor.collapse_shape {a.name} [{group}] : {spell(a._type)} into {spell(flat)}"
        a = trace.define(op, flat)
    if len(shape) == 1:
        return a
    sizes = ", ".join(map(trace.index, shape))
    op = f"tensor.expand_shape {a.name} [{list(range(len(shape)))}] output_shape [{sizes}]"
    return trace.define(f"{op} : {spell(flat)} into {spell(type)}", type)


def _splat(number: Tracer, shape: tuple[int, ...]) -> Tracer:
    assert number._type.format == NUMBER
    trace, type = current_trace(), TensorType(number._type.element, shape, DENSE)
    sizes = ", ".join(map(trace.index, shape))
    empty = trace.define(f"tensor.empty({sizes}) : {spell(type)}", type)
    fill = f"linalg.fill ins({number.name} : {spell(number._type)})"
    return trace.define(f"{fill} outs({empty.name} : {spell(type)}) -> {spell(type)}", type)


def full(
    shape: Shape, value: Any, dtype: npt.DTypeLike = np.float64, *, device: str | None = None
) -> Tensor:
    """A dense tensor of one value."""
    with Blame("full: argument 'shape'"):
        sizes = _sizes(shape)
        if min(sizes, default=0) < 0:
            raise ValueError(f"{sizes} has a negative size")
    with Blame("full: argument 'dtype'"):
        element = element_of(dtype)
    if (type(value) is int and element.dtype.kind == "i") or type(value) is complex:
        with Blame("full: argument 'value'"):
            np.array(value, element.dtype)  # NumPy refuses a number that does not fit.
    return _full(value if active.trace else asarray(value, device), sizes, element)


@primitive("shape", "element")
def _full(value: Any, shape: tuple[int, ...], element: Any) -> Tensor:
    if value.shape:
        raise ValueError(f"full: argument 'value' must be one number, but has shape {value.shape}")
    return _splat(current_trace().number(value, element), shape)


def zeros(shape: Shape, dtype: npt.DTypeLike = np.float64, *, device: str | None = None) -> Tensor:
    return full(shape, 0, dtype, device=device)


def ones(shape: Shape, dtype: npt.DTypeLike = np.float64, *, device: str | None = None) -> Tensor:
    return full(shape, 1, dtype, device=device)


@primitive()
def full_like(a: Any, value: Any) -> Tensor:
    """A dense tensor of one value, with the shape, dtype and device of `a`."""
    return full(a.shape, value, a.dtype)


def zeros_like(a: object) -> Tensor:
    return full_like(a, 0)


def ones_like(a: object) -> Tensor:
    return full_like(a, 1)
