"""The ops that functions are written with: a tree over elements, or an op of the runtime."""

from collections.abc import Hashable, Iterable

from .._core.source import Op, op_of

Term = tuple[Hashable, ...]
"""A function's name and the terms that it takes, or what `at` or `literal` gives."""


def at(operand: int, indices: Iterable[int | str]) -> Term:
    """An operand's element. Of one of Python's integers, it is the index, which has that size."""
    return ("at", operand, *indices)


def literal(value: float) -> Term:
    """Each value needs a program of its own, so this is for the few that the compiler must see."""
    return (type(value).__name__, value)


def compute(
    term: Term,
    indices: Iterable[int | str],
    combiner: str = "add",
    into_last: bool = False,
    over_stored: bool = False,
) -> Op:
    """Combines the term over the indices that the result lacks.

    With `into_last`, one more operand gives the result its type and its memory. With
    `over_stored`, there is a term only where all sparse operands store an entry.
    """
    return op_of("compute", term, tuple(indices), combiner, into_last, over_stored)


def runtime_op(
    name: str,
    operands: Iterable[str],
    format: str | None = None,
    **attributes: tuple[Hashable, ...],
) -> Op:
    """An op of the dialect, with the names of its operands and perhaps its first result's format.

    An attribute has a type and a value. The types are "i32" and "i64", also of tuples; "f32" and
    "f64"; and "unit", which has no value.
    """
    typed = tuple([(key, *value) for key, value in attributes.items()])
    return op_of("runtime", name, tuple(operands), typed, format or "")
