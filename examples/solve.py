"""Solves A x = b for a matrix in a file, and plots the residual after each step.

python examples/solve.py matrix.mtx.gz --method cg --preconditioner ic0 --plot residual.png
"""

import argparse
import sys

import numpy as np
import spargo
from spargo.sparse import linalg

METHODS = ["cg", "bicgstab", "gmres", "minres"]
PRECONDITIONERS = ["none", "jacobi", "gauss_seidel", "ilu0", "ic0", "amg", "spilu", "splu"]


def solve(options: argparse.Namespace) -> tuple[spargo.Tensor, int, list[float]]:
    """Returns x, SciPy's `info`, and the true relative residuals. GMRES has one a restart."""
    A = spargo.read(options.matrix)
    b = spargo.read(options.rhs, format="dense") if options.rhs else A @ spargo.ones(A.shape[1])
    b = b.reshape(-1)
    M = None if options.preconditioner == "none" else getattr(linalg, options.preconditioner)(A)
    residuals, size = [1.0], float(spargo.linalg.norm(b))

    def watch(x: spargo.Tensor) -> None:
        residuals.append(float(spargo.linalg.norm(b - A @ x)) / size)

    more = {"callback_type": "x"} if options.method == "gmres" else {}
    method = getattr(linalg, options.method)
    x, info = method(A, b, rtol=options.rtol, maxiter=options.maxiter, M=M, callback=watch, **more)
    if size > 0 and len(residuals) == 1:
        watch(x)
    return x, info, residuals if size > 0 else [0.0]


def plot(residuals: list[float], options: argparse.Namespace) -> None:
    from matplotlib.figure import Figure

    figure = Figure(layout="constrained")
    axes = figure.subplots()
    axes.semilogy(residuals)
    axes.set(xlabel="restart" if options.method == "gmres" else "step", ylabel="|b - A x| / |b|")
    title = f"{options.matrix}: {options.method}, preconditioner {options.preconditioner}"
    axes.set_title(title, parse_math=False)
    figure.savefig(options.plot)


def draw(residuals: list[float]) -> None:
    """Without Matplotlib: a bar for some of the steps, three characters to each digit gained."""
    for step in np.unique(np.linspace(0, len(residuals) - 1, 20).round().astype(int)):
        length = np.nan_to_num(3 * (17 + np.log10(max(residuals[step], 1e-17))))
        print(f"{step:7} {residuals[step]:9.2e} {'#' * int(min(length, 60))}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Solves A x = b, and plots the residual.")
    parser.add_argument("matrix", help="a file that spargo.read takes")
    parser.add_argument("--rhs", help="a file with b (default: A times ones)")
    parser.add_argument("--method", choices=METHODS, default="gmres")
    parser.add_argument("--preconditioner", choices=PRECONDITIONERS, default="none")
    parser.add_argument("--rtol", type=float, default=1e-8)
    parser.add_argument("--maxiter", type=int)
    parser.add_argument("--plot", help="a picture to write, with Matplotlib (default: plain text)")
    parser.add_argument("-o", "--output", help="a file for x")
    options = parser.parse_args()
    try:
        x, info, residuals = solve(options)
        if options.output:
            spargo.write(options.output, x)
        plot(residuals, options) if options.plot else draw(residuals)
    except (ImportError, OSError, RuntimeError, ValueError) as error:
        sys.exit(f"error: {error}")
    outcome = "converged" if info == 0 else f"did not converge (info {info})"
    print(f"{options.method} {outcome}: the relative residual is {residuals[-1]:.1e}")
    sys.exit(0 if info == 0 else 1)
