"""The one way from a function's arguments to an op's result: recorded, or else run at once."""

import functools
import weakref
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .convert import as_tensor, common_device, owned
from .device import Device, open_device
from .errors import Blame, DoesNotFit
from .extents import Extent, with_extents
from .foreign import gpu_of
from .source import Op, call, compiled, op_of, results_of
from .tensor import Tensor, tensor_of
from .trace import Trace, active
from .types import NUMBER, Element, Shape, kind_of

NUMBER_KINDS = {
    python: kind_of(element, 0, NUMBER, adapts=True)
    for python, element in [
        (bool, Element.I1),
        (int, Element.I64),
        (Extent, Element.I64),
        (float, Element.F64),
        (complex, Element.C64),
    ]
}
_new = object.__new__
_LARGE_INTEGER = kind_of(Element.U64, 0, NUMBER, adapts=True)
_OWN_SIZE = kind_of(Element.I64, 0, NUMBER, adapts=True, split=0)


def number(value: complex) -> Tensor:
    """One of Python's numbers as an operand. It becomes an argument of the program."""
    kind = NUMBER_KINDS[type(value)]
    if type(value) is int and not -(2**63) <= value < 2**63:
        if not 0 <= value < 2**64:
            raise DoesNotFit(f"{value} does not fit in 64 bits")
        kind = _LARGE_INTEGER
    return tensor_of(value, kind, (), None)


def size_operand(size: int) -> Tensor:
    """The same for a size of the result, which is split if this one is."""
    return (
        tensor_of(len(size.own), _OWN_SIZE, (), None) if isinstance(size, Extent) else number(size)
    )


def take(function: str, names: Sequence[str | int], values: Sequence[Any]) -> list[Any]:
    """The arguments as tensors on one device, but for Python's numbers, which stay as they are."""
    trace, device = active.trace, None
    for value in values:
        if isinstance(value, Tensor) and trace is None:
            if value._device is not device and device is not None:
                break
            device = value._device
        elif type(value) not in NUMBER_KINDS and (trace is None or not isinstance(value, Tensor)):
            break
    else:
        return list(values)

    named = [(f"{function}: argument {n!r}", v) for n, v in zip(names, values, strict=True)]
    convert: Callable[[Any], Tensor] = (
        functools.partial(snapshot, trace)
        if trace
        else functools.partial(as_tensor, device=common_device(named) or open_device())
    )
    taken = []
    for name, value in named:
        if type(value) not in NUMBER_KINDS and not isinstance(value, Tensor):
            with Blame(name):
                value = convert(value)
        taken.append(value)
    return taken


def take_tensors(function: str, names: Sequence[str | int], values: Sequence[Any]) -> list[Tensor]:
    """As `take`, but Python's numbers get NumPy's default types."""
    taken = take(function, names, values)
    return [
        value if isinstance(value, Tensor) and not value._kind.adapts else fixed(value)
        for value in taken
    ]


def fixed(value: Any) -> Tensor:
    """A number, or a tensor that stands for one, as a scalar that adapts to nothing."""
    tensor = value if isinstance(value, Tensor) else number(value)
    return as_number(tensor, tensor._kind.element)


def as_number(scalar: Tensor, element: Element, adapts: bool = False) -> Tensor:
    """Within a program, the result is no tensor but a plain number."""
    if scalar._kind is kind_of(element, 0, NUMBER, adapts):
        return scalar
    return apply(op_of("number", element, adapts), [scalar], ())


def snapshot(trace: Trace, value: Any, *, is_private: bool = False) -> Tensor:
    """An array as it is now, since the function may overwrite it before the program runs.

    Only a private one may be given to the user, who may write to it.
    """
    if isinstance(value, list | tuple) and any(isinstance(item, Tensor) for item in value):
        raise TypeError("this list holds separate tensors; pass one array instead")
    if is_private or type(value) is not np.ndarray:
        tensor = borrow(trace, value)
        tensor._handle, tensor._loan = owned(tensor)._handle, None
        return tensor
    known = trace.snapshots.get(id(value))
    if known is None or not _has_same_bits(value, known[0]):
        kept = value.copy()
        known = trace.snapshots[id(value)] = kept, borrow(trace, kept)
    return known[1]


def _has_same_bits(one: np.ndarray[Any, Any], other: np.ndarray[Any, Any]) -> bool:
    return (one.dtype, one.shape) == (other.dtype, other.shape) and one.tobytes() == other.tobytes()


def borrow(trace: Trace, value: Any) -> Tensor:
    """A tensor over an array. One on the host leaves the choice of device open."""
    if (gpu := gpu_of(value)) is not None:
        return as_tensor(value, gpu)
    tensor = as_tensor(value, trace.device or trace.likely_device or open_device("cpu"))
    trace.guests[id(tensor)] = weakref.ref(tensor)
    return tensor


def apply(op: Op, operands: Sequence[Tensor], shape: Shape, device: Device | None = None) -> Tensor:
    """The result of an op, on its operands' device, or else on `device`, or else on the default."""
    if (trace := active.trace) is not None:
        if device is not None:
            trace.place(device)
        return trace.record(op, operands, shape)
    key: list[Any] = [None]
    for operand in operands:
        device = operand._device or device
        key.append(operand._kind)
    key[0] = device = device or open_device()
    function, kind = op.functions.get(tuple(key)) or op.function_for(tuple(key))
    if kind.split is not None:
        shape = with_extents(kind, shape, [operand._shape for operand in operands])
    return tensor_of(call(function, operands, device)[0], kind, shape, device)


def apply_for_many(op: Op, operands: Sequence[Tensor], shapes: Sequence[Shape]) -> list[Tensor]:
    """As `apply`, for an op with a result of each of these shapes."""
    source, kinds = results_of(op, tuple([operand._kind for operand in operands]), len(shapes))
    shapes = [
        shape if kind.split is None else with_extents(kind, shape, [x._shape for x in operands])
        for kind, shape in zip(kinds, shapes, strict=True)
    ]
    if (trace := active.trace) is not None:
        return trace.record_with(op, operands, list(zip(kinds, shapes, strict=True)))
    device = next((x._device for x in operands if x._device), None) or open_device()
    handles = call(compiled(source, device), operands, device)
    return [
        tensor_of(handle, kind.held, shape, device)
        for handle, kind, shape in zip(handles, kinds, shapes, strict=True)
    ]


def apply_to_pair(op: Op, a: Tensor, b: Tensor, shape: Shape) -> Tensor | None:
    """A short way, as small ops take microseconds. None unless such operands have met before."""
    if (trace := active.trace) is not None:
        return trace.record(op, (a, b), shape) if (a._kind, b._kind) in op.results else None
    if (device := a._device) is not b._device:
        if device is not None and b._device is not None:
            return None
        device = device or b._device
    known = op.functions.get((device, a._kind, b._kind))
    if known is None:
        return None
    if a._loan is not None or b._loan is not None or known[1].split is not None:
        return apply(op, (a, b), shape)
    result = _new(Tensor)
    (result._handle,) = device.context.call(known[0], [a._handle, b._handle], None)
    result._kind, result._shape, result._device, result._loan = known[1], shape, device, None
    return result
