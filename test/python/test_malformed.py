"""Broken arrays and oversized expressions are refused, and the next call works."""

import numpy as np
import pytest
import scipy.sparse as sp
import spargo

DENSE = np.arange(1.0, 25).reshape(4, 6) * (np.arange(24).reshape(4, 6) % 5 < 2)
MAKERS = {
    "csr": sp.csr_array,
    "csc": sp.csc_array,
    "bsr": lambda dense: sp.bsr_array(dense, blocksize=(2, 3)),
    "coo": sp.coo_array,
}


def with_item(place, item):
    def change(array):
        array[place] = item
        return array

    return change


DAMAGE = {
    "a negative coordinate": ("indices", with_item(1, -1)),
    "a coordinate past the end": ("indices", with_item(-1, 6)),
    "the largest coordinate": ("indices", with_item(0, 2**31 - 1)),
    "too few coordinates": ("indices", lambda array: array[:-1]),
    "no coordinates": ("indices", lambda array: array[:0]),
    "fractional coordinates": ("indices", lambda array: array + 0.5),
    "positions that start late": ("indptr", with_item(0, 1)),
    "a negative position": ("indptr", with_item(1, -5)),
    "positions that decrease": ("indptr", with_item(1, 2**31 - 1)),
    "positions past the end": ("indptr", with_item(-1, 2**31 - 1)),
    "too few positions": ("indptr", lambda array: array[:-1]),
    "no positions": ("indptr", lambda array: array[:0]),
    "too few values": ("data", lambda array: array[:-1]),
}


@pytest.mark.parametrize("index_type", [np.int32, np.int64])
@pytest.mark.parametrize(
    ("format", "damage"),
    [(f, d) for f in MAKERS for d in DAMAGE if f != "coo" or DAMAGE[d][0] != "indptr"],
)
def test_broken_arrays(format, damage, index_type):
    matrix, (name, change) = MAKERS[format](DENSE), DAMAGE[damage]
    if name == "data":
        matrix.data = change(matrix.data)
    elif format == "coo":
        matrix.coords = matrix.coords[0], change(matrix.coords[1].astype(index_type))
    else:
        setattr(matrix, name, change(getattr(matrix, name).astype(index_type)))
    with pytest.raises((ValueError, TypeError), match="argument 'a'.*(posit|coord|values|indices)"):
        spargo.asarray(matrix)
    np.testing.assert_array_equal(spargo.asarray(MAKERS[format](DENSE)).numpy(), DENSE)


@pytest.mark.parametrize(
    "value",
    [
        "(" * 100_000 + "x(i)" + ")" * 100_000,
        "-" * 100_000 + "x(i)",
        "exp(" * 100_000 + "x(i)" + ")" * 100_000,
        "x(i)" + " + x(i)" * 100_000,
        "x(i)" + " * x(i)" * 100_000,
    ],
    ids=["brackets", "signs", "calls", "a sum", "a product"],
)
def test_an_expression_past_the_limits(value):
    with pytest.raises(ValueError, match=r"column \d+: .*500 factors at most") as refusal:
        spargo.einsum(f"y(i) = {value}", x=np.ones(2))
    assert len(str(refusal.value)) < 1000
