"""Spells lists of tokens as text, which is what the word table reads."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

import numpy as np

from likeliest._arrays import Array, Integers, offsets_of
from likeliest._decimals import NO_DECIMALS, put_digits
from likeliest._jit import borrowing, kernel
from likeliest.corpus.text import WHITE_SPACE
from likeliest.errors import InputError
from likeliest.ngram.lexicon import LINE_FEED

# ARPA files cannot hold white space inside a token, so it is spelt with Unicode's pictures of it.
PICTURES = {ord(space): 0x2400 + ord(space) for space in WHITE_SPACE}
SPACES = {picture: space for space, picture in PICTURES.items()}

_DIGITS = 15
_MINUS, _SPACE = b"- "
_FEW_SENTENCES = 8


def spelt(tokens: Iterable[Any]) -> str:
    """The tokens of one sentence, with a space between them."""
    if type(tokens) is not list and (
        isinstance(tokens, bytes | dict | set) or not isinstance(tokens, Iterable)
    ):
        raise InputError(f"expected a string or a list of tokens, but got {type(tokens).__name__}")
    words: list[Any] = tokens.tolist() if isinstance(tokens, np.ndarray) else list(tokens)
    try:
        line = " ".join(words)
    except TypeError:
        line = " ".join(words := _as_strings(words))
    if not all(words):
        raise InputError("a token is empty", "leave it out")
    if line.count(" ") >= len(words) or not line.isprintable():
        return " ".join([word.translate(PICTURES) for word in words])
    return line


def _as_strings(tokens: list[Any]) -> list[str]:
    for kind in set(map(type, tokens)):
        if not issubclass(kind, str | int | np.integer):
            raise InputError(f"a token is a {kind.__name__}", "give strings or integers")
    return list(map(str, tokens))


def spelt_at_once(sentences: Sequence[Any]) -> str | None:
    """A line for each sentence, if all are plain lists of words or of integers. Else None."""
    if len(sentences) < _FEW_SENTENCES:
        return None
    kinds = set(map(type, sentences))
    if kinds == {np.ndarray}:
        plain = all(array.ndim == 1 and array.dtype.kind in "iu" for array in sentences)
        return _numbers(np.concatenate(sentences), sentences) if plain else None
    if not kinds <= {list, tuple}:
        return None
    try:
        lines = "\n".join([*map(" ".join, sentences), ""])
    except TypeError:
        tokens = list(chain.from_iterable(sentences))
        return _numbers(np.array(tokens), sentences) if set(map(type, tokens)) == {int} else None
    gaps = sum(map(len, sentences)) - sum(map(bool, sentences))
    plain = (lines.count(" "), lines.count("\n")) == (gaps, len(sentences)) and all(map(all, sentences))
    return lines if plain and not any(space in lines for space in "\t\r\f\v") else None


def _numbers(tokens: Array, sentences: Sequence[Any]) -> str | None:
    if not -(10**_DIGITS) < int(tokens.min(initial=0)) <= int(tokens.max(initial=0)) < 10**_DIGITS:
        return None
    text = np.empty((_DIGITS + 2) * len(tokens) + len(sentences), np.uint8)
    return text[: _put_numbers(tokens.astype(np.int64), offsets_of(sentences), text)].tobytes().decode()


@borrowing
@kernel
def _put_numbers(tokens: Integers, offsets: Integers, text: Array) -> int:
    place = 0
    for sentence in range(len(offsets) - 1):
        for i in range(offsets[sentence], offsets[sentence + 1]):
            text[place] = _MINUS
            place = put_digits(abs(tokens[i]), NO_DECIMALS, text, place + (tokens[i] < 0)) + 1
            text[place - 1] = _SPACE
        text[place] = LINE_FEED
        place += 1
    return place
