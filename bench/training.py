"""Times training through spargo.pyg beside PyG, and Linear24 beside a dense layer, on a GPU."""

import argparse
import copy
import functools
import itertools
import statistics
import time
import warnings
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any

import spargo
import spargo.pyg
import spargo.torch
import torch
import torch_geometric.nn
from torch_geometric.utils import to_torch_csr_tensor

FEATURES, CLASSES, HEADS = 128, 40, 4


def milliseconds(step: Callable[[], object], calls: int) -> float:
    """The median of five rounds, after one that is left out."""
    rounds = []
    for _ in range(6):
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(calls):
            step()
        torch.cuda.synchronize()
        rounds.append((time.perf_counter() - start) / calls * 1e3)
    return statistics.median(rounds[1:])


def random_edges(nodes: int, edges: int) -> torch.Tensor:
    """Each end is node n u^2, shuffled."""
    ends = (nodes * torch.rand(2, edges, device="cuda") ** 2).long().clamp(max=nodes - 1)
    return torch.randperm(nodes, device="cuda")[ends]


class Network(torch.nn.Module):
    def __init__(self, layers: ModuleType, kind: str) -> None:
        super().__init__()
        layer = getattr(layers, kind + "Conv")
        if kind == "GAT":
            self.first = layer(FEATURES, FEATURES // HEADS, heads=HEADS)
            self.second = layer(FEATURES, CLASSES // HEADS, heads=HEADS)
        else:
            self.first, self.second = layer(FEATURES, FEATURES), layer(FEATURES, CLASSES)

    def forward(self, x: torch.Tensor, edges: torch.Tensor) -> Any:
        return self.second(self.first(x, edges).relu(), edges)


def train(
    model: Any, x: torch.Tensor, labels: torch.Tensor, graphs: Iterator[torch.Tensor], calls: int
) -> tuple[float, float, float]:
    """A step's milliseconds, the peak of megabytes with Spargo's own, and the first loss."""
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)

    def step() -> torch.Tensor:
        optimizer.zero_grad()
        loss = torch.nn.functional.cross_entropy(model(x, next(graphs)), labels)
        loss.backward()
        optimizer.step()
        return loss

    torch.cuda.reset_peak_memory_stats()
    first = step().item()
    taken = milliseconds(step, calls)
    return taken, torch.cuda.max_memory_allocated() / 1e6, first


def compare(
    title: str,
    kind: str,
    nodes: int,
    graphs: Callable[[], Iterator[torch.Tensor]],
    calls: int,
    peers: list[str],
) -> None:
    x, labels = (
        torch.randn(nodes, FEATURES, device="cuda"),
        torch.randint(CLASSES, (nodes,), device="cuda"),
    )
    theirs, ours = Network(torch_geometric.nn, kind).cuda(), Network(spargo.pyg, kind).cuda()
    ours.load_state_dict(theirs.state_dict())
    rows = {"PyG": train(copy.deepcopy(theirs), x, labels, graphs(), calls)}
    if "compile" in peers:
        rows["PyG, compiled"] = train(
            torch.compile(copy.deepcopy(theirs)), x, labels, graphs(), calls
        )
    if "csr" in peers:
        matrix = to_torch_csr_tensor(next(graphs()).flip(0), size=(nodes, nodes))
        rows["PyG on CSR"] = train(
            copy.deepcopy(theirs), x, labels, itertools.repeat(matrix), calls
        )
        del matrix
    taken, memory, loss = train(ours, x, labels, graphs(), calls)
    # Spargo's peak is that of the whole run so far, and so at least this model's.
    rows["spargo.pyg"] = taken, memory + spargo.stats().peak_device_bytes / 1e6, loss
    if abs(loss - rows["PyG"][2]) > 1e-4 * loss:
        raise SystemExit(f"{title}: the losses differ: {loss} and {rows['PyG'][2]}")
    for name, (taken, memory, _) in rows.items():
        print(
            f"{title:14} {name:14} {taken:8.2f} ms {rows['PyG'][0] / taken:6.2f}x {memory:8.0f} MB",
            flush=True,
        )


@torch.no_grad()
def two_of_four() -> None:
    dense = torch.nn.Linear(4096, 4096, device="cuda", dtype=torch.float16)
    pruned = spargo.torch.Linear24(dense)
    dense.weight.copy_(pruned.weight)
    for batch in 1, 64, 512, 2048:
        x = torch.randn(batch, 4096, device="cuda", dtype=torch.float16)
        torch.testing.assert_close(pruned(x), dense(x), rtol=2e-3, atol=2e-3)
        theirs, ours = (
            1e3 * milliseconds(functools.partial(layer, x), 300) for layer in (dense, pruned)
        )
        print(
            f"Linear24, batch {batch:4}: {ours:6.1f} us, dense {theirs:6.1f} us, "
            f"{theirs / ours:.2f}x",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--peers", nargs="*", default=["compile", "csr"], help="other ways to run PyG"
    )
    peers = parser.parse_args().peers
    warnings.filterwarnings("ignore", "Sparse")
    torch.manual_seed(0)
    print(
        torch.cuda.get_device_name(),
        "PyTorch",
        torch.__version__,
        "PyG",
        torch_geometric.__version__,
    )
    batches = [random_edges(10_000, 50_000) for _ in range(16)]
    for kind in "SAGE", "GCN", "GAT":
        compare(
            f"{kind}, batches",
            kind,
            10_000,
            lambda: map(torch.clone, itertools.cycle(batches)),
            40,
            [],
        )
    whole = random_edges(200_000, 5_000_000)
    for kind in "GCN", "GAT":
        own = [peer for peer in peers if (peer, kind) != ("csr", "GAT")]
        compare(kind, kind, 200_000, lambda: itertools.repeat(whole), 4, own)
    two_of_four()


if __name__ == "__main__":
    main()
