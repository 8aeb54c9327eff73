"""Functions that pick, repeat or shift elements by their places."""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .._core.apply import take_tensors
from .._core.errors import Blame
from .._core.tensor import Tensor
from .._core.types import Element
from . import structure
from .arguments import ShapeLike, axis_of, cast, deliver, dense, home, one_of, sizes_of, tensor
from .axes import along, flat_or_axis, moveaxis, ravel, reshape, with_rank
from .creation import arange, asarray
from .elementwise import clip, minimum, where
from .joining import concatenate
from .shapes import broadcast, full_like, reshaped
from .storage import copy

# fmt: off
__all__ = [
    "compress", "copyto", "delete", "insert", "pad", "put", "put_along_axis", "repeat", "roll",
    "select", "take", "take_along_axis", "tile",
]
# fmt: on


def _as_indices(function: str, x: object, indices: object) -> list[Tensor]:
    if isinstance(indices, list | tuple) and not indices:
        indices = np.zeros(0, int)
    return take_tensors(function, ["a", "indices"], [x, indices])


def take(
    a: object, indices: object, axis: int | None = None, out: Any = None, mode: str = "raise"
) -> Tensor:
    x, places = _as_indices("take", a, indices)
    x, axis = flat_or_axis(x, axis)
    if mode != "raise":
        one_of("take", "mode", mode, "raise", "wrap", "clip")
        places = cast(places, Element.I64)
        places = places % x.shape[axis] if mode == "wrap" else clip(places, 0, x.shape[axis] - 1)
    if places._kind.element == Element.I1:
        places = cast(places, Element.I32)
    result = structure.gather(x, [places if places.ndim == 1 else ravel(places)], axis)
    if places.ndim != 1:
        result = reshape(result, x.shape[:axis] + places.shape + x.shape[axis + 1 :])
    return deliver("take", result, out)


def _key_along(function: str, x: Tensor, indices: Tensor, axis: int) -> tuple[Tensor, ...]:
    if indices.ndim != x.ndim:
        raise ValueError(f"{function}: argument 'indices' must have {x.ndim} dimensions")
    return tuple(
        indices
        if place == axis
        else reshaped(arange(size, device=home(x)), (size,) + (1,) * (x.ndim - 1 - place))
        for place, size in enumerate(x.shape)
    )


def take_along_axis(arr: object, indices: object, axis: int | None = -1) -> Tensor:
    x, places = _as_indices("take_along_axis", arr, indices)
    x, axis = flat_or_axis(x, axis)
    return x[_key_along("take_along_axis", x, places, axis)]


def _written(function: str, x: object) -> Tensor:
    if not isinstance(x, Tensor):
        raise TypeError(f"{function}: writes to a tensor, but got {type(x).__name__}")
    return x


def put_along_axis(arr: Tensor, indices: object, values: object, axis: int | None) -> None:
    x, places = _as_indices("put_along_axis", _written("put_along_axis", arr), indices)
    x, axis = flat_or_axis(x, axis)
    x[_key_along("put_along_axis", x, places, axis)] = values


def copyto(dst: Tensor, src: object, *, where: object = True) -> None:
    kept = _written("copyto", dst) if isinstance(dst, Tensor) or where is not True else None
    source = src if where is True else select([where], [src], kept)
    deliver("copyto", tensor("copyto", source, "src"), dst, broadcasts=True)


def select(condlist: Sequence[object], choicelist: Sequence[object], default: Any = 0) -> Tensor:
    if len(condlist) != len(choicelist) or not len(condlist):
        raise ValueError("select: 'condlist' and 'choicelist' must be as long, and not empty")
    for condition, choice in reversed(list(zip(condlist, choicelist, strict=True))):
        default = where(condition, choice, default)
    return tensor("select", default)


def _stretched(x: Tensor, thin: Sequence[int], wide: Sequence[int], shape: Sequence[int]) -> Tensor:
    return reshaped(broadcast(reshaped(x, tuple(thin)), wide), tuple(shape))


def repeat(a: object, repeats: Any, axis: int | None = None) -> Tensor:
    x, axis = flat_or_axis(tensor("repeat", a, "a"), axis)
    before, size, after = x.shape[:axis], x.shape[axis], x.shape[axis + 1 :]
    if np.size(repeats) != 1:
        x, counts = take_tensors("repeat", ["a", "repeats"], [x, repeats])
        if counts.shape != (size,) or not (counts._kind.is_whole or size == 0):
            raise ValueError(f"repeat: argument 'repeats' must be one integer or {size}")
        if size and counts.min() < 0:
            raise ValueError("repeat: argument 'repeats' has a negative count")
        ends = structure.scan(cast(counts, Element.I64), 0)
        places = arange(int(ends[-1]) if size else 0, device=home(x))
        return structure.gather(x, [structure.search(ends, places, right=True)], axis)
    with Blame("repeat: argument 'repeats'"):
        if (count := operator.index(np.asarray(repeats).item())) < 0:
            raise ValueError(f"{count} is negative")
    if x._kind.is_sparse:
        return structure.gather(x, [arange(size * count, device=home(x)) // count], axis)
    outer, inner = math.prod(before) * size, [math.prod(after)] if after else []
    return _stretched(
        x, [outer, 1, *inner], [outer, count, *inner], (*before, size * count, *after)
    )


def tile(A: object, reps: ShapeLike) -> Tensor:
    counts = sizes_of(reps)
    if min(counts, default=0) < 0:
        raise ValueError(f"tile: argument 'reps' has a negative count: {counts}")
    x = copy(with_rank(tensor("tile", A, "A"), len(counts)))
    for axis, count in enumerate(counts, x.ndim - len(counts)):
        before, size, after = x.shape[:axis], x.shape[axis], x.shape[axis + 1 :]
        if count != 1 and x._kind.is_sparse:
            x = structure.gather(x, [arange(size * count, device=home(x)) % size], axis)
        elif count != 1:
            outer, inner = math.prod(before), size * math.prod(after)
            x = _stretched(
                x, [outer, 1, inner], [outer, count, inner], (*before, size * count, *after)
            )
    return x


def roll(a: object, shift: ShapeLike, axis: ShapeLike | None = None) -> Tensor:
    x = tensor("roll", a, "a")
    if axis is None:
        return copy(reshape(roll(ravel(x), shift, 0), x.shape))
    x = copy(x)
    for step, one in np.broadcast(sizes_of(shift), sizes_of(axis)):
        size = x.shape[one := axis_of(one, x.ndim)]
        if size and (cut := -int(step) % size):
            x = concatenate([along(x, one, slice(cut, None)), along(x, one, slice(cut))], one)
    return x


def delete(arr: object, obj: Any, axis: int | None = None) -> Tensor:
    x, axis = flat_or_axis(tensor("delete", arr, "arr"), axis)
    kept = full_like(x, True, bool, shape=x.shape[axis])
    kept[obj] = False
    return structure.gather(x, kept.nonzero(), axis)


def _mirrored(places: Tensor, period: int, top: int) -> Tensor:
    return minimum(places % period, top - places % period)


_SOURCES: dict[str, Callable[[Tensor, int], Tensor]] = {
    "edge": lambda places, size: clip(places, 0, size - 1),
    "wrap": lambda places, size: places % size,
    "reflect": lambda places, size: _mirrored(places, 2 * size - 2, 2 * size - 2),
    "symmetric": lambda places, size: _mirrored(places, 2 * size, 2 * size - 1),
}
"""By the mode of `pad`: the place that each one before, on or past the axis is read from."""


def pad(
    array: object, pad_width: Any, mode: str = "constant", *, constant_values: Any = 0
) -> Tensor:
    one_of("pad", "mode", mode, "constant", *_SOURCES)
    x = copy(dense("pad", array, "array"))
    with Blame("pad: argument 'pad_width'"):
        widths = [sizes_of(pair) for pair in np.broadcast_to(pad_width, (x.ndim, 2))]
        if any(min(pair) < 0 for pair in widths):
            raise ValueError("a width is negative")
    values = np.broadcast_to(constant_values, (x.ndim, 2))
    if mode != "constant" and values.any():
        raise ValueError(f"pad: the mode {mode!r} takes no argument 'constant_values'")
    for axis, (low, high) in enumerate(widths):
        before, size, after = x.shape[:axis], x.shape[axis], x.shape[axis + 1 :]
        if mode == "constant":
            first, last = (
                full_like(x, value, shape=(*before, width, *after))
                for value, width in zip(values[axis], (low, high), strict=True)
            )
            x = concatenate([first, x, last], axis)
        else:
            places = _SOURCES[mode](arange(-low, size + high, device=home(x)), size)
            x = structure.gather(x, [places], axis)
    return x


def compress(condition: object, a: object, axis: int | None = None) -> Tensor:
    if (flags := dense("compress", condition, "condition")).ndim != 1:
        raise ValueError("compress: argument 'condition' must be a vector")
    return take(a, flags.nonzero()[0], axis)


def put(a: Tensor, ind: object, v: object) -> None:
    x, places = _as_indices("put", _written("put", a), ind)
    flat = ravel(x)
    flat[ravel(places)] = take(v, arange(places.size, device=home(x)), mode="wrap")
    x[...] = reshape(flat, x.shape)


def insert(arr: object, obj: object, values: object, axis: int | None = None) -> Tensor:
    x, places = _as_indices("insert", arr, obj)
    x, axis = flat_or_axis(dense("insert", x, "arr"), axis)
    size, new = x.shape[axis], with_rank(asarray(values, home(x), dtype=x.dtype), x.ndim)
    if (
        places.ndim > 1
        or places.dtype.kind not in "iu"
        or ((places < -size) | (places > size)).any()
    ):
        raise IndexError(f"insert: argument 'obj' must be integers from {-size} to {size}")
    new = new if places.ndim else moveaxis(new, 0, axis)
    count = new.shape[axis] if places.size == 1 else places.size
    places = broadcast(where(places < 0, cast(places, Element.I64) + size, places), count)
    # A stable sort puts each new part before the old one whose place it names.
    _, order = structure.sort(concatenate([places, arange(size, device=home(x))]))
    new = broadcast(new, (*x.shape[:axis], count, *x.shape[axis + 1 :]))
    return structure.gather(concatenate([new, x], axis), [order], axis)
