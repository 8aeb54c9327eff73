"""The processes that this one works with, over whatever carries their messages."""

import abc
import ctypes
import pickle
import re
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

T = TypeVar("T")
Message = tuple[int, "ctypes.Array[ctypes.c_char]"]
"""A peer, and the bytes that go to it or come from it."""


class Ranks(abc.ABC):
    rank: int
    size: int

    @abc.abstractmethod
    def start(self, sends: Sequence[Message], receives: Sequence[Message]) -> None:
        """As in spargo/distributed.h."""

    @abc.abstractmethod
    def finish(self) -> None:
        """Raises if a rank that it waits for has failed or ended."""

    @abc.abstractmethod
    def leave(self, failure: str | None) -> None:
        """For when the process ends."""

    def gather(self, own: T) -> list[T]:
        """What each rank gives."""
        text = pickle.dumps(own)
        lengths = self._swap(len(text).to_bytes(8), [8] * self.size)
        texts = self._swap(text, [int.from_bytes(length) for length in lengths])
        return [
            own if peer == self.rank else pickle.loads(texts[peer]) for peer in range(self.size)
        ]

    def _swap(self, own: bytes, lengths: list[int]) -> list[bytes]:
        others = [peer for peer in range(self.size) if peer != self.rank]
        outgoing = ctypes.create_string_buffer(own, len(own))
        incoming = [ctypes.create_string_buffer(length) for length in lengths]
        self.start(
            [(peer, outgoing) for peer in others], [(peer, incoming[peer]) for peer in others]
        )
        self.finish()
        return [own if peer == self.rank else got.raw for peer, got in enumerate(incoming)]

    def together(self, work: Callable[[], T], first_row: int = 0) -> T:
        """Runs work of this rank's own. If it fails on any rank, all raise the first one's error.

        A row that the error names is counted from `first_row`.
        """
        failure: Exception | None = None
        try:
            result = work()
        except Exception as error:
            failure = error
            if error.args and isinstance(text := error.args[0], str):
                whole = re.sub(r"\brow (\d+)", lambda row: f"row {int(row[1]) + first_row}", text)
                error.args = (whole, *error.args[1:])
        for error_of_rank in self.gather(failure):
            if error_of_rank is not None:
                raise error_of_rank
        return result


class Joined:
    ranks: Ranks | None = None
    device: Any = None
    """From here on the default one."""


joined = Joined()
