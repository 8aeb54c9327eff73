"""Products, reductions and elementwise ops in many spellings. Each gives a value of any type."""

import math

import numpy as np

from . import operands
from .body import Body, Term, meanings_for, op_for
from .function import MOST_ITERATIONS, Unfit, exact
from .operands import Indexed

# For each rank of the result, the factors' loops. Capitals mark a factor that is sparse.
PRODUCTS = {
    0: ["p p", "p p", "P p", "PQ PQ", "p PQ q", "PQ QR RP", "p PQ QR r"],
    1: ["IP p"] * 6 + ["IP P", "ip p", "IP PQ q", "IP ip", "IPQ p q", "IP PQ QI"],
    2: ["IP pj", "ip PJ", "IP PJ", "IJ ip pj"] * 3
    + ["ip pj", "ip pj", "IJ IP PJ", "IP PQ QJ", "IP pq qj", "IJP p", "IPQ pj qj", "IP p PJ"],
    3: ["IJP pk", "IJP ipk", "IJ ikp jkp"],
}
NAMED = {"p p ": "dot", "ip p i": "matvec", "p pi i": "vecmat", "ip pj ij": "matmul"}


def spread(function, tensor, loops, sizes):
    """The tensor's contents with one axis for each loop."""
    present = "".join(loop for loop in loops if loop in tensor.loops)
    array = tensor.along_loops(function.contents[tensor.value], sizes)
    array = np.einsum(f"{tensor.loops}->{present}", array)
    array = array.reshape([sizes[loop] if loop in present else 1 for loop in loops])
    return np.broadcast_to(array, [sizes[loop] for loop in loops])


def group(keyword, tensors):
    values = [tensor.value for tensor in tensors]
    names, types = ", ".join(map(str, values)), ", ".join(str(value.type) for value in values)
    return f"{keyword}({names} : {types})" if values else ""


class Nest:
    """One linalg op. Its loops are those of `ins` and `out`, in a random order."""

    def __init__(self, function, sizes, ins, out):
        self.function, self.sizes, self.ins, self.out = function, sizes, ins, out
        used = sorted({loop for tensor in [*ins, out] for loop in tensor.loops})
        self.loops = function.random.sample(used, len(used)) if function.chance(0.4) else used
        if math.prod(max(sizes[loop], 1) for loop in used) > MOST_ITERATIONS:
            raise Unfit
        self.body = Body(function, out.value.type.element)
        *self.terms, self.old = [
            self.body.operand(n, tensor.value.type.element) for n, tensor in enumerate([*ins, out])
        ]

    def maps(self):
        loops = ", ".join(self.loops)
        maps = (f"affine_map<({loops}) -> ({t.index_text()})>" for t in [*self.ins, self.out])
        return f"indexing_maps = [{', '.join(maps)}]"

    def operands(self):
        return f"{group('ins', self.ins)} {group('outs', [self.out])}"

    def generic(self, result):
        kinds = ['"parallel"' if loop in self.out.loops else '"reduction"' for loop in self.loops]
        tensors = enumerate([*self.ins, self.out])
        header = ", ".join(f"%e{n}: {tensor.value.type.element}" for n, tensor in tensors)
        lines = "\n".join([*self.body.lines, f"linalg.yield {result.name} : {self.body.element}"])
        return (
            f"linalg.generic {{{self.maps()}, iterator_types = [{', '.join(kinds)}]}}\n"
            f"    {self.operands()} {{\n^bb0({header}):\n"
            + "".join(f"  {line}\n" for line in lines.splitlines())
            + "}"
        )

    def elements(self):
        """Each operand's contents over all the loops, and the axes that are reduced."""
        reduced = [loop for loop in self.loops if loop not in self.out.loops]
        loops, tensors = [*reduced, *self.out.loops], [*self.ins, self.out]
        return [spread(self.function, t, loops, self.sizes) for t in tensors], tuple(
            range(len(reduced))
        )

    def define(self, text, term, combine=None):
        """The result is `term`, or with `combine` that of `outs` and all the terms."""
        function, out, type_ = self.function, self.out, self.out.value.type

        def evaluate():
            elements, axes = self.elements()
            terms = np.broadcast_to(term.evaluate(elements), elements[-1].shape)
            old = function.contents[out.value]
            if combine is None:
                return terms
            if combine in (np.add, np.subtract):
                exact(abs(old) + abs(terms).sum(axes), type_.element)
                return combine(old, terms.sum(axes))
            never = -np.inf if combine is np.maximum else np.inf
            return combine(old, combine.reduce(terms, axes, initial=never))

        return function.define(type_, f"{text} -> {type_}", evaluate)


def loop_sizes(function, type_):
    sizes = {loop: function.random.choice(function.sizes) for loop in "pqr"}
    return sizes | dict(zip("ijk", type_.shape, strict=False))


def result_loops(type_):
    return "ijk"[: len(type_.shape)]


def product(function, type_):
    random, element, sizes = function.random, type_.element, loop_sizes(function, type_)
    named = function.chance(0.3)
    ins = [
        operands.operand(function, element, loops.lower(), sizes, loops.isupper(), named)
        for loops in random.choice(PRODUCTS[len(type_.shape)]).split()
    ]
    if not named:
        random.shuffle(ins)
    nest = Nest(function, sizes, ins, Indexed(operands.start(function, type_), result_loops(type_)))
    body, terms = nest.body, nest.terms
    if named and len(ins) == 2:
        name = NAMED.get(" ".join(tensor.loops for tensor in [*ins, nest.out]))
        op = name if name and function.chance(0.8) else f"contract {nest.maps()}"
        return nest.define(f"linalg.{op} {nest.operands()}", body.product(terms), np.add)

    terms = [body.maybe(0.3, np.conjugate, term) for term in terms]
    if function.chance(0.3):
        terms.append(body.captured(operands.number(function, element)))
    if element.kind == "float" and function.chance(0.1):
        left, right = terms[0], body.product(terms[1:])
        total = body.line(f"math.fma {left.name}, {right.name}, {nest.old.name} : {element}", None)
        return nest.define(nest.generic(total), body.product([left, right]), np.add)
    term = body.maybe(0.1, np.negative, body.product(terms))
    return accumulate(nest, term, np.add if function.chance(0.85) else None)


def accumulate(nest, term, combine):
    function, body = nest.function, nest.body
    # Where the arrays leave out absent entries, an extreme would miss those zeros.
    combine = combine or (np.subtract if function.scale > 1 else None)
    combine = combine or function.random.choice(
        [meaning for meaning in meanings_for(body.element, 2) if meaning is not np.multiply]
    )
    pair = [nest.old, term]
    if combine is not np.subtract:
        function.random.shuffle(pair)
    return nest.define(nest.generic(body.apply(combine, *pair)), term, combine)


def sampled_in_place(function, type_):
    """SDDMM as MLIR's own tests spell it. It needs the mask's pattern, which a new file gives."""
    if len(type_.shape) != 2 or not type_.encoding or type_.stores_zeros():
        raise Unfit
    element, sizes = type_.element, loop_sizes(function, type_)
    ins = [operands.operand(function, element, loops, sizes, False) for loops in ("ip", "pj")]
    if any(tensor.value.type.encoding for tensor in ins):
        raise Unfit
    nest = Nest(function, sizes, ins, Indexed(function.parameter(type_), "ij"))
    body = nest.body
    term = body.where_stored(nest.old, lambda inner, _: inner.product(nest.terms))
    region, _ = body.region([nest.old, term], lambda inner, *two: inner.apply(np.add, *two))
    reduced = f"{nest.old.name}, {term.name}, {body.constant(0).name}"
    total = body.line(f"sparse_tensor.reduce {reduced} : {element} {region}", None)
    masked = Term("", lambda elements: term.evaluate(elements) * (elements[-1] != 0))
    return nest.define(nest.generic(total), masked, np.add)


def inputs_over(function, element, loops, sizes, sparse_share):
    """One tensor over all the loops, and perhaps others over some."""
    random = function.random
    some = [random.sample(loops, random.randint(0, len(loops))) for _ in range(2)]
    chosen = [loops] + [random.choice([loops, "".join(part)]) for part in some]
    return [
        operands.operand(function, element, own, sizes, function.chance(sparse_share))
        for own in chosen[: random.choice([1, 1, 2, 2, 2, 3])]
    ]


def reduction(function, type_):
    sizes, kept = loop_sizes(function, type_), result_loops(type_)
    loops = (kept + function.random.choice(["p", "p", "pq"]))[:3]
    ins = inputs_over(function, type_.element, loops, sizes, 0.5)
    nest = Nest(function, sizes, ins, Indexed(operands.start(function, type_), kept))
    return accumulate(nest, nest.body.expression(nest.terms), None)


def elementwise(function, type_):
    random, element = function.random, type_.element
    sizes, loops = loop_sizes(function, type_), result_loops(type_)
    ins = inputs_over(function, element, loops, sizes, 0.7 if type_.encoding else 0.15)
    reads_out = function.chance(0.3)
    out = operands.start(function, type_) if function.chance(0.5) or reads_out else None
    nest = Nest(function, sizes, ins, Indexed(out or function.empty(type_), loops))
    body, terms = nest.body, nest.terms + [nest.old] * reads_out
    stored = all(t.value.type.encoding and t.value.type.element == element for t in ins)
    alike = [len(tensor.loops) for tensor in ins] == [len(loops)] * 2
    if stored and alike and type_.encoding and not reads_out and function.chance(0.3):
        result = body.merge(random.choice([np.add, np.multiply]), *terms)
    elif stored and len(terms) == 1 and function.chance(0.3):
        scale = body.captured(operands.number(function, element))
        result = body.where_stored(terms[0], lambda inner, x: inner.product([x, x, scale]))
    else:
        scalars = [operands.number(function, element) for _ in range(random.choice([0, 1, 1, 2]))]
        terms += [body.captured(scalar) for scalar in scalars]
        if loops and element.kind == "float" and function.chance(0.1):
            places = np.indices(type_.shape)[0]
            terms.append(body.loop_index(nest.loops.index("i"), lambda _: places))
        result = body.product(terms) if function.chance(0.3) else body.expression(terms)
    return nest.define(nest.generic(result), result)


def by_pattern(function, type_):
    """An op whose result depends on which entries are stored, as those of a new file are known."""
    element, loops = type_.element, result_loops(type_)
    source = function.tensor_type(element, type_.shape, True)
    if not source.encoding or source.stores_zeros():
        raise Unfit
    ins = [Indexed(function.parameter(source), loops)]
    out = function.empty(type_) if type_.encoding else operands.zeros(function, type_)
    nest = Nest(function, loop_sizes(function, type_), ins, Indexed(out, loops))
    if element.kind != "complex" and function.chance(0.5):
        result = nest.body.selection(nest.terms[0])
    else:
        fill = nest.body.captured(operands.number(function, element))
        result = nest.body.where_absent(nest.terms[0], fill)
    return nest.define(nest.generic(result), result)


def named_elementwise(function, type_):
    meaning = function.random.choice(meanings_for(type_.element, 2))
    left, right = (operands.of_type(function, type_) for _ in range(2))
    text = f"{op_for(meaning, type_.element)} {left}, {right} : {type_}"
    if type_.element.kind == "complex" or function.chance(0.5):
        out = function.empty(type_) if function.chance(0.5) else left
        ins = f"ins({left}, {right} : {type_}, {type_})"
        text = f"linalg.{meaning.__name__[:3]} {ins} outs({out} : {type_}) -> {type_}"
    contents = function.contents
    return function.define(type_, text, lambda: meaning(contents[left], contents[right]))
