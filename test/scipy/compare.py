"""Compares `spargo run` of examples/spmv.mlir and spmm.mlir with SciPy.

It takes a few generated matrices, and every real-valued Matrix Market file in a folder.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

SKIPPED = 77
try:
    import numpy as np
    import scipy.io
    import scipy.sparse as sp
except ImportError as error:
    print(f"skipped: {error}")
    sys.exit(SKIPPED)

ROOT = Path(__file__).resolve().parents[2]
WIDTH = 33


def generate(folder):
    random = np.random.default_rng(1)
    mask = random.random((532, 231)) < 0.03
    mask[7], mask[-1] = True, False
    ragged = sp.coo_array(mask * random.standard_normal(mask.shape))
    matrices = {"ragged": ragged, "symmetric": ragged.T @ ragged, "empty": sp.coo_array((5, 3))}
    for name, matrix in matrices.items():
        scipy.io.mmwrite(folder / f"{name}.mtx", matrix)
    return sorted(folder.glob("*.mtx"))


def run(options, program, matrix, operand, output):
    stats = output.with_suffix(".json")
    command = [options.spargo, "run", ROOT / "examples" / program, matrix, operand, "-o", output]
    command += ["--device", options.device, "--kernels", options.kernels, "--stats", stats]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 0, f"{program}: status {result.returncode}: {result.stderr}"
    assert json.loads(stats.read_text())["leaked_bytes"] == 0, f"{program} leaks"


def expect_product(actual, matrix, operand, dtype):
    """Allows the rounding that any order of summation can cause, and no more."""
    expected = matrix @ operand
    assert actual.shape == expected.shape, f"shape {actual.shape}, expected {expected.shape}"
    terms = np.diff(matrix.indptr)[:, None] + 2
    limits = np.finfo(dtype)
    bound = terms * (limits.eps * (abs(matrix) @ abs(operand)) + limits.tiny)
    wrong = np.argwhere(~(abs(actual - expected) <= bound))
    assert len(wrong) == 0, f"{len(wrong)} wrong elements of {actual.shape}, first at {wrong[0]}"


def compare(options, path):
    matrix = sp.csr_array(scipy.io.mmread(path), dtype=np.float64)
    random = np.random.default_rng(2)
    x = random.uniform(-1, 1, (matrix.shape[1], 1))
    b = random.uniform(-1, 1, (matrix.shape[1], WIDTH)).astype(np.float32)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        scipy.io.mmwrite(folder / "x.mtx", x, precision=17)
        np.save(folder / "b.npy", b)
        try:
            run(options, "spmv.mlir", path, folder / "x.mtx", folder / "y.mtx")
            expect_product(scipy.io.mmread(folder / "y.mtx"), matrix, x, np.float64)
            run(options, "spmm.mlir", path, folder / "b.npy", folder / "c.npy")
            c = np.load(folder / "c.npy")
            expect_product(c, matrix, b.astype(np.float64), c.dtype)
        except AssertionError as error:
            print(f"FAILED {path.name}: {error}", flush=True)
            return False
    return True


def main():
    shared = Path(os.environ.get("SPARGO_SHARED", ROOT.parent / "shared"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("spargo", help="the spargo program")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--kernels", default="auto")
    parser.add_argument("--matrices", type=Path, default=shared / "matrices")
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()

    files = sorted([*options.matrices.glob("*.mtx"), *options.matrices.glob("*.mtx.gz")])
    if not files:
        print(f"no files in {options.matrices}: using generated matrices alone")
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(options.jobs) as pool:
        paths = generate(Path(folder)) + [f for f in files if scipy.io.mminfo(f)[4] != "complex"]
        passed = sum(pool.map(lambda path: compare(options, path), paths))
    print(f"{passed} passed, {len(paths) - passed} failed")
    return 0 if passed == len(paths) else 1


if __name__ == "__main__":
    sys.exit(main())
