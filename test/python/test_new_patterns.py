"""Results whose patterns are new, and their formats."""

import numpy as np
import pytest
import scipy.sparse as sp
import spargo
from samples import counts_during, dense, expect, kinds, sparse

SIZE = 6
# Capitals mark a sparse operand. Then comes the format of the result.
CONTRACTIONS = {
    "IJK,k->ij": "coo",
    "IJK,kr->ijr": "coo",
    "IJK,IKL->ijl": "coo",
    "IJK->ki": "coo",
    "IJ,ihd,jhd->ijh": "coo",
    "I,J->ij": "coo",
    "IJ,J->ij": "csr",
    "IJ,J->i": "coo",
    "IJ,j,JK->ik": "csr",
    "IJ,KL->ikjl": "coo",
    "IJH,jhd->ihd": "dense",
    "IJ,jk,KL->il": "dense",
    "IJ,JK,KI->i": "dense",
    "IJ,JK,KL,LI->": "dense",
    "IJ,IK,IL,JK,JL,KL->": "dense",
    "i,IJ,JK,k->": "dense",
    "ijk,ia,jb,kc->abc": "dense",
}


def scattered(rng, shape):
    return dense(rng, shape) * (rng.random(shape) < 0.3)


@pytest.mark.parametrize("written", CONTRACTIONS)
def test_a_contraction_stores_the_entries_that_its_terms_give(rng, written):
    subscripts, terms = written.lower(), written.partition("->")[0].split(",")
    arrays = [(scattered if t.isupper() else dense)(rng, (SIZE,) * len(t)) for t in terms]
    operands = [
        spargo.asarray(array, format="csr" if array.ndim == 2 else "coo") if t.isupper() else array
        for t, array in zip(terms, arrays, strict=True)
    ]
    traced = spargo.jit(lambda *tensors: spargo.einsum(subscripts, *tensors))
    result = traced(*operands)
    expect(result, np.einsum(subscripts, *arrays))
    assert result.format == CONTRACTIONS[written] and kinds(traced.explain(*operands))
    if result.format != "dense":
        assert result.nnz == np.count_nonzero(np.einsum(subscripts, *map(abs, arrays)))


def test_cycles_are_counted_by_a_masked_product(rng):
    a = sparse(rng, (9, 9))
    triangles = spargo.jit(lambda a: spargo.einsum("ij,jk,ki->", a, a, a))
    assert kinds(triangles.explain(a)) == ["spgemm", "generated"]
    expect(triangles(a), (a @ a @ a).trace())


@pytest.mark.parametrize("shape", [(40,), (5, 6, 7)])
def test_merges_of_any_rank(rng, shape):
    def merges(a, b):
        return [a + b, a * b, a > b, spargo.maximum(a, b), ((a - b) ** 2).sum()]

    arrays = scattered(rng, shape), scattered(rng, shape)
    tensors = [spargo.asarray(array, format="coo") for array in arrays]
    traced = spargo.jit(merges)
    results = traced(*tensors)
    for result, reference in zip(results, merges(*map(spargo.asarray, arrays)), strict=True):
        expect(result, reference.numpy())
    a, b = arrays
    wanted = [a + b, a * b, a > b]
    assert [result.nnz for result in results[:3]] == list(map(np.count_nonzero, wanted))
    assert kinds(traced.explain(*tensors))


@pytest.mark.parametrize("format", ["coo", "dcsr"])
@pytest.mark.parametrize("side", [10**7, 2**40])
def test_rows_without_entries_cost_nothing(rng, format, side):
    small, places = sparse(rng, (7, 7)).tocoo(), np.sort(rng.choice(side, 7, replace=False))
    spread = sp.coo_array((small.data, (places[small.row], places[small.col])), (side, side))
    a = spargo.asarray(spread, format=format + ("/64" if side > 2**31 else ""))

    def functions(a):
        return [a.T, a + a.T, a * a.T, a > a.T, a @ a.T, (a @ a) * a]

    def check():
        for result, reference in zip(functions(a), functions(small.tocsr()), strict=True):
            assert result.format == a.format
            got = result.asformat("coo/64").to_scipy()
            where = tuple(np.searchsorted(places, axis) for axis in got.coords)
            assert (sp.coo_array((got.data, where), small.shape) != reference).nnz == 0
        assert float(spargo.einsum("ij,jk,ki->", a, a, a)) == (small @ small @ small).trace()

    assert counts_during(check).peak_device_bytes < 10**6


def test_a_shape_may_have_more_elements_than_an_integer_counts():
    where = ([0, 5, 5], [2**40 - 1, 8, 8], [0, 5, 2**39])
    x = spargo.asarray(sp.coo_array(([1.0, 2.0, 4.0], where), (2**40,) * 3))
    turned = spargo.transpose(x, (2, 1, 0))
    results = [x + turned, x * turned, spargo.einsum("ijk,ijl->kl", x, x)]
    assert [(r.nnz, float(r.sum())) for r in results] == [(4, 14), (2, 5), (5, 37)]


def test_a_result_takes_the_format_of_its_operands(rng):
    matrix = sparse(rng, (6, 6))
    a = {format: spargo.asarray(matrix, format=format) for format in ["csr", "csc", "coo"]}
    for left, right, of_sum, of_product in [
        ("csc", "csc", "csc", "csc"),
        ("csc", "csr", "csc", "csr"),
        ("coo", "csr", "csr", "coo"),
        ("csr", "coo", "csr", "csr"),
    ]:
        results = a[left] + a[right], a[left] @ a[right]
        assert [result.format for result in results] == [of_sum, of_product]
        expect(results[0], matrix + matrix)
        expect(results[1], matrix @ matrix)


def test_a_sparse_column_times_a_sparse_row_is_sparse():
    size = 2_000_000
    column = sp.csr_array(([3.0, 1.0], ([7, size - 1], [0, 0])), (size, 1))
    row = sp.csr_array(([5.0], ([0], [9])), (1, size))
    for multiply in (spargo.multiply, spargo.jit(lambda a, b: a * b)):
        result = multiply(spargo.asarray(column), spargo.asarray(row))
        assert result.nnz == 2 and (result.to_scipy().tocsr() != column @ row).nnz == 0


def test_stacks_of_matrices_multiply_as_in_numpy(rng):
    for left, right in [
        ((4, 2, 3), (4, 3, 5)),
        ((4, 1, 2, 3), (6, 3, 5)),
        ((4, 2, 3), (3, 5)),
        ((3,), (4, 3, 5)),
        ((4, 2, 3), (3,)),
        ((0, 2, 1), (1, 1, 5)),
    ]:
        a, b = dense(rng, left), dense(rng, right)
        expect(spargo.matmul(a, b), a @ b)
    with pytest.raises(ValueError, match="stacks of matrices do not broadcast"):
        spargo.matmul(np.ones((2, 3, 3)), np.ones((4, 3, 3)))


def test_subscripts_broadcast_as_in_numpy(rng):
    for subscripts, *shapes in [
        ("...ij,...jk", (4, 1, 2, 3), (5, 3, 2)),
        ("i...->...", (3, 2, 4)),
        ("ij,ij->j", (1, 3), (4, 3)),
        ("e,eia,ejb->eiajb", (4,), (4, 3, 2), (4, 3, 2)),
    ]:
        arrays = [dense(rng, shape) for shape in shapes]
        expect(spargo.einsum(subscripts, *arrays, optimize=True), np.einsum(subscripts, *arrays))
    with pytest.raises(ValueError, match=r"lacks \.\.\."):
        spargo.einsum("...i->i", np.ones((2, 2)))
