"""The layers that attend to their neighbours."""

import math
from typing import Any, NamedTuple

import torch
from torch_geometric import nn
from torch_geometric.utils import add_self_loops, remove_self_loops

from ..torch._attention import Steps, attend
from ..torch._kept import is_eager
from ..torch._products import aggregate
from ._passing import Passing, Size, derived, graph_of


class _Scores(NamedTuple):
    """Goes from `edge_updater` to `propagate` in place of the weights, which are never stored."""

    graph: tuple[torch.Tensor, int, int]
    q: torch.Tensor
    k: torch.Tensor
    vector: torch.Tensor | None


class _Attending(Passing):
    _returns_weights = False

    def sums(self, edge_index: Any, x: torch.Tensor) -> bool:
        return self.is_plain(edge_index, x) and type(self.aggr_module) is nn.SumAggregation

    def fuses(self, edge_index: Any, x: torch.Tensor, edge_attr: object) -> bool:
        return self.sums(edge_index, x) and edge_attr is None and not self._returns_weights

    def attend(
        self, scores: _Scores, v: torch.Tensor, number: float, additive: bool
    ) -> torch.Tensor:
        steps = Steps(
            scores.graph[0], scores.q, scores.k, v, scores.vector, None, float(number), additive
        )
        return attend(steps, self.dropout if self.training else 0)


class _Additive(_Attending):
    def prepared(
        self, x: Any, edge_index: Any, edge_attr: object, size: Size, returns_weights: object
    ) -> tuple[Any, Any]:
        """The layer to run and its edges, with self loops that are kept from call to call."""
        if returns_weights is not None:
            return self.without(_returns_weights=True), edge_index
        if not (
            is_eager() and self.add_self_loops and edge_attr is None and self.is_plain(edge_index)
        ):
            return self, edge_index
        parts = [x] if isinstance(x, torch.Tensor) else x
        counts: Any = size or [len(part) for part in parts if part is not None]
        nodes = min(counts)
        looped, _ = derived(
            edge_index,
            ("loops", nodes),
            lambda edges: add_self_loops(remove_self_loops(edges)[0], num_nodes=nodes),
        )
        return self.without(add_self_loops=False), looped

    def propagate(self, edge_index: Any, size: Size = None, **given: Any) -> Any:
        (sources, targets), alpha = given["x"], given["alpha"]
        if isinstance(alpha, _Scores):
            return self.attend(alpha, sources, self.negative_slope, True)
        graph = (
            graph_of(edge_index, size, sources, targets) if self.sums(edge_index, sources) else None
        )
        if graph is None:
            return nn.MessagePassing.propagate(self, edge_index, size, **self.for_pyg(given))
        return aggregate(graph, alpha, sources, "sum")


class GATConv(_Additive, nn.GATConv):
    """PyG's `GATConv`."""

    def forward(
        self,
        x: Any,
        edge_index: Any,
        edge_attr: Any = None,
        size: Size = None,
        return_attention_weights: bool | None = None,
    ) -> Any:
        layer, edges = self.prepared(x, edge_index, edge_attr, size, return_attention_weights)
        return nn.GATConv.forward(layer, x, edges, edge_attr, size, return_attention_weights)

    def edge_updater(self, edge_index: Any, size: Size = None, **given: Any) -> Any:
        of_sources, of_targets = given["alpha"]
        edge_attr = None if self.lin_edge is None else given["edge_attr"]
        graph = (
            graph_of(edge_index, size, of_sources, of_targets)
            if self.fuses(edge_index, of_sources, edge_attr)
            else None
        )
        if graph is None:
            return nn.MessagePassing.edge_updater(self, edge_index, size, **self.for_pyg(given))
        if of_targets is None:
            of_targets = of_sources.new_zeros(graph[1], self.heads)
        return _Scores(graph, of_targets.unsqueeze(2), of_sources.unsqueeze(2), None)


class GATv2Conv(_Additive, nn.GATv2Conv):
    """PyG's `GATv2Conv`."""

    def forward(
        self,
        x: Any,
        edge_index: Any,
        edge_attr: Any = None,
        return_attention_weights: bool | None = None,
    ) -> Any:
        layer, edges = self.prepared(x, edge_index, edge_attr, None, return_attention_weights)
        return nn.GATv2Conv.forward(layer, x, edges, edge_attr, return_attention_weights)

    def edge_updater(self, edge_index: Any, size: Size = None, **given: Any) -> Any:
        sources, targets = given["x"]
        graph = (
            graph_of(edge_index, size, sources, targets)
            if self.fuses(edge_index, sources, given["edge_attr"])
            else None
        )
        if graph is None:
            return nn.MessagePassing.edge_updater(self, edge_index, size, **self.for_pyg(given))
        return _Scores(graph, targets, sources, self.att)


class TransformerConv(_Attending, nn.TransformerConv):
    """PyG's `TransformerConv`."""

    def forward(
        self,
        x: Any,
        edge_index: Any,
        edge_attr: Any = None,
        return_attention_weights: bool | None = None,
    ) -> Any:
        layer = self if return_attention_weights is None else self.without(_returns_weights=True)
        return nn.TransformerConv.forward(layer, x, edge_index, edge_attr, return_attention_weights)

    def propagate(self, edge_index: Any, size: Size = None, **given: Any) -> Any:
        q, k, v = given["query"], given["key"], given["value"]
        is_fast = self.lin_edge is None and self.fuses(edge_index, v, given["edge_attr"])
        graph = graph_of(edge_index, size, k, q) if is_fast else None
        if graph is None:
            return nn.MessagePassing.propagate(self, edge_index, size, **self.for_pyg(given))
        return self.attend(_Scores(graph, q, k, None), v, 1 / math.sqrt(self.out_channels), False)
