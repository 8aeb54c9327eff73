"""SpMM and SDDMM as users call them."""

from typing import Any

import torch
from torch.compiler import is_compiling

from .._core.errors import Blame
from .._core.tensor import Tensor
from . import _autograd
from ._launch import DTYPES, ELEMENTS, check_dense, outside_the_graph
from ._patterns import Pattern, pattern_of_tensor, pattern_of_torch

_LAYOUTS = (torch.sparse_csr, torch.sparse_csc, torch.sparse_coo)


def spmm(
    a: Tensor | torch.Tensor, b: torch.Tensor, values: torch.Tensor | None = None
) -> torch.Tensor:
    """`a @ b`, for a sparse matrix and a dense matrix or vector.

    A `spargo.Tensor` is a constant, unless `values` takes the place of its stored values. A sparse
    `torch.Tensor` gets a sparse gradient, but each call compares its indices with those last seen.
    """
    if is_compiling():
        return outside_the_graph(spmm, a, b, values)
    if isinstance(a, Tensor) and values is None:
        if a.ndim != 2 or not a._kind.is_sparse:
            raise ValueError(f"spmm: argument 'a' must be a sparse matrix, but is {a._type}")
        check_dense("spmm: argument 'b'", b, (1, 2), a._device)
        _check_rows(a.shape, b)
        if a._kind.element != ELEMENTS[b.dtype]:
            _refuse_dtypes("spmm", "a", DTYPES.get(a._kind.element, a.dtype), b)
        if not (b.requires_grad and torch.is_grad_enabled()):
            return _autograd.multiply_constant(a, b, False)
        return _autograd.constant_spmm(a, b, False)

    with Blame("spmm: argument 'a'"):
        a, pattern = _with_pattern(a)
    name = "a" if values is None else "values"
    if values is None:
        values = _autograd.values_of(a)
    check_dense(f"spmm: argument {name!r}", values, (1,), pattern.device)
    check_dense("spmm: argument 'b'", b, (1, 2), pattern.device)
    _check_rows(pattern.shape, b)
    if len(values) != pattern.nnz:
        raise ValueError(
            f"spmm: argument 'values' must have {pattern.nnz}, not {len(values)}, items"
        )
    if values.dtype != b.dtype:
        _refuse_dtypes("spmm", name, values.dtype, b)
    return _autograd.spmm(pattern, values, b, False)


def sddmm(mask: Tensor | torch.Tensor, a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    """`mask * (a @ b)`, computed at the stored entries of the sparse `mask` alone.

    The result is sparse like a `torch.Tensor` mask. For a `spargo.Tensor` it is the vector of the
    values, as `spmm` takes them.
    """
    if is_compiling():
        return outside_the_graph(sddmm, mask, a, b)
    with Blame("sddmm: argument 'mask'"):
        mask, pattern = _with_pattern(mask)
    check_dense("sddmm: argument 'a'", a, (2,), pattern.device)
    check_dense("sddmm: argument 'b'", b, (2,), pattern.device)
    if (a.shape[0], b.shape[1]) != pattern.shape or a.shape[1] != b.shape[0]:
        raise ValueError(
            f"sddmm: arguments 'a' of shape {tuple(a.shape)} and 'b' of shape {tuple(b.shape)} do "
            f"not multiply to the shape of 'mask', {pattern.shape}"
        )
    if a.dtype != b.dtype:
        _refuse_dtypes("sddmm", "a", a.dtype, b)
    products = _autograd.sampled(pattern, a, b.T)
    if isinstance(mask, Tensor):
        return products * pattern.constant_values(mask, a.dtype)
    return _autograd.with_values(mask.detach(), products * _autograd.values_of(mask))


def _with_pattern(matrix: Any) -> tuple[Tensor | torch.Tensor, Pattern]:
    if isinstance(matrix, Tensor):
        return matrix, pattern_of_tensor(matrix)
    if not isinstance(matrix, torch.Tensor) or matrix.layout not in _LAYOUTS:
        raise TypeError("expected a spargo.Tensor, or a torch.Tensor in CSR, CSC or COO")
    if (matrix.dim(), matrix.sparse_dim()) != (2, 2):
        raise ValueError(f"expected a sparse matrix, but got the shape {tuple(matrix.shape)}")
    if matrix.layout == torch.sparse_coo:
        matrix = matrix.coalesce()
    return matrix, pattern_of_torch(matrix.detach())


def _check_rows(shape: tuple[int, ...], b: torch.Tensor) -> None:
    if b.shape[0] != shape[1]:
        raise ValueError(
            f"spmm: argument 'a' has shape {shape}, so 'b' must have {shape[1]} rows, but it has "
            f"shape {tuple(b.shape)}"
        )


def _refuse_dtypes(function: str, name: str, dtype: object, b: torch.Tensor) -> None:
    raise TypeError(f"{function}: argument {name!r} has the dtype {dtype}, but 'b' has {b.dtype}")
