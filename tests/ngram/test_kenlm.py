"""Against the recorded answers of KenLM and SRILM."""

import json
import warnings

import arpa_reference
import pytest

from likeliest import LikeliestWarning, NgramModel
from likeliest.ngram.stepping import step, word_ids

FOREIGN = range(7)


@pytest.mark.parametrize(("name", "order", "prune"), [("lmplz3", 3, []), ("lmplz4_prune", 4, [0, 0, 1])])
def test_estimates_are_those_of_lmplz(folder, tmp_path, name, order, prune):
    model = NgramModel.train(folder / "train.txt", order, prune=prune)
    model.save(tmp_path / "model.arpa")
    ours, theirs = map(arpa_reference.read, [tmp_path / "model.arpa", folder / f"expected/{name}.arpa.gz"])
    theirs["<s>",] = (ours["<s>",][0], theirs["<s>",][1])
    arpa_reference.assert_same(ours, theirs)
    report = (folder / f"expected/{name}.out").read_text().splitlines()
    lines = (folder / "test.txt").read_text().splitlines()
    assert [model.score(line) for line in lines] == pytest.approx(
        [float(line.split()[1]) for line in report[:-4]], abs=1e-4
    )


def test_lmplz_and_its_binary_form_give_the_same_scores(folder, tmp_path):
    model = NgramModel.load(folder / "expected/lmplz3.arpa.gz")
    model.save(tmp_path / "model.bin")
    first = (folder / "test.txt").read_text().splitlines()[0]
    wanted = float((folder / "expected/lmplz3.out").read_text().split()[1])
    assert NgramModel.load(tmp_path / "model.bin").score(first) == model.score(first)
    assert model.score(first) == pytest.approx(wanted, abs=1e-5)


def foreign(folder, number):
    case = json.loads((folder / "foreign/expected.json").read_text())[number]
    with warnings.catch_warnings():
        if case["file"].startswith("kaldi"):  # Their headers count too few entries.
            warnings.simplefilter("ignore", LikeliestWarning)
        return case, NgramModel.load(folder / "foreign" / case["file"])


@pytest.mark.parametrize("number", FOREIGN)
def test_foreign_files_score_as_their_entries_say(folder, number):
    case, model = foreign(folder, number)
    entries = arpa_reference.read(folder / "foreign" / case["file"])
    unknown = model.lexicon.unknown_word
    for sentence in case["sentences"]:
        words = [word if (word,) in entries else unknown for word in [*sentence["text"].split(), "</s>"]]
        state, total = model.begin_state, 0
        for place, word in enumerate(word_ids(model, words).tolist()):
            score, state = step(model.tables, state, word)
            history = ["<s>", *words[:place]][-model.order :][place + 1 >= model.order :]
            assert score == pytest.approx(arpa_reference.score(entries, history, words[place]), abs=1e-5)
            total += score
        assert model.score(sentence["text"]) == pytest.approx(total)
        if case["kenlm_loads"]:
            assert total == pytest.approx(sentence["kenlm_logprob"], abs=1e-4)
            ours = model.token_scores(sentence["text"])
            for end, (token, (score, length, oov)) in enumerate(
                zip(ours, sentence["kenlm_words"], strict=True), 2
            ):
                assert (token.log10_probability, token.oov) == (pytest.approx(score, abs=1e-4), oov)
                # KenLM invents the suffixes that a file lacks, and then reports matching them.
                assert token.order == length or ("<s>", *words)[end - length : end] not in entries


def test_perplexities_are_those_of_query(folder):
    result = NgramModel.train(folder / "train.txt").perplexity(folder / "test.txt")
    report = [
        float(line.split()[-1]) for line in (folder / "expected/lmplz3.out").read_text().splitlines()[-4:]
    ]
    ours = [result.perplexity, result.perplexity_without_oovs, result.oovs, result.words + result.sentences]
    assert ours == pytest.approx(report, rel=1e-6)


def test_fallback_discounts_are_those_of_lmplz(folder, entries_of):
    # lmplz takes the blank line for a sentence, which we do only if it has its marks.
    lines = [line or "<s> </s>" for line in (folder / "blank.txt").read_text().splitlines()]
    with pytest.warns(LikeliestWarning, match="0.5, 1, 1.5"):
        ours = entries_of(NgramModel.train(lines))
    theirs = arpa_reference.read(folder / "expected/lmplz_fallback.arpa.gz")
    arpa_reference.assert_same(ours, theirs | {("<s>",): (ours["<s>",][0], theirs["<s>",][1])})


@pytest.mark.parametrize(
    ("order", "with_oovs", "without"), [(3, 144.6402, 129.4381), (5, 139.1060, 124.4235)]
)
def test_full_size_perplexities(shared, order, with_oovs, without):
    text = shared / "data" / "text"
    model = NgramModel.train(sorted(text.glob("train*")), order)
    assert model.sizes == (141663, 2634545, 9179816, 15702844, 18873785)[:order]
    result = model.perplexity(text / "test.txt.xz")
    assert result[:2] == pytest.approx((with_oovs, without), abs=1e-4)
    assert result.oovs == 4705
