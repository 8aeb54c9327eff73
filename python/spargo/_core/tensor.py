"""The tensor that users hold."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import numpy.typing as npt

from .. import _native
from .device import Device
from .foreign import Loan
from .types import DENSE, NUMBER, Kind, Shape, TensorType, kind_of

if TYPE_CHECKING:
    from weakref import WeakValueDictionary

    from .trace import Scope
    from .views import Step

Axis = int | tuple[int, ...] | None
_Function = TypeVar("_Function", bound=Callable[..., Any])
_Method = Callable[..., "Tensor"]
_Binary = Callable[["Tensor", object], "Tensor"]

_functions: dict[str, Callable[..., Any]] = {}
"""What the methods call. Those functions need this class, so they add themselves."""


def method(function: _Function) -> _Function:
    """Marks a function that one of Tensor's methods or operators calls by its name."""
    _functions[function.__name__] = function
    return function


def _operator(name: str) -> Callable[..., Tensor]:
    return lambda *operands: _functions["operate"](name, *operands)


def _binary(name: str) -> tuple[_Binary, _Binary]:
    """An operator and its reflection, each with a short way for the common operands."""

    numbers = (float,) if name == "power" else (float, int)  # `operate` has a rule for `x**2`.

    def forward(self: Tensor, other: object) -> Any:
        if (isinstance(other, Tensor) or type(other) in numbers) and not self._kind.adapts:
            return _functions[name](self, other)
        return _functions["operate"](name, self, other)

    def reflected(self: Tensor, other: object) -> Any:
        if type(other) in (float, int) and not self._kind.adapts:
            return _functions[name](other, self)
        return _functions["operate"](name, other, self)

    return forward, reflected


def _in_place(name: str) -> _Binary:
    return lambda self, other: _functions["operate_in_place"](name, self, other)


class Tensor:
    """A dense or sparse tensor that stays on its device, with its plans. See `spargo.asarray`.

    Operators follow NumPy and SciPy's sparse arrays, so `*` is elementwise.
    """

    # A tensor changes its class when it is traced or has run, so it has its subclasses' slots.
    __slots__ = (
        *("__weakref__", "_device", "_handle", "_kind", "_loan", "_shape", "_views"),
        *("_entries", "_scope", "_value"),
        *("_root", "_steps"),
    )
    _views: WeakValueDictionary[int, Tensor]
    """By id. It is unset until there is one."""
    _entries: int | None
    """A Tracer's `nnz`, if that is known before it runs."""
    _scope: Scope
    _value: int
    _root: Tensor
    _steps: tuple[Step, ...]
    _is_matrix = False
    """Whether it is of SciPy's older class, which stands for its `_root`."""
    __array_priority__ = 1000.0

    def __init__(
        self, handle: _native.Handle, type: TensorType, device: Device, loan: Loan | None = None
    ) -> None:
        self._handle = handle
        self._kind = kind_of(type.element, len(type.shape), type.format)
        self._shape = type.shape
        self._device = device
        self._loan = loan

    def _stream(self) -> int | None:
        """The stream on which to read it, if that matters. All that reads its memory asks."""
        if self._kind.split is not None:
            raise TypeError(
                "this tensor is split among ranks; spargo.distributed has `local` for this rank's "
                "rows, `gather` for all of them, and `write`"
            )
        return None if self._loan is None else self._device.follow(self._loan.stream())

    def _derived(self, borrows: bool = True) -> Tensor:
        """What a View now stands for."""
        return self

    def _like(self, x: Tensor) -> Tensor:
        """A sparse result, in the class that SciPy gives for this operand."""
        return x

    @property
    def _type(self) -> TensorType:
        return TensorType(self._kind.element, self._shape, self.format)

    @property
    def shape(self) -> Shape:
        return self._shape

    @property
    def ndim(self) -> int:
        return len(self._shape)

    @property
    def size(self) -> int:
        return math.prod(self._shape)

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._kind.element.dtype

    @property
    def format(self) -> str:
        return DENSE if self._kind.format == NUMBER else self._kind.format

    @property
    def device(self) -> str:
        return self._device.name

    @property
    def nnz(self) -> int:
        """The number of stored values, zeros among them included."""
        if self._kind.split is not None:
            return _native.split_entry_count(self._handle) if self._kind.is_sparse else self.size
        return self._handle.array_length(self._handle.array_count() - 1)

    T = property(_operator("transpose"))
    conj = _operator("conj")

    # _ops/methods.py sets these, and those of NumPy's other methods that the package does not call.
    all: _Method
    any: _Method
    astype: _Method
    copy: _Method
    diagonal: _Method
    dot: _Method
    max: _Method
    mean: _Method
    min: _Method
    prod: _Method
    ravel: _Method
    reshape: _Method
    squeeze: _Method
    sum: _Method
    real: Tensor
    imag: Tensor
    nonzero: Callable[[], tuple[Tensor, ...]]

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            """sparse/_methods.py adds the members of SciPy's arrays."""

    __matmul__, __rmatmul__ = _binary("matmul")
    __add__, __radd__ = _binary("add")
    __sub__, __rsub__ = _binary("subtract")
    __mul__, __rmul__ = _binary("multiply")
    __truediv__, __rtruediv__ = _binary("divide")
    __floordiv__, __rfloordiv__ = _binary("floor_divide")
    __mod__, __rmod__ = _binary("remainder")
    __lshift__, __rlshift__ = _binary("left_shift")
    __rshift__, __rrshift__ = _binary("right_shift")
    __pow__, __rpow__ = _binary("power")
    __and__, __rand__ = _binary("bitwise_and")
    __or__, __ror__ = _binary("bitwise_or")
    __xor__, __rxor__ = _binary("bitwise_xor")
    __lt__, __le__ = _binary("less")[0], _binary("less_equal")[0]
    __gt__, __ge__ = _binary("greater")[0], _binary("greater_equal")[0]
    __eq__, __ne__ = _binary("equal")[0], _binary("not_equal")[0]  # type: ignore[assignment]
    __neg__, __abs__, __invert__ = map(_operator, ("negative", "abs", "invert"))

    __iadd__, __isub__, __imul__ = map(_in_place, ("add", "sub", "mul"))
    __itruediv__, __ifloordiv__, __imod__ = map(_in_place, ("truediv", "floordiv", "mod"))
    __ipow__, __imatmul__ = map(_in_place, ("pow", "matmul"))
    __iand__, __ior__, __ixor__ = map(_in_place, ("and", "or", "xor"))
    __ilshift__, __irshift__ = map(_in_place, ("lshift", "rshift"))

    def __pos__(self) -> Tensor:
        return self._derive("duplicate") if self._shape else self

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        return _functions["call_ufunc"](ufunc, method, inputs, options)

    def asformat(self, format: str) -> Tensor:
        return self._derive("asformat", format)

    def __getitem__(self, key: Any) -> Tensor:
        return self._derive("get_item", key)

    def __setitem__(self, key: Any, value: object) -> None:
        _functions["set_item"](self, key, value)

    def __len__(self) -> int:
        if self._kind.is_sparse:
            raise TypeError("the length of a sparse tensor is ambiguous; use shape[0] or nnz")
        if not self._shape:
            raise TypeError("a tensor of no dimensions has no length")
        return self._shape[0]

    def __iter__(self) -> Iterator[Tensor]:
        if not self._shape:
            raise TypeError("a tensor of no dimensions is not iterable")
        return map(self.__getitem__, range(self._shape[0]))

    def __contains__(self, value: object) -> bool:
        return bool(_functions["any"](self == value))

    def _derive(self, name: str, *arguments: object) -> Tensor:
        result: Tensor = _functions[name](self, *arguments)
        return result

    def numpy(self) -> npt.NDArray[Any]:
        """A dense copy on the host. bfloat16 becomes float32."""
        array: npt.NDArray[Any] = _functions["to_numpy"](self)
        return array

    def to_scipy(self) -> Any:
        """A copy as a SciPy sparse array. Half-width types become float32."""
        return _functions["to_scipy"](self)

    def item(self) -> Any:
        """The only element, as a Python number. It waits for the device."""
        if self.size != 1:
            raise ValueError(f"a tensor of shape {self.shape} is not one number")
        return self.numpy().item()

    def __format__(self, spec: str) -> str:
        return format(self.item(), spec) if spec else str(self)

    def __bool__(self) -> bool:
        return bool(self.item())

    def __float__(self) -> float:
        return float(self.item())

    def __complex__(self) -> complex:
        return complex(self.item())

    def __int__(self) -> int:
        return int(self.item())

    def __index__(self) -> int:
        return operator.index(self.item())

    def __array__(
        self, dtype: npt.DTypeLike | None = None, copy: bool | None = None
    ) -> npt.NDArray[Any]:
        if _functions["is_asked_by_scipys_matmul"]():
            return np.empty((), object)
        if self._kind.is_sparse:
            raise TypeError("a sparse tensor is not made dense unasked; use numpy() or to_scipy()")
        if copy is False:
            raise ValueError("a tensor becomes a NumPy array only as a copy")
        return np.asarray(self.numpy(), dtype)

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        """Shares a dense tensor's memory. Later calls see what the other library writes there."""
        return _functions["to_dlpack"](self, stream, max_version, dl_device, copy)

    def __dlpack_device__(self) -> Any:
        return _functions["dlpack_device"](self)

    @property
    def __cuda_array_interface__(self) -> Any:
        return _functions["cuda_array_interface"](self)

    @property
    def __cupy_get_ndarray__(self) -> Any:
        return _functions["cupy_getter"](self)

    def __reduce__(self) -> Any:
        return _functions["reduce_for_pickle"](self)

    def matvec(self, x: npt.ArrayLike) -> npt.NDArray[Any]:
        """`self @ x` in NumPy, for `scipy.sparse.linalg`."""
        return self.dot(x).numpy()

    def rmatvec(self, x: npt.ArrayLike) -> npt.NDArray[Any]:
        """`self.conj().T @ x` in NumPy, for `scipy.sparse.linalg`."""
        return self._derive("adjoint_matmul", x).numpy()

    matmat, rmatmat = matvec, rmatvec

    def _repr_html_(self) -> Any:
        return _functions["as_html"](self)

    def __repr__(self) -> str:
        if self._kind.split is not None:
            return f"<spargo.Tensor: {self._type} on {self.device}, split among ranks>"
        if self._kind.is_sparse:
            return f"<spargo.Tensor: {self._type} with {self.nnz} entries on {self.device}>"
        return f"<spargo.Tensor: {self._type} on {self.device}>\n{self.numpy()}"


def tensor_of(handle: Any, kind: Kind, shape: Shape, device: Any) -> Tensor:
    """Faster than the constructor. An operand may have no device, and a number for its handle."""
    tensor = object.__new__(Tensor)
    tensor._handle = handle
    tensor._kind = kind
    tensor._shape = shape
    tensor._device = device
    tensor._loan = None
    return tensor
