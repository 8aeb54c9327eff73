"""`x[key] = value` and `x += y`, which change the tensor that the caller holds."""

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._core.apply import NUMBER_KINDS, take
from .._core.convert import owned
from .._core.errors import Blame
from .._core.jit import Jit
from .._core.tensor import Tensor, method
from .._core.trace import active
from .._core.types import DENSE, Element, Shape
from .._core.views import Step, View, copy, path_to, views_of
from .._core.writes import hand_views_to, require_writable, spare, store
from . import indexing, structure  # noqa: F401
from .arguments import can_hold
from .elementwise import where
from .keys import filled, parts_of, select, stretched
from .steps import Pick, Reshape, Slice, extended, reshaped
from .storage import astype, convert

_ONE_OP = {"add": "iufc", "sub": "iufc", "mul": "iufc", "truediv": "fc"}
"""For these kinds of dtype, the operator is one op that keeps the dtype and cannot fail."""


def write(x: Tensor, more: Sequence[Step], part: Tensor) -> None:
    """Puts `part`, which has the right shape and dtype, where the steps lead."""
    root, steps = path_to(x)
    require_writable(root)
    steps = extended(root, steps, more)
    is_whole = all(step.is_whole for step in steps)
    if is_whole or path_to(part)[0] is root:
        part = copy(part)
    elif root._loan is not None and active.trace is None:
        part = owned(part)  # The two may share memory.
    if not is_whole and type(steps[0]) is Reshape and active.trace is None:
        # As one program, since between two calls the root would still hold its memory.
        _write_as_one_program(root, steps, part)
    else:
        _write(root, steps, part)


def _write(root: Tensor, steps: tuple[Step, ...], part: Tensor) -> None:
    bases = [root]
    reads = max((place for place, step in enumerate(steps) if not step.is_whole), default=-1)
    for place, step in enumerate(steps[:-1]):
        bases.append(step.get(bases[-1], borrows=False) if place < reads else root)
    for place in reversed(range(len(steps))):
        is_in_place = place == 0 and type(steps[0]) in (Slice, Pick) and not root._kind.is_sparse
        part = steps[place].put(spare(root) if is_in_place else bases[place], part)
    store(root, convert(part, root.format), is_update=reads >= 0)


_write_as_one_program = Jit(_write, ["steps"])


def _value_for(x: Tensor, value: Any, shape: Shape) -> Tensor:
    """In the dtype of `x`, and of a shape that broadcasts to the given one."""
    element = x._kind.element
    if isinstance(value, np.generic):
        value = value.item()
    if type(value) in NUMBER_KINDS:
        return filled(x, (), element.fitted(value), element)
    if isinstance(value, list | tuple) and any(isinstance(item, Tensor) for item in value):
        items = [_value_for(x, item, shape[1:]) for item in value]
        value = structure.concatenate([reshaped(item, (1, *item.shape)) for item in items], 0)
    tensor: Tensor = take("assignment", ["x", "value"], [x, value])[1]
    given = own = tensor._shape
    while len(own) > len(shape) and own[0] == 1:
        own = own[1:]
    if x._kind.is_sparse and len(shape) == 1 and own == (*shape, 1):
        own = shape  # SciPy takes a column there.
    pairs = zip(reversed(own), reversed(shape), strict=False)
    if len(own) > len(shape) or any(size not in (1, wanted) for size, wanted in pairs):
        raise ValueError(f"a value of shape {given} does not broadcast to the shape {shape}")
    if tensor._kind.element != element:
        with Blame("assignment"):
            tensor = astype(tensor, element.dtype)
    return tensor if own == given else reshaped(tensor, own)


def is_same_view(value: object, x: Tensor, more: Sequence[Step]) -> bool:
    """As at the end of `x[a:b] += y`."""
    root, steps = path_to(x)
    if type(value) is not View or value._root is not root:
        return False
    steps = extended(root, steps, more)
    return not any(step.is_traced for step in (*steps, *value._steps)) and steps == value._steps


@method
def set_item(x: Tensor, key: Any, value: Any) -> None:
    parts = parts_of(x, key)
    if x._kind.is_sparse:
        _set_entries(x, parts, value)
    elif _is_masked_fill(x, parts, value):
        # This way needs no count of the elements, for which the host would have to wait.
        mask = reshaped(parts[0], parts[0].shape + (1,) * (x.ndim - parts[0].ndim))
        write(x, [], where(convert(mask, DENSE), _value_for(x, value, ()), x))
    else:
        steps, shape, _ = select(x, parts)
        if not is_same_view(value, x, steps):
            write(x, steps, stretched(convert(_value_for(x, value, shape), DENSE), shape))


def _is_masked_fill(x: Tensor, parts: list[Any], value: Any) -> bool:
    mask = parts[0] if len(parts) == 1 else None
    if not isinstance(mask, Tensor) or mask._kind.element != Element.I1:
        return False
    is_scalar = type(value) in NUMBER_KINDS or getattr(value, "shape", None) == ()
    return is_scalar and mask.shape == x.shape[: mask.ndim]


def _set_entries(x: Tensor, parts: list[Any], value: Any) -> None:
    """Elements named one by one are all stored. Of a slice or a block, the nonzeros are."""
    steps, shape, _ = select(x, parts)
    part = _value_for(x, value, shape)
    if not shape:
        assert type(steps[0]) is Slice
        indices = [filled(x, (1,), offset, Element.I64) for offset in steps[0].offsets]
        steps, shape = [Pick(indices, 0, (1,))], (1,)
    if any(len(pick.indices) == x.ndim for pick in _picks(steps)):
        part = stretched(convert(part, DENSE), shape)
    else:
        part = reshaped(part, (1,) * (len(shape) - part.ndim) + part.shape)
        # It is sparse before it is stretched, so that zeros cost nothing.
        part = stretched(convert(part, structure.format_like(part, part.shape, "coo")), shape)
    root = path_to(x)[0]
    before = copy(root) if any(other is not x for other in views_of(root)) else None
    write(x, steps, part)
    root._entries = None
    if before is not None and before.nnz != root.nnz:
        hand_views_to(before, root, kept=x)


def _picks(steps: Sequence[Step]) -> list[Pick]:
    return [step for step in steps if type(step) is Pick]


def fold_at(x: Tensor, key: Any, values: Any, fold: str) -> None:
    """As `numpy.add.at`, also for "mul", "min" and "max": a repeated index counts each time."""
    if x._kind.is_sparse:
        raise TypeError("argument 'a' must be dense; add a sparse tensor of the entries instead")
    steps, shape, _ = select(x, parts_of(x, key))
    if not _picks(steps):
        first = filled(x, (1,), 0, Element.I32)
        steps += [Reshape(shape, (1, *shape)), Pick([first], 0, (1, *shape))]
        steps.append(Reshape((1, *shape), shape))
    _picks(steps)[0].fold = fold
    given = values if type(values) in NUMBER_KINDS else take("at", "ab", [x, values])[1]
    _require_castable(np.result_type(x.dtype, getattr(given, "dtype", given)), x)
    write(x, steps, stretched(convert(_value_for(x, given, shape), DENSE), shape))


def _require_castable(dtype: np.dtype[Any], x: Tensor) -> None:
    if not can_hold(x.dtype, dtype):
        raise TypeError(
            f"cannot write a result of {dtype} to a tensor of {x.dtype} in place; write "
            f"`x = x + y` for a new tensor"
        )


@method
def operate_in_place(name: str, x: Tensor, y: Any) -> Any:
    """NotImplemented makes Python bind a new tensor, as for NumPy's scalars and SciPy's sums."""
    is_scalar = type(y) in NUMBER_KINDS or getattr(y, "shape", None) == ()
    if x._kind.is_sparse and not (name in ("mul", "truediv") and is_scalar):
        return NotImplemented
    if not x._shape and type(x) is not View:
        return NotImplemented
    require_writable(path_to(x)[0])
    if _keeps_type(name, x, y):
        store(x, getattr(operator, name)(spare(x), y), is_update=True)
        return x
    result = getattr(x, f"__{name}__")(y)
    if result is NotImplemented:
        return result
    if result._shape != x._shape:
        raise ValueError(f"a result of shape {result.shape} cannot replace a tensor of {x.shape}")
    _require_castable(result.dtype, x)
    if result._kind.element != x._kind.element:
        result = astype(result, x.dtype)
    write(x, [], convert(result, x.format))
    return x


def _keeps_type(name: str, x: Tensor, y: Any) -> bool:
    if type(x) is View or x._loan is not None or x._kind.is_sparse:
        return False
    if isinstance(y, Tensor):
        fits = y._kind is x._kind and y._shape == x._shape
        fits = fits or (not y._shape and y._kind.element == x._kind.element)
    else:
        fits = type(y) in (int, float) and not x._kind.is_whole
    return fits and x.dtype.kind in _ONE_OP.get(name, "")
