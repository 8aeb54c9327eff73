"""Gives sparse tensors the methods and attributes of SciPy's arrays."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import numpy.typing as npt

from .._core.tensor import Axis, Tensor
from .._core.types import DENSE
from .._core.views import copy as copy_of
from .._core.writes import renew
from .._ops import elementwise, methods, reductions, structure  # noqa: F401
from .._ops.arguments import deliver, home, one_of, sizes_of
from .._ops.storage import convert, without_zeros
from . import _arrays, _extremes
from ._classes import in_blocks
from ._diagonals import length_of, places_on
from ._parts import empty, in_format

_ELEMENTWISE = (
    "arcsin arcsinh arctan arctanh ceil deg2rad expm1 floor log1p rad2deg rint sign sin sinh sqrt "
    "tan tanh trunc maximum minimum multiply"
)


def toarray(x: Tensor, order: str | None = None, out: Any = None) -> Tensor:
    """A dense tensor on the same device. A dense one has this too, as the result of `A.max(1)`."""
    one_of("toarray", "order", order, None, "C")
    return deliver("toarray", convert(x, DENSE) if x._kind.is_sparse else copy_of(x), out)


def _converter(format: str) -> Callable[..., Tensor]:
    def converted(x: Tensor, copy: bool = False) -> Tensor:
        result = in_format(x, format)
        return copy_of(x) if result is x and (copy or format in ("lil", "dok")) else result

    return converted


def tobsr(x: Tensor, blocksize: tuple[int, int] | None = None, copy: bool = True) -> Tensor:
    result = in_blocks(x, blocksize)
    return copy_of(x) if result is x and copy else result


def asformat(x: Tensor, format: str | None, copy: bool = False) -> Tensor:
    is_scipys = format in ("array", "bsr", "dia", "dok", "lil")
    result = x if format is None else in_format(x, format) if is_scipys else _asformat(x, format)
    return copy_of(x) if result is x and copy else result


def power(x: Tensor, n: Any, dtype: npt.DTypeLike | None = None) -> Tensor:
    """Of each stored value."""
    if np.ndim(n):
        raise NotImplementedError("power: argument 'n' must be one number")
    if not isinstance(n, Tensor) and n == 0:
        raise NotImplementedError("power: the exponent 0 would fill the array; use toarray() ** 0")
    values = structure.stored_values(x, structure.ANY_LENGTH)
    return structure.with_values(x, (values if dtype is None else values.astype(dtype)) ** n)


def eliminate_zeros(x: Tensor) -> None:
    renew(x, convert(without_zeros(x), x.format))


def setdiag(x: Tensor, values: Any, k: int = 0) -> None:
    """Stores one number all along the diagonal `k`, or as many as are given."""
    if x.ndim != 2 or (k and length_of(k, x.shape) <= 0):
        raise ValueError(f"setdiag: argument 'k': the shape {x.shape} has no diagonal {k}")
    length = length_of(k, x.shape)
    if np.ndim(values):
        length = min(length, len(values))
        values = values[:length]
    x[tuple(places_on(k, length, x.shape, home(x)))] = values


def resize(x: Tensor, *shape: Any) -> None:
    """Drops the entries that fall outside."""
    sizes = sizes_of(shape[0] if len(shape) == 1 else shape)
    if len(sizes) != x.ndim or min(sizes) < 0:
        raise ValueError(f"resize: argument 'shape': {x.shape} cannot become {sizes}")
    kept = x[tuple(map(slice, sizes))]
    larger = empty(x, sizes, structure.format_like(x, sizes))
    renew(x, convert(structure.insert_slice(larger, kept, [0] * x.ndim, [1] * x.ndim), x.format))


def _already_so(x: Tensor) -> None:
    """A tensor's indices are checked, sorted and distinct, with no room to spare."""


def _with_explicit(name: str, of_stored: Callable[[str, Tensor, Axis], Tensor]) -> Any:
    usual = getattr(Tensor, name)

    @functools.wraps(usual)
    def function(
        x: Tensor,
        axis: Any = None,
        out: Any = None,
        *more: Any,
        explicit: bool = False,
        **options: Any,
    ) -> Any:
        if not explicit or not x._kind.is_sparse:
            return usual(x, axis, out, *more, **options)
        if more or options:
            raise TypeError(f"{name}: 'explicit' goes with no argument but 'axis' and 'out'")
        return deliver(name, of_stored(name.removeprefix("arg"), x, axis), out)

    return function


def conj(x: Tensor, copy: bool = True) -> Tensor:
    return elementwise.conj(x) if copy or x.dtype.kind == "c" else x


def _of_sparse(name: str, member: Any) -> property:
    """A dense tensor lacks it, since scripts tell the two apart with `hasattr(x, "tocsr")`."""

    def require_sparse(x: Tensor) -> Tensor:
        if not x._kind.is_sparse:
            raise AttributeError(f"a dense tensor has no attribute {name!r}")
        return x

    def set_(x: Tensor, value: Any) -> None:
        member.__set__(require_sparse(x), value)

    return property(lambda x: member.__get__(require_sparse(x)), set_, doc=member.__doc__)


def _claim_order(x: Tensor, holds: bool) -> None:
    """Scripts clear these flags after they write to the indices, which a tensor refuses."""


_asformat = Tensor.asformat
_OF_SPARSE: dict[str, Any] = {
    **{name: getattr(elementwise, name) for name in _ELEMENTWISE.split()},
    **{f"to{format}": _converter(format) for format in ("csr", "csc", "coo", "lil", "dok")},
    **{
        function.__name__: function for function in (tobsr, power, eliminate_zeros, setdiag, resize)
    },
    **dict.fromkeys(("sort_indices", "sum_duplicates", "prune"), _already_so),
    **dict.fromkeys(
        ("has_sorted_indices", "has_canonical_format"), property(lambda x: True, _claim_order)
    ),
    "check_format": lambda x, full_check=True: _already_so(x),
    "sorted_indices": copy_of,
    "todense": toarray,
    "count_nonzero": reductions.count_nonzero,
    "nanmax": functools.partialmethod(_extremes.without_nan, "max"),
    "nanmin": functools.partialmethod(_extremes.without_nan, "min"),
    "data": property(_arrays.data, _arrays.set_data),
    "indices": property(_arrays.indices),
    "indptr": property(_arrays.indptr),
    "coords": property(_arrays.coords),
    "row": property(lambda x: _arrays.coords(x)[-2]),
    "col": property(lambda x: _arrays.coords(x)[-1]),
    "blocksize": property(_arrays.blocksize),
    "to_cupy": _arrays.to_cupy,
    "to_torch": _arrays.to_torch,
}
_OF_ALL: dict[str, Any] = {
    "toarray": toarray,
    "asformat": asformat,
    "conj": conj,
    "conjugate": conj,
    **{name: _with_explicit(name, _extremes.of_stored) for name in ("max", "min")},
    **{name: _with_explicit(name, _extremes.place_of_stored) for name in ("argmax", "argmin")},
}
ATTRIBUTES = [name for name, member in _OF_SPARSE.items() if isinstance(member, property)]
METHODS = [name for name in _OF_SPARSE if name not in ATTRIBUTES]

for _name, _member in _OF_SPARSE.items():
    setattr(Tensor, _name, _of_sparse(_name, _member))
for _name, _member in _OF_ALL.items():
    setattr(Tensor, _name, _member)
