"""Spargo: a compiler of sparse tensor programs for NVIDIA GPUs. The manual is docs/python.md."""

from . import _openmp  # noqa: F401

# isort: split
from . import _native
from ._core import handover as _handover  # noqa: F401
from ._core.device import Stats, configure, release_memory, stats, synchronize
from ._core.jit import Jit, jit
from ._core.pickles import restore_tensor
from ._core.source import Explanation, Placement
from ._core.tensor import Tensor
from ._core.types import bfloat16
from ._ops import operators as _operators  # noqa: F401
from ._ops import updates as _updates  # noqa: F401
from ._ops.control import cond, fori_loop, while_loop
from ._ops.elementwise import absolute as abs
from ._ops.elementwise import (
    add,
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
from ._ops.files import read, write
from ._ops.products import einsum, matmul, sddmm
from ._ops.program import Program, compile
from ._ops.reductions import all_ as all
from ._ops.reductions import any_ as any
from ._ops.reductions import max_ as max
from ._ops.reductions import (
    mean,
    norm,
    prod,
)
from ._ops.reductions import min_ as min
from ._ops.reductions import sum_ as sum
from ._ops.shapes import full, full_like, ones, ones_like, reshape, transpose, zeros, zeros_like
from ._ops.storage import asarray, astype, prune_2to4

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
    "cond",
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
    "release_memory",
    "reshape",
    "restore_tensor",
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
