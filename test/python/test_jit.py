"""Traced functions, their loops, and programs in MLIR."""

import collections
import runpy
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import spargo
from samples import ROOT, counts_during, dense, expect, kinds, laplacian, sparse

SOLVER = str(ROOT / "examples/conjugate_gradients.py")
conjugate_gradients = runpy.run_path(SOLVER)["conjugate_gradients"]


def test_the_example_solves_a_file(tmp_path, monkeypatch, capsys):
    spargo.write(tmp_path / "a.mtx", laplacian(5))
    monkeypatch.setattr("sys.argv", [SOLVER, str(tmp_path / "a.mtx")])
    runpy.run_path(SOLVER, run_name="__main__")
    assert float(capsys.readouterr().out.split()[-1]) < 1e-7


def test_conjugate_gradients_does_the_work_of_the_mlir_example(rng):
    matrix, b = laplacian(12), dense(rng, 144)
    a, resident = spargo.asarray(matrix), spargo.asarray(b)
    example = spargo.compile((ROOT / "examples/conjugate_gradients.mlir").read_text())
    x, steps = conjugate_gradients(a, resident, 1e-10, 1000)
    assert np.linalg.norm(matrix @ x.numpy() - b) <= 1e-10 * np.linalg.norm(b)
    assert int(steps) == int(example(a, resident, 1e-10, 1000)[1])

    def cost_of_ten_steps(solve):
        short, long = (counts_during(lambda n=n: solve(a, resident, 0.0, n)) for n in (10, 20))
        return [more - less for less, more in zip(short[:5], long[:5], strict=True)]

    assert cost_of_ten_steps(conjugate_gradients) == cost_of_ten_steps(example)


def test_fuses_and_explains_by_python_line(rng):
    @spargo.jit
    def layer(a, x, w, bias):
        return spargo.maximum(a @ (x @ w) + bias, 0)

    arrays = sparse(rng), dense(rng, (8, 4)), dense(rng, (4, 3)), dense(rng, 3)
    expect(layer(*arrays), np.maximum(arrays[0] @ arrays[1] @ arrays[2] + arrays[3], 0))
    explanation = layer.explain(*arrays)
    assert kinds(explanation) == ["gemm", "spmm"]
    assert (
        explanation[1].location == f"{__file__}:{layer.__wrapped__.__code__.co_firstlineno + 2}:1"
    )
    assert "spmm       device" in str(explanation)
    expect(spargo.compile(layer.mlir(*arrays))(*arrays), layer(*arrays).numpy())


def test_a_masked_product_is_an_sddmm_and_a_transpose_is_free(rng):
    mask, u, v = sparse(rng), dense(rng, (12, 2)), dense(rng, (8, 2))
    assert kinds(spargo.jit(lambda m, u, v: m * (u @ v.T)).explain(mask, u, v)) == ["sddmm"]
    assert kinds(spargo.jit(lambda m, u: 2 * (m.T @ u)).explain(mask, u)) == ["spmm"]


def test_takes_and_returns_nested_values(rng):
    pair = collections.namedtuple("pair", "first second")
    inner = spargo.jit(lambda p: p.first + p.second)
    x = dense(rng, 3)
    result = spargo.jit(lambda d: {"sum": inner(d["pair"]), "rest": [d["pair"].first, 2, None]})(
        {"pair": pair(x, 1.5)}
    )
    expect(result["sum"], x + 1.5)
    expect(result["rest"][0], x)
    assert (int(result["rest"][1]), result["rest"][2]) == (2, None)


def test_reads_arrays_from_outside_anew(rng):
    matrix, offset, x = sparse(rng), dense(rng, 12), dense(rng, 8)
    a = spargo.asarray(matrix, "cpu")
    affine = spargo.jit(lambda x: a @ x + spargo.abs(offset))
    for _ in range(2):
        expect(affine(x), matrix @ x + abs(offset))
        assert affine(x).device == "cpu"
        offset *= 2


def test_fori_loop_never_waits(rng):
    def iterate(a, x, count):
        def step(i, state):
            y = a @ state[0]
            return y / spargo.max(abs(y)), state[1] + i * y.sum()

        return spargo.fori_loop(1, count, step, (x, 0))

    a, x = spargo.asarray(laplacian(4).astype("f4")), spargo.asarray(dense(rng, 16, "f4"))
    fused = spargo.jit(iterate)
    for result, reference in zip(fused(a, x, 4), iterate(a, x, 4), strict=True):
        expect(result, reference.numpy(), ulps=16)
    assert counts_during(lambda: fused(a, x, 50)).downloads <= 1
    expect(fused(a, x, 0)[0], x.numpy())


def test_loops_nest_and_carry_sparse_matrices(rng):
    @spargo.jit
    def powers(a):
        def twice(_, m):
            return spargo.while_loop(lambda s: s[1] < 2, lambda s: (s[0] @ a, s[1] + 1), (m, 0))[0]

        return spargo.fori_loop(0, 2, twice, a.T)

    matrix = sparse(rng, (6, 6))
    expect(powers(matrix), matrix.T @ np.linalg.matrix_power(matrix.toarray(), 4))


@pytest.mark.parametrize("state", [np.ones(100), 1.0], ids=["tensors", "numbers"])
def test_other_threads_run_and_a_signal_stops_a_loop(state):
    @spargo.jit
    def halve(x, count):
        return spargo.while_loop(lambda s: s[1] != count, lambda s: (s[0] / 2, s[1] + 2), (x, 0))[0]

    def interrupt_once_it_runs():
        time.sleep(0.1)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    expect(halve(state, 2), state / 2)
    held = spargo.stats().device_bytes
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    with ThreadPoolExecutor() as pool, pytest.raises(KeyboardInterrupt):
        pool.submit(interrupt_once_it_runs)
        halve(state, 1)
    signal.signal(signal.SIGINT, handler)
    assert spargo.stats().device_bytes <= held
    expect(halve(state, 4), state / 4)


def test_threads_share_tensors(rng):
    matrix = sparse(rng, (60, 60))
    a, xs = spargo.asarray(matrix), [dense(rng, 60) for _ in range(64)]
    twice = spargo.jit(lambda x: a @ (a @ x))
    with ThreadPoolExecutor(4) as pool:
        for x, y in zip(xs, pool.map(twice, xs), strict=True):
            expect(y, matrix @ (matrix @ x))


def test_a_program_in_mlir_converts_formats_and_numbers(rng):
    text = """
    #AoS = #sparse_tensor.encoding<{map = (i, j) -> (i : compressed(nonunique), j : singleton)}>
    func.func @pass(%a: tensor<?x?xf64, #AoS>, %n: i8, %h: f16)
        -> (tensor<?x?xf64, #AoS>, i8, f16) {
      return %a, %n, %h : tensor<?x?xf64, #AoS>, i8, f16
    }
    func.func @nothing() { return }"""
    program, matrix = spargo.compile(text, "pass"), sparse(rng)
    a, n, h = program(matrix, -3, 0.5)
    expect(a, matrix)
    expect(n, np.int8(-3))
    expect(h, np.float16(0.5))
    assert spargo.compile(text, entry="nothing")() is None
    with pytest.raises(OverflowError, match="pass: argument 2: .*300"):
        program(matrix, 300, 0.5)
    with pytest.raises(ValueError, match=r"argument 1 of pass must be sparse \?x\?xf64"):
        program(matrix.astype("f4"), 3, 0.5)
