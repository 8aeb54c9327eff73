"""Turns what stands between the brackets of `x[...]` into steps, by NumPy's rules."""

import math
import operator
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .._core.apply import apply, as_number, number, take
from .._core.foreign import is_array
from .._core.source import op_of
from .._core.tensor import Tensor
from .._core.trace import active
from .._core.types import DENSE, Element, Shape
from .._core.views import Step
from . import structure
from .shapes import broadcast
from .steps import Permute, Pick, Reshape, reshaped, slice_step
from .storage import convert
from .structure import Count
from .terms import at, compute, literal

_INDEX, _SIZE = at(0, ()), at(1, ())
_FROM_THE_END = compute(("where", ("lt", _INDEX, literal(0)), ("add", _INDEX, _SIZE), _INDEX), ())


class Selection(NamedTuple):
    steps: list[Step]
    shape: Shape
    is_view: bool


def filled(like: Tensor, shape: Shape, value: Any, element: Element) -> Tensor:
    """A dense tensor of one number or scalar, on the device of `like`."""
    scalar = value if isinstance(value, Tensor) else number(value)
    device = None if active.trace else like._device
    return apply(op_of("fill", element), [scalar, *map(number, shape)], shape, device)


def stretched(x: Tensor, shape: Shape) -> Tensor:
    """For a shape that `x` broadcasts to. A sparse tensor stays so."""
    if x._shape == shape:
        return x
    if not x._kind.is_sparse:
        return broadcast(x, shape) if x._shape else filled(x, shape, x, x._kind.element)
    if x.ndim < len(shape):
        x = reshaped(x, (1,) * (len(shape) - x.ndim) + x._shape)
    for axis, size in enumerate(shape):
        if x._shape[axis] != size:
            x = structure.gather(x, [filled(x, (size,), 0, Element.I32)], axis)
    return x


def places_of(mask: Tensor) -> list[Tensor]:
    """The coordinates of the true elements, in row-major order."""
    listed = convert(mask, structure.format_like(mask, mask._shape, "coo"))
    if mask._kind.is_sparse:
        listed = structure.keep_entries(listed, structure.stored_values(listed))
    return structure.entries(listed)[0]


def parts_of(x: Tensor, key: Any) -> list[Any]:
    """Each is None, `...`, a slice, an integer, or a tensor of integers or booleans."""
    return [_part(x, part) for part in (key if isinstance(key, tuple) else (key,))]


def _part(x: Tensor, part: Any) -> Any:
    if part is None or part is Ellipsis or type(part) is int or type(part) is slice:
        return part
    given = part
    if isinstance(part, bool | list | tuple | range):
        part = np.asarray(part) if np.size(part) else np.zeros(np.shape(part), np.int64)
    elif isinstance(part, np.integer) or (not is_array(part) and hasattr(part, "__index__")):
        return operator.index(part)
    if is_array(part) and not (isinstance(part, np.ndarray) and part.dtype.kind not in "iub"):
        part = take("indexing", ["x", "index"], [x, part])[1]
        if part.dtype.kind == "b":
            return part
        if part.dtype.kind in "iu" and not part._kind.is_sparse:
            return part if part._shape or active.trace else part.item()
    raise IndexError(
        "an index must be an integer, a slice, None, ..., or an array of integers or booleans, but "
        f"got {getattr(part, 'dtype', type(given).__name__)}"
    )


def _is_mask(part: object) -> bool:
    return isinstance(part, Tensor) and part._kind.element == Element.I1


def _width(part: Any) -> int:
    """How many dimensions it indexes."""
    return part.ndim if _is_mask(part) else int(part is not None and part is not Ellipsis)


def _offset(index: Count, size: int, axis: int) -> Count:
    if isinstance(index, Tensor):
        assert active.trace is not None
        active.trace.updates.may_fail |= bool(active.trace.updates.written)
        return apply(_FROM_THE_END, [as_number(index, Element.I64, True), number(size)], ())
    if not -size <= index < size:
        raise IndexError(f"index {index} is out of bounds for axis {axis} with size {size}")
    return index + size if index < 0 else index


def _range(part: slice, size: int) -> range:
    is_traced = any(isinstance(bound, Tensor) for bound in (part.start, part.stop, part.step))
    try:
        return range(*part.indices(size))
    except TypeError:
        if not (is_traced and active.trace is not None and active.trace.is_nested):
            raise
        raise TypeError(
            "within a loop or a branch of spargo.jit, a slice's bounds cannot be traced, since "
            "they decide a shape; write x[i + spargo.arange(k)] for x[i : i + k], or use a mask"
        ) from None


def select(x: Tensor, parts: Sequence[Any]) -> Selection:
    ellipses, width = sum(part is Ellipsis for part in parts), sum(map(_width, parts))
    if ellipses > 1:
        raise IndexError("an index can have only one ellipsis (...)")
    if width > x.ndim:
        raise IndexError(f"too many indices: the tensor has {x.ndim} dimensions, not {width}")
    cuts: list[tuple[Count, int, int]] = []  # An offset, a size and a stride for each dimension.
    shape: list[int] = []
    arrays: dict[int, Tensor] = {}  # By the dimension of `shape` that each indexes.
    joined: list[int] = []  # The places of the parts that are broadcast if there is an array.
    for place, part in enumerate(parts if ellipses else [*parts, Ellipsis]):
        axis = len(cuts)
        if part is None:
            shape.append(1)
        elif type(part) is slice:
            span = _range(part, x._shape[axis])
            cuts.append((span.start, len(span), span.step))
            shape.append(len(span))
        elif part is not Ellipsis and not _is_mask(part) and not getattr(part, "shape", ()):
            cuts.append((_offset(part, x._shape[axis], axis), 1, 1))
            joined.append(place)
        else:
            sizes = x._shape[axis : axis + (x.ndim - width if part is Ellipsis else _width(part))]
            if part is not Ellipsis:
                arrays.update(enumerate(_vectors(part, sizes, axis), len(shape)))
                joined.append(place)
            cuts += [(0, size, 1) for size in sizes]
            shape += sizes if sizes or part is Ellipsis else [1]
    offsets, sizes, strides = zip(*cuts, strict=True) if cuts else ((), (), ())
    steps: list[Step] = [slice_step(offsets, sizes, strides), Reshape(sizes, tuple(shape))]
    if not arrays:
        return Selection(steps, tuple(shape), bool(shape or ellipses) and not x._kind.is_sparse)
    axis = min(arrays)
    if joined[-1] - joined[0] >= len(joined):  # They stand apart, so their dimensions come first.
        order = (*arrays, *[axis for axis in range(len(shape)) if axis not in arrays])
        steps.append(Permute.of(tuple(shape), order))
        axis = 0
    steps += _picks(list(arrays.values()), axis, steps[-1].shape, x._kind.is_sparse)
    return Selection(steps, steps[-1].shape, is_view=False)


def _vectors(part: Tensor, sizes: Shape, axis: int) -> list[Tensor]:
    if not _is_mask(part):
        return [part]
    if part._shape != sizes:
        raise IndexError(
            f"a boolean index of shape {part._shape} does not match the sizes {sizes} from axis "
            f"{axis} on"
        )
    return places_of(part if sizes else reshaped(part, (1,)))


def _picks(arrays: list[Tensor], axis: int, shape: Shape, is_sparse: bool) -> list[Step]:
    shapes = [array._shape for array in arrays]
    try:
        common = np.broadcast_shapes(*shapes) if len(shapes) > 1 else shapes[0]
    except ValueError:
        raise IndexError(f"index arrays of the shapes {shapes} do not broadcast") from None
    before, after = shape[:axis], shape[axis + len(arrays) :]
    is_block = len(arrays) == len(common) == 2 and shapes[0] == (common[0], 1)
    if is_sparse and is_block and shapes[1] in (common[1:], (1, common[1])):
        rows, columns = (reshaped(array, (array.size,)) for array in arrays)
        return [
            Pick([rows], axis, (*before, common[0], *shape[axis + 1 :])),
            Pick([columns], axis + 1, (*before, *common, *after)),
        ]
    count = math.prod(common)
    vectors = [stretched(array, common) for array in arrays]
    vectors = [vector if len(common) == 1 else reshaped(vector, (count,)) for vector in vectors]
    are_elements = len(arrays) > 1 and not before and not after and len(common) == 1
    pick = Pick(vectors, axis, (*before, count, *after), DENSE if are_elements else None)
    return [pick, Reshape(pick.shape, (*before, *common, *after))]
