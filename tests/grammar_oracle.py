"""Small random grammars and lattices, and every answer about them by plain enumeration in fractions."""

import math
from collections import defaultdict
from fractions import Fraction
from functools import cache

from likeliest import Lattice
from likeliest.grammar import Tree

LABELS = "SAB"


def random_rules(random, depth):
    """Unary rules lead only to later labels, so that a sentence has finitely many derivations."""

    def grown(label, levels):
        size, later = random.choice([1, 1, 2, 2, 2, 3]), LABELS[LABELS.index(label) + 1 :]
        children = [random.choice([*(later if size == 1 else LABELS * 2), *"ab"]) for _ in range(size)]
        inner = levels > 1 and random.random() < 0.7
        return Tree(
            label,
            [
                child
                if child.islower()
                else grown(child, levels - 1)
                if inner and random.random() < 0.6
                else Tree(child)
                for child in children
            ],
        )

    rules = []
    for label in LABELS:
        trees = dict.fromkeys([*(grown(label, depth) for _ in range(6)), Tree(label, [random.choice("ab")])])
        weights = [random.randint(1, 6) for _ in trees]
        rules += [(tree, Fraction(weight, sum(weights))) for tree, weight in zip(trees, weights, strict=True)]
    return rules


def derivations_under(rules):
    """A function from words to the (tree, probability) of each of their derivations."""

    @cache
    def expand(node, words):
        if isinstance(node, str):
            return [(node, 1)] if words == (node,) else []
        if node.children:
            return [(Tree(node.label, parts), weight) for parts, weight in share(node.children, words)]
        own = [rule for rule in rules if rule[0].label == node.label]
        return [(tree, weight * rest) for rule, weight in own for tree, rest in expand(rule, words)]

    def share(nodes, words):
        if len(nodes) == 1:
            return [((tree,), weight) for tree, weight in expand(nodes[0], words)]
        return [
            ((tree, *others), weight * rest)
            for cut in range(1, len(words) - len(nodes) + 2)
            for tree, weight in expand(nodes[0], words[:cut])
            for others, rest in share(nodes[1:], words[cut:])
        ]

    return lambda words: expand(Tree("S"), tuple(words)) if words else []


def random_lattice(random):
    """A lattice in which several paths may spell one sentence, and the (words, weight) of each path."""
    size, words = random.choice([3, 4, 4]), ["a", "a", "b", "b", None]
    ends = [(i, i + 1) for i in range(size)] + [sorted(random.sample(range(size + 1), 2)) for _ in range(7)]
    arcs = [
        (source, target, random.choice(words), Fraction(random.randint(1, 12), 10)) for source, target in ends
    ]
    paths = defaultdict(list, {0: [((), 1)]})
    for source, target, word, weight in sorted(arcs, key=lambda arc: arc[0]):
        paths[target] += [
            ((*said, word) if word else said, before * weight) for said, before in paths[source]
        ]
    return Lattice.from_arcs(arcs, final=size), paths[size]


def answers(derive, paths):
    """For each objective, {answer: probability}."""
    best, trees, sentences = defaultdict(Fraction), defaultdict(Fraction), defaultdict(Fraction)
    for words, weight in paths:
        for tree, probability in derive(words):
            best[tree] = max(best[tree], weight * probability)
            trees[tree] += weight * probability
            sentences[words] += weight * probability
    return {"derivation": best, "parse": trees, "sentence": sentences}


def spans_of(tree):
    spans, above, position = [], [], 0
    for part in tree.walk():
        if isinstance(part, Tree):
            above.append((part.label, position))
        elif part is None:
            spans.append((*above.pop(), position))
        else:
            position += 1
    return spans


def log(number):
    return math.log(number) if number else -math.inf
