import pytest

from likeliest.grammar.results import ROUTES


@pytest.mark.parametrize("via", ROUTES)
def test_the_written_problem_gets_the_same_answer(run, examples, tmp_path, via):
    grammar, lattice = tmp_path / ("g.pcfg" if via == "mps-scfg" else "g.stsg"), tmp_path / "l.slf"
    files = "--write-grammar", grammar, "--write-lattice", lattice
    [record] = run("sat", examples / "grammars/formula.cnf", "--via", via, "--json", *files).records
    assert (record["satisfiable"], record["probability"], record["threshold"]) == (True, "121/4032", "17/576")
    assert all(set(record["assignment"]) & clause for clause in ({1, -2, 3}, {-1, 2, -3}))
    options = "--lattice", "--objective", "parse" if via.startswith("mpp") else "sentence", "--json"
    for least, reached in (("121/4032", True), ("122/4032", False)):
        assert (
            run("grammar", "decide", grammar, lattice, *options, "--threshold", least).records[0]["reached"]
            is reached
        )


def test_each_outcome_in_text(run):
    assert run("sat", input="p cnf 2 2\n1 0\n-1 -2 0\n").stdout.endswith("s SATISFIABLE\nv 1 -2 0\n")
    assert run("sat", input="1 0 -1 0").stdout.endswith("s UNSATISFIABLE\n")
    assert "s UNKNOWN" in run("sat", "--time-limit", 0, input="1 0 -1 0", exit_code=1).stdout
