"""From a user's text and options to counts."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, TypeAlias

import numpy as np

from likeliest import limits
from likeliest._arrays import Integers
from likeliest.corpus.text import split_tokens
from likeliest.errors import InputError, LikeliestWarning, checked_count
from likeliest.ngram.counting import Counted, commonest, count_corpus, read_corpus
from likeliest.ngram.lexicon import BEGIN, END, UNKNOWN, Lexicon
from likeliest.ngram.reading import Reading, Token
from likeliest.ngram.text import Marks, Text, batches, padded_blocks, paths_of, place_of, size_of
from likeliest.vocabulary import as_sequence

_SUSPICIOUS_OOV_RATE = 0.9

Limit: TypeAlias = int | Sequence[Token] | None
"""A vocabulary: the number of commonest words to keep, or the words themselves, or None for all."""


def limit_of(vocabulary: Iterable[Token] | None, size: int | None) -> Limit:
    if vocabulary is not None and size is not None:
        raise InputError("there is both a vocabulary and a size for it", "give one of them")
    if size is not None:
        return checked_count(size, "the vocabulary's size", 1, limits.NGRAM_WORDS)
    return None if vocabulary is None else as_sequence(vocabulary, "words", ordered=False)


def count_text(text: Text, order: int, reading: Reading, encoding: str) -> tuple[Counted, Reading]:
    """The counts, and the reading, which now says whether the tokens were integers."""
    text, reading = peeked(text, reading)
    corpus = read_corpus(padded_blocks(text, reading, encoding), size_of(text))
    lexicon = Lexicon.of(corpus.words)
    marks = Marks.of(lexicon, keep_blank=False)
    return count_corpus(corpus, lexicon, lexicon.ids(corpus.words), marks, order), reading


def peeked(text: Text, reading: Reading) -> tuple[Text, Reading]:
    """The text again, and the reading, which now says whether the tokens are integers."""
    if paths_of(text) is not None:
        return text, reading
    sentences, integers = _peeked(text)
    return sentences, reading._replace(integers=integers)


def lexicon_for(
    words: list[str], counts: Callable[[], Integers], reading: Reading, vocabulary: Limit, least_count: int
) -> Lexicon:
    """Of the words that a model keeps. They are counted only if some are to go."""
    if vocabulary is not None or least_count > 1:
        words = chosen_words(words, counts(), reading, vocabulary, least_count)
    return Lexicon.of(words)


def chosen_words(
    words: list[str], counts: Integers, reading: Reading, vocabulary: Limit, least_count: int
) -> list[str]:
    if vocabulary is None or isinstance(vocabulary, int):
        return commonest(words, counts, vocabulary, least_count)
    chosen = split_tokens(reading.joined(vocabulary))
    kept = np.fromiter(map({*chosen, UNKNOWN}.__contains__, words), bool, len(words))
    text = np.fromiter((word not in (BEGIN, END) for word in words), bool, len(words))
    if (unknown := int(counts[text & ~kept].sum())) > _SUSPICIOUS_OOV_RATE * (
        total := int(counts[text].sum())
    ):
        cure = "has it the text's language, case and tokenisation?"
        warnings.warn(f"the vocabulary lacks {unknown:,} of {total:,} words; {cure}", LikeliestWarning, 5)
    return chosen


def require_sentences(counted: Counted, text: Text | None = None) -> None:
    if not counted.counts[counted.trie.level(1)].any():
        raise no_text(text)


def no_text(text: Text | None) -> InputError:
    return InputError("there is no text to train on", "give at least one sentence", place_of(text))


def _peeked(sentences: Any) -> tuple[Iterator[Any], bool]:
    """The sentences again, and whether their first token is an integer."""
    rest = chain.from_iterable(batches(sentences))
    for sentence in rest:
        if not hasattr(sentence, "__len__") or not isinstance(sentence, Iterable):
            return chain([sentence], rest), False
        for token in islice(sentence, 1):
            return chain([sentence], rest), isinstance(token, int | np.integer)
    return rest, False
