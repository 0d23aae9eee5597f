"""Tells a file's format, and cuts the file into the texts of single lattices, which any thread can parse."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, pairwise
from pathlib import PurePath
from typing import Any, NamedTuple

import numpy as np

from likeliest._files import PathLike, files_in
from likeliest._kinds import kind_of
from likeliest.corpus.text import Block, read_blocks
from likeliest.errors import InputError, NoPathError, quoted
from likeliest.lattice.content import Content
from likeliest.lattice.draft import Draft
from likeliest.lattice.formats import fst, mesh, plf, slf, sphinx
from likeliest.lattice.formats.symbols import Symbols, symbols_of
from likeliest.lattice.results import FRAME_SHIFT, Scales, check_frame_shift, overridden
from likeliest.lattice.words import checked_words

_SUFFIXES = re.compile(r"(\.(slf|lat|htk|fst|plf|mesh|sausage|cn|kaldi|ark|txt|gz|bz2|xz))+$", re.IGNORECASE)
_FIRST_CONTENT = re.compile(r"^[ \t]*+[^#\s]", re.MULTILINE)
_TOP_COMMENTS = re.compile(r"\A(\s*+#.*+\n)++")
_CHARACTERS_AN_ARC = 50
_BLANK = re.compile(r"\s*", re.ASCII)


@dataclass(frozen=True)
class Settings:
    format: str | None = None
    symbols: Symbols | None = None
    encoding: str = "utf-8"
    non_words: Collection[str] = ()
    frame_shift: float = FRAME_SHIFT
    acoustic_scale: float | None = None
    lm_scale: float | None = None
    word_penalty: float | None = None

    @classmethod
    def of(
        cls, format: str | None = None, symbols: PathLike | Symbols | None = None, **options: Any
    ) -> "Settings":
        return cls(format, symbols_of(symbols, options.get("encoding", cls.encoding)), **options)

    @property
    def scales(self) -> tuple[float | None, float | None, float | None]:
        return self.acoustic_scale, self.lm_scale, self.word_penalty

    def __post_init__(self) -> None:
        if self.format is not None and self.format not in _FORMATS:
            raise InputError(f"there is no lattice format {quoted(self.format)}", f"choose from {_NAMES}")
        overridden(Scales(), *self.scales)
        object.__setattr__(self, "non_words", frozenset(checked_words(self.non_words, "non-words")))
        check_frame_shift(self.frame_shift)


class _Format(NamedTuple):
    """How its text begins, where the lattices of one file start, and how one is parsed."""

    signature: str
    starts: Callable[[str], Iterable[int]]
    parse: Callable[[Block, Settings, str], Draft]


_FORMATS = {
    "slf": _Format(
        r"(VERSION|UTTERANCE|[A-Z]|NODES|[a-z]+)=\S*\s++(#.*+\s++)*+\w+=|VERSION=",
        slf.starts,
        lambda text, *_: slf.parse(text),
    ),
    "plf": _Format(r"\(\s*[()]", plf.starts, lambda text, *_: plf.parse(text)),
    "sphinx": _Format(
        r"Frames\s+\d+\s++(#.*+\s++)*+Nodes\s",
        sphinx.starts,
        lambda text, how, _: sphinx.parse(text, how.frame_shift),
    ),
    "mesh": _Format(
        r"(name\s.*\s+)?(numaligns|align|posterior)[ \t]+\d", mesh.starts, lambda text, *_: mesh.parse(text)
    ),
    "openfst": _Format(
        r"\d+[ \t]+\S|0\s(?![\s\S]*\d,-?\d)",
        lambda _: (),
        lambda text, how, name: fst.parse_openfst(text, how.symbols, name),
    ),
    "kaldi": _Format(
        r".*+\s++(\S++[ \t]*+\n\s*+)*?\d+([ \t]+\d+[ \t]+\S|[ \t]+\S+,|[ \t]*\n)",
        fst.kaldi_starts,
        lambda text, how, name: fst.parse_kaldi(text, how.symbols, how.frame_shift, name),
    ),
}
_NAMES = ", ".join(_FORMATS)


class Entry(NamedTuple):
    """The text of one lattice, or why a file could not be read. `name` serves if the text gives none."""

    path: str
    name: str
    line: int | None
    content: tuple[str, Block] | InputError

    def rough_arcs(self) -> float:
        return 0 if isinstance(self.content, InputError) else len(self.content[1].text) / _CHARACTERS_AN_ARC

    def read(self, settings: Settings) -> tuple[Content, str]:
        """The lattice and its id."""
        try:
            if isinstance(self.content, InputError):
                raise self.content
            format, block = self.content
            with np.errstate(all="ignore"):  # What overflows is refused when the draft is finished.
                draft = _FORMATS[format].parse(block, settings, self.name)
            scales = overridden(draft.scales, *settings.scales)
            return Content.of(draft._replace(scales=scales), settings.non_words), draft.id or self.name
        except NoPathError as error:
            return Content(error, Scales()), self.name
        except InputError as error:
            raise error.at(self.path, self.line) from None


def entries(paths: PathLike | Iterable[PathLike], settings: Settings) -> Iterator[Entry]:
    for path in files_in(paths):
        stem = "stdin" if path == "-" else _SUFFIXES.sub("", PurePath(path).name)
        try:
            yield from _entries_of(path, stem, settings)
        except InputError as error:
            yield Entry(path, stem, None, error.at(path))


def _entries_of(path: str, stem: str, settings: Settings) -> Iterator[Entry]:
    blocks = read_blocks(path, settings.encoding)
    head = ""
    for block in blocks:
        if len(head := head + block.text) >= 4096 and _FIRST_CONTENT.search(head):
            break
    format = _format_of(head, settings.format)
    if format not in ("slf", "sphinx"):  # Those have comments of their own, which say how to read them.
        head = _TOP_COMMENTS.sub(lambda comments: "\n" * comments[0].count("\n"), head)
    texts = _cut(chain([head], (block.text for block in blocks)), _FORMATS[format].starts)
    for count, block in enumerate(texts, 1):
        if format == "kaldi":
            name = fst.kaldi_key(block)
        else:
            name = f"{stem}:{block.first_line}" if format == "plf" or count > 1 else stem
        yield Entry(path, name, block.first_line if format == "plf" or count > 1 else None, (format, block))


def _format_of(head: str, given: str | None) -> str:
    if kind := kind_of(head[:8192].encode()):
        raise InputError(f"this is {kind}, not a lattice")
    if not (content := _FIRST_CONTENT.search(head)):
        raise InputError("the file holds no lattice")
    start = head[content.end() - 1 :][:4096]
    found = given or next(
        (name for name, format in _FORMATS.items() if re.match(format.signature, start, re.ASCII)), None
    )
    if found is None:
        raise InputError(
            "this is not a lattice in a format that we recognise", f"name one with --format: {_NAMES}"
        )
    return found


def _cut(texts: Iterable[str], starts: Callable[[str], Iterable[int]]) -> Iterator[Block]:
    """Text that is not yet known to be a whole lattice waits, and is searched again once it has doubled."""
    waiting: list[str] = []
    size = searched = 0
    line = 1
    for text in chain(texts, [None]):
        if text is not None:
            waiting.append(text)
            if (size := size + len(text)) < max(2 * searched, 2**16):
                continue
        whole = "".join(waiting)
        cuts = [0, *starts(whole)] + [len(whole)] * (text is None)
        for start, end in pairwise(cuts):
            content = max(whole.rfind("\n", start, _BLANK.match(whole, start, end).end()) + 1, start)  # type: ignore[union-attr]
            if content < end:
                yield Block(whole[content:end], line + whole.count("\n", start, content))
            if end < len(whole) or text is not None:
                line += whole.count("\n", start, end)
        waiting = [whole[cuts[-1] :]]
        size = searched = len(waiting[0])
