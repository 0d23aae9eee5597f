"""The few machine operations that Numba has no words for, as portable LLVM instructions.

None checks bounds. Those that read `WIDTH` elements at once need an array padded by that many.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from likeliest._jit import intrinsic
from likeliest._lanes import block_address, repeated

WIDTH = 16
AHEAD = 32
"""How many steps before its use a loop asks for memory."""

_BYTE, _INT, _LONG = ir.IntType(8), ir.IntType(32), ir.IntType(64)
_BYTES = ir.VectorType(_BYTE, WIDTH)


def array_at(context: Any, builder: Any, array_type: Any, data: Any, size: Any) -> Any:
    """A flat array over memory that it does not own."""
    array, width = context.make_array(array_type)(context, builder), array_type.dtype.bitwidth // 8
    context.populate_array(
        array, data=data, shape=[size], strides=[_LONG(width)], itemsize=width, meminfo=None
    )
    return array._getvalue()


def _address(context: Any, builder: Any, array_type: Any, array: Any, index: Any, pointee: Any) -> Any:
    return builder.bitcast(block_address(context, builder, array_type, array, index, 1), pointee.as_pointer())


def _load(context: Any, builder: Any, signature: Any, values: Any, vector: Any) -> Any:
    address = _address(context, builder, signature.args[0], values[0], values[1], vector)
    return builder.load(address, align=1, typ=vector)


def _between(builder: Any, data: Any, low: int, high: int) -> Any:
    return builder.icmp_unsigned("<=", builder.sub(data, _BYTES([low] * WIDTH)), _BYTES([high - low] * WIDTH))


def _as_bits(builder: Any, flags: Any) -> Any:
    return builder.zext(builder.bitcast(flags, ir.IntType(WIDTH)), _LONG)


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start bringing an element into the cache."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _address(context, builder, array, values[0], values[1], _BYTE)
        kind = ir.FunctionType(ir.VoidType(), [address.type, _INT, _INT, _INT])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, _INT(0), _INT(3), _INT(1)])

    return types.void(array, types.int64), generate


@intrinsic
def either(_: Any, condition: Any, chosen: Any, otherwise: Any) -> Any:
    """A choice between numbers that costs no branch, for a condition that cannot be predicted."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        choice = builder.select(*values)
        choice.set_metadata("unpredictable", builder.module.add_metadata([]))
        return choice

    number = types.float64 if isinstance(otherwise, types.Float) else types.int64
    return number(types.boolean, number, number), generate


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    """The place of the lowest bit that is set, or 64."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], ir.IntType(1)(0))

    return types.int64(types.int64), generate


@intrinsic
def equal_bits(_: Any, array: Any, index: Any, value: Any) -> Any:
    """A bit for each of the next `WIDTH` 32-bit elements, set where it equals the value."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = ir.VectorType(_INT, WIDTH)
        elements = _load(context, builder, signature, values, vector)
        wanted = repeated(builder, builder.trunc(values[2], _INT), WIDTH)
        return _as_bits(builder, builder.icmp_signed("==", elements, wanted))

    return types.int64(array, types.int64, types.int64), generate


@intrinsic
def space_bits(_: Any, text: Any, index: Any) -> Any:
    """A bit for each of the next `WIDTH` bytes, set where it is ASCII white space: 9 to 13, or 32."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = _load(context, builder, signature, values, _BYTES)
        return _as_bits(builder, builder.or_(_between(builder, data, 9, 13), _between(builder, data, 32, 32)))

    return types.int64(text, types.int64), generate


@intrinsic
def digit_bits(_: Any, text: Any, index: Any) -> Any:
    """A bit for each of the next `WIDTH` bytes, set where it is a decimal digit."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _as_bits(
            builder, _between(builder, _load(context, builder, signature, values, _BYTES), 48, 57)
        )

    return types.int64(text, types.int64), generate


@intrinsic
def at(_: Any, array: Any, index: Any) -> Any:
    """`array[index]` as an int64, without the test for a negative index that Numba would add."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        element = _load(context, builder, signature, values, context.get_data_type(array.dtype))
        return context.cast(builder, element, array.dtype, types.int64)

    return types.int64(array, types.int64), generate


@intrinsic
def leading_bytes(_: Any, text: Any, index: Any, count: Any) -> Any:
    """The next `count` bytes, at most `WIDTH`, then zeros, as two 64-bit numbers."""
    pair = types.UniTuple(types.uint64, 2)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        counts = repeated(builder, builder.trunc(values[2], _BYTE), WIDTH)
        wanted = builder.icmp_signed("<", _BYTES(list(range(WIDTH))), counts)
        data = builder.and_(_load(context, builder, signature, values, _BYTES), builder.sext(wanted, _BYTES))
        halves = builder.bitcast(data, ir.VectorType(_LONG, 2))
        return context.make_tuple(builder, pair, [builder.extract_element(halves, _INT(i)) for i in (0, 1)])

    return pair(text, types.int64, types.int64), generate


@intrinsic
def copy_bytes(_: Any, source: Any, index: Any, target: Any, place: Any) -> Any:
    """Copy `WIDTH` bytes."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _address(context, builder, target, values[2], values[3], _BYTES)
        builder.store(_load(context, builder, signature, values, _BYTES), address, align=1)

    return types.void(source, types.int64, target, types.int64), generate


@intrinsic
def on_stack(_: Any, size: Any, dtype: Any) -> Any:
    """An array of a constant size that lasts until the kernel returns."""
    if not isinstance(size, types.IntegerLiteral):
        return None
    array_type = types.Array(dtype.dtype, 1, "C")

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = cgutils.alloca_once(builder, context.get_data_type(array_type.dtype), size.literal_value)
        return array_at(context, builder, array_type, data, _LONG(size.literal_value))

    return array_type(size, dtype), generate
