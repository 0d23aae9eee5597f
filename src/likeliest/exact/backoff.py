"""The work of an n-gram model on a sentence: what it looked up for each word, and what that cost."""

import math
from typing import TYPE_CHECKING, Any, NamedTuple

from likeliest import limits
from likeliest.errors import InputError
from likeliest.exact.numbers import as_record

if TYPE_CHECKING:
    from likeliest.ngram import NgramModel


class Lookup(NamedTuple):
    """An n-gram and its log10 probability or, if it is missing, the log10 back-off weight that is paid."""

    ngram: list[Any]
    log10: float


class Word(NamedTuple):
    word: Any
    oov: bool
    missed: list[Lookup]
    matched: Lookup
    log10_probability: float


class Backoffs(NamedTuple):
    """The model holds logs as 32-bit floats, so there are no fractions to show."""

    order: int
    tokens: list[Word]

    @classmethod
    def of(cls, model: "NgramModel", sentence: Any, bos: bool = True, eos: bool = True) -> "Backoffs":
        from likeliest.ngram.text import Marks, stream_of

        sentence = (
            sentence if isinstance(sentence, str) or not hasattr(sentence, "__next__") else list(sentence)
        )
        scores = iter(found := model.token_scores(sentence, bos, eos))
        if len(found) > limits.EXPLAINED_WORDS:
            raise InputError(
                f"{len(found):,} words is over {limits.EXPLAINED_WORDS:,}", "explain one sentence"
            )
        text = model.reading.padded_batch([sentence])
        stream = stream_of(model.lexicon.encode(text), Marks.of(model.lexicon, bos, eos))[:-1].tolist()
        tokens = []
        for position, id in enumerate(stream):
            if id != model.lexicon.begin:
                score = next(scores)
                *missed, matched = _lookups(model, stream[max(position + 1 - model.order, 0) : position + 1])
                tokens.append(Word(score.word, score.oov, missed, matched, score.log10_probability))
        return cls(model.order, tokens)

    @property
    def log10_probability(self) -> float:
        return math.fsum(token.log10_probability for token in self.tokens)

    def to_dict(self) -> dict[str, Any]:
        return as_record(self._asdict() | {"log10_probability": self.log10_probability})


def _lookups(model: "NgramModel", ids: list[int]) -> list[Lookup]:
    """From the longest n-gram down to the first that the model has."""
    lookups: list[Lookup] = []
    tables = model.tables
    for first in range(len(ids)):
        ngram = [model.reading.token(model.lexicon.words[id]) for id in ids[first:]]
        if node := _node(model, ids[first:]):
            return [*lookups, Lookup(ngram, float(tables.log_probabilities[node]))]
        context = _node(model, ids[first:-1])
        lookups.append(Lookup(ngram, float(tables.backoffs[context]) if context else 0.0))
    raise AssertionError("every word is a unigram")


def _node(model: "NgramModel", ids: list[int]) -> int | None:
    trie, node = model.tables.trie, 0
    for id in ids:
        children = trie.children(slice(node, node + 1))
        node = children.start + int(trie.words[children].searchsorted(id))
        if node == children.stop or trie.words[node] != id:
            return None
    return node
