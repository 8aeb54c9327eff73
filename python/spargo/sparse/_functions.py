"""The smaller functions of `scipy.sparse`."""

from collections.abc import Sequence
from typing import Any

import numpy.typing as npt
from numpy.lib.array_utils import normalize_axis_index

from .._core.tensor import Tensor
from .._core.views import copy as copy_of
from .._ops import matrices
from .._ops.shapes import reshape, transpose
from .._ops.storage import asarray, without_zeros
from ._classes import csr_array, issparse
from ._matrix import as_matrix
from ._parts import as_sparse, in_format, listed


def lil_array(
    arg1: Any,
    shape: Any = None,
    dtype: npt.DTypeLike | None = None,
    copy: bool = False,
    *,
    device: str | None = None,
) -> Tensor:
    """CSR, which takes the same assignments."""
    made: Tensor = csr_array(arg1, shape, dtype, copy, device=device)
    return made


dok_array = lil_array


def _operand(function: str, a: Any) -> Tensor:
    return as_sparse(function, ["A"], [a])[0]


def find(A: Any) -> tuple[Tensor, ...]:
    """The coordinates and the values of the nonzeros, in row-major order."""
    places, values = listed(without_zeros(_operand("find", A)))
    return (*places, values)


def tril(A: Any, k: int = 0, format: str | None = None) -> Tensor:
    """The entries on and below the diagonal `k`."""
    x = _operand("tril", A)
    return x._like(in_format(matrices.tril(x, k=k), format))


def triu(A: Any, k: int = 0, format: str | None = None) -> Tensor:
    """The entries on and above the diagonal `k`."""
    x = _operand("triu", A)
    return x._like(in_format(matrices.triu(x, k=k), format))


def expand_dims(A: Any, /, *, axis: int = 0) -> Tensor:
    x = _operand("expand_dims", A)
    axis = normalize_axis_index(axis, x.ndim + 1)
    return reshape(x, (*x.shape[:axis], 1, *x.shape[axis:]))


def permute_dims(A: Any, axes: Sequence[int] | None = None, copy: bool = False) -> Tensor:
    permuted = transpose(_operand("permute_dims", A), axes)
    return copy_of(permuted) if copy or not isinstance(A, Tensor) else permuted


def swapaxes(A: Any, axis1: int, axis2: int) -> Tensor:
    x = _operand("swapaxes", A)
    axes = list(range(x.ndim))
    one, other = (normalize_axis_index(axis, x.ndim) for axis in (axis1, axis2))
    axes[one], axes[other] = other, one
    return permute_dims(x, axes, copy=True)


def matrix_transpose(A: Any) -> Tensor:
    return swapaxes(A, -1, -2)


def save_npz(file: Any, matrix: Any, compressed: bool = True) -> None:
    """SciPy's function of this name, on a copy on the host."""
    import scipy.sparse

    if not issparse(matrix):
        raise TypeError("save_npz: argument 'matrix' must be sparse; use spargo.write")
    scipy.sparse.save_npz(
        file, matrix.to_scipy() if isinstance(matrix, Tensor) else matrix, compressed
    )


def load_npz(file: Any, *, device: str | None = None) -> Tensor:
    """What `save_npz` wrote, here or in SciPy."""
    import scipy.sparse

    loaded = scipy.sparse.load_npz(file)
    tensor = asarray(loaded, device)
    return as_matrix(tensor) if scipy.sparse.isspmatrix(loaded) else tensor
