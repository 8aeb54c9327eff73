"""Ops over the terms that sparse operands give together: semirings, windows and broadcasts."""

import numpy as np

from . import operands
from .body import meanings_for
from .function import Unfit
from .linalg import Nest, accumulate, loop_sizes, result_loops
from .operands import Indexed, Window

# For each rank of the result, the loops of two factors.
PAIRS = {
    0: ["p p", "pq qp"],
    1: ["ip p", "ip pq", "ipq pq"],
    2: ["ip pj", "ip pj", "ijp p"],
    3: ["ijp pk", "ijp ipk"],
}


def with_known_pattern(function, element, loops, sizes):
    """A new sparse parameter, which stores its nonzeros and nothing else."""
    loops = "".join(function.random.sample(loops, len(loops)))
    type_ = function.tensor_type(element, [sizes[loop] for loop in loops], True)
    if type_.stores_zeros():
        raise Unfit
    return Indexed(function.parameter(type_), loops)


def semiring_product(function, type_):
    """There is a term only where both factors store an entry."""
    random, element, sizes = function.random, type_.element, loop_sizes(function, type_)
    if element.kind == "complex" or type_.stores_zeros():
        raise Unfit
    pair = random.choice(PAIRS[len(type_.shape)]).split()
    ins = [with_known_pattern(function, element, loops, sizes) for loops in pair]
    kept = result_loops(type_)
    has_outs = not type_.encoding or function.chance(0.4)
    out = function.parameter(type_) if has_outs else function.empty(type_)
    nest = Nest(function, sizes, ins, Indexed(out, kept))
    body, times = nest.body, random.choice(meanings_for(element, 2))
    plus, start = random.choice([np.add, np.maximum, np.minimum]), random.choice([0, 1, 3])
    region, term = body.region(nest.terms, lambda inner, *two: inner.apply(times, *two))
    names = ", ".join(factor.name for factor in nest.terms)
    overlap = body.line(
        f"sparse_tensor.binary {names} : {element}, {element} to {element}"
        f" overlap = {region} left = {{}} right = {{}}",
        None,
    )
    region, _ = body.region([nest.old, overlap], lambda inner, *two: inner.apply(plus, *two))
    reduced = f"{nest.old.name}, {overlap.name}, {body.constant(start).name}"
    total = body.line(f"sparse_tensor.reduce {reduced} : {element} {region}", None)

    def evaluate():
        elements, axes = nest.elements()
        exists, old = (elements[0] != 0) & (elements[1] != 0), function.contents[out]
        nothing = {np.add: 0, np.maximum: -np.inf, np.minimum: np.inf}[plus]
        terms = np.where(exists, term.evaluate(elements), nothing)
        seed = np.where(old == 0, start, old) if type_.encoding else old
        if plus is np.add and np.max(abs(seed) + abs(terms).sum(axes), initial=0) > element.largest:
            raise Unfit
        return np.where(
            exists.any(axes), plus(seed, plus.reduce(terms, axes, initial=nothing)), old
        )

    return function.define(type_, f"{nest.generic(total)} -> {type_}", evaluate)


def window(function, element, parts, sizes):
    """A tensor with a dimension for each string of loops, indexed by a sum of their multiples."""
    random = function.random
    indices = [
        ({loop: random.choice([1, 1, 2, -1]) for loop in loops}, random.randint(len(loops) == 1, 2))
        for loops in parts
    ]
    # A loop that counts down starts from further on.
    indices = [
        (factors, offset + sum(sizes[loop] for loop in factors if factors[loop] < 0))
        for factors, offset in indices
    ]
    shape = [
        offset + 1 + sum(max(factor, 0) * sizes[loop] for loop, factor in factors.items())
        for factors, offset in indices
    ]
    type_ = function.tensor_type(element, shape, function.chance(0.85))
    return Window(operands.of_type(function, type_), "".join(parts), indices, function.scale)


def convolution(function, type_):
    kept, sizes = result_loops(type_), loop_sizes(function, type_)
    if not kept:
        raise Unfit
    taps = "pq"[: function.random.randint(1, min(len(kept), 2))]
    sizes |= {loop: function.random.randint(1, 3) for loop in taps}
    parts = [loop + taps[n : n + 1] for n, loop in enumerate(kept)]
    ins = [
        window(function, type_.element, parts, sizes),
        operands.operand(function, type_.element, taps, sizes, function.chance(0.5)),
    ]
    nest = Nest(function, sizes, ins, Indexed(operands.start(function, type_), kept))
    return accumulate(nest, nest.body.product(nest.terms), np.add if function.chance(0.8) else None)


def shifted_and_broadcast(function, type_):
    """An expression that keeps zeros, of tensors and of a shifted one, times a broadcast one."""
    random, element = function.random, type_.element
    loops, sizes = result_loops(type_), loop_sizes(function, type_)
    if not loops:
        raise Unfit
    some = "".join(random.sample(loops, random.randint(1, len(loops))))
    ins = [operands.operand(function, element, own, sizes, True) for own in (some, loops, loops)]
    if function.chance(0.5):
        ins[2] = window(function, element, list(loops), sizes)
    nest = Nest(function, sizes, ins, Indexed(function.empty(type_), loops))
    factor, *terms = nest.terms
    result = nest.body.apply(random.choice(meanings_for(element, 2)), *terms)
    if function.chance(0.6):
        result = nest.body.product([result, factor])
    return nest.define(nest.generic(result), result)
