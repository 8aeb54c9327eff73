"""Devices. Each has one context, which all threads share."""

import os
import threading
import warnings
from typing import Literal, NamedTuple

from .. import _native


class Stream(NamedTuple):
    handle: int
    """A cudaStream_t; 0 is the default stream."""
    owner: object = None
    """Keeps the stream alive."""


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
        self.stream = Stream(0)

    def follow(self, stream: Stream | None) -> int | None:
        """Moves to the stream, if one is given, and returns it as the context's methods take it."""
        if stream is None:
            return None
        if stream.handle != self.stream.handle:
            self.context.set_stream(stream.handle)
            self.stream = stream
        return stream.handle


_devices: dict[str, Device] = {}
_opening = threading.Lock()


def open_device(name: object = None) -> Device:
    """None is $SPARGO_DEVICE or else "auto". A torch.device serves as its name."""
    key = (os.environ.get("SPARGO_DEVICE") or "auto") if name is None else str(name)
    if key not in _devices:
        with _opening:
            opened = Device(_native.Context(key))
            _devices[key] = _devices.setdefault(opened.name, opened)
        if key == "auto" and opened.gpu is None:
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
