"""spargo.pyg's layers beside PyG's, and the examples that train networks."""

import copy
import re
import runpy
import sys

import pytest
import scipy.io
import scipy.sparse as sp
from samples import ROOT

torch = pytest.importorskip("torch")
theirs = pytest.importorskip("torch_geometric.nn")
ours = pytest.importorskip("spargo.pyg")
pytestmark = pytest.mark.usefixtures("torch_on_the_device")

NODES, SOURCES = 30, 41
LAYERS = [
    ("GCNConv", {}),
    ("GCNConv", {"improved": True, "cached": True}),
    ("GCNConv", {"add_self_loops": False, "normalize": False}),
    *[("SAGEConv", {"aggr": aggr}) for aggr in ("mean", "max", "min", "sum", "median")],
    ("SAGEConv", {"project": True, "normalize": True, "flow": "target_to_source"}),
    ("GINConv", {"train_eps": True}),
    ("GATConv", {"heads": 3}),
    ("GATConv", {"flow": "target_to_source"}),
    ("GATv2Conv", {"flow": "target_to_source"}),
    ("GATConv", {"heads": 2, "concat": False, "add_self_loops": False, "residual": True}),
    ("GATv2Conv", {"heads": 3, "negative_slope": 0.05}),
    ("GATv2Conv", {"share_weights": True, "add_self_loops": False}),
    ("TransformerConv", {"heads": 2, "beta": True}),
    ("TransformerConv", {"heads": 4, "concat": False, "root_weight": False}),
]
ATTENDING = ["GATConv", "GATv2Conv", "TransformerConv"]


def edges(sources=NODES, targets=NODES):
    """Unsorted, with repeats, self loops, isolated nodes and one long row."""
    some = torch.stack([torch.randint(sources - 2, (90,)), torch.randint(targets - 3, (90,))])
    hub = torch.stack([torch.randint(sources - 2, (600,)), torch.full((600,), 4)])
    every = torch.cat([some, some[:, :7], torch.arange(5).expand(2, 5), hub], 1)
    return every[:, torch.randperm(every.shape[1])]


def pair(name, inputs=6, **options):
    def make(layers):
        first = [torch.nn.Linear(inputs, 5)] if name == "GINConv" else [inputs, 5]
        return getattr(layers, name)(*first, **options).double()

    reference, layer = make(theirs), make(ours)
    layer.load_state_dict(reference.state_dict())
    return reference, layer


def features(*shape):
    return torch.randn(*shape, dtype=torch.float64, requires_grad=True)


def compare(reference, layer, *arguments, **options):
    given = [x for one in arguments for x in (one if isinstance(one, tuple) else [one])]
    inputs = [x for x in given if x is not None and x.requires_grad]
    expected, actual = reference(*arguments, **options), layer(*arguments, **options)
    torch.testing.assert_close(actual, expected, rtol=1e-10, atol=1e-10)
    expected, actual = (y[0] if isinstance(y, tuple) else y for y in (expected, actual))
    weights = torch.randn_like(expected)
    wanted, found = (
        torch.autograd.grad(y, [*inputs, *module.parameters()], weights, materialize_grads=True)
        for y, module in [(expected, reference), (actual, layer)]
    )
    torch.testing.assert_close(found, wanted, rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize(("name", "options"), LAYERS)
def test_a_layer_gives_what_pygs_does(name, options):
    layers, graph = pair(name, **options), edges()
    for _ in range(2):
        compare(*layers, features(NODES, 6), graph)


@pytest.mark.parametrize("name", ["SAGEConv", *ATTENDING])
def test_bipartite_graphs(name):
    x = features(SOURCES, 6), features(NODES, 4)
    compare(*pair(name, (6, 4)), x, edges(SOURCES, NODES))


@pytest.mark.parametrize("name", ["GCNConv", "SAGEConv", "GINConv", *ATTENDING])
def test_edges_that_change_or_are_missing(name):
    layers, x, graph = pair(name), features(NODES, 6), edges()
    compare(*layers, x, graph)
    graph.data[0, :20] = 7  # PyTorch does not count this write.
    compare(*layers, x, graph)
    compare(*layers, x, graph[:, :0])


def test_weights_of_edges_and_batches_of_features():
    graph = edges()
    weights = torch.rand(graph.shape[1], dtype=torch.float64, requires_grad=True)
    compare(*pair("GCNConv"), features(NODES, 6), graph, weights)
    compare(*pair("GCNConv"), features(3, NODES, 6), graph)


@pytest.mark.parametrize("name", ATTENDING)
def test_options_without_a_fast_path(name):
    graph, x = edges(), features(NODES, 6)
    compare(*pair(name, heads=2), x, graph, return_attention_weights=True)
    compare(*pair(name, heads=2, edge_dim=3), x, graph, features(graph.shape[1], 3))


@pytest.mark.parametrize("name", ["GCNConv", "SAGEConv", "GINConv", *ATTENDING])
def test_keeps_no_tensor_of_edges_times_features(name):
    graph, sizes = edges(), []
    layer = pair(name, **({"heads": 2, "dropout": 0.3} if name in ATTENDING else {}))[1]
    with torch.autograd.graph.saved_tensors_hooks(
        lambda x: sizes.append(x.untyped_storage().nbytes() // x.element_size()) or x, lambda x: x
    ):
        layer(features(NODES, 6), graph)
    assert max(sizes) <= 2 * (graph.shape[1] + NODES)


def test_a_subclass_keeps_its_own_messages():
    def doubling(layers):
        class Doubling(layers.SAGEConv):
            def message(self, x_j):
                return 2 * x_j

        return Doubling(6, 5).double()

    reference, layer = doubling(theirs), doubling(ours)
    layer.load_state_dict(reference.state_dict())
    compare(reference, layer, features(NODES, 6), edges())


@pytest.mark.parametrize("name", ["GCNConv", "SAGEConv", "GATConv"])
def test_is_copied_and_compiled_whole(name):
    reference, layer = pair(name)
    compiled = torch.compile(copy.deepcopy(layer), fullgraph=True, backend="aot_eager")
    compare(reference, compiled, features(NODES, 6), edges())


def run_example(name, arguments, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
    with torch.device("cpu"):
        runpy.run_path(str(ROOT / "examples" / name), run_name="__main__")
    return [float(number) for number in re.findall(r" (\d\.\d{3,})", capsys.readouterr().out)]


def test_the_citation_example_reaches_pygs_loss(rng, tmp_path, monkeypatch, capsys):
    files = tmp_path / "graph.mtx", tmp_path / "words.mtx"
    scipy.io.mmwrite(files[0], sp.random_array((200, 200), density=0.02, rng=rng))
    scipy.io.mmwrite(files[1], sp.random_array((200, 60), density=0.1, rng=rng))
    losses = run_example("citations.py", [*files, "--steps", 30], monkeypatch, capsys)
    assert len(losses) == 4 and max(losses) < 0.5
    assert losses[1::2] == pytest.approx(losses[::2], rel=1e-3)


def test_the_2to4_example_recovers_its_accuracy(monkeypatch, capsys):
    dense, pruned, tuned = run_example("two_of_four.py", [], monkeypatch, capsys)
    assert pruned < tuned and tuned > dense - 0.01 > 0.8
