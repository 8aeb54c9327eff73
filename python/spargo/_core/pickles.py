"""What a pickle of a tensor holds. Every later release must open it: see docs/files.md."""

from collections.abc import Mapping
from typing import Any

from . import export
from .convert import from_host
from .device import Device, open_device
from .tensor import Tensor, method
from .types import TensorType, element_of

_VERSION = 2


@method
def reduce_for_pickle(tensor: Tensor) -> tuple[Any, ...]:
    return restore_tensor, (_state_of(tensor),)


def _state_of(tensor: Tensor) -> dict[str, Any]:
    """Of Python's and NumPy's own types alone."""
    return {
        "version": _VERSION,
        "dtype": tensor._type.element.dtype_name,
        "shape": tensor.shape,
        "format": tensor.format,
        "arrays": export.host_arrays(tensor),
        "device": tensor.device,
    }


def restore_tensor(state: Mapping[str, Any]) -> Tensor:
    """The tensor that was pickled, on its device if this machine has that, or else the default."""
    if state["version"] != _VERSION:
        raise ValueError(
            f"this tensor was stored in format version {state['version']}, and this Spargo reads "
            f"up to version {_VERSION}: upgrade Spargo"
        )
    type = TensorType(element_of(state["dtype"]), tuple(state["shape"]), state["format"])
    return from_host(type, state["arrays"], _nearest(state["device"]))


restore_tensor.__module__ = "spargo"


def _nearest(name: str) -> Device:
    try:
        return open_device(name)
    except RuntimeError:
        return open_device()
