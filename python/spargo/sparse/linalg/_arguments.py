"""How the solvers take matrices and vectors."""

from typing import Any

import numpy as np

from ..._core.errors import Blame
from ..._core.tensor import Tensor
from ..._core.types import bfloat16
from ..._ops.splits import split_like
from ..._ops.storage import asarray

Dtype = np.dtype[Any]


def working_dtype(*dtypes: Dtype | None) -> Dtype:
    """Integers are solved in double precision, and half-width types in single."""
    widened = [
        np.float32 if dtype == bfloat16 else np.float64 if dtype.kind in "biu" else dtype
        for dtype in dtypes
        if dtype is not None
    ]
    return np.result_type(np.float32, *widened)


def device_among(*values: object) -> str | None:
    """That of the first which has one, so that the host's arrays go where the others are."""
    for value in values:
        device = value.device if isinstance(value, Tensor) else getattr(value, "_home", None)
        if device is not None:
            return device
    return None


def as_dtype(x: Tensor, dtype: Dtype) -> Tensor:
    return x if x.dtype == dtype else x.astype(dtype)


def on_device(value: object, device: str | None) -> Tensor:
    return value if isinstance(value, Tensor) else asarray(value, device)


def dense(function: str, name: str, value: object, device: str | None) -> Tensor:
    with Blame(f"{function}: argument {name!r}"):
        tensor = on_device(value, device)
        return tensor.asformat("dense") if tensor._kind.is_sparse else tensor


def vector(function: str, name: str, value: object, size: int, device: str | None) -> Tensor:
    """It may come as one column."""
    tensor = dense(function, name, value, device)
    if tensor.shape not in ((size,), (size, 1)):
        raise ValueError(
            f"{function}: argument {name!r} must have the shape ({size},) or ({size}, 1), but has "
            f"{tensor.shape}"
        )
    return split_like(tensor if tensor.ndim == 1 else tensor.reshape(size), size)


def right_hand_sides(function: str, value: object, size: int, device: str | None) -> Tensor:
    b = dense(function, "b", value, device)
    if b.ndim not in (1, 2) or b.shape[0] != size:
        raise ValueError(
            f"{function}: argument 'b' must be a vector or a matrix of {size} rows, but has the "
            f"shape {b.shape}"
        )
    return b


def require_square(function: str, name: str, shape: tuple[int, ...]) -> None:
    if len(shape) != 2 or shape[0] != shape[1]:
        raise ValueError(
            f"{function}: argument {name!r} must be a square matrix, but has the shape {shape}"
        )


def square_matrix(function: str, A: object, device: str | None = None) -> Tensor:
    """Sparse, and of a type that can be solved in."""
    with Blame(f"{function}: argument 'A'"):
        matrix = on_device(A, device)
    require_square(function, "A", matrix.shape)
    if not matrix._kind.is_sparse:
        matrix = matrix.asformat("csr")
    return as_dtype(matrix, working_dtype(matrix.dtype))


def is_complex(x: Tensor) -> bool:
    return x.dtype.kind == "c"


def conj(x: Tensor) -> Tensor:
    return x.conj() if is_complex(x) else x


def real(x: Tensor) -> Tensor:
    return x.real if is_complex(x) else x


def dot(x: Tensor, y: Tensor) -> Tensor:
    return conj(x) @ y


def square(x: Tensor) -> Tensor:
    """Of a vector's norm."""
    return real(dot(x, x))


def by_rows(scales: Tensor, x: Tensor) -> Tensor:
    """Scales a vector's elements, or a matrix's rows."""
    return (scales if x.ndim == 1 else scales[:, None]) * x
