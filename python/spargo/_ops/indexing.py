"""Reading `x[key]`, and products of tensors that are read transposed."""

import functools
from collections.abc import Sequence
from typing import Any

from .._core.apply import apply
from .._core.source import Op
from .._core.tensor import Tensor, method
from .._core.trace import active
from .._core.types import Shape
from .._core.views import View
from .keys import parts_of, select
from .steps import Permute, part_of, view
from .storage import convert
from .structure import format_like
from .terms import Term, compute


@method
def get_item(x: Tensor, key: Any) -> Tensor:
    steps, shape, is_view = select(x, parts_of(x, key))
    if is_view:
        return view(x, steps)
    part = part_of(x, steps)
    return convert(part, format_like(x, shape)) if part._kind.is_sparse else part


def _is_better_untransposed(x: Tensor) -> bool:
    """The compiler fuses a dense transpose by itself. That of 2:4 is CSR, off the tensor cores."""
    return x._root.format == "2:4" if x._kind.is_sparse else active.trace is None


def apply_untransposed(op: Op, operands: Sequence[Tensor], shape: Shape) -> Tensor:
    """As `apply` for the op "compute", which reads a `.T` where it lies."""
    if op.name != "compute":
        return apply(op, operands, shape)
    sources, orders = list(operands), []
    for place, x in enumerate(operands):
        last = x._steps[-1] if type(x) is View and x._steps else None
        if type(last) is Permute and _is_better_untransposed(x):
            back = last.inverse
            sources[place] = x._root if len(x._steps) == 1 else view(x, [back])
            orders.append((place, back.order))
    return apply(_reordered(op, tuple(orders)) if orders else op, sources, shape)


@functools.lru_cache(maxsize=256)
def _reordered(op: Op, orders: tuple[tuple[int, Shape], ...]) -> Op:
    by_operand = dict(orders)

    def rewrite(term: Any) -> Term:
        if term[0] == "at" and len(order := by_operand.get(term[1], ())) == len(term) - 2:
            return (*term[:2], *[term[2 + axis] for axis in order])
        return tuple([rewrite(item) if isinstance(item, tuple) else item for item in term])

    term, *rest = op.attributes
    return compute(rewrite(term), *rest)  # type: ignore[arg-type]
