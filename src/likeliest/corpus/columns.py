"""A word a line with its labels beside it, and a blank line between sentences."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from likeliest.corpus.sequence import Labelled, NumberedLine, paragraphs
from likeliest.corpus.text import WHITE_SPACE, split_tokens
from likeliest.errors import InputError, quoted

_WORD_HEADINGS = {"word", "words", "token", "tokens", "form", "observation", "observations", "symbol"}
_LABEL_HEADINGS = {"tag", "tags", "label", "labels", "state", "states", "pos", "upos", "xpos", "ner", "chunk"}
_TITLE_LINES = 3
DOCUMENT_MARK = "-DOCSTART-"


def read_columns(lines: Iterable[NumberedLine], path: str, column: str | int | None) -> Iterator[Labelled]:
    """The word is the first column, or the second if the first counts rows. The label is the last."""
    sentences = filter(None, map(_without_document_marks, paragraphs(lines)))
    sample = list(islice(sentences, 50))
    if not take_preamble(sample):
        refuse_title(list(chain(*sample)))
        _take_odd_heading(sample)
    if not sample:
        return
    width = max(Counter(map(len, chain(*split_rows(sample)))).most_common(1)[0][0], 2)
    word_index = int(width > 2 and _counts_rows(sample))
    label_index = _label_index(column, width, path)
    for sentence in chain(sample, sentences):
        rows = [_fields(line, width, path, number) for number, line in sentence]
        words, labels = [row[word_index] for row in rows], [row[label_index] for row in rows]
        yield Labelled(words, labels, path, sentence[0][0], column=column and label_index + 1)


def is_heading(line: str) -> bool:
    """Whether this is a row of column names, as a spreadsheet has."""
    names = split_tokens(line.lower())
    return len(names) > 1 and not _WORD_HEADINGS.isdisjoint(names[:2]) and names[-1] in _LABEL_HEADINGS


def take_preamble(runs: list[list[NumberedLine]]) -> list[NumberedLine]:
    """Remove and return a row of column names, with the few lines of title above it."""
    first = list(islice(chain(*runs), _TITLE_LINES + 1))
    count = next((count for count, (_, line) in enumerate(first, 1) if is_heading(line)), 0)
    for _ in range(count):
        del runs[0][0]
        if not runs[0]:
            del runs[0]
    return first[:count]


def split_rows(runs: list[list[NumberedLine]]) -> list[list[list[str]]]:
    """At white space, or at tabs if only those make the rows equally wide, as where words hold spaces."""
    spaced = [[split_tokens(line) for _, line in run] for run in runs]
    tabbed = [[tabbed_fields(line) for _, line in run] for run in runs]
    widths = set(map(len, chain(*tabbed)))
    return tabbed if len(widths) == 1 and widths != {1} and len(set(map(len, chain(*spaced)))) > 1 else spaced


def tabbed_fields(line: str) -> list[str]:
    return [field.strip(" ") for field in line.strip(WHITE_SPACE).split("\t")]


def refuse_title(rows: list[NumberedLine]) -> None:
    """With no column names below it, a line of prose may be a title or a damaged row."""
    prose = [number for number, line in rows if len(tabbed_fields(line)) == 1 < len(split_tokens(line))]
    if len(rows) > 2 and prose == [rows[0][0]]:
        cause = f"{quoted(rows[0][1])} looks like a title above the columns"
        raise InputError(cause, "remove it, or put a tab in it if it is a row", line=rows[0][0])


def _take_odd_heading(runs: list[list[NumberedLine]]) -> None:
    """A first row is no data if its label is a word that never recurs, where labels are written otherwise."""
    first, *others = [split_tokens(line)[-1] for _, line in chain(*runs)] or [""]
    is_word = first.isalpha() and len(first) > 2 and not first.isupper() and first not in others
    if is_word and len(others) > 1 and (first.lower() in _LABEL_HEADINGS or all(map(_is_code, others))):
        del runs[0][0]
        if not runs[0]:
            del runs[0]


def _is_code(label: str) -> bool:
    return (prefix := label.partition("-")[0]) == prefix.upper()


def _without_document_marks(sentence: list[NumberedLine]) -> list[NumberedLine]:
    return sentence[1:] if sentence[0][1].startswith(DOCUMENT_MARK) else sentence


def _counts_rows(sample: list[list[NumberedLine]]) -> bool:
    firsts = ((row, split_tokens(line)[0]) for rows in sample for row, (_, line) in enumerate(rows, 1))
    return all(first == str(row) for row, first in firsts)


def _label_index(column: str | int | None, width: int, path: str) -> int:
    if column is None:
        return width - 1
    if not str(column).isdecimal() or not 2 <= int(column) <= width:
        cure = f"give --column a number from 2 to {width}, or leave it out for the last"
        raise InputError(f"there is no label column {quoted(column)} among these {width}", cure, path)
    return int(column) - 1


def _fields(line: str, width: int, path: str, number: int) -> list[str]:
    fields = split_tokens(line)
    if len(fields) == width:
        return fields
    tabbed = tabbed_fields(line)
    if len(tabbed) == width and all(tabbed):
        return tabbed  # The word holds a space.
    cause = f"the other rows have {width} columns, and {quoted(line)} has {len(fields)}"
    raise InputError(cause, "give each word its label, or name another format with --format", path, number)
