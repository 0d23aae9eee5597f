"""Formulas in DIMACS CNF, and their rewriting to three literals a clause."""

import re
from collections.abc import Iterable, Sequence
from itertools import count
from typing import NamedTuple

from likeliest import limits
from likeliest._files import PathLike
from likeliest.corpus.text import read_lines, split_tokens
from likeliest.errors import InputError, quoted

Clause = tuple[int, ...]

_NUMBER = re.compile(r"[-+]?[0-9]{1,18}")


class Formula(NamedTuple):
    """A literal is a variable's number, from 1 to `variables`, or its negative."""

    clauses: list[Clause]
    variables: int


def read_dimacs(path: PathLike, encoding: str = "utf-8") -> Formula:
    """The header and the last 0 may be left out. A line `%` ends the formula, as in SATLIB's files."""
    header: list[int] | None = None
    clauses: list[list[int]] = [[]]
    for number, line in read_lines(path, encoding):
        tokens = split_tokens(line)
        if tokens == ["%"]:
            break
        try:
            if tokens[:2] == ["p", "cnf"] and len(tokens) == 4 and header is None:
                if min(header := _numbers(tokens[2:])) < 0:
                    raise InputError("the header has a count below zero", "write p cnf VARIABLES CLAUSES")
            elif tokens and not tokens[0].startswith("c"):
                _extend(clauses, _numbers(tokens), header[0] if header else limits.SAT_VARIABLES)
        except InputError as error:
            raise error.at(path, number) from None
    found = [tuple(clause) for clause in (clauses if clauses[-1] else clauses[:-1])]
    if header is None and not found:
        raise InputError("there is no formula here", "write p cnf VARIABLES CLAUSES, then the clauses", path)
    if header and header[1] != len(found):
        cause = f"the header promises {header[1]:,} clauses, but there are {len(found):,}"
        raise InputError(cause, "end each clause with 0, and check that the file is whole", path)
    return Formula(found, header[0] if header else _highest(found))


def _numbers(tokens: list[str]) -> list[int]:
    if wrong := [token for token in tokens if not _NUMBER.fullmatch(token)]:
        raise InputError(
            f"{quoted(wrong[0])} is not a literal", "give DIMACS CNF: whole numbers, and 0 after each clause"
        )
    return list(map(int, tokens))


def _extend(clauses: list[list[int]], literals: list[int], variables: int) -> None:
    for literal in literals:
        if abs(literal) > variables:
            raise InputError(
                f"the literal {literal} is beyond the {variables:,} variables", "correct the header"
            )
        if literal:
            clauses[-1].append(literal)
        else:
            clauses.append([])


def _highest(clauses: Iterable[Clause]) -> int:
    return max((abs(literal) for clause in clauses for literal in clause), default=0)


def as_formula(clauses: Formula | Iterable[Iterable[int]]) -> Formula:
    if not isinstance(clauses, Formula):
        rows = [tuple(clause) for clause in clauses]
        if wrong := [
            literal for row in rows for literal in row if not _NUMBER.fullmatch(repr(literal)) or not literal
        ]:
            raise InputError(f"{quoted(wrong[0])} is not a literal", "give whole numbers other than 0")
        clauses = Formula(rows, _highest(rows))
    if clauses.variables > limits.SAT_VARIABLES:
        raise InputError(
            f"there are {clauses.variables:,} variables, and the limit is {limits.SAT_VARIABLES:,}"
        )
    return clauses


def in_threes(formula: Formula) -> list[Clause]:
    """Satisfiable if the formula is, by the same values. Short clauses repeat their last literal, and long
    ones are chained through new variables."""
    fresh, threes = count(formula.variables + 1), list[Clause]()
    for clause in formula.clauses or [(new := next(fresh), -new)]:
        rest: Sequence[int] = clause
        if not rest:
            threes.append((link := next(fresh),) * 3)
            rest = [-link]
        while len(rest) > 3 and len(threes) <= limits.SAT_CLAUSES:
            threes.append((*rest[:2], link := next(fresh)))
            rest = [-link, *rest[2:]]
        threes.append((*rest, rest[-1], rest[-1])[:3])
        if len(threes) > limits.SAT_CLAUSES:
            raise InputError(
                f"the formula has more than the limit of {limits.SAT_CLAUSES} clauses of three literals"
            )
    return threes
