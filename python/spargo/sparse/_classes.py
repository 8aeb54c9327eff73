"""`csr_array` and its kin. Each makes a tensor, and `isinstance` asks for that tensor's format."""

import operator
from typing import Any, ClassVar

import numpy as np
import numpy.typing as npt

from .._core.apply import take_tensors
from .._core.errors import Blame
from .._core.foreign import is_scipy_like
from .._core.sparse_arrays import SparseArrays
from .._core.tensor import Tensor
from .._core.types import Element, Shape
from .._core.views import copy as copy_of
from .._core.views import path_to
from .._ops import storage, structure
from .._ops.arguments import cast, home
from .._ops.creation import arange, asarray
from .._ops.shapes import broadcast, zeros
from .._ops.steps import ReadOnly, reshaped, view
from .._ops.storage import astype
from ._parts import empty, family_of, in_format, index_element


class SparseWarning(Warning):
    """For the scripts that silence SciPy's. Spargo gives neither this warning nor the next."""


class SparseEfficiencyWarning(SparseWarning):
    pass


def issparse(x: object) -> bool:
    """Whether it is a sparse tensor, or one of SciPy's or CuPy's sparse arrays."""
    return x._kind.is_sparse if isinstance(x, Tensor) else is_scipy_like(x)


class ByFormat(type):
    format: str | None
    is_matrix: bool

    def __instancecheck__(cls, x: object) -> bool:
        if not isinstance(x, Tensor) or not x._kind.is_sparse or x._is_matrix != cls.is_matrix:
            return False
        return cls.format in (None, family_of(x))


class sparray(metaclass=ByFormat):
    """Any sparse tensor."""

    format: ClassVar[str | None] = None
    is_matrix: ClassVar[bool] = False

    def __new__(
        cls,
        arg1: Any,
        shape: Any = None,
        dtype: npt.DTypeLike | None = None,
        copy: bool = False,
        *,
        device: str | None = None,
    ) -> Any:
        """The result never sees later writes to its arguments, so `copy` may be either."""
        if cls.format is None:
            raise TypeError(f"{cls.__name__} is only for isinstance; call csr_array or its kin")
        with Blame(cls.__name__):
            return _build(cls.format, arg1, shape, dtype, device)


class csr_array(sparray):
    """From an array, a shape, `(data, (row, col))` or `(data, indices, indptr)`."""

    format = "csr"


class csc_array(sparray):
    """From an array, a shape, `(data, (row, col))` or `(data, indices, indptr)`."""

    format = "csc"


class coo_array(sparray):
    """From an array, a shape or `(data, coords)`, of any rank."""

    format = "coo"


class bsr_array(sparray):
    """From an array, a shape, `(data, (row, col))` or `(blocks, indices, indptr)`."""

    format = "bsr"

    def __new__(
        cls,
        arg1: Any,
        shape: Any = None,
        dtype: npt.DTypeLike | None = None,
        copy: bool = False,
        blocksize: tuple[int, int] | None = None,
        *,
        device: str | None = None,
    ) -> Any:
        with Blame(cls.__name__):
            made = _build("bsr", arg1, shape, dtype, device)
            if blocksize is not None and isinstance(arg1, tuple) and len(arg1) == 3:
                _require_shape("blocksize", blocksize, np.shape(arg1[0])[1:])
            return in_blocks(made, blocksize)


def in_blocks(x: Tensor, blocksize: Shape | None) -> Tensor:
    if blocksize is None:
        return in_format(x, "bsr")
    rows, columns = _shape_of(blocksize)
    if min(rows, columns) < 1 or x.ndim != 2 or x.shape[0] % rows or x.shape[1] % columns:
        raise ValueError(f"argument 'blocksize' {blocksize} does not divide the shape {x.shape}")
    return in_format(x, "csr" if 1 in (rows, columns) else f"bsr:{rows}x{columns}")


def _shape_of(shape: Any) -> Shape:
    sizes = tuple(map(operator.index, shape))
    if min(sizes, default=-1) < 0:
        raise ValueError(f"{sizes} is no shape of a sparse array")
    return sizes


def _require_shape(name: str, given: Any, found: Shape) -> None:
    if _shape_of(given) != tuple(found):
        raise ValueError(f"argument {name!r} is {tuple(given)}, but the data has {found}")


def _is_size(value: object) -> bool:
    return hasattr(value, "__index__") and not getattr(value, "shape", ())


def _build(format: str, arg1: Any, shape: Any, dtype: Any, device: str | None) -> Tensor:
    shape = None if shape is None else _shape_of(shape)
    if not isinstance(arg1, tuple):
        made = copy_of(in_format(asarray(arg1, device, dtype=dtype), format))
    elif all(map(_is_size, arg1)):
        sizes = _shape_of(arg1)
        held = "coo" if len(sizes) != 2 else "csr" if format == "bsr" else format
        made = in_format(empty(zeros((), dtype, device=device), sizes, held), format)
    elif len(arg1) == 2:
        made = _from_entries(format, *arg1, shape, dtype, device)
    elif len(arg1) == 3 and format != "coo":
        made = _from_compressed(format, *arg1, shape, dtype, device)
    else:
        forms = "(data, coords)" if format == "coo" else "(data, (row, col)) or of three arrays"
        raise ValueError(f"a tuple must be a shape, or {forms}")
    if shape is not None:
        _require_shape("shape", shape, made.shape)
    return made


def _on_one_device(names: list[str], arrays: list[Any], device: str | None) -> list[Tensor]:
    if device is not None:
        arrays = [asarray(array, device) for array in arrays]
    values, *indices = take_tensors("arrays", names, arrays)
    for name, index in zip(names[1:], indices, strict=True):
        if index.ndim != 1:
            raise ValueError(f"{name!r} must be a vector, but has the shape {index.shape}")
    return [copy_of(values), *map(_as_integers, names[1:], indices)]


def _as_integers(name: str, x: Tensor) -> Tensor:
    """SciPy takes whole numbers of any dtype, such as those of `np.zeros(n)`."""
    if x.dtype.kind in "iu":
        return x
    whole = cast(x, Element.I64)
    if x.size and (whole != x).any():
        raise ValueError(f"{name!r} must hold whole numbers")
    return whole


def _size_for(indices: Tensor) -> int:
    if not indices.size:
        raise ValueError("without any entry, the argument 'shape' must be given")
    return int(indices.max()) + 1


def _from_entries(
    format: str, data: Any, coords: Any, shape: Shape | None, dtype: Any, device: str | None
) -> Tensor:
    coords = list(coords)
    names = ["row", "col"] if len(coords) == 2 else [f"coords[{i}]" for i in range(len(coords))]
    values, *places = _on_one_device(["data", *names], [data, *coords], device)
    if any(place.shape != values.shape for place in places) or not places:
        shapes = ", ".join(str(array.shape) for array in (values, *places))
        raise ValueError(f"the data and the coordinates must have one length, but have {shapes}")
    shape = shape or tuple(map(_size_for, places))
    if len(shape) != len(places):
        raise ValueError(f"argument 'shape' is {shape}, but there are {len(places)} coordinates")
    values = values if dtype is None else astype(values, dtype)
    held = "coo" if len(shape) != 2 else "csr" if format == "bsr" else format
    return in_format(_gathered(places, values, shape, held), format)


def _gathered(places: list[Tensor], values: Tensor, shape: Shape, format: str) -> Tensor:
    try:
        return structure.from_entries(places, values, shape, format)
    except IndexError as error:
        raise ValueError(*error.args) from None  # As SciPy does.


def _from_compressed(
    format: str, data: Any, indices: Any, indptr: Any, shape: Shape | None, dtype: Any,
    device: str | None,
) -> Tensor:  # fmt: skip
    model = _owner_of(indices, indptr)
    are_numpys = all(type(x) is np.ndarray and x.ndim == 1 for x in (data, indices, indptr))
    if are_numpys and len(shape or ()) == 2 and format != "bsr" and indices.dtype.kind == "i":
        # These are checked and sorted in one step.
        wide = np.result_type(indices, indptr, np.int32)
        places = [x.astype(wide, copy=False) for x in (indptr, indices)]
        arrays = SparseArrays(format, shape or (), places, data)
        return storage.asarray(arrays, device, dtype=dtype)
    values, indices, indptr = _on_one_device(
        ["data", "indices", "indptr"], [data, indices, indptr], device
    )
    values = values if dtype is None else astype(values, dtype)
    if values.ndim != (3 if format == "bsr" else 1) or len(values) != len(indices):
        raise ValueError(f"'data' of shape {values.shape} does not suit {len(indices)} indices")
    block = values.shape[1:] or (1, 1)
    order = -1 if format == "csc" else 1
    shape = shape or ((len(indptr) - 1) * block[0], _size_for(indices) * block[1])[::order]
    named = "bsr:{}x{}".format(*block) if format == "bsr" else format
    if model is not None and (model.format.partition("/")[0], model.shape) == (named, shape):
        return structure.with_values(model, reshaped(values, (values.size,)))
    majors = _majors(indptr, len(indices), 1 if len(shape) == 1 else shape[::order][0] // block[0])
    values, indices = values[: len(majors)], indices[: len(majors)]
    if len(shape) == 1:
        return _gathered([indices], copy_of(values), shape, "coo")
    if format != "bsr":
        return _gathered([majors, indices][::order], copy_of(values), shape, format)
    wide = index_element(*shape).dtype
    down, across = (arange(size, dtype=wide, device=home(values)) for size in block)
    rows = majors.astype(wide)[:, None, None] * block[0] + down[:, None]
    columns = indices.astype(wide)[:, None, None] * block[1] + across
    places = [broadcast(x, values.shape).reshape(-1) for x in (rows, columns)]
    return in_blocks(_gathered(places, copy_of(values.reshape(-1)), shape, "csr"), block)


def _owner_of(indices: object, indptr: object) -> Tensor | None:
    """The tensor whose own arrays they are."""
    if not (isinstance(indices, Tensor) and isinstance(indptr, Tensor)):
        return None
    (root, steps), (other, others) = path_to(indices), path_to(indptr)
    names = [path[-1].name for path in (steps, others) if path and type(path[-1]) is ReadOnly]
    if names != ["indices", "indptr"] or root is not other or steps[:-1] != others[:-1]:
        return None
    return view(root, steps[:-1])


def _majors(indptr: Tensor, room: int, count: int) -> Tensor:
    """The row of each entry of CSR."""
    if len(indptr) != count + 1:
        raise ValueError(f"'indptr' must have {count + 1} items, but has {len(indptr)}")
    entries = int(indptr[-1])
    if entries > room or (indptr[0] != 0) | (indptr[1:] < indptr[:-1]).any():
        raise ValueError(f"'indptr' must rise from 0 to at most {room}, the number of indices")
    places = arange(entries, dtype=indptr.dtype, device=home(indptr))
    return structure.search(indptr[1:], places, right=True)
