"""A function under jit does what it does without, whatever it reads and changes."""

import collections
import copy
import dataclasses
import gc
import pickle
import weakref
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest
import spargo
from samples import counts_during, dense, expect, sparse

ONES = np.ones(2)
SHIFT = 1.0


@dataclasses.dataclass(slots=True)
class Slotted:
    w: object


class Total:
    def __init__(self):
        self.total, self.calls = spargo.zeros(2), 0

    @spargo.jit
    def add(self, x):
        self.calls += 1
        self.total = self.total + x


@spargo.jit
def shifted(x):
    return x + SHIFT


def doubled(x):
    return 2 * x


CHANGES = {
    "a transposed array": (lambda m, x: x @ m.w.T, np.eye(2), np.array([[1.0, 2], [3, 4]])),
    "a function": (lambda m, x: m.w(x), doubled, lambda x: x - 3),
    "a number": (lambda m, x: x * (m.w + 1), 2.0, 5),
    "a None": (lambda m, x: x + (0 if m.w is None else m.w), None, ONES),
    "a longer list": (lambda m, x: x * sum(m.w), [2.0], [2.0, 3.0]),
    "a NumPy scalar": (lambda m, x: x * m.w, np.int64(2), np.int64(3)),
    "a count": (lambda m, x: sum(x * step for step in range(m.w)), 2, 4),
}


@pytest.mark.parametrize("holder", [Slotted, SimpleNamespace])
@pytest.mark.parametrize("name", CHANGES)
def test_follows_a_member(holder, name):
    body, *values = CHANGES[name]
    model, traced = holder(w=None), spargo.jit(body)
    for model.w in values:
        expect(traced(model, ONES), body(model, ONES))


def test_follows_a_global_and_a_closure(rng, monkeypatch):
    expect(shifted(ONES), ONES + 1)
    monkeypatch.setitem(globals(), "SHIFT", 5.0)
    expect(shifted(ONES), ONES + 5)
    matrix, x = sparse(rng), dense(rng, 8)
    a = spargo.asarray(matrix)
    product = spargo.jit(lambda x: a @ x)
    expect(product(x), matrix @ x)
    a = 5 * a
    expect(product(x), 5 * matrix @ x)


def test_numbers_stay_pythons_until_they_meet_a_tensor():
    traced = spargo.jit(lambda x, n: (x * 10**-n + spargo.zeros(n), 2**100 + n))
    scaled, number = traced(ONES, 2)
    expect(scaled, ONES / 100)
    assert number == 2**100 + 2


def test_a_stored_result_gets_its_value():
    total = Total()
    for _ in range(3):
        total.add(ONES)
    assert (total.calls, type(total.total)) == (3, spargo.Tensor)
    expect(total.total, 3 * ONES)


def test_a_result_that_was_stored_before_an_error_gets_its_value():
    @spargo.jit
    def fails(kept, x):
        kept.append(x * 2)
        raise KeyError

    kept, x = [], np.ones(2)
    with pytest.raises(KeyError):
        fails(kept, x)
    x[:] = 7
    expect(kept[0] + 1, 3 * ONES)


def test_changes_the_callers_lists_and_dicts():
    @spargo.jit
    def step(state):
        state["x"] = state["x"] + state["fixed"]
        state["history"].append(state["x"].sum())
        del state["old"]

    state = collections.defaultdict(list, x=ONES, fixed=ONES, old=1)
    step(state)
    assert list(state) == ["x", "fixed", "history"] and state["fixed"] is ONES
    expect(state["x"], 2 * ONES)
    assert float(state["history"][0]) == 4


def test_a_returned_or_stored_argument_is_a_copy(device):
    kept, x = [], np.ones(2)
    returned = spargo.jit(lambda x: kept.append(x) or x)(x)
    x[:] = 7
    assert returned is kept[0] and returned.device == device
    expect(returned, ONES)


def test_python_may_read_a_value(rng):
    def flipped(a, x):
        y = a @ x
        return (y if y.sum() > 0 else -y) * (a @ a.T).nnz

    a, traced = spargo.asarray(sparse(rng)), spargo.jit(flipped)
    for x in (dense(rng, 8), -dense(rng, 8), np.ones(8), -np.ones(8)):
        expect(traced(a, x), flipped(a, x).numpy())
    assert [row.kind for row in traced.explain(a, x) if row.place == "host"] == ["read", "read"]
    with pytest.raises(TypeError, match="not one program: it reads a value at .*test_tracing.py"):
        traced.mlir(a, x)


def test_scipy_may_work_on_a_value(rng):
    matrix, x = sparse(rng), dense(rng, 8)
    np.testing.assert_array_equal(spargo.jit(lambda x: matrix @ (x + 1))(x), matrix @ (x + 1))


def test_only_what_is_held_is_computed(separate_memory):
    x = spargo.ones(100)
    traced = spargo.jit(lambda x: ((x + 1) * 2 - x).sum())
    assert counts_during(lambda: traced(x)).launches == 1


def test_keeps_nothing_alive(rng):
    array, a = np.ones(8), spargo.asarray(sparse(rng))
    alive = [weakref.ref(array), weakref.ref(a)]
    gc.disable()
    try:
        spargo.jit(lambda m, a: a @ m.w + a @ spargo.asarray(m.w))(Slotted(array), a)
        spargo.jit(doubled)(array)
        del array, a
        assert [weak() for weak in alive] == [None, None]
    finally:
        gc.enable()


def test_takes_an_array_as_it_was_at_each_use():
    def total(x):
        buffer = np.empty(2)
        for step in range(3):
            buffer[:] = step
            x = x + buffer + spargo.jit(doubled)(buffer)
        buffer[:] = 100
        return x

    expect(spargo.jit(total)(np.ones(2)), np.full(2, 10.0))


def test_static_arguments_stay_as_they_are():
    picked = spargo.jit(lambda x, weights: x * float(weights[1]), static_argnames="weights")
    expect(picked(ONES, np.array([2.0, 3.0])), 3 * ONES)


def test_is_pickled_and_copied():
    model = SimpleNamespace(step=spargo.jit(lambda x: x * 2), plain=spargo.jit(doubled))
    model.step(spargo.ones(2))
    expect(copy.deepcopy(model).step(ONES), 2 * ONES)
    expect(pickle.loads(pickle.dumps(model.plain))(ONES), 2 * ONES)
    assert pickle.loads(pickle.dumps(shifted)) is shifted
    total = Total()
    add = pickle.loads(pickle.dumps(total.add))
    add(ONES)
    assert (add.__self__.calls, total.calls) == (1, 0)


def test_another_thread_cannot_use_a_result_early():
    def hand_over(x):
        with ThreadPoolExecutor() as pool:
            return pool.submit(doubled, x + 1).result()

    with pytest.raises(TypeError, match="on another thread"):
        spargo.jit(hand_over)(ONES)


def test_refuses_too_many_ops_quickly():
    def endless(x):
        while True:
            x = x + 1

    with pytest.raises(ValueError, match="ops, which is the limit of spargo.jit"):
        spargo.jit(endless)(ONES)


def test_keeps_what_was_changed_by_another_name():
    state, before = {"w": np.ones(2), "n": 0}, np.ones(2)

    @spargo.jit
    def step(given, x):
        state["n"] += 1
        given["w"] = given["w"] + x
        before[:] = 0

    step(state, before)
    assert state["n"] == 1
    expect(state["w"], 2 * ONES)


def test_a_failed_run_spoils_no_other_result():
    kept = []
    with pytest.raises(ValueError, match="negative power"):
        spargo.jit(lambda n: kept.append(n + 1) or n**-n)(np.arange(3))
    expect(kept[0], np.arange(1, 4))


def test_a_value_is_read_on_the_arguments_device():
    traced = spargo.jit(lambda a, v: a * v if v.sum() > 0 else a)
    assert traced(spargo.ones(2, device="cpu"), ONES).device == "cpu"
