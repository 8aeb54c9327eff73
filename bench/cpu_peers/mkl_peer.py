"""Times a product of MKL's, after it has optimised the matrix for that product."""

import ctypes
import functools
import statistics
import timeit
from typing import Any

_AS_IT_IS, _GENERAL, _ROW_MAJOR, _EXPECTED_CALLS = 10, 20, 101, 100_000


class _Description(ctypes.Structure):
    _fields_ = [(name, ctypes.c_int) for name in ("type", "mode", "diagonal")]


def _address(array: Any) -> ctypes.c_void_p:
    return ctypes.c_void_p(array.ctypes.data)


def time_mkl(mkl: ctypes.CDLL, matrix: Any, dense: Any, out: Any) -> float:
    """The median in microseconds, of an SpMV in f64 or an SpMM in f32."""
    handle, general = ctypes.c_void_p(), _Description(_GENERAL)
    create = mkl.mkl_sparse_d_create_csr if dense.ndim == 1 else mkl.mkl_sparse_s_create_csr
    arrays = matrix.indptr, matrix.indptr[1:], matrix.indices, matrix.data
    if status := create(ctypes.byref(handle), 0, *matrix.shape, *map(_address, arrays)):
        raise RuntimeError(f"MKL refuses the matrix with status {status}")
    operands: list[object]
    if dense.ndim == 1:
        mkl.mkl_sparse_set_mv_hint(handle, _AS_IT_IS, general, _EXPECTED_CALLS)
        product, one = mkl.mkl_sparse_d_mv, ctypes.c_double(1)
        operands = [one, handle, general, _address(dense), ctypes.c_double(0), _address(out)]
    else:
        width = dense.shape[1]
        mkl.mkl_sparse_set_mm_hint(handle, _AS_IT_IS, general, _ROW_MAJOR, width, _EXPECTED_CALLS)
        product = mkl.mkl_sparse_s_mm
        operands = [ctypes.c_float(1), handle, general, _ROW_MAJOR, _address(dense), width, width]
        operands += [ctypes.c_float(0), _address(out), width]
    mkl.mkl_sparse_optimize(handle)
    batch = max(1, 2_000_000 // (matrix.nnz * (dense.size // len(dense))))
    rounds = timeit.repeat(
        functools.partial(product, _AS_IT_IS, *operands), number=batch, repeat=10
    )
    mkl.mkl_sparse_destroy(handle)
    return float(1e6 * statistics.median(rounds[1:]) / batch)
