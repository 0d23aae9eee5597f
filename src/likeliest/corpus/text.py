"""Turns a file into lines, and a line into tokens, by one rule everywhere."""

import codecs
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from likeliest import limits
from likeliest._files import PathLike, reading
from likeliest._kinds import kind_of
from likeliest.errors import InputError, quoted

WHITE_SPACE = " \t\n\r\f\v"
_TOKEN = re.compile(f"[^{WHITE_SPACE}]+")
_OTHER_SPACE = "\x1c\x1d\x1e\x1f\x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(
    map(chr, range(0x2000, 0x200B))
)
_BOM = "\ufeff"


class Block(NamedTuple):
    """Whole lines, each ending in a line feed, and the number (from 1) of the first."""

    text: str
    first_line: int

    def lines(self) -> list[str]:
        return self.text.split("\n")[:-1]

    def numbered(self, most: int = -1) -> list[tuple[int, str]]:
        """The lines, or the first `most` of them, with their numbers."""
        return list(enumerate(self.text.split("\n", most)[:-1], self.first_line))

    def from_line(self, number: int) -> "Block":
        """Without the lines before this one."""
        skipped = max(number - self.first_line, 0)
        return Block(self.text.split("\n", skipped)[-1], self.first_line + skipped)


def split_tokens(line: str) -> list[str]:
    """Split at ASCII white space, and nowhere else.

    >>> split_tokens("10\\N{NO-BREAK SPACE}000\\tmiles")
    ['10\\xa0000', 'miles']
    """
    # The only white space that is printable is the plain space, so `split` is right there, and faster.
    return line.split() if line.isprintable() else _TOKEN.findall(line)


def splitter_for(text: str) -> Callable[[str], list[str]]:
    """The quickest function that does the work of `split_tokens` on any part of this text."""
    others = _OTHER_SPACE[:4] if text.isascii() else _OTHER_SPACE
    return split_tokens if any(map(text.__contains__, others)) else str.split


def read_lines(path: PathLike, encoding: str = "utf-8") -> Iterator[tuple[int, str]]:
    """Each line's number, from 1, and its text without the line end."""
    for block in read_blocks(path, encoding):
        yield from enumerate(block.lines(), block.first_line)


def read_blocks(
    path: PathLike, encoding: str = "utf-8", size: int = 2**20, longest: int = limits.LINE_CHARACTERS
) -> Iterator[Block]:
    """The text of a file in blocks of about `size` bytes; from a pipe, as soon as lines arrive.

    Byte order marks are dropped, and every kind of line end becomes LF.
    """
    waiting: list[str] = []
    line, waiting_size = 1, 0
    try:
        for text in _with_line_feeds(_decoded(path, encoding, size)):
            end = text.rfind("\n") + 1
            if waiting_size + (text.find("\n") if end else len(text)) > longest:
                cause = f"a line is longer than the limit of {longest:,} characters"
                cure = ", or raise --memory" * (longest < limits.LINE_CHARACTERS)
                raise InputError(cause, f"put each sequence on a line of its own{cure}", path, line)
            if end:
                whole, text = "".join([*waiting, text[:end]]), text[end:]
                yield Block(_without_marks(whole), line)
                line, waiting, waiting_size = line + whole.count("\n"), [], 0
            if text:
                waiting.append(text)
                waiting_size += len(text)
    except UnicodeError as error:
        before = error.object[: error.start] if isinstance(error, UnicodeDecodeError) else b""
        raise _undecodable(encoding).at(path, line + before.count(b"\n")) from None
    if last := _without_marks("".join(waiting)):
        yield Block(last + "\n", line)


def _without_marks(text: str) -> str:
    """Files joined with `cat` have a mark at the start of each part."""
    return text.removeprefix(_BOM).replace("\n" + _BOM, "\n") if _BOM in text else text


def _with_line_feeds(texts: Iterator[str]) -> Iterator[str]:
    """CR CR LF, which Python's `csv` writes on Windows, is one line end, since blank lines end sentences."""
    held = ""
    for text in texts:
        if held or "\r" in text:
            text = held + text
            held = text[-2:][len(text[-2:].rstrip("\r")) :]
            text = text.removesuffix(held).replace("\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
        yield text
    yield "\n" * len(held)


def _decoded(path: PathLike, encoding: str, size: int) -> Iterator[str]:
    try:
        b"\0\0\0\0".decode(encoding)  # Also refuses codecs such as "hex", which do not give text.
        decoder = codecs.getincrementaldecoder(encoding)()
    except (LookupError, UnicodeError):
        raise InputError(f"there is no text encoding {quoted(encoding)}", "try utf-8 or cp1252") from None
    with reading(path) as stream:
        read = stream.read if Path(path).is_file() else getattr(stream, "read1", stream.read)
        head = data = read(size)
        while data:
            try:
                text = decoder.decode(data)
            except UnicodeError:
                _refuse_known_kind(head, path)
                raise
            if "\0" in text:
                _refuse_known_kind(head, path)
                raise _undecodable(encoding).at(path)
            yield text
            data = read(size)
        yield decoder.decode(b"", final=True)


def _refuse_known_kind(head: bytes, path: PathLike) -> None:
    if (kind := kind_of(head)) and b"\0" in head:
        raise InputError(f"this is {kind}, not text", "give a text file here", path)


def _undecodable(encoding: str) -> InputError:
    cure = "name its encoding with --encoding (in Python, encoding=), such as cp1252 or utf-16"
    return InputError(f"this is not {encoding} text", cure)
