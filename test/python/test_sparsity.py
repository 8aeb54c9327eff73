"""Work on sparse tensors never goes through a dense copy of them."""

import numpy as np
import pytest
import scipy.sparse as sp
import spargo
from samples import dense, expect, kinds, sparse

# A dense matrix of this size would take 320 GB.
HUGE = 200_000
ZERO_KEEPING = ["negative", "abs", "real", "conj", "sqrt", "expm1", "log1p", "sin", "tanh"]
UNDER_A_MASK = {
    "divided": lambda a, p: a * (p / 8),
    "scaled": lambda a, p: a * (0.125 * p),
    "shifted": lambda a, p: (p - 1) * a,
    "clamped": lambda a, p: a * np.maximum(p, 2),
    "transposed": lambda a, p: a * (p.T + 1),
    "a divisor": lambda a, p: a / (p * p + 1),
    "summed by rows": lambda a, p: (a * abs(p)).sum(axis=1),
    "a loss": lambda a, p: (a * (p - 1) ** 2).sum(),
}


@pytest.mark.parametrize("dtype", ["int8", "float16", "bfloat16", "float32", "complex64"])
def test_what_keeps_zero_has_a_kernel_over_the_entries(dtype):
    def all_of_them(a):
        powers = [a**5, a**2.5, a.astype(bool)]
        return [getattr(spargo, name)(a) for name in ZERO_KEEPING] + powers

    a = spargo.asarray(sp.eye_array(HUGE, format="csr")).astype(dtype)
    traced = spargo.jit(all_of_them)
    assert "generated" in kinds(traced.explain(a))
    assert {result.nnz for result in traced(a)} == {HUGE}


@pytest.mark.parametrize("between", UNDER_A_MASK)
def test_a_product_under_a_mask_is_sampled_whatever_lies_between(rng, between):
    matrix, u, v = sparse(rng, (12, 12)), dense(rng, (12, 5)), dense(rng, (5, 12))
    function = UNDER_A_MASK[between]
    traced = spargo.jit(lambda a, u, v: function(a, u @ v))
    for format in ["csr", "csc", "coo", "bsr:2x2"]:
        a = spargo.asarray(matrix, format=format)
        found = kinds(traced.explain(a, u, v))
        assert "sddmm" in found and "gemm" not in found
        expect(traced(a, u, v), function(matrix.toarray(), u @ v), ulps=4)


def test_a_sparse_term_of_a_product_reduction_is_no_mask(rng):
    matrix, u, v = sparse(rng, (4, 4)), dense(rng, (4, 2)), dense(rng, (2, 4))
    traced = spargo.jit(lambda a, u, v: spargo.einsum("y(i) prod= a(i,j) + p(i,j)", a=a, p=u @ v))
    expect(traced(matrix, u, v), (matrix.toarray() + u @ v).prod(axis=1))


def test_a_two_of_four_mask_keeps_all_its_entries(rng):
    mask, u, v = spargo.prune_2to4(dense(rng, (6, 8))), dense(rng, (6, 2)), dense(rng, (2, 8))
    traced = spargo.jit(lambda a, u, v: a * abs(u @ v))
    for _ in range(3):
        # It leaves zeros in the memory that the next call gets.
        assert float((0 * mask).sum()) == 0
        expect(traced(mask, u, v), mask.numpy() * abs(u @ v))


def test_scaled_scores_and_thresholds_of_a_huge_graph_fit():
    a, u = spargo.asarray(sp.diags_array(np.arange(HUGE) % 3.0 + 1).tocsr()), np.ones((HUGE, 4))
    scores = spargo.jit(lambda a, u: a * spargo.exp(u @ u.T / 8))(a, u)
    expect(scores.diagonal(), a.diagonal().numpy() * np.exp(0.5), ulps=4)
    large = spargo.jit(lambda a: a * (a > 1.5))(a)
    expect(large.diagonal(), np.where(np.arange(HUGE) % 3, a.diagonal().numpy(), 0))


REDUCED = {
    "degrees": lambda a, b: (a != 0).sum(axis=1),
    "a count": lambda a, b: (a > 0).sum(),
    "exponentials": lambda a, b: np.exp(a).sum(axis=0),
    "shifted": lambda a, b: (a + 1).max(axis=1),
    "used twice": lambda a, b: ((shifted := a + 1) * shifted).sum(axis=1),
    "of two": lambda a, b: ((a > 0) | (b < 0)).sum(axis=1),
    "a threshold": lambda a, b: spargo.where(a > 0.5, a, 0).sum(axis=1),
    "its complement": lambda a, b: spargo.where(a > 0.5, 0.0, a).sum(axis=1),
}


@pytest.mark.parametrize("name", REDUCED)
def test_a_dense_function_of_sparse_matrices_is_not_stored_for_a_reduction(rng, name):
    traced, a, b = spargo.jit(REDUCED[name]), sparse(rng), sparse(rng)
    expect(traced(a, b), REDUCED[name](a.toarray(), b.toarray()), ulps=8)
    huge = spargo.asarray(sp.eye_array(HUGE, format="csr"))
    assert traced(huge, huge).size in (1, HUGE)


def test_zeros_of_a_dense_function_meet_infinities_in_a_fused_sum():
    matrix = sp.csr_array(np.array([[1.0, 2.0], [0.0, 3.0]]))
    sums = spargo.jit(lambda a, x: (x * (a + 1 > 1)).sum(axis=1))(matrix, np.full((2, 2), np.inf))
    expect(sums, np.array([np.inf, np.nan]))


@pytest.mark.parametrize("dtype", ["int8", "float16", "float64", "complex64"])
def test_a_choice_between_zeros_is_sparse(rng, dtype):
    a, b = (spargo.asarray(sparse(rng), dtype=dtype) for _ in range(2))
    x, chooses = dense(rng, a.shape, dtype), dense(rng, a.shape) > 0
    for operands in [(chooses, a, 0), (chooses, 0, b), (chooses, a, b), (a, x, 0), (a, x, b)]:
        chosen = spargo.where(*operands)
        assert chosen.format == "csr" and chosen.nnz <= a.nnz + b.nnz
        expect(chosen, np.where(*(o.numpy() if hasattr(o, "numpy") else o for o in operands)))


def test_counts_more_absent_entries_than_a_double_can():
    rows, columns = 1_000_001, 20_000_000_001
    a = spargo.asarray(sp.csr_array(([1.0, 2.0], ([0, 1], [0, 1])), (rows, columns)))
    assert int(spargo.jit(lambda a: (a == 0).sum())(a)) == rows * columns - 2


def test_a_scaling_keeps_the_entries_that_a_difference_drops():
    a = spargo.asarray(sp.eye_array(HUGE, format="csr", dtype=np.int32))
    results = spargo.jit(lambda a: [0 * a, a - a])(a)
    assert [(result.format, result.nnz) for result in results] == [("csr", HUGE), ("csr", 0)]


def test_a_comparison_stores_only_what_it_keeps(rng):
    def comparisons(a, b, t):
        return [a > t, a <= -t, a != 0, a == t, a > b, a != b]

    matrices = sparse(rng), sparse(rng)
    tensors, references = list(map(spargo.asarray, matrices)), comparisons(*matrices, 2)
    for function in (comparisons, spargo.jit(comparisons)):
        for result, reference in zip(function(*tensors, 2), references, strict=True):
            expect(result, reference)
            assert (result.format, result.nnz) == ("csr", reference.nnz)
    assert kinds(spargo.jit(comparisons).explain(*tensors, 2))


def test_a_quotient_of_sparse_matrices_is_dense():
    a = spargo.asarray(sp.eye_array(2, format="csr"))
    assert (a / a).format == "dense"
    expect(a / a, np.array([[1, np.nan], [np.nan, 1]]))


def test_a_dense_function_of_a_sparse_matrix_keeps_its_zeros(rng):
    matrix = sparse(rng)
    stored, x = matrix.toarray(), np.full(matrix.shape, np.inf)
    ratio, product = spargo.jit(lambda a, x: (a / (a + 1 != 1), x * (a + 1 > 1)))(matrix, x)
    expect(ratio, stored)
    expect(product, np.where(stored > 0, np.inf, np.nan))


def test_reads_a_matrix_with_more_rows_than_memory(tmp_path):
    size = 10**11
    path = tmp_path / "tall.mtx"
    path.write_text(f"%%MatrixMarket matrix coordinate real general\n{size} {size} 1\n{size} 2 7\n")
    a = spargo.read(path, format="dcsr")
    assert (a.shape, a.format, float(a.sum())) == ((size, size), "dcsr/64", 7)
