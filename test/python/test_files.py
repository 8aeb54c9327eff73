"""Files that pass between Spargo and other programs. test/unit/io has the formats' details."""

import bz2
import errno
import gzip
import io
import lzma
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
import spargo
from samples import expect, sparse


@pytest.mark.parametrize(
    ("format", "kind"),
    [
        ("csr", sp.csr_array),
        ("csr/64", sp.csr_array),
        ("csc", sp.csc_array),
        ("bsr:3x2", sp.bsr_array),
        ("coo", sp.coo_array),
        ("dcsr", sp.coo_array),
    ],
)
def test_scipy_loads_an_array_in_the_written_format(rng, tmp_path, format, kind):
    for matrix in (sparse(rng), sp.csr_array((6, 4))):
        spargo.write(tmp_path / "a.npz", spargo.asarray(matrix, format=format))
        loaded = sp.load_npz(tmp_path / "a.npz")
        assert type(loaded) is kind
        np.testing.assert_array_equal(loaded.toarray(), matrix.toarray())
        expect(spargo.read(tmp_path / "a.npz"), matrix)


@pytest.mark.parametrize(("extension", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_compression_agrees_with_pythons(rng, tmp_path, extension, module):
    path, matrix = tmp_path / f"a.mtx.{extension}", sparse(rng)
    spargo.write(path, matrix)
    text = module.decompress(path.read_bytes())
    np.testing.assert_array_equal(scipy.io.mmread(io.BytesIO(text)).toarray(), matrix.toarray())
    path.write_bytes(module.compress(text))
    expect(spargo.read(path), matrix)


def test_reads_what_it_compressed_a_thousandfold(tmp_path):
    spargo.write(tmp_path / "a.npy.zst", np.zeros(270 << 20, np.int8))
    assert spargo.read(tmp_path / "a.npy.zst").shape == (270 << 20,)


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_reads_an_archive_that_numpy_wrote_to_a_pipe(tmp_path, save):
    class Pipe(io.BytesIO):
        def seek(self, *_):
            raise OSError

    save(pipe := Pipe(), größe=np.arange(6.0))
    (tmp_path / "a.npz").write_bytes(pipe.getvalue())
    expect(spargo.read(tmp_path / "a.npz"), np.arange(6.0))


def test_reads_harwell_boeing_as_scipy_writes_it(rng, tmp_path):
    matrix = sparse(rng).tocsc()
    matrix.data *= rng.choice([0.1, 1e-200, 1e200], matrix.nnz)
    scipy.io.hb_write(tmp_path / "a.rua", matrix)
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(tmp_path / "a.rua", "a.rua")
    for name in ("a.rua", "a.zip"):
        expect(spargo.read(tmp_path / name), matrix)


def test_names_matlabs_format(tmp_path):
    scipy.io.savemat(tmp_path / "a.mat", {"A": np.eye(2)})
    with pytest.raises(ValueError, match=r"a\.mat: this is a MATLAB \.mat file.*loadmat"):
        spargo.read(tmp_path / "a.mat")


def test_takes_the_kind_and_the_base(tmp_path):
    (path := tmp_path / "g.txt").write_text("1 2 5\n")
    with pytest.raises(ValueError, match="kind= in Python"):
        spargo.read(path)
    expect(spargo.read(path, kind="edges", base=1), [[0.0, 5], [0, 0]])
    expect(spargo.read(path, kind="frostt", base=0), [[0.0, 0, 0], [0, 0, 5]])
    with pytest.raises(ValueError, match="base must be one of auto, 0, 1, each, but is '2'"):
        spargo.read(path, base=2)


def test_the_systems_failures_are_os_errors(tmp_path):
    with pytest.raises(FileNotFoundError, match="a.mtx: cannot write"):
        spargo.write(tmp_path / "missing" / "a.mtx", [1.0])
    with pytest.raises(IsADirectoryError):
        spargo.read(tmp_path)
    for name in ("full.mtx", "full.mtx.gz", "full.npz.xz"):
        (tmp_path / name).symlink_to("/dev/full")
        with pytest.raises(OSError) as caught:
            spargo.write(tmp_path / name, [1.0])
        assert caught.value.errno == errno.ENOSPC


def test_a_programs_failed_write_is_an_os_error(tmp_path, monkeypatch):
    program = spargo.compile("""
    !v = tensor<2xf64, #sparse_tensor.encoding<{map = (i) -> (i : compressed)}>>
    func.func private @getTensorFilename(index) -> !llvm.ptr
    func.func @save(%v: !v, %file: index) {
      %path = call @getTensorFilename(%file) : (index) -> !llvm.ptr
      sparse_tensor.out %v, %path : !v, !llvm.ptr
      return
    }""")
    monkeypatch.setenv("TENSOR0", str(tmp_path / "missing" / "v.tns"))
    with pytest.raises(FileNotFoundError, match=r":6:\d+: .*v\.tns: cannot write"):
        program(np.ones(2), 0)


def test_no_library_comes_from_the_current_folder(tmp_path):
    for name in ("libz.so.1", "libzstd.so.1", "libnettle.so.8", "libomp.so.5"):
        (tmp_path / name).touch()
    folder = str(Path(spargo.__file__).absolute().parents[1])
    code = f"import sys; sys.path.insert(0, {folder!r}); import spargo"
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
