"""Each refusal says what is wrong, and with which argument."""

import re

import numpy as np
import pytest
import scipy.sparse as sp
import spargo
from samples import ROOT, expect, laplacian

A, X = sp.csr_array(np.eye(3, 4)), np.ones(4)


def broken(index):
    matrix = sp.csr_array(np.eye(3))
    matrix.indices = np.array([0, index, 2])
    return matrix


def traced(function, *args):
    return lambda: spargo.jit(function)(*args)


def used_after_its_loop(x):
    inside = []
    spargo.fori_loop(0, 2, lambda _, y: inside.append(y) or y, x)
    return inside[0] + x


REFUSALS = [
    (lambda: spargo.asarray("a.mtx"), TypeError, "argument 'a': expected an array of numbers"),
    (lambda: spargo.asarray(X.astype("g")), TypeError, "argument 'a': the dtype float128"),
    (lambda: spargo.asarray(np.ma.array(X)), TypeError, "argument 'a': a masked array"),
    (lambda: spargo.asarray(broken(7)), ValueError, "argument 'a': level 1 has size 3"),
    (lambda: spargo.asarray(broken(2**32)), ValueError, "coordinates[1] is 4294967296"),
    (lambda: spargo.asarray(A, "gpu"), ValueError, "argument 'device': unknown device 'gpu'"),
    (lambda: spargo.asarray(A, "cuda:99"), RuntimeError, "no "),
    (lambda: spargo.asarray(A, format="ell"), ValueError, "'format': unknown format 'ell'; choose"),
    (lambda: spargo.asarray(X, format="csr"), ValueError, "csr cannot hold a tensor of rank 1"),
    (
        lambda: spargo.asarray(A, format="bsr:2x2"),
        ValueError,
        "not a multiple of the format's block",
    ),
    (lambda: spargo.asarray([X], format="2:4"), ValueError, "argument 'format'"),
    (lambda: spargo.asarray(A) @ X[:3], ValueError, "'b' must have 4 rows, but it has shape (3,)"),
    (lambda: spargo.asarray(A) @ 2.0, ValueError, "argument 'b' must be a vector or a matrix"),
    (lambda: spargo.matmul(A, None), TypeError, "matmul: argument 'b': expected an array"),
    (lambda: spargo.add(A, X[:3]), ValueError, "'a' has shape (3, 4) and 'b' has shape (3,)"),
    (lambda: spargo.maximum(X * 1j, X), TypeError, "'a' or 'b': max is not defined for complex"),
    (lambda: spargo.astype(X * 1j, float), TypeError, "would drop the imaginary part"),
    (lambda: spargo.add(X.astype("i1"), 300), TypeError, "300 does not fit in i8"),
    (lambda: spargo.sum(A, 2), np.exceptions.AxisError, "axis 2 is out of bounds"),
    (lambda: spargo.max(X[:0]), ValueError, "argument 'x' of shape (0,) has no elements"),
    (lambda: spargo.reshape(X, (3, -1)), ValueError, "'shape': (4,) cannot become (3, -1)"),
    (lambda: np.asarray(spargo.asarray(A)), TypeError, "use numpy() or to_scipy()"),
    (lambda: bool(spargo.asarray(X)), ValueError, "shape (4,) is not one number"),
    (lambda: spargo.sddmm(A.toarray(), A, np.eye(4)), ValueError, "'mask' must be sparse"),
    (lambda: spargo.prune_2to4(A.T), ValueError, "'weights': 2:4 needs a matrix whose columns"),
    (lambda: spargo.einsum("ij,j", A), ValueError, "names 2 operands, but 1 were given"),
    (lambda: spargo.einsum("i?", A), ValueError, "column 2: expected a letter"),
    (
        lambda: spargo.einsum("ij,i", A, X),
        ValueError,
        "i has size 4 in operand1, but 3 in operand0",
    ),
    (lambda: spargo.einsum("y(i) = x(i) *", x=X), ValueError, "column 14: expected a tensor"),
    (lambda: spargo.einsum("y(i) = x(i)", x=X, y=X), ValueError, "'y' is named like the result"),
    (lambda: spargo.read("missing.mtx"), FileNotFoundError, "missing.mtx"),
    (lambda: spargo.read(__file__), ValueError, "test_errors.py"),
    (lambda: spargo.write("a.xyz", A), ValueError, "a.xyz"),
    (lambda: spargo.compile("func.func @f( {"), ValueError, "<mlir_text>:1:"),
    (lambda: spargo.configure(kernels="best"), ValueError, "kernels must be one of auto, native"),
    (lambda: spargo.jit(static_argnames="n")(lambda x: x), ValueError, "has no parameter 'n'"),
    (
        traced(lambda x: spargo.fori_loop(0, 2, lambda _, y: y if y.sum() > 0 else -y, x), X),
        TypeError,
        "use spargo.where, cond, while_loop",
    ),
    (traced(used_after_its_loop, X), TypeError, "this tensor was made in a loop or a branch"),
    (traced(lambda x: x @ [x.sum()] * 4, X), TypeError, "pass one array instead"),
    (
        traced(lambda x: spargo.cond(x.sum() > 0, lambda: x, lambda: x > 0), X),
        TypeError,
        "'if_false': dense bool of shape (4,) cannot take the place of dense float64",
    ),
    (
        traced(lambda a, x: spargo.fori_loop(0, 2, lambda _, y: a @ y, x), A, X),
        TypeError,
        "'body': dense float64 of shape (3,) cannot take the place of dense float64 of shape (4,)",
    ),
    (
        traced(lambda x: spargo.while_loop(lambda y: y > 0, lambda y: y - 1, x), X),
        TypeError,
        "the result of 'condition': expected one number",
    ),
    (
        lambda: spargo.asarray(A, "cpu") @ spargo.asarray(X, "checked"),
        ValueError,
        "argument 'b' is on checked, but argument 'a' is on cpu",
    ),
    (
        lambda: spargo.compile((ROOT / "test/programs/gpu/gpu_launch.mlir").read_text()),
        NotImplementedError,
        "only `spargo run` takes",
    ),
]


@pytest.mark.parametrize(("work", "kind", "text"), REFUSALS, ids=[row[2] for row in REFUSALS])
def test_refuses(work, kind, text):
    with pytest.raises(kind, match=re.escape(text)):
        work()


def test_goes_on_after_memory_runs_out():
    matrix, x = laplacian(8), np.ones((64, 4096))
    a = spargo.asarray(matrix)
    spargo.configure(memory_limit=spargo.stats().device_bytes + 100_000)
    try:
        with pytest.raises(MemoryError, match="memory limit"):
            a @ x
    finally:
        spargo.configure(memory_limit=2**63)
    expect(a @ x, matrix @ x)
