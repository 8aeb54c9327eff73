"""Tells the runtime where this interpreter's packages have the libraries that it loads later."""

import os
import sys

_FOLDERS = ("nvidia/cu13/lib", "nvidia/cusparselt/lib", "nvidia/nccl/lib", "scipy_openblas32/lib")
_VARIABLE = "SPARGO_LIBRARY_PATH"

_given = os.environ.get(_VARIABLE, "").split(os.pathsep)
# The empty entry and relative ones stand for the current folder, from which no library is taken.
_own = [
    os.path.join(root, folder) for root in sys.path if os.path.isabs(root) for folder in _FOLDERS
]
if _found := dict.fromkeys(filter(os.path.isdir, [*_given, *_own])):
    os.environ[_VARIABLE] = os.pathsep.join(_found)
