"""What a model and a mixture of models both offer: scores of sentences, tokens and whole texts."""

import math
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, islice, repeat
from typing import Any, NamedTuple, TypeVar

import numpy as np

from likeliest import _cluster, _progress
from likeliest._arrays import Floats, Integers
from likeliest._parallel import parallel_map
from likeliest.errors import InputError, LikeliestWarning
from likeliest.ngram.lexicon import BEGIN, BREAK, END, PADDING, Lexicon
from likeliest.ngram.reading import Reading, Sentence, Token
from likeliest.ngram.scoring import Scores, SentenceScores, by_sentence
from likeliest.ngram.text import (
    Marks,
    Text,
    padded_batches,
    padded_blocks,
    pieces_of,
    place_of,
    size_of,
    stream_of,
)

Result = TypeVar("Result")

_PIECE_BYTES = 2**17
_BLOCKS_A_TASK = 8
_SUSPICIOUS_OOV_RATE = 0.75


class TokenScore(NamedTuple):
    """A token has this score, from the longest n-gram of the model that ends in it."""

    word: Token
    log10_probability: float
    order: int
    """The length of that n-gram."""
    oov: bool


def as_token_scores(*columns: Iterable[Any]) -> list[TokenScore]:
    """Without a call in Python for each token. The shortest column decides."""
    return list(map(tuple.__new__, repeat(TokenScore), zip(*columns, strict=False)))


class Perplexity(NamedTuple):
    """A text has these totals, and a perplexity with and without its unknown words (OOVs).

    Both perplexities count </s> as a token. `words` leaves it out, and includes the OOVs.
    """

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
    def _score_stream(self, stream: Integers) -> Scores:
        """The scores of word ids, in which a `BREAK` ends each sentence."""

    def score(self, sentence: Sentence, bos: bool = True, eos: bool = True) -> float:
        """Give log10 of the probability of a sentence.

        A fragment is scored without <s> (`bos`) or without </s> (`eos`).
        """
        text = self.reading.padded_batch([sentence])
        return float(score_blocks(self, [text], Marks.of(self.lexicon, bos, eos)).log10_probabilities[0])

    def score_many(
        self, sentences: Iterable[Sentence], bos: bool = True, eos: bool = True, *, client: Any = None
    ) -> Floats:
        """Score each sentence, on all cores or on the workers of a Dask `client`."""
        return self.sentence_scores(sentences, bos, eos, client=client).log10_probabilities

    def sentence_scores(
        self, sentences: Iterable[Sentence], bos: bool = True, eos: bool = True, *, client: Any = None
    ) -> SentenceScores:
        """Score each sentence, and count its tokens and OOVs."""
        blocks = padded_batches(sentences, self.reading)
        return score_blocks(self, blocks, Marks.of(self.lexicon, bos, eos), client)

    def token_scores(self, sentence: Sentence, bos: bool = True, eos: bool = True) -> list[TokenScore]:
        """Score each token of a sentence, </s> included."""
        columns = token_columns(self, self.reading.padded_batch([sentence]), Marks.of(self.lexicon, bos, eos))
        return as_token_scores(*columns)

    def perplexity(self, text: Text, *, encoding: str = "utf-8", client: Any = None) -> Perplexity:
        """Measure the perplexity of files or sentences, in bounded memory.

        Blank lines are skipped.
        """
        return blocks_perplexity(self, padded_blocks(text, self.reading, encoding), text, client)


def token_columns(model: Scorer, text: bytes, marks: Marks) -> list[list[Any]]:
    """For each field of `TokenScore`, its value in each token of padded text."""
    lexicon = model.lexicon
    stream = stream_of(lexicon.encode(text), marks)
    scored = ((stream != BREAK) & (stream != lexicon.begin)).nonzero()[0]
    scores, lengths = model._score_stream(stream)
    ids, written = stream[scored], model.reading.tokens(text.decode())
    words = np.empty(len(ids), object)
    words.fill(END)
    words[ids != lexicon.end] = [w for w in written if w not in (BEGIN, END)] if b"s>" in text else written
    return [column.tolist() for column in (words, scores[scored], lengths[scored], ids == lexicon.unknown)]


def stream_scores(model: Scorer, stream: Integers) -> Scores:
    return model._score_stream(stream)


def score_blocks(model: Scorer, blocks: Iterable[bytes], marks: Marks, client: Any = None) -> SentenceScores:
    """`sentence_scores` for padded text."""
    parts = list(_each_piece(model, _totals, marks, blocks, client)) or [_totals(model, marks, PADDING)]
    return parts[0] if len(parts) == 1 else SentenceScores(*map(np.concatenate, zip(*parts, strict=True)))


def blocks_perplexity(model: Scorer, blocks: Iterable[bytes], text: Text, client: Any = None) -> Perplexity:
    """`perplexity` for the padded blocks of a text."""
    marks, sums = Marks.of(model.lexicon, keep_blank=False), np.zeros(5)
    with _progress.task("Scoring", size_of(text)) as advance:
        for done, part in _each_piece(model, _sums, marks, blocks, client):
            sums += part
            advance(done)
    total, known, tokens, oovs, sentences = sums.tolist()
    if not sentences:
        raise InputError("there is no text to score", "give at least one sentence", place_of(text))
    warn_of_oovs(int(oovs), int(tokens - sentences))
    both = perplexity_of(total, tokens), perplexity_of(known, tokens - oovs)
    return Perplexity(*both, total, int(oovs), int(tokens - sentences), int(sentences))


def _totals(model: Scorer, marks: Marks, text: bytes) -> SentenceScores:
    stream = stream_of(model.lexicon.encode(text), marks)
    return by_sentence(stream, model._score_stream(stream).log_probabilities, model.lexicon)


def _sums(model: Scorer, marks: Marks, text: bytes) -> tuple[int, list[float]]:
    totals = _totals(model, marks, text)
    return len(text), [*(column.sum() for column in totals), len(totals.tokens)]


def _each_piece(
    model: Scorer, function: Callable[..., Result], marks: Marks, blocks: Iterable[bytes], client: Any
) -> Iterator[Result]:
    """`function(model, marks, piece)` for each of the pieces that `over_pieces` makes."""
    if client is None:
        return over_pieces(partial(function, model, marks), blocks)
    runs = _cluster.runs_of(blocks, _BLOCKS_A_TASK)
    return chain.from_iterable(_cluster.spread(client, model, _on_worker, runs, function, marks))


def _on_worker(
    model: Scorer, function: Callable[..., Result], marks: Marks, run: list[bytes]
) -> list[Result]:
    return list(_each_piece(model, function, marks, run, None))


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
        warnings.warn(f"{oovs:,} of {words:,} words are unknown; {cure}", LikeliestWarning, stacklevel=4)
