"""The eigensolvers, beside dense factorisations."""

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse as sp
import scipy.sparse.linalg as sla
from spargo.sparse import linalg

LINE = sp.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(14, 14))
GRID = sp.kronsum(LINE, LINE, format="csr")  # Most of its eigenvalues are double.
MASS = sp.diags_array(np.linspace(1, 2, 196), format="csr")


def assert_pairs(values, vectors, wanted, A=GRID, B=None, tolerance=1e-9):
    values, vectors = values.numpy(), vectors.numpy()
    weighted = vectors if B is None else B @ vectors
    np.testing.assert_allclose(values, wanted, atol=1e-10)
    np.testing.assert_allclose(A @ vectors, weighted * values, atol=tolerance)
    np.testing.assert_allclose(vectors.conj().T @ weighted, np.eye(len(values)), atol=1e-10)


@pytest.mark.parametrize("tol", [0, 1e-7])
def test_eigsh_finds_each_copy_of_a_value(tol):
    every = np.linalg.eigvalsh(GRID.toarray())
    for which, places in [("LM", range(-6, 0)), ("SA", range(6)), ("BE", [0, 1, -3, -2, -1])]:
        found = linalg.eigsh(GRID, len(places), which=which, tol=tol)
        assert_pairs(*found, every[places], tolerance=1e-9 + 10 * tol)
    steps = sp.diags_array(np.repeat([1.0, 2, 3], 20), format="csr")
    assert_pairs(*linalg.eigsh(steps, 4, tol=tol), [3] * 4, steps)


def test_eigsh_near_a_shift_with_a_mass_matrix():
    every = scipy.linalg.eigvalsh(GRID.toarray(), MASS.toarray())
    nearest = np.sort(every[np.argsort(abs(every - 1.3))[:3]])
    assert_pairs(*linalg.eigsh(GRID, 3, MASS, sigma=1.3), nearest, B=MASS)


def test_eigsh_says_what_converged():
    with pytest.raises(linalg.ArpackNoConvergence, match="0 of 6") as caught:
        linalg.eigsh(GRID, maxiter=1)
    assert caught.value.eigenvectors.shape == (196, 0)


def test_lobpcg_with_a_mass_matrix_constraints_and_a_preconditioner(rng):
    every, vectors = scipy.linalg.eigh(GRID.toarray(), MASS.toarray())
    X, options = rng.standard_normal((196, 3)), {"tol": 1e-9, "largest": False}
    arguments = GRID, X, MASS, linalg.ic0(GRID), vectors[:, :2]
    found = linalg.lobpcg(*arguments, maxiter=100, **options)
    assert_pairs(*found, every[2:5], B=MASS)
    with pytest.warns(UserWarning, match="not all within"):
        linalg.lobpcg(*arguments, maxiter=2, **options)


def test_svds_and_norms(rng):
    A = sp.random_array((30, 50), density=0.2, rng=rng, dtype=complex, format="csr")
    u, s, vh = (part.numpy() for part in linalg.svds(A, 3))
    np.testing.assert_allclose(s, np.linalg.svd(A.toarray(), compute_uv=False)[2::-1])
    np.testing.assert_allclose(u.conj().T @ A @ vh.conj().T, np.diag(s), atol=1e-10)
    for order, axis in [(None, None), (2, None), (np.inf, None), (1, 0)]:
        np.testing.assert_allclose(linalg.norm(A, order, axis), sla.norm(A, order, axis), 1e-6)
