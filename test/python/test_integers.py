"""Unsigned types, integer powers and NumPy's protocols, beside NumPy."""

import itertools
import pickle

import numpy as np
import pytest
import scipy.sparse as sp
import spargo
from samples import expect

UNSIGNED = ["u1", "u2", "u4", "u8"]


def extremes(dtype):
    limits = np.iinfo(dtype)
    return np.array([limits.min, 1, 5, limits.max // 2 + 1, limits.max], dtype)


@pytest.mark.parametrize("dtype", UNSIGNED)
def test_unsigned_arithmetic(dtype):
    def results(xp, x, y):
        wrapping = [~x, -x, x - y, x * y + 3, x**y, abs(x), xp.maximum(x, y), x @ y]
        compared = [x < y, x >= 200, x > -1, x == 2**64 - 1, x < 2**70]
        reduced = [x.sum(), x.max(), x.min(), xp.prod(x + 2), x.mean()]
        return [*wrapping, *compared, *reduced, x / y.max(), x.astype("f8"), x.astype("i1")]

    x = extremes(dtype)
    y = x[::-1].copy()
    traced = spargo.jit(lambda x, y: results(spargo, x, y))
    for result, reference in zip(traced(x, y), results(np, x, y), strict=True):
        expect(result, reference, ulps=2 if reference.dtype.kind == "f" else 0)


def test_signed_and_unsigned_mix_as_in_numpy():
    def results(*arrays):
        pairs = itertools.product(arrays[:4], arrays[4:])
        return [result for x, y in pairs for result in (x + y, x > y)]

    arrays = [extremes(dtype) for dtype in [*UNSIGNED, "i1", "i4", "i8"]]
    arrays += [np.arange(5, dtype="f2"), np.arange(5) > 2]
    with np.errstate(over="ignore"):
        for result, reference in zip(spargo.jit(results)(*arrays), results(*arrays), strict=True):
            expect(result, reference)


@pytest.mark.parametrize("other", ["u1", "i4", "f4"])
def test_unsigned_matrices(other, tmp_path):
    matrix = sp.csr_array(np.array([[200, 0, 255], [0, 0, 0], [1, 129, 0]], np.uint8))
    a, x = spargo.asarray(matrix), np.array([1, 2, 130], other)
    expect(a @ x, matrix @ x)
    expect(spargo.jit(lambda a, x: a.astype(other) @ x)(a, x), matrix @ x)
    expect(a @ a.T.astype(other), matrix @ matrix.T.astype(other))
    expect(a.max(axis=1), matrix.toarray().max(axis=1))
    spargo.write(tmp_path / "a.npz", (a + a).asformat("csc"))
    expect(spargo.read(tmp_path / "a.npz"), matrix + matrix)
    expect(pickle.loads(pickle.dumps(a)), matrix)
    assert np.from_dlpack(a.max(axis=1), device="cpu").dtype == np.uint8


def test_powers_of_integers_and_booleans():
    flags, x = np.array([True, False]), np.array([2, -3], np.int16)
    b, tensor = spargo.asarray(flags), spargo.asarray(x)
    expect(b**2, flags**2)
    expect(spargo.power(b, 2), np.power(flags, 2))
    expect(b**b, flags**flags)
    for exponent in (0, 1, 7, 13, 0.5, -1.0):
        with np.errstate(invalid="ignore"):
            expect(tensor**exponent, x**exponent, ulps=2)
    for power in (lambda: tensor**-1, lambda: tensor**tensor, lambda: 2**tensor):
        for run in (power, spargo.jit(power)):
            with pytest.raises(ValueError, match="negative power"):
                run()


@pytest.mark.parametrize("value", [1, True, 0.5, 2j, 2**63, np.float32(3), np.array(7, "u1")])
def test_full_takes_its_values_dtype(value):
    expect(spargo.full(2, value), np.full(2, value))


def test_a_number_must_fit_an_integer_tensor():
    x = np.array([1, 2], np.uint8)
    for function in (spargo.minimum, spargo.jit(spargo.minimum)):
        for number in (-1, 256, 2**70):
            with pytest.raises(OverflowError, match="does not fit in u8"):
                function(x, number)
    with pytest.raises(ValueError, match="does not fit in u8"):
        spargo.einsum("y(i) = x(i) + s", x=x, s=256)


def test_norm_takes_its_axis_by_name():
    with pytest.raises(TypeError, match=r"write norm\(x, axis=1\)"):
        spargo.norm(np.eye(2), 1)


def test_ufuncs_write_to_an_array_on_the_host():
    t, out = spargo.asarray(np.arange(4.0)), np.zeros(4)
    np.add(t, 1, out=out, where=t > 1)
    np.add.at(out, spargo.asarray([0, 0]), t.max())
    np.testing.assert_array_equal(out, [6, 0, 3, 4])


def test_an_unknown_operand_gets_its_turn():
    class Plain:
        def __rmatmul__(self, other):
            return "reflected"

        __radd__ = __gt__ = __rmatmul__

    class WithUfuncs:
        def __array_ufunc__(self, *arguments, **options):
            return "ufunc"

    class Declining(Plain):
        __array_ufunc__ = None

        def __array__(self, dtype=None, copy=None):
            return np.ones(2)

    t = spargo.ones(2)
    assert {t @ Plain(), t + Plain(), t < Plain(), t + Declining()} == {"reflected"}
    assert np.add(t, WithUfuncs()) == "ufunc"
    assert (t == "text") is False
