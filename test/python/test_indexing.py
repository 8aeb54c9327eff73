"""Random indices and updates, beside NumPy and SciPy. SPARGO_TEST_ROUNDS sets how many."""

import operator
import os
import random

import numpy as np
import pytest
import spargo
from samples import dense, expect, sparse

ROUNDS = int(os.environ.get("SPARGO_TEST_ROUNDS", 60))


def random_slice(draw, size):
    start, stop = (draw.choice([None, None, draw.randint(-size - 1, size + 1)]) for _ in "ab")
    return slice(start, stop, draw.choice([None, None, None, 2, -1, -2, 9]))


def random_array(draw, size, shape):
    places = [draw.randrange(-size, size) for _ in range(np.prod(shape))]
    return np.reshape(np.array(places, int), shape)


def random_key(draw, shape, is_basic=False):
    key, axis, common = [], 0, draw.choice([(3,), (3,), (2, 2), (0,)])
    while axis < len(shape) and draw.random() < 0.85:
        size = shape[axis]
        kinds = ["slice", "slice", "none"] + ["integer"] * bool(size)
        kind = draw.choice(kinds + ["array", "array", "mask"] * (size > 0 and not is_basic))
        if kind == "none":
            key.append(None if not any(part is None for part in key) else slice(None))
            axis += key[-1] is not None
        elif kind == "mask":
            sizes = shape[axis : axis + draw.choice([1, 1, 2])]
            key.append(np.reshape([draw.random() < 0.5 for _ in range(np.prod(sizes))], sizes))
            key[-1], axis, is_basic = key[-1].astype(bool), axis + len(sizes), True
        else:
            key.append(
                random_slice(draw, size)
                if kind == "slice"
                else draw.randrange(-size, size)
                if kind == "integer"
                else random_array(draw, size, draw.choice([common, common, (1,)]))
            )
            axis += 1
    if draw.random() < 0.2:
        key.insert(len(key) if axis < len(shape) else draw.randint(0, len(key)), ...)
    return tuple(key)


def selected_shape(x, key):
    """None if the index arrays do not broadcast."""
    try:
        return np.shape(x[key])
    except IndexError:
        return None


def random_action(draw, arrays):
    """A function that adds a view or a copy to a list of arrays, or writes to one of them."""
    place = draw.randrange(len(arrays))
    x, number = arrays[place], draw.randint(2, 9)
    key = random_key(draw, x.shape, is_basic=draw.random() < 0.5)
    kind = draw.choice(["index", "index", "transpose", "flatten", "set", "set", "add", "scale"])
    if (shape := selected_shape(x, key)) is None or (kind == "index" and not 0 < len(shape) < 4):
        return random_action(draw, arrays)
    own = [draw.choice([size, size, size, 1]) for size in shape[draw.randint(0, len(shape)) :]]
    value = number if draw.random() < 0.3 else np.arange(float(np.prod(own))).reshape(own) + number
    if sum(isinstance(part, np.ndarray) and part.dtype != bool for part in key):
        value = number  # Which value a repeated index gets is not NumPy's promise.

    def add(arrays):
        arrays[place][key] += value

    action = {
        "index": lambda arrays: arrays.append(arrays[place][key]),
        "transpose": lambda arrays: arrays.append(arrays[place].T),
        "flatten": lambda arrays: arrays.append(arrays[place].reshape(-1)),
        "set": lambda arrays: operator.setitem(arrays[place], key, value),
        "add": add,
        "scale": lambda arrays: operator.isub(arrays[place], arrays[place][::-1] * 2),
    }[kind]
    action.__doc__ = f"{kind} of array {place} with {key} and {value}"
    return action


@pytest.mark.parametrize("is_traced", [False, True], ids=["eager", "jit"])
def test_views_and_updates_of_dense_tensors(rng, is_traced):
    for seed in range(ROUNDS // 4 if is_traced else ROUNDS):
        draw = random.Random(seed + 10**6 * is_traced)
        wanted = [dense(rng, draw.choice([(7,), (4, 5), (4, 5), (3, 4, 2)]))]
        tensors, actions = [spargo.asarray(wanted[0])], []
        for _ in range(6):
            count = len(wanted)
            actions.append(random_action(draw, wanted))
            actions[-1](wanted)
            if len(wanted) > count and not any(
                np.may_share_memory(wanted[-1], x) for x in wanted[:-1]
            ):
                wanted[-1] = np.ascontiguousarray(wanted[-1])  # NumPy lays out a copy as it likes.

        def run(some, tensors=tensors):
            for action in some:
                action(tensors)

        try:
            for some in (actions[:3], actions[3:]):
                (spargo.jit(run) if is_traced else run)(some)
                for tensor in tensors:
                    tensor.numpy()  # A view must not keep what it had here.
            for pair in zip(tensors, wanted, strict=True):
                expect(*pair)
        except Exception as error:
            error.add_note("\n".join([f"seed {seed}", *(action.__doc__ for action in actions)]))
            raise


def random_sparse_key(draw, shape):
    def part(size):
        return draw.choice(
            [
                slice(None),
                random_slice(draw, size),
                draw.randrange(-size, size),
                np.array(draw.sample(range(size), 3)) - draw.choice([0, size]),
            ]
        )

    rows, columns = map(part, shape)
    mask = np.array([draw.random() < 0.5 for _ in range(shape[0])])
    block = np.ix_(*(draw.sample(range(size), 3) for size in shape))
    return draw.choice([rows, (rows, columns), (rows, columns), mask, (mask, slice(1, 5)), block])


@pytest.mark.parametrize("format", ["csr", "csc", "coo", "bsr:2x2"])
@pytest.mark.filterwarnings("ignore::scipy.sparse.SparseEfficiencyWarning")
def test_indexing_and_updates_of_sparse_tensors(rng, format):
    for seed in range(ROUNDS if format == "csr" else ROUNDS // 4):
        draw, matrix = random.Random(seed), sparse(rng)
        key, a = random_sparse_key(draw, matrix.shape), spargo.asarray(matrix, format=format)
        array, is_traced = matrix.toarray(), seed % 10 == 9
        wrap = spargo.jit if is_traced else lambda function: function
        values = dense(rng, array[key].shape) * (rng.random(array[key].shape) < 0.5)
        value = draw.choice([0, 5, values, values])
        array[key] = value
        if np.ndim(value) == 2 and draw.random() < 0.5:
            value = spargo.asarray(value, format="csr")
        try:
            part, theirs = wrap(lambda a, key=key: a[key])(a), matrix[key]
            expect(part, theirs)
            assert (part.format != "dense") == hasattr(theirs, "nnz")
            assert part.format == "dense" or format.startswith("bsr") or part.nnz == theirs.nnz
            wrap(lambda a, key=key, value=value: operator.setitem(a, key, value))(a)
            expect(a, array)
            assert a.format == format
        except Exception as error:
            error.add_note(f"seed {seed}: {key} and {value}")
            raise
