"""The commands that make, rewrite and judge grammars."""

import sys

import click

from likeliest import _progress
from likeliest.cli.grammar.source import grammar_options
from likeliest.cli.options import (
    FILE,
    check_output,
    encoding_option,
    files_argument,
    json_option,
    output_option,
    seed_option,
)
from likeliest.cli.output import print_json, print_table
from likeliest.errors import InputError
from likeliest.grammar.results import KINDS


@click.command()
@files_argument
@output_option
@click.option("--kind", type=click.Choice(KINDS), default="dop", help="Recurring fragments, or single rules.")
@click.option("--parents/--no-parents", default=True, help="Whether a node knows its parent's label.")
@click.option(
    "--siblings", type=click.IntRange(0), default=1, help="How many earlier siblings a child knows."
)
@encoding_option
def train(
    files: tuple[str, ...], output: str, kind: str, parents: bool, siblings: int, encoding: str
) -> None:
    """Learn a grammar from a treebank in Penn-style brackets.

    \b
    Example:
      likeliest grammar train treebank/ -o english.grammar
    """
    check_output(output, files)
    from likeliest.grammar import Grammar

    with _progress.task("Training"):
        try:
            grammar = Grammar.train(files, kind, parents=parents, siblings=siblings, encoding=encoding)
        except InputError as error:
            raise error.at(files[0] if len(files) == 1 else None) from None
    grammar.save(output)


@click.command()
@grammar_options
@click.argument("output", type=FILE)
@encoding_option
def convert(grammar: str, weights: str, output: str, encoding: str) -> None:
    """Write a grammar as .pcfg or .stsg text or, under any other name, in binary form.

    \b
    Example:
      likeliest grammar convert counts.pcfg english.pcfg --weights normalise
    """
    check_output(output, [grammar])
    from likeliest.grammar import Grammar

    Grammar.load(grammar, weights, encoding=encoding).save(output)


@click.command()
@grammar_options
@click.option("-n", "--count", type=click.IntRange(1), default=1, help="How many to draw.")
@click.option("--trees", is_flag=True, help="Print the trees, not only their words.")
@seed_option
@encoding_option
@json_option
def sample(
    grammar: str, weights: str, count: int, trees: bool, seed: int | None, encoding: str, as_json: bool
) -> None:
    """Draw new sentences from a grammar.

    \b
    Example:
      likeliest grammar sample english.pcfg -n 5 --seed 1
    """
    from likeliest.grammar import Grammar

    for tree in Grammar.load(grammar, weights, encoding=encoding).sample_many(count, seed=seed):
        if as_json:
            print_json({"tree": str(tree), "words": tree.words})
        else:
            sys.stdout.write(f"{tree if trees else ' '.join(tree.words)}\n")


@click.command()
@click.argument("gold", type=FILE)
@click.argument("parsed", type=FILE, default="-")
@click.option(
    "--max-length", type=click.IntRange(1), help="Score only the sentences of up to this many words."
)
@click.option(
    "--evalb", is_flag=True, help="Do just as EVALB does: count a ROOT bracket, and print its report."
)
@encoding_option
@json_option
def evaluate(
    gold: str, parsed: str, max_length: int | None, evalb: bool, encoding: str, as_json: bool
) -> None:
    """Score parsed trees against gold trees by labelled brackets. An empty line is a failed sentence.

    \b
    Example:
      likeliest grammar evaluate test/ parsed.mrg --max-length 40
    """
    from likeliest.evaluate.brackets import compare_files, summarise
    from likeliest.evaluate.evalb import evalb_report

    rows = compare_files(gold, parsed, evalb, max_length, encoding)
    scores = summarise(rows)
    if as_json:
        print_json(scores._asdict())
    elif evalb:
        sys.stdout.write(evalb_report(rows))
    else:
        shares = {
            "precision": scores.precision,
            "recall": scores.recall,
            "F1": scores.f1,
            "F1 with failures": scores.f1_with_failures,
            "exact match": scores.exact_match,
            "tagging accuracy": scores.tagging_accuracy,
        }
        table = [
            ("failed", f"{scores.failed:,}"),
            *((name, f"{share:.2%}") for name, share in shares.items()),
        ]
        print_table(["sentences", f"{scores.sentences:,}"], table)
