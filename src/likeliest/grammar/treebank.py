"""A treebank as flat arrays of binarised, refined nodes.

A node's symbol has its label, its parent's, and a mark that follows from its first or last child. The rest
of a long phrase is a symbol that remembers earlier siblings. The rules themselves thus enforce every
refinement, so a tree has only one form in symbols.
"""

from array import array
from collections import defaultdict
from collections.abc import Iterable
from itertools import count
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from likeliest._arrays import Integers
from likeliest.corpus.brackets import EMPTY_ELEMENT, category
from likeliest.errors import InputError
from likeliest.grammar.automaton import LEXICAL, UNARY
from likeliest.grammar.rules import check_word
from likeliest.trees import Tree

# A label with its children's numbers and labels. A tag has its word and None, and a bare word has ().
_Waiting: TypeAlias = tuple[str, Any, Any]

_START, _WORD = (None, "start"), (None, "word")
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


def _mark(label: str, first: str, last: str) -> str:
    """Distinctions of Klein and Manning (2003). Labels other than the Penn Treebank's get none."""
    if label == "VP":
        return "finite" if first in _FINITE else first if first[:2] in ("VB", "TO") else ""
    if label == "NP" and last == "POS":
        return "possessive"
    return "no subject" if label == "S" and first == "VP" else ""


class _Builder:
    """Cleans each tree as it goes. `rows` is flat, with the four columns of `Nodes` for each."""

    def __init__(self, trees: list[Tree], markov: Markov, splits_tags: bool) -> None:
        self.markov, self.splits_tags = markov, splits_tags
        self.symbols: dict[tuple[Any, ...], int] = defaultdict(count(1).__next__, {_START: 0})
        self.words: dict[str, int] = defaultdict(count().__next__)
        self.rows, self.tree = array("q"), 0
        for tree in trees:
            if root := tree.fold(self.gather):
                self.add(_START, self.finish(root, None), UNARY)
                self.tree += 1

    def add(self, key: tuple[Any, ...], left: int, right: int) -> int:
        self.rows.extend((self.symbols[key], left, right, self.tree))
        return len(self.rows) // 4 - 1

    def gather(self, node: Tree, children: list[Any]) -> _Waiting | None:
        """A node's own symbol waits for its parent's label."""
        if (label := node.label) == EMPTY_ELEMENT:
            return None
        if len(children) == 1 and isinstance(children[0], str):
            return label, children[0], None
        label = category(label)
        kept = [
            child if isinstance(child, tuple) else ("", child, ()) for child in children if child is not None
        ]
        return (
            (label, [self.finish(part, label) for part in kept], [part[0] for part in kept]) if kept else None
        )

    def finish(self, part: _Waiting, parent: str | None) -> int:
        label, below, labels = part
        if not labels:
            tag = _WORD if labels is not None else (label, parent if self.splits_tags else None)
            return self.add(tag, self.words[below], LEXICAL)
        mark, rest = _mark(label, labels[0], labels[-1]), below[-1] if len(below) > 1 else UNARY
        for i in range(len(below) - 2, 0, -1):
            siblings = tuple(labels[max(0, i - self.markov.siblings) : i])
            rest = self.add((None, label, mark, siblings), below[i], rest)
        return self.add((label, parent if self.markov.parents else None, mark), below[0], rest)

    @property
    def nodes(self) -> Nodes:
        return Nodes(*np.array(self.rows).reshape(-1, 4).T.copy())


def binarise(trees: Iterable[Tree], markov: Markov) -> Binarised:
    builder = _Builder(trees := list(trees), markov, splits_tags=markov.parents)
    if not builder.rows:
        raise InputError("there are no trees to learn from", "give trees such as (S (NP we) (VP ran))")
    if len(np.unique((nodes := builder.nodes).symbol[nodes.right == LEXICAL])) > _MOST_SPLIT_TAGS:
        nodes = (builder := _Builder(trees, markov, splits_tags=False)).nodes
    labels = [key[0] for key in builder.symbols]
    for token in [*builder.words, *filter(None, set(labels))]:
        check_word(token)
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
