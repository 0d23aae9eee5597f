"""Treebanks in bracket notation, as they are distributed."""

import os
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain, dropwhile
from typing import Any, TypeAlias

from likeliest._files import PathLike, files_in
from likeliest._kinds import kind_of
from likeliest.corpus.text import WHITE_SPACE, Block, read_blocks
from likeliest.errors import InputError
from likeliest.trees import Tree, as_tree, parse_trees

Treebank: TypeAlias = PathLike | Iterable[Any]

EMPTY_ELEMENT = "-NONE-"

_FUNCTION_TAGS = re.compile(r"(?<=.)[-=].*")
_PREAMBLE = ("*x*", "#", "%", ";")


def trees_in(text: Iterable[Block], path: PathLike) -> Iterator[tuple[int, Tree]]:
    """Each tree of one file, with the line on which it starts. Comments above the first are passed over."""
    blocks = iter(text)
    if (first := next(blocks, None)) is None:
        return
    if kind := kind_of(first.text[:8192].encode()):
        raise InputError(f"this is {kind}, not a treebank", "give trees in brackets", path)
    lines = (line for block in chain([first], blocks) for line in enumerate(block.lines(), block.first_line))
    try:
        yield from parse_trees(dropwhile(lambda line: _is_preamble(line[1]), lines))
    except InputError as error:
        raise error.at(path) from None


def _is_preamble(line: str) -> bool:
    return not line.strip(WHITE_SPACE) or line.startswith(_PREAMBLE)


def as_trees(treebank: Treebank, encoding: str = "utf-8") -> Iterator[Tree]:
    """The trees of a file or folder, or of several, or trees as `as_tree` takes them."""
    single = isinstance(treebank, str | os.PathLike | Tree) or not isinstance(treebank, Iterable)
    for item in [treebank] if single or hasattr(treebank, "label") else treebank:  # type: ignore[union-attr]
        if _is_path(item):
            yield from (
                tree for path in files_in(item) for _, tree in trees_in(read_blocks(path, encoding), path)
            )
        else:
            yield as_tree(item)


def _is_path(item: object) -> bool:
    if isinstance(item, str):
        return not item.lstrip().startswith("(") or os.path.exists(item)  # noqa: PTH110 (Path raises on long names)
    return isinstance(item, os.PathLike)


@lru_cache(10_000)
def category(label: str) -> str:
    """A phrase's label without function tags and indices.

    >>> category("NP-SBJ-1"), category("VP=2"), category("-LRB-")
    ('NP', 'VP', '-LRB-')
    """
    return label if label.startswith("-") else _FUNCTION_TAGS.sub("", label)


def cleaned(tree: Tree) -> Tree | None:
    """Without empty elements, the phrases that they leave empty, and function tags; or else None."""

    return tree.fold(_clean)


def _clean(node: Tree, children: list[Any]) -> Tree | None:
    if (label := node.label) == EMPTY_ELEMENT:
        return None
    if len(children) == 1 and isinstance(children[0], str):
        return node
    kept = [child for child in children if child is not None]
    return Tree(category(label), kept) if kept else None
