"""Reads text that is to be tagged, as it arrives, and writes it back in the same layout with its tags."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from typing import NamedTuple, TypeAlias

from likeliest._files import PathLike, plain_suffix
from likeliest._kinds import kind_of
from likeliest.corpus import conllu
from likeliest.corpus.columns import DOCUMENT_MARK, is_heading
from likeliest.corpus.lines import is_slashed
from likeliest.corpus.sequence import NumberedLine, paragraphs
from likeliest.corpus.text import WHITE_SPACE, Block, read_blocks, split_tokens
from likeliest.errors import InputError, quoted

_SAMPLE_LINES = 50
_COMMENT = re.compile(r" *#( |.*=)")
_THROUGH_LAST_BLANK_LINE = re.compile(r".*^[ \t\f\v]*\n", re.DOTALL | re.MULTILINE)

Tags: TypeAlias = Sequence[Sequence[str]]


class Batch(NamedTuple):
    """Sentences, and the function that gives their text with a tag for each word."""

    sentences: list[list[str]]
    write: Callable[[Tags], str]


def read_batches(
    path: PathLike, tags: Collection[str], format: str | None, column: str | int, encoding: str
) -> Iterator[Batch]:
    """`format` is "lines", "slash", "columns", "conllu", or None to recognise it with the help of `tags`.

    `column` is where CoNLL-U gets its tags.
    """
    blocks = read_blocks(path, encoding)
    try:
        head = [] if format else _head(blocks)
        format = format or ("conllu" if plain_suffix(path) == ".conllu" else _recognise(head, tags))
        blocks = chain(head, blocks)
        if format == "conllu":
            yield from _conllu_batches(blocks, str(path), conllu.column_index(column))
        elif format == "columns":
            yield from _column_batches(blocks)
        else:
            yield from _line_batches(blocks, tags, slashed=format == "slash")
    except InputError as error:
        raise error.at(path) from None


def _head(blocks: Iterator[Block]) -> list[Block]:
    """Enough to recognise. A line of several words is, so that a pipe gets its answer at once."""
    head: list[Block] = []
    filled = 0
    for block in blocks:
        head.append(block)
        for line in block.lines():
            if _COMMENT.match(line):
                continue
            width = len(split_tokens(line))
            filled += width
            if width > 1 or filled >= _SAMPLE_LINES or (filled and not width):
                return head
    return head


def _recognise(head: list[Block], tags: Collection[str]) -> str:
    lines = [line for block in head for line in block.lines()]
    if conllu.looks_like_conllu(lines):
        return "conllu"
    if kind := kind_of("\n".join(line[:1000] for line in lines[:_SAMPLE_LINES]).encode()):
        raise InputError(f"this is {kind}, not text to tag", "give tokenised text, or force it with --format")
    runs = [
        [split_tokens(line) for _, line in run] for run in paragraphs(enumerate(lines[: 8 * _SAMPLE_LINES]))
    ]
    tokens = list(islice(chain.from_iterable(chain(*runs)), 1000))
    if 2 * sum(is_slashed(token) and token.rpartition("/")[2] in tags for token in tokens) > len(tokens):
        return "slash"
    ended = len(runs) > 1 or (bool(runs) and not lines[-1].strip(WHITE_SPACE))
    return "columns" if runs and _are_columns(runs, ended, tags) else "lines"


def _are_columns(runs: list[list[list[str]]], ended: bool, tags: Collection[str]) -> bool:
    """Rows are equally wide, and are lone words in paragraphs, or have a column of labels."""
    rows = list(chain(*runs))
    width, agreeing = Counter(map(len, rows)).most_common(1)[0]
    if rows[0][0] == DOCUMENT_MARK:
        return True
    if 4 * agreeing < 3 * len(rows) or max(map(len, runs)) < 2:
        return False
    if width == 1:
        return ended or len(rows) >= _SAMPLE_LINES
    columns = list(zip(*(row for row in rows if len(row) == width), strict=True))
    for cells in columns[1:]:
        if 2 * sum(cell in tags and any(map(str.isalnum, cell)) for cell in cells) > len(cells):
            return True
    labelled = 2 * len(set(columns[-1])) < len(set(columns[0])) and any(
        map(str.isalpha, "".join(columns[-1]))
    )
    return len(runs) > 1 and (_is_numbered(runs) or (labelled and len(rows) >= _SAMPLE_LINES // 2))


def _is_numbered(runs: list[list[list[str]]]) -> bool:
    return all(len(row) > 1 and row[0] == str(number) for run in runs for number, row in enumerate(run, 1))


def _line_batches(blocks: Iterable[Block], tags: Collection[str], slashed: bool) -> Iterator[Batch]:
    # A tag that holds a slash or a space could not be read back from word/TAG.
    write = write_slashed if set("".join(tags)).isdisjoint("/" + WHITE_SPACE) else write_columns
    for block in blocks:
        sentences = list(map(split_tokens, block.lines()))
        if slashed:
            sentences = [[_without_tag(token) for token in tokens] for tokens in sentences]
        yield Batch(sentences, partial(write, sentences))


def _without_tag(token: str) -> str:
    return token.rpartition("/")[0] if is_slashed(token) else token


def write_slashed(sentences: Tags, tags: Tags) -> str:
    pairs = map(zip, sentences, tags)
    return "".join([" ".join(map("/".join, sentence)) + "\n" for sentence in pairs])


def write_columns(*columns: Tags) -> str:
    """A word a line, and a blank line after each sentence."""
    sentences = map(zip, *columns)
    return "".join(["\n".join([*map("\t".join, rows), "\n"]) for rows in sentences])


def _whole_paragraphs(blocks: Iterable[Block]) -> Iterator[list[NumberedLine]]:
    """Numbered lines, in lists that end where a paragraph does."""
    waiting: list[NumberedLine] = []
    for block in blocks:
        lines = list(enumerate(block.lines(), block.first_line))
        match = _THROUGH_LAST_BLANK_LINE.match(block.text)
        if cut := match[0].count("\n") if match else 0:
            yield waiting + lines[:cut]
            waiting = []
        waiting += lines[cut:]
    yield waiting


def _conllu_batches(blocks: Iterable[Block], path: str, index: int) -> Iterator[Batch]:
    def write(sentences: list[conllu.Sentence], tags: Tags) -> str:
        return "".join(
            sentence.with_column(index, row) for sentence, row in zip(sentences, tags, strict=True)
        )

    if conllu.COLUMNS[index] in ("id", "form"):
        raise InputError("tags would replace the words or their numbers", "give --column upos or xpos")
    for lines in _whole_paragraphs(blocks):
        sentences = list(conllu.read_sentences(lines, path))
        yield Batch([sentence.words for sentence in sentences], partial(write, sentences))


def _column_batches(blocks: Iterable[Block]) -> Iterator[Batch]:
    """Each row gains a last column. A heading or a document mark is not a word."""
    shape = None
    for lines in _whole_paragraphs(blocks):
        runs = [[(number, line.strip(WHITE_SPACE)) for number, line in run] for run in paragraphs(lines)]
        if not runs:
            continue
        heading = runs[0].pop(0)[1] if shape is None and is_heading(runs[0][0][1]) else None
        marks = [run.pop(0)[1] + "\n" if run and run[0][1].startswith(DOCUMENT_MARK) else "" for run in runs]
        shape = shape or _Shape.of(runs)
        rows = shape or _Shape(1, 0, "\t")
        if heading:
            marks[0] = f"{heading}{rows.separator}tag\n{marks[0]}"
        yield Batch([[rows.word(*row) for row in run] for run in runs], partial(rows.write, marks, runs))


class _Shape(NamedTuple):
    width: int
    word_index: int
    separator: str

    @classmethod
    def of(cls, runs: list[list[NumberedLine]]) -> "_Shape | None":
        sample = [[split_tokens(line) for _, line in run] for run in runs[:_SAMPLE_LINES] if run]
        if not sample:
            return None
        width = Counter(map(len, chain(*sample))).most_common(1)[0][0]
        spaced = width > 1 and not any("\t" in line for _, line in chain(*runs))
        return cls(width, int(_is_numbered(sample)), " " if spaced else "\t")

    def word(self, number: int, line: str) -> str:
        fields = split_tokens(line)
        if len(fields) != self.width:
            fields = [field.strip(" ") for field in line.split("\t")]  # The word may hold a space.
        if len(fields) != self.width:
            cause = f"the other rows have {self.width} columns, and {quoted(line)} does not"
            raise InputError(cause, "mend the row, or name another format with --format", line=number)
        return fields[self.word_index]

    def write(self, marks: list[str], runs: list[list[NumberedLine]], tags: Tags) -> str:
        parts = []
        for mark, run, row in zip(marks, runs, tags, strict=True):
            parts += [
                mark,
                *(f"{line}{self.separator}{tag}\n" for (_, line), tag in zip(run, row, strict=True)),
                "\n",
            ]
        return "".join(parts)
