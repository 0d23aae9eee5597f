"""Turns UTF-8 text into word ids without making a Python string for each token.

Kernels take *padded text*: whole lines, each ending in a line feed, and then `PADDING`.
"""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from likeliest import limits
from likeliest._arrays import Array, Integers, frozen
from likeliest._jit import borrowing, inline, inlined, kernel
from likeliest.errors import InputError
from likeliest.ngram.intrinsics import WIDTH, at, leading_bytes, lowest_bit, space_bits

BEGIN, END, UNKNOWN = "<s>", "</s>", "<unk>"
BREAK = -1
"""The token that ends each line. No n-gram spans it."""

PADDING = b" " * WIDTH
LINE_FEED = 10
EMPTY = -1
_KEY_BYTES = 11
_FIRST_WORDS = 2**15 - 2


class WordTable(NamedTuple):
    """An open-addressed hash table. Word i is `spellings[offsets[i] : offsets[i + 1] - 1]`.

    A slot is two numbers, with a word's `_key` and its id plus 1, so that most words take one read of memory.
    """

    spellings: Array
    offsets: Integers
    slots: Integers


class Lexicon:
    """A model's words, numbered in the order of their bytes, so that ids follow from the words alone."""

    def __init__(self, spellings: bytes, unknown_word: str = UNKNOWN) -> None:
        """`spellings` has a distinct word on each line, the sentence marks and the unknown word included."""
        self.spellings, self.unknown_word = spellings, unknown_word
        self.size = spellings.count(b"\n")
        if self.size > limits.NGRAM_WORDS:
            raise InputError(
                f"there are more than {limits.NGRAM_WORDS:,} distinct words", "limit the vocabulary"
            )
        ids, table = _interned(spellings + PADDING, self.size)
        self.table = WordTable(*map(frozen, table))
        marks = self.encode(f"{BEGIN} {END} {unknown_word}\n".encode() + PADDING, EMPTY)[:-1].tolist()
        if EMPTY in marks or len(ids) != 2 * self.size or self.table.offsets[-1] != len(spellings):
            raise ValueError("the word list is not valid")
        self.begin, self.end, self.unknown = marks

    @staticmethod
    def of(words: Iterable[str], unknown_word: str = UNKNOWN) -> "Lexicon":
        # UTF-8 sorts as code points do.
        ordered = sorted(dict.fromkeys([*words, BEGIN, END, unknown_word]))
        return Lexicon(("\n".join(ordered) + "\n").encode(), unknown_word)

    def __reduce__(self) -> tuple[type["Lexicon"], tuple[bytes, str]]:
        return Lexicon, (self.spellings, self.unknown_word)

    def __len__(self) -> int:
        return self.size

    @cached_property
    def words(self) -> list[str]:
        return self.spellings.decode().split("\n")[:-1]

    def encode(self, text: bytes, missing: int | None = None) -> Integers:
        """The ids of padded text, with `BREAK` after each line. Other words are `missing`, or unknown."""
        tokens = np.empty(len(text), np.int32)
        return tokens[: encode_text(self.table, text, self.unknown if missing is None else missing, tokens)]

    def ids(self, words: Iterable[str], missing: int | None = None) -> Integers:
        """The ids of words that hold no white space."""
        return self.encode(" ".join(words).encode() + b"\n" + PADDING, missing)[:-1].copy()


def intern(text: bytes) -> tuple[Integers, bytes]:
    """The tokens of padded text, numbered by first appearance, and the distinct words, one on each line."""
    most = min(len(text) // 2, _FIRST_WORDS)
    tokens, table = _interned(text, most)
    while len(table.offsets) > most + 1:
        tokens, table = _interned(text, most := 8 * most)
    # Narrow numbers halve the memory of a text that has been read.
    kind = np.int16 if most <= _FIRST_WORDS else np.int32
    return tokens.astype(kind), table.spellings[: table.offsets[-1]].tobytes()


def _interned(text: bytes, most_words: int) -> tuple[Integers, WordTable]:
    """Stops at the first word too many."""
    slots = np.zeros(2 << (2 * most_words + 2).bit_length(), np.int64)
    table = WordTable(np.empty(len(text), np.uint8), np.empty(most_words + 2, np.int64), slots)
    tokens = np.empty(len(text), np.int32)
    count, words = _intern(table, text, most_words, tokens)
    return tokens[:count], table._replace(offsets=table.offsets[: words + 1])


@borrowing
@inline
def is_space(byte: int) -> bool:
    return byte == 32 or 9 <= byte <= 13


@borrowing
@inline
def word_end(text: bytes, position: int) -> int:
    while space_bits(text, position) == 0:
        position += WIDTH
    end: int = position + lowest_bit(space_bits(text, position))
    return end


@borrowing
@inline
def _hash(text: bytes, start: int, end: int) -> int:
    state = np.uint64(0)
    while True:
        low, high = leading_bytes(text, start, min(end - start, WIDTH))
        state = (state ^ low) * np.uint64(0x9E3779B97F4A7C15) + high * np.uint64(0xC2B2AE3D27D4EB4F)
        state = (state ^ (state >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)
        start += WIDTH
        if start >= end:
            return np.int64(state >> np.uint64(32))  # type: ignore[return-value]


@borrowing
@inline
def _spells(table: WordTable, word: int, text: bytes, start: int, end: int) -> bool:
    place = at(table.offsets, word)
    same = at(table.offsets, word + 1) - place == end - start + 1
    while True:
        count = min(end - start, WIDTH)
        ours, theirs = leading_bytes(table.spellings, place, count), leading_bytes(text, start, count)
        same &= (ours[0] ^ theirs[0]) | (ours[1] ^ theirs[1]) == 0
        start, place = start + WIDTH, place + WIDTH
        if start >= end or not same:
            return bool(same)


@borrowing
@inline
def _key(text: bytes, start: int, end: int) -> tuple[int, int]:
    """A word's first eight bytes, and 32 bits with the next three and its length, if it is that short."""
    low, high = leading_bytes(text, start, min(end - start, WIDTH))
    return np.int64(low), np.int64(high) & 0xFFFFFF | min(end - start, _KEY_BYTES + 1) << 24  # type: ignore[return-value]


@borrowing
@inline
def look_up(table: WordTable, text: bytes, start: int, end: int) -> tuple[int, int]:
    """The id of the word `text[start:end]` and its slot, or else `EMPTY` and the slot where it belongs."""
    slot, (head, rest) = 2 * _hash(text, start, end), _key(text, start, end)
    while True:
        slot &= len(table.slots) - 1
        entry = at(table.slots, slot + 1)
        word, alike = (entry >> 32) - 1, (at(table.slots, slot) ^ head) | (entry & 0xFFFFFFFF ^ rest) == 0
        if (alike and (end - start <= _KEY_BYTES or _spells(table, word, text, start, end))) or word == EMPTY:
            return word, slot
        slot += 2


@inlined
@borrowing
@kernel
def encode_text(table: WordTable, text: bytes, missing: int, tokens: Integers) -> int:
    count = start = 0
    while start < len(text) - WIDTH:
        end = word_end(text, start)
        if end > start:
            word, _ = look_up(table, text, start, end)
            tokens[count] = missing if word == EMPTY else word
            count += 1
        if at(text, end) == LINE_FEED:
            tokens[count] = BREAK
            count += 1
        start = end + 1
    return count


@borrowing
@kernel
def _intern(table: WordTable, text: bytes, most_words: int, tokens: Integers) -> tuple[int, int]:
    count = words = start = table.offsets[0] = 0
    while start < len(text) - WIDTH and words <= most_words:
        end = word_end(text, start)
        if end > start:
            word, slot = look_up(table, text, start, end)
            if word == EMPTY:
                place = table.offsets[words]
                for i in range(end - start):
                    table.spellings[place + i] = text[start + i]
                table.spellings[place + end - start] = LINE_FEED
                table.offsets[words + 1] = place + end - start + 1
                head, rest = _key(text, start, end)
                word, words = words, words + 1
                table.slots[slot], table.slots[slot + 1] = head, rest | words << 32
            tokens[count] = word
            count += 1
        if at(text, end) == LINE_FEED:
            tokens[count] = BREAK
            count += 1
        start = end + 1
    return count, words
