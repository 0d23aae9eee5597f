"""The commands that compare words with reference transcripts."""

from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import click

from likeliest.cli.lattice.source import Source, reading_options, search_options, source_options
from likeliest.cli.options import FILE, encoding_option, files_argument, json_option
from likeliest.cli.output import print_json
from likeliest.errors import InputError, NoPathError, quoted

if TYPE_CHECKING:
    from likeliest.evaluate.transcripts import WordErrors
    from likeliest.lattice import Lattice

_references_argument = click.argument("references", type=FILE)
_subset_option = click.option(
    "--subset", is_flag=True, help="Leave out the references that have no hypothesis."
)


def _references(path: str, options: dict[str, Any]) -> dict[str, list[str]]:
    """Without the tokens that the lattices lose, which could only count as deleted."""
    from likeliest.evaluate.transcripts import read_transcripts

    dropped, true = set(options["non_words"]), read_transcripts(path, encoding=options["encoding"])
    return {name: [word for word in words if word not in dropped] for name, words in true.items()}


def _summary(errors: "WordErrors") -> str:
    kinds = (
        f"{errors.substitutions:,} substituted, {errors.deletions:,} deleted, {errors.insertions:,} inserted"
    )
    return f"word error rate {errors.word_error_rate:.2%} ({errors.errors:,} / {errors.words:,}: {kinds})"


@click.command()
@_references_argument
@files_argument
@_subset_option
@encoding_option
@json_option
def wer(references: str, files: tuple[str, ...], subset: bool, encoding: str, as_json: bool) -> None:
    """Give the word error rate of transcripts.

    All files have lines of `id word ...`.

    \b
    Example:
      likeliest lattice decode test/ | likeliest lattice wer test.ref.txt
    """
    from likeliest.evaluate.transcripts import read_transcripts, word_errors

    errors = word_errors(
        read_transcripts(references, encoding=encoding),
        read_transcripts(files, encoding=encoding),
        subset=subset,
    )
    if as_json:
        print_json(errors.as_dict())
    else:
        click.echo(_summary(errors))


@click.command()
@_references_argument
@source_options
@search_options
@_subset_option
@json_option
def evaluate(
    references: str, objective: str, time_limit: float, subset: bool, as_json: bool, **options: Any
) -> None:
    """Decode lattices, and give their word error rate.

    The oracle rate is the least that any of their paths has. A lattice with no path has no words.

    \b
    Example:
      likeliest lattice evaluate test.ref.txt test/ --lm english.arpa --acoustic-scale 0.07
    """
    from likeliest.evaluate.transcripts import reference_of, word_errors

    source, true = Source(**options), _references(references, options)
    model = source.model

    def work(lattice: "Lattice") -> tuple[str, list[str] | None, list[str], bool]:
        name, reference = str(lattice.id), reference_of(lattice.id, true)
        try:
            found = (lattice if model is None else lattice.rescore(model)).decode(objective, time_limit)
        except NoPathError:
            return name, None, [], False
        return name, found.words, lattice.oracle(reference).words, found.proved

    names, found, nearest, proved = zip(*source.results(work, rescored=False), strict=True)
    _require_distinct(names)
    errors = word_errors(
        true, {name: words or [] for name, words in zip(names, found, strict=True)}, subset=subset
    )
    oracle = word_errors(true, dict(zip(names, nearest, strict=True)), subset=subset)
    if as_json:
        extra = {"oracle_word_error_rate": oracle.word_error_rate, "oracle_errors": oracle.errors}
        print_json(errors.as_dict() | extra | {"proved": sum(proved), "failed": found.count(None)})
        return
    click.echo(f"{_summary(errors)}\noracle {_summary(oracle)}")
    click.echo(f"{len(names):,} lattices, {sum(proved):,} proved, {found.count(None):,} with no path")


def _require_distinct(names: Iterable[str]) -> None:
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise InputError(f"{count} lattices have the id {quoted(name)}", "give each utterance once")


@click.command()
@_references_argument
@reading_options
@search_options
@json_option
def tune(references: str, objective: str, time_limit: float, as_json: bool, **options: Any) -> None:
    """Find the scales and word penalty that give the fewest word errors.

    Use a dev set.

    \b
    Example:
      likeliest lattice tune dev.ref.txt dev/ --lm english.arpa --objective mbr
    """
    from likeliest.evaluate import tuning

    source, true = Source(**options), _references(references, options)
    lattices = list(source.results(lambda lattice: lattice, rescored=False))
    _require_distinct(str(lattice.id) for lattice in lattices)
    scales, errors = tuning.tune(lattices, true, source.model, objective, time_limit)
    if as_json:
        print_json(scales._asdict() | errors.as_dict())
    else:
        click.echo(
            " ".join(f"--{name.replace('_', '-')} {value:g}" for name, value in scales._asdict().items())
        )
        click.echo(_summary(errors))
