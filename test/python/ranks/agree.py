"""On every rank: split tensors beside one process's. Usage: agree.py FOLDER [CHECK]..."""

import sys
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
import spargo
from scipy.sparse import csgraph
from spargo import distributed
from spargo.sparse import linalg

FOLDER = Path(sys.argv[1])
MESH, GRAPH = (
    sp.csr_array(scipy.io.mmread(FOLDER / f"{name}.mtx", spmatrix=False))
    for name in ("mesh", "graph")
)
RANK, SIZE = distributed.rank(), distributed.size()


def same(actual, expected, tolerance=1e-12):
    expected = expected.toarray() if sp.issparse(expected) else expected
    np.testing.assert_allclose(
        distributed.gather(actual).numpy(), expected, rtol=tolerance, atol=tolerance
    )


def random(*shape):
    return np.random.default_rng(shape).uniform(-1, 1, shape)


def split(array, like):
    rows = distributed.own_rows(like)
    return distributed.from_rows(array[rows.start : rows.stop])


def conjugate_gradients():
    A, steps = distributed.read(FOLDER / "mesh.mtx"), []
    x, info = linalg.cg(A, spargo.ones(A.shape[0]), rtol=1e-10, M=linalg.jacobi(A))
    assert info == 0 and A.nnz == MESH.nnz
    same(x, sp.linalg.spsolve(MESH.tocsc(), np.ones(MESH.shape[0])), 1e-7)
    before = distributed.traffic()
    linalg.cg(A, random(MESH.shape[0]), rtol=1e-10, callback=steps.append)
    sent = distributed.traffic().halo_bytes - before.halo_bytes
    own = distributed.own_rows(A)
    others = MESH[np.r_[: own.start, own.stop : MESH.shape[0]]][:, own.start : own.stop]
    assert sent == 8 * len(np.unique(others.indices)) * (len(steps) + 2)


def pagerank():
    @spargo.jit
    def ranks_of(G):
        weights, n = G.sum(axis=1), G.shape[0]

        def step(_, ranks):
            shares = spargo.where(weights > 0, 0.85 * ranks / weights, 0)
            return G.T @ shares + (1 - shares @ weights) / n

        return spargo.fori_loop(0, 20, step, spargo.full(n, 1 / n))

    same(ranks_of(distributed.read(FOLDER / "graph.mtx")), ranks_of(spargo.asarray(GRAPH)).numpy())


def bfs():
    G = distributed.read(FOLDER / "graph.mtx")
    frontier = spargo.arange(G.shape[0]) == 3
    depths, level = spargo.where(frontier, 0, -1), 0
    while frontier.any():
        level += 1
        frontier = spargo.matmul(frontier, G, semiring="or_and") & (depths < 0)
        depths = spargo.where(frontier, level, depths)
    expected = csgraph.shortest_path(GRAPH, unweighted=True, indices=3)
    same(depths, np.where(np.isinf(expected), -1, expected))


def gcn():
    @spargo.jit
    def step(G, x, targets, first, second):
        mixed = G @ x
        hidden = spargo.maximum(mixed @ first, 0)
        error = (G @ (hidden @ second) - targets) / x.shape[0]
        back = G.T @ error
        return first - mixed.T @ (back @ second.T * (hidden > 0)), second - hidden.T @ back

    G, n = distributed.read(FOLDER / "graph.mtx"), GRAPH.shape[0]
    x, targets, weights = random(n, 6), random(n, 3), (random(6, 5), random(5, 3))
    found = step(G, split(x, G), split(targets, G), *weights)
    for actual, expected in zip(
        found, step(spargo.asarray(GRAPH), x, targets, *weights), strict=True
    ):
        same(actual, expected.numpy())


def gcn_in_pytorch():
    import spargo.torch
    import torch

    G, n = distributed.read(FOLDER / "graph.mtx"), GRAPH.shape[0]
    own, place = distributed.own_rows(G), G.device.replace("checked", "cpu")

    def gradients(product, rows):
        x, targets, *weights = (
            torch.tensor(random(*shape), device=place) for shape in [(n, 6), (n, 3), (6, 5), (5, 3)]
        )
        first, second = (weight.requires_grad_() for weight in weights)
        error = product(product(x[rows] @ first).relu() @ second) - targets[rows]
        return [one.cpu() for one in torch.autograd.grad(error.square().sum(), weights)]

    whole = torch.tensor(GRAPH.toarray(), device=place)
    found = gradients(lambda h: spargo.torch.spmm(G, h), slice(own.start, own.stop))
    for actual, expected in zip(found, gradients(lambda h: whole @ h, slice(None)), strict=True):
        torch.distributed.all_reduce(actual)
        torch.testing.assert_close(actual, expected)


def solvers():
    A, b = distributed.read(FOLDER / "mesh.mtx"), random(MESH.shape[0])
    expected = sp.linalg.spsolve(MESH.tocsc(), b)
    for solve, make in [
        (linalg.cg, linalg.amg),
        (linalg.minres, linalg.ic0),
        (linalg.bicgstab, linalg.ilu0),
        (linalg.gmres, linalg.ilu0),
    ]:
        x, info = solve(A, b, rtol=1e-10, M=make(A))
        assert info == 0, solve.__name__
        same(x, expected, 1e-7)
    same(linalg.lsqr(A, b, atol=1e-13, btol=1e-13, iter_lim=5000)[0], expected, 1e-6)
    values, _ = linalg.lobpcg(
        A, random(len(b), 2), M=linalg.ilu0(A), largest=False, tol=1e-7, maxiter=200
    )
    same(values, np.linalg.eigvalsh(MESH.toarray())[:2], 1e-9)


def operations():
    """The first rank has no rows, unless it is the only one."""
    matrix = sp.random_array((23, 31), density=0.2, rng=np.random.default_rng(1), format="csr")
    other = sp.random_array((23, 31), density=0.1, rng=np.random.default_rng(2), format="csr")
    bounds = [0, 23] if SIZE == 1 else [0, *np.linspace(0, 23, SIZE).astype(int)]
    own = slice(bounds[RANK], bounds[RANK + 1])
    A = distributed.from_rows(matrix[own])
    entries = other.tocoo()
    B = distributed.from_entries(
        entries.data[RANK::SIZE], [c[RANK::SIZE] for c in entries.coords], A.shape
    )
    assert distributed.own_rows(B) == range(own.start, own.stop)
    assert (distributed.local(A).to_scipy() != matrix[own]).nnz == 0
    u, v = random(23, 4), random(31, 4)
    U = distributed.from_rows(u[own])
    same(A @ v, matrix @ v)
    same(A.T @ U, matrix.T @ u)
    same(U.T @ A, u.T @ matrix)
    same(U.T @ U, u.T @ u)
    same(2 * A - B, 2 * matrix - other)
    same((A * B).T, (matrix * other).T)
    same(A > 0.5, matrix > 0.5)
    same(A * U[:, :1], matrix * u[:, :1])
    same(spargo.sddmm(A, U, v.T), matrix * (u @ v.T))
    same(A.sum(axis=0), matrix.sum(axis=0))
    same(
        spargo.stack([U.max(), U.min(), U.mean(), U[:, 0].prod()]),
        [u.max(), u.min(), u.mean(), u[:, 0].prod()],
    )
    U[:, 1] += 1
    u[:, 1] += 1
    same(spargo.concatenate([U, U[:, ::2]], axis=1), np.hstack([u, u[:, ::2]]))

    for name, tensor, expected in [
        ("A.mtx", A, matrix.toarray()),
        ("U.mtx.gz", U, u),
        ("Ut.npy", U.T, u.T),
    ]:
        distributed.write(FOLDER / name, tensor)
        np.testing.assert_array_equal(spargo.read(FOLDER / name).numpy(), expected)
        same(distributed.read(FOLDER / name), expected)


def refusals():
    A = distributed.read(FOLDER / "mesh.mtx")
    x = spargo.ones(A.shape[0])
    for work in [
        lambda: x[3],
        lambda: x[::-1],
        lambda: spargo.sort(x),
        lambda: A @ A,
        lambda: spargo.outer(x, x),
        A.toarray,
    ]:
        with pytest.raises(
            (NotImplementedError, TypeError), match="no distributed form|split among ranks"
        ):
            work()
    with pytest.raises(TypeError, match="split among ranks"):
        x.numpy()
    last = MESH.shape[0] - 1
    singular = A * (spargo.arange(A.shape[0]) != last)[:, None]
    with pytest.raises(np.linalg.LinAlgError, match=f"row {last} "):
        linalg.ilu0(singular)
    with pytest.raises(FileNotFoundError):
        distributed.read(FOLDER / "missing.mtx")
    assert x.sum().item() == A.shape[0]


def rank_one_fails():
    x = spargo.ones(distributed.read(FOLDER / "mesh.mtx").shape[0])
    if RANK == 1:
        raise MemoryError("no room for the halo")
    x.sum().item()


def rank_one_is_killed():
    x = spargo.ones(distributed.read(FOLDER / "mesh.mtx").shape[0])
    if RANK == 1:
        import os

        os.kill(os.getpid(), 9)
    x.sum().item()


for check in sys.argv[2:]:
    globals()[check]()
sys.stdout.write(
    f"rank {RANK} of {SIZE} agrees{' over NCCL' if distributed.traffic().uses_nccl else ''}\n"
)
