"""Commands that ask what a model does when nothing is observed."""

import sys
from collections.abc import Iterable
from typing import Any

import click

from likeliest.cli.hmm.printing import (
    NameCells,
    json_text,
    labelled_text,
    number_cells,
    scored_text,
    step_rows,
)
from likeliest.cli.hmm.sequences import namer
from likeliest.cli.options import json_option, model_argument, seed_option
from likeliest.cli.output import print_json, print_table


@click.command()
@model_argument
@click.option("--length", type=click.IntRange(1), help="Needed unless the model has an end state.")
@click.option("-n", "--count", type=click.IntRange(0), default=1, help="How many sequences.")
@seed_option
@json_option
def sample(model: str, length: int | None, count: int, seed: int | None, as_json: bool) -> None:
    """Draw random observations with their states.

    \b
    Example:
      likeliest hmm sample model.json --length 20 -n 5 --seed 1
    """
    from likeliest.hmm import HMM

    hmm = HMM.load(model)
    numeric = hmm.parameters.numeric
    features = hmm.parameters.columns or [f"x{n + 1}" for n in range(numeric.shape[1] if numeric else 0)]
    rows, names = step_rows([*features, "state"]), NameCells()
    digits = 16 if hmm.parameters.family.name == "poisson" else 0  # Counts have no decimal point.
    for number, outcome in enumerate(hmm.sample_many(count, length, seed=seed), 1):
        if as_json:
            pieces: Iterable[str] = json_text(outcome._asdict())
        elif numeric:
            pieces = rows(number, number_cells(outcome.observations, digits), names.of(outcome.states))
        else:
            pieces = [labelled_text(outcome.observations, outcome.states, hmm.parameters.characters)]
        sys.stdout.writelines(pieces)


@click.command()
@model_argument
@click.option("--length", type=click.IntRange(1), required=True)
@click.option("--least", is_flag=True, help="The least probable that is possible.")
@click.option("--with-observations", is_flag=True, help="Choose the observations as well as the states.")
@json_option
def extreme(model: str, length: int, least: bool, with_observations: bool, as_json: bool) -> None:
    """Find the most or the least probable states of a length, with nothing observed.

    \b
    Example:
      likeliest hmm extreme model.json --length 4 --least --with-observations
    """
    from likeliest.hmm import HMM

    hmm = HMM.load(model)
    result: Any = (hmm.extreme_outcome if with_observations else hmm.extreme_states)(length, least=least)
    if as_json:
        print_json(result._asdict())
    elif with_observations:
        text = labelled_text(result.observations, result.states, paired=False)
        sys.stdout.write(f"{result.log_probability!r}\t{text}")
    else:
        sys.stdout.write(scored_text(result.log_probability, result.states))


@click.command("next")
@model_argument
@click.argument("state")
@json_option
def next_observation(model: str, state: str, as_json: bool) -> None:
    """Give the distribution of the observation that follows a state.

    \b
    Example:
      likeliest hmm next model.json NN
    """
    from likeliest.hmm import HMM

    hmm = HMM.load(model)
    (name,) = namer(hmm.states)([state])
    chances = hmm.next_observation(name)
    ending = None if hmm.end is None else float(hmm.end[hmm.states.index(name)])
    if as_json:
        print_json({"observations": chances, "end": ending})
        return
    rows = [*chances.items(), *([("(end)", ending)] if ending else [])]
    print_table(["observation", "probability"], [(symbol, f"{chance:.6g}") for symbol, chance in rows])


COMMANDS = [sample, extreme, next_observation]
