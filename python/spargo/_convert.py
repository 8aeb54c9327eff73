"""Migrates pickles of format version 1, which name this module and `_types.py`."""

from typing import Any

from ._core.pickles import restore_tensor
from ._core.tensor import Tensor
from ._types import TensorType


def from_host(type: TensorType, arrays: list[Any], device: str) -> Tensor:
    return restore_tensor({"version": 2, **type._asdict(), "arrays": arrays, "device": device})
