"""Memory that a traced function can also reach through another library.

Its ops run later than their lines do, so a write by that library would come too early for them.
"""

from typing import Any

from .tensor import Tensor


class SharedMemory:
    """What one call of a function under `jit` knows of such memory."""

    __slots__ = ("_arguments", "_versions")

    def __init__(self, arguments: list[object] | None) -> None:
        self._arguments = arguments
        """None for a function of Spargo's own, which uses no other library's names."""
        self._versions: list[tuple[Any, int]] = []

    def add_argument(self, tensor: Tensor) -> None:
        """For one that stands for an array, or lies within a container."""
        if self._arguments is not None:
            self._arguments.append(tensor)

    def _is_watched(self, tensor: Tensor) -> bool:
        loan = tensor._loan
        if loan is None or self._arguments is None:
            return False
        return loan.span is not None or loan.counted is not None

    def has_other_name(self, tensor: Tensor) -> bool:
        """The function is taken to use an argument by the name that it was given."""
        return self._is_watched(tensor) and all(tensor is not x for x in self._arguments or ())

    def needs_copy(self, tensor: Tensor) -> bool:
        """PyTorch counts its writes, so its memory is checked instead."""
        return self._is_watched(tensor) and getattr(tensor._loan, "counted", None) is None

    def may_have_changed(self, tensor: Tensor) -> bool:
        """Whether each use needs a copy of its own."""
        return self.needs_copy(tensor) and self.has_other_name(tensor)

    def watch(self, tensor: Tensor) -> None:
        counted = getattr(tensor._loan, "counted", None)
        if counted is not None and self._is_watched(tensor):
            self._versions.append((counted, counted._version))

    def stop_watching(self) -> None:
        self._versions.clear()

    def require_unchanged(self, function: str) -> None:
        if any(counted._version != version for counted, version in self._versions):
            raise RuntimeError(
                f"{function} wrote with PyTorch to memory that one of its earlier ops has yet to "
                "read; under spargo.jit, write through the spargo.Tensor, or give that op a clone()"
            )
