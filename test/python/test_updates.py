"""Writes reach the tensor that the caller holds, in its own memory, and no view goes stale."""

import operator
import pickle

import numpy as np
import pytest
import scipy.sparse as sp
import spargo
from samples import counts_during, dense, expect, sparse

both_ways = pytest.mark.parametrize("wrap", [lambda f: f, spargo.jit], ids=["eager", "jit"])


def peak_during(work):
    """How much device memory it takes at most, beyond what was held before."""
    ballast = spargo.zeros(spargo.stats().peak_device_bytes - spargo.stats().device_bytes + 1, "i1")
    return counts_during(work).peak_device_bytes + 0 * ballast.size


def test_has_a_length_and_rows(rng):
    array = dense(rng, (3, 2))
    x = spargo.asarray(array)
    assert len(x) == 3 and array[1, 1] in x and 7 not in x
    for row, wanted in zip(x, array, strict=True):
        row *= 2
        assert [float(item) for item in row] == list(2 * wanted)
    expect(x, 2 * array)
    assert [row.nnz for row in spargo.asarray(sp.eye_array(3, 2))] == [1, 1, 0]
    for function, argument in [(len, x[0, 0]), (iter, x[0, 0]), (len, x.asformat("csr"))]:
        with pytest.raises(TypeError, match="length|iterable"):
            function(argument)


@both_ways
def test_a_function_updates_its_argument(rng, wrap):
    def smooth(a, x, b):
        x += 0.5 * (b - a @ x)
        x[0], x[-1] = x[-1], x[0]
        x[2:6][1] = 9
        x[1:] -= x[:-1]
        x[x < 0] = 0
        x **= 2

    matrix, x, b = sparse(rng, (8, 8)), dense(rng, 8), dense(rng, 8)
    held = spargo.asarray(x)
    kept, tail = +held, held[4:]
    start = x.copy()
    (
        tail.numpy(),
        wrap(smooth)(spargo.asarray(matrix), held, spargo.asarray(b)),
        smooth(matrix, x, b),
    )
    expect(held, x), expect(tail, x[4:]), expect(kept, start)


def test_jit_updates_numpys_array_as_the_function_would():
    step, array = spargo.jit(lambda x: operator.iadd(x, 1)), np.zeros((2, 4))
    step(array), step(array[:, ::2])
    np.testing.assert_array_equal(array, [[2, 1, 2, 1]] * 2)
    with pytest.raises(ValueError, match="read-only"):
        step(np.broadcast_to(1.0, 3))
    with pytest.raises(TypeError, match="a write would not reach"):
        spargo.jit(lambda a: operator.imul(a, 2))(sp.eye_array(2, format="csr"))


def test_two_tensors_from_one_array_are_apart_under_jit():
    def twice(array=np.ones(2)):  # noqa: B008
        one, other = spargo.asarray(array), spargo.asarray(array)
        one += 1
        return one + other + array

    expect(spargo.jit(twice)(), np.full(2, 4.0))


@both_ways
@pytest.mark.parametrize(
    "name", ["row", "column", "through .T", "through reshape", "scatter", "+="]
)
def test_writes_in_the_tensors_own_memory(separate_memory, wrap, name):
    basis, w = spargo.zeros((256, 256)), spargo.ones(256)
    views = [basis[0], basis[:3]]
    update = wrap(
        {
            "row": lambda v: operator.setitem(v, 3, w + v[2]),
            "column": lambda v: operator.iadd(v[:, 3], w),
            "through .T": lambda v: operator.setitem(v.T, 3, w),
            "through reshape": lambda v: operator.setitem(v.reshape(-1), slice(256), w),
            "scatter": lambda v: operator.setitem(v, [3], w),
            "+=": lambda v: operator.iadd(v, 2**-8),
        }[name]
    )
    [view.numpy() for view in views]
    assert peak_during(lambda: update(basis)) < basis.size
    assert basis.sum() == 256


def test_a_slice_or_a_transpose_feeds_a_product_without_a_copy(separate_memory):
    basis, w = spargo.ones((4096, 4096)), spargo.ones(4096)
    basis @ w

    def products():
        assert (basis.T @ w)[0] == 4096
        assert (basis[:3000].T @ (basis[:3000] @ w))[0] == 3000 * 4096

    assert peak_during(products) < basis.size


def test_a_copy_of_a_slice_lets_go_of_its_base(separate_memory):
    before, large = spargo.stats().device_bytes, spargo.ones((256, 256))
    rows = [+large[3], large[4].astype(float), large[5, 5]]
    del large
    assert spargo.stats().device_bytes - before < 256 * 256 and rows[2] == 1


def test_a_reshape_that_numpy_would_copy_is_a_copy():
    x = spargo.zeros((2, 3))
    flat = x.T.reshape(-1)
    flat += 1
    x[:, 1].reshape(1, 2)[0, 1] = 5
    expect(x, [[0.0, 0, 0], [0, 5, 0]]), expect(flat, np.ones(6))


def test_views_of_views_do_not_pile_up():
    x = queue = spargo.zeros(3000)
    for _ in range(2999):
        queue = queue[1:].reshape(1, -1).T.T.reshape(-1)
    queue[0] = 4
    assert x[-1] == 4
    expect(pickle.loads(pickle.dumps(queue)), [4.0])


def test_in_place_operators_keep_the_dtype_and_the_shape():
    x, whole = spargo.ones(3, "f4"), spargo.ones(3, "i1")
    x += np.full(3, 0.5)
    x @= 2 * np.eye(3)
    whole[1] = 2.9
    expect(x, np.full(3, 3, "f4")), expect(whole, np.array([1, 2, 1], "i1"))
    for error, message, change in [
        (TypeError, "float64 to a tensor of int8", lambda: operator.imul(whole, 0.5)),
        (ValueError, r"shape \(2, 3\)", lambda: operator.iadd(x, np.ones((2, 3)))),
        (ValueError, "does not broadcast", lambda: operator.setitem(x, slice(2), np.ones(3))),
        (OverflowError, "300", lambda: operator.setitem(whole, 0, 300)),
    ]:
        with pytest.raises(error, match=message):
            change()
    expect(x, np.full(3, 3, "f4")), expect(whole, np.array([1, 2, 1], "i1"))


def test_scalars_and_sparse_sums_are_bound_anew():
    a = b = spargo.asarray(sp.eye_array(2))
    total = first = a.sum()
    total += 1
    a *= 3
    a += a
    assert (first, total) == (2, 3)
    expect(a, 6 * np.eye(2)), expect(b, 3 * np.eye(2))


@both_ways
@pytest.mark.parametrize("format", ["dense", "csr"])
def test_an_index_out_of_range_is_an_error_that_loses_nothing(wrap, format):
    x = spargo.asarray(np.eye(3), format=format)
    on_device = [spargo.asarray(index) for index in ([0, 3], -4)]
    for key in [
        3,
        (0, -4),
        (0, 0, 0),
        1.5,
        (..., ...),
        np.ones(2, bool),
        ([0, 1], [0, 1, 2]),
    ] + on_device:
        with pytest.raises(IndexError):
            wrap(lambda x, key=key: +x[key])(x)
        with pytest.raises(IndexError):
            wrap(lambda x, key=key: operator.setitem(x, key, 7))(x)
    expect(x, np.eye(3))


def test_a_program_that_fails_leaves_its_tensors_as_they_were():
    @spargo.jit
    def update(x, places):
        x[0] = 5
        x[places] = 6

    x = spargo.zeros(3)
    with pytest.raises(IndexError):
        update(x, np.array([1, 3]))
    expect(x, np.zeros(3))


def test_a_write_before_pythons_error_stands():
    @spargo.jit
    def update(x):
        x[0] = 5
        raise KeyError

    x = spargo.zeros(2)
    with pytest.raises(KeyError):
        update(x)
    expect(x, [5.0, 0])


def rows_in_the_state(v, h):
    def step(j, v):
        v[j + 1] = 2 * v[j] + v[j - 1]
        h[:, j] += v[j + 1, :2]
        return v

    assert spargo.fori_loop(0, 3, step, v) is v


def writes_in_a_branch_of_a_while(v, h):
    def step(i):
        spargo.cond(i % 2 == 0, lambda: operator.setitem(v, (i, i), v.sum()), lambda: None)
        h[0, 0] += 1
        return i + 1

    row = v[2]
    spargo.while_loop(lambda i: h[0, 0] < 4, step, 0)
    h[1] = row


def a_state_that_is_written_and_replaced(v, h):
    def step(_, x):
        x += 1
        return x * 2

    h[1] = spargo.fori_loop(0, 3, step, v[1])


def nested_loops(v, h):
    def outer(i, total):
        spargo.fori_loop(0, i, lambda j, _: operator.iadd(v[j], v[i]) is None, False)
        return total + v[0, 0]

    h[0, 0] = spargo.fori_loop(0, 4, outer, 0.0)


@pytest.mark.parametrize(
    "function",
    [
        rows_in_the_state,
        writes_in_a_branch_of_a_while,
        a_state_that_is_written_and_replaced,
        nested_loops,
    ],
)
def test_loops_and_branches_write_as_pythons_do(rng, function):
    wanted = [dense(rng, (4, 3)), np.ones((2, 3))]
    tensors = list(map(spargo.asarray, wanted))
    function(*wanted), spargo.jit(function)(*tensors)
    for pair in zip(tensors, wanted, strict=True):
        expect(*pair)


def test_a_loop_indexes_a_sparse_tensor(rng):
    def step(i, total):
        a[i, 0] = total
        return total + a[i].sum() + a[i, 1]

    array = sparse(rng).toarray()
    a = spargo.asarray(array, format="csr")
    traced, total = a, spargo.jit(lambda: spargo.fori_loop(0, 5, step, 1.0))()
    a = array
    assert total == spargo.fori_loop(0, 5, step, 1.0)
    expect(traced, array)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (lambda i, s: (operator.iadd(s[0], 1), s[1] * 2), "stand in the state once"),
        (lambda i, s: (s[1], operator.iadd(s[0], 1)), "returned in the same place"),
        (lambda i, s: (s[0] * s[0][:i].sum(), s[1]), "bounds cannot be traced"),
    ],
)
def test_refuses_a_loop_that_would_differ_from_pythons(body, message):
    x = spargo.ones(3)
    with pytest.raises(TypeError, match=message):
        spargo.jit(lambda: spargo.fori_loop(0, 2, body, (x, x)))()
    expect(x, np.ones(3))


@both_ways
def test_writes_go_to_memory_that_is_shared(device, wrap):
    if device == "checked":
        pytest.skip("its memory reaches the host only as a copy")
    library = np if device == "cpu" else pytest.importorskip("torch")
    x = spargo.zeros((2, 3))
    column, whole, row = library.from_dlpack(x[:, 1]), library.from_dlpack(x), x[1]
    row.numpy()
    wrap(lambda x: (operator.iadd(x, 1), operator.setitem(x, 0, 7)))(x)
    column[1] = 5
    assert whole.tolist() == [[7, 7, 7], [1, 5, 1]]
    expect(row, [1.0, 5, 1])


@pytest.fixture
def export(device):
    if device == "checked":
        pytest.skip("its memory reaches the host only as a copy")
    return (np if device == "cpu" else pytest.importorskip("cupy")).from_dlpack


@both_ways
@pytest.mark.parametrize("is_argument", [False, True])
def test_a_function_may_use_shared_memory_by_both_names(export, wrap, is_argument):
    outside = spargo.zeros(3)
    theirs = export(outside)

    def steps(x=outside):
        total = spargo.zeros(3)
        for value in (1, 10, 100):
            theirs[...] = value
            total = total + x
        x[0] = -1
        seen = [float(theirs[0])]
        spargo.fori_loop(0, 3, lambda i, s: (operator.setitem(x, i, x[i] + 7), s)[1], 0)
        seen.append(float(theirs.sum()))
        theirs[2] = 5
        spargo.while_loop(lambda _: x[2] < 8, lambda s: (operator.iadd(x, 1), s)[1], 0)
        return total, seen

    total, seen = wrap(steps)(*[outside] * is_argument)
    expect(total, [111.0] * 3)
    assert seen == [-1, 220] and theirs.tolist() == [9, 110, 8]


@both_ways
def test_a_function_may_export_a_tensor_that_it_has_used(export, wrap):
    def use_and_clear(x):
        doubled = 2 * x
        export(x)[...] = 0
        return doubled + x

    expect(wrap(use_and_clear)(spargo.ones(3)), [2.0] * 3)


def test_shared_memory_without_another_name_is_an_operand_like_any_other(export):
    x = spargo.ones(3)
    theirs = export(x)

    @spargo.jit
    def step(place):
        x[0] = spargo.sqrt(x * x + x).sum(dtype=np.float64)
        return x[place]

    assert step.mlir(spargo.asarray([1])).count("func.func") == 1
    theirs[...] = 1
    with pytest.raises(IndexError):
        step(spargo.asarray([7]))
    assert theirs.tolist() == [1, 1, 1]


def test_jit_refuses_to_write_to_arguments_that_overlap():
    both = spargo.jit(lambda p, q: (operator.iadd(p, 1), operator.imul(q, 2)))
    array = np.ones((3, 2))
    with pytest.raises(ValueError, match="must not overlap"):
        both(array, array[1:])
    both(array[:, 0], array[:, 1])
    assert array.tolist() == [[2, 2]] * 3


def test_jit_refuses_a_write_by_pytorch_that_comes_too_early(gpu):
    buffer = pytest.importorskip("torch").ones(3, device="cuda")
    x = spargo.asarray(buffer)
    with pytest.raises(RuntimeError, match="wrote with PyTorch to memory"):
        spargo.jit(lambda: (2 * x, buffer.zero_()))()
    expect(spargo.jit(lambda: (buffer.fill_(4), 2 * x)[1])(), np.full(3, 8, "f4"))


@both_ways
def test_rearranging_gives_views_and_copies_where_numpy_does(wrap):
    def steps(xp, a):
        row = a[0]
        views = [xp.diagonal(a), xp.diag(a, 1), xp.broadcast_to(row, (2, 3))]
        views += [xp.broadcast_arrays(row, a)[0], views[0][::-1]]
        views += [xp.einsum("ii->i", a), xp.einsum("...iji->...ji", a.reshape(1, 3, 1, 3))]
        copies = [views[0].copy(), views[2].ravel(), views[2].reshape(3, 2)]
        copies += map(xp.ascontiguousarray, (a.T, views[0], views[2]))
        a *= 2
        xp.einsum("ij->ji", a)[0, 1] = xp.ascontiguousarray(a)[2, 2] = -1
        for copy in copies:
            copy[0] = 9
        return views + copies

    got = wrap(lambda a: steps(spargo, a))(spargo.arange(9.0).reshape(3, 3))
    for ours, theirs in zip(got, steps(np, np.arange(9.0).reshape(3, 3)), strict=True):
        expect(ours, theirs)
    for view in got[:3]:
        with pytest.raises(ValueError, match="cannot be written"):
            view[0] = 1


@pytest.mark.parametrize(
    "shuffle",
    [
        lambda random, x: (random.seed(1), random.shuffle(x)),
        lambda random, x: random.RandomState(1).shuffle(x),
        lambda random, x: random.default_rng(1).shuffle(x),
        lambda random, x: random.default_rng(1).shuffle(x, axis=-1),
    ],
)
def test_shuffles_as_numpy_does(rng, shuffle):
    array = dense(rng, (9, 5))
    x, again = spargo.asarray(array), array.copy()
    shuffle(spargo.random, x), shuffle(spargo.random, again), shuffle(np.random, array)
    expect(x, array)
    np.testing.assert_array_equal(again, array)


def test_scipys_matrix_on_the_left_gives_way(rng):
    matrix, x = sparse(rng), dense(rng, 8)
    for theirs in (matrix, matrix.tocoo(), sp.csc_matrix(matrix)):
        expect(theirs @ spargo.asarray(x), matrix @ x)
        expect(theirs @ spargo.asarray(matrix.T), matrix @ matrix.T)
    np.testing.assert_array_equal(sp.csr_matrix(matrix) * spargo.asarray(x), matrix @ x)
