#!/usr/bin/env python3
"""Times A times A on the CPU in Spargo and in SciPy, one after the other.

    OMP_NUM_THREADS=2 bench/scipy_spgemm.py build/bin/spargo-bench MATRIX...

A matrix is a Matrix Market file or one of the benchmark's generated matrices. Those are built
again here: stencils exactly, random ones from the same distribution. SciPy is not asked to sort
its result, which Spargo always does.
"""

import argparse
import json
import statistics
import subprocess
import time
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
import scipy.sparse as sparse

RANDOM = np.random.default_rng(1)
SAMPLES = 3


def line(side: int) -> Any:
    return sparse.diags([1.0, 1.0, 1.0], [-1, 0, 1], shape=(side, side))


def from_draws(rows: Any, columns: Any, size: int) -> Any:
    return sparse.coo_matrix((np.ones(rows.size), (rows, columns)), shape=(size, size))


def rmat(scale: int, draws: int) -> Any:
    size = 1 << scale
    rows, columns = np.zeros((2, size * draws), dtype=np.int32)
    for _ in range(scale):
        quadrant = RANDOM.choice(4, size=rows.size, p=[0.57, 0.19, 0.19, 0.05])
        rows, columns = 2 * rows + quadrant // 2, 2 * columns + quadrant % 2
    ids = RANDOM.permutation(size)
    return from_draws(ids[rows], ids[columns], size)


def pattern_of(name: str) -> Any:
    if Path(name).is_file():
        return scipy.io.mmread(name)
    family, first, second = name.split("-")
    last = int(second)
    if family == "grid2d":
        return sparse.kronsum(line(last), line(last))
    if family in ("grid3d", "fem3d"):
        blocks = [np.ones((3, 3))] if family == "fem3d" else []
        return reduce(lambda a, b: sparse.kron(a, b, "csr"), [line(last)] * 3 + blocks)
    if family == "rmat":
        return rmat(int(first), last)
    size = int(first[:-1]) << 20 if first.endswith("M") else int(first)
    return from_draws(np.arange(size).repeat(last), RANDOM.integers(size, size=size * last), size)


def scipy_microseconds(matrix: Any) -> float:
    times = []
    for _ in range(SAMPLES):
        start = time.perf_counter()
        matrix @ matrix
        times.append(1e6 * (time.perf_counter() - start))
    return statistics.median(times)


def spargo_microseconds(bench: str, name: str) -> float:
    command = [bench, "--device", "cpu", "--products", "spgemm", "--json", name]
    report = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    return float(report["results"][0]["spargo"]["microseconds"])


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("bench", help="the spargo-bench program")
    parser.add_argument("matrices", nargs="+")
    arguments = parser.parse_args()

    speedups = []
    print(f"{'matrix':24}{'Spargo, us':>12}{'SciPy, us':>12}{'speed-up':>10}")
    for name in arguments.matrices:
        matrix = sparse.csr_matrix(pattern_of(name))
        if matrix.shape[0] != matrix.shape[1]:
            continue
        matrix.data = RANDOM.uniform(-1, 1, matrix.nnz)
        ours, theirs = spargo_microseconds(arguments.bench, name), scipy_microseconds(matrix)
        speedups.append(theirs / ours)
        print(f"{Path(name).name:24}{ours:12.0f}{theirs:12.0f}{speedups[-1]:10.2f}", flush=True)
    print(f"{'geometric mean':48}{statistics.geometric_mean(speedups):10.2f}")


if __name__ == "__main__":
    main()
