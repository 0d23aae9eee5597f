"""Commands that write a model or counts."""

from pathlib import Path
from typing import Any

import click

from likeliest._cluster import connected
from likeliest.cli.lm.common import (
    Numbers,
    counts_of,
    field_option,
    interpolate_option,
    load,
    order_option,
    source_options,
    text_of,
    weights_option,
)
from likeliest.cli.options import (
    FILE,
    check_output,
    encoding_option,
    json_option,
    model_argument,
    output_option,
    scheduler_option,
)
from likeliest.cli.output import to_json
from likeliest.ngram import methods


@click.command()
@output_option
@order_option
@click.option(
    "--smoothing",
    type=click.Choice(methods.METHODS),
    default=methods.MODIFIED_KNESER_NEY,
    help="How mass is set aside for unseen n-grams.",
)
@interpolate_option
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
@click.option(
    "--memory",
    metavar="SIZE",
    help="Keep the process within this, such as 2G.  [default: 80% of what is free]",
)
@click.option("--temp-dir", type=FILE, help="A folder for what does not fit.  [default: that of the model]")
@scheduler_option
@source_options
def train(
    output: str,
    order: int,
    smoothing: str,
    interpolate: bool | None,
    amount: float | None,
    prune: list[int] | None,
    word_list: str | None,
    vocabulary_size: int | None,
    memory: str | None,
    temp_dir: str | None,
    scheduler: str | None,
    **source: Any,
) -> None:
    """Train on text with a sentence on each line.

    A name that ends in .arpa or .arpa.gz gets an ARPA file, and any other a binary one that opens at once.

    \b
    Examples:
      likeliest lm train text.txt -o model.lm --order 5 --prune 0,0,1
      likeliest lm train crawl/ -o model.lm --memory 8G --temp-dir /scratch
    """
    from likeliest.cli.lm.word_lists import read_word_list
    from likeliest.ngram.large.training import Job, trained
    from likeliest.ngram.large.workshop import Budget, Resources
    from likeliest.ngram.reading import Reading
    from likeliest.ngram.training import limit_of

    if word_list and vocabulary_size:
        raise click.UsageError("give --vocabulary or --vocabulary-size, not both")
    if source["count_files"] and (memory or scheduler):
        raise click.UsageError("--counts are added up in memory, so give --memory or --scheduler the text")
    check_output(output, [*source["files"], *source["count_files"], *filter(None, [word_list])])
    options: dict[str, Any] = {"smoothing": smoothing, "interpolate": interpolate, "amount": amount}
    options["vocabulary"] = read_word_list(word_list, source["encoding"]) if word_list else None
    options["prune"] = prune[0] if prune and len(prune) == 1 else prune or ()
    if source["count_files"]:
        counts_of(order=order, **source).estimate(**options, vocabulary_size=vocabulary_size).save(output)
        return
    recipe = methods.recipe_for(order, smoothing, interpolate, amount, options["prune"])
    reading = Reading(source["lowercase"], source["characters"])
    text = text_of(
        source["files"] or "-", source["field"], source["encoding"], Budget(memory).longest_line(reading)
    )
    job = Job(text, recipe, reading, source["encoding"], limit_of(options["vocabulary"], vocabulary_size))
    with (
        connected(scheduler) as client,
        trained(job, Resources(memory, temp_dir or _folder_of(output), client)) as result,
    ):
        result.save(output)


def _folder_of(output: str) -> Path | None:
    """The model's own folder is on a disk, whereas the system's temporary one is often in memory."""
    target = Path(output)
    return None if output == "-" or (target.exists() and not target.is_file()) else target.resolve().parent


@click.command()
@output_option
@order_option
@source_options
def count(output: str, **source: Any) -> None:
    """Count the n-grams of a text, or add up counts, and write them in SRILM's format.

    \b
    Examples:
      likeliest lm count text.txt -o old.counts --order 4
      likeliest lm count more.txt --counts old.counts -o all.counts --order 4
    """
    check_output(output, source["files"])
    counts_of(**source).save(output)


@click.command()
@click.argument("models", type=FILE, nargs=-1, required=True)
@click.option("-o", "--output", type=FILE, help="Write the mixture here, as one back-off model.")
@weights_option
@click.option("--tune", "held_out", type=FILE, help="Find the weights that suit this held-out text best.")
@field_option
@encoding_option
@json_option
def mix(
    models: tuple[str, ...],
    output: str | None,
    weights: list[float] | None,
    held_out: str | None,
    field: str | None,
    encoding: str,
    as_json: bool,
) -> None:
    """Mix models into one, and print their weights.

    To mix token by token, see --mix of `score`.

    \b
    Example:
      likeliest lm mix general.lm medical.lm --tune held-out.txt -o mixed.lm
    """
    from likeliest.ngram import Mixture

    if held_out and weights:
        raise click.UsageError("give --weights or --tune, not both")
    if not held_out and not output:
        raise click.UsageError("give -o to write the mixture, or --tune to find its weights")
    check_output(output or "-", [*models, *filter(None, [held_out])])
    mixture = Mixture([load(model, held_out or "") for model in models], weights)
    mixture = mixture.tune(text_of([held_out], field, encoding), encoding=encoding) if held_out else mixture
    if output:
        mixture.merge().save(output)
    lines = [f"{weight:.7f}\t{model}" for weight, model in zip(mixture.weights, models, strict=True)]
    report = to_json({"models": models, "weights": mixture.weights}) if as_json else "\n".join(lines)
    click.echo(report, err=output == "-")


@click.command()
@model_argument
@output_option
@click.option(
    "--threshold", type=click.FloatRange(0), help="The rise in perplexity that is negligible: 1e-8."
)
@click.option("--size", type=click.IntRange(1), help="The number of n-grams to keep, of all orders together.")
def prune(model: str, output: str, threshold: float | None, size: int | None) -> None:
    """Drop the n-grams that matter least, by relative entropy.

    \b
    Example:
      likeliest lm prune model.lm --size 1000000 -o small.arpa
    """
    if (threshold is None) == (size is None):
        raise click.UsageError("give either --threshold or --size")
    check_output(output, [model])
    load(model).prune(threshold, size=size).save(output)


@click.command()
@click.argument("source", type=FILE)
@click.argument("target", type=FILE)
@click.option("--normalise", is_flag=True, help="Make every context sum to 1, by working out new weights.")
@encoding_option
def convert(source: str, target: str, normalise: bool, encoding: str) -> None:
    """Convert between ARPA and the binary form, as the name of TARGET says.

    \b
    Example:
      likeliest lm convert model.arpa.gz model.lm
    """
    from likeliest.ngram import NgramModel

    check_output(target, [source])
    model = NgramModel.load(source, encoding=encoding)
    (model.normalise() if normalise else model).save(target)


COMMANDS = (train, count, mix, prune, convert)
