"""Scores, states and predictions, against the back-off rule applied by hand."""

import itertools
import math
import pickle
import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import arpa_reference
import numpy as np
import pytest

from likeliest import InputError, LikeliestWarning, NgramModel, NoPathError
from likeliest.ngram.stepping import word_ids


def arbitrary_model(seed, write):
    """Any n-grams over three words in any order, so that contexts and suffixes are missing."""
    chance, order = random.Random(seed), seed % 4 + 1
    header, body = "\\data\\\n", ""
    for length in range(1, order + 1):
        ngrams = list(itertools.product(["a", "b", "<s>", "</s>", "<unk>"], repeat=length))
        chosen = chance.sample(ngrams, len(ngrams) if length == 1 else chance.randrange(len(ngrams) // 2))
        weights = [
            chance.choice(["", "\t0", f"\t{chance.uniform(-2, 1):.4f}"]) * (length < order) for _ in chosen
        ]
        header += f"ngram {length}={len(chosen)}\n"
        body += f"\\{length}-grams:\n" + "".join(
            f"{chance.uniform(-3, -0.1):.4f}\t{' '.join(ngram)}{weight}\n"
            for ngram, weight in zip(chosen, weights, strict=True)
        )
    path = write(header + body + "\\end\\\n", f"{seed}.arpa")
    return NgramModel.load(path), arpa_reference.read(path)


@pytest.mark.parametrize("seed", range(24))
def test_every_way_to_score_follows_the_back_off_rule(seed, write, entries_of):
    model, entries = arbitrary_model(seed, write)
    written, sentences = entries_of(model), list(itertools.product(["a", "b", "<unk>"], repeat=4))
    for words, total in zip(sentences, model.score_many(sentences), strict=True):
        history, state, wanted = ["<s>"], model.begin_state, []
        for word in [*words, "</s>"]:
            wanted.append(arpa_reference.score(entries, history, word))
            score, state = model.step(state, word)
            others = (
                math.log10(dict(model.next_words(history))[word]),
                arpa_reference.score(written, history, word),
            )
            assert (score, *others) == pytest.approx(wanted[-1:] * 3, abs=1e-5)
            history.append(word)
        assert [token.log10_probability for token in model.token_scores(words)] == pytest.approx(
            wanted, abs=1e-5
        )
        assert model.score(" ".join(words)) == total == pytest.approx(sum(wanted), abs=1e-5)


@pytest.mark.parametrize("seed", range(12))
def test_a_state_is_the_longest_end_of_the_history_that_matters(seed, write):
    model, entries = arbitrary_model(seed, write)
    extended = {ngram[:length] for ngram in entries for length in range(len(ngram))}
    matter = extended | {ngram for ngram, (_, weight) in entries.items() if weight}
    histories = list(itertools.product(["a", "b", "<unk>"], repeat=4))
    ends = [next(history[i:] for i in range(5) if history[i:] in matter) for history in histories]
    states = [model.state_after(history, bos=False) for history in histories]
    assert len(set(ends)) == len(set(states)) == len(set(zip(ends, states, strict=True)))


def test_contexts_with_many_words_are_searched_right(train):
    # Ids that crowd into one corner of the vocabulary defeat the directory's guess.
    words = [f"w{number:04}" for number in range(3000)]
    followers = {"crowded": words[1000:1200], "even": words[::7], "ends": words[:9] + words[-9:]}
    model = train([[key, word] for key in followers for word in followers[key]] + [words], 2, smoothing="mle")
    for key, wanted in followers.items():
        scores = model.score_many([[key, word] for word in words], eos=False)
        assert list(itertools.compress(words, np.isfinite(scores))) == wanted
        assert [word for word in words if model.step(model.state_after(key), word)[0] > -math.inf] == wanted


def test_marks_are_added_only_where_they_are_missing(model):
    assert model.score("<s> the cat </s>") == model.score("the\ncat\r\n") == model.score(["the", "cat"])
    first, second, end = model.token_scores("the cat")
    assert model.score("the cat", eos=False) == pytest.approx(first[1] + second[1])
    assert model.score("cat", bos=False, eos=False) == model.step(0, "cat")[0]
    assert (end.word, first.order, second.order) == ("</s>", 2, 3)


def test_a_batch_has_a_result_for_each_sentence(model, lines):
    batch = ["", "a\nb", *lines * 30, ["the"], " ", "é " * 1990, "a " * 2100, "\n"]
    assert model.score_many(iter(batch)).tolist() == [model.score(sentence) for sentence in batch]
    assert model.score_many([]).shape == (0,)
    with pytest.raises(InputError, match="expected a list of sentences"):
        model.score_many("the cat")


def test_the_longest_short_line_fits(model):
    for count in range(1985, 2000):
        assert model.score("a " * count + "a") == model.score_many([["a"] * (count + 1)])[0]


def test_a_hundred_thousand_token_scores_sum_to_the_total(model, lines):
    sentence = " ".join(lines * 70)
    scores = [token.log10_probability for token in model.token_scores(sentence)]
    assert len(scores) > 100_000
    assert model.score(sentence) == pytest.approx(math.fsum(scores), rel=1e-12)


def test_perplexity_with_and_without_unknown_words(model):
    tokens = model.token_scores("the quokka slept .") + model.token_scores("the cat")
    total, known = sum(token[1] for token in tokens), sum(token[1] for token in tokens if not token.oov)
    wanted = (10 ** (-total / 8), 10 ** (-known / 7), total, 1, 6, 2)
    assert model.perplexity(["the quokka slept .", " ", "the cat"]) == pytest.approx(wanted)
    with pytest.warns(LikeliestWarning, match="4 of 5 words are unknown"):
        model.perplexity(["THE CAT SAW US ."])
    with pytest.raises(InputError, match="no text"):
        model.perplexity([""])


def test_zero_stays_zero(train, saved, write):
    model = NgramModel.load(write(saved(train(["a b"], 2, smoothing="mle"), "model.arpa")))
    assert (model.score("a b"), model.score("b a"), model.perplexity(["b a"]).perplexity) == (
        0,
        -math.inf,
        math.inf,
    )
    assert model.next_words("a", 5) == [("b", 1)]


def test_next_words(model):
    everything = model.next_words("the")
    assert sum(probability for _, probability in everything) == pytest.approx(1)
    assert {word for word, _ in everything} == set(model.vocabulary) - {"<s>"}
    assert everything == sorted(everything, key=lambda pair: (-pair[1], pair[0]))
    for count in (0, 1, 30, len(everything), len(everything) + 1, 10**6):
        assert model.next_words("the", count) == everything[:count]


@pytest.mark.parametrize("seed", [2, 3, 7])
def test_samples_follow_the_distribution(seed, write):
    model, _ = arbitrary_model(seed, write)
    drawn = Counter(
        (*words, "</s>")[0] for words in model.sample_many(4000, seed=1, context="a b", max_words=1)
    )
    wanted = dict(model.next_words("a b"))
    for word, weight in wanted.items():
        assert drawn[word] / 4000 == pytest.approx(weight / sum(wanted.values()), abs=0.025)


@pytest.mark.parametrize("tries_in_vain", [False, True])
def test_samples_from_wide_contexts_follow_the_distribution(tries_in_vain, write):
    # After `a`, nearly all the mass of the 1-grams is on a word that may not back off.
    chance, words = random.Random(0), [f"w{number:02}" for number in range(70)]
    rare = -7 * tries_in_vain
    unigrams = [f"{chance.uniform(-2, -1) + rare} {word}" for word in words]
    bigrams = [f"{chance.uniform(-2, -1)} a {word}" for word in words[:45]]
    lines = ["\\data\\", "ngram 1=73", "ngram 2=46", "\\1-grams:", "-99 <s>", "-99 </s>", f"-0.1 a {-rare}"]
    lines += [*unigrams, "\\2-grams:", "-99 a a", *bigrams, "\\end\\"]
    model = NgramModel.load(write("\n".join(lines)))
    count = 4000 if tries_in_vain else 40_000
    drawn = Counter(word for (word,) in model.sample_many(count, seed=1, context="a", max_words=1))
    wanted = dict(model.next_words("a", 100))
    assert drawn.keys() == wanted.keys()
    expected = {word: count * weight / sum(wanted.values()) for word, weight in wanted.items()}
    assert (
        sum((drawn[word] - mean) ** 2 / mean for word, mean in expected.items()) < 115
    )  # Chi-squared, 0.1%.


def test_a_sample_may_be_longer_than_one_call_draws(train):
    model = train([["a"] * 10**6], 2, smoothing="mle")
    assert model.sample_many(2, seed=0, max_words=40_000) == [["a"] * 40_000] * 2


def test_a_bad_sentence_is_named_by_its_index(model):
    for batch in (list, iter):
        with pytest.raises(InputError, match="sentence 3000: a token is a float"):
            model.score_many(batch(["the " * 100] * 3000 + [["the", 1.5]]))
    with pytest.raises(InputError, match="not valid Unicode"):
        model.score("the \ud800")


def test_one_seed_gives_one_sample(model, train):
    assert model.sample_many(5, seed=3) == model.sample_many(5, seed=3) != model.sample_many(5, seed=4)
    assert model.sample(seed=3) == model.sample_many(5, seed=3)[0]
    assert train(["a b c"], 2, smoothing="mle").sample_many(2) == [["a", "b", "c"]] * 2


def test_a_dead_end_in_sampling_is_an_error(write):
    unigrams = "\\1-grams:\n-99 <s> -99\n-1 </s>\n-1 a -99\n"
    model = NgramModel.load(
        write(f"\\data\\\nngram 1=3\nngram 2=1\n{unigrams}\\2-grams:\n0 <s> a\n\\end\\\n")
    )
    with pytest.raises(NoPathError) as raised:
        model.sample()
    assert raised.value.position == 1


@pytest.mark.parametrize("seed", range(8))
def test_check_finds_the_worst_context(seed, write):
    model, entries = arbitrary_model(seed, write)
    result = model.check()
    total = sum(10 ** arpa_reference.score(entries, result.context, word) for word in model.vocabulary)
    assert result.total == pytest.approx(total, rel=1e-4)
    assert result.error >= max(abs(total - 1) for total in arpa_reference.sums(entries)) * (1 - 1e-4)


@pytest.mark.parametrize("state", [-1, 10**9, 0.5, None])
def test_a_state_that_the_model_lacks_is_refused(model, state):
    with pytest.raises(InputError, match="the state is"):
        model.step(state, "the")


def test_word_ids(model):
    ids = word_ids(model, ["the", "quokka", "", "the cat", "</s>"])
    assert [model.vocabulary[word] for word in ids] == ["the", "<unk>", "<unk>", "<unk>", "</s>"]
    assert len(word_ids(model, [])) == 0
    with pytest.raises(InputError, match="got a string"):
        word_ids(model, "the")


def test_models_pickle_and_are_shared_between_threads(model, lines, saved):
    before, wanted = saved(model), model.score_many(lines).tolist()
    copy = pickle.loads(pickle.dumps(model))
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(copy.score, lines)) == wanted
    assert saved(copy) == before
