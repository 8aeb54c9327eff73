"""A function under construction: its text, and what each of its values holds."""

import math
import random
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np

from .types import ELEMENTS, INDEX, TWO_OF_FOUR, Type, random_encoding

SIZES = [1, 2, 3, 4, 4, 5, 6, 7, 8, 12, 12, 17, 24, 33, 64, 130]
MOST_ITERATIONS = 300_000


class Unfit(Exception):
    """The op would not be exact, or would take too long. Another is drawn in its place."""


def exact(array, element):
    if np.max(np.abs(array), initial=0) > element.largest:
        raise Unfit
    return array


@dataclass(frozen=True, eq=False)
class Value:
    name: str
    type: Type

    def __str__(self):
        return self.name


@dataclass
class Block:
    lines: list = field(default_factory=list)
    values: list = field(default_factory=list)
    evaluations: list = field(default_factory=list)

    def evaluate(self):
        for evaluation in self.evaluations:
            evaluation()

    def text(self):
        return "".join(f"  {line}\n" for text in self.lines for line in text.splitlines())


class Function:
    scale = 1
    tensor_ops = None
    """If not all ops may be drawn, the weights of those that may."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.numbers = np.random.default_rng(seed)
        self.element = self.random.choice(ELEMENTS)
        self.sizes = self.random.choices(SIZES, k=self.random.randint(1, 3))
        self.sizes += [0] * self.chance(0.06) + [521] * self.chance(0.06)
        self.static_share = self.random.choice([0, 0, 0.5, 1])
        self.parameters = []
        self.blocks = [Block()]
        self.contents = {}
        self.names = 0

    def chance(self, probability):
        return self.random.random() < probability

    def name(self):
        self.names += 1
        return f"%v{self.names}"

    def tensor_type(self, element, shape, sparse):
        if math.prod(shape) > MOST_ITERATIONS:
            raise Unfit
        static = tuple(self.chance(self.static_share) for _ in shape)
        encoding = random_encoding(self.random, shape) if sparse and shape else ""
        return Type(element, tuple(shape), static, encoding)

    def define(self, type_, text, evaluate):
        """Adds `%name = text`. `evaluate()` gives its contents from those of its operands."""
        value = Value(self.name(), type_)

        def evaluation():
            self.contents[value] = exact(np.asarray(evaluate()), type_.element)

        self.add([value], f"{value} = {text}", evaluation)
        return value

    def add(self, values, text, evaluation):
        evaluation()
        self.blocks[-1].lines.append(text)
        self.blocks[-1].values += values
        self.blocks[-1].evaluations.append(evaluation)

    @contextmanager
    def block(self):
        self.blocks.append(Block())
        try:
            yield self.blocks[-1]
        finally:
            self.blocks.pop()

    def attempt(self, build):
        """Calls `build` until it fits. What a failed call wrote is dropped."""
        for _ in range(20):
            parameters = len(self.parameters)
            try:
                with self.block() as block:
                    result = build()
            except Unfit:
                del self.parameters[parameters:]
                continue
            self.blocks[-1].lines += block.lines
            self.blocks[-1].values += block.values
            self.blocks[-1].evaluations += block.evaluations
            return result
        raise Unfit

    def visible(self):
        return self.parameters + [value for block in self.blocks for value in block.values]

    def recent(self, values):
        """One of the values, and more likely a late one, so that ops form chains."""
        return self.random.choices(values, [1 + n**2 for n in range(len(values))])[0]

    def parameter(self, type_, contents=None):
        value = Value(self.name(), type_)
        self.contents[value] = np.asarray(self.draw(type_) if contents is None else contents)
        self.parameters.append(value)
        return value

    def draw(self, type_):
        shape = type_.shape or ()
        array = self.numbers.integers(-2, 3, shape).astype(float)
        if type_.element.kind == "complex":
            array = array + 1j * self.numbers.integers(-1, 2, shape)
        if type_.encoding == TWO_OF_FOUR:
            ranks = self.numbers.random((shape[0], shape[1] // 4, 4)).argsort(axis=2)
            return array * (ranks < 2).reshape(shape)
        if type_.encoding:
            kept = self.numbers.random(shape) < self.random.choice([0, 0.05, 0.2, 0.2, 0.5, 1])
            kept[:1] |= self.chance(0.3)
            array = array * kept
        return array

    def constant(self, element, number):
        return self.define(Type(element), constant_text(element, number), lambda: float(number))

    def index(self, number):
        """As a constant, as a tensor's size or as a parameter."""
        sized = [value for value in self.visible() if number in (value.type.shape or ())]
        if sized and self.chance(0.7):
            value = self.random.choice(sized)
            dimension = self.constant(INDEX, value.type.shape.index(number))
            text = f"tensor.dim {value}, {dimension} : {value.type}"
            return self.define(Type(INDEX), text, lambda: number)
        if self.chance(0.5):
            return self.parameter(Type(INDEX), number)
        return self.constant(INDEX, number)

    def position(self, number):
        """An index into a tensor, or a size."""
        return self.index(number)

    def scaled(self, numbers):
        return [int(number) * self.scale for number in numbers]

    def returned(self, value):
        """What the program returns to have this value checked."""
        return [value]

    def empty(self, type_):
        """Dense, its contents are undefined and must not be read."""
        open_sizes = [n for n, static in zip(type_.shape, type_.static, strict=True) if not static]
        sizes = ", ".join(str(self.position(n)) for n in open_sizes)
        value = self.define(
            type_, f"tensor.empty({sizes}) : {type_}", lambda: np.zeros(type_.shape)
        )
        self.blocks[-1].values.remove(value)
        return value


def constant_text(element, number):
    if element.kind == "complex":
        part = f"f{element.bits}"
        return f"complex.constant [{number:.1f} : {part}, 0.0 : {part}] : {element}"
    return f"arith.constant {float(number) if element.kind == 'float' else number} : {element}"
