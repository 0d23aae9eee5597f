"""What every reader of labelled text gives."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple, TypeAlias

from likeliest.corpus.text import WHITE_SPACE, Block

NumberedLine: TypeAlias = tuple[int, str]

_BLANK_LINES = re.compile(r"\n((?:[ \t\f\v]*\n)+)")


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
    runs = groupby(lines, lambda numbered: bool(numbered[1].strip(WHITE_SPACE)))
    return (list(run) for filled, run in runs if filled)


def whole_paragraphs(blocks: Iterable[Block]) -> Iterator[list[Block]]:
    """The same runs as text: for each block, those that it finishes, and then the last."""
    waiting: list[str] = []
    line = 0
    for block in blocks:
        line, finished = line or block.first_line, []
        # With the line feed before it, a blank line that opens the block is seen too.
        pieces = _BLANK_LINES.split("\n" + block.text)
        pieces[0] = pieces[0][1:]
        for piece, gap in zip(pieces[:-1:2], pieces[1::2], strict=True):
            text, waiting = "".join([*waiting, piece, "\n" if piece else ""]), []
            if text:
                finished.append(Block(text, line))
            line += text.count("\n") + gap.count("\n")
        waiting.append(pieces[-1])
        yield finished
    if text := "".join(waiting):
        yield [Block(text, line)]
