"""NumPy's subscripts, and index expressions."""

import re
from collections import Counter
from collections.abc import Sequence

from .. import _native
from .._core.apply import fixed, number, take
from .._core.errors import Blame
from .._core.source import Op, op_of
from .._core.tensor import Tensor
from .indexing import apply_untransposed
from .matrices import diagonal
from .products import STACK, contraction, unstretched
from .shapes import transpose

_MOST_OPERANDS = 500


def einsum(expression: str, /, *operands: object, **named: object) -> Tensor:
    """Evaluates NumPy's subscripts on `operands`, or an index expression on `named` ones.

    `einsum("ij,j->i", A, x)` is `einsum("y(i) = A(i,j) * x(j)", A=A, x=x)`. The compiler always
    orders the sums, so NumPy's `optimize` changes nothing.
    """
    with Blame("einsum: argument 'expression'"):
        if not isinstance(expression, str) or "\0" in expression:
            raise TypeError(f"expected text, but got {expression!r}")
        has_subscripts = "=" not in expression and named.keys() <= {"optimize"}
        if has_subscripts:
            named = {f"operand{place}": value for place, value in enumerate(operands)}
        elif operands:
            raise TypeError(
                "an index expression takes its operands by name, as in A=matrix"
                if "=" in expression
                else f"subscripts take no argument {min(named.keys() - {'optimize'})!r}"
            )
    values = take("einsum", list(named), list(named.values()))
    tensors = [value if isinstance(value, Tensor) else number(value) for value in values]
    if has_subscripts:
        with Blame("einsum: argument 'expression'"):
            terms, output = _without_dots(expression, tensors)
            if tensors[0] is operands[0] and _only_rearranges(terms, output, tensors[0]):
                return _rearranged(tensors[0], terms[0], output)
            op, tensors = _from_subscripts(terms, output, tensors)
    else:
        op = op_of("expression", expression, tuple(named))
    with Blame("einsum"):
        if (target := re.match(r"\s*(\w+)", expression)) and target[1] in named and not operands:
            raise ValueError(f"argument {target[1]!r} is named like the result")
        shape = _native.result_shape(op, [tensor._shape for tensor in tensors])
        result = apply_untransposed(op, tensors, tuple(shape))
    return fixed(result) if result._kind.adapts else result


def _split(subscripts: str, count: int) -> tuple[list[str], str | None]:
    """Each operand's subscripts, and the result's if they are given."""
    inputs, arrow, output = subscripts.partition("->")
    checked = inputs + " " * len(arrow) + output.replace(",", "?")
    if stray := re.search(r"[^A-Za-z, ]", checked.replace("...", "   ")):
        caret = " " * stray.start() + "^"
        raise ValueError(f"column {len(caret)}: expected a letter\n  {subscripts}\n  {caret}")
    terms = inputs.replace(" ", "").split(",")
    if len(terms) != count:
        raise ValueError(f"{subscripts!r} names {len(terms)} operands, but {count} were given")
    if count > _MOST_OPERANDS:
        raise ValueError(f"subscripts may name {_MOST_OPERANDS} operands at most")
    if any(term.count("...") > 1 for term in (*terms, output)):
        raise ValueError(f"{subscripts!r} has ... twice for one tensor")
    return terms, output.replace(" ", "") if arrow else None


def _without_dots(subscripts: str, operands: Sequence[Tensor]) -> tuple[list[str], str]:
    """The same, with a letter for each dimension that `...` stands for."""
    terms, output = _split(subscripts, len(operands))
    if output is None:
        uses = Counter("".join(terms).replace(".", ""))
        output = "..." + "".join(sorted(index for index in uses if uses[index] == 1))
    pairs = list(zip(terms, operands, strict=True))
    skipped = [max(x.ndim + 3 - len(term), 0) if "..." in term else 0 for term, x in pairs]
    stack = STACK[: max(skipped)]
    if stack and "..." not in output:
        raise ValueError(
            f"the result of {subscripts!r} lacks ... for the operands' other dimensions"
        )
    terms = [
        term.replace("...", stack[len(stack) - count :])
        for term, count in zip(terms, skipped, strict=True)
    ]
    return terms, output.replace("...", stack)


def _only_rearranges(terms: Sequence[str], output: str, x: Tensor) -> bool:
    """NumPy gives a view then."""
    if len(terms) > 1 or x._kind.is_sparse or not 0 < x.ndim == len(terms[0]):
        return False
    sized = set(zip(terms[0], x.shape, strict=True))
    return sorted(index for index, _ in sized) == sorted(output) and len(set(output)) == len(output)


def _rearranged(x: Tensor, term: str, output: str) -> Tensor:
    for index in output:
        while term.count(index) > 1:
            x = diagonal(x, 0, first := term.index(index), term.index(index, first + 1))
            term = term.replace(index, "", 2) + index
    return transpose(x, [term.index(index) for index in output])


def _from_subscripts(
    terms: Sequence[str], output: str, operands: Sequence[Tensor]
) -> tuple[Op, list[Tensor]]:
    pairs = list(zip(terms, operands, strict=True))
    sizes = {index: 1 for term, _ in pairs for index in term}
    for term, x in pairs:
        sizes.update(
            (index, size) for index, size in zip(term, x._shape, strict=False) if size != 1
        )
    # The front end names a wrong rank, or a diagonal of unequal sizes.
    fitted = [
        unstretched(x, term, sizes) if len(set(term)) == len(term) == x.ndim else (x, term)
        for term, x in pairs
    ]
    op = contraction([term for _, term in fitted], output)
    return op, [x for x, _ in fitted]
