"""CoNLL-U, the format of Universal Dependencies."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from likeliest.corpus.sequence import Labelled, NumberedLine, paragraphs
from likeliest.corpus.text import WHITE_SPACE, split_tokens
from likeliest.errors import InputError, quoted

COLUMNS = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
_FORM = COLUMNS.index("form")
_RANGE_OR_EMPTY_NODE = re.compile(r"\d+[-.]\d+")
_FIRST_ROW = re.compile(r" *(1|1-\d+|0\.1)[ \t]")
_STANDARD_COMMENT = re.compile(r"# *(sent_id|text|global\.columns|newdoc id|newpar id) *=")


class Sentence(NamedTuple):
    """A sentence's lines as they were read, and the fields of those that are words, by index in `lines`."""

    first_line: int
    lines: list[str]
    rows: dict[int, list[str]]

    def column(self, index: int) -> list[str]:
        return [fields[index] for fields in self.rows.values()]

    @property
    def words(self) -> list[str]:
        return self.column(_FORM)

    def with_column(self, index: int, values: Sequence[str]) -> str:
        """The sentence as text, with one column replaced and all else kept."""
        lines = self.lines.copy()
        for (row, fields), value in zip(self.rows.items(), values, strict=True):
            lines[row] = "\t".join([*fields[:index], value, *fields[index + 1 :]])
        return "\n".join(lines) + "\n\n"


def looks_like_conllu(lines: Iterable[str]) -> bool:
    """Whether the first row is numbered 1 and has about ten fields, or follows a standard comment."""
    commented = False
    for line in lines:
        if line.lstrip(" ").startswith("#"):
            commented = commented or bool(_STANDARD_COMMENT.match(line.lstrip(" ")))
        elif line.strip(WHITE_SPACE):
            fields = split_tokens(line)
            wide = line.count("\t") >= 7 or (len(fields) == len(COLUMNS) and "_" in fields)
            return bool(_FIRST_ROW.match(line)) and (wide or (commented and len(fields) > 5))
    return False


def column_index(column: str | int | None) -> int:
    """The index of a column given by name, or by number from 1. The default is UPOS."""
    name = "upos" if column is None else str(column).lower()
    if name.isdecimal() and 1 <= int(name) <= len(COLUMNS):
        return int(name) - 1
    if name not in COLUMNS:
        raise InputError(f"CoNLL-U has no column {quoted(column)}", "choose upos or xpos")
    return COLUMNS.index(name)


def read_sentences(lines: Iterable[NumberedLine], path: str) -> Iterator[Sentence]:
    """Every paragraph of the file. One that holds only comments has no rows."""
    for paragraph in paragraphs(lines):
        rows: dict[int, list[str]] = {}
        for index, (number, line) in enumerate(paragraph):
            fields = line.split("\t")
            if len(fields) != len(COLUMNS) or " " in line or "" in fields or line[0] == "#":
                if line.lstrip(" ").startswith("#"):
                    continue
                fields = _fields(line, path, number)
            if fields[0] == str(len(rows) + 1):
                rows[index] = fields
            elif not _RANGE_OR_EMPTY_NODE.fullmatch(fields[0]):
                cause = f"this row is numbered {quoted(fields[0])}, but word {len(rows) + 1} is next"
                raise InputError(cause, "restore the missing row or blank line", path, number)
        yield Sentence(paragraph[0][0], [line for _, line in paragraph], rows)


def _fields(line: str, path: str, number: int) -> list[str]:
    line = line.strip(WHITE_SPACE)
    fields = line.split("\t")
    if " " in line:
        fields = [field.strip(" ") for field in fields]
    if len(fields) != len(COLUMNS) and len(fields) < 7 and len(loose := split_tokens(line)) == len(COLUMNS):
        fields = loose  # An editor has turned tabs into spaces.
    if len(fields) != len(COLUMNS) or "" in fields:
        cause = f"a CoNLL-U row has 10 fields, and this one has {sum(map(bool, fields))}"
        raise InputError(cause, "separate them with single tabs, and write _ for an empty one", path, number)
    return fields


def read_conllu(lines: Iterable[NumberedLine], path: str, column: str | int | None) -> Iterator[Labelled]:
    index = column_index(column)
    name = COLUMNS[index]
    for sentence in read_sentences(lines, path):
        labels = sentence.column(index)
        if name in ("upos", "xpos") and set(labels) == {"_"} and (name == "upos" or len(labels) > 1):
            cause = f"this sentence has no {name.upper()} tags, only _"
            raise InputError(cause, "choose a filled column with --column", path, sentence.first_line)
        if labels:
            yield Labelled(sentence.words, labels, path, sentence.first_line, column=name)
