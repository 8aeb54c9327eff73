"""Spargo's products for PyTorch, with gradients, on PyTorch's current stream."""

from ._linear import Linear24
from ._products import sddmm, spmm

__all__ = ["Linear24", "sddmm", "spmm"]
