"""Loops and branches that become part of a traced program. Outside spargo.jit they are Python's."""

from collections.abc import Callable, Sequence, Set
from typing import Any, NamedTuple, TypeVar

import numpy as np

from .._core import trees
from .._core.apply import NUMBER_KINDS, as_number, number, snapshot
from .._core.errors import Blame
from .._core.foreign import is_array
from .._core.source import Block, op_of
from .._core.tensor import Tensor
from .._core.trace import Trace, active
from .._core.types import DENSE, Element
from .storage import convert
from .written_state import IN_ONE_PLACE, find_writes

State = TypeVar("State")
_Step = Callable[..., Any]


def while_loop(
    condition: Callable[[State], Any], body: Callable[[State], State], init: State
) -> State:
    """Applies `body` to the state for as long as `condition` holds of it.

    The state is a tensor, a number, or tuples, lists and dicts of them. It keeps its dtypes and
    shapes.
    """
    trace = active.trace
    if trace is None:
        while condition(init):
            init = body(init)
        return init

    result: State = _while_loop(trace, condition, body, init, may_peel=True)
    return result


def _while_loop(trace: Trace, condition: _Step, body: _Step, state: Any, may_peel: bool) -> Any:
    loop = _record_body(trace, "while_loop", state, [], body, may_peel)
    if loop is None:
        return cond(
            condition(state),
            lambda: _while_loop(trace, condition, body, body(state), may_peel=False),
            lambda: state,
        )
    with trace.region(loop.starts) as arguments:
        holds = condition(trees.rebuild(loop.structure, iter(arguments)))
        with Blame("while_loop: the result of 'condition'"):
            test = trace.close([_scalar(trace, holds, Element.I1)])
    return loop.record(trace, "while", [], test)


def fori_loop(lower: Any, upper: Any, body: Callable[[Any, State], State], init: State) -> State:
    """Applies `body(i, state)` for each `i` in `range(lower, upper)`, and never waits."""
    trace = active.trace
    if trace is None:
        for step in range(lower, upper):
            init = body(step, init)
        return init

    result: State = _fori_loop(trace, lower, upper, body, init, may_peel=True)
    return result


def _fori_loop(
    trace: Trace, lower: Any, upper: Any, body: _Step, state: Any, may_peel: bool
) -> Any:
    bounds = []
    for name, value in [("lower", lower), ("upper", upper)]:
        with Blame(f"fori_loop: argument {name!r}"):
            if not _operand(trace, value)._kind.is_whole:
                raise TypeError("expected an integer")
            bounds.append(_scalar(trace, value, Element.I64, adapts=True))
    loop = _record_body(trace, "fori_loop", state, bounds[:1], body, may_peel)
    if loop is not None:
        return loop.record(trace, "for", bounds)
    return cond(
        lower < upper,
        lambda: _fori_loop(trace, lower + 1, upper, body, body(lower, state), may_peel=False),
        lambda: state,
    )


def cond(
    condition: Any, if_true: Callable[..., State], if_false: Callable[..., State], *operands: Any
) -> State:
    """`if_true(*operands)` if the condition holds, and otherwise `if_false(*operands)`.

    Both must give results that are nested alike, with the same dtypes and shapes.
    """
    trace = active.trace
    if trace is None or not isinstance(condition, Tensor):
        return (if_true if condition else if_false)(*operands)
    with Blame("cond: argument 'condition'"):
        holds = _scalar(trace, condition, Element.I1)

    branches = []
    for function in (if_true, if_false):
        with trace.region([]):
            branches.append((function(*operands), trace.scope))
    (first, _), (second, _) = branches
    leaves, blocks = [], []
    with Blame("cond: the results of 'if_true' and 'if_false'"):
        structure, firsts = _flatten(trace, first)
        given, seconds = _flatten(trace, trees.ordered_like(first, second))
        if given != structure:
            raise TypeError("they must be nested alike")
        models = list(map(_common, firsts, seconds))
        for (_, scope), values in zip(branches, (firsts, seconds), strict=True):
            with trace.resume(scope):
                leaves = list(map(_as_type_of, models, values))
                blocks.append(trace.close(leaves))
    types = [(leaf._kind, leaf._shape) for leaf in leaves]
    results = trace.record_with(op_of("if"), [holds], types, tuple(blocks))
    result: State = trees.rebuild(structure, iter(results))
    return result


class _Loop(NamedTuple):
    structure: Any
    starts: list[Tensor]
    body: Block

    def record(self, trace: Trace, name: str, bounds: list[Tensor], *test: Block) -> Any:
        types = [(start._kind, start._shape) for start in self.starts]
        ends = trace.record_with(op_of(name), [*bounds, *self.starts], types, (*test, self.body))
        return trees.rebuild(self.structure, iter(ends))


def _record_body(
    trace: Trace,
    name: str,
    init: Any,
    counts: Sequence[Tensor],
    body: _Step,
    may_peel: bool,
    kept: Set[int] = frozenset(),
) -> _Loop | None:
    """None if the first step must be recorded apart, as later types would change its state.

    `kept` has the ids of the state's tensors that the body writes in place. It gets those very
    tensors, and the trace carries them.
    """
    with Blame(f"{name}: argument 'init'"):
        structure, leaves = _flatten(trace, init, kept)
        if not leaves and not kept:
            raise TypeError("the state has no tensor or number")
    starts = [_as_type_of(leaf, leaf) for leaf in leaves]
    while True:
        with trace.region([*counts, *starts]) as arguments:
            state = trees.rebuild(structure, iter(arguments[len(counts) :]))
            returned = trees.ordered_like(init, body(*arguments[: len(counts)], state))
            with Blame(f"{name}: the result of 'body'"):
                given, nexts = _flatten(trace, returned, kept)
                if given != structure:
                    raise TypeError(IN_ONE_PLACE if kept else "it must be nested as 'init' is")
                pairs = list(zip(starts, nexts, strict=True))
                keeps, replaces = find_writes(trace, init, leaves, arguments[len(counts) :], nexts)
                if not keeps and not any(_gives_way(*pair) for pair in pairs):
                    block = trace.close([_as_type_of(*pair) for pair in pairs])
                    changes = any(start.format != following.format for start, following in pairs)
                    changes = changes or replaces or any(map(_is_rounded, leaves, starts))
                    return None if changes and may_peel else _Loop(structure, starts, block)
        if keeps:
            return _record_body(trace, name, init, counts, body, may_peel, kept | keeps)
        starts = [
            _as_type_of(_common(*pair), pair[0]) if _gives_way(*pair) else pair[0] for pair in pairs
        ]


def _is_rounded(given: Tensor, start: Tensor) -> bool:
    """Whether one of Python's numbers has lost digits in the type that it took."""
    if type(given) is not Tensor or given._device is not None or start._kind.is_whole:
        return False
    if start._kind.element == Element.BF16:
        return given._handle not in (0, 1)
    with np.errstate(over="ignore"):
        return bool(np.array(given._handle, start.dtype).item() != given._handle)


def _is_leaf(value: object) -> bool:
    """A tensor of SciPy's older class stays as it is, since a program could not keep its class."""
    if isinstance(value, Tensor):
        return not value._is_matrix
    return type(value) in NUMBER_KINDS or is_array(value)


def _operand(trace: Trace, value: Any) -> Tensor:
    if isinstance(value, Tensor):
        return value
    return number(value) if type(value) in NUMBER_KINDS else snapshot(trace, value)


def _flatten(trace: Trace, state: Any, kept: Set[int] = frozenset()) -> tuple[Any, list[Tensor]]:
    leaves: list[Any] = []
    structure = trees.flatten(state, lambda leaf: id(leaf) not in kept and _is_leaf(leaf), leaves)
    return structure, [_operand(trace, leaf) for leaf in leaves]


def _scalar(trace: Trace, value: object, element: Element, adapts: bool = False) -> Tensor:
    scalar = _operand(trace, value)
    if scalar.shape:
        raise TypeError(f"expected one number, but got the shape {scalar.shape}")
    return as_number(scalar, element, adapts)


def _family(value: Tensor) -> int:
    """Booleans, integers, real and complex numbers, in that order."""
    return {"b": 0, "i": 1, "u": 1, "c": 3}.get(value.dtype.kind, 2)


def _gives_way(one: Tensor, other: Tensor) -> bool:
    """Whether `one` stands for a Python number, which can take the other scalar's type."""
    if not one._kind.adapts or other.shape:
        return False
    return _family(other) > _family(one) - (not other._kind.adapts)


def _common(one: Tensor, other: Tensor) -> Tensor:
    """That of the two whose type can hold both."""
    return (
        other if _gives_way(one, other) or (one._kind.is_sparse and other.format == DENSE) else one
    )


def _as_type_of(model: Tensor, value: Tensor) -> Tensor:
    """Scalars are carried as plain numbers."""
    kind = model._kind
    adapts = (value._kind.adapts or kind.adapts) and _family(value) <= _family(model)
    if value.shape != model.shape or not (adapts or value._kind.element == kind.element):
        raise TypeError(f"{value._type} cannot take the place of {model._type}")
    return (
        convert(value, model.format) if value.shape else as_number(value, kind.element, kind.adapts)
    )
