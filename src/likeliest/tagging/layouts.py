"""Reads text that is to be tagged, as it arrives, and writes it back in the same layout with its tags."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from typing import NamedTuple, TypeAlias

from likeliest._files import PathLike, plain_suffix
from likeliest.corpus import conllu
from likeliest.corpus.columns import DOCUMENT_MARK, split_rows, tabbed_fields, take_preamble
from likeliest.corpus.lines import is_slashed
from likeliest.corpus.sequence import NumberedLine, paragraphs
from likeliest.corpus.text import WHITE_SPACE, Block, read_blocks, split_tokens
from likeliest.errors import InputError, quoted
from likeliest.tagging.recognise import SAMPLE_LINES, is_numbered, read_head, recognise
from likeliest.tagging.tagger import Tagger

_THROUGH_LAST_BLANK_LINE = re.compile(r".*^[ \t\f\v]*\n", re.DOTALL | re.MULTILINE)

Tags: TypeAlias = Sequence[Sequence[str]]


class Batch(NamedTuple):
    """Sentences, the line at which each starts, and a function that gives their text with tags."""

    sentences: list[list[str]]
    lines: Sequence[int]
    write: Callable[[Tags], str]


def read_batches(
    path: PathLike, tagger: Tagger, format: str | None, column: str | None, encoding: str
) -> Iterator[Batch]:
    """`format` is "lines", "slash", "columns", "conllu", or None. CoNLL-U gets its tags in `column`."""
    blocks = read_blocks(path, encoding)
    try:
        head = [] if format else read_head(blocks)
        format = format or ("conllu" if plain_suffix(path) == ".conllu" else recognise(head, tagger))
        blocks = chain(head, blocks)
        if format == "conllu":
            yield from _conllu_batches(blocks, str(path), conllu.column_index(column or tagger.conllu_column))
        elif format == "columns":
            yield from _column_batches(blocks, _end_of_preamble(head))
        else:
            yield from _line_batches(blocks, map(str, tagger.tags), slashed=format == "slash")
    except InputError as error:
        raise error.at(path) from None


def _line_batches(blocks: Iterable[Block], tags: Iterable[str], slashed: bool) -> Iterator[Batch]:
    # A tag that holds a slash or a space could not be read back from word/TAG.
    write = write_slashed if set("".join(tags)).isdisjoint("/" + WHITE_SPACE) else write_columns
    for block in blocks:
        sentences = list(map(split_tokens, block.lines()))
        if slashed:
            sentences = [[_without_tag(token) for token in tokens] for tokens in sentences]
        yield Batch(
            sentences, range(block.first_line, block.first_line + len(sentences)), partial(write, sentences)
        )


def _without_tag(token: str) -> str:
    return token.rpartition("/")[0] if is_slashed(token) else token


def write_slashed(sentences: Tags, tags: Tags) -> str:
    pairs = map(zip, sentences, tags)
    return "".join([" ".join(map("/".join, sentence)) + "\n" for sentence in pairs])


def write_columns(*columns: Tags) -> str:
    """A word a line, and a blank line after each sentence."""
    sentences = map(zip, *columns)
    return "".join(["\n".join([*map("\t".join, rows), "\n"]) for rows in sentences])


def _end_of_preamble(head: list[Block]) -> int:
    lines = enumerate(chain.from_iterable(block.lines() for block in head), 1)
    return max(
        (number for number, _ in take_preamble(list(paragraphs(islice(lines, SAMPLE_LINES))))), default=0
    )


def _whole_paragraphs(blocks: Iterable[Block], together: int = 0) -> Iterator[list[NumberedLine]]:
    """Numbered lines, in lists that end where a paragraph does, but not within the first `together`."""
    waiting: list[NumberedLine] = []
    for block in blocks:
        lines = list(enumerate(block.lines(), block.first_line))
        match = _THROUGH_LAST_BLANK_LINE.match(block.text)
        if match and block.first_line + (cut := match[0].count("\n")) > together:
            yield waiting + lines[:cut]
            waiting, lines = [], lines[cut:]
        waiting += lines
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
        yield Batch(
            [sentence.words for sentence in sentences],
            [one.first_line for one in sentences],
            partial(write, sentences),
        )


def _column_batches(blocks: Iterable[Block], end_of_preamble: int) -> Iterator[Batch]:
    """Each row gains a last column. A heading, a title above it and a document mark are not words."""
    shape = None
    for lines in _whole_paragraphs(blocks, end_of_preamble):
        runs = [[(number, line.strip(WHITE_SPACE)) for number, line in run] for run in paragraphs(lines)]
        if not runs:
            continue
        preamble = "\n".join(line for _, line in take_preamble(runs)) if shape is None else ""
        runs = runs or [[]]
        marks = [run.pop(0)[1] + "\n" if run and run[0][1].startswith(DOCUMENT_MARK) else "" for run in runs]
        shape = shape or _Shape.of(runs)
        rows = shape or _Shape(1, 0, "\t")
        if preamble:
            marks[0] = f"{preamble}{rows.separator}tag\n{marks[0]}"
        yield Batch(
            [[rows.word(*row) for row in run] for run in runs],
            [run[0][0] if run else 0 for run in runs],
            partial(rows.write, marks, runs),
        )


class _Shape(NamedTuple):
    width: int
    word_index: int
    separator: str

    @classmethod
    def of(cls, runs: list[list[NumberedLine]]) -> "_Shape | None":
        sample = split_rows([run for run in runs[:SAMPLE_LINES] if run])
        if not sample:
            return None
        width = Counter(map(len, chain(*sample))).most_common(1)[0][0]
        spaced = width > 1 and not any("\t" in line for _, line in chain(*runs))
        return cls(width, int(is_numbered(sample)), " " if spaced else "\t")

    def word(self, number: int, line: str) -> str:
        fields = split_tokens(line)
        if len(fields) != self.width:
            fields = tabbed_fields(line)  # The word may hold a space.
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
