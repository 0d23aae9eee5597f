"""Tables as spreadsheets save them: any delimiter, titles above the header, empty rows, local numbers."""

import re
import warnings
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain, compress, dropwhile, islice

import numpy as np

from likeliest._arrays import Floats
from likeliest.corpus.numbers import MISSING, is_number, marks_proved, number_in
from likeliest.corpus.sheet_layout import SAMPLE, Row, delimiter_of, header_of, rows_in
from likeliest.errors import InputError, LikeliestWarning, quoted

_SUMMARY = re.compile(r"(grand )?(totals?|sum|average|mean):?", re.IGNORECASE)
_SPLIT_DECIMAL = re.compile(r"-?[0-9]+,[0-9]+")


class Sheet:
    """The rows of one file, with the number of each in `lines`. A column with no name has its number."""

    def __init__(self, lines: list[str], path: str, decimal: str | None = None) -> None:
        self._path, self._decimal, self._numbers = path, decimal, dict[int, Floats]()
        self._delimiter, skipped = delimiter_of(lines, decimal)
        rows = rows_in(lines, self._delimiter, skipped, path)
        sample = list(islice(rows, SAMPLE))
        filled = [(line, [cell.strip() for cell in cells]) for line, cells in sample if not _is_empty(cells)]
        if not filled:
            raise InputError("there are no rows", "give at least one observation", path)
        header, first = header_of([cells for _, cells in filled])
        first_line = filled[first - 1][0] + 1 if any(header) else filled[first][0]
        if not (decimal or any(header)) and all(
            _SPLIT_DECIMAL.fullmatch(lines[line - 1].strip()) for line, _ in filled[first:]
        ):
            cause = "these could be two columns, or one with decimal commas"
            raise InputError(cause, "give --decimal . or --decimal ,", path, first_line)
        self.names = [name or str(index) for index, name in enumerate(header, 1)]
        self.lines: list[int] = []
        self._rows: list[tuple[str, ...]] = []
        self._read(dropwhile(lambda row: row[0] < first_line, chain(sample, rows)), header)
        self._drop_what_is_no_step()

    def _read(self, rows: Iterator[Row], header: list[str]) -> None:
        width, repeated = len(header), header if any(header) else None
        for line, cells in rows:
            if len(cells) != width:
                if not _is_empty(cells[width:] if len(cells) > width else cells):
                    cause = f"the other rows have {width} cells, and this one has {len(cells)}"
                    raise InputError(
                        cause, "complete it, and quote any cell that holds the delimiter", self._path, line
                    )
                cells = cells[:width]
            if len(cells) == width and cells != repeated:
                self.lines.append(line)
                self._rows.append(tuple(cells))  # The garbage collector stops scanning a tuple of strings.

    def _drop_what_is_no_step(self) -> None:
        rows, columns = self._rows, range(len(self.names))
        while rows and _is_empty(rows[-1]):
            del rows[-1], self.lines[-1]
        if rows and len(columns) > 1 and _SUMMARY.fullmatch(rows[-1][0].strip()):
            warnings.warn(
                f"{self._path}, line {self.lines.pop()}: the summary row is left out", LikeliestWarning, 2
            )
            del rows[-1]
        # An empty row is a missing observation only if there is no column, such as a date, that would say so.
        if len(columns) > 1 and not all(self.is_numeric(i) and not self._counts_rows(i) for i in columns):
            kept = [bool(cells[0].strip()) or not MISSING.issuperset(map(str.strip, cells)) for cells in rows]
            self.lines, self._rows = list(compress(self.lines, kept)), list(compress(rows, kept))

    def _counts_rows(self, index: int) -> bool:
        numbers = [number_in(cell, ".") for cell in self._sample(index)]
        return None not in numbers and bool((np.diff(np.array(numbers)) >= 0).all())

    def _sample(self, index: int) -> list[str]:
        cells = (row[index].strip() for row in self._rows)
        return list(islice((cell for cell in cells if cell.lower() not in MISSING), SAMPLE))

    def is_numeric(self, index: int) -> bool:
        sample = self._sample(index)
        return 2 * sum(map(is_number, sample)) > len(sample)

    def values(self, index: int) -> list[str | None]:
        """Text. Only an empty cell is missing, unless the others are numbers: NA can be a name."""
        missing = MISSING if self.is_numeric(index) else {""}
        cells = [row[index] for row in self._rows]
        readings = {cell: None if cell.strip().lower() in missing else cell.strip() for cell in set(cells)}
        return [readings[cell] for cell in cells]

    def numbers(self, index: int) -> Floats:
        if index not in self._numbers:
            self._numbers[index] = self._parsed(index)
        return self._numbers[index]

    def _parsed(self, index: int) -> Floats:
        cells, mark = [row[index] for row in self._rows], self._mark(index)
        unsure = self._unsure(mark)
        if set("".join(cells)).isdisjoint(unsure + "_" + {",": ".", ".": ","}.get(mark or "", "")):
            try:
                values = np.array([cell.replace(",", ".") or "nan" for cell in cells], float)
                if not np.isinf(values).any():
                    return values
            except ValueError:
                pass
        readings = {cell: self._number(cell.strip(), mark) for cell in set(cells)}
        for row in (row for row, cell in enumerate(cells) if readings[cell] is None):
            cause = f"{quoted(cells[row])} in column {quoted(self.names[index])} is not a number"
            cure = "correct it, or leave it empty if it is missing"
            if is_number(cells[row].strip()):
                cause, cure = cause + " that can be read for sure", "name the decimal mark with --decimal"
            raise InputError(cause, cure, self._path, self.lines[row])
        return np.array([readings[cell] for cell in cells], float)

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


def _is_empty(cells: Sequence[str]) -> bool:
    return not "".join(cells).strip()
