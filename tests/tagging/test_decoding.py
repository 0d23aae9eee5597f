"""The kernels against enumeration of every tagging, and the estimates against plain counting."""

import math
import random
from collections import Counter, defaultdict
from itertools import product

import numpy as np
import pytest

from likeliest import Tagger
from likeliest.tagging.forms import CASE, ENDING, EXACT, text_and_forms
from likeliest.tagging.tables import rows_of
from likeliest.tagging.trellis import SHARPNESS

WORDS = ["a", "A", "bed", "red", "Red", "fed", "7", "."]


def random_corpus(rng, tags):
    return [[(rng.choice(WORDS), rng.choice(tags)) for _ in range(rng.randint(1, 6))] for _ in range(25)]


def enumerate_taggings(tagger, words):
    """{tags: P(tags | words)}, by the formula in `context.py`."""
    context, edge = tagger._context, len(tagger.tags)
    known, forms = dict(rows_of(context.kinds).tolist()), text_and_forms(words)[1]
    kinds = [next((known[key] for key in form[[EXACT, ENDING, CASE]] if key in known), 0) for form in forms]
    choices, weights = tagger._lexicon.probabilities(words), {}
    for tags in product(*choices):
        ids = [edge, edge, *map(tagger.tags.index, tags), edge]
        triples = zip(ids, ids[1:], ids[2:], strict=False)
        score = sum(float(context.transitions[context.rows[a, b], c]) for a, b, c in triples)
        for i, (before, tag, after) in enumerate(zip(ids[1:], ids[2:], ids[3:], strict=False)):
            sides = context.neighbours[context.states[kinds[i], tag]].tolist()
            score += SHARPNESS * math.log(choices[i][tags[i]] / tagger._lexicon.priors[tag])
            score += sides[0][before] + sides[1][after]
        weights[tags] = math.exp(score)
    total = sum(weights.values())
    return {tags: weight / total for tags, weight in weights.items() if weight}


@pytest.mark.parametrize("tags", ["XYZ", ["O", "B-A", "I-A", "B-C"], ["O", "B-A", "E-A", "S-A"]])
@pytest.mark.parametrize("seed", range(8))
def test_search_agrees_with_enumeration(seed, tags):
    rng = random.Random(seed)
    tagger = Tagger.train(random_corpus(rng, tags))
    for length in range(6):
        words = rng.choices([*WORDS, "led", "Zed"], k=length)
        truth = enumerate_taggings(tagger, words)
        assert truth[tuple(tagger.tag(words))] == pytest.approx(max(truth.values()))

        every = tagger.nbest(words, 5000)
        assert len(every) == len(truth)
        assert {tuple(tags): math.exp(score) for tags, score in every} == pytest.approx(truth)
        assert [math.exp(score) for _, score in every] == pytest.approx(sorted(truth.values())[::-1])
        assert tagger.nbest(words, 3) == every[:3]
        assert every[0].tags == tagger.tag(words)

        for i, alternatives in enumerate(tagger.alternatives(words)):
            marginal = Counter()
            for path, probability in truth.items():
                marginal[path[i]] += probability
            assert alternatives == pytest.approx(dict(marginal))
            assert list(alternatives.values()) == sorted(alternatives.values(), reverse=True)


def test_transitions_are_interpolated_counts():
    corpus = random_corpus(random.Random(0), "XYZ")
    tagger, counts = Tagger.train(corpus), defaultdict(Counter)
    for sentence in corpus:
        tags = [3, 3, *(tagger.tags.index(tag) for _, tag in sentence), 3]
        for a, b, c in zip(tags, tags[1:], tags[2:], strict=False):
            for history in (), (b,), (a, b):
                counts[history][c] += 1

    def probability(history, tag):
        seen = counts[history]
        if not history:
            return (seen[tag] + 1 / 4) / (seen.total() + 1)
        if len(history) == 2 and seen.total() < 2:
            return probability(history[1:], tag)
        return (seen[tag] + 8 * len(seen) * probability(history[1:], tag)) / (seen.total() + 8 * len(seen))

    context = tagger._context
    for a, b, c in product(range(4), repeat=3):
        expected = SHARPNESS * 0.9 * math.log(probability((a, b), c))
        assert context.transitions[context.rows[a, b], c] == pytest.approx(expected, abs=1e-5)


def test_a_state_is_interpolated_with_its_ending_its_case_and_its_tag():
    rng = random.Random(0)
    rare = [
        [(f"{'b' * i}{rng.choice(['ed', 'ly'])}", rng.choice("XY")) for i in (n, n + 1)] for n in range(60)
    ]
    corpus = random_corpus(rng, "XY") + rare
    tagger, frequency = Tagger.train(corpus), Counter(word for sentence in corpus for word, _ in sentence)
    events = [
        (word, tag, after)
        for sentence in corpus
        for (word, tag), (_, after) in zip(sentence, [*sentence[1:], (None, None)], strict=True)
    ]

    def interpolate(wanted, smoothing, coarser):
        seen = Counter(after for word, tag, after in events if tag == "X" and wanted(word))
        return (seen["Y"] + smoothing * len(seen) * coarser) / (seen.total() + smoothing * len(seen))

    overall = (sum(after == "Y" for *_, after in events) + 1 / 3) / (len(events) + 1)
    by_tag = interpolate(lambda word: True, 1, overall)
    by_case = interpolate(lambda word: frequency[word] <= 2, 16, by_tag)
    by_ending = interpolate(lambda word: frequency[word] <= 2 and word.endswith("ed"), 16, by_case)
    by_word = interpolate(lambda word: word == "red", 4, by_ending)

    context, x, y = tagger._context, tagger.tags.index("X"), tagger.tags.index("Y")
    kinds, form = dict(rows_of(context.kinds).tolist()), text_and_forms(["red"])[1][0]
    for column, chance in (CASE, by_case), (ENDING, by_ending), (EXACT, by_word):
        score = context.neighbours[context.states[kinds[form[column]], x], 1, y]
        assert score == pytest.approx(SHARPNESS * math.log(chance / by_tag), abs=1e-5)


def test_the_tag_two_back_decides():
    corpus = [[("a", "A"), ("m", "M"), ("x", "P")], [("b", "B"), ("m", "M"), ("x", "Q")]] * 20
    assert Tagger.train(corpus).tag_many([["a", "m", "x"], ["b", "m", "x"]]) == [list("AMP"), list("BMQ")]


def test_the_end_of_the_sentence_decides():
    tagger = Tagger.train([[("x", "P")], [("x", "Q"), ("y", "Y")]] * 20)
    assert tagger.tag_many([["x"], ["x", "y"]]) == [["P"], ["Q", "Y"]]


def test_a_neighbouring_word_decides_where_its_tag_cannot():
    corpus = [[("a", "T"), ("x", "P")], [("b", "T"), ("x", "Q")]] * 20
    corpus += [[("y", "P"), ("c", "T")], [("y", "Q"), ("d", "T")]] * 20
    assert Tagger.train(corpus).tag_many([["a", "x"], ["b", "x"], ["y", "c"], ["y", "d"]]) == [
        list(tags) for tags in ("TP", "TQ", "PT", "QT")
    ]


def test_a_long_sentence_does_not_underflow():
    tagger = Tagger.train(random_corpus(random.Random(1), "XYZ"))
    short, long = tagger.alternatives(WORDS * 9), tagger.alternatives(WORDS * 12_000)
    for i in range(len(WORDS)):
        assert long[48_000 + i] == pytest.approx(short[32 + i], abs=1e-6)
    assert tagger.tag(WORDS * 125_000)[500_000:500_008] == tagger.tag(WORDS * 9)[32:40]
    assert -np.inf < tagger.nbest(WORDS * 1000, 2)[1].log_posterior < -800


def test_a_long_span_is_closed_when_its_usual_end_never_comes():
    corpus = [[("in", "B-X"), *[("on", "I-X")] * 5, ("end", "E-X")], [("stop", "O")]] * 3000
    tagger, words = Tagger.train(corpus), ["in", *["on"] * 500, "stop"]
    assert tagger.tag(words) == ["B-X", *["I-X"] * 499, "E-X", "O"]
    assert "I-X" not in tagger.alternatives(words)[500]
