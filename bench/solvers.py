"""Times triangular solves, ILU(0), the solvers' steps and multigrid, each beside its peer."""

import argparse
import functools
import json
import statistics
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp
import scipy.spatial
import spargo
from scipy.sparse.csgraph import reverse_cuthill_mckee
from spargo.sparse import linalg

Row = dict[str, Any]


def poisson(*weights: float, side: int) -> Any:
    """The 5-point or 7-point Laplacian, with a weight for each direction."""
    line = sp.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(side, side), format="csr")
    add = functools.partial(sp.kronsum, format="csr")
    return functools.reduce(add, [weight * line for weight in weights])


def laplacian(graph: Any, shift: float = 1.0) -> Any:
    """Of a pattern that has its diagonal."""
    matrix = sp.csr_array((-np.ones(graph.nnz), graph.indices, graph.indptr), graph.shape)
    matrix.sort_indices()
    matrix.setdiag(np.diff(graph.indptr) - 1 + shift)
    return matrix


def box(side: int, unknowns: int = 1) -> Any:
    line = sp.diags_array([1.0, 1.0, 1.0], offsets=[-1, 0, 1], shape=(side, side))
    kron = functools.partial(sp.kron, format="csr")
    return laplacian(functools.reduce(kron, [line, line, line, np.ones((unknowns, unknowns))]))


def mesh(nodes: int, dimensions: int, ordered: bool) -> Any:
    cells = scipy.spatial.Delaunay(np.random.default_rng(0).random((nodes, dimensions))).simplices
    starts = np.arange(0, cells.size + 1, dimensions + 1, dtype=np.int32)
    corners = sp.csr_array((np.ones(cells.size, np.float32), cells.ravel(), starts))
    graph = sp.csr_array(corners.T @ corners)
    if ordered:
        order = reverse_cuthill_mckee(graph, symmetric_mode=True)
        graph = graph[order][:, order]
    return laplacian(graph, 1e-6)


MATRICES: dict[str, Callable[[], Any]] = {
    "grid2d-5pt-256": lambda: poisson(1, 1, side=256),
    "grid2d-5pt-2048": lambda: poisson(1, 1, side=2048),
    "anisotropic-2048": lambda: poisson(1, 1e-3, side=2048),
    **{
        f"grid3d-7pt-{side}": functools.partial(poisson, 1, 1, 1, side=side)
        for side in (64, 100, 128, 256)
    },
    "grid3d-27pt-128": lambda: box(128),
    "fem3d-3dof-64": lambda: box(64, 3),
    "tetrahedra-700k": lambda: mesh(700_000, 3, ordered=True),
    "triangles-2M-unordered": lambda: mesh(2_000_000, 2, ordered=False),
}
TRIANGULAR = ["grid2d-5pt-2048", "grid3d-7pt-128", *list(MATRICES)[-4:]]
KEPT: list[Path] = []


def load(name: str) -> Any:
    if not KEPT:
        return MATRICES[name]()
    if not (path := KEPT[0] / f"{name}.npz").exists():
        sp.save_npz(path, MATRICES[name](), compressed=False)
    return sp.csr_array(sp.load_npz(path))


def microseconds(run: Callable[[Any], object], prepare: Any = None, rounds: int = 5) -> float:
    """The median, after a round that compiles and plans. Each ends with the device idle."""
    times = []
    for _ in range(1 + rounds):
        argument = prepare and prepare()
        wait()
        start = time.perf_counter()
        run(argument)
        wait()
        times.append(1e6 * (time.perf_counter() - start))
    return statistics.median(times[1:])


def wait() -> None:
    if spargo.asarray(0).device.startswith("cuda"):
        cupy().cuda.runtime.deviceSynchronize()


def cupy() -> Any:
    import cupy
    import cupyx.cusparse
    import cupyx.scipy.sparse.linalg

    cupy.csr_matrix, cupy.solvers = cupyx.scipy.sparse.csr_matrix, cupyx.scipy.sparse.linalg
    cupy.csrilu02 = cupyx.cusparse.csrilu02
    return cupy


def compared(case: str, ours: float, theirs: float, **more: object) -> Row:
    times = {"spargo": round(ours, 1), "peer": round(theirs, 1)}
    return {"case": case, **times, "speed-up": round(theirs / ours, 2), **more}


def triangle(name: str, matrix: Any) -> Row:
    host = sp.tril(matrix, format="csr")
    b = np.random.default_rng(0).standard_normal(host.shape[0])
    lower, rhs, times = spargo.asarray(host), spargo.asarray(b), []
    for kernels in ("auto", "vendor"):
        spargo.configure(kernels=kernels)
        np.testing.assert_allclose(
            host @ linalg.spsolve_triangular(lower, rhs).numpy(), b, 0, 1e-10
        )
        times.append(
            microseconds(lambda _: [linalg.spsolve_triangular(lower, rhs) for _ in "abcd"])
        )
    spargo.configure(kernels="auto")
    return compared(f"SpSV {name}", times[0] / 4, times[1] / 4)


def factorisation(name: str, matrix: Any) -> Row:
    """Each round has a pattern of which nothing is known."""
    theirs = cupy().csr_matrix(matrix)
    ours = microseconds(linalg.ilu0, lambda: spargo.asarray(theirs), rounds=3)
    peer = microseconds(cupy().csrilu02, theirs.copy, rounds=3)
    upper = linalg.ilu0(spargo.asarray(theirs)).U
    cupy().csrilu02(theirs)
    np.testing.assert_allclose(upper.diagonal().numpy(), theirs.diagonal().get(), 1e-9)
    return compared(f"ILU(0) {name}", ours, peer)


def triangles() -> Iterator[Row]:
    for name in TRIANGULAR:
        matrix = load(name)
        yield triangle(name, matrix)
        yield factorisation(name, matrix)


def step_times(solvers: Any, A: Any, b: Any, X: Any, count: int) -> dict[str, float]:
    """Whole calls that stop at their limit, over the steps that they take."""
    cycles = {"maxiter": count // 20 if solvers is linalg else count}
    runs = {
        "cg": (lambda _: solvers.cg(A, b, rtol=1e-30, maxiter=2 * count), 2 * count),
        "gmres": (lambda _: solvers.gmres(A, b, rtol=1e-30, restart=20, **cycles), count),
        "lobpcg": (
            lambda _: solvers.lobpcg(A, X.copy(), tol=1e-30, maxiter=count // 4),
            count // 4,
        ),
    }
    return {name: microseconds(run, rounds=3) / steps for name, (run, steps) in runs.items()}


def steps() -> Iterator[Row]:
    warnings.simplefilter("ignore", UserWarning)
    for name, count in [("grid2d-5pt-256", 400), ("grid2d-5pt-2048", 100)]:
        matrix = load(name)
        X = np.random.default_rng(0).standard_normal((matrix.shape[0], 4))
        A, b, block = map(spargo.asarray, (matrix, X[:, 0], X))
        ours = step_times(linalg, A, b, block, count)
        on_gpu = cupy().csr_matrix(matrix), cupy().asarray(X[:, 0].copy()), cupy().asarray(X)
        theirs = step_times(cupy().solvers, *on_gpu, count)
        yield from (compared(f"{method} {name}", ours[method], theirs[method]) for method in ours)


def with_multigrid(name: str, matrix: Any) -> Row:
    """In milliseconds. Each round has a pattern of which nothing is known."""
    b = spargo.asarray(np.random.default_rng(0).standard_normal(matrix.shape[0]))
    for _ in range(2):
        A = spargo.asarray(matrix)
        (A * 1).sum().item()
        start = time.perf_counter()
        M = linalg.amg(A)
        wait()
        middle = time.perf_counter()
        x, info = linalg.cg(A, b, rtol=1e-8, M=M, maxiter=500)
        end = time.perf_counter()
    assert info == 0 and np.linalg.norm(matrix @ x.numpy() - b) <= 1.01e-8 * np.linalg.norm(b)
    taken: list[object] = []
    linalg.cg(A, b, rtol=1e-8, M=M, callback=lambda _: taken.append(None))
    return {
        "case": f"amg {name}",
        "set-up": round(1e3 * (middle - start), 1),
        "solve": round(1e3 * (end - middle), 1),
        "a million unknowns": round(1e9 * (end - start) / matrix.shape[0], 1),
        "steps": len(taken),
        "entries over A's": round(sum(level.A.nnz for level in M.levels) / A.nnz, 2),
    }


def multigrid() -> Iterator[Row]:
    for name in ["grid3d-7pt-64", "grid3d-7pt-256", "tetrahedra-700k", "anisotropic-2048"]:
        yield with_multigrid(name, load(name))


def pyamg() -> Iterator[Row]:
    import pyamg

    ours = with_multigrid("grid3d-7pt-100", matrix := load("grid3d-7pt-100"))
    b, residuals = np.random.default_rng(0).standard_normal(matrix.shape[0]), [0.0]
    start = time.perf_counter()
    pyamg.smoothed_aggregation_solver(matrix).solve(b, tol=1e-8, accel="cg", residuals=residuals)
    theirs = 1e3 * (time.perf_counter() - start)
    yield ours
    yield compared("PyAMG", ours["set-up"] + ours["solve"], theirs, steps=len(residuals) - 1)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (triangles, steps, multigrid, pyamg)}
    parser = argparse.ArgumentParser(description=__doc__, epilog="It runs on $SPARGO_DEVICE.")
    parser.add_argument("parts", nargs="+", choices=parts, help="the first two need CuPy")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the matrices between runs")
    arguments = parser.parse_args()
    if arguments.keep:
        arguments.keep.mkdir(exist_ok=True)
        KEPT.append(arguments.keep)
    for part in arguments.parts:
        for row in parts[part]():
            print(json.dumps(row), flush=True)
