"""The command that learns from unlabelled data."""

from typing import TYPE_CHECKING, Any

import click

from likeliest.cli.hmm.sequences import (
    label_column_option,
    split_names,
    table_options,
)
from likeliest.cli.hmm.training import covariance_option
from likeliest.cli.options import (
    FILE,
    check_output,
    files_argument,
    json_option,
    output_option,
    together,
)
from likeliest.cli.output import print_json, print_table

if TYPE_CHECKING:
    from likeliest.hmm.fitting import Fit

_MOST_STATES_SHOWN = 30


def _count_or_names(_: object, __: object, value: str | None) -> int | list[str] | None:
    if value is None or "," in value:
        return None if value is None else split_names(_, __, (value,))
    if not value.isdecimal() or len(value) > 18 or not int(value):
        raise click.BadParameter("give a number from 1, or names separated by commas")
    return int(value)


_model_options = together(
    click.option(
        "--states", callback=_count_or_names, metavar="N", help="How many states, or their names: A,B."
    ),
    click.option(
        "--emissions",
        type=click.Choice(["categorical", "gaussian", "poisson"]),
        help="By default, whichever the data plainly are.",
    ),
    covariance_option,
    click.option("--end-state", is_flag=True, help="Also learn where sequences end."),
    click.option("--forbidden", nargs=2, multiple=True, metavar="FROM TO", help="Rule a transition out."),
    click.option("--initial", type=FILE, help="The model to start from. Its zeros stay zero."),
    click.option(
        "--frozen",
        multiple=True,
        callback=split_names,
        metavar="PART",
        help="Keep the initial start, transitions, emissions, means or variances.",
    ),
)
_search_options = together(
    click.option("--restarts", type=click.IntRange(1), default=10, help="How many starts are tried."),
    click.option("--iterations", type=click.IntRange(0), default=1000, help="The cap on steps of EM."),
    click.option(
        "--tolerance",
        type=click.FloatRange(0),
        default=1e-6,
        help="Stop when fewer nats an observation are left to gain.",
    ),
    click.option(
        "--variance-floor",
        type=click.FloatRange(0, 1),
        default=1e-9,
        help="As a share of the data's variance.",
    ),
    click.option("--seed", type=click.IntRange(0), default=0, help="The same seed gives the same model."),
)


@click.command()
@files_argument
@output_option
@_model_options
@_search_options
@label_column_option
@click.option("--labels", is_flag=True, help="Use a labelled corpus's labels, of which ? is unknown.")
@click.option(
    "--format",
    type=click.Choice(["lines", "table", "slash", "columns", "conllu", "paired", "brackets"]),
    help="The format, if it is not recognised.",
)
@table_options
@json_option
def fit(files: tuple[str, ...], output: str, initial: str | None, as_json: bool, **options: Any) -> None:
    """Learn a model from sequences with few labels or none.

    FILES are tables (CSV), with a step in each row, or have a sequence on each line.

    \b
    Example:
      likeliest hmm fit readings.csv --columns load --states 2 -o model.json
    """
    from pathlib import Path

    from likeliest.hmm import HMM

    check_output(output, files)
    options |= {"frozen": options["frozen"] or (), "forbidden": options["forbidden"] or None}
    result = HMM.fit(
        [file if file == "-" else Path(file) for file in files],
        initial=initial and HMM.load(initial),
        **options,
    )
    result.model.save(output)
    if not result.converged:
        click.echo(
            f"Warning: not converged after {result.iterations:,} iterations; raise --iterations", err=True
        )
    if output == "-":
        return
    keys = ("converged", "log_likelihood", "iterations", "aic", "bic", "free_parameters", "observations")
    report = {"emissions": result.model.parameters.family.name, "columns": result.model.parameters.columns}
    report |= {key: getattr(result, key) for key in keys}
    if as_json:
        print_json(report | {"log_likelihoods": result.log_likelihoods})
    else:
        _print_fit(result)


def _print_fit(result: "Fit") -> None:
    hmm, numeric = result.model, result.model.parameters.numeric
    ending = "converged" if result.converged else "not converged"
    click.echo(f"{hmm.parameters.family.name} emissions, {result.observations:,} observations, {ending}")
    click.echo(f"log likelihood {result.log_likelihood:.2f}, AIC {result.aic:.2f}, BIC {result.bic:.2f}\n")
    headings, shown = ["state", "stays"], hmm.states[:_MOST_STATES_SHOWN]
    rows = [[state, f"{float(hmm.transition(state, state)):.3f}"] for state in shown]
    if numeric is None:
        headings.append("likeliest symbols")
        for i, row in enumerate(rows):
            chances = hmm.parameters.probabilities.emissions.row(i)
            row.append(
                ", ".join(f"{hmm.symbols[j]} {chances[j]:.3f}" for j in (-chances).argsort(kind="stable")[:4])
            )
    for feature in range(numeric.shape[1] if numeric and numeric.arrays() else 0):
        name = hmm.parameters.columns[feature] if hmm.parameters.columns else feature + 1
        headings += [f"mean of {name}", "deviation"]
        for row, mean, variance in zip(rows, hmm.emissions.means, hmm.emissions.variances, strict=False):
            row += [f"{mean[feature]:.4g}", f"{variance[feature] ** 0.5:.4g}"]
    print_table(headings, rows)


COMMANDS = [fit]
