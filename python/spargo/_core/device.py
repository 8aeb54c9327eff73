"""Devices. Each has one context, which all threads share."""

import os
import warnings
from collections.abc import Callable
from typing import Literal, NamedTuple

from .. import _native
from .ranks import joined


class Stream(NamedTuple):
    handle: int
    """A cudaStream_t; 0 is the default stream."""
    current: Callable[[], int] | None = None
    """Asks the stream's library for its current one."""
    lent: object = None
    """Memory that work on the stream reads, and that a captured graph must therefore keep."""


class Stats(NamedTuple):
    """What a device has done since it was opened, and the memory that it holds."""

    uploads: int
    upload_bytes: int
    downloads: int
    download_bytes: int
    launches: int
    device_bytes: int
    peak_device_bytes: int


class Device:
    def __init__(self, context: _native.Context) -> None:
        self.context = context
        self.name = context.device()
        self.gpu = int(self.name.partition(":")[2]) if self.name.startswith("cuda") else None
        self.followed: Callable[[], int] | None = None

    def follow(self, stream: Stream | None) -> int | None:
        """The stream as the context's methods take it. None then means its library's stream."""
        if stream is None:
            return None
        handle, current, lent = stream
        if current is not self.followed and current is not None:
            self.context.follow(current)
            self.followed = current
        # The default stream cannot capture.
        if handle and lent is not None:
            self.context.keep_for_graph(lent, handle)
        return handle


_devices: dict[object, Device] = {}


def open_device(name: object = None) -> Device:
    """None is $SPARGO_DEVICE or else "auto". A torch.device serves as its name."""
    if name is None and joined.device is not None:
        of_rank: Device = joined.device
        return of_rank
    name = (os.environ.get("SPARGO_DEVICE") or "auto") if name is None else str(name)
    key = (name, _native.current_gpu()) if name in ("auto", "cuda") else name
    if key not in _devices:
        opened = Device(_native.Context(name))
        _devices[key] = _devices.setdefault(opened.name, opened)
        if name == "auto" and opened.gpu is None:
            _warn_of_cpu()
    return _devices[key]


def _warn_of_cpu() -> None:
    try:
        _native.Context("cuda")
    except RuntimeError as why:
        warnings.warn(f"Spargo is running on the CPU ({why})", RuntimeWarning, stacklevel=4)


def synchronize(device: str | None = None) -> None:
    """Waits for the device's work."""
    open_device(device).context.synchronize()


def release_memory(device: str | None = None) -> None:
    """Waits for the device, drops its plans, and gives back the memory that no tensor uses."""
    open_device(device).context.release_memory()


def stats(device: str | None = None) -> Stats:
    """Counts of the device's transfers, launches and memory."""
    return Stats(*open_device(device).context.stats())


def configure(
    device: str | None = None,
    *,
    kernels: Literal["auto", "native", "vendor"] | None = None,
    transfer: Literal["auto", "regular-dma", "pinned-dma", "zero-copy"] | None = None,
    deterministic: bool | None = None,
    memory_limit: int | None = None,
) -> None:
    """Sets options of `spargo run` for all later work on the device. The limit is in bytes."""
    options = {
        "kernels": kernels,
        "transfer": transfer,
        "deterministic": deterministic,
        "memory-limit": memory_limit,
    }
    for name, value in options.items():
        if value is not None:
            open_device(device).context.set_option(name, str(value).lower())
