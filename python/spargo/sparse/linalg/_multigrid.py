"""Algebraic multigrid by smoothed aggregation, after Vaněk, Mandel and Brezina."""

import math
import operator
from typing import NamedTuple

import numpy as np

from ... import linalg
from ..._core.jit import jit
from ..._core.tensor import Tensor
from ..._core.views import copy
from ..._ops import structure
from ..._ops.control import fori_loop
from ..._ops.creation import arange
from ..._ops.elementwise import minimum, sin, sqrt, where
from ..._ops.reductions import max_
from ..._ops.shapes import ones
from ._aggregation import Aggregation, aggregate
from ._arguments import Dtype, as_dtype, by_rows, conj, dense, is_complex, square, square_matrix
from ._blocks import blockwise
from ._operators import OwnOperator
from ._programs import untraced

_POWER_STEPS = 10
_LARGEST_DENSE = 2000
_DAMPED_SHARE = 1 / 8
"""The smoother damps the eigenvalues of D^-1 A from this share of the largest upward."""


class Level(NamedTuple):
    A: Tensor
    P: Tensor | None
    """From the next level to this one. The coarsest has none."""
    R: Tensor | None
    scales: Tensor
    """The inverse of the diagonal, over the largest eigenvalue of D^-1 A."""


def _noise(dtype: Dtype) -> float:
    return 30 * float(np.finfo(dtype).eps)


@jit
def _scales(A: Tensor, sizes: Tensor) -> Tensor:
    """A diagonal that is mere rounding beside `sizes` belongs to a null vector, and gets zero."""
    diagonal = A.diagonal()
    inverse = where(abs(diagonal) > _noise(A.dtype) * sizes, 1 / diagonal, 0)
    root = sqrt(abs(inverse))

    def step(_: object, state: tuple[Tensor, Tensor]) -> tuple[Tensor, Tensor]:
        v = root * (A @ (root * state[0] / state[1]))
        return v, sqrt(square(v))

    scrambled = sin(arange(1, A.shape[0] + 1, dtype=np.float64, device=A.device) ** 1.5)
    start = as_dtype(scrambled, A.dtype)
    _, estimate = fori_loop(0, _POWER_STEPS, step, (start, sqrt(square(start))))
    bound = minimum(1.15 * estimate, max_(root * (abs(A) @ root)))
    return inverse / where(bound > 0, bound, 1)


@jit
def _prolongation(A: Tensor, scales: Tensor, parts: Aggregation, vectors: Tensor) -> Tensor:
    """One step of Jacobi's method on each column of the tentative one."""
    T, weights = parts.tentative, 1.5 * scales
    if parts.strong is None:
        return T - (A @ T) * weights[:, None]
    strong, vector = A * parts.strong, vectors[:, 0]
    lumped = where(vector != 0, (A @ vector - strong @ vector) / vector, 0)
    return T * (1 - weights * lumped)[:, None] - (strong @ T) * weights[:, None]


def _pseudoinverse(A: Tensor, sizes: Tensor) -> Tensor:
    scale = where(sizes > 0, 1 / sqrt(sizes), 0)
    scaled = A.asformat("dense") * scale[:, None] * scale
    # On a GPU an SVD takes longer than all the rest of a small set-up.
    if abs(scaled - conj(scaled).T).sum() <= _noise(A.dtype) * A.shape[0]:
        values, u = linalg.eigh(scaled)
        v = u
    else:
        u, values, vh = linalg.svd(scaled)
        v = conj(vh).T
    inverses = where(abs(values) > _noise(A.dtype) * math.sqrt(A.shape[0]), 1 / values, 0)
    inverse: Tensor = (v * inverses) @ conj(u).T * scale[:, None] * scale
    return inverse


class Multigrid(OwnOperator):
    """One V-cycle, which is Hermitian if the matrix is. `levels` has the finest first."""

    def __init__(
        self,
        A: Tensor,
        vectors: Tensor,
        block_size: int,
        theta: float,
        degree: int,
        max_coarse: int,
        max_levels: int,
    ) -> None:
        super().__init__(A.dtype, A.shape)
        self._home = A.device
        # Jacobi steps whose weights are the inverse roots of a Chebyshev polynomial.
        angles = (np.arange(degree) + 0.5) * np.pi / degree
        roots = (1 + _DAMPED_SHARE) / 2 + (1 - _DAMPED_SHARE) / 2 * np.cos(angles)
        self._weights: list[float] = (1 / roots).tolist()
        self._aggregations: list[tuple[Aggregation, Tensor]] = []

        levels: list[Level] = []
        sizes = abs(A.diagonal())
        while A.shape[0] > max_coarse and len(levels) + 1 < max_levels:
            # Coarse matrices have many middling entries, which would otherwise all count as weak.
            parts = aggregate(A, vectors, block_size, theta / 2 ** min(len(levels), 2))
            if parts is None:
                break
            self._aggregations.append((parts, vectors))
            level, A, sizes = self._coarsen(A, sizes, parts, vectors)
            levels.append(level)
            vectors, block_size = parts.coarse_vectors, vectors.shape[1]
        self._finish(levels, A, sizes)

    @untraced
    def update(self, A: object) -> None:
        """Takes a matrix with new values. The aggregates stay, and so does each pattern's plan."""
        matrix = square_matrix("update", A, self._home).asformat("csr")
        if matrix.shape != self.shape or is_complex(matrix) > (self.dtype.kind == "c"):
            raise ValueError(f"update: {matrix._type} cannot take the place of {self!r}")
        matrix, levels = _on_pattern_of(self.levels[0].A, as_dtype(matrix, self.dtype)), []
        sizes = abs(matrix.diagonal())
        for parts, vectors in self._aggregations:
            level, matrix, sizes = self._coarsen(matrix, sizes, parts, vectors)
            levels.append(level)
        self._finish(levels, matrix, sizes)

    @staticmethod
    def _coarsen(
        A: Tensor, sizes: Tensor, parts: Aggregation, vectors: Tensor
    ) -> tuple[Level, Tensor, Tensor]:
        """`sizes` are means of the finest diagonal, by which rounding errors are judged."""
        scales = _scales(A, sizes)
        P = _prolongation(A, scales, parts, vectors)
        R = copy(conj(P).T).asformat("csr")
        return Level(A, P, R, scales), R @ (A @ P), sizes @ abs(parts.tentative) ** 2

    def _finish(self, levels: list[Level], A: Tensor, sizes: Tensor) -> None:
        if not math.isfinite(abs(A).sum().item() + sizes.sum().item()):
            raise ValueError("amg: the matrix has a NaN or an infinity")
        self._inverse = _pseudoinverse(A, sizes) if 0 < A.shape[0] <= _LARGEST_DENSE else None
        self.levels = [*levels, Level(A, None, None, _scales(A, sizes) if A.shape[0] else sizes)]

    def _cycle(self, depth: int, b: Tensor, adjoint: bool) -> Tensor:
        A, P, R, scales = self.levels[depth]
        if P is None and self._inverse is not None:
            return conj(self._inverse.T @ conj(b)) if adjoint else self._inverse @ b
        scales = conj(scales) if adjoint else scales

        def residual(x: Tensor) -> Tensor:
            return b - (conj(A.T @ conj(x)) if adjoint else A @ x)

        x = self._weights[0] * by_rows(scales, b)
        for weight in self._weights[1:]:
            x = x + weight * by_rows(scales, residual(x))
        if P is not None and R is not None:
            x = x + P @ self._cycle(depth + 1, R @ residual(x), adjoint)
        for weight in self._weights:
            x = x + weight * by_rows(scales, residual(x))
        return x

    def _matvec(self, x: Tensor) -> Tensor:
        return self._cycle(0, x, adjoint=False)

    def _rmatvec(self, x: Tensor) -> Tensor:
        return self._cycle(0, x, adjoint=True)


def _on_pattern_of(old: Tensor, new: Tensor) -> Tensor:
    """An equal pattern that was built apart would know none of the old one's plans."""
    if new.nnz == old.nnz:
        (places, values), (old_places, _) = structure.entries(new), structure.entries(old)
        if all((one == other).all() for one, other in zip(places, old_places, strict=True)):
            return structure.with_values(old, values)
    return copy(new)


@untraced
@blockwise
def amg(
    A: object,
    B: object = None,
    *,
    block_size: int | None = None,
    theta: float = 0.25,
    degree: int = 2,
    max_coarse: int = 100,
    max_levels: int = 20,
) -> Multigrid:
    """A multigrid preconditioner for a matrix like that of diffusion or elasticity.

    The columns of `B` are vectors that A nearly annuls, such as rigid motions; by default, the
    constants. Each `block_size` rows belong to one node, by default as in a BSR matrix's blocks.
    An entry is strong if it reaches `theta` times the strongest near it. `degree` is the number of
    smoothing steps on each side of a level.
    """
    matrix = square_matrix("amg", A)
    if block_size is None:
        is_blocked = matrix.format.startswith("bsr:")
        in_format = int(matrix.format[4:].partition("x")[0]) if is_blocked else 1
        block_size = getattr(A, "blocksize", (in_format,))[0]
    size = matrix.shape[0]
    if operator.index(block_size) < 1 or size % block_size:
        raise ValueError(f"amg: argument 'block_size' must divide {size}, but is {block_size}")
    if not 0 <= theta < 1 or min(degree, max_coarse, max_levels) < 1:
        raise ValueError("amg: 'theta' must lie in [0, 1), and the counts must be 1 or more")
    if B is not None:
        vectors = dense("amg", "B", B, matrix.device)
        vectors = vectors[:, None] if vectors.ndim == 1 else vectors
        if vectors.ndim != 2 or vectors.shape[0] != size or vectors.shape[1] == 0:
            raise ValueError(f"amg: argument 'B' must have {size} rows, but is {vectors.shape}")
        if is_complex(vectors):
            matrix = as_dtype(matrix, np.result_type(matrix.dtype, np.complex64))
    elif block_size == 1:
        vectors = ones((size, 1), device=matrix.device)
    else:
        places = arange(size, device=matrix.device)
        vectors = (places % block_size)[:, None] == places[:block_size]
    matrix, vectors = copy(matrix.asformat("csr")), vectors.astype(matrix.dtype)
    return Multigrid(matrix, vectors, block_size, float(theta), degree, max_coarse, max_levels)
