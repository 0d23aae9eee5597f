"""What a model and a mixture of models both offer: scores of sentences, tokens and whole texts."""

import math
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import Any, NamedTuple, TypeVar

import numpy as np

from likeliest import _cluster, _progress
from likeliest._arrays import Floats, Integers
from likeliest._parallel import parallel_map
from likeliest.corpus.text import split_tokens
from likeliest.errors import InputError, LikeliestWarning
from likeliest.ngram.lexicon import BEGIN, BREAK, END, PADDING, Lexicon
from likeliest.ngram.scoring import Scores, SentenceScores, by_sentence
from likeliest.ngram.text import (
    Marks,
    Reading,
    Sentence,
    Text,
    Token,
    batches,
    padded_blocks,
    pieces_of,
    size_of,
    stream_of,
)

Result = TypeVar("Result")

_PIECE_BYTES = 2**17
_BLOCKS_A_TASK = 8
_SUSPICIOUS_OOV_RATE = 0.75


class TokenScore(NamedTuple):
    word: Token
    log10_probability: float
    order: int
    """The length of the longest n-gram of the model that ends here."""
    oov: bool


class Perplexity(NamedTuple):
    """Both perplexities count </s> as a token. `words` leaves it out, and includes the OOVs."""

    perplexity: float
    perplexity_without_oovs: float
    log10_probability: float
    oovs: int
    words: int
    sentences: int


class Scorer(ABC):
    """A sentence is a string or a list of tokens. <s> and </s> are added where they are missing."""

    lexicon: Lexicon
    reading: Reading

    @abstractmethod
    def score_stream(self, stream: Integers) -> Scores:
        """The scores of word ids, in which a `BREAK` ends each sentence."""

    def score(self, sentence: Sentence, bos: bool = True, eos: bool = True) -> float:
        """log10 of the probability of a sentence, or of a fragment without <s> (`bos`) or </s> (`eos`)."""
        return float(self.score_many([sentence], bos, eos)[0])

    def score_many(
        self, sentences: Iterable[Sentence], bos: bool = True, eos: bool = True, *, client: Any = None
    ) -> Floats:
        """`score` for each sentence, on all cores, or on the workers of a Dask `client`."""
        return self.sentence_scores(sentences, bos, eos, client=client).log10_probabilities

    def sentence_scores(
        self, sentences: Iterable[Sentence], bos: bool = True, eos: bool = True, *, client: Any = None
    ) -> SentenceScores:
        """Like `score_many`, with each sentence's number of tokens and OOVs, and its perplexity."""
        blocks, marks = map(self.reading.padded_batch, batches(sentences)), self.marks(bos, eos)
        if client is None:
            return self.score_blocks(blocks, marks)
        return self._joined(list(self._on_cluster(client, Scorer._totals, blocks, marks)), marks)

    def score_blocks(self, blocks: Iterable[bytes], marks: Marks) -> SentenceScores:
        """The same for padded text."""
        return self._joined(list(over_pieces(lambda text: self._totals(text, marks), blocks)), marks)

    def _joined(self, parts: list[SentenceScores], marks: Marks) -> SentenceScores:
        parts = parts or [self._totals(PADDING, marks)]
        return parts[0] if len(parts) == 1 else SentenceScores(*map(np.concatenate, zip(*parts, strict=True)))

    def _on_cluster(
        self, client: Any, method: Callable[..., Result], blocks: Iterable[bytes], marks: Marks
    ) -> Iterator[Result]:
        """A method's result for each of the pieces that `over_pieces` makes."""
        runs = _cluster.runs_of(blocks, _BLOCKS_A_TASK)
        return chain.from_iterable(_cluster.spread(client, self, _each_piece, runs, method, marks))

    def token_scores(self, sentence: Sentence, bos: bool = True, eos: bool = True) -> list[TokenScore]:
        """The score of each token, </s> included."""
        text = self.reading.padded_batch([sentence])
        stream = stream_of(self.lexicon.encode(text), self.marks(bos, eos))
        scored = np.flatnonzero((stream != BREAK) & (stream != self.lexicon.begin))
        words = [word for word in [*split_tokens(text.decode()), END] if word != BEGIN][: len(scored)]
        columns = [*self.score_stream(stream), stream == self.lexicon.unknown]
        return list(map(TokenScore, map(self.reading.token, words), *(c[scored].tolist() for c in columns)))

    def perplexity(self, text: Text, encoding: str = "utf-8", *, client: Any = None) -> Perplexity:
        """Over a file or any iterable of sentences, in bounded memory. Blank lines are skipped."""
        return self.blocks_perplexity(padded_blocks(text, self.reading, encoding), size_of(text), client)

    def blocks_perplexity(
        self, blocks: Iterable[bytes], size: int | None = None, client: Any = None
    ) -> Perplexity:
        """The same for padded text of about this size."""
        marks, sums = self.marks()._replace(keep_blank=False), np.zeros(5)
        if client is None:
            parts = over_pieces(lambda piece: self._sums(piece, marks), blocks)
        else:
            parts = self._on_cluster(client, Scorer._sums, blocks, marks)
        with _progress.task("Scoring", size) as advance:
            for done, part in parts:
                sums += part
                advance(done)
        total, known, tokens, oovs, sentences = sums.tolist()
        if not sentences:
            raise InputError("there is no text to score", "give at least one sentence")
        warn_of_oovs(int(oovs), int(tokens - sentences))
        both = perplexity_of(total, tokens), perplexity_of(known, tokens - oovs)
        return Perplexity(*both, total, int(oovs), int(tokens - sentences), int(sentences))

    def marks(self, bos: bool = True, eos: bool = True) -> Marks:
        return Marks(self.lexicon.begin if bos else BREAK, self.lexicon.end if eos else BREAK, True)

    def _totals(self, text: bytes, marks: Marks) -> SentenceScores:
        stream = stream_of(self.lexicon.encode(text), marks)
        return by_sentence(stream, self.score_stream(stream).log_probabilities, self.lexicon)

    def _sums(self, text: bytes, marks: Marks) -> tuple[int, list[float]]:
        totals = self._totals(text, marks)
        return len(text), [*(column.sum() for column in totals), len(totals.tokens)]


def _each_piece(
    model: Scorer, method: Callable[..., Result], marks: Marks, blocks: list[bytes]
) -> list[Result]:
    return list(over_pieces(lambda piece: method(model, piece, marks), blocks))


def over_pieces(function: Callable[[bytes], Result], blocks: Iterable[bytes]) -> Iterator[Result]:
    """Call a function on pieces of padded text that fit the cache, on all cores if there are several."""
    pieces = (piece for block in blocks for piece in pieces_of(block, _PIECE_BYTES))
    first = list(islice(pieces, 2))
    return map(function, first) if len(first) < 2 else parallel_map(function, chain(first, pieces))


def perplexity_of(log10_probability: float, tokens: float) -> float:
    exponent = -log10_probability / tokens
    return math.inf if exponent > 308 else 10**exponent


def warn_of_oovs(oovs: int, words: int) -> None:
    if oovs > _SUSPICIOUS_OOV_RATE * words:
        cure = "was the model trained on text of another language, case or tokenisation?"
        warnings.warn(f"{oovs:,} of {words:,} words are unknown; {cure}", LikeliestWarning, stacklevel=3)
