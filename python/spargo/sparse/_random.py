"""Random patterns. NumPy's generators draw them, on the host."""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
import numpy.typing as npt

from .._core.tensor import Tensor
from .._core.types import Shape
from ._classes import coo_array, csr_array
from ._parts import in_format

_MOST_SHUFFLED = 2**26
"""The old generator shuffles every place to choose a few."""


def random_array(
    shape: Shape,
    *,
    density: float = 0.01,
    format: str | None = "coo",
    dtype: npt.DTypeLike | None = None,
    rng: Any = None,
    data_sampler: Callable[..., Any] | None = None,
    random_state: Any = None,
    device: str | None = None,
) -> Tensor:
    """Entries at uniformly random places. A seed gives the array that it gives in SciPy."""
    if not 0 <= density <= 1:
        raise ValueError(f"random_array: argument 'density' must be from 0 to 1, but is {density}")
    shape, source = tuple(map(operator.index, shape)), _source_for(rng, random_state)
    count = round(density * math.prod(shape))
    places = _places(source, shape, count)
    dtype = np.dtype(dtype)
    values = data_sampler(size=count) if data_sampler else _values(source, dtype, count)
    build = csr_array if format == "csr" else coo_array
    return in_format(build((values, places), shape, dtype, device=device), format)


def _source_for(rng: Any, random_state: Any) -> Any:
    if rng is not None and random_state is not None:
        raise TypeError("random_array: give the argument 'rng' or 'random_state', not both")
    if isinstance(random_state, int | np.integer):
        return np.random.RandomState(random_state)
    source = random_state if rng is None else rng
    if source is None or source is np.random or isinstance(source, np.random.RandomState):
        return source or np.random
    return np.random.default_rng(source)


def _places(source: Any, shape: Shape, count: int) -> list[Any]:
    size = math.prod(shape)
    if size > _MOST_SHUFFLED and not isinstance(source, np.random.Generator):
        source = np.random.default_rng(source.randint(2**31, size=4))
    if size < 2**63:
        chosen = source.choice(size, count, replace=False) if size else np.zeros(0, int)
        return list(np.unravel_index(chosen, shape, "F")) if size else [chosen] * len(shape)
    found = np.zeros((0, len(shape)), np.int64)
    while len(found) < count:
        more = source.integers(0, shape, (count - len(found), len(shape)))
        found = np.unique(np.concatenate([found, more]), axis=0)
    return list(found.T)


def _values(source: Any, dtype: np.dtype[Any], count: int) -> Any:
    if dtype.kind in "iu":
        draw = source.integers if isinstance(source, np.random.Generator) else source.randint
        return draw(np.iinfo(dtype).min, np.iinfo(dtype).max, count, dtype)
    values = source.uniform(size=count)
    return values + 1j * source.uniform(size=count) if dtype.kind == "c" else values
