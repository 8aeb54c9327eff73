"""Loops that become part of a traced program. Outside spargo.jit they are Python's."""

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple, TypeVar

from .._core import trees
from .._core.errors import Blame
from .._core.trace import Trace, Tracer, active, is_operand, names_of, spell, types_of
from .._core.types import Element

State = TypeVar("State")
_POLL = "func.func private @spargoPoll()"


def while_loop(
    condition: Callable[[State], Any], body: Callable[[State], State], init: State
) -> State:
    """Applies `body` to the state for as long as `condition` holds of it.

    The state is a tensor, a number, or tuples, lists and dicts of them. It keeps its types.
    """
    trace = active.trace
    if trace is None:
        while condition(init):
            init = body(init)
        return init

    loop = _trace_body(trace, "while_loop", init, body)
    with trace.scope() as test:
        tested = _like(trace, loop.starts)
        with Blame("while_loop: the result of 'condition'"):
            holds = _scalar(trace, condition(loop.state(tested)), Element.I1)
        trace.add(f"scf.condition({holds.name}) {names_of(tested)} : {types_of(tested)}")
    ends, types = _like(trace, loop.starts), types_of(loop.starts)
    arguments = ", ".join(f"{value.name}: {spell(value._type)}" for value in loop.arguments)
    header = (
        f"{names_of(ends)} = scf.while ({_pairs(tested, loop.starts)}) : ({types}) -> ({types})"
    )
    trace.add("\n".join([header + " {", *test, "} do {", f"^bb0({arguments}):", *loop.lines, "}"]))
    result: State = loop.state(ends)
    return result


def fori_loop(lower: Any, upper: Any, body: Callable[[Any, State], State], init: State) -> State:
    """Applies `body(i, state)` for each `i` in `range(lower, upper)`, and never waits."""
    trace = active.trace
    if trace is None:
        for step in range(lower, upper):
            init = body(step, init)
        return init

    bounds = []
    for name, bound in [("lower", lower), ("upper", upper), ("step", 1)]:
        with Blame(f"fori_loop: argument {name!r}"):
            if not trace.lift(bound)._type.element.is_whole:
                raise TypeError("expected an integer")
            bounds.append(_scalar(trace, bound, Element.I64))
    counters: list[Tracer] = []

    def counted(state: State) -> State:
        counters.append(trace.value(bounds[0]._type, adapts=True))
        return body(counters[-1], state)

    loop = _trace_body(trace, "fori_loop", init, counted)
    ends = _like(trace, loop.starts)
    header = (
        f"{names_of(ends)} = scf.for {counters[-1].name} = {bounds[0].name} to {bounds[1].name} "
        f"step {bounds[2].name} iter_args({_pairs(loop.arguments, loop.starts)}) "
        f"-> ({types_of(ends)}) : i64"
    )
    trace.add("\n".join([header + " {", *loop.lines, "}"]))
    result: State = loop.state(ends)
    return result


class _Loop(NamedTuple):
    structure: Hashable
    starts: list[Tracer]
    arguments: list[Tracer]
    lines: list[str]

    def state(self, values: list[Tracer]) -> Any:
        return trees.rebuild(self.structure, iter(values))


def _trace_body(trace: Trace, name: str, init: Any, body: Callable[[Any], Any]) -> _Loop:
    with Blame(f"{name}: argument 'init'"):
        structure, starts = _carried(trace, init)
        if not starts:
            raise TypeError("the state has no tensor or number")
    if _POLL not in trace.declarations:
        trace.declarations.append(_POLL)
    while True:
        with trace.scope() as lines:
            loop = _Loop(structure, starts, _like(trace, starts), lines)
            trace.add("func.call @spargoPoll() : () -> ()")
            returned = _ordered_like(init, body(loop.state(loop.arguments)))
            with Blame(f"{name}: the result of 'body'"):
                given, nexts = _carried(trace, returned)
                if given != structure:
                    raise TypeError("it must be nested as 'init' is")
                pairs = list(zip(starts, nexts, strict=True))
                if not any(_must_adapt(*pair) for pair in pairs):
                    nexts = [_as_type_of(trace, *pair) for pair in pairs]
                    trace.add(f"scf.yield {names_of(nexts)} : {types_of(nexts)}")
                    return loop
        # A Python number in the first state takes the type that the body gives it.
        starts = [_adapted(trace, *pair) if _must_adapt(*pair) else pair[0] for pair in pairs]


def _ordered_like(model: Any, state: Any) -> Any:
    """With the keys of its dicts in the model's order."""
    if isinstance(model, dict) and isinstance(state, dict) and model.keys() == state.keys():
        return {key: _ordered_like(value, state[key]) for key, value in model.items()}
    if type(model) in (tuple, list) and type(state) is type(model) and len(model) == len(state):
        return type(state)(map(_ordered_like, model, state))
    return state


def _carried(trace: Trace, state: Any) -> tuple[Hashable, list[Tracer]]:
    leaves: list[Any] = []
    structure = trees.flatten(state, is_operand, leaves)
    values = [trace.lift(leaf) for leaf in leaves]
    return structure, [value if value.shape else trace.number(value) for value in values]


def _must_adapt(start: Tracer, following: Tracer) -> bool:
    widens = following._type.element > start._type.element
    return start.adapts and not following.shape and (widens or not following.adapts)


def _adapted(trace: Trace, start: Tracer, following: Tracer) -> Tracer:
    if following._type.element.is_whole and not start._type.element.is_whole:
        return trace.number(start, start._type.element)
    adapted = trace.number(start, following._type.element)
    adapted.adapts = following.adapts
    return adapted


def _as_type_of(trace: Trace, start: Tracer, following: Tracer) -> Tracer:
    element = start._type.element
    if following.adapts and (following._type.element.is_whole or not element.is_whole):
        following = trace.number(following, element)
    if (following._type.element, following.shape) != (element, start.shape):
        raise TypeError(f"{following._type} cannot take the place of {start._type}")
    return following if following.format == start.format else trace.convert(following, start.format)


def _scalar(trace: Trace, value: object, element: Element) -> Tracer:
    lifted = trace.lift(value)
    if lifted.shape:
        raise TypeError(f"expected one number, but got the shape {lifted.shape}")
    return trace.number(lifted, element)


def _like(trace: Trace, values: list[Tracer]) -> list[Tracer]:
    return [trace.value(value._type, value.adapts) for value in values]


def _pairs(names: list[Tracer], values: list[Tracer]) -> str:
    return ", ".join(f"{n.name} = {v.name}" for n, v in zip(names, values, strict=True))
