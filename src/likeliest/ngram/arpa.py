"""Reads ARPA files, whatever the order of their entries, and also when contexts or suffixes are missing."""

import re
import warnings
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np

from likeliest import _progress
from likeliest._arrays import Array, Floats, Integers
from likeliest._parallel import parallel_map
from likeliest.errors import InputError, LikeliestWarning, quoted
from likeliest.ngram import limits
from likeliest.ngram.arpa_lines import Entries, Part, parse_entries, parts_of
from likeliest.ngram.building import grouped, key_type, split, trie_of_rows, union
from likeliest.ngram.lexicon import BREAK, END, PADDING, UNKNOWN, Lexicon, intern
from likeliest.ngram.tables import ABSENT, Tables, suffix_links
from likeliest.ngram.trie import ROOT, Trie, find_children, unigram_trie
from likeliest.ngram.weights import filled

_COUNT = re.compile(rb"\s*ngram\s+(\d{1,9})\s*=\s*(\d{1,30})\s*", re.IGNORECASE)
_CURE = "get a whole copy of the file"


class Dialect(NamedTuple):
    highest_order: int = limits.ORDER
    """Higher orders are not read."""
    unknown_word: str | None = None
    """By default <unk>, or <UNK> if the file has only that."""
    srilm: bool = False
    """As SRILM does, drop each n-gram whose context has no weight, and only warn of missing entries."""


class _Block(NamedTuple):
    """Entries whose context is in the trie, as `parents` (else negative), and the words of the others."""

    parents: Integers
    entries: Entries
    orphans: Integers
    line_count: int


def read_arpa(blocks: Iterator[bytes], name: str, dialect: Dialect) -> tuple[Lexicon, Tables]:
    """From padded text. `name` is the file's, for warnings."""
    sections = groupby(parts_of(blocks), lambda part: part[:2])
    reader = _Reader(name, dialect)
    for (heading, number), parts in sections:
        reader.line += number > 0
        if heading == b"\\end\\" and reader.declared:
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
            if len(self.declared) > limits.ORDER:
                raise InputError(f"the order is above the limit of {limits.ORDER}", line=self.line)
        if not self.declared:
            raise InputError("the header has no line like 'ngram 1=100'", _CURE, line=self.line)

    def read_section(self, heading: bytes, parts: Iterable[Part]) -> None:
        self.order += 1
        wanted = f"\\{self.order}-grams:" if self.order <= len(self.declared) else "\\end\\"
        if heading != wanted.encode():
            raise InputError(f"{_shown(heading)} stands where {wanted} should", _CURE, line=self.line)
        texts = (part.text for part in parts)
        with _progress.task(f"Reading {self.order}-grams", self.declared[self.order - 1]) as advance:
            blocks = []
            for block in self._numbered(self._unigrams(texts) if self.order == 1 else texts):
                blocks.append(block)
                advance(len(block.parents))
        self._check_count(self.order, sum(len(block.parents) for block in blocks))
        self._add_order(blocks)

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
        words = [fields[field] for field in seconds.tolist()]
        unknown = "<UNK>" if "<UNK>" in words and UNKNOWN not in words else UNKNOWN
        self.lexicon = Lexicon.of(words, self.dialect.unknown_word or unknown)
        self.trie = unigram_trie(len(self.lexicon))
        return [text]

    def _numbered(self, texts: Iterable[bytes]) -> Iterator[_Block]:
        """Parse on all cores. Only here, in order, is it known which line a block starts with."""
        for block in parallel_map(self._parse, texts):
            if isinstance(block, InputError):
                raise InputError(block.cause, block.cure, line=self.line + (block.line or 0))
            yield block._replace(
                entries=block.entries._replace(lines=block.entries.lines + np.int64(self.line + 1))
            )
            self.line += block.line_count

    def _parse(self, text: bytes) -> _Block | InputError:
        try:
            entries, line_count = parse_entries(text, self.order, self.lexicon.table)
        except InputError as error:
            return error
        nodes, lost = (
            entries.words[0].astype(self.trie.first_child.dtype) + 1,
            np.zeros(len(entries.lines), bool),
        )
        for words in entries.words[1:-1]:
            find_children(self.trie, nodes, words, len(nodes), nodes)
            lost |= nodes == ROOT
        parents: Array = np.where(lost, -1, nodes.astype(key_type(self.trie)) - self.trie.contexts)
        if self.dialect.srilm and self.order > 1:
            lost[~lost] = np.isnan(self.backoffs[-1][parents[~lost]])
            parents[lost] = -1
        last_words = entries._replace(words=entries.words[-1].copy())
        return _Block(parents, last_words, entries.words[:, lost], line_count)

    def _check_count(self, order: int, found: int) -> None:
        if found != (declared := self.declared[order - 1]):
            cause = f"there are {found:,} {order}-grams, but the header says {declared:,}"
            if found < declared and not self.dialect.srilm:
                raise InputError(cause, f"{_CURE}, or correct the header", line=self.line)
            self._warn(cause)

    def _add_order(self, blocks: list[_Block]) -> None:
        parents = np.concatenate([block.parents for block in blocks])
        entries = Entries(
            *parallel_map(np.concatenate, zip(*(block.entries for block in blocks), strict=True))
        )
        orphans = np.concatenate([block.orphans for block in blocks], axis=1)
        blocks.clear()
        if orphans.size:
            self._set_aside(Entries(orphans, *(column[parents < 0] for column in entries[1:])))
        if self.order == 1:
            groups = grouped(entries.words, len(self.lexicon))
        else:
            groups = grouped(parents, self.trie.size - self.trie.contexts)
            self.trie, groups = split(self.trie, groups, entries.words)
        if len(groups.items) > np.count_nonzero(sizes := groups.sizes()):
            node = int(np.argmax(sizes > 1))
            rows = groups.items[groups.offsets[node] : groups.offsets[node + 1]]
            raise self._duplicate(self.trie, self.trie.contexts + node, entries.lines[rows])
        columns = list(parallel_map(lambda column: column.take(groups.items), list(entries[1:3])))
        if self.order == 1:
            columns = [_spread(sizes > 0, columns[0], -np.inf), _spread(sizes > 0, columns[1], np.nan)]
            self._supply_marks(columns[0], sizes > 0)
        self.log_probabilities.append(columns[0])
        self.backoffs.append(columns[1])

    def _supply_marks(self, unigrams: Floats, given: Array) -> None:
        if not given[self.lexicon.unknown]:
            unigrams[self.lexicon.unknown] = ABSENT
        if unigrams[self.lexicon.begin] == 0:  # How lmplz says that <s> is never predicted.
            unigrams[self.lexicon.begin] = -np.inf
        if not given[self.lexicon.end]:
            self._warn(f"there is no {END}, so every whole sentence has probability 0")

    def _set_aside(self, orphans: Entries) -> None:
        if self.dialect.srilm:
            more = f", nor for that of {len(orphans.lines) - 1:,} more" * (len(orphans.lines) > 1)
            words = " ".join(self.lexicon.words[word] for word in orphans.words[:, 0])
            self._warn(f'line {orphans.lines[0]}: no bow for prefix of ngram "{words}"{more}')
        else:
            self.orphans.append(orphans)

    def _duplicate(self, trie: Trie, node: int, lines: Integers) -> InputError:
        words = quoted(" ".join(self.lexicon.words[word] for word in trie.spell(node)))
        first, second = sorted(lines.tolist())[:2]
        return InputError(f"the n-gram {words} was given on line {first} already", "delete one", line=second)

    def _warn(self, message: str) -> None:
        warnings.warn(f"{self.name}: {message}", LikeliestWarning, stacklevel=2)

    def finished(self) -> tuple[Lexicon, Tables]:
        if not self.order:
            raise InputError("there are no 1-grams", _CURE, line=self.line)
        for order in range(self.order + 1, min(len(self.declared), self.dialect.highest_order) + 1):
            self._check_count(order, 0)
        trie, log_probabilities = self.trie, np.concatenate(self.log_probabilities)
        self.log_probabilities.clear()
        backoffs = np.concatenate(self.backoffs if self.orphans else self.backoffs[:-1])
        self.backoffs.clear()
        if self.orphans:
            trie, log_probabilities, backoffs = self._adopt_orphans(log_probabilities, backoffs)
        np.putmask(backoffs, np.isnan(backoffs), 0)
        tables = Tables(trie, suffix_links(trie), log_probabilities, backoffs[: trie.contexts])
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
            raise self._duplicate(extra, int(repeats.argmax()), lines[nodes == repeats.argmax()])
        trie, (old_nodes, extra_nodes) = union([self.trie, extra], [ids, ids], len(ids))
        columns = np.full((2, trie.size), np.nan, np.float32)
        columns[:, old_nodes], columns[:, extra_nodes[nodes]] = (log_probabilities, backoffs), (own, weights)
        return trie, columns[0], columns[1]


def _spread(given: Array, values: Floats, otherwise: float) -> Floats:
    spread = np.full(len(given), otherwise, np.float32)
    spread[given] = values
    return spread


def _shown(line: bytes) -> str:
    return quoted(line.strip().decode(errors="replace")).replace("\\\\", "\\")
