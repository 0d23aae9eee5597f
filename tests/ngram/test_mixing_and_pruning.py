import math
import pickle

import arpa_reference
import numpy as np
import pytest

from likeliest import InputError, NgramModel
from likeliest.ngram import Mixture
from likeliest.ngram.pruning import entropy_worth
from likeliest.ngram.stepping import word_ids


@pytest.fixture(scope="module")
def models(train, model, examples, lines):
    kitchen = train(examples / "text-kitchen.txt", 2, smoothing="witten-bell")
    return [model, kitchen, train(lines[:40], 4, smoothing="absolute", interpolate=False, prune=1)]


def test_mixtures_weigh_each_model_s_probability(models, entries_of):
    weights, parts = [0.5, 0.3, 0.2], [entries_of(model) for model in models]

    def wanted(history, word):
        scores = [arpa_reference.score(entries, history, word) for entries in parts]
        return math.log10(sum(weight * 10**score for weight, score in zip(weights, scores, strict=True)))

    mixture = pickle.loads(pickle.dumps(Mixture(models, weights)))
    words = ["<s>", "the", "cook", "baked", "the", "boat", "<unk>", "in", "the", "morning", "</s>"]
    scores = [
        token.log10_probability for token in mixture.token_scores(" ".join(words).replace("<unk>", "z"))
    ]
    assert scores == pytest.approx([wanted(words[:i], words[i]) for i in range(1, len(words))], abs=1e-5)
    merged = entries_of(mixture.merge())
    assert merged.keys() == set().union(*parts)
    del merged["<s>",]
    assert [entry[0] for entry in merged.values()] == pytest.approx(
        [wanted(key[:-1], key[-1]) for key in merged], abs=1e-5
    )


def test_tuning_finds_the_lowest_perplexity(models, examples):
    text = examples / "text-test.txt"
    tuned = Mixture(models).tune(text)
    grid = [(i / 10, j / 10, (10 - i - j) / 10) for i in range(11) for j in range(11 - i)]
    nearby = np.abs(tuned.weights + np.random.default_rng(0).normal(0, 0.005, (20, 3)))
    others = [
        Mixture(models, weights).perplexity(text)[0] for weights in [*grid, *nearby / nearby.sum(1)[:, None]]
    ]
    assert tuned.perplexity(text).perplexity <= min(others) * (1 + 1e-6)


def test_models_without_unk_mix_into_one_without(write):
    texts = [f"\\data\\\nngram 1=2\n\\1-grams:\n-0.30103 {word}\n-0.30103 </s>\n\\end\\\n" for word in "ab"]
    mixture = Mixture([NgramModel.load(write(text)) for text in texts]).tune(["a a a b z"])
    assert mixture.weights == pytest.approx((0.75, 0.25), abs=1e-4)
    assert mixture.merge().sizes == (4,)


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([1], "1 weights for 3"),
        ([0.33] * 3, "sum to 0.99"),
        ([2, -1, 0], "from 0 to 1"),
        ([math.nan] * 3, "from 0"),
        (1, "a number for each"),
    ],
)
def test_bad_weights_are_named(models, weights, message):
    with pytest.raises(InputError, match=message):
        Mixture(models, weights)


def test_models_that_read_text_differently_do_not_mix(train, model):
    with pytest.raises(InputError, match="lowercase"):
        Mixture([model, train(["a"], lowercase=True)])


def test_the_worth_of_an_ngram_is_the_relative_entropy_of_dropping_it(model, entries_of):
    entries, worth = entries_of(model), entropy_worth(model.lexicon, model.tables)
    words = [word for word in model.vocabulary if word != "<s>"]
    for ngram in [key for key in entries if len(key) == 3][::9]:
        history = ngram[:2]
        old, lower = (
            {word: 10 ** arpa_reference.score(entries, h, word) for word in words}
            for h in (history, history[1:])
        )
        rest = [word for word in words if (*history, word) not in entries or word == ngram[2]]
        weight = sum(old[word] for word in rest) / sum(lower[word] for word in rest)
        entropy = sum(old[word] * math.log(old[word] / (weight * lower[word])) for word in rest)
        context = 10 ** (entries[ngram[0].replace("<s>", "</s>"),][0] + entries[history][0])
        node = model.tables.trie.find(word_ids(model, ngram).tolist())
        assert worth[node] == pytest.approx(math.expm1(context * entropy), rel=1e-3, abs=1e-8)


def test_more_pruning_keeps_a_subset_with_the_same_probabilities(model, entries_of):
    larger = entries_of(model)
    for threshold in (1e-5, 1e-4, 1e-3, 10):
        pruned = model.prune(threshold)
        smaller = entries_of(pruned)
        assert {(key, entry[0]) for key, entry in smaller.items()} < {
            (key, entry[0]) for key, entry in larger.items()
        }
        assert entries_of(model.prune(size=sum(pruned.sizes))) == smaller
        larger = smaller
    assert pruned.sizes[1:] == (0, 0)


@pytest.mark.parametrize("options", [{}, {"threshold": 1, "size": 900}, {"threshold": -1}, {"size": 5}])
def test_bad_pruning_arguments(model, options):
    with pytest.raises(InputError):
        model.prune(**options)


def test_normalising_mends_foreign_models(folder):
    for name in ("kenlm_test_nounk.arpa", "sphinx_turtle.arpa"):
        model = NgramModel.load(folder / "foreign" / name)
        assert model.check().error > 1e-3
        assert model.normalise().check().error < 1e-5
