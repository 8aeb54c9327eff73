"""`spargo` and `spargo.linalg` beside NumPy, and docs/numpy.md beside both."""

import re

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse as sp
import spargo
from numpy.linalg import LinAlgError
from numpy_cases import CASES
from parity import check, documented_missing
from samples import ROOT, counts_during, dense, expect

STANDARD = """
    abs acos acosh add all any arange argmax argmin argsort asarray asin asinh astype atan atan2
    atanh bitwise_and bitwise_invert bitwise_left_shift bitwise_or bitwise_right_shift bitwise_xor
    broadcast_arrays broadcast_to can_cast ceil clip concat conj copysign cos cosh count_nonzero
    cumulative_prod cumulative_sum diff divide empty empty_like equal exp expand_dims expm1 eye
    finfo flip floor floor_divide from_dlpack full full_like greater greater_equal hypot iinfo imag
    isdtype isfinite isinf isnan less less_equal linspace log log10 log1p log2 logaddexp logical_and
    logical_not logical_or logical_xor matmul matrix_transpose max maximum mean meshgrid min minimum
    moveaxis multiply negative nextafter nonzero not_equal ones ones_like permute_dims positive pow
    prod real reciprocal remainder repeat reshape result_type roll round searchsorted sign signbit
    sin sinh sort sqrt square squeeze stack std subtract sum take take_along_axis tan tanh tensordot
    tile tril triu trunc unique_all unique_counts unique_inverse unique_values unstack var vecdot
    where zeros zeros_like e inf nan newaxis pi bool int8 int16 int32 int64 uint8 uint16 uint32
    uint64 float32 float64 complex64 complex128 __array_api_version__ __array_namespace_info__
"""


def functions(module):
    found = {name: getattr(module, name) for name in dir(module) if not name.startswith("_")}
    return {name: one for name, one in found.items() if callable(one) and not isinstance(one, type)}


@pytest.mark.parametrize("case", CASES, ids=str)
def test_gives_what_numpy_gives(case):
    check(case)


@pytest.mark.parametrize(("ours", "theirs"), [(spargo, np), (spargo.linalg, np.linalg)])
def test_the_table_has_every_function(ours, theirs):
    named = {name for case in CASES for name in re.findall(r"\.(\w+)", case.name)}
    tried = {getattr(ours, name, None) for name in named}
    shared = {name: one for name, one in functions(ours).items() if hasattr(theirs, name)}
    assert not [name for name, one in shared.items() if one not in (*tried, getattr(theirs, name))]


@pytest.mark.parametrize(("ours", "theirs"), [(spargo, np), (spargo.linalg, np.linalg)])
def test_the_manual_lists_what_is_missing(ours, theirs):
    assert documented_missing(ours.__name__) == set(functions(theirs)) - set(dir(ours))


def test_the_manual_lists_the_missing_methods():
    methods = {name for name in dir(np.ndarray) if not name.startswith("_")}
    assert documented_missing("Tensor") == methods - set(dir(spargo.Tensor))


def test_each_difference_in_the_manual_is_as_it_says():
    text = (ROOT / "docs/numpy.md").read_text().partition("## Differences")[2].partition("\n## ")[0]
    claims = re.findall(r"\| `([^`]+)`( raises)? \|$", text, re.MULTILINE)
    assert len(claims) >= 8
    names = {"xp": spargo, "np": np, "x": spargo.arange(4.0), "A": spargo.asarray(sp.eye_array(3))}
    for claim, raises in claims:
        if raises:
            with pytest.raises((TypeError, ValueError)):
                eval(claim, names)
        else:
            assert eval(claim, names), claim


def test_is_a_namespace_of_the_standard(device):
    x = spargo.asarray([1, 3, 3, 2])
    assert not set(STANDARD.split()) - set(dir(spargo))
    assert x.__array_namespace__() is x.__array_namespace__(api_version="2023.12") is spargo
    with pytest.raises(ValueError, match="'api_version'"):
        x.__array_namespace__(api_version="2000.01")
    info, theirs = spargo.__array_namespace_info__(), np.__array_namespace_info__()
    assert info.default_device() == device and device in info.devices()
    assert info.default_dtypes() == theirs.default_dtypes()
    assert info.dtypes(kind="integral") == theirs.dtypes(kind="integral")
    assert x.to_device("cpu").device == spargo.arange(3, device="cpu").device == "cpu"
    expect(spargo.argsort(x, descending=True), [1, 2, 3, 0])


def test_numpys_functions_stay_on_the_device(rng, separate_memory):
    def work(x):
        y = np.concatenate([np.clip(x, -1, 2), np.where(x > 0, x, 0), np.cumsum(np.sort(x))])
        np.add.at(y, np.argsort(x, stable=True), x)
        return np.multiply(y, np.dot(x - np.mean(x), x / np.linalg.norm(x)), out=y)

    array, results = dense(rng, 9), []
    assert counts_during(lambda: results.append(work(spargo.asarray(array)))).downloads == 0
    expect(results[0], work(array), ulps=16)


def test_a_function_that_spargo_lacks_says_that_it_leaves_the_device():
    x = spargo.arange(4.0)
    with pytest.warns(RuntimeWarning, match="Spargo has no polyval"):
        assert np.polyval(x, 2) == 11
    with pytest.warns(RuntimeWarning), pytest.raises(ValueError, match="read-only"):
        np.putmask(x, x > 1, 1)
    with pytest.raises(TypeError, match="cannot write to a tensor"):
        np.spacing(x, out=x)


COPIES = ["array(x)", "copy(x)", "tile(x, 1)", "roll(x, 0)", "concatenate([x])", "stack([x])[0]"]
COPIES += ["repeat(x, 1)", "clip(x)", "pad(x, 0)", "ravel(x[::-1])", "block([x])", "positive(x)"]


@pytest.mark.parametrize("line", COPIES)
def test_a_new_array_shares_nothing_with_its_source(line):
    x = spargo.arange(4)
    eval(f"xp.{line}", {"xp": spargo, "x": x})[...] = 9
    expect(x, np.arange(4))


@pytest.mark.parametrize("run", [lambda function: function, spargo.jit], ids=["eagerly", "jit"])
def test_a_write_to_a_complex_part_reaches_its_tensor(rng, run):
    def work(z):
        z.real[z.real < 0] = 0
        z.T[1].imag *= 2
        z.imag.T[0, 1:] = z.real[0, 0]
        return z

    array = dense(rng, (3, 2), "c8")
    expect(run(work)(spargo.asarray(array)), work(array))


def test_time_and_memory_follow_the_entries():
    size = 10**6
    matrix = sp.csr_array(([3.0, -2.0, 0.0], ([0, 0, size - 1], [5, 0, 7])), shape=(size, size))
    a = spargo.asarray(matrix)
    for result in [a // 2, a % 2, spargo.hypot(a, a.T), spargo.isnan(a), spargo.clip(a, -1, 1)]:
        assert result.nnz <= 5
    assert (a.argmax().item(), spargo.triu(a, 1).nnz, spargo.linalg.norm(a, 1).item()) == (5, 1, 3)
    expect(a.argmin(1), matrix.argmin(1))
    expect(a.var(1)[:2], np.array([13 / size - size**-2.0, 0]), ulps=16)


def test_unsigned_entries_compare_on_the_device():
    matrix = sp.csr_array(np.diag(np.array([1, 2**63, 0], "u8")))
    assert [(spargo.asarray(matrix) > bound).nnz for bound in (0, 2**62, 2**63)] == [2, 1, 0]
    assert spargo.jit(lambda x: x > -1).explain(matrix.toarray())[0].place == "device"


@pytest.mark.parametrize("dtype", ["f4", "f8", "c8", "c16"])
@pytest.mark.parametrize("shape", [(1, 1), (70_000, 2, 2), (2, 40, 40), (2, 130, 130)])
def test_factors_stacks_of_any_size(rng, shape, dtype):
    """On a GPU, the size of the matrices decides whether they are taken in batches."""
    la, array = spargo.linalg, dense(rng, shape, dtype)
    array = array @ array.mT.conj() + 20 * shape[-1] * np.eye(shape[-1], dtype=dtype)
    a, sides = spargo.asarray(array), dense(rng, (*shape[:-1], 3), dtype)
    expect(la.solve(a, sides), np.linalg.solve(array, sides), ulps=200)
    expect(la.cholesky(a), np.linalg.cholesky(array), ulps=200)
    expect(la.eigvalsh(a), np.linalg.eigvalsh(array), ulps=200)
    expect(la.slogdet(a).logabsdet, np.linalg.slogdet(array).logabsdet, ulps=200)
    expect(la.solve_triangular(a, sides, lower=True), np.linalg.solve(np.tril(array), sides), 200)


@pytest.mark.parametrize("options", [{}, {"trans": "C", "lower": True}, {"unit_diagonal": True}])
def test_solves_with_a_triangle(rng, options):
    a, b = dense(rng, (5, 5), "c16"), dense(rng, 5)
    expected = scipy.linalg.solve_triangular(a, b, **options)
    expect(spargo.linalg.solve_triangular(a, b, **options), expected, ulps=100)


def test_a_determinant_survives_its_partial_products():
    expect(spargo.linalg.det(np.diag([1e200, -1e200, 1e-200, 1e-200])), -1.0, ulps=1000)
    expect(spargo.linalg.det(np.ones((3, 3))), 0.0)


ONES, X = np.ones((3, 3)), np.arange(3.0)
REFUSALS = [
    ("la.solve(ONES, X)", LinAlgError, "Singular matrix"),
    ("xp.jit(la.inv)(np.stack([np.eye(3), ONES]))", LinAlgError, "Singular matrix (number 1)"),
    ("la.solve_triangular(np.diag(X), X)", LinAlgError, "Singular matrix"),
    ("la.cholesky(-ONES)", LinAlgError, "not positive definite"),
    ("la.eigvals(ONES * np.nan)", LinAlgError, "Inf or NaN"),
    ("la.inv(ONES[:2])", LinAlgError, "shape (2, 3) holds no square matrices"),
    ("la.solve(ONES, X[:2])", ValueError, "'b' cannot have (2,)"),
    ("la.qr(ONES, 'raw')", ValueError, "argument 'mode'"),
    ("la.svd(sp.eye_array(3))", TypeError, "argument 'a' is sparse"),
    ("la.norm(X, 'fro')", ValueError, "argument 'ord'"),
    ("xp.sort(X, order='a')", TypeError, "'order'"),
    ("np.add(xp.asarray(X), 1, casting='no')", TypeError, "'casting'"),
    ("xp.add(X, 0.5, out=xp.zeros(3, int))", TypeError, "'out' of int64 cannot hold float64"),
    ("xp.sum(ONES, 0, out=xp.zeros(2))", ValueError, "'out' has shape (2,), not (3,)"),
    ("xp.bincount([1, -1])", ValueError, "negative"),
    ("xp.take(X, [3])", IndexError, "3"),
    ("xp.asarray([300], 'int8')", OverflowError, "300"),
    ("xp.left_shift(X, 1)", TypeError, "not defined for float64"),
]


@pytest.mark.parametrize(("line", "kind", "text"), REFUSALS, ids=[row[0] for row in REFUSALS])
def test_refuses(line, kind, text):
    with pytest.raises(kind, match=re.escape(text)):
        eval(line, {**globals(), "xp": spargo, "la": spargo.linalg})
