"""The whole way from one short string to its scores, in one `bound` call and on the stack."""

from typing import NamedTuple

import numpy as np

from likeliest._arrays import Floats, Integers
from likeliest._jit import borrowing, holding, inline, kernel
from likeliest.ngram.binding import recall, utf8_of
from likeliest.ngram.intrinsics import WIDTH, on_stack
from likeliest.ngram.lexicon import BREAK, LINE_FEED, WordTable, encode_text
from likeliest.ngram.scoring import Scores, Work, score_tokens
from likeliest.ngram.tables import Tables
from likeliest.ngram.text import add_marks

_TEXT_ROOM = 4000
_ROOM = _TEXT_ROOM // 2 + 4
_SPACE = 32


class Parts(NamedTuple):
    tables: Tables
    table: WordTable
    begin: int
    end: int
    unknown: int


@borrowing
@inline
def _score(parts: Parts, line: object, bos: bool, eos: bool, stream: Integers, scores: Scores) -> int:
    """Fill in the stream and its scores, and give its size. That is 0 for all but short strings."""
    valid, spelling = utf8_of(line)
    if not valid or len(spelling) + WIDTH >= _TEXT_ROOM:
        return 0
    text = on_stack(_TEXT_ROOM, np.uint8)[: len(spelling) + WIDTH + 1]
    for i in range(len(spelling)):
        text[i] = _SPACE if spelling[i] == LINE_FEED else spelling[i]
    for i in range(WIDTH + 1):
        text[len(spelling) + i] = _SPACE if i else LINE_FEED
    words, nodes = on_stack(_ROOM, np.int32), parts.tables.suffixes.dtype
    count = encode_text(parts.table, text, parts.unknown, words)
    begin, end = parts.begin if bos else BREAK, parts.end if eos else BREAK
    size = add_marks(words, count, begin, end, np.bool_(True), stream)  # type: ignore[arg-type]
    work = Work(
        on_stack(_ROOM, nodes), on_stack(_ROOM, nodes), on_stack(_ROOM, nodes), on_stack(_ROOM, nodes), words
    )
    score_tokens(parts.tables, stream, size, work, scores)
    return size


@holding
@borrowing
@kernel
def line_total(address: int, kind: type[Parts], line: object, bos: bool, eos: bool) -> float:
    """NaN for anything but a short string."""
    parts, stream = recall(address, kind), on_stack(_ROOM, np.int32)
    scores = Scores(on_stack(_ROOM, np.float64), on_stack(_ROOM, np.uint8))
    size, total = _score(parts, line, bos, eos, stream, scores), 0.0
    for i in range(size - 1):
        if stream[i] != parts.begin:
            total += scores.log_probabilities[i]
    return total if size else np.nan


@holding
@borrowing
@kernel
def line_tokens(address: int, kind: type[Parts], line: object, bos: bool, eos: bool, rows: Floats) -> int:
    """Note each token's score, order and whether it is unknown. Give the numbers' count, or else -1."""
    parts, stream = recall(address, kind), on_stack(_ROOM, np.int32)
    scores = Scores(on_stack(_ROOM, np.float64), on_stack(_ROOM, np.uint8))
    size, count = _score(parts, line, bos, eos, stream, scores), 0
    for i in range(size - 1):
        if stream[i] != parts.begin:
            rows[count], rows[count + 1] = scores.log_probabilities[i], scores.lengths[i]
            rows[count + 2], count = stream[i] == parts.unknown, count + 3
    return count if size else -1
