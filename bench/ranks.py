"""Times a step of conjugate gradients over several ranks, beside PETSc's if petsc4py is there.

mpiexec -n 2 python bench/ranks.py --device cpu
"""

import argparse
import importlib.util
import statistics
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.sparse as sp
import spargo
from mpi4py import MPI
from spargo import distributed
from spargo.sparse.linalg import cg

FEW, MANY = 20, 120
Solve = Callable[[int], Any]
"""Takes so many steps, and gives this rank's part of x."""


def own_rows(side: int) -> Any:
    """Of the 7-point Laplacian, with random weights so that no library gains from constant ones."""
    world = MPI.COMM_WORLD
    first, end = (side * rank // world.size for rank in (world.rank, world.rank + 1))
    line = sp.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(side, side), format="csr")
    planes = sp.eye_array(side, format="csr")[first:end]
    rows = sp.kron(planes, sp.kronsum(line, line)) + sp.kron(line[first:end], sp.eye_array(side**2))
    scales = np.random.default_rng(0).uniform(1, 2, side**3)
    own = scales[first * side**2 : end * side**2]
    return sp.csr_array(sp.diags_array(own) @ rows @ sp.diags_array(scales)).sorted_indices()


def with_spargo(rows: Any) -> Solve:
    A = distributed.from_rows(rows)
    b = spargo.ones(A.shape[0])
    return lambda steps: distributed.local(cg(A, b, rtol=0, maxiter=steps)[0]).numpy()


def with_petsc(rows: Any) -> Solve:
    from petsc4py import PETSc

    sizes = (rows.shape[0], rows.shape[1])
    arrays = rows.indptr.astype(PETSc.IntType), rows.indices.astype(PETSc.IntType), rows.data
    A = PETSc.Mat().createAIJ((sizes, sizes), csr=arrays)
    x, b = A.createVecs()
    b.set(1)
    solver = PETSc.KSP().create()
    solver.setOperators(A)
    solver.setType("cg")
    solver.getPC().setType("none")
    solver.setNormType(PETSc.KSP.NormType.NATURAL)  # Its fastest: this norm costs no extra pass.

    def solve(steps: int) -> Any:
        solver.setTolerances(rtol=0, atol=0, max_it=steps)
        solver.solve(b, x)
        return x.array.copy()

    return solve


def seconds(solve: Solve, steps: int) -> float:
    MPI.COMM_WORLD.Barrier()
    start = time.perf_counter()
    solve(steps)
    return float(MPI.COMM_WORLD.allreduce(time.perf_counter() - start, MPI.MAX))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--device")
    parser.add_argument("--side", type=int, default=128, help="of the cube, in nodes")
    options = parser.parse_args()
    distributed.init(device=options.device)
    rows = own_rows(options.side)
    solvers = {"Spargo": with_spargo(rows)}
    if importlib.util.find_spec("petsc4py"):
        solvers["PETSc"] = with_petsc(rows)
    results = [solve(FEW) for solve in solvers.values()]
    assert np.linalg.norm(results[0] - results[-1]) <= 1e-11 * np.linalg.norm(results[-1])
    times: dict[str, list[float]] = {name: [] for name in solvers}
    for _ in range(5):
        for name, solve in solvers.items():
            times[name].append((seconds(solve, MANY) - seconds(solve, FEW)) / (MANY - FEW))
    if distributed.rank() == 0:
        for name, rounds in times.items():
            print(
                f"{name}: {1e6 * statistics.median(rounds):.0f} us a step on {options.side}^3 "
                f"nodes, {distributed.size()} ranks"
            )


if __name__ == "__main__":
    main()
