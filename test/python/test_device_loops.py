"""Loops that a GPU runs by itself give what the same loops give step by step."""

import signal

import numpy as np
import pytest
import scipy.sparse as sp
import spargo

TRIPS = 203


def shrinks(x):
    return x @ x > 0.5


def in_place(A, x):
    return spargo.while_loop(shrinks, lambda x: 0.99 * x, x)


def through_a_product(A, x):
    return spargo.while_loop(shrinks, lambda x: A @ x, x)


def with_counts(A, x):
    def step(state):
        x, k, total = state
        return x * (1 - 0.3 / (k + 30)), k + 1, total + k * x.sum()

    return spargo.while_loop(lambda s: (s[0].sum() > 0) & (s[1] < TRIPS), step, (x, 0, 0.0))


def trading_places(A, x):
    def step(state):
        a, b, c = state
        return b, c, 0.5 * (A @ c) + 0.25 * b + 0.24 * a

    return spargo.while_loop(lambda state: shrinks(state[2]), step, (x, 2 * x, 3 * x))


def with_odd_sizes(A, x):
    def step(state):
        x, flags, small = state
        return A @ x, (A @ flags.astype(x.dtype) > 0.5) ^ flags, small + flags

    start = x, x > 1.5, spargo.zeros(x.shape, np.int8)
    return spargo.while_loop(lambda state: shrinks(state[0]), step, start)


def counted(A, x):
    def step(_, state):
        return A @ state[1] / spargo.sqrt(state[1] @ state[1]), state[0]

    return spargo.fori_loop(0, TRIPS, step, (x, x + 1))


def nested(A, x):
    def rerun(_, y):
        return spargo.while_loop(shrinks, lambda y: A @ y, x + y)

    return spargo.fori_loop(0, 3, rerun, x)


def with_a_shared_state(A, x):
    def step(state):
        y = A @ state[0] + 1e-3 * (state[1] - state[2] * 1e-9)
        return y, y, x

    return spargo.while_loop(lambda state: shrinks(state[0]), step, (x, x, x))


LOOPS = [in_place, through_a_product, with_counts, trading_places, with_odd_sizes]


@pytest.fixture
def operands(gpu, rng):
    line = sp.diags_array([0.3, 0.37, 0.3], offsets=[-1, 0, 1], shape=(1003, 1003))
    return spargo.asarray(line), spargo.asarray(1 + rng.random(1003))


@pytest.mark.parametrize("loop", [*LOOPS, counted, nested, with_a_shared_state])
def test_the_device_makes_the_same_trips(loop, operands):
    before = spargo.stats().launches
    got = spargo.jit(loop)(*operands)
    assert spargo.stats().launches - before < 130
    wanted = loop(*operands)
    for one, other in zip(
        *(x if isinstance(x, tuple) else [x] for x in (got, wanted)), strict=True
    ):
        np.testing.assert_allclose(np.asarray(one), np.asarray(other), 1e-10)


def test_a_count_that_overflows_is_still_refused(operands):
    @spargo.jit
    def doubling(x):
        return spargo.while_loop(lambda s: s[0].sum() > 0, lambda s: (s[0] + 1, 2 * s[1]), (x, 1))

    with pytest.raises(ValueError, match="outgrows 64 bits"):
        doubling(operands[1])


def test_a_signal_stops_an_endless_loop(operands):
    def stop(*_):
        raise KeyboardInterrupt

    endless = spargo.jit(lambda x, by: spargo.while_loop(shrinks, lambda x: by * x, x))
    endless(operands[1], 0.5)
    held = spargo.stats().device_bytes
    previous = signal.signal(signal.SIGALRM, stop)
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.3)
        with pytest.raises(KeyboardInterrupt):
            endless(operands[1], 1.0)
    finally:
        signal.signal(signal.SIGALRM, previous)
    assert spargo.stats().device_bytes == held


def test_on_a_callers_stream(operands):
    torch = pytest.importorskip("torch")
    A, x = operands
    with torch.cuda.stream(torch.cuda.Stream()):
        theirs, before = torch.tensor(x.numpy(), device="cuda"), spargo.stats().launches
        got = spargo.jit(through_a_product)(A, theirs).numpy()
        assert spargo.stats().launches - before < 130
    np.testing.assert_allclose(got, through_a_product(A, spargo.asarray(x.numpy())).numpy(), 1e-10)
