"""What stands above the rows of a file with a word a line: a title, and a row of column names."""

import re
from itertools import chain, islice
from typing import NamedTuple

from likeliest.corpus.sequence import NumberedLine
from likeliest.corpus.text import WHITE_SPACE, split_tokens
from likeliest.errors import InputError, quoted

TITLE_LINES = 3

_WORD_NAMES = {"word", "words", "token", "tokens", "form", "observation", "observations", "symbol"}
_LABEL_NAMES = {"tag", "tags", "label", "labels", "state", "states", "pos", "upos", "xpos", "ner", "chunk"}
_SENTENCE_NAME = re.compile(r"(sent|sentence|seq|sequence)[ _-]?(#|id|idx|no|number)?")


class Heading(NamedTuple):
    """The columns' names in lower case, and which hold the words, the labels and the sentences' numbers."""

    names: list[str]
    word_index: int
    label_index: int | None
    sentence_index: int | None


def heading_of(line: str) -> Heading | None:
    """None unless this is a row of column names. Without tabs it must look less like prose."""
    text = line.lower().replace('"', "").rstrip(WHITE_SPACE)
    tabbed = "\t" in text.lstrip(WHITE_SPACE)
    names = [name.strip(" ") for name in text.split("\t")] if tabbed else split_tokens(text)
    words, labels = (
        [n for n, name in enumerate(names) if name in kind] for kind in (_WORD_NAMES, _LABEL_NAMES)
    )
    sentences = [n for n, name in enumerate(names) if _SENTENCE_NAME.fullmatch(name)]
    if not words:
        return None
    if tabbed:
        fits = bool(labels or sentences) or names[0] == "id"
    else:
        fits = bool(labels) and (len(names) == 2 or (words[0] < 2 and labels[-1] == len(names) - 1))
    return (
        Heading(names, words[0], labels[-1] if labels else None, sentences[0] if sentences else None)
        if fits
        else None
    )


def heads_tabbed_rows(line: str, below: list[str]) -> bool:
    """Whether this is a heading with as many tabs as most rows, and so is not a sentence about words."""
    tabs = [row.count("\t") for row in below if row.strip(WHITE_SPACE)]
    return "\t" in line and 2 * tabs.count(line.count("\t")) >= len(tabs) and heading_of(line) is not None


def take_preamble(runs: list[list[NumberedLine]]) -> list[NumberedLine]:
    """Remove and return a row of column names, with the few lines of title above it."""
    first = list(islice(chain(*runs), TITLE_LINES + 1))
    count = next((count for count, (_, line) in enumerate(first, 1) if heading_of(line)), 0)
    for _ in range(count):
        _take_line(runs)
    return first[:count]


def take_odd_heading(runs: list[list[NumberedLine]]) -> bool:
    """A first row is no data if its label is a word that never recurs, where labels are written otherwise."""
    first, *others = [split_tokens(line)[-1].strip('"') for _, line in chain(*runs)] or [""]
    is_word = first.isalpha() and len(first) > 2 and not first.isupper() and first not in others
    if is_word and len(others) > 1 and (first.lower() in _LABEL_NAMES or all(map(_is_code, others))):
        _take_line(runs)
        return True
    return False


def _take_line(runs: list[list[NumberedLine]]) -> None:
    del runs[0][0]
    if not runs[0]:
        del runs[0]


def _is_code(label: str) -> bool:
    return (prefix := label.partition("-")[0]) == prefix.upper()


def refuse_title(rows: list[NumberedLine]) -> None:
    """With no column names below it, a line of prose may be a title or a damaged row."""
    prose = [
        number for number, line in rows if "\t" not in line.strip(WHITE_SPACE) and split_tokens(line)[1:]
    ]
    if len(rows) > 2 and prose == [rows[0][0]]:
        cause = f"{quoted(rows[0][1])} looks like a title above the columns"
        raise InputError(cause, "remove it, or put a tab in it if it is a row", line=rows[0][0])
