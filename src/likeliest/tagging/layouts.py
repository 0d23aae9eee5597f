"""Reads text that is to be tagged, as it arrives, and writes it back in the same layout with its tags."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple, TypeAlias

from likeliest._files import PathLike, plain_suffix
from likeliest.corpus import conllu
from likeliest.corpus.columns import Shape, sample_of, without_document_mark
from likeliest.corpus.delimited import delimiter_of, with_tabs
from likeliest.corpus.headings import take_preamble
from likeliest.corpus.sequence import paragraphs, whole_paragraphs
from likeliest.corpus.text import WHITE_SPACE, Block, read_blocks, splitter_for
from likeliest.errors import InputError
from likeliest.tagging.recognise import SAMPLE_LINES, read_head, recognise
from likeliest.tagging.tagger import Tagger

Cells: TypeAlias = Sequence[Sequence[str]]
"""A text for each word of each sentence."""

_ADDED_NAMES = ("tag", "confidence")
_MISC = conllu.COLUMNS.index("misc")
_CONFIDENCE = "Confidence="


class Batch(NamedTuple):
    """Sentences and their first lines. `write(tags)` or `write(tags, confidences)` gives the text."""

    sentences: list[list[str]]
    lines: Sequence[int]
    write: Callable[..., str]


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
        elif column:
            raise InputError("this is not CoNLL-U, so it has no column to fill", "leave out --column")
        elif format == "columns":
            yield from _column_batches(blocks)
        else:
            yield from _line_batches(blocks, map(str, tagger.tags), slashed=format == "slash")
    except InputError as error:
        raise error.at(path) from None


def _line_batches(blocks: Iterable[Block], tags: Iterable[str], slashed: bool) -> Iterator[Batch]:
    # A tag that holds a slash or a space could not be read back from word/TAG.
    can_slash = set("".join(tags)).isdisjoint("/" + WHITE_SPACE)
    for block in blocks:
        sentences = list(map(splitter_for(block.text), block.lines()))
        if slashed:
            sentences = [list(map(_without_tag, tokens)) for tokens in sentences]
        lines = range(block.first_line, block.first_line + len(sentences))
        yield Batch(sentences, lines, partial(_write_lines, can_slash, sentences))


def _without_tag(token: str) -> str:
    word, _, tag = token.rpartition("/")
    return word if word and tag else token


def _write_lines(can_slash: bool, *columns: Cells) -> str:
    sentences = map(zip, *columns)
    if can_slash and len(columns) == 2:
        return "".join([" ".join(map("/".join, rows)) + "\n" for rows in sentences])
    return "".join(["\n".join([*map("\t".join, rows), "\n"]) for rows in sentences])


def _conllu_batches(blocks: Iterable[Block], index: int) -> Iterator[Batch]:
    for whole in whole_paragraphs(blocks):
        sentences = list(map(conllu.sentence_of, whole))
        words, lines = [one.words for one in sentences], [one.first_line for one in sentences]
        yield Batch(words, lines, partial(_write_conllu, sentences, index))


def _write_conllu(
    sentences: list[conllu.Sentence], index: int, tags: Cells, confidences: Cells | None = None
) -> str:
    for n, sentence in enumerate(sentences):
        sentence.fill(index, tags[n])
        if confidences:
            sentence.fill(_MISC, list(map(_with_confidence, sentence.column(_MISC), confidences[n])))
    return "".join(map(conllu.Sentence.text, sentences))


def _with_confidence(misc: str, confidence: str) -> str:
    kept = [item for item in misc.split("|") if item != "_" and not item.startswith(_CONFIDENCE)]
    return "|".join([*kept, _CONFIDENCE + confidence])


def _column_batches(blocks: Iterator[Block]) -> Iterator[Batch]:
    """A heading, a title above it and a document mark are not words."""
    first, shape = next(blocks, Block("", 1)), None
    if delimiter := delimiter_of([line for _, line in first.numbered(SAMPLE_LINES)]):
        first, blocks = with_tabs(first, delimiter), (with_tabs(block, delimiter) for block in blocks)
    preamble = take_preamble(list(paragraphs(first.numbered(SAMPLE_LINES))))
    heading = "\n".join(line.rstrip(WHITE_SPACE) for _, line in preamble)
    for whole in whole_paragraphs(chain([first.from_line(preamble[-1][0] + 1 if preamble else 0)], blocks)):
        if not shape and (sample := sample_of(list(map(without_document_mark, whole)))):
            shape = Shape.of(preamble, sample, 1)
        rows = shape or Shape(1, 0, True)
        if whole := [sentence for paragraph in whole for sentence in rows.sentences(paragraph)]:
            runs = list(map(without_document_mark, whole))
            marks = [one.text.removesuffix(run.text) for one, run in zip(whole, runs, strict=True)]
            words = [rows.columns(run, rows.word_index)[0] for run in runs]
            yield Batch(
                words, [run.first_line for run in runs], partial(_write_columns, heading, marks, runs, rows)
            )
            heading = ""


def _write_columns(heading: str, marks: list[str], runs: list[Block], shape: Shape, *added: Cells) -> str:
    join = ("\t" if shape.tabbed or shape.width == 1 else " ").join
    parts = [join([heading, *_ADDED_NAMES[: len(added)]]) + "\n"] if heading else []
    for mark, run, *cells in zip(marks, runs, *added, strict=True):
        parts += [mark, "\n".join([*map(join, zip(shape.trimmed(run), *cells, strict=True)), "\n"])]
    return "".join(parts)
