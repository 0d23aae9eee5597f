"""Commands that look ahead, or follow a stream."""

from collections.abc import Iterator
from itertools import count
from typing import Any

import click

from likeliest.cli.hmm.sequences import (
    Item,
    Origin,
    input_options,
    namer,
    observation_batches,
    print_answers,
    step_rows,
)
from likeliest.cli.options import (
    encoding_option,
    files_argument,
    json_option,
    model_argument,
)
from likeliest.cli.output import table_row
from likeliest.errors import InputError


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

    def answer(sequences: list[Any]) -> Iterator[dict[str, Any]]:
        for sequence in sequences:
            ahead = hmm.forecast(sequence, steps)._asdict()
            names = {"state_names": hmm.states} | ({} if numeric else {"symbols": hmm.symbols})
            yield names | {key: None if part is None else part.tolist() for key, part in ahead.items()}

    def as_text(record: dict[str, Any]) -> str:
        parts = filter(None, map(record.get, ("states", "observations", "variances")))
        cells = (
            "\t".join(f"{value:.6g}" for part in row for value in part) for row in zip(*parts, strict=True)
        )
        return rows(record.get("sequence", next(numbers)), cells, first=1)

    print_answers(observation_batches(hmm, **reading), answer, as_text, as_json)


@click.command()
@model_argument
@files_argument
@encoding_option
@json_option
def stream(model: str, files: tuple[str, ...], encoding: str, as_json: bool) -> None:
    """Give P(state | the past) after each line, as soon as it arrives.

    A line is one step: a symbol, or its features separated by spaces, of which NA is missing.

    \b
    Example:
      tail -f sensor.log | likeliest hmm stream model.json --json
    """
    from likeliest._files import files_in
    from likeliest.corpus import read_blocks, split_tokens
    from likeliest.corpus.numbers import numbers_in
    from likeliest.hmm import HMM

    hmm = HMM.load(model)
    follower, name = hmm.stream(), namer(hmm.symbols)

    def observation(tokens: list[str]) -> Any:
        if not hmm.parameters.numeric and len(tokens) > 1:
            raise InputError(f"this line has {len(tokens)} symbols", "give one on each line")
        return numbers_in(tokens) if hmm.parameters.numeric else name(tokens)[0]

    def answer(steps: list[list[str]]) -> list[Any]:
        table = follower.extend([observation(tokens) for tokens in steps]).tolist()
        return [{"filter": dict(zip(hmm.states, row, strict=True))} for row in table]

    def batches() -> Iterator[tuple[str, list[Item]]]:
        for file in files_in(files):
            for block in read_blocks(file, encoding, size=2**14):
                lines = enumerate(map(split_tokens, block.lines()), block.first_line)
                yield file, [(Origin(number, {}), tokens) for number, tokens in lines if tokens]

    if not as_json:
        click.echo(table_row(hmm.states))
    print_answers(
        batches(), answer, lambda record: "\t".join(f"{p:.6g}" for p in record["filter"].values()), as_json
    )


COMMANDS = [forecast, stream]
