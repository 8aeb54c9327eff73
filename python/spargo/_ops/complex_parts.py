"""`real` and `imag`, which of a dense tensor are views, as in NumPy."""

from typing import NamedTuple

from .._core.apply import apply
from .._core.tensor import Tensor
from .._core.types import Shape, element_of, kind_of
from .._core.views import Layout, path_to, view_of
from . import elementwise
from .operators import operate
from .terms import at, compute

__all__ = ["imag", "real"]


class ComplexPart(NamedTuple):
    """The step from complex numbers to their "real" or their "imag" parts."""

    name: str
    shape: Shape
    is_whole: bool = False
    is_traced: bool = False

    def get(self, base: Tensor, borrows: bool) -> Tensor:
        return elementwise.FUNCTIONS[self.name][0](base)

    def put(self, base: Tensor, part: Tensor) -> Tensor:
        axes = range(base.ndim)
        old, new = at(0, axes), at(1, axes)
        parts = (new, ("imag", old)) if self.name == "real" else (("real", old), new)
        return apply(compute(("raw.pair", *parts), axes), [base, part], self.shape)

    def place(self, base: Layout) -> Layout:
        return Layout(None, tuple([2 * stride for stride in base.strides]))


def _part(name: str, x: object) -> Tensor:
    if isinstance(x, Tensor) and x._shape and not x._kind.is_sparse:
        if x.dtype.kind == "c":
            root, steps = path_to(x)
            kind = kind_of(element_of(x.dtype.char.lower()), x.ndim)
            return view_of(root, (*steps, ComplexPart(name, x.shape)), kind)
        if name == "real":
            return x
    return elementwise.FUNCTIONS[name][0](x)


def real(val: object) -> Tensor:
    return _part("real", val)


def imag(val: object) -> Tensor:
    return _part("imag", val)


def property_for(name: str) -> property:
    def get(self: Tensor) -> object:
        return operate(name, self) if self._kind.adapts else _part(name, self)

    def assign(self: Tensor, value: object) -> None:
        part = _part(name, self)
        if path_to(part)[0] is not path_to(self)[0]:
            raise TypeError(f"a {self._type} has no part {name!r} that can be written")
        part[...] = value

    return property(get, assign)
