"""Runs programs through `spargo run` on NumPy and SciPy values, for the checks in this folder."""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import traceback
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

SKIPPED = 77
try:
    import numpy as np
    import scipy.io
    import scipy.sparse as sp
except ImportError as error:
    print(f"skipped: {error}")
    sys.exit(SKIPPED)

ROOT = Path(__file__).resolve().parents[2]
SHARED = Path(os.environ.get("SPARGO_SHARED", ROOT.parent / "shared"))

SUFFIXES = {"d": "npy", "s": "npz", "m": "mtx"}
READERS = {".npy": np.load, ".npz": sp.load_npz, ".mtx": scipy.io.mmread}


@dataclass
class Outcome:
    results: list
    stats: dict


class Spargo:
    def __init__(self, options, environment=None):
        self.options = options
        self.environment = os.environ | (environment or {})

    def call(self, *arguments, status=0):
        command = [self.options.spargo, *map(str, arguments)]
        done = subprocess.run(
            command, capture_output=True, text=True, check=False, env=self.environment
        )
        assert done.returncode == status, f"status {done.returncode}: {done.stderr}"
        return done.stdout if status == 0 else done.stderr

    def run_command(self, folder, program, arguments):
        inputs = [save(folder / f"in{n}", value) for n, value in enumerate(arguments)]
        settings = ["--device", self.options.device, "--stats", folder / "stats.json"]
        return ["run", as_file(folder, program), *inputs, *settings]

    def run(self, program, arguments, results, options=()):
        """`program` is a path or MLIR text. `results` has a key of SUFFIXES for each."""
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            outputs = [folder / f"out{n}.{SUFFIXES[kind]}" for n, kind in enumerate(results)]
            command = [*self.run_command(folder, program, arguments), *options]
            self.call(*command, *(part for path in outputs for part in ("-o", path)))
            return Outcome([READERS[path.suffix](path) for path in outputs], stats_in(folder))

    def refuses(self, program, arguments, pattern):
        """Expects exit status 1 and a message that matches."""
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            message = self.call(*self.run_command(folder, program, arguments), status=1)
            assert re.search(pattern, message), f"'{pattern}' is not in: {message}"
            if (folder / "stats.json").exists():
                stats_in(folder)

    def assemble(self, program):
        """Compiles the GPU's kernels, with ptxas too if it is there. That needs no GPU."""
        if self.options.device != "checked":
            return
        with tempfile.TemporaryDirectory() as name:
            ptx = Path(name) / "kernels.ptx"
            self.call("compile", as_file(Path(name), program), "--emit=ptx", "-o", ptx)
            assert ".entry" in ptx.read_text()
            if shutil.which("ptxas"):
                command = ["ptxas", "-O0", "-arch=sm_80", ptx, "-o", ptx.with_suffix(".cubin")]
                assert subprocess.run(command, check=False).returncode == 0, "ptxas failed"

    def explain(self, program):
        with tempfile.TemporaryDirectory() as name:
            return json.loads(self.call("explain", as_file(Path(name), program), "--json"))["ops"]


def stats_in(folder):
    stats = json.loads((folder / "stats.json").read_text())
    assert stats["leaked_bytes"] == 0, "memory leaked"
    return stats


def as_file(folder, program):
    if isinstance(program, Path):
        return program
    (folder / "program.mlir").write_text(program)
    return folder / "program.mlir"


def save(stem, value):
    if sp.issparse(value):
        sp.save_npz(stem.with_suffix(".npz"), sp.csr_matrix(value), compressed=False)
        return stem.with_suffix(".npz")
    if isinstance(value, np.ndarray):
        np.save(stem.with_suffix(".npy"), value)
        return stem.with_suffix(".npy")
    return value


def expect_close(actual, expected, ulps=64):
    """Exact for integers. Otherwise within so many roundings of the largest expected value."""
    actual = actual.toarray() if sp.issparse(actual) else actual
    expected = expected.toarray() if sp.issparse(expected) else np.asarray(expected)
    assert actual.shape == expected.shape, f"shape {actual.shape}, expected {expected.shape}"
    if actual.dtype.kind in "biu":
        np.testing.assert_array_equal(actual, expected)
        return
    scale = np.max(np.abs(expected), where=np.isfinite(expected), initial=0)
    bound = ulps * np.finfo(actual.dtype).eps * float(scale)
    np.testing.assert_allclose(actual, expected, rtol=0, atol=bound)


def real_matrices(options):
    """The Matrix Market files in the chosen folder that are not complex."""
    files = sorted([*options.matrices.glob("*.mtx"), *options.matrices.glob("*.mtx.gz")])
    if not files:
        print(f"no files in {options.matrices}: using generated matrices alone")
    return [path for path in files if scipy.io.mminfo(path)[4] != "complex"]


def main(description, collect, add_options=lambda parser: None):
    """`collect(options)` gives pairs of a name and a function that takes a Spargo and asserts."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("spargo", help="the spargo program")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--matrices", type=Path, default=SHARED / "matrices")
    parser.add_argument("--only", default="", help="run the checks whose names contain this")
    parser.add_argument("--jobs", type=int, default=1)
    add_options(parser)
    options = parser.parse_args()

    def passes(check):
        name, function = check
        try:
            function(Spargo(options))
        except AssertionError:
            print(f"FAILED {name}\n{traceback.format_exc(limit=-2)}", flush=True)
            return False
        return True

    checks = [check for check in collect(options) if options.only in check[0]]
    with ThreadPoolExecutor(options.jobs) as pool:
        passed = sum(pool.map(passes, checks))
    print(f"{passed} passed, {len(checks) - passed} failed")
    sys.exit(0 if passed == len(checks) else 1)
