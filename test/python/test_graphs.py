"""A captured CUDA graph stays right whatever happens between its replays."""

import gc
import operator
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse as sp
import spargo

torch = pytest.importorskip("torch")
st = pytest.importorskip("spargo.torch")
pytestmark = [pytest.mark.usefixtures("gpu"), pytest.mark.filterwarnings("ignore:Sparse")]


def band(n):
    return sp.diags_array([1.0] * 5, offsets=range(5), shape=(n, n), format="csr", dtype="f4")


def with_long_rows(n):
    return sp.vstack([sp.csr_array(np.ones((8, n), "f4")), band(n)[8:]]).tocsr()


def whole(*shape, dtype=torch.float32):
    return torch.randint(-3, 4, shape, device="cuda").to(dtype)


def capture(step, warm_ups=4):
    """The graph, and the step's result, which each replay writes."""
    side = torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        for _ in range(warm_ups):
            step()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = step()
    return graph, result


def take_freed_memory():
    gc.collect()
    sizes = [1 << bits for bits in range(21, 5, -1) for _ in range(12)]
    ours = [spargo.full(size, 12345, dtype=np.int32) + 0 for size in sizes]
    return ours + [torch.full((size,), 12345, device="cuda") for size in sizes]


def expect_replay(graph, result, expected):
    others = take_freed_memory()
    for _ in range(2):
        graph.replay()
        np.testing.assert_array_equal(torch.from_dlpack(result.detach()).cpu(), expected)
        result.detach().fill_(float("nan"))
    assert all((torch.from_dlpack(other) == 12345).all() for other in others)


def test_survives_products_with_other_values():
    matrix, x = band(600_000), whole(600_000)
    a = spargo.asarray(matrix)
    graph, y = capture(lambda: st.spmm(a, x))
    b = a * 10
    for _ in range(4):
        np.testing.assert_array_equal(st.spmm(b, x).cpu(), 10 * matrix @ x.cpu().numpy())
    expect_replay(graph, y, matrix @ x.cpu().numpy())


def test_takes_several_sets_of_values_over_one_pattern():
    matrix, x = band(600_000), whole(600_000)
    a = spargo.asarray(matrix)
    b = a * 10
    for _ in range(4):
        st.spmm(a, x)
    first, y = capture(lambda: st.spmm(a, x) + sum(st.spmm(b, x) for _ in range(3)), warm_ups=0)
    second, z = capture(lambda: st.spmm(b, x), warm_ups=0)
    x.copy_(whole(600_000))
    expect_replay(second, z, 10 * matrix @ x.cpu().numpy())
    expect_replay(first, y, 31 * matrix @ x.cpu().numpy())


@pytest.mark.parametrize("kernels", ["auto", "vendor"])
@pytest.mark.parametrize("event", ["wider product", "full memory", "release", "deletion"])
def test_keeps_its_plans_and_its_matrix(event, kernels):
    matrix, x = with_long_rows(40_000), whole(40_000, 32)
    held = [spargo.asarray(matrix)]
    try:
        spargo.configure(kernels=kernels)
        graph, y = capture(lambda: st.spmm(held[0], x))
        if event == "wider product":
            st.spmm(held[0], whole(40_000, 512))
        elif event == "full memory":
            with pytest.raises(MemoryError):
                (spargo.full(1 << 40, 0, dtype=np.int32) + 0).sum().item()
        elif event == "release":
            spargo.release_memory()
        else:
            held.clear()
    finally:
        spargo.configure(kernels="auto")
    expect_replay(graph, y, matrix @ x.cpu().numpy())


@pytest.mark.parametrize("format", ["csr", "csc", "coo", "bsr:2x2"])
def test_needs_no_warm_up_and_leaves_other_calls_right(format):
    matrix, x = with_long_rows(3000), whole(3000, 8)
    a = spargo.asarray(matrix, format=format)
    graph, y = capture(lambda: st.spmm(a, x), warm_ups=0)
    np.testing.assert_array_equal(st.spmm(a, x).cpu(), matrix @ x.cpu().numpy())
    expect_replay(graph, y, matrix @ x.cpu().numpy())


def test_keeps_the_order_of_values_that_pytorch_reads(rng):
    matrix, x = sp.random_array((500, 500), density=0.02, rng=rng, format="csc"), whole(500, 4)
    held, values = [spargo.asarray(matrix.astype("f4"))], whole(matrix.nnz)
    graph, y = capture(lambda: st.spmm(held[0], x, values))
    held.clear()
    matrix.data = values.copy_(whole(matrix.nnz)).cpu().numpy()
    expect_replay(graph, y, matrix @ x.cpu().numpy())


@pytest.mark.parametrize("warm_ups", [0, 3])
def test_takes_any_calls_that_need_no_result_on_the_host(warm_ups):
    matrix, x, offsets = with_long_rows(3000), whole(3000), np.arange(3000, dtype="f4")
    a, other, shared = spargo.asarray(matrix), spargo.asarray(band(3000).T), spargo.asarray(x)

    def compute(a, other, x):
        y = (a + other).T @ x * 2.0 + offsets
        return y - y.max() + (a * x).sum(axis=1)

    graph, y = capture(lambda: compute(a, other, shared + 0), warm_ups)
    for _ in range(2):
        x.copy_(whole(3000))
        graph.replay()
        expected = compute(matrix, band(3000).T, x.cpu().numpy())
        np.testing.assert_array_equal(y.numpy(), expected)
        np.testing.assert_array_equal((y + 1).numpy(), expected + 1)


def test_refuses_to_read_a_result_and_captures_on():
    x = whole(100)

    def step():
        y = spargo.add(x, x)
        with pytest.raises(NotImplementedError, match="a CUDA graph cannot capture this call"):
            y.sum().item()
        return torch.from_dlpack(y)

    expect_replay(*capture(step, warm_ups=0), 2 * x.cpu())


def test_another_thread_may_work_during_a_capture():
    matrix, x, ones = with_long_rows(3000), whole(3000), np.ones(3000, "f4")
    a = spargo.asarray(matrix)

    def step():
        y = st.spmm(a, x)
        with ThreadPoolExecutor(1) as pool:
            eager = pool.submit(lambda: (a @ ones).numpy()).result()
        np.testing.assert_array_equal(eager, matrix @ ones)
        return y + st.spmm(a, x)

    expect_replay(*capture(step, warm_ups=0), 2 * matrix @ x.cpu().numpy())


def test_graphs_and_other_calls_may_run_at_once():
    matrix, x = with_long_rows(40_000), whole(40_000, 32)
    a, expected = spargo.asarray(matrix), torch.tensor(matrix @ x.cpu().numpy(), device="cuda")
    captured = [(*capture(lambda: st.spmm(a, x)), torch.cuda.Stream()) for _ in range(2)]
    torch.cuda.synchronize()
    wrong = []
    for _ in range(100):
        for graph, y, stream in captured:
            with torch.cuda.stream(stream):
                graph.replay()
                wrong.append((y != expected).any())
        wrong.append((st.spmm(a, x) != expected).any())
    torch.cuda.synchronize()
    assert not torch.stack(wrong).any()


def test_takes_the_forward_and_the_backward_pass_apart():
    matrix = with_long_rows(3000)
    a, sample = spargo.asarray(matrix), whole(3000, 8).requires_grad_()
    product = torch.cuda.make_graphed_callables(lambda x: st.spmm(a, x), (sample,))
    x, weights = whole(3000, 8).requires_grad_(), whole(3000, 8)
    spargo.release_memory(), take_freed_memory()
    (product(x) * weights).sum().backward()
    np.testing.assert_array_equal(x.grad.cpu(), matrix.T @ weights.cpu().numpy())


def test_takes_a_product_of_sparse_matrices_that_has_run_before():
    matrix, x = band(3000), whole(3000)
    a = spargo.asarray(matrix)
    for warm_ups in (2, 0):
        graph, y = capture(lambda: torch.from_dlpack(((a * x) @ a) @ x), warm_ups)
        host = x.copy_(whole(3000)).cpu().numpy()
        expect_replay(graph, y, ((matrix * host) @ matrix) @ host)


def test_a_tensor_may_die_during_a_capture():
    x, doomed = whole(100), [spargo.ones(1 << 22) + 1, torch.from_dlpack(spargo.ones(1 << 23) + 1)]

    def step():
        y = spargo.add(x, x)
        doomed.clear()
        return torch.from_dlpack(y + x)

    expect_replay(*capture(step, warm_ups=0), 3 * x.cpu())


@pytest.mark.parametrize("dtype", [torch.float16, torch.float32, torch.float64])
@pytest.mark.parametrize("kernels, warm_ups", [("auto", 1), ("auto", 3), ("native", 3)])
def test_takes_a_two_of_four_product(dtype, kernels, warm_ups):
    held, x = [spargo.prune_2to4(whole(128, 256, dtype=dtype))], whole(256, 32, dtype=dtype)
    weight = torch.from_dlpack(held[0].asformat("dense")).clone()
    try:
        spargo.configure(kernels=kernels)
        graph, y = capture(lambda: st.spmm(held[0], x), warm_ups)
    finally:
        spargo.configure(kernels="auto")
    held.clear()
    x.copy_(whole(256, 32))
    expected = weight.double() @ x.double()
    x[0, 0] = float("inf")
    expected[:, 0] = torch.where(weight[:, 0] == 0, expected[:, 0], weight[:, 0] * float("inf"))
    expect_replay(graph, y, expected.to(dtype).cpu())


@pytest.mark.parametrize("size, batch", [(64, 8), (4096, 2048)])
def test_a_two_of_four_layer_follows_its_weight(size, batch):
    layer = st.Linear24(torch.nn.Linear(size, size, bias=False, device="cuda", dtype=torch.half))
    x = torch.eye(batch, size, device="cuda", dtype=torch.half)
    with torch.no_grad():
        graph, y = capture(lambda: layer(x))
        layer.weight.copy_(whole(size, size))
        layer.refresh_mask()
        expect_replay(graph, y, (layer.weight * layer.mask).T[:batch].cpu())


@pytest.mark.parametrize(
    "name, options",
    [
        ("SAGEConv", {"aggr": "max"}),
        ("GCNConv", {"add_self_loops": False}),
        ("GATConv", {"add_self_loops": False}),
        ("TransformerConv", {}),
    ],
)
def test_a_layer_follows_new_edges_wherever_pygs_does(name, options):
    layer = getattr(pytest.importorskip("spargo.pyg"), name)(8, 4, **options).cuda()
    x, edge_index = torch.randn(50, 8, device="cuda"), torch.randint(50, (2, 300), device="cuda")
    with torch.no_grad():
        graph, y = capture(lambda: layer(x, edge_index))
        edge_index.random_(50)
        graph.replay()
        torch.testing.assert_close(y, layer(x, edge_index))


def test_a_replay_fails_on_edges_that_it_cannot_follow():
    """In a process of its own, as a failed assertion on the GPU ends all work there."""
    pytest.importorskip("spargo.pyg")
    script = """if True:
        import torch, spargo.pyg
        from test_graphs import capture
        torch.set_default_device("cuda")
        torch.set_grad_enabled(False)
        layer, x, edges = spargo.pyg.GCNConv(8, 4), torch.randn(50, 8), torch.randint(50, (2, 300))
        graph, y = capture(lambda: layer(x, edges))
        graph.replay()
        print("same edges:", torch.allclose(y, layer(x, edges), atol=1e-5), flush=True)
        edges.random_(50)
        graph.replay()
        print("other edges:", y.sum().item())
    """
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=Path(__file__).parent, capture_output=True, text=True
    )
    assert "same edges: True" in done.stdout and "other edges" not in done.stdout
    assert "have changed since this CUDA graph was captured" in done.stdout + done.stderr


@pytest.mark.parametrize("use", ["product", "transposed", "mean"])
def test_refuses_a_write_that_its_replays_would_not_follow(use):
    matrix, x = band(3000), whole(3000, 4)
    a = spargo.asarray(matrix)
    used = a.T if use == "transposed" else a
    graph, _ = capture(lambda: st.spmm(used, x, reduce="mean" if use == "mean" else "sum"))
    with pytest.raises(ValueError, match="a CUDA graph uses this tensor"):
        a.data[...] = 2
    a.copy().data[...] = 2
    assert (a.to_scipy() != matrix).nnz == 0
    del graph
    a *= 2
    assert (a.to_scipy() != 2 * matrix).nnz == 0


def test_updates_shared_tensors_at_each_replay_and_refuses_to_update_others():
    total, own = torch.zeros(100, device="cuda"), spargo.ones(100, "f4")
    shared = spargo.asarray(total)

    def step():
        with pytest.raises(ValueError, match="a CUDA graph uses this tensor"):
            own[0] = 5
        addend = own.copy()
        addend *= 2
        operator.iadd(shared, addend)

    graph, _ = capture(step, warm_ups=0)
    for _ in range(3):
        graph.replay()
    assert total.tolist() == [6] * 100


def test_frees_what_it_kept_when_it_is_destroyed():
    gc.collect()
    spargo.release_memory()
    before, x = spargo.stats().device_bytes, whole(600_000)
    held = [spargo.asarray(band(600_000))]
    graph, _ = capture(lambda: st.spmm(held[0], x))
    held.clear()
    graph.replay()
    assert spargo.stats().device_bytes > before + 20_000_000
    del graph
    torch.cuda.synchronize()
    # The driver says so from a thread of its own.
    deadline = time.monotonic() + 10
    while spargo.stats().device_bytes > before and time.monotonic() < deadline:
        time.sleep(0.01)
    assert spargo.stats().device_bytes <= before


@pytest.mark.parametrize("non_blocking", [False, True])
def test_cupy_may_capture_too(non_blocking):
    cupy = pytest.importorskip("cupy")
    matrix, x = with_long_rows(3000), cupy.ones(3000, "f4")
    a, doomed = spargo.asarray(matrix), [spargo.ones(1 << 22) + 1]
    with cupy.cuda.Stream(non_blocking=non_blocking) as stream:
        stream.begin_capture()
        doomed.clear()
        y = a @ (a @ x)
        graph = stream.end_capture()
        for value in (2, 3):
            x.fill(value)
            graph.launch()
            np.testing.assert_array_equal(y.numpy(), matrix @ (matrix @ x.get()))
