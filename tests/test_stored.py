"""A model that an earlier release saved opens with the same scores. Add to `stored/`, and never replace."""

import json
from pathlib import Path

import pytest

from likeliest import HMM, Grammar, HMMClassifier, NgramModel, Tagger

STORED = Path(__file__).parent / "stored"
EXPECTED = json.loads((STORED / "scores.json").read_text("utf-8"))
WORDS = ["the", "fire", "gives", "light"]


def scores_of(path):
    match path.name.partition("-")[0]:
        case "hmm":
            return [HMM.load(path).log_likelihood(words) for words in (WORDS, ["unseen", "water"])]
        case "gaussian":
            return [HMM.load(path).log_likelihood([1.0, None, 3.5])]
        case "classifier":
            return list(HMMClassifier.load(path).classify(WORDS).posteriors.values())
        case "tagger":
            return [max(tags.values()) for tags in Tagger.load(path).alternatives([*WORDS, "glorping"])]
        case "ngram":
            return NgramModel.load(path).score_many(["the cook slept .", "unseen the"]).tolist()
        case "grammar":
            return [
                Grammar.load(path)
                .parse(["We", "saw", "a", "quokka", "."], objective="derivation")
                .log_probability
            ]


@pytest.mark.parametrize("path", sorted(STORED.glob("*-v*")), ids=lambda path: path.name)
def test_it_opens_with_the_same_scores(path):
    assert scores_of(path) == pytest.approx(EXPECTED[path.name], rel=1e-5)
