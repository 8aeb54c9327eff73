"""Products over semirings, reductions over stored entries, and the softmax over a graph's edges."""

import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.csgraph
import spargo
from samples import dense, expect, kinds, sparse

SUMS = {"plus": (np.add, 0), "min": (np.minimum, np.inf), "max": (np.maximum, -np.inf)}
SUMS["or"] = (np.logical_or, False)
PRODUCTS = {
    "plus": np.add,
    "times": np.multiply,
    "and": np.logical_and,
    "min": np.minimum,
    "max": np.maximum,
    "first": lambda a, b: a + 0 * b,
    "second": lambda a, b: b + 0 * a,
}


def with_stored_zero(matrix):
    """The matrix, and where it stores entries."""
    stored = matrix.toarray() != 0
    matrix.data[0] = 0
    return matrix, stored


@pytest.mark.parametrize(
    "name", ["min_plus", "max_times", "or_and", "plus_and", "max_min", "min_first", "plus_second"]
)
def test_a_semiring_has_terms_at_stored_entries_alone(rng, name):
    (total, nothing), product = SUMS[name.split("_")[0]], PRODUCTS[name.split("_")[1]]
    (a, in_a), (b, in_b) = (with_stored_zero(sparse(rng, shape)) for shape in [(7, 5), (5, 6)])
    x = dense(rng, (5, 6))

    def reference(right, exists):
        return total.reduce(
            product(a.toarray()[..., None], right), 1, initial=nothing, where=exists
        )

    def products(a, x, v, b):
        return [spargo.matmul(a, right, semiring=name) for right in (x, v, b)]

    traced, both = spargo.jit(products), in_a[..., None] & in_b
    spmm, spmv, spgemm = traced(a, x, x[:, 0], b)
    expect(spmm, reference(x, in_a[..., None]))
    expect(spmv, reference(x, in_a[..., None])[:, 0])
    wanted = reference(b.toarray(), both)
    expect(spgemm, np.where(both.any(1), wanted, wanted.dtype.type(0)))
    assert (spgemm.format, spgemm.nnz) == ("csr", both.any(1).sum())


def test_shortest_paths_and_a_frontier(rng):
    graph = abs(sparse(rng, (12, 12)))
    edges, start = spargo.asarray(graph), np.where(np.arange(12) == 0, 0, np.inf)
    distances = spargo.asarray(start)
    for _ in range(12):
        distances = spargo.minimum(distances, spargo.matmul(distances, edges, semiring="min_plus"))
    expect(distances, scipy.sparse.csgraph.dijkstra(graph, indices=0))
    frontier = spargo.matmul(spargo.asarray(start == 0, format="coo"), edges, semiring="or_and")
    assert frontier.format == "coo"
    expect(frontier, graph.toarray()[0] != 0)


def test_an_unknown_semiring_names_the_choices():
    with pytest.raises(
        ValueError, match=r"'semiring'.*'tropical' is not one of plus, min, max, or"
    ):
        spargo.matmul(np.eye(2), np.eye(2), semiring="tropical")


@pytest.mark.parametrize("axis", [None, 0, 1])
def test_reductions_over_stored_entries(rng, axis):
    matrix, stored = with_stored_zero(sparse(rng))
    values, count = matrix.toarray(), stored.sum(axis)
    references = {
        spargo.stored_min: values.min(axis, where=stored, initial=np.inf),
        spargo.stored_max: values.max(axis, where=stored, initial=-np.inf),
        spargo.stored_prod: values.prod(axis, where=stored),
        spargo.stored_count: count,
        spargo.stored_mean: values.sum(axis) / np.maximum(count, 1),
    }
    results = spargo.jit(lambda a: [reduce(a, axis) for reduce in references])(matrix)
    for result, reference in zip(results, references.values(), strict=True):
        expect(result, reference, ulps=2)


def normalised(e):
    return e / e.sum(axis=1, keepdims=True)


def shifted_exp(s):
    return spargo.exp(s - s.max(axis=1)[:, None])


def softmax_of(a, scores, weights=None):
    powers = np.where(a != 0, np.exp(scores), 0) * (1 if weights is None else weights)
    return powers / np.where((a != 0).any(1), powers.sum(1), 1)[:, None]


# The weights from a sparse `a` and dense `q` and `k`, and then the same from arrays.
SOFTMAXES = {
    "by name": (
        lambda a, q, k: spargo.softmax(spargo.sddmm(a, q, k.T) / 2),
        lambda a, s: softmax_of(a, a * s / 2),
    ),
    "times the matrix": (
        lambda a, q, k: normalised(a * shifted_exp(spargo.sddmm(a, q, k.T))),
        lambda a, s: softmax_of(a, a * s, a),
    ),
    "times a comparison": (
        lambda a, q, k: normalised((a != 0) * shifted_exp(a * (q @ k.T))),
        lambda a, s: softmax_of(a, a * s),
    ),
    "by a choice": (
        lambda a, q, k: normalised(spargo.where(a > 0, spargo.exp(q @ k.T / 2), 0)),
        lambda a, s: softmax_of(a, s / 2),
    ),
    "of dense scores": (
        lambda a, q, k: normalised(a * shifted_exp(q @ k.T)),
        lambda a, s: softmax_of(a, s, a),
    ),
    "less the stored maximum": (
        lambda a, q, k: normalised(
            a * spargo.exp((s := a * (q @ k.T)) - spargo.stored_max(s, 1, keepdims=True))
        ),
        lambda a, s: softmax_of(a, a * s, a),
    ),
}


@pytest.mark.parametrize("name", SOFTMAXES)
def test_a_softmax_over_edges_is_sparse_and_fuses_with_its_product(rng, name):
    weights, reference = SOFTMAXES[name]
    a, q, k, v = abs(sparse(rng)), *(rng.random(shape) for shape in [(12, 3), (8, 3), (8, 5)])
    wanted = reference(a.toarray(), q @ k.T)
    attention = spargo.jit(lambda a, q, k, v: weights(a, q, k) @ v)
    assert "one kernel does the SDDMM" in str(attention.explain(a, q, k, v))
    expect(attention(a, q, k, v), wanted @ v, ulps=64)
    alone = spargo.jit(weights)
    expect(alone(a, q, k), wanted, ulps=64)
    if name != "of dense scores":
        features = np.ones((200_000, 2))
        assert alone(sp.eye_array(200_000, format="csr"), features, features).nnz == 200_000


def test_a_division_after_the_product_fuses_too(rng):
    @spargo.jit
    def attention(a, q, v):
        e = a * spargo.exp(q @ q.T)
        return (e @ v) / e.sum(axis=1, keepdims=True)

    a, q, v = abs(sparse(rng, (9, 9))), rng.random((9, 3)), rng.random((9, 4))
    assert "gemm" not in kinds(attention.explain(a, q, v))
    assert "one kernel does the SDDMM" in str(attention.explain(a, q, v))
    wanted = softmax_of(a.toarray(), q @ q.T, a.toarray()) @ v
    wanted[np.diff(a.indptr) == 0] = np.nan
    expect(attention(a, q, v), wanted, ulps=64)


def test_a_softmax_of_a_dense_tensor_takes_every_element(rng):
    x = dense(rng, (3, 4, 2))
    expect(spargo.softmax(x, 1), np.exp(x) / np.exp(x).sum(1, keepdims=True), ulps=8)
