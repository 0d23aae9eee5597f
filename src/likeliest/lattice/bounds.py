"""Upper bounds on the mass of any one sentence, and the step that takes a prefix's mass to its next words.

A token's bound is the max, over next words, of the sum over the tokens of that word that it reaches, of
the weight of getting there times their bounds. No one continuation weighs more. All mass here is
*promise*: real mass times the bound of the place where it stands, which keeps it in a float's range.
"""

import math
import time
from typing import NamedTuple

import numpy as np

from likeliest._arrays import Floats, Integers
from likeliest._jit import borrowing, inline, kernel
from likeliest._parallel import is_cancelled
from likeliest.lattice.graph import NO_WORD, Graph
from likeliest.lattice.paths import posteriors
from likeliest.lattice.stacks import clear, heap_put, heap_take, new_stack, put
from likeliest.lattice.tokens import Tokens, tokens_of

_NODES_A_CALL = 2048
# Promise is granted to every word, and not followed through arcs without words, once its share times the
# posterior of its node is below this. That loosens the bounds only where it hardly matters.
_SLIGHT = 1e-6


class Bounds(NamedTuple):
    """`share` is a token's bound over its node's; `ratio` is what an arc makes of its token's promise.

    `at_node` and `at_word` hold promise on the move, and are zero between uses. The last word is the end.
    `reached` and `next_words` stack the places that hold some. `pending` is a heap of the nodes whose arcs
    without words are yet to be followed.
    """

    tokens: Tokens
    log_bound: Floats
    share: Floats
    ratio: Floats
    at_node: Floats
    at_word: Floats
    reached: Integers
    next_words: Integers
    pending: Integers


def has_time(deadline: float) -> bool:
    return time.monotonic() < deadline and not is_cancelled()


def bounds_of(
    graph: Graph, weights: Floats, shares: Floats, word_count: int, deadline: float
) -> Bounds | None:
    """None if the time runs out. `shares` are those of the forward pass."""
    slight = _SLIGHT / (np.bincount(graph.source, posteriors(graph, shares)) + 1e-30)
    tokens, nodes = tokens_of(graph), graph.node_count
    values = np.zeros(nodes), np.zeros(len(tokens.label)), weights[tokens.arc]
    moving = np.zeros(nodes), np.zeros(word_count + 1)
    bounds = Bounds(tokens, *values, *moving, *map(new_stack, (nodes, word_count + 1, nodes)))
    for last in range(nodes - 1, 0, -_NODES_A_CALL):
        if not has_time(deadline):
            return None
        _bound_nodes(bounds, slight, max(last - _NODES_A_CALL, 0), last)
    return bounds


@borrowing
@kernel
def _bound_nodes(bounds: Bounds, slight: Floats, first: int, last: int) -> None:
    """Until a node's turn, its tokens' `ratio` holds log weights."""
    tokens, share = bounds.tokens, bounds.share
    for node in range(last - 1, first - 1, -1):
        with_word = without_word = -np.inf
        for token in range(tokens.of_node[node], tokens.of_node[node + 1]):
            share[token] = _bound_token(bounds, token, slight[node])
            if tokens.label[token] == NO_WORD:
                without_word = share[token]
            else:
                with_word = max(with_word, share[token])
        larger = max(with_word, without_word)
        bounds.log_bound[node] = larger + math.log1p(math.exp(min(with_word, without_word) - larger))
        for token in range(tokens.of_node[node], tokens.of_node[node + 1]):
            share[token] = math.exp(share[token] - bounds.log_bound[node])


@borrowing
@inline
def _bound_token(bounds: Bounds, token: int, slight: float) -> float:
    """Sets the ratios of a token's arcs, and returns the log of its bound."""
    tokens, ratio, scale = bounds.tokens, bounds.ratio, -np.inf
    first, last = tokens.first[token], tokens.first[token + 1]
    for arc in range(first, last):
        ratio[arc] += bounds.log_bound[tokens.target[arc]]
        scale = max(scale, ratio[arc])
    for arc in range(first, last):
        ratio[arc] = math.exp(ratio[arc] - scale)
    follow(bounds, token, 1.0)
    unfollowed, most = spread(bounds, slight), 0.0
    for place in range(1, bounds.next_words[0] + 1):
        most = max(most, bounds.at_word[bounds.next_words[place]])
    settle(bounds)
    for arc in range(first, last):
        ratio[arc] /= most + unfollowed
    return scale + math.log(most + unfollowed)


@borrowing
@inline
def follow(bounds: Bounds, token: int, promise: float) -> None:
    """Send promise along a token's arcs."""
    tokens = bounds.tokens
    for arc in range(tokens.first[token], tokens.first[token + 1]):
        arrive(bounds, tokens.target[arc], promise * bounds.ratio[arc])


@borrowing
@inline
def arrive(bounds: Bounds, node: int, promise: float) -> None:
    tokens, at_node = bounds.tokens, bounds.at_node
    if at_node[node] == 0.0 and promise > 0.0:
        put(bounds.reached, node)
        if node < len(at_node) - 1 and tokens.label[tokens.of_node[node]] == NO_WORD:
            heap_put(bounds.pending, node)
    at_node[node] += promise


@borrowing
@inline
def settle(bounds: Bounds) -> None:
    """Leave no promise on the move."""
    clear(bounds.reached, bounds.at_node)
    clear(bounds.next_words, bounds.at_word)


@borrowing
@inline
def spread(bounds: Bounds, slight: float) -> float:
    """Follow the arcs without words, and sum the promise of each next word. Returns what was too slight."""
    tokens, at_node, at_word, unfollowed = bounds.tokens, bounds.at_node, bounds.at_word, 0.0
    while bounds.pending[0]:
        node = heap_take(bounds.pending)
        promise = at_node[node] * bounds.share[tokens.of_node[node]]
        if promise > slight:
            follow(bounds, tokens.of_node[node], promise)
        else:
            unfollowed += promise
    for place in range(1, bounds.reached[0] + 1):
        node = bounds.reached[place]
        for token in range(tokens.of_node[node], tokens.of_node[node + 1]):
            word, promise = tokens.label[token], at_node[node] * bounds.share[token]
            if word != NO_WORD and promise > 0.0:
                if at_word[word] == 0.0:
                    put(bounds.next_words, word)
                at_word[word] += promise
    if at_node[-1] > 0.0:
        put(bounds.next_words, len(at_word) - 1)
        at_word[-1] = at_node[-1]
    return unfollowed
