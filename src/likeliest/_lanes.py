"""Short vectors for kernels: a few numbers that live in one register and are worked on at once.

LLVM turns them into whatever vector instructions the machine has. Left to itself it vectorises only long
loops, and the loop over an HMM's states is often short.

A `width` is a tuple of that many zeros, so that it is part of a kernel's type. Arrays are read as flat runs
of blocks of that width, with no bounds check. A tile is `width` blocks: a square matrix, row by row.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import models, overload, register_model

from likeliest._jit import intrinsic


class Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, element: Any, count: int) -> None:
        self.element, self.count = element, count
        super().__init__(f"Lanes({element} x {count})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.element).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.count))


def repeated(builder: Any, value: Any, count: int) -> Any:
    blank = ir.Constant(ir.VectorType(value.type, count), None)
    first = builder.insert_element(blank, value, cgutils.int32_t(0))
    return builder.shuffle_vector(first, blank, ir.Constant(ir.VectorType(cgutils.int32_t, count), None))


def block_address(context: Any, builder: Any, array_type: Any, array: Any, block: Any, count: int) -> Any:
    """A pointer to the first element of a block."""
    data = context.make_array(array_type)(context, builder, array).data
    return builder.gep(data, [builder.mul(block, block.type(count))])


def _read(builder: Any, address: Any, count: int) -> Any:
    return builder.load(builder.bitcast(address, ir.VectorType(ir.DoubleType(), count).as_pointer()), align=8)


def _pairwise(combine: Callable[[Any, Any], Any], items: list[Any]) -> Any:
    """Reduce as a tree, whose branches the processor can overlap."""
    half = len(items) // 2
    return combine(_pairwise(combine, items[:half]), _pairwise(combine, items[half:])) if half else items[0]


@intrinsic
def fill(_: Any, value: Any, width: Any) -> Any:
    """Lanes that all hold `value`."""
    signature = Lanes(types.unliteral(value), len(width))(types.unliteral(value), width)
    return signature, lambda _, builder, __, values: repeated(builder, values[0], len(width))


@intrinsic
def load(_: Any, array: Any, block: Any, width: Any) -> Any:
    """One block of a float64 array."""

    def build(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return _read(
            builder, block_address(context, builder, array, values[0], values[1], len(width)), len(width)
        )

    return Lanes(types.float64, len(width))(array, types.intp, width), build


@intrinsic
def store(_: Any, array: Any, block: Any, lanes: Any) -> Any:
    """Write one block. Integers are narrowed to the array's type."""

    def build(context: Any, builder: Any, _: Any, values: Any) -> None:
        stored = ir.VectorType(context.get_data_type(array.dtype), lanes.count)
        vector = values[2] if array.dtype == lanes.element else builder.trunc(values[2], stored)
        address = block_address(context, builder, array, values[0], values[1], lanes.count)
        builder.store(vector, builder.bitcast(address, stored.as_pointer()), align=array.dtype.bitwidth // 8)

    return types.void(array, types.intp, lanes), build


@intrinsic
def where(_: Any, condition: Any, chosen: Any, otherwise: Any) -> Any:
    return chosen(condition, chosen, otherwise), lambda _, builder, __, values: builder.select(*values)


@intrinsic
def any_lane(_: Any, condition: Any) -> Any:
    def build(_: Any, builder: Any, __: Any, values: Any) -> Any:
        bits = ir.IntType(condition.count)
        return builder.icmp_unsigned("!=", builder.bitcast(values[0], bits), bits(0))

    return types.boolean(condition), build


def _elements(builder: Any, vector: Any) -> list[Any]:
    return [builder.extract_element(vector, cgutils.int32_t(i)) for i in range(vector.type.count)]


@intrinsic
def sum_lanes(_: Any, lanes: Any) -> Any:
    return types.float64(lanes), lambda _, b, __, values: _pairwise(b.fadd, _elements(b, values[0]))


@intrinsic
def max_lanes(_: Any, lanes: Any) -> Any:
    def build(_: Any, builder: Any, __: Any, values: Any) -> Any:
        return _pairwise(
            lambda x, y: builder.select(builder.fcmp_ordered(">", x, y), x, y), _elements(builder, values[0])
        )

    return types.float64(lanes), build


@intrinsic
def gather(_: Any, array: Any, first: Any, indices: Any, block: Any, width: Any) -> Any:
    """For one block of int32 `indices`: each `array[first + index]`, and the indices."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = block_address(context, builder, array, values[0], values[1], 1)
        places = block_address(context, builder, indices, values[2], values[3], len(width))
        found, named = (context.get_value_type(lanes)(None) for lanes in signature.return_type)
        for lane in map(cgutils.int32_t, range(len(width))):
            index = builder.zext(builder.load(builder.gep(places, [lane])), ir.IntType(64))
            found = builder.insert_element(found, builder.load(builder.gep(data, [index])), lane)
            named = builder.insert_element(named, index, lane)
        return context.make_tuple(builder, signature.return_type, [found, named])

    result = types.Tuple([Lanes(types.float64, len(width)), Lanes(types.int64, len(width))])
    return result(array, types.intp, indices, types.intp, width), build


def _rows(context: Any, builder: Any, signature: Any, values: Any) -> list[tuple[Any, Any]]:
    """For each row i of a tile: element i of a block in every lane, and the row."""
    count = len(signature.args[-1])
    block = block_address(context, builder, signature.args[0], values[0], values[1], count)
    tile = block_address(context, builder, signature.args[2], values[2], values[3], count * count)
    return [
        (
            repeated(builder, builder.load(builder.gep(block, [cgutils.intp_t(i)])), count),
            _read(builder, builder.gep(tile, [cgutils.intp_t(i * count)]), count),
        )
        for i in range(count)
    ]


@intrinsic
def sum_product(_: Any, array: Any, block: Any, tiles: Any, tile: Any, width: Any) -> Any:
    """In lane j: the sum over i of `block[i] * tile[i, j]`."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        products = [
            builder.fmul(*row, flags=["contract"]) for row in _rows(context, builder, signature, values)
        ]
        return _pairwise(lambda left, right: builder.fadd(left, right, flags=["contract"]), products)

    return Lanes(types.float64, len(width))(array, types.intp, tiles, types.intp, width), build


@intrinsic
def max_sum(_: Any, array: Any, block: Any, tiles: Any, tile: Any, width: Any) -> Any:
    """In lane j: the greatest `block[i] + tile[i, j]`, and the first i that reaches it."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def better(left: Any, right: Any) -> Any:
            wins = builder.fcmp_ordered(">", right[0], left[0])
            return builder.select(wins, right[0], left[0]), builder.select(wins, right[1], left[1])

        rows = enumerate(_rows(context, builder, signature, values))
        sums = [(builder.fadd(*row), repeated(builder, ir.IntType(64)(i), len(width))) for i, row in rows]
        return context.make_tuple(builder, signature.return_type, _pairwise(better, sums))

    result = types.Tuple([Lanes(types.float64, len(width)), Lanes(types.int64, len(width))])
    return result(array, types.intp, tiles, types.intp, width), build


@intrinsic
def add_outer(_: Any, array: Any, block: Any, tiles: Any, tile: Any, lanes: Any, width: Any) -> Any:
    """Add `block[i] * lanes[j]` to each `tile[i, j]`."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> None:
        for factor, row in _rows(context, builder, signature, values):
            product = builder.fmul(factor, values[4], flags=["contract"])
            builder.store(builder.fadd(row, product, flags=["contract"]), row.operands[0], align=8)

    return types.void(array, types.intp, tiles, types.intp, lanes, width), build


def _define(operation: Any, build: Callable[[Any, Any, Any], Any], result: Any = None) -> None:
    """Give lanes a binary operator, which gives lanes of `result`, or else of the same type."""

    @intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        signature = Lanes(result or left.element, left.count)(left, right)
        return signature, lambda _, builder, __, values: build(builder, *values)

    def resolve(left, right):  # type: ignore[no-untyped-def]  # Numba compares this with the lambda.
        return (lambda left, right: apply(left, right)) if isinstance(left, Lanes) and left == right else None

    overload(operation, jit_options={"forceinline": True})(resolve)


_define(operator.add, lambda b, x, y: b.fadd(x, y) if x.type.element == ir.DoubleType() else b.add(x, y))
_define(operator.sub, lambda b, x, y: b.fsub(x, y))
_define(operator.mul, lambda b, x, y: b.fmul(x, y))
_define(operator.gt, lambda b, x, y: b.fcmp_ordered(">", x, y), types.boolean)
_define(operator.and_, lambda b, x, y: b.and_(x, y))
_define(operator.or_, lambda b, x, y: b.or_(x, y))


@intrinsic
def permute(_: Any, lanes: Any, indices: Any, block: Any) -> Any:
    """For one block of int32 `indices`: the lane that each names."""

    def build(context: Any, builder: Any, _: Any, values: Any) -> Any:
        data = context.make_array(indices)(context, builder, values[1]).data
        blocks = builder.bitcast(data, ir.VectorType(cgutils.int32_t, lanes.count).as_pointer())
        narrow = builder.load(builder.gep(blocks, [values[2]]), align=4)
        places, found = builder.zext(narrow, ir.VectorType(ir.IntType(64), lanes.count)), values[0]
        for lane in map(cgutils.int32_t, range(lanes.count)):
            chosen = builder.extract_element(values[0], builder.extract_element(places, lane))
            found = builder.insert_element(found, chosen, lane)
        return found

    return lanes(lanes, indices, types.intp), build
