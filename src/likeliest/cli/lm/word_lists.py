"""Reads the file of `--vocabulary`."""

import re
from itertools import dropwhile

from likeliest.corpus.text import split_tokens
from likeliest.errors import InputError, quoted
from likeliest.ngram.text import file_blocks

_CELLS = re.compile(r'.+[,;][-.\d]*|".+"')
_NUMBER = re.compile(r"[-+]?\.?\d[-+.,\deE]*")
_NEARLY_ALL = 0.8
_CURE = "put each word at the start of a line, with nothing after it or with a tab"


def read_word_list(path: str, encoding: str) -> list[str]:
    """The first token of each line, so that a list with counts or pronunciations serves too."""
    lines = (line for block in file_blocks(path, encoding) for line in block.lines())
    rows = list(filter(None, map(split_tokens, lines)))
    if not rows:
        raise InputError("there are no words in this vocabulary", _CURE, path)
    if len(rows) == 1 and len(rows[0]) > 2:
        raise InputError("all the words are on one line", _CURE, path)
    most, example = max(_NEARLY_ALL * len(rows), 1), quoted(" ".join(rows[-1]))
    if sum(bool(_CELLS.fullmatch(row[0])) for row in rows) > most:
        raise InputError(f"lines such as {example} have a spreadsheet's commas or quotes", _CURE, path)
    if sum(_is_counted(row[::-1]) and not _is_counted(row) for row in rows) > most:
        raise InputError(f"lines such as {example} start with a number, not with the word", _CURE, path)
    below_headings = list(dropwhile(lambda row: len(row) > 1 and not _is_counted(row), rows))
    has_headings = len(below_headings) > len(rows) / 2 and all(map(_is_counted, below_headings))
    return [row[0] for row in (below_headings if has_headings else rows)]


def _is_counted(row: list[str]) -> bool:
    return len(row) > 1 and bool(_NUMBER.fullmatch(row[-1]))
