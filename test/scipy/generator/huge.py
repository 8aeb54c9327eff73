"""Programs whose tensors are all sparse, and a million times as long as the arrays that check them.

Index n of such an array stands for n times SCALE, and all that lies between is absent. Only ops
that keep it so are drawn. No format has a dense level, so memory must follow the entries alone.
"""

from dataclasses import replace

import numpy as np

from . import joins, linalg, operands, storage
from .function import Function, Unfit
from .types import F64, I64, INDEX, LEVELS, Type

# A prime, so that no step of a slice or of a window lands between the indices that count.
SCALE = 1_000_003


class HugeFunction(Function):
    scale = SCALE
    tensor_ops = {  # noqa: RUF012
        linalg.product: 6,
        linalg.named_elementwise: 2,
        joins.semiring_product: 3,
        joins.convolution: 3,
        joins.shifted_and_broadcast: 4,
        storage.conversion: 1,
        storage.transposition: 2,
        storage.slicing: 1,
        storage.slice_insertion: 1,
        storage.concatenation: 1,
        storage.padding: 1,
    }

    def __init__(self, seed):
        super().__init__(seed)
        self.element = self.random.choice([F64, I64])
        self.sizes = self.random.choices([2, 3, 4, 6], k=2)

    def tensor_type(self, element, shape, sparse):
        if not shape:
            return Type(element, ())
        names = "ijk"[: len(shape)]
        kinds = self.random.choice([kinds for kinds in LEVELS[len(shape)] if "dense" not in kinds])
        order = self.random.sample(names, len(names))
        levels = ", ".join(
            f"{name} : {kind}" for name, kind in zip(order, kinds.split(), strict=True)
        )
        static = tuple(self.chance(self.static_share) for _ in shape)
        return Type(
            element, tuple(shape), static, f"map = ({', '.join(names)}) -> ({levels})", SCALE
        )

    def position(self, number):
        return self.define(Type(INDEX), f"arith.constant {number * SCALE} : index", lambda: number)

    def index(self, number):
        return self.constant(INDEX, number)

    def parameter(self, type_, contents=None):
        """A tensor comes in small and dense, and is spread out."""
        if not type_.shape:
            return super().parameter(type_, contents)
        if type_.scale != SCALE or "structured" in type_.encoding:
            raise Unfit
        small = super().parameter(compact(type_), self.draw(type_))
        text = f"tensor.insert_slice {small} into {self.empty(type_)}{spread(type_)}"
        return self.define(
            type_, f"{text} : {small.type} into {type_}", lambda: self.contents[small]
        )

    def visible(self):
        return [v for v in super().visible() if not v.type.shape or v.type.scale == SCALE]

    def returned(self, value):
        """The indices that count, and the sum over all, which shows any entry between them."""
        if value.type.scale != SCALE:
            return [value]
        small, element = compact(value.type), value.type.element
        text = f"tensor.extract_slice {value}{spread(value.type)} : {value.type} to {small}"
        part = self.define(small, text, lambda: self.contents[value])
        zero = operands.zeros(self, Type(element, ()))
        add = "arith.addf" if element.kind == "float" else "arith.addi"
        text = (
            f"linalg.reduce {{ {add} }} ins({value} : {value.type}) outs({zero} : {zero.type})"
            f" dimensions = {list(range(len(small.shape)))}"
        )
        return [part, self.define(zero.type, text, lambda: np.sum(self.contents[value]))]


def compact(type_):
    return replace(type_, static=(True,) * len(type_.shape), encoding="", scale=1)


def spread(type_):
    rank = len(type_.shape)
    return f"{[0] * rank} {list(type_.shape)} {[SCALE] * rank}"
