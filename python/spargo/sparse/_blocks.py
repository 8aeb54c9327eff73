"""Matrices made of others."""

import itertools
from collections.abc import Iterable, Sequence
from typing import Any

import numpy.typing as npt

from .._core.errors import Blame
from .._core.tensor import Tensor
from .._ops import structure
from .._ops.arguments import home, promoted
from .._ops.steps import reshaped
from ._diagonals import eye_array
from ._parts import as_sparse, empty, family_of, finished, index_element, listed

_Dtype = npt.DTypeLike | None


def _matrices(function: str, blocks: Sequence[Any]) -> list[Tensor]:
    """Of one dtype. A vector becomes a row."""
    if not blocks:
        raise ValueError(f"{function}: there must be at least one block")
    blocks = [
        [block] if getattr(block, "ndim", 1) == 0 or _is_number(block) else block
        for block in blocks
    ]
    tensors = as_sparse(function, range(len(blocks)), blocks)
    if (rank := max(x.ndim for x in tensors)) > 2:
        raise ValueError(f"{function}: a block must be a matrix, but one has {rank} dimensions")
    return promoted(*[x if x.ndim == 2 else reshaped(x, (1, *x.shape)) for x in tensors])


def _is_number(value: object) -> bool:
    return isinstance(value, int | float | complex)


def _format_for(blocks: Iterable[Tensor]) -> str:
    families = set(map(family_of, blocks))
    return families.pop() if families in ({"csc"}, {"coo"}) else "csr"


def _result(
    function: str, x: Tensor, blocks: Sequence[Any], format: str | None, dtype: _Dtype
) -> Tensor:
    """As in SciPy, it is of the older matrix class if a block is, and none is an array."""
    with Blame(function):
        x = finished(x, format, dtype)
    sparse = [block for block in blocks if isinstance(block, Tensor) and block._kind.is_sparse]
    return sparse[0]._like(x) if sparse and all(block._is_matrix for block in sparse) else x


def _stack(function: str, blocks: Any, axis: int, format: str | None, dtype: _Dtype) -> Tensor:
    blocks = list(blocks)
    parts = _matrices(function, blocks)
    with Blame(function):
        whole = structure.concatenate(parts, axis, _format_for(parts))
    return _result(function, whole, blocks, format, dtype)


def hstack(blocks: Iterable[Any], format: str | None = None, dtype: _Dtype = None) -> Tensor:
    """Side by side."""
    return _stack("hstack", blocks, 1, format, dtype)


def vstack(blocks: Iterable[Any], format: str | None = None, dtype: _Dtype = None) -> Tensor:
    """One below the other."""
    return _stack("vstack", blocks, 0, format, dtype)


def _grid(parts: dict[tuple[int, int], Tensor]) -> Tensor:
    """From blocks by their row and column, in row-major order."""
    sizes: tuple[dict[int, int], dict[int, int]] = {}, {}
    for (place, part), axis in itertools.product(parts.items(), (0, 1)):
        if (size := sizes[axis].setdefault(place[axis], part.shape[axis])) != part.shape[axis]:
            raise ValueError(
                f"the block at {place} has {part.shape[axis]} {('rows', 'columns')[axis]}, but "
                f"another in line with it has {size}"
            )
    columns = sorted(sizes[1])
    *firsts, width = itertools.accumulate((sizes[1][column] for column in columns), initial=0)
    starts, format, rows = dict(zip(columns, firsts, strict=True)), _format_for(parts.values()), []
    for _, group in itertools.groupby(parts.items(), lambda item: item[0][0]):
        row, end = [], 0
        for (_, column), part in group:
            if starts[column] > end:
                row.append(empty(part, (part.shape[0], starts[column] - end), format))
            row.append(part)
            end = starts[column] + part.shape[1]
        if end < width:
            row.append(empty(part, (part.shape[0], width - end), format))
        rows.append(structure.concatenate(row, 1, format))
    return structure.concatenate(rows, 0, format)


def block_array(
    blocks: Iterable[Iterable[Any]], *, format: str | None = None, dtype: _Dtype = None
) -> Tensor:
    """From rows of blocks, in which None stands for zeros."""
    rows = [None if isinstance(row, Tensor) else list(row) for row in blocks]
    if None in rows or len({len(row or ()) for row in rows}) != 1:
        raise ValueError("block_array: argument 'blocks' must be rows of blocks, all of one length")
    given = {
        (i, j): block
        for i, row in enumerate(rows)
        for j, block in enumerate(row or ())
        if block is not None
    }
    parts = _matrices("block_array", list(given.values()))
    with Blame("block_array"):
        whole = _grid(dict(zip(given, parts, strict=True)))
    return _result("block_array", whole, list(given.values()), format, dtype)


def block_diag(mats: Iterable[Any], format: str | None = None, dtype: _Dtype = None) -> Tensor:
    """With these blocks along its diagonal."""
    blocks = list(mats)
    whole = _grid({(i, i): part for i, part in enumerate(_matrices("block_diag", blocks))})
    return _result("block_diag", whole, blocks, format, dtype)


def _kron(a: Tensor, b: Tensor) -> Tensor:
    shape = a.shape[0] * b.shape[0], a.shape[1] * b.shape[1]
    wide = index_element(*shape).dtype
    (outer, left), (inner, right) = listed(a), listed(b)
    places = [
        (major.astype(wide)[:, None] * size + minor.astype(wide)).reshape(-1)
        for major, size, minor in zip(outer, b.shape, inner, strict=True)
    ]
    values = reshaped(left[:, None] * right, places[0].shape)
    return structure.from_entries(places, values, shape, _format_for([a, b]))


def kron(A: Any, B: Any, format: str | None = None) -> Tensor:
    """The Kronecker product of two matrices."""
    return _result("kron", _kron(*_matrices("kron", [A, B])), [A, B], format, None)


def kronsum(A: Any, B: Any, format: str | None = None) -> Tensor:
    """`kron(I, A) + kron(B, I)` for square matrices."""
    a, b = _matrices("kronsum", [A, B])
    for name, x in [("A", a), ("B", b)]:
        if x.shape[0] != x.shape[1]:
            raise ValueError(f"kronsum: argument {name!r} must be square, but has shape {x.shape}")
    like_a, like_b = (eye_array(x.shape[0], dtype=x.dtype, device=home(x)) for x in (a, b))
    return _result("kronsum", _kron(like_b, a) + _kron(b, like_a), [A, B], format, None)
