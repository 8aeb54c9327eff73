"""Times a small SpMV, a GCN's training step and conjugate gradients from Python, beside PyTorch."""

import argparse
import json
import runpy
import statistics
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
import scipy.sparse as sp
import spargo
import spargo.torch
import torch

ROOT = Path(__file__).resolve().parent.parent
ROUNDS = 7
# Those of pubmed, and of the usual GCN for it.
FEATURES, HIDDEN, CLASSES = 500, 16, 3
Cases = dict[str, Callable[[], object]]


def microseconds(cases: Cases, calls: int, device: str) -> dict[str, float]:
    """The median time a call. The cases take turns, and each round ends with the device idle."""
    times: dict[str, list[float]] = {name: [] for name in cases}
    for _ in range(1 + ROUNDS):
        for name, case in cases.items():
            start = time.perf_counter()
            for _ in range(calls):
                case()
            if device.startswith("cuda"):
                torch.cuda.synchronize()
            times[name].append((time.perf_counter() - start) / calls * 1e6)
    return {name: round(statistics.median(rounds[1:]), 2) for name, rounds in times.items()}


def place_of(device: str) -> str:
    return device if device.startswith("cuda") else "cpu"


def grid(side: int) -> Any:
    line = sp.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(side, side))
    return sp.kronsum(line, line, format="csr")


def to_torch(matrix: Any, device: str) -> Any:
    arrays = [torch.from_numpy(a) for a in (matrix.indptr, matrix.indices, matrix.data)]
    return torch.sparse_csr_tensor(arrays[0], arrays[1], arrays[2], matrix.shape).to(
        place_of(device)
    )


def spmv(device: str) -> dict[str, float]:
    matrix = grid(128).astype(np.float32)
    host = np.random.default_rng(0).integers(-4, 5, matrix.shape[1]).astype(np.float32)
    a, x = spargo.asarray(matrix, device), spargo.asarray(host, device)
    their_a, their_x = to_torch(matrix, device), torch.from_numpy(host).to(place_of(device))
    np.testing.assert_array_equal((a @ x).numpy(), (their_a @ their_x).cpu().numpy())
    cases: Cases = {
        "torch.sparse": lambda: their_a @ their_x,
        "spargo": lambda: a @ x,
        "spargo.torch": lambda: spargo.torch.spmm(a, their_x),
    }
    return microseconds(cases, 1000, device)


def normalised(graph: Any) -> Any:
    looped = ((graph + graph.T + sp.eye_array(graph.shape[0])) != 0).astype(np.float32)
    scale = sp.diags_array(looped.sum(axis=1) ** -0.5)
    return sp.csr_array(scale @ looped @ scale, dtype=np.float32).sorted_indices()


def gcn(graph: Any, device: str) -> dict[str, float]:
    """A step is the forward pass, the loss, the backward pass and an update by SGD."""
    torch.manual_seed(0)
    place, matrix = place_of(device), normalised(graph)
    x = torch.randn(matrix.shape[0], FEATURES, device=place)
    labels = torch.randint(CLASSES, (len(x),), device=place)
    shapes = [(FEATURES, HIDDEN), (HIDDEN, CLASSES)]
    weights = [(torch.randn(s, device=place) / s[0] ** 0.5).requires_grad_() for s in shapes]
    a, csr = spargo.asarray(matrix, device), to_torch(matrix, device)
    coo = csr.to_sparse_coo().coalesce()
    products: dict[str, Callable[[Any], Any]] = {
        "torch.sparse, CSR": lambda h: csr @ h,
        "torch.sparse, COO": lambda h: torch.sparse.mm(coo, h),
        "spargo.torch": lambda h: spargo.torch.spmm(a, h),
        "spargo.torch, on PyTorch's CSR": lambda h: spargo.torch.spmm(csr, h),
    }

    def gradients(product: Callable[[Any], Any]) -> Any:
        logits = product(torch.relu(product(x @ weights[0])) @ weights[1])
        return torch.autograd.grad(torch.nn.functional.cross_entropy(logits, labels), weights)

    def step(product: Callable[[Any], Any]) -> None:
        found = gradients(product)
        with torch.no_grad():
            for weight, gradient in zip(weights, found, strict=True):
                weight.sub_(gradient, alpha=0.01)

    reference, *others = map(gradients, products.values())
    error = max(
        float((actual - expected).norm() / expected.norm())
        for other in others
        for actual, expected in zip(other, reference, strict=True)
    )
    if not error < 1e-5:
        raise SystemExit(f"the gradients differ by {error} of their norm")
    cases: Cases = {name: partial(step, product) for name, product in products.items()}
    return microseconds(cases, 30, device) | {"relative error of the gradients": error}


def conjugate_gradients(device: str) -> dict[str, float]:
    steps, a = 200, spargo.asarray(grid(512), device)
    b = spargo.ones(a.shape[0], device=device)
    example = spargo.compile(
        (ROOT / "examples/conjugate_gradients.mlir").read_text(), device=device
    )
    traced = runpy.run_path(str(ROOT / "examples/conjugate_gradients.py"))["conjugate_gradients"]
    cases: Cases = {
        "examples/conjugate_gradients.mlir": lambda: example(a, b, 0.0, steps),
        "spargo.jit": lambda: traced(a, b, 0.0, steps),
    }
    return {name: round(time / steps, 2) for name, time in microseconds(cases, 1, device).items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--graph", type=Path, help="for the GCN, such as pubmed.mtx.gz")
    parser.add_argument("-o", "--output", type=Path, help="a file for the figures, as JSON")
    options = parser.parse_args()
    warnings.filterwarnings("ignore", "Sparse")

    device = options.device
    figures = {"SpMV on a 128x128 grid, us a call": spmv(device)}
    if options.graph:
        graph = sp.csr_array(scipy.io.mmread(options.graph, spmatrix=False))
        figures[f"GCN on {options.graph.name}, us a step"] = gcn(graph, device)
    figures["Conjugate gradients on a 512x512 grid, us a step"] = conjugate_gradients(device)
    hardware = torch.cuda.get_device_name() if device.startswith("cuda") else device
    report = json.dumps({"device": hardware, "torch": torch.__version__, **figures}, indent=2)
    print(report)
    if options.output:
        options.output.write_text(report + "\n")


if __name__ == "__main__":
    main()
