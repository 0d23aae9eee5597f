"""`ngram -ppl`, in SRILM's layout. A token of probability 0 is counted apart, and adds nothing to logprob."""

import re
import sys
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from likeliest._arrays import Array, Floats, Integers
from likeliest._parallel import parallel_map
from likeliest.cli.srilm.words import PAUSE, Conventions
from likeliest.corpus.text import WHITE_SPACE, split_tokens
from likeliest.ngram.lexicon import BREAK
from likeliest.ngram.mixing import Mixture, own_streams
from likeliest.ngram.model import NgramModel
from likeliest.ngram.scorer import perplexity_of, stream_scores
from likeliest.ngram.scoring import Scores, score_stream
from likeliest.ngram.text import stream_of

_PAUSE = re.compile(rf"(?<!\S){PAUSE}(?!\S)", re.ASCII)


class Totals(NamedTuple):
    sentences: float
    words: float
    oovs: float
    zeroprobs: float
    logprob: float

    def __str__(self) -> str:
        known = self.words - self.oovs - self.zeroprobs
        ppl, ppl1 = (
            f"{perplexity_of(self.logprob, tokens):.7g}" if tokens > 0 else "undefined"
            for tokens in (known + self.sentences, known)
        )
        return (
            f"{self.sentences:.0f} sentences, {self.words:.0f} words, {self.oovs:.0f} OOVs\n"
            f"{self.zeroprobs:.0f} zeroprobs, logprob= {self.logprob:.7g} ppl= {ppl} ppl1= {ppl1}\n"
        )


def report_perplexity(model: NgramModel | Mixture, words: Conventions) -> None:
    sums = np.zeros(len(Totals._fields))
    for details, part in parallel_map(partial(_block, model, words), words.texts("-ppl")):
        sys.stdout.write(details)
        sums += part
    sys.stdout.write(f"file {words.given['-ppl']}: {Totals(*sums.tolist())}")


def _block(model: NgramModel | Mixture, words: Conventions, text: str) -> tuple[str, Floats]:
    """What -debug prints for some lines, and their totals."""
    lexicon, debug = model.lexicon, words.given.get("-debug", 0)
    lines = [line for line in text.split("\n") if line.strip(WHITE_SPACE)]
    spoken = words.folded("\n".join([*lines, ""]))
    padded = model.reading.padded(_PAUSE.sub("", spoken) if PAUSE in spoken else spoken)
    stream = stream_of(lexicon.encode(padded), words.marks(lexicon)._replace(keep_blank=True))
    before, after = np.roll(stream, 1), np.roll(stream, -1)
    scored = (stream != BREAK) & ((before != BREAK) | (stream != lexicon.begin))
    scores = _scores(model, stream).log_probabilities.astype(np.float32).astype(np.float64)
    if not model.open_vocabulary:
        scores[stream == lexicon.unknown] = -np.inf
    zero, ending = scored & np.isneginf(scores), (stream == lexicon.end) & (after == BREAK)
    oov, starts = zero & (stream == lexicon.unknown), np.flatnonzero(before == BREAK)
    columns = [ending, scored & ~ending, oov, zero & ~oov, np.where(scored & ~zero, scores, 0)]
    totals = np.array([np.add.reduceat(column, starts, dtype=np.float64) for column in columns])
    tokens = _token_lines(model, stream, scores, scored) if debug > 1 else iter([""] * len(lines))
    reports = zip(lines, tokens, totals.T.tolist(), strict=True) if debug else ()
    details = (f"{' '.join(split_tokens(line))}\n{each}{Totals(*sums)}\n" for line, each, sums in reports)
    return "".join(details), totals.sum(axis=1)


def _scores(model: NgramModel | Mixture, stream: Integers) -> Scores:
    """SRILM adds weights in single precision, which shows in the last digit of a report."""
    return (
        stream_scores(model, stream)
        if isinstance(model, Mixture)
        else score_stream(model.tables, stream, np.float32)
    )


def _token_lines(
    model: NgramModel | Mixture, stream: Integers, scores: Floats, scored: Array
) -> Iterator[str]:
    """For each sentence, a line for each token."""
    lines: list[str] = []
    spellings, history = model.lexicon.words, ["", ""]
    with np.errstate(over="ignore"):
        chances = np.power(10, scores).tolist()
    columns = stream.tolist(), scores.tolist(), chances, scored.tolist(), _labels(model, stream)
    for word, score, chance, counts, label in zip(*columns, strict=True):
        if word == BREAK:
            yield "".join(lines)
            lines, history = [], ["", ""]
            continue
        if counts:
            context = f"{history[1]} {'...' * bool(history[0])}"
            lines.append(f"\tp( {spellings[word]} | {context}) \t= {label} {chance:.7g} [ {score:.7g} ]\n")
        history = [history[1], spellings[word]]


def _labels(model: NgramModel | Mixture, stream: Integers) -> Iterator[str]:
    """For each token, the order that each model matched."""
    if isinstance(model, Mixture):
        parts = zip(model.models, own_streams(model, stream), strict=True)
        return map("".join, zip(*(_labels(*part) for part in parts), strict=True))
    lacking = (stream == BREAK) | (stream == model.lexicon.unknown) & (not model.open_vocabulary)
    lengths = np.where(lacking, 0, _scores(model, stream).lengths)
    labels = ["[OOV]", *(f"[{length}gram]" for length in range(1, model.order + 1))]
    return map(labels.__getitem__, lengths.tolist())
