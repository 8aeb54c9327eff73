"""Ops that move, read or write elements. Each gives a value of a given type."""

import math
from dataclasses import replace

import numpy as np

from . import operands
from .function import Unfit
from .linalg import loop_sizes, result_loops
from .types import INDEX, Type


def source_like(function, type_, loops=None):
    sizes, loops = loop_sizes(function, type_), loops or result_loops(type_)
    sparse = function.chance(0.6)
    return operands.operand(function, type_.element, loops, sizes, sparse, plain=True).value


def cast(function, value, static):
    type_ = replace(value.type, static=static)
    if type_ == value.type:
        return value
    text = f"tensor.cast {value} : {value.type} to {type_}"
    return function.define(type_, text, lambda: function.contents[value])


def conversion(function, type_):
    source = cast(function, source_like(function, type_), type_.static)
    text = f"sparse_tensor.convert {source} : {source.type} to {type_}"
    return function.define(type_, text, lambda: function.contents[source])


def transposition(function, type_):
    if len(type_.shape) < 2:
        raise Unfit
    loops = "".join(function.random.sample(result_loops(type_), len(type_.shape)))
    order = [loops.index(loop) for loop in result_loops(type_)]
    static = tuple(type_.static[result_loops(type_).index(loop)] for loop in loops)
    source = cast(function, source_like(function, type_, loops), static)
    text = f"ins({source} : {source.type}) outs({function.empty(type_)} : {type_})"
    return function.define(
        type_,
        f"linalg.transpose {text} permutation = {order}",
        lambda: function.contents[source].transpose(order),
    )


def random_place(function, shape):
    if 0 in shape:
        raise Unfit
    place = tuple(function.random.randrange(size) for size in shape)
    return place, ", ".join(str(function.position(n)) for n in place)


def insertion(function, type_):
    if type_.encoding:
        raise Unfit
    tensor, item = operands.of_type(function, type_), operands.number(function, type_.element)
    place, indices = random_place(function, type_.shape)

    def evaluate():
        array = np.array(function.contents[tensor] + 0 * function.contents[item])
        array[place] = function.contents[item]
        return array

    text = f"tensor.insert {item} into {tensor}[{indices}] : {type_}"
    return function.define(type_, text, evaluate)


def static_tensor(function, element, shape):
    type_ = function.tensor_type(element, shape, function.chance(0.7))
    return replace(type_, static=(True,) * len(shape))


def rearranged(function, type_, text_for, evaluate):
    """Defines a value with static sizes in any format, and converts it to the type."""
    made = static_tensor(function, type_.element, type_.shape)
    return converted(function, function.define(made, text_for(made), evaluate), type_)


def converted(function, value, type_):
    value = cast(function, value, type_.static)
    text = f"sparse_tensor.convert {value} : {value.type} to {type_}"
    return function.define(type_, text, lambda: function.contents[value])


def slicing(function, type_):
    if not type_.shape or 0 in type_.shape:
        raise Unfit
    offsets = [function.random.randint(0, 2) for _ in type_.shape]
    steps = [function.random.randint(1, 2) for _ in type_.shape]
    parts = tuple(map(lambda o, n, s: slice(o, o + n * s, s), offsets, type_.shape, steps))
    whole = function.tensor_type(type_.element, [p.stop for p in parts], function.chance(0.5))
    source = operands.of_type(function, whole)
    box = f"{function.scaled(offsets)} {function.scaled(type_.shape)} {steps}"
    text = f"tensor.extract_slice {source}{box} : {whole} to"
    return rearranged(
        function, type_, lambda made: f"{text} {made}", lambda: function.contents[source][parts]
    )


def slice_insertion(function, type_):
    if not type_.shape or 0 in type_.shape:
        raise Unfit
    random = function.random
    offsets = [random.randrange(size) for size in type_.shape]
    steps = [random.randint(1, 2) for _ in type_.shape]
    shape = [(size - o) // s for size, o, s in zip(type_.shape, offsets, steps, strict=True)]
    if 0 in shape:
        raise Unfit
    parts = tuple(map(lambda o, n, s: slice(o, o + n * s, s), offsets, shape, steps))
    part = operands.of_type(function, static_tensor(function, type_.element, shape))
    whole = operands.of_type(function, type_)

    def evaluate():
        array = function.contents[whole] + 0 * function.contents[part].sum()
        array[parts] = function.contents[part]
        return array

    box = f"{function.scaled(offsets)} {function.scaled(shape)} {steps}"
    text = f"tensor.insert_slice {part} into {whole}{box} : {part.type} into {type_}"
    return function.define(type_, text, evaluate)


def resizable(function, element, shape):
    """MLIR wants one encoding for both sides of a gather or a scatter, whatever their rows."""
    type_ = static_tensor(function, element, shape)
    if (
        "floordiv" in type_.encoding
        or "Width = 8" in type_.encoding
        or "Width = 16" in type_.encoding
    ):
        raise Unfit
    return type_


def row_numbers(function, rows):
    type_ = Type(INDEX, (len(rows), 1), (True, True))
    text = f"arith.constant dense<{[[row] for row in rows]}> : {type_}"
    value = function.define(type_, text, lambda: np.reshape(rows, type_.shape))
    function.blocks[-1].values.remove(value)
    return value


def gathering(function, type_):
    if not type_.shape or 0 in type_.shape:
        raise Unfit
    count, *rest = type_.shape
    shape = [function.random.randint(1, 9), *rest]
    source = operands.of_type(function, resizable(function, type_.element, shape))
    rows = function.random.choices(range(shape[0]), k=count)
    numbers = row_numbers(function, rows)
    text = f"tensor.gather {source}[{numbers}] gather_dims([0]) : ({source.type}, {numbers.type})"
    made = replace(source.type, shape=type_.shape)
    value = function.define(made, f"{text} -> {made}", lambda: function.contents[source][rows])
    return converted(function, value, type_)


def scattering(function, type_):
    if not type_.shape or 0 in type_.shape:
        raise Unfit
    count, *rest = type_.shape
    rows = function.random.sample(range(count), function.random.randint(1, count))
    whole = operands.of_type(function, resizable(function, type_.element, type_.shape))
    part = operands.of_type(function, replace(whole.type, shape=(len(rows), *rest)))
    numbers = row_numbers(function, rows)

    def evaluate():
        array = function.contents[whole] + 0 * function.contents[part].sum()
        array[rows] = function.contents[part]
        return array

    text = (
        f"tensor.scatter {part} into {whole}[{numbers}] scatter_dims([0]) unique"
        f" : ({part.type}, {whole.type}, {numbers.type}) -> {whole.type}"
    )
    return converted(function, function.define(whole.type, text, evaluate), type_)


def generation(function, type_):
    element = type_.element
    if not type_.shape or element.kind != "int":
        raise Unfit
    names = [function.name() for _ in type_.shape]
    axis, number = function.random.randrange(len(names)), function.name()
    text = f"tensor.generate {{\n^bb0({', '.join(f'{name}: index' for name in names)}):\n"
    text += f"  {number} = arith.index_cast {names[axis]} : index to {element}\n"
    text += f"  tensor.yield {number} : {element}\n}} :"
    return rearranged(
        function, type_, lambda made: f"{text} {made}", lambda: 1.0 * np.indices(type_.shape)[axis]
    )


def parts_of(function, type_):
    """An axis, and the shapes on both sides of a cut across it."""
    if min(type_.shape, default=0) < 1 or max(type_.shape) < 2:
        raise Unfit
    axis = function.random.choice([n for n, size in enumerate(type_.shape) if size > 1])
    first, second = list(type_.shape), list(type_.shape)
    first[axis] = function.random.randrange(1, type_.shape[axis])
    second[axis] -= first[axis]
    return axis, first, second


def concatenation(function, type_):
    axis, *shapes = parts_of(function, type_)
    a, b = (operands.of_type(function, static_tensor(function, type_.element, s)) for s in shapes)

    def text_for(made):
        if function.chance(0.5):
            return f"tensor.concat dim({axis}) {a}, {b} : ({a.type}, {b.type}) -> {made}"
        types = f"{a.type}, {b.type} to {made}"
        return f"sparse_tensor.concatenate {a}, {b} {{dimension = {axis} : index}} : {types}"

    contents = function.contents
    return rearranged(
        function, type_, text_for, lambda: np.concatenate([contents[a], contents[b]], axis)
    )


def padding(function, type_):
    _, kept, _ = parts_of(function, type_)
    source = operands.of_type(function, static_tensor(function, type_.element, kept))
    low, zero = np.subtract(type_.shape, kept), function.constant(type_.element, 0)
    is_zero = function.scale > 1 or function.chance(0.4)
    fill = zero if is_zero else operands.number(function, type_.element)
    indices = ", ".join(f"{function.name()}: index" for _ in kept)
    text = (
        f"tensor.pad {source} low{function.scaled(low)} high{[0] * len(low)} {{\n^bb0({indices}):\n"
    )
    text += f"  tensor.yield {fill} : {fill.type}\n}} : {source.type} to"

    def evaluate():
        array = np.full(type_.shape, function.contents[fill] + 0 * function.contents[source].sum())
        array[tuple(slice(n, None) for n in low)] = function.contents[source]
        return array

    return rearranged(function, type_, lambda made: f"{text} {made}", evaluate)


def reshaping(function, type_):
    if len(type_.shape) not in (1, 2) or 0 in type_.shape:
        raise Unfit
    count = math.prod(type_.shape)
    rows = function.random.choice([n for n in (1, 2, 3, 4) if count % n == 0])
    shape = [rows, count // rows] if len(type_.shape) == 1 else [count]
    source = operands.of_type(function, static_tensor(function, type_.element, shape))
    text = f"tensor.collapse_shape {source} [[0, 1]]"
    if len(shape) == 1:
        text = f"tensor.expand_shape {source} [[0, 1]] output_shape {list(type_.shape)}"
    return rearranged(
        function,
        type_,
        lambda made: f"{text} : {source.type} into {made}",
        lambda: function.contents[source].reshape(type_.shape),
    )


def extraction(function, type_):
    """A number."""
    tensors = [v for v in function.visible() if v.type.shape is not None]
    tensors = [tensor for tensor in tensors if tensor.type.element == type_.element]
    if not tensors:
        return operands.number(function, type_.element)
    tensor = function.recent(tensors)
    place, indices = random_place(function, tensor.type.shape)
    text = f"tensor.extract {tensor}[{indices}] : {tensor.type}"
    return function.define(type_, text, lambda: function.contents[tensor][place])
