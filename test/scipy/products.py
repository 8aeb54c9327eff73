"""Compares examples/spmv.mlir and spmm.mlir with SciPy, on generated matrices and on a folder's."""

import harness  # isort: skip

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import scipy.io
import scipy.sparse as sp

WIDTH = 33


def expect_product(actual, matrix, operand):
    """Allows the rounding that any order of summation can cause, and no more."""
    expected = matrix @ operand
    assert actual.shape == expected.shape, f"shape {actual.shape}, expected {expected.shape}"
    terms = np.diff(matrix.indptr)[:, None] + 2
    limits = np.finfo(actual.dtype)
    bound = terms * (limits.eps * (abs(matrix) @ abs(operand)) + limits.tiny)
    wrong = np.argwhere(~(abs(actual - expected) <= bound))
    assert len(wrong) == 0, f"{len(wrong)} wrong elements of {actual.shape}, first at {wrong[0]}"


def compare_file(path, spargo):
    matrix = sp.csr_array(scipy.io.mmread(path), dtype=np.float64)
    random = np.random.default_rng(2)
    x = random.uniform(-1, 1, (matrix.shape[1], 1))
    b = random.uniform(-1, 1, (matrix.shape[1], WIDTH)).astype(np.float32)
    y = spargo.run(harness.ROOT / "examples/spmv.mlir", [path, x], "m").results[0]
    expect_product(y, matrix, x)
    c = spargo.run(harness.ROOT / "examples/spmm.mlir", [path, b], "d").results[0]
    expect_product(c, matrix, b.astype(np.float64))


def compare_matrix(matrix, spargo):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "matrix.mtx"
        scipy.io.mmwrite(path, matrix)
        compare_file(path, spargo)


def collect(options):
    random = np.random.default_rng(1)
    mask = random.random((532, 231)) < 0.03
    mask[7], mask[-1] = True, False
    ragged = sp.coo_array(mask * random.standard_normal(mask.shape))
    matrices = {"ragged": ragged, "symmetric": ragged.T @ ragged, "empty": sp.coo_array((5, 3))}
    checks = [(name, partial(compare_matrix, matrix)) for name, matrix in matrices.items()]
    return checks + [(f.name, partial(compare_file, f)) for f in harness.real_matrices(options)]


if __name__ == "__main__":
    harness.main(__doc__, collect)
