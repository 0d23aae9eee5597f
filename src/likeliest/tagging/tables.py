"""Hash tables that kernels read: int64 rows, each a key and its values, in order of key.

The rows are spread out so that each lies at or just after the slot that its key's top bits name
(ordered linear probing). The layout follows from the rows alone, and one look-up reads one cache line.
"""

import numpy as np

from likeliest._arrays import Array, Integers, frozen
from likeliest._jit import inline
from likeliest._store import damaged

KEY = 0
KEY_BITS = 62
ABSENT = -1
_EMPTY = 2**KEY_BITS
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


@inline
def mix(key: int, value: int) -> int:
    """The key of `value` following whatever `key` stands for."""
    product = (np.uint64(key) ^ np.uint64(value)) * _MULTIPLIER + _MULTIPLIER
    return np.int64((product ^ (product >> np.uint64(29))) & np.uint64(_EMPTY - 1))  # type: ignore[return-value]


@inline
def find(table: Integers, key: int) -> int:
    """The slot of the first row with this key, or `ABSENT`."""
    slot = ((key >> 32) * (2 * len(table) // 3)) >> (KEY_BITS - 32)
    while table[slot, KEY] < key:
        slot += 1
    return slot if table[slot, KEY] == key else ABSENT


def make_table(rows: Array, width: int) -> Integers:
    """Spread rows that are sorted by key. The last third takes the overflow, and the last slot is empty."""
    require_array(rows, np.int64, (None, width), "a table")
    keys, ranks = rows[:, KEY], np.arange(len(rows))
    require(within(keys, 0, _EMPTY - 1) and (np.diff(keys) >= 0).all(), "a table's keys")
    table = np.zeros((3 * len(rows) + 3, width), np.int64)
    table[:, KEY] = _EMPTY
    homes = ((keys >> 32) * (2 * len(table) // 3)) >> (KEY_BITS - 32)
    table[np.maximum.accumulate(homes - ranks) + ranks] = rows
    return frozen(table)


def rows_of(table: Integers) -> Integers:
    return table.compress(table[:, KEY] != _EMPTY, axis=0)


def within(values: Array, least: float, most: float) -> bool:
    """False for NaN too."""
    return values.size == 0 or bool(least <= values.min() and values.max() <= most)


def require(condition: object, part: str) -> None:
    """Kernels do not check bounds, so every part of a model is checked when the model is put together."""
    if not condition:
        raise damaged(f"{part} cannot be right")


def require_array(array: Array, dtype: type, shape: tuple[int | None, ...], part: str) -> None:
    """A size of None is any size."""
    sizes = zip(shape, array.shape, strict=False)
    fits = array.ndim == len(shape) and all(wanted in (None, size) for wanted, size in sizes)
    require(fits and array.dtype == dtype, f"the shape of {part}")
