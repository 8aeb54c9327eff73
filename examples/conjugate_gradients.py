"""Solves A x = 1 for a symmetric positive definite matrix, as conjugate_gradients.mlir does.

python examples/conjugate_gradients.py matrix.mtx.gz
"""

import sys
from typing import Any

import spargo


@spargo.jit
def conjugate_gradients(a: spargo.Tensor, b: spargo.Tensor, tolerance: float, limit: int) -> Any:
    def step(state: Any) -> Any:
        x, r, p, rr, count = state
        q = a @ p
        alpha = rr / (p @ q)
        x, r = x + alpha * p, r - alpha * q
        return x, r, r + (r @ r) / rr * p, r @ r, count + 1

    goal, start = tolerance**2 * (b @ b), (spargo.zeros_like(b), b, b, b @ b, 0)
    end = spargo.while_loop(lambda state: (state[3] > goal) & (state[4] < limit), step, start)
    return end[0], end[4]


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    matrix = spargo.read(sys.argv[1]).astype("float64")
    ones = spargo.ones(matrix.shape[0])
    solution, steps = conjugate_gradients(matrix, ones, 1e-8, 10_000)
    print(f"{int(steps)} steps leave a residual of {spargo.norm(matrix @ solution - ones):.1e}")
