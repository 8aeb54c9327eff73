"""Makes the arguments of a call ready for a compiled function."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import _native
from .convert import as_tensor
from .device import Device
from .errors import Blame
from .foreign import host_span
from .tensor import Tensor
from .trace import number_type
from .types import COPY, DENSE

Named = tuple[str, Any]
"""How errors speak of a value, and the value."""


def as_argument(name: str, value: Any, device: Device) -> Tensor:
    """A Python number keeps the format NUMBER."""
    if isinstance(value, Tensor):
        return value
    with Blame(name):
        type = number_type(value)
        if type is None:
            return as_tensor(value, device)
        array = np.array(value, type.element.dtype)
    handle = device.context.create((type.element, (), DENSE), [host_span(array)], COPY, None)
    return Tensor(handle, type, device)


def call(
    function: _native.Function, arguments: Sequence[Tensor], device: Device
) -> list[_native.Handle]:
    """Runs after the work that other libraries have queued for the arrays that it borrows."""
    streams = []
    for argument in arguments:
        if (stream := argument._stream()) is not None:
            streams.append(stream)
    return device.context.call(function, [argument._handle for argument in arguments], streams)
