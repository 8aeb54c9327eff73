"""Singular values, and norms."""

import operator
from typing import Any

from ... import linalg
from ..._core.tensor import Tensor
from ..._core.views import copy
from ..._ops.arguments import one_of
from ._arguments import conj, device_among, on_device
from ._lanczos import eigsh
from ._operators import operator_of
from ._programs import untraced
from ._system import tolerance


@untraced
def svds(
    A: object,
    k: int = 6,
    ncv: int | None = None,
    tol: float = 0,
    which: str = "LM",
    v0: object = None,
    maxiter: int | None = None,
    return_singular_vectors: bool | str = True,
    solver: str = "arpack",
    rng: Any = None,
    options: object = None,
    *,
    random_state: Any = None,
) -> Any:
    """`u, s, vh` for the k largest ("LM") or smallest ("SM") singular values, which ascend.

    Whichever `solver` is named, it runs `eigsh` on the smaller of A^H A and A A^H.
    """
    one_of("svds", "which", which, "LM", "SM")
    one_of("svds", "solver", solver, "arpack", "lobpcg", "propack")
    if return_singular_vectors not in (True, False):
        one_of("svds", "return_singular_vectors", return_singular_vectors, "u", "vh")
    matrix = operator_of("svds", "A", A, device_among(v0))
    if not 0 < operator.index(k) <= min(matrix.shape):
        raise ValueError(f"svds: argument 'k' must be from 1 to {min(matrix.shape)}, but is {k}")
    is_wide = matrix.shape[0] < matrix.shape[1]
    tall = matrix.H if is_wide else matrix
    _, short = eigsh(
        tall.H @ tall,
        k,
        which="LA" if which == "LM" else "SA",
        v0=v0,
        ncv=ncv,
        maxiter=maxiter,
        tol=tolerance("svds", "tol", tol) ** 2,
        rng=random_state if rng is None else rng,
    )
    # The roots of the eigenvalues would have lost half their digits.
    long, values, turn = linalg.svd(tall.matmat(short), full_matrices=False)
    if return_singular_vectors is False:
        return copy(values[::-1])
    short = short @ conj(turn).T
    u, v = (short, long) if is_wide else (long, short)
    return (
        None if return_singular_vectors == "vh" else copy(u[:, ::-1]),
        copy(values[::-1]),
        None if return_singular_vectors == "u" else copy(conj(v).T[::-1]),
    )


def norm(x: object, ord: Any = None, axis: Any = None) -> Tensor:
    """As `spargo.linalg.norm`, but a sparse matrix is never made dense: its 2-norm is by `svds`."""
    matrix = on_device(x, None)
    if not matrix._kind.is_sparse:
        raise TypeError("norm: argument 'x' is not sparse; use spargo.linalg.norm")
    if matrix.ndim == 2 and (axis is None or isinstance(axis, tuple) and len(axis) == 2):
        if ord in (-2, "nuc"):
            raise NotImplementedError(f"norm: a sparse matrix has no norm of order {ord!r}")
        if ord == 2 and 0 not in matrix.shape:
            largest: Tensor = svds(matrix, 1, return_singular_vectors=False).max()
            return largest
    return linalg.norm(matrix, "fro" if ord == "f" else ord, axis)
