"""Tensors whose rows are split among processes, or ranks. The manual is docs/distributed.md."""

from ._tensors import from_entries, from_rows, gather, local, own_rows, read, write
from ._world import Traffic, init, rank, size, traffic

__all__ = [
    "Traffic",
    "from_entries",
    "from_rows",
    "gather",
    "init",
    "local",
    "own_rows",
    "rank",
    "read",
    "size",
    "traffic",
    "write",
]
