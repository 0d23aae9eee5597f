"""How a model reads a sentence, as padded text, and how it gives its words back."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from likeliest._arrays import Array
from likeliest.corpus.text import WHITE_SPACE, splitter_for
from likeliest.errors import InputError, quoted
from likeliest.ngram.lexicon import PADDING, Lexicon
from likeliest.ngram.spelling import PICTURES, SPACES, spelt, spelt_at_once

Token: TypeAlias = str | int
Sentence: TypeAlias = str | Iterable[Token]

_SPACE = " ".translate(PICTURES)
_PICTURE = re.compile(f"[{WHITE_SPACE.translate(PICTURES)}]")
_GAP = re.compile(r"[ \t\r\f\v]+")
_PREAMBLE = b"## likeliest reads text as: "


class Reading(NamedTuple):
    """How a model reads text. It is saved with the model, so that scoring needs no flags."""

    lowercase: bool = False
    characters: bool = False
    integers: bool = False
    """It was trained on integers, and gives its words as integers."""

    def preamble(self) -> bytes:
        """A comment for the top of an ARPA or count file, which has no other place for this."""
        names = [name for name, value in self._asdict().items() if value]
        return _PREAMBLE + " ".join(names).encode() + b"\n" if names else b""

    @staticmethod
    def from_preamble(head: bytes) -> "Reading":
        match = re.search(rb"(?m)^(?:\xef\xbb\xbf)?" + _PREAMBLE + rb"([a-z ]*)", head)
        return Reading(*(bool(match and name.encode() in match[1]) for name in Reading._fields))

    def padded(self, lines: str) -> bytes:
        """Padded text from lines that each end in a line feed."""
        return encoded(self.spaced(lines.lower() if self.lowercase else lines))

    def spaced(self, lines: str) -> str:
        """With a space between tokens. Between two words, a model of characters sees one space."""
        if not self.characters:
            return lines
        tidy = _GAP.sub(" ", lines).replace(" \n", "\n").replace("\n ", "\n").lstrip(" ")
        return " ".join(tidy.replace(" ", _SPACE))

    def padded_batch(self, sentences: Sequence[Sentence]) -> bytes:
        """Padded text with a line for each sentence."""
        try:
            lines = "\n".join([*sentences, ""])  # type: ignore[list-item]
        except TypeError:
            plain = spelt_at_once(sentences)
            return encoded("".join(map(self.line, sentences)) if plain is None else self._cased(plain))
        if lines.count("\n") != len(sentences):
            lines = "\n".join([*(line.replace("\n", " ") for line in sentences), ""])  # type: ignore[union-attr]
        return self.padded(lines)

    def padded_prefix(self, start: Sentence) -> bytes:
        """The start of a sentence. To a model of characters, a space at its end is a token."""
        text = self.padded_batch([start])
        if self.characters and isinstance(start, str) and start.lstrip(WHITE_SPACE).endswith(" "):
            return text.replace(b"\n", _SPACE.encode() + b"\n")
        return text

    def line(self, sentence: Sentence) -> str:
        if isinstance(sentence, str):
            return self.spaced(self._cased(sentence).replace("\n", " ") + "\n")
        return self.joined(sentence) + "\n"

    def joined(self, tokens: Iterable[Token]) -> str:
        """The spellings of tokens, with a space between them."""
        return self._cased(spelt(tokens))

    def _cased(self, text: str) -> str:
        return text.lower() if self.lowercase else text

    def tokens(self, spellings: str) -> list[Token]:
        """`token` for each word of a text."""
        words: list[Any] = splitter_for(spellings)(spellings)
        plain = not self.integers and (spellings.isascii() or not _PICTURE.search(spellings))
        return words if plain else [*map(self.token, words)]

    def names(self, lexicon: Lexicon) -> Array:
        """The token of each id, to `take` from."""
        return np.array(self.tokens(lexicon.spellings.decode()), object)

    def token(self, spelling: str) -> Token:
        """A word as the user gave it."""
        if self.integers and re.fullmatch(r"0|-?[1-9][0-9]{0,99}", spelling):
            return int(spelling)
        return spelling if spelling.isascii() else spelling.translate(SPACES)


def common_reading(readings: Sequence[Reading], what: str) -> Reading:
    """How several models or counts read text, which must be alike."""
    for option in ("lowercase", "characters"):
        if len({bool(getattr(reading, option)) for reading in readings}) > 1:
            raise InputError(f"only some of the {what} were made with {option}", "make them all alike")
    return readings[0]._replace(integers=any(reading.integers for reading in readings))


def encoded(lines: str) -> bytes:
    try:
        return lines.encode() + PADDING
    except UnicodeEncodeError as error:
        around = quoted(lines[max(error.start - 10, 0) : error.end + 10])
        raise InputError(f"{around} is not valid Unicode", "decode the text with its own encoding") from None
