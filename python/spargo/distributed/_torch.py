"""Ranks over torch.distributed."""

import contextlib
import time
from collections.abc import Sequence
from typing import Any

import torch
import torch.distributed as dist

from .._core.ranks import Message, Ranks

_FAILURE = "spargo/failure"


class TorchRanks(Ranks):
    """It has a gloo group of its own, as the caller's may take no memory of the host's."""

    def __init__(self, group: Any) -> None:
        if not dist.is_initialized():
            dist.init_process_group("gloo")
        members = dist.get_process_group_ranks(dist.group.WORLD if group is None else group)
        is_part = len(members) < dist.get_world_size()
        self._group: Any = dist.new_group(
            members, backend="gloo", use_local_synchronization=is_part
        )
        self._store = dist.distributed_c10d._get_default_store()
        self.rank, self.size = self._group.rank(), len(members)
        self._works: list[Any] = []

    def start(self, sends: Sequence[Message], receives: Sequence[Message]) -> None:
        with self._explained():
            self._works = [
                post([torch.frombuffer(data, dtype=torch.uint8)], peer, 0)
                for post, messages in [(self._group.recv, receives), (self._group.send, sends)]
                for peer, data in messages
            ]

    def finish(self) -> None:
        works, self._works = self._works, []
        with self._explained():
            for work in works:
                work.wait()

    @contextlib.contextmanager
    def _explained(self) -> Any:
        """Gloo only says that a connection has closed."""
        try:
            yield
        except RuntimeError:
            if self._store.check([_FAILURE]):
                raise RuntimeError(self._store.get(_FAILURE).decode(errors="replace")) from None
            raise

    def leave(self, failure: str | None) -> None:
        if failure is not None and self.size > 1:
            with contextlib.suppress(RuntimeError):
                self._store.compare_set(_FAILURE, "", failure)
        self._works = []
        if dist.is_initialized():
            with contextlib.suppress(ValueError):
                dist.destroy_process_group(self._group)
        self._group = None
        if failure is not None and self.size > 1:
            time.sleep(2)  # The launcher kills all ranks once one has exited. They first say why.
