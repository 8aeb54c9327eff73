"""What NumPy's functions have in common: axes, promotion, `out`, and dense operands."""

import functools
import operator
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from .._core.apply import apply, take_tensors
from .._core.extents import Extent
from .._core.source import Op
from .._core.tensor import Tensor, _functions
from .._core.trace import active
from .._core.types import NUMBER, Element, Kind, Shape, kind_of
from .terms import at, compute, literal

ShapeLike = int | Sequence[int]


def sizes_of(shape: Any) -> Shape:
    if type(shape) is int:
        return (shape,)
    is_one = np.ndim(shape) == 0 if hasattr(shape, "ndim") else not isinstance(shape, Iterable)
    sizes = [shape] if is_one else shape
    return tuple([size if isinstance(size, Extent) else operator.index(size) for size in sizes])


def axis_of(axis: int, rank: int) -> int:
    return normalize_axis_index(operator.index(axis), rank)


def holds_tensors(value: object) -> bool:
    if not isinstance(value, list | tuple):
        return False
    types = set(map(type, value))
    if any(issubclass(one, Tensor) for one in types):
        return True
    return not types.isdisjoint((list, tuple)) and any(map(holds_tensors, value))


def tensor(function: str, value: object, name: str = "x") -> Tensor:
    if isinstance(value, Tensor) and value._shape:
        return value
    if holds_tensors(value):
        stacked: Tensor = _functions["stack"](value)
        return stacked
    return take_tensors(function, [name], [value])[0]


def dense(function: str, value: object, name: str = "x") -> Tensor:
    """For a function that takes time or memory for every element."""
    x = tensor(function, value, name)
    if x._kind.is_sparse:
        raise TypeError(f"{function}: argument {name!r} is sparse; use toarray() first")
    return x


def all_dense(function: str, **values: object) -> list[Tensor]:
    """On one device."""
    tensors = take_tensors(function, list(values), list(values.values()))
    return [dense(function, x, name) for name, x in zip(values, tensors, strict=True)]


def home(x: Tensor) -> str | None:
    """The device for a new tensor that is to meet `x`. Under `jit`, their meeting decides it."""
    return None if active.trace is not None else x._device.name


def one_of(function: str, name: str, value: object, *choices: object) -> None:
    if value not in choices:
        allowed = " or ".join(map(repr, choices))
        raise ValueError(f"{function}: argument {name!r} must be {allowed}, but is {value!r}")


@functools.cache
def common_element(*kinds: Kind) -> Element:
    """The front end holds the rules of promotion, so it is asked for the type of a choice."""
    scalars = tuple(kind_of(kind.element, 0, NUMBER, kind.adapts) for kind in dict.fromkeys(kinds))
    term = at(0, ())
    for place in range(1, len(scalars)):
        term = ("where", literal(1), term, at(place, ()))
    return compute(term, ()).result_for(scalars).element


def inexact(element: Element) -> Element:
    """The type of a mean or a norm."""
    return Element.F64 if element.is_whole else element


@functools.cache
def cast_op(element: Element, rank: int) -> Op:
    return compute((element.cast, at(0, range(rank))), range(rank))


def cast(x: Tensor, element: Element) -> Tensor:
    """The very tensor, if it has this type."""
    if x._kind.element == element and not x._kind.adapts:
        return x
    return apply(cast_op(element, len(x._shape)), (x,), x._shape)


def promoted(*tensors: Tensor) -> list[Tensor]:
    element = common_element(*[x._kind for x in tensors])
    return [cast(x, element) for x in tensors]


def can_hold(target: np.dtype[Any], source: np.dtype[Any]) -> bool:
    """NumPy's "same_kind", which does not know bfloat16."""
    real = np.dtype(np.float32)
    target, source = (real if one.kind == "V" else one for one in (target, source))
    return np.can_cast(source, target, "same_kind")


def deliver(function: str, result: Tensor, out: Any, *, broadcasts: bool = False) -> Tensor:
    """The result, or else `out` with the result written to it."""
    if out is None:
        return result
    if isinstance(out, tuple):
        (out,) = out
    if not isinstance(out, Tensor | np.ndarray):
        raise TypeError(f"{function}: argument 'out' must be a tensor, but is {type(out).__name__}")
    if out.shape != (np.broadcast_shapes(out.shape, result.shape) if broadcasts else result.shape):
        raise ValueError(f"{function}: argument 'out' has shape {out.shape}, not {result.shape}")
    if not can_hold(out.dtype, result.dtype):
        raise TypeError(f"{function}: argument 'out' of {out.dtype} cannot hold {result.dtype}")
    written: Any = out
    written[...] = result if isinstance(out, Tensor) else result.numpy()
    return written  # type: ignore[no-any-return]
