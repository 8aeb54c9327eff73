"""Products of matrices and vectors."""

import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._core.apply import apply, apply_to_pair, take, take_tensors
from .._core.errors import Blame
from .._core.source import Op
from .._core.tensor import Tensor, method
from .._core.views import View
from .indexing import apply_untransposed
from .mapping import without_ones
from .shapes import reshaped
from .terms import Term, at, compute, literal


def contraction(inputs: Sequence[str], output: str, into_last: bool = False) -> Op:
    """The product of operands with these letters as indices, summed over those the output lacks."""
    term = at(0, inputs[0])
    for operand, indices in enumerate(inputs[1:], 1):
        term = ("mul", term, at(operand, indices))
    return compute(term, output, into_last=into_last)


_MATMULS = {
    (1, 1): contraction(["k", "k"], ""),
    (1, 2): contraction(["k", "kj"], "j"),
    (2, 1): contraction(["ik", "k"], "i"),
    (2, 2): contraction(["ik", "kj"], "ij"),
}
_MATRIX_TIMES_VECTOR = _MATMULS[2, 1]
_SDDMM = compute(("mul", at(0, "ij"), ("mul", at(1, "ik"), at(2, "kj"))), "ij")
_SUMS = {"plus": "add", "min": "min", "max": "max", "or": "max"}
_PRODUCTS = {"plus": "add", "times": "mul", "and": "and", "min": "min", "max": "max"}
_CHOICES = {"first": literal(1), "second": literal(0)}
# Indices that no subscript can name.
STACK = "".join(map(chr, range(0x100, 0x140)))


def _mismatch(name: str, a: Tensor, b: Tensor, *, stacks: bool) -> ValueError:
    """Says why there is no product of the two."""
    for key, operand in [("a", a), ("b", b)]:
        if operand.ndim == 0 or (operand.ndim != 2 and not stacks):
            wanted = "a vector or a matrix" if stacks else "a matrix"
            return ValueError(
                f"{name}: argument {key!r} must be {wanted}, but has shape {operand.shape}"
            )
    return ValueError(
        f"{name}: argument 'a' has shape {a.shape}, so 'b' must have {a.shape[-1]} rows, but it "
        f"has shape {b.shape}"
    )


def unstretched(x: Tensor, indices: str, sizes: dict[str, int]) -> tuple[Tensor, str]:
    """The tensor and its indices, without the dimensions of size 1 that are broadcast."""
    kept = [
        (i, size) for i, size in zip(indices, x._shape, strict=True) if size != 1 or sizes[i] == 1
    ]
    if len(kept) == x.ndim:
        return x, indices
    x = without_ones(x, tuple([size for _, size in kept]))
    return x, "".join([index for index, _ in kept])


@functools.cache
def _over_semiring(semiring: str, left: str, right: str, output: str) -> Op:
    total, _, product = semiring.partition("_")
    if total not in _SUMS or product not in (*_PRODUCTS, *_CHOICES):
        raise ValueError(
            f"{semiring!r} is not one of {', '.join(_SUMS)}, an underscore, and one of "
            + ", ".join([*_PRODUCTS, *_CHOICES])
        )
    factors: list[Term] = [at(0, left), at(1, right)]
    if product == "and":
        factors = [("i1", factor) for factor in factors]
    term = (
        ("where", _CHOICES[product], *factors)
        if product in _CHOICES
        else (_PRODUCTS[product], *factors)
    )
    if total == "or":
        term = ("i1", term)
    elif (total, product) == ("plus", "and"):
        term = ("i64", term)
    return compute(term, output, _SUMS[total], over_stored=True)


def _general_matmul(a: Tensor, b: Tensor, semiring: str | None) -> Tensor:
    """For stacks of matrices, and for any semiring."""
    a, b = take_tensors("matmul", ["a", "b"], [a, b])
    left, right = a._shape, b._shape
    if not left or not right or left[-1] != right[-min(len(right), 2)]:
        raise _mismatch("matmul", a, b, stacks=True)
    try:
        stack = np.broadcast_shapes(left[:-2], right[:-2])
    except ValueError:
        raise ValueError(
            f"matmul: argument 'a' has shape {left} and 'b' has shape {right}, whose stacks of "
            "matrices do not broadcast"
        ) from None
    rows, columns = left[-2:-1], right[-1:] if len(right) > 1 else ()
    shape = (*stack, *rows, *columns)
    if semiring is None and len(left) > 2 >= len(right) and not a._kind.is_sparse:
        return reshaped(matmul(reshaped(a, (math.prod(left[:-1]), left[-1])), b), shape)
    stacked = STACK[: len(stack)]
    output = stacked + "i" * len(rows) + "j" * len(columns)
    sizes = dict(zip(output, shape, strict=True), k=left[-1])
    a, first = unstretched(a, (stacked + "ik")[-len(left) :], sizes)
    b, second = unstretched(b, (stacked + "kj")[-len(right) :] if columns else "k", sizes)
    if semiring is None:
        return apply_untransposed(contraction([first, second], output), [a, b], shape)
    with Blame("matmul: argument 'semiring'"):
        if not isinstance(semiring, str):
            raise TypeError(f"expected a name such as 'min_plus', but got {semiring!r}")
        return apply(_over_semiring(semiring, first, second, output), [a, b], shape)


@method
def matmul(a: Any, b: Any, *, semiring: str | None = None) -> Tensor:
    """`a @ b`, for vectors, matrices and stacks of them. It is sparse if both are.

    A `semiring` such as "min_plus" names what stands for the sum and for the product. It has a
    term only where its sparse operands store entries.
    """
    if not (isinstance(a, Tensor) and isinstance(b, Tensor)):
        a, b = take_tensors("matmul", ["a", "b"], [a, b])
    left, right = a._shape, b._shape
    if semiring is not None and semiring != "plus_times":
        return _general_matmul(a, b, semiring)
    if len(left) == 2 and len(right) == 1 and left[1] == right[0]:
        op, shape = _MATRIX_TIMES_VECTOR, (left[0],)
    elif (len(left), len(right)) in _MATMULS and left[-1] == right[0]:
        op, shape = _MATMULS[len(left), len(right)], left[:-1] + right[1:]
    else:
        return _general_matmul(a, b, None)
    if type(a) is View or type(b) is View:
        return apply_untransposed(op, take("matmul", ["a", "b"], [a, b]), shape)
    if (result := apply_to_pair(op, a, b, shape)) is not None:
        return result
    return apply(op, take("matmul", ["a", "b"], [a, b]), shape)


@method
def adjoint_matmul(matrix: Tensor, x: object) -> Tensor:
    a, b = take_tensors("rmatvec", ["self", "x"], [matrix, x])
    if a.ndim != 2 or b.ndim not in (1, 2) or a.shape[0] != b.shape[0]:
        raise ValueError(f"rmatvec: the adjoint of shape {a.shape[::-1]} cannot take {b.shape}")
    op = compute(("mul", ("conj", at(0, "ki")), at(1, "kj"[: b.ndim])), "ij"[: b.ndim])
    return apply(op, [a, b], a.shape[1:] + b.shape[1:])


def sddmm(mask: Any, a: Any, b: Any) -> Tensor:
    """`mask * (a @ b)`, computed at the stored entries of the sparse `mask` alone."""
    mask, a, b = take_tensors("sddmm", ["mask", "a", "b"], [mask, a, b])
    if (a.ndim, b.ndim) != (2, 2) or a.shape[1] != b.shape[0]:
        raise _mismatch("sddmm", a, b, stacks=False)
    shape = (a.shape[0], b.shape[1])
    if not mask._kind.is_sparse or mask.shape != shape:
        raise ValueError(
            f"sddmm: argument 'mask' must be sparse of shape {shape}, but is {mask._type}"
        )
    return apply_untransposed(_SDDMM, [mask, a, b], shape)
