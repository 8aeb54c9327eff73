"""Finds or makes the operands that an op needs."""

import itertools
from dataclasses import dataclass, replace

import numpy as np

from .function import Value
from .types import NARROWER, TWO_OF_FOUR, Type


@dataclass
class Indexed:
    """`loops` has a letter for each dimension."""

    value: Value
    loops: str

    def index_text(self):
        return ", ".join(self.loops)

    def along_loops(self, array, sizes):
        """The contents with one axis for each letter."""
        return array


@dataclass
class Window(Indexed):
    """`indices` has for each dimension a factor for some of the loops, and an offset."""

    indices: list
    scale: int

    def index_text(self):
        return ", ".join(
            " + ".join(
                [*(f"{loop} * {n}" for loop, n in factors.items()), str(offset * self.scale)]
            )
            for factors, offset in self.indices
        )

    def along_loops(self, array, sizes):
        grids = dict(zip(self.loops, np.indices([sizes[loop] for loop in self.loops]), strict=True))
        return array[
            tuple(
                offset + sum(n * grids[loop] for loop, n in factors.items())
                for factors, offset in self.indices
            )
        ]


def operand(function, element, loops, sizes, sparse, plain=False):
    """A tensor over these loops. Unless `plain`, in any order and perhaps of a narrower type."""
    orders = [loops] if plain else ["".join(order) for order in itertools.permutations(loops)]
    elements = [element] + ([] if plain else NARROWER.get(element, []))
    fitting = [
        Indexed(value, order)
        for value in function.visible()
        for order in orders
        if value.type.shape == tuple(sizes[loop] for loop in order)
        and value.type.element in elements
        and (bool(value.type.encoding) == sparse or function.chance(0.1))
    ]
    if fitting and function.chance(0.75):
        return function.recent(fitting)
    order = loops if function.chance(0.6) else function.random.choice(orders)
    element = element if function.chance(0.85) else function.random.choice(elements)
    type_ = function.tensor_type(element, [sizes[loop] for loop in order], sparse)
    if sparse and len(order) == 2 and type_.shape[1] % 4 == 0 and function.chance(0.08):
        type_ = replace(type_, encoding=TWO_OF_FOUR)
    return Indexed(function.parameter(type_), order)


def of_type(function, type_):
    fitting = [value for value in function.visible() if value.type == type_]
    if fitting and function.chance(0.8):
        return function.recent(fitting)
    return function.parameter(type_)


def number(function, element):
    """Often the contents of a tensor of rank 0, which stays on the device."""
    totals = [value for value in function.visible() if value.type == Type(element, ())]
    if totals and function.chance(0.6):
        total = function.recent(totals)
        text = f"tensor.extract {total}[] : {total.type}"
        return function.define(Type(element), text, lambda: function.contents[total])
    if function.chance(0.5):
        return function.constant(element, function.random.choice([-2, -1, 0, 1, 2, 3]))
    return of_type(function, Type(element))


def filled(function, type_, fill):
    text = f"linalg.fill ins({fill} : {fill.type}) outs({function.empty(type_)} : {type_})"
    return function.define(
        type_, f"{text} -> {type_}", lambda: np.full(type_.shape, function.contents[fill])
    )


def start(function, type_):
    """An `outs` value whose contents take part."""
    if function.chance(0.45):
        return of_type(function, type_)
    if type_.encoding:
        return function.empty(type_)
    if function.chance(0.2):
        return filled(function, type_, number(function, type_.element))
    return zeros(function, type_)


def zeros(function, type_):
    if all(type_.static) and type_.element.kind == "float" and function.chance(0.5):
        text = f"arith.constant dense<0.0> : {type_}"
        return function.define(type_, text, lambda: np.zeros(type_.shape))
    return filled(function, type_, function.constant(type_.element, 0))
