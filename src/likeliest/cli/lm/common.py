"""Options and inputs that several `lm` commands share."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from likeliest import limits
from likeliest._files import files_in
from likeliest.cli.options import FILE, encoding_option, together
from likeliest.corpus.text import WHITE_SPACE, read_blocks
from likeliest.errors import InputError, quoted

if TYPE_CHECKING:
    from likeliest.ngram import NgramCounts, NgramModel
    from likeliest.ngram.scorer import Scorer

_HALF_CHARACTER = re.compile("[\ud800-\udfff]")

order_option = click.option(
    "--order",
    type=click.IntRange(1, limits.NGRAM_ORDER),
    default=3,
    help="The length of the longest n-grams.",
)
field_option = click.option("--field", help="The input is JSON Lines, with the text in this field (or a.b).")
source_options = together(
    click.option("--lowercase", is_flag=True, help="Fold case, now and whenever the model scores text."),
    click.option("--characters", is_flag=True, help="Make each character a token."),
    field_option,
    encoding_option,
    click.argument("files", type=FILE, nargs=-1),
    click.option(
        "--counts", "count_files", type=FILE, multiple=True, help="A count file to add to the text."
    ),
)
interpolate_option = click.option(
    "--interpolate/--backoff", default=None, help="The form of smoothing, for the methods that have both."
)


class Numbers(click.ParamType):  # type: ignore[type-arg]
    """Numbers with commas between them."""

    name = "n,n,..."

    def __init__(self, number: click.ParamType) -> None:  # type: ignore[type-arg]
        self.number = number

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> list[Any]:
        return [self.number.convert(part, param, ctx) for part in value.replace(",", " ").split() or [value]]


weights_option = click.option(
    "--weights", type=Numbers(click.FLOAT), help="One for each model, summing to 1; equal if not given."
)


def load(model: str, *others: str) -> "NgramModel":
    """`others` are the command's other inputs."""
    from likeliest.ngram import NgramModel

    if model == "-" and "-" in others:
        raise click.UsageError("the model and the text cannot both come from standard input")
    return NgramModel.load(model)


mixing_options = together(
    click.option("--mix", type=FILE, multiple=True, help="Another model, to mix in token by token."),
    weights_option,
)


def load_mixed(model: str, mix: tuple[str, ...], weights: list[float] | None, *others: str) -> "Scorer":
    from likeliest.ngram import Mixture

    if weights is not None and not mix:
        raise click.UsageError("--weights needs --mix")
    return Mixture([load(path, *others) for path in (model, *mix)], weights) if mix else load(model, *others)


def counts_of(
    files: tuple[str, ...],
    count_files: tuple[str, ...],
    order: int,
    field: str | None,
    encoding: str,
    **reading: bool,
) -> "NgramCounts":
    """The sum of count files and of text. With neither, the text is standard input."""
    from likeliest.ngram import NgramCounts
    from likeliest.ngram.training import require_sentences

    if not count_files:
        text = text_of(files or "-", field, encoding)
        counts = NgramCounts.from_text(text, order, encoding=encoding, **reading)
        require_sentences(counts.counted, text)
        return counts
    try:
        counts = NgramCounts.load(count_files, order)
    except InputError as error:
        cure = (
            "count files are always UTF-8, so convert it" if "--encoding" in str(error.cure) else error.cure
        )
        raise InputError(error.cause, cure, error.path, error.line) from None
    if added := [
        option for option, asked in reading.items() if asked and not getattr(counts.reading, option)
    ]:
        raise InputError(f"the counts were not made with --{added[0]}", "leave it out, or count again")
    return counts.add(text_of(files, field, encoding), encoding=encoding) if files else counts


def text_of(
    files: Iterable[str], field: str | None, encoding: str, longest: int = limits.LINE_CHARACTERS
) -> Any:
    """The files as the library takes them."""
    paths = files_in(files)
    return [Path(path) for path in paths] if field is None else _sentences(paths, field, encoding, longest)


def _sentences(paths: list[str], field: str, encoding: str, longest: int) -> Iterator[Any]:
    for path in paths:
        blocks = read_blocks(path, encoding, longest=longest)
        for number, line in chain.from_iterable(block.numbered() for block in blocks):
            try:
                yield from sentences_in(record_in(line), field) if line.strip(WHITE_SPACE) else ()
            except InputError as error:
                raise error.at(path, number) from None


def record_in(line: str) -> dict[str, Any]:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError):
        record = None
    if not isinstance(record, dict):
        raise InputError(f"{quoted(line)} is not a JSON object", "--field needs one on each line")
    return record


def sentences_in(record: dict[str, Any], field: str) -> list[Any]:
    """Each line of a text that is not blank, or else one list of tokens, or else one empty sentence."""
    value: Any = record
    for key in [field] if field in record else field.split("."):
        if not isinstance(value, dict) or key not in value:
            raise InputError(f"there is no field {quoted(field)}", f"this line has {quoted(list(record))}")
        value = value[key]
    if isinstance(value, str):
        lines = _mended(value).replace("\r", "\n").split("\n")
        return [line for line in lines if line.strip(WHITE_SPACE)] or [""]
    if isinstance(value, list) and all(type(token) in (str, int) and token != "" for token in value):
        return [[_mended(token) if isinstance(token, str) else token for token in value]]
    raise InputError(
        f"the field {quoted(field)} holds {quoted(json.dumps(value))}", "it needs text or tokens"
    )


def _mended(text: str) -> str:
    """JSON can spell half a character, and text that was cut to a length often ends in one."""
    return text if text.isascii() else _HALF_CHARACTER.sub("\N{REPLACEMENT CHARACTER}", text)
