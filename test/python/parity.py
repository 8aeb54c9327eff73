"""Runs one line of NumPy's or SciPy's on them and on Spargo, and compares what comes out.

Each distinct program costs a compile, so a case is tried on a sample of its variants, which its
name decides. SPARGO_TEST_VARIANTS sets their number.
"""

import importlib.metadata
import itertools
import os
import random
import re
import warnings
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pytest
import scipy.sparse as sp
import spargo
import spargo.sparse
from samples import ROOT

WHOLE = ("i1", "i4", "i8", "u1", "u8")
REAL = ("f4", "f8")
INEXACT = (*REAL, "c8", "c16")
ORDERED = ("?", *WHOLE, *REAL)
NUMBERS = (*WHOLE, *INEXACT)
EVERY = ("?", *NUMBERS)
DENSE = ("dense",)
SPARSE = ("csr", "csc", "coo")
ANY_FORMAT = ("dense", "dense", *SPARSE)
VALUES = ("plain", "special", "empty")
"""Small numbers; those with NaN and Inf among them; and a first axis of size 0."""
VARIANTS = int(os.environ.get("SPARGO_TEST_VARIANTS", 2))


@dataclass(frozen=True)
class Case:
    """`call` takes numpy or spargo, their `sparse`, and an array for each of the `inputs`.

    An input is a shape, or else an array that every variant uses as it is. The format is that of
    each input that is a matrix. NumPy gets those as dense arrays, unless `on_scipy` is set.
    """

    name: str
    call: Callable[..., Any]
    inputs: Sequence[Any] = ((6, 4),)
    dtypes: Sequence[str] = EVERY
    formats: Sequence[str] = DENSE
    values: Sequence[str] = VALUES
    on_scipy: bool = False
    ulps: int = 16

    def __str__(self):
        return self.name


def _numbers(rng, shape, dtype, values):
    numbers = rng.integers(0 if dtype.kind == "u" else -4, 5, shape).astype(float)
    if dtype.kind in "fc":
        numbers = np.array(numbers * rng.choice([0.25, 1], shape))
        if values == "special" and numbers.size:
            count = min(numbers.size // 3, 3)
            special = rng.permutation([np.nan, np.inf, -np.inf])[:count]
            numbers.flat[rng.choice(numbers.size, count, replace=False)] = special
    if dtype.kind == "c":
        # Libraries differ in which part of a complex result is Inf, so NaN alone is tried.
        numbers = np.where(np.isinf(numbers), 1, numbers) + 1j * rng.choice([-1.5, 0.5, 2], shape)
    return np.asarray(numbers > 0 if dtype.kind == "b" else numbers, dtype)


def _operand(rng, shape, dtype, format, values):
    array = _numbers(rng, shape, np.dtype(dtype), values)
    if format == "dense" or array.ndim != 2 or dtype == "f2":  # SciPy has no float16.
        return array
    stored = np.nonzero(rng.random(shape) < 0.6)  # Zeros are among them.
    return sp.coo_array((array[stored], stored), shape=shape).asformat(format)


def _operands(case, rng, dtype, format, values):
    first = next((shape[0] for shape in case.inputs if isinstance(shape, tuple) and shape), None)
    for shape in case.inputs:
        if not isinstance(shape, tuple):
            yield shape.copy()
            continue
        if values == "empty":
            shape = tuple(0 if size == first else size for size in shape)
        yield _operand(rng, shape, dtype, format, values)


def _compare(have, want, case):
    if isinstance(want, tuple | list):
        assert len(have) == len(want)
        for pair in zip(have, want, strict=True):
            _compare(*pair, case)
        return
    if not isinstance(want, np.ndarray | np.generic) and not sp.issparse(want):
        assert have == want
        return
    assert isinstance(have, spargo.Tensor), "the result has left the device"
    if case.on_scipy:
        assert (have.format != "dense") == sp.issparse(want)
    want = want.toarray() if sp.issparse(want) else np.asarray(want)
    assert (have.dtype, have.shape) == (want.dtype, want.shape)
    if want.dtype.kind not in "fc":
        np.testing.assert_array_equal(have.numpy(), want)
        return
    share = case.ulps * np.finfo(want.dtype).eps
    scale = np.max(abs(want), where=np.isfinite(want), initial=0)
    np.testing.assert_allclose(have.numpy(), want, rtol=0, atol=share * float(scale))


def _reference(case, operands):
    """None where NumPy refuses the variant."""
    arrays = [x.copy() if case.on_scipy or not sp.issparse(x) else x.toarray() for x in operands]
    with warnings.catch_warnings(action="ignore"):
        try:
            return [case.call(np, sp, *arrays)]
        except (ValueError, IndexError, TypeError):
            return None


def check(case: Case, variants: int = VARIANTS):
    """The variants take turns at running eagerly and under jit."""
    seed = zlib.crc32(case.name.encode())
    choices = list(itertools.product(case.dtypes, case.formats, case.values))
    random.Random(seed).shuffle(choices)
    # An empty operand shows little, and needs no new program, so it comes on top of the others.
    empties = [choice for choice in choices if choice[2] == "empty"]
    rng, done = np.random.default_rng(seed), 0
    for dtype, format, values in (choice for choice in choices if choice not in empties):
        is_traced = (seed + done) % 2 == 1
        if _agrees(case, rng, (dtype, format, values), is_traced):
            if empties:
                _agrees(case, rng, (dtype, format, "empty"), is_traced)
            if (done := done + 1) == variants:
                break
    assert done, "NumPy refuses every variant"


def _agrees(case, rng, variant, is_traced):
    operands = list(_operands(case, rng, *variant))
    if (wanted := _reference(case, operands)) is None:
        return False

    def call(*tensors):
        return case.call(spargo, spargo.sparse, *tensors)

    try:
        tensors = [spargo.asarray(x) for x in operands]
        _compare((spargo.jit(call) if is_traced else call)(*tensors), wanted[0], case)
    except Exception as error:
        error.add_note(f"for {variant}, {'under jit' if is_traced else 'eagerly'}")
        raise
    return True


def documented_missing(namespace: str) -> set[str]:
    """The names in this namespace's row of the table "Missing" in docs/numpy.md."""
    text = (ROOT / "docs/numpy.md").read_text().partition("## Missing")[2]
    for library, version in re.findall(r"(NumPy|SciPy) (\d+\.\d+)", text):
        if not importlib.metadata.version(library).startswith(version + "."):
            pytest.skip(f"the table is for {library} {version}")
    (row,) = re.findall(rf"^\| `{re.escape(namespace)}` \|(.*)\|$", text, re.MULTILINE)
    return set(" ".join(re.findall(r"`([^`]*)`", row)).split())
