"""Each function of spargo.sparse and each method of its arrays, beside SciPy's."""

import io
import operator
import pickle
import re

import numpy as np
import pytest
import scipy.sparse as sp
import spargo
from parity import EVERY, INEXACT, NUMBERS, ORDERED, REAL, SPARSE, Case, check, documented_missing
from samples import ROOT, counts_during, dense, expect, laplacian, sparse

ours = spargo.sparse
ROWS, COLUMNS = np.array([3, 0, 3, 1, 3, 0]), np.array([1, 2, 1, 0, 0, 2])
INDPTR = np.array([0, 3, 3, 5, 6])
FINITE = ("plain", "empty")
TWO = [(6, 4), (6, 4)]


def function(name, call, inputs=((6, 4),), dtypes=EVERY, formats=SPARSE, **options):
    """`call` takes `sparse` and the inputs."""
    return Case(
        name, lambda xp, *more: call(*more), inputs, dtypes, formats, on_scipy=True, **options
    )


def case(name, call, *args, **options):
    """`call` takes the inputs alone."""
    return function(name, lambda sparse, *inputs: call(*inputs), *args, **options)


def method(name, *args, **options):
    return case(name, operator.methodcaller(name, *args), **options)


def changed(name, change, **options):
    return case(name, lambda a: (change(a), a, a.nnz)[1:], **options)


def wide(*indices):
    """SciPy chooses their dtype by its own rules."""
    return [x.astype(int) for x in indices]


def stored(a):
    """Its values and its pattern."""
    a = a.tocsr()
    a.sum_duplicates()
    return a, a.data, *wide(a.indices, a.indptr)


def extremes(name, **options):
    def call(a):
        whole, *along = (getattr(a, name)(axis=axis, **options) for axis in (None, 0, 1))
        if name.startswith("arg"):
            return [options or int(whole), *wide(*along)]
        return [whole, *(x.toarray() for x in along)]

    label = name + " explicit" * bool(options)
    values = ("plain",) if name.startswith("arg") else ("plain", "special")
    return case(label, call, dtypes=REAL if "nan" in name else ORDERED[1:], values=values)


def constructor(name, form):
    def call(sparse, x):
        return stored(getattr(sparse, name)(*FORMS[form](x)))

    return function(f"{name} of {form}", call, [(6,)], values=("plain", "special"))


def joined(name):
    return function(name, lambda s, a, b: stored(getattr(s, name)([a, b, a])), TWO)


def of_any_rank(s, x):
    return [s.coo_array((x, (ROWS, COLUMNS, ROWS))), s.coo_array(x), s.csr_array(x)]


def eyes(s, x):
    return [s.eye_array(3, 5, k=-1, dtype=x.dtype), s.eye_array(2, k=2, format="coo"), s.eye(0)]


def banded(s, x):
    several = s.diags_array([x, [2.0], x[1:]], offsets=[0, 2, -1], shape=(5, 6))
    return [several, *stored(s.diags_array(x, offsets=-1))]


def permuted(s, a):
    return [s.swapaxes(s.expand_dims(a, axis=1), 0, 1), s.permute_dims(a, (1, 0))]


FORMS = {
    "dense": lambda x: [x.reshape(3, 2)[:, :1]],
    "a shape": lambda x: [(3, 5), None, x.dtype],
    "triplets": lambda x: [(x, (ROWS, COLUMNS.tolist())), (5, 3)],
    "three arrays": lambda x: [(x, COLUMNS.copy(), INDPTR.copy())],
}
UFUNCS = "arcsin arcsinh arctan arctanh ceil deg2rad expm1 floor log1p rad2deg rint sign sin sinh"
PLAIN = "conj conjugate copy diagonal toarray todense todok tolil trace transpose"
OF_CSR = "check_format prune sort_indices sorted_indices sum_duplicates"
CASES = [
    *(method(name, dtypes=REAL) for name in [*UFUNCS.split(), "sqrt", "tan", "tanh", "trunc"]),
    *map(method, PLAIN.split()),
    *(method(name, formats=["csr"]) for name in OF_CSR.split()),
    *(extremes(name) for name in ("max", "min", "nanmax", "nanmin", "argmax", "argmin")),
    *(extremes(name, explicit=True) for name in ("max", "nanmin", "argmax")),
    method("astype", "f4", dtypes=ORDERED),
    method("power", 3, dtypes=NUMBERS),
    method("reshape", (3, -1)),
    method("sum", 0, dtypes=("i8", *INEXACT)),
    method("mean", 1, dtypes=INEXACT),
    case("formats", lambda a: [(b, b.format) for b in (a.tocsr(), a.tocsc(), a.tocoo())]),
    case("attributes", lambda a: [a.T, a.real, a.imag, a.nnz, a.ndim, a.shape, a.dtype]),
    case("flags", lambda a: [a.has_sorted_indices, a.has_canonical_format], formats=["csr"]),
    case("data", lambda a: [a.data, *wide(a.indices, a.indptr)], formats=["csr", "csc"]),
    case("coords", lambda a: wide(a.row, a.col, *a.coords), formats=["coo"]),
    case("asformat", lambda a: [a.asformat(to) for to in (None, "csc", "bsr", "array")]),
    case("tobsr", lambda a: [(b := a.tobsr((3, 2))), b.blocksize, b.data.ndim]),
    case("diagonal k", lambda a: [a.diagonal(k=k) for k in (-2, 1, 7)]),
    case("nonzero", lambda a: wide(*a.nonzero()), formats=["csr"]),
    case("count_nonzero", lambda a: [int(a.count_nonzero()), *wide(a.count_nonzero(1))]),
    case("dot", lambda a, x: a.dot(x), [(6, 4), (4,)], NUMBERS, values=FINITE),
    case("multiply", lambda a, b: [a.multiply(b), a.multiply(b.toarray()[:1])], TWO, values=FINITE),
    case("maximum", lambda a, b: [a.maximum(b), a.minimum(1)], TWO, ORDERED[1:], values=FINITE),
    case("sums drop zeros", lambda a, b: [*stored(a + b), (a - a.copy()).nnz], TWO, NUMBERS),
    changed("eliminate_zeros", lambda a: a.eliminate_zeros()),
    changed(
        "setdiag",
        lambda a: (a.setdiag(1), a.setdiag(np.array([2, 0], a.dtype), -3)),
        formats=["csr", "csc"],
    ),
    changed("resize", lambda a: a.resize(3, 7)),
    changed("data written", lambda a: operator.setitem(a.data, slice(1, None, 2), 1)),
    changed("data bound", lambda a: setattr(a, "data", a.data != 0)),
    changed("scaled", lambda a: operator.imul(a, 3), dtypes=NUMBERS),
    *(constructor(name, form) for name in ("csr_array", "csc_array") for form in FORMS),
    *(constructor(name, form) for name in ("coo_array", "bsr_array") for form in [*FORMS][:3]),
    function("blocks", lambda s, x: s.bsr_array((x, [2, 0, 1], [0, 2, 3])), [(3, 2, 3)]),
    function("any rank", of_any_rank, [(6,)], values=["plain"]),
    function("dia_array", lambda s, a: stored(s.dia_array((a.toarray()[:2], [1, -1]), (5, 4)))),
    function("lil_array", lambda s, a: [s.lil_array(a), s.dok_array(a)]),
    function("eye_array", eyes, [(1,)]),
    function("diags_array", banded, [(5,)], INEXACT),
    *map(joined, ["hstack", "vstack", "block_diag"]),
    function("block_array", lambda s, a: stored(s.block_array([[a, None, a], [None, a.T, None]]))),
    function(
        "kron", lambda s, a, b: stored(s.kron(a, b, "csr")), [(3, 4), (2, 3)], values=["plain"]
    ),
    function(
        "kronsum", lambda s, a, b: s.kronsum(a, b), [(4, 4), (3, 3)], NUMBERS, values=["plain"]
    ),
    function("tril", lambda s, a: [*stored(s.tril(a, -1)), s.triu(a, 1, "csc")]),
    function("find", lambda s, a: [*wide(*(found := s.find(a))[:2]), found[2]]),
    function("axes", permuted, formats=["coo"]),
]


@pytest.mark.parametrize("case", CASES, ids=str)
def test_agrees_with_scipy(case):
    check(case)


def test_matrix_transpose_swaps_the_last_two_axes():
    array = np.arange(24.0).reshape(2, 3, 4) % 5
    np.testing.assert_array_equal(ours.matrix_transpose(ours.coo_array(array)).numpy(), array.mT)


def test_the_manual_lists_what_is_missing():
    theirs = sp.csr_array((2, 2))
    names, a = [name for name in dir(theirs) if name[0] != "_"], spargo.asarray(theirs)
    assert documented_missing("csr_array") == {name for name in names if not hasattr(a, name)}
    functions = {name for name in sp.__all__ if callable(vars(sp).get(name))}
    assert documented_missing("spargo.sparse") == functions - set(dir(ours)) | {"csgraph"}


def test_each_difference_in_the_manual_is_as_it_says():
    text = (ROOT / "docs/sparse.md").read_text().partition("## Differences")[2]
    claims = re.findall(r"\| `([^`]+)` \|$", text, re.MULTILINE)
    assert len(claims) >= 8
    for claim in claims:
        assert eval(claim, {"sparse": ours, "A": ours.csr_array([[1.0, 0], [2, 3]])}), claim


def test_isinstance_goes_by_the_format():
    a = ours.csr_array(np.eye(2))
    assert isinstance(a, ours.csr_array) and isinstance(a.T, ours.csc_array)
    assert isinstance(a.tobsr((2, 2)), ours.bsr_array) and isinstance(a.tocoo(), ours.sparray)
    assert not isinstance(a, ours.coo_array | ours.csr_matrix) and ours.issparse(a)
    x = a.toarray()
    assert not (isinstance(x, ours.sparray) or ours.issparse(x) or hasattr(x, "tocsr"))
    assert isinstance(ours.eye(2), ours.csr_matrix) and not isinstance(ours.eye(2), ours.sparray)


def test_data_is_a_view_until_the_array_gets_new_arrays():
    def script(sparse):
        a = sparse.csr_array(np.array([[1.0, 0], [2, 3]]))
        data, transposed, twin = a.data, a.T, a.copy()
        a.data *= 2
        data[0] = 0
        a[1, 1] = 7
        transposed.data[1] += 1
        seen = [data.copy(), transposed.toarray()]
        a.data = -a.data
        seen += [data.copy(), transposed.copy()]
        a.eliminate_zeros()
        return [*seen, a, a.data, twin]

    for run in (script, spargo.jit(script)):
        for pair in zip(run(ours), script(sp), strict=True):
            expect(*pair)


def test_the_pattern_cannot_be_written_and_data_keeps_its_length():
    a = ours.eye_array(3)
    with pytest.raises(ValueError, match="indices cannot be written"):
        a.indices[1:][0] = 2
    with pytest.raises(ValueError, match=r"dense array of shape \(3,\)"):
        a.data = np.ones(4)
    expect(a, np.eye(3))


def test_new_values_keep_the_plans_and_stay_on_the_device(separate_memory):
    matrix = laplacian(30)
    a, x = spargo.asarray(matrix), spargo.ones(900)

    def product(a):
        return counts_during(lambda: a @ a).launches

    first, squared = product(a), a @ a
    again, made = product(a), []
    assert again < first

    def change():
        a.data[a.data < 0] *= 2
        a.data = a.data + 1
        made.append(ours.csr_array((2 * a.data, a.indices, a.indptr), shape=a.shape))

    assert counts_during(change).download_bytes < 100
    assert product(a) == product(made[0]) == product(a + a) == again
    matrix.data = np.where(matrix.data < 0, 2, 1) * matrix.data + 1
    expect(made[0] @ x, 2 * matrix @ np.ones(900))
    assert squared.nnz == (matrix @ matrix).nnz


def test_a_huge_array_costs_its_entries_alone():
    n = 10**6
    a = ours.csr_array(([1.0, 2, 3], ([0, 5, n - 1], [n - 1, 5, 0])), shape=(n, n))
    picked, before = spargo.arange(0, n, 5), spargo.stats().peak_device_bytes
    assert a[picked[:, None], picked].nnz == 1 and a[:, picked].nnz == 2 and a[5].nnz == 1
    a[picked, :] = 0
    a[:, 1:] = 0
    a[a > 2] = 4
    assert (a.nnz, a[-1, 0]) == (1, 4)
    assert ours.block_array([[a, None], [None, a]]).nnz == 2
    assert spargo.stats().peak_device_bytes - before < 200 * n


@pytest.mark.parametrize("dtype", [None, "i2", "c8"])
@pytest.mark.parametrize("seed", [{"rng": 3}, {"random_state": 3}], ids=str)
def test_a_seed_gives_scipys_array(seed, dtype):
    options = {"density": 0.3, "dtype": dtype, **seed}
    expect(ours.random_array((7, 5), **options), sp.random_array((7, 5), **options))
    expect(ours.random(7, 5, format="csr", **options), sp.random(7, 5, **options))
    assert ours.random_array((2**40, 2**40), density=2.0**-78, **seed).nnz == 4


def test_saves_and_loads_as_scipy_does(rng, tmp_path):
    matrix, file = sparse(rng), io.BytesIO()
    ours.save_npz(tmp_path / "a", ours.csc_array(matrix), compressed=False)
    theirs = sp.load_npz(tmp_path / "a.npz")
    assert isinstance(theirs, sp.csc_array) and (theirs != matrix).nnz == 0
    ours.save_npz(file, ours.csr_matrix(matrix))
    loaded = ours.load_npz(io.BytesIO(file.getvalue()))
    assert isinstance(loaded, ours.csr_matrix)
    expect(loaded, matrix)


def test_the_older_matrices_multiply_with_a_star(rng):
    def script(xp, sparse, array, x):
        a, x = sparse.csr_matrix(array), xp.asarray(x)
        d = sparse.diags(x)
        b = (sparse.identity(8) - 2 * d * a.T).tocsr()
        b[0, 1] = 5
        b *= 2
        stacked = sparse.bmat([[b, None], [None, sparse.spdiags([x], [1], 8, 8)]]).tocsr()
        products = [b * x, x * b, b**3, b**0, stacked * stacked, sparse.kron(b, d) * xp.ones(64)]
        parts = [b[1], b[:, 2], b[[0, 1], [1, 2]], b.sum(1), b.sum(axis=0), b.getnnz(1).astype(int)]
        return [*products, *parts, b.multiply(b), sparse.csr_array(array) * b, np.ones(8) * b]

    array, x = sparse(rng, (8, 8)).toarray(), dense(rng, 8)
    for run in (script, spargo.jit(script)):
        for pair in zip(run(spargo, ours, array, x), script(np, sp, array, x), strict=True):
            expect(*pair)
    assert isinstance(pickle.loads(pickle.dumps(ours.eye(2))), ours.csr_matrix)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ours.csr_array(([1], ([2], [0])), (2, 2)), "csr_array: .*2"),
        (lambda: ours.coo_array(([1], ([-1], [0])), (2, 2)), "coo_array: .*-1"),
        (lambda: ours.coo_array(([1], ([0.5], [0])), (2, 2)), "'row' must hold whole numbers"),
        (lambda: ours.csr_array(([1, 2], ([0], [0]))), "one length"),
        (lambda: ours.csr_array(([], ([], []))), "'shape' must be given"),
        (lambda: ours.csr_array(([1, 2], [0, 1], [0, 2, 1])), "'indptr' must rise"),
        (lambda: ours.csr_array((spargo.ones(1), [0], [0, 1]), (3, 1)), "must have 4 items"),
        (lambda: ours.csr_array(np.eye(2), shape=(3, 3)), "argument 'shape'"),
        (lambda: ours.csr_array(np.ones((2, 2, 2))), "csr"),
        (lambda: ours.bsr_array(np.eye(3), blocksize=(2, 2)), "'blocksize'"),
        (lambda: ours.diags_array([[1, 2], [3]], offsets=[0, 0]), "duplicate"),
        (lambda: ours.diags_array([1, 2], shape=(3, 3)), "has 3 elements"),
        (lambda: ours.diags_array([[1, 2], [3, 4]]), "'offsets'"),
        (lambda: ours.hstack([np.eye(2), np.eye(3)]), "hstack: the shapes"),
        (lambda: ours.block_array([[np.eye(2), np.eye(3)]]), r"block at \(0, 1\) has 3 rows"),
        (lambda: ours.eye_array(2).toarray(order="F"), "'order'"),
    ],
)
def test_refuses(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("format", ["csr", "csc", "coo", "bsr:2x2", "dcsr"])
@pytest.mark.filterwarnings("ignore:Sparse .* tensor support is in beta")
def test_goes_to_pytorch(rng, device, format):
    pytest.importorskip("torch")
    matrix, made = sparse(rng), []
    a = spargo.asarray(matrix, format=format)
    counts = counts_during(lambda: made.append(a.to_torch()))
    assert made[0].is_cuda == device.startswith("cuda")
    assert not made[0].is_cuda or counts.download_bytes < 100
    a.data[...] = 0
    np.testing.assert_array_equal(made[0].to_dense().cpu(), matrix.toarray())
