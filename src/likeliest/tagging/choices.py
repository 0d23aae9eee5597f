"""The tags that each word may take: from the dictionary if the word is known, else from the guesser."""

from typing import NamedTuple

import numpy as np

from likeliest._arrays import Floats, Integers
from likeliest._jit import inline, kernel
from likeliest.tagging.features import FIRST, LAST, TEMPLATES, describe, find_word
from likeliest.tagging.forms import EXACT, FOLDED
from likeliest.tagging.guesser import Guesser, Runs, guess, largest
from likeliest.tagging.tables import ABSENT


class Pruning(NamedTuple):
    """A word keeps its `width` best tags within `beam` nats of the best, and the tag `anchor` if any."""

    tag_count: int
    width: int
    beam: float
    anchor: int


class Dictionary(NamedTuple):
    """`known` is the table of words, which gives each one's run in `tags` and `scores`."""

    characters: Integers
    known: Integers
    tags: Integers
    scores: Floats
    guesser: Guesser
    pruning: Pruning


@inline
def room_for(words: int, pruning: Pruning) -> Runs:
    size = words * (pruning.width + 1)
    return Runs(np.empty(words + 1, np.int64), np.empty(size, np.int16), np.empty(size, np.float32))


@kernel
def keep_best(scores: Floats, pruning: Pruning, tags: Integers, kept: Floats, start: int) -> int:
    """Write the tags that survive from `start` on, best first, and return where they end.

    Their scores are written less the best one. Of equal scores, the tag with the lower id comes first.
    """
    best, end = largest(scores), start
    floor = best - pruning.beam
    for tag in range(len(scores)):
        if scores[tag] >= floor:
            place = end
            while place > start and kept[place - 1] < np.float32(scores[tag] - best):
                tags[place], kept[place] = tags[place - 1], kept[place - 1]
                place -= 1
            tags[place], kept[place] = tag, scores[tag] - best
            end = min(end + 1, start + pruning.width)
    anchored = pruning.anchor == ABSENT
    for i in range(start, end):
        anchored |= tags[i] == pruning.anchor
    if not anchored:
        tags[end], kept[end] = pruning.anchor, scores[pruning.anchor] - best
    return end + (not anchored)


@kernel
def look_up(dictionary: Dictionary, text: Integers, forms: Integers) -> Runs:
    """A row for each word: its tags, with log P(tag | word) less that of the best tag."""
    characters, known, known_tags, known_scores, guesser, pruning = dictionary
    offsets, tags, values = room_for(len(forms), pruning)
    keys, scores = np.empty(TEMPLATES, np.int64), np.empty(pruning.tag_count, np.float64)
    offsets[0] = end = 0
    for word in range(len(forms)):
        slot = find_word(known, forms[word, FOLDED], forms[word, EXACT])
        if slot == ABSENT:
            describe(characters, known, text, forms[word], keys)
            guess(guesser, keys, scores)
            end = keep_best(scores, pruning, tags, values, offsets[word])
        else:
            for i in range(known[slot, FIRST], known[slot, LAST]):
                tags[end], values[end] = known_tags[i], known_scores[i]
                end += 1
        offsets[word + 1] = end
    return Runs(offsets, tags, values)


@kernel
def rank_shares(weights: Runs) -> Runs:
    """Make each row sum to 1, and put it in falling order. Equal values keep their order."""
    offsets, tags, values = weights
    for row in range(len(offsets) - 1):
        start, end, total = offsets[row], offsets[row + 1], 0.0
        for i in range(start, end):
            total += values[i]
        for i in range(start, end):
            tag, share, place = tags[i], values[i] / total, i
            while place > start and values[place - 1] < share:
                tags[place], values[place] = tags[place - 1], values[place - 1]
                place -= 1
            tags[place], values[place] = tag, share
    return weights


@kernel
def are_known(known: Integers, forms: Integers, answers: Integers) -> None:
    for word in range(len(forms)):
        answers[word] = find_word(known, forms[word, FOLDED], forms[word, EXACT]) != ABSENT
