"""Between PyTorch's sparse tensors and their values, with gradients that stay sparse."""

from collections.abc import Callable
from typing import Any

import torch
from torch.autograd import Function

from ._launch import plain


def indices_of(matrix: torch.Tensor) -> list[torch.Tensor]:
    if matrix.layout == torch.sparse_coo:
        return [matrix.indices()]
    if matrix.layout == torch.sparse_csr:
        return [matrix.crow_indices(), matrix.col_indices()]
    return [matrix.ccol_indices(), matrix.row_indices()]


def _same_indices(one: torch.Tensor, other: torch.Tensor) -> bool:
    """For tensors of one layout. Shared indices are not read."""
    if one.layout == torch.sparse_coo and not one.is_coalesced():
        return False
    pairs = zip(indices_of(one), indices_of(other), strict=True)
    return all(a.is_set_to(b) or torch.equal(a, b) for a, b in pairs)


def _sparse_like(matrix: torch.Tensor, values: torch.Tensor) -> torch.Tensor:
    """The matrix's indices with other values."""
    indices = indices_of(matrix)
    if matrix.layout == torch.sparse_coo:
        return torch.sparse_coo_tensor(
            indices[0], values, matrix.shape, is_coalesced=True, check_invariants=False
        )
    return torch.sparse_compressed_tensor(
        indices[0], indices[1], values, matrix.shape, layout=matrix.layout, check_invariants=False
    )


class _Values(Function):
    """A sparse tensor's values, with a gradient of the same pattern."""

    @staticmethod
    def forward(ctx: Any, matrix: torch.Tensor) -> torch.Tensor:
        ctx.save_for_backward(matrix)
        # PyTorch cannot take all views of a view of a sparse tensor.
        return matrix.values().clone()

    @staticmethod
    def backward(ctx: Any, *grads: torch.Tensor) -> torch.Tensor:
        return with_values(ctx.saved_tensors[0].detach(), grads[0])


class _WithValues(Function):
    """The reverse. PyTorch's own constructors take their gradients through a dense matrix."""

    @staticmethod
    def forward(ctx: Any, matrix: torch.Tensor, values: torch.Tensor) -> torch.Tensor:
        ctx.matrix = matrix
        return _sparse_like(matrix, plain(values))

    @staticmethod
    def backward(ctx: Any, *grads: torch.Tensor) -> tuple[None, torch.Tensor]:
        (grad,), matrix = grads, ctx.matrix
        if grad.layout == matrix.layout and _same_indices(grad, matrix):
            return None, sparse_values(grad)
        mask = matrix.to_sparse_coo().coalesce()
        if grad.layout != torch.strided:
            grad = grad.to_sparse(layout=torch.sparse_coo)
        return None, grad.sparse_mask(mask).to_sparse(layout=matrix.layout).values()


sparse_values: Callable[..., torch.Tensor] = _Values.apply
with_values: Callable[..., torch.Tensor] = _WithValues.apply
