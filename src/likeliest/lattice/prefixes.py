"""The prefixes of the sentence search: their store, their queue, and when one is hopeless."""

import math
from typing import NamedTuple

from likeliest._arrays import Floats, Integers
from likeliest._jit import borrowing, inline

NONE = -1
# Promise this many nats below a prefix's bound may have underflowed.
FLOAT_RANGE = 600.0
_RIVALS = 256


class Prefixes(NamedTuple):
    """Prefix i is `parent[i]` and then `word[i]`, and owns the parts `first[i]:last[i]`.

    `bound` is the log of its promise over the start's. `queue` is a binary heap of prefixes, by bound.
    """

    parent: Integers
    word: Integers
    first: Integers
    last: Integers
    queue: Integers
    bound: Floats


class Parts(NamedTuple):
    """The tokens that can be a prefix's last word, and their shares of its promise.

    `later` links the parts of expanded prefixes that have the same token, oldest first.
    """

    prefix: Integers
    token: Integers
    later: Integers
    share: Floats


class ByToken(NamedTuple):
    """The ends of each token's linked parts, and room to lay out one prefix, which is zero between uses."""

    oldest: Integers
    newest: Integers
    rival: Floats


@borrowing
@inline
def push(prefixes: Prefixes, size: int, prefix: int) -> None:
    queue, place = prefixes.queue, size
    while place > 0 and prefixes.bound[queue[(place - 1) // 2]] < prefixes.bound[prefix]:
        queue[place] = queue[(place - 1) // 2]
        place = (place - 1) // 2
    queue[place] = prefix


@borrowing
@inline
def pop(prefixes: Prefixes, size: int) -> int:
    queue, bound = prefixes.queue, prefixes.bound
    top, moved, place = queue[0], queue[size - 1], 0
    while 2 * place + 2 < size:
        child = 2 * place + 1
        child += child + 2 < size and bound[queue[child + 1]] > bound[queue[child]]
        if bound[queue[child]] <= bound[moved]:
            break
        queue[place], place = queue[child], child
    queue[place] = moved
    return int(top)


@borrowing
@inline
def record_expanded(prefixes: Prefixes, parts: Parts, by_token: ByToken, prefix: int) -> None:
    for part in range(prefixes.first[prefix], prefixes.last[prefix]):
        token, parts.later[part] = parts.token[part], NONE
        if by_token.oldest[token] == NONE:
            by_token.oldest[token] = part
        else:
            parts.later[by_token.newest[token]] = part
        by_token.newest[token] = part


@borrowing
@inline
def is_dominated(prefixes: Prefixes, parts: Parts, by_token: ByToken, prefix: int, best: float) -> bool:
    """Whether some expanded prefix shows that this one cannot beat both it and the best sentence so far."""
    heaviest = prefixes.first[prefix]
    for part in range(prefixes.first[prefix], prefixes.last[prefix]):
        if parts.share[part] > parts.share[heaviest]:
            heaviest = part
    allowance = math.exp(max(best - prefixes.bound[prefix], -FLOAT_RANGE))
    part = by_token.oldest[parts.token[heaviest]]
    for _ in range(_RIVALS):
        if part == NONE:
            break
        rival = parts.prefix[part]
        scale = math.exp(min(prefixes.bound[rival] - prefixes.bound[prefix], FLOAT_RANGE)) * (1 + 1e-13)
        if parts.share[heaviest] - scale * parts.share[part] <= allowance:
            for theirs in range(prefixes.first[rival], prefixes.last[rival]):
                by_token.rival[parts.token[theirs]] = scale * parts.share[theirs]
            covered = _is_covered(
                parts, prefixes.first[prefix], prefixes.last[prefix], by_token.rival, allowance
            )
            for theirs in range(prefixes.first[rival], prefixes.last[rival]):
                by_token.rival[parts.token[theirs]] = 0.0
            if covered:
                return True
        part = parts.later[part]
    return False


@borrowing
@inline
def _is_covered(parts: Parts, first: int, last: int, rival: Floats, allowance: float) -> bool:
    """Whether, for some c from 0 to 1, our excess over c times the rival is at most 1 - c allowances.

    Any sentence of ours then weighs at most c times one of the rival's plus 1 - c times the best so far.
    The excess is convex and piecewise linear in c, so only 1 and the corners need trying.
    """
    excess = _excess(parts, first, last, rival, 1.0)
    if excess == 0.0 or excess > allowance:
        return excess == 0.0
    for part in range(first, last):
        if parts.share[part] < rival[parts.token[part]]:
            c = parts.share[part] / rival[parts.token[part]] * (1 + 1e-15)
            if _excess(parts, first, last, rival, c) <= (1 - c) * allowance:
                return True
    return False


@borrowing
@inline
def _excess(parts: Parts, first: int, last: int, rival: Floats, c: float) -> float:
    excess = 0.0
    for part in range(first, last):
        excess += max(parts.share[part] - c * rival[parts.token[part]], 0.0)
    return excess
