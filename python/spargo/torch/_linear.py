"""A linear layer with 2:4 weights."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch.nn.functional import linear

from .._core.convert import as_tensor
from .._ops.storage import prune_2to4
from . import _launch
from ._kept import is_capturing, is_eager, own, record_of
from ._operator import Gradients, Operator, register
from ._product_ops import total

_HALF_WIDTH = (torch.float16, torch.bfloat16)
_ROWS_PER_READ = 200
"""A GPU multiplies a weight by about this many rows in the time that it takes to read it."""
_LEAST_SPARSE_WORK = 2**35
"""Fewer multiplications end, on dense tensor cores, before cuSPARSELt has started its kernel."""


def _largest_two_of_four(weight: torch.Tensor) -> torch.Tensor:
    """NaN counts as largest, and of equals the first stays."""
    sizes = weight.detach().abs().nan_to_num(math.inf, math.inf).unflatten(1, (-1, 4)).unbind(2)
    kept = [
        sum(
            (other >= size if j < i else other > size).to(torch.uint8)
            for j, other in enumerate(sizes)
            if j != i
        )
        < 2
        for i, size in enumerate(sizes)
    ]
    return torch.stack(kept, 2).flatten(1)  # type: ignore[arg-type]


def _masked(weight: torch.Tensor, mask: torch.Tensor | None) -> torch.Tensor:
    """Without a mask the largest two stay, and the gradient passes to all four."""
    if mask is not None:
        return torch.where(mask, weight, 0)
    return weight - torch.where(_largest_two_of_four(weight), 0, weight.detach())


class _Weight(torch.nn.Parameter):
    """PyTorch counts the writes through its `data` too, so a packed copy is never stale."""

    @property  # type: ignore[override,unused-ignore]
    def data(self) -> torch.Tensor:
        return self.detach()

    @data.setter
    def data(self, value: torch.Tensor) -> None:
        torch.Tensor.data.__set__(self, value)  # type: ignore[attr-defined]
        _forget(self)


def _forget(weight: torch.Tensor) -> None:
    if type(weight) is _Weight and is_eager():
        own(weight)


def _derived(
    weight: torch.Tensor, mask: torch.Tensor | None, make: Callable[[torch.Tensor], Any]
) -> Any:
    """What `make` gives for the masked weight, kept until either tensor is written."""
    record = record_of(weight)
    if record is None or (mask is not None and mask.is_inference()):
        return make(_masked(weight, mask))
    stamp = None if mask is None else (mask.data_ptr(), mask._version)
    if record.found.get("stamp", ()) != stamp:
        # Holding the mask keeps any other from its address.
        record.found = {"stamp": stamp, "mask": mask}
    if make in record.found:
        return record.found[make]
    return record.get(make, weight.device, lambda: make(_masked(weight, mask)))


def _pack(masked: torch.Tensor) -> Any:
    return prune_2to4(as_tensor(masked, _launch.device_of(masked.device)))


def _as_it_is(masked: torch.Tensor) -> torch.Tensor:
    return masked


class Linear(Operator):
    """`x @ (weight * mask).T` on sparse tensor cores."""

    schema = "linear24(Tensor x, Tensor weight, Tensor? mask) -> Tensor"
    differentiable = (0, 1)

    @staticmethod
    def run(x: torch.Tensor, weight: torch.Tensor, mask: torch.Tensor | None) -> torch.Tensor:
        if (x.dtype, x.device, x.shape[-1:]) != (weight.dtype, weight.device, weight.shape[1:]):
            raise ValueError(
                f"spargo::linear24: {tuple(x.shape)} of {x.dtype} on {x.device} does not suit the "
                "weight"
            )
        if is_capturing(x.device):  # Packing the weight at each replay would outweigh the gain.
            return linear(x, _masked(weight, mask))
        rows = x.reshape(x.shape[:-1].numel(), x.shape[-1])
        y = _launch.multiply(
            _launch.LINEAR, _derived(weight, mask, _pack), rows, (len(rows), len(weight))
        )
        return y.reshape(*x.shape[:-1], len(weight))

    @staticmethod
    def fake(x: torch.Tensor, weight: torch.Tensor, mask: torch.Tensor | None) -> torch.Tensor:
        return x.new_empty(*x.shape[:-1], weight.shape[0])

    @staticmethod
    def backward(saved: Sequence[Any], wanted: Sequence[bool], gradient: torch.Tensor) -> Gradients:
        x, weight, mask = saved
        # The groups of four lie across these products' sums, so they are dense ones.
        found: Gradients = {0: gradient @ _masked(weight, mask).conj() if wanted[0] else None}
        if wanted[1]:
            whole = gradient.reshape(-1, len(weight)).T @ x.reshape(-1, x.shape[-1]).conj()
            found[1] = whole if mask is None else _masked(whole, mask)
        return found

    @staticmethod
    def tangent(saved: Sequence[Any], tangents: Sequence[Any]) -> torch.Tensor:
        (x, weight, mask), (of_x, of_weight, _) = saved, tangents
        return total(
            [
                None if of_x is None else linear24(of_x, weight, mask),
                None
                if of_weight is None
                else linear(x, of_weight if mask is None else _masked(of_weight, mask)),
            ]
        )


linear24 = register(Linear)


class Linear24(torch.nn.Module):
    """A copy of a `torch.nn.Linear` that uses two of each four weights: those that `mask` names.

    The mask starts as the largest two, and the other weights get no gradient. With `refresh` there
    is no mask: each call takes the largest two, and all weights train.
    """

    mask: torch.Tensor | None
    bias: torch.Tensor | None

    def __init__(self, linear: torch.nn.Linear, *, refresh: bool = False) -> None:
        super().__init__()
        if not isinstance(linear, torch.nn.Linear):
            raise TypeError("Linear24: argument 'linear' must be a torch.nn.Linear")
        if linear.in_features % 4 != 0:
            raise ValueError(
                f"Linear24: argument 'linear' has {linear.in_features} input features, which is no "
                "multiple of 4"
            )
        self.in_features, self.out_features = linear.in_features, linear.out_features
        weight, bias = linear.weight, linear.bias
        self.register_buffer("mask", None if refresh else _largest_two_of_four(weight))
        first = weight.detach().clone() if refresh else _masked(weight.detach(), self.mask)
        self.weight = _Weight(first, weight.requires_grad)
        self.register_parameter(
            "bias",
            None if bias is None else torch.nn.Parameter(bias.detach().clone(), bias.requires_grad),
        )
        _forget(self.weight)

    def refresh_mask(self) -> None:
        """Makes the mask name the largest two of each four weights."""
        if self.mask is not None:
            self.mask.copy_(_largest_two_of_four(self.weight))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        # A module's attributes are slow to find, and a small product takes microseconds.
        given: Any = self._parameters
        weight, bias = (
            (given["weight"], given["bias"])
            if "weight" in given and "bias" in given
            else (self.weight, self.bias)
        )
        mask = self._buffers["mask"]
        if type(weight) is not _Weight or (weight.requires_grad and torch.is_grad_enabled()):
            _forget(weight)  # A step follows, which a fused optimizer may not count.
            return linear(x, _masked(weight, mask), bias)
        work = self.out_features * max(x.numel(), _ROWS_PER_READ * self.in_features)
        if (
            work >= _LEAST_SPARSE_WORK
            and x.is_cuda
            and x.dtype == weight.dtype
            and x.dtype in _HALF_WIDTH
        ):
            # The dispatcher takes half as long as the product.
            is_plain = is_eager() and not (x.requires_grad and torch.is_grad_enabled())
            y: torch.Tensor = (Linear.run if is_plain else linear24)(x, weight, mask)
            return y if bias is None else y.add_(bias)
        is_kept = is_eager() and not is_capturing(x.device)
        return linear(
            x, _derived(weight, mask, _as_it_is) if is_kept else _masked(weight, mask), bias
        )

    def train(self, mode: bool = True) -> "Linear24":
        _forget(self.weight)
        return super().train(mode)

    def extra_repr(self) -> str:
        return f"in_features={self.in_features}, out_features={self.out_features}"

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)  # type: ignore[no-untyped-call]
        self._watch_weight()

    def _watch_weight(self) -> None:
        if type(self.weight) is torch.nn.Parameter:
            self.weight.__class__ = _Weight
        _forget(self.weight)

    def _load_from_state_dict(self, state: dict[str, Any], prefix: str, *rest: Any) -> None:
        """Also takes a `torch.nn.Linear`'s, and version 1's, whose weight was the extra state."""
        if prefix + "_extra_state" in state:
            state[prefix + "weight"] = state.pop(prefix + "_extra_state")
        weight, mask = state.get(prefix + "weight"), state.pop(prefix + "mask", None)
        if isinstance(weight, torch.Tensor) and weight.shape == self.weight.shape:
            if mask is None and self.mask is not None:
                mask = _largest_two_of_four(weight)
                state[prefix + "weight"] = _masked(weight, mask)
            elif mask is not None and self.mask is None:
                state[prefix + "weight"] = _masked(weight, mask)
        if mask is not None and self.mask is not None:
            state[prefix + "mask"] = mask
        super()._load_from_state_dict(state, prefix, *rest)
        self._watch_weight()


def convert_to_2to4(
    model: torch.nn.Module,
    choose: Callable[[str, torch.nn.Linear], bool] | None = None,
    *,
    refresh: bool = False,
) -> torch.nn.Module:
    """Returns the model, with `Linear24`s for its linear layers. Make the optimizer afterwards.

    `choose` gets each one's name and itself. A layer stays as it is if its inputs are no multiple
    of 4, if it is of a subclass, whose owner may read the weight itself, or if another module
    shares its weight.
    """
    users = Counter(id(weight) for module in model.modules() for weight in module.parameters(False))
    made: dict[int, Linear24] = {}
    for name, layer in list(model.named_modules(remove_duplicate=False)):
        if (
            type(layer) is not torch.nn.Linear
            or layer.in_features % 4 != 0
            or users[id(layer.weight)] > 1
        ):
            continue
        if choose is None or choose(name, layer):
            if id(layer) not in made:
                made[id(layer)] = Linear24(layer, refresh=refresh).train(layer.training)
            if not name:
                return made[id(layer)]
            model.set_submodule(name, made[id(layer)])
    return model
