"""Sparse patterns whose values come from PyTorch anew with each call."""

import os
import threading
import weakref
from collections import OrderedDict
from functools import cached_property
from typing import NamedTuple

import torch

from .._core.convert import adopt
from .._core.tensor import Tensor
from .._core.types import COPY, Element
from .._ops.storage import asarray
from ._launch import ELEMENTS, is_capturing, plain, stream_of, values_of

_MOST_REMEMBERED = 16
_NOT_WARM = "a step must run once with its sparse matrix before a CUDA graph captures it"


class Rows(NamedTuple):
    """A pattern as CSR."""

    matrix: Tensor
    order: torch.Tensor | None
    """Where the user has each entry's value, unless that is in the same place."""

    def arrange(self, values: torch.Tensor) -> torch.Tensor:
        return plain(values) if self.order is None else values.index_select(0, self.order)

    def restore(self, values: torch.Tensor) -> torch.Tensor:
        if self.order is None:
            return values
        return torch.empty_like(values).index_copy_(0, self.order, values)


class Pattern:
    """What is kept here outlasts the call, so a graph that is being captured cannot make it."""

    def __init__(self, matrix: Tensor) -> None:
        if matrix.ndim != 2 or not matrix._type.is_sparse:
            raise ValueError(f"expected a sparse matrix, but got {matrix._type}")
        self.device, self.shape, self.nnz = matrix._device, matrix.shape, matrix.nnz
        self._refuse_capture()
        place = "cpu" if self.device.gpu is None else self.device.name
        self._numbers = torch.arange(self.nnz, device=place)
        span = (self._numbers.data_ptr(), self.nnz, self._numbers.is_cuda)
        handle = self.device.context.with_values(
            matrix._handle, Element.I64, span, COPY, stream_of(self.device)
        )
        self._numbered = adopt(handle, self.device)
        self._constants: dict[torch.dtype, torch.Tensor] = {}

    def constant_values(self, matrix: Tensor, dtype: torch.dtype) -> torch.Tensor:
        """Of the tensor that this pattern was made from."""
        if dtype not in self._constants:
            self._refuse_capture()
            # What is made in inference mode could never be saved for a gradient.
            with torch.inference_mode(False):
                self._constants[dtype] = values_of(matrix.astype(ELEMENTS[dtype].dtype))
        return self._constants[dtype]

    @cached_property
    def rows(self) -> Rows:
        return self._as_rows(self._numbered)

    @cached_property
    def columns(self) -> Rows:
        return self._as_rows(self._numbered.T)

    def _as_rows(self, numbered: Tensor) -> Rows:
        self._refuse_capture()
        matrix = numbered.asformat("csr/64" if numbered.format.endswith("/64") else "csr")
        with torch.inference_mode(False):
            order = values_of(matrix)
        return Rows(matrix, None if torch.equal(order, self._numbers) else order)

    def _refuse_capture(self) -> None:
        if is_capturing(self.device):
            raise RuntimeError(_NOT_WARM)


_of_tensors: dict[int, Pattern] = {}


def pattern_of_tensor(matrix: Tensor) -> Pattern:
    if id(matrix) not in _of_tensors:
        _of_tensors[id(matrix)] = Pattern(matrix)
        weakref.finalize(matrix, _of_tensors.pop, id(matrix), None)
    return _of_tensors[id(matrix)]


class _Remembered(NamedTuple):
    indices: list[torch.Tensor]
    pattern: Pattern


_remembered: OrderedDict[object, _Remembered] = OrderedDict()
_remembering = threading.Lock()


def _unlock_in_child() -> None:
    global _remembering
    _remembering = threading.Lock()


os.register_at_fork(after_in_child=_unlock_in_child)


def pattern_of_torch(matrix: torch.Tensor) -> Pattern:
    """For CSR, CSC or coalesced COO.

    PyTorch does not tell when indices are written, so an address only suggests a pattern, whose own
    copy of them is then compared. That waits for the GPU, which a capture cannot.
    """
    indices = _indices_of(matrix)
    key = (matrix.layout, matrix.shape, matrix.device, *(array.data_ptr() for array in indices))
    with _remembering:
        known = _remembered.get(key)
        captures = matrix.is_cuda and torch.cuda.is_current_stream_capturing()
        if captures and known is None:
            raise RuntimeError(_NOT_WARM)
        if known is None or not (captures or all(map(torch.equal, known.indices, indices))):
            known = _Remembered([array.clone() for array in indices], _checked(matrix))
        _remembered[key] = known
        _remembered.move_to_end(key)
        if len(_remembered) > _MOST_REMEMBERED:
            _remembered.popitem(last=False)
        return known.pattern


def _checked(matrix: torch.Tensor) -> Pattern:
    numbers = torch.arange(matrix._nnz(), device=matrix.device)
    numbered = asarray(sparse_like(matrix.detach(), numbers), str(matrix.device))
    if not torch.equal(values_of(numbered), numbers):
        raise ValueError("its indices must be sorted, with none twice, as PyTorch requires")
    return Pattern(numbered)


def _indices_of(matrix: torch.Tensor) -> list[torch.Tensor]:
    if matrix.layout == torch.sparse_coo:
        return [matrix.indices()]
    if matrix.layout == torch.sparse_csr:
        return [matrix.crow_indices(), matrix.col_indices()]
    return [matrix.ccol_indices(), matrix.row_indices()]


def same_indices(one: torch.Tensor, other: torch.Tensor) -> bool:
    """For tensors of one layout. Shared indices are not read."""
    if one.layout == torch.sparse_coo and not one.is_coalesced():
        return False
    pairs = zip(_indices_of(one), _indices_of(other), strict=True)
    return all(a.is_set_to(b) or torch.equal(a, b) for a, b in pairs)


def sparse_like(matrix: torch.Tensor, values: torch.Tensor) -> torch.Tensor:
    """The matrix's indices with other values."""
    indices = _indices_of(matrix)
    if matrix.layout == torch.sparse_coo:
        return torch.sparse_coo_tensor(
            indices[0], values, matrix.shape, is_coalesced=True, check_invariants=False
        )
    return torch.sparse_compressed_tensor(
        indices[0], indices[1], values, matrix.shape, layout=matrix.layout, check_invariants=False
    )
