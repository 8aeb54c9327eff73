"""An orthonormal basis that grows a row at a time, within a loop."""

from typing import Any

from ..._core.apply import apply, size_operand
from ..._core.tensor import Tensor
from ..._ops.structure import slice_of
from ..._ops.terms import runtime_op
from ._arguments import conj


def first(x: Tensor, count: Any) -> Tensor:
    """`x[:count]`, without a copy, where only the running loop may know the count.

    The result then claims the shape of `x`. Machine code holds no sizes, so products, sums and
    `insert_slice` are right all the same, but nothing may use that shape, as a reshape would.
    """
    rank = x.ndim
    if not isinstance(count, Tensor):
        return slice_of(x, [0] * rank, (count, *x.shape[1:]), [1] * rank, borrows=True)
    names = ["source", *["offsets"] * rank, *["sizes"] * rank, *["strides"] * rank]
    bounds: list[Any] = [*[0] * rank, count, *x.shape[1:], *[1] * rank]
    operands = [x, *(one if isinstance(one, Tensor) else size_operand(one) for one in bounds)]
    return apply(runtime_op("slice", names, borrows=("unit",)), operands, x.shape)


def project_out(rows: Tensor, w: Tensor, weighted: Tensor | None = None) -> tuple[Tensor, Tensor]:
    """What is left of `w`, and its coefficients. With a mass matrix B, `weighted` is B w."""
    h = conj(rows @ conj(w if weighted is None else weighted))
    return w - h @ rows, h
