"""Array types, and the two layouts that kernels rely on: frozen model arrays and flat batches."""

import math
from collections.abc import Sequence, Sized
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.floating[Any]]
Integers: TypeAlias = NDArray[np.integer[Any]]


def frozen(values: ArrayLike, dtype: DTypeLike | None = None) -> Array:
    """A contiguous, read-only view (or copy, if need be).

    Numba compiles again for each combination of those two flags, so all model arrays pass through here.
    """
    array = np.ascontiguousarray(values, dtype).view()
    array.flags.writeable = False
    return array


def aligned_zeros(*shape: int) -> Floats:
    """Float64 zeros that start on a cache line, so that no vector of them lies across two."""
    spare = np.zeros(math.prod(shape) + 7)
    first = -spare.ctypes.data % 64 // 8
    return spare[first : first + len(spare) - 7].reshape(shape)


def offsets_from(lengths: ArrayLike) -> Integers:
    """Where each item of a flat batch starts, then where the last one ends."""
    sizes = np.asarray(lengths)
    offsets = np.zeros(len(sizes) + 1, np.int64)
    offsets[1:] = sizes
    return offsets.cumsum(out=offsets)


def offsets_of(items: Sequence[Sized]) -> Integers:
    """The offsets of these items once they are joined end to end."""
    return offsets_from(np.fromiter(map(len, items), np.int64, len(items)))
