"""Recognises the layout of text to tag from its first lines. Short of evidence, a line is a sentence."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, compress

from likeliest._kinds import kind_of
from likeliest.corpus.columns import DOCUMENT_MARK, is_numbered, split_rows
from likeliest.corpus.conllu import looks_like_conllu
from likeliest.corpus.delimited import delimiter_of
from likeliest.corpus.headings import heads_tabbed_rows, refuse_title, take_preamble
from likeliest.corpus.lines import slashed_tags
from likeliest.corpus.preterminals import looks_like_brackets
from likeliest.corpus.sequence import paragraphs
from likeliest.corpus.text import WHITE_SPACE, Block, split_tokens
from likeliest.errors import InputError
from likeliest.tagging.schemes import OUTSIDE_TAGS, marks_spans
from likeliest.tagging.tagger import Tagger

SAMPLE_LINES = 400

_MANY_ROWS = 25
_COMMENT = re.compile(r" *#( |.*=)")
_CONLLU_COMMENT = re.compile(r"\W?# (sent_id|newdoc id) = ")
_LAST_CSV_CELL = re.compile(r'[,;"]([^,;"]+)"?$')

_Runs = list[list[list[str]]]


def read_head(blocks: Iterator[Block]) -> list[Block]:
    """Enough to go by. A line of several words is, so that a pipe gets its answer at once."""
    head: list[Block] = []
    words = 0
    for block in blocks:
        head.append(block)
        for number, line in enumerate(block.lines(), block.first_line):
            if number >= SAMPLE_LINES:
                return head
            if not _COMMENT.match(line):
                width = len(split_tokens(line))
                words += width
                if width > 1 or words >= 2 * _MANY_ROWS or (words and not width):
                    return head
    return head


def recognise(head: list[Block], tagger: Tagger) -> str:
    """One of "conllu", "slash", "columns" and "lines"."""
    lines = [line for block in head for line in block.lines()]
    if looks_like_conllu(lines) or any(map(_CONLLU_COMMENT.match, lines[:SAMPLE_LINES])):
        return "conllu"
    lines, tags = lines[:SAMPLE_LINES], set(map(str, tagger.tags))
    if kind := kind_of("\n".join(line[:1000] for line in lines).encode()):
        raise InputError(f"this is {kind}, not text to tag", "give tokenised text, or force it with --format")
    if looks_like_brackets(lines):
        raise InputError("these are trees, not text to tag", "give their words, or force it with --format")
    numbered = list(paragraphs(enumerate(lines, 1)))
    title = take_preamble(numbered)
    runs = split_rows(numbered)
    tokens = [token for row in chain(*runs) for token in row[:50]]
    if not tokens:
        return "lines"
    if _is_tagged(tokens, tags, sum(map(len, runs))):
        return "slash"
    if title and heads_tabbed_rows(title[-1][1], lines[title[-1][0] :]):
        return "columns"
    # A tag such as "." or Brown's "to" is no evidence of a column of tags.
    labels = set(filter(_is_wordy, tags)).difference(compress(tags, tagger.knows(list(tags))))
    if marks_spans(tags):
        labels |= tags.intersection(
            OUTSIDE_TAGS
        )  # It is most of such a column, and counts even if it is a word too.
    if delimiter_of(lines, named=True) or _is_csv(list(chain(*runs)), labels, lines):
        return "columns"
    _refuse_tags_first(list(chain(*runs)), labels)
    lone = _are_lone_words(runs, ends_blank=not lines[-1].strip(WHITE_SPACE))
    if not (tokens[0] == DOCUMENT_MARK or lone or _is_table(runs, labels)):
        return "lines"
    if not title and tokens[0] != DOCUMENT_MARK and runs[0][0][-1] not in labels:
        refuse_title(list(chain(*numbered)))
    return "columns"


def _is_csv(rows: list[list[str]], labels: set[str], lines: list[str]) -> bool:
    found = 2 * sum(cell in labels for row in rows for cell in _LAST_CSV_CELL.findall(row[-1])) > len(rows)
    if found and not delimiter_of(lines) and "\t" not in lines[0]:
        raise InputError(
            "this looks like CSV", "name the columns word and tag in a first row, or give --format"
        )
    return found


def _refuse_tags_first(rows: list[list[str]], labels: set[str]) -> None:
    if len(rows) > 2 and 2 * sum(len(row) <= 2 and row[0] in labels for row in rows) > len(rows):
        raise InputError("the first column holds tags", "put the words first, or give --format")


def _is_tagged(tokens: list[str], tags: set[str], rows: int) -> bool:
    """Most end in one of our tags, or in running text nearly all end in what may be another tagger's."""
    endings = slashed_tags(tokens)
    if 2 * sum(ending in tags for ending in endings) > len(tokens):
        return True
    lettered = sum(ending[0].isalpha() for ending in endings)
    return len(tokens) > 2 * rows and 10 * len(endings) >= 9 * len(tokens) and 2 * lettered > len(endings)


def _is_wordy(token: str) -> bool:
    return any(map(str.isalnum, token))


def _are_lone_words(runs: _Runs, ends_blank: bool) -> bool:
    """A word a line, in paragraphs or among punctuation, and so not a list of one-word sentences."""
    rows = list(chain(*runs))
    if 20 * sum(len(row) > 1 for row in rows) > len(rows) or max(map(len, runs)) < 2:
        return False
    # A long list may stop anywhere, and a short one is a sentence if it ends like one.
    punctuated = not all(_is_wordy(row[0]) for row in (rows if len(rows) >= 2 * _MANY_ROWS else rows[-1:]))
    return len(runs) > 1 or ends_blank or punctuated


def _is_table(runs: _Runs, labels: set[str]) -> bool:
    """Rows are equally wide, and have a column of our tags, or of other labels, or of numbers."""
    rows = list(chain(*runs))
    width, agreeing = Counter(map(len, rows)).most_common(1)[0]
    if width < 2 or 4 * agreeing < 3 * len(rows) or max(map(len, runs)) < 2:
        return False
    words, *others = zip(*(row for row in rows if len(row) == width), strict=True)
    if any(2 * sum(cell in labels for cell in cells) >= len(cells) for cells in others):
        return True
    repeats = 2 * len(set(others[-1])) < len(set(words)) and any(map(_is_wordy, others[-1]))
    return len(runs) > 1 and (is_numbered(runs) or (repeats and len(rows) >= _MANY_ROWS))
