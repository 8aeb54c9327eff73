"""The sparse tensors of SciPy, CuPy and PyTorch, taken apart into dense arrays."""

from typing import Any, NamedTuple

import numpy as np

from .foreign import is_scipy_like, is_torch, without_gradient


class SparseArrays(NamedTuple):
    format: str
    shape: tuple[int, ...]
    indices: list[Any]
    """In the order of the C API. All have one type, of 32 or 64 bits."""
    values: Any


def take_apart(value: Any) -> SparseArrays | None:
    """None for anything that is not sparse."""
    if type(value) is SparseArrays:
        return value
    if is_torch(value):
        return (
            None if str(value.layout) == "torch.strided" else _from_torch(without_gradient(value))
        )
    return _from_scipy(value) if is_scipy_like(value) else None


def _from_scipy(matrix: Any) -> SparseArrays:
    if matrix.ndim != 2:
        matrix = matrix.tocoo()
    elif matrix.format not in ("csr", "csc", "coo") and min(getattr(matrix, "blocksize", [1])) == 1:
        matrix = matrix.tocsr()
    format = matrix.format
    if format == "coo":
        indices = list(getattr(matrix, "coords", None) or (matrix.row, matrix.col))
    else:
        indices = [matrix.indptr, matrix.indices]
    if format == "bsr":
        format = "bsr:{}x{}".format(*matrix.blocksize)
    for array in indices:
        if array.dtype.kind not in "iu":
            raise TypeError(f"indices must be integers, but have the dtype {array.dtype}")
    if any(array.dtype != np.int32 for array in indices):
        indices = [array.astype(np.int64, copy=False) for array in indices]
    return SparseArrays(format, tuple(map(int, matrix.shape)), indices, matrix.data)


def _from_torch(tensor: Any) -> SparseArrays:
    format = str(tensor.layout).removeprefix("torch.sparse_")
    if format not in ("coo", "csr", "csc", "bsr"):
        raise TypeError(f"the layout {tensor.layout} is not supported")
    if tensor.sparse_dim() != tensor.dim():
        raise ValueError("a sparse tensor with batch or dense dimensions is not supported")
    shape = tuple(tensor.shape)
    if format == "bsr" and min(tensor.values().shape[1:]) == 1:
        return _from_torch(tensor.to_sparse_coo())
    if format == "coo":
        tensor = tensor.coalesce()
        return SparseArrays(format, shape, list(tensor.indices()), tensor.values())
    if format == "csc":
        indices = [tensor.ccol_indices(), tensor.row_indices()]
    else:
        indices = [tensor.crow_indices(), tensor.col_indices()]
    if format == "bsr":
        format = "bsr:{}x{}".format(*tensor.values().shape[1:])
    return SparseArrays(format, shape, indices, tensor.values())
