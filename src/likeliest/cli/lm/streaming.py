"""`lm score`: a block of lines at a time, so that memory does not grow with the text."""

import math
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from functools import partial
from itertools import chain, pairwise, repeat
from json.encoder import encode_basestring
from pathlib import Path
from typing import Any, NamedTuple

import click
import numpy as np

from likeliest import _cluster, _progress
from likeliest._arrays import offsets_from, offsets_of
from likeliest._parallel import parallel_map
from likeliest.cli.lm.common import record_in, sentences_in
from likeliest.cli.output import Failures, to_json
from likeliest.corpus.text import WHITE_SPACE, Block, read_blocks
from likeliest.errors import InputError
from likeliest.ngram.scorer import Scorer, score_blocks, token_columns, warn_of_oovs
from likeliest.ngram.scoring import SentenceScores
from likeliest.ngram.text import Marks, file_blocks, size_of

_BLOCK_BYTES = 2**18
_TASK_BYTES = 2**22
_OOV = ("", "\tOOV")


class Request(NamedTuple):
    field: str | None
    lowest: float | None
    highest: float | None
    annotate: str | None
    per_token: bool
    bos: bool
    eos: bool
    as_json: bool

    @property
    def copies_lines(self) -> bool:
        return (self.lowest, self.highest, self.annotate) != (None, None, None)

    def marks(self, model: Scorer) -> Marks:
        return Marks.of(model.lexicon, self.bos, self.eos)


class _Scored(NamedTuple):
    """What to print for a block: text, and errors in the place of the lines that have no score."""

    output: list[str | InputError]
    size: int
    oovs: int
    words: int
    path: str = "-"


def score_files(model: Scorer, paths: list[str], encoding: str, request: Request, client: Any) -> None:
    oovs = words = 0
    # Results on the terminal are their own progress, and a bar would garble them.
    bar = (
        nullcontext(lambda _: None)
        if sys.stdout.isatty()
        else _progress.task("Scoring", size_of([*map(Path, paths)]))
    )
    with Failures(request.as_json) as failures, bar as advance:
        for scored in _scored_blocks(model, paths, encoding, request, client):
            _print(scored.output, scored.path, failures, request)
            oovs, words = oovs + scored.oovs, words + scored.words
            advance(scored.size)
        warn_of_oovs(oovs, words)


def _scored_blocks(
    model: Scorer, paths: list[str], encoding: str, request: Request, client: Any
) -> Iterator[_Scored]:
    read = file_blocks if request.field is None else read_blocks
    if client is not None:
        blocks = ((path, block) for path in paths for block in read(path, encoding, _TASK_BYTES))
        yield from _cluster.spread(client, model, _score_block, blocks, request)
        return
    for path in paths:
        # Reading ahead from a pipe would keep a program that waits for each answer waiting for ever.
        mapped: Any = parallel_map if path != "-" and Path(path).is_file() else map
        yield from mapped(
            partial(_score_block, model, request), zip(repeat(path), read(path, encoding, _BLOCK_BYTES))
        )


def _score_block(model: Scorer, request: Request, placed: tuple[str, Block]) -> _Scored:
    path, block = placed
    score = _score_text if request.field is None else _score_records
    return score(model, request, block)._replace(path=path)


def _print(output: list[str | InputError], path: str, failures: Failures, request: Request) -> None:
    for item in output:
        if isinstance(item, str):
            sys.stdout.write(item)
        elif request.copies_lines:
            failures.count += 1
            click.echo(f"Error: {item.at(path)}", err=True)
        else:
            failures.add(item, path, item.line)
    sys.stdout.flush()


def _score_text(model: Scorer, request: Request, block: Block) -> _Scored:
    text = model.reading.padded(block.text)
    scores = score_blocks(model, [text], request.marks(model))
    words = scores.tokens - request.eos
    if request.copies_lines:
        output = [
            line + "\n" for line, keep in zip(block.lines(), _passing(scores, request), strict=True) if keep
        ]
    else:
        output = list(_results(model, request, scores, words.tolist(), text))
    return _Scored(["".join(output)], len(block.text), int(scores.oovs.sum()), int(words.sum()))


def _score_records(model: Scorer, request: Request, block: Block) -> _Scored:
    """A record's score is the sum over the lines of its text."""
    output: list[str | InputError] = []
    places, records, documents = [], [], []
    for number, line in enumerate(block.lines(), block.first_line):
        if line.strip(WHITE_SPACE):
            try:
                documents.append(sentences_in(record := record_in(line), request.field or ""))
            except InputError as error:
                output.append(error.at(None, number))
                continue
            places.append(len(output))
            records.append(record)
            output.append(line)
    offsets = offsets_of(documents)
    text = model.reading.padded_batch(list(chain.from_iterable(documents)))
    by_sentence = score_blocks(model, [text], request.marks(model))
    scores = SentenceScores(*(np.add.reduceat(column, offsets[:-1]) for column in by_sentence))
    words = scores.tokens - request.eos * np.diff(offsets)
    if request.copies_lines:
        copies = map(
            partial(_copy, request),
            [output[place] for place in places],
            records,
            scores.perplexities().tolist(),
        )
        results: Iterator[str] = (
            copy * keep for copy, keep in zip(copies, _passing(scores, request), strict=True)
        )
    else:
        results = _results(model, request, scores, words.tolist(), text)
    for place, result in zip(places, results, strict=True):
        output[place] = result
    return _Scored(output, len(block.text), int(scores.oovs.sum()), int(words.sum()))


def _passing(scores: SentenceScores, request: Request) -> list[bool]:
    perplexities, keep = scores.perplexities(), np.ones(len(scores.tokens), bool)
    if request.lowest is not None:
        keep &= perplexities >= request.lowest
    if request.highest is not None:
        keep &= perplexities <= request.highest
    passing: list[bool] = keep.tolist()
    return passing


def _copy(request: Request, line: Any, record: dict[str, Any], perplexity: float) -> str:
    """The line as it was written, with the perplexity added if that is asked for."""
    if request.annotate is None:
        return f"{line}\n"
    if request.annotate in record:
        return to_json(record | {request.annotate: perplexity}) + "\n"
    return f"{line.rstrip(WHITE_SPACE)[:-1]}, {to_json({request.annotate: perplexity})[1:]}\n"


def _results(
    model: Scorer, request: Request, scores: SentenceScores, words: list[int], text: bytes
) -> Iterator[str]:
    totals = scores.log10_probabilities.tolist()
    if not (request.as_json or request.per_token):
        return map("{:.6f}\n".format, totals)
    summaries = map(_summary, totals, scores.perplexities().tolist(), words, scores.oovs.tolist())
    if not request.per_token:
        return map("{{{}}}\n".format, summaries)
    rows = _token_rows(model, request, text)
    each = (rows[first:last] for first, last in pairwise(offsets_from(scores.tokens).tolist()))
    if request.as_json:
        return map('{{{}, "tokens": [{}]}}\n'.format, summaries, map(", ".join, each))
    return ("".join(tokens) + "\n" for tokens in each)


def _summary(total: float, perplexity: float, words: int, oovs: int) -> str:
    """Written by hand because the JSON encoder would take longer than the scoring."""
    first, second = (value if math.isfinite(value) else "null" for value in (total, perplexity))
    return f'"log10_probability": {first}, "perplexity": {second}, "words": {words}, "oovs": {oovs}'


def _token_rows(model: Scorer, request: Request, text: bytes) -> list[str]:
    tokens = zip(*token_columns(model, text, request.marks(model)), strict=True)
    if not request.as_json:
        return [f"{word}\t{score:.6f}\t{order}{_OOV[oov]}\n" for word, score, order, oov in tokens]
    return [
        f'{{"word": {encode_basestring(word) if isinstance(word, str) else word}, '
        f'"log10_probability": {score if math.isfinite(score) else "null"}, '
        f'"order": {order}, "oov": {"true" if oov else "false"}}}'
        for word, score, order, oov in tokens
    ]
