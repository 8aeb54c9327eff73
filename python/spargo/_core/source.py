"""Programs in MLIR's text, and the caches of their machine code."""

import functools
import os
from typing import NamedTuple

from .. import _native
from .device import Device


class Placement(NamedTuple):
    """Where one op runs on a GPU, as in `spargo explain`."""

    location: str
    kind: str
    place: str
    reason: str


class Explanation(list[Placement]):
    """Prints as a table."""

    def __str__(self) -> str:
        rows = [Placement(*Placement._fields), *self]
        width = max(len(row.location) for row in rows) + 2
        return "\n".join(
            f"{row.location:{width}}{row.kind:11}{row.place:8}{row.reason}".rstrip() for row in rows
        )

    __repr__ = __str__


class Source(NamedTuple):
    name: str
    text: str
    entry: str = ""

    def explain(self) -> Explanation:
        return Explanation(Placement(*row) for row in _native.explain(*self))

    def emit(self, stage: str) -> str:
        return _native.emit(*self, stage)


def _cache_folder() -> str:
    """Empty for none."""
    if (chosen := os.environ.get("SPARGO_CACHE_DIR")) is not None:
        return chosen
    base = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return os.path.join(base, "spargo") if os.path.isabs(base) else ""


@functools.lru_cache(maxsize=512)
def compiled(source: Source, device: Device) -> _native.Function:
    return device.context.compile(*source, os.fsencode(_cache_folder()))
