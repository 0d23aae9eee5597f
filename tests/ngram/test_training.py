"""What training takes as text, and that the model depends on nothing else."""

import bz2
import gzip
import lzma
import random
import tracemalloc
from collections import Counter

import numpy as np
import pytest

from likeliest import InputError, LikeliestWarning, NgramModel
from likeliest.ngram import Mixture, trie
from likeliest.ngram.reading import Reading


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("bom.txt", lambda text: b"\xef\xbb\xbf" + text),
        ("crlf.txt", lambda text: text.replace(b"\n", b"\r\n")),
        ("cr.txt", lambda text: text.replace(b"\n", b"\r")),
        ("unended.txt", bytes.rstrip),
        ("blank.txt", lambda text: b"\n" + text.replace(b"\n", b"\n \t\n\n")),
        ("spaces.txt", lambda text: text.replace(b" ", b" \t\v\f ")),
        ("marked.txt", lambda text: b"".join(b"<s> " + line + b" </s>\n" for line in text.splitlines())),
        ("text.gz", gzip.compress),
        ("text.bz2", bz2.compress),
        ("text.xz", lzma.compress),
    ],
)
def test_a_file_as_people_save_it(train, model, examples, write, saved, name, change):
    assert saved(train(write(change((examples / "text.txt").read_bytes()), name))) == saved(model)


def test_every_kind_of_iterable_gives_the_same_bytes(train, model, lines, saved, write):
    def one_list_again_and_again():
        tokens = []
        for line in lines:
            tokens[:] = line.split()
            yield tokens

    halves = [write("\n".join(half), f"{number}.txt") for number, half in enumerate([lines[:70], lines[70:]])]
    for text in [
        iter(lines),
        reversed(lines),
        [line + "\n" for line in lines],
        [line.split() for line in lines],
        [iter(line.split()) for line in lines],
        one_list_again_and_again(),
        np.array(lines),
        halves,
        halves[0].parent,
    ]:
        assert saved(train(text)) == saved(model)


def test_bytes_do_not_depend_on_how_the_work_is_split(train, saved, monkeypatch):
    words = random.Random(0)
    text = [[int(words.paretovariate(0.4)) for _ in range(words.randrange(9))] for _ in range(3000)]
    whole = saved(train(text, 4, prune=[0, 0, 1]))
    monkeypatch.setattr(trie, "RUN_SIZE", 50)
    for threads in "13":
        monkeypatch.setenv("LIKELIEST_THREADS", threads)
        assert saved(train(text, 4, prune=[0, 0, 1])) == whole


def test_the_ngrams_are_those_of_the_text(train):
    words = random.Random(1)
    spellings = ["x" * length + end for length in range(40) for end in ("a", "b", "é", "\0", "\x1f")]
    text = [["<s>", *words.choices(spellings, k=words.randrange(1, 60)), "</s>"] for _ in range(200)]
    model = train(text, 3, smoothing="mle")
    counts = Counter(
        tuple(line[i : i + n]) for line in text for n in (2, 3) for i in range(len(line) - n + 1)
    )
    trigrams = {ngram: 10**score for ngram, score, _ in model.ngrams(3)}
    assert trigrams == pytest.approx(
        {key: count / counts[key[:2]] for key, count in counts.items() if key[2:]}
    )


def test_only_ascii_white_space_splits(train, saved, write):
    model = train(["10\xa0000 miles\u2003away\x85now\x1c!"])
    again = NgramModel.load(write(saved(model, "model.arpa")))
    assert again.vocabulary == ("10\xa0000", "</s>", "<s>", "<unk>", "miles\u2003away\x85now\x1c!")
    assert [token.oov for token in again.token_scores("10\xa0000 10")] == [False, True, False]


def test_integers_stay_integers(train, saved, write):
    model = train(np.array([[7, 300, -1], [7, 300, 2]]), 2)
    for loaded in (NgramModel.load(write(saved(model, name), name)) for name in ("m.lm", "m.arpa")):
        assert loaded.next_words([7], 1)[0][0] == 300
        assert loaded.score([7, 300]) == loaded.score(np.array([7, 300])) == model.score("7 300")


def test_characters_and_tokens_with_spaces(train, saved, write):
    model = train(["  ab \t ba "], 3, characters=True)
    assert saved(train([list("ab ba")], 3, characters=True)) == saved(model)
    again = NgramModel.load(write(saved(model, "model.arpa")))
    assert [token.word for token in again.token_scores("a b")] == ["a", " ", "b", "</s>"]
    assert [again.next_words(start, 1)[0][0] for start in ("ab", "ab ")] == [" ", "b"]
    pieces = train([["a", " b", "\n"]], 2)
    assert [token.oov for token in pieces.token_scores([" b", "b", "\n"])] == [False, True, False, False]


def test_lower_casing_is_remembered(train, saved, write):
    model = train(["ÉTÉ Chaud"], lowercase=True)
    for loaded in (NgramModel.load(write(saved(model, name), name)) for name in ("m.lm", "m.arpa")):
        assert (
            loaded.score("Été CHAUD")
            == loaded.score(["Été", "chaud"])
            == train(["été chaud"]).score("été chaud")
        )
        assert "CHAUD" in loaded


@pytest.mark.parametrize("options", [{"vocabulary_size": 2}, {"vocabulary": {"a", "b"}}, {"prune": [1]}])
def test_words_outside_the_vocabulary_are_trained_as_unknown(train, saved, options):
    wanted = train(["a b <unk> a", "b <unk>"], 1 if "prune" in options else 3)
    assert saved(train(["a b c a", "b d"], wanted.order, **options)) == saved(wanted)


def test_a_listed_word_that_is_never_seen_gets_a_probability(train):
    model = train(["a b"], vocabulary=["a", "b", "c"])
    assert "c" in model
    assert dict(model.next_words())["c"] == dict(model.next_words())["<unk>"] > 0


@pytest.mark.parametrize(("order", "characters"), [(1, False), (3, False), (12, True), (20, False)])
def test_kneser_ney_trains_on_anything(saved, write, order, characters):
    with pytest.warns(LikeliestWarning, match="fallback discounts 0.5, 1, 1.5") as warnings:
        model = NgramModel.train(["a b"], order, characters=characters)
    assert len(warnings) == 1
    for loaded in (NgramModel.load(write(saved(model, name), name)) for name in ("m.lm", "m.arpa")):
        assert (loaded.order, loaded.score("a b")) == (order, model.score("a b"))
        assert loaded.check().error < 1e-6


def test_marks_inside_a_line_leave_the_model_normalised(train):
    model = train(["a <s> b </s> c <unk>", "<s> <s> a </s> </s>"], 4)
    assert model.check().error < 1e-6
    assert model.score("a <s> b") > -np.inf


def test_memory_follows_the_data(train, lines):
    train(lines, 5)
    tracemalloc.start()
    train(lines * 5, 5)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10**7


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ([], {}, "no text"),
        (["", " "], {}, "no text"),
        ("time flies", {}, "put them in a list"),
        ([__file__], {}, "names a file"),
        (5, {}, "expected a list of sentences"),
        ([b"a b"], {}, "got bytes"),
        (["a", None], {}, "got NoneType"),
        ([["a", ""]], {}, "empty"),
        ([[1.5]], {}, "is a float"),
        (["a \udc80"], {}, "not valid Unicode"),
        (["a"], {"order": 0}, "from 1 to 100"),
        (["a"], {"order": 2.5}, "whole number"),
        (["a"], {"order": 10**12}, "from 1 to 100"),
        (["a"], {"prune": [0, 2, 1]}, "fall as the order rises"),
        (["a"], {"prune": [0] * 4}, "4 counts to prune for 3 orders"),
        (["a"], {"vocabulary_size": 0}, "whole number"),
        (["a"], {"vocabulary": "words.txt"}, "got a string"),
        (["a"], {"smoothing": "kn"}, "try modified-kneser-ney"),
        (["a"], {"amount": 1}, "takes no amount"),
        (["a"], {"smoothing": "absolute", "amount": 2}, "up to 1"),
        (["a"], {"smoothing": "add", "amount": float("nan")}, "above 0"),
        (["a"], {"smoothing": "good-turing", "interpolate": True}, "no interpolated form"),
    ],
)
def test_bad_arguments_are_named(text, options, message):
    with pytest.raises(InputError, match=message):
        NgramModel.train(text, **options)


def test_the_wrong_kind_of_file_is_named(model, saved, write):
    for content, message in [
        (saved(model, "model.arpa"), "is an ARPA language model"),
        (saved(model), "is a likeliest model file"),
        ('{"text": "a b"}\n', "--field"),
        ("café\n".encode("latin-1"), "--encoding"),
        ("\n", r"data.txt: there is no text"),
    ]:
        with pytest.raises(InputError, match=message):
            NgramModel.train(write(content))


@pytest.mark.parametrize(
    "odd",
    [[], ["a b"], ["a\tb"], ["a\nb"], [-5, 0, 10**15 - 1], [10**15], [2**63], [2**70], [True], ["a", 1]],
)
@pytest.mark.parametrize("usual", [["a", "b"], [7, 300], np.array([7, 300], np.uint16)])
def test_a_batch_is_spelt_as_its_sentences_are(usual, odd):
    batch = [usual] * 9 + [np.array(odd) if isinstance(usual, np.ndarray) and odd != ["a", 1] else odd]
    lines = Reading().padded_batch(batch).decode().split("\n")[:-1]
    assert [line.strip() for line in lines] == [Reading().joined(sentence) for sentence in batch]


def test_nodes_past_32_bits_change_no_value(train, lines, saved, write, monkeypatch):
    def outcome():
        model = train(lines, 4, smoothing="witten-bell", interpolate=False)
        again = NgramModel.load(write(saved(NgramModel.load(write(saved(model, "model.arpa"))))))
        smaller = Mixture([again, train(lines[:9], 2)]).merge().prune(1e-3)
        return model.tables.suffixes.dtype, saved(smaller, "model.arpa"), again.score(lines[0])

    narrow = outcome()
    monkeypatch.setattr(trie, "_NARROW_BELOW", 500)
    assert outcome() == (np.int64, *narrow[1:])


def test_words_that_share_a_long_start_or_differ_by_a_nul_are_distinct(train):
    stems = ["x" * length for length in range(1, 36)]
    words = [stem + end for stem in stems for end in ("", "\0", "\0\0", "a", "é")]
    # More distinct words in one block than its first table has room for.
    model = train([words[::2], " ".join(map(str, range(40_000)))], 1)
    assert [word for word in words if word in model] == words[::2]
    assert len(model.vocabulary) == len(words[::2]) + 40_003
    assert [token.word for token in model.token_scores(words) if not token.oov] == [*words[::2], "</s>"]
