"""The half of multigrid's set-up that new values leave alone: who goes with whom."""

from typing import NamedTuple

import numpy as np

from ..._core.jit import jit
from ..._core.tensor import Tensor
from ..._ops import structure
from ..._ops.creation import arange
from ..._ops.elementwise import sqrt, where
from ..._ops.joining import stack
from ..._ops.reductions import max_
from ..._ops.searching import flatnonzero
from ..._ops.shapes import ones, zeros_like
from ._arguments import Dtype, conj, real
from ._triangular import label

_NEGLIGIBLE = 1e-6
"""A coupling so weak beside the diagonal joins nothing, though it be the strongest of its row."""


class Aggregation(NamedTuple):
    strong: Tensor | None
    """True at the entries that prolongation follows. None if it follows all."""
    tentative: Tensor
    """It has orthonormal columns, and gives the near-null space from `coarse_vectors`."""
    coarse_vectors: Tensor


@jit
def _strong_entries(A: Tensor, theta: float) -> Tensor:
    """The diagonal, and the couplings that are near the strongest of their row or column."""
    diagonal, places = abs(A.diagonal()), arange(A.shape[0], device=A.device)
    scale = where(diagonal > 0, 1 / sqrt(diagonal), 0)
    sizes = abs(A) * scale[:, None] * scale
    strongest = max_(sizes * (places[:, None] != places), 1)
    root = sqrt(where(strongest > _NEGLIGIBLE, strongest, _NEGLIGIBLE / theta if theta else 1))
    return sizes * (1 / root)[:, None] * (1 / root) > theta


def _membership(rows: Tensor, groups: Tensor, shape: tuple[int, int], dtype: Dtype) -> Tensor:
    values = ones(rows.shape[0], dtype, device=rows.device)
    return structure.from_entries([rows, groups], values, shape, "csr")


def _orthonormalise(members: Tensor, vectors: Tensor) -> tuple[list[Tensor], Tensor]:
    """A QR factorisation of each aggregate's rows, all at once. Returns Q's columns, and the Rs."""
    least = 100 * float(np.finfo(vectors.dtype).eps)
    columns: list[Tensor] = []
    triangles = []
    for j in range(vectors.shape[1]):
        w = vectors[:, j]
        length = before = sqrt(members.T @ real(conj(w) * w))
        shares = [zeros_like(before, vectors.dtype)] * vectors.shape[1]
        for i, q in 2 * list(enumerate(columns)):
            share = members.T @ (conj(q) * w)
            w, shares[i] = w - q * (members @ share), shares[i] + share
        if columns:
            length = sqrt(members.T @ real(conj(w) * w))
        # An aggregate may be too small to tell all vectors apart. It then has columns of zeros.
        shares[j] = where(length > least * before, length, 0).astype(vectors.dtype)
        columns.append(w * (members @ where(shares[j] != 0, 1 / length, 0)))
        triangles.append(stack(shares, axis=1))
    return columns, stack(triangles, axis=2)


def aggregate(A: Tensor, vectors: Tensor, block_size: int, theta: float) -> Aggregation | None:
    """None if nothing can be joined. Each `block_size` rows are one node, and stay together."""
    size, count, precision = A.shape[0], vectors.shape[1], np.finfo(A.dtype).dtype
    rows = arange(size, device=A.device)
    if block_size == 1:
        strong = _strong_entries(A, theta)
        labels = label("aggregate", strong)
    else:
        nodes = _membership(rows, rows // block_size, (size, size // block_size), precision)
        linked = _strong_entries(sqrt(nodes.T @ (abs(A) ** 2 @ nodes)).asformat("csr"), theta)
        labels = label("aggregate", linked)[rows // block_size]
        strong = None
    groups = int(max_(labels)) + 1
    if not 0 < groups * count < size:
        return None

    rows = flatnonzero(labels >= 0)
    labels = labels[rows]
    members = _membership(rows, labels, (size, groups), precision)
    columns, triangles = _orthonormalise(members, vectors)
    if count == 1:
        tentative = members * columns[0][:, None]
    else:
        places = labels[:, None] * count + arange(count, device=A.device)
        coordinates = [(rows[:, None] + 0 * places).reshape(-1), places.reshape(-1)]
        values = stack(columns, axis=1)[rows].reshape(-1)
        tentative = structure.from_entries(coordinates, values, (size, groups * count), "csr")
    # What is left out goes to the diagonal, which can make up for it with one vector alone.
    filters = strong is not None and count == 1 and strong.nnz < A.nnz
    return Aggregation(
        strong if filters else None, tentative, triangles.reshape(groups * count, count)
    )
