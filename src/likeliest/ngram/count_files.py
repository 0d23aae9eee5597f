"""Reads SRILM's count files: on each line some words and a count. Repeated n-grams are added up."""

import re
from collections.abc import Iterator

import numpy as np

from likeliest import limits
from likeliest._arrays import Integers
from likeliest._files import PathLike
from likeliest.errors import InputError, quoted
from likeliest.ngram.building import trie_of_rows
from likeliest.ngram.counting import Counted, read_corpus, summed
from likeliest.ngram.lexicon import BREAK, UNKNOWN, Lexicon
from likeliest.ngram.text import Reading, encoded, file_blocks, size_of

_COUNT = re.compile(r"[0-9]{1,16}")
_NO_COUNT = -1
_TOKEN_BYTES = 24


def read_counts(
    path: PathLike, order: int | None, encoding: str = "utf-8", unknown_word: str = UNKNOWN
) -> tuple[Counted, Reading]:
    """Up to an order, or by default that of the longest n-gram."""
    readings = [Reading()]

    def blocks() -> Iterator[bytes]:
        for block in file_blocks(path, encoding):
            text = encoded(block.text)
            if block.first_line == 1:
                readings[0] = Reading.from_preamble(text[: text.index(b"\n")])
                text = text[text.index(b"\n") :] if any(readings[0]) else text
            yield text

    corpus = read_corpus(blocks(), size_of(path), _TOKEN_BYTES)
    fields = np.arange(len(corpus.words), dtype=np.int32)
    tokens = np.concatenate([fields[:0], *(piece.renumbered(fields) for piece in corpus.pieces)])
    corpus.pieces.clear()
    try:
        tokens, counts, lengths = _take_counts(tokens, corpus.words)
    except InputError as error:
        raise error.at(path) from None
    used = np.zeros(len(fields) + 1, bool)
    used[tokens] = True
    lexicon = Lexicon.of((corpus.words[field] for field in np.flatnonzero(used[:-1]).tolist()), unknown_word)
    tokens = np.append(lexicon.ids(corpus.words), np.int32(BREAK))[tokens]
    order = order or int(lengths.max(initial=1))
    trie, nodes = trie_of_rows(tokens, len(lexicon), order)
    return Counted(lexicon, trie, summed(trie, [nodes], [counts * (lengths <= order)])), readings[0]


def _take_counts(tokens: Integers, fields: list[str]) -> tuple[Integers, Integers, Integers]:
    """The tokens without counts and blank lines, and the count and length of each n-gram."""
    ends = np.flatnonzero(tokens == BREAK)
    lengths = np.diff(ends, prepend=-1) - 2
    filled = lengths >= 0
    values = np.array([int(field) if _COUNT.fullmatch(field) else _NO_COUNT for field in fields] + [0])
    counts = values[tokens[ends - 1]]
    bad = filled & (
        (counts == _NO_COUNT)
        | (counts > limits.NGRAM_COUNT)
        | (lengths == 0)
        | (lengths > limits.NGRAM_ORDER)
    )
    if bad.any():
        line = int(bad.argmax())
        text = " ".join(fields[field] for field in tokens[ends[line] - lengths[line] - 1 : ends[line]][:200])
        words, count = limits.NGRAM_ORDER, limits.NGRAM_COUNT
        cure = f"a line has up to {words} words and then a whole number, up to {count:.0e}"
        raise InputError(f"{quoted(text)} is not an n-gram with its count", cure, line=line + 1)
    wanted = np.ones(len(tokens), bool)
    wanted[ends - filled] = False
    return tokens[wanted], counts[filled], lengths[filled]
