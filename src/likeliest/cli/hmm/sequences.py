"""Reads the sequences that `likeliest hmm` works on, and writes them back with their states."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice, pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from likeliest.cli.options import encoding_option, files_argument, json_option, together
from likeliest.cli.output import Failures, table_row, to_json
from likeliest.errors import InputError, NoPathError

if TYPE_CHECKING:
    from likeliest.hmm import HMM


def split_names(_: object, __: object, values: tuple[str, ...]) -> list[str] | None:
    return [name.strip() for value in values for name in value.split(",")] or None


table_options = together(
    click.option(
        "--columns",
        multiple=True,
        callback=split_names,
        metavar="A,B",
        help="The columns of a table to read, by name or by number from 1.",
    ),
    click.option(
        "--sequence-column", metavar="NAME", help="The column that says which sequence a row is in."
    ),
    click.option(
        "--decimal", type=click.Choice([".", ","]), help="The decimal mark, if a table leaves doubt."
    ),
    click.option("--characters", is_flag=True, help="Read each character of a line as a symbol."),
    encoding_option,
)
input_options = together(
    files_argument,
    click.option(
        "--format",
        type=click.Choice(["lines", "table"]),
        help="A sequence on each line, or a step in each row, if it is not recognised.",
    ),
    table_options,
    json_option,
)

_INTEGER = re.compile(r"-?[0-9]{1,18}")


class Origin(NamedTuple):
    """The line at which an input starts, and what its record begins with."""

    line: int | None
    keys: dict[str, Any]


Item = tuple[Origin, Any]


def namer(names: Iterable[Any]) -> Callable[[Sequence[Any]], Any]:
    """Text holds no integers, so the tokens for a model that has some are converted."""
    by_text = {str(name): name for name in names}
    if all(isinstance(name, str) for name in by_text.values()):
        return list
    return lambda tokens: [
        by_text.get(token, int(token) if _INTEGER.fullmatch(token or "") else token) for token in tokens
    ]


def observation_batches(
    model: "HMM", files: Sequence[str], characters: bool, encoding: str, **reading: Any
) -> Iterator[tuple[str, list[Item]]]:
    """Each file's sequences. Lines of symbols come a block at a time; a table is read whole."""
    from likeliest._files import files_in, plain_suffix

    parameters = model.parameters
    if reading.get("columns") or reading.get("sequence_column"):
        reading["format"] = "table"
    for path in files_in(files):
        implied = not reading.get("format") and (parameters.columns or plain_suffix(path) in (".csv", ".tsv"))
        if parameters.numeric or implied or reading.get("format") == "table":
            yield path, _whole_file(model, path, characters=characters, encoding=encoding, **reading)
        else:
            yield from ((path, batch) for batch in _lines(model, path, characters, encoding))


def _whole_file(
    model: "HMM",
    path: str,
    columns: list[str] | None = None,
    sequence_column: str | None = None,
    **reading: Any,
) -> list[Item]:
    from likeliest._arrays import offsets_from
    from likeliest.hmm.data_files import Reading, read_file
    from likeliest.hmm.observations import choice_of

    usual = choice_of(model.parameters)
    choice = usual._replace(columns=columns or usual.columns, sequence_column=sequence_column)
    found, lines = read_file(path, choice, Reading(**reading))
    values = found.values if model.parameters.numeric else namer(model.symbols)(found.values)
    spans = list(pairwise(offsets_from(found.lengths).tolist()))
    names = found.names or range(1, len(spans) + 1)
    starts = (
        lines if found.order is None else [lines[first] if last > first else None for first, last in spans]
    )
    return [
        (Origin(line, {"sequence": name}), values[slice(*span)])
        for span, line, name in zip(spans, starts, names, strict=True)
    ]


def splitter(model: "HMM", characters: bool) -> Callable[[str], Any]:
    """Turns a line into a model's observations."""
    from likeliest.corpus import split_tokens
    from likeliest.corpus.lines import DATA_MARK, split_characters
    from likeliest.corpus.numbers import numbers_in

    symbols, name = model.parameters.symbols, numbers_in if model.parameters.numeric else namer(model.symbols)

    def split(line: str) -> Any:
        if not (characters or model.parameters.characters):
            return name(split_tokens(line))
        text = line if " " in symbols else split_characters(line)
        text = text if DATA_MARK in symbols else text.removeprefix(DATA_MARK)
        return text if model.parameters.characters else name(text)

    return split


def _lines(model: "HMM", path: str, characters: bool, encoding: str) -> Iterator[list[Item]]:
    from likeliest.corpus import read_blocks
    from likeliest.corpus.lines import is_fasta, read_fasta
    from likeliest.corpus.text import WHITE_SPACE

    split, blocks = splitter(model, characters), read_blocks(path, encoding, size=2**17)
    for number, block in enumerate(blocks):
        if (
            not number
            and is_fasta(block.text.lstrip(WHITE_SPACE).partition("\n")[0])
            and ">" not in model.symbols
        ):
            whole = (
                line for part in chain([block], blocks) for line in enumerate(part.lines(), part.first_line)
            )
            split, records = splitter(model, True), read_fasta(whole)
            while batch := [(line, name, split(text)) for line, name, text in islice(records, 100)]:
                yield [
                    (Origin(line, {"id": name, "observations": value}), value) for line, name, value in batch
                ]
            return
        lines = enumerate(block.lines(), block.first_line)
        values = ((number, split(line)) for number, line in lines if line.strip(WHITE_SPACE))
        yield [(Origin(number, {"observations": value}), value) for number, value in values]


def print_answers(
    batches: Iterable[tuple[str, list[Item]]],
    answer: Callable[[list[Any]], Iterable[Any]],
    as_text: Callable[[dict[str, Any]], str],
    as_json: bool,
) -> None:
    """`answer` gives a record or an error for each input of a batch. Every input keeps its place."""

    def answers(inputs: list[Any]) -> list[Any]:
        try:
            return list(answer(inputs))
        except (InputError, NoPathError) as error:
            return [error] if len(inputs) == 1 else [answers([one])[0] for one in inputs]

    def spell(record: dict[str, Any]) -> str:
        if as_json and isinstance(record.get("observations"), str):
            record["observations"] = list(record["observations"])
        return to_json(record) if as_json else as_text(record)

    with Failures(as_json) as failures:
        for path, batch in batches:
            for (origin, _), result in zip(batch, answers([value for _, value in batch]), strict=True):
                if isinstance(result, Exception):
                    failures.add(result, path, origin.line)
                else:
                    sys.stdout.write(spell(origin.keys | result) + "\n")
            sys.stdout.flush()


def labelled_text(observations: Sequence[Any], states: Sequence[Any], paired: bool) -> str:
    """In a form that training reads back: `word/TAG` tokens, or a line of symbols above a line of states."""
    if not paired:
        return " ".join(map("{}/{}".format, observations, states))
    gap = "" if all(len(str(name)) == 1 for name in {*observations, *states}) else " "
    return "\n".join(gap.join(map(str, line)) for line in (observations, states))


def scored_text(log_probability: float, states: Iterable[Any]) -> str:
    return f"{log_probability!r}\t{' '.join(map(str, states))}"


def step_rows(headings: Sequence[Any]) -> Callable[..., str]:
    """Gives a sequence's rows of one tab-separated table, and the headings with the first."""
    waiting = [table_row(["sequence", "step", *headings])]

    def rows(name: Any, cells: Iterable[str], first: int = 0) -> str:
        prefix = table_row([name])
        lines = [*waiting, *(f"{prefix}\t{step}\t{cell}" for step, cell in enumerate(cells, first))]
        waiting.clear()
        return "\n".join(lines)

    return rows
