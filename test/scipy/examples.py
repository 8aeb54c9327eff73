"""Compares the programs in examples/ with SciPy, on generated matrices and on those in a folder."""

import harness  # isort: skip

from functools import partial

import numpy as np
import scipy.io
import scipy.sparse as sp
from harness import expect_close
from scipy.sparse import csgraph

EXAMPLES = harness.ROOT / "examples"


def run(spargo, name, *arguments, results="d"):
    return spargo.run(EXAMPLES / f"{name}.mlir", arguments, results)


def uniform(*shape):
    return np.random.default_rng(shape).uniform(-1, 1, shape).astype(np.float32)


def ones_of(matrix):
    return sp.csr_array((np.ones(matrix.nnz), matrix.indices, matrix.indptr), shape=matrix.shape)


def without_outliers(matrix):
    """Keeps the signs, and brings the magnitudes within what f32 sums can resolve."""
    tamed = matrix.copy()
    tamed.data = np.copysign(np.clip(abs(tamed.data), 0.25, 2), tamed.data)
    return tamed


def scale_rows(matrix, sums):
    return sp.diags_array(np.divide(1, sums, out=np.zeros_like(sums), where=sums != 0)) @ matrix


def conjugate_gradients(graph, spargo):
    system = sp.csr_array(
        csgraph.laplacian(ones_of(graph + graph.T)) + sp.eye_array(graph.shape[0])
    )
    b = uniform(graph.shape[0]).astype(float)
    x, steps = run(spargo, "conjugate_gradients", system, b, 1e-10, 5000, results="dd").results
    assert 0 < steps < 5000
    assert np.linalg.norm(system @ x - b) <= 2e-10 * np.linalg.norm(b)


def pagerank(graph, spargo):
    steps = scale_rows(abs(graph), abs(graph).sum(1)).T
    ranks = np.full(graph.shape[0], 1 / graph.shape[0])
    for _ in range(20):
        ranks = 0.85 * (steps @ ranks)
        ranks += (1 - ranks.sum()) / len(ranks)
    expect_close(run(spargo, "pagerank", graph, 0.85, 20).results[0], ranks, ulps=4096)


def bfs(graph, spargo):
    depths = csgraph.shortest_path(ones_of(graph), unweighted=True, indices=3)
    expect_close(run(spargo, "bfs", graph, 3).results[0], np.where(np.isinf(depths), -1, depths))


def shortest_paths(graph, spargo):
    distances = csgraph.dijkstra(abs(graph), indices=3)
    expect_close(run(spargo, "shortest_paths", graph, 3).results[0], distances)


def gcn(graph, spargo):
    graph = without_outliers(graph)
    x, w1, w2 = uniform(graph.shape[0], 20), uniform(20, 16), uniform(16, 7)
    mix = scale_rows(graph, abs(graph).sum(1))
    logits = mix @ (np.maximum(mix @ (x @ w1.astype(float)), 0) @ w2)
    expect_close(run(spargo, "gcn", graph, x, w1, w2).results[0], logits)


def graph_attention(graph, spargo):
    graph = without_outliers(graph).tocoo()
    q, k, v = (
        uniform(graph.shape[0], 12),
        uniform(graph.shape[1] + 1, 12)[1:],
        uniform(graph.shape[1], 9),
    )
    scores = graph.data * np.einsum("ek,ek->e", q[graph.row].astype(float), k[graph.col])
    powers = sp.csr_array((np.exp(scores), (graph.row, graph.col)), shape=graph.shape)
    out = run(spargo, "graph_attention", graph, q, k, v).results[0]
    expect_close(out, scale_rows(powers, powers.sum(1)) @ v)


def triangles(graph, spargo):
    undirected = ones_of(sp.csr_array(ones_of(graph) + ones_of(graph).T))
    lower = sp.csr_array(sp.tril(undirected, -1))
    expect_close(run(spargo, "triangles", undirected).results[0], ((lower @ lower) * lower).sum())


def galerkin(graph, spargo):
    fine = np.arange(graph.shape[0])
    prolongation = sp.csr_array((uniform(len(fine)).astype(float), (fine, fine // 3)))
    coarse = run(spargo, "galerkin", graph, prolongation, results="s").results[0]
    expected = prolongation.T @ graph @ prolongation
    assert abs(coarse - expected).max() <= 1e-13 * abs(expected).max()


def laplacian(side):
    line = sp.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(side, side))
    return sp.csr_array(sp.kronsum(line, line))


def per_step(spargo, name, *arguments, results):
    """What each step from the tenth to the thousandth adds to the statistics."""
    few, many = (
        run(spargo, name, *arguments, steps, results=results).stats for steps in (10, 1000)
    )
    added = {key: (many[key] - few[key]) / 990 for key in few if key != "device"}
    return {**added, "on_gpu": few["device"].startswith("cuda")}


def conjugate_gradients_stays_on_the_device(spargo):
    step = per_step(spargo, "conjugate_gradients", laplacian(150), "random", 0, results="dd")
    assert step["upload_bytes"] == 0, step
    assert step["launches"] < 0.1 if step["on_gpu"] else 1 <= step["launches"] <= 4, step
    assert step["downloads"] <= 1 and step["download_bytes"] <= 8, step
    assert step["peak_device_bytes"] == 0, step


def pagerank_stays_on_the_device(spargo):
    step = per_step(spargo, "pagerank", laplacian(30), 0.85, results="d")
    assert step["upload_bytes"] == step["downloads"] == step["peak_device_bytes"] == 0, step


def everything_is_placed_on_the_device(spargo):
    for path in [*EXAMPLES.glob("*.mlir"), *(harness.ROOT / "test/programs").glob("*.mlir")]:
        assert all(op["place"] == "device" for op in spargo.explain(path)), path.name


def collect(options):
    random = np.random.default_rng(4)
    graphs = {"random": sp.random_array((700, 700), density=0.006, rng=random, format="csr")}
    for path in harness.real_matrices(options):
        rows, columns, *_ = scipy.io.mminfo(path)
        if rows == columns:
            graphs[path.name] = sp.csr_array(scipy.io.mmread(path), dtype=float)
            graphs[path.name].eliminate_zeros()

    examples = [conjugate_gradients, pagerank, bfs, shortest_paths]
    examples += [gcn, graph_attention, triangles, galerkin]
    checks = [
        (f"{e.__name__} on {name}", partial(e, graph))
        for name, graph in graphs.items()
        for e in examples
    ]
    properties = [conjugate_gradients_stays_on_the_device, pagerank_stays_on_the_device]
    return checks + [(p.__name__, p) for p in [*properties, everything_is_placed_on_the_device]]


if __name__ == "__main__":
    harness.main(__doc__, collect)
