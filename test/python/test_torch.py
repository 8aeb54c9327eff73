"""PyTorch's tensors as arguments, and spargo.torch beside dense PyTorch."""

import copy

import numpy as np
import pytest
import spargo
from samples import counts_during, dense, expect, laplacian, sparse

torch = pytest.importorskip("torch")
st = pytest.importorskip("spargo.torch")
pytestmark = pytest.mark.filterwarnings("ignore:Sparse")

LAYOUTS = [torch.sparse_csr, torch.sparse_csc, torch.sparse_coo]


@pytest.fixture
def place(device):
    return device if device.startswith("cuda") else "cpu"


@pytest.fixture
def make(rng, place):
    def tensor(shape, dtype="f8", grad=False):
        return torch.tensor(dense(rng, shape, dtype), device=place, requires_grad=grad)

    return tensor


def same(actual, expected):
    torch.testing.assert_close(actual.to_dense(), expected.to_dense(), rtol=0, atol=0)


@pytest.mark.parametrize("layout", [*LAYOUTS, torch.sparse_bsr, torch.strided])
def test_asarray_takes_every_layout(rng, place, layout, device):
    matrix = torch.tensor(sparse(rng).toarray(), device=place)
    blocks = (2, 2) if layout == torch.sparse_bsr else None
    given = matrix if layout == torch.strided else matrix.to_sparse(layout=layout, blocksize=blocks)
    a = spargo.asarray(given)
    assert a.device == device
    assert not a.format.endswith("/64")
    expect(a, matrix.cpu().numpy())


def test_takes_views_and_bfloat16(make):
    x = make((4, 6), "c16")
    for view in [x.T, x.conj(), x[1:, ::2], x.real, x.real.float().flatten()[1:]]:
        expect(spargo.negative(view), -view.detach().resolve_conj().cpu().numpy())
    halves = x.real.bfloat16()
    same(torch.from_dlpack(spargo.add(halves, halves)), 2 * halves.detach())


@pytest.mark.parametrize("dtype", ["f4", "c16"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_spmm_has_sparse_gradients(rng, make, place, layout, dtype):
    full = torch.tensor(sparse(rng, dtype=dtype).toarray(), device=place, requires_grad=True)
    a = full.detach().to_sparse(layout=layout).requires_grad_()
    for shape in [(8, 5), (8,)]:
        b, weights = make(shape, dtype, grad=True), make((12, *shape[1:]), dtype)
        same(st.spmm(a, b), full @ b)
        of_a, of_b = torch.autograd.grad(st.spmm(a, b), [a, b], weights)
        of_full, of_b_expected = torch.autograd.grad(full @ b, [full, b], weights)
        assert (of_a.layout, of_a._nnz()) == (layout, a._nnz())
        same(of_a, of_full * (full != 0))
        same(of_b, of_b_expected)


@pytest.mark.parametrize("dtype", ["f4", "c16"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_sddmm_has_sparse_gradients(rng, make, place, layout, dtype):
    full = torch.tensor(sparse(rng, dtype=dtype).toarray(), device=place, requires_grad=True)
    mask = full.detach().to_sparse(layout=layout).requires_grad_()
    a, b, v = (make(shape, dtype, grad=True) for shape in [(12, 3), (3, 8), (8, 2)])
    scores = st.sddmm(mask, a, b)
    assert (scores.layout, scores._nnz()) == (layout, mask._nnz())
    same(scores, full * (a @ b))
    weights = make((12, 2), dtype)
    ours = torch.autograd.grad(st.spmm(scores, v), [mask, a, b, v], weights)
    theirs = torch.autograd.grad((full * (a @ b)) @ v, [full, a, b, v], weights)
    assert ours[0].layout == layout
    for actual, expected in zip(ours, [theirs[0] * (full != 0), *theirs[1:]], strict=True):
        same(actual, expected)

    # PyTorch's own ops give gradients of other patterns.
    weights = make((12, 8), dtype)
    (actual,) = torch.autograd.grad(st.sddmm(mask, a, b), a, weights)
    same(actual, torch.autograd.grad(full * (a @ b), a, weights)[0])


@pytest.mark.parametrize("format", ["csr", "csc"])
def test_a_spargo_matrix_has_first_and_second_derivatives(rng, make, format):
    matrix = spargo.asarray(sparse(rng, (4, 3)), format=format)
    q, k, v = (make(shape, grad=True) for shape in [(4, 2), (2, 3), (3, 2)])

    def attention(q, k, v):
        return st.spmm(matrix, v, st.sddmm(matrix, q, k)) + st.spmm(matrix, v * v)

    full = torch.tensor(matrix.numpy(), device=q.device)
    same(attention(q, k, v), (full * (q @ k)) @ v + full @ (v * v))
    assert torch.autograd.gradcheck(attention, (q, k, v), fast_mode=True)
    assert torch.autograd.gradgradcheck(attention, (q, k, v), fast_mode=True)


def test_sees_changes_of_values_and_indices(make, place):
    rows, columns = torch.tensor([0, 1, 2], device=place), torch.tensor([0, 1], device=place)
    values, b = make(2), make((3, 2))
    a = torch.sparse_csr_tensor(rows, columns, values, (2, 3))
    for _ in range(3):
        same(st.spmm(a, b), a.to_dense() @ b)
        values *= 2
    columns += 1
    assert a.col_indices().tolist() == [1, 2]
    same(st.spmm(a, b), a.to_dense() @ b)


def test_a_warm_product_is_one_launch(rng, make, gpu):
    a, b = spargo.asarray(sparse(rng)), make((8, 4))
    for _ in range(4):
        counts = counts_during(lambda: st.spmm(a, b))
    assert (counts.uploads, counts.downloads, counts.launches, counts.device_bytes) == (0, 0, 1, 0)


def whole_linear(make, dtype):
    linear = torch.nn.Linear(64, 32, dtype=dtype, device=make(1).device)
    with torch.no_grad():
        linear.weight.copy_(make((32, 64)))
        linear.bias.copy_(make(32))
    return linear


@pytest.mark.parametrize("dtype", [torch.float16, torch.float32])
def test_linear24(make, dtype):
    linear = whole_linear(make, dtype)
    layer = st.Linear24(linear)
    fours, kept = linear.weight.reshape(-1, 4), layer.weight.reshape(-1, 4)
    assert ((kept != 0).sum(1) == 2).all()
    same(kept.abs().sum(1), fours.abs().topk(2).values.sum(1))
    x, weights = make((2, 7, 64)).to(dtype).requires_grad_(), make((2, 7, 32)).to(dtype)
    expected = torch.nn.functional.linear(x, layer.weight, layer.bias)
    same(layer(x), expected)
    ours, theirs = (torch.autograd.grad(y, [x, layer.bias], weights) for y in (layer(x), expected))
    for actual, reference in zip(ours, theirs, strict=True):
        same(actual, reference)

    other = st.Linear24(whole_linear(make, dtype))
    other(x)
    other.load_state_dict(layer.state_dict())
    same(other(x), expected)
    same(copy.deepcopy(layer).double().cpu()(x.double().cpu()), expected.double().cpu())


def test_refusals_name_the_argument(rng, make):
    a = spargo.asarray(sparse(rng))
    with pytest.raises(ValueError, match="'b' must have 8 rows"):
        st.spmm(a, make((7, 2)))
    with pytest.raises(
        TypeError, match="'a' has the dtype torch.float64, but 'b' has torch.float32"
    ):
        st.spmm(a, make((8, 2), "f4"))
    with pytest.raises(ValueError, match=f"'values' must have {a.nnz}"):
        st.spmm(a, make((8, 2)), make(3))
    with pytest.raises(TypeError, match="argument 'mask': expected a spargo.Tensor"):
        st.sddmm(make((2, 2)), make((2, 2)), make((2, 2)))
    with pytest.raises(ValueError, match="no multiple of 4"):
        st.Linear24(torch.nn.Linear(6, 2))


def test_shares_gpu_memory_both_ways(rng, make, gpu):
    matrix, x = sparse(rng), make(8)
    a, shared = spargo.asarray(matrix), spargo.asarray(x)
    assert torch.from_dlpack(shared).data_ptr() == x.data_ptr()
    for _ in range(3):
        expect(a @ shared, matrix @ x.cpu().numpy())
        expect(shared, x.cpu().numpy())
        x += 1
    y = a @ shared
    torch.from_dlpack(y).fill_(2)
    expect(y + y, np.full(12, 4.0))


def test_runs_on_the_current_stream(make, gpu):
    a, x = spargo.asarray(laplacian(32)), make((1024, 8))
    full = torch.tensor(a.numpy(), device=x.device)
    for _ in range(2):
        st.spmm(a, x), a @ x
    torch.cuda.synchronize()
    for stream in [torch.cuda.Stream(), torch.cuda.Stream(), torch.cuda.default_stream()]:
        with torch.cuda.stream(stream):
            torch.cuda._sleep(20_000_000)
            x += 1
            results = st.spmm(a, x), torch.from_dlpack(a @ x)
            for result in results:
                same(result, full @ x)


@pytest.mark.parametrize("kind", ["constant", "values", "torch", "2:4"])
def test_a_warm_training_step_is_captured_in_a_graph(rng, make, gpu, kind):
    matrix = sparse(rng, (64, 64), "f4")
    a, x = spargo.asarray(matrix), make((64, 64), "f4", grad=True)
    csr = torch.tensor(matrix.toarray(), device=x.device).to_sparse_csr()
    layer = st.Linear24(whole_linear(make, torch.float16))
    forward = {
        "constant": lambda: st.spmm(a, x),
        "values": lambda: st.spmm(a, x, st.sddmm(a, x, x)),
        "torch": lambda: st.spmm(csr, x),
        "2:4": lambda: layer(x.half()),
    }[kind]

    def step():
        y = forward()
        return y.detach(), torch.autograd.grad(y.sum(), x)[0]

    side = torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        for _ in range(3):
            step()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        captured = step()
    for _ in range(2):
        with torch.no_grad():
            x.copy_(make((64, 64), "f4"))
        graph.replay()
        for replayed, direct in zip(captured, step(), strict=True):
            same(replayed, direct)


def test_trains_after_a_first_call_in_inference_mode(rng, make):
    matrix, u = sparse(rng, (8, 8)), make((8, 3), grad=True)
    a = spargo.asarray(matrix, format="csc")
    with torch.inference_mode():
        st.spmm(a, u, st.sddmm(a, u, u.T))
    mask = torch.tensor(matrix.toarray(), device=u.device)
    (actual,) = torch.autograd.grad(st.spmm(a, u, st.sddmm(a, u, u.T)).sum(), u)
    same(actual, torch.autograd.grad(((mask * (u @ u.T)) @ u).sum(), u)[0])


def test_runs_between_the_graphs_of_torch_compile(rng, make, place):
    a, u = spargo.asarray(sparse(rng, (8, 8))), make((8, 4), grad=True)
    layer = st.Linear24(torch.nn.Linear(4, 4, device=place, dtype=u.dtype))

    def model(u):
        return layer(st.spmm(a, u.relu(), st.sddmm(a, u, u.T))).sum()

    compiled = torch.compile(model, backend="eager")
    same(torch.autograd.grad(compiled(u), u)[0], torch.autograd.grad(model(u), u)[0])
