"""Commands that look into a model."""

import math
import sys
from typing import Any

import click

from likeliest.cli.lm.common import load
from likeliest.cli.options import json_option, model_argument, seed_option
from likeliest.cli.output import print_json, print_table
from likeliest.errors import InputError, quoted


@click.command("next")
@model_argument
@click.argument("context", default="")
@click.option("-n", "--count", type=click.IntRange(0), default=10, help="How many words; 0 for all.")
@click.option("--bos/--no-bos", default=True, help="The context opens a sentence.")
@json_option
def next_words(model: str, context: str, count: int, bos: bool, as_json: bool) -> None:
    """List the likeliest words after CONTEXT, with their probabilities.

    \b
    Example:
      likeliest lm next model.lm "once upon a"
    """
    for word, probability in load(model).next_words(context, count or None, bos):
        if as_json:
            print_json({"word": word, "probability": probability})
        else:
            sys.stdout.write(f"{word}\t{probability:.6g}\n")


@click.command()
@model_argument
@click.option("-n", "--count", type=click.IntRange(0), default=1, help="How many sentences.")
@click.option("--context", default="", help="The words that each sentence starts with.")
@click.option("--max-words", type=click.IntRange(0), default=1000, help="Stop a sentence after this many.")
@seed_option
@json_option
def sample(model: str, count: int, context: str, max_words: int, seed: int | None, as_json: bool) -> None:
    """Draw random sentences from a model.

    \b
    Example:
      likeliest lm sample model.lm -n 5 --seed 1
    """
    from likeliest.ngram.model import samples

    loaded = load(model)
    gap = "" if loaded.reading.characters else " "
    opening: list[Any] = [context] if context else []
    for words in samples(loaded, count, seed, context, max_words):
        text = gap.join(opening + ([*map(str, words)] if loaded.reading.integers else words))
        if as_json:
            print_json({"text": text, "tokens": words})
        else:
            sys.stdout.write(text + "\n")


@click.command()
@model_argument
def vocabulary(model: str) -> None:
    """List a model's words, in the order of their ids.

    \b
    Example:
      likeliest lm vocabulary model.lm > words.txt
    """
    loaded = load(model)
    absent = None if loaded.open_vocabulary else loaded.lexicon.unknown_word
    sys.stdout.writelines(f"{word}\n" for word in loaded.lexicon.words if word != absent)


@click.command()
@model_argument
@json_option
def info(model: str, as_json: bool) -> None:
    """Show a model's size, and how it reads text.

    \b
    Example:
      likeliest lm info model.lm
    """
    loaded = load(model)
    traits = {"open_vocabulary": loaded.open_vocabulary, **loaded.reading._asdict()}
    if as_json:
        print_json({"order": loaded.order, "sizes": loaded.sizes, **traits})
        return
    sizes = [(f"{order}-grams", f"{size:,}") for order, size in enumerate(loaded.sizes, 1)]
    answers = [(name.replace("_", " "), "yes" if value else "no") for name, value in traits.items()]
    print_table(["order", loaded.order], [*sizes, *answers])


@click.command()
@model_argument
@click.option("--tolerance", type=click.FloatRange(0), default=1e-3, help="How far from 1 a sum may be.")
@json_option
def check(model: str, tolerance: float, as_json: bool) -> None:
    """Check that the probabilities sum to 1 in every context.

    Exit with 1 if they do not.

    \b
    Example:
      likeliest lm check model.arpa
    """
    if math.isnan(tolerance):
        raise click.UsageError("--tolerance is not a number")
    result = load(model).check()
    normalised = result.error <= tolerance
    if as_json:
        print_json({"normalised": normalised, **result._asdict()})
    elif normalised:
        click.echo(f"All {result.contexts:,} contexts sum to 1, within {result.error:.1e}.")
    if not normalised:
        where = f"after {quoted(' '.join(map(str, result.context)))}" if result.context else "of the 1-grams"
        raise InputError(f"the probabilities {where} sum to {result.total:.7g}, not to 1", path=model)


COMMANDS = (next_words, sample, vocabulary, info, check)
