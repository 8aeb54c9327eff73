"""Preconditioners of a matrix that is split among ranks: each works on its own block."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

from ..._core.extents import Extent
from ..._core.ranks import joined
from ..._core.tensor import Tensor
from ..._ops.splits import from_own_part, own_part, split_like
from ._arguments import dense
from ._operators import LinearOperator, OwnOperator

_Make = TypeVar("_Make", bound=Callable[..., LinearOperator])


class Blockwise(OwnOperator):
    """`block` is this rank's preconditioner."""

    def __init__(self, block: LinearOperator, rows: Extent) -> None:
        super().__init__(block.dtype, (rows, rows))
        self.block, self._rows, self._home = block, rows, block._home

    def _matvec(self, x: Tensor) -> Tensor:
        return from_own_part(self.block._matvec(own_part(split_like(x, self._rows))), self._rows)

    def _rmatvec(self, x: Tensor) -> Tensor:
        return from_own_part(self.block._rmatvec(own_part(split_like(x, self._rows))), self._rows)

    def update(self, A: Tensor) -> None:
        """As the block's own method, if it has one."""
        block: Any = self.block
        _on_each_rank(lambda: block.update(own_part(A)), self._rows)


def _on_each_rank(work: Callable[[], Any], rows: Extent) -> Any:
    assert joined.ranks is not None
    return joined.ranks.together(work, rows.own.start)


def blockwise(make: _Make) -> _Make:
    """Lets a function of a matrix A, and perhaps of vectors B, take a split one."""

    @functools.wraps(make)
    def make_for_any(A: object, *vectors: object, **options: Any) -> LinearOperator:
        if not isinstance(A, Tensor) or A._kind.split is None:
            return make(A, *vectors, **options)
        rows = A.shape[0]
        if not A._kind.is_sparse or A.shape[0] != A.shape[1] or not isinstance(rows, Extent):
            raise ValueError(
                f"{make.__name__}: a split matrix must be sparse and square, but is {A._type}"
            )
        if "B" in options:
            vectors = (*vectors, options.pop("B"))
        own = [
            B if B is None else own_part(split_like(dense(make.__name__, "B", B, A.device), rows))
            for B in vectors
        ]
        return Blockwise(_on_each_rank(lambda: make(own_part(A), *own, **options), rows), rows)

    return cast(_Make, make_for_any)
