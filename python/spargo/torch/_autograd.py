"""The products' gradients. Each is a product again, so they can be differentiated in turn."""

from collections.abc import Callable
from typing import Any

import torch
from torch.autograd import Function

from .._core.tensor import Tensor
from . import _launch
from ._patterns import Pattern, same_indices, sparse_like


def _columns(dense: torch.Tensor) -> torch.Tensor:
    return dense if dense.dim() == 2 else dense.unsqueeze(1)


def multiply_constant(a: Tensor, b: torch.Tensor, transposed: bool) -> torch.Tensor:
    if b.dim() == 1:
        product = _launch.SPMV_TRANSPOSED if transposed else _launch.SPMV
    else:
        product = _launch.SPMM_TRANSPOSED if transposed else _launch.SPMM
    return _launch.multiply(product, a, b, (a.shape[transposed], *b.shape[1:]))


class ConstantSpmm(Function):
    """For a matrix that holds its own values."""

    @staticmethod
    def forward(ctx: Any, a: Tensor, b: torch.Tensor, transposed: bool) -> torch.Tensor:
        ctx.matrix, ctx.transposed = a, transposed
        return multiply_constant(a, b, transposed)

    @staticmethod
    def backward(ctx: Any, *grads: torch.Tensor) -> tuple[None, torch.Tensor, None]:
        multiply = constant_spmm if torch.is_grad_enabled() else multiply_constant
        if grads[0].is_complex():
            return None, multiply(ctx.matrix, grads[0].conj(), not ctx.transposed).conj(), None
        return None, multiply(ctx.matrix, grads[0], not ctx.transposed), None


class Spmm(Function):
    @staticmethod
    def forward(
        ctx: Any, pattern: Pattern, values: torch.Tensor, b: torch.Tensor, transposed: bool
    ) -> torch.Tensor:
        ctx.pattern, ctx.transposed = pattern, transposed
        ctx.save_for_backward(values, b)
        _launch.keep_for_graph(pattern.device, pattern)
        rows = pattern.columns if transposed else pattern.rows
        arranged = rows.arrange(values)
        return multiply_constant(_launch.with_values(rows.matrix, arranged), b, False)

    @staticmethod
    def backward(ctx: Any, *grads: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        (grad,), (values, b) = grads, ctx.saved_tensors
        of_values = of_b = None
        if ctx.needs_input_grad[1]:
            factors = _columns(grad), _columns(b).conj()
            of_values = sampled(ctx.pattern, *(factors[::-1] if ctx.transposed else factors))
        if ctx.needs_input_grad[2]:
            of_b = spmm(ctx.pattern, values.conj(), grad, not ctx.transposed)
        return None, of_values, of_b, None


class Sampled(Function):
    """`a @ b.T` at a pattern's entries."""

    @staticmethod
    def forward(ctx: Any, pattern: Pattern, a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
        ctx.pattern = pattern
        ctx.save_for_backward(a, b)
        _launch.keep_for_graph(pattern.device, pattern)
        return pattern.rows.restore(_launch.sample(pattern.rows.matrix, a, b))

    @staticmethod
    def backward(ctx: Any, *grads: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        (grad,), (a, b) = grads, ctx.saved_tensors
        of_a = spmm(ctx.pattern, grad, b.conj(), False) if ctx.needs_input_grad[1] else None
        of_b = spmm(ctx.pattern, grad, a.conj(), True) if ctx.needs_input_grad[2] else None
        return None, of_a, of_b


class Values(Function):
    """A sparse tensor's values, with a gradient of the same pattern."""

    @staticmethod
    def forward(ctx: Any, matrix: torch.Tensor) -> torch.Tensor:
        ctx.save_for_backward(matrix)
        # PyTorch cannot take all views of a view of a sparse tensor.
        return matrix.values().clone()

    @staticmethod
    def backward(ctx: Any, *grads: torch.Tensor) -> torch.Tensor:
        return with_values(ctx.saved_tensors[0].detach(), grads[0])


class WithValues(Function):
    """The reverse. PyTorch's own constructors take their gradients through a dense matrix."""

    @staticmethod
    def forward(ctx: Any, matrix: torch.Tensor, values: torch.Tensor) -> torch.Tensor:
        ctx.matrix = matrix
        return sparse_like(matrix, _launch.plain(values))

    @staticmethod
    def backward(ctx: Any, *grads: torch.Tensor) -> tuple[None, torch.Tensor]:
        (grad,), matrix = grads, ctx.matrix
        if grad.layout == matrix.layout and same_indices(grad, matrix):
            return None, values_of(grad)
        mask = matrix.to_sparse_coo().coalesce()
        if grad.layout != torch.strided:
            grad = grad.to_sparse(layout=torch.sparse_coo)
        return None, grad.sparse_mask(mask).to_sparse(layout=matrix.layout).values()


constant_spmm: Callable[..., torch.Tensor] = ConstantSpmm.apply
spmm: Callable[..., torch.Tensor] = Spmm.apply
sampled: Callable[..., torch.Tensor] = Sampled.apply
values_of: Callable[..., torch.Tensor] = Values.apply
with_values: Callable[..., torch.Tensor] = WithValues.apply
