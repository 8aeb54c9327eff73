"""Gives a tensor that users hold a new value."""

import sys
import weakref

from .foreign import GIVEN_UP
from .tensor import Tensor, tensor_of
from .trace import active
from .types import BORROW_WRITABLE
from .views import View, copy, forget_views, views_of


def require_writable(root: Tensor) -> None:
    if active.trace is not None:
        active.trace.updates.require_writable(root)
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
    if active.trace is not None:
        active.trace.write(root, value, is_update)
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
