"""Every cell and tie of the classroom problems, exactly."""

import json

import pytest

from likeliest import HMM
from likeliest.exact.comparison import Comparison
from likeliest.exact.sequences import trellis_of

PROBLEMS = ["child", "young-man-wall", "time-flies", "english", "spanish", "squirrels", "headlines", "kisses"]


@pytest.fixture(scope="module")
def textbook(shared):
    return json.loads((shared / "conformance/hmm/textbook.json").read_text("utf-8"))


@pytest.mark.parametrize("name", PROBLEMS)
def test_every_cell_and_tie(shared, textbook, name):
    problem = textbook[name]
    models = [HMM(**problem["model"])]
    if "corpus" in problem:
        models.append(HMM.train(shared / "conformance/hmm" / problem["corpus"], problem["end_state"]))
    for model in models:
        for expected in problem["decode"]:
            record = trellis_of(model, expected["observations"]).to_dict()
            assert {key: record[key] for key in expected} == expected
            assert ("no_path_at" in record) == ("no_path_at" in expected)


def test_the_likeliest_class_is_not_that_of_the_best_path(textbook):
    expected = textbook["language-choice"]
    models = {name: HMM(**textbook[name]["model"]) for name in expected["classes"]}
    record = Comparison.of(models, {"english": (3, 4), "spanish": (1, 4)}, expected["observations"]).to_dict()
    assert {key: record[key] for key in expected} == expected
    assert (record["likeliest"], record["best_path"]) == (["spanish"], ["english"])
