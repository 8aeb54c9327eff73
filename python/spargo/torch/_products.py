"""SpMM, SDDMM and the softmax over edges, as users call them."""

from collections.abc import Sequence
from typing import Any

import torch
from torch._compile import _disable_dynamo

from .._core.tensor import Tensor, tensor_of
from .._ops.splits import own_shape
from . import _launch
from . import _product_ops as ops
from ._graph import Matrix, listed
from ._kept import is_eager
from ._launch import DTYPES, ELEMENTS
from ._product_ops import NO_GATE
from ._sparse import with_values

REDUCTIONS = ("sum", "mean", "min", "max")


def check_dense(name: str, tensor: object, graph: Sequence[Any], *leading: int) -> None:
    """For a tensor that starts with these sizes, on the device of the graph's edges."""
    if not isinstance(tensor, torch.Tensor) or tensor.layout != torch.strided:
        raise TypeError(f"{name} must be a dense torch.Tensor")
    if not (tensor.is_floating_point() or tensor.is_complex()):
        raise TypeError(f"{name} must have a floating-point or complex dtype, not {tensor.dtype}")
    if tensor.device != graph[0].device:
        raise ValueError(
            f"{name} is on {tensor.device}, but the sparse matrix is on {graph[0].device}"
        )
    is_traced = torch.jit.is_tracing()  # type: ignore[attr-defined,no-untyped-call]
    if not is_traced and tuple(tensor.shape[: len(leading)]) != leading:
        wanted = " x ".join(map(str, leading))
        raise ValueError(f"{name} must have {wanted} rows, but has shape {tuple(tensor.shape)}")


def check_dtypes(function: str, name: str, dtype: object, other: str, tensor: torch.Tensor) -> None:
    if dtype != tensor.dtype and not torch.is_autocast_enabled(tensor.device.type):
        raise TypeError(
            f"{function}: argument {name!r} has the dtype {dtype}, but {other!r} has {tensor.dtype}"
        )


def spmm(
    a: Matrix,
    b: torch.Tensor,
    values: torch.Tensor | None = None,
    *,
    reduce: str = "sum",
    dim: int = 0,
) -> torch.Tensor:
    """`a @ b`, for a sparse matrix and a dense tensor whose dimension `dim` has the nodes.

    `values` take the place of the stored ones: one for each entry, or entries x heads if the first
    other dimension of `b` has the heads. `reduce` is "sum", "mean", "min" or "max", over the stored
    entries. A row without any gives zero.
    """
    if values is None and reduce == "sum" and dim == 0 and _is_plain_product(a, b):
        return _multiply(a, b, False)  # type: ignore[arg-type]
    if isinstance(a, Tensor) and a._kind.split is not None:
        if values is not None or reduce != "sum" or dim != 0:
            raise NotImplementedError(
                "spmm: a split matrix takes neither `values`, `reduce` nor `dim`"
            )
        return _multiply_split(a, b)
    if reduce not in REDUCTIONS:
        raise ValueError(f"spmm: argument 'reduce' must be one of {REDUCTIONS}, not {reduce!r}")
    graph, stored = listed("spmm: argument 'a'", a, values is None)
    b = b.movedim(dim, 0) if dim != 0 and isinstance(b, torch.Tensor) else b
    check_dense("spmm: argument 'b'", b, graph, graph[2])
    if values is not None:
        heads = b.shape[1:2] if isinstance(values, torch.Tensor) and values.dim() > 1 else ()
        check_dense("spmm: argument 'values'", values, graph, graph[0].shape[1], *heads)
        if values.dim() != 1 + len(heads):
            raise ValueError(
                "spmm: argument 'values' must be entries, or entries x the heads of 'b', not "
                f"{tuple(values.shape)}"
            )
        check_dtypes("spmm", "values", values.dtype, "b", b)
    elif stored is not None:
        check_dtypes(
            "spmm",
            "a",
            DTYPES.get(a._kind.element, a.dtype) if isinstance(a, Tensor) else stored.dtype,
            "b",
            b,
        )
    result = aggregate(graph, stored if values is None else values, b, reduce)
    return result if dim == 0 else result.movedim(0, dim)


def aggregate(
    graph: Sequence[Any], values: torch.Tensor | None, x: torch.Tensor, reduce: str
) -> torch.Tensor:
    if reduce in ("min", "max"):
        if x.is_complex():
            raise TypeError(f"complex numbers have no {reduce}")
        extremes: torch.Tensor = ops.extreme(*graph, values, x, reduce == "max")
        return extremes
    is_mean = reduce == "mean"
    if is_mean and (values is not None or x.is_complex()):
        values, is_mean = _shares_of_a_mean(graph, values, x), False
    result: torch.Tensor = ops.spmm(*graph, values, x, False, is_mean, *NO_GATE)
    return result


def _shares_of_a_mean(
    graph: Sequence[Any], values: torch.Tensor | None, x: torch.Tensor
) -> torch.Tensor:
    """Dividing comes first, as the sum itself may be too large for a half-width type."""
    with torch.autocast(x.device.type, enabled=False):
        counts = ops.degrees(graph).index_select(0, graph[0][1])
    if values is None:
        return counts.reciprocal().to(x.dtype)
    return ops.divided(values, ops.along_nodes(counts, values))


def _is_plain_product(a: object, b: Any) -> bool:
    """Whether the matrix itself will do, which spares an operator's time and a list of edges."""
    if not (is_eager() and isinstance(a, Tensor) and type(b) in (torch.Tensor, torch.nn.Parameter)):
        return False
    gpu = a._device.gpu
    return (
        a._kind.is_sparse
        and a._kind.split is None
        and a._kind.element == ELEMENTS.get(b.dtype)
        and (b.is_cpu if gpu is None else b.get_device() == gpu)
        and b.layout == torch.strided
        and b.dim() in (1, 2)
        and a._shape[1:] == b.shape[:1]
        and not torch._C._is_any_autocast_enabled()
    )


# The public name would import the compiler, which takes seconds.
@_disable_dynamo
def _multiply_split(a: Tensor, b: torch.Tensor) -> torch.Tensor:
    """`b` and the result are this rank's rows."""
    if not a._kind.is_sparse or a.ndim != 2:
        raise ValueError(f"spmm: argument 'a' must be a sparse matrix, but is {a._type}")
    if not is_eager():
        raise NotImplementedError("spmm: a split matrix cannot be traced, exported or transformed")
    place = torch.empty(0, device=_launch.place_of(a._device))
    check_dense("spmm: argument 'b'", b, [place], own_shape(a)[1])
    check_dtypes("spmm", "a", dtype := DTYPES.get(a._kind.element, a.dtype), "b", b)
    columns = b.to(dtype).flatten(1) if b.dim() > 2 else b.to(dtype)
    return _multiply(a, columns, False).reshape(own_shape(a)[0], *b.shape[1:])


def _multiply(a: Tensor, b: torch.Tensor, transposed: bool) -> torch.Tensor:
    if not (b.requires_grad and torch.is_grad_enabled()):
        return _launch.multiply_by(a, b, transposed)
    result: torch.Tensor = _PlainProduct.apply(a, b, transposed)  # type: ignore[no-untyped-call]
    return result


class _PlainProduct(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, a: Tensor, b: torch.Tensor, transposed: bool) -> torch.Tensor:
        # The matrix as it is now, since the caller may yet write to it.
        ctx.matrix, ctx.transposed = tensor_of(a._handle, a._kind, a._shape, a._device), transposed
        return _launch.multiply_by(a, b, transposed)

    @staticmethod
    def backward(ctx: Any, *gradients: torch.Tensor) -> tuple[None, torch.Tensor, None]:
        gradient, transposed = gradients[0].conj(), not ctx.transposed
        if is_eager() and torch._C._has_storage(gradient):
            return None, _multiply(ctx.matrix, gradient, transposed).conj(), None
        graph, values = listed("spmm: argument 'a'", ctx.matrix)
        return None, ops.spmm(*graph, values, gradient, transposed, False, *NO_GATE).conj(), None


def edge_dot(graph: Matrix, a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    """For each edge, the dot product of `a` at its target and `b` at its source.

    Both are nodes x features, or nodes x heads x features for a result of edges x heads.
    """
    edges, _ = listed("edge_dot: argument 'graph'", graph, False)
    check_dense("edge_dot: argument 'a'", a, edges, edges[1])
    check_dense("edge_dot: argument 'b'", b, edges, edges[2])
    if a.dim() not in (2, 3) or a.shape[1:] != b.shape[1:]:
        raise ValueError(
            "edge_dot: arguments 'a' and 'b' must have the same features, and heads if any, but "
            f"have shapes {tuple(a.shape)} and {tuple(b.shape)}"
        )
    check_dtypes("edge_dot", "a", a.dtype, "b", b)
    result: torch.Tensor = ops.sddmm(*edges, a, b, a.dim() == 3, *NO_GATE)
    return result


def sddmm(mask: Matrix, a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    """`mask * (a @ b)`, computed at the stored entries of the sparse `mask` alone.

    The result is sparse like a `torch.Tensor` mask. For any other it is the vector of the values,
    as `spmm` takes them.
    """
    if isinstance(mask, torch.Tensor) and mask.layout == torch.sparse_coo:
        mask = mask.coalesce()
    graph, stored = listed("sddmm: argument 'mask'", mask)
    check_dense("sddmm: argument 'a'", a, graph)
    check_dense("sddmm: argument 'b'", b, graph)
    if (
        (a.dim(), b.dim()) != (2, 2)
        or (a.shape[0], b.shape[1]) != graph[1:]
        or a.shape[1] != b.shape[0]
    ):
        raise ValueError(
            f"sddmm: arguments 'a' of shape {tuple(a.shape)} and 'b' of shape {tuple(b.shape)} do "
            f"not multiply to the shape of 'mask', {graph[1:]}"
        )
    check_dtypes("sddmm", "a", a.dtype, "b", b)
    products: torch.Tensor = ops.sddmm(*graph, a, b.T, False, *NO_GATE)
    if isinstance(mask, torch.Tensor):
        return with_values(mask.detach(), products * stored)  # type: ignore[operator,unused-ignore]
    if stored is not None and stored.is_complex() and not products.is_complex():
        check_dtypes("sddmm", "mask", stored.dtype, "b", b)
    return products if stored is None else products * stored.to(products.dtype)


def edge_softmax(graph: Matrix, scores: torch.Tensor) -> torch.Tensor:
    """The softmax over each target's edges, of scores that are edges, or edges x heads."""
    edges, _ = listed("edge_softmax: argument 'graph'", graph, False)
    check_dense("edge_softmax: argument 'scores'", scores, edges, edges[0].shape[1])
    if scores.is_complex():
        raise TypeError("edge_softmax: argument 'scores' must be real")
    return softmax(edges, scores)


def softmax(graph: Sequence[Any], scores: torch.Tensor) -> torch.Tensor:
    wide = scores.reshape(scores.shape[0], scores.shape[1:].numel())
    wide = wide.to(torch.promote_types(scores.dtype, torch.float32))
    with torch.autocast(scores.device.type, enabled=False):
        ones = wide.new_ones(graph[2], wide.shape[1])
        weights = (wide - at_edges(graph, ops.extreme(*graph, wide.detach(), ones, True))).exp()
        weights = weights / at_edges(graph, row_sums(graph, weights))
    result: torch.Tensor = weights.reshape(scores.shape).to(scores.dtype)
    return result


def row_sums(graph: Sequence[Any], values: torch.Tensor) -> torch.Tensor:
    """From edges x heads to rows x heads."""
    ones = values.new_ones(graph[2], values.shape[1])
    sums: torch.Tensor = ops.spmm(*graph, values, ones, False, False, *NO_GATE)
    return sums


def at_edges(graph: Sequence[Any], numbers: torch.Tensor) -> torch.Tensor:
    """The reverse. Unlike indexing, its gradient adds in the same order on every run."""
    ones = numbers.new_ones(graph[2], numbers.shape[1])
    spread: torch.Tensor = ops.sddmm(*graph, numbers, ones, True, *NO_GATE)
    return spread
