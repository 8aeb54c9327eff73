"""Checks that programs become as few kernels as they should, and still agree with NumPy."""

import harness  # isort: skip

import numpy as np
import scipy.sparse as sp
from generics import LEVELS, lopsided, random_sparse, sparse

RANDOM = np.random.default_rng(5)
CHECKS = []
PRELUDE = f"""
!s = {sparse("?x?xf64", LEVELS["csr"])}
!m = tensor<?x?xf64>
!v = tensor<?xf64>
!t = tensor<f64>
#ij = affine_map<(i, j) -> (i, j)>
#ji = affine_map<(i, j) -> (j, i)>
#i = affine_map<(i, j) -> (i)>
#j = affine_map<(i, j) -> (j)>
"""
CONSTANTS = """
%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
%zero = arith.constant 0.0 : f64
%one = arith.constant 1.0 : f64
%nothing = arith.constant dense<0.0> : !t
"""


def type_of(value):
    if sp.issparse(value):
        return "!s"
    return "f64" if isinstance(value, float) else ("!t", "!v", "!m")[np.ndim(value)]


def check(name, kinds, arguments, body, **expected):
    """`kinds` are the rows of `spargo explain`. Values go by their names in `body`."""
    parameters = ", ".join(f"%{key}: {type_of(value)}" for key, value in arguments.items())
    types = ", ".join(type_of(np.asarray(value)) for value in expected.values())
    program = f"""{PRELUDE}
      func.func @main({parameters}) -> ({types}) {{ {CONSTANTS} {body}
        return {", ".join(f"%{key}" for key in expected)} : {types}
      }}"""

    def run(spargo):
        ops = spargo.explain(program)
        assert [op["kind"] for op in ops] == kinds.split(), ops
        results = spargo.run(program, arguments.values(), "d" * len(expected)).results
        for actual, wanted in zip(results, expected.values(), strict=True):
            harness.expect_close(actual, wanted, ulps=1024)

    CHECKS.append((name, run))


def dense(*shape):
    return RANDOM.uniform(-2, 2, shape)


def each(result, type_, operands, *lines):
    """A linalg.map. The elements are %e0, %e1, ..., the lines' values %l0, %l1, ..."""
    elements = ", ".join(f"%e{n}: f64" for n in range(len(operands) + 1))
    body = "\n".join(f"%l{n} = {line} : f64" for n, line in enumerate(lines))
    types = ", ".join([type_] * len(operands))
    return f"""{result} = linalg.map ins({", ".join(operands)} : {types})
        outs({operands[0]} : {type_}) ({elements}) {{ {body}
          linalg.yield %l{len(lines) - 1} : f64
        }}\n"""


def by_row_or_column(result, kind, type_, matrix, vector, along):
    return f"""{result} = linalg.elementwise kind=#linalg.elementwise_kind<{kind}>
        indexing_maps = [#ij, #{along}, #ij] ins({matrix}, {vector} : {type_}, !v)
        outs({matrix} : {type_}) -> {type_}\n"""


def dot(result, left, right):
    return f"{result} = linalg.dot ins({left}, {right} : !v, !v) outs(%nothing : !t) -> !t\n"


ROWS = "%n = tensor.dim %a, %c0 : !s\n%zeros = tensor.splat %zero[%n] : !v\n"
SPMV = ROWS + "%p = linalg.matvec ins(%a, %x : !s, !v) outs(%zeros : !v) -> !v\n"


def spmm(left, right):
    return f"""%k = tensor.dim {right}, %c1 : !m
      %blank = tensor.splat %zero[%n, %k] : !m
      %p = linalg.matmul ins({left}, {right} : !s, !m) outs(%blank : !m) -> !m\n"""


def chains():
    x, y = dense(3001), dense(3001)
    chain = each("%u", "!v", ["%x"], "math.sin %e0") + each(
        "%w", "!v", ["%u", "%y"], "arith.mulf %e0, %e1"
    )
    check("a chain", "generated", {"x": x, "y": y}, chain, w=np.sin(x) * y)
    check(
        "a chain and its total, all kept",
        "generated",
        {"x": x, "y": y},
        chain + dot("%d", "%w", "%w"),
        u=np.sin(x),
        w=np.sin(x) * y,
        d=((np.sin(x) * y) ** 2).sum(),
    )
    check(
        "two totals over one vector",
        "generated",
        {"x": x, "y": y},
        dot("%d", "%x", "%y") + dot("%e", "%x", "%x"),
        d=x @ y,
        e=x @ x,
    )
    normalise = dot("%d", "%x", "%x") + "%s = tensor.extract %d[] : !t\n%r = math.sqrt %s : f64\n"
    check(
        "a total feeds a map",
        "generated generated",
        {"x": x},
        normalise + each("%u", "!v", ["%x"], "arith.divf %e0, %r"),
        u=x / np.linalg.norm(x),
    )
    m = dense(31, 70)
    siblings = (
        each("%u", "!m", ["%m"], "math.exp %e0")
        + """
      %w = linalg.generic {indexing_maps = [#ji, #ij], iterator_types = ["parallel", "parallel"]}
          ins(%m : !m) outs(%t : !m) {
      ^bb0(%e: f64, %old: f64):
        %sum = arith.addf %e, %old : f64
        linalg.yield %sum : f64
      } -> !m\n"""
    )
    check(
        "siblings in two loop orders",
        "generated",
        {"m": m, "t": m.T.copy()},
        siblings,
        u=np.exp(m),
        w=2 * m.T,
    )


def epilogues():
    a, x, y = sp.csr_array(random_sparse(RANDOM, 53, 41)), dense(41), dense(53)
    given = {"a": a, "x": x, "y": y, "c": 0.75}
    axpy = [
        "arith.mulf %c, %e0",
        "arith.mulf %e1, %c",
        "arith.subf %l1, %l0",
        "arith.addf %l2, %one",
    ]
    check(
        "axpy and a scalar bias",
        "spmv",
        given,
        SPMV + each("%r", "!v", ["%p", "%y"], *axpy),
        r=0.75 * (y - a @ x) + 1,
    )
    relu = each("%r", "!v", ["%p", "%y"], "arith.addf %e0, %e1", "arith.maximumf %l0, %zero")
    result = np.maximum(a @ x + y, 0)
    check(
        "relu and a dot", "spmv", given, SPMV + relu + dot("%d", "%y", "%r"), r=result, d=y @ result
    )
    check(
        "a product that is read twice stays whole",
        "spmv generated",
        given,
        SPMV + relu,
        p=a @ x,
        r=result,
    )
    check(
        "nothing joins after a relu",
        "spmv generated",
        given,
        SPMV + relu + each("%s", "!v", ["%r"], "arith.subf %e0, %one"),
        s=result - 1,
    )
    scale = dot("%d", "%x", "%x") + "%s = tensor.extract %d[] : !t\n"
    check(
        "a scale that is on the device",
        "generated spmv generated",
        given,
        scale + SPMV + each("%r", "!v", ["%p"], "arith.mulf %e0, %s"),
        r=(x @ x) * (a @ x),
    )
    check(
        "a factor's scale that is on the device",
        "generated generated spmv",
        given,
        scale + each("%z", "!v", ["%x"], "arith.mulf %e0, %s") + SPMV.replace("%x", "%z"),
        p=a @ ((x @ x) * x),
    )
    check(
        "scaled factors and a scaled result",
        "spmv",
        given,
        each("%b", "!s", ["%a"], "arith.mulf %c, %e0")
        + each("%z", "!v", ["%x"], "arith.mulf %e0, %c", "arith.negf %l0")
        + SPMV.replace("%a, %x", "%b, %z")
        + each("%r", "!v", ["%p"], "arith.mulf %e0, %c"),
        r=-(0.75**3) * (a @ x),
    )
    b = dense(41, 7)
    for along, bias in (("i", y), ("j", dense(7))):
        body = ROWS + spmm("%a", "%b") + by_row_or_column("%q", "add", "!m", "%p", "%bias", along)
        body += each("%r", "!m", ["%q"], "arith.maximumf %zero, %e0")
        check(
            f"bias along {along} and relu",
            "spmm",
            {"a": a, "b": b, "bias": bias},
            body,
            r=np.maximum(a @ b + (bias[:, None] if along == "i" else bias), 0),
        )


SCORES = """%columns = tensor.dim %a, %c1 : !s
  %empty = tensor.empty(%n, %columns) : !s
  %s = linalg.generic {
      indexing_maps = [affine_map<(i, j, k) -> (i, j)>, affine_map<(i, j, k) -> (i, k)>,
                       affine_map<(i, j, k) -> (k, j)>, affine_map<(i, j, k) -> (i, j)>],
      iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%a, %q, %keys : !s, !m, !m) outs(%empty : !s) {
  ^bb0(%edge: f64, %qi: f64, %kj: f64, %old: f64):
    %0 = arith.mulf %qi, %kj : f64
    %1 = arith.mulf %edge, %0 : f64
    %2 = arith.addf %old, %1 : f64
    linalg.yield %2 : f64
  } -> !s\n"""
STORED_EXP = """sparse_tensor.unary %e0 : f64 to f64 present = {
    ^bb0(%x: f64):
      %scaled = arith.divf %x, %c : f64
      %power = math.exp %scaled : f64
      sparse_tensor.yield %power : f64
  } absent = {}
  %l1 = arith.mulf %l0, %one"""


def masks():
    a, q, keys = sp.csr_array(random_sparse(RANDOM, 53, 41)), dense(53, 5), dense(5, 41)
    body = """%columns = tensor.dim %a, %c1 : !s
      %blank = tensor.splat %zero[%n, %columns] : !m
      %full = linalg.matmul ins(%q, %keys : !m, !m) outs(%blank : !m) -> !m\n"""
    body += each("%e", "!m", ["%full"], "math.exp %e0")
    body += "%r = linalg.mul ins(%a, %e : !s, !m) outs(%e : !m) -> !m\n"
    given = {"a": a, "q": q, "keys": keys}
    check(
        "a function of a product under a mask",
        "sddmm generated",
        given,
        ROWS + body,
        r=a.toarray() * np.exp(q @ keys),
    )


def attention():
    def sums(matrix):
        return f"""%t = linalg.reduce {{ arith.addf }}
          ins({matrix} : !s) outs(%zeros : !v) dimensions = [1]\n"""

    small = abs(sp.csr_array(random_sparse(RANDOM, 53, 41)))
    for a, depth, width in ((small, 3, 5), (small, 70, 131), (lopsided(RANDOM, 20_001), 16, 32)):
        q, keys, v = (
            abs(dense(a.shape[0], depth)),
            abs(dense(depth, a.shape[1])),
            dense(a.shape[1], width),
        )
        given = {"a": a, "q": q, "keys": keys, "v": v, "c": float(depth)}
        coo = a.tocoo()
        scores = coo.data * np.einsum("ek,ke->e", q[coo.row], keys[:, coo.col])

        def mean(weights, coo=coo, v=v):
            matrix = sp.csr_array((weights, (coo.row, coo.col)), shape=coo.shape)
            totals = matrix.sum(1)
            return matrix @ v / np.where(totals == 0, 1, totals)[:, None]

        normalise = sums("%s") + by_row_or_column("%w", "div", "!s", "%s", "%t", "i")
        check(
            f"normalised attention, {depth} deep",
            "sddmm spmm",
            given,
            ROWS + SCORES + normalise + spmm("%w", "%v"),
            p=mean(scores),
        )
        softmax = each("%e", "!s", ["%s"], STORED_EXP) + sums("%e")
        softmax += each("%inverse", "!v", ["%t"], "arith.divf %one, %e0")
        softmax += by_row_or_column("%w", "mul", "!s", "%e", "%inverse", "i")
        check(
            f"softmax attention, {depth} deep",
            "sddmm spmm",
            given,
            ROWS + SCORES + softmax + spmm("%w", "%v"),
            p=mean(np.exp(scores / depth)),
        )
    check(
        "attention whose sums are wanted too",
        "sddmm generated generated spmm",
        given,
        ROWS + SCORES + normalise + spmm("%w", "%v"),
        p=mean(scores),
        t=np.bincount(coo.row, scores, a.shape[0]),
    )


def attention_at_the_ends_of_the_range():
    a, v = sp.csr_array([[1.0, 3.0], [2.0, 0.0]]), np.array([[1.0], [5.0]])
    sums = "%t = linalg.reduce { arith.addf } ins(%e : !s) outs(%zeros : !v) dimensions = [1]\n"
    rest = sums + by_row_or_column("%w", "div", "!s", "%e", "%t", "i") + spmm("%w", "%v")

    def attend(name, q, keys, v, c, before, weights, p):
        given = {"a": a, "q": np.full((2, 1), q), "keys": np.full((1, 2), keys), "v": v, "c": c}
        scores = SCORES.replace("%q,", "%scaled,") if before else SCORES
        check(name, "sddmm spmm", given, ROWS + before + scores + weights + rest, p=np.array(p))

    exponential = each("%e", "!s", ["%s"], STORED_EXP)
    quotient = each("%e", "!s", ["%s"], "arith.divf %e0, %c")
    scaled = each("%scaled", "!m", ["%q"], "arith.mulf %e0, %c")
    attend("scores over a tiny number", 1e-155, 1e-155, v, 1e-310, "", quotient, [[4.0], [1.0]])
    attend(
        "scaled queries",
        1e200,
        1e200,
        v,
        1e-200,
        scaled,
        quotient.replace("%c", "%one"),
        [[4.0], [1.0]],
    )
    attend("large weights and values", 1e200, 1.0, v * 1e200, 1.0, "", quotient, [[4e200], [1e200]])
    attend("an exponential that overflows", 300.0, 1.0, v, 1.0, "", exponential, [[np.nan], [1.0]])


def collect(_):
    chains()
    epilogues()
    masks()
    attention()
    attention_at_the_ends_of_the_range()
    return CHECKS


if __name__ == "__main__":
    harness.main(__doc__, collect)
