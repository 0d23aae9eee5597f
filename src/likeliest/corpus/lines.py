"""Formats with a whole sequence on a line: `word/TAG` tokens, and pairs of lines."""

from collections.abc import Iterable, Iterator
from itertools import chain, zip_longest

from likeliest.corpus.sequence import Labelled, NumberedLine
from likeliest.corpus.text import WHITE_SPACE, split_tokens
from likeliest.errors import InputError, quoted

DATA_MARK = "#"


def read_slashed(lines: Iterable[NumberedLine], path: str) -> Iterator[Labelled]:
    """`word/TAG` tokens. The tag follows the last slash, so `1-1/2/cd` is the word `1-1/2`."""
    for number, line in lines:
        if tokens := split_tokens(line):
            words, _, tags = zip(*[token.rpartition("/") for token in tokens], strict=True)
            if not (all(words) and all(tags)):
                bad = next(token for token in tokens if not is_slashed(token))
                raise InputError(f"{quoted(bad)} is not word/TAG", "give every word a tag", path, number)
            yield Labelled(list(words), list(tags), path, number)


def is_slashed(token: str) -> bool:
    return 0 < token.rfind("/") < len(token) - 1


def slashed_tags(tokens: Iterable[str]) -> list[str]:
    """The tags of those tokens that have the form word/TAG."""
    return [token.rpartition("/")[2] for token in tokens if is_slashed(token)]


def read_paired(lines: Iterable[NumberedLine], path: str, characters: bool) -> Iterator[Labelled]:
    """A line of observations, then a line of their labels. Protein files mark the first with `#`."""
    split = split_characters if characters else split_tokens
    filled = (numbered for numbered in lines if numbered[1].strip(WHITE_SPACE))
    for (number, first), (_, second) in zip_longest(filled, filled, fillvalue=(0, "")):
        observations, labels = split(first), split(second)
        if characters and observations[0] == DATA_MARK and not _labels_the_mark(first, second):
            observations = observations[1:]
        if len(observations) != len(labels):
            cause = f"{len(observations)} observations are followed by {len(labels)} labels"
            cure = "put a line with a label for each observation below it"
            raise InputError(cause, cure, path, number)
        yield Labelled(observations, labels, path, number, characters)


def _labels_the_mark(observations: str, labels: str) -> bool:
    """`#` is an observation where the lines are equally long, unless a protein (all capitals) follows."""
    residues = observations.strip(WHITE_SPACE)[1:]
    is_protein = residues.isalpha() and residues.isupper()
    return not is_protein and len(split_characters(observations)) == len(split_characters(labels))


def is_fasta(first_line: str) -> bool:
    return first_line.startswith(">") and first_line[1:].strip(WHITE_SPACE + ">") != ""


def read_fasta(lines: Iterable[NumberedLine]) -> Iterator[tuple[int, str, str]]:
    """The line, name and residues of each record."""
    start, name, parts = 0, "", [""]
    for number, line in chain(lines, [(0, ">")]):
        if not line.startswith(">"):
            parts.append(line)
            continue
        if start:
            yield start, name, split_characters("".join(parts))
        start, name, parts = number, (split_tokens(line[1:]) or [""])[0], []


def split_characters(line: str) -> str:
    """The characters that are not white space."""
    return "".join(split_tokens(line))
