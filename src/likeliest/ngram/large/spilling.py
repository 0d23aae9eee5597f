"""Writes a text to disk as word ids. Only its vocabulary stays in memory."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np

from likeliest._arrays import Integers
from likeliest.ngram.counting import Corpus
from likeliest.ngram.large.columns import Column, written
from likeliest.ngram.large.workshop import Budget
from likeliest.ngram.lexicon import BREAK
from likeliest.ngram.text import pieces_of

WORD_BYTES = 200
"""What a word that has been read still needs, while the vocabulary is sorted and indexed."""

_BLOCK_BYTES = 2**20
_READING_BYTES = 12
_WINDOW = 2**12


class Spill:
    """Words are numbered as they first appear, since a model's ids are known only at the end."""

    def __init__(self, folder: str, budget: Budget) -> None:
        self.folder, self.budget = folder, budget
        self.numbers: dict[str, int] = {}
        self.frequencies = np.zeros(0, np.int64)
        self.parts: list[Column] = []

    def add(self, corpus: Corpus) -> None:
        """The pieces of the corpus are used up."""
        numbers = self.numbers
        ids = np.array([numbers.setdefault(word, len(numbers)) for word in corpus.words], np.int32)
        self.budget.require(WORD_BYTES * len(numbers), f"a vocabulary of {len(numbers):,} words or more")
        self.frequencies = np.pad(self.frequencies, (0, len(numbers) - len(self.frequencies)))
        self.frequencies[ids] += corpus.frequencies()
        pieces = [corpus.pieces.popleft().renumbered(ids) for _ in range(len(corpus.pieces))]
        # One file, since every step that counts is sent the names of them all.
        self.parts.append(written(self.folder, np.concatenate([ids[:0], *pieces])))


def small_blocks(blocks: Iterable[bytes], budget: Budget) -> Iterator[bytes]:
    """Padded text in blocks that can be read within the budget."""
    for block in blocks:
        for piece in pieces_of(block, _BLOCK_BYTES):
            if len(piece) > 4 * _BLOCK_BYTES:
                budget.require(_READING_BYTES * len(piece), f"a line of {len(piece):,} bytes")
            yield piece


def shards_of(tokens: Column, size: int) -> list[slice]:
    """Runs of whole sentences, of about this many tokens."""
    cuts = [0]
    while cuts[-1] < len(tokens):
        cuts.append(_sentence_end(tokens, min(cuts[-1] + size, len(tokens)) - 1))
    return [slice(*pair) for pair in pairwise(cuts)]


def _sentence_end(tokens: Column, place: int) -> int:
    ends: Integers
    while not len(ends := np.flatnonzero(tokens[place : place + _WINDOW] == BREAK)):
        place += _WINDOW
    return place + int(ends[0]) + 1
