"""Graphs, and the other sparse matrices that the operators take as lists of edges."""

import contextlib
import ctypes
import weakref
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import torch
from torch.utils._python_dispatch import _disable_current_modes

from .._core.tensor import Tensor
from .._ops import structure
from ._kept import is_capturing, is_eager, made_to_last, own, own_form
from ._launch import DTYPES, place_of, stream_of, values_of
from ._sparse import indices_of, sparse_values

_LAYOUTS = (torch.sparse_csr, torch.sparse_csc, torch.sparse_coo)


class Graph(torch.nn.Module):
    """A list of edges, which may repeat and have any order, as a matrix of targets x sources.

    `edge_index` has the sources and then the targets, as in PyG, and is copied. `size` is the
    number of nodes, or those of the sources and of the targets. As a module, it moves and is
    saved with the model that holds it.
    """

    def __init__(self, edge_index: torch.Tensor, size: int | tuple[int, int] | None = None) -> None:
        super().__init__()
        if (
            not isinstance(edge_index, torch.Tensor)
            or edge_index.layout != torch.strided
            or edge_index.dtype not in (torch.int32, torch.int64)
        ):
            raise TypeError("Graph: argument 'edge_index' must be a dense tensor of int32 or int64")
        if edge_index.dim() != 2 or len(edge_index) != 2:
            raise ValueError(
                f"Graph: argument 'edge_index' must be 2 x E, not {tuple(edge_index.shape)}"
            )
        if size is None:
            size = int(edge_index.max()) + 1 if edge_index.numel() > 0 else 0
        sources, targets = size if isinstance(size, tuple | list) else (size, size)
        self.shape = int(targets), int(sources)
        # No buffer: DistributedDataParallel would overwrite that with the first rank's each step.
        self._edges = edge_index
        self._hold(edge_index)

    def _hold(self, edges: torch.Tensor) -> None:
        if is_eager():
            edges = made_to_last(
                edges.device, lambda: own(edges.clone(memory_format=torch.contiguous_format))
            )
        self._edges = edges

    @property
    def edge_index(self) -> torch.Tensor:
        """A copy."""
        return self._edges.clone()

    @property
    def nnz(self) -> int:
        return self._edges.shape[1]

    def extra_repr(self) -> str:
        return f"{self.shape[1]} sources, {self.shape[0]} targets, {self.nnz} edges"

    def get_extra_state(self) -> dict[str, Any]:
        return {"edge_index": self.edge_index, "shape": self.shape}

    def set_extra_state(self, state: dict[str, Any]) -> None:
        self._hold(state["edge_index"].to(self._edges.device))
        self.shape = state["shape"][0], state["shape"][1]

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)  # type: ignore[no-untyped-call]
        own(self._edges)

    def _apply(self, fn: Callable[[torch.Tensor], torch.Tensor], recurse: bool = True) -> "Graph":
        """PyTorch's way to move or cast a module."""
        if (place := fn(self._edges[:, :0]).device) != self._edges.device:
            self._hold(self._edges.to(place))
        return self


Matrix = Graph | Tensor | torch.Tensor


class Listed(NamedTuple):
    graph: tuple[torch.Tensor, int, int]
    """The first arguments of an operator: the edges, the rows and the columns."""
    values: torch.Tensor | None
    """None for ones."""


def listed(name: str, matrix: object, with_values: bool = True) -> Listed:
    if isinstance(matrix, Graph):
        return Listed((matrix._edges, matrix.shape[0], matrix.shape[1]), None)
    if isinstance(matrix, Tensor):
        if matrix._kind.split is not None:
            raise NotImplementedError(f"{name} is split among ranks, which only `spmm` takes")
        if matrix.ndim != 2 or not matrix._kind.is_sparse:
            raise ValueError(f"{name} must be a sparse matrix, but is {matrix._type}")
        # The ids make torch.compile notice another matrix, and a write to this one.
        key = id(matrix), id(matrix._handle)
        return Listed(
            (_edges_of(*key), matrix.shape[0], matrix.shape[1]),
            _values_of(*key) if with_values else None,
        )
    if not isinstance(matrix, torch.Tensor) or matrix.layout not in _LAYOUTS:
        raise TypeError(
            f"{name}: expected a spargo.Tensor, a Graph, or a torch.Tensor in CSR, CSC or COO"
        )
    if (matrix.dim(), matrix.sparse_dim()) != (2, 2):
        raise ValueError(f"{name} must be a sparse matrix, but has the shape {tuple(matrix.shape)}")
    if matrix.layout == torch.sparse_coo:
        matrix = matrix.coalesce()
    return Listed(
        (_edges_of_sparse(matrix.detach()), matrix.shape[0], matrix.shape[1]),
        sparse_values(matrix) if with_values else None,
    )


def _edges_of_sparse(matrix: torch.Tensor) -> torch.Tensor:
    indices, layout = indices_of(matrix), matrix.layout

    def make() -> torch.Tensor:
        if layout == torch.sparse_coo:
            return indices[0].flip(0)
        starts, minor = indices
        entries = torch.arange(len(minor), dtype=starts.dtype, device=starts.device)
        major = (
            torch.searchsorted(starts, entries, right=True, out_int32=minor.dtype == torch.int32)
            - 1
        )
        return torch.stack([minor, major] if layout == torch.sparse_csr else [major, minor])

    if not is_eager():
        return make()
    records = [own_form(array)[1] for array in indices]
    return records[-1].get((layout, *records[:-1]), matrix.device, lambda: own(make()))


class _Forms:
    """A spargo.Tensor as PyTorch's tensors, as long as it is not written."""

    def __init__(self, handle: object) -> None:
        self.handle = handle
        self.made: dict[str, torch.Tensor] = {}


_forms: dict[int, _Forms] = {}


@contextlib.contextmanager
def _unobserved() -> Iterator[None]:
    """Keeps PyTorch's tracers and transforms from seeing how a constant is made."""
    internals: Any = torch._C
    tracing = internals._get_tracing_state()
    internals._set_tracing_state(None)
    try:
        with _disable_current_modes(), torch._C._DisableFuncTorch():
            yield
    finally:
        internals._set_tracing_state(tracing)


def _form(address: int, name: str, make: Callable[[Tensor], torch.Tensor]) -> torch.Tensor:
    # torch.compile hands a constant function numbers, but no objects. The caller holds this one.
    matrix: Tensor = ctypes.cast(address, ctypes.py_object).value
    if address not in _forms:
        weakref.finalize(matrix, _forms.pop, address, None)
    if address not in _forms or _forms[address].handle is not matrix._handle:
        _forms[address] = _Forms(matrix._handle)
    forms = _forms[address]
    if is_capturing(place_of(matrix._device)):
        # The graph reads the forms alone, but has to fix the matrix against writes too.
        matrix._device.context.convert(matrix._handle, matrix.format, stream_of(matrix._device))
    if name not in forms.made:
        stream_of(matrix._device)
        with _unobserved():
            form = forms.made[name] = made_to_last(
                place_of(matrix._device), lambda: own(make(matrix))
            )
        # A compiled graph holds this, so no later handle gets the id that it was compiled for.
        form._spargo_handle = matrix._handle  # type: ignore[attr-defined]
    return forms.made[name]


@torch.compiler.assume_constant_result  # type: ignore[untyped-decorator,unused-ignore]
def _edges_of(address: int, _version: int) -> torch.Tensor:
    return _form(
        address,
        "edges",
        lambda matrix: torch.stack(
            [values_of(ends) for ends in structure.entries(matrix)[0][::-1]]
        ),
    )


@torch.compiler.assume_constant_result  # type: ignore[untyped-decorator,unused-ignore]
def _values_of(address: int, _version: int) -> torch.Tensor:
    return _form(
        address,
        "values",
        lambda matrix: values_of(
            matrix if matrix._kind.element in DTYPES else matrix.astype(float)
        ),
    )
