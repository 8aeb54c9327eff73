"""Loops, branches and programs in MLIR within jit, beside the same functions without it."""

import gc
import weakref

import numpy as np
import pytest
import spargo
from samples import ROOT, dense, expect, kinds, laplacian, sparse

ONES = np.ones(2, np.float32)


def expect_as_without_jit(function, *arrays):
    """Also in format and pattern."""
    tensors = [spargo.asarray(a) if hasattr(a, "shape") else a for a in arrays]
    result, plain = spargo.jit(function)(*tensors), spargo.asarray(function(*tensors))
    expect(result, plain.numpy())
    assert (result.format, result.nnz) == (plain.format, plain.nnz)


@pytest.mark.parametrize("sign", [1, -1])
def test_cond_takes_one_branch(rng, sign):
    def function(a, x):
        state = spargo.cond(
            x.sum() > 0,
            lambda y: {"y": a @ y, "scale": 2},
            lambda y: {"scale": y.max(), "y": -y},
            x,
        )
        return state["y"] * state["scale"]

    arrays = sparse(rng, (8, 8)), sign * abs(dense(rng, 8))
    expect_as_without_jit(function, *arrays)
    assert "scf.if" in spargo.jit(function).mlir(*arrays)


def test_cond_on_a_python_value_records_one_branch():
    expect(spargo.jit(lambda x: spargo.cond(0, None, abs, -x))(ONES), ONES)


COUNTED = {
    "even steps": lambda i, x: spargo.cond(i % 2 == 0, lambda: x + i, lambda: x * 2),
    "floor division": lambda i, x: x + (i - 3) // 2 + ~i,
    "true division": lambda i, x: x + 1 / 2**i,
    "booleans": lambda i, x: x + ((i < 2) + (i < 3)) - (-(i > 0)),
    "a power": lambda i, x: x + 2.0**-i + x**0 * i**2,
}


@pytest.mark.parametrize("name", COUNTED)
def test_a_count_is_one_of_pythons_numbers(name):
    expect_as_without_jit(lambda x: spargo.fori_loop(0, 5, COUNTED[name], x), ONES)


def test_a_count_that_was_returned_still_adapts():
    count = spargo.jit(lambda: spargo.fori_loop(0, 3, lambda _, n: n + 1, 0))()
    expect(spargo.asarray(ONES) * (count + 1), 4 * ONES)


@pytest.mark.parametrize(
    ("body", "init", "text"),
    [
        (lambda i, x: x + 2**-i, ONES, "negative power"),
        (lambda i, x: x + 100 * i, np.ones(2, np.int8), "does not fit in i8"),
        (lambda i, x: x + -i, np.ones(2, np.uint64), "does not fit in u64"),
        (lambda i, n: n * 1000, 1, "outgrows 64 bits"),
        (lambda i, n: n + 1 // i, 1, "divided by zero"),
    ],
)
def test_a_count_never_wraps(body, init, text):
    with pytest.raises(ValueError, match=text):
        spargo.jit(lambda x: spargo.fori_loop(0, 9, body, x))(init)


@pytest.mark.parametrize("steps", [0, 1, 3])
def test_a_loop_may_change_a_format(rng, steps):
    matrix = sparse(rng, (6, 6))
    expect_as_without_jit(lambda a: spargo.fori_loop(0, steps, lambda _, m: m + 1, a), matrix)
    expect_as_without_jit(
        lambda a, d: spargo.fori_loop(0, steps, lambda _, m: a * m, d), matrix, np.zeros((6, 6))
    )
    grown = spargo.jit(
        lambda a: spargo.while_loop(lambda s: s[1] < steps, lambda s: (s[0] + 1, s[1] + 1), (a, 0))
    )(matrix)[0]
    expect(grown, matrix.toarray() + steps)
    assert grown.format == ("dense" if steps else "csr")


def test_a_loop_body_may_reorder_a_dict():
    def run(x):
        return spargo.fori_loop(0, 3, lambda _, s: {"b": s["a"], "a": s["a"] + 1}, {"a": x, "b": x})

    expect(spargo.jit(run)(np.zeros(2))["b"], np.full(2, 2.0))


def example(name):
    return spargo.compile((ROOT / f"examples/{name}.mlir").read_text())


def test_programs_in_mlir_become_part_of_the_program(rng):
    spmv, solve = example("spmv"), example("conjugate_gradients")

    def function(a, b):
        def step(_, x):
            return spmv(a, solve(a, x, 1e-12, 100)[0]) + 1

        return spargo.maximum(spmv(a.T, spargo.fori_loop(0, 2, step, b)), 0)

    matrix, b = laplacian(4), dense(rng, 16)
    expect(spargo.jit(function)(matrix, b), np.maximum(matrix @ (b + 2), 0), ulps=1e5)
    assert kinds(spargo.jit(lambda a, x: spmv(a, x) + 1).explain(matrix, b)) == ["spmv"]
    with pytest.raises(ValueError, match="spmv: argument 2: expected float64"):
        spargo.jit(spmv)(matrix, b.astype("f4"))


def test_a_program_whose_sizes_only_a_run_can_tell():
    head = spargo.compile("""
    func.func @head(%x: tensor<?xf32>, %n: index) -> tensor<?xf32> {
      %half = arith.divui %n, %n : index
      %y = tensor.extract_slice %x[0] [%half] [1] : tensor<?xf32> to tensor<?xf32>
      return %y : tensor<?xf32>
    }""")
    expect(spargo.jit(lambda x: head(x + 1, 2) * 3)(ONES), np.full(1, 6, "f4"))
    with pytest.raises(TypeError, match="cannot be called within a loop"):
        spargo.jit(lambda x: spargo.fori_loop(0, 2, lambda _, y: head(y, 2), x))(ONES)


def test_a_loop_holds_nothing_that_its_body_used():
    held = []

    def function(x):
        twice = x * 2
        held.append(weakref.ref(twice))
        y = spargo.fori_loop(0, 2, lambda _, s: s + twice, x)
        return spargo.while_loop(lambda s: s.sum() < 20, lambda s: s + twice, y)

    gc.disable()
    try:
        spargo.jit(function)(ONES)
        assert held[0]() is None
    finally:
        gc.enable()


def test_the_first_step_gets_a_number_unrounded():
    def function(x, half):
        return spargo.fori_loop(0, 1, lambda _, s: (s[0] * s[1], half.sum()), (x, 1e-9))[0]

    expect_as_without_jit(function, ONES, ONES.astype("f2"))


def test_a_finished_count_decides_a_format(rng):
    def function(a):
        return a > spargo.fori_loop(0, 2, lambda _, n: n + 1, 0)

    for _ in range(2):
        expect_as_without_jit(function, sparse(rng))
