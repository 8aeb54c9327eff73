"""Spargo: a compiler of sparse tensor programs for NVIDIA GPUs. The manual is docs/python.md."""

# ruff: noqa: F401, F403
from . import _libraries, _openmp

# isort: split
from . import _native
from . import distributed as distributed
from . import linalg as linalg
from . import random as random
from . import sparse as sparse
from ._core import handover as _handover
from ._core import notebook as _notebook
from ._core.device import Stats as Stats
from ._core.device import configure as configure
from ._core.device import release_memory as release_memory
from ._core.device import stats as stats
from ._core.device import synchronize as synchronize
from ._core.jit import Jit as Jit
from ._core.jit import jit as jit
from ._core.pickles import restore_tensor as restore_tensor
from ._core.source import Explanation as Explanation
from ._core.source import Placement as Placement
from ._core.tensor import Tensor as Tensor
from ._core.types import bfloat16 as bfloat16
from ._ops import inspection as _inspection
from ._ops import methods as _methods
from ._ops import operators as _operators
from ._ops import ufuncs as _ufuncs
from ._ops.aliases import *
from ._ops.axes import *
from ._ops.complex_parts import *
from ._ops.control import cond as cond
from ._ops.control import fori_loop as fori_loop
from ._ops.control import while_loop as while_loop
from ._ops.creation import *
from ._ops.einsum import einsum as einsum
from ._ops.elementwise import *
from ._ops.files import read as read
from ._ops.files import write as write
from ._ops.grids import *
from ._ops.inspection import *
from ._ops.joining import *
from ._ops.matrices import *
from ._ops.products import matmul as matmul
from ._ops.products import sddmm as sddmm
from ._ops.program import Program as Program
from ._ops.program import compile as compile
from ._ops.reductions import *
from ._ops.scans import *
from ._ops.searching import *
from ._ops.selecting import *
from ._ops.shapes import *
from ._ops.sorting import *
from ._ops.statistics import *
from ._ops.storage import astype as astype
from ._ops.storage import prune_2to4 as prune_2to4
from ._ops.stored import *
from ._ops.without_nan import *

ndarray = Tensor
__version__: str = _native.version
__array_api_version__ = _inspection.API_VERSIONS[-1]
__array_namespace_info__ = _inspection.NamespaceInfo
