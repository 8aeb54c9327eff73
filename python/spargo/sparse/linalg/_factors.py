"""Preconditioners that are a diagonal, or a pair of triangles."""

import functools
from typing import Any, NamedTuple

import numpy as np

from ..._core.tensor import Tensor
from ..._core.views import copy
from ..._ops import structure
from ..._ops.arguments import one_of
from ..._ops.creation import arange
from ..._ops.matrices import tril, triu
from ..._ops.searching import argmax
from ..._ops.shapes import ones
from ._arguments import Dtype, by_rows, conj, right_hand_sides, square_matrix
from ._blocks import blockwise
from ._operators import LinearOperator, OwnOperator
from ._triangular import factorise, label, substitute


class Triangle(NamedTuple):
    matrix: Tensor
    upper: bool
    unit_diagonal: bool = False
    is_adjoint: bool = False
    """Whether it stands for the adjoint of that triangle of the matrix."""

    def solve(self, b: Tensor, adjoint: bool) -> Tensor:
        turns = adjoint != self.is_adjoint
        flags = {"upper": self.upper, "unit_diagonal": self.unit_diagonal}
        return substitute(self.matrix, b, **flags, transpose=turns, conjugate=turns)

    def as_matrix(self) -> Tensor:
        skips = int(self.unit_diagonal)
        part = triu(self.matrix, skips) if self.upper else tril(self.matrix, -skips)
        if self.unit_diagonal:
            part = part + permutation(arange(part.shape[0], device=part.device), part.dtype)
        return (conj(part).T if self.is_adjoint else part).asformat("csr")


def permutation(order: Tensor, dtype: Dtype) -> Tensor:
    """The matrix P with `P @ x == x[order]`. Unlike an index, it is checked only once."""
    size, device = order.shape[0], order.device
    rows, values = arange(size, device=device), ones(size, dtype, device=device)
    return structure.from_entries([rows, order], values, (size, size), "csr")


class Factors(OwnOperator):
    """Applies the inverse of a matrix, or of one near it, by two triangular solves.

    `L @ U` is near `A[perm][:, perm]`, or near A itself where `perm` is None.
    """

    def __init__(
        self,
        lower: Triangle,
        upper: Triangle,
        rows: Tensor | None = None,
        columns: Tensor | None = None,
    ) -> None:
        matrix = lower.matrix
        super().__init__(matrix.dtype, matrix.shape)
        self._home = matrix.device
        self._lower, self._upper = lower, upper
        self.perm = rows
        self._rows, self._columns = (
            None if order is None else permutation(order, matrix.dtype) for order in (rows, columns)
        )

    @functools.cached_property
    def L(self) -> Tensor:
        return self._lower.as_matrix()

    @functools.cached_property
    def U(self) -> Tensor:
        return self._upper.as_matrix()

    def solve(self, rhs: object, trans: str = "N") -> Tensor:
        """With the matrix ("N"), its transpose ("T") or its adjoint ("H")."""
        one_of("solve", "trans", trans, "N", "T", "H")
        b = right_hand_sides("solve", rhs, self.shape[0], self._home)
        if trans == "T":
            return conj(self._rmatvec(conj(b)))
        return self._matvec(b) if trans == "N" else self._rmatvec(b)

    def _matvec(self, x: Tensor) -> Tensor:
        x = x if self._rows is None else self._rows @ x
        x = self._upper.solve(self._lower.solve(x, False), False)
        return x if self._columns is None else self._columns.T @ x

    def _rmatvec(self, x: Tensor) -> Tensor:
        x = x if self._columns is None else self._columns @ x
        x = self._lower.solve(self._upper.solve(x, True), True)
        return x if self._rows is None else self._rows.T @ x


class _Diagonal(OwnOperator):
    def __init__(self, scales: Tensor) -> None:
        super().__init__(scales.dtype, scales.shape * 2)
        self._home, self._scales = scales.device, scales

    def _matvec(self, x: Tensor) -> Tensor:
        return by_rows(self._scales, x)

    def _rmatvec(self, x: Tensor) -> Tensor:
        return by_rows(conj(self._scales), x)


def _inverse_diagonal(function: str, matrix: Tensor) -> Tensor:
    diagonal = matrix.diagonal()
    if (is_zero := diagonal == 0).any():
        raise np.linalg.LinAlgError(
            f"{function}: the pivot of row {argmax(is_zero).item()} (from 0) is zero or missing"
        )
    return 1 / diagonal


def multicolour_ordering(A: object) -> Tensor:
    """An order of the rows in which each triangle of `A[order][:, order]` has few levels.

    Rows of one colour come together, and no entry joins two of them, so a GPU solves them at once.
    """
    matrix = square_matrix("multicolour_ordering", A)
    graph = matrix.astype(bool)
    return structure.sort(label("colour", graph + graph.T))[1]


def _reordered(function: str, A: object, ordering: str) -> tuple[Tensor, Any]:
    one_of(function, "ordering", ordering, "natural", "multicolour")
    matrix = square_matrix(function, A)
    if ordering == "natural":
        return matrix.asformat("csr"), None
    order = multicolour_ordering(matrix)
    return matrix.asformat("csr")[order][:, order], order


@blockwise
def jacobi(A: object) -> LinearOperator:
    """The inverse of A's diagonal."""
    return _Diagonal(_inverse_diagonal("jacobi", square_matrix("jacobi", A)))


@blockwise
def gauss_seidel(A: object, *, ordering: str = "natural") -> Factors:
    """A forward and a backward sweep of Gauss and Seidel, which is Hermitian if A is."""
    matrix, order = _reordered("gauss_seidel", A, ordering)
    lower = matrix * _inverse_diagonal("gauss_seidel", matrix)
    return Factors(Triangle(lower, False, True), Triangle(copy(matrix), True), order, order)


@blockwise
def ilu0(A: object, *, ordering: str = "natural") -> Factors:
    """The incomplete LU factors that have A's pattern. `L` has ones on its diagonal."""
    matrix, order = _reordered("ilu0", A, ordering)
    both = factorise("ilu0", matrix)
    return Factors(Triangle(both, False, True), Triangle(both, True), order, order)


@blockwise
def ic0(A: object, *, ordering: str = "natural") -> Factors:
    """The incomplete Cholesky factor `L` of a positive definite A. `U` is its adjoint."""
    matrix, order = _reordered("ic0", A, ordering)
    lower = Triangle(factorise("ic0", matrix), False)
    return Factors(lower, lower._replace(is_adjoint=True), order, order)
