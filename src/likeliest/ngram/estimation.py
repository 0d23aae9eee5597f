"""From counts to a back-off model, an order at a time from the unigrams up. One estimator for all methods."""

import warnings
from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

import numpy as np

from likeliest import _memory, _progress
from likeliest._arrays import Array, Floats, Integers
from likeliest._jit import borrowing, inline, kernel
from likeliest._parallel import parallel_map
from likeliest.errors import InputError, LikeliestWarning
from likeliest.ngram import methods
from likeliest.ngram.counting import Counted
from likeliest.ngram.discounts import FALLBACKS, Discount, discount_for, highest_count, taking
from likeliest.ngram.intrinsics import AHEAD, prefetch
from likeliest.ngram.lexicon import BEGIN, BREAK, Lexicon
from likeliest.ngram.methods import Recipe, Rule
from likeliest.ngram.selection import protect_contexts, selected
from likeliest.ngram.tables import ABSENT, Run, Tables, blank_tables, over_order, powers, suffix_links
from likeliest.ngram.trie import ROOT
from likeliest.ngram.weights import NEGLIGIBLE, fill_missing, set_weights, share_spare_mass

_NODE_BYTES = 20


class DiscountError(InputError):
    """The counts of one order are too few for its method, and the recipe allows no fallback."""

    def __init__(self, order: int, frequencies: Integers) -> None:
        super().__init__(f"the discounts of order {order} cannot be estimated", "try Witten-Bell smoothing")
        self.order, self.frequencies = order, frequencies


class _Form(NamedTuple):
    interpolate: bool
    exact: bool
    """All that is left over is interpolated, so it is the back-off weight too."""
    reserve: bool
    """A context that would leave nothing for unseen words is counted as if it had more tokens."""
    words: int


class Predicted(NamedTuple):
    """What the estimator needs to know of a vocabulary."""

    size: int
    barred: tuple[int, ...]
    """The words that are never predicted."""
    end: int
    unknown: int

    @staticmethod
    def of(lexicon: Lexicon, non_events: Iterable[str]) -> "Predicted":
        barred = set(lexicon.ids([BEGIN, *non_events], BREAK).tolist()) - {BREAK}
        return Predicted(len(lexicon), tuple(barred), lexicon.end, lexicon.unknown)

    @property
    def words(self) -> int:
        return self.size - len(self.barred)

    def events(self) -> Array:
        events = np.ones(self.size, bool)
        events[list(self.barred)] = False
        return events


class Tallied(NamedTuple):
    number: int
    rule: Rule
    counts: Integers
    discount: Discount


def estimate(counted: Counted, recipe: Recipe) -> Tables:
    """The counts must have the recipe's order."""
    _memory.require(_NODE_BYTES * counted.trie.size)
    predicted = Predicted.of(counted.lexicon, recipe.non_events)
    tables = blank_tables(counted.trie, suffix_links(counted.trie))
    estimator = Estimator(counted.counts, predicted, recipe, tables)
    with _progress.task("Smoothing", counted.trie.size) as advance:
        orders = _tallied(counted, estimator)
        while orders:
            order = orders.pop(0)
            over_order(estimator.tables, order.number, partial(estimator.estimate_run, order))
            advance(len(order.counts))
    return estimator.finished()


def events_of(lexicon: Lexicon, non_events: Iterable[str]) -> Array:
    """For each word, whether it can be predicted."""
    return Predicted.of(lexicon, non_events).events()


def keeps_counts(recipe: Recipe, order: int) -> bool:
    """Whether an order's method takes its counts as they are."""
    return order == len(recipe.rules) or recipe.rules[order - 1].method not in (*FALLBACKS, methods.ADD)


def modified_counts(counted: Counted, suffixes: Integers, recipe: Recipe, order: int) -> Integers:
    """A copy of one order's counts as its method sees them.

    Below the top order, Kneser-Ney counts the distinct words before an n-gram, and add-delta counts nothing.
    An n-gram that opens a sentence cannot be longer, so it keeps its count.
    """
    trie, method = counted.trie, recipe.rules[order - 1].method
    raw, start = counted.counts[trie.level(order)], trie.starts[order]
    if order == trie.order or keeps_counts(recipe, order):
        return raw.copy()
    counts = np.zeros(len(raw), raw.dtype)
    if method != methods.ADD:
        longer = trie.level(order + 1)
        _count_contexts(suffixes[longer], counted.counts[longer], start, counts)
    for word in np.flatnonzero(~events_of(counted.lexicon, recipe.non_events)).tolist():
        nodes = slice(word + 1, word + 2)
        for _ in range(order - 1):
            nodes = trie.children(nodes)
        counts[nodes.start - start : nodes.stop - start] = counted.counts[nodes]
    return counts


def tally(words: Integers, events: Array, counts: Integers, rule: Rule) -> Integers:
    """How many n-grams have each count, after clearing those whose last word is never predicted."""
    frequencies = np.zeros(highest_count(rule) + 2, np.int64)
    _tally_events(words, events, counts, frequencies)
    return frequencies


def discounts_of(recipe: Recipe, tallies: Iterable[Integers], words: int) -> list[Discount]:
    """From the `tally` of each order."""
    discounts, failed = [], []
    for number, (rule, frequencies) in enumerate(zip(recipe.rules, tallies, strict=True), 1):
        if (discount := discount_for(rule, frequencies, words, recipe.srilm)) is None:
            if recipe.srilm:
                raise DiscountError(number, frequencies)
            discount = taking(*FALLBACKS[rule.method])
            failed.append(number)
        discounts.append(discount)
    if failed:
        _warn_of_fallback(failed, recipe.rules[failed[0] - 1].method)
    return discounts


def _tallied(counted: Counted, estimator: "Estimator") -> list[Tallied]:
    trie, recipe, numbers = counted.trie, estimator.recipe, range(1, len(estimator.recipe.rules) + 1)

    def tally_order(order: int) -> tuple[Integers, Integers]:
        counts = modified_counts(counted, estimator.tables.suffixes, recipe, order)
        return counts, tally(trie.words[trie.level(order)], estimator.events, counts, recipe.rules[order - 1])

    counts, tallies = zip(*parallel_map(tally_order, numbers), strict=True)
    return list(map(Tallied, numbers, recipe.rules, counts, discounts_of(recipe, tallies, estimator.words)))


class Estimator:
    """Fills in tables, which may be a whole model's or only one partition's. `counts` are the raw ones."""

    def __init__(self, counts: Integers, predicted: Predicted, recipe: Recipe, tables: Tables) -> None:
        self.counts, self.predicted, self.recipe, self.tables = counts, predicted, recipe, tables
        self.events, self.words = predicted.events(), predicted.words
        self.closed = not self.events[predicted.unknown]
        self.kept = np.ones(tables.trie.size, bool)
        # In a closed vocabulary, no n-gram that holds the unknown word is estimated.
        self.known = np.ones(tables.trie.size if self.closed else 0, bool)

    def estimate_run(self, order: Tallied, run: Run) -> None:
        tables, form = self.tables, self._form(order)
        start = tables.trie.starts[order.number]
        counts = order.counts[run.nodes.start - start : run.nodes.stop - start]
        if order.number == 1:
            run = run._replace(lower=np.where(self.events, -np.log10(self.words), -np.inf))
        kept = self._kept(order, run, counts, form)
        bounds = tables.trie.first_child[run.contexts.start : run.contexts.stop + 1]
        shares = powers(run.lower) if form.interpolate else np.zeros(len(counts))
        left = np.empty(len(bounds) - 1)
        _discount(bounds, counts, kept, order.discount, form, shares, left)
        tables.log_probabilities[run.nodes], tables.backoffs[run.contexts] = np.log10(shares), np.log10(left)
        if not form.exact and order.number == 1:
            share_spare_mass(tables, self.events, self.recipe.srilm)
        elif not form.exact:
            set_weights(tables, run, self.recipe.srilm)
        fill_missing(tables, run)

    def _form(self, order: Tallied) -> _Form:
        rule, discount, srilm = order.rule, order.discount, self.recipe.srilm
        exact = rule.interpolate and not srilm
        # SRILM reserves nothing where discounting is switched off altogether.
        off = rule.method in (methods.ABSOLUTE, methods.ADD_BACKOFF) and rule.amount == 0
        off |= len(discount.taken) == 1 and rule.least_count <= 1
        return _Form(rule.interpolate, exact, not exact and not (srilm and off), self.words)

    def _kept(self, order: Tallied, run: Run, counts: Integers, form: _Form) -> Array:
        """Mark the n-grams that get a probability of their own."""
        trie, predicted, kept = self.tables.trie, self.predicted, self.kept[run.nodes]
        # An n-gram whose whole count is taken would get less than the unseen ones, so it backs off too.
        taken = 0 if form.exact else order.discount.taken.take(counts, mode="clip").clip(0)
        np.greater(counts, taken, out=kept)
        if order.rule.least_count > 1:
            tested = counts if self.recipe.srilm else self.counts[run.nodes]
            kept &= tested >= order.rule.least_count
        if order.number > 1:
            kept &= (trie.words[run.contexts] != predicted.end).take(run.parents)
        if self.closed:
            known = self.known[run.contexts].take(run.parents) & (trie.words[run.nodes] != predicted.unknown)
            self.known[run.nodes] = known
            kept &= known
        return kept

    def finished(self) -> Tables:
        tables, trie = self.tables, self.tables.trie
        tables.backoffs[ROOT] = 0
        if self.closed:
            tables.log_probabilities[self.predicted.unknown + 1] = ABSENT
        self.kept[trie.level(1)] = True
        if self.kept.all():
            return tables
        protect_contexts(tables, self.kept)
        return selected(tables, self.kept)


def _warn_of_fallback(orders: list[int], method: str) -> None:
    where = f"order{'s' * (len(orders) > 1)} {', '.join(map(str, orders))}"
    amounts = ", ".join(map(str, FALLBACKS[method]))
    message = f"the counts give no Kneser-Ney discounts at {where}; using the fallback discounts {amounts}"
    warnings.warn(message, LikeliestWarning, stacklevel=6)


@borrowing
@kernel
def _count_contexts(suffixes: Integers, longer_counts: Integers, start: int, counts: Integers) -> None:
    for i in range(len(suffixes)):
        prefetch(counts, suffixes[min(i + AHEAD, len(suffixes) - 1)] - start)
        if suffixes[i] >= start and longer_counts[i] > 0:
            counts[suffixes[i] - start] += 1


@borrowing
@kernel
def _tally_events(words: Integers, events: Array, counts: Integers, frequencies: Integers) -> None:
    for i in range(len(counts)):
        counts[i] *= events[words[i]]
        frequencies[min(counts[i], len(frequencies) - 1)] += 1


@borrowing
@inline
def _taken(discount: Discount, count: int) -> float:
    return min(discount.taken[min(count, len(discount.taken) - 1)], count)


@borrowing
@kernel
def _discount(
    bounds: Integers,
    counts: Integers,
    kept: Array,
    discount: Discount,
    form: _Form,
    shares: Floats,
    left: Floats,
) -> None:
    """Replace the lower order's `shares` by this order's (NaN if not kept), and note what is left over."""
    for context in range(len(left)):
        first, last = np.int64(bounds[context] - bounds[0]), np.int64(bounds[context + 1] - bounds[0])
        tokens, types, taken, own, lower = 0.0, 0, 0.0, 0.0, 0.0
        for i in range(first, last):
            tokens += counts[i]
            types += counts[i] > 0
            taken += _taken(discount, counts[i])
            if kept[i]:
                own, lower = own + counts[i] - _taken(discount, counts[i]), lower + shares[i]
        added = discount.per_type * types + discount.prior
        total = tokens + added if tokens else 1.0
        weight = (total - own if form.exact else (taken + added) * form.interpolate) / total
        if form.reserve and types < form.words and own / total + weight * lower > 1 - NEGLIGIBLE:
            weight = 0.0
            total += max(np.ceil(own / (1 - NEGLIGIBLE) - total), 0)
        left[context] = max(total - own, 0) / total
        for i in range(first, last):
            share = (counts[i] - _taken(discount, counts[i])) / total + weight * shares[i]
            shares[i] = share if kept[i] else np.nan
