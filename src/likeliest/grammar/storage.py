"""A grammar's files: our binary form, and text."""

import json
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from likeliest import _store
from likeliest._arrays import Array, frozen
from likeliest._files import PathLike, plain_suffix, reading, writing
from likeliest._kinds import MODEL, kind_of
from likeliest.corpus.text import read_lines
from likeliest.errors import InputError, quoted
from likeliest.grammar.automaton import LEXICAL, UNARY, Automaton, Transitions, compile_rules
from likeliest.grammar.formats import SUFFIXES, read_rules, write_rules
from likeliest.grammar.rules import Rule, as_fraction, checked
from likeliest.grammar.training import smoothing_of
from likeliest.grammar.words import Smoothing
from likeliest.tagging import Lexicon
from likeliest.tagging.tables import require, require_array, within
from likeliest.trees import Tree, flat, from_flat
from likeliest.vocabulary import Vocabulary

FORMAT = _store.Format("grammar", 1)

# In text, a learned grammar's first line holds what its rules do not: labels, and the counts of tags.
_LEARNED = "# Learned by likeliest: "


class Content(NamedTuple):
    """A learned grammar has `smoothing`, and a written one `rules`."""

    automaton: Automaton
    smoothing: Smoothing | None
    rules: tuple[Rule, ...] | None = None


def written(
    rules: Sequence[Rule], start: str | None, weights: str, lines: Sequence[int] | None = None
) -> Content:
    rules = checked(rules, weights, lines)
    start = rules[0].tree.label if start is None else start
    if all(rule.tree.label != start for rule in rules):
        raise InputError(f"the start symbol {quoted(start)} is undefined", "give it a rule")
    return Content(compile_rules(rules, start), None, rules)


def from_lines(lines: Any, weights: str) -> Content:
    lines = iter(lines)
    first = next((line for line in lines if line[1].strip()), (1, ""))
    text = read_rules(chain([first], lines))
    content = written(text.rules, text.start, weights, text.lines)
    if not (head := first[1].strip()).startswith(_LEARNED):
        return content
    try:
        return _as_learned(content.automaton, json.loads(head.removeprefix(_LEARNED)))
    except (KeyError, TypeError, ValueError, IndexError, RecursionError) as error:
        raise InputError(
            f"this line does not fit the rules below it ({error})", "train again", line=first[0]
        ) from None


def _as_learned(automaton: Automaton, header: dict[str, Any]) -> Content:
    FORMAT.check_version(header["version"])
    rules = automaton.rules.take(
        (automaton.rules.right == LEXICAL) & (automaton.rules.parent < len(automaton.labels))
    )
    totals = np.array([header["counts"].get(name, 0) for name in automaton.labels], np.float64)
    counts = np.round(np.exp(rules.weight) * totals[rules.parent], 6)
    require(within(counts, 1e-6, 1e15), "a count")
    labels = tuple(header["labels"][name] for name in automaton.labels)
    smoothing = smoothing_of(list(automaton.words.names), rules.left, rules.parent, counts)
    return _learned(replace(automaton, labels=labels, fractions=None), smoothing)


def symbol_names(automaton: Automaton) -> list[str]:
    """Distinct names that NLTK can read."""
    return [
        f"{re.sub(r'[^A-Za-z0-9]', '', label or '')}_{number}"
        for number, label in enumerate(automaton.labels)
    ]


def learned_rules(automaton: Automaton) -> tuple[Rule, ...]:
    """The elementary trees, binarised and over `symbol_names`."""
    names, plain = symbol_names(automaton), len(automaton.labels)
    trees, rules = {state: Tree(name) for state, name in enumerate(names)}, []
    inner = np.where(automaton.rules.parent < plain, len(automaton.symbol), automaton.rules.parent)
    ordered = automaton.rules.take(np.argsort(inner, kind="stable"))  # An inner state follows its children.
    for parent, left, right, weight in zip(*(column.tolist() for column in ordered), strict=True):
        parts = (
            [automaton.words.names[left]]
            if right == LEXICAL
            else [trees[i] for i in (left, right) if i != UNARY]
        )
        tree = Tree(names[automaton.symbol[parent]], parts)
        if parent < plain:
            rules.append(Rule(tree, Fraction(f"{math.exp(weight):.15g}")))
        else:
            trees[parent] = tree
    return tuple(rules)


def as_text(content: Content, suffix: str) -> str:
    automaton, smoothing, rules = content
    if smoothing is None:
        return write_rules(rules or (), automaton.labels[automaton.start] or "", suffix)
    names, lexicon = symbol_names(automaton), smoothing.lexicon
    counts = {
        names[tag]: round(share * smoothing.counts[-1])
        for tag, share in zip(lexicon.tags, lexicon.priors, strict=True)
    }
    header = {
        "version": FORMAT.version,
        "labels": dict(zip(names, automaton.labels, strict=True)),
        "counts": counts,
    }
    return (
        _LEARNED
        + json.dumps(header)
        + "\n"
        + write_rules(learned_rules(automaton), names[automaton.start], suffix)
    )


def to_parts(content: Content) -> tuple[dict[str, Any], dict[str, Array]]:
    automaton, smoothing, rules = content
    if smoothing is None:
        rows = json.dumps([[flat(rule.tree), str(rule.probability)] for rule in rules or ()])
        return {"start": automaton.labels[automaton.start]}, {"rules": np.frombuffer(rows.encode(), np.uint8)}
    arrays = {
        "symbol": automaton.symbol,
        "vocabulary": automaton.words.to_array(),
        "counts": smoothing.counts,
    }
    settings = {"start": automaton.start, "labels": list(automaton.labels)}
    return settings, arrays | automaton.rules._asdict() | smoothing.lexicon.to_arrays()


def from_parts(settings: Mapping[str, Any], arrays: Mapping[str, Array]) -> Content:
    if "rules" in arrays:
        rows = json.loads(arrays["rules"].tobytes())
        return written(
            [Rule(from_flat(tree), as_fraction(weight)) for tree, weight in rows], settings["start"], "accept"
        )
    for name in ("symbol", "parent", "left", "right"):
        require_array(arrays[name], np.int32, (None,) if name == "symbol" else arrays["weight"].shape, name)
    rules = Transitions.of(*(arrays[name] for name in Transitions._fields))
    words, labels = Vocabulary.from_array(arrays["vocabulary"]), tuple(settings["labels"])
    automaton = Automaton(labels, frozen(arrays["symbol"]), settings["start"], rules, words)
    smoothing = Smoothing(Lexicon.from_arrays(arrays), frozen(arrays["counts"]))
    return _learned(automaton, smoothing)


def _learned(automaton: Automaton, smoothing: Smoothing) -> Content:
    """Checked, so that kernels cannot read out of bounds."""
    (parent, left, right, weight), symbol, plain = automaton.rules, automaton.symbol, len(automaton.labels)
    require(all(isinstance(label, str | None) for label in automaton.labels), "a label")
    require(np.array_equal(symbol[:plain], np.arange(plain)) and within(symbol, 0, plain - 1), "a symbol")
    require(
        all(type(tag) is int and 0 <= tag < plain for tag in (automaton.start, *smoothing.lexicon.tags)),
        "a tag",
    )
    last, is_lexical = len(symbol) - 1, right == LEXICAL
    require(
        within(parent, 0, last) and within(right, LEXICAL, last) and within(left[~is_lexical], 0, last),
        "a rule",
    )
    require(within(left[is_lexical], 0, len(automaton.words) - 1), "a word")
    inner = parent >= plain
    require(
        np.array_equal(np.sort(parent[inner]), np.arange(plain, last + 1))
        and bool((np.maximum(left, right) < parent)[inner & ~is_lexical].all()),
        "an elementary tree",
    )
    require(weight.ndim == 1 and within(weight, -1e6, 1e-9), "a weight")
    require_array(smoothing.counts, np.float64, (len(automaton.words) + 1,), "the counts")
    require(within(smoothing.counts, 1e-6, 1e18), "a count")
    return Content(automaton, smoothing)


def save(content: Content, path: PathLike) -> None:
    if (suffix := plain_suffix(path)) not in SUFFIXES:
        _store.save(path, FORMAT, *to_parts(content))
        return
    text = as_text(content, suffix)
    with writing(path) as stream:
        stream.write(text.encode())


def load(path: PathLike, weights: str, encoding: str) -> Content:
    """A file is known by its first bytes or, if it can be read only once, by its name."""
    kind = None if plain_suffix(path) in SUFFIXES else MODEL
    if Path(path).is_file():
        with reading(path) as stream:
            kind = kind_of(stream.read(8192))
    if kind:
        with _store.loading(path, FORMAT) as stored:
            return from_parts(stored.settings, stored.arrays)
    try:
        return from_lines(read_lines(path, encoding), weights)
    except InputError as error:
        raise error.at(path) from None
