import copy
import pickle
import random
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from likeliest import InputError, Lattice, Tagger, _store, limits
from likeliest.corpus import read_labelled
from likeliest.evaluate.tagging import evaluate_tagger

CAT = [[("the", "D"), ("cat", "N"), ("runs", "V")]]


@pytest.fixture(scope="module")
def corpus(examples):
    return [list(zip(*sentence[:2], strict=True)) for sentence in read_labelled(examples / "tagged.txt")]


@pytest.fixture(scope="module")
def tagger(corpus):
    return Tagger.train(corpus)


@pytest.fixture(scope="module")
def sentences(corpus):
    rng, words = random.Random(0), [word for sentence in corpus for word, _ in sentence]
    return [
        rng.choices(words + [word + "ing" for word in words[:99]], k=rng.randrange(12)) for _ in range(400)
    ]


def saved(tagger, path):
    tagger.save(path)
    return path.read_bytes()


@pytest.mark.parametrize(
    "words", ["the fox runs", "a cat runs", "the cat sleeps", "The fox runs", "a fox ran"]
)
def test_an_unknown_word_does_not_spoil_its_neighbours(words):
    assert Tagger.train(CAT).tag(words.split()) == ["D", "N", "V"]


def test_invented_words_are_tagged_by_their_form(tagger):
    words = ["The", "glorpful", "wugs", "are", "blicking", "42", "daxes", "."]
    assert tagger.tag(words) == ["DET", "ADJ", "NOUN", "AUX", "VERB", "NUM", "NOUN", "PUNCT"]


def test_batches_agree_with_single_calls_and_keep_empty_sentences(tagger, sentences):
    assert [] in sentences
    for name in ("tag", "alternatives", "tag_with_confidence"):
        one, many = getattr(tagger, name), getattr(tagger, f"{name}_many")
        assert many(map(iter, sentences)) == many(sentences) == list(map(one, sentences))
        assert (one([]), many([]), many([[]])) == ([], [], [[]])


def test_confidence_is_the_posterior_of_the_chosen_tag(tagger):
    words = np.array(["Flies", "like", "light"])
    pairs = zip(tagger.tag(words), tagger.alternatives(words), strict=True)
    assert tagger.tag_with_confidence(words) == [(tag, choices[tag]) for tag, choices in pairs]


def test_alternatives_make_a_lattice(tagger):
    alternatives = tagger.alternatives(["Flies", "like", "light"])
    best = Lattice.from_choices(alternatives).best_path()
    assert list(best.words) == [next(iter(choices)) for choices in alternatives]


def test_the_model_depends_on_the_data_alone(tagger, corpus, examples, tmp_path, monkeypatch):
    expected = saved(tagger, tmp_path / "a")
    for threads, data in ("1", map(iter, corpus)), ("3", corpus[::-1]), ("2", examples / "tagged.txt"):
        monkeypatch.setenv("LIKELIEST_THREADS", threads)
        assert saved(Tagger.train(data), tmp_path / "b") == expected


def test_threads_share_a_tagger_and_do_not_change_it(tagger, sentences, tmp_path, monkeypatch):
    before, expected = saved(tagger, tmp_path / "a"), list(map(tagger.tag, sentences))
    monkeypatch.setenv("LIKELIEST_THREADS", "3")
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(tagger.tag_many, [sentences] * 8)) == [expected] * 8
    assert saved(tagger, tmp_path / "a") == before
    with pytest.raises(AttributeError):
        tagger.scheme = "BIO"
    with pytest.raises(ValueError, match="read-only"):
        tagger._lexicon.priors[0] = 1


@pytest.mark.parametrize("name", ["model", "model.gz"])
def test_copies_answer_alike(tagger, sentences, tmp_path, name):
    tagger.save(tmp_path / name)
    loaded = Tagger.load(tmp_path / name)
    for other in loaded, pickle.loads(pickle.dumps(loaded)), copy.deepcopy(tagger):
        assert other.alternatives_many(sentences) == tagger.alternatives_many(sentences)


def test_any_string_is_a_word():
    words = [
        "",
        " ",
        "New York",
        "a\nb",
        "10\xa0000",
        "f(x)",
        ":)",
        "1/2",
        "😀",
        "𠀋",
        "\ud800",
        "İ",
        "x" * 10**5,
    ]
    tagger = Tagger.train([[(word, f"T+{i}$")] for i, word in enumerate(words)])
    assert tagger.tag(words) == [f"T+{i}$" for i in range(len(words))]
    assert tagger.knows([*words, "\U0010ffff"]) == [True] * len(words) + [False]


def test_composed_and_decomposed_spellings_are_one_word(tmp_path):
    decomposed = unicodedata.normalize("NFD", "žąsis")
    mixed = Tagger.train([[("žąsis", "N"), (decomposed, "N"), (decomposed, "V")]])
    clean = Tagger.train([[("žąsis", "N"), ("žąsis", "N"), ("žąsis", "V")]])
    assert saved(mixed, tmp_path / "a") == saved(clean, tmp_path / "b")
    assert clean.knows([decomposed]) == [True]


def test_integer_tags_and_a_single_tag(tmp_path):
    Tagger.train([list(zip("ab", np.array([7, 0]), strict=True))]).save(tmp_path / "model")
    assert Tagger.load(tmp_path / "model").tag(["a", "b"]) == [7, 0]
    assert Tagger.train([[("a", "X")]]).nbest(["b", "a"], 5) == [(["X", "X"], 0)]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda tagger: tagger.tag("the cat"), "split it into tokens"),
        (lambda tagger: tagger.tag_many(["the", "cat"]), "split it into tokens"),
        (lambda tagger: tagger.tag([("the", "D")]), "a word must be a string"),
        (lambda tagger: tagger.tag(None), "expected a list of words"),
        (lambda tagger: tagger.alternatives(["a\0b"]), "NUL"),
        (lambda tagger: tagger.nbest(["a"], -1), "from 0 to 100,000"),
        (lambda tagger: tagger.nbest(["a"], 10**12), "from 0 to 100,000"),
        (lambda tagger: tagger.nbest(["a"] * 1000, 10**5), "over 20,000,000 tags"),
        (lambda _: Tagger.train([[], []]), "the corpus is empty"),
        (lambda _: Tagger.train([["the", "cat"]]), "pairs"),
        (lambda _: Tagger.train([[(1.5, "N")]]), "a word must be a string"),
        (lambda _: Tagger.train([[("a", ["N"])]]), "must be strings"),
        (lambda _: Tagger.train([[("a", None)]]), "None cannot be a tag"),
        (lambda _: Tagger.train([[("a", "N\n")]]), "cannot be a tag"),
        (lambda _: Tagger.train([[("a", i)] for i in range(2 * limits.TAGS)]), "the limit is 4,000"),
    ],
)
def test_bad_input_is_named(tagger, call, message):
    with pytest.raises(InputError, match=message):
        call(tagger)


def test_a_damaged_file_is_refused(tagger, tmp_path, write):
    content = saved(tagger, tmp_path / "model")
    for damaged in content[:-5], content[:-5] + b"12345":
        with pytest.raises(InputError, match="damaged"):
            Tagger.load(write(damaged))


def test_arrays_that_would_mislead_a_kernel_are_refused(tagger, tmp_path):
    settings, arrays = tagger._parts()
    for name, array in arrays.items():
        wrong = [array[:0], np.stack([array, array]), array.astype(bool)]
        for value in [np.nan, np.inf] if array.dtype.kind == "f" else [-1, np.iinfo(array.dtype).max]:
            wrong.append(np.full_like(array, np.array(value).astype(array.dtype)))
        if name in ("kinds", "lexicon.words", "lexicon.features"):
            wrong[0] = array[::-1]  # An empty table is harmless.
            wrong += [np.where(np.arange(array.shape[1]) == 1, value, array) for value in (-1, 2**40)]
        for replacement in wrong:
            _store.save(
                tmp_path / "model", _store.Format("tagger", 1), settings, arrays | {name: replacement}
            )
            with pytest.raises(InputError, match="damaged"):
                Tagger.load(tmp_path / "model")


@pytest.mark.parametrize(
    ("files", "column", "least"),
    [
        ("en_ewt-ud-{}.conllu.xz", "upos", 0.945),
        ("en_ewt-ud-{}.conllu.xz", "xpos", 0.94),
        ("lt_alksnis-ud-{}.conllu.xz", "upos", 0.90),
        ("lt_alksnis-ud-{}.conllu.xz", "xpos", 0.75),
        ("wnut17-{}.conll.xz", None, 0.16),
        ("conll2000-{}.txt.xz", None, 0.88),
    ],
)
def test_accuracy_on_real_corpora(shared, files, column, least):
    folder = shared / "data/tagged"
    tagger = Tagger.train(folder / files.format("train"), column=column)
    scores = evaluate_tagger(tagger, folder / files.format("test"))
    assert (scores.span_f1 if column is None else scores.accuracy) > least


def test_accuracy_on_brown(shared):
    train = list(read_labelled(shared / "data/tagged/brown.txt.xz"))
    test = train[9::10]
    del train[9::10]
    assert evaluate_tagger(Tagger.train(train), test).accuracy > 0.968
