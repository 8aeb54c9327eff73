"""Spargo: a compiler of sparse tensor programs for NVIDIA GPUs. The manual is docs/python.md."""

from . import _openmp  # noqa: F401

# isort: split
from . import _native
from ._convert import asarray, prune_2to4, read, write
from ._device import Stats, configure, stats, synchronize
from ._elementwise import absolute as abs
from ._elementwise import (
    add,
    astype,
    bitwise_and,
    bitwise_or,
    bitwise_xor,
    ceil,
    conj,
    cos,
    divide,
    equal,
    exp,
    expm1,
    floor,
    greater,
    greater_equal,
    imag,
    invert,
    less,
    less_equal,
    log,
    log1p,
    maximum,
    minimum,
    multiply,
    negative,
    not_equal,
    power,
    real,
    sin,
    sqrt,
    subtract,
    tanh,
    where,
)
from ._jit import Jit, jit
from ._loops import fori_loop, while_loop
from ._products import einsum, matmul, sddmm
from ._program import Program, compile
from ._reductions import all_ as all
from ._reductions import any_ as any
from ._reductions import max_ as max
from ._reductions import (
    mean,
    norm,
    prod,
)
from ._reductions import min_ as min
from ._reductions import sum_ as sum
from ._shapes import full, full_like, ones, ones_like, reshape, transpose, zeros, zeros_like
from ._source import Explanation, Placement
from ._tensor import Tensor
from ._types import bfloat16

__version__: str = _native.version
__all__ = [
    "Explanation",
    "Jit",
    "Placement",
    "Program",
    "Stats",
    "Tensor",
    "abs",
    "add",
    "all",
    "any",
    "asarray",
    "astype",
    "bfloat16",
    "bitwise_and",
    "bitwise_or",
    "bitwise_xor",
    "ceil",
    "compile",
    "configure",
    "conj",
    "cos",
    "divide",
    "einsum",
    "equal",
    "exp",
    "expm1",
    "floor",
    "fori_loop",
    "full",
    "full_like",
    "greater",
    "greater_equal",
    "imag",
    "invert",
    "jit",
    "less",
    "less_equal",
    "log",
    "log1p",
    "matmul",
    "max",
    "maximum",
    "mean",
    "min",
    "minimum",
    "multiply",
    "negative",
    "norm",
    "not_equal",
    "ones",
    "ones_like",
    "power",
    "prod",
    "prune_2to4",
    "read",
    "real",
    "reshape",
    "sddmm",
    "sin",
    "sqrt",
    "stats",
    "subtract",
    "sum",
    "synchronize",
    "tanh",
    "transpose",
    "where",
    "while_loop",
    "write",
    "zeros",
    "zeros_like",
]
