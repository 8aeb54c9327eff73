"""The few ops under all indexing and building, against NumPy on dense forms."""

import numpy as np
import pytest
import scipy.sparse as sp
import spargo
from spargo._ops import structure

FORMATS = [("dense", 2), ("dense", 3), ("csr", 2), ("csc", 2), ("dcsr", 2), ("coo", 1), ("csf", 3)]
FOLDS = {"add": np.add, "mul": np.multiply, "min": np.minimum, "max": np.maximum}
each_format = pytest.mark.parametrize(("format", "rank"), FORMATS)


@pytest.fixture
def rng():
    return np.random.default_rng(7)


def values(rng, shape):
    return rng.integers(1, 9, shape) * (rng.random(shape) < 0.4) * 1.0


def samples(rng, format, rank, count=25):
    for _ in range(count):
        array = values(rng, tuple(rng.integers(1, 9, rank)))
        yield array, spargo.asarray(array, format=format)


def check(got, want):
    np.testing.assert_array_equal(got.numpy(), want)
    if got.format != "dense":
        places = np.ravel_multi_index([c.numpy() for c in structure.entries(got)[0]], got.shape)
        if got.format == "csc":
            places = places % got.shape[1] * got.shape[0] + places // got.shape[1]
        assert (np.diff(places) > 0).all()


def random_slice(rng, shape):
    key = [slice(*rng.integers(-n, n + 1, 2), rng.choice([1, 1, 2, -1, -3])) for n in shape]
    key = [slice(None) if rng.random() < 0.4 else part for part in key]
    ranges = [range(n)[part] for n, part in zip(shape, key, strict=True)]
    return tuple(key), [r.start for r in ranges], tuple(map(len, ranges)), [r.step for r in ranges]


@each_format
def test_slices_are_read_and_replaced(rng, format, rank):
    for array, tensor in samples(rng, format, rank, 60):
        key, offsets, sizes, strides = random_slice(rng, array.shape)
        part = structure.slice_of(tensor, offsets, sizes, strides)
        check(part, array[key])
        assert format == "dense" or part.nnz == np.count_nonzero(array[key])
        changed = array.copy()
        changed[key] = new = values(rng, sizes)
        new = spargo.asarray(new, format=format)
        check(structure.insert_slice(tensor, new, offsets, strides), changed)
        check(tensor, array)


@each_format
def test_parts_are_joined(rng, format, rank):
    for axis in range(rank):
        for array, _ in samples(rng, format, rank, 5):
            shapes = [(*array.shape[:axis], n, *array.shape[axis + 1 :]) for n in (3, 0, 1)]
            parts = [values(rng, shape) for shape in shapes]
            tensors = [spargo.asarray(part, format=format) for part in parts]
            check(structure.concatenate(tensors, axis), np.concatenate(parts, axis))


@each_format
def test_gathers_and_scatters(rng, format, rank):
    for axis, width in {(0, 1), (rank - 1, 1), (0, rank), (0, min(2, rank))}:
        for array, tensor in samples(rng, format, rank, 8):
            count = rng.integers(0, 12)
            indices = [rng.integers(-n, n, count) for n in array.shape[axis : axis + width]]
            key, vectors = (*[slice(None)] * axis, *indices), list(map(spargo.asarray, indices))
            parts = structure.gather(tensor, vectors, axis)
            check(parts, array[key])

            new = values(rng, parts.shape)
            for fold, stored in ("last", parts.format), ("add", "dense"), ("max", "dense"):
                want = array.copy()
                if fold == "last":
                    want[key] = new
                else:
                    FOLDS[fold].at(want, key, new)
                given = spargo.asarray(new, format=stored)
                check(structure.scatter(tensor, vectors, given, axis, fold), want)


@pytest.mark.parametrize("index", [5, -6, 2**40])
def test_an_index_out_of_range_is_named(index):
    for format in "dense", "csr":
        tensor, indices = spargo.asarray(np.eye(5), format=format), np.array([0, index, 1])
        with pytest.raises(IndexError, match=f"index {index} is out of range for dimension 1"):
            structure.gather(tensor, [spargo.asarray(indices)], 1)
    with pytest.raises(IndexError, match="index 6 is out of range"):
        structure.slice_of(tensor, [0, 2], (1, 3), [1, 2])


@pytest.mark.parametrize("fold", FOLDS)
def test_long_runs_are_folded(rng, fold):
    places = np.minimum(rng.geometric(0.5, 70_000), 9) - 1
    data = rng.choice([1.0, -1.0, 2.0, 0.5] if fold == "mul" else 1000, (70_000, 2)) * 1.0
    want = np.ones((9, 2))
    FOLDS[fold].at(want, places, data)
    got = structure.scatter(
        spargo.ones((9, 2)), [spargo.asarray(places)], spargo.asarray(data), 0, fold
    )
    check(got, want)


def test_half_width_values_are_added_in_full_width():
    ones, places = spargo.ones(5000, np.float16), spargo.zeros(5000, np.int32)
    assert structure.from_entries([places], ones, (1,), "coo").numpy() == 5000
    assert structure.scatter(spargo.zeros(1, np.float16), [places], ones, 0, "add").numpy() == 5000
    assert structure.scan(ones, 0).numpy()[-1] == 5000


@pytest.mark.parametrize("format", ["csr", "csc", "coo", "bsr:2x2", "dense"])
@pytest.mark.parametrize(("side", "count"), [(6, 0), (6, 50), (700, 90_000)])
def test_building_adds_duplicates(rng, format, side, count):
    where = rng.integers(0, side, (2, count))
    for _ in range(3):
        data = rng.integers(-3, 4, count) * 1.0
        coordinates = list(map(spargo.asarray, where))
        got = structure.from_entries(coordinates, spargo.asarray(data), (side, side), format)
        want = sp.csr_array((data, where), shape=(side, side))
        np.testing.assert_array_equal(got.numpy(), want.toarray())
        assert format not in ("csr", "csc", "coo") or got.nnz == want.nnz


def test_the_same_coordinates_cost_no_sort_and_others_are_told_apart(rng):
    rows, columns, data = *rng.integers(0, 40, (2, 500)), rng.integers(1, 9, 500) * 1.0

    def build():
        arrays = list(map(spargo.asarray, (rows, columns, data)))
        before = spargo.stats().launches
        matrix = structure.from_entries(arrays[:2], arrays[2], (40, 40), "csr")
        launches = spargo.stats().launches - before
        check(matrix, sp.csr_array((data, (rows, columns)), shape=(40, 40)).toarray())
        return matrix, launches

    _kept, first = build()
    data = data * 2
    assert build()[1] < first / 3
    rows[[3, 4]] = rows[[4, 3]]
    assert build()[1] > first / 2


def test_shapes_may_pass_64_bits():
    side = 2**40
    where = [
        np.array(c) for c in ([side - 1, 3, 3, 3], [5, side - 2, 7, 7], [0, 9, side - 1, side - 1])
    ]
    data = spargo.asarray(np.array([1.0, 2, 4, 8]))
    tensor = structure.from_entries(list(map(spargo.asarray, where)), data, (side,) * 3, "coo")

    def listed(x):
        coordinates, stored = structure.entries(x)
        return list(zip(*[array.numpy().tolist() for array in (*coordinates, stored)], strict=True))

    assert listed(tensor) == [(3, 7, side - 1, 12), (3, side - 2, 9, 2), (side - 1, 5, 0, 1)]
    split = structure.reshape_entries(tensor, (side, 2, side // 2, side))
    assert listed(split)[1] == (3, 1, side // 2 - 2, 9, 2)
    assert listed(structure.slice_of(tensor, [3, side - 1, 0], (1, side, 10), [1, -1, 1])) == [
        (0, 1, 9, 2)
    ]
    chosen = spargo.asarray(np.array([7, 0, 7]))
    assert listed(structure.gather(tensor, [chosen], 1)) == [
        (3, 0, side - 1, 12),
        (3, 2, side - 1, 12),
    ]
    assert listed(structure.concatenate([tensor, tensor], 2))[1] == (3, 7, 2 * side - 1, 12)
    with pytest.raises(ValueError, match=r"2\^63 or more places"):
        structure.reshape_entries(tensor, (side * side // 2**20, 2**20, side)[::-1])


@pytest.mark.parametrize("shape", [(24,), (2, 12), (1, 3, 1, 8), (12, 2, 1)])
def test_reshaping_keeps_the_order(rng, shape):
    array = values(rng, (4, 6))
    check(
        structure.reshape_entries(spargo.asarray(array, format="csc"), shape), array.reshape(shape)
    )


def awkward(rng, dtype, shape):
    if np.dtype(dtype).kind in "iub":
        return rng.integers(0, 2**64, shape, np.uint64).astype(dtype) * (rng.random(shape) < 0.8)
    pool = np.concatenate([[np.nan, np.inf, -np.inf, 0.0, -0.0], rng.normal(size=300)])
    array = rng.choice(pool, shape).astype(dtype)
    if array.dtype.kind == "c":
        array.imag = rng.choice(pool, shape)
    return array


@pytest.mark.parametrize("dtype", ["?", "i1", "u2", "i4", "u8", "f2", "f4", "f8", "c16"])
def test_sorting_and_searching(rng, dtype):
    for shape in (1, 0), (0, 3), (5, 30), (1, 70_000):
        array = awkward(rng, dtype, shape)
        items, order = structure.sort(spargo.asarray(array))
        np.testing.assert_array_equal(order.numpy(), np.argsort(array, kind="stable"))
        np.testing.assert_array_equal(items.numpy(), np.sort(array, kind="stable"))
    row, needles = items.numpy()[0], awkward(rng, dtype, 200)
    for side in "left", "right":
        got = structure.search(spargo.asarray(row), spargo.asarray(needles), right=side == "right")
        np.testing.assert_array_equal(got.numpy(), np.searchsorted(row, needles, side))


def test_a_descending_sort_is_stable():
    items, order = structure.sort(spargo.asarray(np.array([1, np.nan, 3, 1, 3])), descending=True)
    assert order.numpy().tolist() == [1, 2, 4, 0, 3]
    np.testing.assert_array_equal(items.numpy(), [np.nan, 3, 3, 1, 1])


@pytest.mark.parametrize("fold", FOLDS)
@pytest.mark.parametrize("dtype", ["u1", "i8"])
def test_scans(rng, fold, dtype):
    for shape in (1, 0, 2), (3, 5, 2), (2, 5000, 3):
        array = awkward(rng, dtype, shape) | 1
        want = FOLDS[fold].accumulate(array, axis=1, dtype=dtype)
        check(structure.scan(spargo.asarray(array), 1, fold), want)


def test_a_borrowing_slice_does_not_follow_its_source():
    array = np.arange(40_000.0)
    tensor = spargo.asarray(array)
    part = structure.slice_of(tensor, [10_000], (20_000,), [1], borrows=True)
    changed = structure.insert_slice(part, spargo.zeros(3), [0], [1])
    check(part + changed, np.concatenate([array[10_000:10_003], 2 * array[10_003:30_000]]))
    check(tensor, array)
    lent = spargo.jit(lambda x: structure.slice_of(x, [0], (20_000,), [1], borrows=True))(array)
    array[:] = -1
    check(lent, np.arange(20_000.0))


def test_a_filter_keeps_what_is_flagged(rng):
    for format in "csr", "csc", "coo":
        for array, tensor in samples(rng, format, 2, 5):
            kept = structure.keep_entries(tensor, structure.stored_values(tensor) > 4)
            check(kept, array * (array > 4))
            assert kept.nnz == np.count_nonzero(array > 4)
