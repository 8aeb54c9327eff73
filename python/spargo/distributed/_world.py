"""Joins the ranks that a launcher has started."""

import atexit
import ctypes
import importlib.util
import os
import sys
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from .. import _native
from .._core.device import Device, open_device
from .._core.ranks import Message, Ranks, joined


class _Message(ctypes.Structure):
    _fields_ = [("peer", ctypes.c_int32), ("data", ctypes.c_void_p), ("bytes", ctypes.c_int64)]


_Messages = (ctypes.POINTER(_Message), ctypes.c_int32)
_Start = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p, *_Messages, *_Messages)
_Finish = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p)


class _Transport(ctypes.Structure):
    """SpargoTransport."""

    _fields_ = [
        ("rank", ctypes.c_int32),
        ("size", ctypes.c_int32),
        ("user", ctypes.c_void_p),
        ("start", _Start),
        ("finish", _Finish),
    ]

    def __init__(self, ranks: Ranks) -> None:
        def start(_: object, sends: Any, sent: int, receives: Any, received: int) -> int | None:
            return self._attempt(ranks.start, _listed(sends[:sent]), _listed(receives[:received]))

        finish = _Finish(lambda _: self._attempt(ranks.finish))
        super().__init__(ranks.rank, ranks.size, None, _Start(start), finish)

    def _attempt(self, step: Callable[..., None], *arguments: object) -> int | None:
        try:
            step(*arguments)
        except BaseException as error:  # ctypes would print it and go on.
            self._error = ctypes.create_string_buffer(
                (str(error) or repr(error)).encode(errors="replace")
            )
            return ctypes.addressof(self._error)
        return None


def _listed(messages: Sequence[_Message]) -> list[Message]:
    return [(one.peer, (ctypes.c_char * one.bytes).from_address(one.data)) for one in messages]


class _Alone(Ranks):
    rank, size = 0, 1

    def start(self, sends: Sequence[Message], receives: Sequence[Message]) -> None:
        """There is nobody to talk to."""

    def finish(self) -> None:
        """Nor to wait for."""

    def leave(self, failure: str | None) -> None:
        """Nor to tell."""


_transports: list[_Transport] = []


def _ranks_over(group: Any) -> Ranks:
    torch = sys.modules.get("torch")
    is_torchs = (
        torch is not None
        and torch.distributed.is_available()
        and (
            torch.distributed.is_initialized()
            if group is None
            else isinstance(group, torch.distributed.ProcessGroup)
        )
    )
    if is_torchs or (group is None and "TORCHELASTIC_RUN_ID" in os.environ):
        from ._torch import TorchRanks

        return TorchRanks(group)
    if (
        group is not None
        and not type(group).__module__.startswith("mpi4py")
        and not hasattr(group, "Dup")
    ):
        raise TypeError(
            "init: expected a communicator of mpi4py or a group of torch.distributed, but got "
            f"{type(group).__name__}"
        )
    is_launched = not os.environ.keys().isdisjoint(
        ["OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "PMIX_RANK", "SLURM_STEP_NUM_TASKS"]
    )
    if group is None and not is_launched:
        return _Alone()
    if importlib.util.find_spec("mpi4py") is None:
        raise RuntimeError("under mpiexec, spargo.distributed needs mpi4py: pip install mpi4py")
    from ._mpi import MpiRanks, world

    return MpiRanks(world() if group is None else group)


def _leave(ranks: Ranks) -> None:
    error = getattr(sys, "last_value", None)
    sys.stdout.flush()
    ranks.leave(
        None if error is None else f"rank {ranks.rank} failed: {type(error).__name__}: {error}"
    )


def init(group: Any = None, device: str | None = None) -> None:
    """Joins the ranks of an mpi4py communicator or a `torch.distributed` group.

    Without this call, the first use joins all that the launcher has started. From then on the
    rank's `device` is the default one: unless it is given, the card at its place on its host.
    """
    if joined.ranks is not None:
        raise RuntimeError("spargo.distributed.init may be called once, before any other use")
    ranks = _ranks_over(group)
    atexit.register(_leave, ranks)
    _transports.append(transport := _Transport(ranks))
    wanted = str(device or os.environ.get("SPARGO_DEVICE") or "auto")
    name = _native.device_of_rank(ctypes.addressof(transport), wanted)
    opened = ranks.together(lambda: open_device(name))
    _native.join(opened.context, ctypes.addressof(transport))
    joined.ranks, joined.device = ranks, opened


def world() -> tuple[Ranks, Device]:
    if joined.ranks is None:
        init()
    assert joined.ranks is not None
    return joined.ranks, joined.device


def rank() -> int:
    """This process's number, from 0."""
    return world()[0].rank


def size() -> int:
    """How many ranks there are."""
    return world()[0].size


class Traffic(NamedTuple):
    """What this rank has sent."""

    halo_messages: int
    halo_bytes: int
    all_reduces: int
    uses_nccl: bool


def traffic() -> Traffic:
    return Traffic(*_native.traffic(world()[1].context))
