"""NumPy's own functions, called on tensors. One that Spargo has too stays on the device."""

import functools
import importlib
import warnings
from collections.abc import Callable, Collection
from typing import Any

import numpy as np

from .._core.tensor import Tensor, method

_ASKS_FOR_THE_HOST = frozenset(
    ["array2string", "array_repr", "array_str", "save", "savetxt", "savez", "savez_compressed"]
)
_WRITES_TO_FIRST = frozenset(["copyto", "fill_diagonal", "put", "put_along_axis"])


def namespace() -> Any:
    """The package imports this module, so it is looked up when it is needed."""
    return importlib.import_module("spargo")


@functools.cache
def _ours(theirs: Any) -> Any:
    """None if Spargo has no such function."""
    name = getattr(theirs, "__name__", "")
    for source, target in [(np, namespace()), (np.linalg, namespace().linalg)]:
        if getattr(source, name, None) is theirs and getattr(target, name, theirs) is not theirs:
            return getattr(target, name)
    return None


@method
def call_ufunc(
    ufunc: np.ufunc, method: str, inputs: tuple[Any, ...], options: dict[str, Any]
) -> Any:
    if not all(map(_is_known, (*inputs, *options.get("out", ())))):
        return NotImplemented
    name = ufunc.__name__ if method == "__call__" else f"{ufunc.__name__}.{method}"
    written = inputs[:1] if method == "at" else options.get("out", ())
    if written and not any(isinstance(array, Tensor) for array in written):
        return _on_host(getattr(ufunc, method), inputs, options)  # As in `array += tensor`.
    function = _ours(ufunc)
    if function is not None and method != "__call__":
        function = getattr(function, method, None)
    if function is not None:
        return function(*inputs, **options)
    if written:
        raise TypeError(f"{name}: Spargo lacks this function, so it cannot write to a tensor")
    _warn(name)
    return _on_host(getattr(ufunc, method), inputs, options)


def call_function(
    self: Tensor,
    theirs: Callable[..., Any],
    types: Collection[type],
    arguments: tuple[Any, ...],
    options: dict[str, Any],
) -> Any:
    if not all(issubclass(one, Tensor | np.ndarray) or hasattr(one, "__dlpack__") for one in types):
        return NotImplemented
    name = theirs.__name__
    fills_host = name in _WRITES_TO_FIRST and arguments and isinstance(arguments[0], np.ndarray)
    if (function := _ours(theirs)) is not None and not fills_host:
        return function(*arguments, **options)
    if name not in _ASKS_FOR_THE_HOST and not fills_host:
        _warn(name)
    return _on_host(theirs, arguments, options)


def _warn(name: str) -> None:
    message = f"Spargo has no {name}, so NumPy computes it on a copy on the host"
    warnings.warn(f"{message}; to ask for that, pass x.numpy()", RuntimeWarning, stacklevel=4)


def _is_known(value: object) -> bool:
    """An object with ufuncs of its own knows best what they mean for it."""
    own = getattr(type(value), "__array_ufunc__", np.ndarray.__array_ufunc__)
    return own is np.ndarray.__array_ufunc__ or hasattr(value, "__dlpack__")


def _on_host(function: Callable[..., Any], arguments: Any, options: dict[str, Any]) -> Any:
    """The copies cannot be written, so that a write which would be lost is an error."""
    copies = []

    def copied(value: Any) -> Any:
        if type(value) in (list, tuple):
            return type(value)(map(copied, value))
        if isinstance(value, Tensor):
            copies.append(value := np.asarray(value))
            value.flags.writeable = False
        return value

    result = function(*copied(arguments), **{key: copied(x) for key, x in options.items()})
    is_view = isinstance(result, np.ndarray) and any(np.may_share_memory(result, x) for x in copies)
    return result.copy() if is_view else result
