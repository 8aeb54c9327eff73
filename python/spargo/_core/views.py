"""Tensors that stand for a part of another, or for its elements in another arrangement.

A view holds no memory that could be written. It is worked out from its root when an op needs it,
and forgets that value when the root changes.
"""

from __future__ import annotations

import contextlib
import math
import weakref
from collections.abc import Iterator
from typing import Any, NamedTuple, Protocol

from .apply import apply
from .source import op_of
from .tensor import Tensor
from .trace import active
from .types import Kind, Shape


class Layout(NamedTuple):
    """Where NumPy would have the elements, counted in elements."""

    offset: int | None
    """In the root's memory. None if they do not lie there, or if nobody asks."""
    strides: Shape

    @staticmethod
    def row_major(shape: Shape, offset: int | None = None) -> Layout:
        return Layout(offset, tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape))))


class Step(Protocol):
    """Leads from a tensor to a part of it, and back."""

    @property
    def shape(self) -> Shape: ...

    @property
    def is_whole(self) -> bool:
        """Whether the part has every element, so that `put` does not read its base."""

    @property
    def is_traced(self) -> bool:
        """Whether it holds a tensor, such as a loop's count."""

    def get(self, base: Tensor, borrows: bool) -> Tensor: ...

    def put(self, base: Tensor, part: Tensor) -> Tensor: ...

    def place(self, base: Layout) -> Layout: ...


class View(Tensor):
    __slots__ = ()

    def __getattr__(self, name: str) -> Any:
        if name == "_device":
            return self._root._device
        if name != "_handle":
            raise AttributeError(f"a tensor has no attribute {name!r}")
        root, trace = self._root, active.trace
        is_known = trace is None or not (
            type(root) is not Tensor
            or trace.is_guest(root)
            or any(step.is_traced for step in self._steps)
        )
        active.trace = None if is_known else trace
        try:
            value = self._derived(borrows=is_known)
        finally:
            active.trace = trace
        # Another library may write to memory that it shares, and would not tell.
        if is_known and root._loan is None:
            self._handle, self._device = value._handle, value._device
        return value._handle

    @property
    def device(self) -> str:
        return self._root.device

    def _derived(self, borrows: bool = True) -> Tensor:
        value = self._root
        for step in self._steps:
            value = step.get(value, borrows)
        return value if self._steps else copy(value)

    def __repr__(self) -> str:
        if active.trace is not None and active.trace.is_nested:
            return f"<traced spargo.Tensor: {self._type}>"
        return super().__repr__()


def view_of(root: Tensor, steps: tuple[Step, ...], kind: Kind) -> Tensor:
    view = object.__new__(View)
    view._root, view._steps, view._kind, view._loan = root, steps, kind, None
    view._shape = steps[-1].shape if steps else root._shape
    if active.trace is None:
        view._device = root._device
    if not hasattr(root, "_views"):
        root._views = weakref.WeakValueDictionary()
    root._views[id(view)] = view
    return view


def views_of(root: Tensor) -> Iterator[Tensor]:
    views = getattr(root, "_views", None)
    return iter(list(views.values()) if views else ())


def has_value(view: Tensor) -> bool:
    """Whether it has been worked out since its root last changed."""
    try:
        object.__getattribute__(view, "_handle")
    except AttributeError:
        return False
    return True


def forget_views(root: Tensor) -> None:
    for view in views_of(root):
        with contextlib.suppress(AttributeError):
            del view._handle


def path_to(tensor: Tensor) -> tuple[Tensor, tuple[Step, ...]]:
    """The tensor that holds the elements, and the steps from that."""
    if type(tensor) is View:
        return tensor._root, tensor._steps
    return path_to(tensor._root) if tensor._is_matrix else (tensor, ())


def layout_of(tensor: Tensor, offset: int | None = None) -> Layout:
    """With an `offset` of 0 it finds the true one, for which it may have to read an index."""
    root, steps = path_to(tensor)
    layout = Layout.row_major(root._shape, offset)
    for step in steps:
        layout = step.place(layout)
    return layout


def is_contiguous(tensor: Tensor) -> bool:
    """Whether NumPy would have its elements in one piece, in row-major order."""
    strides = zip(layout_of(tensor).strides, Layout.row_major(tensor.shape).strides, strict=True)
    return all(size < 2 or a == b for size, (a, b) in zip(tensor.shape, strides, strict=True))


def copy(tensor: Tensor) -> Tensor:
    """A tensor of its own. It shares the memory of a whole tensor until either is written."""
    if type(tensor) is View:
        return tensor._derived(borrows=False)
    if not tensor._shape:
        return apply(op_of("fill", tensor._kind.element), [tensor], ())
    return apply(op_of("convert", tensor.format), [tensor], tensor._shape)
