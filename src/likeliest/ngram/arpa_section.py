"""Gathers the entries of one order of an ARPA file, and sorts them into a trie."""

from collections.abc import Iterable
from itertools import chain, compress
from typing import NamedTuple

import numpy as np

from likeliest import _memory, _progress
from likeliest._arrays import Array, Floats, Integers
from likeliest._parallel import parallel_map
from likeliest.errors import InputError, quoted
from likeliest.ngram.arpa_lines import Entries, parse_entries
from likeliest.ngram.building import Groups, grouped, key_type, split
from likeliest.ngram.lexicon import Lexicon
from likeliest.ngram.trie import ROOT, Trie, find_children, over_slices

_TRUSTED_COUNT = 2**25  # Room is reserved for no more entries on the header's word alone.
_GUARDED_ENTRIES = 2**21
_ORPHAN = -1


class _Block(NamedTuple):
    entries: Entries
    parents: Integers
    """Each entry's context, counted within its order, or `_ORPHAN`."""
    line_count: int


class Section:
    """The trie holds the lower orders. With `weights`, a context that has NaN there counts as missing."""

    def __init__(
        self, order: int, lexicon: Lexicon, trie: Trie, weights: Floats | None, declared: list[int]
    ) -> None:
        self.order, self.lexicon, self.trie, self.weights = order, lexicon, trie, weights
        self.declared, self.size = declared[order - 1], 0
        # Contexts, last words, probabilities and, below the top order, weights.
        kinds = (key_type(trie), np.int32, np.float32, np.float32)[: 3 + (order < len(declared))]
        self._columns: list[Array] = [np.empty(min(self.declared, _TRUSTED_COUNT), kind) for kind in kinds]
        self._lines: list[Iterable[int]] = []
        self._orphans: list[Entries] = []

    def read(self, texts: Iterable[bytes], line: int) -> int:
        """Take padded text that follows this line, and give the number of its last."""
        with _progress.task(f"Reading {self.order}-grams", self.declared) as advance:
            for block in parallel_map(self._parse, texts):
                # Only here, in order, is it known which line a block starts with.
                if isinstance(block, InputError):
                    raise InputError(block.cause, block.cure, line=line + (block.line or 0))
                self._append(block, line + 1)
                line += block.line_count
                advance(len(block.parents))
        return line

    def _parse(self, text: bytes) -> _Block | InputError:
        try:
            entries, line_count = parse_entries(text, self.order, self.lexicon.table)
        except InputError as error:
            return error
        nodes = entries.words[0].astype(self.trie.first_child.dtype) + 1
        lost = np.zeros(len(entries.lines), bool)
        for words in entries.words[1:-1]:
            find_children(self.trie, nodes, words, len(nodes), nodes, self.trie.words)
            lost |= nodes == ROOT
        parents: Array = nodes.astype(key_type(self.trie)) - self.trie.contexts
        if self.weights is not None:
            lost[~lost] = np.isnan(self.weights[parents[~lost]])
        parents[lost] = _ORPHAN
        return _Block(entries, parents, line_count)

    def _append(self, block: _Block, first_line: int) -> None:
        entries, start = block.entries, self.size
        self.size += len(block.parents)
        if self.size // _GUARDED_ENTRIES > start // _GUARDED_ENTRIES:
            _memory.require(sum(column.itemsize for column in self._columns) * _GUARDED_ENTRIES + 4 * start)
        for number, values in enumerate(
            [block.parents, entries.words[-1], *entries[1:3]][: len(self._columns)]
        ):
            if self.size > len(self._columns[number]):
                room = np.empty(max(self.size, min(4 * start, self.declared), start * 5 // 4), values.dtype)
                room[:start], self._columns[number] = self._columns[number][:start], room
            self._columns[number][start : self.size] = values
        lines = entries.lines + np.int64(first_line)
        self._lines.append(
            range(first_line, first_line + len(lines)) if len(lines) == block.line_count else lines
        )
        if (lost := block.parents == _ORPHAN).any():
            self._orphans.append(Entries(*(column[..., lost] for column in entries._replace(lines=lines))))

    def orphans(self) -> Entries | None:
        """The entries whose context is missing."""
        columns = [np.concatenate(parts, axis=-1) for parts in zip(*self._orphans, strict=True)]
        return Entries(*columns) if columns else None

    def sorted(self) -> tuple[Trie, Floats, Floats]:
        """The trie with this order, and the numbers of its new nodes. What was not given is NaN."""
        self._columns += [np.empty(0, np.float32)] * (4 - len(self._columns))
        groups = grouped(self._columns.pop(0)[: self.size], self.trie.size - self.trie.contexts)
        if self.order > 1:
            self.trie, groups = split(self.trie, groups, self._columns[0])
        if len(groups.items) > len(groups.offsets) - 1 or self.order == 1:
            self._refuse_duplicates(groups)
        del self._columns[0]
        return (
            self.trie,
            self._arranged(self._columns.pop(0), groups),
            self._arranged(self._columns.pop(), groups),
        )

    def _refuse_duplicates(self, groups: Groups) -> None:
        if (repeated := groups.sizes() > 1).any():
            node, rows = int(repeated.argmax()), np.zeros(self.size, bool)
            rows[groups.items[groups.offsets[node] : groups.offsets[node + 1]]] = True
            lines = np.fromiter(compress(chain.from_iterable(self._lines), rows), np.int64)
            raise duplicate(self.lexicon, self.trie, self.trie.contexts + node, lines)

    def _arranged(self, column: Floats, groups: Groups) -> Floats:
        if self.order == 1:
            values = np.full(len(self.lexicon), np.nan, np.float32)
            values[groups.sizes() > 0] = column.take(groups.items) if len(column) else np.nan
            return values
        values = np.empty(len(groups.items) if len(column) else 0, np.float32)
        over_slices(lambda run: column.take(groups.items[run], out=values[run], mode="clip"), len(values))
        return values


def duplicate(lexicon: Lexicon, trie: Trie, node: int, lines: Integers) -> InputError:
    words = quoted(" ".join(lexicon.words[word] for word in trie.spell(node)))
    first, second = sorted(lines.tolist())[:2]
    return InputError(f"the n-gram {words} was given on line {first} already", "delete one", line=second)
