"""Commands that score text."""

import math
from typing import Any

import click

from likeliest import limits
from likeliest._cluster import connected
from likeliest._files import files_in
from likeliest.cli.lm.common import (
    Numbers,
    counts_of,
    field_option,
    interpolate_option,
    load_mixed,
    mixing_options,
    source_options,
    text_of,
)
from likeliest.cli.options import (
    FILE,
    encoding_option,
    files_argument,
    json_option,
    model_argument,
    scheduler_option,
)
from likeliest.cli.output import print_json, print_table
from likeliest.ngram import methods


@click.command()
@model_argument
@files_argument
@field_option
@mixing_options
@click.option("--min-perplexity", "lowest", type=float, help="Print the lines with at least this perplexity.")
@click.option("--max-perplexity", "highest", type=float, help="Print the lines with at most this perplexity.")
@click.option("--annotate", metavar="KEY", help="With --field: print each record with its perplexity as KEY.")
@click.option(
    "--per-token", is_flag=True, help="Give each token's score, the order matched, and if it is OOV."
)
@click.option("--bos/--no-bos", default=True, help="Start each line with <s>.")
@click.option("--eos/--no-eos", default=True, help="End each line with </s>.")
@encoding_option
@json_option
@scheduler_option
def score(
    model: str,
    files: tuple[str, ...],
    mix: tuple[str, ...],
    weights: list[float] | None,
    encoding: str,
    scheduler: str | None,
    **options: Any,
) -> None:
    """Print the log10 probability of each line, or filter lines by perplexity.

    \b
    Examples:
      likeliest lm score model.lm text.txt
      likeliest lm score model.lm crawl.jsonl.gz --field text --max-perplexity 500
    """
    from likeliest.cli.lm.streaming import Request, score_files

    request = Request(**options)
    if request.annotate is not None and request.field is None:
        raise click.UsageError("--annotate needs --field")
    if request.annotate is not None and request.annotate == request.field:
        raise click.UsageError("--annotate would replace the text; give it another key than --field")
    if request.per_token and request.copies_lines:
        raise click.UsageError("--per-token prints scores, so it cannot filter or annotate")
    if request.as_json and request.copies_lines and request.field is None:
        raise click.UsageError("a filter prints the lines themselves, so leave out --json")
    bounds = [bound for bound in (request.lowest, request.highest) if bound is not None]
    if any(map(math.isnan, bounds)) or bounds != sorted(bounds):
        raise click.UsageError("no perplexity lies between --min-perplexity and --max-perplexity")
    with connected(scheduler) as client:
        score_files(load_mixed(model, mix, weights, *files), files_in(files), encoding, request, client)


@click.command()
@model_argument
@files_argument
@field_option
@mixing_options
@encoding_option
@json_option
@scheduler_option
def perplexity(
    model: str,
    files: tuple[str, ...],
    mix: tuple[str, ...],
    weights: list[float] | None,
    field: str | None,
    encoding: str,
    as_json: bool,
    scheduler: str | None,
) -> None:
    """Measure perplexity, with and without the unknown words (OOVs).

    Blank lines are skipped.

    \b
    Example:
      likeliest lm perplexity model.lm test.txt
    """
    scorer = load_mixed(model, mix, weights, *files)
    with connected(scheduler) as client:
        result = scorer.perplexity(text_of(files, field, encoding), encoding=encoding, client=client)
    if as_json:
        print_json(result._asdict())
        return
    click.echo(f"perplexity               {result.perplexity:.4f}")
    click.echo(f"perplexity without OOVs  {result.perplexity_without_oovs:.4f}")
    click.echo(f"log10 probability        {result.log10_probability:.4f}")
    click.echo(f"{result.sentences:,} sentences, {result.words:,} words, {result.oovs:,} OOVs")


@click.command()
@click.option("--held-out", type=FILE, required=True, help="The text to measure perplexity on.")
@click.option(
    "--orders",
    type=Numbers(click.IntRange(1, limits.NGRAM_ORDER)),
    default="1,2,3",
    help="The orders to try.",
)
@click.option(
    "--smoothing",
    type=click.Choice(methods.METHODS),
    multiple=True,
    help="A method to try; all if none is given.",
)
@interpolate_option
@source_options
@json_option
def compare(
    held_out: str,
    orders: list[int],
    smoothing: tuple[str, ...],
    interpolate: bool | None,
    as_json: bool,
    **source: Any,
) -> None:
    """Tabulate held-out perplexity, without OOVs, by smoothing method and order.

    The text is counted once.

    \b
    Example:
      likeliest lm compare text.txt --held-out test.txt --orders 2,3,4
    """
    from likeliest.ngram import comparison

    if held_out == "-" and "-" in (source["files"] + source["count_files"] or "-"):
        raise click.UsageError("the two texts cannot both come from standard input")
    text, orders = text_of([held_out], source["field"], source["encoding"]), sorted(set(orders))
    counts, names = counts_of(order=orders[-1], **source), dict.fromkeys(smoothing or methods.METHODS)
    rows: dict[tuple[str, str], list[str]] = {}
    for name, interpolated, order, result in comparison.compare(
        counts, text, orders=orders, smoothing=names, interpolate=interpolate, encoding=source["encoding"]
    ):
        form = ("interpolated" if interpolated else "backed off") if name in methods.EITHER_FORM else ""
        rows.setdefault((name, form), []).append(f"{result.perplexity_without_oovs:.2f}")
        if as_json:
            print_json({"smoothing": name, "interpolated": interpolated, "order": order, **result._asdict()})
    if not as_json:
        headings = ["smoothing", "form", *(f"order {order}" for order in orders)]
        print_table(headings, [[*names, *cells] for names, cells in rows.items()], names=2)
        click.echo(f"{result.oovs:,} of {result.words:,} words are OOVs, and are left out.")


COMMANDS = (score, perplexity, compare)
