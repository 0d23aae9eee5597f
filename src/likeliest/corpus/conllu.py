"""CoNLL-U, the format of Universal Dependencies."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from likeliest.corpus.sequence import Labelled
from likeliest.corpus.text import WHITE_SPACE, Block, split_tokens
from likeliest.errors import InputError, quoted

COLUMNS = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
_FORM, _WIDTH = COLUMNS.index("form"), len(COLUMNS)
_IDS = [f"\n{number}" for number in range(1, 500)]
_COMMENTS = re.compile(r"(?:#.*\n)*")
_PADDING = re.compile(r" (?:[\t\n]|$|(?<=[\t\n] ))")
_RANGE_OR_EMPTY_NODE = re.compile(r"\n\d+[-.]\d+")
_FIRST_ROW = re.compile(r" *(1|1-\d+|0\.1)[ \t]")
_STANDARD_COMMENT = re.compile(r"# *(sent_id|text|global\.columns|newdoc id|newpar id) *=")


class Sentence(NamedTuple):
    """`cells` has ten fields a row, and `rows` says which rows are words, unless all are.

    A row's first cell starts with the text since the row before: a line feed, and any comments.
    """

    first_line: int
    cells: list[str]
    rows: list[int] | None
    ending: str

    def column(self, index: int) -> list[str]:
        values = self.cells[index::_WIDTH]
        return values if self.rows is None else [values[row] for row in self.rows]

    @property
    def words(self) -> list[str]:
        return self.column(_FORM)

    def fill(self, index: int, values: Sequence[str]) -> None:
        if self.rows is None:
            self.cells[index::_WIDTH] = values
            return
        for row, value in zip(self.rows, values, strict=True):
            self.cells[row * _WIDTH + index] = value

    def text(self) -> str:
        return ("\t".join(self.cells).replace("\t\n", "\n") + self.ending).removeprefix("\n") + "\n\n"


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
    """The index of a column of labels, given by name or by number from 1. The default is UPOS."""
    indices = {key: index for index, name in enumerate(COLUMNS) for key in (name, str(index + 1))}
    index = indices.get("upos" if column is None else str(column).lower(), 0)
    if index <= _FORM:
        raise InputError(f"CoNLL-U has no column of labels called {quoted(column)}", "choose upos or xpos")
    return index


def sentence_of(paragraph: Block) -> Sentence:
    """One that holds only comments has no rows."""
    comments = _COMMENTS.match(paragraph.text)[0]  # type: ignore[index]
    body = "\n" + paragraph.text[len(comments) : -1]
    marked = body.replace("\n", "\t\n")
    cells = marked[1:].split("\t")
    ids = cells[::_WIDTH]
    tidy = len(cells) == _WIDTH * (len(marked) - len(body)) and all(cells)
    if not tidy or (" " in body and _PADDING.search(body)):
        return _mended(paragraph)
    rows = None
    if ids != _IDS[: len(ids)]:
        rows = [
            row for row, id in enumerate(ids) if id[1:].isdigit() or not _RANGE_OR_EMPTY_NODE.fullmatch(id)
        ]
        if [ids[row] for row in rows] != _IDS[: len(rows)]:
            return _mended(paragraph)
    cells[0] = f"\n{comments}{cells[0][1:]}"
    return Sentence(paragraph.first_line, cells, rows, "")


def _mended(paragraph: Block) -> Sentence:
    """A line at a time, for a sentence that is untidy, very long or wrong."""
    cells: list[str] = []
    rows: list[int] = []
    comments = ""
    for number, line in paragraph.numbered():
        if line.lstrip(" ").startswith("#"):
            comments += "\n" + line
            continue
        id, *fields = _fields(line, number)
        if id == str(len(rows) + 1):
            rows.append(len(cells) // _WIDTH)
        elif not _RANGE_OR_EMPTY_NODE.fullmatch("\n" + id):
            cause = f"this row is numbered {quoted(id)}, but word {len(rows) + 1} is next"
            raise InputError(cause, "restore the missing row or blank line", line=number)
        cells += [f"{comments}\n{id}", *fields]
        comments = ""
    return Sentence(paragraph.first_line, cells, rows, comments)


def _fields(line: str, number: int) -> list[str]:
    line = line.strip(WHITE_SPACE)
    fields = line.split("\t")
    if " " in line:
        fields = [field.strip(" ") for field in fields]
    if len(fields) != len(COLUMNS) and len(fields) < 7 and len(loose := split_tokens(line)) == len(COLUMNS):
        fields = loose  # An editor has turned tabs into spaces.
    if len(fields) != len(COLUMNS) or "" in fields:
        cause = f"a CoNLL-U row has 10 fields, and this one has {sum(map(bool, fields))}"
        raise InputError(cause, "separate them with single tabs, and write _ for an empty one", line=number)
    return fields


def read_conllu(paragraphs: Iterable[Block], path: str, column: str | int | None) -> Iterator[Labelled]:
    index = column_index(column)
    name = COLUMNS[index]
    for sentence in map(sentence_of, paragraphs):
        labels = sentence.column(index)
        if name in ("upos", "xpos") and set(labels) == {"_"} and (name == "upos" or len(labels) > 1):
            cause = f"this sentence has no {name.upper()} tags, only _"
            raise InputError(cause, "choose a filled column with --column", path, sentence.first_line)
        if labels:
            yield Labelled(sentence.words, labels, path, sentence.first_line, column=name)
