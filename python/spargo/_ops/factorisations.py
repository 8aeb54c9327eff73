"""The ops of src/compiler/dialect/dense_ops.td, on stacks of any rank."""

import math
from collections.abc import Hashable

import numpy as np

from .._core.apply import apply, apply_for_many
from .._core.tensor import Tensor
from .._core.types import Element, Shape
from .arguments import all_dense, cast, common_element, inexact
from .shapes import broadcast, reshaped
from .terms import runtime_op

_METHODS = ("lu", "cholesky", "qr", "eigh", "eig", "svd")


def in_common_type(function: str, **values: object) -> list[Tensor]:
    """Dense, in a type of LAPACK's. As in NumPy, integers count as float64."""
    tensors = all_dense(function, **values)
    for name, x in zip(values, tensors, strict=True):
        if x._kind.element.is_half:
            raise TypeError(f"{function}: argument {name!r} is of half width; use astype first")
    tensors = [cast(x, inexact(x._kind.element)) for x in tensors]
    element = common_element(*[x._kind for x in tensors])
    return [cast(x, element) for x in tensors]


def matrices(function: str, a: object, *, square: bool = False) -> Tensor:
    (x,) = in_common_type(function, a=a)
    if x.ndim < 2 or (square and x.shape[-1] != x.shape[-2]):
        wanted = "square matrices" if square else "matrices"
        raise np.linalg.LinAlgError(
            f"{function}: argument 'a' of shape {x.shape} holds no {wanted}"
        )
    return x


def _flags(**flags: bool) -> dict[str, tuple[Hashable, ...]]:
    return {name: ("unit",) for name, is_set in flags.items() if is_set}


def _in_shape(x: Tensor, shape: Shape) -> Tensor:
    return x if x.shape == shape else reshaped(x, shape)


def _as_stack(x: Tensor) -> Tensor:
    return _in_shape(x, (math.prod(x.shape[:-2]), *x.shape[-2:]))


def decompose(x: Tensor, method: str, *shapes: Shape, complete: bool = False) -> list[Tensor]:
    """Each matrix gets a result of each of these shapes. With one, the others are not computed."""
    flags = _flags(values_only=len(shapes) == 1, complete=complete)
    op = runtime_op(
        "decompose", ["matrices"], None, method=("i32", _METHODS.index(method)), **flags
    )
    stack = _as_stack(x)
    results = apply_for_many(op, [stack], [(stack.shape[0], *shape) for shape in shapes])
    return [_in_shape(result, x.shape[:-2] + result.shape[1:]) for result in results]


def solve(function: str, a: object, b: object, **flags: bool) -> Tensor:
    """The flags are those of the op. One vector on the right serves for all matrices."""
    x, sides = in_common_type(function, a=a, b=b)
    x = matrices(function, x, square=True)
    columns = reshaped(sides, (sides.size, 1)) if sides.ndim == 1 else sides
    if columns.shape[-2:-1] != x.shape[-1:]:
        raise ValueError(f"{function}: 'a' has shape {x.shape}, so 'b' cannot have {sides.shape}")
    outer = np.broadcast_shapes(x.shape[:-2], columns.shape[:-2])
    x, columns = (
        _as_stack(one if one.shape[:-2] == outer else broadcast(one, outer + one.shape[-2:]))
        for one in (x, columns)
    )
    op = runtime_op("dense_solve", ["a", "b"], None, **_flags(**flags))
    return _in_shape(apply(op, [x, columns], columns.shape), outer + sides.shape[-2:])


def as_complex(x: Tensor) -> Tensor:
    return cast(x, Element.C32 if x._kind.element in (Element.F32, Element.C32) else Element.C64)
