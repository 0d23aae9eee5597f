"""Rules as people write them, with exact weights, and what a grammar of them must satisfy."""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

from likeliest import limits
from likeliest.corpus.text import split_tokens
from likeliest.errors import InputError, quoted
from likeliest.grammar.results import WEIGHTS
from likeliest.trees import Tree

# Thirds that are typed to six places pass; 0.33 does not.
_TOLERANCE = Fraction(1, 10**5)
_LARGEST_INTEGER = 10**4299  # Python neither reads nor prints a longer one.
_EXPONENT = re.compile(r"[eE]([-+]?[\d_]+)")


class Rule(NamedTuple):
    """An elementary tree, in which a node with no children is a substitution site. A PCFG's have depth 1."""

    tree: Tree
    probability: Fraction

    @property
    def is_flat(self) -> bool:
        return not any(isinstance(child, Tree) and child.children for child in self.tree.children)


def as_fraction(value: object, what: str = "a probability") -> Fraction:
    """A float is the decimal that it prints as, so 0.1 is 1/10."""
    with suppress(ValueError, ZeroDivisionError):
        if isinstance(value, Fraction | int):
            number = Fraction(value)
        elif (exponent := _EXPONENT.search(str(value))) and abs(int(exponent[1])) > limits.WEIGHT_EXPONENT:
            raise ValueError
        else:
            number = Fraction(str(value))
        if number.numerator >= 0:
            return number
    raise InputError(f"{quoted(value)} is not {what}", "write a number from 0 up, such as 0.25 or 1/4")


def ratio(number: Fraction) -> str:
    """As "a/b", however many digits that takes: `str` refuses an integer with thousands of them."""
    return f"{Decimal(number.numerator)}/{Decimal(number.denominator)}"


def checked(rules: Sequence[Rule], weights: str, lines: Sequence[int] | None = None) -> tuple[Rule, ...]:
    """The rules, normalised if `weights` says so. An error names the line of the rule that is at fault."""
    if weights not in WEIGHTS:
        raise InputError(f"weights is {quoted(weights)}", f"choose from {', '.join(WEIGHTS)}")
    if not rules:
        raise InputError("the grammar has no rules", "write one a line, such as S -> NP VP [1.0]")
    totals: dict[str, Fraction] = defaultdict(Fraction)
    for tree, probability in rules:
        totals[tree.label] += probability
    seen: set[Tree] = set()
    unchecked = dict(totals)
    for number, (tree, _) in enumerate(rules):
        try:
            _check_tree(tree, totals, seen)
            if tree.label in unchecked:
                _check_total(tree.label, unchecked.pop(tree.label), weights)
        except InputError as error:
            raise error.at(None, lines[number] if lines else None) from None
    if weights == "normalise":
        rules = [Rule(tree, probability / totals[tree.label]) for tree, probability in rules]
    if any(max(rule.probability.as_integer_ratio()) > _LARGEST_INTEGER for rule in rules):
        raise InputError("a probability has too many digits to be written down", "round the weights")
    return tuple(rules)


def _check_tree(tree: Tree, defined: dict[str, Fraction], seen: set[Tree]) -> None:
    if not tree.children:
        cure = "empty rules are not supported, so write the rules that use it with and without it"
        raise InputError(f"{quoted(tree.label)} has an empty rule", cure)
    size = len(seen)
    seen.add(tree)
    if len(seen) == size:
        raise InputError(f"the rule {quoted(tree)} is a duplicate", "keep one, with the sum of the weights")
    for part in tree.walk():
        if not isinstance(part, Tree):
            if part is not None:
                check_word(part)
        elif part.label != "" and not _is_token(part.label):
            raise InputError(f"{quoted(part.label)} is not a label", "give strings that hold no space")
        elif not part.children and part.label not in defined:
            cure = "give it a rule or, if it is a word, write it as one"
            raise InputError(f"the symbol {quoted(part.label)} is undefined", cure)


def _is_token(text: object) -> bool:
    return isinstance(text, str) and split_tokens(text) == [text]


def check_word(word: object) -> None:
    if not _is_token(word):
        raise InputError(f"{quoted(word)} is not a word", "give strings that are not empty and hold no space")


def _check_total(label: str, total: Fraction, weights: str) -> None:
    if (weights == "check" and abs(total - 1) > _TOLERANCE) or (weights == "normalise" and not total):
        cure = "correct them, or use --weights normalise or --weights accept (in Python, weights=)"
        raise InputError(
            f"the rules of {quoted(label)} sum to {float(min(total, Fraction(10**300))):.6g}, not 1", cure
        )
