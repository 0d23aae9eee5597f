"""A word a line as a spreadsheet saves it, with commas or semicolons."""

import csv
from contextlib import suppress

from likeliest.corpus.headings import TITLE_LINES, heading_of
from likeliest.corpus.lines import is_slashed
from likeliest.corpus.text import Block


def delimiter_of(lines: list[str], named: bool = False) -> str | None:
    """The delimiter, if a heading names the columns or, unless they must be `named`, there are two."""
    filled = [line[:1000] for line in lines if line.strip()]
    for delimiter in ",;" if not any("\t" in line for line in filled) else "":
        rows = [
            next(csv.reader([line], delimiter=delimiter))
            for line in filled[: TITLE_LINES + 1 if named else None]
        ]
        if any(map(_is_heading, rows[: TITLE_LINES + 1])):
            return delimiter
        if not named and all(map(_is_pair, rows)) and any(row[0] for row in rows):
            return delimiter
    return None


def _is_heading(row: list[str]) -> bool:
    """Tokenised prose has a space before each comma."""
    return len(row) > 1 and not row[0].endswith(" ") and heading_of("\t".join(row)) is not None


def _is_pair(row: list[str]) -> bool:
    return len(row) > 1 and not any(row[2:]) and len(row[1].split()) <= 1 and not is_slashed(row[1])


def with_tabs(block: Block, delimiter: str) -> Block:
    """CSV as tab-separated text. Each line is read alone, so a stray quotation mark swallows no other."""

    def tabbed(line: str) -> str:
        with suppress(csv.Error):
            if '"' in line:
                return "\t".join(next(csv.reader([line], delimiter=delimiter, strict=True)))
        return line.replace(delimiter, "\t")

    return block._replace(text="\n".join([*map(tabbed, block.lines()), ""]))
