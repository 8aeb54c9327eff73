"""Ops that move, read or write elements. Each gives a value of a given type."""

from dataclasses import replace

import numpy as np

from . import operands
from .function import Unfit
from .linalg import loop_sizes, result_loops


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
    return place, ", ".join(str(function.index(n)) for n in place)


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


def slicing(function, type_):
    if not type_.shape or 0 in type_.shape:
        raise Unfit
    random = function.random
    offsets = [random.randint(0, 2) for _ in type_.shape]
    steps = [random.randint(1, 2) for _ in type_.shape]
    parts = tuple(map(lambda o, n, s: slice(o, o + n * s, s), offsets, type_.shape, steps))
    whole = function.tensor_type(type_.element, [part.stop for part in parts], False)
    source = operands.of_type(function, whole)
    pairs = zip(type_.shape, type_.static, strict=True)
    sizes = ", ".join(str(n if static else function.index(n)) for n, static in pairs)
    text = f"tensor.extract_slice {source}{offsets} [{sizes}] {steps} : {whole} to {type_.dense()}"
    part = function.define(type_.dense(), text, lambda: function.contents[source][parts])
    text = f"sparse_tensor.convert {part} : {part.type} to {type_}"
    return function.define(type_, text, lambda: function.contents[part])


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
