"""The pictures of a pattern: from `spargo show`, and in a notebook."""

import base64
import re
import struct
import subprocess
import zlib
from pathlib import Path

import numpy as np
import scipy.io
import scipy.sparse as sp
import spargo

TOOL = Path(spargo.__file__).parent / "bin" / "spargo"
CORNER = sp.coo_array((np.ones(3), ([0, 0, 0], [7, 8, 9])), shape=(10, 10))


def expect_the_corner(png):
    width, height = struct.unpack(">II", png[16:24])
    rows = zlib.decompressobj().decompress(png.partition(b"IDAT")[2])
    inside = np.frombuffer(rows, np.uint8).reshape(height, 1 + width)[1:-1, 2:-1]
    cells = inside[len(inside) // 20 :: len(inside) // 10, len(inside) // 20 :: len(inside) // 10]
    np.testing.assert_array_equal(cells < 200, CORNER.toarray() != 0)


def test_show_draws_each_entry_at_its_place(tmp_path):
    scipy.io.mmwrite(tmp_path / "a.mtx", CORNER)
    text = subprocess.check_output([TOOL, "show", "a.mtx", "-o", "a.png"], cwd=tmp_path, text=True)
    assert "least 0, median 0, mean 0.3, most 3" in text
    expect_the_corner((tmp_path / "a.png").read_bytes())


def test_a_notebook_shows_the_same():
    page = spargo.asarray(CORNER)._repr_html_()
    assert "most 3" in page
    expect_the_corner(base64.b64decode(re.search("base64,([^\"']*)", page)[1]))


def test_a_huge_shape_costs_only_its_entries():
    huge = sp.coo_array(([1.0], ([2**39], [5])), shape=(2**40, 2**40))
    assert "most 1" in spargo.asarray(huge, format="coo/64")._repr_html_()
