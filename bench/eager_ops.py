"""Times twenty common eager ops on resident tensors beside CuPy, and each one's very first call."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from typing import Any

import numpy as np
import spargo

ROUNDS = 7
CALLS = {10**4: 200, 10**7: 10}
"""By the number of elements: the calls of a round."""
COLUMNS = 100

OPS: dict[str, Callable[[Any, Any], Any]] = {
    "x + y": lambda xp, v: v.x + v.y,
    "2.5 * x": lambda xp, v: 2.5 * v.x,
    "x / y": lambda xp, v: v.x / v.y,
    "x ** 2": lambda xp, v: v.x**2,
    "x > y": lambda xp, v: v.x > v.y,
    "exp(x)": lambda xp, v: xp.exp(v.x),
    "maximum(x, 0)": lambda xp, v: xp.maximum(v.x, 0),
    "where(mask, x, y)": lambda xp, v: xp.where(v.mask, v.x, v.y),
    "matrix * row": lambda xp, v: v.matrix * v.row,
    "x.astype(float32)": lambda xp, v: v.x.astype(np.float32),
    "x.sum()": lambda xp, v: v.x.sum(),
    "matrix.mean(axis=0)": lambda xp, v: v.matrix.mean(axis=0),
    "x.argmax()": lambda xp, v: v.x.argmax(),
    "x @ y": lambda xp, v: v.x @ v.y,
    "linalg.norm(x)": lambda xp, v: xp.linalg.norm(v.x),
    "cumsum(x)": lambda xp, v: xp.cumsum(v.x),
    "sort(x)": lambda xp, v: xp.sort(v.x),
    "x[places]": lambda xp, v: v.x[v.places],
    "x[mask]": lambda xp, v: v.x[v.mask],
    "concatenate([x, y])": lambda xp, v: xp.concatenate([v.x, v.y]),
}


def operands(xp: Any, size: int) -> SimpleNamespace:
    rng = np.random.default_rng(0)
    x, y = rng.standard_normal((2, size))
    host = {"x": x, "y": y, "mask": x > 0, "places": rng.integers(0, size, size)}
    host |= {"matrix": x.reshape(-1, COLUMNS), "row": y[:COLUMNS]}
    return SimpleNamespace(**{name: xp.asarray(array) for name, array in host.items()})


def first_call(name: str) -> float:
    """In seconds, until the result is there."""
    values = operands(spargo, min(CALLS))
    spargo.synchronize()
    start = time.perf_counter()
    OPS[name](spargo, values)
    spargo.synchronize()
    return time.perf_counter() - start


def in_a_new_process(name: str) -> float:
    """Neither Spargo nor the driver has a cache."""
    environment = os.environ | {"SPARGO_CACHE_DIR": "", "CUDA_CACHE_DISABLE": "1"}
    command = [sys.executable, __file__, "--first-call", name]
    return round(float(subprocess.check_output(command, env=environment)), 3)


def side_by_side(peer: Any, wait_for_peer: Callable[[], None], size: int) -> dict[str, Any]:
    """The median microseconds a call. The two take turns, and a round ends with the device idle."""
    sides: list[tuple[Any, Any, Callable[[], None]]]
    sides = [(spargo, operands(spargo, size), spargo.synchronize)]
    sides.append((peer, operands(peer, size), wait_for_peer))
    rows = {}
    for name, op in OPS.items():
        ours, theirs = (op(xp, values) for xp, values, _ in sides)
        expected = theirs.get() if hasattr(theirs, "get") else theirs
        np.testing.assert_allclose(ours.numpy(), expected, rtol=1e-9, atol=1e-7, err_msg=name)
        times: list[list[float]] = [[], []]
        for _ in range(1 + ROUNDS):
            for own, (xp, values, wait) in zip(times, sides, strict=True):
                start = time.perf_counter()
                for _ in range(CALLS[size]):
                    op(xp, values)
                wait()
                own.append((time.perf_counter() - start) / CALLS[size] * 1e6)
        rows[name] = [round(statistics.median(own[1:]), 2) for own in times]
    ratio = statistics.geometric_mean(ours / theirs for ours, theirs in rows.values())
    return {f"spargo, {peer.__name__}": rows, "mean ratio": round(ratio, 3)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="*", choices=CALLS, default=list(CALLS))
    parser.add_argument("--jobs", type=int, default=1, help="first calls at once; 0 for none")
    parser.add_argument("--first-call", choices=OPS, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.first_call:
        print(first_call(options.first_call))
        return

    peer, wait = np, lambda: None
    if (device := spargo.asarray(0).device).startswith("cuda"):
        import cupy

        peer, wait = cupy, cupy.cuda.runtime.deviceSynchronize
    report: dict[str, Any] = {"device": device}
    for size in options.sizes:
        report[f"{size} elements"] = side_by_side(peer, wait, size)
    if options.jobs:
        with ThreadPoolExecutor(options.jobs) as pool:
            report["first call"] = dict(zip(OPS, pool.map(in_a_new_process, OPS), strict=True))
    print(json.dumps(report, indent=1))


if __name__ == "__main__":
    main()
