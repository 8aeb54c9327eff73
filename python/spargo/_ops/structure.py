"""The few ops that move elements and entries. They take tensors as they are, on one device.

Indexing, `spargo.sparse` and NumPy's functions are written with these. A `format` of None keeps a
dense result dense, and gives a sparse one the format nearest to its source's.
"""

import functools
import math
from collections.abc import Hashable, Sequence
from typing import Any

from .._core.apply import apply, apply_for_many, number, size_operand
from .._core.convert import MOST_32_BIT
from .._core.source import Op
from .._core.tensor import Tensor
from .._core.types import DENSE, Element, Shape
from .terms import at, compute, runtime_op

Count = int | Tensor
"""An integer, or a scalar of which only the program knows the value."""

ANY_LENGTH = 2
"""For a vector of stored values that only elementwise ops will see, and `with_values` then take.
Programs do not depend on sizes, so under `jit` this spares the wait for the true one."""

_FOLDS = ("add", "mul", "min", "max", "last")
_INDEX_TYPES = (Element.I32, Element.I64)


@functools.lru_cache(maxsize=1024)
def _op(name: str, names: tuple[str, ...], format: str | None, *attributes: tuple[str, Any]) -> Op:
    typed: dict[str, tuple[Hashable, ...]] = {}
    for key, value in attributes:
        if value is True:
            typed[key] = ("unit",)
        elif value is not False and value is not None:
            typed[key] = ("i32", _FOLDS.index(value) if isinstance(value, str) else value)
    return runtime_op(name, names, format, **typed)


def _run(
    name: str,
    operands: dict[str, Sequence[Count]],
    shapes: Sequence[Shape],
    format: str | None = None,
    **attributes: int | bool | str | None,
) -> list[Tensor]:
    names, values = [], []
    for key, group in operands.items():
        for value in group:
            names.append(key)
            values.append(value if isinstance(value, Tensor) else number(int(value)))
    op = _op(name, tuple(names), format, *attributes.items())
    return (
        [apply(op, values, shapes[0])] if len(shapes) == 1 else apply_for_many(op, values, shapes)
    )


def format_like(model: Tensor, shape: Shape, format: str | None = None) -> str:
    """A format for a result of that shape, with indices that are wide enough."""
    if format is None:
        if not model._kind.is_sparse:
            return DENSE
        format, slash, width = model.format.partition("/")
        if not shape:
            return DENSE
        if format not in (DENSE, "coo", "csf") and len(shape) != 2:
            format = "coo"
        elif format == "2:4" or format.startswith("bsr"):
            format = "csr"
        format += slash + width if width == "64" else ""
    if format != DENSE and "/" not in format and max(shape) > MOST_32_BIT:
        format += "/64"
    return format


def _is_unsigned(tensor: Tensor) -> bool:
    return tensor._kind.element >= Element.U8


def _as_indices(vectors: Sequence[Tensor]) -> list[Tensor]:
    """In one of the two types that the runtime indexes with."""
    for vector in vectors:
        if not vector._kind.is_whole or vector._kind.element == Element.I1:
            raise IndexError(f"indices must be integers, but these are of {vector.dtype}")
    return [x if x._kind.element in _INDEX_TYPES else _widened(x) for x in vectors]


def _widened(vector: Tensor) -> Tensor:
    term = at(0, [0])
    if vector._kind.element == Element.U64:  # Past 2^63 it would count from the end.
        return apply(
            compute(("i64", ("min", term, at(1, []))), [0]),
            [vector, number(2**63 - 1)],
            vector.shape,
        )
    return apply(compute(("i64", term), [0]), [vector], vector.shape)


def slice_of(
    x: Tensor,
    offsets: Sequence[Count],
    sizes: Shape,
    strides: Sequence[int],
    format: str | None = None,
    *,
    borrows: bool = False,
) -> Tensor:
    """Of the same rank. Pass `borrows` if the result dies before `x` is written: see the op."""
    operands: dict[str, Sequence[Count]] = {
        "source": [x],
        "offsets": offsets,
        "sizes": sizes,
        "strides": strides,
    }
    if (axis := x._kind.split) is not None and (sizes[axis], strides[axis]) == (x.shape[axis], 1):
        operands["sizes"] = [*sizes[:axis], size_operand(x.shape[axis]), *sizes[axis + 1 :]]
    return _run("slice", operands, [sizes], format_like(x, sizes, format), borrows=borrows)[0]


def insert_slice(
    x: Tensor, part: Tensor, offsets: Sequence[Count], strides: Sequence[int]
) -> Tensor:
    """`x` with `part`, of its rank and dtype, in place of a slice."""
    if (axis := x._kind.split) is not None and (part.shape[axis], strides[axis]) != (
        x.shape[axis],
        1,
    ):
        raise NotImplementedError(
            "this has no distributed form: it writes to some of the rows that are split; use "
            "spargo.where"
        )
    operands: dict[str, Sequence[Count]] = {
        "source": [part],
        "destination": [x],
        "offsets": offsets,
        "strides": strides,
    }
    return _run("insert_slice", operands, [x.shape])[0]


def concatenate(parts: Sequence[Tensor], axis: int, format: str | None = None) -> Tensor:
    """For parts of one rank and dtype. The result is sparse if one of them is."""
    model, first, size = parts[0], parts[0]._shape, 0
    before, after = first[:axis], first[axis + 1 :]
    for part in parts:
        if part._shape[:axis] != before or part._shape[axis + 1 :] != after:
            raise ValueError(f"the shapes {first} and {part.shape} must match but for axis {axis}")
        size += part._shape[axis]
        model = model if model._kind.is_sparse else part
    shape = (*before, size, *after)
    format = format_like(model, shape, format)
    return _run("concatenate", {"parts": parts}, [shape], format, dimension=axis)[0]


def reshape_entries(x: Tensor, shape: Shape, format: str | None = None) -> Tensor:
    """A sparse or a split tensor in another shape of the same size."""
    format, sizes = format_like(x, shape, format), list[Count](shape)
    if (split := x._kind.split) is not None:
        before, extent = math.prod(x.shape[:split]), x.shape[split]
        for axis, size in enumerate(shape):
            if size == extent and math.prod(shape[:axis]) == before:
                sizes[axis] = size_operand(extent)
                break
    return _run("reshape", {"source": [x], "sizes": sizes}, [shape], format)[0]


def gather(
    x: Tensor, indices: Sequence[Tensor], axis: int = 0, format: str | None = None
) -> Tensor:
    """`x[:, ..., i, j]` for vectors of one length, the first of them at `axis`."""
    shape = (*x.shape[:axis], indices[0].shape[0], *x.shape[axis + len(indices) :])
    operands = {"source": [x], "indices": _as_indices(indices)}
    format = format_like(x, shape, format)
    return _run("gather", {**operands}, [shape], format, dimension=axis, wraps=True)[0]


def scatter(
    x: Tensor, indices: Sequence[Tensor], values: Tensor, axis: int = 0, fold: str = "last"
) -> Tensor:
    """`x` with values, of the shape and dtype that `gather` gives, folded into it."""
    return _run(
        "scatter",
        {"source": [values], "destination": [x], "indices": _as_indices(indices)},
        [x.shape],
        dimension=axis,
        fold=fold,
        wraps=True,
        is_unsigned=_is_unsigned(x),
    )[0]


def from_entries(
    coordinates: Sequence[Tensor], values: Tensor, shape: Shape, format: str, fold: str = "add"
) -> Tensor:
    """From vectors of one length, in any order. `fold` is add, mul, min, max or last."""
    return _run(
        "from_entries",
        {"values": [values], "coordinates": _as_indices(coordinates), "sizes": shape},
        [shape],
        format_like(values, shape, format),
        fold=fold,
        is_unsigned=_is_unsigned(values),
    )[0]


def entries(x: Tensor) -> tuple[list[Tensor], Tensor]:
    """A sparse tensor's coordinates, as wide as its format's, and values, in storage order."""
    *coordinates, values = _run("entries", {"source": [x]}, [(x.nnz,)] * (x.ndim + 1))
    return coordinates, values


def stored_values(x: Tensor, length: int | None = None) -> Tensor:
    """A sparse tensor's values as a vector, without a copy."""
    return _run("stored_array", {"source": [x]}, [(x.nnz if length is None else length,)])[0]


def stored_indices(x: Tensor, level: int, length: int, *, positions: bool = False) -> Tensor:
    """A level's coordinates or positions, of which the caller knows the length."""
    return _run("stored_array", {"source": [x]}, [(length,)], level=level, positions=positions)[0]


def with_values(x: Tensor, values: Tensor) -> Tensor:
    """The pattern of `x`, and so its plans, over a vector of any dtype."""
    return _run("with_values", {"values": [values], "like": [x]}, [x.shape])[0]


def keep_entries(
    x: Tensor, flags: Tensor, format: str | None = None, tidies: bool = False
) -> Tensor:
    """The entries of a sparse tensor whose flags, a boolean for each stored value, are set."""
    operands = {"source": [x], "keep": [with_values(x, flags)]}
    return _run("filter", {**operands}, [x.shape], format_like(x, x.shape, format), tidies=tidies)[
        0
    ]


def sort(x: Tensor, *, descending: bool = False) -> tuple[Tensor, Tensor]:
    """A dense tensor stably sorted along its last axis, and the order that does it."""
    values, order = _run(
        "sort", {"source": [x]}, [x.shape] * 2, descending=descending, is_unsigned=_is_unsigned(x)
    )
    return values, order


def search(items: Tensor, needles: Tensor, *, right: bool = False) -> Tensor:
    """As `numpy.searchsorted`, for one dtype."""
    return _run(
        "search",
        {"sorted": [items], "needles": [needles]},
        [needles.shape],
        right=right,
        is_unsigned=_is_unsigned(items),
    )[0]


def scan(x: Tensor, axis: int, fold: str = "add") -> Tensor:
    """Each element of a dense tensor folded with those before it, in its own dtype."""
    return _run(
        "scan", {"source": [x]}, [x.shape], dimension=axis, fold=fold, is_unsigned=_is_unsigned(x)
    )[0]
