"""Seeded random functions on NumPy and SciPy, on Spargo, and under jit, while their state changes.

$SPARGO_SEEDS=FIRST:END runs other seeds. All values are small multiples of a power of two, so that
the results are exact in any order of summing.
"""

import os
from types import SimpleNamespace

import numpy as np
import pytest
import scipy.sparse as sp
import spargo
from samples import dense, expect, sparse

SEEDS = range(*map(int, os.environ.get("SPARGO_SEEDS", "0:12").split(":")))
STEPS = 7


def extreme(name):
    def function(xp, a, b):
        if xp is np and sp.issparse(a):
            return getattr(a, name)(b)
        return getattr(xp, name)(a, b)

    return function


def repeat(xp, a, x, count):
    def step(i, y):
        return xp.minimum(abs(a @ y), 3).astype(x.dtype) + (i > 0)

    if xp is spargo:
        return spargo.fori_loop(0, count, step, x)
    for i in range(count):
        x = step(i, x)
    return x


def choose(xp, x, y):
    if xp is spargo:
        return spargo.cond(x.sum() > 0, lambda: x + y, lambda: x * y)
    return x + y if x.sum() > 0 else x * y


# The result, then the operands: a Sparse or dense Matrix, a Vector, a Number, or a Count.
OPS = [
    ("S", "SS", lambda xp, a, b: a + b),
    ("S", "SS", lambda xp, a, b: a - b.T),
    ("S", "SS", lambda xp, a, b: a * b),
    ("S", "SS", lambda xp, a, b: a @ b),
    ("S", "SN", lambda xp, a, n: a * n),
    ("S", "SM", lambda xp, a, m: a * m),
    ("S", "SV", lambda xp, a, x: a * x[:, None]),
    ("S", "SC", lambda xp, a, n: abs(a) ** (n + 1)),
    ("S", "SC", lambda xp, a, n: (a > n).astype(a.dtype)),
    ("S", "S", lambda xp, a: (a != 0).astype(a.dtype)),
    ("S", "SC", extreme("minimum")),
    ("S", "SS", extreme("maximum")),
    ("S", "S", lambda xp, a: -a.T),
    ("M", "SM", lambda xp, a, m: a @ m),
    ("M", "MS", lambda xp, m, a: m @ a),
    ("M", "SM", lambda xp, a, m: a + m),
    ("M", "MV", lambda xp, m, x: m.T - x),
    ("M", "VV", lambda xp, x, y: x[:, None] * y),
    ("V", "SV", lambda xp, a, x: a @ x),
    ("V", "SVN", lambda xp, a, x, n: n * (a.T @ x) + x),
    ("V", "MV", lambda xp, m, x: x @ m),
    ("V", "S", lambda xp, a: a.sum(axis=1)),
    ("V", "M", lambda xp, m: m.max(axis=0)),
    ("V", "VN", extreme("maximum")),
    ("V", "VVN", lambda xp, x, y, n: xp.where(x > y, x, n)),
    ("V", "VV", lambda xp, x, y: x * (x @ y)),
    ("V", "VC", lambda xp, x, n: x * 2.0**-n),
    ("V", "SVC", repeat),
    ("V", "VV", choose),
]


def draw(rng, sort, size, dtype):
    if sort == "S":
        return sparse(rng, (size, size), dtype)
    if sort in "MV":
        return dense(rng, (size, size) if sort == "M" else size, dtype)
    return int(rng.integers(4)) if sort == "C" else [0, 2, -1, 0.5, 0.0][rng.integers(5)]


def random_function(rng):
    """It takes each operand from its results, its arguments or its state, and stores a result."""
    sorts, steps = list("SMVNCSV"), []
    for choice in rng.integers(len(OPS), size=STEPS):
        result, operands, op = OPS[choice]
        places = [[place for place, s in enumerate(sorts) if s == sort][-3:] for sort in operands]
        steps.append((op, [rng.choice(candidates) for candidates in places]))
        sorts.append(result)
    stored = max(place for place, sort in enumerate(sorts) if sort == "V")

    def function(xp, state, a, x):
        values = [state.S, state.M, state.V, state.N, state.C, a, x]
        for op, places in steps:
            values.append(op(xp, *(values[place] for place in places)))
        state.V = xp.minimum(abs(values[stored]), 2).astype(x.dtype)
        return [*values[-3:], state.V]

    return function


def on_spargo(value):
    return spargo.asarray(value) if hasattr(value, "shape") else value


@pytest.mark.parametrize("seed", SEEDS)
def test_numpy_eager_calls_and_jit_agree(seed):
    rng = np.random.default_rng(seed)
    function, dtype = random_function(rng), rng.choice(["f8", "i8"])
    traced = spargo.jit(function)
    states = [SimpleNamespace() for _ in range(3)]
    first, second = rng.integers(3, 7, 2)
    for size, changed in [(first, "SMVNC"), (first, "SNC"), (second, "SMVNC")]:
        for sort in changed:
            value = draw(rng, sort, size, dtype)
            for state, held in zip(
                states, [value, on_spargo(value), on_spargo(value)], strict=True
            ):
                setattr(state, sort, held)
        a, x = (draw(rng, sort, size, dtype) for sort in "SV")
        references = function(np, states[0], a, x)
        plains = function(spargo, states[1], on_spargo(a), on_spargo(x))
        for reference, plain, fused in zip(
            references, plains, traced(spargo, states[2], a, x), strict=True
        ):
            expect(plain, reference)
            expect(fused, reference)
            assert (plain.format != "dense") == sp.issparse(reference)
            assert fused.format == plain.format
            if sp.issparse(reference):
                patterns = [np.stack(t.to_scipy().tocoo().coords) for t in (plain, fused)]
                np.testing.assert_array_equal(*patterns)
