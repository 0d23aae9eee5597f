"""Reads text that is to be tagged, as it arrives, and writes it back in the same layout with its tags."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple, TypeAlias

from likeliest._files import PathLike, plain_suffix
from likeliest.corpus import conllu
from likeliest.corpus.columns import Shape, sample_of, without_document_mark
from likeliest.corpus.headings import take_preamble
from likeliest.corpus.sequence import paragraphs, whole_paragraphs
from likeliest.corpus.text import WHITE_SPACE, Block, read_blocks, splitter_for
from likeliest.errors import InputError
from likeliest.tagging.recognise import SAMPLE_LINES, read_head, recognise
from likeliest.tagging.tagger import Tagger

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
        blocks = chain([Block("".join(block.text for block in head), 1)] if head else [], blocks)
        if format == "conllu":
            yield from _conllu_batches(blocks, conllu.column_index(column or tagger.conllu_column))
        elif format == "columns":
            yield from _column_batches(blocks)
        else:
            yield from _line_batches(blocks, map(str, tagger.tags), slashed=format == "slash")
    except InputError as error:
        raise error.at(path) from None


def _line_batches(blocks: Iterable[Block], tags: Iterable[str], slashed: bool) -> Iterator[Batch]:
    # A tag that holds a slash or a space could not be read back from word/TAG.
    write = write_slashed if set("".join(tags)).isdisjoint("/" + WHITE_SPACE) else write_columns
    for block in blocks:
        sentences = list(map(splitter_for(block.text), block.lines()))
        if slashed:
            sentences = [list(map(_without_tag, tokens)) for tokens in sentences]
        yield Batch(
            sentences, range(block.first_line, block.first_line + len(sentences)), partial(write, sentences)
        )


def _without_tag(token: str) -> str:
    word, _, tag = token.rpartition("/")
    return word if word and tag else token


def write_slashed(sentences: Tags, tags: Tags) -> str:
    pairs = map(zip, sentences, tags)
    return "".join([" ".join(map("/".join, sentence)) + "\n" for sentence in pairs])


def write_columns(*columns: Tags) -> str:
    """A word a line, and a blank line after each sentence."""
    sentences = map(zip, *columns)
    return "".join(["\n".join([*map("\t".join, rows), "\n"]) for rows in sentences])


def _conllu_batches(blocks: Iterable[Block], index: int) -> Iterator[Batch]:
    for whole in whole_paragraphs(blocks):
        sentences = list(map(conllu.sentence_of, whole))
        lines = [sentence.first_line for sentence in sentences]
        yield Batch(
            [sentence.words for sentence in sentences], lines, partial(_fill_column, sentences, index)
        )


def _fill_column(sentences: list[conllu.Sentence], index: int, tags: Tags) -> str:
    return "".join([sentence.with_column(index, row) for sentence, row in zip(sentences, tags, strict=True)])


def _column_batches(blocks: Iterator[Block]) -> Iterator[Batch]:
    """Each row gains a last column. A heading, a title above it and a document mark are not words."""
    first, shape = next(blocks, Block("", 1)), None
    preamble = take_preamble(list(paragraphs(first.numbered(SAMPLE_LINES))))
    heading = "\n".join(line.rstrip(WHITE_SPACE) for _, line in preamble)
    for whole in whole_paragraphs(chain([first.from_line(preamble[-1][0] + 1 if preamble else 0)], blocks)):
        if not shape and (sample := sample_of(list(map(without_document_mark, whole)))):
            shape = Shape.of(preamble, sample, 1)
        rows = shape or Shape(1, 0, True)
        if not (whole := [sentence for paragraph in whole for sentence in rows.sentences(paragraph)]):
            continue
        runs = list(map(without_document_mark, whole))
        marks = [one.text.removesuffix(run.text) for one, run in zip(whole, runs, strict=True)]
        marks[0], heading = (heading and f"{heading}{_separator(rows)}tag\n") + marks[0], ""
        sentences = [rows.columns(run, rows.word_index)[0] for run in runs]
        yield Batch(sentences, [run.first_line for run in runs], partial(_add_column, marks, runs, rows))


def _separator(shape: Shape) -> str:
    return "\t" if shape.tabbed or shape.width == 1 else " "


def _add_column(marks: list[str], runs: list[Block], shape: Shape, tags: Tags) -> str:
    parts, separator = [], _separator(shape)
    for mark, run, row in zip(marks, runs, tags, strict=True):
        pairs = zip(shape.trimmed(run), row, strict=True)
        parts += [mark, *[f"{line}{separator}{tag}\n" for line, tag in pairs], "\n"]
    return "".join(parts)
