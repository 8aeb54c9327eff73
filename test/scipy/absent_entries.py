"""Checks the patterns and values that follow from absent entries, starts and explicit values."""

import harness  # isort: skip

import functools

import numpy as np
import scipy.sparse as sp
from generics import LEVELS, Operand, generic, random_sparse, sparse

RANDOM = np.random.default_rng(17)
CHECKS = []
A, B = (random_sparse(RANDOM, 12, 18, 0.4) for _ in range(2))


def check(name, loops, ins, out, body, expected, entries=None, place="device"):
    program, arguments = generic(loops, ins, [out], body)

    def run(spargo):
        ops = spargo.explain(program)
        assert ("host" if any(op["place"] == "host" for op in ops) else "device") == place, ops
        assert not any("dense copies" in op["reason"] for op in ops), ops
        if place == "device":
            spargo.assemble(program)
        results = spargo.run(program, arguments, "dd" if out.format else "d").results
        harness.expect_close(results[0], expected)
        assert entries is None or results[1] == entries, f"{results[1]} entries, not {entries}"

    CHECKS.append((name, run))


def lines(*ops, type_="f64"):
    """Defines %0, %1, ... and yields the last. An op without a type is on f64."""
    text = "".join(f"%{n} = {op}{'' if ' : ' in op else ' : f64'}\n" for n, op in enumerate(ops))
    return f"{text}linalg.yield %{len(ops) - 1} : {type_}"


def select(value, type_, *condition):
    return f"""sparse_tensor.select {value} : {type_} {{ ^bb0(%p: {type_}):
        {"".join(f"%keep = {op}" for op in condition)}
        sparse_tensor.yield {"%keep" if condition else "%p"} : i1 }}"""


def check_map(name, matrices, ops, expected, stored, formats=("csr", "csr")):
    """`formats` are those of the inputs and of the result."""
    ins = [Operand("i, j", matrix, formats[0]) for matrix in matrices]
    out = Operand("i, j", np.zeros_like(expected), formats[1])
    body = lines(*ops, type_=out.element())
    check(name, "ij", ins, out, body, expected, np.count_nonzero(stored))


def zero_keeping_maps():
    def constant(value):
        return f"arith.constant {value}"

    infinite = np.where(A != 0, np.copysign(np.inf, A), 0)
    for name, ops, expected in [
        ("A != 0", [constant(0.0), "arith.cmpf une, %a, %0"], A != 0),
        ("A > 0.5", [constant(0.5), "arith.cmpf ogt, %a, %0"], A > 0.5),
        ("A ** 2", [constant(2.0), "math.powf %a, %0"], A**2),
        ("A + 0", [constant(0.0), "arith.addf %a, %0"], A),
        ("minimum(A, 1)", [constant(1.0), "arith.minimumf %a, %0"], np.minimum(A, 1)),
        ("A * inf", [constant("0x7ff0000000000000"), "arith.mulf %a, %0"], infinite),
    ]:
        check_map(name, [A], ops, expected, A)
    choice = [constant(0.0), "arith.cmpf ogt, %a, %0", "arith.select %1, %b, %0"]
    check_map("where(A > 0, B, 0)", [A, B], choice, np.where(A > 0, B, 0), A * B)
    poisoned = np.where(A == 0, np.nan, B)
    check_map("A * B with NaN", [A, poisoned], ["arith.mulf %a, %b"], A * B, A * B)
    ins = [Operand("i, j", matrix, "csr") for matrix in (A, B)]
    with np.errstate(all="ignore"):
        check("A / B", "ij", ins, Operand("i, j", A), lines("arith.divf %a, %b"), A / B)


def filters():
    above = ["arith.constant 0.5", "arith.cmpf ogt, %a, %0", select("%1", "i1")]
    for formats in [("csr", "csr"), ("coo", "csc"), ("bsr", "dcsr")]:
        check_map(f"kept of A > 0.5 in {formats}", [A], above, A > 0.5, A > 0.5, formats)
    differ = ["arith.cmpf une, %a, %b", select("%0", "i1")]
    partly = np.where(B > 0, A, B)
    check_map("kept of A != B", [A, partly], differ, partly != A, partly != A)
    check_map("nothing kept", [A, A], differ, A != A, A != A)
    left_alone = "sparse_tensor.binary %a, %b : f64, f64 to f64 overlap={} left=identity right={}"
    check_map("A without B", [A, B], [left_alone], A * (B == 0), A * (B == 0))
    positive = ["arith.constant 0.0", select("%a", "f64", "arith.cmpf ogt, %p, %0 : f64")]
    ins, out = [Operand("j, i", A.T, "csr")], Operand("i, j", 0 * A, "csr")
    check("transposed filter", "ij", ins, out, lines(*positive), A * (A > 0), (A > 0).sum())


def wide_sums():
    for count, shape, index, format_ in [
        (8, (9, 7), "i, j", "csr"),
        (24, (9, 7), "i, j", "csr"),
        (8, (60,), "i", "vector"),
    ]:
        terms = RANDOM.uniform(1, 2, (count, *shape)) * (RANDOM.random((count, *shape)) < 0.05)
        names = [f"%{name}" for name in "abcdefghijklmnopqrstuvwx"[:count]]
        sums = [
            f"arith.addf {'%' + str(n - 1) if n else '%a'}, {name}"
            for n, name in enumerate(names[1:])
        ]
        total = terms.sum(axis=0)
        ins, out = (
            [Operand(index, term, format_) for term in terms],
            Operand(index, 0 * total, format_),
        )
        loops, stored = index.replace(", ", ""), np.count_nonzero(total)
        check(f"sum of {count} in {format_}", loops, ins, out, lines(*sums), total, stored)


def custom_sum(type_, start, host=False):
    """A sum that starts from no identity. Kernels have no f128, so that keeps it on the host."""
    add, widen, narrow = (
        ("addf", "extf", "truncf") if type_ == "f64" else ("addi", "sitofp", "fptosi")
    )
    detour = f"""%wide = arith.{widen} %q : {type_} to f128
        %whole = math.copysign %wide, %wide : f128
        %term = arith.{narrow} %whole : f128 to {type_}"""
    return f"""%start = arith.constant {start} : {type_}
        %next = sparse_tensor.reduce %a, %b, %start : {type_} {{ ^bb0(%p: {type_}, %q: {type_}):
          {detour if host else ""}
          %sum = arith.{add} %p, {"%term" if host else "%q"} : {type_}
          sparse_tensor.yield %sum : {type_}
        }}
        linalg.yield %next : {type_}"""


def starts():
    long = random_sparse(RANDOM, 5, 70_000, 0.3).round()
    for dtype, type_, start in [(np.float64, "f64", 100.0), (np.int8, "i8", 100)]:
        for place, matrix in [("device", long), ("host", A.round())]:
            matrix, body = matrix.astype(dtype), custom_sum(type_, start, place == "host")
            ins = [Operand("i, j", matrix, "csr")]
            for index, axis in [("", None), ("i", 1), ("j", 0)]:
                sums = matrix.sum(axis, dtype)
                out = np.array(RANDOM.integers(1, 9, sums.shape), dtype)
                name = f"{type_} start over ({index}) on the {place}"
                with np.errstate(over="ignore"):
                    check(name, "ij", ins, Operand(index, out), body, out + sums, place=place)
    out = np.resize([3.0, 0.0], len(A))
    terms = (A != 0).any(axis=1)
    expected = np.where((out == 0) & terms, 100, out) + A.sum(axis=1)
    for place in ("device", "host"):
        ins, body = [Operand("i, j", A, "csr")], custom_sum("f64", 100.0, place == "host")
        name = f"start of a sparse result on the {place}"
        check(name, "ij", ins, Operand("i", out, "vector"), body, expected, place=place)


def undefined_outs_starts_from_the_third_operand(spargo):
    program, _ = generic(
        "ij", [Operand("i, j", A, "csr")], [Operand("i", A[:, 0])], custom_sum("f64", 100.0)
    )
    program = program.replace(
        "%r:1 =", "%n = arith.constant 12 : index\n%none = tensor.empty(%n) : tensor<?xf64>\n%r:1 ="
    )
    result = spargo.run(program.replace("outs(%t1", "outs(%none"), [A, A[:, 0]], "d").results[0]
    harness.expect_close(result, 100 + A.sum(axis=1))


def explicit_value(spargo, number, text, element):
    marks = sparse(f"?x?x{element}", LEVELS["csr"], f", explicitVal = {text}")
    matrix, vector = f"tensor<?x?x{element}>", f"tensor<?x{element}>"
    program = f"""func.func @main(%a: {marks}, %x: {vector}, %y: {vector}, %d: {matrix})
          -> ({vector}, {matrix}, {marks}, {matrix}) {{
        %product = linalg.matvec ins(%a, %x : {marks}, {vector}) outs(%y : {vector}) -> {vector}
        %dense = sparse_tensor.convert %a : {marks} to {matrix}
        %marked = sparse_tensor.convert %d : {matrix} to {marks}
        %sum = linalg.add ins(%marked, %d : {marks}, {matrix}) outs(%d : {matrix}) -> {matrix}
        return %product, %dense, %marked, %sum : {vector}, {matrix}, {marks}, {matrix}
      }}"""
    a, x, y, d = (value.astype(type(number)) for value in (A, B[0], B[:, 0], B))
    results = spargo.run(program, [sp.csr_array(a), x, y, d], "ddsd").results
    marked_a, marked_d = number * (a != 0), number * (d != 0)
    for result, expected in zip(
        results, [marked_a @ x + y, marked_a, marked_d, marked_d + d], strict=True
    ):
        harness.expect_close(result, expected)


def implicit_value_must_be_zero(spargo):
    ones = sparse("?x?xf64", LEVELS["csr"], ", implicitVal = 1.0 : f64")
    spargo.refuses(f"func.func @main(%a: {ones}) {{ return }}", [A], "implicit value must be zero")


def collect(_options):
    for add_checks in (zero_keeping_maps, filters, wide_sums, starts):
        add_checks()
    yield from CHECKS
    for function in (undefined_outs_starts_from_the_third_operand, implicit_value_must_be_zero):
        yield function.__name__, function
    for number, text, element in [
        (2.5, "2.5 : f64", "f64"),
        (1 + 2j, "#complex.number<:f64 1.0, 2.0>", "complex<f64>"),
    ]:
        yield (
            f"explicitVal of {element}",
            functools.partial(explicit_value, number=number, text=text, element=element),
        )


if __name__ == "__main__":
    harness.main(__doc__, collect)
