"""A treebank as tagged text: each word is labelled by the node above it."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from likeliest.corpus.brackets import EMPTY_ELEMENT, trees_in
from likeliest.corpus.sequence import Labelled
from likeliest.corpus.text import Block
from likeliest.errors import InputError, quoted
from likeliest.trees import Tree

# Two brackets open before any closes. A bracket that is a word has its tag between them: `(/( a/D`.
_OPENING = re.compile(
    r"(?:(?:\*x\*|[#%;]).*\n|\s)*\(\s*(?:[^\s()/]+\s*)?\([^\s()]+\s+(?:\([^\s()]+\s+)*[^\s()]+\s*\)"
)


def looks_like_brackets(lines: list[str]) -> bool:
    return bool(_OPENING.match("\n".join(line[:1000] for line in lines)))


def read_brackets(blocks: Iterable[Block], path: str) -> Iterator[Labelled]:
    for line, tree in trees_in(blocks, path):
        yield tagged_words(tree, path, line)


def tagged_words(tree: Tree, path: str | None = None, line: int | None = None) -> Labelled:
    """Without the empty elements."""
    words, tags = [], []
    for above, part in pairwise(tree.walk()):
        if not isinstance(part, str):
            continue
        if not (isinstance(above, Tree) and above.is_tag):
            raise InputError(
                f"{quoted(part)} has no tag of its own", "write each word as (TAG word)", path, line
            )
        if above.label != EMPTY_ELEMENT:
            words.append(part)
            tags.append(above.label)
    return Labelled(words, tags, path, line)
