"""A model as an automaton: a state and a word give a score and the next state.

From a kernel, with these taken from an `NgramModel` in Python:

    model.tables            the first argument of `step`: a named tuple of read-only arrays
    model.begin_state       the state after <s>; state 0 is the empty history
    model.lexicon.end       the id of </s>
    word_ids(model, words)  the int32 id of each word, or that of <unk> (`model.lexicon.unknown`)

    log10_probability, state = step(tables, state, word_id)

A state is an integer below `model.state_count`. It is minimal: it stands for the longest end of the history
that the model extends or gives a weight, so histories that differ only before that share a state. This holds
for pruned and foreign models too. A score may be -inf. `step` does not check its arguments.
"""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from likeliest._arrays import Integers
from likeliest._jit import borrowing, holding, inline, kernel
from likeliest.ngram.binding import recall
from likeliest.ngram.reading import Token
from likeliest.ngram.tables import Tables
from likeliest.ngram.trie import ROOT, child_of
from likeliest.vocabulary import as_sequence

if TYPE_CHECKING:
    from likeliest.ngram.model import NgramModel


def word_ids(model: "NgramModel", words: Iterable[Token]) -> Integers:
    tokens = [model.lexicon.unknown_word if word == "" else word for word in as_sequence(words, "words")]
    return model.lexicon.ids([model.reading.joined(tokens)])


@borrowing
@inline
def _matters(tables: Tables, node: int) -> bool:
    first_child = tables.trie.first_child
    if node >= len(tables.backoffs):
        return False
    return bool(first_child[node] < first_child[node + 1] or tables.backoffs[node] != 0)


@borrowing
@kernel
def step(tables: Tables, state: int, word: int) -> tuple[float, int]:
    """log10 p(word | state) as a float64, and the next state as an int64."""
    score, context, node = 0.0, np.int64(state), np.int64(word + 1)
    while context != ROOT:
        child = child_of(tables.trie, context, word)  # type: ignore[arg-type]
        if child != ROOT:
            node = np.int64(child)
            break
        score += tables.backoffs[context]
        context = np.int64(tables.suffixes[context])
    score += tables.log_probabilities[node]
    while node != ROOT and not _matters(tables, node):  # type: ignore[arg-type]
        node = np.int64(tables.suffixes[node])
    return score, node  # type: ignore[return-value]


@holding
@borrowing
@kernel
def bound_step(address: int, kind: type[Tables], state: int, word: int) -> tuple[float, int]:
    """`step` for calls from Python."""
    return step(recall(address, kind), state, word)
