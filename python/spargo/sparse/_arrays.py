"""The arrays that a sparse tensor is stored in, as its attributes and for other libraries."""

import functools
import math
from typing import Any

from .._core.apply import take_tensors
from .._core.tensor import Tensor
from .._core.types import Element, Shape, kind_of
from .._core.views import copy, path_to, view_of
from .._core.writes import renew
from .._ops import structure
from .._ops.steps import ReadOnly, Reshape, Values, extended, reshaped
from .._ops.updates import is_same_view
from ._parts import family_of, in_format

_REMEDY = "build a new array from a copy() of them"


def blocksize(x: Tensor) -> Shape:
    if family_of(x) != "bsr":
        raise AttributeError(f"a tensor in the format {x.format!r} has no blocksize")
    return tuple(map(int, x.format.partition("/")[0].removeprefix("bsr:").split("x")))


def _block(x: Tensor) -> Shape:
    return blocksize(x) if family_of(x) == "bsr" else ()


def _part(x: Tensor, element: Element, *more: Any) -> Tensor:
    root, steps = path_to(x)
    steps = extended(root, steps, more)
    return view_of(root, steps, kind_of(element, len(steps[-1].shape)))


def data(x: Tensor) -> Tensor:
    count, block = x.nnz, _block(x)
    shape = (count // math.prod(block), *block)
    return _part(x, x._kind.element, Values((count,)), Reshape((count,), shape))


def set_data(x: Tensor, values: Any) -> None:
    if is_same_view(values, data(x), []):
        return  # As at the end of `A.data *= 2`.
    _, values = take_tensors("data", ["A", "data"], [x, values])
    if values._kind.is_sparse or values.shape != (shape := data(x).shape):
        raise ValueError(
            f"data: expected a dense array of shape {data(x).shape}, but got {values._type}"
        )
    renew(x, structure.with_values(x, reshaped(copy(values), (math.prod(shape),))))
    x._entries = math.prod(shape)


def _indices(x: Tensor, name: str, get: Any, length: int) -> Tensor:
    if x.format == "2:4":
        raise AttributeError(f"a tensor in the format '2:4' has no {name}; use tocsr() first")
    element = Element.I64 if x.format.endswith("/64") else Element.I32
    return _part(x, element, ReadOnly(name, get, (length,), _REMEDY))


def _compressed(x: Tensor, length: int, positions: bool) -> Tensor:
    """Every other format of a matrix has its entries in the order of CSR."""
    if x.ndim != 2:
        raise ValueError(f"only a matrix has indices and indptr, but the shape is {x.shape}")
    x = x if family_of(x) in ("csr", "csc", "bsr") else in_format(x, "csr")
    return structure.stored_indices(x, 1, length, positions=positions)


def indices(x: Tensor) -> Tensor:
    if x.ndim == 1:
        return coords(x)[0]
    count = x.nnz // math.prod(_block(x))
    return _indices(x, "indices", lambda base: _compressed(base, count, False), count)


def indptr(x: Tensor) -> Tensor:
    if x.ndim != 2:
        raise AttributeError(f"only a matrix has an indptr, but the shape is {x.shape}")
    count = x.shape[family_of(x) == "csc"] // (_block(x) or (1,))[0] + 1
    return _indices(x, "indptr", lambda base: _compressed(base, count, True), count)


def _coordinates(axis: int, x: Tensor) -> Tensor:
    if family_of(x) == "coo":
        return structure.stored_indices(x, axis, x.nnz)
    return structure.entries(x)[0][axis]


def coords(x: Tensor) -> tuple[Tensor, ...]:
    """Of each of the values in `data`."""
    getters = [functools.partial(_coordinates, axis) for axis in range(x.ndim)]
    return tuple(_indices(x, "coordinates", get, x.nnz) for get in getters)


def to_cupy(x: Tensor) -> Any:
    """A copy as one of CuPy's sparse matrices, made on the GPU. BSR and the like become CSR."""
    import cupy
    import cupyx.scipy.sparse as theirs

    if x._device.gpu is None or x.ndim != 2 or x.dtype.name not in _CUPYS_DTYPES:
        raise ValueError(
            f"to_cupy: CuPy takes matrices of {', '.join(_CUPYS_DTYPES)} on a GPU, but this is "
            f"{x._type} on {x.device}"
        )
    format = family_of(x) if family_of(x) in ("csc", "coo") else "csr"
    x = x.asformat(format + "/32") if x.format != format else x
    with cupy.cuda.Device(x._device.gpu):
        values, *places = map(cupy.from_dlpack, _arrays_of(x))
        arrays = (values, tuple(places)) if format == "coo" else (values, *places)
        matrix = getattr(theirs, f"{format}_matrix")(arrays, shape=x.shape)
    if format != "coo":
        matrix.has_canonical_format = True
    return matrix


_CUPYS_DTYPES = ("bool", "float32", "float64", "complex64", "complex128")


def to_torch(x: Tensor) -> Any:
    """A copy as one of PyTorch's sparse tensors, made on the same device."""
    import torch

    if family_of(x) not in ("csr", "csc", "bsr", "coo"):
        x = in_format(x, "csr" if x.ndim == 2 else "coo")
    values, *places = map(torch.utils.dlpack.from_dlpack, _arrays_of(x))
    options: dict[str, Any] = {"size": x.shape, "device": values.device, "check_invariants": False}
    if family_of(x) == "coo":
        return torch.sparse_coo_tensor(
            torch.stack(places).long(), values, is_coalesced=True, **options
        )
    return getattr(torch, f"sparse_{family_of(x)}_tensor")(*places[::-1], values, **options)


def _arrays_of(x: Tensor) -> list[Tensor]:
    return [data(x), *(coords(x) if family_of(x) == "coo" else (indices(x), indptr(x)))]
