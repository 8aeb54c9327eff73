"""The steps from a tensor to a part of it, of which views and indexing are made."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from .._core.apply import apply, number
from .._core.source import Op, op_of
from .._core.tensor import Tensor
from .._core.trace import active
from .._core.types import DENSE, Shape, kind_of
from .._core.views import Layout, Step, copy, layout_of, path_to, view_of
from . import structure
from .structure import Count
from .terms import at, compute


def reshaped(a: Tensor, shape: Shape) -> Tensor:
    """For a shape of the tensor's size. The result is no view."""
    if a._kind.is_sparse or a._kind.split is not None or (a._shape and not shape):
        return structure.reshape_entries(a, shape)
    op = op_of("reshape") if a._shape else op_of("fill", a._kind.element)
    return apply(op, [a, *map(number, shape)], shape)


@dataclass(slots=True)
class Slice:
    offsets: tuple[Count, ...]
    shape: Shape
    strides: Shape
    is_whole = False

    @property
    def is_traced(self) -> bool:
        return any(isinstance(offset, Tensor) for offset in self.offsets)

    def get(self, base: Tensor, borrows: bool) -> Tensor:
        borrows = borrows and not base._kind.is_sparse
        return structure.slice_of(base, self.offsets, self.shape, self.strides, borrows=borrows)

    def put(self, base: Tensor, part: Tensor) -> Tensor:
        return structure.insert_slice(base, part, self.offsets, self.strides)

    def place(self, base: Layout) -> Layout:
        offset = base.offset
        if offset is not None:
            offset += sum(map(operator.mul, map(int, self.offsets), base.strides))
        return Layout(offset, tuple(map(operator.mul, self.strides, base.strides)))


@dataclass(slots=True)
class Reshape:
    before: Shape
    shape: Shape
    is_whole, is_traced = True, False

    def get(self, base: Tensor, borrows: bool) -> Tensor:
        return reshaped(base, self.shape)

    def put(self, base: Tensor, part: Tensor) -> Tensor:
        return reshaped(part, self.before)

    def place(self, base: Layout) -> Layout:
        strides = self._strides(base.strides)
        assert strides is not None
        return Layout(base.offset, strides)

    def keeps_places(self, base: Tensor) -> bool:
        """Whether NumPy would make a view. Where it copies, a write must not reach the base."""
        if base._kind.is_sparse:
            return False
        return not path_to(base)[1] or self._strides(layout_of(base).strides) is not None

    def _strides(self, strides: Shape) -> Shape | None:
        if 0 in self.shape:
            return Layout.row_major(self.shape).strides
        runs: list[tuple[int, int]] = []  # Of evenly spaced elements: how many, and how far apart.
        for size, stride in zip(self.before, strides, strict=True):
            if runs and runs[-1][1] == size * stride:
                runs[-1] = runs[-1][0] * size, stride
            elif size > 1:
                runs.append((size, stride))
        found, left, stride = [], 1, 1
        for size in reversed(self.shape):
            if left == 1 and size > 1:
                left, stride = runs.pop()
            if left % size:
                return None
            found.append(stride)
            left, stride = left // size, stride * size
        return tuple(reversed(found))


@functools.cache
def _permutation(order: Shape) -> Op:
    return compute(at(0, range(len(order))), order)


@dataclass(slots=True)
class Permute:
    order: Shape
    shape: Shape
    is_whole, is_traced = True, False

    @staticmethod
    def of(before: Shape, order: Shape) -> Permute:
        return Permute(order, tuple([before[axis] for axis in order]))

    @property
    def inverse(self) -> Permute:
        return Permute.of(self.shape, tuple(map(self.order.index, range(len(self.order)))))

    def get(self, base: Tensor, borrows: bool) -> Tensor:
        return apply(_permutation(self.order), [base], self.shape)

    def put(self, base: Tensor, part: Tensor) -> Tensor:
        return self.inverse.get(part, borrows=False)

    def place(self, base: Layout) -> Layout:
        return Layout(base.offset, tuple([base.strides[axis] for axis in self.order]))


@dataclass(slots=True, eq=False)
class Pick:
    """By vectors of indices into the dimensions from `axis` on. No view has such a step."""

    indices: list[Tensor]
    axis: int
    shape: Shape
    format: str | None = None
    fold: str = "last"
    is_whole, is_traced = False, True

    def get(self, base: Tensor, borrows: bool) -> Tensor:
        return structure.gather(base, self.indices, self.axis, self.format)

    def put(self, base: Tensor, part: Tensor) -> Tensor:
        return structure.scatter(base, self.indices, part, self.axis, self.fold)

    def place(self, base: Layout) -> Layout:
        return Layout.row_major(self.shape)


@dataclass(slots=True)
class Values:
    """A sparse tensor's stored values."""

    shape: Shape
    is_whole, is_traced = False, False

    def get(self, base: Tensor, borrows: bool) -> Tensor:
        return structure.stored_values(base, self.shape[0])

    def put(self, base: Tensor, part: Tensor) -> Tensor:
        return structure.with_values(base, part)

    def place(self, base: Layout) -> Layout:
        return Layout.row_major(self.shape)


@dataclass(slots=True)
class ReadOnly:
    name: str
    function: Callable[[Tensor], Tensor]
    shape: Shape
    remedy: str = "write to its copy()"
    strides: Callable[[Shape], Shape] | None = None
    """From those of the base to those that NumPy's view has, unless they are row-major."""
    is_whole, is_traced = False, False

    def get(self, base: Tensor, borrows: bool) -> Tensor:
        return self.function(base)

    def put(self, base: Tensor, part: Tensor) -> Tensor:
        raise ValueError(f"a tensor's {self.name} cannot be written to; {self.remedy}")

    def place(self, base: Layout) -> Layout:
        if self.strides is None:
            return Layout.row_major(self.shape)
        return Layout(None, self.strides(base.strides))


def extended(root: Tensor, steps: tuple[Step, ...], more: Iterable[Step]) -> tuple[Step, ...]:
    """The steps one after the other, with those merged that can be."""
    for step in more:
        steps = _with(root, steps, step)
    return steps


def _with(root: Tensor, steps: tuple[Step, ...], step: Step) -> tuple[Step, ...]:
    last = steps[-1] if steps else None
    before = last.shape if last else root._shape
    if type(step) is Reshape:
        if type(last) is Reshape:
            return _with(root, steps[:-1], Reshape(last.before, step.shape))
        return steps if before == step.shape else (*steps, step)
    if type(step) is Permute:
        if type(last) is Permute:
            order = tuple([last.order[axis] for axis in step.order])
            return _with(root, steps[:-1], Permute(order, step.shape))
        is_sparse = root._kind.is_sparse
        moved = [axis for axis in step.order if before[axis] != 1 or is_sparse]
        if moved == sorted(moved):
            return _with(root, steps, Reshape(before, step.shape))
    if type(step) is Slice:
        if step.shape == before and min(step.strides, default=1) > 0 and not step.is_traced:
            return steps
        if type(last) is Permute:  # Slicing first moves less, and lets a write work in place.
            back = operator.itemgetter(*last.inverse.order)
            first = Slice(back(step.offsets), back(step.shape), back(step.strides))
            return extended(root, steps[:-1], [first, Permute(last.order, step.shape)])
        if type(last) is Slice and not last.is_traced and not step.is_traced:
            offsets = map(operator.add, last.offsets, map(operator.mul, step.offsets, last.strides))
            merged = (
                tuple(offsets),
                step.shape,
                tuple(map(operator.mul, last.strides, step.strides)),
            )
            return _with(root, steps[:-1], slice_step(*merged))
    return (*steps, step)


def slice_step(offsets: tuple[Count, ...], shape: Shape, strides: Shape) -> Slice:
    """Where a size leaves them no meaning, offsets and strides may be out of any range."""
    if 0 in shape or 1 in shape:
        offsets = tuple(
            [offset if size else 0 for offset, size in zip(offsets, shape, strict=True)]
        )
        strides = tuple(
            [step if size > 1 else 1 for step, size in zip(strides, shape, strict=True)]
        )
    return Slice(offsets, shape, strides)


def view(base: Tensor, more: Iterable[Step]) -> Tensor:
    """A scalar gives a copy, as NumPy's do."""
    root, steps = path_to(base)
    steps = extended(root, steps, more)
    if not root._shape:
        return steps[0].get(root, borrows=False) if steps else copy(root)
    if root._kind.split is not None:
        return _split_view(root, steps)
    if not base._kind.is_sparse:
        rank = len(steps[-1].shape if steps else root._shape)
        return view_of(root, steps, kind_of(base._kind.element, rank, DENSE))
    kind = root._kind
    for step in steps:
        assert type(step) is Permute
        kind = _permutation(step.order).result_for((kind,))
    return view_of(root, steps, kind)


def _split_view(root: Tensor, steps: tuple[Step, ...]) -> Tensor:
    """Only its value tells how it is split."""
    made = view_of(root, steps, root._kind)
    value = made._derived()
    made._kind, made._shape = value._kind, value._shape
    if active.trace is None:
        made._handle = value._handle
    return made


def part_of(base: Tensor, more: Iterable[Step]) -> Tensor:
    """What the steps lead to, as a tensor of its own."""
    root, steps = path_to(base)
    if root._kind.is_sparse:
        root, steps = base, ()
    steps, part = extended(root, steps, more), root
    last_copy = max((place for place, step in enumerate(steps) if type(step) is Pick), default=0)
    for place, step in enumerate(steps):
        part = step.get(part, borrows=place < last_copy)
    return part if steps else copy(root)
