"""Commands that score text."""

import math
from typing import Any

import click

from likeliest._files import files_in
from likeliest.cli.lm.common import field_option, load, text_of
from likeliest.cli.options import encoding_option, files_argument, json_option, model_argument
from likeliest.cli.output import print_json


@click.command()
@model_argument
@files_argument
@field_option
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
def score(model: str, files: tuple[str, ...], encoding: str, **options: Any) -> None:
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
    if request.per_token and request.copies_lines:
        raise click.UsageError("--per-token prints scores, so it cannot filter or annotate")
    if request.as_json and request.copies_lines and request.field is None:
        raise click.UsageError("a filter prints the lines themselves, so leave out --json")
    bounds = [bound for bound in (request.lowest, request.highest) if bound is not None]
    if any(map(math.isnan, bounds)) or bounds != sorted(bounds):
        raise click.UsageError("no perplexity lies between --min-perplexity and --max-perplexity")
    score_files(load(model, *files), files_in(files), encoding, request)


@click.command()
@model_argument
@files_argument
@field_option
@encoding_option
@json_option
def perplexity(model: str, files: tuple[str, ...], field: str | None, encoding: str, as_json: bool) -> None:
    """Measure perplexity, with and without the unknown words (OOVs). Blank lines are skipped.

    \b
    Example:
      likeliest lm perplexity model.lm test.txt
    """
    result = load(model, *files).perplexity(text_of(files, field, encoding), encoding)
    if as_json:
        print_json(result._asdict())
        return
    click.echo(f"perplexity               {result.perplexity:.4f}")
    click.echo(f"perplexity without OOVs  {result.perplexity_without_oovs:.4f}")
    click.echo(f"log10 probability        {result.log10_probability:.4f}")
    click.echo(f"{result.sentences:,} sentences, {result.words:,} words, {result.oovs:,} OOVs")


COMMANDS = (score, perplexity)
