"""A treebank as flat arrays of binarised, refined nodes.

A node's symbol has its label, its parent's, and a mark that follows from its first or last child. The rest
of a long phrase is a symbol that remembers earlier siblings. The rules themselves thus enforce every
refinement, so a tree has only one form in symbols.
"""

from collections import defaultdict
from collections.abc import Iterable
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from likeliest._arrays import Integers
from likeliest.corpus.brackets import cleaned
from likeliest.errors import InputError
from likeliest.grammar.automaton import LEXICAL, UNARY
from likeliest.trees import Tree

_START = (None, "start")
_FINITE = {"VBD", "VBP", "VBZ", "MD"}
# With more tags than this, each would be too rare to learn its words, so tags do not get their parents.
_MOST_SPLIT_TAGS = 600


class Markov(NamedTuple):
    """Whether a node knows its parent's label, and how many earlier siblings the rest of a phrase knows."""

    parents: bool = True
    siblings: int = 1


class Nodes(NamedTuple):
    """Children come before parents. `right` may be `UNARY`, or `LEXICAL` when `left` numbers a word."""

    symbol: Integers
    left: Integers
    right: Integers
    tree: Integers


class Binarised(NamedTuple):
    """Symbol 0 is the start symbol."""

    nodes: Nodes
    labels: tuple[str | None, ...]
    words: list[str]


def _mark(phrase: Tree) -> str:
    """Distinctions of Klein and Manning (2003). Labels other than the Penn Treebank's get none."""
    first, last = (getattr(phrase.children[i], "label", "") for i in (0, -1))
    if phrase.label == "VP":
        return "finite" if first in _FINITE else first if first[:2] in ("VB", "TO") else ""
    if phrase.label == "NP" and last == "POS":
        return "possessive"
    return "no subject" if phrase.label == "S" and first == "VP" else ""


class _Builder:
    def __init__(self, trees: list[Tree], markov: Markov, splits_tags: bool) -> None:
        self.markov, self.splits_tags = markov, splits_tags
        self.symbols: dict[tuple[Any, ...], int] = defaultdict(count(1).__next__, {_START: 0})
        self.words: dict[str, int] = defaultdict(count().__next__)
        self.rows: list[tuple[int, int, int, int]] = []
        for number, tree in enumerate(trees):
            self.tree = number
            self.add(_START, self.finish(tree.fold(self.gather), None), UNARY)

    def add(self, key: tuple[Any, ...], left: int, right: int) -> int:
        self.rows.append((self.symbols[key], left, right, self.tree))
        return len(self.rows) - 1

    def gather(self, node: Tree, children: list[Any]) -> tuple[Tree, list[int]]:
        """A node's own symbol waits for its parent's label."""
        return node, [] if node.is_tag else [self.finish(child, node.label) for child in children]

    def finish(self, part: Any, parent: str | None) -> int:
        if isinstance(part, str):
            return self.add((None, "word"), self.words[part], LEXICAL)
        node, children = part
        if node.is_tag:
            tag = node.label, parent if self.splits_tags else None
            return self.add(tag, self.words[node.children[0]], LEXICAL)
        key = node.label, parent if self.markov.parents else None, _mark(node)
        rest = children[-1] if len(children) > 1 else UNARY
        labels = [getattr(child, "label", "") for child in node.children]
        for i in range(len(children) - 2, 0, -1):
            siblings = tuple(labels[max(0, i - self.markov.siblings) : i])
            rest = self.add((None, node.label, key[2], siblings), children[i], rest)
        return self.add(key, children[0], rest)


def binarise(trees: Iterable[Tree], markov: Markov) -> Binarised:
    if not (clean := list(filter(None, map(cleaned, trees)))):
        raise InputError("there are no trees to learn from", "give trees such as (S (NP we) (VP ran))")
    builder = _Builder(clean, markov, splits_tags=markov.parents)
    if len({row[0] for row in builder.rows if row[2] == LEXICAL}) > _MOST_SPLIT_TAGS:
        builder = _Builder(clean, markov, splits_tags=False)
    nodes, labels = Nodes(*np.array(builder.rows).T.copy()), [key[0] for key in builder.symbols]
    return _with_root_as_start(Binarised(nodes, tuple(labels), list(builder.words)))


def _with_root_as_start(treebank: Binarised) -> Binarised:
    """If one symbol is the root of every tree, and is nothing else, it needs no start symbol above it."""
    symbol, left, right, tree = treebank.nodes
    kept, roots = symbol != 0, symbol[left[symbol == 0]]
    root = int(roots[0])
    if (roots != root).any() or (symbol == root).sum() != len(roots):
        return treebank
    number, labels = np.cumsum(kept) - 1, treebank.labels
    left = np.where(right == LEXICAL, left, number[np.where(right == LEXICAL, 0, left)])
    right = np.where(right < 0, right, number[np.maximum(right, 0)])
    symbol = np.where(symbol == root, 0, symbol - (symbol > root))
    nodes = Nodes(*(column[kept] for column in (symbol, left, right, tree)))
    return Binarised(nodes, (labels[root], *labels[1:root], *labels[root + 1 :]), treebank.words)
