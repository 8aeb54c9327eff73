"""Registers an operator with PyTorch, with its rules for every transform."""

import contextlib
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import torch
from torch._functorch.utils import enable_single_level_autograd_function
from torch.autograd import forward_ad
from torch.autograd.function import _SingleLevelFunction

_library = torch.library.Library("spargo", "DEF")
_C: Any = torch._C

Gradients = dict[int, torch.Tensor | None]
"""By the place of an argument."""


class Operator:
    """Subclasses give the rules. `torch.library.register_autograd` has none for forward mode."""

    schema: ClassVar[str]
    differentiable: ClassVar[tuple[int, ...]] = ()
    """The places of the arguments that have gradients. Only the first result has one."""
    cast: ClassVar[tuple[int, ...]] = ()
    """The places of those that autocast narrows."""
    keeps_results: ClassVar[bool] = False
    run: ClassVar[Callable[..., Any]]
    fake: ClassVar[Callable[..., Any]]

    @staticmethod
    def needed(arguments: Sequence[Any], wanted: Sequence[bool]) -> Sequence[Any]:
        """The arguments, with None for those that `backward` does without."""
        return arguments

    @staticmethod
    def backward(saved: Sequence[Any], wanted: Sequence[bool], gradient: torch.Tensor) -> Gradients:
        """`saved` is the needed arguments, and then the results if they are kept."""
        raise NotImplementedError

    @staticmethod
    def tangent(saved: Sequence[Any], tangents: Sequence[Any]) -> torch.Tensor:
        raise NotImplementedError

    @staticmethod
    def batched(op: Any, size: int, dims: Sequence[int | None], arguments: Sequence[Any]) -> Any:
        """For vmap: the results, and where their batch is. By default, one call for each item."""
        results = [
            op(
                *[
                    x if dim is None else x.select(dim, item)
                    for x, dim in zip(arguments, dims, strict=True)
                ]
            )
            for item in range(size)
        ]
        if isinstance(results[0], torch.Tensor):
            return torch.stack(results), 0
        return tuple(map(torch.stack, zip(*results, strict=True))), (0,) * len(results[0])


def _tensors_of(values: Sequence[Any]) -> list[Any]:
    return [value if isinstance(value, torch.Tensor) else None for value in values]


def _saved_in(ctx: Any) -> list[Any]:
    return [
        other if tensor is None else tensor
        for tensor, other in zip(ctx.saved_tensors, ctx.others, strict=True)
    ]


def _function_for(name: str, op: Any, rules: type[Operator]) -> Any:
    """It acts on one level of `torch.func`, as the node of one of PyTorch's own operators does."""

    def refuse_others(places: Sequence[object]) -> None:
        for place, has_derivative in enumerate(places):
            if has_derivative and place not in rules.differentiable:
                raise RuntimeError(
                    f"spargo::{name} has no derivative by {op._schema.arguments[place].name!r}; "
                    "detach it"
                )

    def forward(ctx: Any, below: Any, records: bool, *arguments: Any) -> Any:
        wanted = ctx.needs_input_grad[2:]
        refuse_others(wanted if records else ())
        with contextlib.ExitStack() as modes:
            if _C._are_functorch_transforms_active():  # For the levels below.
                modes.enter_context(torch.set_grad_enabled(records))
                modes.enter_context(forward_ad._set_fwd_grad_enabled(True))
            with _C._AutoDispatchBelowAutograd():
                result = op.redispatch(below, *arguments)
        results = result if isinstance(result, tuple) else (result,)
        kept = results if rules.keeps_results else ()
        ctx.others = [None if isinstance(x, torch.Tensor) else x for x in (*arguments, *kept)]
        ctx.result_count = len(results)
        ctx.mark_non_differentiable(*results[1:])
        ctx.set_materialize_grads(False)
        ctx.save_for_backward(*_tensors_of(rules.needed(arguments, wanted)), *kept)
        if forward_ad._current_level >= 0:
            ctx.save_for_forward(*_tensors_of(arguments), *kept)
        return result

    def backward(ctx: Any, gradient: torch.Tensor | None, *_: object) -> Any:
        wanted = ctx.needs_input_grad[2:]
        with _C._DisableAutocast():
            found = {} if gradient is None else rules.backward(_saved_in(ctx), wanted, gradient)
        return None, None, *[found.get(place) for place in range(len(wanted))]

    def jvp(ctx: Any, *tangents: Any) -> Any:
        refuse_others([tangent is not None for tangent in tangents[2:]])
        # With forward mode on, an outer `torch.func.jvp` differentiates this rule in turn.
        saved = [
            forward_ad.unpack_dual(x).primal if isinstance(x, torch.Tensor) else x
            for x in _saved_in(ctx)
        ]
        with _C._DisableAutocast(), forward_ad._set_fwd_grad_enabled(True):
            first = rules.tangent(saved, tangents[2:])
        return first if ctx.result_count == 1 else (first, *[None] * (ctx.result_count - 1))

    steps: list[Callable[..., Any]] = [forward, backward, jvp]
    methods = {step.__name__: staticmethod(step) for step in steps}
    return type(f"Spargo{rules.__name__}", (_SingleLevelFunction,), methods)


def register(rules: type[Operator]) -> Any:
    name = rules.schema.partition("(")[0]
    # A graph would replay the pattern that it was captured with, whatever the next call's edges.
    _library.define(rules.schema, tags=(torch.Tag.pt2_compliant_tag, torch.Tag.cudagraph_unsafe))
    op = getattr(torch.ops.spargo, name).default
    function = _function_for(name, op, rules)

    def differentiated(keys: Any, *arguments: Any) -> Any:
        below, records = keys & _C._after_autograd_keyset, torch.is_grad_enabled()
        if not (records and _C._any_requires_grad(*arguments)) and forward_ad._current_level < 0:
            with _C._AutoDispatchBelowAutograd():
                return op.redispatch(below, *arguments)
        if not _C._are_functorch_transforms_active():
            return function.apply(below, records, *arguments)
        with enable_single_level_autograd_function():
            return function.apply(below, records, *arguments)

    def narrowing(device_type: str) -> Callable[..., Any]:
        def narrowed(*arguments: Any) -> Any:
            dtype, given = torch.get_autocast_dtype(device_type), list(arguments)
            for place in rules.cast:
                if given[place] is not None and given[place].dtype in (
                    torch.float32,
                    torch.float16,
                    torch.bfloat16,
                ):
                    given[place] = given[place].to(dtype)
            with _C._DisableAutocast():
                return op(*given)

        return narrowed

    _library.impl(name, differentiated, "Autograd", with_keyset=True)
    for device_type in "cpu", "cuda":
        _library.impl(name, rules.run, device_type.upper())
        _library.impl(name, narrowing(device_type), f"Autocast{device_type.upper()}")
    torch.library.register_fake(op, rules.fake, lib=_library)
    torch.library.register_vmap(
        op, lambda info, dims, *given: rules.batched(op, info.batch_size, dims, given), lib=_library
    )
    return op
