"""A word a line with its labels beside it, and a blank line between sentences."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, groupby, islice, pairwise
from typing import NamedTuple

from likeliest.corpus.headings import Heading, heading_of, refuse_title, take_odd_heading, take_preamble
from likeliest.corpus.sequence import Labelled, NumberedLine
from likeliest.corpus.text import WHITE_SPACE, Block, split_tokens, splitter_for
from likeliest.errors import InputError, quoted

_SAMPLE_PARAGRAPHS, _SAMPLE_ROWS = 50, 400
_ROWS_TO_JUDGE = 10
_CLOSING_QUOTE = re.compile(r'"(?<=[^\t\n]")[\t\n]')
_QUOTED = re.compile(r'"((?:[^"]|"")+)"')
_NUMBER = re.compile(r"[-+]?[0-9][0-9.,]*(e[-+]?[0-9]+)?", re.IGNORECASE)
DATE_OR_TIME = re.compile(r".{0,10}?[0-9]+[-/:. ][0-9A-Za-z]+[-/:., ]+[0-9]|[0-9]+[-/:][0-9]+$")
DOCUMENT_MARK = "-DOCSTART-"


class Shape(NamedTuple):
    """How many columns there are, which holds the words, whether tabs separate them, and their names."""

    width: int
    word_index: int
    tabbed: bool
    heading: Heading | None = None

    @classmethod
    def of(cls, preamble: list[NumberedLine], sample: list[list[NumberedLine]], least_width: int) -> "Shape":
        """Unless a heading names it, the word is the first column, or the second if the first counts rows."""
        runs, lines = split_rows(sample), [line.strip(WHITE_SPACE) for _, line in chain(*sample)]
        width = max(Counter(map(len, chain(*runs))).most_common(1)[0][0], least_width)
        tabbed = 2 * sum("\t" in line for line in lines) > len(lines)
        if preamble and (heading := heading_of(preamble[-1][1])):
            return cls(len(heading.names), heading.word_index, "\t" in preamble[-1][1] or tabbed, heading)
        return cls(width, int(width > least_width and is_numbered(runs)), tabbed)

    def sentences(self, paragraph: Block) -> Iterator[Block]:
        """A paragraph is one, unless a column numbers the sentences. An empty cell continues the last."""
        if not self.heading or (index := self.heading.sentence_index) is None or not paragraph.text:
            yield paragraph
            return
        lines, starts, name = paragraph.numbered(), [], None
        for row, (number, line) in enumerate(lines):
            if (own := self._row(line, number, ())[index] or name) != name or not row:
                starts.append(row)
            name = own
        for first, last in pairwise([*starts, len(lines)]):
            yield Block("".join([line + "\n" for _, line in lines[first:last]]), lines[first][0])

    def columns(self, paragraph: Block, *wanted: int) -> list[list[str]]:
        """These columns of some rows. Only other columns may have empty cells."""
        text, step = paragraph.text, self.width + 1
        if "\t" not in text or not (" " in text or _CLOSING_QUOTE.search(text)):
            # No text holds a NUL, so it can mark the end of each row.
            cells, rows = splitter_for(text)(text.replace("\n", " \0 ")), text.count("\n")
            if len(cells) == rows * step and cells[self.width :: step].count("\0") == rows:
                return [cells[index::step] for index in wanted]
        table = [self._row(line, number, wanted) for number, line in paragraph.numbered()]
        return [[row[index] for row in table] for index in wanted]

    def trimmed(self, paragraph: Block) -> list[str]:
        """The rows without white space at their ends, but for the tabs of empty cells."""
        tabs = self.width - 1 if self.tabbed else 0
        return [
            line.strip(" " if line.count("\t") == tabs > 0 else WHITE_SPACE) for line in paragraph.lines()
        ]

    def _row(self, line: str, number: int, wanted: tuple[int, ...]) -> list[str]:
        """Tabs go before spaces, since a word may hold a space."""
        fields = tabbed_fields(line)
        if len(fields) != self.width and self.tabbed:
            fields = [field.strip(" ") for field in line.split("\t")]
            fields = fields if any(fields[self.width :]) else fields[: self.width]
        if len(fields) != self.width:
            fields = split_tokens(line)
        elif '"' in line:
            fields = _unquoted(fields)
        if len(fields) != self.width or not all(fields[index] for index in wanted):
            cause = (
                f"the other rows have {self.width} columns, and {quoted(line)} has {sum(map(bool, fields))}"
            )
            raise InputError(cause, "mend the row, or name another format with --format", line=number)
        return fields


def _unquoted(fields: list[str]) -> list[str]:
    """A spreadsheet quotes every cell of text, or else those that hold a comma or a quotation mark."""
    matches = list(map(_QUOTED.fullmatch, fields))
    every = len(fields) > 1 and all(
        match or field.isdecimal() for match, field in zip(matches, fields, strict=True)
    )
    return [
        match[1].replace('""', '"') if match and (every or not set(match[1]).isdisjoint(',;"')) else field
        for match, field in zip(matches, fields, strict=True)
    ]


def read_columns(paragraphs: Iterable[Block], path: str, column: str | int | None) -> Iterator[Labelled]:
    """The label is in the last column, unless a heading or `column` names another."""
    runs = (run for run in map(without_document_mark, paragraphs) if run.text)
    first = list(islice(runs, _SAMPLE_PARAGRAPHS))
    sample = sample_of(first)
    if not (preamble := take_preamble(sample)):
        refuse_title(list(chain(*sample)))
    had_heading = bool(preamble) or take_odd_heading(sample)
    if not sample:
        return
    shape = Shape.of(preamble, sample, 2)
    label_index = _label_index(column, shape, sample)
    if not shape.heading:
        _refuse_tables(shape, sample, had_heading)
    first = [rest for run in first if (rest := run.from_line(sample[0][0][0])).text]
    for sentence in chain.from_iterable(map(shape.sentences, chain(first, runs))):
        words, labels = shape.columns(sentence, shape.word_index, label_index)
        yield Labelled(words, labels, path, sentence.first_line, column=column and label_index + 1)


def _refuse_tables(shape: Shape, sample: list[list[NumberedLine]], had_heading: bool) -> None:
    """With no heading to name it, the column that is taken for the words must look the part."""
    rows = [tabbed_fields(line) if shape.tabbed else split_tokens(line) for _, line in chain(*sample)]
    rows = [row for row in rows if len(row) == shape.width or shape.tabbed]
    if 2 * sum(row[0].count(" ") == row[-1].count(" ") > 0 for row in rows if len(row) > 1) > len(rows):
        cure = "put the labels on the line below the words, or write word/TAG"
        raise InputError("each row holds a whole sentence, and then its labels", cure)
    cells = [row[shape.word_index] for row in rows if len(row) > shape.word_index + 2]
    if 2 * len(cells) > len(rows) and (
        is_index(cells) or (had_heading and all(map(_NUMBER.fullmatch, cells)))
    ):
        cure = "name the columns in a first row (sentence, word, tag), or give an hmm command --label-column"
        raise InputError(f"column {shape.word_index + 1} does not seem to hold the words", cure)


def is_index(cells: list[str]) -> bool:
    """Whether a column tells the time, counts the rows, or names runs of them."""
    if len(cells) < 3:
        return False
    if all(cell.isdecimal() and len(cell) < 19 for cell in cells):
        return cells == sorted(cells, key=int)
    runs = [cell for cell, _ in groupby(cells)]
    return all(map(DATE_OR_TIME.match, cells)) or 2 <= len(set(runs)) == len(runs) <= len(cells) / 2


def sample_of(paragraphs: list[Block]) -> list[list[NumberedLine]]:
    return [
        paragraph.numbered(_SAMPLE_ROWS) for paragraph in paragraphs[:_SAMPLE_PARAGRAPHS] if paragraph.text
    ]


def without_document_mark(paragraph: Block) -> Block:
    marked = paragraph.text.lstrip(WHITE_SPACE).startswith(DOCUMENT_MARK)
    return paragraph.from_line(paragraph.first_line + 1) if marked else paragraph


def is_numbered(runs: list[list[list[str]]]) -> bool:
    return all(len(row) > 1 and row[0] == str(number) for run in runs for number, row in enumerate(run, 1))


def split_rows(runs: list[list[NumberedLine]]) -> list[list[list[str]]]:
    """At white space, or at tabs if only those make the rows equally wide, as where words hold spaces."""
    spaced = [[split_tokens(line) for _, line in run] for run in runs]
    tabbed = [[tabbed_fields(line) for _, line in run] for run in runs]
    widths = set(map(len, chain(*tabbed)))
    return tabbed if len(widths) == 1 and widths != {1} and len(set(map(len, chain(*spaced)))) > 1 else spaced


def tabbed_fields(line: str) -> list[str]:
    return [field.strip(" ") for field in line.strip(WHITE_SPACE).split("\t")]


def _label_index(column: str | int | None, shape: Shape, sample: list[list[NumberedLine]]) -> int:
    names = shape.heading.names if shape.heading else []
    indices = {
        key: n for n in range(shape.width) for key in (str(n + 1), *names[n : n + 1]) if n != shape.word_index
    }
    if column is None and shape.heading and shape.heading.label_index is not None:
        return shape.heading.label_index
    if column is None and shape.word_index == shape.width - 1:
        raise InputError(
            "no column of labels follows the words", "name it tag in the heading, or give --column"
        )
    if column is None:
        _refuse_words_as_labels([row for row in chain(*split_rows(sample)) if len(row) == shape.width])
        return shape.width - 1
    if str(column).lower() not in indices:
        cure = f"leave out --column, or choose from {quoted(list(indices))}"
        raise InputError(f"there is no label column {quoted(column)} among these {shape.width}", cure)
    return indices[str(column).lower()]


def _refuse_words_as_labels(rows: list[list[str]]) -> None:
    """As where the tags come first, or lemmas last."""
    if len(rows) < _ROWS_TO_JUDGE:
        return
    *others, last = zip(*rows, strict=True)
    wordy = 2 * sum(cell.isalpha() and cell.islower() for cell in last) > len(rows) and 3 * len(
        set(last)
    ) > len(rows)
    for number, cells in enumerate(others, 1):
        if wordy and 1 < len(set(cells)) < len(set(last)) / 2 and not cells[0].isdecimal():
            cure = (
                f"give --column {number}"
                if number > 1
                else "put the words first, or name the columns tag and word"
            )
            raise InputError(f"the last column seems to hold words, and column {number} their labels", cure)
