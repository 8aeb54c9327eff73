"""Trains a small classifier, prunes its layers to 2:4, and fine-tunes it.

python examples/two_of_four.py
"""

import spargo.torch
import torch

device = "cuda" if torch.cuda.is_available() else "cpu"
torch.manual_seed(0)
# Ten classes, each of which is eight clouds of points.
centres = torch.randn(80, 32, device=device)


def sample(count: int) -> tuple[torch.Tensor, torch.Tensor]:
    clouds = torch.randint(len(centres), (count,), device=device)
    return centres[clouds] + torch.randn(count, 32, device=device), clouds % 10


def train(model: torch.nn.Module, steps: int) -> None:
    optimizer = torch.optim.Adam(model.parameters(), lr=3e-3)
    for _ in range(steps):
        x, labels = sample(256)
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(model(x), labels).backward()
        optimizer.step()


@torch.no_grad()
def report(name: str, model: torch.nn.Module) -> None:
    print(f"{name:10} {(model(test_x).argmax(1) == test_labels).float().mean():.3f}")


test_x, test_labels = sample(10_000)
layers = [torch.nn.Linear(32, 128), torch.nn.ReLU(), torch.nn.Linear(128, 128), torch.nn.ReLU()]
model = torch.nn.Sequential(*layers, torch.nn.Linear(128, 10)).to(device)
train(model, 600)
report("dense", model)
spargo.torch.convert_to_2to4(model)
report("pruned", model)
train(model, 600)
report("fine-tuned", model)
