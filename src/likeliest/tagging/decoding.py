"""The best tags, the posteriors and the n best taggings of encoded sentences."""

import heapq
from collections.abc import Iterator
from itertools import count
from typing import cast

import numpy as np

from likeliest._arrays import Floats, Integers
from likeliest._jit import inline, kernel, same_types
from likeliest.tagging.choices import Dictionary, look_up
from likeliest.tagging.forms import read_forms
from likeliest.tagging.guesser import Runs
from likeliest.tagging.trellis import (
    PADDING,
    Context,
    Trellis,
    arrival,
    lay_out,
    run_backward,
    run_forward,
    trace_back,
)

# As plain literals, each of these would make Numba compile the kernel that it is passed to once more.
_ZERO, _BEST, _SUMMED = cast(tuple[int, bool, bool], (np.int64(0), np.False_, np.True_))


@inline
def _path_end(trellis: Trellis) -> Integers:
    path = np.empty_like(trellis.starts[1:])
    path[-2], path[-1] = len(trellis.tags) - 2, len(trellis.tags) - 1
    return path


@same_types
@kernel
def best_tags(
    dictionary: Dictionary, context: Context, text: Integers, lengths: Integers, tags: Integers
) -> None:
    """Fill `tags` with the Viterbi tag of each word of `text`, whose sentences have these `lengths`."""
    forms = read_forms(dictionary.characters, text, len(tags))
    choices = look_up(dictionary, text, forms)
    first = _ZERO
    for length in lengths:
        trellis = lay_out(context, forms, choices, first, first + length)
        run_forward(context, trellis, _BEST)
        path = _path_end(trellis)
        trace_back(context, trellis, path, length + PADDING)
        for i in range(length):
            tags[first + i] = trellis.tags[path[i + PADDING]]
        first += length


@kernel
def posteriors(
    dictionary: Dictionary, context: Context, text: Integers, lengths: Integers, words: int
) -> Runs:
    """A row for each word: its tags, with P(tag | sentence)."""
    forms = read_forms(dictionary.characters, text, words)
    choices = look_up(dictionary, text, forms)
    values = np.empty(choices.offsets[words], np.float64)
    first = _ZERO
    for length in lengths:
        trellis = lay_out(context, forms, choices, first, first + length)
        run_forward(context, trellis, _SUMMED)
        run_backward(context, trellis, values[choices.offsets[first] :])
        first += length
    return Runs(choices.offsets, choices.tags, values)


@kernel
def _losses(context: Context, trellis: Trellis, path: Integers, fixed: int, losses: Floats) -> None:
    """What the path loses if it turns to each node before position `fixed`, and goes the best way back."""
    for i in range(PADDING, fixed):
        best = arrival(context, trellis, path[i], path[i + 1], path[i + 2])
        for a in range(trellis.starts[i], trellis.starts[i + 1]):
            if a != path[i]:
                losses[a] = best - arrival(context, trellis, a, path[i + 1], path[i + 2])


def best_taggings(
    dictionary: Dictionary, context: Context, text: Integers, words: int, wanted: int
) -> Iterator[tuple[Integers, float]]:
    """Tags and log P(tags | words), best first.

    Each path but the best is an earlier one with a single turn, made nearer the start than that one's own.
    """
    forms = read_forms(dictionary.characters, text, words)
    trellis = lay_out(context, forms, look_up(dictionary, text, forms), 0, words)
    run_forward(context, trellis, True)
    total = trellis.forward[-1]
    run_forward(context, trellis, False)
    ticket, ends, ceiling = count(), trellis.starts[:-1].copy(), np.inf
    queue = [(max(total - trellis.forward[-1], 0.0), next(ticket), ends, ends[-PADDING])]
    while queue and wanted:
        cost, _, parent, node = heapq.heappop(queue)
        path, fixed = parent.copy(), int(trellis.starts.searchsorted(np.uint64(node), "right")) - 1
        path[fixed], wanted = node, wanted - 1
        trace_back(context, trellis, path, fixed)
        yield trellis.tags[path[PADDING:-PADDING]], 0.0 - float(cost)
        losses = np.full(trellis.starts[fixed], np.inf)
        _losses(context, trellis, path, fixed, losses)
        turns = losses.argsort(kind="stable")[:wanted]
        for turn, loss in zip(turns.tolist(), losses[turns].tolist(), strict=True):
            if cost + loss < ceiling:
                heapq.heappush(queue, (cost + loss, next(ticket), path, turn))
        if len(queue) > 2 * wanted > 0:  # The rest can never be reached, and would fill the memory.
            queue = heapq.nsmallest(wanted, queue)
            ceiling = queue[-1][0]
