"""Spargo's products for PyTorch, with gradients, on PyTorch's current stream."""

from ._attention import attention
from ._graph import Graph
from ._linear import Linear24, convert_to_2to4
from ._products import edge_dot, edge_softmax, sddmm, spmm

__all__ = [
    "Graph",
    "Linear24",
    "attention",
    "convert_to_2to4",
    "edge_dot",
    "edge_softmax",
    "sddmm",
    "spmm",
]
