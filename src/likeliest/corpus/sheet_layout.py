"""Finds a table's delimiter and header, whatever titles stand above it."""

import re
from collections import Counter
from itertools import chain, islice
from operator import itemgetter

from likeliest.corpus.numbers import MISSING, is_number
from likeliest.corpus.text import split_tokens

SAMPLE = 300

_SPOILT_VALUE = re.compile(r"[#<>]|[-+]?(inf|infinity)$|[-+.]?\d|.*[ ~≈][-+]?\d+[.,]\d", re.IGNORECASE)


def first_lines(text: str, count: int) -> list[str]:
    """Those that are not blank."""
    return list(islice(filter(str.strip, map(itemgetter(0), re.finditer(".+", text))), count))


def delimiter_of(text: str, decimal: str | None) -> tuple[str | None, int]:
    """The delimiter ("" for white space, None for a single column), and how many lines declare it."""
    if declared := re.match(r'"?sep=([,;|\t])"?[,; \t]*\n', text):
        return declared[1], 1
    sample = [line[:100_000] for line in first_lines(text, SAMPLE)]
    for delimiter in "\t;|,".replace(decimal or "\0", ""):
        if 2 * sum(delimiter in re.sub('"[^"]*"', "", line) for line in sample) > len(sample):
            return delimiter, 0
    rows = list(map(split_tokens, sample))
    spaced = sum(len(row) > 1 and any(map(is_number, row)) for row in rows)
    # Under a single name, or with nothing but single numbers beside it, `1 200` is one number.
    is_grouped = any(len(row) == 1 for row in rows) and all(map(is_number, sample[len(sample) // 2 :]))
    return "" if 2 * spaced > len(rows) and not is_grouped else None, 0


def header_of(rows: list[list[str]]) -> tuple[list[str], int]:
    """Among rows that are not empty: the column names, empty if there are none, and the first row of data."""
    half = len(rows) // 2
    width = Counter(map(len, rows[half:])).most_common(1)[0][0]
    while width > 1 and not any(row[width - 1] for row in rows if len(row) >= width):
        width -= 1
    table = [(row + [""] * width)[:width] for row in rows]
    numeric = [i for i in range(width) if _holds_numbers([row[i] for row in table[half:]])]
    if not numeric:
        top = next((n for n, row in enumerate(table) if all(row[1:]) and any(row)), 0)
        others = [row for row in table[top + 1 :] if row != table[top] or width == 1]
        recurs = any(row[i] == table[top][i] for row in others for i in range(width))
        return ([""] * width, top) if recurs else (table[top], top + 1)
    first = next((n for n in range(half) if _is_data(table[n], numeric) and len(rows[n]) >= width), half)
    if (named := _named_row(table[:first], numeric)) is not None:
        return table[named], named + 1
    if _is_numbered_header(table[first], table[first + 1 :], numeric):
        return table[first], first + 1
    if width == 1:  # Nothing above the numbers is a name, so all of it is missing or spoilt values.
        return [""], 0
    gaps = [n for n in range(first) if all(table[n][i].lower() in MISSING for i in (0, *numeric))]
    return [""] * width, min([first, *gaps])


def _named_row(rows: list[list[str]], numeric: list[int]) -> int | None:
    """The fullest row with a name over each column of numbers but the first, which pandas leaves bare."""
    if rows and len(rows[0]) == 1:  # Any title is as full, so take the last that is not a spoilt value.
        named = [n for n, (cell,) in enumerate(rows) if cell.lower() not in MISSING]
        return next((n for n in reversed(named) if not _SPOILT_VALUE.match(rows[n][0])), None)
    named = [n for n, row in enumerate(rows) if all(row[i].lower() not in MISSING for i in numeric if i)]
    return max(named, key=lambda n: sum(map(bool, rows[n])), default=None)


def _is_numbered_header(row: list[str], below: list[list[str]], numeric: list[int]) -> bool:
    """Names that are numbers: 0, 1 and so on above decimals, or years beside a name above dates."""
    filled = [cell for cell in row if cell]
    if filled == [str(n) for n in range(len(filled))] and not all(
        cell.isdecimal() for cell in chain(*below) if cell
    ):
        return True
    texts = (i for i in range(len(row)) if i not in numeric and row[i].isalpha())
    return any(below and all(re.search("[0-9]", other[i]) for other in below) for i in texts)


def _holds_numbers(cells: list[str]) -> bool:
    present = [cell for cell in cells if cell.lower() not in MISSING]
    return 2 * sum(map(is_number, present)) > len(present)


def _is_data(row: list[str], numeric: list[int]) -> bool:
    cells = [row[i] for i in numeric if row[i].lower() not in MISSING]
    return bool(cells) and 2 * sum(map(is_number, cells)) > len(cells)
