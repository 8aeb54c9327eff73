"""The layers that sum their neighbours' features."""

from typing import Any

import torch
from torch_geometric import nn
from torch_geometric.nn.conv.gcn_conv import gcn_norm

from ..torch._kept import is_capturing, is_eager
from ..torch._products import aggregate
from ._passing import Passing, Size, derived, graph_of

_REDUCTIONS = {
    nn.SumAggregation: "sum",
    nn.MeanAggregation: "mean",
    nn.MinAggregation: "min",
    nn.MaxAggregation: "max",
}
_MOST_GATHERED_BYTES = 1 << 26
"""A GPU writes and adds up this many bytes of messages in the time that grouping edges takes."""


def _is_small(edge_index: torch.Tensor, x: torch.Tensor, reduce: str | None) -> bool:
    """Whether the host's work decides the time. Half-width types need Spargo's wider sums."""
    return (
        x.is_cuda
        and x.dim() == 2
        and reduce in ("sum", "mean")
        and x.element_size() >= 4
        and is_eager()
        and not torch.is_autocast_enabled("cuda")
        and edge_index.shape[1] * x.shape[1] * x.element_size() <= _MOST_GATHERED_BYTES
    )


def _gather_and_add(
    edge_index: torch.Tensor, weights: torch.Tensor | None, x: torch.Tensor, rows: int, mean: bool
) -> torch.Tensor:
    sources, targets = edge_index.unbind()
    messages = x.index_select(0, sources)
    if weights is not None:
        messages = messages * weights.unsqueeze(1)
    places = targets.long().unsqueeze(1)
    sums = x.new_zeros(rows, x.shape[1]).scatter_add_(0, places.expand_as(messages), messages)
    if not mean:
        return sums
    counts = x.new_zeros(rows, 1).scatter_add_(0, places, x.new_ones(places.shape))
    return sums / counts.clamp_(min=1)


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
        if is_fast and size is None and _is_small(edge_index, sources, reduce):
            rows = (sources if targets is None else targets).shape[0]
            return _gather_and_add(edge_index, weights, sources, rows, reduce == "mean")
        graph = graph_of(edge_index, size, sources, targets, dim) if is_fast else None
        if graph is None or reduce is None:
            return nn.MessagePassing.propagate(self, edge_index, size, **self.for_pyg(given))
        if sources.dim() == 2:
            return aggregate(graph, weights, sources, reduce)
        return (
            aggregate(graph, weights, sources.movedim(dim, 0), reduce).movedim(0, dim).contiguous()
        )


class GCNConv(_Summing, nn.GCNConv):
    """PyG's `GCNConv`. The normalised graph is kept for as long as `edge_index` is the same."""

    _cached_edge_index: Any

    def forward(self, x: Any, edge_index: Any, edge_weight: torch.Tensor | None = None) -> Any:
        if not (
            is_eager()
            and self.normalize
            and edge_weight is None
            and isinstance(x, torch.Tensor)
            and self.is_plain(edge_index)
            # Without self loops PyG's normalisation can be captured, and follows new edges.
            and (self.add_self_loops or not is_capturing(edge_index.device))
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
