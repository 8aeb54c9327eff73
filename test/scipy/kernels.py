"""Compares generated kernels, one linalg.generic at a time, with NumPy."""

import harness  # isort: skip

import numpy as np
import scipy.sparse as sp
from generics import Operand, generic, lopsided, random_sparse

RANDOM = np.random.default_rng(3)
CHECKS = []


def check(name, loops, ins, outs, body, *expected):
    def run(spargo):
        program, arguments = generic(loops, ins, outs, body)
        ops = spargo.explain(program)
        assert [(op["kind"], op["place"]) for op in ops[:1]] == [("generated", "device")], ops
        spargo.assemble(program)
        results = spargo.run(program, arguments, "d" * len(expected)).results
        for actual, wanted in zip(results, expected, strict=True):
            harness.expect_close(actual, wanted, ulps=4 if actual.dtype == np.float16 else 256)

    CHECKS.append((name, run))


def dense(*shape, dtype=np.float64):
    return np.asarray(RANDOM.uniform(-2, 2, shape) * (20 if "int" in dtype.__name__ else 1), dtype)


def yields(*lines, type_="f64"):
    """A body from ops that all have one type; the last gives the result."""
    numbered = [f"%{n} = {line} : {type_}" for n, line in enumerate(lines)]
    return "\n".join([*numbered, f"linalg.yield %{len(lines) - 1} : {type_}"])


def reduce_with(running, term, operation, identity):
    return f"""%identity = arith.constant {identity} : f64
      %reduced = sparse_tensor.reduce {running}, {term}, %identity : f64 {{
      ^bb0(%x: f64, %y: f64):
        %z = {operation} %x, %y : f64
        sparse_tensor.yield %z : f64
      }}
      linalg.yield %reduced : f64"""


MIN_PLUS = """%through = sparse_tensor.binary %a, %b : f64, f64 to f64
    overlap = { ^bb0(%x: f64, %y: f64):
      %z = arith.addf %x, %y : f64
      sparse_tensor.yield %z : f64 }
    left = {} right = {}
""" + reduce_with("%c", "%through", "arith.minimumf", "0x7FF0000000000000")
SUM = yields("arith.addf %b, %a")


def dense_maps():
    for size in (0, 1, 1025, 100_003):
        x, y = dense(size, dtype=np.float32), dense(size, dtype=np.float32)
        body = yields("math.exp %a", "math.tanh %b", "arith.mulf %0, %1", type_="f32")
        expected = np.exp(x.astype(float)) * np.tanh(y)
        check(f"math on {size}", "i", [Operand("i", x)], [Operand("i", y)], body, expected)
    m, row, column = dense(37, 301), dense(301), dense(37)
    check(
        "broadcasts and a transpose",
        "ij",
        [Operand("j, i", m.T.copy()), Operand("j", row), Operand("i", column)],
        [Operand("i, j", m)],
        yields("arith.mulf %a, %b", "arith.subf %0, %c"),
        m * row - column[:, None],
    )
    z = dense(531) + 1j * dense(531)
    body = yields(
        "complex.mul %a, %b", "complex.exp %0", "complex.div %1, %a", type_="complex<f64>"
    )
    check(
        "complex", "i", [Operand("i", z)], [Operand("i", z.conj())], body, np.exp(abs(z) ** 2) / z
    )
    half = dense(5, 999, dtype=np.float16)
    check(
        "f16", "ij", [], [Operand("i, j", half)], yields("arith.mulf %a, %a", type_="f16"), half**2
    )
    small = dense(3001, dtype=np.int8)
    check(
        "i8 to i1",
        "i",
        [Operand("i", small)],
        [Operand("i", small > 100)],
        "%z = arith.constant 0 : i8\n%0 = arith.cmpi slt, %a, %z : i8\nlinalg.yield %0 : i1",
        small < 0,
    )
    check(
        "loop indices",
        "ijk",
        [],
        [Operand("k, i, j", dense(4, 5, 70, dtype=np.int64))],
        """%i = linalg.index 0 : index\n%k = linalg.index 2 : index
             %0 = arith.subi %i, %k : index\n%1 = arith.index_cast %0 : index to i64
             linalg.yield %1 : i64""",
        np.fromfunction(lambda k, i, j: i - k, (4, 5, 70), dtype=int),
    )
    places, table = RANDOM.integers(0, 50, 777), dense(50)
    check(
        "gather",
        "ij",
        [Operand("i", places), Operand("j", table)],
        [Operand("i", dense(777))],
        """%at = arith.index_cast %a : i64 to index
             %0 = tensor.extract %t1[%at] : tensor<?xf64>
             %1 = arith.mulf %0, %b : f64\n%2 = arith.maximumf %1, %1 : f64
             linalg.yield %2 : f64""",
        table[places] * table[-1],
    )


def rare_math():
    x = np.array([-np.inf, -2.5, 0, 1e-310, 1.75, np.nan])
    body = """%low = arith.constant -1.0 : f64\n%high = arith.constant 1.5 : f64
        %0 = math.trunc %a : f64\n%1 = math.clampf %0 to [%low, %high] : f64
        %2 = math.isinf %a : f64\n%3 = math.isnormal %a : f64
        linalg.yield %1, %2, %3 : f64, i1, i1"""
    outs = [Operand("i", x), Operand("i", x > 0), Operand("i", x > 0)]
    expected = np.clip(np.trunc(x), -1, 1.5), np.isinf(x), np.array([0, 1, 0, 0, 1, 0], bool)
    check("clamping and classes", "i", [Operand("i", x)], outs, body, *expected)
    n = np.array([-12, 0, 1, 2**40])
    body = """%0 = math.absi %a : i64\n%1 = math.ctlz %0 : i64\n%2 = math.ctpop %0 : i64
        %3 = arith.divsi %1, %2 : i64\nlinalg.yield %3 : i64"""
    check("bit counts", "i", [Operand("i", n)], [Operand("i", n)], body, np.array([30, 64, 63, 23]))


def dense_reductions():
    for shape in ((0, 3), (3, 0), (1, 1), (3, 70_001), (70_001, 3), (301, 517)):
        m, rows, columns, seed = dense(*shape), dense(shape[0]), dense(shape[1]), dense()
        whole = [Operand("i, j", m)]
        check(f"row sums of {shape}", "ij", whole, [Operand("i", rows)], SUM, rows + m.sum(1))
        check(
            f"column sums of {shape}", "ij", whole, [Operand("j", columns)], SUM, columns + m.sum(0)
        )
        check(f"total of {shape}", "ij", whole, [Operand("", seed)], SUM, seed + m.sum())
    whole = dense(2_500_001, dtype=np.int32)
    check(
        "two totals",
        "i",
        [Operand("i", whole)],
        [Operand("", np.array(7, np.int32)), Operand("", np.array(-99, np.int32))],
        """%0 = arith.subi %b, %a : i32\n%1 = arith.maxsi %a, %c : i32
           linalg.yield %0, %1 : i32, i32""",
        7 - whole.sum(),
        whole.max(),
    )
    z = dense(7, 40, 9) + 1j * dense(7, 40, 9)
    check(
        "complex sums over outer loops",
        "ijk",
        [Operand("i, j, k", z)],
        [Operand("j", z[0, :, 0].copy())],
        yields("complex.add %b, %a", type_="complex<f64>"),
        z[0, :, 0] + z.sum((0, 2)),
    )
    m = dense(90, 333)
    check(
        "argmax of rows",
        "ij",
        [Operand("i, j", m)],
        [Operand("i", np.full(90, -np.inf)), Operand("i", np.zeros(90, np.int64))],
        """%j = linalg.index 1 : index\n%at = arith.index_cast %j : index to i64
             %up = arith.cmpf ogt, %a, %b : f64
             %0 = arith.select %up, %a, %b : f64\n%1 = arith.select %up, %at, %c : i64
             linalg.yield %0, %1 : f64, i64""",
        m.max(1),
        m.argmax(1),
    )
    signal, taps = dense(1004), dense(5)
    check(
        "convolution",
        "ij",
        [Operand("i + j", signal), Operand("j", taps)],
        [Operand("i", np.zeros(1000))],
        yields("arith.mulf %a, %b", "arith.addf %c, %0"),
        np.correlate(signal, taps),
    )


def one_sparse_operand():
    m, rows, columns = random_sparse(RANDOM, 52, 99), dense(52), dense(99)
    stored = m != 0
    for form in ("csr", "csc", "dcsr", "coo", "bsr"):
        a = Operand("i, j", m, form)
        check(f"column sums of {form}", "ij", [a], [Operand("j", columns)], SUM, columns + m.sum(0))
        entries = (
            stored.reshape(26, 2, 33, 3).any((1, 3)).sum() * 6 if form == "bsr" else stored.sum()
        )
        check(
            f"{form} divided by rows",
            "ij",
            [Operand("i", rows)],
            [a],
            yields("arith.divf %b, %a"),
            m / rows[:, None],
            entries,
        )
    a = Operand("i, j", m, "csr")
    check(
        "into another format, transposed",
        "ij",
        [a],
        [Operand("j, i", m.T * 0, "coo")],
        yields("math.tanh %a"),
        np.tanh(m.T),
        stored.sum(),
    )
    check(
        "exp keeps its dense meaning",
        "ij",
        [a],
        [Operand("i, j", m)],
        yields("math.exp %a"),
        np.exp(m),
    )
    check(
        "an absent factor beats infinity",
        "ij",
        [a],
        [Operand("i, j", np.where(stored, 2, np.inf))],
        yields("arith.mulf %a, %b"),
        2 * m,
    )
    negative, lowest = Operand("i, j", -abs(m), "csr"), np.full(52, -np.inf)
    check(
        "absent counts as zero in a maximum",
        "ij",
        [negative],
        [Operand("i", lowest)],
        yields("arith.maximumf %b, %a"),
        (-abs(m)).max(1),
    )
    check(
        "absent counts as zero in a product",
        "ij",
        [a],
        [Operand("i", rows)],
        yields("arith.mulf %b, %a"),
        rows * m.prod(1),
    )
    check(
        "absent is skipped by sparse_tensor.reduce",
        "ij",
        [negative],
        [Operand("i", rows - 3)],
        reduce_with("%b", "%a", "arith.maximumf", "0xFFF0000000000000"),
        np.maximum(rows - 3, np.where(stored, -abs(m), -np.inf).max(1)),
    )
    body = yields("math.exp %a", "arith.addf %b, %0")
    check("row sums of exp", "ij", [a], [Operand("i", rows)], body, rows + np.exp(m).sum(1))
    check("total of exp", "ij", [a], [Operand("", np.array(1.0))], body, 1 + np.exp(m).sum())
    check(
        "plain max-plus is dense",
        "ij",
        [a, Operand("j", columns)],
        [Operand("i", lowest)],
        yields("arith.addf %a, %b", "arith.maximumf %c, %0"),
        (m + columns).max(1),
    )
    b, c = dense(99, 33), dense(52, 33)
    through = np.where(stored[:, :, None], m[:, :, None] + b, np.inf)
    check(
        "min-plus SpMM",
        "ijk",
        [a, Operand("j, k", b)],
        [Operand("i, k", c)],
        MIN_PLUS,
        np.minimum(c, through.min(1)),
    )
    check(
        "distances at stored entries",
        "ijk",
        [a, Operand("i, k", c), Operand("j, k", b)],
        [Operand("i, j", m * 0, "csr")],
        yields("arith.subf %b, %c", "math.absf %0", "arith.mulf %a, %1", "arith.addf %d, %2"),
        m * abs(c[:, None] - b).sum(2),
        stored.sum(),
    )


def one_long_row():
    size = 150_001
    matrix, x, y = lopsided(RANDOM, size), dense(size), dense(size)
    a = Operand("i, j", matrix, "csr")
    check("row sums with a long row", "ij", [a], [Operand("i", y)], SUM, y + matrix.sum(1))
    coo, least = matrix.tocoo(), y.copy()
    np.minimum.at(least, coo.row, coo.data + x[coo.col])
    check(
        "min-plus with a long row", "ij", [a, Operand("j", x)], [Operand("i", y)], MIN_PLUS, least
    )
    b, least = dense(size, 3), np.full((size, 3), np.inf)
    np.minimum.at(least, coo.row, coo.data[:, None] + b[coo.col])
    check(
        "min-plus SpMM with a long row",
        "ijk",
        [a, Operand("j, k", b)],
        [Operand("i, k", np.full((size, 3), np.inf))],
        MIN_PLUS,
        least,
    )


def several_sparse_operands():
    m, n, o = (random_sparse(RANDOM, 60, 60, 0.3) for _ in range(3))
    a, out = Operand("i, j", m, "csr"), Operand("i, j", m * 0, "csr")
    for form in ("csr", "csc"):
        b = Operand("j, i", n, form)
        check(
            f"csr - {form} transposed",
            "ij",
            [a, b],
            [out],
            yields("arith.subf %a, %b"),
            m - n.T,
            ((m != 0) | (n.T != 0)).sum(),
        )
    b, c = Operand("i, j", n, "coo"), Operand("i, j", o, "dcsr")
    check("csr * coo", "ij", [a, b], [out], yields("arith.mulf %a, %b"), m * n, (m * n != 0).sum())
    check(
        "a * b + c",
        "ij",
        [a, b],
        [c],
        yields("arith.mulf %a, %b", "arith.addf %0, %c"),
        m * n + o,
        ((m * n != 0) | (o != 0)).sum(),
    )
    check(
        "inner product",
        "ij",
        [a, b],
        [Operand("", np.array(0.0))],
        yields("arith.mulf %a, %b", "arith.addf %c, %0"),
        (m * n).sum(),
    )
    v = np.where(RANDOM.random(60) < 0.5, dense(60), 0)
    check(
        "min-plus with a sparse vector",
        "ij",
        [a, Operand("j", v, "vector")],
        [Operand("i", v)],
        MIN_PLUS,
        np.minimum(v, np.where((m != 0) & (v != 0), m + v, np.inf).min(1)),
    )


def unions_that_drive():
    m, n = random_sparse(RANDOM, 60, 45, 0.2), random_sparse(RANDOM, 60, 45, 0.2)
    distance = yields("arith.subf %a, %b", "arith.mulf %0, %0", "arith.addf %c, %1")
    counted = yields("arith.subf %a, %b", "math.exp %0", "arith.addf %c, %1")
    for name, body, terms in [
        ("distance", distance, (m - n) ** 2),
        ("exp", counted, np.exp(m - n)),
    ]:
        for index, axis in [("", None), ("i", 1), ("j", 0)]:
            ins = [Operand("i, j", m, "csc"), Operand("j, i", n.T.copy(), "coo")]
            seed = dense(*terms.sum(axis).shape)
            outs = [Operand(index, seed)]
            check(f"{name} of two into ({index})", "ij", ins, outs, body, seed + terms.sum(axis))
    # A visit to every place would take hours.
    a, b = sp.eye_array(1_000_000, format="csr"), sp.eye_array(1_000_000, k=1, format="csr")
    ins, expected = [Operand("i, j", a, "csr"), Operand("i, j", b, "csr")], a.nnz + b.nnz
    check("distance of huge matrices", "ij", ins, [Operand("", np.array(0.0))], distance, expected)


def exact_bodies():
    whole, x = RANDOM.integers(0, 9, (5, 300), np.int32), RANDOM.uniform(0, 9, 99_999).astype("f4")
    body = yields("arith.subi %b, %a overflow<nuw>", type_="i32")
    seeds = np.full(5, 9000, np.int32)
    ins = [Operand("i, j", whole)]
    check("unsigned difference", "ij", ins, [Operand("i", seeds)], body, seeds - whole.sum(1))
    digits = np.arange(1, 7).reshape(1, 3, 2)
    body = "%ten = arith.constant 10 : i64\n" + yields(
        "arith.muli %b, %ten", "arith.addi %0, %a", type_="i64"
    )
    outs = [Operand("i", np.zeros(1, int))]
    check("serial order", "ijk", [Operand("i, k, j", digits)], outs, body, [135246])
    body = "%0 = math.sqrt %a : f32\n%1 = arith.bitcast %0 : f32 to i32\nlinalg.yield %1 : i32"
    bits = np.sqrt(x).view(np.int32)
    check("rounded roots", "i", [Operand("i", x)], [Operand("i", bits * 0)], body, bits)
    body = """%positive = arith.cmpf ogt, %b, %c : f64
      %0 = scf.if %positive -> f64 {
        %product = arith.mulf %a, %b : f64
        scf.yield %product : f64
      } else {
        scf.yield %b : f64
      }
      linalg.yield %0 : f64"""
    ins = [Operand("i, j", np.eye(3), "csr"), Operand("j", np.array([2, np.inf, -3]))]
    expected = [[2, 0, -3], [0, np.inf, -3], [0, 0, -3]]
    check("absent in a branch", "ij", ins, [Operand("i, j", np.zeros((3, 3)))], body, expected)


def wide_indices():
    columns = np.array([0, 5, 2**31 + 7, 5, 2**33])
    m = sp.csr_array((np.arange(1.0, 6), ([0, 0, 0, 2, 2], columns)), shape=(3, 2**33 + 1))
    n = sp.csr_array(([10.0, 100.0], ([0, 2], [2**31 + 7, 2**33])), shape=m.shape)
    a, rows = Operand("i, j", m, "csr"), Operand("i", np.zeros(3))
    body = """%j = linalg.index 1 : index\n%k = arith.index_cast %j : index to i64
        %at = arith.sitofp %k : i64 to f64\n"""
    body += yields("arith.mulf %a, %at", "arith.addf %b, %0")
    moments = [10 + 3 * (2**31 + 7), 0, 20 + 5 * 2**33]
    check("coordinates past 2^31", "ij", [a], [rows], body, np.array(moments, float))
    product = yields("arith.mulf %a, %b", "arith.addf %c, %0")
    both = [a, Operand("i, j", n, "csr")]
    check("lookups past 2^31", "ij", both, [rows], product, np.array([30.0, 0, 500]))


def higher_order():
    x, y = (np.where(RANDOM.random((9, 14, 11)) < 0.3, dense(9, 14, 11), 0) for _ in range(2))
    b, c, v = dense(14, 5), dense(11, 5), dense(11)
    for form in ("csf", "csf-kij"):
        tensor = Operand("i, j, k", x, form)
        check(
            f"MTTKRP on {form}",
            "irjk",
            [tensor, Operand("j, r", b), Operand("k, r", c)],
            [Operand("i, r", np.ones((9, 5)))],
            yields("arith.mulf %a, %b", "arith.mulf %0, %c", "arith.addf %d, %1"),
            1 + np.einsum("ijk,jr,kr->ir", x, b, c),
        )
        product = yields("arith.mulf %a, %b", "arith.addf %c, %0")
        check(
            f"{form} times a vector",
            "ijk",
            [tensor, Operand("k", v)],
            [Operand("j, i", np.zeros((14, 9)))],
            product,
            (x @ v).T,
        )
        check(
            f"inner product with {form}",
            "ijk",
            [Operand("i, j, k", y, "csf"), tensor],
            [Operand("", np.array(0.0))],
            product,
            (x * y).sum(),
        )


def collect(_):
    dense_maps()
    rare_math()
    dense_reductions()
    one_sparse_operand()
    one_long_row()
    several_sparse_operands()
    unions_that_drive()
    exact_bodies()
    wide_indices()
    higher_order()
    return CHECKS


if __name__ == "__main__":
    harness.main(__doc__, collect)
