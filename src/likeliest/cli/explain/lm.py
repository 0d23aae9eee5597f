"""`likeliest lm explain`."""

from typing import Any

import click

from likeliest.cli.explain import output_options, sentence_of, take
from likeliest.cli.options import model_argument


@click.command()
@model_argument
@click.argument("words", nargs=-1, required=True)
@click.option("--bos/--no-bos", default=True, help="Start the sentence with <s>.")
@click.option("--eos/--no-eos", default=True, help="End it with </s>.")
@output_options
def explain(model: str, words: tuple[str, ...], bos: bool, eos: bool, **options: Any) -> None:
    """Show, for each word, the n-gram that matched and the back-off weights that were paid.

    \b
    Example:
      likeliest lm explain model.lm "time flies like an arrow" -o page.html
    """
    from likeliest.ngram import NgramModel

    take(options, [model]).write(NgramModel.load(model).explain(sentence_of(words), bos, eos))


COMMANDS = [explain]
