"""Commands that write a model."""

from typing import Any

import click

from likeliest.cli.lm.common import Numbers, order_option, reading_options, text_of
from likeliest.cli.options import FILE, check_output, encoding_option, files_argument, output_option
from likeliest.ngram import methods


@click.command()
@files_argument
@output_option
@order_option
@click.option(
    "--smoothing",
    type=click.Choice(methods.METHODS),
    default=methods.MODIFIED_KNESER_NEY,
    help="How mass is set aside for unseen n-grams.",
)
@click.option(
    "--interpolate/--backoff", default=None, help="The form of smoothing; interpolated if it can be."
)
@click.option(
    "--amount", type=float, help="The absolute discount, the delta to add, or Good-Turing's top count."
)
@click.option(
    "--prune",
    type=Numbers(click.IntRange(0)),
    help="By order, the count up to which n-grams are left out: 0,0,1.",
)
@click.option(
    "--vocabulary", "word_list", type=FILE, help="A file of the words to keep; others become <unk>."
)
@click.option("--vocabulary-size", type=click.IntRange(1), help="Keep this many of the commonest words.")
@reading_options
def train(
    files: tuple[str, ...],
    output: str,
    prune: list[int] | None,
    word_list: str | None,
    vocabulary_size: int | None,
    field: str | None,
    encoding: str,
    **options: Any,
) -> None:
    """Train on text with a sentence on each line.

    A name that ends in .arpa or .arpa.gz gets an ARPA file, and any other a binary one that opens at once.

    \b
    Example:
      likeliest lm train text.txt -o model.lm --order 5 --prune 0,0,1
    """
    from likeliest.ngram import NgramModel
    from likeliest.ngram.training import read_word_list

    if word_list and vocabulary_size:
        raise click.UsageError("give --vocabulary or --vocabulary-size, not both")
    check_output(output, [*files, *filter(None, [word_list])])
    options["vocabulary"] = read_word_list(word_list, encoding) if word_list else vocabulary_size
    options["prune"] = prune[0] if prune and len(prune) == 1 else prune or ()
    NgramModel.train(text_of(files, field, encoding), encoding=encoding, **options).save(output)


@click.command()
@click.argument("source", type=FILE)
@click.argument("target", type=FILE)
@encoding_option
def convert(source: str, target: str, encoding: str) -> None:
    """Convert between ARPA and the binary form, as the name of TARGET says.

    \b
    Example:
      likeliest lm convert model.arpa.gz model.lm
    """
    from likeliest.ngram import NgramModel

    check_output(target, [source])
    NgramModel.load(source, encoding).save(target)


COMMANDS = (train, convert)
