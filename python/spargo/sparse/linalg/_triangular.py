"""The runtime's ops for solvers, and SciPy's function on the first of them."""

import numpy as np

from ..._core.apply import apply
from ..._core.tensor import Tensor
from ..._ops.terms import runtime_op
from ._arguments import (
    as_dtype,
    device_among,
    is_complex,
    right_hand_sides,
    square_matrix,
    working_dtype,
)


def substitute(matrix: Tensor, b: Tensor, **flags: bool) -> Tensor:
    """`spargo.triangular_solve` in the matrix's precision, with those of its flags that are set."""
    if is_complex(b) and not is_complex(matrix):
        # A complex copy of the matrix would have to be checked and laid out anew at each call.
        return substitute(matrix, b.real, **flags) + 1j * substitute(matrix, b.imag, **flags)
    attributes = {name: ("unit",) for name, is_set in flags.items() if is_set}
    op = runtime_op("triangular_solve", ["matrix", "rhs"], None, **attributes)
    return apply(op, [matrix, as_dtype(b, matrix.dtype)], b.shape)


def factorise(name: str, matrix: Tensor) -> Tensor:
    """`spargo.ilu0` or `spargo.ic0`."""
    return apply(runtime_op(name, ["matrix"]), [matrix], matrix.shape)


def label(name: str, graph: Tensor) -> Tensor:
    """`spargo.colour` or `spargo.aggregate`."""
    return apply(runtime_op(name, ["graph"]), [graph], graph.shape[:1])


def spsolve_triangular(
    A: object,
    b: object,
    lower: bool = True,
    overwrite_A: bool = False,
    overwrite_b: bool = False,
    unit_diagonal: bool = False,
) -> Tensor:
    """Solves with one triangle of A, for a vector or for each column of a matrix.

    No other entry of A is read, and nothing is overwritten. A zero or missing pivot is a
    LinAlgError that names its row.
    """
    matrix = square_matrix("spsolve_triangular", A, device_among(b))
    rhs = right_hand_sides("spsolve_triangular", b, matrix.shape[0], matrix.device)
    precision = np.finfo(working_dtype(rhs.dtype)).dtype
    matrix = as_dtype(matrix, working_dtype(matrix.dtype, precision))
    return substitute(matrix, rhs, upper=not lower, unit_diagonal=bool(unit_diagonal))
