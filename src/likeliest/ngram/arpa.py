"""Reads ARPA files, whatever the order of their entries, and also when contexts or suffixes are missing."""

import re
import warnings
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np

from likeliest import limits
from likeliest._arrays import Floats
from likeliest.errors import InputError, LikeliestWarning, quoted
from likeliest.ngram.arpa_lines import Entries, Part, parts_of
from likeliest.ngram.arpa_section import Section, duplicate
from likeliest.ngram.building import trie_of_rows, union
from likeliest.ngram.lexicon import BREAK, END, PADDING, UNKNOWN, Lexicon, intern
from likeliest.ngram.tables import ABSENT, Tables, suffix_links
from likeliest.ngram.trie import Trie, joined, unigram_trie
from likeliest.ngram.weights import filled

_COUNT = re.compile(rb"\s*ngram\s+(\d{1,9})\s*=\s*(\d{1,30})\s*", re.IGNORECASE)
_CURE = "get a whole copy of the file"


class Dialect(NamedTuple):
    highest_order: int = limits.NGRAM_ORDER
    """Higher orders are not read."""
    unknown_word: str | None = None
    """By default <unk>, or <UNK> if the file has only that."""
    srilm: bool = False
    """As SRILM does, drop each n-gram whose context has no weight, and only warn of missing entries."""


def read_arpa(blocks: Iterator[bytes], name: str, dialect: Dialect) -> tuple[Lexicon, Tables]:
    """From padded text. `name` is the file's, for warnings."""
    sections = groupby(parts_of(blocks), lambda part: part[:2])
    reader = _Reader(name, dialect)
    for (heading, number), parts in sections:
        reader.line += number > 0
        if heading == b"\\end\\" and reader.declared:
            if not dialect.srilm and any(later == b"\\data\\" for (later, _), _ in sections):
                raise InputError(
                    "a second model follows \\end\\", "give each a file of its own", line=reader.line
                )
            return reader.finished()
        if reader.declared:
            if reader.order == dialect.highest_order < len(reader.declared):
                return reader.finished()
            reader.read_section(heading, parts)
        elif heading == b"\\data\\":
            reader.read_header(parts)
        else:
            reader.line += sum(part.text.count(b"\n") for part in parts)
    if not reader.declared:
        raise InputError(
            "this is neither an ARPA file (it has no \\data\\ line) nor a saved model", "train one"
        )
    raise InputError("the file ends without \\end\\, so it is cut short", _CURE, line=reader.line)


class _Reader:
    lexicon: Lexicon
    trie: Trie

    def __init__(self, name: str, dialect: Dialect) -> None:
        self.name, self.dialect = name, dialect
        self.line = self.order = 0
        """The lines and the orders that have been read."""
        self.declared: list[int] = []
        self.log_probabilities: list[Floats] = [np.full(1, -np.inf, np.float32)]
        self.backoffs: list[Floats] = [np.zeros(1, np.float32)]
        self.orphans: list[Entries] = []

    def read_header(self, parts: Iterable[Part]) -> None:
        for line in (line for part in parts for line in part.text.split(b"\n")[:-1]):
            self.line += 1
            if (match := _COUNT.fullmatch(line)) and int(match[1]) == len(self.declared) + 1:
                self.declared.append(int(match[2]))
            elif line.strip():
                cure = f"the next line of the header is like 'ngram {len(self.declared) + 1}=100'"
                raise InputError(f"{_shown(line)} is out of place", cure, line=self.line)
            if len(self.declared) > limits.NGRAM_ORDER:
                raise InputError(f"the order is above the limit of {limits.NGRAM_ORDER}", line=self.line)
        if not self.declared:
            raise InputError("the header has no line like 'ngram 1=100'", _CURE, line=self.line)

    def read_section(self, heading: bytes, parts: Iterable[Part]) -> None:
        self.order += 1
        wanted = f"\\{self.order}-grams:" if self.order <= len(self.declared) else "\\end\\"
        if heading != wanted.encode():
            raise InputError(f"{_shown(heading)} stands where {wanted} should", _CURE, line=self.line)
        texts: Iterable[bytes] = (part.text for part in parts)
        texts = self._unigrams(texts) if self.order == 1 else texts
        weights = self.backoffs[-1] if self.dialect.srilm and self.order > 1 else None
        section = Section(self.order, self.lexicon, self.trie, weights, self.declared)
        self.line = section.read(texts, self.line)
        self._check_count(self.order, section.size)
        if orphans := section.orphans():
            self._set_aside(orphans)
        self.trie, log_probabilities, backoffs = section.sorted()
        if self.order == 1:
            self._supply_marks(log_probabilities)
        self.log_probabilities.append(log_probabilities)
        self.backoffs.append(backoffs)

    def _unigrams(self, texts: Iterable[bytes]) -> list[bytes]:
        """Make the lexicon from the second field of each line."""
        text = b"".join([*(text[: -len(PADDING)] for text in texts), PADDING])
        try:
            text.decode()
        except UnicodeDecodeError as error:
            cure = "name its encoding with --encoding (in Python, encoding=), such as cp1252"
            line = self.line + 1 + text.count(b"\n", 0, error.start)
            raise InputError("this is not utf-8 text", cure, line=line) from None
        tokens, spellings = intern(text)
        before, fields = np.append([BREAK, BREAK], tokens), spellings.decode().split("\n")
        seconds = tokens[(before[:-2] == BREAK) & (before[1:-1] != BREAK) & (tokens != BREAK)]
        words = list(map(fields.__getitem__, seconds.tolist()))
        unknown = "<UNK>" if "<UNK>" in words and UNKNOWN not in words else UNKNOWN
        self.lexicon = Lexicon.of(words, self.dialect.unknown_word or unknown)
        self.trie = unigram_trie(len(self.lexicon))
        return [text]

    def _check_count(self, order: int, found: int) -> None:
        if found != (declared := self.declared[order - 1]):
            cause = f"there are {found:,} {order}-grams, but the header says {declared:,}"
            if found < declared and not self.dialect.srilm:
                raise InputError(cause, f"{_CURE}, or correct the header", line=self.line)
            self._warn(cause)

    def _supply_marks(self, unigrams: Floats) -> None:
        if np.isnan(unigrams[self.lexicon.end]):
            self._warn(f"there is no {END}, so every whole sentence has probability 0")
        if np.isnan(unigrams[self.lexicon.unknown]):
            unigrams[self.lexicon.unknown] = ABSENT
        if unigrams[self.lexicon.begin] == 0:  # How lmplz says that <s> is never predicted.
            unigrams[self.lexicon.begin] = -np.inf
        unigrams[np.isnan(unigrams)] = -np.inf

    def _set_aside(self, orphans: Entries) -> None:
        if self.dialect.srilm:
            more = f", nor for that of {len(orphans.lines) - 1:,} more" * (len(orphans.lines) > 1)
            words = " ".join(self.lexicon.words[word] for word in orphans.words[:, 0])
            self._warn(f'line {orphans.lines[0]}: no bow for prefix of ngram "{words}"{more}')
        else:
            self.orphans.append(orphans)

    def _warn(self, message: str) -> None:
        warnings.warn(f"{self.name}: {message}", LikeliestWarning, stacklevel=2)

    def finished(self) -> tuple[Lexicon, Tables]:
        if not self.order:
            raise InputError("there are no 1-grams", _CURE, line=self.line)
        for order in range(self.order + 1, min(len(self.declared), self.dialect.highest_order) + 1):
            self._check_count(order, 0)
        trie, log_probabilities = self.trie, joined(self.log_probabilities, np.float32)
        self.log_probabilities.clear()
        backoffs = joined(self.backoffs, np.float32)
        self.backoffs.clear()
        if self.orphans:
            trie, log_probabilities, backoffs = self._adopt_orphans(log_probabilities, backoffs)
        backoffs = backoffs[: trie.contexts]
        np.putmask(backoffs, np.isnan(backoffs), 0)
        tables = Tables(trie, suffix_links(trie), log_probabilities, backoffs)
        return self.lexicon, filled(tables) if self.orphans else tables

    def _adopt_orphans(self, log_probabilities: Floats, backoffs: Floats) -> tuple[Trie, Floats, Floats]:
        """Add the n-grams whose context is missing, and those contexts, as yet without a probability."""
        rows = [
            np.pad(part.words.T, [(0, 0), (0, 1)], constant_values=BREAK).ravel() for part in self.orphans
        ]
        ids = np.arange(len(self.lexicon), dtype=np.int32)
        extra, nodes = trie_of_rows(np.concatenate(rows), len(ids), self.order)
        own, weights, lines = (
            np.concatenate([part[column] for part in self.orphans]) for column in (1, 2, 3)
        )
        if (repeats := np.bincount(nodes)).max() > 1:
            raise duplicate(self.lexicon, extra, int(repeats.argmax()), lines[nodes == repeats.argmax()])
        trie, (old_nodes, extra_nodes) = union([self.trie, extra], [ids, ids], len(ids))
        columns = np.full((2, trie.size), np.nan, np.float32)
        columns[0, old_nodes], columns[1, old_nodes[: len(backoffs)]] = log_probabilities, backoffs
        columns[:, extra_nodes[nodes]] = own, weights
        return trie, columns[0], columns[1]


def _shown(line: bytes) -> str:
    return quoted(line.strip().decode(errors="replace")).replace("\\\\", "\\")
