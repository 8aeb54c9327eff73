"""MLIR's ops that move elements: their results, and that they run on the device."""

import numpy as np
import pytest
import scipy.sparse as sp
import spargo

ENCODINGS = {
    "dense": "",
    "csr": "(i, j) -> (i : dense, j : compressed)",
    "dcsc": "(i, j) -> (j : compressed, i : compressed)",
    "coo": "(i, j) -> (i : compressed(nonunique), j : singleton(soa))",
}
MATRIX = np.arange(30.0).reshape(5, 6) * (np.arange(30).reshape(5, 6) % 3 > 0)
each_format = pytest.mark.parametrize("format", ENCODINGS)


def compiled(format, text):
    """In the text, #e is that format, and !a a matrix in it."""
    map = ENCODINGS[format]
    encoding = f", #sparse_tensor.encoding<{{map = {map}}}>" if map else ""
    program = spargo.compile(f"!a = tensor<?x?xf64, #e>\n{text}".replace(", #e", encoding))
    assert all(row.place == "device" for row in program.explain())
    return program


@each_format
def test_a_row_is_taken_and_put_back_elsewhere(format):
    program = compiled(
        format,
        """func.func @main(%a: !a, %i: index) -> !a {
          %row = tensor.extract_slice %a[%i, 0] [1, 3] [1, 2] : !a to tensor<3xf64>
          %r = tensor.insert_slice %row into %a[1, %i] [3, 1] [1, 1] : tensor<3xf64> into !a
          return %r : !a
        }""",
    )
    want = MATRIX.copy()
    want[1:4, 4] = MATRIX[4, ::2]
    np.testing.assert_array_equal(program(MATRIX, 4).numpy(), want)


@each_format
def test_padding_and_generating(format):
    program = compiled(
        format,
        """func.func @main(%a: !a, %n: index) -> (!a, !a, tensor<?xindex>) {
          %zero = arith.constant 0.0 : f64
          %zeros = tensor.pad %a low[%n, 0] high[1, %n] {
          ^bb0(%i: index, %j: index):
            tensor.yield %zero : f64
          } : !a to !a
          %rows = tensor.pad %a low[1, %n] high[%n, 0] {
          ^bb0(%i: index, %j: index):
            %whole = arith.index_cast %i : index to i64
            %real = arith.sitofp %whole : i64 to f64
            tensor.yield %real : f64
          } : !a to !a
          %numbers = tensor.generate %n {
          ^bb0(%i: index):
            tensor.yield %i : index
          } : tensor<?xindex>
          return %zeros, %rows, %numbers : !a, !a, tensor<?xindex>
        }""",
    )
    zeros, rows, numbers = program(MATRIX, 2)
    np.testing.assert_array_equal(zeros.numpy(), np.pad(MATRIX, [(2, 1), (0, 2)]))
    want = np.arange(8.0)[:, None].repeat(8, 1)
    want[1:6, 2:] = MATRIX
    np.testing.assert_array_equal(rows.numpy(), want)
    assert numbers.numpy().tolist() == [0, 1]


@each_format
def test_gathering_and_scattering(format):
    program = compiled(
        format,
        """func.func @main(%a: !a, %columns: tensor<2x1xi16>, %points: tensor<1x2x2xindex>)
            -> (tensor<2x?xf64, #e>, tensor<1x2xf64, #e>, !a) {
          %parts = tensor.gather %a[%columns] gather_dims([1])
              : (!a, tensor<2x1xi16>) -> tensor<2x?xf64, #e>
          %found = tensor.gather %a[%points] gather_dims([0, 1])
              : (!a, tensor<1x2x2xindex>) -> tensor<1x2xf64, #e>
          %given = arith.constant dense<[[-1.0, -2.0]]> : tensor<1x2xf64>
          %new = sparse_tensor.convert %given : tensor<1x2xf64> to tensor<1x2xf64, #e>
          %r = tensor.scatter %new into %a[%points] scatter_dims([0, 1]) unique
              : (tensor<1x2xf64, #e>, !a, tensor<1x2x2xindex>) -> !a
          return %parts, %found, %r : tensor<2x?xf64, #e>, tensor<1x2xf64, #e>, !a
        }""",
    )
    columns, points = np.array([[4], [1]], np.int16), np.array([[[3, 2], [1, 0]]])
    parts, found, written = program(MATRIX, columns, points)
    np.testing.assert_array_equal(parts.numpy(), MATRIX[:, [4, 1]].T)
    assert found.numpy().tolist() == [[20, 0]]
    want = MATRIX.copy()
    want[[3, 1], [2, 0]] = -1, -2
    np.testing.assert_array_equal(written.numpy(), want)
    with pytest.raises(IndexError, match="index -1 is out of range"):
        program(MATRIX, -columns // 4, points)


def test_packing_and_unpacking_with_tiles_that_are_arguments():
    program = compiled(
        "dense",
        """!p = tensor<?x?x?x?xf64>
        func.func @main(%a: !a, %room: !p, %rows: index, %columns: index) -> (!p, !a) {
          %nine = arith.constant 9.0 : f64
          %packed = linalg.pack %a padding_value(%nine : f64) outer_dims_perm = [1, 0]
              inner_dims_pos = [1, 0] inner_tiles = [%columns, %rows] into %room : !a -> !p
          %back = linalg.unpack %packed outer_dims_perm = [1, 0]
              inner_dims_pos = [1, 0] inner_tiles = [%columns, %rows] into %a : !p -> !a
          return %packed, %back : !p, !a
        }""",
    )
    packed, back = program(MATRIX, np.zeros((2, 3, 4, 2)), 2, 4)
    padded = np.pad(MATRIX, [(0, 1), (0, 2)], constant_values=9)
    np.testing.assert_array_equal(packed.numpy(), padded.reshape(3, 2, 2, 4).transpose(2, 0, 3, 1))
    np.testing.assert_array_equal(back.numpy(), MATRIX)


@pytest.mark.parametrize("format", ["csr", "dcsc", "coo"])
def test_elements_of_a_huge_matrix(format):
    program = compiled(
        format,
        """func.func @main(%a: !a, %i: index, %j: index, %room: tensor<4xf64>)
            -> (f64, tensor<4xf64>) {
          %one = tensor.extract %a[%i, %j] : !a
          %four = linalg.map outs(%room : tensor<4xf64>) (%unused: f64) {
            %k = linalg.index 0 : index
            %element = tensor.extract %a[%i, %k] : !a
            linalg.yield %element : f64
          }
          return %one, %four : f64, tensor<4xf64>
        }""",
    )
    side = 10**6
    matrix = sp.coo_array(([2.0, 3.0, 4.0], ([7, 7, side - 1], [1, side - 1, 0])), (side, side))
    for i, j, want in (7, side - 1, 3), (7, 2, 0), (8, 1, 0), (side - 1, 0, 4):
        one, four = program(matrix, i, j, np.zeros(4))
        assert one.item() == want
        np.testing.assert_array_equal(four.numpy(), matrix.tocsr()[[i], :4].toarray()[0])
    with pytest.raises(ValueError, match="index 1000000 is out of range"):
        program(matrix, 0, side, np.zeros(4))
