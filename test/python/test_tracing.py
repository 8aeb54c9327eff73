"""What a trace depends on, and when it is made again."""

import collections
import dataclasses
import gc
import weakref

import numpy as np
import pytest
import spargo
from samples import dense, expect, sparse


class Layer:
    def __init__(self, weights):
        self.parts, self.traces, self.history = {"weights": [weights]}, 0, [0] * 100

    def product(self, x):
        self.traces += 1
        return self.parts["weights"][0] @ x

    apply = spargo.jit(product)


@pytest.mark.parametrize("as_method", [True, False])
def test_is_traced_again_only_for_a_replaced_array(rng, as_method):
    first, second, x = sparse(rng), sparse(rng), dense(rng, 8)
    layer = Layer(spargo.asarray(first))
    call = spargo.jit(lambda function, x: function(x))
    apply = layer.apply if as_method else lambda x: call(layer.product, x)
    for step in range(3):
        expect(apply(x), first @ x)
        layer.history.append(step)
    assert layer.traces == 1
    layer.parts["weights"][0] = spargo.asarray(second)
    expect(apply(x), second @ x)


def test_is_traced_again_for_a_changed_number_or_none():
    class Model:
        def __init__(self):
            self.rate, self.bias = 2.0, None

        @spargo.jit
        def apply(self, x):
            return x * (self.rate + 1) + (0 if self.bias is None else self.bias)

    model, x = Model(), np.ones(2)
    expect(model.apply(x), 3 * x)
    model.rate = 5.0
    expect(model.apply(x), 6 * x)
    model.bias = x
    expect(model.apply(x), 7 * x)
    model.rate = np.int64(2)
    expect(model.apply(x), 4 * x)
    model.rate = np.int64(3)
    expect(model.apply(x), 5 * x)


def test_is_traced_again_for_a_longer_list_and_changes_nothing():
    model = Layer(None)
    model.scales, model.seen = [2.0], collections.defaultdict(list, first=[1])
    scaled = spargo.jit(lambda model, x: x * sum(model.scales))
    expect(scaled(model, np.ones(2)), np.full(2, 2.0))
    model.seen.clear()
    model.scales.append(3.0)
    expect(scaled(model, np.ones(2)), np.full(2, 5.0))
    assert not model.seen


def test_watches_the_layers_of_a_long_list():
    def chain(model, x):
        for layer in model.history:
            x = layer.parts["weights"][0] * x + layer.traces
        return x

    model, traced, x = Layer(None), spargo.jit(chain), np.ones(2)
    model.history = [Layer(np.ones(2)) for _ in range(65)]
    expect(traced(model, x), x)
    model.history[3].traces = 1
    expect(traced(model, x), 2 * x)
    model.history.append(Layer(3 * x))
    expect(traced(model, x), 6 * x)


def test_says_what_to_do_with_a_scipy_matrix_on_the_left(rng):
    matrix = sparse(rng)
    with pytest.raises(TypeError, match=r"write spargo.asarray\(matrix\) @ x"):
        spargo.jit(lambda x: matrix @ x)(dense(rng, 8))


def test_lets_an_object_and_its_tensors_go(rng):
    layer = Layer(spargo.asarray(sparse(rng)))
    layer.apply(dense(rng, 8))
    weights = weakref.ref(layer.parts["weights"][0])
    del layer
    gc.collect()
    assert weights() is None


def test_equal_settings_share_a_trace():
    @dataclasses.dataclass(frozen=True)
    class Settings:
        scale: float

    traces = []
    scaled = spargo.jit(lambda settings, x: traces.append(1) or settings.scale * x)
    for text in ["1.5", "1.50"]:
        expect(scaled(Settings(float(text)), np.ones(2)), np.full(2, 1.5))
    assert len(traces) == 1


def test_tells_the_types_in_a_static_tuple_apart():
    scaled = spargo.jit(lambda x, c: x * c[0], static_argnames="c")
    x = np.array([1, 100], np.int8)
    expect(scaled(x, (2,)), x * 2)
    expect(scaled(x, (2.0,)), x * 2.0)


def test_takes_a_numpy_buffer_as_it_was_at_each_use():
    def total(x):
        buffer = np.empty(2)
        for step in range(3):
            buffer[:] = step
            x = x + buffer
        buffer[:] = 100
        return x

    expect(spargo.jit(total)(np.ones(2)), total(np.ones(2)))


def test_reads_a_tensor_from_outside_while_tracing(rng):
    matrix = sparse(rng)
    scale, a = spargo.asarray(2.0), spargo.asarray(matrix)
    traced = spargo.jit(lambda x: x * float(scale) + float(a.numpy().sum()))
    expect(traced(np.ones(2)), np.full(2, 2 + matrix.sum()))


def test_a_loop_body_may_reorder_a_dict():
    def run(x):
        return spargo.fori_loop(0, 3, lambda _, s: {"b": s["a"], "a": s["a"] + 1}, {"a": x, "b": x})

    expect(spargo.jit(run)(np.zeros(2))["b"], np.full(2, 2.0))


def test_says_that_a_list_is_no_array(rng):
    with pytest.raises(TypeError, match="pass one array instead"):
        spargo.jit(lambda a, x: a @ x)(sparse(rng, (3, 2)), [1.0, 2.0])
