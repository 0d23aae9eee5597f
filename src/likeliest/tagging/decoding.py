"""The best tags, the posteriors and the n best taggings of encoded sentences."""

import heapq
from typing import cast

import numpy as np

from likeliest._arrays import Floats, Integers
from likeliest._jit import inline, kernel, same_types
from likeliest.tagging.choices import Dictionary, look_up, rank_shares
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


@same_types
@kernel
def posteriors(
    dictionary: Dictionary, context: Context, text: Integers, lengths: Integers, words: int
) -> Runs:
    """A row for each word: its tags, with P(tag | sentence), likeliest first."""
    forms = read_forms(dictionary.characters, text, words)
    choices = look_up(dictionary, text, forms)
    values = np.empty(choices.offsets[words], np.float64)
    first = _ZERO
    for length in lengths:
        trellis = lay_out(context, forms, choices, first, first + length)
        run_forward(context, trellis, _SUMMED)
        run_backward(context, trellis, values[choices.offsets[first] :])
        first += length
    return rank_shares(Runs(choices.offsets, choices.tags, values))


@kernel
def _next_turn(
    context: Context, trellis: Trellis, path: Integers, fixed: int, after: tuple[float, int]
) -> tuple[float, int, int]:
    """The loss, node and position of the cheapest turn off a path before `fixed`, of those past `after`."""
    least, node, position = np.inf, _ZERO, _ZERO
    for i in range(PADDING, fixed):
        own = arrival(context, trellis, path[i], path[i + 1], path[i + 2])
        for a in range(np.int64(trellis.starts[i]), np.int64(trellis.starts[i + 1])):
            loss = own - arrival(context, trellis, a, path[i + 1], path[i + 2])
            if a != path[i] and loss < least and (loss > after[0] or (loss == after[0] and a > after[1])):
                least, node, position = loss, a, i
    return least, node, position


@same_types
@kernel
def best_taggings(
    dictionary: Dictionary, context: Context, text: Integers, tags: Integers, costs: Floats
) -> int:
    """Fill rows of `tags`, best first, and `costs` with -log P(tags | words). Return how many there are.

    Each path but the best is an earlier one with a single turn, made nearer the start than that one's own.
    Taking a path from the queue lets in two: its own cheapest turn, and its parent's next.
    """
    wanted, words = tags.shape
    forms = read_forms(dictionary.characters, text, words)
    trellis = lay_out(context, forms, look_up(dictionary, text, forms), _ZERO, words)
    run_forward(context, trellis, _SUMMED)
    total = trellis.forward[-1]
    run_forward(context, trellis, _BEST)
    paths, turns = np.empty((wanted, words + 2 * PADDING), np.uint64), np.empty(wanted, np.int64)
    paths[0, -2], paths[0, -1] = len(trellis.tags) - 2, len(trellis.tags) - 1
    queue = [(max(total - trellis.forward[-1], 0.0), _ZERO, 0.0, len(trellis.tags) - 2, words + PADDING)]
    for rank in range(wanted):
        if not queue:
            return rank
        costs[rank], parent, loss, node, turns[rank] = heapq.heappop(queue)
        for i in range(turns[rank], words + 2 * PADDING):
            paths[rank, i] = paths[parent, i]
        paths[rank, turns[rank]] = node
        trace_back(context, trellis, paths[rank], turns[rank])
        for i in range(words):
            tags[rank, i] = trellis.tags[paths[rank, i + PADDING]]
        for source, after in (rank, (-np.inf, _ZERO)), (parent, (loss if rank else np.inf, node)):
            loss, turn, position = _next_turn(context, trellis, paths[source], turns[source], after)
            if loss < np.inf:
                heapq.heappush(queue, (costs[source] + loss, source, loss, turn, position))
    return len(costs)
