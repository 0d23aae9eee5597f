"""An explanation as sections of sentences, tables, arithmetic and pictures, before it has a format."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeAlias

from likeliest.explain.drawing.figure import Figure, Item, Line, Link, Node
from likeliest.explain.drawing.lettering import Answer

BLANK = "________"


class Table(NamedTuple):
    """The first `names` columns are aligned left, and the rest right. With no headings, a list of facts."""

    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    names: int = 1


class Working(NamedTuple):
    """Lines of arithmetic. A page folds them away if the cells of a picture show the same when clicked."""

    lines: Sequence[str]
    folded: bool = False
    question: str = ""  # What a blank handout asks in their place.


class Picture(NamedTuple):
    """One figure, or the bands of a long one; and what stands in for it in a terminal."""

    figures: Callable[[], Sequence[Figure]]
    text: Sequence["Block"] = ()
    is_answer: bool = False  # Its very shape is, so a blank handout leaves it out.


Block: TypeAlias = str | Table | Working | Picture


class Section(NamedTuple):
    """A `given` section states the problem, so a blank handout opens with it, and keeps it whole."""

    name: str
    title: str
    blocks: Callable[[], Sequence[Block]]
    given: bool = False


class Document(NamedTuple):
    title: str
    sections: Sequence[Section]

    def pictures(self) -> Iterator[Sequence[Figure]]:
        blocks = (block for section in self.sections for block in section.blocks())
        return (block.figures() for block in blocks if isinstance(block, Picture))


def blanked(document: Document) -> Document:
    """Without its answers, and without the highlights and arithmetic that would give them away."""

    def blank(section: Section) -> Section:
        return section if section.given else section._replace(blocks=lambda: _blocks(section.blocks()))

    sections = sorted(document.sections, key=lambda section: not section.given)
    return document._replace(sections=list(map(blank, sections)))


def _blocks(blocks: Sequence[Block]) -> list[Block]:
    return [_block(block) for block in blocks if not _is_answer(block)]


def _is_answer(block: Block) -> bool:
    if isinstance(block, Working):
        return not block.question
    return block.is_answer if isinstance(block, Picture) else isinstance(block, Answer)


def _block(block: Block) -> Block:
    if isinstance(block, Working):
        return Table((), [[block.question, BLANK]], 2)
    if isinstance(block, Table):
        rows = [[BLANK if isinstance(cell, Answer) else cell for cell in row] for row in block.rows]
        return block._replace(rows=rows)
    if isinstance(block, Picture):
        return Picture(lambda: list(map(_figure, block.figures())), _blocks(block.text))
    return block


def _figure(figure: Figure) -> Figure:
    key = [(role, meaning) for role, meaning in figure.key if not role and not isinstance(meaning, Answer)]
    return replace(figure, items=list(map(_item, figure.items)), key=key)


def _item(item: Item) -> Item:
    if isinstance(item, Link):
        label = None if item.label and isinstance(item.label.text, Answer) else item.label
        return item._replace(
            role="faint" if item.step is not None else "plain",
            step=None,
            label=label,
            arrow=item.arrow and item.step is None,
        )
    if isinstance(item, Node):
        lines = [line for line in item.lines if not isinstance(line.text, Answer)]
        lines += [Line("", "title")] * (len(lines) < len(item.lines))
        role = item.role if item.role in ("bare", "dot") else "plain"
        return item._replace(lines=lines, role=role, step=None, note=())
    return item
