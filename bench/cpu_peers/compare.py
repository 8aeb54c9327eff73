"""Times Spargo's CPU products beside SciPy, Eigen, stock MLIR and MKL, and checks every result.

cmake --build build --target spargo_cpu_peers
OMP_NUM_THREADS=2 python3 bench/cpu_peers/compare.py build/lib/libspargo_cpu_peers.so MATRIX...
"""

import argparse
import ctypes
import statistics
import sys
import timeit
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse
from mkl_peer import time_mkl

# In the order of peers.cpp's Peer.
LIBRARY_PEERS = ("Spargo", "Eigen", "stock scalar", "stock vector")


def load_pattern(library: ctypes.CDLL, name: str) -> Any:
    """A SciPy matrix of ones over the library's own index arrays."""
    description = (ctypes.c_int64 * 5)()
    if not library.spargoPeersLoad(name.encode(), description):
        sys.exit(1)
    rows, columns, entries, positions, coordinates = description

    def indices(address: int, count: int) -> Any:
        return np.ctypeslib.as_array((ctypes.c_int32 * count).from_address(address))

    arrays = np.ones(entries), indices(coordinates, entries), indices(positions, rows + 1)
    return scipy.sparse.csr_matrix(arrays, shape=(rows, columns))


def time_case(
    library: ctypes.CDLL, matrix: Any, width: int, mkl: ctypes.CDLL | None
) -> dict[str, float]:
    """Each side's median in microseconds. Width 1 is SpMV in f64; others are SpMM in f32."""
    random = np.random.default_rng(1)
    dtype = np.float64 if width == 1 else np.float32
    matrix.data = random.random(matrix.nnz, dtype)
    dense: Any = random.random(matrix.shape[1] if width == 1 else (matrix.shape[1], width), dtype)
    expected = matrix @ dense
    batch = max(1, 1_000_000 // (matrix.nnz * width))
    seconds = timeit.repeat(lambda: matrix @ dense, number=batch, repeat=5)
    times = {"SciPy": 1e6 * statistics.median(seconds) / batch}

    out = np.zeros_like(expected)
    for number, peer in enumerate(LIBRARY_PEERS + (("MKL",) if mkl else ())):
        out.fill(0)
        arrays = (ctypes.c_void_p(array.ctypes.data) for array in (matrix.data, dense, out))
        if mkl and peer == "MKL":
            times[peer] = time_mkl(mkl, matrix, dense, out)
        else:
            times[peer] = library.spargoPeersTime(number, *arrays, ctypes.c_int64(width))
        if not np.allclose(out, expected, rtol=1e-12 if width == 1 else 1e-4, atol=0):
            sys.exit(f"error: {peer} disagrees with SciPy at width {width}")
    times["stock MLIR"] = min(times["stock scalar"], times["stock vector"])
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("library", type=Path)
    parser.add_argument("matrices", nargs="+", help="as for spargo bench, but no folders")
    parser.add_argument("--width", type=int, default=32, help="dense columns of the SpMM")
    parser.add_argument("--mkl", type=ctypes.CDLL, help="the path of libmkl_rt")
    arguments = parser.parse_args()
    peers = ["SciPy", "Eigen", "stock MLIR", *(["MKL"] if arguments.mkl else [])]
    library = ctypes.CDLL(str(arguments.library.resolve()))
    library.spargoPeersLoad.restype = ctypes.c_bool
    library.spargoPeersTime.restype = ctypes.c_double

    products = {"SpMV f64": 1, f"SpMM f32 k={arguments.width}": arguments.width}
    speedups: dict[str, list[list[float]]] = {product: [] for product in products}
    print("| Product | Matrix | Spargo, microseconds |", " | ".join(peers), "|")
    print("|---" * (3 + len(peers)) + "|")

    def print_row(product: str, name: str, time: str, ratios: list[float]) -> None:
        cells = [product, name, time, *(f"{ratio:.2f}x" for ratio in ratios)]
        print("|", " | ".join(cells), "|", flush=True)

    for name in arguments.matrices:
        matrix = load_pattern(library, name)
        for product, width in products.items():
            times = time_case(library, matrix, width, arguments.mkl)
            speedups[product].append([times[peer] / times["Spargo"] for peer in peers])
            label = Path(name).name.split(".mtx")[0]
            print_row(product, label, f"{times['Spargo']:.0f}", speedups[product][-1])
    for product, rows in speedups.items():
        means = [statistics.geometric_mean(column) for column in zip(*rows, strict=True)]
        print_row(product, "geometric mean", "", means)


if __name__ == "__main__":
    main()
