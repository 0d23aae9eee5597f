"""Calls of kernels that are over in less time than it takes to pass them a model's arrays."""

from collections.abc import Callable
from functools import partial
from typing import Any, cast

import numpy as np
from numba import typeof, types
from numba.core import cgutils
from numba.extending import NativeValue, models, register_model, unbox

from likeliest._jit import borrowing, intrinsic, kernel
from likeliest.ngram.intrinsics import array_at

_ROOM_BYTES = 2048


class _Object(types.Opaque):  # type: ignore[misc]
    """Any of Python's objects, borrowed as it is. Numba refuses to compile for its own `pyobject`."""


unbox(_Object)(lambda _, value, __: NativeValue(value))
register_model(_Object)(models.OpaqueModel)
_ARGUMENT_TYPES = {
    int: types.int64,
    bool: types.boolean,
    object: _Object("object"),
    np.ndarray: types.float64[::1],
}


def bound(function: Callable[..., Any], value: Any, *arguments: type) -> Callable[..., Any]:
    """A kernel `function(address, kind, ...)` as a function of its other arguments, which have these types.

    `value` is converted once, for the kernel to `recall`.
    """
    room, kind = np.empty(_ROOM_BYTES // 8, np.int64), typeof(value)
    _remember(room.ctypes.data, value)
    signature = (types.int64, typeof(kind), *(_ARGUMENT_TYPES[argument] for argument in arguments))
    call = partial(cast(Any, function).compile(signature), room.ctypes.data, kind)
    vars(call)["kept_alive"] = room, value
    return call


@intrinsic
def recall(_: Any, address: Any, kind: Any) -> Any:
    """Inside a kernel that `bound` calls, the value that was bound."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        native = context.get_value_type(kind.instance_type)
        return builder.load(builder.inttoptr(values[0], native.as_pointer()), typ=native)

    return kind.instance_type(types.int64, kind), generate


@intrinsic
def _put(_: Any, address: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        assert context.get_abi_sizeof(values[1].type) <= _ROOM_BYTES
        builder.store(values[1], builder.inttoptr(values[0], values[1].type.as_pointer()))

    return types.void(types.int64, value), generate


@borrowing
@kernel
def _remember(address: int, value: Any) -> None:
    _put(address, value)


@intrinsic
def utf8_of(_: Any, string: Any) -> Any:
    """In a kernel that is `holding`: whether an object is a valid string and, if so, its own bytes."""
    result = types.Tuple([types.boolean, types.Array(types.uint8, 1, "C", readonly=True)])

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        python = context.get_python_api(builder)
        valid, data, size = python.string_as_string_and_size(values[0])
        with cgutils.if_unlikely(builder, builder.not_(valid)):
            python.err_clear()
        return context.make_tuple(builder, result, [valid, array_at(context, builder, result[1], data, size)])

    return result(string), generate
