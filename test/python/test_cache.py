"""The cache of machine code on disk. A new process is played by emptying the one in memory."""

import os
import subprocess
import sys

import numpy as np
import pytest
import spargo
from samples import expect
from spargo._core.source import compiled

TEXT = """
func.func @twice(%x: f64) -> f64 { %y = arith.addf %x, %x : f64  return %y : f64 }
func.func @square(%x: f64) -> f64 { %y = arith.mulf %x, %x : f64  return %y : f64 }"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("SPARGO_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


def run_afresh(entry="twice", text=TEXT):
    compiled.cache_clear()
    return float(spargo.compile(text, entry)(3.0))


def entries(folder):
    return {path: path.stat().st_ino for path in folder.glob("llvmcache-*")}


def test_a_second_process_compiles_nothing(folder):
    assert run_afresh() == 6
    first = entries(folder)
    assert run_afresh() == 6
    assert len(first) == 1
    assert entries(folder) == first
    assert folder.stat().st_mode & 0o077 == 0


def test_each_text_and_entry_has_its_own_code(folder):
    assert [run_afresh(), run_afresh("square"), run_afresh(text=TEXT.replace("addf", "subf"))] == [
        6,
        9,
        0,
    ]
    assert len(entries(folder)) == 3


def test_sizes_and_numbers_share_code(folder):
    def function(x, k):
        return (x.reshape(-1, x.size // 10) * k + k).mean(axis=0) ** (k + 3)

    for size, k in [(2, 1), (3, 0), (5, 0.25), (4, -2)]:
        x = np.ones(10 * size)
        expect(spargo.jit(function)(x, k), function(x, k), ulps=4)
    assert len(entries(folder)) == 1


@pytest.mark.parametrize("damage", ["empty", "cut", "flipped", "another program's"])
def test_a_damaged_entry_is_rebuilt(folder, damage):
    run_afresh()
    (path,) = entries(folder)
    whole = path.read_bytes()
    run_afresh("square")
    (other,) = set(entries(folder)) - {path}
    flipped = whole[:200] + bytes([whole[200] ^ 1]) + whole[201:]
    forms = {"empty": b"", "cut": whole[:-9], "flipped": flipped}
    path.write_bytes(forms.get(damage, other.read_bytes()))
    assert run_afresh() == 6
    assert path.read_bytes() == whole


def test_works_without_a_folder(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.chdir(tmp_path)
    for setting in ("", "file/cache"):
        monkeypatch.setenv("SPARGO_CACHE_DIR", setting)
        assert run_afresh() == 6
    assert os.listdir(tmp_path) == ["file"]


def test_processes_fill_it_at_once(folder):
    script = (
        f"import spargo; assert float(spargo.compile({TEXT!r}, 'twice', device='cpu')(3.0)) == 6"
    )
    processes = [subprocess.Popen([sys.executable, "-c", script]) for _ in range(3)]
    assert [process.wait() for process in processes] == [0, 0, 0]
    assert len(entries(folder)) == 1
