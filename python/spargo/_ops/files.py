"""Reading and writing files."""

import os

from .. import _native
from .._core.convert import adopt, as_tensor, device_of
from .._core.device import open_device
from .._core.errors import Blame
from .._core.tensor import Tensor
from .storage import convert


def read(
    path: str | os.PathLike[str],
    device: str | None = None,
    format: str | None = None,
    *,
    kind: str = "auto",
    base: int | str = "auto",
) -> Tensor:
    """The tensor in a Matrix Market, NumPy, SciPy, FROSTT or Rutherford-Boeing file or edge list.

    `kind` says what text without a banner holds: "edges", "unweighted-edges", "frostt",
    "matrix-market" or "rutherford-boeing". FROSTT and edge lists count from `base`: 0, 1, or
    "each", with which a dimension counts from 0 if it holds a 0.
    """
    os.stat(path)  # For Python's usual exceptions.
    with Blame("read: argument 'device'"):
        target = open_device(device)
    tensor = adopt(_native.Handle.read(os.fsencode(path), str(kind), str(base)), target)
    with Blame("read: argument 'format'"):
        return convert(tensor, format or tensor.format)


def write(path: str | os.PathLike[str], a: object) -> None:
    """Writes in the format that the extension names. After a failure an old file is as it was."""
    name = os.fsencode(path)
    if b"\0" in name:
        raise ValueError("write: argument 'path' has a null byte")
    with Blame("write: argument 'a'"):
        device = device_of(a) or open_device("cpu")
        tensor = as_tensor(a, device)
    device.context.write(tensor._handle, name, tensor._stream())
