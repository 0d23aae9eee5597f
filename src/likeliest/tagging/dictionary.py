"""Builds the tag dictionary from counts.

A known word may take a tag that it was not seen with. Its counts are smoothed towards what the guesser
says of it, and towards the tags that words with its tags tend to gain:

    P(t | w) ~ count(w, t) + a guess(t | w) + b sum over u of P(u | w) gain(u, t)

where gain(u, t) is how often a word with tag u has tag t exactly once (the Good-Turing estimate). A tag
also gets a small share of the counts of its family, so that a name seen only as I-PER can be B-PER.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from likeliest._arrays import Floats, Integers, frozen, offsets_from
from likeliest._jit import kernel
from likeliest.tagging.choices import Dictionary, Pruning, keep_best
from likeliest.tagging.features import FIRST, LAST, WORD_COLUMNS, describe_all
from likeliest.tagging.forms import EXACT, FOLDED, character_table, text_and_forms
from likeliest.tagging.guesser import Guesser, Runs, guess, softmax, train_guesser
from likeliest.tagging.tables import ABSENT, make_table

_GUESS_COUNT = 0.4
_GAIN_COUNT = 0.5
_FAMILY_SHARE = 0.02
_SMALLEST = 1e-300
_WORDS_A_CALL = 4096


class _Evidence(NamedTuple):
    """For each word its tag counts, their total and its features; for each tag its gains and its family."""

    seen: Runs
    totals: Floats
    keys: Integers
    gains: Floats
    families: Integers


def build_dictionary(
    words: Sequence[str], tags: Integers, counts: Floats, families: Integers, pruning: Pruning
) -> Dictionary:
    """Word i was seen `counts[i]` times with tag `tags[i]`. The order of the three makes no difference."""
    text, forms = text_and_forms(words)
    forms, seen = _by_word(forms, tags, counts, pruning.tag_count)
    rows = _word_rows(forms, seen)
    keys = describe_all(character_table(), make_table(rows, WORD_COLUMNS), text, forms)
    totals = np.add.reduceat(seen.values, seen.offsets[:-1])
    shares = seen._replace(values=seen.values / np.repeat(totals, np.diff(seen.offsets)))
    guesser = train_guesser(keys, shares, pruning.tag_count)
    evidence = _Evidence(seen, totals, keys, _gains(seen, totals, pruning.tag_count), families)
    offsets, kept, scores = _smoothed(evidence, guesser, pruning)
    rows[:, FIRST], rows[:, LAST] = offsets[:-1], offsets[1:]
    known = make_table(rows, WORD_COLUMNS)
    return Dictionary(character_table(), known, frozen(kept), frozen(scores), guesser, pruning)


def _by_word(forms: Integers, tags: Integers, counts: Floats, tag_count: int) -> tuple[Integers, Runs]:
    """Each distinct word's form and tag counts, commonest tag first, in the order of the table of words."""
    _, firsts, words = np.unique(forms[:, EXACT], return_index=True, return_inverse=True)
    order = np.lexsort((-np.bincount(words, counts), forms[firsts, FOLDED]))
    pairs, pair_of = np.unique(np.argsort(order)[words] * tag_count + tags, return_inverse=True)
    (owners, tags), counts = np.divmod(pairs, tag_count), np.bincount(pair_of, counts).astype(np.float64)
    ranked = np.lexsort((-counts, owners))
    return forms[firsts[order]], Runs(offsets_from(np.bincount(owners)), tags[ranked], counts[ranked])


def _word_rows(forms: Integers, seen: Runs) -> Integers:
    first, last = seen.offsets[:-1], seen.offsets[1:]
    second = np.where(last - first > 1, seen.tags[np.minimum(first + 1, last - 1)], ABSENT)
    return np.column_stack([forms[:, FOLDED], first, last, forms[:, EXACT], seen.tags[first], second])


def _gains(seen: Runs, totals: Floats, tag_count: int) -> Floats:
    """gain(u, t), tags x tags, from the words that were seen more than once."""
    sizes = np.diff(seen.offsets)
    owners = np.repeat(np.arange(len(sizes)), sizes)
    repeated = totals[owners] >= 2
    gains = np.zeros((tag_count, tag_count))
    for entry in np.flatnonzero(repeated & (seen.values <= 1)).tolist():
        word = owners[entry]
        run = slice(seen.offsets[word], seen.offsets[word + 1])
        gains[seen.tags[run], seen.tags[entry]] += seen.values[run] / (totals[word] - seen.values[entry])
    np.fill_diagonal(gains, 0)
    words_with_tag = np.bincount(seen.tags, repeated * seen.values / totals[owners], tag_count)
    return gains / (1 + words_with_tag[:, None])


def _smoothed(evidence: _Evidence, guesser: Guesser, pruning: Pruning) -> Runs:
    words = len(evidence.totals)
    size = words * (pruning.width + 1)
    kept = Runs(np.zeros(words + 1, np.int64), np.empty(size, np.int16), np.empty(size, np.float32))
    for first in range(0, words, _WORDS_A_CALL):
        _smooth(evidence, guesser, pruning, first, min(first + _WORDS_A_CALL, words), kept)
    return Runs(kept.offsets, kept.tags[: kept.offsets[-1]].copy(), kept.values[: kept.offsets[-1]].copy())


@kernel
def _smooth(
    evidence: _Evidence, guesser: Guesser, pruning: Pruning, first: int, last: int, kept: Runs
) -> None:
    seen, totals, keys, gains, families = evidence
    mass = np.empty(pruning.tag_count, np.float64)
    for word in range(first, last):
        guess(guesser, keys[word], mass)
        softmax(mass)
        for tag in range(len(mass)):
            mass[tag] *= _GUESS_COUNT
        for i in range(seen.offsets[word], seen.offsets[word + 1]):
            own, count = seen.tags[i], seen.values[i]
            mass[own] += count
            for tag in range(len(mass)):
                mass[tag] += _GAIN_COUNT * count / totals[word] * gains[own, tag]
                mass[tag] += _FAMILY_SHARE * count * (tag != own and families[tag] == families[own])
        for tag in range(len(mass)):
            mass[tag] = np.log(max(mass[tag], _SMALLEST))
        kept.offsets[word + 1] = keep_best(mass, pruning, kept.tags, kept.values, kept.offsets[word])
