"""Python's operators and NumPy's ufuncs, as Spargo's functions."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._core.apply import NUMBER_KINDS, apply, number
from .._core.foreign import is_array
from .._core.tensor import Tensor, method
from .._core.types import Element
from .elementwise import FUNCTIONS, over_elements
from .products import matmul
from .shapes import transpose

_FUNCTIONS: dict[str, Callable[..., Tensor]] = {
    **{name: function for name, (function, _) in FUNCTIONS.items()},
    "matmul": matmul,
    "transpose": transpose,
}
_UFUNCS = {
    ufunc: function
    for name, function in _FUNCTIONS.items()
    if isinstance(ufunc := getattr(np, name), np.ufunc)
}


def _is_operand(value: object) -> bool:
    """Anything else gets its own turn at an operator."""
    if isinstance(value, Tensor | int | float | complex | list | tuple | range):
        return True
    if getattr(type(value), "__array_ufunc__", True) is None:
        return False
    return is_array(value) or hasattr(value, "__array__")


def _stands_for_number(value: object) -> bool:
    return value._kind.adapts if isinstance(value, Tensor) else type(value) in NUMBER_KINDS


@method
def operate(name: str, *operands: Any) -> Any:
    if all(map(_stands_for_number, operands)) and name not in ("matmul", "transpose", "imag"):
        return _as_python_would(name, *operands)
    if not all(map(_is_operand, operands)):
        return NotImplemented
    if name == "power" and type(operands[1]) is int and operands[1] == 2:
        # Unlike numpy.power, the operator squares booleans in the narrowest type.
        base = operands[0]
        operands = base.astype(np.int8) if base._kind.element == Element.I1 else base, 2
    return _FUNCTIONS.get(name, _refuse_division)(*operands)


def _refuse_division(*operands: object) -> Tensor:
    raise TypeError("// and % are for a loop's integers, not for tensors; use floor(a / b)")


def _as_python_would(name: str, *operands: Any) -> Any:
    """For numbers of which only the program knows the value, such as a loop's count."""
    if name == "remainder":
        return operands[0] - operands[0] // operands[1] * operands[1]
    if name == "invert":
        return -1 - operands[0]
    if name == "floor_divide" and not all(_is_whole(operand) for operand in operands):
        _refuse_division()
    function = "floordiv" if name == "floor_divide" else FUNCTIONS[name][1]
    tensors = [x if isinstance(x, Tensor) else number(x) for x in operands]
    return apply(over_elements(function, *[0] * len(tensors)), tensors, ())


def _is_whole(value: Any) -> bool:
    return value._kind.is_whole if isinstance(value, Tensor) else isinstance(value, int)


@method
def call_ufunc(
    ufunc: np.ufunc, method: str, inputs: tuple[Any, ...], options: dict[str, Any]
) -> Any:
    """One that Spargo has stays on the device. Any other is NumPy's, on copies."""
    if not all(map(_is_known, (*inputs, *options.get("out", ())))):
        return NotImplemented
    if method == "__call__" and not options and ufunc in _UFUNCS:
        return _UFUNCS[ufunc](*inputs)
    written = inputs[:1] if method == "at" else options.get("out", ())
    if any(isinstance(array, Tensor) for array in written):
        name = ufunc.__name__ + (".at" if method == "at" else ": argument 'out'")
        raise TypeError(f"{name}: a tensor cannot be written to; work on its numpy()")
    options = {name: _on_host(value) for name, value in options.items()}
    return getattr(ufunc, method)(*map(_on_host, inputs), **options)


def _is_known(value: object) -> bool:
    """An object with ufuncs of its own knows best what they mean for it."""
    own = getattr(type(value), "__array_ufunc__", np.ndarray.__array_ufunc__)
    return own is np.ndarray.__array_ufunc__ or hasattr(value, "__dlpack__")


def _on_host(value: object) -> object:
    if isinstance(value, tuple):
        return tuple(map(_on_host, value))
    return np.asarray(value) if isinstance(value, Tensor) else value
