"""`likeliest sat`: decide a formula by parsing."""

import click

from likeliest.cli.options import FILE, check_output, encoding_option, file_argument, json_option
from likeliest.cli.output import print_json
from likeliest.errors import InputError
from likeliest.grammar.results import ROUTES
from likeliest.grammar.rules import ratio
from likeliest.limits import TIME_LIMIT

_STATUS = {True: "SATISFIABLE", False: "UNSATISFIABLE", None: "UNKNOWN"}


@click.command()
@file_argument
@click.option("--via", type=click.Choice(ROUTES), default="mpp", help="The problem to reduce the formula to.")
@click.option("--time-limit", type=click.FloatRange(0), default=TIME_LIMIT, help="Seconds for the search.")
@click.option("--write-grammar", type=FILE, help="Save the grammar: .stsg, or .pcfg for mps-scfg.")
@click.option("--write-lattice", type=FILE, help="Save the lattice.")
@encoding_option
@json_option
def sat(
    file: str,
    via: str,
    time_limit: float,
    write_grammar: str | None,
    write_lattice: str | None,
    encoding: str,
    as_json: bool,
) -> None:
    """Decide a formula in DIMACS CNF by finding a likeliest parse or sentence.

    The routes are the most probable parse of a sentence (mpp) or of a word graph (mppwg), and the most
    probable sentence of a word graph under a tree-substitution grammar (mps) or a PCFG (mps-scfg).

    \b
    Example:
      likeliest sat formula.cnf --via mps --write-grammar formula.stsg
    """
    for output in filter(None, [write_grammar, write_lattice]):
        check_output(output, [file])
    from likeliest.grammar.dimacs import read_dimacs
    from likeliest.grammar.sat import Reduction

    try:
        reduction = Reduction(read_dimacs(file, encoding), via)
    except InputError as error:
        raise error.at(file) from None
    if write_grammar:
        reduction.grammar.save(write_grammar)
    if write_lattice:
        reduction.lattice.save(write_lattice)
    verdict = reduction.solve(time_limit)
    written = {"probability": ratio(verdict.probability), "threshold": ratio(verdict.threshold)}
    if as_json:
        print_json(verdict._asdict() | written)
    else:
        click.echo(f"c probability {written['probability']}, threshold {written['threshold']}")
        click.echo(f"s {_STATUS[verdict.satisfiable]}")
        if verdict.assignment is not None:
            click.echo(" ".join(["v", *map(str, verdict.assignment), "0"]))
    if verdict.satisfiable is None:
        raise click.ClickException(
            "the search ran out of time or memory; try a higher --time-limit, or another --via"
        )
