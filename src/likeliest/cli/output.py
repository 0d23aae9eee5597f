"""Results on standard output: strict JSON, tables, and a batch's failures."""

import json
import math
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import click

from likeliest.errors import InputError

_ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False)
_FORMULA = re.compile(r'"|[=+@-](?![0-9.]*$)')


def to_json(record: Mapping[str, Any]) -> str:
    """One line of strict JSON, in which an infinity is null."""
    try:
        return _ENCODER.encode(record)
    except ValueError:
        return _ENCODER.encode(_finite(record))


def _finite(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def print_json(record: Mapping[str, Any]) -> None:
    sys.stdout.write(to_json(record) + "\n")


def print_table(headings: Sequence[object], rows: Iterable[Sequence[object]], names: int = 1) -> None:
    """The first `names` columns are aligned left and the rest right. Cells are text, never markup."""
    from rich.cells import cell_len

    table = [[_visible(cell) for cell in row] for row in (headings, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*table, strict=True)]
    for row in table:
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)]
        cells = [cell + gaps[i] if i < names else gaps[i] + cell for i, cell in enumerate(row)]
        sys.stdout.write("  ".join(cells).rstrip() + "\n")


def table_row(names: Iterable[object]) -> str:
    """Tab-separated cells that a spreadsheet shows as they are, and does not take for formulas."""
    cells = ("'" + cell if _FORMULA.match(cell) else cell for cell in map(_visible, names))
    return "\t".join(cells)


def _visible(cell: object) -> str:
    text = str(cell)
    return text if text.isprintable() else repr(text)[1:-1]


class Failures:
    """Keeps the place of each input of a batch that has no answer, and ends the command with exit code 1."""

    def __init__(self, as_json: bool) -> None:
        self._as_json = as_json
        self.count = 0

    def add(self, error: Exception, path: str, line: int | None, /, **keys: Any) -> None:
        """Print `{"error": ...}`, or else an empty line with the reason on standard error."""
        self.count += 1
        placed = (error if isinstance(error, InputError) else InputError(str(error))).at(path, line)
        if self._as_json:
            print_json({**keys, "error": str(placed)})
        else:
            sys.stdout.write("\n")
            click.echo(f"Error: {placed}", err=True)

    def __enter__(self) -> "Failures":
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        if error_type is None and self.count:
            sys.stdout.flush()
            raise click.exceptions.Exit(1)
