"""Spargo beside other libraries: their streams, their memory and their settings."""

import ctypes
import gc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.sparse as sp
import spargo
from samples import expect, laplacian
from spargo._core import device as devices

SPIN = """extern "C" __global__ void spin(long long n) {
  for (long long start = clock64(); clock64() - start < n;) {}
}"""
SLOW = 200_000_000
N = 1 << 20


@pytest.fixture
def torch(gpu):
    return pytest.importorskip("torch")


@pytest.fixture
def cupy(gpu):
    return pytest.importorskip("cupy")


@pytest.fixture
def delay_cupy(cupy):
    kernel = cupy.RawKernel(SPIN, "spin")
    kernel((1,), (1,), (np.int64(1),))
    return lambda: kernel((1,), (1,), (np.int64(SLOW),))


@pytest.mark.parametrize("transfer", ["auto", "pinned-dma", "zero-copy"])
@pytest.mark.parametrize("size", [1000, 2**21])
def test_takes_overlapping_views_of_a_host_array(transfer, size):
    x = np.arange(float(size)) ** 2
    try:
        spargo.configure(transfer=transfer)
        for a, b in [(x[:-2], x[2:]), (x[2:], x[:-2]), (x, x), (x[: size // 2], x[size // 2 :])]:
            expect(spargo.subtract(a, b), a - b)
    finally:
        spargo.configure(transfer="auto")


def test_cuda_means_the_current_card(monkeypatch):
    class Card:
        def __init__(self, name):
            self.name = f"cuda:{current}" if name in ("cuda", "auto") else name

        def device(self):
            return self.name

    monkeypatch.setattr(devices, "_devices", {})
    monkeypatch.setattr(spargo._native, "Context", Card)
    monkeypatch.setattr(spargo._native, "current_gpu", lambda: current)
    for current in (0, 2, 0):
        for name in ("cuda", "auto"):
            assert devices.open_device(name) is devices.open_device(f"cuda:{current}")


def test_leaves_a_thread_without_a_context(gpu):
    def current_context_after_work():
        assert (spargo.ones(1 << 22) + np.ones(1 << 22)).sum().item() == 1 << 23
        context = ctypes.c_void_p()
        ctypes.CDLL("libcuda.so.1").cuCtxGetCurrent(ctypes.byref(context))
        return context.value

    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(current_context_after_work).result() is None


def test_outlives_the_callers_stream(cupy, delay_cupy):
    matrix, x = laplacian(60), cupy.ones(3600)
    a = spargo.asarray(matrix)
    stream = cupy.cuda.Stream(non_blocking=True)
    with stream:
        a @ x
        delay_cupy()
        y, large = a @ x, spargo.ones(1 << 23) + x[:1]
    del stream, large
    gc.collect()
    expect(y + y, 2 * matrix @ np.ones(3600))
    expect(a @ x, matrix @ np.ones(3600))


@pytest.mark.parametrize("order", [1, -1])
def test_a_call_keeps_its_place_on_the_streams_of_two_libraries(torch, cupy, delay_cupy, order):
    zeros, ones = cupy.zeros(N, "f4"), torch.ones(N, device="cuda")
    spargo.add(ones, zeros), ones + 1, ones.fill_(1), torch.cuda.synchronize()
    with cupy.cuda.Stream(non_blocking=True), torch.cuda.stream(torch.cuda.Stream()):
        delay_cupy()
        y = spargo.add(*[ones + 1, zeros][::order])
        z = spargo.add(*[ones, zeros][::order])
        ones + 98, ones.fill_(99)
    expect(y + z, np.full(N, 3, "f4"))


def test_gives_an_array_back_only_when_another_stream_has_read_it(torch):
    shared = spargo.asarray(torch.ones(N, device="cuda"))
    shared * 2.0, torch.full((1,), 99.0, device="cuda"), torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(SLOW)
        y = shared * 2.0
    del shared
    torch.full((N,), 99.0, device="cuda")
    expect(y, np.full(N, 2, "f4"))


@pytest.mark.parametrize("size", [1000, 1 << 24])
@pytest.mark.parametrize("named", [True, False], ids=["named stream", "any stream"])
def test_reuses_an_export_only_when_every_stream_has_read_it(torch, size, named):
    x, side = spargo.asarray(np.ones(size, "f4")), torch.cuda.Stream()
    x * 2.0, torch.ones(1, device="cuda").clone(), torch.cuda.synchronize()
    with torch.cuda.stream(side if named else None):
        y = torch.from_dlpack(x * 2.0)
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        torch.cuda._sleep(SLOW)
        z = y.clone()
    del y
    later = [torch.from_dlpack(x * 3.0) for _ in range(4)]
    torch.cuda.synchronize()
    assert (z == 2).all() and (later[-1] == 3).all()


@pytest.mark.parametrize("exports", [False, True])
def test_keeps_little_idle_memory_and_none_when_asked(torch, exports):
    spargo.ones(8, dtype="f4") + 1, spargo.release_memory()
    before, total = torch.cuda.mem_get_info()
    large = spargo.ones(total // 64, dtype="f4") + 1
    if exports:
        large = torch.from_dlpack(large)
    del large
    spargo.synchronize(), torch.cuda.synchronize()
    assert before - torch.cuda.mem_get_info()[0] <= total // 100
    spargo.release_memory()
    assert before - torch.cuda.mem_get_info()[0] <= 32 << 20


def test_obeys_pytorchs_request_for_determinism(torch, rng):
    n, count = 200_000, 3_000_000
    matrix = sp.csr_array((rng.random(count, "f4"), rng.integers(0, n, (2, count))), (n, n))
    x = torch.randn(n, device="cuda")

    def results():
        a = spargo.asarray(matrix)
        return {
            ((a @ x).numpy().tobytes(), (x.cpu().numpy() @ a).numpy().tobytes()) for _ in range(5)
        }

    try:
        spargo.configure(deterministic=True)
        expected = results()
        spargo.configure(deterministic=False)
        torch.use_deterministic_algorithms(True)
        assert len(expected) == 1 and results() == expected
    finally:
        torch.use_deterministic_algorithms(False)
        spargo.configure(deterministic=False)
