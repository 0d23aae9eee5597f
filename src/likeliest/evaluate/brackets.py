"""Labelled bracket scores, as EVALB (Sekine and Collins) gives them with Collins's parameters."""

import math
import operator
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from likeliest._files import PathLike, files_in
from likeliest.corpus.brackets import EMPTY_ELEMENT, Treebank, as_trees, category, trees_in
from likeliest.corpus.text import read_blocks
from likeliest.errors import InputError, LikeliestError, checked_count
from likeliest.trees import Tree, as_tree, escaped
from likeliest.vocabulary import as_sequence

VALID, MISMATCHED, MISSING = range(3)

_PUNCTUATION = {",", ":", ".", "``", "''"}
_SAME_LABEL = {"PRT": "ADVP"}
_ROOTS = ("", "TOP", "ROOT")
_Bracket = tuple[str, int, int]


class Comparison(NamedTuple):
    """One sentence, in the columns of EVALB's table. `length` counts punctuation, and `words` does not."""

    length: int
    status: int
    matched: int = 0
    gold: int = 0
    parsed: int = 0
    crossing: int = 0
    words: int = 0
    correct_tags: int = 0


class BracketScores(NamedTuple):
    """Scores are shares from 0 to 1. As in EVALB, all but the last leave out the `failed` sentences."""

    sentences: int
    failed: int
    mismatched: int
    """Those of the failed whose words, once punctuation is gone, are not the gold tree's."""
    precision: float
    recall: float
    f1: float
    exact_match: float
    average_crossing: float
    no_crossing: float
    two_or_less_crossing: float
    tagging_accuracy: float
    f1_with_failures: float
    """With the gold brackets of the failed sentences counted as missed."""


class _Parts(NamedTuple):
    length: int
    words: str
    tags: list[str | None]
    brackets: Counter[_Bracket]


def _parts(tree: Tree | None, count_root: bool) -> _Parts:
    """In one pass, without empty elements and function tags."""
    words, tags, brackets, length = list[Any](), list[str | None](), list[Any](), 0
    waiting: list[Any] = [tree] if tree else []
    while waiting:
        if isinstance(part := waiting.pop(), tuple):
            label, start = part
            is_wrapper = label == "TOP" or (not count_root and label in _ROOTS and start == 0)
            if start < len(words) and not is_wrapper:
                brackets.append((_SAME_LABEL.get(label, label), start, len(words)))
            continue
        label, children = (part.label, part.children) if isinstance(part, Tree) else (None, (part,))
        if label == EMPTY_ELEMENT:
            continue
        if len(children) != 1 or isinstance(children[0], Tree):
            waiting += ((category(label), len(words)), *children[::-1])
            continue
        length += 1
        if label not in _PUNCTUATION:
            words.append(children[0])
            tags.append(label)
    return _Parts(length, escaped(" ".join(words)), tags, Counter(brackets))


def _crossing(gold: Iterable[_Bracket], parsed: Iterable[_Bracket], size: int) -> int:
    """A bracket crosses if a gold one opens within it and closes after it, or the other way about."""
    last_end, first_start = list(range(size + 1)), list(range(size + 1))
    for _, start, end in gold:
        last_end[start], first_start[end] = max(last_end[start], end), min(first_start[end], start)
    return sum(
        end - start > 1
        and (max(last_end[start + 1 : end]) > end or min(first_start[start + 1 : end]) < start)
        for _, start, end in parsed
    )


def compare(gold: Tree, parsed: Tree | None, count_root: bool = False) -> Comparison:
    """With `count_root`, an unlabelled root or `ROOT` is a bracket, as in EVALB. `TOP` never is."""
    wanted, found = _parts(gold, count_root), _parts(parsed, count_root)
    if not found.length or found.words != wanted.words:
        return Comparison(
            wanted.length, MISMATCHED if found.length else MISSING, gold=wanted.brackets.total()
        )
    extra, size = found.brackets - wanted.brackets, len(wanted.tags)
    crossing = _crossing(wanted.brackets, extra.elements(), size) if extra else 0
    sizes = found.brackets.total() - extra.total(), wanted.brackets.total(), found.brackets.total()
    correct = sum(map(operator.eq, wanted.tags, found.tags))
    return Comparison(wanted.length, VALID, *sizes, crossing, size, correct)


def share(part: float, whole: float) -> float:
    return part / whole if whole else 0.0


def totals(rows: Iterable[Comparison]) -> Comparison:
    valid = [row for row in rows if row.status == VALID]
    return Comparison(*map(sum, zip(Comparison(0, VALID), *valid, strict=True)))


def summarise(rows: Sequence[Comparison]) -> BracketScores:
    valid, total = [row for row in rows if row.status == VALID], totals(rows)
    return BracketScores(
        len(rows),
        len(rows) - len(valid),
        sum(row.status == MISMATCHED for row in rows),
        share(total.matched, total.parsed),
        share(total.matched, total.gold),
        share(2 * total.matched, total.gold + total.parsed),
        share(sum(row.matched == row.gold == row.parsed for row in valid), len(valid)),
        share(total.crossing, len(valid)),
        share(sum(row.crossing == 0 for row in valid), len(valid)),
        share(sum(row.crossing <= 2 for row in valid), len(valid)),
        share(total.correct_tags, total.words),
        share(2 * total.matched, sum(row.gold for row in rows) + total.parsed),
    )


def evaluate_brackets(
    gold: Treebank, parsed: Iterable[Any], *, evalb: bool = False, max_length: int | None = None
) -> BracketScores:
    """Score trees against gold trees, in order.

    None, or an error from `parse_many`, stands for a sentence that got no tree. With `evalb`, an unlabelled
    root or `ROOT` is a bracket. Sentences of more than `max_length` words are left out.
    """
    found = [getattr(one, "tree", one) for one in as_sequence(parsed, "trees")]
    trees = [None if not one or isinstance(one, LikeliestError) else as_tree(one) for one in found]
    return summarise(_compare_all(list(as_trees(gold)), trees, evalb, max_length))


def _compare_all(
    gold: list[Tree], parsed: Sequence[Tree | None], count_root: bool, max_length: int | None
) -> list[Comparison]:
    most = math.inf if max_length is None else checked_count(max_length, "max_length", 1)
    if not gold:
        raise InputError("there are no gold trees", "give a treebank first, and then the parser's output")
    if len(gold) != len(parsed):
        cure = "give a tree, or an empty line, for each gold tree"
        raise InputError(f"there are {len(gold):,} gold trees but {len(parsed):,} parsed ones", cure)
    rows = (compare(*pair, count_root) for pair in zip(gold, parsed, strict=True))
    if not (short := [row for row in rows if row.length <= most]):
        raise InputError(f"every sentence has more than {max_length} words", "raise the greatest length")
    return short


def compare_files(
    gold: PathLike, parsed: PathLike, count_root: bool, max_length: int | None, encoding: str
) -> list[Comparison]:
    """Where trees are lacking and the rest are one to a line, the empty lines are the failed sentences."""
    wanted, files = list(as_trees([gold], encoding)), files_in(parsed)
    blocks = [list(read_blocks(path, encoding)) for path in files]
    found = [pair for path, text in zip(files, blocks, strict=True) for pair in trees_in(text, path)]
    trees: list[Tree | None] = [tree for _, tree in found]
    if len(found) < len(wanted) and len(files) == 1:
        lines, by_line = [line for block in blocks[0] for line in block.lines()], dict(found)
        one_a_line = len(by_line) == len(found) == sum(bool(line.strip()) for line in lines)
        if one_a_line and max(by_line, default=0) <= len(wanted) <= len(lines):
            trees = [by_line.get(number + 1) for number in range(len(wanted))]
    try:
        return _compare_all(wanted, trees, count_root, max_length)
    except InputError as error:
        raise error.at(parsed if wanted else gold) from None
