"""Each method against its formula in exact fractions, and that all models sum to 1 in every context."""

import math
from collections import Counter
from fractions import Fraction

import arpa_reference
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from likeliest.ngram import Mixture, methods

FORMS = [(method, None) for method in methods.METHODS] + [(method, False) for method in methods.EITHER_FORM]
TOKENS = st.sampled_from(["a", "a", "a", "b", "b", "c", "d", "<unk>", "<s>", "</s>"])
LINES = st.tuples(st.lists(TOKENS, min_size=1, max_size=7), st.sampled_from([1, 1, 1, 2, 3, 400]))
TEXTS = st.lists(LINES, min_size=1, max_size=9).map(
    lambda lines: [line for line, n in lines for _ in range(n)]
)
ORDERS = st.integers(1, 4)


def assert_normalised(model, entries_of):
    sums = arpa_reference.sums(entries_of(model))
    assert sums == pytest.approx([1] * len(sums), abs=2e-5)
    assert model.check().error < 2e-5


@pytest.mark.filterwarnings("ignore:the vocabulary lacks")
@pytest.mark.parametrize(("smoothing", "interpolate"), FORMS)
@settings(max_examples=40)
@given(
    TEXTS, ORDERS, st.lists(st.integers(0, 2), min_size=4, max_size=4), st.sampled_from([None, 2, ["a", "z"]])
)
def test_every_method_sums_to_one(train, entries_of, smoothing, interpolate, text, order, prune, vocabulary):
    options = {
        "prune": sorted(prune)[:order],
        "vocabulary_size" if vocabulary == 2 else "vocabulary": vocabulary,
    }
    model = train(text, order, smoothing=smoothing, interpolate=interpolate, **options)
    assert_normalised(model, entries_of)
    if smoothing != "mle":
        assert all(probability > 0 for line in text[:3] for _, probability in model.next_words(line[:2]))


@settings(max_examples=100)
@given(st.lists(st.tuples(TEXTS, ORDERS, st.sampled_from(FORMS), st.integers(0, 3)), min_size=1, max_size=3))
def test_every_mixture_sums_to_one(train, entries_of, parts):
    models = [train(text, order, smoothing=form[0], interpolate=form[1]) for text, order, form, _ in parts]
    shares = [share + (number == 0) for number, (*_, share) in enumerate(parts)]
    mixture = Mixture(models, [share / sum(shares) for share in shares])
    assert_normalised(mixture.merge(), entries_of)
    words = [word for word in mixture.lexicon.words if word != "<s>"]
    for history in (["a"], ["d", "b"], ["c", "a", "z"]):
        total = sum(10 ** mixture.token_scores([*history, word], eos=False)[-1][1] for word in words)
        assert total == pytest.approx(1, abs=2e-5)


@settings(max_examples=150)
@given(TEXTS, ORDERS, st.sampled_from(FORMS), st.floats(0, 1))
def test_every_pruned_model_sums_to_one(train, entries_of, text, order, form, share):
    model = train(text, order, smoothing=form[0], interpolate=form[1])
    size = model.sizes[0] + round(share * sum(model.sizes[1:]))
    assert sum(model.prune(size=size).sizes) == size
    for pruned in (model.prune(share**4), model.prune(size=size)):
        assert_normalised(pruned, entries_of)
        assert all(
            ngram[:-1] in entries for entries in [entries_of(pruned)] for ngram in entries if ngram[1:]
        )


def test_a_nearly_certain_word_leaves_the_others_possible(train):
    model = train(["a b c d e"] * 400_000 + ["b a", "c e"], 4, smoothing="witten-bell")
    for derived in (model.prune(1e-12), Mixture([model, model]).merge(), model.normalise()):
        assert derived.score("a b c e") > -math.inf
        assert derived.check().error < 1e-5


class Textbook:
    """The formulas of Chen and Goodman (1999), by recursion."""

    def __init__(self, lines, order, smoothing, interpolate):
        self.order, self.smoothing, self.interpolate = order, smoothing, interpolate
        padded = [("<s>", *line.split(), "</s>") for line in lines]
        spans = [
            (line, i, n) for line in padded for n in range(1, order + 1) for i in range(len(line) - n + 1)
        ]
        self.counts = Counter(line[i : i + n] for line, i, n in spans if i + n > 1)
        self.words = [ngram[0] for ngram in self.counts if len(ngram) == 1] + ["<unk>"]
        if "kneser" in smoothing:
            continuations = Counter(ngram[1:] for ngram in self.counts if len(ngram) > 1)
            self.counts = {ngram: continuations[ngram] or count for ngram, count in self.counts.items()}
        self.frequencies = Counter((len(ngram), count) for ngram, count in self.counts.items())
        self.known = {}

    def share(self, count, followers, length):
        total, n = sum(followers.values()), lambda count: self.frequencies[length, count]
        y, c = Fraction(n(1), n(1) + 2 * n(2)), min(count, 3)
        if self.smoothing == "witten-bell":
            return Fraction(count, total + len(followers))
        if self.smoothing == "add-backoff":
            return Fraction(count + 1, total + len(self.words))
        if self.smoothing == "modified-kneser-ney":
            return (count - c + (c + 1) * y * n(c + 1) / n(c)) / total
        return (
            count - {"kneser-ney": y, "absolute": Fraction(3, 4), "mle": Fraction(0)}[self.smoothing]
        ) / total

    def distribution(self, history):
        if history not in self.known:
            self.known[history] = self.worked_out(history)
        return self.known[history]

    def worked_out(self, history):
        followers = {
            word: self.counts[*history, word] for word in self.words if (*history, word) in self.counts
        }
        if self.smoothing == "add":
            total = sum(followers.values()) + len(self.words)
            return {word: Fraction(followers.get(word, 0) + 1, total) for word in self.words}
        lower = (
            self.distribution(history[1:])
            if history
            else dict.fromkeys(self.words, Fraction(1, len(self.words)))
        )
        own = {word: self.share(count, followers, len(history) + 1) for word, count in followers.items()}
        left = 1 - sum(own.values())
        if self.interpolate:
            return {word: own.get(word, 0) + left * lower[word] for word in self.words}
        weight = left / (1 - sum(lower[word] for word in own))
        return {word: own.get(word, weight * lower[word]) for word in self.words}


@pytest.mark.parametrize(("smoothing", "interpolate"), [form for form in FORMS if form[0] != "good-turing"])
def test_each_method_gives_its_formula(train, lines, smoothing, interpolate):
    model = train(lines, 3, smoothing=smoothing, interpolate=interpolate)
    textbook = Textbook(lines, 3, smoothing, interpolate is None and smoothing != "add-backoff")
    for start in ["", "the", "the cat", "cat the", "saw a", "the <unk>", "slept ."]:
        wanted = textbook.distribution(("<s>", *start.split())[-2:])
        assert dict(model.next_words(start)) == pytest.approx(
            {word: float(p) for word, p in wanted.items()}, rel=1e-4
        )


def test_good_turing_discounts_by_katz_formula(train):
    counts = {
        f"w{count}_{number}": count
        for count, types in {1: 12, 2: 4, 3: 2, 9: 1}.items()
        for number in range(types)
    }
    text = [word for word, count in counts.items() for _ in range(count)]
    model, total = (
        train([text[:9], *[[word] for word in text[9:]]], 1, smoothing="good-turing", amount=2),
        35 + 27,
    )
    # A = 3 * 2 / 12, d1 = (2 * 4 / 12 - A) / (1 - A) and d2 = (3 * 2 / 8 - A) / (1 - A).
    wanted = {"w1_0": 1 / 3, "w2_0": 2 / 2, "w3_0": 3, "<unk>": 12}
    assert {word: p * total for word, p in model.next_words() if word in wanted} == pytest.approx(
        wanted, rel=1e-5
    )


def test_the_amount_is_the_delta(train):
    model = train(["a b"], 2, smoothing="add", amount=0.5)
    assert dict(model.next_words("a")) == pytest.approx(
        {"b": 1.5 / 3, "a": 0.5 / 3, "</s>": 0.5 / 3, "<unk>": 0.5 / 3}
    )
