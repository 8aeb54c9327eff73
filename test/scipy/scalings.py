"""Checks that a scaling around a product gives what is written, near the ends of the range too."""

import harness  # isort: skip

import itertools
from dataclasses import dataclass, replace

import numpy as np
from generics import LEVELS, sparse

# A has an empty row, unless it is 2:4. The mask M lacks some of the entries that A B has.
STORED = np.array([[1, 1, 0, 0], [0, 0, 0, 0], [0, 1, 0, 1], [1, 0, 0, 0]], bool)
STRUCTURED = np.array([[1, 1, 0, 0], [0, 0, 1, 1], [0, 1, 0, 1], [1, 0, 1, 0]], bool)
MASK = np.array([[1, 0, 1, 1], [0, 0, 0, 0], [1, 1, 0, 0], [1, 0, 0, 1]], bool)
TWO_OF_FOUR = "(i, j) -> (i : dense, j floordiv 4 : dense, j mod 4 : structured[2, 4])"


@dataclass
class Case:
    """after(sum(term(left(a), right(b))) + out(y)), where each tensor repeats one number."""

    a: float
    b: float
    y: float = 0
    m: float = 1
    left: object = None
    right: object = None
    out: object = None
    term: object = lambda a, b: a * b
    after: object = None  # Of the product and y.
    masked: object = None  # Of the product and the mask.


CASES = [
    Case(1e25, 1e25, left=lambda a: a * 1e-25, right=lambda b: 1e-25 * b),
    Case(1e20, 1e20, right=lambda b: b * 1e-20),
    Case(1e-10, 1e30, right=lambda b: b * 1e20),
    Case(1, 1e30, right=lambda b: -(b * 1e-30) * 1e-30),
    Case(1, 1e-40, right=lambda b: b / 1e-40),
    Case(1, np.inf, right=lambda b: b * 0.0),
    Case(1, 1, left=lambda a: a * np.inf),
    Case(1e20, 1e20, term=lambda a, b: (1e-20 * a) * b),
    Case(1e30, 1e30, term=lambda a, b: (a * 1e-30 * 1e-30) * -(b * 1e-25)),
    Case(1e19, 3e19, term=lambda a, b: 1e-10 * (a * b)),
    Case(1e-30, 1e30, term=lambda a, b: 1e-20 * (a * b)),
    Case(1e30, 1e30, term=lambda a, b: 1e-30 * (a * b)),
    Case(1, 1, term=lambda a, b: (a * b) * np.inf),
    Case(1e15, 1e15, term=lambda a, b: (a * b) * 1e-30, after=lambda p, y: p * 1e-30),
    Case(1, 1, np.nan, out=lambda y: 0.0 * y),
    Case(1, 0, 1e30, out=lambda y: y * 1e-30 * 1e-30),
    Case(1, 1, 0, out=lambda y: y * np.inf),
    Case(1, 1, np.nan, after=lambda p, y: p + 0.0 * y),
    Case(1, 1e30, -1e30, after=lambda p, y: (p + y) * 1e20),
    Case(1, 1e30, -1e30, out=lambda y: y, after=lambda p, y: p * 1e20),
    Case(1, 1e30, after=lambda p, y: p * 1e-30 * 1e-30),
    Case(1, 2, 3, out=lambda y: y * 5.0, after=lambda p, y: -p + 7.0),
    Case(1, 1, after=lambda p, y: p * np.inf),
]
MASKED_CASES = [
    Case(1e-10, 1e-10, m=1e30, masked=lambda p, m: (m * 1e-30) * p),
    Case(1e15, 1e15, m=1e-30, masked=lambda p, m: m * (p * 1e-30)),
    Case(1e-10, 1e-10, m=1e30, masked=lambda p, m: (m * p) * 1e-30),
    Case(1e15, 1e15, m=1e30, masked=lambda p, m: (m * 1e-30) * (p * 1e-30) * 1e-20),
    Case(1e20, 1e20, right=lambda b: b * 1e-20, masked=lambda p, m: p * m),
    Case(1e19, 3e19, term=lambda a, b: 1e-10 * (a * b), masked=lambda p, m: p * m),
    Case(1, 1, m=np.inf, masked=lambda p, m: (m * 0.0) * p),
]
HALF_CASES = [
    Case(1e4, 1e4, left=lambda a: a * 1e-4, right=lambda b: b * 1e-4),
    Case(1e4, 1e-4, left=lambda a: a * 10.0),
    Case(1, 1, np.nan, out=lambda y: 0.0 * y),
]


class Writer:
    """Writes the ops of one function, in one element type."""

    def __init__(self, dtype):
        self.dtype = np.dtype(dtype)
        self.element = f"f{8 * self.dtype.itemsize}"
        self.lines, self.numbers = [], itertools.count()

    def op(self, text):
        name = f"%v{next(self.numbers)}"
        self.lines.append(f"{name} = {text}")
        return name

    def bits(self, number):
        return hex(self.dtype.type(number).view(f"u{self.dtype.itemsize}"))

    def type(self, levels=None, shape="4x4"):
        spelled = f"{shape}x{self.element}"
        return sparse(spelled, levels) if levels else f"tensor<{spelled}>"

    def tensor(self, number, levels=None, stored=None, shape="4x4"):
        if not levels:
            type_ = self.type(shape=shape)
            return self.op(f"arith.constant dense<{self.bits(number)}> : {type_}"), type_
        rows = [f"[{', '.join(self.bits(number if s else 0) for s in row)}]" for row in stored]
        dense = self.op(f"arith.constant dense<[{', '.join(rows)}]> : {self.type()}")
        type_ = self.type(levels)
        return self.op(f"sparse_tensor.convert {dense} : {self.type()} to {type_}"), type_

    def generic(self, maps, inputs, out, body):
        """The maps name loops by letters, of which k is summed over."""
        loops = sorted(set("".join(maps)))
        kinds = ", ".join('"reduction"' if loop == "k" else '"parallel"' for loop in loops)
        spelled = ", ".join(f"affine_map<({','.join(loops)}) -> ({','.join(m)})>" for m in maps)
        names, types = (", ".join(part) for part in zip(*inputs, strict=True))
        result = self.op(
            f"linalg.generic {{indexing_maps = [{spelled}], iterator_types = [{kinds}]}} "
            f"ins({names} : {types}) outs({out[0]} : {out[1]}) {{"
        )
        items = [Item(self, f"%e{n}") for n in range(len(maps))]
        self.lines.append(f"^bb0({', '.join(f'{i.name}: {self.element}' for i in items)}):")
        self.lines.append(f"linalg.yield {body(*items).name} : {self.element} }} -> {out[1]}")
        return result, out[1]

    def each(self, function, *inputs):
        if not function:
            return inputs[0]
        like = inputs[-1][1]
        loops = "ij" if "4x4" in like else "i"
        out = self.op(f"tensor.empty() : {like}"), like
        return self.generic([loops] * (len(inputs) + 1), inputs, out, lambda *e: function(*e[:-1]))


@dataclass
class Item:
    """An element in a body."""

    writer: Writer
    name: str

    def apply(self, op, *operands):
        writer = self.writer
        names = [
            x.name
            if isinstance(x, Item)
            else writer.op(f"arith.constant {writer.bits(x)} : {writer.element}")
            for x in operands
        ]
        return Item(writer, writer.op(f"arith.{op} {', '.join(names)} : {writer.element}"))

    def __mul__(self, other):
        return self.apply("mulf", self, other)

    def __rmul__(self, other):
        return self.apply("mulf", other, self)

    def __add__(self, other):
        return self.apply("addf", self, other)

    def __truediv__(self, other):
        return self.apply("divf", self, other)

    def __neg__(self):
        return self.apply("negf", self)


def pattern_of(left):
    return {None: np.ones((4, 4), bool), TWO_OF_FOUR: STRUCTURED}.get(left, STORED)


def write(writer, case, left, right, shape):
    a = writer.each(case.left, writer.tensor(case.a, left, pattern_of(left)))
    b = writer.each(case.right, writer.tensor(case.b, right, np.ones((4, 4)), shape))
    y = writer.tensor(case.y, shape=shape)
    out = writer.each(case.out, y) if case.out else writer.tensor(0, shape=shape)
    maps = ["ik", "kj", "ij"] if shape == "4x4" else ["ik", "k", "i"]
    result = writer.generic(maps, [a, b], out, lambda a, b, sum_: sum_ + case.term(a, b))
    if case.masked:
        result = writer.generic(
            ["ij"] * 3,
            [result, writer.tensor(case.m, LEVELS["csr"], MASK)],
            (writer.op(f"tensor.empty() : {result[1]}"), result[1]),
            lambda p, m, _: case.masked(p, m),
        )
    return writer.each(case.after, result, y)


def as_written(case, dtype, left, shape):
    a, b, y, m = (np.full((4, 4), value, dtype) for value in (case.a, case.b, case.y, case.m))
    terms = case.term((case.left or np.copy)(a), (case.right or np.copy)(b))
    result = np.where(pattern_of(left), terms, 0).sum(1, keepdims=True)
    result = result + (case.out(y) if case.out else np.zeros_like(y))
    if case.masked:
        result = np.where(MASK, case.masked(result, m), 0)
    result = case.after(result, y) if case.after else result
    return result if shape == "4x4" else result[:, 0]


def check(kind, dtype, cases, left=None, right=None, shape="4x4"):
    # Equal products would be computed once, and so be shared among cases.
    cases = [replace(case, a=case.a * (1 + number / 256)) for number, case in enumerate(cases)]

    def run(spargo):
        writer = Writer(dtype)
        names, types = zip(*(write(writer, c, left, right, shape) for c in cases), strict=True)
        body, types = "\n".join(writer.lines), ", ".join(types)
        program = (
            f"func.func @main() -> ({types}) {{\n{body}\nreturn {', '.join(names)} : {types}}}"
        )
        kinds = [op["kind"] for op in spargo.explain(program)]
        assert kinds.count(kind) == len(cases), kinds
        results = spargo.run(program, [], "d" * len(cases)).results
        for number, (case, actual) in enumerate(zip(cases, results, strict=True)):
            with np.errstate(all="ignore"):
                expected = as_written(case, dtype, left, shape)
            bound = 8 * np.finfo(dtype).eps
            np.testing.assert_allclose(actual, expected, bound, err_msg=f"case {number}")

    return f"{kind} in {dtype}, {len(cases)} cases", run


def collect(_):
    csr = LEVELS["csr"]
    checks = [
        check("sddmm", "float32", MASKED_CASES),
        check("spgemm", "float32", MASKED_CASES, csr, csr),
        check("spmm24", "float32", CASES, TWO_OF_FOUR),
    ]
    for dtype, cases in (("float32", CASES), ("float16", HALF_CASES)):
        checks += [
            check("spmv", dtype, cases, csr, shape="4"),
            check("spmm", dtype, cases, csr),
            check("spgemm", dtype, cases, csr, csr),
            check("gemm", dtype, cases),
        ]
    return checks


if __name__ == "__main__":
    harness.main(__doc__, collect)
