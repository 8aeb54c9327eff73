"""Element types, formats, and the types of values."""

import math
from dataclasses import dataclass, replace

from generics import tensor_type


@dataclass(frozen=True)
class Element:
    name: str
    kind: str
    bits: int
    # Leaves room for the compiler to multiply a sum out.
    largest: int

    def __str__(self):
        return self.name


F16, BF16 = Element("f16", "float", 16, 2**10), Element("bf16", "float", 16, 2**7)
F32, F64 = Element("f32", "float", 32, 2**14), Element("f64", "float", 64, 2**28)
I8, I16 = Element("i8", "int", 8, 2**7 - 1), Element("i16", "int", 16, 2**15 - 1)
I32, I64 = Element("i32", "int", 32, 2**30), Element("i64", "int", 64, 2**40)
C32 = Element("complex<f32>", "complex", 32, 2**13)
C64 = Element("complex<f64>", "complex", 64, 2**27)
INDEX = Element("index", "int", 64, 2**40)
ELEMENTS = [F32] * 5 + [F64] * 5 + [F16, BF16, I8, I16, I32, I64, C32, C64]
# What a body can widen to each type.
NARROWER = {
    F32: [F16, BF16, I8],
    F64: [F32, I32],
    I32: [I8, I16],
    I64: [I32],
    C32: [F32],
    C64: [F64],
}

LEVELS = {
    1: ["compressed"] * 3 + ["compressed(nonordered)"],
    2: ["dense compressed"] * 8
    + ["compressed compressed", "compressed(nonunique) singleton"] * 2
    + ["compressed(nonunique) singleton(soa)", "dense loose_compressed", "compressed dense"]
    + ["dense compressed(nonordered)", "dense dense"],
    3: [
        "compressed compressed compressed",
        "dense compressed compressed",
        "dense dense compressed",
        "dense compressed dense",
        "compressed(nonunique) singleton(nonunique) singleton",
    ],
}
TWO_OF_FOUR = "map = (i, j) -> (i : dense, j floordiv 4 : dense, j mod 4 : structured[2, 4])"


@dataclass(frozen=True)
class Type:
    """Without a shape, a plain number. `static` says for each size whether the type states it.

    In the program each size is `scale` times that of `shape`.
    """

    element: Element
    shape: tuple | None = None
    static: tuple = ()
    encoding: str = ""
    scale: int = 1

    def __str__(self):
        if self.shape is None:
            return str(self.element)
        sizes = "".join(
            f"{n * self.scale if s else '?'}x" for n, s in zip(self.shape, self.static, strict=True)
        )
        return tensor_type(f"{sizes}{self.element}", self.encoding)

    def dense(self):
        return replace(self, encoding="")

    def stores_zeros(self):
        return "floordiv" in self.encoding or ": dense)" in self.encoding


def random_encoding(random, shape):
    names = "ijk"[: len(shape)]
    blocks = [random.choice([b for b in (2, 3, 4) if n % b == 0] or [0]) for n in shape]
    if len(shape) == 2 and all(blocks) and random.random() < 0.2:
        rows, columns = blocks
        levels = [f"i floordiv {rows} : dense", f"j floordiv {columns} : compressed"]
        levels += [f"i mod {rows} : dense", f"j mod {columns} : dense"]
    else:
        order = names if random.random() < 0.7 else random.sample(names, len(names))
        kinds = random.choice(LEVELS[len(shape)]).split()
        levels = [f"{name} : {kind}" for name, kind in zip(order, kinds, strict=True)]
    most = max(math.prod(shape), *shape)
    widths = [0, 32, 32, 32, 64] + [bits for bits in (8, 16) if most < 2**bits]
    positions = random.choice(widths)
    coordinates = positions if random.random() < 0.7 else random.choice(widths)
    return (
        f"map = ({', '.join(names)}) -> ({', '.join(levels)}),"
        f" posWidth = {positions}, crdWidth = {coordinates}"
    )
