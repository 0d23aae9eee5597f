"""Reads the sequences that `likeliest hmm` works on."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, groupby, islice, pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from likeliest.cli.options import encoding_option, files_argument, json_option, together
from likeliest.errors import InputError

if TYPE_CHECKING:
    from likeliest.hmm import HMM


def split_names(_: object, __: object, values: tuple[str, ...]) -> list[str] | None:
    return [name.strip() for value in values for name in value.split(",")] or None


blank_lines_option = click.option(
    "--blank-lines",
    type=click.Choice(["missing", "skip"]),
    help="What a blank line is in a lone column of observations.",
)
label_column_option = click.option(
    "--label-column", metavar="NAME", help="The column of a table that gives the states."
)
column_options = together(
    click.option(
        "--columns",
        multiple=True,
        callback=split_names,
        metavar="A,B",
        help="The columns of a table to read, by name or by number from 1.",
    ),
    click.option(
        "--sequence-column", metavar="NAME", help="The column that says which sequence a row is in."
    ),
    click.option(
        "--decimal", type=click.Choice([".", ","]), help="The decimal mark, if a table leaves doubt."
    ),
)
table_options = together(
    column_options,
    blank_lines_option,
    click.option("--characters", is_flag=True, help="Read each character of a line as a symbol."),
    encoding_option,
)
input_options = together(
    files_argument,
    click.option(
        "--format",
        type=click.Choice(["lines", "table"]),
        help="A sequence on each line, or a step in each row, if it is not recognised.",
    ),
    table_options,
    json_option,
)

_INTEGER = re.compile(r"-?[0-9]{1,18}")


class Origin(NamedTuple):
    """The line at which an input starts, and what its record begins with."""

    line: int | None
    keys: dict[str, Any]


Item = tuple[Origin, Any]


def namer(names: Iterable[Any]) -> Callable[[Sequence[Any]], Any]:
    """Text holds no integers, so the tokens for a model that has some are converted."""
    by_text = {str(name): name for name in names}
    if all(isinstance(name, str) for name in by_text.values()):
        return list

    def stranger(token: str | None) -> Any:
        return int(token) if token and _INTEGER.fullmatch(token) else token

    return lambda tokens: [by_text[token] if token in by_text else stranger(token) for token in tokens]


def observation_batches(
    model: "HMM", files: Sequence[str], characters: bool, encoding: str, **reading: Any
) -> Iterator[tuple[str, list[Item]]]:
    """Each file's sequences. Lines of symbols come a block at a time; a table is read whole.

    With a `label_column`, each sequence is a pair of its observations and its labels.
    """
    from likeliest._files import files_in, plain_suffix

    parameters = model.parameters
    if any(map(reading.get, ("columns", "sequence_column", "label_column"))):
        reading["format"] = "table"
    for path in files_in(files):
        implied = not reading.get("format") and (parameters.columns or plain_suffix(path) in (".csv", ".tsv"))
        if parameters.numeric or implied or reading.get("format") == "table":
            yield path, _whole_file(model, path, characters=characters, encoding=encoding, **reading)
        else:
            batches = _lines(model, path, characters, encoding, is_sure=bool(reading.get("format")))
            yield from ((path, batch) for batch in batches)


def labelled_batches(
    model: "HMM", files: Sequence[str], format: str | None, column: str | None, encoding: str, **table: Any
) -> Iterator[tuple[str, list[Item]]]:
    """Pairs of observations and labels, from labelled text or from tables."""
    from likeliest.corpus import read_labelled
    from likeliest.corpus.numbers import numbers_in

    if any(table.values()):
        if format or column or not table["label_column"]:
            raise click.UsageError("a table needs --label-column, and goes without --format and --column")
        yield from observation_batches(model, files, False, encoding, **table)
        return

    def item(sequence: Any) -> Item:
        try:
            return Origin(sequence.line, {}), (name(sequence.observations), sequence.labels)
        except InputError as error:
            raise error.at(sequence.path, sequence.line) from None

    name = numbers_in if model.parameters.numeric else namer(model.symbols)
    corpus = read_labelled(files, format=format, column=column, encoding=encoding)
    for path, run in groupby(corpus, lambda sequence: str(sequence.path)):
        while batch := list(map(item, islice(run, 1000))):
            yield path, batch


def _whole_file(
    model: "HMM",
    path: str,
    columns: list[str] | None = None,
    sequence_column: str | None = None,
    label_column: str | None = None,
    **reading: Any,
) -> list[Item]:
    from likeliest._arrays import offsets_from
    from likeliest.hmm.data_files import Reading, read_file
    from likeliest.hmm.observations import choice_of

    choice = choice_of(model.parameters, columns)._replace(
        sequence_column=sequence_column, label_column=label_column
    )
    found, starts = read_file(path, choice, Reading(**reading))
    values = found.values if model.parameters.numeric else namer(model.symbols)(found.values)
    spans = list(pairwise(offsets_from(found.lengths).tolist()))
    names = found.names or range(1, len(spans) + 1)
    parts: list[Any] = [values[slice(*span)] for span in spans]
    if found.labels is not None:
        parts = [(part, found.labels[slice(*span)]) for part, span in zip(parts, spans, strict=True)]
    return [
        (Origin(line, {"sequence": name}), part)
        for part, line, name in zip(parts, starts, names, strict=True)
    ]


def splitter(model: "HMM", characters: bool) -> Callable[[str], Any]:
    """Turns a line into a model's observations."""
    from likeliest.corpus import split_tokens
    from likeliest.corpus.lines import DATA_MARK, split_characters
    from likeliest.corpus.numbers import numbers_in

    symbols, name = model.parameters.symbols, numbers_in if model.parameters.numeric else namer(model.symbols)

    def split(line: str) -> Any:
        if not (characters or model.parameters.characters):
            return name(split_tokens(line))
        text = line if " " in symbols else split_characters(line)
        text = text if DATA_MARK in symbols else text.removeprefix(DATA_MARK)
        return text if model.parameters.characters else name(text)

    return split


def _lines(model: "HMM", path: str, characters: bool, encoding: str, is_sure: bool) -> Iterator[list[Item]]:
    from likeliest.corpus import read_blocks
    from likeliest.corpus.lines import is_fasta, read_fasta
    from likeliest.corpus.text import WHITE_SPACE
    from likeliest.hmm.data_files import refuse_other_kinds

    split, blocks = splitter(model, characters), read_blocks(path, encoding, size=2**17)
    for number, block in enumerate(blocks):
        if not number:
            refuse_other_kinds(block.text, path)
            if not is_sure:
                _refuse_labelled(model, block.text[:8192], path)
        if (
            not number
            and is_fasta(block.text.lstrip(WHITE_SPACE).partition("\n")[0])
            and ">" not in model.symbols
        ):
            whole = (
                line for part in chain([block], blocks) for line in enumerate(part.lines(), part.first_line)
            )
            split, records = splitter(model, True), read_fasta(whole)
            while batch := [(line, name, split(text)) for line, name, text in islice(records, 100)]:
                yield [
                    (Origin(line, {"id": name, "observations": value}), value) for line, name, value in batch
                ]
            return
        lines = enumerate(block.lines(), block.first_line)
        values = ((number, split(line)) for number, line in lines if line.strip(WHITE_SPACE))
        yield [(Origin(number, {"observations": value}), value) for number, value in values]


def _refuse_labelled(model: "HMM", text: str, path: str) -> None:
    """A model with an unknown symbol would take the labels for observations."""
    from likeliest.corpus import split_tokens
    from likeliest.corpus.conllu import looks_like_conllu

    states, tokens = set(map(str, model.states)), split_tokens(text)[:100]
    slashed = sum(
        "/" in token and token.rpartition("/")[2] in states and token not in model.parameters.symbols
        for token in tokens
    )
    if looks_like_conllu(text.split("\n")) or 2 * slashed > len(tokens):
        cure = "give the observations alone, a sequence on each line, or insist with --format lines"
        raise InputError("this text has labels already", cure, path)
