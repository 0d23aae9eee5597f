"""Tables as spreadsheets save them: any delimiter, titles above the header, empty rows, local numbers."""

import csv
import re
import warnings
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import chain, islice

import numpy as np

from likeliest._arrays import Floats
from likeliest.corpus.numbers import MISSING, is_number, marks_proved, number_in
from likeliest.corpus.text import split_tokens
from likeliest.errors import InputError, LikeliestWarning, quoted

_SAMPLE = 300
_SUMMARY = re.compile(r"(grand )?(totals?|sum|average|mean):?", re.IGNORECASE)

_Row = tuple[int, list[str]]


class Sheet:
    """The rows of one file, with the number of each in `lines`. A column with no name has its number."""

    def __init__(self, lines: list[str], path: str, decimal: str | None = None) -> None:
        self._path, self._decimal = path, decimal
        self._delimiter, skipped = _delimiter_of(lines, decimal)
        rows = _rows_in(lines, self._delimiter, skipped, path)
        sample = list(islice(rows, _SAMPLE))
        filled = [
            (line, [cell.strip() for cell in cells]) for line, cells in sample if "".join(cells).strip()
        ]
        if not filled:
            raise InputError("there are no rows", "give at least one observation", path)
        header, first_line = _header_of([cells for _, cells in filled], [line for line, _ in filled], path)
        self._header = header
        self.names = [name or str(index) for index, name in enumerate(header, 1)]
        self.lines, self._rows = self._data(row for row in chain(sample, rows) if row[0] >= first_line)

    def _data(self, rows: Iterator[_Row]) -> tuple[list[int], list[list[str]]]:
        lines, data, width = [], [], len(self.names)
        for line, cells in rows:
            if (
                len(cells) != width
                and "".join(cells).strip()
                and (len(cells) < width or "".join(cells[width:]).strip())
            ):
                cause = f"the other rows have {width} cells, and this one has {len(cells)}"
                raise InputError(
                    cause, "complete it, and quote any cell that holds the delimiter", self._path, line
                )
            if len(cells) >= width and (cells[:width] != self._header or not any(self._header)):
                lines.append(line)
                data.append(cells)
        while data and not "".join(data[-1]).strip():
            del data[-1], lines[-1]
        if data and width > 1 and _SUMMARY.fullmatch(data[-1][0].strip()):
            warnings.warn(
                f"{self._path}, line {lines.pop()}: the summary row is left out", LikeliestWarning, 2
            )
            del data[-1]
        # An empty row is a missing observation only if there is no column, such as a date, that would say so.
        self._rows = data
        if not all(map(self.is_numeric, range(width))) or any(map(self._counts_rows, range(width))):
            kept = [index for index, cells in enumerate(data) if "".join(cells).strip() or width == 1]
            lines, data = [lines[index] for index in kept], [data[index] for index in kept]
        return lines, data

    def _counts_rows(self, index: int) -> bool:
        numbers = [number_in(cell, ".") for cell in self._sample(index)]
        return len(self.names) > 1 and None not in numbers and bool((np.diff(np.array(numbers)) >= 0).all())

    def _sample(self, index: int) -> list[str]:
        cells = (row[index].strip() for row in self._rows)
        return list(islice((cell for cell in cells if cell.lower() not in MISSING), _SAMPLE))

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
        cells = [row[index] for row in self._rows]
        mark = self._mark(index)
        plain = "".join(cells)
        if "_" not in plain and ("." if mark == "," else ",") not in plain:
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

    @staticmethod
    def _number(cell: str, mark: str | None) -> float | None:
        if cell.lower() in MISSING:
            return np.nan
        return None if mark is None and "," in cell else number_in(cell, mark or ".")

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


def _delimiter_of(lines: list[str], decimal: str | None) -> tuple[str | None, int]:
    """The delimiter ("" for white space, None for a single column), and how many lines declare it."""
    if lines and (declared := re.fullmatch(r'"?sep=([,;|\t])"?[,;\s]*', lines[0])):
        return declared[1], 1
    sample = [line[:100_000] for line in islice(filter(str.strip, lines), _SAMPLE)]
    for delimiter in "\t;|,".replace(decimal or "\0", ""):
        if 2 * sum(delimiter in re.sub('"[^"]*"', "", line) for line in sample) > len(sample):
            return delimiter, 0
    spaced = [
        len(tokens) > 1 and any(map(is_number, tokens)) and not is_number(line)
        for line in sample
        if (tokens := split_tokens(line))
    ]
    return "" if 2 * sum(spaced) > len(spaced) else None, 0


def _rows_in(lines: list[str], delimiter: str | None, skipped: int, path: str) -> Iterator[_Row]:
    if delimiter == "":
        yield from enumerate(map(split_tokens, lines), 1)
        return
    reader = csv.reader(
        (line + "\n" for line in lines[skipped:]), delimiter=delimiter or "\x1f", skipinitialspace=True
    )
    line = skipped + 1
    try:
        for cells in reader:
            if reader.line_num + skipped == len(lines) > line and cells[-1].endswith("\n"):
                raise csv.Error("a quote is never closed")
            if len(cells) > 1 or lines[line - 1].strip():
                yield line, cells
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"this row cannot be read ({error})", "look for a stray quote", path, line) from None


def _header_of(rows: list[list[str]], lines: list[int], path: str) -> tuple[list[str], int]:
    """The column names, empty where there are none, and the line at which the data begin."""
    body = rows[len(rows) // 2 :]
    width = Counter(map(len, body)).most_common(1)[0][0]
    while width > 1 and not any(row[width - 1] for row in rows if len(row) >= width):
        width -= 1
    table = [(row + [""] * width)[:width] for row in rows]
    numeric = [i for i in range(width) if _holds_numbers([row[i] for row in table[len(rows) // 2 :]])]
    if not numeric:
        top = next((n for n, row in enumerate(table) if all(row[1:]) and any(row)), 0)
        repeats = any(
            row[i] == table[top][i]
            for row in table[top + 1 :]
            for i in range(width)
            if row != table[top] or width == 1
        )
        return ([""] * width, lines[top]) if repeats else (table[top], lines[top] + 1)
    first = next(
        n
        for n, row in enumerate(table)
        if (_is_data(row, numeric) and len(rows[n]) >= width) or n >= len(rows) // 2
    )
    named = [
        n for n in range(first) if all(table[n][i].lower() not in MISSING for i in numeric if i or width == 1)
    ]
    if named:
        fullest = [
            n for n in named if sum(map(bool, table[n])) == max(sum(map(bool, table[m])) for m in named)
        ]
        return table[fullest[-1] if width == 1 else fullest[0]], lines[
            fullest[-1] if width == 1 else fullest[0]
        ] + 1
    if (
        first
        and len(rows[first - 1]) == 1
        and width == 2
        and all(cell.lstrip("-").isdecimal() for cell in chain(*body))
    ):
        cause = "these could be two columns, or one with decimal commas"
        raise InputError(cause, "name both columns, or give --decimal ,", path, lines[first])
    counted = [cell for cell in table[first] if cell] == [str(n) for n in range(sum(map(bool, table[first])))]
    if counted and not all(cell.isdecimal() for row in body for cell in row if cell):  # As pandas names them.
        return table[first], lines[first] + 1
    data = [
        n
        for n in range(first)
        if all(table[n][i].lower() in MISSING for i in numeric) and table[n][0].lower() in MISSING
    ]
    return [""] * width, lines[min([first, *data])]


def _holds_numbers(cells: list[str]) -> bool:
    present = [cell for cell in cells if cell.lower() not in MISSING]
    return 2 * sum(map(is_number, present)) > len(present)


def _is_data(row: list[str], numeric: list[int]) -> bool:
    cells = [row[i] for i in numeric if row[i].lower() not in MISSING]
    return bool(cells) and 2 * sum(map(is_number, cells)) > len(cells)
