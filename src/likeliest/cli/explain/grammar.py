"""`likeliest grammar explain` and `draw`."""

from itertools import islice
from typing import Any

import click

from likeliest.cli.explain import output_options, sentence_of, take
from likeliest.cli.explain.lattice import chosen, id_option
from likeliest.cli.grammar.source import grammar_options
from likeliest.cli.lattice.source import source_options
from likeliest.cli.options import encoding_option, file_argument
from likeliest.errors import InputError
from likeliest.limits import TIME_LIMIT


@click.command()
@grammar_options
@click.option("--lattice", is_flag=True, help="In place of words come files, read as the options below say.")
@source_options
@id_option
@click.option("--time-limit", type=click.FloatRange(0), default=TIME_LIMIT, help="Seconds for the search.")
@output_options
def explain(
    grammar: str, weights: str, lattice: bool, wanted: str | None, time_limit: float, **options: Any
) -> None:
    """Show the chart of some words, their likeliest parse, and the derivations that it sums.

    The parts are answer, tree, chart, derivations, parses and rules.

    \b
    Examples:
      likeliest grammar explain english.pcfg "time flies like an arrow" -o page.html
      likeliest grammar explain english.pcfg --lattice speech.slf --show tree -o tree.svg
    """
    from likeliest.corpus import split_tokens
    from likeliest.grammar import Grammar

    source: Any
    if lattice:
        output, source = chosen(wanted, options, grammar)
    elif options["files"] == ("-",):
        raise click.UsageError("give the words to parse")
    else:
        output, source = take(options, [grammar]), split_tokens(sentence_of(options["files"]))
    output.write(Grammar.load(grammar, weights, encoding=options["encoding"]).explain(source, time_limit))


@click.command()
@file_argument
@click.option("--tree", "number", type=click.IntRange(1), default=1, metavar="N", help="Which tree of FILE.")
@encoding_option
@output_options
def draw(file: str, number: int, encoding: str, **options: Any) -> None:
    """Draw a tree that is written in brackets.

    \b
    Example:
      echo "time flies" | likeliest grammar parse english.pcfg | likeliest grammar draw -o tree.svg
    """
    from likeliest.corpus.brackets import as_trees

    output = take(options, [file])
    for tree in islice(as_trees(file, encoding), number - 1, None):
        return output.write(tree.draw())
    raise InputError(f"there is no tree {number}", "give a file with that many", file)


explain.params[[parameter.name for parameter in explain.params].index("files")].metavar = "WORDS..."

COMMANDS = [explain, draw]
