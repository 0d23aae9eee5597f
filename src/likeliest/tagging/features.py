"""What the guesser sees of a word: its affixes, its shape, and the tags of known words that resemble it."""

import numpy as np

from likeliest._arrays import Integers
from likeliest._jit import inline, kernel
from likeliest.tagging.forms import CASE, END, EXACT, FOLDED, SEED, START, class_of, lower
from likeliest.tagging.tables import ABSENT, KEY, find, mix

# The table of known words is keyed by spelling in lower case, so a word's casings are neighbours, the
# commonest first. A row goes on with the word's run of tags, its exact key and its two commonest tags.
FIRST, LAST, SPELLING, USUAL_TAG, SECOND_TAG = range(1, 6)
WORD_COLUMNS = 6

_SUFFIXES, _CASED_SUFFIXES, _PREFIXES, _STEMS = 6, 3, 4, 3
_SHAPE_RUNS, _LONGEST, _SHORTEST_STEM = 6, 12, 2

# Each template has its own place in a word's list of features, which starts with the bias.
_SHAPE, _LENGTH, _CASING, _CASING_SECOND, _SUFFIX = range(1, 6)
_CASED_SUFFIX = _SUFFIX + _SUFFIXES
_PREFIX = _CASED_SUFFIX + _CASED_SUFFIXES
_STEM = _PREFIX + _PREFIXES
TEMPLATES = _STEM + _STEMS


@inline
def find_word(known: Integers, folded: int, exact: int) -> int:
    """The slot of the word with exactly this spelling, or `ABSENT`."""
    slot = find(known, folded)
    while slot != ABSENT and known[slot, SPELLING] != exact:
        slot = slot + 1 if known[slot + 1, KEY] == folded else ABSENT
    return slot


@inline
def _other_casing(known: Integers, folded: int, exact: int) -> int:
    """Never the word itself, so that a training word looks as it would if it were new."""
    slot = find(known, folded)
    if slot != ABSENT and known[slot, SPELLING] == exact:
        return slot + 1 if known[slot + 1, KEY] == folded else ABSENT
    return slot


@inline
def _shape(characters: Integers, text: Integers, start: int, end: int) -> int:
    """The key of the first runs of one class: `Aa-0` for "Covid-19"."""
    key, previous, runs = SEED, ABSENT, 0
    for i in range(start, end):
        kind = class_of(characters, text[i])
        if kind != previous and runs < _SHAPE_RUNS:
            key, previous, runs = mix(key, kind), kind, runs + 1
    return key


@kernel
def describe(characters: Integers, known: Integers, text: Integers, form: Integers, keys: Integers) -> None:
    """Fill `keys` with the key of each template's feature, or `ABSENT`."""
    start, end = form[START], form[END]
    for template in range(TEMPLATES):
        keys[template] = ABSENT
    keys[0], keys[_SHAPE], keys[_LENGTH] = 0, _shape(characters, text, start, end), min(end - start, _LONGEST)

    keys[_CASING] = form[CASE]
    other = _other_casing(known, form[FOLDED], form[EXACT])
    if other != ABSENT:
        keys[_CASING] = mix(form[CASE], known[other, USUAL_TAG])
        keys[_CASING_SECOND] = mix(form[CASE], known[other, SECOND_TAG])

    suffix = SEED
    for i in range(min(end - start, _SUFFIXES)):
        keys[_SUFFIX + i] = suffix = mix(suffix, lower(characters, text[end - 1 - i]))
        if i < _CASED_SUFFIXES:
            keys[_CASED_SUFFIX + i] = mix(suffix, form[CASE])

    prefix = SEED
    for i in range(end - start):
        prefix, rest = mix(prefix, lower(characters, text[start + i])), end - start - i - 1
        if i < _PREFIXES:
            keys[_PREFIX + i] = prefix
        stem = find(known, prefix) if 0 < rest <= _STEMS and i + 1 >= _SHORTEST_STEM else ABSENT
        if stem != ABSENT:
            keys[_STEM + rest - 1] = mix(keys[_SUFFIX + rest - 1], known[stem, USUAL_TAG])

    for template in range(TEMPLATES):
        if keys[template] != ABSENT:
            keys[template] = mix(mix(SEED, template), keys[template])


def describe_all(characters: Integers, known: Integers, text: Integers, forms: Integers) -> Integers:
    """The features' keys, words x templates."""
    keys = np.empty((len(forms), TEMPLATES), np.int64)
    for form, row in zip(forms, keys, strict=True):
        describe(characters, known, text, form, row)
    return keys
