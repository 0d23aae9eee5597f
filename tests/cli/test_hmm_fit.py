import numpy as np
import pytest
from pytest import approx

from likeliest import HMM
from likeliest.hmm import Gaussian


@pytest.fixture
def pump(run, examples, tmp_path):
    arguments = [
        examples / "pumps.csv",
        "--states",
        2,
        "--sequence-column",
        "pump",
        "-o",
        tmp_path / "m.json",
    ]
    (report,) = run("hmm", "fit", *arguments, "--json").records
    return tmp_path / "m.json", report


def test_a_fitted_model_reads_its_table_with_no_flag(run, examples, pump):
    model, report = pump
    assert (report["converged"], report["emissions"], report["columns"]) == (True, "gaussian", ["vibration"])
    records = run("hmm", "decode", model, examples / "pumps.csv", "--json").records
    assert [(record["sequence"], len(record["states"])) for record in records] == [
        ("east", 150),
        ("west", 150),
    ]
    assert sum(record["log_likelihood"] for record in records) == approx(report["log_likelihood"])
    assert (
        run("hmm", "decode", model, input="vibration\n1.0\n9\n").stdout
        == "sequence\tstep\tstate\n1\t0\t0\n1\t1\t1\n"
    )


def test_stream_and_forecast_agree_with_the_library(run, pump):
    hmm = HMM.load(pump[0])
    first, bad, last = run("hmm", "stream", pump[0], "--json", input="1.2\nx\nNA\n", exit_code=1).records
    assert "line 2" in bad["error"]
    assert [first["filter"]["1"], last["filter"]["1"]] == approx(hmm.filter([1.2, None])[:, 1])
    (record,) = run("hmm", "forecast", pump[0], "--steps", 2, "--json", input="vibration\n1.2\n").records
    assert record["observations"] == hmm.forecast([1.2], 2).observations.tolist()


def test_samples_are_a_labelled_table(run, pump, tmp_path):
    table = run("hmm", "sample", pump[0], "--length", 500, "--count", 2, "--seed", 0).stdout
    columns = ["--sequence-column", "sequence", "--label-column", "state", "--columns", "vibration"]
    run("hmm", "fit", *columns, "-o", tmp_path / "again", input=table)
    assert sorted(HMM.load(tmp_path / "again").emissions.means[:, 0]) == approx(
        HMM.load(pump[0]).emissions.means[:, 0], abs=0.2
    )


def test_the_cap_is_reported_and_options_reach_the_fit(run, examples, tmp_path):
    options = ["--states", "a,b", "--forbidden", "b", "a", "--iterations", 0, "-o", tmp_path / "m", "--json"]
    result = run("hmm", "fit", examples / "casino.txt", *options)
    assert (result.records[0]["converged"], "not converged" in result.stderr) == (False, True)
    model = HMM.load(tmp_path / "m")
    assert (model.transition("b", "a"), model.symbols, model.parameters.characters) == (
        0,
        tuple("123456"),
        True,
    )


def test_labelled_numbers_train_and_score(run, tmp_path):
    run("hmm", "train", "--emissions", "poisson", "-o", tmp_path / "m", input="1/low 3/low 9/high\n")
    assert HMM.load(tmp_path / "m").emissions.rates.tolist() == [[approx(2)], [approx(9)]]
    assert float(run("hmm", "score", tmp_path / "m", input="0/low\n").stdout) == approx(-2)


def test_a_model_fitted_to_a_table_also_reads_lines_and_its_own_samples(run, pump):
    (record,) = run("hmm", "decode", pump[0], "--json", input="1.1 1.0 3.5\n").records
    assert record["states"] == [0, 0, 1]
    samples = run("hmm", "sample", pump[0], "--length", 5, "--count", 2).stdout
    assert len(run("hmm", "decode", pump[0], "--json", input=samples).records) == 2


def test_fasta_records_are_sequences(run, tmp_path):
    run("hmm", "train", "-o", tmp_path / "m", input="ACGT\nxxyy\n")
    records = run("hmm", "decode", tmp_path / "m", "--json", input=">one\nAC\nGT\n>two\nA\n").records
    assert [(record["id"], "".join(record["states"])) for record in records] == [
        ("one", "xxyy"),
        ("two", "x"),
    ]


def test_a_labelled_table_trains_and_cross_validates(run, tmp_path):
    covariances = [[[1, 0.9], [0.9, 1]], [[1, -0.9], [-0.9, 1]]]
    truth = HMM([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]], Gaussian([[0, 0]] * 2, covariances=covariances))
    truth.save(tmp_path / "truth")
    table = run("hmm", "sample", tmp_path / "truth", "--length", 200, "-n", 10, "--seed", 0).stdout
    options = [
        "--emissions=gaussian",
        "--label-column=state",
        "--sequence-column=sequence",
        "--columns=x1,x2",
    ]
    run("hmm", "train", *options, "--covariance=full", "-o", tmp_path / "m", input=table)
    model = HMM.load(tmp_path / "m")
    assert model.emissions.covariances[model.states.index("1")] == approx(np.array(covariances[1]), abs=0.15)
    full, diagonal = (
        run("hmm", "cross-validate", *options, "--covariance", kind, "--json", input=table).records[0][
            "accuracy"
        ]
        for kind in ("full", "diagonal")
    )
    assert full > 0.9 > 0.65 > diagonal
    unlabelled = run(
        "hmm", "train", *options, "-o", tmp_path / "m", input=table + "1\t0\t1\t1\t\n", exit_code=1
    )
    assert "hmm fit" in unlabelled.stderr


def test_a_stream_does_not_guess_at_a_blank_line(run, pump):
    def states(*options, exit_code=0):
        result = run("hmm", "stream", pump[0], "--json", *options, input="1\n\n9\n", exit_code=exit_code)
        return [record.get("error") or record["filter"]["1"] for record in result.records]

    hmm = HMM.load(pump[0])
    assert "line 2: this blank line" in states(exit_code=1)[1]
    assert states("--blank-lines=missing") == approx(hmm.filter([1, None, 9])[:, 1])
    assert states("--blank-lines=skip") == approx(hmm.filter([1, 9])[:, 1])
    assert len(run("hmm", "stream", pump[0], "--json", input="1\n9\n\n\n").records) == 2


def test_long_tables_are_printed_whole(run, pump, monkeypatch):
    monkeypatch.setattr("likeliest.cli.hmm.printing._CELLS_AT_ONCE", 4)
    values = np.linspace(0, 5, 11) ** 1.1
    text, expected = "\n".join(map(str, values)), HMM.load(pump[0]).posteriors(values)
    assert (
        run("hmm", "posteriors", pump[0], "--json", input=text).records[0]["posteriors"] == expected.tolist()
    )
    rows = [f"1\t{step}\t{low:.6g}\t{high:.6g}" for step, (low, high) in enumerate(expected)]
    assert run("hmm", "posteriors", pump[0], input=text).stdout.splitlines()[1:] == rows


def test_the_sequence_column_is_found_in_any_case(run, pump):
    records = run("hmm", "decode", pump[0], "--json", input="PUMP,Vibration\na,1.0\nb,9.5\n").records
    assert [(record["sequence"], record["states"]) for record in records] == [("a", [0]), ("b", [1])]
