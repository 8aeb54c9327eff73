"""The layers that sum their neighbours' features."""

from typing import Any

import torch
from torch_geometric import nn
from torch_geometric.nn.conv.gcn_conv import gcn_norm

from ..torch._kept import is_eager
from ..torch._products import aggregate
from ._passing import Passing, Size, derived, graph_of

_REDUCTIONS = {
    nn.SumAggregation: "sum",
    nn.MeanAggregation: "mean",
    nn.MinAggregation: "min",
    nn.MaxAggregation: "max",
}


class _Summing(Passing):
    def propagate(self, edge_index: Any, size: Size = None, **given: Any) -> Any:
        x, weights = given["x"], given.get("edge_weight")
        sources, targets = x if isinstance(x, tuple | list) else (x, None)
        reduce, dim = _REDUCTIONS.get(type(self.aggr_module)), self.node_dim
        is_fast = (
            reduce is not None
            and self.is_plain(edge_index, sources)
            and dim in (-2, sources.dim() - 2)
        )
        if is_fast and weights is not None:
            is_fast = weights.shape == edge_index.shape[1:] and (
                weights.dtype == sources.dtype or torch.is_autocast_enabled(sources.device.type)
            )
        graph = graph_of(edge_index, size, sources, targets, dim) if is_fast else None
        if graph is None or reduce is None:
            return nn.MessagePassing.propagate(self, edge_index, size, **given)
        if sources.dim() == 2:
            return aggregate(graph, weights, sources, reduce)
        return (
            aggregate(graph, weights, sources.movedim(dim, 0), reduce).movedim(0, dim).contiguous()
        )


class GCNConv(_Summing, nn.GCNConv):
    """PyG's `GCNConv`. The normalised graph is kept for as long as `edge_index` is the same."""

    def forward(self, x: Any, edge_index: Any, edge_weight: torch.Tensor | None = None) -> Any:
        if not (
            is_eager()
            and self.normalize
            and edge_weight is None
            and isinstance(x, torch.Tensor)
            and self.is_plain(edge_index)
        ):
            return super().forward(x, edge_index, edge_weight)
        normalised = self._cached_edge_index
        if normalised is None:
            options = x.size(self.node_dim), self.improved, self.add_self_loops, self.flow, x.dtype
            normalised = derived(
                edge_index, ("gcn", options), lambda edges: gcn_norm(edges, None, *options)
            )
            self._cached_edge_index = normalised if self.cached else None
        return nn.GCNConv.forward(self.without(normalize=False), x, *normalised)


class SAGEConv(_Summing, nn.SAGEConv):
    """PyG's `SAGEConv`."""


class GINConv(_Summing, nn.GINConv):
    """PyG's `GINConv`."""
