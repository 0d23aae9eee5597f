"""Writes what `likeliest hmm` finds. Long tables are spelt by a kernel, a run of rows at a time."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, count, islice, repeat
from typing import Any

from likeliest.cli.hmm.sequences import Item
from likeliest.cli.output import Failures, table_row, to_json
from likeliest.errors import InputError, NoPathError

Record = dict[str, Any]

_CELLS_AT_ONCE = 2**16


def print_answers(
    batches: Iterable[tuple[str, list[Item]]],
    answer: Callable[[list[Any]], Iterable[Any]],
    as_text: Callable[[Record], Iterable[str]],
    as_json: bool,
) -> None:
    """`answer` gives a record or an error for each input of a batch. Every input keeps its place.

    `as_text` gives a record's lines, any number of them in each piece.
    """

    def answers(inputs: list[Any]) -> list[Any]:
        try:
            return list(answer(inputs))
        except (InputError, NoPathError) as error:
            half = len(inputs) // 2
            return answers(inputs[:half]) + answers(inputs[half:]) if half else [error]

    with Failures(as_json) as failures:
        for path, batch in batches:
            for (origin, _), result in zip(batch, answers([value for _, value in batch]), strict=True):
                if isinstance(result, Exception):
                    failures.add(result, path, origin.line)
                else:
                    sys.stdout.writelines((json_text if as_json else as_text)(origin.keys | result))
            sys.stdout.flush()


def json_text(record: Record) -> Iterator[str]:
    """The pieces of a line of JSON. Tables of floats come last."""
    plain, tables = {}, {}
    for key, value in record.items():
        if getattr(value, "ndim", 0) == 2 and value.dtype.kind == "f" and value.size:
            tables[key] = value
        elif key == "observations" and isinstance(value, str):
            plain[key] = list(value)
        else:
            plain[key] = value.tolist() if hasattr(value, "tolist") else value
    yield to_json(plain)[:-1]
    for key, table in tables.items():
        opening = f', "{key}": [['
        for text in _spelt(table, ",", 0):
            rows = text[:-1].replace("\n", "],[").replace(",", ", ")
            yield opening + rows.replace("-inf", "null").replace("inf", "null").replace("nan", "null")
            opening = "], ["
        yield "]]"
    yield "}\n"


def _spelt(table: Any, separator: str, digits: int) -> Iterator[str]:
    from likeliest._decimals import decimal_rows

    size = 1 + _CELLS_AT_ONCE // table.shape[1]
    for first in range(0, len(table), size):
        yield decimal_rows(table[first : first + size], separator, digits)


def number_cells(table: Any, digits: int = 6) -> Iterator[str]:
    """Each row's numbers, separated by tabs. With 0 digits they are exact."""
    return chain.from_iterable(text.split("\n")[:-1] for text in _spelt(table, "\t", digits))


class NameCells(dict[Any, str]):
    """Each name as a cell of a table, spelt once."""

    def __missing__(self, name: Any) -> str:
        self[name] = cell = table_row([name])
        return cell

    def of(self, names: Any) -> Iterator[str]:
        return map(self.__getitem__, names.tolist() if hasattr(names, "tolist") else names)


def table_text(*columns: Iterable[str]) -> Iterator[str]:
    """Lines of tab-separated cells, as many as the shortest column has."""
    lines = map("\t".join, zip(*columns, strict=False))
    while run := list(islice(lines, _CELLS_AT_ONCE)):
        yield "\n".join(run) + "\n"


def step_rows(headings: Sequence[Any]) -> Callable[..., Iterator[str]]:
    """Gives a sequence's rows of one tab-separated table, and the headings with the first."""
    waiting = [table_row(["sequence", "step", *headings]) + "\n"]

    def rows(name: Any, *columns: Iterable[str], first: int = 0) -> Iterator[str]:
        if waiting:
            yield waiting.pop()
        yield from table_text(repeat(table_row([name])), map(str, count(first)), *columns)

    return rows


def labelled_text(observations: Sequence[Any], states: Sequence[Any], paired: bool) -> str:
    """In a form that training reads back: `word/TAG` tokens, or a line of symbols above a line of states."""
    if not paired:
        return " ".join([f"{word}/{state}" for word, state in zip(observations, states, strict=True)]) + "\n"
    gap = "" if all(len(str(name)) == 1 for name in {*observations, *states}) else " "
    return "".join(gap.join(map(str, line)) + "\n" for line in (observations, states))


def scored_text(log_probability: float, states: Iterable[Any]) -> str:
    return f"{log_probability!r}\t{' '.join(map(str, states))}\n"
