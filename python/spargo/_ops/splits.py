"""Between a tensor that is split among ranks and this rank's part, which is a plain tensor."""

from .._core.apply import apply
from .._core.extents import Extent
from .._core.tensor import Tensor
from .._core.types import Shape
from . import structure
from .terms import runtime_op


def own_shape(x: Tensor) -> Shape:
    return tuple([len(size.own) if isinstance(size, Extent) else size for size in x._shape])


def own_part(x: Tensor) -> Tensor:
    """Of a sparse matrix, the block of this rank's rows and columns."""
    return apply(runtime_op("resplit", ["source"]), [x], own_shape(x))


def from_own_part(part: Tensor, extent: Extent, axis: int = 0) -> Tensor:
    shape = (*part.shape[:axis], extent, *part.shape[axis + 1 :])
    return apply(runtime_op("resplit", ["source"], dimension=("i32", axis)), [part], shape)


def split_like(x: Tensor, rows: int) -> Tensor:
    """A dense tensor with so many rows. If only those are split, each rank keeps its own."""
    if not isinstance(rows, Extent) or x._kind.split is not None:
        return x
    offsets = [rows.own.start] + [0] * (x.ndim - 1)
    part = structure.slice_of(x, offsets, (len(rows.own), *x.shape[1:]), [1] * x.ndim)
    return from_own_part(part, rows)
