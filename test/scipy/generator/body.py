"""The scalar arithmetic in the body of a linalg op."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .function import constant_text, exact

# Each meaning's op for floating-point, integer and complex elements.
OPS = {
    np.add: ("arith.addf", "arith.addi", "complex.add"),
    np.subtract: ("arith.subf", "arith.subi", "complex.sub"),
    np.multiply: ("arith.mulf", "arith.muli", "complex.mul"),
    np.maximum: ("arith.maximumf", "arith.maxsi", None),
    np.minimum: ("arith.minimumf", "arith.minsi", None),
    np.negative: ("arith.negf", None, "complex.neg"),
    np.absolute: ("math.absf", "math.absi", None),
    np.conjugate: (None, None, "complex.conj"),
}


def op_for(meaning, element):
    return OPS[meaning][("float", "int", "complex").index(element.kind)]


def meanings_for(element, operands):
    return [m for m in OPS if m.nin == operands and op_for(m, element)]


@dataclass
class Term:
    """`evaluate(elements)` takes the op's operands, each spread over all its loops."""

    name: str
    evaluate: Any


class Body:
    def __init__(self, function, element):
        self.function, self.random, self.element = function, function.random, element
        self.lines = []

    def line(self, text, evaluate):
        name = self.function.name()
        self.lines.append(f"{name} = {text}")
        return Term(name, lambda elements: exact(evaluate(elements), self.element))

    def operand(self, number, element):
        """The element of an operand, widened to the body's type."""
        name, wide = f"%e{number}", self.element

        def evaluate(elements):
            return elements[number]

        if element == wide:
            return Term(name, evaluate)
        if wide.kind == "complex":
            zero = self.line(constant_text(element, 0), evaluate)
            return self.line(f"complex.create {name}, {zero.name} : {wide}", evaluate)
        op = "sitofp" if element.kind != wide.kind else "extf" if wide.kind == "float" else "extsi"
        return self.line(f"arith.{op} {name} : {element} to {wide}", evaluate)

    def captured(self, value):
        return Term(value.name, lambda _: self.function.contents[value])

    def constant(self, number):
        return self.line(constant_text(self.element, number), lambda _: np.float64(number))

    def apply(self, meaning, *terms):
        text = f"{op_for(meaning, self.element)} {', '.join(t.name for t in terms)}"
        return self.line(
            f"{text} : {self.element}", lambda e: meaning(*(t.evaluate(e) for t in terms))
        )

    def maybe(self, probability, meaning, term):
        wanted = op_for(meaning, self.element) and self.function.chance(probability)
        return self.apply(meaning, term) if wanted else term

    def fold(self, terms, combine):
        """Combines the terms in a random order and association."""
        terms = list(terms)
        while len(terms) > 1:
            self.random.shuffle(terms)
            terms.append(combine(terms.pop(), terms.pop()))
        return terms[0]

    def product(self, terms):
        return self.fold(terms, lambda left, right: self.apply(np.multiply, left, right))

    def expression(self, terms):
        def combine(left, right):
            if self.element.kind != "complex" and self.function.chance(0.08):
                return self.choice(left, right)
            meanings = meanings_for(self.element, 2) + [np.add, np.multiply] * 2
            result = self.apply(self.random.choice(meanings), left, right)
            return self.maybe(0.15, self.random.choice(meanings_for(self.element, 1)), result)

        return self.fold(terms, combine)

    def comparison(self, left, right):
        meaning, *names = self.random.choice(
            [(np.less, "olt", "slt"), (np.greater_equal, "oge", "sge"), (np.equal, "oeq", "eq")]
        )
        op = f"cmpf {names[0]}" if self.element.kind == "float" else f"cmpi {names[1]}"
        return self.line(
            f"arith.{op}, {left.name}, {right.name} : {self.element}",
            lambda e: meaning(left.evaluate(e), right.evaluate(e)),
        )

    def choice(self, left, right):
        holds = self.comparison(left, right)
        other = self.random.choice([right, self.constant(self.random.randint(0, 1))])
        text = f"arith.select {holds.name}, {left.name}, {other.name} : {self.element}"
        if self.function.chance(0.3):
            sides = [f"{{ scf.yield {term.name} : {self.element} }}" for term in (left, other)]
            text = f"scf.if {holds.name} -> {self.element} {' else '.join(sides)}"
        return self.line(
            text, lambda e: np.where(holds.evaluate(e), left.evaluate(e), other.evaluate(e))
        )

    def region(self, arguments, build):
        """The text of a sparse_tensor op's region, and the term that it yields."""
        inner = Body(self.function, self.element)
        terms = [Term(self.function.name(), argument.evaluate) for argument in arguments]
        result = build(inner, *terms)
        header = ", ".join(f"{term.name}: {self.element}" for term in terms)
        lines = [*inner.lines, f"sparse_tensor.yield {result.name} : {self.element}"]
        return f"{{ ^bb0({header}):\n" + "".join(f"  {line}\n" for line in lines) + "}", result

    def where_stored(self, term, build):
        """`build(body, term)` at stored entries. It must give zero for zero."""
        region, result = self.region([term], build)
        text = f"sparse_tensor.unary {term.name} : {self.element} to {self.element}"
        return self.line(f"{text} present = {region} absent = {{}}", result.evaluate)

    def where_absent(self, term, fill):
        """`fill` at absent entries, and the element or nothing at others. None may be a zero."""
        region, _ = self.region([term], lambda _, element: element)
        keeps = self.function.chance(0.5)
        return self.line(
            f"sparse_tensor.unary {term.name} : {self.element} to {self.element}"
            f" present = {region if keeps else '{}'}"
            f" absent = {{ sparse_tensor.yield {fill.name} : {self.element} }}",
            lambda e: np.where(term.evaluate(e) == 0, fill.evaluate(e), term.evaluate(e) * keeps),
        )

    def selection(self, term):
        region, holds = self.region([term], lambda body, x: body.comparison(x, body.constant(1)))
        region = region.replace(f"yield {holds.name} : {self.element}", f"yield {holds.name} : i1")
        return self.line(
            f"sparse_tensor.select {term.name} : {self.element} {region}",
            lambda e: term.evaluate(e) * holds.evaluate(e),
        )

    def loop_index(self, dimension, evaluate):
        index = self.line(f"linalg.index {dimension} : index", evaluate)
        whole = self.line(f"arith.index_cast {index.name} : index to i32", evaluate)
        return self.line(f"arith.sitofp {whole.name} : i32 to {self.element}", evaluate)

    def merge(self, meaning, left, right):
        """A sum or a product, spelt as the union or the intersection of stored entries."""
        region, result = self.region([left, right], lambda body, *two: body.apply(meaning, *two))
        alone = "identity" if meaning is np.add else "{}"
        types = f"{self.element}, {self.element} to {self.element}"
        return self.line(
            f"sparse_tensor.binary {left.name}, {right.name} : {types} overlap = {region}"
            f" left = {alone} right = {alone}",
            result.evaluate,
        )
