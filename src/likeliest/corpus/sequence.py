"""What every reader of labelled text gives."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

from likeliest.corpus.text import WHITE_SPACE

NumberedLine: TypeAlias = tuple[int, str]


class Labelled(NamedTuple):
    """Observations (words), a label (state, tag) for each, and where in which file they start.

    `characters` is true if the file had a character for each observation, as dice and protein files do.
    `column` is the name of the labels' CoNLL-U column, or the number that was asked for among columns.
    """

    observations: Sequence[Any]
    labels: Sequence[Any]
    path: str | None = None
    line: int | None = None
    characters: bool = False
    column: str | int | None = None


def paragraphs(lines: Iterable[NumberedLine]) -> Iterator[list[NumberedLine]]:
    """The runs of lines between blank ones."""
    run: list[NumberedLine] = []
    for numbered in lines:
        if numbered[1].strip(WHITE_SPACE):
            run.append(numbered)
        elif run:
            yield run
            run = []
    if run:
        yield run
