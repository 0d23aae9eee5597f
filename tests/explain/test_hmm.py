import json
import math
import pickle
import re
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from gallery import dense, explanation, reports

from likeliest import HMM, HMMClassifier
from likeliest.explain.notation import Notation


@pytest.fixture
def machine(examples):
    return HMM.load(examples / "machine.json")


def lines(work):
    return [" ".join(line.split()) for line in str(work).splitlines()]


def test_each_cell_shows_its_arithmetic(machine):
    work = machine.explain(["hum", "rattle"])
    assert "sound1: p(sound|<s>) p(hum|sound) = 9/10 x 4/5 = 18/25" in lines(work)
    assert "sound1 p(worn|sound) p(rattle|worn) = 0.72 x 0.2 x 0.5 = 0.072 <- best" in lines(
        work.options(decimals=True)
    )
    assert work.viterbi[1] == {"sound": Fraction(72, 625), "worn": Fraction(9, 125)}


NUMBER = r"\d[\d./]*(?:e-\d+)?"
EQUATION = re.compile(rf"(?:= |: \()((?:{NUMBER} x )+{NUMBER})(?:\) / \(({NUMBER})\))? ([=≈]) ({NUMBER})")


@pytest.mark.parametrize("decimals", [False, True])
@pytest.mark.parametrize(("states", "length"), [(2, 3), (3, 12), (12, 40)])
def test_the_printed_arithmetic_is_right(states, length, decimals):
    text = str(dense(states).explain([f"w{n % 7}" for n in range(length)], decimals=decimals))
    equations = EQUATION.findall(text)
    assert len(equations) > 3 * states * length
    for factors, divisor, sign, result in equations:
        value = math.prod(map(Fraction, factors.split(" x "))) / Fraction(divisor or 1)
        is_exact = sign == "=" and "." not in factors + divisor
        assert abs(value / Fraction(result) - 1) <= (0 if is_exact else 0.003)


def test_long_fractions_equal_the_plain_recurrence():
    hmm, words = dense(4), [f"w{n % 7}" for n in range(60)]
    model = {(one.factor.given, one.factor.outcome): one.factor.probability for one in parameters(hmm.draw())}
    forward = {state: model[None, state] * model[state, words[0]] for state in hmm.states}
    for word in words[1:]:
        forward = {b: sum(p * model[a, b] for a, p in forward.items()) * model[b, word] for b in forward}
    work = hmm.explain(words)
    assert work.forward[-1] == forward
    assert {state: Fraction(text) for state, text in work.to_dict()["forward"][-1].items()} == forward
    for state, text in work.options(decimals=True).to_dict()["forward"][-1].items():
        assert len(text) < 20
        assert abs(Fraction(text) / forward[state] - 1) < 1e-11


def parameters(view):
    return [*view.transitions(), *(one for state in view.states for one in view.emissions(state))]


def test_a_dead_cell_of_the_backward_trellis_names_its_zeros():
    assert "N3: p(N|N) = p(plants|A) = 0" in lines(explanation("trellis"))


def test_every_tie_is_shown():
    half = {"a": "1/2", "b": "1/2"}
    shown = lines(HMM(half, {"a": half, "b": half}, {"a": {"x": 1}, "b": {"x": 1}}).explain(["x", "x"]))
    assert shown[4:9] == ["Best path 4 paths tie:", "a a", "a b", "b a", "b b"]
    assert "= 1/4, from a1 and b1" in shown


def test_given_states_are_factored_even_if_impossible(machine):
    work = machine.explain(["hum", "squeal"], ["sound", "sound"], show="joint")
    assert lines(work)[6:8] == ["= 9/10 x 4/5 x 4/5 x 0", "= 0"]
    assert lines(work.options(blank=True))[-1] == "P(sound sound, hum squeal) ________"


def test_no_path_names_the_zeros():
    shown = lines(explanation("no path"))
    assert "Best path None: no path reaches observation 2 (position 1, from 0), 'the'" in shown
    assert shown[7:10] == ["Paths end at D1, because", "p(D|D) = 0", "p(the|N) = 0"]
    assert "p(</s>|D) = 0" in lines(reports().explain(["the"], show="answer"))
    assert "'zebra', which no state emits" in reports().explain(["the", "zebra"]).failure


def test_a_late_failure_is_the_part_that_is_shown(machine):
    text = str(machine.explain(["hum"] * 700 + ["bang"] + ["hum"] * 50, show="viterbi"))
    assert "Steps 643 to 702 of 751 are shown." in text
    assert "worn701: p(bang|worn) = 0" in text


def test_estimates_show_their_counts():
    corpus = [[("a", "X"), ("b", "X"), ("a", "Y")], [("a", "X")]]
    assert {"p(</s>|X) 1 3 1 / 3 1/3", "p(a|X) 2 3 2 / 3 2/3"} <= {*lines(HMM.train(corpus, True).draw())}
    smoothed = HMM.train(corpus, transition_smoothing=0.5, emission_smoothing=1)
    assert {"p(Y|<s>) 0 2 (0 + 0.5) / (2 + 0.5 x 2) 1/6", "p(b|Y) 0 1 (0 + 1) / (1 + 1 x 2) 1/3"} <= {
        *lines(smoothed.draw())
    }


def test_counts_are_not_offered_for_a_parameter_that_was_edited(tmp_path):
    HMM.train([[("a", "X"), ("b", "X")]]).save(path := tmp_path / "model.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | {"emissions": {"X": {"a": "1/4", "b": "3/4"}}}))
    assert "p(a|X) 1/4" in lines(HMM.load(path).draw())


def test_a_large_model_says_what_it_left_out():
    work = explanation("large trellis")
    for format in ("text", "svg", "latex", "dot"):
        assert "Left out: 210 possible cells" in work.render(format)
    assert "and 15 more, none greater" in lines(work)
    assert sum(work.posteriors[3].values()) == 1
    assert "Of 20 states, the leading 8 are shown." in str(explanation("large model"))


def test_work_too_large_for_fractions_says_that_it_is_rounded():
    hmm, words = dense(150), ["w1", "w2", "w3"] * 4
    work = hmm.explain(words)
    assert "the numbers are rounded" in " ".join(lines(work))
    assert f"Best path {' '.join(hmm.decode(words).states)}" in lines(work)


def test_numbered_states_and_arrays():
    work = HMM([0.5, 0.5], [[0, 1], [1, 0]], [[1, 0], [0, 1]]).explain(np.array([0, 1]))
    assert "1@2: 0@1 p(1|0) p(1|1) = 1/2 x 1 x 1 = 1/2" in lines(work)
    assert json.loads(work.render("json"))["best"] == {"probability": "1/2", "all": [[0, 1]]}


def test_a_missing_observation_costs_nothing(machine):
    work = machine.explain(["hum", None])
    assert work.total == machine.explain(["hum"]).total
    assert "p(missing|worn)" in str(work)


def test_a_word_is_named_as_the_model_reads_it(examples):
    hmm = HMM.train(examples / "reports.txt", lowercase=True, unknown=1)
    assert re.search(r"p\(the\|D\) p\(N\|D\) p\(<unk>\|N\)", str(hmm.explain(["THE", "zebra"])))


def test_a_classifier_compares_priors_times_totals():
    models = {
        name: HMM({"s": 1}, {"s": {"s": 1}}, {"s": {"x": p, "y": 1 - p}})
        for name, p in [("a", 0.5), ("b", 0.25)]
    }
    classifier = HMMClassifier(models, {"a": "1/4", "b": "3/4"})
    assert {"Likeliest class b", "a 1/4 1/2 1/8 2/5"} <= {*lines(classifier.explain(iter(["x"])))}
    assert "no class allows this" in classifier.explain(["z"]).to_dict()["error"]


def test_a_plot_lists_the_stretches_of_the_best_path(machine):
    work = machine.draw(iter(["hum"] * 9 + ["squeal"] * 5))
    assert [line.rsplit(" ", 1)[0] for line in lines(work)[-2:]] == ["sound 1 9", "worn 10 14"]


def test_a_model_draws_itself_and_still_pickles(machine):
    assert ">worn</text>" in machine._repr_html_()
    assert pickle.loads(pickle.dumps(machine)).states == machine.states


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (Fraction(1, 10**15), "= 1e-15"),
        (Fraction(1, 3**40), "≈ 8.225e-20"),
        (1 - Fraction(1, 10**20), "≈ 1.000"),
        (Decimal("2.5e-9000000"), "≈ 2.5e-9000000"),
        (Fraction(1, 3 * 10**5000), "≈ 3.333e-5001"),
    ],
    ids=range(5),
)
def test_a_rounded_number_never_passes_for_exact(value, text):
    assert Notation().equals(value) == text
