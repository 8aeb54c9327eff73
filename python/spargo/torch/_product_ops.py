"""The products as operators. Their derivatives are products again, to any order.

A gate (the last three arguments) makes them the derivatives of a minimum or a maximum: it is that
one's features, result and values, and admits the terms that attained it.
"""

from collections.abc import Sequence
from typing import Any

import torch

from ._edges import Edges
from ._launch import ELEMENTS
from ._operator import Gradients, Operator, register

_EDGES = "Tensor edges, SymInt rows, SymInt columns"
_GATE = "Tensor? gate_x, Tensor? gate_result, Tensor? gate_values"
NO_GATE = (None, None, None)

Maybe = torch.Tensor | None


def _present(gate: Sequence[Maybe]) -> list[torch.Tensor]:
    return [part for part in gate if part is not None]


def _check(x: torch.Tensor, nodes: int) -> None:
    if x.dtype not in ELEMENTS or x.shape[:1] != (nodes,):
        raise ValueError(
            f"expected floating-point features of {nodes} nodes, but got {tuple(x.shape)} of "
            f"{x.dtype}"
        )


def _conj(x: Maybe) -> Maybe:
    return None if x is None else x.conj()


def total(terms: Sequence[Any]) -> torch.Tensor:
    """Of those that are not None."""
    first, *others = _present(terms)
    return sum(others, first)


def along_nodes(numbers: torch.Tensor, like: torch.Tensor) -> torch.Tensor:
    return numbers.reshape(numbers.shape[0], *[1] * (like.dim() - 1))


def degrees(graph: Sequence[Any]) -> torch.Tensor:
    """How many edges each row has, or 1 for none, in f64."""
    ones = graph[0].new_ones(graph[2], dtype=torch.float64)
    counts: torch.Tensor = spmm(*graph, None, ones, False, False, *NO_GATE)
    return counts.clamp(min=1)


def divided(x: torch.Tensor, counts: torch.Tensor) -> torch.Tensor:
    """A count may be too large for a half-width type."""
    return (x / counts.to(torch.promote_types(x.dtype, torch.float32))).to(x.dtype)


class Spmm(Operator):
    """`values` are edges, or edges x heads. A `mean` has neither values nor a transpose."""

    schema = (
        f"spmm({_EDGES}, Tensor? values, Tensor x, bool transposed, bool mean, {_GATE}) -> Tensor"
    )
    differentiable, cast = (3, 4), (4,)

    @staticmethod
    def run(
        index: torch.Tensor,
        rows: int,
        columns: int,
        values: Maybe,
        x: torch.Tensor,
        transposed: bool,
        mean: bool,
        *gate: Maybe,
    ) -> torch.Tensor:
        _check(x, rows if transposed else columns)
        if mean and (transposed or values is not None):
            raise ValueError("spargo::spmm takes a mean with neither values nor a transpose")
        return Edges(index, rows, columns).sum(
            values, x, transposed, "mean" if mean else "sum", _present(gate)
        )

    @staticmethod
    def fake(
        index: torch.Tensor,
        rows: int,
        columns: int,
        values: Maybe,
        x: torch.Tensor,
        transposed: bool,
        *_: object,
    ) -> torch.Tensor:
        return x.new_empty(columns if transposed else rows, *x.shape[1:])

    @staticmethod
    def needed(arguments: Sequence[Any], wanted: Sequence[bool]) -> Sequence[Any]:
        return arguments if wanted[3] else (*arguments[:4], None, *arguments[5:])

    @staticmethod
    def backward(saved: Sequence[Any], wanted: Sequence[bool], gradient: torch.Tensor) -> Gradients:
        graph, (values, x, transposed, mean, *gate) = saved[:3], saved[3:]
        if mean:
            gradient = divided(gradient, along_nodes(degrees(graph), gradient))
        found: Gradients = {}
        if wanted[3]:
            pair = (x.conj(), gradient) if transposed else (gradient, x.conj())
            found[3] = sddmm(*graph, *pair, values.dim() == 2, *gate).to(values.dtype)
        if wanted[4]:
            found[4] = spmm(*graph, _conj(values), gradient, not transposed, False, *gate)
        return found

    @staticmethod
    def tangent(saved: Sequence[Any], tangents: Sequence[Any]) -> torch.Tensor:
        graph, (values, x, *rest), (of_values, of_x) = saved[:3], saved[3:], tangents[3:5]
        return total(
            [
                None if of_values is None else spmm(*graph, of_values, x, *rest),
                None if of_x is None else spmm(*graph, values, of_x, *rest),
            ]
        )

    @staticmethod
    def batched(op: Any, size: int, dims: Sequence[int | None], arguments: Sequence[Any]) -> Any:
        """A batch of features alone is one product with more columns."""
        if _present(arguments[7:]) or any(dim is not None for dim in dims[:4]):
            return Operator.batched(op, size, dims, arguments)
        result = op(*arguments[:4], arguments[4].movedim(dims[4], -1), *arguments[5:])
        return result, result.dim() - 1


class Sddmm(Operator):
    """For each edge, and with `heads` for each head, `a` at its row times `b` at its column."""

    schema = f"sddmm({_EDGES}, Tensor a, Tensor b, bool heads, {_GATE}) -> Tensor"
    differentiable = cast = (3, 4)

    @staticmethod
    def run(
        index: torch.Tensor,
        rows: int,
        columns: int,
        a: torch.Tensor,
        b: torch.Tensor,
        heads: bool,
        *gate: Maybe,
    ) -> torch.Tensor:
        _check(a, rows)
        _check(b, columns)
        return Edges(index, rows, columns).dots(a, b, heads, _present(gate))

    @staticmethod
    def fake(
        index: torch.Tensor,
        rows: int,
        columns: int,
        a: torch.Tensor,
        b: torch.Tensor,
        heads: bool,
        *_: object,
    ) -> torch.Tensor:
        return a.new_empty((index.shape[1], a.shape[1]) if heads else (index.shape[1],))

    @staticmethod
    def backward(saved: Sequence[Any], wanted: Sequence[bool], gradient: torch.Tensor) -> Gradients:
        graph, (a, b, _, *gate) = saved[:3], saved[3:]
        return {
            3: spmm(*graph, gradient, b.conj(), False, False, *gate) if wanted[3] else None,
            4: spmm(*graph, gradient, a.conj(), True, False, *gate) if wanted[4] else None,
        }

    @staticmethod
    def tangent(saved: Sequence[Any], tangents: Sequence[Any]) -> torch.Tensor:
        graph, (a, b, *rest), (of_a, of_b) = saved[:3], saved[3:], tangents[3:5]
        return total(
            [
                None if of_a is None else sddmm(*graph, of_a, b, *rest),
                None if of_b is None else sddmm(*graph, a, of_b, *rest),
            ]
        )


class Extreme(Operator):
    """A product with a minimum or a maximum for its sum. Equal terms share the derivative."""

    schema = f"extreme({_EDGES}, Tensor? values, Tensor x, bool largest) -> Tensor"
    differentiable, cast, keeps_results = (3, 4), (4,), True

    @staticmethod
    def run(
        index: torch.Tensor, rows: int, columns: int, values: Maybe, x: torch.Tensor, largest: bool
    ) -> torch.Tensor:
        _check(x, columns)
        return Edges(index, rows, columns).sum(values, x, False, "max" if largest else "min")

    @staticmethod
    def fake(
        index: torch.Tensor, rows: int, columns: int, values: Maybe, x: torch.Tensor, largest: bool
    ) -> torch.Tensor:
        return x.new_empty(rows, *x.shape[1:])

    @staticmethod
    def as_sum(saved: Sequence[Any]) -> tuple[Sequence[Any], torch.Tensor]:
        """The arguments of the gated product, and how many terms it has."""
        graph, (values, x, _, result) = saved[:3], saved[3:]
        gate = x.detach(), result.detach(), None if values is None else values.detach()
        ones = None if values is None else torch.ones_like(values)
        # Counted in full, a half-width type would overflow, so each term counts a little.
        unit = 2.0**-10 if x.dtype == torch.float16 else 1.0
        ties = spmm(*graph, ones, torch.full_like(x, unit), False, False, *gate)
        return (*graph, values, x, False, False, *gate), (
            ties.to(torch.promote_types(x.dtype, torch.float32)) / unit
        ).clamp(min=1)

    @staticmethod
    def backward(saved: Sequence[Any], wanted: Sequence[bool], gradient: torch.Tensor) -> Gradients:
        arguments, ties = Extreme.as_sum(saved)
        return Spmm.backward(arguments, wanted, divided(gradient, ties))

    @staticmethod
    def tangent(saved: Sequence[Any], tangents: Sequence[Any]) -> torch.Tensor:
        arguments, ties = Extreme.as_sum(saved)
        return divided(Spmm.tangent(arguments, tangents), ties)


spmm, sddmm, extreme = map(register, (Spmm, Sddmm, Extreme))
