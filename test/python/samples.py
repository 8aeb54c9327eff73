"""Operands for the tests, and the comparison of results."""

from pathlib import Path

import numpy as np
import scipy.sparse as sp
import spargo

ROOT = Path(__file__).resolve().parents[2]


def dense(rng, shape, dtype=np.float64):
    """Small whole numbers, so that sums are exact in any order. None is zero."""
    values = rng.choice([-3, -2, -1, 1, 2, 3], shape)
    if np.dtype(dtype).kind == "c":
        values = values + 1j * dense(rng, shape)
    return np.asarray(values, dtype)


def sparse(rng, shape=(12, 8), dtype=np.float64):
    """With an empty row."""
    values = dense(rng, shape, dtype) * (rng.random(shape) < 0.4)
    values[1] = 0
    return sp.csr_array(values)


def laplacian(side):
    line = sp.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(side, side))
    return sp.kronsum(line, line, format="csr")


def expect(actual, expected, ulps=0):
    """The same dtype and shape, and the same values to within so many roundings of the largest."""
    assert isinstance(actual, spargo.Tensor)
    expected = expected.toarray() if sp.issparse(expected) else np.asarray(expected)
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    if ulps == 0 or expected.dtype.kind in "bi":
        np.testing.assert_array_equal(actual.numpy(), expected)
        return
    scale = np.max(np.abs(expected), where=np.isfinite(expected), initial=0)
    bound = ulps * np.finfo(expected.dtype).eps * scale
    np.testing.assert_allclose(actual.numpy(), expected, rtol=0, atol=bound)


def counts_during(work):
    """How much each of spargo.stats() grows."""
    before = spargo.stats()
    work()
    return spargo.Stats(*np.subtract(spargo.stats(), before).tolist())


def kinds(explanation):
    assert {row.place for row in explanation} <= {"device"}, explanation
    return [row.kind for row in explanation]
