"""Solvers, eigensolvers and preconditioners, as in `scipy.sparse.linalg`. See docs/solvers.md."""

from ._direct import MatrixRankWarning, SuperLU, spilu, splu, spsolve
from ._factors import Factors, gauss_seidel, ic0, ilu0, jacobi, multicolour_ordering
from ._gmres import gmres
from ._krylov import bicgstab, cg, minres
from ._lanczos import ArpackError, ArpackNoConvergence, eigsh
from ._lobpcg import lobpcg
from ._lsqr import lsqr
from ._multigrid import Multigrid, amg
from ._operators import LinearOperator, aslinearoperator
from ._singular import norm, svds
from ._triangular import spsolve_triangular

__all__ = [
    "ArpackError",
    "ArpackNoConvergence",
    "Factors",
    "LinearOperator",
    "MatrixRankWarning",
    "Multigrid",
    "SuperLU",
    "amg",
    "aslinearoperator",
    "bicgstab",
    "cg",
    "eigsh",
    "gauss_seidel",
    "gmres",
    "ic0",
    "ilu0",
    "jacobi",
    "lobpcg",
    "lsqr",
    "minres",
    "multicolour_ordering",
    "norm",
    "spilu",
    "splu",
    "spsolve",
    "spsolve_triangular",
    "svds",
]
