"""Strings ops together, under branches and loops, into a program."""

from dataclasses import dataclass

import numpy as np

from . import joins, linalg, operands, storage
from .body import Body, meanings_for, op_for
from .function import Function, Unfit, Value
from .types import INDEX, TWO_OF_FOUR, Element, Type

TENSOR_OPS = {
    linalg.product: 10,
    linalg.elementwise: 9,
    linalg.reduction: 3,
    linalg.named_elementwise: 2,
    linalg.sampled_in_place: 2,
    linalg.by_pattern: 1,
    joins.semiring_product: 2,
    joins.convolution: 2,
    joins.shifted_and_broadcast: 2,
    storage.conversion: 2,
    storage.transposition: 2,
    storage.insertion: 1,
    storage.slicing: 0.7,
    storage.slice_insertion: 0.7,
    storage.concatenation: 0.7,
    storage.padding: 0.7,
    storage.reshaping: 0.7,
    storage.gathering: 0.7,
    storage.scattering: 0.7,
    storage.generation: 0.7,
}
BOOLEAN = Type(Element("i1", "int", 1, 1))
DEEPEST = 2


@dataclass
class Program:
    name: str
    text: str
    parameters: list
    arguments: list
    results: list
    expected: list


def random_type(function):
    known = [value.type for value in function.visible() if value.type.shape is not None]
    known = [type_ for type_ in known if type_.encoding != TWO_OF_FOUR]
    if known and function.chance(0.5):
        return function.recent(known)
    rank = function.random.choices([None, 0, 1, 2, 3], [1, 3, 6, 9, 1.5])[0]
    if rank is None:
        return Type(function.element)
    shape = function.random.choices(function.sizes, k=rank)
    return function.tensor_type(
        function.element, shape, function.chance(0.45 if rank > 1 else 0.25)
    )


def arithmetic(function, type_):
    meaning = function.random.choice(meanings_for(type_.element, 2))
    left, right = (operands.number(function, type_.element) for _ in range(2))
    text = f"{op_for(meaning, type_.element)} {left}, {right} : {type_}"
    contents = function.contents
    return function.define(type_, text, lambda: meaning(contents[left], contents[right]))


def compute(function, type_):
    ops = function.tensor_ops or TENSOR_OPS
    if type_.shape is None:
        ops = {arithmetic: 2, storage.extraction: 1}
    choose = function.random.choices
    return function.attempt(lambda: choose(list(ops), list(ops.values()))[0](function, type_))


def add_step(function, depth):
    def build():
        if depth < DEEPEST and function.chance(0.2):
            types = [random_type(function) for _ in range(function.random.randint(1, 3))]
            return function.random.choice([branch, loop, loop])(function, types, depth + 1)
        return [compute(function, random_type(function))]

    return function.attempt(build)


def listed(items):
    return ", ".join(map(str, items))


def fill_block(function, types, depth):
    """Some steps, and then the values to yield: new ones, or now and then old ones."""
    for _ in range(function.random.randint(0, 2)):
        add_step(function, depth)
    return [(compute if function.chance(0.8) else operands.of_type)(function, t) for t in types]


def assign(function, targets, sources):
    function.contents.update(zip(targets, [function.contents[s] for s in sources], strict=True))


def condition(function):
    if function.element.kind == "complex" or function.chance(0.3):
        return function.parameter(BOOLEAN, function.chance(0.5))
    body = Body(function, function.element)
    holds = body.comparison(*(body.captured(operands.number(function, body.element)) for _ in "lr"))
    return function.define(BOOLEAN, body.lines[0].split(" = ")[1], lambda: holds.evaluate(None))


def branch(function, types, depth):
    holds, sides = condition(function), []
    for _ in range(2):
        with function.block() as block:
            sides.append((block, fill_block(function, types, depth)))
    results = [Value(function.name(), type_) for type_ in types]

    def evaluation():
        block, yielded = sides[0 if function.contents[holds] else 1]
        block.evaluate()
        assign(function, results, yielded)

    texts = [f"{{\n{b.text()}  scf.yield {listed(y)} : {listed(types)}\n}}" for b, y in sides]
    text = f"{listed(results)} = scf.if {holds} -> ({listed(types)}) {' else '.join(texts)}"
    function.add(results, text, evaluation)
    return results


def loop(function, types, depth):
    trips = function.random.choice([0, 1, 2, 2, 3, 3, 4])
    zero, one, end = function.constant(INDEX, 0), function.constant(INDEX, 1), function.index(trips)
    starts = [operands.of_type(function, type_) for type_ in types]
    carried, results = ([Value(function.name(), type_) for type_ in types] for _ in range(2))
    with function.block() as block:
        assign(function, carried, starts)
        block.values += carried
        yielded = fill_block(function, types, depth)

    def evaluation():
        assign(function, carried, starts)
        for _ in range(trips):
            block.evaluate()
            assign(function, carried, yielded)
        assign(function, results, carried)

    i, more, after, last = (function.name() for _ in range(4))
    bound = listed(f"{inner} = {outer}" for inner, outer in zip(carried, starts, strict=True))
    text = f"""{listed(results)} = scf.for {i} = {zero} to {end} step {one}
    iter_args({bound}) -> ({listed(types)}) {{
{block.text()}  scf.yield {listed(yielded)} : {listed(types)}
}}"""
    if function.chance(0.3):
        both = f"index, {listed(types)}"
        text = f"""{last}, {listed(results)} = scf.while ({i} = {zero}, {bound})
    : ({both}) -> ({both}) {{
  {more} = arith.cmpi slt, {i}, {end} : index
  scf.condition({more}) {i}, {listed(carried)} : {both}
}} do {{
^bb0({i}: index, {listed(f"{value}: {value.type}" for value in carried)}):
{block.text()}  {after} = arith.addi {i}, {one} : index
  scf.yield {after}, {listed(yielded)} : {both}
}}"""
    function.add(results, text, evaluation)
    return results


def generate(seed, kind=Function):
    function, steps = kind(seed), []
    try:
        for _ in range(function.random.randint(2, 7)):
            steps.append(add_step(function, 0))
    except Unfit:
        steps.append([operands.number(function, function.element)])

    # A result that nothing reads would be dead code. One that is read and not returned can be
    # fused or overwritten, and an argument that is returned must be unchanged.
    body = function.blocks[0].text()
    words = body.replace(",", " ").replace(")", " ").replace("(", " ").replace("[", " ").split()
    made = dict.fromkeys(value for values in steps for value in values)
    results = [v for v in made if words.count(v.name) == 1 or function.chance(0.2)]
    results += [value for value in function.parameters if function.chance(0.1)]
    results = [part for value in results or made for part in function.returned(value)]
    body = function.blocks[0].text()

    name, types = f"seed{seed}", listed(value.type for value in results)
    parameters = listed(f"{value}: {value.type}" for value in function.parameters)
    return Program(
        name,
        f"func.func @{name}({parameters}) -> ({types}) {{\n"
        f"{body}  return {listed(results)} : {types}\n}}\n",
        [value.type for value in function.parameters],
        [np.asarray(function.contents[value]) for value in function.parameters],
        [value.type for value in results],
        [np.asarray(function.contents[value]) for value in results],
    )
