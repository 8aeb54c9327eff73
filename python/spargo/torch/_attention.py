"""Attention over a graph's edges."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch

from . import _product_ops as ops
from ._edges import Edges
from ._graph import Matrix, listed
from ._operator import Gradients, Operator, register
from ._product_ops import NO_GATE, Maybe, total
from ._products import at_edges, check_dense, check_dtypes, row_sums, softmax

_WIDEST_FUSED_HEAD = 256
_ARGUMENTS = (
    "Tensor edges, Tensor q, Tensor k, Tensor v, Tensor? vector, Tensor? factors, float number, "
    "bool additive"
)


class Steps(NamedTuple):
    """The arguments of edge_attention (dialect/edge_ops.td), and that op in separate steps.

    These can be differentiated again. For GATv2 they need a tensor of edges x features.
    """

    edges: torch.Tensor
    q: torch.Tensor
    k: torch.Tensor
    v: torch.Tensor
    vector: Maybe
    factors: Maybe
    number: float
    additive: bool

    @property
    def graph(self) -> tuple[torch.Tensor, int, int]:
        return self.edges, self.q.shape[0], self.k.shape[0]

    def dots(self, a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
        products: torch.Tensor = ops.sddmm(*self.graph, a, b, True, *NO_GATE)
        return products

    def sum(self, weights: torch.Tensor, x: torch.Tensor, transposed: bool = False) -> torch.Tensor:
        sums: torch.Tensor = ops.spmm(*self.graph, weights, x, transposed, False, *NO_GATE)
        return sums

    def pairs(self, q: torch.Tensor, k: torch.Tensor) -> torch.Tensor:
        return q.index_select(0, self.edges[1]) + k.index_select(0, self.edges[0])

    def slopes(self) -> torch.Tensor:
        pairs = self.pairs(self.q, self.k)
        return torch.full_like(pairs, self.number).masked_fill(pairs > 0, 1)

    def weighed(self, features: torch.Tensor) -> torch.Tensor:
        return features if self.vector is None else features * self.vector

    def kept(self, weights: torch.Tensor) -> torch.Tensor:
        return weights if self.factors is None else weights * self.factors

    def weights(self) -> torch.Tensor:
        if not self.additive:
            return softmax(self.graph, self.dots(self.q, self.k) * self.number)
        active = torch.nn.functional.leaky_relu(self.pairs(self.q, self.k), self.number)
        return softmax(self.graph, self.weighed(active).sum(2))

    def through_softmax(self, weights: torch.Tensor, change: torch.Tensor) -> torch.Tensor:
        """The softmax's derivative is symmetric, so this serves both directions."""
        return weights * (change - at_edges(self.graph, row_sums(self.graph, weights * change)))

    def gradients(self, gradient: torch.Tensor) -> Gradients:
        weights = self.weights()
        of_scores = self.through_softmax(weights, self.kept(self.dots(gradient, self.v)))
        found: Gradients = {3: self.sum(self.kept(weights), gradient, True)}
        if not self.additive:
            of_dots = of_scores * self.number
            return {**found, 1: self.sum(of_dots, self.k), 2: self.sum(of_dots, self.q, True)}
        of_pairs = of_scores.unsqueeze(2) * self.slopes()
        of_q = torch.zeros_like(self.q).index_add(0, self.edges[1], of_pairs)
        of_k = torch.zeros_like(self.k).index_add(0, self.edges[0], of_pairs)
        return {**found, **self.with_vector(of_q, of_k)}

    def with_vector(self, of_q: torch.Tensor, of_k: torch.Tensor) -> Gradients:
        """From gradients without the factor `vector`. A leaky relu is slope times input."""
        if self.vector is None:
            return {1: of_q, 2: of_k}
        of_vector = (of_q * self.q).sum(0, keepdim=True) + (of_k * self.k).sum(0, keepdim=True)
        return {1: of_q * self.vector, 2: of_k * self.vector, 4: of_vector}

    def tangent(self, tangents: Sequence[Maybe]) -> torch.Tensor:
        of_q, of_k, of_v = (
            torch.zeros_like(x) if t is None else t
            for x, t in zip(self[1:4], tangents[1:4], strict=True)
        )
        if self.additive:
            of_vector = None if tangents[4] is None else tangents[4] * self.pairs(self.q, self.k)
            of_scores = (
                total([self.weighed(self.pairs(of_q, of_k)), of_vector]) * self.slopes()
            ).sum(2)
        else:
            of_scores = (self.dots(of_q, self.k) + self.dots(self.q, of_k)) * self.number
        weights = self.weights()
        of_weights = self.through_softmax(weights, of_scores)
        return self.sum(self.kept(of_weights), self.v) + self.sum(self.kept(weights), of_v)

    def launch(self, name: str, outs: dict[str, torch.Tensor], **more: torch.Tensor) -> None:
        edges = Edges(*self.graph)
        names = "queries", "keys", "values", "vector", "factors", "number"
        operands = [("edges", edges.grouped()), *zip(names, self[1:7], strict=True), *more.items()]
        if more:
            operands.append(("reversed_edges", edges.grouped(transposed=True)))
        edges.call(name, operands, outs, additive=self.additive)


class Attention(Operator):
    schema = f"attention({_ARGUMENTS}) -> (Tensor, Tensor)"
    differentiable, cast, keeps_results = (1, 2, 3, 4), (1, 2, 3, 4, 5), True

    @staticmethod
    def run(*arguments: Any) -> tuple[torch.Tensor, torch.Tensor]:
        out, log_sums = Attention.fake(*arguments)
        Steps(*arguments).launch("edge_attention", {"out": out, "log_sums": log_sums})
        return out, log_sums

    @staticmethod
    def fake(
        edges: torch.Tensor, q: torch.Tensor, k: torch.Tensor, v: torch.Tensor, *_: object
    ) -> tuple[torch.Tensor, torch.Tensor]:
        wide = torch.promote_types(v.dtype, torch.float32)
        return v.new_empty(q.shape[0], *v.shape[1:]), v.new_empty(q.shape[:2], dtype=wide)

    @staticmethod
    def backward(saved: Sequence[Any], wanted: Sequence[bool], gradient: torch.Tensor) -> Gradients:
        steps = Steps(*saved[:-2])
        if torch.is_grad_enabled() or torch.autograd.forward_ad._current_level >= 0:
            return steps.gradients(gradient)
        of_q, of_k, of_v = fused_gradients(*saved, gradient)
        return {3: of_v, **steps.with_vector(of_q, of_k)}

    @staticmethod
    def tangent(saved: Sequence[Any], tangents: Sequence[Any]) -> torch.Tensor:
        return Steps(*saved[:-2]).tangent(tangents)


class AttentionGradients(Operator):
    schema = (
        f"attention_gradients({_ARGUMENTS}, Tensor out, Tensor log_sums, Tensor gradient) -> "
        "(Tensor, Tensor, Tensor)"
    )

    @staticmethod
    def run(*arguments: Any) -> tuple[torch.Tensor, ...]:
        found = AttentionGradients.fake(*arguments)
        outs = dict(zip(("of_queries", "of_keys", "of_values"), found, strict=True))
        out, log_sums, gradient = arguments[-3:]
        Steps(*arguments[:-3]).launch(
            "edge_attention_gradient", outs, out=out, log_sums=log_sums, gradient=gradient
        )
        return found

    @staticmethod
    def fake(*arguments: Any) -> tuple[torch.Tensor, ...]:
        return tuple(x.new_empty(x.shape) for x in arguments[1:4])


fused, fused_gradients = register(Attention), register(AttentionGradients)


def attend(steps: Steps, dropout: float) -> torch.Tensor:
    """Its own `factors` make way for those of the dropout."""
    if dropout > 0:
        ones = steps.v.new_ones(steps.edges.shape[1], steps.v.shape[1])
        steps = steps._replace(factors=torch.nn.functional.dropout(ones, dropout))
    if max(steps.k.shape[2], steps.v.shape[2]) > _WIDEST_FUSED_HEAD:
        return steps.sum(steps.kept(steps.weights()), steps.v)
    out: torch.Tensor = fused(*steps)[0]
    return out


def attention(
    graph: Matrix,
    q: torch.Tensor,
    k: torch.Tensor,
    v: torch.Tensor,
    *,
    score: str = "dot",
    scale: float | None = None,
    vector: torch.Tensor | None = None,
    negative_slope: float = 0.2,
    dropout: float = 0.0,
) -> torch.Tensor:
    """For each target, its sources' `v` weighted by the softmax of its edges' scores.

    `q` belongs to the targets, and `k` and `v` to the sources. Each is nodes x heads x features, or
    nodes x features. A target without edges gives zero. An edge's `score` is one of:

    - "dot": `scale * q . k`. By default the scale is one over the root of the number of features.
    - "gat": `leaky_relu(q + k)`. Here `q` and `k` have no dimension of features.
    - "gatv2": `vector . leaky_relu(q + k)`. The vector is heads x features, or features.

    `dropout` is the share of weights that are dropped. Pass 0 outside training.
    """
    edges, _ = listed("attention: argument 'graph'", graph, False)
    if score not in ("dot", "gat", "gatv2"):
        raise ValueError(
            f"attention: argument 'score' must be 'dot', 'gat' or 'gatv2', not {score!r}"
        )
    if (vector is not None) != (score == "gatv2") or (scale is not None and score != "dot"):
        raise TypeError(
            "attention: the score 'gatv2' needs `vector` and no other takes it; only 'dot' takes "
            "`scale`"
        )
    if not 0 <= dropout <= 1:
        raise ValueError(f"attention: argument 'dropout' must be from 0 to 1, not {dropout}")
    for name, tensor, nodes in ("v", v, edges[2]), ("q", q, edges[1]), ("k", k, edges[2]):
        check_dense(f"attention: argument {name!r}", tensor, edges, nodes)
        check_dtypes("attention", name, tensor.dtype, "v", v)
    if score == "gat":
        q, k = q.unsqueeze(-1), k.unsqueeze(-1)
    if (
        v.dim() not in (2, 3)
        or v.is_complex()
        or q.shape[1:] != k.shape[1:]
        or k.shape[:-1] != v.shape[:-1]
    ):
        raise ValueError(
            "attention: 'q', 'k' and 'v' must be real, with the same heads, and 'q' and 'k' with "
            "the same features"
        )
    has_heads = v.dim() == 3
    if not has_heads:
        q, k, v = q.unsqueeze(1), k.unsqueeze(1), v.unsqueeze(1)
    if vector is not None:
        check_dense("attention: argument 'vector'", vector, edges)
        check_dtypes("attention", "vector", vector.dtype, "v", v)
        vector = vector.expand(1, *k.shape[1:])
    if scale is None:
        scale = max(int(k.shape[2]), 1) ** -0.5
    number = scale if score == "dot" else negative_slope
    out = attend(Steps(edges[0], q, k, v, vector, None, float(number), score != "dot"), dropout)
    return out if has_heads else out.squeeze(1)
