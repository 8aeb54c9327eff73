"""Products and index expressions."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from .. import _native
from .._core.apply import apply, apply_to_pair, fixed, number, take, take_tensors
from .._core.errors import Blame
from .._core.source import Op, op_of
from .._core.tensor import Tensor, method
from .._core.views import View
from .indexing import apply_untransposed
from .terms import at, compute


def contraction(inputs: Sequence[str], output: str, into_last: bool = False) -> Op:
    """The product of operands with these letters as indices, summed over those the output lacks."""
    term = at(0, inputs[0])
    for operand, indices in enumerate(inputs[1:], 1):
        term = ("mul", term, at(operand, indices))
    return compute(term, output, into_last=into_last)


_MOST_OPERANDS = 500
_MATMULS = {
    (1, 1): contraction(["k", "k"], ""),
    (1, 2): contraction(["k", "kj"], "j"),
    (2, 1): contraction(["ik", "k"], "i"),
    (2, 2): contraction(["ik", "kj"], "ij"),
}
_MATRIX_TIMES_VECTOR = _MATMULS[2, 1]
_SDDMM = compute(("mul", at(0, "ij"), ("mul", at(1, "ik"), at(2, "kj"))), "ij")


def _mismatch(name: str, a: Tensor, b: Tensor, ranks: tuple[int, ...]) -> ValueError:
    """Says why there is no product of the two."""
    for key, operand in [("a", a), ("b", b)]:
        if operand.ndim not in ranks:
            wanted = "a vector or a matrix" if 1 in ranks else "a matrix"
            return ValueError(
                f"{name}: argument {key!r} must be {wanted}, but has shape {operand.shape}"
            )
    return ValueError(
        f"{name}: argument 'a' has shape {a.shape}, so 'b' must have {a.shape[-1]} rows, but it "
        f"has shape {b.shape}"
    )


@method
def matmul(a: Any, b: Any) -> Tensor:
    """`a @ b`, for matrices and vectors. The result is sparse if both are sparse matrices."""
    if not (isinstance(a, Tensor) and isinstance(b, Tensor)):
        a, b = take_tensors("matmul", ["a", "b"], [a, b])
    left, right = a._shape, b._shape
    if len(left) == 2 and len(right) == 1 and left[1] == right[0]:
        op, shape = _MATRIX_TIMES_VECTOR, (left[0],)
    elif (len(left), len(right)) in _MATMULS and left[-1] == right[0]:
        op, shape = _MATMULS[len(left), len(right)], left[:-1] + right[1:]
    else:
        raise _mismatch("matmul", a, b, (1, 2))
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
        raise _mismatch("sddmm", a, b, (2,))
    shape = (a.shape[0], b.shape[1])
    if not mask._kind.is_sparse or mask.shape != shape:
        raise ValueError(
            f"sddmm: argument 'mask' must be sparse of shape {shape}, but is {mask._type}"
        )
    return apply_untransposed(_SDDMM, [mask, a, b], shape)


def einsum(expression: str, /, *operands: object, **named: object) -> Tensor:
    """Evaluates NumPy's subscripts on `operands`, or an index expression on `named` ones.

    `einsum("ij,j->i", A, x)` is `einsum("y(i) = A(i,j) * x(j)", A=A, x=x)`.
    """
    with Blame("einsum: argument 'expression'"):
        if not isinstance(expression, str) or "\0" in expression:
            raise TypeError(f"expected text, but got {expression!r}")
        if "=" not in expression and not named:
            op = _from_subscripts(expression, len(operands))
            named = {f"operand{place}": value for place, value in enumerate(operands)}
        elif operands:
            raise TypeError(
                "an index expression takes its operands by name, as in A=matrix"
                if "=" in expression
                else f"subscripts take no argument {min(named)!r}"
            )
        else:
            op = op_of("expression", expression, tuple(named))
    values = take("einsum", list(named), list(named.values()))
    with Blame("einsum"):
        if (target := re.match(r"\s*(\w+)", expression)) and target[1] in named and not operands:
            raise ValueError(f"argument {target[1]!r} is named like the result")
        tensors = [value if isinstance(value, Tensor) else number(value) for value in values]
        shape = _native.result_shape(op, [tensor._shape for tensor in tensors])
        result = apply_untransposed(op, tensors, tuple(shape))
    return fixed(result) if result._kind.adapts else result


def _from_subscripts(subscripts: str, count: int) -> Op:
    inputs, arrow, output = subscripts.partition("->")
    stray = re.search(r"[^A-Za-z, ]", inputs + " " * len(arrow) + output.replace(",", "?"))
    if stray:
        caret = " " * stray.start() + "^"
        raise ValueError(f"column {len(caret)}: expected a letter\n  {subscripts}\n  {caret}")
    terms = inputs.replace(" ", "").split(",")
    if len(terms) != count:
        raise ValueError(f"{subscripts!r} names {len(terms)} operands, but {count} were given")
    if count > _MOST_OPERANDS:
        raise ValueError(f"subscripts may name {_MOST_OPERANDS} operands at most")
    if not arrow:
        output = "".join(sorted(i for i, uses in Counter("".join(terms)).items() if uses == 1))
    return contraction(terms, output.replace(" ", ""))
