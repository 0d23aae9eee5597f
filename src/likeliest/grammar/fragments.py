"""Double-DOP (Sangati and Zuidema, 2011): the largest fragments that pairs of trees share, and their counts.

A fragment is a production and, for each child, a smaller fragment or a `SITE`. Equal fragments are one row.
"""

from typing import NamedTuple

import numpy as np

from likeliest import limits
from likeliest._arrays import Array, Integers, offsets_from
from likeliest._jit import borrowing, inline, kernel
from likeliest.grammar.tables import run_starts
from likeliest.tagging.tables import mix

SITE = -1
PRODUCTION, LEFT, RIGHT = range(3)

# A node meets at most this many later ones with its production and a child's, which keeps training linear.
_PAIRS_A_CALL = 2_000_000


class Forest(NamedTuple):
    """Treebank nodes. A missing child or parent is -1; `place` is 2 x the parent's production + the side."""

    production: Integers
    left: Integers
    right: Integers
    parent: Integers
    place: Integers
    tree: Integers


class Store(NamedTuple):
    """`slots` is a hash table of the first `used[0]` of `rows`, each after its parts."""

    rows: Integers
    is_shared: Array
    slots: Integers
    used: Integers


class Fragments(NamedTuple):
    """Row p is production p alone. `counts` is 0 for the rows that are only parts of others."""

    rows: Integers
    counts: Integers


@borrowing
@kernel
def _intern(store: Store, production: int, left: int, right: int) -> int:
    rows, mask = store.rows, len(store.slots) - 1
    slot = (mix(mix(mix(0, production), left), right) >> 20) & mask
    while store.slots[slot] >= 0:
        row = store.slots[slot]
        if rows[row, PRODUCTION] == production and rows[row, LEFT] == left and rows[row, RIGHT] == right:
            return row  # type: ignore[no-any-return]
        slot = (slot + 1) & mask
    row = store.slots[slot] = store.used[0]
    rows[row, PRODUCTION], rows[row, LEFT], rows[row, RIGHT] = production, left, right
    store.used[0] += 1
    return row  # type: ignore[no-any-return]


@borrowing
@kernel
def _intern_all(store: Store, rows: Integers) -> None:
    for i in range(len(rows)):
        _intern(store, rows[i, PRODUCTION], rows[i, LEFT], rows[i, RIGHT])


@borrowing
@inline
def _agree(forest: Forest, a: int, b: int) -> bool:
    return a >= 0 and forest.production[a] == forest.production[b]


@borrowing
@inline
def _common(forest: Forest, store: Store, pairs: Integers, a: int, b: int) -> int:
    """The largest fragment at both. A row of `pairs` is two nodes, their children's rows, and a fragment."""
    pairs[0, 0], pairs[0, 1], count, i = a, b, 1, 0
    while i < count:
        for side in range(2):
            children = forest.right if side else forest.left
            a, b, pairs[i, 2 + side] = children[pairs[i, 0]], children[pairs[i, 1]], SITE
            if _agree(forest, a, b):
                pairs[count, 0], pairs[count, 1], pairs[i, 2 + side] = a, b, count
                count += 1
        i += 1
    for i in range(count - 1, -1, -1):
        left = SITE if pairs[i, 2] == SITE else pairs[pairs[i, 2], 4]
        right = SITE if pairs[i, 3] == SITE else pairs[pairs[i, 3], 4]
        production = forest.production[pairs[i, 0]]
        pairs[i, 4] = (
            production if left == SITE and right == SITE else _intern(store, production, left, right)
        )
    return pairs[0, 4]  # type: ignore[no-any-return]


@borrowing
@kernel
def _compare(
    forest: Forest, store: Store, pairs: Integers, nodes: Integers, ends: Integers, first: int, by_right: bool
) -> int:
    """Pair each of `nodes`, from `first` on, with those up to its end. Returns where it stopped."""
    work = 0
    for i in range(first, len(nodes)):
        a = nodes[i]
        for j in range(i + 1, ends[i]):
            b = nodes[j]
            is_largest = forest.place[a] != forest.place[b] or forest.parent[a] < 0
            is_repeat = by_right and _agree(forest, forest.left[a], forest.left[b])
            if is_largest and not is_repeat and forest.tree[a] != forest.tree[b]:
                if store.used[0] + len(pairs) > len(store.rows):
                    return i
                store.is_shared[_common(forest, store, pairs, a, b)] = True
        work += ends[i] - i
        if work > _PAIRS_A_CALL:
            return i + 1
    return len(nodes)


def _store_of(rows: Integers, is_shared: Array, room: int) -> Store:
    size = 1 << (2 * len(rows) + room).bit_length()
    store = Store(
        np.empty((size, 3), np.int64), np.zeros(size, bool), np.full(2 * size, -1), np.zeros(1, np.int64)
    )
    store.is_shared[: len(rows)] = is_shared
    _intern_all(store, rows)
    return store


def find_fragments(forest: Forest, production_count: int) -> Fragments:
    """Two nodes share more than their production only if they agree on a child's, so only those pair up."""
    pairs = np.empty((np.bincount(forest.tree).max(), 5), np.int64)
    alone = np.column_stack([np.arange(production_count), np.full((production_count, 2), SITE)])
    store = _store_of(alone, np.ones(production_count, bool), len(pairs))
    for children in (forest.left, forest.right):
        nodes = np.flatnonzero(children >= 0)
        keys = forest.production[nodes] * production_count + forest.production[children[nodes]]
        order = np.argsort(keys, kind="stable")
        runs, done = run_starts(keys[order]), 0
        nodes, ends = (
            nodes[order],
            np.minimum(
                np.repeat(runs[1:], np.diff(runs)), np.arange(len(nodes)) + 1 + limits.FRAGMENT_PARTNERS
            ),
        )
        while done < len(nodes):
            if (size := store.used[0]) + len(pairs) > len(store.rows):
                store = _store_of(store.rows[:size], store.is_shared[:size], len(pairs))
            done = _compare(forest, store, pairs, nodes, ends, done, children is forest.right)
    rows = store.rows[: store.used[0]]
    return Fragments(rows, _count(forest, rows, production_count) * store.is_shared[: len(rows)])


def _count(forest: Forest, rows: Integers, production_count: int) -> Integers:
    offsets, done = np.zeros(len(rows) + 1, np.int64), production_count
    offsets[: done + 1] = offsets_from(np.bincount(forest.production))
    nodes = np.argsort(forest.production, kind="stable")
    marks = np.zeros(len(nodes), np.int64)
    while done < len(rows):
        nodes = np.concatenate([nodes, np.empty(len(nodes), np.int64)])
        while (further := _find_nodes(forest, rows, offsets, nodes, marks, done)) > done:
            done = further
    return np.diff(offsets)


@borrowing
@kernel
def _find_nodes(
    forest: Forest, rows: Integers, offsets: Integers, nodes: Integers, marks: Integers, first: int
) -> int:
    """List the nodes at which each fragment occurs, from those of its parts, while there is room."""
    last = min(len(rows), first + 4096)
    for row in range(first, last):
        production, left, right, end = rows[row, PRODUCTION], rows[row, LEFT], rows[row, RIGHT], offsets[row]
        if end + offsets[production + 1] - offsets[production] > len(nodes):
            return row
        if left != SITE and right != SITE:
            for i in range(offsets[right], offsets[right + 1]):
                marks[nodes[i]] = row
        part, place = (right, 2 * production + 1) if left == SITE else (left, 2 * production)
        for i in range(offsets[part], offsets[part + 1]):
            if forest.place[nodes[i]] == place:
                parent = forest.parent[nodes[i]]
                if left == SITE or right == SITE or marks[forest.right[parent]] == row:
                    nodes[end] = parent
                    end += 1
        offsets[row + 1] = end
    return last
