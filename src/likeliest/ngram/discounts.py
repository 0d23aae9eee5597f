"""The part in which smoothing methods differ (Chen and Goodman 1999).

Every method gives an n-gram of count c, in a context with T tokens of U types, the share

    (c - taken[c]) / (T + per_type * U + prior)

and what is left goes to the shorter context.
"""

from typing import NamedTuple

import numpy as np

from likeliest._arrays import Floats, Integers
from likeliest.ngram import methods
from likeliest.ngram.methods import Rule
from likeliest.ngram.weights import NEGLIGIBLE

FALLBACKS = {methods.MODIFIED_KNESER_NEY: (0.5, 1, 1.5), methods.KNESER_NEY: (0.5,)}


class Discount(NamedTuple):
    taken: Floats
    """By count, from 0. The last holds for all higher counts."""
    per_type: float = 0.0
    prior: float = 0.0


def taking(*amounts: float) -> Discount:
    return Discount(np.array([0, *amounts], np.float64))


def highest_count(rule: Rule) -> int:
    """The highest count whose frequency `discount_for` needs."""
    return int(rule.amount) + 1 if rule.method == methods.GOOD_TURING else 4


def discount_for(rule: Rule, frequencies: Integers, words: int, srilm: bool) -> Discount | None:
    """`frequencies[c]` n-grams have count c, and `words` can be predicted. None if the counts give none."""
    n = frequencies.astype(np.float64)
    match rule.method:
        case methods.MODIFIED_KNESER_NEY:
            return _modified_kneser_ney(n, srilm)
        case methods.KNESER_NEY:
            return taking(n[1] / (n[1] + 2 * n[2])) if n[1] and n[2] else None
        case methods.GOOD_TURING:
            return _good_turing(n, int(rule.amount), srilm)
        case methods.WITTEN_BELL:
            return taking(0)._replace(per_type=1.0)
        case methods.ADD:
            return taking(0)._replace(prior=float(rule.amount * words))
        case methods.ADD_BACKOFF:
            return taking(-rule.amount)._replace(prior=float(rule.amount * words))
        case _:
            return taking(rule.amount)


def _modified_kneser_ney(n: Floats, srilm: bool) -> Discount | None:
    if not n[1 : 5 if srilm else 4].all():
        return None
    y = n[1] / (n[1] + 2 * n[2])
    amounts = [count - (count + 1) * y * n[count + 1] / n[count] for count in (1, 2, 3)]
    return taking(*amounts) if min(amounts) > 0 or (srilm and min(amounts) == 0) else None


def _good_turing(n: Floats, highest: int, srilm: bool) -> Discount:
    """Katz's (1987) discounts. A count whose estimate makes no sense is left as it is."""
    highest = int(np.flatnonzero(n[1 : highest + 2]).max()) if n[1] else 0
    if not highest:
        return Discount(np.zeros(1))
    counts = np.arange(1, highest + 1)
    with np.errstate(divide="ignore", invalid="ignore"):
        common = (highest + 1) * n[highest + 1] / n[1]
        turing = (counts + 1) * n[counts + 1] / (counts * n[counts])
        ratios = (turing - common) / (1 - common)
    usable = np.isfinite(ratios) & (turing <= 1) & (ratios > NEGLIGIBLE)
    usable &= srilm or common < 1  # Or the counts would be raised.
    return taking(*(counts * (1 - np.where(usable, ratios, 1))), 0)
