"""Whatever model a damaged file gives is explained in every format, or refused by name."""

import json
import os
from xml.etree import ElementTree

import pytest
from damage import altered, outcomes
from gallery import EXAMPLES, reports, two_readings

from likeliest import HMM, Grammar, InputError, Lattice, NgramModel
from likeliest.corpus.brackets import as_trees

CASES = int(os.environ.get("LIKELIEST_CASES", 40))


def copy_of(name):
    return lambda path: path.write_bytes((EXAMPLES / name).read_bytes())


def explain_hmm(path):
    hmm = HMM.load(path)
    return [hmm.draw(), hmm.explain(hmm.symbols[:2] * 2)]


KINDS = {
    "typed.json": (copy_of("machine.json"), explain_hmm),
    "trained.json": (lambda path: reports().save(path), explain_hmm),
    "model.arpa": (
        lambda path: NgramModel.train(["a b a", "b b"], smoothing="witten-bell").save(path),
        lambda path: [NgramModel.load(path).explain("a b c a a")],
    ),
    "lattice.slf": (lambda path: two_readings().save(path), lambda path: [Lattice.load(path).explain()]),
    "scope.stsg": (
        copy_of("grammars/scope.stsg"),
        lambda path: [Grammar.load(path, weights="normalise").explain(["old", "men", "and", "women"])],
    ),
    "tree.mrg": (
        lambda path: path.write_bytes(b"( (S (NP (D the) (N tide))\n  (VP (V turned) (ADV early))))\n"),
        lambda path: [tree.draw() for tree in as_trees(path)],
    ),
}


@pytest.mark.parametrize("name", KINDS)
def test_damaged_models(name, tmp_path):
    save, explain = KINDS[name]

    def use(path):
        for explanation in explain(path):
            assert json.loads(explanation.render("json"), parse_constant=pytest.fail)
            assert all(explanation.render(to) for to in ("text", "html", "latex"))
            try:
                assert ElementTree.fromstring(explanation.render("svg")).find(".//{*}text") is not None
            except InputError:
                assert explanation.failure

    save(path := tmp_path / name)
    content = path.read_bytes()
    assert outcomes(use, [content], path) == {"result": 1}
    counts = outcomes(use, altered(content, CASES), path)
    assert counts["result"]
    assert counts["error"]
