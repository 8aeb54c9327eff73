"""Inputs on which sparse libraries are known to fail, where it takes a whole program to show it."""

import harness  # isort: skip

from functools import partial

import numpy as np
import scipy.sparse as sp
from generics import LEVELS, sparse

RANDOM = np.random.default_rng(11)


def function(parameters, results, body):
    """Both lists map names to types."""
    declared = ", ".join(f"%{name}: {type_}" for name, type_ in parameters.items())
    names, types = ", ".join(f"%{name}" for name in results), ", ".join(results.values())
    return f"func.func @main({declared}) -> ({types}) {{\n{body}\nreturn {names} : {types}\n}}"


def product(op, left, right, out):
    body = f"%r = linalg.{op} ins(%a, %b : {left}, {right}) outs(%c : {out}) -> {out}"
    return function({"a": left, "b": right, "c": out}, {"r": out}, body)


def whole(*shape):
    return RANDOM.integers(-3, 4, shape).astype(float)


def expect_equal(outcome, *expected):
    for actual, wanted in zip(outcome.results, expected, strict=True):
        np.testing.assert_array_equal(actual, wanted)


def result_past_the_index_width(spargo):
    narrow = sparse("?x?xf32", LEVELS["csr"], ", posWidth = 16")
    program = product("matmul", narrow, narrow, narrow)
    spargo.refuses(program, ["ones:256x1", "ones:1x256", "zeros"], ":2:.*65536 entries.*posWidth")


def index_past_two_to_the_31(spargo):
    last = 2**31 + 7
    row = sp.csr_array(([3.0], ([0], [last])), shape=(1, last + 1))

    def times_its_transpose(width):
        type_ = sparse("?x?xf32", LEVELS["dcsr"], f", crdWidth = {width}")
        maps = ", ".join(f"affine_map<(i, j) -> ({loops})>" for loops in ("i, j", "i, j", "i"))
        return product(f"contract indexing_maps = [{maps}]", type_, type_, "tensor<?xf32>")

    expect_equal(spargo.run(times_its_transpose(64), [row, row, "ones"], "d"), [10])
    spargo.refuses(
        times_its_transpose(32), [row, row, "ones"], f"{last} does not fit crdWidth = 32"
    )


def assembled(levels, positions, coordinates, values):
    """The start of a program that makes the 4x3 matrix %a from arrays, and its arguments."""
    matrix, indices = sparse("4x3xf64", levels), "tensor<?x2xindex>"
    if np.ndim(coordinates) == 1:
        indices = "tensor<?xindex>"
    types = {"p": "tensor<?xindex>", "i": indices, "v": "tensor<?xf64>"}
    body = f"%a = sparse_tensor.assemble (%p, %i), %v : ({types['p']}, {indices}), {types['v']}"
    arrays = [np.array(positions), np.array(coordinates), np.array(values, float)]
    return matrix, types, f"{body} to {matrix}\n", arrays


def every_op_sees_the_sum_of_duplicates(levels, positions, coordinates, spargo):
    """The arrays also have spare capacity."""
    a, types, body, arrays = assembled(levels, positions, coordinates, [3, 5, 10, np.nan])
    b, rows, square = "tensor<3x3xf64>", "tensor<4xf64>", "tensor<4x3xf64>"
    body += f"""
      %c2 = arith.constant 2 : index
      %c3 = arith.constant 3 : index
      %ones = arith.constant dense<1.0> : {b}
      %sparse_ones = sparse_tensor.convert %ones : {b} to {sparse("3x3xf64", LEVELS["csr"])}
      %blank = arith.constant dense<0.0> : {square}
      %zeros = arith.constant dense<0.0> : {rows}
      %dense = sparse_tensor.convert %a : {a} to {square}
      %spmm = linalg.matmul ins(%a, %ones : {a}, {b}) outs(%blank : {square}) -> {square}
      %spgemm = linalg.matmul ins(%a, %sparse_ones : {a}, {sparse("3x3xf64", LEVELS["csr"])})
          outs(%blank : {square}) -> {square}
      %squares = arith.mulf %a, %a : {a}
      %largest = linalg.reduce {{ arith.maximumf }} ins(%a : {a}) outs(%zeros : {rows})
          dimensions = [1]
      %one = tensor.extract %a[%c3, %c2] : {a}"""
    results = dict.fromkeys(["dense", "spmm", "spgemm"], square)
    results |= {"squares": a, "largest": rows, "one": "f64"}
    m = np.zeros((4, 3))
    m[3] = 5, 0, 13
    sums = m @ np.ones((3, 3))
    outcome = spargo.run(function(types, results, body), arrays, "d" * len(results))
    expect_equal(outcome, m, sums, sums, m * m, m.max(1), 13)


def broken_arrays(positions, coordinates, cause, spargo):
    a, types, body, arrays = assembled(LEVELS["csr"], positions, coordinates, [1, 2])
    spargo.refuses(function(types, {"a": a}, body), arrays, f":2:.*{cause}")


def unknown_encoding(levels, spargo):
    a, x = whole(4, 8) * (RANDOM.random((4, 8)) < 0.4), whole(8)
    program = product("matvec", sparse("4x8xf64", levels), "tensor<8xf64>", "tensor<4xf64>")
    expect_equal(spargo.run(program, [a, x, "zeros"], "d"), a @ x)


def encoding_without_a_form(spargo):
    batched = sparse("4x8xf64", "(i, j) -> (i : batch, j : compressed)")
    program = product("matvec", batched, "tensor<8xf64>", "tensor<4xf64>")
    spargo.refuses(program, ["ones", "ones", "zeros"], r"program.mlir:\d.*batch")


def slices_of_buffers(spargo):
    a, b, c = sparse("3x3xf64", LEVELS["csr"]), "tensor<3x4xf64>", "tensor<6x8xf64>"
    view = "memref<3x4xf64, strided<[8, 1], offset: 11>>"
    body = f"""
      %buffer = bufferization.to_buffer %whole : {c} to memref<6x8xf64>
      %view = memref.subview %buffer[1, 3] [3, 4] [1, 1] : memref<6x8xf64> to {view}
      %b = bufferization.to_tensor %view restrict : {view} to {b}
      %c = tensor.extract_slice %whole[0, 1] [3, 4] [2, 2] : {c} to {b}
      %p = linalg.matmul ins(%a, %b : {a}, {b}) outs(%c : {b}) -> {b}
      %r = tensor.insert_slice %p into %whole[0, 1] [3, 4] [2, 2] : {b} into {c}"""
    m, big = whole(3, 3), whole(6, 8)
    expected = big.copy()
    expected[::2, 1::2] += m @ big[1:4, 3:7]
    program = function({"a": a, "whole": c}, {"r": c, "whole": c}, body)
    expect_equal(spargo.run(program, [m, big], "dd"), expected, big)


def mask_after_matmul(spargo):
    size, depth = 110_000, 4
    mask, full = sparse("?x?xf32", LEVELS["csr"]), "tensor<?x?xf32>"
    body = f"""
      %zero = arith.constant 0.0 : f32
      %blank = tensor.splat %zero[%n, %n] : {full}
      %p = linalg.matmul ins(%a, %b : {full}, {full}) outs(%blank : {full}) -> {full}
      %empty = tensor.empty(%n, %n) : {mask}
      %r = linalg.mul ins(%p, %s : {full}, {mask}) outs(%empty : {mask}) -> {mask}"""
    program = function({"a": full, "b": full, "s": mask, "n": "index"}, {"r": mask}, body)
    a, b = whole(size, depth), whole(depth, size)
    outcome = spargo.run(program, [a, b, 2 * sp.eye_array(size), size], "s")
    assert outcome.results[0].nnz == size
    np.testing.assert_array_equal(outcome.results[0].diagonal(), 2 * (a * b.T).sum(1))
    assert outcome.stats["peak_device_bytes"] < 200 * size


def two_of_four_without_cusparselt(spargo):
    weights = whole(17, 20) * np.tile([1, 0, 0, 1], 5)
    x, type_ = whole(20, 3), "tensor<?x?xf16>"
    program = product("matmul {DENSE24}", type_, type_, type_)
    assert [op["kind"] for op in spargo.explain(program)] == ["spmm24"]
    without = harness.Spargo(spargo.options, {"SPARGO_CUSPARSELT": "/nonexistent"})
    expect_equal(without.run(program, [weights, x, "zeros"], "d"), weights @ x)


def collect(_):
    plain = [
        result_past_the_index_width,
        index_past_two_to_the_31,
        encoding_without_a_form,
        slices_of_buffers,
        mask_after_matmul,
        two_of_four_without_cusparselt,
    ]
    repeating = "(i, j) -> (i : compressed(nonunique), j : singleton(nonunique))"
    triplets = [[3, 2], [3, 0], [3, 2], [99, 99]]
    duplicates = [
        (LEVELS["csr"], [0, 0, 0, 0, 3], [2, 0, 2, 99]),
        (LEVELS["coo"], [0, 3], triplets),
        (repeating, [0, 3], triplets),
    ]
    broken = [([0, 2, 1, 2, 2], [0, 1], "must not decrease"), ([0, 2, 2, 2, 2], [0, 3], "is 3")]
    encodings = [
        ("(i, j) -> (j floordiv 4 : loose_compressed, i : compressed, j mod 4 : compressed)",),
        ("(i, j) -> (j floordiv 2 : compressed, j mod 2 : compressed(nonordered), i : dense)",),
    ]
    checks = [(check.__name__, check) for check in plain]
    for check, cases in [
        (every_op_sees_the_sum_of_duplicates, duplicates),
        (broken_arrays, broken),
        (unknown_encoding, encodings),
    ]:
        checks += [(f"{check.__name__} {case[0]}", partial(check, *case)) for case in cases]
    return checks


if __name__ == "__main__":
    harness.main(__doc__, collect)
