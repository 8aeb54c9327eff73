"""Pickles of format version 1 name these. See `_convert.py`."""

from typing import NamedTuple

_DTYPES = "bool int8 int16 int32 int64 float16 bfloat16 float32 float64 complex64 complex128"


def Element(number: int) -> str:
    return _DTYPES.split()[number]


class TensorType(NamedTuple):
    dtype: str
    shape: tuple[int, ...]
    format: str
