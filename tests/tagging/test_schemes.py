import random

import pytest

from likeliest import Tagger
from likeliest.evaluate.spans import Span, find_spans

WORDS = list("abcdefgh")


def encode(spans, length, scheme):
    """The only labels that the scheme has for these spans."""
    tags = ["O"] * length
    starts, ends = {(span.start, span.kind) for span in spans}, {(span.end, span.kind) for span in spans}
    for start, end, kind in spans:
        roles = ["I"] * (end - start)
        if scheme in ("BIO", "BIOES", "BILOU") or (scheme == "IOB1" and (start, kind) in ends):
            roles[0] = "B"
        if scheme in ("IOE2", "BIOES") or (scheme == "IOE1" and (end, kind) in starts):
            roles[-1] = "S" if roles == ["B"] else "E"
        if scheme == "BILOU":
            roles[-1] = "U" if roles == ["B"] else "L"
        if scheme in ("BIOE", "BIOS", "IOES"):
            first, last, alone = {"BIOE": "BEB", "BIOS": "BIS", "IOES": "IES"}[scheme]
            roles = [alone] if len(roles) == 1 else [first, *roles[2:], last]
        tags[start:end] = [f"{role}-{kind}" for role in roles]
    return tags


def random_sentence(rng, scheme):
    spans, position = [], 0
    for _ in range(4):
        position += (size := rng.randint(1, 3))
        if rng.random() < 0.7:
            spans.append(Span(position - size, position, rng.choice(["PER", "creative-work"])))
    tags = encode(spans, position, scheme)
    assert find_spans(tags) == spans
    # Each tag has words of its own, so that shuffled words pull towards illegal sequences.
    return [(tag + rng.choice("xy"), tag) for tag in tags]


@pytest.mark.parametrize("scheme", ["BIO", "IOB1", "IOE1", "IOE2", "BIOES", "BILOU", "BIOE", "BIOS", "IOES"])
def test_no_tagging_is_illegal(scheme):
    rng = random.Random(0)
    corpus = [random_sentence(rng, scheme) for _ in range(300)]
    tagger, vocabulary = Tagger.train(corpus), sorted({word for sentence in corpus for word, _ in sentence})
    assert tagger.scheme == scheme.replace("BILOU", "BIOES")
    for sentence in corpus[:50]:
        assert tagger.tag([word for word, _ in sentence]) == [tag for _, tag in sentence]
    for _ in range(200):
        words = rng.choices([*vocabulary, "new"], k=rng.randint(1, 7))
        for tags in [tagger.tag(words), *(tagging.tags for tagging in tagger.nbest(words, 8))]:
            assert tags == encode(find_spans(tags), len(tags), scheme)


def train(*sentences):
    return Tagger.train([list(zip(WORDS, tags.split(), strict=False)) for tags in sentences])


def test_slips_in_the_training_data_are_not_repeated():
    tagger = train("B-X I-X O", "O B-X", "B-X O B-X", "I-X O")
    assert tagger.scheme == "BIO"
    assert "I-X" not in tagger.alternatives(["a", "b"])[0]


@pytest.mark.parametrize("stray", ["E-X", "L-X", "S-X", "U"])
def test_a_stray_label_does_not_forbid_the_common_ones(stray):
    tagger = train(*["B-X I-X O B-X O"] * 50, f"O O O O O {stray}")
    assert tagger.tag(WORDS[:5]) == ["B-X", "I-X", "O", "B-X", "O"]


@pytest.mark.parametrize(("pair", "alone"), [("B-X I-X", "B-X"), ("B-X E-X", "S-X")])
def test_a_word_that_was_only_seen_inside_a_span_can_open_one(pair, alone):
    corpus = [[*zip(["New", "York"], pair.split(), strict=True), ("is", "O")], [("Rome", alone), ("is", "O")]]
    assert Tagger.train(corpus * 500).tag(["York", "is"]) == [alone, "O"]


def test_a_sentence_has_a_legal_tagging_when_no_tag_can_stand_alone():
    assert train("B-X E-X", "B-X I-X E-X").tag_many([["a"], ["a", "b"]]) == [["S-X"], ["B-X", "E-X"]]
    assert train("x-b x-l", "x-b x-i x-l").tag(["a"]) == ["x-u"]
    assert train("b-x i-x o", "o b-x").tag(["b"]) != ["i-x"]
    assert train("B-X I-X").tag(["b"]) == ["B-X"]


@pytest.mark.parametrize(
    ("sentences", "scheme"),
    [
        (["B I O", "O B"], "BIO"),
        (["B M E S", "S B E"], "BIOES"),
        (["I-X O I-X I-X"], "IOB1"),
        (["B_X I_X O"], "BIO"),
        (["B-X I-X O [PAD]"], "BIO"),
        (["X-B X-I O", "O Y_B"], "BIO"),
        (["b-x i-x o"], "BIO"),
        (["x-b x-e x-s O"], "BIOES"),
        (["n-s n-m v-i v-s"], None),
        (["S B E V A I"], None),
        (["B B S S M", "M S B"], None),
        (["i M o"], None),
        (["S-X NN VB JJ I"], None),
    ],
)
def test_schemes_are_told_from_other_tags(sentences, scheme):
    assert train(*sentences).scheme == scheme
