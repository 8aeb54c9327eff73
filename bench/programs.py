#!/usr/bin/env python3
"""Times whole programs: conjugate gradients beside CuPy, and generated kernels beside a copy.

    bench/programs.py build/bin/spargo

It needs a GPU and CuPy; with --device cpu it times Spargo alone. Spargo's times come from rtclock
in the program, around work whose result the host then reads.
"""

import argparse
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sparse

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
ROUNDS = 6  # The first loads code and makes plans, and is left out.
CG_STEPS = 300
KERNEL_CALLS = 20

TIMED_MAIN = """
func.func private @rtclock() -> f64
func.func @main({parameters}) {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rounds = arith.constant {rounds} : index
  scf.for %round = %c0 to %rounds step %c1 {{
    %start = func.call @rtclock() : () -> f64
    {work}
    %end = func.call @rtclock() : () -> f64
    %seconds = arith.subf %end, %start : f64
    vector.print %seconds : f64
  }}
  return
}}
"""

# Each has the matrices that it reads and writes, its result's indices, and its body.
KERNELS = {
    "a x + y": (3, "i, j", "%0 = arith.mulf %a, %x : E\n%r = arith.addf %0, %y : E"),
    "tanh(y)": (2, "i, j", "%r = math.tanh %y : E"),
    "y + row": (2, "i, j", "%r = arith.addf %y, %b : E"),
    "sum": (1, "", "%r = arith.addf %y, %x : E"),
    "row sums": (1, "i", "%r = arith.addf %y, %x : E"),
    "column maxima": (1, "j", "%r = arith.maximumf %y, %x : E"),
}


class Spargo:
    def __init__(self, program: str, device: str, folder: Path) -> None:
        self.program, self.device, self.folder = program, device, folder

    def seconds(self, text: str, parameters: str, work: str, *arguments: object) -> float:
        """The median time of `work`, which must print one line."""
        path = self.folder / "timed.mlir"
        path.write_text(text + TIMED_MAIN.format(parameters=parameters, rounds=ROUNDS, work=work))
        command = [self.program, "run", str(path), *map(str, arguments), "--device", self.device]
        lines = subprocess.run(
            command, stdout=subprocess.PIPE, text=True, check=True
        ).stdout.split()
        return statistics.median(float(line) for line in lines[3::2])


def cupy_seconds(work: Callable[[], object]) -> float:
    import cupy

    times = []
    for _ in range(ROUNDS):
        start = time.perf_counter()
        work()
        cupy.cuda.Device().synchronize()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


def cupy_step(matrix: Any, b: Any) -> float:
    import cupy
    from cupyx.scipy.sparse import csr_matrix
    from cupyx.scipy.sparse.linalg import cg

    matrix, b = csr_matrix(matrix), cupy.asarray(b)
    return cupy_seconds(lambda: cg(matrix, b, rtol=0, atol=0, maxiter=CG_STEPS)) / CG_STEPS


def copy_rate() -> float:
    import cupy

    source = cupy.random.random(1 << 27)
    target = cupy.empty_like(source)

    def copy() -> None:
        for _ in range(KERNEL_CALLS):
            target.data.copy_from_device_async(source.data, source.nbytes)

    return float(2 * source.nbytes * KERNEL_CALLS / cupy_seconds(copy))


def conjugate_gradients(spargo: Spargo, side: int) -> None:
    line = sparse.diags([-1.0, 2.0, -1.0], [-1, 0, 1], shape=(side, side))
    matrix = sparse.csr_matrix(sparse.kronsum(line, line))
    b = np.random.default_rng(1).uniform(-1, 1, side * side)
    sparse.save_npz(spargo.folder / "a.npz", matrix, compressed=False)
    np.save(spargo.folder / "b.npy", b)
    work = """%x, %steps = func.call @conjugate_gradients(%a, %b, %tolerance, %limit)
        : (!sparse, !vec, f64, i32) -> (!vec, i32)
      %norm = func.call @dot(%x, %x) : (!vec, !vec) -> f64
      %whole = arith.cmpi eq, %steps, %limit : i32
      cf.assert %whole, "the solver stopped early"
      vector.print %norm : f64"""
    text = (EXAMPLES / "conjugate_gradients.mlir").read_text()
    parameters = "%a: !sparse, %b: !vec, %tolerance: f64, %limit: i32"
    files = spargo.folder / "a.npz", spargo.folder / "b.npy"
    ours = spargo.seconds(text, parameters, work, *files, 0, CG_STEPS) / CG_STEPS
    report = f"conjugate gradients, {side}^2 nodes: {ours * 1e6:.1f} us a step"
    if spargo.device != "cpu":
        theirs = cupy_step(matrix, b)
        report += f"; CuPy {theirs * 1e6:.1f} us; ratio {theirs / ours:.2f}"
    print(report, flush=True)


def kernel_rate(spargo: Spargo, name: str, element: str, side: int) -> float:
    matrices, indices, body = KERNELS[name]
    rank = len(indices.split())
    kinds = ", ".join('"parallel"' if loop in indices else '"reduction"' for loop in "ij")
    text = f"""!matrix = tensor<?x?x{element}>
      !row = tensor<?x{element}>
      !result = tensor<{"?x" * rank}{element}>"""
    work = f"""%calls = arith.constant {KERNEL_CALLS} : index
      %last = scf.for %call = %c0 to %calls step %c1 iter_args(%now = %first) -> !result {{
        %next = linalg.generic {{
            indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (j)>,
                             affine_map<(i, j) -> ({indices})>],
            iterator_types = [{kinds}]}}
            ins(%matrix, %row : !matrix, !row) outs(%now : !result) {{
        ^bb0(%x: E, %b: E, %y: E):
          {body}
          linalg.yield %r : E
        }} -> !result
        scf.yield %next : !result
      }}
      %none = arith.constant dense<0.0> : tensor<E>
      %corner = linalg.generic {{indexing_maps = [affine_map<() -> ()>], iterator_types = []}}
          outs(%none : tensor<E>) {{
      ^bb0(%unused: E):
        %element = tensor.extract %last[{", ".join(["%c0"] * rank)}] : !result
        linalg.yield %element : E
      }} -> tensor<E>
      %shown = tensor.extract %corner[] : tensor<E>
      vector.print %shown : E""".replace("E", element)
    parameters = f"%matrix: !matrix, %row: !row, %first: !result, %a: {element}"
    first = "random" if rank else 0
    seconds = spargo.seconds(text, parameters, work, f"random:{side}x{side}", "random", first, 0.5)
    return matrices * side * side * int(element[1:]) // 8 * KERNEL_CALLS / seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("spargo", help="the spargo program")
    parser.add_argument("--device", default="cuda")
    parser.add_argument(
        "--side", type=int, default=12000, help="of the generated kernels' matrices"
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        spargo = Spargo(options.spargo, options.device, Path(folder))
        for side in (256, 2048):
            conjugate_gradients(spargo, side)
        copy = copy_rate() if options.device != "cpu" else None
        for element in ("f32", "f64"):
            for name in KERNELS:
                rate = kernel_rate(spargo, name, element, options.side)
                share = f", {rate / copy:.0%} of the copy's {copy / 1e9:.0f}" if copy else ""
                print(f"{name}, {element}: {rate / 1e9:.0f} GB/s{share}", flush=True)


if __name__ == "__main__":
    main()
