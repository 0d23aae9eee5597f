"""Labelled sequences, from lists, corpora or tables, numbered once so that they can be counted many times."""

import re
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from likeliest._arrays import Array, Integers, offsets_from
from likeliest.corpus.labelled import as_labelled
from likeliest.corpus.numbers import numbers_in
from likeliest.errors import InputError, quoted
from likeliest.hmm.frames import Choice, Gathered
from likeliest.hmm.parameters import in_order, vocabulary_of
from likeliest.hmm.symbols import lowercased
from likeliest.vocabulary import Vocabulary

_SAMPLE = 100
_DECIMAL = re.compile(r"-?[0-9]+[.,][0-9]+")


class Source(NamedTuple):
    """The options of `HMM.train` that say how to read files. With `label_column` they are tables."""

    format: str | None = None
    column: str | int | None = None
    encoding: str = "utf-8"
    label_column: str | int | None = None
    columns: Sequence[str | int] | None = None
    sequence_column: str | int | None = None
    decimal: str | None = None


class Examples(NamedTuple):
    """Sequences end to end, none empty. A row is the number of a symbol, or else a vector of features.

    `reading` holds the settings with which a model will read more of the same.
    """

    states: Vocabulary[Any]
    labels: Integers
    symbols: Vocabulary[Any]
    rows: Array
    lengths: Integers
    reading: dict[str, Any]

    @property
    def offsets(self) -> Integers:
        return offsets_from(self.lengths)

    @property
    def observations(self) -> Any:
        return self.symbols.decode(self.rows) if self.rows.ndim == 1 else self.rows

    def part(self, chosen: Array) -> "Examples":
        """The sequences that a mask picks, numbered as if they were all that had been read."""
        steps = np.repeat(chosen, self.lengths)
        rows = self.rows[steps]
        symbols, rows = _renumbered(self.symbols, rows) if rows.ndim == 1 else (self.symbols, rows)
        states, labels = _renumbered(self.states, self.labels[steps])
        return Examples(states, labels, symbols, rows, self.lengths[chosen], self.reading)

    def with_symbols(self, others: Iterable[Any]) -> "Examples":
        """With more symbols, which never occur."""
        if self.rows.ndim > 1:
            return self
        symbols = vocabulary_of(in_order(chain(self.symbols.names, others)), "symbol")
        return self._replace(symbols=symbols, rows=symbols.encode(self.symbols.names)[self.rows])


def _renumbered(vocabulary: Vocabulary[Any], ids: Integers) -> tuple[Vocabulary[Any], Integers]:
    firsts = np.full(len(vocabulary), len(ids))
    np.minimum.at(firsts, ids, np.arange(len(ids)))
    used = Vocabulary(in_order(vocabulary.decode(ids[np.sort(firsts[firsts < len(ids)])])))
    return used, used.encode(vocabulary.names)[ids]


def examples_of(corpus: Any, source: Source, numeric: bool, lowercase: bool, characters: bool) -> Examples:
    is_table = source.label_column is not None
    found = (
        _from_tables(corpus, source, numeric)
        if is_table
        else _from_corpus(corpus, source, numeric, characters)
    )
    if numeric:
        from likeliest.hmm.fitting.families import as_features

        emitted = Vocabulary[Any]([]), as_features(found.values)
    else:
        _refuse_measurements(found.values[:_SAMPLE])
        emitted = _numbered(lowercased(found.values) if lowercase else found.values, "symbol")
    reading = {
        "lowercase": bool(lowercase),
        "characters": bool(characters or found.characters) and not numeric,
        "columns": found.columns,
        "sequence_column": found.sequence_column,
    }
    return Examples(*_numbered(found.labels or [], "state"), *emitted, found.lengths, reading)


def _refuse_measurements(values: Sequence[Any]) -> None:
    """As symbols, numbers that seldom recur would match nothing later."""
    decimals = {text for text in map(str, values) if _DECIMAL.fullmatch(text)}
    if 2 * len(decimals) > max(len(values), 8):
        cure = "give --emissions gaussian (in Python, emissions=)"
        raise InputError(f"the observations are measurements, such as {min(decimals)}, not symbols", cure)


def _from_corpus(corpus: Any, source: Source, numeric: bool, characters: bool) -> Gathered:
    if source.columns or source.sequence_column or source.decimal:
        raise InputError("a table needs a column of states", "give --label-column (in Python, label_column=)")
    values: list[Any] = []
    labels: list[Any] = []
    lengths, spelt = [], True
    for one in as_labelled(
        corpus, format=source.format, column=source.column, characters=characters, encoding=source.encoding
    ):
        try:
            values.extend(numbers_in(one.observations).tolist() if numeric and one.path else one.observations)
        except InputError as error:
            raise error.at(one.path, one.line) from None
        labels.extend(one.labels)
        lengths.append(len(one.labels))
        spelt &= one.characters
    return Gathered(values, np.array(lengths), labels, characters=spelt)


def _from_tables(tables: Any, source: Source, numeric: bool) -> Gathered:
    from likeliest.hmm.data_files import Reading
    from likeliest.hmm.fitting.sources import sequences_from

    if source.format or source.column:
        raise InputError("format and column are for labelled text, not for tables", "leave them out")
    choice = Choice(source.columns, source.sequence_column, source.label_column, numeric)
    found = sequences_from(
        tables, None, None, choice, Reading("table", False, source.decimal, source.encoding)
    )
    if not found.labels:
        raise InputError(f"there are no rows with a {quoted(source.label_column)}", "give a table or a frame")
    if None in found.labels or (not numeric and None in found.values):
        cure = "use `hmm fit` (in Python, HMM.fit), which learns from what there is"
        raise InputError("some rows have no state, or no symbol", cure)
    return found._replace(lengths=found.lengths[found.lengths > 0])


def _numbered(items: Sequence[Any], what: str) -> tuple[Vocabulary[Any], Array]:
    try:
        vocabulary = vocabulary_of(in_order(items), what)
    except TypeError as error:
        raise InputError(f"a {what} is not a string or an integer ({error})", "name it with one") from None
    return vocabulary, vocabulary.encode(items, len(items))
