"""A linear layer with 2:4 weights."""

from typing import Any

import torch
from torch.autograd import Function

from .._core.convert import as_tensor
from .._core.device import open_device
from .._core.tensor import Tensor
from .._ops.storage import prune_2to4
from . import _launch


class _Product(Function):
    @staticmethod
    def forward(ctx: Any, x: torch.Tensor, packed: Tensor, weight: torch.Tensor) -> torch.Tensor:
        ctx.weight, ctx.device = weight, packed._device
        return _launch.multiply(_launch.LINEAR, packed, x, (len(x), packed.shape[0]))

    @staticmethod
    def backward(ctx: Any, *grads: torch.Tensor) -> tuple[torch.Tensor, None, None]:
        _launch.keep_for_graph(ctx.device, ctx.weight)
        # The groups of four lie across this product's sum, so it is a dense one.
        return grads[0] @ ctx.weight.conj(), None, None


_product: Any = _Product.apply


class Linear24(torch.nn.Module):
    """A `torch.nn.Linear` whose weights are pruned to 2:4 and then fixed.

    The input and the bias have gradients. `weight` is a copy; `load_state_dict` gives it new ones.
    """

    def __init__(self, linear: torch.nn.Linear) -> None:
        super().__init__()
        if not isinstance(linear, torch.nn.Linear):
            raise TypeError("Linear24: argument 'linear' must be a torch.nn.Linear")
        if linear.in_features % 4 != 0:
            raise ValueError(
                f"Linear24: argument 'linear' has {linear.in_features} input features, which is no "
                "multiple of 4"
            )
        self.in_features, self.out_features = linear.in_features, linear.out_features
        bias: torch.Tensor | None = linear.bias
        self.bias = None if bias is None else torch.nn.Parameter(bias.detach().clone())
        self._pack(linear.weight)

    @property
    def weight(self) -> torch.Tensor:
        return self._weight.clone()

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        if torch.compiler.is_compiling():
            return _launch.outside_the_graph(self.forward, x)
        name = "Linear24: argument 'x'"
        if x.dim() == 0 or x.shape[-1] != self.in_features:
            raise ValueError(
                f"{name} must end in {self.in_features} features, not {tuple(x.shape)}"
            )
        rows = x.reshape(x.shape[:-1].numel(), self.in_features)
        _launch.check_dense(name, rows, (2,), self._packed._device)
        if x.dtype != self._weight.dtype:
            raise TypeError(
                f"{name} has the dtype {x.dtype}, but the layer has {self._weight.dtype}"
            )
        y: torch.Tensor = _product(rows, self._packed, self._weight)
        if self.bias is not None:
            y = y.add_(self.bias)
        return y.reshape(*x.shape[:-1], self.out_features)

    def extra_repr(self) -> str:
        return f"in_features={self.in_features}, out_features={self.out_features}"

    def get_extra_state(self) -> torch.Tensor:
        return self.weight

    def set_extra_state(self, state: torch.Tensor) -> None:
        if state.shape != self._weight.shape:
            raise ValueError(
                f"Linear24: the saved weights have shape {tuple(state.shape)}, but the layer has "
                f"{tuple(self._weight.shape)}"
            )
        self._pack(state.to(self._weight))

    def _apply(self, fn: Any, recurse: bool = True) -> Any:
        """PyTorch's way to move or cast a module. Its own buffers could be written unnoticed."""
        moved = fn(self._weight)
        if moved is not self._weight:
            self._pack(moved)
        return super()._apply(fn, recurse)  # type: ignore[no-untyped-call,unused-ignore]

    def _pack(self, weight: torch.Tensor) -> None:
        self._packed = prune_2to4(as_tensor(weight, open_device(weight.device)))
        self._weight = _launch.values_of(self._packed.asformat("dense")).reshape(weight.shape)
