"""Reorders the lanes of a short vector, in one instruction where the machine has it."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from likeliest._jit import intrinsic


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
