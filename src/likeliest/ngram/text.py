"""Brings files, strings and lists of tokens into one form: padded text, and then a stream of sentences.

In a *stream*, each sentence is its word ids between the marks, and then a `BREAK`.
"""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from operator import length_hint
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from likeliest import limits
from likeliest._arrays import Integers
from likeliest._files import PathLike, files_in
from likeliest._jit import borrowing, inlined, kernel
from likeliest._kinds import ARPA, kind_of
from likeliest.corpus.text import Block, read_blocks
from likeliest.errors import InputError, quoted
from likeliest.ngram.lexicon import BREAK, PADDING, Lexicon
from likeliest.ngram.reading import Reading, Sentence

Text: TypeAlias = PathLike | Iterable[Sentence] | Iterable[PathLike]

_JSON_OBJECT = re.compile(r'\s*\{\s*"[^"\n]*"\s*:.*\}[ \t]*\n')
_BATCH = 2048
_LEAST_BLOCK = 2**18


def file_blocks(
    path: PathLike, encoding: str, size: int = 2**20, longest: int = limits.LINE_CHARACTERS
) -> Iterator[Block]:
    """The blocks of a text file, which must be neither a model nor JSON."""
    for block in read_blocks(path, encoding, size, longest):
        kind = kind_of(block.text[:8192].encode(errors="replace")) if block.first_line == 1 else None
        if kind == ARPA:
            raise InputError(f"this is {ARPA}, not text", "give a file with a sentence on each line", path)
        if kind and _JSON_OBJECT.match(block.text):
            raise InputError(
                "this is JSON Lines, not text", "name the field that has the text with --field", path
            )
        yield block


def paths_of(text: Text) -> list[str] | None:
    """The files that a path or a list of `Path` objects names, or None if these are sentences."""
    if isinstance(text, str) and re.search(r"\s", text) and not os.path.lexists(text):
        cause = f"{quoted(text)} is a string, so it was taken as a path, but there is no such file"
        raise InputError(cause, "to give sentences, put them in a list")
    if isinstance(text, str | os.PathLike):
        return files_in(text)
    if isinstance(text, list | tuple) and text and all(isinstance(item, os.PathLike) for item in text):
        return files_in(text)
    if isinstance(text, list | tuple) and text and all(map(_names_file, text)):
        cause = f"{quoted(text[0])} names a file, but a string in a list is a sentence"
        raise InputError(cause, "give the files as pathlib.Path objects")
    return None


def place_of(text: Text | None) -> str | None:
    """The file that an error about the whole text names, if the text is one file."""
    paths = [] if text is None else paths_of(text) or []
    return paths[0] if len(paths) == 1 else None


def _names_file(item: object) -> bool:
    return isinstance(item, str) and bool(re.search(r"[./\\]\w", item)) and os.path.isfile(item)  # noqa: PTH113


def size_of(text: Text) -> int | None:
    """The bytes of a text, if that is known before it is read."""
    files = [Path(path) for path in paths_of(text) or ["-"]]
    known = all(file.is_file() and file.suffix.lower() not in (".gz", ".bz2", ".xz") for file in files)
    return sum(file.stat().st_size for file in files) if known else None


def batches(sentences: Any) -> Iterator[list[Sentence]]:
    if isinstance(sentences, str | bytes | os.PathLike) or not isinstance(sentences, Iterable):
        raise InputError(f"expected a list of sentences, but got {type(sentences).__name__}")
    if isinstance(sentences, list | tuple):
        yield from (list(sentences[first : first + _BATCH]) for first in range(0, len(sentences), _BATCH))
        return
    batch, size = [], 0
    for sentence in sentences:
        # A generator may hand out one list again and again, so each is read before the next is asked for.
        batch.append(sentence if isinstance(sentence, str) else _copied(sentence))
        size += length_hint(batch[-1])
        if size >= _LEAST_BLOCK or len(batch) == _BATCH:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _copied(sentence: Any) -> Any:
    if isinstance(sentence, list | np.ndarray):
        return sentence.copy()
    return list(sentence) if isinstance(sentence, Iterator) else sentence


def padded_blocks(
    text: Text, reading: Reading, encoding: str, longest: int = limits.LINE_CHARACTERS
) -> Iterator[bytes]:
    """All of a text, in pieces."""
    if (paths := paths_of(text)) is not None:
        texts = (part for path in paths for part in _sentences_in(path, encoding, longest))
        return map(reading.padded, _gathered(texts))
    return padded_batches(text, reading)


def _sentences_in(path: str, encoding: str, longest: int) -> Iterator[str]:
    for block in file_blocks(path, encoding, longest=longest):
        if block.first_line == 1 and _is_counts(block.text[:8192]):
            raise InputError(
                "this is a count file, not text", "give it to --counts, or `NgramCounts.load`", path
            )
        yield block.text


def _is_counts(head: str) -> bool:
    """Each of the first lines ends in a tab and a number, and one extends the n-gram before it."""
    rows = [line.rpartition("\t") for line in head.split("\n", 20)[:-1] if not line.startswith("## ")]
    counted = all(words and count.isdecimal() for words, _, count in rows)
    return counted and any(later[0].startswith(row[0] + " ") for row, later in pairwise(rows))


def _gathered(texts: Iterable[str]) -> Iterator[str]:
    """Small files joined, since each block has a cost of its own."""
    waiting: list[str] = []
    size = 0
    for text in texts:
        waiting.append(text)
        if (size := size + len(text)) >= _LEAST_BLOCK:
            yield "".join(waiting)
            waiting, size = [], 0
    if waiting:
        yield "".join(waiting)


def padded_batches(sentences: Any, reading: Reading) -> Iterator[bytes]:
    """Sentences as padded text, in pieces. An error names the index of its sentence."""
    first = 0
    for batch in batches(sentences):
        if first == 0 and isinstance(batch[0], str):  # The lines of an open file start with its mark.
            batch[0] = batch[0].removeprefix("\ufeff")
        try:
            yield reading.padded_batch(batch)
        except InputError:
            for index, sentence in enumerate(batch, first):
                try:
                    reading.padded_batch([sentence])
                except InputError as error:
                    raise InputError(f"sentence {index}: {error.cause}", error.cure) from None
            raise
        first += len(batch)


def pieces_of(text: bytes, size: int) -> Iterator[bytes]:
    """Padded text in pieces of one to two times this size, as far as its lines allow."""
    start = 0
    while len(text) - start > 2 * size and (end := text.find(b"\n", start + size) + 1):
        yield text[start:end] + PADDING
        start = end
    yield text[start:]


class Marks(NamedTuple):
    """The ids to put around each sentence that lacks them, or `BREAK` for none."""

    begin: int
    end: int
    keep_blank: bool

    @staticmethod
    def of(lexicon: Lexicon, bos: bool = True, eos: bool = True, keep_blank: bool = True) -> "Marks":
        return Marks(lexicon.begin if bos else BREAK, lexicon.end if eos else BREAK, keep_blank)


def stream_of(tokens: Integers, marks: Marks) -> Integers:
    stream = np.empty(len(tokens) + 2 * np.count_nonzero(tokens == BREAK), np.int32)
    return stream[: add_marks(tokens, len(tokens), *marks, stream)]


@inlined
@borrowing
@kernel
def add_marks(tokens: Integers, count: int, begin: int, end: int, keep_blank: bool, stream: Integers) -> int:
    size, previous = 0, BREAK
    for i in range(count):
        token = tokens[i]
        if previous == BREAK:
            if token == BREAK and not keep_blank:
                continue
            if begin != BREAK and token != begin:
                stream[size] = begin
                size += 1
        if token == BREAK and end != BREAK and previous != end:
            stream[size] = end
            size += 1
        stream[size] = previous = token
        size += 1
    return size
