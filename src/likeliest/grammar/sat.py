"""Sima'an's (2002) reductions from 3SAT to the four problems of disambiguation.

A sentence gives each literal of each clause a value, T or F. One family of derivations rewards each variable
whose literals agree, and another each clause that has a true literal. The weights are such that a sentence
reaches the threshold only if it earns all of the first reward and some of the second.
"""

import time
from collections import Counter
from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import NamedTuple

from likeliest.errors import InputError, quoted
from likeliest.grammar.budget import Budget
from likeliest.grammar.dimacs import Clause, Formula, as_formula, in_threes
from likeliest.grammar.exactly import exact_chart, exact_derivations
from likeliest.grammar.model import Grammar
from likeliest.grammar.results import ROUTES, Parse
from likeliest.grammar.rules import Rule
from likeliest.lattice import Lattice
from likeliest.limits import TIME_LIMIT
from likeliest.trees import Tree

_SECONDS_FOR_THE_BEST = 3.0


class Verdict(NamedTuple):
    """`satisfiable` is None if time ran out. `assignment` has a literal for each variable, if there is one.

    `probability` is that of the best answer found, whose truth values are `values`. It is the highest there
    is if `proved`.
    """

    satisfiable: bool | None
    assignment: list[int] | None
    probability: Fraction
    threshold: Fraction
    values: str
    proved: bool


class Reduction:
    """A formula as a grammar, a lattice, an objective and a threshold.

    >>> Reduction([[1, 2], [-1], [-2, 3]], via="mps").solve().assignment
    [-1, 2, 3]
    """

    def __init__(self, formula: Formula | Iterable[Iterable[int]], via: str = "mpp") -> None:
        if via not in ROUTES:
            raise InputError(f"there is no route {quoted(via)}", f"choose from {', '.join(ROUTES)}")
        self.formula, self.via = as_formula(formula), via
        self.clauses: list[Clause] = in_threes(self.formula)
        self._literals = [literal for clause in self.clauses for literal in clause]
        self._uses, size = Counter(map(abs, self._literals)), len(self.clauses)
        spread = 2 * sum((Fraction(1, 2**uses) for uses in self._uses.values()), Fraction(0))
        self.theta: Fraction = (1 / (spread + Fraction(1, 2**size)) + 1 / spread) / 2
        self._rest: Fraction = 1 - self.theta * spread
        self.threshold = len(self._uses) * self.theta / 8**size + self._rest / 12**size
        self.objective = "parse" if via in ("mpp", "mppwg") else "sentence"
        rules = self._rules()
        self.grammar = Grammar.from_rules(map(_flattened, rules) if via == "mps-scfg" else rules)
        slots = range(len(self._literals))
        self.lattice = Lattice.from_choices(
            [f"w{slot + 1}"] if via == "mpp" else ["T", "F"] for slot in slots
        )

    def _literal(self, slot: int, value: bool | None) -> Tree:
        """With no value, a substitution site. In a single sentence, the value is a node over a word."""
        literal = self._literals[slot]
        name, word = f"{'not_' * (literal < 0)}x{abs(literal)}", "T" if value else "F"
        if self.via == "mpp":
            return Tree(f"{name}_at_{slot + 1}", [] if value is None else [Tree(word, [f"w{slot + 1}"])])
        return Tree(name, [] if value is None else [word])

    def _clause(self, number: int, values: dict[int, bool]) -> Tree:
        return Tree(
            f"C{number + 1}",
            [self._literal(slot, values.get(slot)) for slot in range(3 * number, 3 * number + 3)],
        )

    def _rules(self) -> Iterator[Rule]:
        clauses, slots = range(len(self.clauses)), range(len(self._literals))
        for variable, uses in self._uses.items():
            for truth in (True, False):
                values = {
                    slot: truth == (literal > 0)
                    for slot, literal in enumerate(self._literals)
                    if abs(literal) == variable
                }
                yield Rule(
                    Tree("S", [self._clause(number, values) for number in clauses]), self.theta / 2**uses
                )
        yield Rule(Tree("S", [Tree(f"C{number + 1}") for number in clauses]), self._rest)
        yield from (Rule(self._clause(slot // 3, {slot: True}), Fraction(1, 3)) for slot in slots)
        choices = {self._literal(slot, value): None for slot in slots for value in (True, False)}
        yield from (Rule(tree, Fraction(1, 2)) for tree in choices)

    def solve(self, time_limit: float | None = TIME_LIMIT) -> Verdict:
        """Decides the threshold, and then spends a little longer on finding the very best answer."""
        budget, began = Budget(time_limit), time.monotonic()
        reached, best, _ = self.grammar.decide(self.lattice, self.threshold, self.objective, time_limit)
        assert best is not None  # Every row of values is a sentence of the grammar.
        probability = self._exactly(best)
        if not best.proved:
            seconds = min(budget.left, _SECONDS_FOR_THE_BEST + time.monotonic() - began)
            likeliest = self.grammar.parse(self.lattice, self.objective, seconds)
            if (higher := self._exactly(likeliest)) >= probability:
                best, probability = likeliest, higher
        values, reached = self._values(best), probability >= self.threshold or reached
        return Verdict(
            reached,
            self._assignment(values) if reached else None,
            probability,
            self.threshold,
            values,
            best.proved,
        )

    def _exactly(self, answer: Parse) -> Fraction:
        if self.objective == "parse":
            return exact_derivations(self.grammar, answer.tree).total
        return exact_chart(self.grammar, answer.words).total

    def _values(self, answer: Parse) -> str:
        if self.via != "mpp":
            return "".join(answer.words)
        return "".join(node.label for node in answer.tree.walk() if isinstance(node, Tree) and node.is_tag)

    def _assignment(self, values: str) -> list[int]:
        true = {
            literal if value == "T" else -literal
            for literal, value in zip(self._literals, values, strict=True)
        }
        return [
            variable if variable in true else -variable for variable in range(1, self.formula.variables + 1)
        ]


def _flattened(rule: Rule) -> Rule:
    frontier = [
        part for part in rule.tree.walk() if isinstance(part, str) or (part is not None and not part.children)
    ]
    return Rule(Tree(rule.tree.label, frontier), rule.probability)
