"""Times reading Matrix Market files into CSR beside SciPy, at two sizes a factor of ten apart.

Each reader is a process of its own. What it takes for a file of one entry is subtracted.
SciPy's time leaves out its import.
"""

import argparse
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import scipy.io
import scipy.sparse as sp

PROGRAM = """
!csr = tensor<?x?xf64, #sparse_tensor.encoding<{
  map = (i, j) -> (i : dense, j : compressed), posWidth = 32, crdWidth = 32}>>
func.func @main(%a: !csr) -> index {
  %entries = sparse_tensor.number_of_entries %a : !csr
  return %entries : index
}"""
MMREAD = """import sys, time, scipy.io, scipy.sparse
start, cpu_start = time.perf_counter(), time.process_time()
scipy.io.mmread(sys.argv[1]){}
print("took", time.perf_counter() - start, time.process_time() - cpu_start)"""
# A child's peak memory starts from its parent's, so a small process starts the reader.
TIMER = """import os, subprocess, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:]).pid, 0)
print(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
sys.exit(status != 0)"""
ORDERS = ["by row", "by column", "shuffled"]


@dataclass
class Cost:
    seconds: float
    cpu_seconds: float
    mebibytes: float

    def above(self, base: "Cost") -> str:
        return (
            f"{self.seconds - base.seconds:.3f} | {self.cpu_seconds - base.cpu_seconds:.3f}"
            f" | {self.mebibytes - base.mebibytes:.0f}"
        )


def write_matrix(path: Path, entries: int, order: str) -> None:
    random, size = np.random.default_rng(1), entries // 10 + 1
    places = np.unique(random.integers(0, size * size, entries))
    if order == "shuffled":
        random.shuffle(places)
    coordinates = np.divmod(places, size)[:: -1 if order == "by column" else 1]
    matrix = sp.coo_array((random.standard_normal(len(places)), coordinates), shape=(size, size))
    scipy.io.mmwrite(path, matrix, symmetry="general")


def cost_of(command: list[str]) -> list[float]:
    output = subprocess.check_output([sys.executable, "-S", "-c", TIMER, *command], text=True)
    own, whole = (line.split() for line in output.splitlines())
    return [float(word) for word in (own[1:] + whole[2:] if own[0] == "took" else whole)]


def least_costs(readers: dict[str, list[str]], runs: int) -> dict[str, Cost]:
    """The readers take turns, so that a slow spell of the machine falls on all."""
    costs = [[cost_of(command) for command in readers.values()] for _ in range(runs)]
    return {name: Cost(*least) for name, least in zip(readers, np.min(costs, axis=0), strict=True)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("spargo", help="the spargo program")
    parser.add_argument("--entries", type=int, default=10_000_000, help="of the larger files")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        program, matrix = Path(folder) / "read.mlir", Path(folder) / "matrix.mtx"
        program.write_text(PROGRAM)
        readers = {
            "Spargo, to CSR": [options.spargo, "run", "--device=cpu", str(program), str(matrix)],
            "mmread": [sys.executable, "-c", MMREAD.format(""), str(matrix)],
            "mmread, to CSR": [sys.executable, "-c", MMREAD.format(".tocsr()"), str(matrix)],
        }
        write_matrix(matrix, 1, ORDERS[0])
        bases = least_costs(readers, options.runs)
        print(f"SciPy {scipy.__version__}\n\n| Order | Entries | Reader | s | CPU s | MiB |")
        print("|---|---|---|---|---|---|")
        for order in ORDERS:
            for entries in (options.entries // 10, options.entries):
                write_matrix(matrix, entries, order)
                for name, least in least_costs(readers, options.runs).items():
                    cost = least.above(bases[name])
                    print(f"| {order} | {entries:,} | {name} | {cost} |", flush=True)


if __name__ == "__main__":
    main()
