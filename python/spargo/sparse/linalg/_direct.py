"""Factors with pivoting and fill. SciPy's SuperLU makes them on the host, and the device solves."""

import warnings
from typing import Any

import numpy as np

from ..._core.tensor import Tensor
from ..._ops import structure
from ..._ops.shapes import full
from ..._ops.storage import asarray
from ._arguments import (
    as_dtype,
    device_among,
    on_device,
    right_hand_sides,
    square_matrix,
    working_dtype,
)
from ._factors import Factors, Triangle
from ._programs import untraced

_MOST_DENSE_ELEMENTS = 2**24


class MatrixRankWarning(UserWarning):
    """`spsolve` met a singular matrix."""


class SuperLU(Factors):
    """Row `perm_r[i]` and column `perm_c[j]` of `L @ U` hold A's element (i, j)."""

    def __init__(self, factors: Any, device: str) -> None:
        lower, upper = (asarray(part.tocsr(), device) for part in (factors.L, factors.U))
        rows, columns = (asarray(np.argsort(p), device) for p in (factors.perm_r, factors.perm_c))
        super().__init__(Triangle(lower, False, True), Triangle(upper, True), rows, columns)
        del self.perm
        self.perm_r, self.perm_c = asarray(factors.perm_r, device), asarray(factors.perm_c, device)
        self.nnz: int = factors.nnz


def factorise_on_host(name: str, matrix: Tensor, **options: Any) -> SuperLU:
    """With SciPy's function of this name."""
    try:
        import scipy.sparse.linalg
    except ImportError as error:
        raise ImportError(f"{name} factorises with SciPy, which is not installed") from error
    factors = getattr(scipy.sparse.linalg, name)(matrix.to_scipy().tocsc(), **options)
    return SuperLU(factors, matrix.device)


@untraced
def splu(
    A: object,
    permc_spec: str | None = None,
    diag_pivot_thresh: float | None = None,
    relax: int | None = None,
    panel_size: int | None = None,
    options: dict[str, Any] | None = None,
) -> SuperLU:
    """The LU factors of a square matrix. SciPy makes them on the host; `solve` is on the device."""
    return factorise_on_host(
        "splu",
        square_matrix("splu", A),
        permc_spec=permc_spec,
        diag_pivot_thresh=diag_pivot_thresh,
        relax=relax,
        panel_size=panel_size,
        options=options,
    )


@untraced
def spilu(
    A: object,
    drop_tol: float | None = None,
    fill_factor: float | None = None,
    drop_rule: str | None = None,
    permc_spec: str | None = None,
    diag_pivot_thresh: float | None = None,
    relax: int | None = None,
    panel_size: int | None = None,
    options: dict[str, Any] | None = None,
) -> SuperLU:
    """Incomplete LU with a threshold. SciPy makes it on the host; `solve` is on the device."""
    return factorise_on_host(
        "spilu",
        square_matrix("spilu", A),
        drop_tol=drop_tol,
        fill_factor=fill_factor,
        drop_rule=drop_rule,
        permc_spec=permc_spec,
        diag_pivot_thresh=diag_pivot_thresh,
        relax=relax,
        panel_size=panel_size,
        options=options,
    )


@untraced
def spsolve(
    A: object, b: object, permc_spec: str | None = None, use_umfpack: bool = True
) -> Tensor:
    """The x of A x = b, by `splu`: SciPy factorises on the host, and the device solves.

    One column gives a vector, and several sparse ones a sparse matrix. A singular A gives NaN and
    a MatrixRankWarning.
    """
    matrix = square_matrix("spsolve", A, device_among(b))
    size, rhs = matrix.shape[0], on_device(b, matrix.device)
    is_sparse = rhs._kind.is_sparse and rhs.shape[:1] == (size,) and rhs.shape[1:] > (1,)
    if not is_sparse:
        rhs = right_hand_sides("spsolve", rhs, size, matrix.device)
        rhs = rhs.reshape(size) if rhs.shape[1:] == (1,) else rhs
    dtype = working_dtype(matrix.dtype, rhs.dtype)
    try:
        factors = factorise_on_host("splu", as_dtype(matrix, dtype), permc_spec=permc_spec)
    except RuntimeError as error:
        if "singular" not in str(error):
            raise
        warnings.warn("Matrix is exactly singular", MatrixRankWarning, stacklevel=3)
        return full(rhs.shape, np.nan, dtype, device=matrix.device)
    if not is_sparse:
        return factors.solve(rhs)
    width = max(1, _MOST_DENSE_ELEMENTS // size)
    parts = [rhs[:, first : first + width] for first in range(0, rhs.shape[1], width)]
    return structure.concatenate([factors.solve(part).asformat("csc") for part in parts], 1)
