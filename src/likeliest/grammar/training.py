"""From a treebank to an automaton: relative frequencies of productions, or of recurring fragments."""

from collections.abc import Iterable

import numpy as np

from likeliest._arrays import Array, Integers, frozen
from likeliest.errors import InputError, quoted
from likeliest.grammar.automaton import LEXICAL, Automaton, Transitions
from likeliest.grammar.fragments import SITE, Forest, Fragments, find_fragments
from likeliest.grammar.results import KINDS
from likeliest.grammar.treebank import Markov, Nodes, binarise
from likeliest.grammar.words import Smoothing
from likeliest.tagging import Lexicon
from likeliest.trees import Tree
from likeliest.vocabulary import Vocabulary

_TAGS_A_WORD = 24
_RAREST_TAG = 3e-4


def train(trees: Iterable[Tree], kind: str, markov: Markov) -> tuple[Automaton, Smoothing]:
    if kind not in KINDS:
        raise InputError(f"there is no kind of grammar {quoted(kind)}", f"choose from {', '.join(KINDS)}")
    if not isinstance(markov.siblings, int) or markov.siblings < 0:
        raise InputError(f"siblings is {quoted(markov.siblings)}", "give a whole number from 0")
    nodes, labels, words = binarise(trees, markov)
    productions, forest = _productions(nodes)
    counts = np.bincount(forest.production)
    if kind == "dop":
        fragments = find_fragments(forest, len(productions))
    else:
        fragments = Fragments(
            np.column_stack([np.arange(len(counts)), np.full((len(counts), 2), SITE)]), counts
        )
    symbol, rules = _rules(productions, fragments, len(labels))
    automaton = Automaton(labels, frozen(symbol, np.int32), 0, rules, Vocabulary(words))
    is_lexical = productions[:, 2] == LEXICAL
    return automaton, smoothing_of(
        words, productions[is_lexical, 1], productions[is_lexical, 0], counts[is_lexical]
    )


def smoothing_of(words: list[str], word: Integers, tag: Integers, counts: Array) -> Smoothing:
    pairs = zip(map(words.__getitem__, word.tolist()), tag.tolist(), strict=True)
    lexicon = Lexicon.train(
        dict(zip(pairs, counts.tolist(), strict=True)), width=_TAGS_A_WORD, cutoff=_RAREST_TAG
    )
    return Smoothing(lexicon, frozen(np.append(np.bincount(word, counts, len(words)), counts.sum())))


def _productions(nodes: Nodes) -> tuple[Integers, Forest]:
    """The distinct rows of (symbol, left symbol or word, right symbol or mark), and the nodes."""
    symbol, left, right = (
        nodes.symbol,
        np.where(nodes.right == LEXICAL, -1, nodes.left),
        np.maximum(nodes.right, -1),
    )
    table = (
        symbol,
        np.where(left < 0, nodes.left, symbol[left]),
        np.where(right < 0, nodes.right, symbol[right]),
    )
    keys = np.ravel_multi_index((*table[:2], table[2] - LEXICAL), [int(column.max()) + 3 for column in table])
    _, firsts, production = np.unique(keys, return_index=True, return_inverse=True)
    parent, place = np.full((2, len(symbol)), -1)
    for side, children in enumerate((left, right)):
        above = np.flatnonzero(children >= 0)
        parent[children[above]], place[children[above]] = above, 2 * production[above] + side
    return np.column_stack(table)[firsts], Forest(production, left, right, parent, place, nodes.tree)


def _rules(productions: Integers, fragments: Fragments, plain: int) -> tuple[Integers, Transitions]:
    """A fragment that is part of another gets a state. One that was counted gets a plain state's rule."""
    (production, *parts), counts = fragments.rows.T, fragments.counts
    symbol, *sites = productions[production].T
    inner = np.setdiff1d(np.concatenate(parts), [SITE])
    state = np.zeros(len(symbol), np.int64)
    state[inner] = plain + np.arange(len(inner))
    left, right = (np.where(part == SITE, site, state[part]) for part, site in zip(parts, sites, strict=True))
    roots = np.flatnonzero(counts)
    weights = np.log(counts[roots] / np.bincount(symbol, counts)[symbol[roots]])
    both = np.concatenate([roots, inner])
    parents = np.concatenate([symbol[roots], state[inner]])
    rules = Transitions.of(parents, left[both], right[both], np.concatenate([weights, np.zeros(len(inner))]))
    return np.concatenate([np.arange(plain), symbol[inner]]), rules
