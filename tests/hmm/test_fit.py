"""What `HMM.fit` finds with its defaults, and what it says about it."""

import math
import pickle
import re
import tarfile

import numpy as np
import pandas as pd
import polars as pl
import pytest
from pytest import approx

from likeliest import HMM, InputError, LikeliestWarning, NoPathError
from likeliest.corpus import read_labelled
from likeliest.hmm import Gaussian, LogLikelihoods, Poisson

HALF = [0.5, 0.5]


def sticky(emissions, states, stay=0.95):
    return HMM(np.full(states, 1 / states), stay * np.eye(states) + (1 - stay) / states, emissions)


def sampled(hmm, steps=1500, seed=0):
    outcome = hmm.sample(steps, seed=seed)
    return np.array(outcome.observations), np.array(outcome.states)


TWO = sticky(Gaussian([0, 4], [1, 2]), 2)
STRUCTURES = {
    "variance alone": sticky(Gaussian([0, 0], [1, 9]), 2, 0.98),
    "correlation alone": sticky(
        Gaussian(np.zeros((2, 2)), covariances=[[[1, 0.8], [0.8, 1]], [[1, -0.8], [-0.8, 1]]]), 2
    ),
    "far apart": sticky(Gaussian([0, 5, 1e4], [1, 1, 1]), 3),
    "counts": sticky(Poisson([0.2, 3, 10, 1000]), 4, 0.9),
    "a cycle of symbols": HMM([1, 0, 0], 0.9 * np.roll(np.eye(3), 1, 1) + 0.1 / 3, 0.7 * np.eye(3) + 0.1),
}


@pytest.mark.parametrize("name", STRUCTURES)
def test_defaults_do_as_well_as_a_start_at_the_truth(name):
    truth = STRUCTURES[name]
    family, covariance = truth.parameters.family.name, "full" if "correlation" in name else "diagonal"
    for seed in range(3):
        values, _ = sampled(truth, seed=seed)
        fit = HMM.fit(values, len(truth.states), family, covariance=covariance, seed=seed)
        assert fit.converged
        assert fit.log_likelihood > HMM.fit(values, initial=truth).log_likelihood - 1
        assert fit.log_likelihood == approx(fit.model.log_likelihood(values))
        assert (np.diff(fit.log_likelihoods) >= 0).all()


def test_every_seed_finds_the_loaded_die(shared, tmp_path):
    with tarfile.open(shared / "data/tagged/dice_dataset.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    sequences = list(read_labelled(tmp_path))
    rolls = [list(sequence.observations) for sequence in sequences]
    loaded = np.array([label == "W" for sequence in sequences for label in sequence.labels])
    for seed in range(10):
        model = HMM.fit(rolls, states=2, seed=seed).model
        assert (
            (model.decode_many(rolls).flat == model.emissions.max(axis=1).argmax()) == loaded
        ).mean() >= 0.83


@pytest.mark.parametrize("covariance", ["diagonal", "full"])
@pytest.mark.parametrize("units", [[1e-3, 1e-3], [1e9, 1e-12]])
def test_units_do_not_matter(covariance, units):
    values, _ = sampled(sticky(Gaussian([[0, 0], [1, 3], [4, 1]], np.ones((3, 2))), 3))
    plain, scaled = (HMM.fit(values * scale, 3, covariance=covariance).model for scale in (1, units))
    assert np.array_equal(plain.decode(values).states, scaled.decode(values * units).states)
    assert scaled.emissions.means / units == approx(plain.emissions.means)
    assert (np.diff(plain.emissions.means[:, 0]) > 0).all()


def test_one_seed_gives_one_model_on_any_threads(monkeypatch):
    monkeypatch.setattr("likeliest.hmm.fitting.em._CELLS_A_PART", 500)
    sequences, models = [sampled(TWO, 40, seed)[0] for seed in range(30)], []
    for threads, given in (("1", sequences), ("3", iter(sequences))):
        monkeypatch.setenv("LIKELIEST_THREADS", threads)
        models.append(pickle.dumps(HMM.fit(given, 3, iterations=20, restarts=3).model))
    assert models[0] == models[1]


def test_a_column_of_lists_is_one_sequence():
    assert HMM.fit([[0], [1]] * 25, 2).model.transitions == approx(1 - np.eye(2))


def test_the_cap_is_not_convergence():
    fit = HMM.fit(sampled(TWO)[0], initial=sticky(Gaussian([1, 2], [5, 5]), 2), iterations=2)
    assert (fit.converged, fit.iterations, len(fit.log_likelihoods)) == (False, 2, 3)


@pytest.mark.parametrize("emissions", [None, "gaussian", "poisson"])
def test_constant_data_give_a_valid_model_and_a_warning(emissions):
    with pytest.warns(LikeliestWarning, match="use fewer"):
        model = HMM.fit([5, 5, 5, 5], 3, emissions).model
    assert math.isfinite(model.log_likelihood([5, 5]))
    assert model.transitions.sum(axis=1) == approx([1, 1, 1])


def test_criteria_count_free_parameters_and_choose_the_true_size():
    values, _ = sampled(TWO)
    values[:10] = np.nan
    fits = [HMM.fit(values, states) for states in (1, 2, 3)]
    assert [fit.free_parameters for fit in fits] == [2, 7, 14]
    assert min(fits, key=lambda fit: fit.bic) is fits[1]
    assert (fits[1].aic, fits[1].bic) == approx(
        [-2 * fits[1].log_likelihood + 7 * cost for cost in (2, math.log(1490))]
    )


def test_a_missing_observation_scores_as_none():
    assert TWO.log_likelihood([0.0, math.nan]) == approx(TWO.log_likelihood([0.0]))
    masked = np.ma.array([0.0, 99.0], mask=[False, True])
    assert TWO.log_likelihood_many([masked, [0.0, None]]) == approx([TWO.log_likelihood([0.0])] * 2)


@pytest.mark.parametrize("part", ["start", "transitions", "means", "variances"])
def test_frozen_parts_keep_their_values(part):
    def parts(hmm):
        return {"start": hmm.start, "transitions": hmm.transitions, **hmm.emissions.arrays()}

    found = parts(HMM.fit(sampled(TWO)[0], initial=TWO, frozen=[part]).model)
    assert [name for name, values in parts(TWO).items() if np.array_equal(values, found[name])] == [part]


def test_forbidden_transitions_stay_zero_and_shape_the_states():
    cycle = HMM([1, 0, 0], 0.9 * np.eye(3) + 0.1 * np.roll(np.eye(3), 1, 1), Gaussian([5, 0, 10], [1, 1, 1]))
    model = HMM.fit(sampled(cycle)[0], 3, forbidden=[(0, 2), (1, 0), (2, 1)]).model
    assert np.array_equal(model.transitions == 0, cycle.transitions == 0)
    means = model.emissions.means[:, 0]
    assert np.roll(means, 1 - means.argmin()) == approx([5, 0, 10], abs=0.3)


def test_a_few_labels_name_the_states():
    values, states = sampled(TWO)
    labels = [["low", "high"][state] if step % 150 == 0 else None for step, state in enumerate(states)]
    model = HMM.fit(values, ["high", "low"], labels=labels).model
    assert model.emissions.means[:, 0] == approx([4, 0], abs=0.3)


@pytest.mark.parametrize(
    ("emissions", "covariance"), [("gaussian", "diagonal"), ("gaussian", "full"), ("poisson", "diagonal")]
)
def test_training_from_labels(emissions, covariance):
    values, states = sampled(sticky(Poisson([[1, 9], [5, 2]]), 2))
    model = HMM.train([zip(values, states, strict=True)], emissions=emissions, covariance=covariance)
    for state in (0, 1):
        own = values[states == state]
        assert model.emissions.means[state] == approx(own.mean(axis=0))
        assert emissions == "poisson" or model.emissions.variances[state] == approx(own.var(axis=0))
        assert covariance != "full" or model.emissions.covariances[state] == approx(np.cov(own.T, bias=True))


def test_a_long_sparse_chain():
    size = 5000
    transitions = {i: {i: 0.5, i + 1: 0.5} for i in range(size - 1)} | {size - 1: {size - 1: 1}}
    chain = HMM({0: 1}, transitions, Gaussian(np.arange(size) * 10, np.ones(size)))
    values, states = sampled(chain, 300)
    assert np.array_equal(chain.decode(values).states, states)
    assert np.array_equal(chain.nbest(values, 2)[0].states, states)
    assert chain.log_likelihood(values) == approx(chain.log_probability(values, states))
    model = HMM.fit(values, initial=chain, frozen="emissions", iterations=1).model
    visits = np.count_nonzero(states == 3)
    assert (float(model.transition(3, 4)), model.transition(3, 5)) == (approx(1 / visits), 0)


@pytest.mark.parametrize("library", [pd, pl])
def test_frames(library):
    first, second = (sampled(TWO, 200, seed)[0][:, 0] for seed in (1, 2))
    first[5] = np.nan
    load = [
        None if math.isnan(value) else value for value in np.column_stack([first, second]).ravel().tolist()
    ]
    frame = library.DataFrame({"time": np.arange(400) // 2, "id": ["a", "b"] * 200, "load": load})
    with pytest.raises(InputError, match="'id' may name sequences"):
        HMM.fit(frame, 2)
    fit = HMM.fit(frame, 2, columns=["load"], sequence_column="id")
    assert fit.log_likelihood == HMM.fit([first, second], 2).log_likelihood
    assert fit.model.log_likelihood_many(frame).sum() == approx(fit.log_likelihood)
    assert fit.model.log_likelihood(frame[["time", "load"]]) == fit.model.log_likelihood(frame["load"])
    alone = library.DataFrame({"pump": ["a"] * 400, "load": load})
    assert fit.model.log_likelihood(alone) == fit.model.log_likelihood(frame["load"])
    with pytest.raises(InputError, match="'id' is absent, and 'pump' may name sequences"):
        fit.model.log_likelihood_many(library.DataFrame({"pump": ["a", "b"] * 200, "load": load}))


@pytest.mark.parametrize("hmm", [TWO, STRUCTURES["counts"], STRUCTURES["a cycle of symbols"]])
def test_a_stream_equals_the_filter_and_forecasts_follow_the_chain(hmm):
    values, stream = sampled(hmm, 30)[0], hmm.stream()
    assert np.array([stream.update(value) for value in values]) == approx(hmm.filter(values))
    assert (stream.steps, stream.log_likelihood) == (30, approx(hmm.log_likelihood(values)))
    expected = np.array([hmm.filter(values)[-1] @ np.linalg.matrix_power(hmm.transitions, n) for n in (1, 2)])
    for forecast in (stream.forecast(2), hmm.forecast(values, 2)):
        assert forecast.states == approx(expected)
        assert forecast.observations == approx(expected @ getattr(hmm.emissions, "means", hmm.emissions))
    if forecast.variances is not None:
        squares = expected @ (hmm.emissions.variances + hmm.emissions.means**2)
        assert forecast.variances == approx(squares - forecast.observations**2)


def test_a_stream_outlives_an_impossible_observation():
    stream = HMM(HALF, [[0, 1], [1, 0]], np.eye(2)).stream()
    stream.update(0)
    with pytest.raises(NoPathError, match="position 1"):
        stream.update(0)
    assert stream.update(None).tolist() == [0, 1]


@pytest.mark.parametrize("name", ["m.json", "m.hmm"])
@pytest.mark.parametrize(
    "emissions",
    [TWO.emissions, STRUCTURES["correlation alone"].emissions, Poisson([0, 2.5]), LogLikelihoods()],
)
def test_each_family_comes_back_whole(tmp_path, emissions, name):
    hmm = HMM(HALF, [HALF, HALF], emissions, states=["a", "b"], columns=["x", "y"][: emissions.shape[1] or 2])
    hmm.save(tmp_path / name)
    copy = HMM.load(tmp_path / name)
    assert (copy.states, type(copy.emissions), copy.parameters.columns) == (
        hmm.states,
        type(emissions),
        hmm.parameters.columns,
    )
    np.testing.assert_equal(copy.emissions.arrays(), emissions.arrays())


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda: HMM.fit([], 2), "no observations"),
        (lambda: HMM.fit([math.nan] * 3, 2, "gaussian"), "is missing"),
        (lambda: HMM.fit([1.5, math.inf], 2), "observation 1 is infinite"),
        (lambda: HMM.fit([1.5, 2], 2, "poisson"), "observation 0 holds 1.5; give counts"),
        (lambda: HMM.fit([1.5, 2], 2, "categorical"), "not symbols"),
        (lambda: HMM.fit(["a", "b"], 2, "gaussian"), "not an array of numbers"),
        (lambda: HMM.fit([1.5, 2], 2, "normal"), "no emissions 'normal'"),
        (lambda: HMM.fit([1.5, 2]), "number of states is not given"),
        (lambda: HMM.fit([1.5, 2], 0), "states is 0"),
        (lambda: HMM.fit(list(range(100)), 2), "symbols, counts or measurements"),
        (lambda: HMM.fit([[0.5, 1.5]] * 50, 2), "one sequence with 2 features"),
        (lambda: HMM.fit(list(np.zeros((50, 2))), 2), "one sequence with 2 features"),
        (lambda: HMM.fit(["12366612", "66612312"], 2), "got strings"),
        (lambda: HMM.fit({"a": [1.5]}, 2), "a mapping"),
        (lambda: HMM.fit([1.5, 2], 2, n_iter=5), "no option 'n_iter'"),
        (lambda: HMM.fit(pl.LazyFrame({"x": [1.5]}), 2), "collect it"),
        (lambda: HMM.fit([1.5, 2], 2, forbidden=[(0, 1), (1,)]), "not a list of pairs"),
        (lambda: HMM.train(pd.DataFrame({"x": [1.5]})), "not a labelled corpus"),
        (lambda: TWO.sample(3, seed=-1), "seed is -1"),
        (lambda: HMM.fit([1.5, 2], 2, frozen=["start"]), "give an initial model"),
        (lambda: HMM.fit([1.5, 2], 3, initial=TWO), "another kind of model"),
        (lambda: HMM.fit([1.5, 2, 3], 2, labels=[0, 1]), "3 observations and 2 labels"),
        (lambda: HMM.fit([1.5, 2], 2, forbidden=[(0, 5)]), "no state 5"),
        (lambda: Gaussian([0, 1], [1, 0]), "a variance is 0"),
        (lambda: Gaussian([[0, 0]], covariances=[[[1, 2], [2, 1]]]), "positive definite"),
        (lambda: Poisson([-1]), "a rate is -1"),
        (lambda: HMM([1], [[1]], TWO.emissions, states=["a"]), "for 2 states"),
        (lambda: TWO.decode(np.zeros((3, 2))), "shape (3, 2)"),
        (lambda: HMM([1], [[1]], LogLikelihoods()).decode([[math.nan]]), "observation 0 holds nan"),
    ],
)
def test_bad_input_is_named(ask, message):
    with pytest.raises(InputError, match=re.escape(message)):
        ask()


def test_data_that_the_initial_model_rules_out_are_named():
    with pytest.raises(NoPathError, match=r"sequence 2 is impossible.*position 1"):
        HMM.fit([[0, 1], [], [0, 0]], initial=HMM(HALF, [[0, 1], [1, 0]], np.eye(2)))


def test_a_dozen_states_do_as_well_as_a_start_at_the_truth():
    random = np.random.default_rng(12)
    transitions = 0.15 * random.dirichlet(np.ones(12), 12) + 0.85 * np.eye(12)
    emissions = Gaussian(4 * random.normal(size=(12, 2)), random.uniform(0.5, 1.5, (12, 2)))
    values, _ = sampled(truth := HMM(np.full(12, 1 / 12), transitions, emissions), 10_000)
    assert HMM.fit(values, 12).log_likelihood > HMM.fit(values, initial=truth).log_likelihood - 2
