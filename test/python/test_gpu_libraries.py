"""CuPy and JAX arrays, and the package beside libraries that bring their own LLVM."""

import importlib.util
import subprocess
import sys

import numpy as np
import pytest
import spargo
from samples import counts_during, dense, expect, sparse


@pytest.fixture
def cupy(gpu):
    return pytest.importorskip("cupy")


@pytest.mark.parametrize("format", ["csr", "csc", "coo"])
def test_takes_cupys_sparse_matrices_without_the_host(rng, cupy, format):
    matrix, x = sparse(rng).asformat(format), dense(rng, 8)
    theirs = getattr(pytest.importorskip("cupyx.scipy.sparse"), f"{format}_matrix")(matrix)
    made = []
    assert counts_during(lambda: made.append(spargo.asarray(theirs))).downloads == 0
    theirs.data.fill(0)
    expect(made[0] @ cupy.asarray(x), matrix @ x)


def test_shares_cupys_memory_on_its_streams(rng, cupy):
    matrix, x = sparse(rng), dense(rng, 8)
    a, theirs = spargo.asarray(matrix), cupy.asarray(x)
    shared = spargo.asarray(theirs)
    assert cupy.from_dlpack(shared).data.ptr == theirs.data.ptr
    for step in range(3):
        with cupy.cuda.Stream(non_blocking=True):
            theirs.set(x + step)
            np.testing.assert_array_equal(cupy.from_dlpack(a @ shared).get(), matrix @ (x + step))
    expect(a @ x, matrix @ x)


def test_exchanges_arrays_with_jax(rng, gpu, monkeypatch):
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    jnp = pytest.importorskip("jax.numpy")
    matrix, x = sparse(rng, dtype="f4"), dense(rng, 8, "f4")
    y = spargo.asarray(matrix) @ jnp.asarray(x)
    np.testing.assert_array_equal(jnp.from_dlpack(y), matrix @ x)


@pytest.mark.parametrize("order", [1, -1], ids=["first", "last"])
def test_compiles_and_runs_beside_other_compilers(order, device):
    others = [name for name in ("torch", "triton", "jax") if importlib.util.find_spec(name)]
    if not others:
        pytest.skip("needs PyTorch, Triton or JAX")
    ours = [
        "import spargo, numpy",
        *(f"assert spargo.sum(spargo.ones(10**6, device={d!r})) == 10**6" for d in (device, "cpu")),
    ]
    theirs = [f"import {name}" for name in others]
    if "torch" in others:
        theirs.append("assert torch.ones(10**6).sum() == 10**6")
    script = "\n".join(sum([ours, theirs][::order], []))
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("format", ["csr", "csc", "coo", "csr/64", "bsr:2x2"])
def test_gives_cupy_a_sparse_matrix_without_the_host(rng, cupy, format):
    matrix, x, made = sparse(rng), dense(rng, 8), []
    a = spargo.asarray(matrix, format=format)
    assert counts_during(lambda: made.append(a.to_cupy())).download_bytes < 100
    np.testing.assert_array_equal((made[0] @ cupy.asarray(x)).get(), matrix @ x)
    np.testing.assert_array_equal(cupy.asarray(a.data).get(), a.data.numpy())
    expect(made[0] @ spargo.asarray(x), matrix @ x)


def test_cupy_takes_a_dense_tensor_without_a_copy(rng, cupy):
    array, made = dense(rng, (4, 3)), []
    x = spargo.asarray(array) * 2
    with cupy.cuda.Stream(non_blocking=True):
        assert counts_during(lambda: made.append(cupy.asarray(x))).downloads == 0
        column = cupy.asarray(x[:, 1])
        assert column.data.ptr == made[0].data.ptr + 8 == cupy.from_dlpack(x).data.ptr + 8
        column.fill(5)
        x[0] += 1
        array = 2 * array
        array[:, 1] = 5
        array[0] += 1
        np.testing.assert_array_equal(made[0].get(), array)
        np.testing.assert_array_equal(cupy.asarray(x[::-1]).get(), array[::-1])


@pytest.mark.parametrize("wrap", [lambda f: f, spargo.jit], ids=["eager", "jit"])
def test_a_write_reaches_cupys_array(cupy, wrap):
    def update(x):
        x += 1
        x[1:] = x[:-1] * 3
        x[[0]] = 7

    theirs = cupy.arange(4.0)
    wrap(update)(spargo.asarray(theirs))
    assert theirs.tolist() == [7, 3, 6, 9]
    spargo.jit(update)(theirs[1:])
    assert theirs.tolist() == [7, 7, 12, 21]
    with pytest.raises(TypeError, match="a write would not reach"):
        spargo.jit(update)(theirs[::2])
