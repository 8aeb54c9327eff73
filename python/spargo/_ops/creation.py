"""NumPy's ways to make a tensor: from data, from a range, or as a grid."""

import math
import operator
from typing import Any

import numpy as np
import numpy.typing as npt

from .._core.apply import apply, number, size_operand
from .._core.convert import device_of
from .._core.device import open_device
from .._core.errors import Blame
from .._core.extents import Extent
from .._core.tensor import Tensor
from .._core.types import Element, element_of
from .._core.views import is_contiguous
from . import storage
from .arguments import cast, holds_tensors, home, inexact, sizes_of
from .axes import moveaxis
from .elementwise import floor, power, where
from .joining import stack
from .reductions import element_or
from .shapes import reshaped
from .terms import at, compute

# fmt: off
__all__ = [
    "arange", "array", "asarray", "ascontiguousarray", "copy", "eye", "from_dlpack", "fromiter",
    "geomspace", "identity", "linspace", "logspace",
]
# fmt: on

_Dtype = npt.DTypeLike | None


def _names_dtype(value: object) -> bool:
    if not isinstance(value, str):
        return isinstance(value, type | np.dtype)
    try:
        element_of(value)
    except (TypeError, ValueError):
        return False
    return True


def asarray(
    a: Any,
    device: Any = None,
    format: str | None = None,
    *,
    dtype: _Dtype = None,
    copy: bool | None = None,
) -> Tensor:
    """A tensor from an array of NumPy, SciPy, PyTorch or CuPy, or from anything with DLPack.

    A dense array on a GPU is shared, so later calls see what is written to it. All else is copied.
    `device` is by default the array's GPU, or else $SPARGO_DEVICE, or else the current GPU, or
    else the CPU. `format` is "dense", "csr", "csc", "coo", "dcsr", "csf", "bsr:RxC" or "2:4".
    As in NumPy, the second argument may also be the dtype.
    """
    if device is not None and dtype is None and _names_dtype(device):
        device, dtype = None, device
    source = a
    if holds_tensors(a):
        source = stack(a)
    elif isinstance(a, list | tuple | range | int) and dtype is not None:
        with Blame("asarray: argument 'dtype'"):
            element = element_of(dtype)
        # NumPy refuses a number that does not fit, which a cast would wrap.
        source = np.asarray(a, None if element == Element.BF16 else element.dtype)
    result = storage.asarray(source, device, format, dtype=dtype)
    is_shared = result is a or (result._loan is not None and not isinstance(a, Tensor))
    if copy is False and not (is_shared and device_of(a) is not None):
        raise ValueError("asarray: argument 'copy' is False, but this takes a copy")
    return storage.copy(result) if copy and is_shared else result


def array(
    a: Any, dtype: _Dtype = None, *, copy: bool | None = True, ndmin: int = 0, device: Any = None
) -> Tensor:
    x = asarray(a, device, dtype=dtype, copy=copy)
    return x if x.ndim >= ndmin else x.reshape((1,) * (ndmin - x.ndim) + x.shape)


def ascontiguousarray(a: Any, dtype: _Dtype = None) -> Tensor:
    x = array(a, dtype, copy=None, ndmin=1)
    return x if is_contiguous(x) else storage.copy(x)


def copy(a: object) -> Tensor:
    return asarray(a, copy=True)


def from_dlpack(x: Any, /, *, device: str | None = None, copy: bool | None = None) -> Tensor:
    if not hasattr(x, "__dlpack__"):
        raise AttributeError(f"from_dlpack: a {type(x).__name__} has no __dlpack__")
    return asarray(x, device, copy=copy)


def _plain(value: Any) -> Any:
    return value.item() if hasattr(value, "item") else value


def arange(
    start: Any = 0, stop: Any = None, step: Any = 1, dtype: _Dtype = None, *, device: Any = None
) -> Tensor:
    start, stop = (0, _plain(start)) if stop is None else (_plain(start), _plain(stop))
    step = 1 if step is None else _plain(step)
    if step == 0:
        raise ZeroDivisionError("arange: argument 'step' is 0")
    if isinstance(start, int) and isinstance(stop, int) and isinstance(step, int):
        start, step, count = int(start), int(step), len(range(start, stop, step))
        count = stop if isinstance(stop, Extent) and stop == count else count
        element = element_or("arange", dtype, Element.I64)
    else:
        count = max(math.ceil((stop - start) / step), 0)
        element = element_or("arange", dtype, Element.F64)
        # As in NumPy, the first two elements decide the others.
        kind = int if element.is_whole else float
        start, step = kind(start), kind(start + step) - kind(start)
    op = compute((element.cast, ("add", at(0, ()), ("mul", at(1, ()), at(2, [0])))), [0])
    target = None if device is None else open_device(device)
    return apply(op, [number(start), number(step), size_operand(count)], (count,), target)


def linspace(
    start: Any, stop: Any, num: int = 50, endpoint: bool = True, retstep: bool = False,
    dtype: _Dtype = None, axis: int = 0, *, device: Any = None,
) -> Any:  # fmt: skip
    if (num := operator.index(num)) < 0:
        raise ValueError(f"linspace: argument 'num' is negative: {num}")
    start, stop = (x if np.isscalar(x) else asarray(x, device) for x in (start, stop))
    span = stop * 1.0 - start
    element = inexact(element_of(getattr(span, "dtype", type(span))))
    device = home(span) if isinstance(span, Tensor) else device
    steps = num - 1 if endpoint else num
    places = reshaped(arange(num, device=device), (num,) + (1,) * getattr(span, "ndim", 0))
    points = cast(places, element) * (span / max(steps, 1)) + start
    if endpoint and num > 1:
        points = where(places == num - 1, stop, points)
    wanted = element_or("linspace", dtype, element)
    points = moveaxis(cast(floor(points) if wanted.is_whole else points, wanted), 0, axis)
    return (points, span / steps if steps > 0 else math.nan) if retstep else points


def logspace(
    start: Any, stop: Any, num: int = 50, endpoint: bool = True, base: float = 10.0,
    dtype: _Dtype = None, *, device: Any = None,
) -> Tensor:  # fmt: skip
    points = power(base, linspace(start, stop, num, endpoint, device=device))
    return cast(points, element_or("logspace", dtype, points._kind.element))


def eye(
    N: int, M: int | None = None, k: int = 0, dtype: _Dtype = None, *, device: Any = None
) -> Tensor:
    shape = sizes_of((N, N if M is None else M))
    if min(shape) < 0:
        raise ValueError(f"eye: the shape {shape} has a negative size")
    is_on = ("eq", ("add", at(0, "i"), at(2, ())), at(1, "j"))
    op = compute((element_or("eye", dtype, Element.F64).cast, is_on), "ij")
    target = None if device is None else open_device(device)
    return apply(op, [*map(number, shape), number(operator.index(k))], shape, target)


def identity(n: int, dtype: _Dtype = None, *, device: Any = None) -> Tensor:
    return eye(n, dtype=dtype, device=device)


def geomspace(
    start: float, stop: float, num: int = 50, endpoint: bool = True, *, device: Any = None
) -> Tensor:
    if not (ratio := _plain(stop) / _plain(start)) > 0:
        raise ValueError("geomspace: 'start' and 'stop' must have one sign")
    shares = linspace(0, 1, num, endpoint, device=device)
    return where(shares == 1, stop, power(ratio, shares) * start)


def fromiter(iter: Any, dtype: npt.DTypeLike, count: int = -1) -> Tensor:
    return asarray(np.fromiter(iter, dtype, count))
