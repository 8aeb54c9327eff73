"""Programs that are written in MLIR."""

from typing import Any

import numpy as np

from .arguments import as_argument, call
from .convert import adopt, asarray, common_device
from .device import Device, open_device
from .errors import Blame
from .source import Explanation, Source, compiled
from .tensor import Tensor
from .trace import active, number_type
from .types import TensorType


class Program:
    """A compiled function. A call returns None, a tensor, or a tuple of them."""

    def __init__(self, source: Source, device: Device) -> None:
        self._source = source
        self._device = device
        function = compiled(source, device)
        self._name = function.name()
        self._parameters = [TensorType.of(fields) for fields in function.parameters()]

    def __call__(self, *args: object) -> Any:
        if active.trace is not None:
            raise TypeError(f"{self._name}: a program in MLIR cannot be called within spargo.jit")
        if len(args) != len(self._parameters):
            raise TypeError(
                f"{self._name} takes {len(self._parameters)} arguments, but got {len(args)}"
            )
        named = [(f"{self._name}: argument {number}", arg) for number, arg in enumerate(args, 1)]
        device = common_device(named) or self._device
        arguments = [
            _fit(name, value, parameter, device)
            for (name, value), parameter in zip(named, self._parameters, strict=True)
        ]
        handles = call(compiled(self._source, device), arguments, device)
        results = tuple(adopt(handle, device) for handle in handles)
        return results[0] if len(results) == 1 else results or None

    def explain(self) -> Explanation:
        """Where each op runs on a GPU, and why."""
        return self._source.explain()

    def mlir(self, stage: str = "input") -> str:
        """The program at a stage of `spargo compile --emit`."""
        return self._source.emit(stage)


def _fit(name: str, value: Any, parameter: TensorType, device: Device) -> Tensor:
    """A Python number takes the parameter's type. A tensor must have it."""
    number = number_type(value)
    if number is None or parameter.shape:
        return as_argument(name, value, device)
    with Blame(name):
        if parameter.element.is_whole and not number.element.is_whole:
            raise TypeError(f"expected an integer, but got {value}")
        if parameter.element.is_half:
            return asarray(value, device.name, dtype=parameter.element.dtype)
        array = np.array(value, parameter.element.dtype)
    return as_argument(name, array, device)


def compile(mlir_text: str, entry: str | None = None, *, device: str | None = None) -> Program:
    """Compiles `entry`, or else `main`, or else the only public function of a program.

    It runs where its arguments are, and on `device` if all of them are on the host.
    """
    if not isinstance(mlir_text, str) or "\0" in mlir_text:
        raise TypeError("compile: argument 'mlir_text' must be the program's text")
    with Blame("compile: argument 'device'"):
        target = open_device(device)
    return Program(Source("<mlir_text>", mlir_text, entry or ""), target)
