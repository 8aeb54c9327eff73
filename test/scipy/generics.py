"""Writes a function that is one linalg.generic, from its operands and its body."""

import string
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

LEVELS = {
    "csr": "(i, j) -> (i : dense, j : compressed)",
    "csc": "(i, j) -> (j : dense, i : compressed)",
    "dcsr": "(i, j) -> (i : compressed, j : compressed)",
    "coo": "(i, j) -> (i : compressed(nonunique), j : singleton)",
    "bsr": "(i, j) -> (i floordiv 2 : dense, j floordiv 3 : compressed,"
    " i mod 2 : dense, j mod 3 : dense)",
    "vector": "(i) -> (i : compressed)",
    "csf": "(i, j, k) -> (i : compressed, j : compressed, k : compressed)",
    "csf-kij": "(i, j, k) -> (k : dense, i : compressed, j : compressed)",
}
ELEMENTS = {
    "bool": "i1",
    "int8": "i8",
    "int32": "i32",
    "int64": "i64",
    "float16": "f16",
    "float32": "f32",
    "float64": "f64",
    "complex128": "complex<f64>",
}


def tensor_type(elements, encoding=""):
    """`elements` is like "3x?xf64". Without an encoding the tensor is dense."""
    suffix = f", #sparse_tensor.encoding<{{{encoding}}}>" if encoding else ""
    return f"tensor<{elements}{suffix}>"


def sparse(elements, levels, widths=""):
    return tensor_type(elements, f"map = {levels}{widths}")


@dataclass
class Operand:
    """`index` is like "i, j". The body knows the elements as %a, %b, ... in the operands' order."""

    index: str
    value: object
    format: str = ""

    def element(self):
        return ELEMENTS[self.value.dtype.name]

    def type(self, dense=False):
        encoding = f"map = {LEVELS[self.format]}" if self.format and not dense else ""
        return tensor_type("?x" * self.value.ndim + self.element(), encoding)


def generic(loops, ins, outs, body):
    """The program and its arguments. A sparse result comes back dense, and then its entry count."""
    operands = ins + outs
    names = string.ascii_lowercase[: len(operands)]
    maps = ", ".join(f"affine_map<({', '.join(loops)}) -> ({o.index})>" for o in operands)
    kinds = ['"parallel"' if all(d in o.index for o in outs) else '"reduction"' for d in loops]

    def group(keyword, chosen, first):
        values = ", ".join(f"%t{first + n}" for n in range(len(chosen)))
        return f"{keyword}({values} : {', '.join(o.type() for o in chosen)})" if chosen else ""

    returned, tail = [], ""
    for n, out in enumerate(outs):
        if not out.format:
            returned.append((f"%r#{n}", out.type()))
            continue
        tail += f"%d{n} = sparse_tensor.convert %r#{n} : {out.type()} to {out.type(dense=True)}\n"
        tail += f"%n{n} = sparse_tensor.number_of_entries %r#{n} : {out.type()}\n"
        returned += [(f"%d{n}", out.type(dense=True)), (f"%n{n}", "index")]
    types = ", ".join(type_ for _, type_ in returned)
    program = f"""
func.func @main({", ".join(f"%t{n}: {o.type()}" for n, o in enumerate(operands))}) -> ({types}) {{
  %r:{len(outs)} = linalg.generic {{indexing_maps = [{maps}],
      iterator_types = [{", ".join(kinds)}]}}
      {group("ins", ins, 0)} {group("outs", outs, len(ins))} {{
  ^bb0({", ".join(f"%{name}: {o.element()}" for name, o in zip(names, operands, strict=True))}):
    {body}
  }} -> ({", ".join(o.type() for o in outs)})
  {tail}
  return {", ".join(value for value, _ in returned)} : {types}
}}"""
    return program, [o.value for o in operands]


def random_sparse(random, rows, columns, density=0.1):
    """With an empty row, and a full one."""
    mask = random.random((rows, columns)) < density
    mask[1], mask[2] = False, True
    return np.where(
        mask, random.uniform(0.5, 2, mask.shape) * random.choice([-1, 1], mask.shape), 0
    )


def lopsided(random, size):
    """A square matrix whose row 5 is full, and so holds about half of the entries."""
    rows = np.concatenate([np.full(size, 5), random.integers(0, size, size)])
    columns = np.concatenate([np.arange(size), random.integers(0, size, size)])
    return sp.csr_array((random.uniform(0.5, 2, 2 * size), (rows, columns)), shape=(size, size))
