"""What is shown of a tree, and of a derivation as its elementary trees."""

from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from likeliest.errors import InputError
from likeliest.explain.drawing.document import Document, Picture, Section, Working
from likeliest.explain.drawing.figure import Figure, Item, Line, Node, bands, size_of
from likeliest.explain.drawing.lettering import name_of
from likeliest.explain.explanation import Explanation
from likeliest.explain.notation import Notation, words_of
from likeliest.explain.pictures.tree import shape_of, tree_items
from likeliest.limits import DRAWN_NODES
from likeliest.trees import Tree

_GAP = 36


class Drawn(NamedTuple):
    tree: Tree

    def to_dict(self) -> dict[str, Any]:
        return {"tree": str(self.tree), "words": self.tree.words}


def draw(tree: Tree, **options: Any) -> Explanation:
    if (size := _size(tree)) > DRAWN_NODES:
        raise InputError(
            f"the tree has {size:,} nodes, and at most {DRAWN_NODES:,} are drawn", "draw a subtree"
        )
    return Explanation(Drawn(tree), _document, **options)


def svg(tree: Tree) -> str | None:
    """For a notebook, which prints a tree that has no picture."""
    return draw(tree).render("svg") if _size(tree) <= DRAWN_NODES else None


def _size(tree: Tree) -> int:
    return sum(part is not None for part in tree.walk())


def _document(work: Drawn, _: Notation) -> Document:
    picture = Picture(
        lambda: [Figure("Tree", tree_items(shape_of(work.tree, "best")), "TB")],
        [Working(list(outline(work.tree)))],
    )
    return Document(words_of(work.tree.words, 20), [Section("tree", "Tree", lambda: [picture])])


def outline(tree: Tree) -> Iterator[str]:
    waiting: list[tuple[Tree | str, str, str]] = [(tree, "", "")]
    while waiting:
        node, branch, indent = waiting.pop()
        if isinstance(node, str) or node.is_tag:
            yield branch + (
                name_of(node) if isinstance(node, str) else f"{name_of(node.label)}  {words_of(node.words)}"
            )
            continue
        yield branch + name_of(node.label)
        for n, child in enumerate(reversed(node.children)):
            waiting.append((child, indent + ("├─ " if n else "└─ "), indent + ("│  " if n else "   ")))


def row_of_trees(title: str, trees: Sequence[tuple[Tree, str, str]], caption: str = "") -> Iterator[Figure]:
    """Side by side, each in its role and under its heading."""
    shapes, headings = (
        [shape_of(tree, role) for tree, role, _ in trees],
        [[Line(text, "small")] for _, _, text in trees],
    )
    widths = [
        max(shape.extent, size_of(lines)[0]) + _GAP for shape, lines in zip(shapes, headings, strict=True)
    ]
    for band in bands(widths, shared=0):
        items: list[Item] = []
        for n, left in zip(band, accumulate((widths[n] for n in band), initial=0.0), strict=False):
            left += (widths[n] - shapes[n].extent) / 2
            items += tree_items(shapes[n], left, n)
            items.append(
                Node(
                    (n, "number"),
                    left - shapes[n].left,
                    -27,
                    size_of(headings[n])[0],
                    22,
                    headings[n],
                    "bare",
                )
            )
        yield Figure(title, items, key=[("", caption)] if caption and band.stop == len(trees) else ())
