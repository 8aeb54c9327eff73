"""spargo.torch on lists of edges, and its operators under PyTorch's transforms."""

import copy
import io

import pytest
import scipy.sparse as sp
import spargo
from samples import sparse

torch = pytest.importorskip("torch")
st = pytest.importorskip("spargo.torch")
pytestmark = [
    pytest.mark.usefixtures("torch_on_the_device"),
    pytest.mark.filterwarnings("ignore:Sparse", "ignore:.*torch.jit"),
]

SOURCES, TARGETS = 7, 5
SCORES = ["dot", "gat", "gatv2"]


def edges(count=12):
    """The last target has none."""
    some = torch.stack([torch.randint(SOURCES, (count,)), torch.randint(TARGETS - 1, (count,))])
    return torch.cat([some, some[:, :2]], 1)


def features(*shape, dtype=torch.float64):
    return torch.randn(*shape, dtype=dtype).requires_grad_()


def gathered(index, terms, reduce="sum"):
    rows = index[1].reshape(-1, *[1] * (terms.dim() - 1)).expand_as(terms)
    name = {"min": "amin", "max": "amax"}.get(reduce, reduce)
    return terms.new_zeros(TARGETS, *terms.shape[1:]).scatter_reduce(
        0, rows, terms, name, include_self=False
    )


def softmax(index, scores):
    powers = (scores - gathered(index, scores.detach(), "max")[index[1]]).exp()
    return powers / gathered(index, powers)[index[1]]


def attended(index, score, q, k, v, vector=None):
    q, k = q[index[1]], k[index[0]]
    if score == "dot":
        scores = (q * k).sum(-1) / q.shape[-1] ** 0.5
    else:
        scores = torch.nn.functional.leaky_relu(q + k, 0.2)
        scores = scores if vector is None else (scores * vector).sum(-1)
    return gathered(index, softmax(index, scores).unsqueeze(-1) * v[index[0]])


def attention_inputs(score, heads, depth, width, dtype=torch.float64):
    keys = (heads,) if score == "gat" else (heads, depth)
    shapes = [(TARGETS, *keys), (SOURCES, *keys), (SOURCES, heads, width)]
    return [features(*shape, dtype=dtype) for shape in shapes + [keys] * (score == "gatv2")]


def attention(index, score, q, k, v, vector=None, **options):
    return st.attention(
        st.Graph(index, (SOURCES, TARGETS)), q, k, v, score=score, vector=vector, **options
    )


def compare(ours, reference, inputs):
    """Beside double precision, to within some roundings of the largest element."""
    wide = [x.detach().double().requires_grad_() for x in inputs]
    actual, expected = ours(*inputs), reference(*wide)
    weights = torch.randn_like(actual)
    pairs = zip(
        [actual, *torch.autograd.grad(actual, inputs, weights)],
        [expected, *torch.autograd.grad(expected, wide, weights.double())],
        strict=True,
    )
    for found, wanted in pairs:
        assert found.dtype == inputs[0].dtype
        # In double precision the reference errs as much as the result.
        bound = {2: 8, 4: 200, 8: 2 * 200}[found.element_size()] * torch.finfo(found.dtype).eps
        torch.testing.assert_close(
            found.double(), wanted, rtol=0, atol=bound * max(wanted.abs().max().item(), 1)
        )


DTYPES = [torch.float64, torch.float32, torch.float16, torch.bfloat16]


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(("count", "width"), [(12, 3), (3000, 40), (30, 300)])
def test_products_with_heads(dtype, count, width):
    index = edges(count)
    graph = st.Graph(index, (SOURCES, TARGETS))
    x, y = features(SOURCES, 2, width, dtype=dtype), features(TARGETS, 2, width, dtype=dtype)
    values = features(graph.nnz, 2, dtype=dtype)
    for reduce in ["sum", "mean", "min", "max"][: 4 if dtype == torch.float64 else 2]:
        compare(
            lambda x, v, reduce=reduce: st.spmm(graph, x, v, reduce=reduce),
            lambda x, v, reduce=reduce: gathered(index, v[..., None] * x[index[0]], reduce),
            [x, values],
        )
    compare(
        lambda y, x: st.edge_dot(graph, y, x),
        lambda y, x: (y[index[1]] * x[index[0]]).sum(2),
        [y, x],
    )
    compare(lambda v: st.edge_softmax(graph, v), lambda v: softmax(index, v), [values])


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("reduce", ["sum", "mean", "min", "max"])
def test_reductions_over_repeated_edges(dtype, reduce):
    index = edges()
    graph = st.Graph(index, (SOURCES, TARGETS))
    compare(
        lambda x: st.spmm(graph, x.movedim(0, 1), reduce=reduce, dim=1).movedim(1, 0),
        lambda x: gathered(index, x[index[0]], reduce),
        [features(SOURCES, 3, 4, dtype=dtype)],
    )


def test_a_large_graph_takes_values_in_the_callers_order():
    index = torch.randint(3000, (2, 600_000))
    graph, x, values = st.Graph(index, 3000), features(3000, 4), features(600_000)
    reference = lambda x, v: torch.zeros_like(x).index_add(0, index[1], v[:, None] * x[index[0]])  # noqa: E731
    for _ in range(2):
        compare(lambda x, v: st.spmm(graph, x, v), reference, [x, values])


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("score", SCORES)
@pytest.mark.parametrize(("count", "depth", "width"), [(12, 3, 5), (3000, 8, 64)])
def test_attention(dtype, score, count, depth, width):
    index = edges(count)
    inputs = attention_inputs(score, 3, depth, width, dtype)
    compare(lambda *x: attention(index, score, *x), lambda *x: attended(index, score, *x), inputs)


def test_attention_with_wide_heads_and_huge_scores():
    index = edges()
    for inputs in (
        attention_inputs("dot", 2, 300, 2),
        [40 * x for x in attention_inputs("dot", 2, 4, 2)],
    ):
        torch.testing.assert_close(
            attention(index, "dot", *inputs), attended(index, "dot", *inputs)
        )


def test_dropout_keeps_the_mean_and_its_gradient_drops_the_same_edges():
    index, (q, k, v) = edges(20_000), attention_inputs("gat", 2, 1, 3)
    out = attention(index, "gat", q, k, v, dropout=0.5)
    whole = attention(index, "gat", q, k, v)
    assert not torch.equal(out, whole)
    torch.testing.assert_close(out, whole, rtol=0, atol=0.1)
    torch.testing.assert_close((torch.autograd.grad(out.sum(), v)[0] * v).sum(), out.sum())


def functions():
    index = edges()
    graph, count = st.Graph(index, (SOURCES, TARGETS)), index.shape[1]
    found = {
        reduce: (
            lambda x, v, reduce=reduce: st.spmm(graph, x, v, reduce=reduce),
            [features(SOURCES, 2, 2), features(count, 2)],
        )
        for reduce in ("sum", "mean", "max")
    }
    found["one head"] = lambda x, v: st.spmm(graph, x, v), [features(SOURCES, 2), features(count)]
    found["dots"] = (
        lambda a, b: st.edge_dot(graph, a, b),
        [features(TARGETS, 2), features(SOURCES, 2)],
    )
    found["softmax"] = lambda scores: st.edge_softmax(graph, scores), [features(count, 2)]
    for score in SCORES:
        found[score] = (
            lambda q, k, v, vector=None, score=score: st.attention(
                graph, q, k, v, score=score, vector=vector
            ),
            attention_inputs(score, 2, 2, 2),
        )
    return found


NAMES = ["sum", "mean", "max", "one head", "dots", "softmax", *SCORES]


@pytest.mark.parametrize("name", NAMES)
def test_derivatives_of_both_orders_and_modes(name):
    function, inputs = functions()[name]
    options = {"fast_mode": True, "nondet_tol": 1e-12}
    assert torch.autograd.gradcheck(function, inputs, check_forward_ad=True, **options)
    assert torch.autograd.gradgradcheck(function, inputs, check_fwd_over_rev=True, **options)


@pytest.mark.parametrize("name", NAMES)
def test_torch_func_and_compile(name):
    function, (first, *rest) = functions()[name]
    batch = torch.randn(3, *first.shape, dtype=first.dtype)

    def loss(x):
        return function(x, *rest).square().sum()

    expected = [torch.autograd.grad(loss(x), x)[0] for x in batch.clone().requires_grad_()]
    torch.testing.assert_close(torch.func.vmap(torch.func.grad(loss))(batch), torch.stack(expected))
    torch.compiler.reset()
    x = batch[0].requires_grad_()
    compiled = torch.compile(loss, fullgraph=True, backend="aot_eager")
    torch.testing.assert_close(torch.autograd.grad(compiled(x), x)[0], expected[0])


def test_opcheck():
    index, ops = edges(), torch.ops.spargo
    graph, count, no_gate = (index, TARGETS, SOURCES), index.shape[1], (None,) * 3
    x, y, values = features(SOURCES, 2, 3), features(TARGETS, 2, 3), features(count, 2)
    weight = features(4, 8)
    for op, arguments in [
        (ops.spmm, (*graph, values, x, False, False, *no_gate)),
        (ops.spmm, (*graph, None, y, True, False, *no_gate)),
        (ops.sddmm, (*graph, y, x, True, *no_gate)),
        (ops.extreme, (*graph, values, x, True)),
        (ops.attention, (index, y, x, features(SOURCES, 2, 4), features(1, 2, 3), None, 0.2, True)),
        (ops.linear24, (features(3, 8), weight, (torch.arange(8) % 2 == 0).expand(4, 8).clone())),
    ]:
        assert set(torch.library.opcheck(op.default, arguments).values()) == {"SUCCESS"}


class Model(torch.nn.Module):
    def __init__(self, matrix):
        super().__init__()
        self.matrix, self.mix = matrix, torch.nn.Linear(4, 4)

    def forward(self, x):
        for _ in range(2):
            x = st.spmm(self.matrix, self.mix(x)).relu()
        return x


@pytest.mark.parametrize("holder", ["graph", "tensor"])
def test_a_model_is_exported_traced_and_compiled(rng, holder, device):
    place = device if device.startswith("cuda") else "cpu"
    torch.compiler.reset()
    for _ in range(2):
        matrix = spargo.asarray(sparse(rng, (7, 7), "f4"), place)
        model = Model(st.Graph(edges(), 7) if holder == "graph" else matrix)
        example, x = torch.randn(7, 4), torch.randn(7, 4)
        with torch.no_grad():
            for other in [
                torch.export.export(model, (example,)).module(),
                torch.jit.trace(model, example),
                torch.fx.experimental.proxy_tensor.make_fx(model)(example),
                torch.compile(model, fullgraph=True, backend="aot_eager"),
            ]:
                torch.testing.assert_close(other(x), model(x))
        with torch.autocast(x.device.type, torch.bfloat16):
            narrow = model(x)
        assert narrow.dtype == torch.bfloat16
        torch.testing.assert_close(narrow.float(), model(x), rtol=0.05, atol=0.5)


def test_a_model_is_saved_moved_and_wrapped_in_ddp():
    model, x, file = Model(st.Graph(edges(), 7)), torch.randn(7, 4), io.BytesIO()
    torch.save(model.state_dict(), file)
    other = Model(st.Graph(edges(3), 7))
    other(x)
    other.load_state_dict(torch.load(io.BytesIO(file.getvalue())))
    torch.testing.assert_close(other(x), model(x))
    torch.testing.assert_close(
        copy.deepcopy(model).to("cpu", torch.float64)(x.cpu().double()).float(), model(x).cpu()
    )

    torch.distributed.init_process_group(
        "gloo", store=torch.distributed.HashStore(), rank=0, world_size=1
    )
    try:
        torch.nn.parallel.DistributedDataParallel(other)(x).sum().backward()
    finally:
        torch.distributed.destroy_process_group()
    torch.testing.assert_close(
        other.mix.weight.grad, torch.autograd.grad(model(x).sum(), model.mix.weight)[0]
    )


def test_spargos_own_functions_refuse_to_drop_a_derivative(rng):
    a, x = spargo.asarray(sparse(rng)), features(8)
    with pytest.raises(TypeError, match=r"spargo\.torch\.spmm.*detach\(\)"):
        a @ x
    forward = torch.autograd.forward_ad
    with forward.dual_level(), pytest.raises(TypeError, match="would drop"):
        spargo.negative(forward.make_dual(x.detach(), torch.ones_like(x)))
    with torch.no_grad():
        assert (a @ x).shape == (12,)


def test_refuses_edges_outside_the_graph():
    graph = st.Graph(torch.tensor([[0, 5], [1, 1]]), 3)
    with pytest.raises(IndexError, match="index 5 is out of range"):
        st.spmm(graph, torch.ones(3, 2), reduce="max")


@pytest.mark.parametrize("refresh", [False, True])
def test_linear24_trains_and_sees_every_write(refresh):
    layer, x = st.Linear24(torch.nn.Linear(8, 4), refresh=refresh), torch.randn(5, 8)

    def check():
        with torch.no_grad():
            used = layer(torch.eye(8)).T - layer.bias[:, None]
        assert ((used.abs() > 1e-6).reshape(-1, 4).sum(1) <= 2).all()
        torch.testing.assert_close(used, layer.weight.detach() * (used.abs() > 1e-6))
        return used

    optimizer, before = torch.optim.Adam(layer.parameters(), lr=0.1, fused=True), check()
    layer(x).square().sum().backward()
    assert (layer.weight.grad != 0).sum() == (32 if refresh else 16)
    optimizer.step()
    assert not torch.allclose(check(), before)
    layer.weight.data.mul_(2)
    check()
    torch.nn.init.zeros_(layer.weight)
    assert not check().any()


def test_linear24_takes_a_dense_checkpoint_and_converts_a_model():
    dense = torch.nn.Sequential(torch.nn.Linear(8, 6), torch.nn.Linear(6, 4), torch.nn.Linear(4, 4))
    converted = st.convert_to_2to4(copy.deepcopy(dense), lambda name, _: name != "2")
    assert [type(layer).__name__ for layer in converted] == ["Linear24", "Linear", "Linear"]
    other, x = st.Linear24(torch.nn.Linear(8, 6)), torch.randn(3, 8)
    other.load_state_dict(dense[0].state_dict())
    torch.testing.assert_close(other(x), converted[0](x))


def test_linear24_runs_large_products_on_sparse_tensor_cores(gpu):
    layer = st.Linear24(torch.nn.Linear(2048, 2048, dtype=torch.float16))
    x = torch.randn(8192, 2048, dtype=torch.float16)
    with torch.no_grad():
        for _ in range(2):
            before = spargo.stats().launches
            expected = torch.nn.functional.linear(
                x.float(), layer.weight.float(), layer.bias.float()
            )
            torch.testing.assert_close(layer(x).float(), expected, rtol=2e-3, atol=2e-3)
            assert spargo.stats().launches > before
            layer.weight.neg_()


def test_takes_the_zeros_that_autograd_does_not_store(device):
    matrix = spargo.asarray(3 * sp.eye_array(2, format="csr"))
    x = torch.ones(2, 2, dtype=torch.float64, requires_grad=True)
    (first,) = torch.autograd.grad(st.spmm(matrix, x).abs().sum(), x, create_graph=True)
    (first * x).sum().backward()
    assert (x.grad == 3).all()
