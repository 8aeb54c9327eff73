"""SciPy's older spellings, which give matrices where the newer ones give arrays."""

from collections.abc import Callable
from typing import Any

import numpy.typing as npt

from .._core.tensor import Tensor
from ._blocks import block_array
from ._classes import ByFormat, bsr_array, coo_array, csc_array, csr_array
from ._diagonals import FLOATING, dia_array, diags_array, eye_array
from ._functions import lil_array
from ._matrix import as_matrix
from ._parts import in_format
from ._random import random_array

_Dtype = npt.DTypeLike | None


class spmatrix(metaclass=ByFormat):
    """Any sparse tensor of the older kind."""

    format: str | None = None
    is_matrix = True
    _array: Callable[..., Any]

    def __new__(cls, arg1: Any, *args: Any, **options: Any) -> Any:
        if cls.format is None:
            raise TypeError("spmatrix is only for isinstance; call csr_matrix or its kin")
        matrix = as_matrix(cls._array(arg1, *args, **options))
        return matrix if cls.format == "bsr" else matrix.asformat(cls.format)


class csr_matrix(spmatrix):
    format, _array = "csr", csr_array


class csc_matrix(spmatrix):
    format, _array = "csc", csc_array


class coo_matrix(spmatrix):
    format, _array = "coo", coo_array


class bsr_matrix(spmatrix):
    format, _array = "bsr", bsr_array


def lil_matrix(arg1: Any, *args: Any, **options: Any) -> Tensor:
    return as_matrix(lil_array(arg1, *args, **options))


dok_matrix = lil_matrix


def dia_matrix(arg1: Any, *args: Any, **options: Any) -> Tensor:
    return as_matrix(dia_array(arg1, *args, **options))


def isspmatrix(x: object) -> bool:
    return isinstance(x, spmatrix)


def isspmatrix_csr(x: object) -> bool:
    return isinstance(x, csr_matrix)


def isspmatrix_csc(x: object) -> bool:
    return isinstance(x, csc_matrix)


def isspmatrix_coo(x: object) -> bool:
    return isinstance(x, coo_matrix)


def eye(
    m: int,
    n: int | None = None,
    k: int = 0,
    dtype: npt.DTypeLike = float,
    format: str | None = None,
) -> Tensor:
    return as_matrix(eye_array(m, n, k=k, dtype=dtype, format=format))


def identity(n: int, dtype: npt.DTypeLike = float, format: str | None = None) -> Tensor:
    return eye(n, dtype=dtype, format=format)


def diags(
    diagonals: Any, offsets: Any = 0, shape: Any = None, format: str | None = None,
    dtype: _Dtype = FLOATING,
) -> Tensor:  # fmt: skip
    return as_matrix(
        diags_array(diagonals, offsets=offsets, shape=shape, format=format, dtype=dtype)
    )


def spdiags(
    data: Any, diags: Any, m: Any = None, n: int | None = None, format: str | None = None
) -> Tensor:
    shape = (len(data[0]),) * 2 if m is None else m if n is None else (m, n)
    return as_matrix(in_format(dia_array((data, diags), shape), format))


def bmat(blocks: Any, format: str | None = None, dtype: _Dtype = None) -> Tensor:
    return block_array(blocks, format=format, dtype=dtype)


def random(
    m: int, n: int, density: float = 0.01, format: str = "coo", dtype: _Dtype = None,
    rng: Any = None, data_rvs: Callable[[int], Any] | None = None, *, random_state: Any = None,
) -> Tensor:  # fmt: skip
    sampler = data_rvs and (lambda size: data_rvs(size))
    return as_matrix(
        random_array(
            (m, n), density=density, format=format, dtype=dtype, rng=rng, data_sampler=sampler,
            random_state=random_state,
        )
    )  # fmt: skip


def rand(
    m: int, n: int, density: float = 0.01, format: str = "coo", dtype: _Dtype = None,
    rng: Any = None, *, random_state: Any = None,
) -> Tensor:  # fmt: skip
    return random(m, n, density, format, dtype, rng, random_state=random_state)
