"""The sizes of dimensions that are split among ranks."""

from collections.abc import Iterable
from typing import Any

from .types import Kind, Shape


class Extent(int):
    """The whole size, which also knows how it is split. A tensor made with it is split likewise."""

    bounds: tuple[int, ...]
    """Where each rank's part begins, and where the last ends."""
    own: range

    def __new__(cls, bounds: tuple[int, ...], rank: int) -> "Extent":
        extent = super().__new__(cls, bounds[-1])
        extent.bounds, extent.own = bounds, range(bounds[rank], bounds[rank + 1])
        return extent

    def __reduce__(self) -> Any:
        return int, (int(self),)


def with_extents(kind: Kind, shape: Shape, shapes: Iterable[Shape]) -> Shape:
    """The shape of a split result, whose split sizes are among these of its operands."""
    known = [size for sizes in (*shapes, shape) for size in sizes if isinstance(size, Extent)]
    result = [int(size) for size in shape]
    for axis in range(2) if kind.is_sparse else [kind.split or 0]:
        extents = {size.bounds: size for size in known if size == shape[axis]}
        if len(extents) != 1:
            raise ValueError(
                f"the operands split their {shape[axis]} rows among the ranks in different ways: "
                "at " + " and at ".join(map(str, extents))
            )
        (result[axis],) = extents.values()
    return tuple(result)
