"""SciPy's sparse arrays, on the device. The manual is docs/sparse.md."""

import importlib
from typing import Any

from ._blocks import block_array, block_diag, hstack, kron, kronsum, vstack
from ._classes import (
    SparseEfficiencyWarning,
    SparseWarning,
    bsr_array,
    coo_array,
    csc_array,
    csr_array,
    issparse,
    sparray,
)
from ._diagonals import dia_array, diags_array, eye_array
from ._functions import (
    dok_array,
    expand_dims,
    find,
    lil_array,
    load_npz,
    matrix_transpose,
    permute_dims,
    save_npz,
    swapaxes,
    tril,
    triu,
)
from ._matrix import as_matrix
from ._older import (
    bmat,
    bsr_matrix,
    coo_matrix,
    csc_matrix,
    csr_matrix,
    dia_matrix,
    diags,
    dok_matrix,
    eye,
    identity,
    isspmatrix,
    isspmatrix_coo,
    isspmatrix_csc,
    isspmatrix_csr,
    lil_matrix,
    rand,
    random,
    spdiags,
    spmatrix,
)
from ._random import random_array

# fmt: off
__all__ = [
    "as_matrix", "block_array", "block_diag", "bmat", "bsr_array", "bsr_matrix", "coo_array",
    "coo_matrix", "csc_array", "csc_matrix", "csr_array", "csr_matrix", "dia_array", "dia_matrix",
    "diags", "diags_array", "dok_array", "dok_matrix", "expand_dims", "eye", "eye_array", "find",
    "hstack", "identity", "issparse", "isspmatrix", "isspmatrix_coo", "isspmatrix_csc",
    "isspmatrix_csr", "kron", "kronsum", "lil_array", "lil_matrix", "load_npz", "permute_dims",
    "rand", "random", "random_array", "save_npz", "sparray", "spdiags", "spmatrix", "swapaxes",
    "matrix_transpose", "tril", "triu", "vstack", "SparseEfficiencyWarning", "SparseWarning",
]
# fmt: on


def __getattr__(name: str) -> Any:
    if name == "linalg":  # As in SciPy, it needs no import of its own.
        return importlib.import_module(f"{__name__}.linalg")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
