"""The names of the smoothing methods, and what an estimate is asked to do. Nothing here imports NumPy."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

from likeliest import limits
from likeliest.errors import InputError, checked_count, quoted

MODIFIED_KNESER_NEY, KNESER_NEY = "modified-kneser-ney", "kneser-ney"
ABSOLUTE, WITTEN_BELL, GOOD_TURING = "absolute", "witten-bell", "good-turing"
ADD, ADD_BACKOFF, MAXIMUM_LIKELIHOOD = "add", "add-backoff", "mle"

EITHER_FORM = (MODIFIED_KNESER_NEY, KNESER_NEY, ABSOLUTE, WITTEN_BELL)
METHODS = (*EITHER_FORM, GOOD_TURING, ADD, ADD_BACKOFF, MAXIMUM_LIKELIHOOD)

ONLY_BACKED_OFF = (GOOD_TURING, ADD_BACKOFF)
_AMOUNTS = {ABSOLUTE: 0.75, GOOD_TURING: 7, ADD: 1, ADD_BACKOFF: 1}


class Rule(NamedTuple):
    """How one order is smoothed."""

    method: str
    interpolate: bool
    least_count: int = 1
    """Rarer n-grams are left out."""
    amount: float = 0
    """The absolute discount, the delta to add, or the highest count that Good-Turing discounts."""


class Recipe(NamedTuple):
    rules: tuple[Rule, ...]
    """One for each order, from 1."""
    srilm: bool = False
    """Follow SRILM: cutoffs test Kneser-Ney's modified counts, the mass of what they cut is not
    interpolated, and discounts that cannot be estimated are an error."""
    non_events: tuple[str, ...] = ()
    """Words that, like <s>, are never predicted. If the unknown word is one, the vocabulary is closed."""


def recipe_for(
    order: int, smoothing: str, interpolate: bool | None, amount: float | None, prune: Iterable[int] | int
) -> Recipe:
    """From the arguments of `NgramModel.train`."""
    if smoothing not in METHODS:
        raise InputError(f"there is no smoothing method {quoted(smoothing)}", f"try {', '.join(METHODS)}")
    usual = smoothing not in ONLY_BACKED_OFF
    if interpolate is not None and interpolate != usual and smoothing not in EITHER_FORM:
        form = "interpolated" if interpolate else "backed-off"
        raise InputError(f"{smoothing} has no {form} form", f"only {', '.join(EITHER_FORM)} have both")
    form_asked, amount = usual if interpolate is None else bool(interpolate), _amount(smoothing, amount)
    return Recipe(tuple(Rule(smoothing, form_asked, most + 1, amount) for most in _thresholds(prune, order)))


def _amount(method: str, given: Any) -> float:
    if given is None:
        return _AMOUNTS.get(method, 0)
    if method not in _AMOUNTS:
        raise InputError(f"{method} takes no amount", f"only {', '.join(_AMOUNTS)} do")
    if method == GOOD_TURING:
        whole = int(given) if isinstance(given, float) and given.is_integer() else given
        return checked_count(whole, "the amount of good-turing", 1, limits.GOOD_TURING_COUNT)
    most = 1 if method == ABSOLUTE else limits.NGRAM_COUNT
    if not (isinstance(given, int | float) and 0 < given <= most and math.isfinite(given)):
        raise InputError(f"the amount of {method} is {quoted(given)}", f"give one above 0, up to {most:g}")
    return given


def _thresholds(prune: Iterable[int] | int, order: int) -> list[int]:
    listed = prune if isinstance(prune, Iterable) else [0, prune][: whole_order(order)]
    given = [checked_count(count, "a count to prune", 0, limits.NGRAM_COUNT) for count in listed] or [0]
    if len(given) > whole_order(order):
        raise InputError(f"there are {len(given)} counts to prune for {order} orders", "give one an order")
    if given != sorted(given):
        raise InputError("the counts to prune fall as the order rises", "a context must outlast its n-grams")
    return given + given[-1:] * (order - len(given))


def whole_order(order: Any) -> int:
    return checked_count(order, "the order", 1, limits.NGRAM_ORDER)
