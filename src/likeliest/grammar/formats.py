"""Grammars as text: NLTK's `.pcfg`, and `.stsg`, which has an elementary tree and its probability a line."""

import re
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

from likeliest.corpus.text import WHITE_SPACE, split_tokens
from likeliest.errors import InputError, quoted
from likeliest.grammar.rules import Rule, as_fraction
from likeliest.trees import Tree

SUFFIXES = (".pcfg", ".stsg")

_TOKEN = re.compile(
    r"""(?P<arrow>->)|(?P<bar>\|)|\[(?P<weight>[^\]]*)\]|'(?P<single>[^']*)'|"(?P<double>[^"]*)"|(?P<comment>\#.*)
    |(?P<symbol>(?:\\.|(?!->)[^\s|\['"\\])+)|(?P<stray>\S)""",
    re.VERBOSE | re.ASCII,
)
_SPECIAL = re.compile(r"""^[#%(]|[|\['"\\ ]|-(?=>)""")
_NO_LABEL = "\\0"


class Text(NamedTuple):
    """Rules, the line of each, and the start symbol if a `%start` line names one."""

    rules: list[Rule]
    lines: list[int]
    start: str | None


def read_rules(lines: Iterable[tuple[int, str]]) -> Text:
    """Each line is in the format that it looks like."""
    text = Text([], [], None)
    for number, line in _logical(lines):
        try:
            if line.startswith("%"):
                text = text._replace(start=_start(line))
                continue
            rules = [_elementary_tree(line)] if line.startswith("(") else list(_productions(line))
        except InputError as error:
            raise InputError(error.cause, error.cure, line=number) from None
        text.rules.extend(rules)
        text.lines.extend([number] * len(rules))
    return text


def _logical(lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """Without comments, and joined after a backslash, before a bar, and within a tree's brackets."""
    first, parts, depth = 0, [""], 0
    for number, raw in lines:
        line = raw.strip(WHITE_SPACE)
        if not line or line.startswith("#"):
            continue
        if parts[-1].endswith("\\"):
            parts[-1] = parts[-1][:-1]
        elif not line.startswith("|") and not (depth > 0 and parts[0].startswith("(")):
            if first:
                yield first, "\n".join(parts)
            first, parts, depth = number, [], 0
        first, depth = first or number, depth + line.count("(") - line.count(")")
        parts.append(line)
    if first:
        yield first, "\n".join(parts)


def _start(line: str) -> str:
    parts = split_tokens(line[1:])
    if len(parts) != 2 or parts[0] != "start":
        raise InputError(f"{quoted(line)} is not a directive", "write %start and a symbol")
    return _symbol(parts[1])


def _elementary_tree(line: str) -> Rule:
    end = line.rfind(")") + 1
    tree, weight = Tree.from_string(line[:end] or line), line[end:].strip(WHITE_SPACE)
    if not weight:
        raise InputError("this tree has no probability", "put a tab and the probability after it")
    return Rule(tree, as_fraction(weight))


def _productions(line: str) -> Iterator[Rule]:
    tokens = [(found.lastgroup, found[found.lastgroup or 0]) for found in _TOKEN.finditer(line)]
    if [kind for kind, _ in tokens[:2]] != ["symbol", "arrow"]:
        raise InputError(f"{quoted(line)} is not a rule", "write S -> NP VP [1.0], or (S (NP) (VP)) and 1.0")
    children: list[Tree | str] = []
    weight = None
    for kind, text in [*tokens[2:], ("bar", "|")]:
        if kind == "bar":
            if weight is None:
                raise InputError("a rule has no probability", "put it after the rule, as in [0.5]")
            yield Rule(Tree(_symbol(tokens[0][1]), children), weight)
            children, weight = [], None
        elif kind in ("arrow", "stray") or (weight is not None and kind != "comment"):
            cure = "close each quote and bracket, and put | or a new line between rules"
            raise InputError(f"{quoted(text)} is out of place", cure)
        elif kind == "weight":
            weight = as_fraction(text)
        elif kind != "comment" and text:
            children.append(Tree(_symbol(text)) if kind == "symbol" else text)


def _symbol(text: str) -> str:
    return text if "\\" not in text else "" if text == _NO_LABEL else re.sub(r"\\(.)", r"\1", text)


def write_rules(rules: Sequence[Rule], start: str, suffix: str) -> str:
    """The start symbol's rules come first."""
    write = _production if suffix == ".pcfg" else lambda rule: f"{rule.tree}\t{_number(rule.probability)}"
    return "".join([write(rule) + "\n" for rule in sorted(rules, key=lambda rule: rule.tree.label != start)])


def _production(rule: Rule) -> str:
    if not rule.is_flat:
        raise InputError("a .pcfg file cannot hold trees of more than one level", "name the file .stsg")
    parts = [
        _spelt(child.label) if isinstance(child, Tree) else _in_quotes(child) for child in rule.tree.children
    ]
    return f"{_spelt(rule.tree.label)} -> {' '.join(parts)} [{_number(rule.probability)}]"


def _spelt(label: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", label) or _NO_LABEL


def _in_quotes(word: str) -> str:
    if "'" in word and '"' in word:
        raise InputError(f"a .pcfg file cannot spell {quoted(word)}", "name the file .stsg")
    return f'"{word}"' if "'" in word else f"'{word}'"


def _number(weight: Fraction) -> str:
    """A plain decimal, which NLTK reads, where that is exact."""
    decimal = Decimal(weight.numerator) / Decimal(weight.denominator)
    return f"{decimal:f}" if decimal == weight and decimal.adjusted() > -1000 else _ratio(weight, decimal)


def _ratio(weight: Fraction, decimal: Decimal) -> str:
    return str(decimal) if decimal == weight else str(weight)
