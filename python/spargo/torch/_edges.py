"""The forms of a list of edges that kernels take, and the kernels on them. Nothing has a gradient.

An edge runs from a column, its source, to a row, its target.
"""

import functools
import math
from collections.abc import Callable, Hashable, Sequence
from typing import TypeVar

import torch

from .._core.convert import MOST_32_BIT
from .._core.source import Op, op_of
from .._core.tensor import Tensor
from .._ops import structure
from .._ops.products import contraction
from .._ops.terms import runtime_op
from . import _launch
from ._kept import own_form, record_of
from ._launch import Operand, run

T = TypeVar("T")
Gate = Sequence[torch.Tensor]
"""See edge_sum in dialect/edge_ops.td."""

_FOLDS = {"sum": 0, "mean": 0, "min": 2, "max": 3}
_LEAST_TUNED_EDGES = 1 << 19
"""On a GPU, sorting fewer into CSR costs more than its kernels gain."""
_GROUP = runtime_op("group_edges", ["rows", "columns", "row_count", "column_count"], "csr")
_SDDMM = contraction(["ij", "ik", "jk"], "ij")
_WITH_VALUES = runtime_op("with_values", ["values", "like"])


@functools.cache
def _op(name: str, operands: tuple[str, ...], fold: int | None = None, **flags: bool) -> Op:
    attributes: dict[str, tuple[Hashable, ...]] = {
        flag: ("unit",) for flag, is_set in flags.items() if is_set
    }
    return runtime_op(
        name, operands, None, **attributes, **({} if fold is None else {"fold": ("i32", fold)})
    )


def _by_heads(features: torch.Tensor, has_heads: bool) -> torch.Tensor:
    sizes = features.shape
    return features.reshape(
        sizes[0], sizes[1] if has_heads else 1, math.prod(sizes[1 + has_heads :])
    )


class Edges:
    def __init__(self, index: torch.Tensor, rows: int, columns: int) -> None:
        if index.dim() != 2 or len(index) != 2 or index.dtype not in (torch.int32, torch.int64):
            raise ValueError(
                f"edges must be 2 x E integers of 32 or 64 bits, not {tuple(index.shape)} of "
                f"{index.dtype}"
            )
        self.index, self._record = own_form(index)
        self.shape, self.count = (rows, columns), index.shape[1]
        self.device = _launch.device_of(index.device)
        _launch.keep_for_graph(self.device, self.index)

    def _kept(self, key: Hashable, make: Callable[[], T]) -> T:
        return self._record.get((key, self.shape), self.index.device, make)

    def grouped(self, transposed: bool = False) -> Tensor:
        def group() -> Tensor:
            step = 1 if transposed else -1
            operands: list[Operand] = [*self.index.unbind()[::step], *self.shape[::-step]]
            return run(_GROUP, self.device, operands, shape=(self.shape[transposed], self.count))

        return self._kept(("grouped", transposed), group)

    def call(
        self,
        name: str,
        operands: Sequence[tuple[str, Operand | None]],
        outs: dict[str, torch.Tensor],
        fold: int | None = None,
        **flags: bool,
    ) -> None:
        given = [(key, value) for key, value in operands if value is not None]
        op = _op(name, (*[key for key, _ in given], *outs), fold, **flags)
        run(op, self.device, [value for _, value in given], list(outs.values()))

    def sum(
        self,
        values: torch.Tensor | None,
        x: torch.Tensor,
        transposed: bool,
        reduce: str,
        gate: Gate = (),
    ) -> torch.Tensor:
        has_heads = values is not None and values.dim() == 2
        shape = (self.shape[transposed], *x.shape[1:])
        if reduce == "sum" and not gate and self._prefers_tuned(x, has_heads):
            if values is None or not has_heads:
                return self._multiply(values, x, transposed, shape)
            heads = [
                self.sum(one, x[:, head], transposed, reduce) for head, one in enumerate(values.T)
            ]
            return torch.stack(heads, 1)
        out = x.new_empty(shape)
        operands: list[tuple[str, Operand | None]] = [
            ("edges", self.grouped(transposed)),
            ("features", _by_heads(x, has_heads)),
            ("weights", None if values is None else self._over_edges(values, x)),
            *self._gate(gate, has_heads),
        ]
        outs = {"out": _by_heads(out, has_heads)}
        self.call(
            "edge_sum", operands, outs, _FOLDS[reduce], mean=reduce == "mean", reversed=transposed
        )
        return out

    def dots(
        self, a: torch.Tensor, b: torch.Tensor, has_heads: bool, gate: Gate = ()
    ) -> torch.Tensor:
        left, right = _by_heads(a, has_heads), _by_heads(b, has_heads)
        if not gate and self._prefers_tuned(a, has_heads):
            heads = [
                self._sample(*pair) for pair in zip(left.unbind(1), right.unbind(1), strict=True)
            ]
            return torch.stack(heads, 1) if has_heads else heads[0]
        out = a.new_empty((self.count, left.shape[1]) if has_heads else self.count)
        operands = self._gate(gate, has_heads)
        operands[:0] = [("edges", self.grouped()), ("left", left), ("right", right)]
        self.call("edge_dots", operands, {"out": self._over_edges(out, a)})
        return out

    def _over_edges(self, values: torch.Tensor, like: torch.Tensor) -> torch.Tensor:
        return (values if values.dim() == 2 else values.unsqueeze(1)).to(like.dtype)

    def _gate(self, gate: Gate, has_heads: bool) -> list[tuple[str, Operand | None]]:
        features = [_by_heads(part, has_heads) for part in gate[:2]]
        return [
            ("gate", part)
            for part in (*features, *[self._over_edges(v, gate[0]) for v in gate[2:]])
        ]

    def _prefers_tuned(self, x: torch.Tensor, has_heads: bool) -> bool:
        """The kernels on CSR take one head, and only they take complex numbers and 2^31 edges."""
        if x.is_complex() or max(self.count, *self.shape) >= MOST_32_BIT:
            return True
        return not has_heads and (self.device.gpu is None or self.count >= _LEAST_TUNED_EDGES)

    def _coordinates(self) -> list[Tensor]:
        """Spargo remembers what it has found in arrays of its own."""

        def copy(ends: torch.Tensor) -> Tensor:
            return run(op_of("convert", "dense"), self.device, [ends], shape=(self.count,))

        return self._kept("coordinates", lambda: list(map(copy, self.index.unbind()[::-1])))

    def _matrix(self, values: torch.Tensor) -> Tensor:
        """CSR, with the values of repeated edges added."""
        format = "csr" if max(self.count, *self.shape) <= MOST_32_BIT else "csr/64"
        names = ["values", "coordinates", "coordinates", "sizes", "sizes"]
        op = runtime_op("from_entries", names, format, fold=("i32", 0))
        return run(
            op, self.device, [values, *self._coordinates(), *self.shape], shape=(*self.shape,)
        )

    def _ones(self, dtype: torch.dtype) -> Tensor:
        return self._kept(
            ("ones", dtype), lambda: self._matrix(self.index.new_ones(self.count, dtype=dtype))
        )

    def _multiply(
        self, values: torch.Tensor | None, x: torch.Tensor, transposed: bool, shape: tuple[int, ...]
    ) -> torch.Tensor:
        if x.device != self.index.device:
            raise ValueError(
                f"an operand is on {x.device}, but the edges are on {self.device.name}"
            )
        if values is None:
            matrix = self._ones(x.dtype)
        elif (record := record_of(values)) is not None:
            _launch.keep_for_graph(self.device, values)
            matrix = record.get(
                (self._record, self.shape, x.dtype),
                x.device,
                lambda: self._matrix(values.to(x.dtype)),
            )
        else:
            self._pattern()
            matrix = self._matrix(values.to(x.dtype))
        flat = x if x.dim() < 3 else x.flatten(1)
        return _launch.multiply_by(matrix, flat, transposed).reshape(shape)

    def _pattern(self) -> Tensor:
        """While it lives, other values cost no sort. It has the number of each entry."""

        def number() -> Tensor:
            matrix = self._matrix(self.index.new_ones(self.count))
            numbers = torch.arange(
                matrix.nnz,
                device=self.index.device,
                dtype=torch.int32 if self.count <= MOST_32_BIT else torch.int64,
            )
            return run(_WITH_VALUES, self.device, [numbers, matrix], shape=matrix.shape)

        return self._kept("pattern", number)

    def _entry_of_each_edge(self) -> torch.Tensor | None:
        """None if edge e is entry e."""

        def find() -> torch.Tensor | None:
            places = _launch.values_of(
                structure.gather(self._pattern(), self._coordinates(), 0, "dense")
            )
            return (
                None
                if torch.equal(
                    places, torch.arange(self.count, device=places.device, dtype=places.dtype)
                )
                else places
            )

        return self._kept("entries", find)

    def _sample(self, a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
        places, pattern = self._entry_of_each_edge(), self._pattern()
        mask = run(
            _WITH_VALUES, self.device, [a.new_ones(pattern.nnz), pattern], shape=pattern.shape
        )
        products = _launch.values_of(run(_SDDMM, self.device, [mask, a, b], shape=pattern.shape))
        return products if places is None else products.index_select(0, places)
