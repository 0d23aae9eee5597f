"""Tables as spreadsheets save them: any delimiter, titles above the header, empty rows, local numbers."""

import re
import warnings
from functools import cached_property
from itertools import chain, islice

import numpy as np

from likeliest._arrays import Array, Floats, Integers
from likeliest._decimals import read_decimals
from likeliest.corpus.cells import cells_of
from likeliest.corpus.numbers import MISSING, is_number, marks_proved, number_in
from likeliest.corpus.sheet_layout import SAMPLE, delimiter_of, header_of
from likeliest.errors import InputError, LikeliestWarning, quoted

_SUMMARY = re.compile(r"(grand )?(totals?|sum|average|mean):?", re.IGNORECASE)
_SPLIT_DECIMAL = re.compile(r"-?[0-9]+,[0-9]+")


def doubtful_blank_line(line: int | None = None) -> InputError:
    """Spreadsheets save the empty cell of a lone column as a blank line, and people add such lines too."""
    cure = "give --blank-lines missing or skip (in Python, blank_lines=)"
    return InputError("this blank line could be a missing observation, or nothing", cure, line=line)


class Sheet:
    """The rows of one file's text. A column with no name has its number."""

    def __init__(
        self, text: str, path: str, decimal: str | None = None, blank_lines: str | None = None
    ) -> None:
        self._path, self._decimal = path, decimal
        self._numbers, self._samples = dict[int, Floats](), dict[int, list[str]]()
        self._delimiter, declared = delimiter_of(text, decimal)
        body = text.partition("\n")[2] if declared else text
        keeps_blanks = self._delimiter is None and blank_lines == "missing"
        self._cells = cells_of(body, self._delimiter, 1 + declared, keeps_blanks)
        header, first = self._header()
        self.names = [name or str(index) for index, name in enumerate(header, 1)]
        self._rows = self._whole_rows(first, blank_lines)
        if any(header) and len(self._cells.of_rows([first - 1])[0]) >= len(header):
            repeats = self._cells.like(first - 1, len(header), self._rows)
            self._rows = np.delete(self._rows, self._rows.searchsorted(repeats))
        if len(header) > 1:
            self._drop_summary()
            self._drop_empty_rows()

    @property
    def lines(self) -> Integers:
        """The line on which each row starts."""
        return self._cells.lines[self._rows]

    @cached_property
    def _counted(self) -> Array:
        """Which rows can start or end the data. Empty cells pad a table, but not a lone column."""
        return (np.diff(self._cells.rows) if self._delimiter is None else self._cells.filled) > 0

    def _header(self) -> tuple[list[str], int]:
        """The names, which are empty if there are none, and the row at which the data start."""
        places = np.flatnonzero(self._cells.filled)[:SAMPLE].tolist()
        if not places:
            raise InputError("there are no rows", "give at least one observation")
        rows = self._cells.of_rows(places)
        header, first = header_of(rows)
        if any(header):
            return header, places[first - 1] + 1
        is_split = (len(row) == 2 and _SPLIT_DECIMAL.fullmatch(",".join(row)) for row in rows[first:])
        if self._delimiter == "," and not self._decimal and all(is_split):
            cause = "these could be two columns, or one with decimal commas"
            raise InputError(
                cause, "give --decimal . or --decimal ,", line=self._cells.lines.item(places[first])
            )
        return header, places[first] if first else int(self._counted.argmax())

    def _whole_rows(self, first: int, blank_lines: str | None) -> Integers:
        """From the `first` row to the end of the data."""
        cells, width = self._cells, len(self.names)
        span = slice(first, np.flatnonzero(self._counted)[-1] + 1)
        sizes, filled, lines = np.diff(cells.rows)[span], cells.filled[span], cells.lines[span]
        for row in np.flatnonzero((filled > width) | ((filled > 0) & (sizes < width)))[:1]:
            cause = f"the other rows have {width} cells, and this one has {sizes[row]}"
            cure = "complete it, and quote any cell that holds the delimiter"
            raise InputError(cause, cure, line=lines.item(row))
        kept = sizes >= width
        if self._delimiter is None and not (blank_lines or kept.all() or _is_double_spaced(kept)):
            raise doubtful_blank_line(lines.item(kept.argmin()))
        return first + np.flatnonzero(kept)

    def _drop_summary(self) -> None:
        seen = set()
        while len(self._rows) and _SUMMARY.fullmatch(name := self._texts(0, self._rows[-1:])[0].strip()):
            if name in seen:
                return
            seen.add(name)
            message = f"{self._path}, line {self.lines[-1]}: the summary row is left out"
            warnings.warn(message, LikeliestWarning, stacklevel=2)
            self._rows = self._rows[: np.flatnonzero(self._cells.filled[self._rows[:-1]]).max(initial=-1) + 1]

    def _drop_empty_rows(self) -> None:
        """An empty row is a missing observation only if no column, such as a date, would say so."""
        columns, firsts = range(len(self.names)), self._places(0, self._rows)
        starts_bare = self._cells.starts[firsts + 1] == self._cells.starts[firsts] + 1
        starts_bare[:1] = True  # Under the header, dashes can be a row of units.
        empty = self._rows[starts_bare]
        for index in columns:
            empty = empty[np.isin(self._texts(index, empty), list(MISSING))]
            if not len(empty):
                return
        if not all(self.is_numeric(i) and not self._counts_rows(i) for i in columns):
            self._rows = np.delete(self._rows, self._rows.searchsorted(empty))

    def _counts_rows(self, index: int) -> bool:
        numbers = [number_in(cell, ".") for cell in self._sample(index)]
        return None not in numbers and bool((np.diff(np.array(numbers)) >= 0).all())

    def _places(self, index: int, rows: Integers) -> Integers:
        return self._cells.rows[rows] + index

    def _texts(self, index: int, rows: Integers) -> list[str]:
        return self._cells.texts(self._places(index, rows))

    def _sample(self, index: int) -> list[str]:
        """The first cells of a column that are not missing."""
        if index not in self._samples:
            runs = (self._texts(index, self._rows[n : n + SAMPLE]) for n in range(0, len(self._rows), SAMPLE))
            cells = map(str.strip, chain.from_iterable(runs))
            self._samples[index] = list(
                islice((cell for cell in cells if cell.lower() not in MISSING), SAMPLE)
            )
        return self._samples[index]

    def is_numeric(self, index: int) -> bool:
        sample = self._sample(index)
        return 2 * sum(map(is_number, sample)) > len(sample)

    def values(self, index: int, count: int | None = None) -> list[str | None]:
        """Text. Only an empty cell is missing, unless the others are numbers: NA can be a name."""
        missing = MISSING if self.is_numeric(index) else {""}
        cells = self._texts(index, self._rows[:count])
        readings = {cell: None if cell.strip().lower() in missing else cell.strip() for cell in set(cells)}
        return list(map(readings.get, cells))

    def numbers(self, index: int) -> Floats:
        if index not in self._numbers:
            self._numbers[index] = self._parsed(index)
        return self._numbers[index]

    def _parsed(self, index: int) -> Floats:
        mark, starts = self._mark(index), self._cells.starts[self._places(index, self._rows)]
        values = read_decimals(self._cells.data, starts, mark or ("" if "." in self._unsure(mark) else "."))
        others = np.flatnonzero(np.isinf(values))
        cells = self._texts(index, self._rows[others])
        readings = {cell: self._number(cell.strip(), mark) for cell in dict.fromkeys(cells)}
        for cell in (cell for cell, value in readings.items() if value is None):
            cause = f"{quoted(cell)} in column {quoted(self.names[index])} is not a number"
            cure = "correct it, or leave it empty if it is missing"
            if is_number(cell.strip()):
                cause, cure = cause + " that can be read for sure", "name the decimal mark with --decimal"
            raise InputError(cause, cure, line=self.lines.item(others[cells.index(cell)]))
        values[others] = list(map(readings.get, cells))
        return values

    def _unsure(self, mark: str | None) -> str:
        """The marks that could as well be between thousands. Files with semicolons come from such places."""
        return "" if mark else ".," if self._delimiter == ";" else ","

    def _number(self, cell: str, mark: str | None) -> float | None:
        if cell.lower() in MISSING:
            return np.nan
        return number_in(cell, mark or ".") if set(cell).isdisjoint(self._unsure(mark)) else None

    def _mark(self, index: int) -> str | None:
        """The decimal mark that this column proves, or else the file; None if nothing settles it."""
        if self._decimal:
            return self._decimal
        for marks in (marks_proved(self._sample(index)), self._marks_anywhere):
            if len(marks) == 1:
                return next(iter(marks))
        return "," if self._delimiter == ";" and any("," in cell for cell in self._sample(index)) else None

    @cached_property
    def _marks_anywhere(self) -> set[str]:
        return marks_proved(chain.from_iterable(map(self._sample, range(len(self.names)))))


def _is_double_spaced(is_filled: Array) -> bool:
    """Whether a blank line follows every row, as when a program ends its lines twice."""
    rows = np.flatnonzero(is_filled)
    return len(rows) > 3 and rows[0] <= 1 and bool((np.diff(rows) == 2).all())
