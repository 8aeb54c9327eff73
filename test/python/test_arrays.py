"""Tensors from and to NumPy, SciPy and files."""

import gc
import pickle

import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg
import spargo
from samples import counts_during, dense, expect, laplacian, sparse


@pytest.mark.parametrize("kind", ["array", "matrix"])
@pytest.mark.parametrize("format", ["csr", "csc", "coo", "bsr", "lil", "dok", "dia"])
def test_takes_every_scipy_format(rng, kind, format):
    matrix, x = getattr(sp, f"{format}_{kind}")(sparse(rng)), dense(rng, 8)
    a = spargo.asarray(matrix)
    assert (a.shape, a.dtype) == ((12, 8), np.float64)
    expect(a @ x, matrix @ x)
    assert (a.to_scipy() != matrix).nnz == 0


@pytest.mark.parametrize("format", ["csc", "coo", "dcsr", "bsr:3x2", "csr/64", "csr/16"])
def test_converts_to_a_format_and_back(rng, format):
    matrix, x = sparse(rng), dense(rng, 8)
    a = spargo.asarray(matrix, format=format)
    assert a.format == format
    expect(a @ x, matrix @ x)
    expect(pickle.loads(pickle.dumps(a)), matrix)
    assert (a.to_scipy() != matrix).nnz == 0


@pytest.mark.parametrize("dtype", ["?", "i1", "i2", "i4", "i8", "f2", "f4", "f8", "c8", "c16"])
def test_keeps_a_dtype(rng, dtype):
    array = dense(rng, (3, 4), dtype)
    expect(spargo.asarray(array), array)


def test_takes_any_layout_of_numpy(rng):
    array = dense(rng, (6, 4))
    frozen = array.copy()
    frozen.flags.writeable = False
    for odd in [array.T, array[::-2], array.astype(">f8"), frozen, array.ravel()[1:], array[:0]]:
        expect(spargo.asarray(odd), odd.astype("f8"))
        expect(spargo.add(odd, odd), (2 * odd).astype("f8"))
    expect(spargo.asarray(np.array([255], np.uint8)), np.array([255], np.uint8))
    expect(spargo.asarray([[1, 2]]), np.array([[1, 2]]))


def test_bfloat16_leaves_as_float32():
    x = spargo.asarray([1.0, 1.00390625, 3.0], dtype="bfloat16")
    assert x.dtype == spargo.bfloat16
    assert (x + x).numpy().tolist() == [2.0, 2.0, 6.0]


def test_sorts_and_adds_entries_and_leaves_the_users_alone():
    matrix = sp.csr_array(([1.0, 2.0, 4.0], [2, 0, 2], [0, 3, 3]), shape=(2, 3))
    a = spargo.asarray(matrix)
    assert (a.nnz, a.format) == (2, "csr")
    expect(a, [[2.0, 0, 5], [0, 0, 0]])
    assert matrix.indices.tolist() == [2, 0, 2]


def test_indices_stay_wide_where_they_must():
    a = spargo.asarray(sp.coo_array(([5.0], ([1], [2**33])), shape=(2, 2**34)), format="csr")
    assert a.format == "csr/64"
    assert (2 * a).to_scipy().indices.tolist() == [2**33]


def test_takes_sparse_tensors_of_other_ranks(rng):
    for array in [sp.coo_array(dense(rng, (3, 4, 2)) % 2), sp.csr_array(np.array([0, 2.0, 0]))]:
        a = spargo.asarray(array)
        assert (a.format, a.nnz) == ("coo", array.nnz)
        np.testing.assert_array_equal(a.to_scipy().toarray(), array.toarray())


@pytest.mark.parametrize("shape", [(0, 3), (3, 0), (3, 3)])
def test_multiplies_by_a_matrix_without_entries(shape):
    expect(spargo.asarray(sp.csr_array(shape)) @ np.ones(shape[1]), np.zeros(shape[0]))


def test_a_later_change_of_the_users_arrays_reaches_no_tensor(rng):
    matrix, x = sparse(rng), dense(rng, 8)
    a, vector, before = spargo.asarray(matrix), spargo.asarray(x), matrix @ x
    for _ in range(3):
        matrix.data *= 2
        matrix.indices[:] = 0
        x += 1
        vector.numpy()[:] = 0
        expect(a @ vector, before)


def test_an_array_that_is_passed_directly_is_read_anew(rng):
    matrix, x = sparse(rng), dense(rng, 8)
    same = spargo.jit(lambda x: x)
    for _ in range(3):
        expect(spargo.matmul(matrix, x), matrix @ x)
        kept, before = same(x), x.copy()
        matrix.data *= 2
        x += 1
        expect(kept, before)


def test_stays_on_the_device_and_frees_it(rng, separate_memory):
    def work():
        a, x = spargo.asarray(sparse(rng, (9, 9))), spargo.asarray(dense(rng, 9))
        (a @ x).numpy()
        counts = counts_during(lambda: a @ (a @ x) + x)
        assert (counts.uploads, counts.downloads, counts.launches) == (0, 0, 3)

    work()
    gc.collect()
    assert counts_during(work).device_bytes == 0


def test_moves_between_devices(rng, device):
    matrix = sparse(rng)
    moved = spargo.asarray(spargo.asarray(matrix, "cpu"), device)
    assert moved.device == device
    expect(moved, matrix)


def test_shares_memory_through_dlpack_on_the_cpu(rng):
    x = spargo.asarray(dense(rng, 5), "cpu")
    twin, before = x.astype(x.dtype), x.numpy()
    np.from_dlpack(x, copy=True)[:] = 7
    expect(x, before)
    shared = np.from_dlpack(x)
    shared[:] = 9
    expect(x + x, np.full(5, 18.0))
    expect(twin, before)
    del x
    assert shared.tolist() == [9] * 5


def test_dlpack_copies_to_the_host_and_refuses_sparse_tensors(rng):
    array = dense(rng, (2, 3))
    np.testing.assert_array_equal(np.from_dlpack(spargo.asarray(array), device="cpu"), array)
    with pytest.raises(BufferError, match="to_scipy"):
        spargo.asarray(sparse(rng)).__dlpack__()


def test_is_an_operator_of_scipy(rng):
    matrix = laplacian(6)
    a, b = spargo.asarray(matrix), dense(rng, 36)
    for solve in (scipy.sparse.linalg.cg, scipy.sparse.linalg.gmres, scipy.sparse.linalg.bicg):
        x, status = solve(a, b, rtol=1e-10)
        assert status == 0
        assert np.linalg.norm(matrix @ x - b) <= 1e-10 * np.linalg.norm(b)
    largest = scipy.sparse.linalg.eigsh(a, k=1, v0=b, return_eigenvectors=False)
    assert largest == pytest.approx(4 + 4 * np.cos(np.pi / 7), rel=1e-12)

    matrix, y = sparse(rng, dtype=complex), dense(rng, (12, 2), complex)
    adjoint = scipy.sparse.linalg.aslinearoperator(spargo.asarray(matrix)).H
    np.testing.assert_array_equal(adjoint @ y, matrix.conj().T @ y)


@pytest.mark.parametrize("name", ["a.mtx", "a.mtx.gz", "a.npz", "a.npy"])
def test_writes_and_reads_files(rng, tmp_path, name, device):
    matrix = sparse(rng)
    spargo.write(tmp_path / name, spargo.asarray(matrix))
    a = spargo.read(tmp_path / name, format="csc")
    assert (a.format, a.device) == ("csc", device)
    expect(a, matrix)
