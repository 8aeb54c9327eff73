"""PyG's own layers, with Spargo's message passing. The manual is docs/pytorch.md."""

from ._attention import GATConv, GATv2Conv, TransformerConv
from ._sums import GCNConv, GINConv, SAGEConv

__all__ = ["GATConv", "GATv2Conv", "GCNConv", "GINConv", "SAGEConv", "TransformerConv"]
