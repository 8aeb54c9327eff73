"""NumPy's `random`, whose `shuffle` also takes a tensor.

NumPy's own swaps the rows of any other kind of array through views, which overwrites some of them.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from ._core.tensor import Tensor
from ._ops.selecting import take


def _shuffle(numpys: Callable[..., None], x: Any, **axis: int) -> None:
    if not isinstance(x, Tensor):
        return numpys(x, **axis)
    along = axis.get("axis", 0)
    numpys(order := np.arange(x.shape[along]))
    x[...] = take(x, order, along)


def shuffle(x: Any) -> None:
    _shuffle(np.random.shuffle, x)


class Generator(np.random.Generator):
    def shuffle(self, x: Any, axis: int = 0) -> None:
        _shuffle(super().shuffle, x, axis=axis)


class RandomState(np.random.RandomState):
    def shuffle(self, x: Any) -> None:
        _shuffle(super().shuffle, x)


def default_rng(seed: Any = None) -> Generator:
    if isinstance(seed, Generator):
        return seed
    return Generator(np.random.default_rng(seed).bit_generator)


def __getattr__(name: str) -> Any:
    if name.startswith("_"):
        raise AttributeError(name)
    return getattr(np.random, name)
