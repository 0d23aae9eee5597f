"""Reads a file of observations: a table, a sequence on each line, or a labelled corpus."""

import re
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np

from likeliest._arrays import offsets_from
from likeliest._files import plain_suffix
from likeliest._kinds import kind_of
from likeliest.corpus import FORMATS, Labelled, read_blocks, split_tokens
from likeliest.corpus.columns import is_index
from likeliest.corpus.labelled import labelled_in
from likeliest.corpus.lines import DATA_MARK, is_fasta, is_slashed, read_fasta
from likeliest.corpus.numbers import MISSING, is_number, numbers_in
from likeliest.corpus.sheet_layout import first_lines
from likeliest.errors import InputError, quoted
from likeliest.hmm.frames import Choice, Gathered, gather, known_labels
from likeliest.hmm.observations import joined

_SAMPLE_LINES = 200
_SAMPLE_TOKENS = 2000


class Reading(NamedTuple):
    """How to read files. `format` is "table", "lines" or that of a labelled corpus."""

    format: str | None = None
    characters: bool = False
    decimal: str | None = None
    encoding: str = "utf-8"
    blank_lines: str | None = None

    def check(self) -> None:
        known = {
            "format": ("table", "lines", *FORMATS),
            "decimal": (".", ","),
            "blank_lines": ("missing", "skip"),
        }
        for option, choices in known.items():
            if (value := getattr(self, option)) not in (None, *choices):
                cure = f"choose from {', '.join(map(quoted, choices))}"
                raise InputError(f"there is no {option} {quoted(value)}", cure)


def read_file(
    path: str, choice: Choice, reading: Reading, labelled: bool = False
) -> tuple[Gathered, list[int]]:
    """One file's sequences, and the line on which each starts.

    If `labelled`, a labelled corpus keeps its labels.
    """
    text = "".join(block.text for block in read_blocks(path, reading.encoding))
    try:
        return _read(path, text, choice, reading, labelled)
    except InputError as error:
        raise error.at(path) from None


def refuse_other_kinds(text: str, path: str) -> None:
    if kind := kind_of(text[:8192].encode()):
        cure = "give a CSV file, or a sequence on each line"
        raise InputError(f"this is {kind}, not observations", cure, path)


def _read(
    path: str, text: str, choice: Choice, reading: Reading, labelled: bool
) -> tuple[Gathered, list[int]]:
    sample = first_lines(text, _SAMPLE_LINES)
    refuse_other_kinds(text, path)
    if not reading.format and sample and is_fasta(sample[0]):
        starts, names, residues = zip(*read_fasta(enumerate(text.split("\n"), 1)), strict=True)
        return _from_tokens(list(residues), False, True)._replace(names=names), list(starts)
    if reading.format == "table" or (not reading.format and _is_table(path, sample, choice)):
        from likeliest.corpus.sheet import Sheet

        sheet = Sheet(text, path, reading.decimal, reading.blank_lines)
        if not len(sheet.lines):
            raise InputError("there are no rows under the header", "give at least one observation")
        found = gather(sheet, choice)
        return found, sheet.lines[found.order][offsets_from(found.lengths)[:-1]].tolist()
    lines = text.split("\n")[:-1]
    if corpus := _labelled(lines, path, reading, labelled):
        labels = known_labels(chain.from_iterable(one.labels for one in corpus))
        found = _from_tokens([one.observations for one in corpus], choice.numeric, corpus[0].characters)
        return found._replace(labels=labels if labelled else None), [one.line or 0 for one in corpus]
    rows = {number: tokens for number, line in enumerate(lines, 1) if (tokens := split_tokens(line))}
    unbroken = all(len(tokens) == 1 for tokens in rows.values()) and not choice.numeric
    if reading.characters or (unbroken and max(map(len, sample), default=0) > 20):
        texts = ["".join(row).removeprefix(DATA_MARK) for row in rows.values()]
        return _from_tokens(texts, False, True), list(rows)
    if unbroken and len(rows) > 1 and not reading.format:
        raise InputError(
            "each line holds one token", "give --characters, or --format table if each is one step"
        )
    return _from_tokens(list(rows.values()), choice.numeric, False), list(rows)


def _is_table(path: str, sample: list[str], choice: Choice) -> bool:
    names = [str(name) for name in choice.columns or []]
    heads = ({cell.strip('" ') for cell in re.split(r"[,;|\t]", line) + line.split()} for line in sample[:10])
    if plain_suffix(path) in (".csv", ".tsv") or (names and any(head.issuperset(names) for head in heads)):
        return True
    body = sample[len(sample) // 2 :]
    if 2 * sum(bool(re.search(r"[^ ][,;][^ ]|[0-9][,;]", line)) for line in body) > len(body):
        return len({len(re.findall("[,;]", line)) for line in body}) == 1
    tabs = {line.count("\t") for line in sample}
    if len(tabs) == 1 and min(tabs) > 1 and is_index([line.partition("\t")[0] for line in sample[1:]]):
        return True
    rows = [split_tokens(line) for line in body]
    if len({len(row) for row in rows}) != 1 or not all(
        _is_reading(cell) for cell in islice(chain(*rows), _SAMPLE_TOKENS)
    ):
        return False
    width, has_header = len(rows[0]), not any(map(_is_reading, split_tokens(sample[0])))
    if has_header or choice.features:
        return has_header or width == choice.features
    return len(sample) > width and (width == 1 or not all(cell.isdecimal() for cell in chain(*rows)))


def _is_reading(cell: str) -> bool:
    """A number, or the mark of a missing one. A long run of digits is rolls of a die."""
    return (is_number(cell) and not (cell.isdecimal() and len(cell) > 15)) or cell.lower().strip(
        '"'
    ) in MISSING


def _labelled(lines: list[str], path: str, reading: Reading, wanted: bool) -> list[Labelled]:
    """The file as a labelled corpus, if it is one: that is, it reads as one, and its labels look the part."""
    if reading.format == "lines":
        return []
    try:
        corpus = list(labelled_in(path, enumerate(lines, 1), reading.format, None, reading.characters))
    except InputError as error:
        if reading.format or wanted or (error.line or 0) > 2 * _SAMPLE_LINES:
            raise
        return []
    words = set(chain.from_iterable(one.observations for one in corpus[:_SAMPLE_LINES]))
    labels = list(chain.from_iterable(one.labels for one in corpus[:_SAMPLE_LINES]))
    if (
        reading.format
        or wanted
        or not corpus
        or corpus[0].column
        or is_slashed(split_tokens(lines[(corpus[0].line or 1) - 1])[0])
    ):
        return corpus
    lettered = sum(any(map(str.isalpha, label)) and label not in words for label in labels)
    if 2 * lettered <= len(labels) or len(set(labels)) > len(words):
        return []
    if corpus[0].characters or (
        2 * sum(label[0].isupper() for label in labels) > len(labels) and not "".join(words).isupper()
    ):
        return corpus
    cause = "this could be a sequence on each line, or observations with their labels"
    raise InputError(cause, "give --format lines, columns or paired")


def _from_tokens(rows: list[Any], numeric: bool | None, characters: bool) -> Gathered:
    tokens, lengths = joined(rows), np.array(list(map(len, rows)), np.int64)
    if numeric is None and not characters:
        distinct = list(dict.fromkeys(tokens))
        numeric = all(map(_is_reading, distinct[:_SAMPLE_TOKENS])) and not all(map(str.isdecimal, distinct))
    if not numeric:
        return Gathered(tokens, lengths, characters=characters)
    return Gathered(numbers_in(tokens), lengths)
