"""Words as kernels see them: one array of code points, and a few keys for each word.

A word is known by a 62-bit hash of its composed (NFC) spelling, so tagging makes no Python object for it.
"""

import codecs
import unicodedata
from collections.abc import Sequence
from functools import cache

import numpy as np

from likeliest._arrays import Integers, frozen
from likeliest._jit import inline, kernel
from likeliest.errors import InputError, quoted
from likeliest.tagging.tables import mix

# The columns of `read_forms`: where the word lies in the text, then keys of its spelling in lower case,
# of its exact spelling, of its case with its last two letters, and of its case alone.
START, END, FOLDED, EXACT, ENDING, CASE = range(6)
SEED = 0x1F83D9ABFB41BD6B

# The columns of `character_table`, and the classes in the second. ASCII punctuation is a class a character.
_TO_LOWER, _CLASS = range(2)
_CAPITAL, _LETTER, _DIGIT, _SYMBOL, _ALL_CAPITALS = range(128, 133)
_CLASSES = {"Lu": _CAPITAL, "Lt": _CAPITAL, "Nd": _DIGIT, "No": _DIGIT}
_CLASSES |= dict.fromkeys(("Ll", "Lm", "Lo", "Mn", "Mc", "Me"), _LETTER)
# Every code point from this one on is an ideograph, or is not in running text.
_LAST_CHARACTER = 0x20000
_ENDING_LETTERS = 2


def encode_words(words: Sequence[str]) -> Integers:
    """The words' code points, with a zero after each word."""
    try:
        text = "\0".join(words) + "\0"
    except TypeError:
        wrong = next(word for word in words if not isinstance(word, str))
        raise InputError(
            f"a word must be a string, and {quoted(wrong)} is not", "give lists of words"
        ) from None
    if words and text.count("\0") != len(words):
        wrong = next(word for word in words if "\0" in word)
        raise InputError(f"the word {quoted(wrong)} holds a NUL character", "check the text's encoding")
    data, _ = codecs.utf_32_le_encode(unicodedata.normalize("NFC", text), "surrogatepass")
    return np.frombuffer(data, np.int32)


@cache
def character_table() -> Integers:
    """For each code point: what to add to put it in lower case, and its class."""
    codes = np.arange(_LAST_CHARACTER + 1, dtype=np.int32)
    characters = codes.view("U1")
    table = np.zeros((len(codes), 2), np.int32)
    table[:, _CLASS] = _LETTER
    # Most are plain letters, which NumPy finds much faster than a loop does.
    others = np.flatnonzero(np.strings.istitle(characters) | ~np.strings.isalpha(characters))
    categories = map(unicodedata.category, map(chr, others.tolist()))
    table[others, _CLASS] = [_CLASSES.get(category, _SYMBOL) for category in categories]
    table[:128, _CLASS] = np.where(table[:128, _CLASS] == _SYMBOL, codes[:128], table[:128, _CLASS])
    capitals = np.flatnonzero(table[:, _CLASS] == _CAPITAL)
    table[capitals, _TO_LOWER] = [ord(chr(code).lower()[0]) - code for code in capitals.tolist()]
    return frozen(table)


@inline
def lower(characters: Integers, code: int) -> int:
    return code + characters[min(code, _LAST_CHARACTER), _TO_LOWER]  # type: ignore[no-any-return]


@inline
def class_of(characters: Integers, code: int) -> int:
    return characters[min(code, _LAST_CHARACTER), _CLASS]  # type: ignore[no-any-return]


@inline
def _case(first_class: int, capitals: int, letters: int, digits: int) -> int:
    if digits:
        return _DIGIT
    if first_class == _CAPITAL:
        return _ALL_CAPITALS if capitals > 1 and not letters else _CAPITAL
    return _LETTER if first_class == _LETTER else _SYMBOL


@kernel
def read_forms(characters: Integers, text: Integers, count: int) -> Integers:
    """A row for each of the `count` words of `text`, with the columns `START` to `CASE`."""
    forms = np.empty((count, CASE + 1), np.int64)
    start = 0
    for word in range(count):
        end, folded, exact = start, SEED, SEED
        capitals = letters = digits = 0
        while text[end]:
            folded, exact = mix(folded, lower(characters, text[end])), mix(exact, text[end])
            kind = class_of(characters, text[end])
            capitals += kind == _CAPITAL
            letters += kind == _LETTER
            digits += kind == _DIGIT
            end += 1
        case = ending = mix(~SEED, _case(class_of(characters, text[start]), capitals, letters, digits))
        for i in range(max(start, end - _ENDING_LETTERS), end):
            ending = mix(ending, lower(characters, text[i]))
        forms[word, START], forms[word, END] = start, end
        forms[word, FOLDED], forms[word, EXACT] = folded, exact
        forms[word, ENDING], forms[word, CASE] = ending, case
        start = end + 1
    return forms


def text_and_forms(words: Sequence[str]) -> tuple[Integers, Integers]:
    text = encode_words(words)
    return text, read_forms(character_table(), text, len(words))
