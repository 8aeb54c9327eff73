"""Trains a GCN and a GAT on a citation graph, with PyG's layers and with Spargo's.

    python examples/citations.py cora.mtx cora_features.mtx

The second file has a row of words for each paper. The task needs no labels: from a paper's other
words and its citations, predict which of the commonest words it has.
"""

import argparse
import time
from types import ModuleType

import spargo
import spargo.pyg
import torch
import torch_geometric.nn


class Network(torch.nn.Module):
    def __init__(self, layers: ModuleType, kind: str, features: int, targets: int) -> None:
        super().__init__()
        if kind == "GCN":
            self.first, self.second = layers.GCNConv(features, 64), layers.GCNConv(64, targets)
        else:
            self.first = layers.GATConv(features, 8, heads=8)
            self.second = layers.GATConv(64, targets)

    def forward(self, x: torch.Tensor, edge_index: torch.Tensor) -> torch.Tensor:
        logits: torch.Tensor = self.second(self.first(x, edge_index).relu(), edge_index)
        return logits


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("graph")
    parser.add_argument("words")
    parser.add_argument("--steps", type=int, default=100)
    options = parser.parse_args()
    device = "cuda" if torch.cuda.is_available() else "cpu"

    edges = spargo.read(options.graph, "cpu").to_scipy().tocoo()
    edge_index = (
        torch.stack([torch.from_numpy(edges.col), torch.from_numpy(edges.row)]).long().to(device)
    )
    words = torch.from_numpy(spargo.read(options.words, "cpu").numpy() != 0).float().to(device)
    order = words.sum(0).argsort(descending=True, stable=True)
    hidden = max(1, min(16, len(order) // 4))
    targets, x = words[:, order[:hidden]], words[:, order[hidden:]]

    for kind in "GCN", "GAT":
        for layers in torch_geometric.nn, spargo.pyg:
            torch.manual_seed(0)
            model = Network(layers, kind, x.shape[1], hidden).to(device)
            optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
            start = time.perf_counter()
            for _ in range(options.steps):
                optimizer.zero_grad()
                loss = torch.nn.functional.binary_cross_entropy_with_logits(
                    model(x, edge_index), targets
                )
                loss.backward()
                optimizer.step()
            print(
                f"{kind} {layers.__name__:18} loss {loss.item():.5f} in "
                f"{time.perf_counter() - start:.1f} s"
            )


if __name__ == "__main__":
    main()
