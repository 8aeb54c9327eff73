"""Products and index expressions."""

import re
from collections import Counter
from typing import Any

from .._core.errors import Blame
from .._core.jit import Primitive, primitive
from .._core.tensor import Tensor
from .._core.trace import Tracer, current_trace

_MATMULS = {
    (1, 1): "r = a(k) * b(k)",
    (1, 2): "r(j) = a(k) * b(k,j)",
    (2, 1): "r(i) = a(i,k) * b(k)",
    (2, 2): "r(i,j) = a(i,k) * b(k,j)",
}


def _require_matrix_product(name: str, a: Tracer, b: Tracer, ranks: tuple[int, ...]) -> None:
    for key, operand in [("a", a), ("b", b)]:
        if operand.ndim not in ranks:
            wanted = "a vector or a matrix" if 1 in ranks else "a matrix"
            raise ValueError(
                f"{name}: argument {key!r} must be {wanted}, but has shape {operand.shape}"
            )
    if a.shape[-1] != b.shape[0]:
        raise ValueError(
            f"{name}: argument 'a' has shape {a.shape}, so 'b' must have {a.shape[-1]} rows, but "
            f"it has shape {b.shape}"
        )


@primitive()
def matmul(a: Any, b: Any) -> Tensor:
    """`a @ b`, for matrices and vectors. The result is sparse if both are sparse matrices."""
    _require_matrix_product("matmul", a, b, (1, 2))
    is_product = min(a.ndim, b.ndim) == 2 or any(x.ndim == 2 and x._type.is_sparse for x in (a, b))
    if not is_product and a._type.element.is_half and a.dtype == b.dtype:
        # Only the product kernels sum half-width types in float32 by themselves.
        return matmul(a.astype("float32"), b.astype("float32")).astype(a.dtype)
    return current_trace().evaluate(_MATMULS[a.ndim, b.ndim], {"a": a, "b": b})


@primitive()
def adjoint_matmul(a: Any, b: Any) -> Tensor:
    return matmul(a.conj().T, b)


@primitive()
def sddmm(mask: Any, a: Any, b: Any) -> Tensor:
    """`mask * (a @ b)`, computed at the stored entries of the sparse `mask` alone."""
    _require_matrix_product("sddmm", a, b, (2,))
    shape = (a.shape[0], b.shape[1])
    if not mask._type.is_sparse or mask.shape != shape:
        raise ValueError(
            f"sddmm: argument 'mask' must be sparse of shape {shape}, but is {mask._type}"
        )
    expression = "r(i,j) = mask(i,j) * (a(i,k) * b(k,j))"
    return current_trace().evaluate(expression, {"mask": mask, "a": a, "b": b})


def einsum(expression: str, /, *operands: object, **named: object) -> Tensor:
    """Evaluates NumPy's subscripts on `operands`, or an index expression on `named` ones.

    `einsum("ij,j->i", A, x)` is `einsum("y(i) = A(i,j) * x(j)", A=A, x=x)`.
    """
    with Blame("einsum: argument 'expression'"):
        if not isinstance(expression, str) or "\0" in expression:
            raise TypeError(f"expected text, but got {expression!r}")
        if "=" not in expression and not named:
            expression = _from_subscripts(expression, len(operands))
            named = {f"operand{number}": value for number, value in enumerate(operands)}
        elif operands:
            raise TypeError(
                "an index expression takes its operands by name, as in A=matrix"
                if "=" in expression
                else f"subscripts take no argument {min(named)!r}"
            )
    return _einsum(expression, **named)


def _from_subscripts(subscripts: str, count: int) -> str:
    inputs, arrow, output = subscripts.partition("->")
    stray = re.search(r"[^A-Za-z, ]", inputs + " " * len(arrow) + output.replace(",", "?"))
    if stray:
        caret = " " * stray.start() + "^"
        raise ValueError(f"column {len(caret)}: expected a letter\n  {subscripts}\n  {caret}")
    terms = inputs.replace(" ", "").split(",")
    if len(terms) != count:
        raise ValueError(f"{subscripts!r} names {len(terms)} operands, but {count} were given")
    if not arrow:
        output = "".join(sorted(i for i, uses in Counter("".join(terms)).items() if uses == 1))
    factors = [f"operand{number}({','.join(term)})" for number, term in enumerate(terms)]
    return f"result({','.join(output.replace(' ', ''))}) = {' * '.join(factors)}"


def _evaluate(the_expression: str, /, **operands: Any) -> Tensor:
    with Blame("einsum"):
        result = re.match(r"\s*(\w+)", the_expression)
        if result and result[1] in operands:
            raise ValueError(f"argument {result[1]!r} is named like the result")
        return current_trace().evaluate(the_expression, operands)


_evaluate.__name__ = "einsum"
_einsum = Primitive(_evaluate, ["the_expression"])
