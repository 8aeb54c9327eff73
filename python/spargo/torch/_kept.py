"""What Spargo works out from one of PyTorch's tensors. It lives as long as that tensor's memory.

PyTorch does not count every write, so this is trusted only for tensors that are Spargo's *own*.
Any other is compared with an own copy, which then stands for it.
"""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import torch
from torch.autograd import forward_ad

from ._launch import device_of, keep_for_graph

T = TypeVar("T")

_MOST_VIEWS = 16
_NOT_WARM = "a step must run once with its sparse matrix before a CUDA graph captures it"
_CHANGED = (
    "spargo: the indices of a sparse matrix or an edge_index have changed since this CUDA graph "
    "was captured; capture it again"
)


class Record:
    """Of one view of a tensor's memory. Nothing in it may hold that memory."""

    __slots__ = ("copy", "found", "version")

    def __init__(self, version: int, copy: torch.Tensor | None) -> None:
        self.version, self.copy = version, copy
        self.found: dict[Hashable, Any] = {}

    def get(self, key: Hashable, place: torch.device, make: Callable[[], T]) -> T:
        if key not in self.found:
            self.found[key] = made_to_last(place, make)
        found: T = self.found[key]
        return found


def is_eager() -> bool:
    """Whether tensors hold values, and nothing records or transforms what is done with them."""
    return not (
        torch.compiler.is_compiling()
        or torch._C._len_torch_dispatch_stack() > 0
        or torch._C._are_functorch_transforms_active()
        or torch._C._is_tracing()
        or forward_ad._current_level >= 0
    )


def is_capturing(place: torch.device) -> bool:
    return place.type == "cuda" and torch.cuda.is_current_stream_capturing()


def made_to_last(place: torch.device, make: Callable[[], T]) -> T:
    if is_capturing(place):
        raise RuntimeError(_NOT_WARM)
    # What is made in inference mode could never be saved for a gradient.
    with torch.inference_mode(False), torch.no_grad():
        return make()


def _view_of(tensor: torch.Tensor) -> Hashable:
    return tensor.data_ptr(), tensor.shape, tensor.stride(), tensor.dtype


def _version_of(tensor: torch.Tensor) -> int:
    return -1 if tensor.is_inference() else tensor._version


def _find(tensor: torch.Tensor) -> Record | None:
    records: dict[Hashable, Record] | None = getattr(tensor.untyped_storage(), "_spargo", None)
    return records.get(_view_of(tensor)) if records else None


def _keep(tensor: torch.Tensor, copy: torch.Tensor | None) -> Record:
    records = vars(tensor.untyped_storage()).setdefault("_spargo", {})
    if len(records) >= _MOST_VIEWS:
        records.clear()
    record = records[_view_of(tensor)] = Record(_version_of(tensor), copy)
    return record


def own(tensor: torch.Tensor) -> torch.Tensor:
    """Marks a tensor that is written in no way that PyTorch does not count."""
    if not tensor.is_meta and not tensor.is_inference():
        _keep(tensor, None)
    return tensor


def record_of(tensor: torch.Tensor) -> Record | None:
    """None unless the tensor is Spargo's own."""
    record = _find(tensor)
    if record is None or record.copy is not None:
        return None
    return record if record.version == _version_of(tensor) else _keep(tensor, None)


def own_form(tensor: torch.Tensor) -> tuple[torch.Tensor, Record]:
    """The tensor if it is Spargo's own, or else its copy. Comparing those waits for the GPU."""
    if (record := record_of(tensor)) is not None:
        return tensor, record
    known = _find(tensor)
    copy = None if known is None else known.copy
    if copy is not None and is_capturing(tensor.device):
        # A replay cannot sort the edges again, so it has to fail if they are others.
        keep_for_graph(device_of(tensor.device), copy)
        torch._assert_async(copy.eq(tensor).all(), _CHANGED)
    elif copy is None or not torch.equal(copy, tensor):
        copy = made_to_last(
            tensor.device, lambda: own(tensor.clone(memory_format=torch.contiguous_format))
        )
        _keep(tensor, copy)
    return own_form(copy)
