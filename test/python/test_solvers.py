"""The solvers of linear systems, beside SciPy's."""

import io
import runpy
import sys

import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg as sla
import spargo
from samples import ROOT
from spargo.sparse import linalg
from spargo.sparse.linalg._programs import Progress

METHODS = ["cg", "bicgstab", "gmres", "minres"]


def grid(side, weak=1.0):
    line = sp.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(side, side))
    return sp.kronsum(line, weak * line, format="csr")


@pytest.fixture
def system(rng):
    scale = sp.diags_array(1 + rng.random(144))
    return sp.csr_array(scale @ grid(12) @ scale), rng.standard_normal(144)


def residual(A, x, b):
    return np.linalg.norm(A @ x.numpy() - b) / np.linalg.norm(b)


def steps_of(solver, *arguments, **options):
    seen = []
    if solver.__name__ == "gmres":
        options["callback_type"] = "pr_norm"
    assert solver(*arguments, **options, rtol=1e-9, callback=seen.append)[1] == 0
    return len(seen)


@pytest.mark.parametrize("method", METHODS)
def test_each_method_meets_its_goal_or_says_that_it_did_not(method, system):
    (A, b), solve = system, getattr(linalg, method)
    M = linalg.ic0(A)
    x, info = solve(A, b, rtol=1e-10, M=M)
    assert info == 0 and residual(A, x, b) <= 1e-10
    assert solve(A, b, rtol=1e-12, M=M, maxiter=1)[1] == 1
    assert solve(A, b, rtol=1e-25, M=M, maxiter=300)[1] != 0
    assert solve(A, np.where(b > 1, np.nan, b), M=M, maxiter=40)[1] == 40
    same, info = solve(A, b, x, rtol=1e-9, M=M)
    assert info == 0 and np.array_equal(same, x) and same is not x
    zero, info = solve(A, 0 * b, x, M=M)
    assert info == 0 and not zero.numpy().any()


@pytest.mark.parametrize("method", METHODS[:3])
def test_steps_are_scipys_with_a_function_on_the_host(method, system):
    A, b = system
    calls = []

    def halve_in_place(r):
        calls.append(r.flags.writeable)
        r /= A.diagonal()
        return r

    M = linalg.LinearOperator(A.shape, halve_in_place, dtype=float)
    ours = steps_of(getattr(linalg, method), A, b, M=M)
    theirs = steps_of(getattr(sla, method), A, b, M=sp.diags_array(1 / A.diagonal()))
    assert abs(ours - theirs) <= theirs / 10 and len(calls) >= ours


def test_complex_systems_and_a_solve_under_jit(system):
    A, b = system
    A, b = A + 1j * sp.diags_array(np.ones(143), offsets=1), b + 1j * b[::-1]

    @spargo.jit
    def doubled(A, b):
        x, info = linalg.gmres(2 * A, b, rtol=1e-10, M=linalg.ilu0(A))
        return 2 * x, info

    x, info = doubled(A, b)
    assert info == 0 and residual(A, x, b) <= 1e-10


def test_breakdown_and_systems_without_a_solution():
    turn, b = sp.csr_array([[0.0, 1], [-1, 0]]), np.array([1.0, 0])
    assert linalg.bicgstab(turn, b)[1] == sla.bicgstab(turn, b)[1] == -11
    singular, b = sp.diags_array([1.0, -2, 0]), np.ones(3)
    for solve in (linalg.minres, linalg.gmres):
        x, info = solve(singular, b)
        assert info > 0 and np.allclose(singular @ x.numpy(), [1, 1, 0])


def test_lsqr(rng):
    A, b = sp.random_array((90, 40), density=0.2, rng=rng), rng.standard_normal(90)
    options = {"damp": 0.3, "atol": 1e-9, "btol": 1e-9, "calc_var": True, "x0": b[:40]}
    ours, theirs = linalg.lsqr(A, b, **options), sla.lsqr(A, b, **options)
    assert ours[1] == theirs[1] and abs(ours[2] - theirs[2]) <= 1
    for place in (0, 3, 4, 8):
        np.testing.assert_allclose(ours[place], theirs[place], 1e-6)
    for place in (5, 6, 9):
        np.testing.assert_allclose(ours[place], theirs[place], 0.15)
    assert linalg.lsqr(A, 0 * b, **{**options, "x0": None})[1:3] == (0, 0)


def test_triangular_solves(system, rng):
    A, B = system[0], rng.standard_normal((144, 3))
    for lower, unit, b in [(True, False, B[:, 0] + 1j), (False, True, B)]:
        T = (sp.tril if lower else sp.triu)(A, format="csr") / 16
        got = linalg.spsolve_triangular(T, b, lower, unit_diagonal=unit)
        np.testing.assert_allclose(got, sla.spsolve_triangular(T, b, lower, unit_diagonal=unit))
    with pytest.raises(np.linalg.LinAlgError, match=r"row 1 \(from 0\) is missing"):
        linalg.spsolve_triangular(sp.csr_array([[1, 0], [1, 0]]), np.ones(2))


@pytest.mark.parametrize(
    ("name", "ordering"), [("ilu0", "multicolour"), ("ic0", "natural"), ("gauss_seidel", "natural")]
)
def test_factors_are_what_they_solve_with(name, ordering, system):
    A, b = system
    M = getattr(linalg, name)(A, ordering=ordering)
    order = np.arange(144) if M.perm is None else M.perm.numpy()
    A, product = A[order][:, order].toarray(), (M.L.to_scipy() @ M.U.to_scipy()).toarray()
    np.testing.assert_allclose(product @ (M @ b).numpy()[order], b[order])
    if name == "gauss_seidel":
        np.testing.assert_allclose(product, np.tril(A) / A.diagonal() @ np.triu(A))
    else:
        np.testing.assert_allclose(product[A != 0], A[A != 0])
    if ordering == "multicolour":
        assert np.count_nonzero(A[:72, :72]) == np.count_nonzero(A[72:, 72:]) == 72


def test_superlu(rng):
    A = sp.csc_array(
        sp.random_array((30, 30), density=0.2, rng=rng) + sp.eye_array(30).tocsr()[::-1]
    )
    b, factors = rng.standard_normal(30), linalg.splu(A)
    np.testing.assert_allclose(A.T @ factors.solve(b, "T").numpy(), b)
    product = (factors.L.to_scipy() @ factors.U.to_scipy()).toarray()
    np.testing.assert_allclose(product[factors.perm_r][:, factors.perm_c], A.toarray(), atol=1e-12)
    np.testing.assert_allclose(linalg.spsolve(A, b[:, None]), sla.spsolve(A, b))
    np.testing.assert_allclose(linalg.spsolve(A, A).to_scipy().toarray(), np.eye(30), atol=1e-10)
    with pytest.warns(linalg.MatrixRankWarning):
        assert np.isnan(linalg.spsolve(0 * A, b).numpy()).all()


def test_operators_combine_as_matrices_do(rng):
    a, x = rng.standard_normal((4, 4)) + 1j, rng.standard_normal((4, 2))

    class Own(linalg.LinearOperator):
        def _matvec(self, v):
            return a @ np.asarray(v)

        def _rmatvec(self, v):
            return a.conj().T @ np.asarray(v)

    own, theirs = Own(a.dtype, a.shape), linalg.aslinearoperator(sla.aslinearoperator(a))
    combined = 2j * own**2 - theirs.T @ linalg.aslinearoperator(a).H
    wanted = 2j * a @ a - a.T @ a.conj().T
    np.testing.assert_allclose(combined @ x, wanted @ x)
    np.testing.assert_allclose(x[:, 0] @ combined, x[:, 0] @ wanted)
    with pytest.raises(ValueError, match=r"cannot take \(3,\)"):
        own.matvec(np.ones(3))


@pytest.mark.parametrize("weak", [1.0, 1e-3])
def test_multigrid_takes_few_steps_and_follows_new_values(weak, rng):
    A, b = grid(60, weak), rng.standard_normal(3600)
    M = linalg.amg(A, max_levels=3)
    assert sum(level.A.nnz for level in M.levels) < 2 * A.nnz
    assert steps_of(linalg.cg, A, b, M=M) <= 22
    before = (M @ b).numpy()
    M.update(4 * A)
    np.testing.assert_allclose(4 * (M @ b).numpy(), before, 1e-7)


def test_multigrid_keeps_its_vectors_on_each_level(rng):
    line = sp.csr_array(grid(20) - sp.diags_array(grid(20).sum(axis=1)))
    A, B = sp.kron(line, [[2.0, 1], [1, 2]], "csr"), np.tile([[1.0, 1], [1, -1]], (400, 1))
    M = linalg.amg(A, B, block_size=2, max_levels=2)
    P, coarse = M.levels[0].P.numpy(), M.levels[1].A.numpy()
    np.testing.assert_allclose(P @ np.linalg.lstsq(P, B)[0], B)
    assert np.linalg.matrix_rank(coarse, 1e-10) == len(coarse) - 2
    b = A @ rng.standard_normal(800)
    assert steps_of(linalg.cg, A, b, M=M) <= 30


def test_a_long_solve_shows_its_residual_on_a_terminal(system, monkeypatch):
    screen = io.StringIO()
    screen.isatty = lambda: True
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setattr(Progress, "_DELAY", 0)
    x, info = linalg.cg(*system, rtol=1e-10, M=linalg.ic0(system[0]))
    assert info == 0 and residual(system[0], x, system[1]) <= 1e-10
    assert "cg: step 16, residual" in screen.getvalue()


def test_the_examples(system, monkeypatch, capsys):
    program = spargo.compile((ROOT / "examples/preconditioned_cg.mlir").read_text())
    x, steps, claimed = program(*system, 1e-9, 100)
    assert np.isclose(claimed.item(), residual(system[0], x, system[1])) and claimed <= 1e-9
    assert steps == steps_of(linalg.cg, *system, M=linalg.ic0(system[0]))

    options = ["--method", "cg", "--preconditioner", "ic0"]
    monkeypatch.setattr(sys, "argv", ["solve.py", str(ROOT / "examples/grid.mtx"), *options])
    with pytest.raises(SystemExit, match="0"):
        runpy.run_path(str(ROOT / "examples/solve.py"), run_name="__main__")
    assert "cg converged" in capsys.readouterr().out
