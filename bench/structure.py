#!/usr/bin/env python3
"""Times changes of structure beside CuPy on a GPU, or beside SciPy on the CPU, and checks them.

    SPARGO_DEVICE=cuda bench/structure.py
    SPARGO_DEVICE=cpu OMP_NUM_THREADS=2 bench/structure.py

The matrix is square, of f64, with 16 random draws a row. Both libraries run the same lines. Each
timed call gets a matrix and coordinates that it has not seen, but for "build again", which has the
coordinates of "build CSR" in new arrays. Spargo also runs a tenth of the entries.
"""

import argparse
import statistics
import time
from collections import defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse
import spargo
import spargo.sparse

ROW_LENGTH = 16
AGAIN = "build again"


class Library(NamedTuple):
    name: str
    xp: Any
    sparse: Any
    csr: Any
    wait: Callable[[], object]


class Measured(NamedTuple):
    seconds: float
    bytes: int
    """What Spargo holds for the result."""
    checksum: tuple[int, float]


def without_small(A: Any) -> Any:
    A.data *= A.data > 0.5
    A.eliminate_zeros()
    return A


def cases(lib: Library, entries: int, turn: int) -> dict[str, Callable[[], Any]]:
    rng, n = np.random.default_rng(turn), entries // ROW_LENGTH
    rows, columns = (lib.xp.asarray(rng.integers(0, n, entries, np.int32)) + 0 for _ in range(2))
    values = lib.xp.asarray(rng.random(entries)) + 0
    chosen = lib.xp.asarray(rng.permutation(n)[: n // 2].astype(np.int32)) + 0
    A = lib.csr((values, (columns, rows)), shape=(n, n))
    again, middle = (values * 2, (rows + 0, columns + 0)), slice(n // 4, 3 * n // 4)
    return {
        "build CSR": lambda: lib.csr((values, (rows, columns)), shape=(n, n)),
        AGAIN: lambda: lib.csr(again, shape=(n, n)),
        "gather rows": lambda: A[chosen],
        "gather columns": lambda: A[:, chosen],
        "block slice": lambda: A[middle, middle],
        "vstack": lambda: lib.sparse.vstack([A, A], format="csr"),
        "hstack": lambda: lib.sparse.hstack([A, A], format="csr"),
        "tril": lambda: lib.sparse.tril(A, format="csr"),
        "transpose": lambda: A.T.tocsr(),
        "drop entries": lambda: without_small(A),
    }


def checksum(lib: Library, matrix: Any) -> tuple[int, float]:
    left, right = (lib.xp.asarray(np.sqrt(np.arange(1.0, n + 1))) for n in matrix.shape)
    return matrix.nnz, float(left @ (matrix @ right))


def measure(lib: Library, entries: int, turns: int) -> dict[str, Measured]:
    """The median time after one turn to warm up."""
    times, measured = defaultdict(list), {}
    for turn in range(turns + 1):
        built = None
        for name, case in cases(lib, entries, turn).items():
            lib.wait()
            held, start = spargo.stats().device_bytes, time.perf_counter()
            result = case()
            assert result.nnz > 0
            lib.wait()
            times[name].append(time.perf_counter() - start)
            held = spargo.stats().device_bytes - held
            if turn == turns:
                seconds = statistics.median(times[name][1:])
                measured[name] = Measured(seconds, held, checksum(lib, result))
            built = result if built is None else built
            del result
    return measured


def peer_for(device: str) -> Library:
    if device == "cpu":
        return Library("SciPy", np, scipy.sparse, scipy.sparse.csr_array, lambda: None)
    import cupy
    from cupyx.scipy import sparse

    return Library("CuPy", cupy, sparse, sparse.csr_matrix, cupy.cuda.Device().synchronize)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--entries", type=int, default=32_000_000)
    parser.add_argument("--turns", type=int, default=3)
    arguments = parser.parse_args()
    own = Library("Spargo", spargo, spargo.sparse, spargo.sparse.csr_array, spargo.synchronize)
    peer = peer_for(spargo.zeros(1).device)

    tenth = measure(own, arguments.entries // 10, arguments.turns)
    peak_of_tenth = spargo.stats().peak_device_bytes
    ours, theirs = (measure(lib, arguments.entries, arguments.turns) for lib in (own, peer))
    print(f"{'ms':16}{'Spargo':>10}{peer.name:>10}{'speed-up':>10}   to a tenth: time, memory")
    speedups = {name: theirs[name].seconds / one.seconds for name, one in ours.items()}
    for name, one in ours.items():
        np.testing.assert_allclose(one.checksum, theirs[name].checksum, rtol=1e-11, err_msg=name)
        times = f"{1e3 * one.seconds:10.2f}{1e3 * theirs[name].seconds:10.2f}{speedups[name]:10.2f}"
        growth = f"{one.seconds / tenth[name].seconds:19.1f}{one.bytes / tenth[name].bytes:8.1f}"
        print(f"{name:16}{times}{growth}")
    del speedups[AGAIN]
    print(f"geometric mean, without '{AGAIN}': {statistics.geometric_mean(speedups.values()):.2f}")
    print(f"peak memory, to a tenth: {spargo.stats().peak_device_bytes / peak_of_tenth:.1f}")


if __name__ == "__main__":
    main()
