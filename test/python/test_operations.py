"""Operators and functions, beside NumPy's on dense copies."""

import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg
import spargo
from samples import dense, expect, kinds, sparse
from spargo._core.apply import apply, take_tensors
from spargo._ops.terms import runtime_op

UNARY = ["negative", "abs", "floor", "ceil", "real", "imag", "conj"]
UNARY += ["sqrt", "exp", "expm1", "log", "log1p", "sin", "cos", "tanh"]
BINARY = ["add", "subtract", "multiply", "divide", "power", "maximum", "minimum"]
COMPARISONS = ["equal", "not_equal", "less", "less_equal", "greater", "greater_equal"]
BITWISE = ["bitwise_and", "bitwise_or", "bitwise_xor"]


def expect_like_numpy(function, *arrays, ulps=0):
    """`function` takes a module and arrays, and returns a list. All of it is one program."""
    results = spargo.jit(lambda *tensors: function(spargo, *tensors))(*arrays)
    references = function(np, *(a.toarray() if sp.issparse(a) else a for a in arrays))
    for result, reference in zip(results, references, strict=True):
        expect(result, reference, ulps)
    return results


def each(names):
    return lambda xp, *arrays: [getattr(xp, name)(*arrays) for name in names]


@pytest.mark.parametrize("dtype", ["f4", "f8", "c16"])
def test_unary_functions(rng, dtype):
    names = [name for name in UNARY if dtype != "c16" or name not in ("floor", "ceil")]
    expect_like_numpy(each(names), (dense(rng, 7, dtype) + 3.25).astype(dtype), ulps=4)


@pytest.mark.parametrize("dtypes", [("f4", "f8"), ("i4", "f4"), ("i1", "i4"), ("f2", "i1")])
def test_binary_functions_promote_as_numpy_does(rng, dtypes):
    a, b = dense(rng, 9, dtypes[0]), abs(dense(rng, 9, dtypes[1]))
    expect_like_numpy(each(BINARY + COMPARISONS), a, b, ulps=4)


def test_logic(rng):
    def logic(xp, a, b):
        return [*each(BITWISE)(xp, a, b), ~a, ~(a > 0), (a > 0) & (b > 0), xp.where(a > b, a, 0.5)]

    expect_like_numpy(logic, dense(rng, 9, "i4"), dense(rng, 9, "i4"))


def test_python_numbers_take_the_width_of_tensors(rng):
    for dtype in ["f4", "i2"]:
        array = dense(rng, 5, dtype)
        x = spargo.asarray(array)
        for number in [2, 0.5, 1j, np.float64(2)]:
            expect(number * x, number * array)
    expect_like_numpy(
        lambda xp, x: [x - 1, 2.5 / x, x**2, x * np.inf, x * True], dense(rng, 5, "f4")
    )


def test_broadcasts(rng):
    def sums(xp, cube, row, column, one):
        return [cube + row, row * column, column - cube, one + cube, row[:, None] * row[None, :]]

    expect_like_numpy(sums, *(dense(rng, shape) for shape in [(2, 3, 4), 4, (3, 1), (1, 1)]))


def test_results_stay_sparse_where_a_pattern_bounds_them(rng):
    def bounded(xp, a, b, x):
        kept = [a > 0, a < -1, a != 0, a**3, xp.maximum(a, 0), xp.minimum(a, 1), a + 0]
        kept += [a > np.float32(1), (a > 0) + False]
        return [-a, abs(a), a * 2, a / 4, a**2, a + b, a - b, a * b, a * x, a.T, *kept]

    def unbounded(xp, a, b, x):
        return [a + 1, a + x, a > -1, a >= 0, xp.maximum(a, 1), 2**a, a**0]

    arrays = sparse(rng), sparse(rng).tocsc(), dense(rng, 8)
    assert "dense" not in {result.format for result in expect_like_numpy(bounded, *arrays)}
    assert {result.format for result in expect_like_numpy(unbounded, *arrays, ulps=2)} == {"dense"}
    assert set(kinds(spargo.jit(lambda *xs: bounded(spargo, *xs)).explain(*arrays))) == {
        "generated"
    }
    a = spargo.asarray(arrays[0])
    assert [spargo.maximum(a, 0).nnz, (a**2).nnz, (a / 0.0).nnz, sum([a, a]).nnz] == [a.nnz] * 4


@pytest.mark.parametrize("axis", [None, 0, -1])
@pytest.mark.parametrize("make", [sparse, lambda rng: dense(rng, (5, 3), "i2")])
def test_reductions(rng, make, axis):
    def reductions(xp, a):
        norm = np.linalg.norm if xp is np else spargo.norm
        names = ["sum", "prod", "mean", "max", "min", "any", "all"]
        return [
            *(getattr(xp, name)(a, axis) for name in names),
            norm(a, axis=axis),
            a.sum(axis, keepdims=True),
        ]

    expect_like_numpy(reductions, make(rng), ulps=2)


def test_half_width_sums_do_not_stall():
    x = spargo.ones(8192, "f2")
    assert (x.sum().item(), (x @ x).item(), x.mean().item()) == (8192, 8192, 1)


def test_shapes(rng):
    def shapes(xp, a):
        moved = [a.reshape(4, -1), a.reshape(-1), a.reshape((2, 6, 2)), xp.transpose(a, (1, 2, 0))]
        return [*moved, a.T, xp.zeros_like(a), xp.full((2, 1), 3, "i4"), a.astype("i1")]

    expect_like_numpy(shapes, dense(rng, (2, 3, 4)))
    expect(spargo.zeros((2, 0), "f4"), np.zeros((2, 0), "f4"))


@pytest.mark.parametrize("dtype", ["f4", "c16", "i4"])
def test_products(rng, dtype):
    def products(xp, a, b, x, m):
        return [a @ x, x @ b, a @ m, m.T @ b, a @ b, a.T @ a, x @ x, m.T @ x, m.T @ m]

    arrays = [sparse(rng, shape, dtype) for shape in [(12, 8), (8, 6)]]
    arrays += [dense(rng, shape, dtype) for shape in [8, (8, 3)]]
    results = expect_like_numpy(products, *arrays)
    assert [result.format for result in results[3:6]] == ["dense", "csr", "csr"]


def test_operators_take_other_libraries_arrays_on_either_side(rng):
    matrix, x, y = sparse(rng), dense(rng, 8, "f4"), dense(rng, 12)
    a = spargo.asarray(matrix)
    expect(a @ x, matrix @ x)
    expect(y @ a, y @ matrix)
    expect(a.T @ matrix, matrix.T @ matrix)
    expect(spargo.matmul(matrix.T, a), matrix.T @ matrix)
    expect(np.abs(a), abs(matrix))
    expect(np.mean(a, axis=0), matrix.toarray().mean(axis=0), ulps=1)
    assert np.allclose(a @ x, matrix @ x)
    y -= a @ x
    assert isinstance(y, np.ndarray)


def test_sddmm(rng):
    mask, a, b = sparse(rng), dense(rng, (12, 3)), dense(rng, (3, 8))
    result = spargo.sddmm(mask, a, b)
    expect(result, mask * (a @ b))
    assert result.nnz == mask.nnz
    assert kinds(spargo.jit(spargo.sddmm).explain(mask, a, b)) == ["sddmm"]


def test_two_of_four(rng):
    weights = rng.permuted(np.tile([1, -2, 3, -4], (16, 8, 1)), axis=2).reshape(16, 32).astype("f2")
    pruned, x = spargo.prune_2to4(weights), dense(rng, (32, 16), "f2")
    assert (pruned.format, pruned.nnz) == ("2:4", 256)
    expect(pruned @ x, (weights * (abs(weights) > 2)) @ x)
    expect(spargo.asarray(pruned, "cpu"), pruned.numpy())
    assert kinds(spargo.jit(spargo.matmul).explain(pruned, x)) == ["spmm24"]
    layer = spargo.jit(lambda rows: rows @ pruned.T)
    for product in (layer(x.T), spargo.asarray(x.T) @ pruned.T):
        expect(product, x.T @ pruned.numpy().T)
    assert kinds(layer.explain(x.T)) == ["spmm24"]
    expect(pruned.T @ x[:16], pruned.numpy().T @ x[:16])
    expect((pruned.T @ pruned).toarray(), pruned.numpy().T @ pruned.numpy())


@pytest.mark.parametrize(
    ("subscripts", "shapes"),
    [
        ("ij,j->i", [(6, 5), 5]),
        ("ij,jk", [(6, 5), (5, 3)]),
        ("ij,ik,jk->ij", [(6, 5), (6, 2), (5, 2)]),
        ("ji,jk,kl->il", [(6, 5), (6, 4), (4, 3)]),
        ("ijk,jr,kr->ir", [(3, 4, 5), (4, 2), (5, 2)]),
        ("ij,->ji", [(6, 5), ()]),
        ("ii->i", [(5, 5)]),
        ("ii", [(5, 5)]),
    ],
)
def test_einsum(rng, subscripts, shapes):
    first = dense(rng, shapes[0]) * (rng.random(shapes[0]) < 0.5)
    rest = [dense(rng, shape) for shape in shapes[1:]]
    expect(
        spargo.einsum(subscripts, sp.coo_array(first), *rest), np.einsum(subscripts, first, *rest)
    )


@pytest.mark.parametrize(
    ("expression", "reference"),
    [
        ("y(i) = b(i) - 2 * A(i,j) * x(j)", lambda A, x, b: b - 2 * A @ x),
        ("y(i) = max(A(i,j) * x(j) + b(i), 0)", lambda A, x, b: np.maximum(A @ x + b, 0)),
        ("y(i) = A(i,j) + x(j) + b(i)", lambda A, x, b: A.sum(1) + x.sum() + b),
        ("y(i) = abs(A(i,j) - x(j)) * b(i)", lambda A, x, b: abs(A - x).sum(1) * b),
        ("s = -b(i)^2 + (A(i,j) * x(j))^2", lambda A, x, b: ((A @ x) ** 2 - b**2).sum()),
        ("y(i) min= A(i,j) + x(j) + b(i)", lambda A, x, b: (A + x).min(1) + b),
    ],
)
def test_index_expressions_sum_where_the_manual_says(rng, expression, reference):
    matrix, x, b = sparse(rng), dense(rng, 8), dense(rng, 12)
    expect(spargo.einsum(expression, A=matrix, x=x, b=b), reference(matrix.toarray(), x, b))


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_einsum_sums_half_width_types_in_single_precision(dtype):
    count = 2**15
    x, rows = spargo.ones(count, dtype), spargo.ones((2, count), dtype)
    assert spargo.einsum("i,i", x, x).item() == count
    for matrix in (rows, rows.asformat("csr")):
        sums = spargo.einsum("ij->i", matrix)
        assert (sums.dtype, sums.numpy().tolist()) == (x.dtype, [count, count])


def test_a_large_number_is_compared_exactly_and_never_wraps():
    x = np.array([1, 100], np.int8)
    expect(spargo.asarray(x) < 300, x < 300)
    expect(spargo.greater(x[1], 300), x[1] > 300)
    expect(spargo.less(np.array([1, 200], np.uint8), 40_000), np.ones(2, bool))
    expect(spargo.jit(lambda x, n: x < n)(x, 200), x < 200)
    expect(spargo.asarray(np.ones(2)) * 10**30, np.full(2, 1e30))
    with pytest.raises(TypeError, match="300 does not fit in i8"):
        spargo.multiply(sp.csr_array(x[None]), 300)
    with pytest.raises(OverflowError, match="argument 'fill_value'"):
        spargo.full(2, 300, "int8")


def test_has_the_small_methods_of_scipy(rng):
    matrix, x = sparse(rng, (8, 8)), dense(rng, 8)
    a = spargo.asarray(matrix)
    expect((+a).T.dot(x), matrix.T @ x)
    expect(a.diagonal(), matrix.diagonal())
    expect(spargo.asarray(x)[..., None], x[..., None])
    expect(spargo.asarray(x.astype(int)) ** 13, x.astype(int) ** 13)
    assert f"{a.sum():.2f}" == f"{matrix.sum():.2f}"


@pytest.mark.parametrize("format", ["csr", "dense"])
def test_is_an_operator_for_scipys_solvers(rng, format):
    solvers, diagonal, b = scipy.sparse.linalg, np.arange(1.0, 41), rng.random(40)
    a = spargo.asarray(sp.diags_array(diagonal).tocsr(), format=format)
    values, _ = solvers.lobpcg(solvers.aslinearoperator(a), rng.random((40, 2)), maxiter=200)
    np.testing.assert_allclose(values, [40, 39])
    for solve in (solvers.lgmres, solvers.minres):
        x, _ = solve(a, b, rtol=1e-12)
        assert type(x) is np.ndarray
        np.testing.assert_allclose(x, b / diagonal)


def test_a_runtime_op_needs_only_a_function(rng):
    """As docs/adding-an-operation.md writes it."""

    def attention(mask, q, k, v):
        operands = take_tensors("attention", "mqkv", [mask, q, k, v])
        out = spargo.zeros((mask.shape[0], v.shape[1]), v.dtype)
        op = runtime_op("attention", ["mask", "a", "b", "values", "out"], weighting=("i32", 2))
        return apply(op, [*operands, out], out.shape)

    mask, q, k, v = sparse(rng), dense(rng, (12, 3)), dense(rng, (3, 8)), dense(rng, (8, 2))
    scores = (mask != 0).toarray() * np.exp(q @ k)
    expected = scores @ v / np.maximum(scores.sum(axis=1, keepdims=True), 1e-300)
    for function in (attention, spargo.jit(attention)):
        expect(function(mask, q, k, v), expected, ulps=16)
    with pytest.raises(TypeError, match="must be a sparse matrix"):
        attention(mask.toarray(), q, k, v)
