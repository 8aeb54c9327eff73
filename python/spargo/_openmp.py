"""Lets Spargo use the environment's own OpenMP library, where it has one, as conda's do.

That library ends the process if it finds that a second copy, such as the wheel's, has started.
"""

import contextlib
import ctypes
import os
import sys

for _name in ("libomp.so", "libiomp5.so"):
    with contextlib.suppress(OSError):
        ctypes.CDLL(os.path.join(sys.prefix, "lib", _name), os.RTLD_GLOBAL)
        break
