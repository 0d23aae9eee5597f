import pytest
from hypothesis import given
from hypothesis import strategies as st
from lattice_reference import edit_distance

from likeliest import InputError, LikeliestWarning
from likeliest.evaluate.transcripts import WordErrors, read_transcripts, word_errors

SENTENCES = st.lists(st.sampled_from(["a", "bb", "c", "ω"]), max_size=8)


@given(SENTENCES, SENTENCES)
def test_errors_are_the_edit_distance(reference, hypothesis):
    found = WordErrors.of(reference, hypothesis)
    assert found.errors == edit_distance(reference, hypothesis)
    assert found.insertions - found.deletions == len(hypothesis) - len(reference)
    assert found.wrong_sentences == (reference != hypothesis)


@pytest.mark.parametrize(
    ("split", "errors", "words"), [("dev", 445, 776), ("test", 725, 1116), ("clean", 153, 574)]
)
def test_the_recognisers_published_rates(shared, split, errors, words):
    found = word_errors(
        *(read_transcripts(shared / "data" / "lattices" / f"{split}.{end}.txt") for end in ("ref", "hyp"))
    )
    assert (found.errors, found.words) == (errors, words)


def test_both_kinds_of_transcript(write):
    expected = {"one": ["a", "(b)"], "two": []}
    assert read_transcripts(write("\ufeffone\ta  (b)\r\n\r\ntwo")) == expected
    assert read_transcripts(write("a (b) (one)\n(two)\n")) == expected


def test_an_id_may_not_repeat(write):
    with pytest.raises(InputError, match="line 2: the id 'the' is used twice"):
        read_transcripts(write("the cat\nthe dog\n"))


def test_nothing_is_left_out_silently():
    references = {"one": ["a"], "two": ["b"]}
    with pytest.raises(InputError, match="such as 'two', have no hypothesis"):
        word_errors(references, {"one": ["a"]})
    with pytest.raises(InputError, match="no reference for 'three'"):
        word_errors(references, {"three": []}, subset=True)
    assert word_errors(references, {"one": ["x"]}, subset=True).word_error_rate == 1


def test_a_difference_of_case_is_pointed_out():
    with pytest.warns(LikeliestWarning, match="case"):
        assert word_errors({"one": ["THE", "CAT"]}, {"one": ["the", "cat"]}).errors == 2


def test_sentence_marks_and_silences_are_not_words(write):
    references = read_transcripts(write("<s> a <sil> b </s> (one)\n"))
    for hypothesis in ["a", "b"], ["<s>", "a", "b", "</s>"]:
        assert word_errors(references, {"one": hypothesis}) == WordErrors(words=2, sentences=1)
