"""Runs the examples of the README and the manual, page by page, in a folder like the checkout."""

import gzip
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import spargo
from samples import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
TOOLS = (Path(spargo.__file__).parent / "bin").resolve()
# These build, install or test Spargo, as CI and `make test-wheel` do, or are benchmarks.
NOT_RUN = re.compile(r"(make|cmake|ctest|pip|tar|scripts/\S+|spargo-gpu/\S+)( |$)|.*\bbench\b")


def pages_with(language):
    """Each page that has such blocks, with them."""
    pattern = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
    found = {
        page: [code for kind, code in pattern.findall(page.read_text()) if kind == language]
        for page in PAGES
    }
    pages = [
        pytest.param(blocks, id=str(page.relative_to(ROOT)))
        for page, blocks in found.items()
        if blocks
    ]
    assert pages
    return pages


@pytest.fixture(autouse=True)
def checkout(tmp_path, monkeypatch):
    for name in ("examples", "test"):
        (tmp_path / name).symlink_to(ROOT / name)
    (tmp_path / "build").symlink_to(TOOLS.parent)
    grid = (ROOT / "examples/grid.mtx").read_bytes()
    (tmp_path / "matrix.mtx.gz").write_bytes(gzip.compress(grid))
    tutorial = (ROOT / "docs/tutorials/mlir.md").read_text()
    (tmp_path / "step.mlir").write_text(re.search(r"```mlir\n(.*?)```", tutorial, re.DOTALL)[1])
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{TOOLS}{os.pathsep}{os.environ['PATH']}")


def shell(command):
    done = subprocess.run(command, shell=True, capture_output=True, text=True, check=False)
    assert done.returncode == 0, f"{command}\n{done.stderr}"
    return done.stdout


@pytest.mark.parametrize("blocks", pages_with("python"))
def test_python(blocks, device):
    names = {}
    for block in blocks:
        if "import torch" in block:
            pytest.importorskip("torch")
        exec(block.replace('device="cuda"', f"device={device!r}"), names)


@pytest.mark.parametrize("blocks", pages_with("sh"))
def test_commands(blocks):
    lines = "".join(blocks).replace("\\\n", "").splitlines()
    commands = [line for line in lines if not NOT_RUN.match(line)]
    if not commands:
        pytest.skip("the page only builds, tests or benchmarks")
    if commands[0].startswith("mlir-") and not shutil.which(commands[0].split()[0]):
        pytest.skip("needs MLIR's tools")
    for command in commands:
        shell(command)


@pytest.mark.parametrize("blocks", pages_with("console"))
def test_sessions(blocks):
    for block in blocks:
        command, output = block.removeprefix("$ ").split("\n", 1)
        assert shell(command) == output


@pytest.mark.parametrize("blocks", pages_with("cpp"))
def test_cpp(blocks):
    shell("spargo compile step.mlir -o libk.so")
    for block in blocks:
        Path("main.cpp").write_text(block)
        libraries = "-L. -lk -Lbuild/lib -lspargo_runtime -Wl,-rpath,'$ORIGIN:$ORIGIN/build/lib'"
        shell(f"c++ -std=c++17 -Wall -Werror -I{ROOT}/include main.cpp {libraries} && ./a.out")


@pytest.mark.parametrize("blocks", pages_with("mlir"))
def test_ops(blocks):
    """A page has whole functions, or else ops on these values."""
    header = """
    #csr = #sparse_tensor.encoding<{map = (i, j) -> (i : dense, j : compressed)}>
    !csr = tensor<?x?xf32, #csr>
    !dense = tensor<?x?xf16>
    !indices = tensor<?xi32>"""
    products = "%a: !csr, %b: !csr, %c0: !csr, %w: !dense, %x: !dense, %y0: !dense, %scale: f16"
    triplets = (
        "%values: tensor<?xf64>, %rows: !indices, %columns: !indices, %free: !indices, %n: index"
    )
    (block,) = blocks
    if "func.func" in block:
        text, kinds = block, ["spmv"]
    elif "from_entries" in block:
        result = "tensor<?x?xf64, #csr>"
        text = f"{header} func.func @f({triplets}) -> {result} {{\n{block} return %a : {result} }}"
        kinds = ["structure"] * 2
    else:
        text = (
            f"{header} func.func @f({products}) -> (!csr, !dense) "
            f"{{ {block} return %c, %y : !csr, !dense }}"
        )
        kinds = ["spgemm", "spmm24"]
    assert [row.kind for row in spargo.compile(text).explain()] == kinds
