"""The methods of NumPy's ufuncs, such as `add.at`, on Spargo's functions of the same names."""

import functools
from typing import Any

import numpy.typing as npt

from .._core.apply import take_tensors
from .._core.tensor import Axis, Tensor
from .._core.types import Element
from . import reductions, structure
from .arguments import all_dense, axis_of, cast, deliver, dense, home, tensor
from .creation import arange
from .elementwise import FUNCTIONS, maximum, negative
from .joining import concatenate
from .reductions import accumulator, element_or
from .selecting import repeat
from .shapes import full_like, reshaped
from .updates import fold_at

_Dtype = npt.DTypeLike | None
_FOLDS = {
    "add": ("add", reductions.sum_),
    "multiply": ("mul", reductions.prod),
    "maximum": ("max", reductions.max_),
    "minimum": ("min", reductions.min_),
    "logical_or": ("max", reductions.any_),
    "logical_and": ("min", reductions.all_),
}
"""By ufunc: the structure ops' name for it, and its reduction."""


def _working(name: str, x: Tensor, dtype: _Dtype) -> Tensor:
    """In the type that NumPy folds in."""
    own = Element.I1 if name.startswith("logical") else x._kind.element
    return cast(x, element_or(name, dtype, accumulator(x) if name in ("add", "multiply") else own))


def _at(name: str, a: Tensor, indices: Any, b: Any) -> None:
    if not isinstance(a, Tensor):
        raise TypeError(f"{name}.at: writes to a tensor, but got {type(a).__name__}")
    if name == "subtract":
        name, b = "add", negative(cast(take_tensors(name, "ab", [a, b])[1], a._kind.element))
    if name.startswith("logical") and a._kind.element != Element.I1:
        raise TypeError(f"{name}.at: argument 'a' must be of bool, but is of {a.dtype}")
    fold_at(a, indices, b, _FOLDS[name][0])


def _reduce(name: str, array: object, axis: Axis = 0, dtype: _Dtype = None, **more: Any) -> Tensor:
    x = tensor(name, array, "array")
    if name in ("add", "multiply"):
        more["dtype"] = dtype
    elif dtype is not None:
        x = _working(name, x, dtype)
    return _FOLDS[name][1](x, axis, **more)


def _accumulate(
    name: str, array: object, axis: int = 0, dtype: _Dtype = None, out: Any = None
) -> Tensor:
    x = _working(name, dense(name, array, "array"), dtype)
    return deliver(name, structure.scan(x, axis_of(axis, x.ndim), _FOLDS[name][0]), out)


def _reduceat(
    name: str, array: object, indices: object, axis: int = 0, dtype: _Dtype = None, out: Any = None
) -> Tensor:
    x, starts = all_dense(name, array=array, indices=indices)
    x, axis = _working(name, x, dtype), axis_of(axis, x.ndim)
    if starts.size and starts.min() < 0:
        raise IndexError(f"{name}.reduceat: an index is negative")
    firsts, starts = structure.gather(x, [starts], axis), cast(starts, Element.I64)
    # Each part starts as its first element, which it is if it has no more, and takes in the others.
    end = full_like(starts, x.shape[axis], shape=min(starts.size, 1))
    counts = maximum(concatenate([starts[1:], end]) - starts - 1, 0)
    parts = repeat(arange(starts.size, device=home(x)), counts)
    shifts = starts + 1 - (structure.scan(counts, 0) - counts)
    places = arange(parts.size, device=home(x)) + structure.gather(shifts, [parts])
    others = structure.gather(x, [places], axis)
    return deliver(name, structure.scatter(firsts, [parts], others, axis, _FOLDS[name][0]), out)


def _outer(name: str, a: object, b: object, /, **options: Any) -> Tensor:
    one, other = all_dense(name, a=a, b=b)
    return FUNCTIONS[name][0](reshaped(one, one.shape + (1,) * other.ndim), other, **options)


def _install() -> None:
    for name, (function, _) in FUNCTIONS.items():
        methods: list[Any] = [_outer] if function.__code__.co_argcount == 3 else []
        methods += [_at, _reduce, _accumulate, _reduceat] if name in _FOLDS else []
        for one in [*methods, *([_at] if name == "subtract" else [])]:
            setattr(function, one.__name__[1:], functools.partial(one, name))


_install()
