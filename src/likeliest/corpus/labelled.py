"""Labelled sequences from files of any format, or from a program's own lists."""

import os
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import Any, TypeAlias

from likeliest._files import PathLike, files_in, plain_suffix
from likeliest.corpus.columns import read_columns
from likeliest.corpus.conllu import read_conllu
from likeliest.corpus.delimited import delimiter_of, with_tabs
from likeliest.corpus.detect import detect_format, one_token_a_line
from likeliest.corpus.lines import read_paired, read_slashed
from likeliest.corpus.preterminals import read_brackets, tagged_words
from likeliest.corpus.sequence import Labelled, NumberedLine, whole_paragraphs
from likeliest.corpus.text import WHITE_SPACE, Block, read_blocks
from likeliest.errors import InputError, quoted
from likeliest.trees import Tree

FORMATS = ("slash", "columns", "conllu", "paired", "brackets")

Column: TypeAlias = str | int | Mapping[str, str | int | None] | None
Corpus: TypeAlias = PathLike | Iterable[PathLike] | Iterable[Labelled | Tree | Iterable[tuple[Any, Any]]]

_SAMPLE_LINES = 400
_SAMPLE_CHARACTERS = 200_000


def read_labelled(
    paths: PathLike | Iterable[PathLike],
    *,
    format: str | None = None,
    column: Column = None,
    characters: bool = False,
    encoding: str = "utf-8",
) -> Iterator[Labelled]:
    """The sequences of some files and folders, as they are read.

    `format` is one of `FORMATS`; without it, each file's is recognised. `column` picks the labels of CoNLL-U
    (by name) or of columns (by name or by number from 1); a mapping gives one for each format.
    `characters` reads paired lines a character at a time even if they hold spaces.
    """
    if format not in (None, *FORMATS):
        raise InputError(f"there is no format {quoted(format)}", f"choose from {', '.join(FORMATS)}")
    for path in files_in(paths):
        yield from _sequences(path, read_blocks(path, encoding), format, column, characters)


def labelled_in(
    path: str, lines: Iterable[NumberedLine], format: str | None, column: Column, characters: bool
) -> Iterable[Labelled]:
    """The sequences of a file whose lines have all been read."""
    whole = Block("".join([line + "\n" for _, line in lines]), 1)
    return _sequences(path, iter([whole]), format, column, characters)


def _sequences(
    path: str, blocks: Iterator[Block], format: str | None, column: Column, characters: bool
) -> Iterator[Labelled]:
    try:
        head, sample = _sample(blocks)
        if not sample:
            return
        blocks = chain(head, blocks)
        if format in (None, "columns") and (delimiter := delimiter_of(sample)):
            format, blocks = "columns", (with_tabs(block, delimiter) for block in blocks)
        format = format or ("conllu" if plain_suffix(path) == ".conllu" else detect_format(sample))
        if isinstance(column, Mapping):
            column = column.get(format)
        lines = chain.from_iterable(block.numbered() for block in blocks)
        if format in ("conllu", "columns"):
            read = read_conllu if format == "conllu" else read_columns
            yield from read(chain.from_iterable(whole_paragraphs(blocks)), path, column)
        elif column is not None:
            raise InputError(f"the {format} format has no column {quoted(column)}", "leave out --column")
        elif format == "brackets":
            yield from read_brackets(blocks, path)
        elif format == "slash":
            yield from read_slashed(lines, path)
        else:
            yield from read_paired(lines, path, characters or one_token_a_line(sample))
    except InputError as error:
        raise error.at(path) from None


def _sample(blocks: Iterator[Block]) -> tuple[list[Block], list[str]]:
    """The blocks that were read, and their lines: from the first with text, up to an even number of such."""
    head: list[Block] = []
    lines: list[str] = []
    filled = size = 0
    for block in blocks:
        head.append(block)
        for line in block.lines():
            filled, size = filled + bool(line.strip(WHITE_SPACE)), size + len(line)
            if filled:
                lines.append(line)
            if filled and filled % 2 == 0 and (filled >= _SAMPLE_LINES or size >= _SAMPLE_CHARACTERS):
                return head, lines
    return head, lines


def as_labelled(corpus: Corpus, **reading: Any) -> Iterator[Labelled]:
    """The non-empty sequences of paths (see `read_labelled`) or of lists of (observation, label).

    Raises `InputError` if there are none.
    """
    empty = True
    items: Iterable[Any] = [corpus] if isinstance(corpus, str | os.PathLike) else corpus
    if not isinstance(items, Iterable) or isinstance(items, Mapping) or hasattr(type(items), "columns"):
        cure = "give a path, or lists of (observation, label); HMM.fit takes a frame with label_column"
        raise InputError(f"a {type(corpus).__name__} is not a labelled corpus", cure)
    paths = []
    for index, item in enumerate(items):
        if isinstance(item, str | os.PathLike):
            paths.append(os.fspath(item))
            sequences: Iterable[Labelled] = read_labelled(item, **reading)
        else:
            sequences = [item if isinstance(item, Labelled) else _from_pairs(item, index)]
        for sequence in sequences:
            if len(sequence.observations) != len(sequence.labels):
                counts = f"{len(sequence.observations)} observations and {len(sequence.labels)} labels"
                raise InputError(f"sequence {index} has {counts}", "give each observation one label")
            if len(sequence.labels):
                empty = False
                yield sequence
    if empty:
        path = paths[0] if len(paths) == 1 else None
        raise InputError("the corpus is empty", "give at least one labelled sequence", path)


def _from_pairs(sequence: Any, index: int) -> Labelled:
    if isinstance(sequence, Tree):
        return tagged_words(sequence)
    try:
        pairs = sequence.tolist() if hasattr(sequence, "tolist") else list(sequence)
        if not pairs:
            return Labelled([], [])
        if not {str, bytes}.isdisjoint(map(type, pairs)):
            raise TypeError
        observations, labels = zip(*pairs, strict=True)
    except (TypeError, ValueError):
        cause = f"sequence {index} is not a list of (observation, label) pairs: {quoted(sequence)}"
        raise InputError(cause, 'write it like [("time", "N"), ("flies", "V")]') from None
    return Labelled(list(observations), list(labels))
