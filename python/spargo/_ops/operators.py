"""Python's operators, as Spargo's functions."""

from collections.abc import Callable
from typing import Any

from .._core.apply import NUMBER_KINDS, apply, as_number, number
from .._core.foreign import is_array
from .._core.tensor import Tensor, method
from .._core.types import Element
from .elementwise import FUNCTIONS, square
from .mapping import over_elements
from .products import matmul
from .shapes import transpose

_FUNCTIONS: dict[str, Callable[..., Tensor]] = {
    **{name: function for name, (function, _) in FUNCTIONS.items()},
    "matmul": matmul,
    "transpose": transpose,
}
_OF_TENSORS_ALONE = ("matmul", "transpose", "imag", "left_shift", "right_shift")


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
    is_square = name == "power" and type(operands[1]) is int and operands[1] == 2
    if is_square and not operands[0]._kind.adapts:
        return square(operands[0])  # Unlike numpy.power, it squares booleans in the narrowest type.
    if all(map(_stands_for_number, operands)) and name not in _OF_TENSORS_ALONE:
        return _as_python_would(name, *operands)
    if not all(map(_is_operand, operands)):
        return NotImplemented
    return _FUNCTIONS[name](*operands)


def _as_python_would(name: str, *operands: Any) -> Any:
    """For numbers of which only the program knows the value, such as a loop's count."""
    if name in ("floor_divide", "remainder") and not all(map(_is_whole, operands)):
        return as_number(_FUNCTIONS[name](*operands), Element.F64, adapts=True)
    if name == "remainder":
        return operands[0] - operands[0] // operands[1] * operands[1]
    if name == "invert":
        return -1 - operands[0]
    function = "floordiv" if name == "floor_divide" else FUNCTIONS[name][1]
    tensors = [x if isinstance(x, Tensor) else number(x) for x in operands]
    return apply(over_elements(function, *[x._kind for x in tensors]), tensors, ())


def _is_whole(value: Any) -> bool:
    return value._kind.is_whole if isinstance(value, Tensor) else isinstance(value, int)
