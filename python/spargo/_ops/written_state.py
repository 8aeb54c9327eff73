"""What it means under jit that a loop's body writes to its state in place."""

from collections.abc import Sequence
from typing import Any

from .._core import trees
from .._core.tensor import Tensor
from .._core.trace import Trace, Tracer
from .._core.views import path_to

IN_ONE_PLACE = (
    "a tensor that is written in place must stand in the state once, and be returned in the same "
    "place or not at all; copy() it, or write `x = x + y`"
)


def find_writes(
    trace: Trace,
    init: Any,
    leaves: Sequence[Tensor],
    arguments: Sequence[Tensor],
    nexts: Sequence[Tensor],
) -> tuple[set[int], bool]:
    """For a body that was just recorded, with the leaves of its first state, its own and its next.

    Gives the ids of the caller's tensors that each step writes, and whether the first step alone
    writes any.
    """
    scope, keeps, replaces = trace.scope, set(), False
    numbers = scope.arguments[len(scope.arguments) - len(arguments) :]
    roots = [id(path_to(following)[0]) for following in nexts]
    for leaf, argument, number, following in zip(leaves, arguments, numbers, nexts, strict=True):
        if argument._value == number:
            continue
        root = path_to(following)[0]
        is_new = type(root) is Tracer and root._scope is scope
        is_new = is_new and not any(root is other for other in arguments)
        if roots.count(id(root)) > 1 or not (following is argument or is_new):
            raise TypeError(IN_ONE_PLACE)
        callers: list[Tensor] = []
        trees.flatten(init, lambda value: isinstance(value, Tensor), callers)
        if following is not argument:
            replaces = True
        elif any(leaf is tensor for tensor in callers):
            keeps.add(id(leaf))
    return keeps, replaces
