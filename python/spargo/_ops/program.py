"""Programs that are written in MLIR."""

import functools
from typing import Any

import numpy as np

from .. import _native
from .._core.apply import NUMBER_KINDS, apply, as_number, number, take
from .._core.convert import adopt, as_tensor, common_device
from .._core.device import Device, open_device
from .._core.errors import Blame
from .._core.source import Explanation, Source, call, compiled, op_of
from .._core.tensor import Tensor
from .._core.trace import Trace, active
from .._core.types import NUMBER, Element, Shape, TensorType, kind_of
from .storage import asarray


class Program:
    """A compiled function. A call returns None, a tensor, or a tuple of them."""

    def __init__(self, source: Source, device: Device) -> None:
        self._source = source
        self._device = device
        function = compiled(source, device)
        self._name = function.name()
        self._parameters = [TensorType.of(fields) for fields in function.parameters()]

    def __call__(self, *args: object) -> Any:
        if len(args) != len(self._parameters):
            raise TypeError(
                f"{self._name} takes {len(self._parameters)} arguments, but got {len(args)}"
            )
        results = self._record(active.trace, args) if active.trace else None
        if results is None:
            results = self._run(args)
        return results[0] if len(results) == 1 else tuple(results) or None

    def explain(self) -> Explanation:
        """Where each op runs on a GPU, and why."""
        return self._source.explain()

    def mlir(self, stage: str = "input") -> str:
        """The program at a stage of `spargo compile --emit`."""
        return self._source.emit(stage)

    def _run(self, args: tuple[Any, ...]) -> list[Tensor]:
        trace = active.trace
        named = [(f"{self._name}: argument {place}", arg) for place, arg in enumerate(args, 1)]
        device = trace.settle() if trace else common_device(named) or self._device
        arguments = []
        for (name, value), parameter in zip(named, self._parameters, strict=True):
            with Blame(name):
                arguments.append(as_tensor(_fit(value, parameter, device), device))
        handles = call(compiled(self._source, device), arguments, device)
        return [adopt(handle, device) for handle in handles]

    @functools.cached_property
    def _signature(self) -> tuple[list[Any], list[Any]]:
        return _native.signature(self._source)

    def _record(self, trace: Trace, args: tuple[Any, ...]) -> list[Tensor] | None:
        """None if only a run can tell the sizes of the results."""
        values = take(self._name, range(1, len(args) + 1), args)
        operands = []
        sizes: dict[int, int] = {}
        for place, (value, parameter) in enumerate(zip(values, self._parameters, strict=True)):
            with Blame(f"{self._name}: argument {place + 1}"):
                operands.append(_as_operand(value, parameter))
            trace.lift(operands[-1])
            has = (value,) if type(value) is int else operands[-1].shape
            sizes.update(zip(self._signature[0][place][1], has, strict=False))

        types = []
        for element, classes, format in self._signature[1]:
            shape = tuple(size if size >= 0 else sizes.get(size, -1) for size in classes)
            shape = () if format == NUMBER else shape
            if -1 in shape and trace.is_nested:
                raise TypeError(
                    f"{self._name}: the sizes of its results do not follow from those of its "
                    "arguments, so it cannot be called within a loop or a branch of spargo.jit"
                )
            if -1 in shape:
                return None
            types.append((kind_of(element, len(shape), format), shape))
        op = op_of("call", self._source.name, self._source.program, self._name)
        return trace.record_with(op, operands, types)


def _fit(value: Any, parameter: TensorType, device: Device) -> Any:
    """A Python number takes the parameter's type. A tensor must have it."""
    if isinstance(value, Tensor) and value._kind.adapts:
        value = value.item()
    if type(value) not in NUMBER_KINDS or parameter.shape:
        return value
    value = _checked(value, parameter.element)
    if parameter.element.is_half:
        return asarray(value, device.name, dtype=parameter.element.dtype)
    return np.array(value, parameter.element.dtype)


def _checked(value: Any, element: Element) -> Any:
    if element.is_whole and not isinstance(value, int):
        raise TypeError(f"expected an integer, but got {value}")
    return element.fitted(value)


def _as_operand(value: Any, parameter: TensorType) -> Tensor:
    tensor = value if isinstance(value, Tensor) else number(_checked(value, parameter.element))
    element, kind = parameter.element, tensor._kind
    adapts = kind.adapts and (kind.is_whole or not element.is_whole)
    if not (adapts or _signless(kind.element) == element) or not _fits(
        tensor.shape, parameter.shape
    ):
        raise ValueError(
            f"expected {element.dtype_name} of shape {parameter.shape}, but got {tensor._type}"
        )
    if parameter.format == NUMBER:
        return as_number(tensor, element)
    return tensor if tensor.shape else apply(op_of("fill", element), [tensor], ())


def _signless(element: Element) -> int:
    return element - Element.U8 + Element.I8 if element >= Element.U8 else element


def _fits(shape: Shape, wanted: Shape) -> bool:
    return len(shape) == len(wanted) and all(
        size in (has, -1) for has, size in zip(shape, wanted, strict=True)
    )


def compile(mlir_text: str, entry: str | None = None, *, device: str | None = None) -> Program:
    """Compiles `entry`, or else `main`, or else the only public function of a program.

    It runs where its arguments are, and on `device` if all of them are on the host.
    """
    if not isinstance(mlir_text, str) or "\0" in mlir_text:
        raise TypeError("compile: argument 'mlir_text' must be the program's text")
    with Blame("compile: argument 'device'"):
        target = open_device(device)
    return Program(Source("<mlir_text>", mlir_text, entry or ""), target)
