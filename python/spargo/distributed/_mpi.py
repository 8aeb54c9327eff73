"""Ranks over mpi4py."""

import os
import time
from collections.abc import Sequence
from typing import Any

from mpi4py import MPI

from .._core.ranks import Message, Ranks

_DATA, _NOTICE = 0, 1
_NOTICE_BYTES = 2048
_PATIENCE = 5.0
"""In seconds: for messages that an ended rank had sent, and for ranks to say why they fail."""


def world() -> Any:
    """Under another MPI's launcher, each process would take itself for the only one."""
    for name in "OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS":
        if int(os.environ.get(name, 1)) > 1 and MPI.COMM_WORLD.size == 1:
            raise RuntimeError(
                f"the launcher has started {os.environ[name]} processes ({name}), but mpi4py sees "
                f"only one; use the mpiexec of {MPI.get_vendor()[0]}, which mpi4py has loaded"
            )
    return MPI.COMM_WORLD


class MpiRanks(Ranks):
    """A rank that ends sends all others a notice: its error, or else nothing."""

    def __init__(self, communicator: Any) -> None:
        self._communicator = communicator.Dup()
        self.rank, self.size = communicator.rank, communicator.size
        self._requests: list[Any] = []
        self._messages: list[Message] = []
        self._ended: set[int] = set()
        self._failure: str | None = None
        self._listen()

    def _listen(self) -> None:
        self._notice = bytearray(_NOTICE_BYTES)
        self._listener = self._communicator.Irecv(self._notice, MPI.ANY_SOURCE, _NOTICE)

    def _take_notice(self, status: Any) -> None:
        self._ended.add(status.source)
        self._failure = (
            self._failure or self._notice[: status.count].decode(errors="replace") or None
        )
        self._listen()

    def _poll(self) -> None:
        status = MPI.Status()
        while self._listener.Test(status):
            self._take_notice(status)

    def start(self, sends: Sequence[Message], receives: Sequence[Message]) -> None:
        post = self._communicator
        self._messages = [*receives, *sends]
        self._requests = [post.Irecv([data, MPI.BYTE], peer, _DATA) for peer, data in receives]
        self._requests += [post.Isend([data, MPI.BYTE], peer, _DATA) for peer, data in sends]

    def finish(self) -> None:
        status, deadline = MPI.Status(), None
        while any(self._requests):
            if self._failure is not None:
                raise RuntimeError(self._failure)
            pairs = zip(self._messages, self._requests, strict=True)
            gone = self._ended and {peer for (peer, _), waits in pairs if waits} & self._ended
            if not gone:
                if MPI.Request.Waitany([self._listener, *self._requests], status) == 0:
                    self._take_notice(status)
            elif time.monotonic() > (deadline := deadline or time.monotonic() + _PATIENCE):
                raise RuntimeError(f"rank {min(gone)} has ended, but rank {self.rank} waits for it")
            else:
                MPI.Request.Testany(self._requests)
                self._poll()

    def leave(self, failure: str | None) -> None:
        if MPI.Is_finalized():
            return
        notice = (self._failure or failure or "").encode(errors="replace")[:_NOTICE_BYTES]
        others = [peer for peer in range(self.size) if peer != self.rank]
        sent = [self._communicator.Isend(notice, peer, _NOTICE) for peer in others]
        deadline = time.monotonic() + _PATIENCE
        while len(self._ended) < len(others) and (failure is None or time.monotonic() < deadline):
            MPI.Request.Testall(sent)
            self._poll()
            time.sleep(0.001)
        if (failure or self._failure) and others:
            MPI.COMM_WORLD.Abort(1)
        MPI.Request.Waitall(sent)
        self._listener.Cancel()
        self._listener.Wait()
