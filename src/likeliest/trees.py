"""Trees of labels over words, and their bracket notation. Nothing here recurses, so depth does no harm."""

import re
from collections.abc import Callable, Iterable, Iterator
from importlib import import_module
from typing import TYPE_CHECKING, Any, TypeVar

from likeliest import limits
from likeliest.errors import InputError, quoted

if TYPE_CHECKING:
    from likeliest.explain.explanation import Explanation

Value = TypeVar("Value")


# A bracket that opens, with any label, and its word if it then closes; or a lone word or closing bracket.
_TOKEN = re.compile(r"(\()\s*([^()\s]*)(?:\s+([^()\s]+)\s*\))?|(\)|[^()\s]+)", re.ASCII)
_BRACKET_WORDS = ("-LRB-", "-RRB-")


class Tree:
    """A label over trees and words. `str` gives one line of brackets.

    >>> tree = Tree.from_string("(S (NP time) (VP flies))")
    >>> tree.label, tree.words, str(tree.children[0])
    ('S', ['time', 'flies'], '(NP time)')
    """

    __slots__ = ("_children", "_label")

    def __init__(self, label: str, children: Iterable["Tree | str"] = ()) -> None:
        if isinstance(children, str):
            raise InputError("expected a list of children, but got a string", "put a word in a list")
        self._label, self._children = label, tuple(children)

    @property
    def label(self) -> str:
        """The label, which is empty for an unlabelled root."""
        return self._label

    @property
    def children(self) -> tuple["Tree | str", ...]:
        """The subtrees and words, from left to right."""
        return self._children

    @property
    def is_tag(self) -> bool:
        """Whether this node is over one word and nothing else."""
        return len(self._children) == 1 and isinstance(self._children[0], str)

    @property
    def words(self) -> list[str]:
        """The words, from left to right."""
        words, waiting = [], list(self._children)
        while waiting:
            if isinstance(part := waiting.pop(), Tree):
                waiting += part._children
            else:
                words.append(part)
        return words[::-1]

    def walk(self) -> Iterator["Tree | str | None"]:
        """Yield each node where its bracket opens, each word, and None where a bracket closes."""
        waiting: list[Tree | str | None] = [self]
        while waiting:
            yield (part := waiting.pop())
            if isinstance(part, Tree):
                waiting.append(None)
                waiting += part._children[::-1]

    def fold(self, node: Callable[["Tree", list[Any]], Value]) -> Value:
        """Call `node(subtree, values of its children)` bottom-up, left to right. A word's value is itself."""
        above: list[Any] = []
        tree, rest, values = self, iter(self._children), list[Any]()
        while True:
            for child in rest:
                if not isinstance(child, Tree):
                    values.append(child)
                elif len(below := child._children) == 1 and not isinstance(below[0], Tree):
                    values.append(node(child, [below[0]]))  # Half of all nodes, and much quicker so.
                else:
                    above.append((tree, rest, values))
                    tree, rest, values = child, iter(below), []
                    break
            else:
                value = node(tree, values)
                if not above:
                    return value
                tree, rest, values = above.pop()
                values.append(value)

    @staticmethod
    def from_string(text: str) -> "Tree":
        """Read one tree in brackets."""
        trees = [tree for _, tree in parse_trees(enumerate(text.split("\n"), 1))]
        if len(trees) != 1:
            raise InputError(f"expected one tree, but got {len(trees)}", "write it as (S (NP we) (VP ran))")
        return trees[0]

    @staticmethod
    def from_nltk(tree: Any) -> "Tree":
        """Convert an NLTK tree. Any list of subtrees and words that has a `label()` will do."""
        nodes = [tree]
        for node in nodes:
            nodes += [child for child in node if isinstance(child, list)]
        built: dict[int, Tree] = {}
        for node in reversed(nodes):
            children = [built[id(child)] if isinstance(child, list) else _leaf(child) for child in node]
            built[id(node)] = Tree(str(node.label()), children)
        return built[id(tree)]

    def to_nltk(self) -> Any:
        """Convert to an `nltk.Tree`. Only this method needs NLTK."""
        kind = import_module("nltk").Tree
        return self.fold(lambda node, children: kind(node.label, children))

    def draw(self, **options: Any) -> "Explanation":
        """Make a picture to print, or to save as SVG, HTML, LaTeX or DOT."""
        from likeliest.explain.trees import draw

        return draw(self, **options)

    def _repr_svg_(self) -> str | None:
        from likeliest.explain.trees import svg

        return svg(self)

    def __str__(self) -> str:
        parts, waiting = [], list[Any]([self])
        while waiting:
            if isinstance(part := waiting.pop(), Tree):
                parts.append(" (" + escaped(part._label))
                waiting += (None, *part._children[::-1])
            else:
                parts.append(")" if part is None else " " + escaped(part))
        return "".join(parts)[1:]

    def __repr__(self) -> str:
        return f"Tree.from_string({str(self)!r})"

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Tree) and flat(self) == flat(other))

    def __hash__(self) -> int:
        return hash(flat(self))

    def __reduce__(self) -> tuple[Any, ...]:
        return from_flat, (flat(self),)


def _leaf(leaf: object) -> Tree | str:
    """NLTK's chunkers give (word, tag) as a leaf."""
    return Tree(str(leaf[1]), [str(leaf[0])]) if isinstance(leaf, tuple) and len(leaf) == 2 else str(leaf)


def flat(tree: Tree) -> tuple[Any, ...]:
    """Like `walk`, with `(label,)` for each node. `from_flat` undoes it."""
    parts, waiting = list[Any](), list[Any]([tree])
    while waiting:
        if isinstance(part := waiting.pop(), Tree):
            parts.append((part._label,))
            waiting += (None, *part._children[::-1])
        else:
            parts.append(part)
    return tuple(parts)


def from_flat(parts: Iterable[Any]) -> Tree:
    levels: list[list[Any]] = [[]]
    for part in parts:
        if isinstance(part, tuple | list):
            levels.append(list(part))
        elif part is None:
            label, *children = levels.pop()
            levels[-1].append(Tree(label, children))
        else:
            levels[-1].append(part)
    return levels[0][0]  # type: ignore[no-any-return]


def as_tree(tree: object) -> Tree:
    """A tree of ours, of NLTK's, or in brackets."""
    if isinstance(tree, Tree):
        return tree
    if isinstance(tree, str):
        return Tree.from_string(tree)
    if isinstance(tree, list) and hasattr(tree, "label"):
        return Tree.from_nltk(tree)
    raise InputError(f"{quoted(tree)} is not a tree", "give a Tree, an NLTK tree or a string of brackets")


def escaped(text: str) -> str:
    """Round brackets as the Penn Treebank spells them."""
    return text.replace("(", "-LRB-").replace(")", "-RRB-")


def _unescaped(token: str) -> str:
    """A bracket that is a token of its own keeps the treebank's spelling."""
    if "RB-" not in token or token in _BRACKET_WORDS:
        return token
    return token.replace("-LRB-", "(").replace("-RRB-", ")")


def parse_trees(lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, Tree]]:
    """The trees of some numbered lines, each with the line on which it starts."""
    above: list[tuple[str, list[Any]]] = []  # Each open node's label, and its earlier siblings.
    children: list[Any] = []
    start, wants_label = 0, False
    for number, line in lines:
        tokens = _TOKEN.findall(line)
        for opens, label, word, other in (
            [tuple(map(_unescaped, row)) for row in tokens] if "RB-" in line else tokens
        ):
            if opens:
                if not above:
                    start = number
                elif wants_label and len(above) > 1:
                    raise _unclosed(start, f" (or a bracket on line {number} has no label)")
                elif len(above) >= limits.TREE_DEPTH:
                    raise InputError(f"a tree is deeper than the limit of {limits.TREE_DEPTH:,}", line=start)
                if word:
                    children.append(Tree(label, (word,)))
                else:
                    above.append((label, children))
                    children = []
            elif not above:
                raise InputError(f"{quoted(other)} is outside any tree", "check the brackets", line=number)
            elif other == ")":
                label, siblings = above.pop()
                siblings.append(Tree(label, children))
                children = siblings
            elif wants_label:
                above[-1] = other, above[-1][1]
            else:
                children.append(other)
            wants_label = bool(opens) and not label
            if not above:
                yield start, children.pop()
    if above:
        raise _unclosed(start)


def _unclosed(line: int, aside: str = "") -> InputError:
    return InputError(f"the tree that starts here is not closed{aside}", "check its brackets", line=line)
