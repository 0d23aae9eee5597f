"""Commands that look ahead, or follow a stream."""

import sys
from collections.abc import Callable, Iterable, Iterator
from itertools import count
from typing import TYPE_CHECKING, Any

import click

from likeliest.cli.hmm.printing import Record, number_cells, print_answers, step_rows
from likeliest.cli.hmm.sequences import blank_lines_option, input_options, namer, observation_batches
from likeliest.cli.options import encoding_option, files_argument, json_option, model_argument
from likeliest.cli.output import Failures, table_row, to_json
from likeliest.errors import InputError, NoPathError

if TYPE_CHECKING:
    from likeliest.hmm import HMM

_Step = tuple[int, list[str]]


@click.command()
@model_argument
@click.option("--steps", type=click.IntRange(1), default=1, help="How far ahead.")
@input_options
def forecast(model: str, steps: int, as_json: bool, **reading: Any) -> None:
    """Forecast the states and observations that follow each sequence.

    \b
    Example:
      likeliest hmm forecast model.json readings.csv --steps 5
    """
    from likeliest.hmm import HMM

    hmm = HMM.load(model)
    numeric, columns = hmm.parameters.numeric, hmm.parameters.columns
    features = columns or range(1, numeric.shape[1] + 1 if numeric and numeric.arrays() else 0)
    emitted = (
        [f"{what} of {name}" for what in ("mean", "variance") for name in features]
        if numeric
        else hmm.symbols
    )
    rows, numbers = step_rows([*hmm.states, *emitted]), count(1)

    names = {"state_names": hmm.states} | ({} if numeric else {"symbols": hmm.symbols})

    def answer(sequences: list[Any]) -> list[Record]:
        return [names | hmm.forecast(sequence, steps)._asdict() for sequence in sequences]

    def as_text(record: Record) -> Iterable[str]:
        parts = (record[key] for key in ("states", "observations", "variances"))
        columns = (number_cells(part) for part in parts if part is not None)
        return rows(record.get("sequence", next(numbers)), *columns, first=1)

    print_answers(observation_batches(hmm, **reading), answer, as_text, as_json)


@click.command()
@model_argument
@files_argument
@blank_lines_option
@encoding_option
@json_option
def stream(model: str, files: tuple[str, ...], blank_lines: str | None, encoding: str, as_json: bool) -> None:
    """Give P(state | the past) after each line, as soon as it arrives.

    A line is one step: a symbol, or its features separated by spaces, of which NA is missing.

    \b
    Example:
      tail -f sensor.log | likeliest hmm stream model.json --json
    """
    from likeliest._files import files_in
    from likeliest.hmm import HMM

    hmm = HMM.load(model)
    follower, read = hmm.stream(), _step_reader(hmm, blank_lines)
    keys = (to_json({str(state): 0})[1:-2].replace("%", "%%") + "%s" for state in hmm.states)
    template = '{"filter": {' + ", ".join(keys) + "}}"

    def follow(path: str, steps: list[_Step]) -> None:
        try:
            cells = number_cells(follower.extend(read([tokens for _, tokens in steps])), 0 if as_json else 6)
        except (InputError, NoPathError) as error:
            if len(steps) == 1:
                return failures.add(error, path, steps[0][0])
            follow(path, steps[: len(steps) // 2])
            return follow(path, steps[len(steps) // 2 :])
        print("\n".join((template % tuple(row.split()) for row in cells) if as_json else cells))

    heading = "" if as_json else table_row(hmm.states) + "\n"
    with Failures(as_json) as failures:
        for path in files_in(files):
            for steps in _arriving_steps(
                path, encoding, blank_lines or ("skip" if _width(hmm) > 1 else None)
            ):
                sys.stdout.write(heading)
                heading = ""
                follow(path, steps)
                sys.stdout.flush()


def _width(hmm: "HMM") -> int:
    return hmm.parameters.numeric.shape[1] if hmm.parameters.numeric else 1


def _arriving_steps(path: str, encoding: str, blank_lines: str | None) -> Iterator[list[_Step]]:
    """Lines and their tokens. A blank line that is in doubt waits for a step, since one at the end is not."""
    from likeliest.corpus import read_blocks, split_tokens

    waiting: list[_Step] = []
    for block in read_blocks(path, encoding, size=2**16):
        lines = enumerate(map(split_tokens, block.lines()), block.first_line)
        steps, waiting = [*waiting, *(line for line in lines if line[1] or blank_lines != "skip")], []
        while steps and not steps[-1][1] and not blank_lines:
            waiting.append(steps.pop())
        waiting.reverse()
        if steps:
            yield steps


def _step_reader(hmm: "HMM", blank_lines: str | None) -> Callable[[list[list[str]]], Any]:
    """Turns the tokens of some lines into observations."""
    from likeliest.corpus.numbers import numbers_in
    from likeliest.corpus.sheet import doubtful_blank_line

    numeric, width, name = hmm.parameters.numeric, _width(hmm), namer(hmm.symbols)
    missing: list[Any] = ["NA" if numeric else None] * width

    def read(steps: list[list[str]]) -> Any:
        for size in set(map(len, steps)) - {width}:
            if size:
                raise InputError(f"this line has {size} values", f"give {width} on each line")
            if not blank_lines:
                raise doubtful_blank_line()
        tokens = [token for step in steps for token in step or missing]
        return numbers_in(tokens).reshape(-1, width) if numeric else name(tokens)

    return read


COMMANDS = [forecast, stream]
