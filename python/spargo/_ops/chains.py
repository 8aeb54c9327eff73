"""A few ops that run as one program without `jit` too, such as a sum and then its root."""

from collections.abc import Sequence

from .._core.apply import apply
from .._core.source import Op, Source, Values, op_of
from .._core.tensor import Tensor
from .._core.trace import active
from .._core.types import NUMBER, Kind, Shape


class Chain(Op):
    """Each step is an op and the numbers of what it takes: the operands, then the steps' results.

    All results have one shape, and the last is the chain's.
    """

    __slots__ = ("_steps",)

    def __init__(self, *steps: tuple[Op, Values]) -> None:
        super().__init__("chain")
        self._steps = steps

    def alone(self, kinds: tuple[Kind, ...], count: int = 1) -> Source:
        steps, known = list(self._steps), list(kinds)
        for op, taken in steps:
            known.append(op.result_for(tuple([known[value] for value in taken])))
        if known[-1].format == NUMBER:  # The host would wait for a number, but not for a tensor.
            steps.append((op_of("fill", known[-1].element), (len(known) - 1,)))
        entries = tuple(
            (op, taken, (value,), (), "<spargo>", 1)
            for value, (op, taken) in enumerate(steps, len(kinds))
        )
        return Source("<spargo>", (kinds, (tuple(range(len(kinds))), entries, entries[-1][2])))

    def __call__(self, operands: Sequence[Tensor], shape: Shape) -> Tensor:
        if active.trace is None:
            return apply(self, operands, shape)
        values = list(operands)
        for op, taken in self._steps:
            values.append(apply(op, [values[value] for value in taken], shape))
        return values[-1]
