"""Gives a tensor that users hold a new value."""

import sys
import time
import weakref

from .foreign import GIVEN_UP
from .tensor import Tensor, tensor_of
from .trace import active
from .types import BORROW_WRITABLE
from .views import View, copy, forget_views, has_value, views_of

_GRAPH_RELEASE_SECONDS = 0.5
"""The driver reports a destroyed graph from a thread of its own, well within this time."""


def _is_fixed_by_a_graph(root: Tensor) -> bool:
    """A graph may have read a view's value alone, if that was worked out before the capture."""
    tensors = [root, *filter(has_value, views_of(root))]
    return any(root._device.context.is_fixed(tensor._handle) for tensor in tensors)


def _require_no_graph(root: Tensor) -> None:
    deadline = time.monotonic() + _GRAPH_RELEASE_SECONDS
    while _is_fixed_by_a_graph(root):
        if time.monotonic() > deadline:
            raise ValueError(
                "a CUDA graph uses this tensor, and its replays would not follow a write; write "
                "to a copy(), or delete the graph, or capture it over an array of PyTorch or "
                "CuPy, which spargo.asarray shares"
            )
        time.sleep(_GRAPH_RELEASE_SECONDS / 100)


def require_writable(root: Tensor) -> None:
    # Only the stream of another library can capture.
    if type(root) is Tensor and root._loan is None and root._device.followed is not None:
        _require_no_graph(root)
    if (trace := active.trace) is not None:
        trace.updates.require_writable(root)
        trace.shared.require_no_overlap(root, trace.updates.origins.values())
    elif root._loan is not None:
        root._loan.require_writable()


def spare(root: Tensor) -> Tensor:
    """The tensor as the operand of one op, which may write its result there. Then `store` it."""
    if active.trace is not None:
        return root
    forget_views(root)
    if root._loan is None and sys.getrefcount(root._handle) > 2:
        return root
    operand = tensor_of(root._handle, root._kind, root._shape, root._device)
    operand._loan = loan = root._loan or GIVEN_UP
    if loan.span is not None:
        context = root._device.context
        operand._handle = context.create(root._type, [loan.span], BORROW_WRITABLE, None)
    return operand


def store(root: Tensor, value: Tensor, *, is_update: bool = False) -> None:
    """`value` is no view, and nothing else holds it. An update made it from the root's memory."""
    if (trace := active.trace) is not None:
        trace.write(root, value, is_update)
        trace.deliver_shared_writes()
    else:
        device = root._device  # This also ends the wait of a tracer whose function failed.
        if root._loan is None:
            root._handle, root._kind, root._shape = value._handle, value._kind, value._shape
        else:
            assert root._loan.span is not None
            device.context.copy_out(value._handle, 0, root._loan.span, root._stream())
    forget_views(root)


def renew(tensor: Tensor, value: Tensor) -> None:
    """As `store`, but it parts from its root or its views, as SciPy's do with new arrays."""
    if type(tensor) is View:
        handle, device = tensor._handle, tensor._device
        del tensor._root._views[id(tensor)], tensor._root, tensor._steps
        tensor.__class__ = Tensor  # type: ignore[assignment]
        tensor._handle, tensor._device = handle, device
    require_writable(tensor)
    if next(views_of(tensor), None) is not None:
        hand_views_to(copy(tensor), tensor)
    store(tensor, value)
    tensor._entries = None


def hand_views_to(heir: Tensor, root: Tensor, kept: Tensor | None = None) -> None:
    heir._views = weakref.WeakValueDictionary()
    for view in views_of(root):
        if view is not kept:
            view._root, heir._views[id(view)] = heir, root._views.pop(id(view))
