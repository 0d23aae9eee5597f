"""The binary form of a model: its arrays as they are, so that loading maps them."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from likeliest import _store, limits
from likeliest._arrays import Integers, frozen
from likeliest._files import PathLike
from likeliest._parallel import parallel_map
from likeliest.ngram.intrinsics import WIDTH
from likeliest.ngram.lexicon import Lexicon
from likeliest.ngram.numerals import BEYOND
from likeliest.ngram.reading import Reading
from likeliest.ngram.tables import Tables
from likeliest.ngram.trie import ROOT, Trie, index_type

FORMAT = _store.Format("n-gram model", 1)

_PIECE = 2**18


def save(path: PathLike, lexicon: Lexicon, tables: Tables, reading: Reading) -> None:
    arrays = {
        "words": tables.trie.words,
        "first_child": tables.trie.first_child,
        "directory": tables.trie.directory,
        "suffixes": tables.suffixes,
        "log_probabilities": tables.log_probabilities,
        "backoffs": tables.backoffs,
    }
    save_arrays(path, lexicon, tables.trie.sizes(), arrays, reading)


def save_arrays(
    path: PathLike, lexicon: Lexicon, sizes: list[int], arrays: Mapping[str, _store.Sliced], reading: Reading
) -> None:
    settings = {"sizes": sizes, "unknown": lexicon.unknown_word, "reading": reading._asdict()}
    _store.save(path, FORMAT, settings, {"spellings": np.frombuffer(lexicon.spellings, np.uint8), **arrays})


def parts_of(stored: _store.Stored) -> tuple[Lexicon, Tables, Reading]:
    """The parts of a model, checked so that no kernel can leave its arrays or loop for ever."""
    settings, arrays = stored.settings, stored.arrays
    spellings, sizes = arrays["spellings"].tobytes(), settings["sizes"]
    _require(spellings.decode().endswith("\n"), "word list")
    lexicon = Lexicon(spellings, settings["unknown"])
    _require(all(type(size) is int and 0 <= size < 2**48 for size in sizes), "sizes")
    _require(1 <= len(sizes) <= limits.NGRAM_ORDER and sizes[0] == len(lexicon), "sizes")
    starts = frozen(np.cumsum([0, 1, *sizes]), np.int64)
    trie = Trie(arrays["words"], arrays["first_child"], arrays["directory"], starts, 2**32 // len(lexicon))
    tables = Tables(trie, arrays["suffixes"], arrays["log_probabilities"], arrays["backoffs"])
    nodes = index_type(trie.size)
    layout: dict[str, tuple[Any, int]] = {
        "words": (np.int32, trie.size + WIDTH),
        "first_child": (nodes, trie.contexts + 1),
        "directory": (nodes, trie.size // 4 + 2),
        "suffixes": (nodes, trie.size),
        "log_probabilities": (np.float32, trie.size),
        "backoffs": (np.float32, trie.contexts),
    }
    for name, (dtype, length) in layout.items():
        _require(arrays[name].dtype == dtype and arrays[name].shape == (length,), name)
    _check_contents(tables, len(lexicon))
    return lexicon, tables, Reading(**{key: bool(value) for key, value in settings["reading"].items()})


def _check_contents(tables: Tables, words: int) -> None:
    trie = tables.trie
    _require(np.array_equal(trie.first_child[trie.starts[:-1]], trie.starts[1:]), "first_child")
    _require(np.array_equal(trie.words[trie.level(1)], np.arange(words)), "words")
    _require(tables.log_probabilities[ROOT] == -np.inf and tables.backoffs[ROOT] == 0, "root")
    _require(tables.suffixes[ROOT] == ROOT and not tables.suffixes[trie.level(1)].any(), "suffixes")

    def check(piece: tuple[int, slice]) -> None:
        order, nodes = piece
        bounds = trie.first_child[nodes.start : nodes.stop + 1]
        _require((bounds[1:] >= bounds[:-1]).all(), "first_child")
        _require(_within(trie.words[nodes], 0, words), "words")
        _require(order == 1 or _within(tables.suffixes[nodes], 1, int(trie.starts[order])), "suffixes")
        _require(tables.log_probabilities[nodes].max() < BEYOND, "log_probabilities")
        _require(tables.backoffs[nodes].max(initial=0) < BEYOND, "backoffs")

    levels = [(order, trie.level(order)) for order in range(1, trie.order + 1)]
    pieces = [
        (order, slice(first, min(first + _PIECE, level.stop)))
        for order, level in levels
        for first in range(level.start, level.stop, _PIECE)
    ]
    list(parallel_map(check, pieces))


def _within(values: Integers, low: int, high: int) -> bool:
    return bool(low <= values.min() and values.max() < high)


def _require(condition: object, part: str) -> None:
    if not condition:
        raise _store.damaged(f"its {part} cannot be right")
