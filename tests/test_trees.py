import pickle
import sys
from types import SimpleNamespace

import pytest

from likeliest import InputError, limits
from likeliest.trees import Tree, as_tree


class ForeignTree(list):
    """As much of NLTK's tree as we use."""

    def __init__(self, label, children):
        super().__init__(children)
        self.label = lambda: label


@pytest.mark.parametrize("word", ["f(x)", ":)", "1/2", "-LRB-", "1\\/2", "10\N{NO-BREAK SPACE}000"])
def test_words_and_labels_round_trip(word):
    tree = Tree("", [Tree("A+B", [Tree("PRP$", [word]), "and", Tree("Nc", ["x"])])])
    assert Tree.from_string(str(tree)) == tree
    assert str(tree).count("(") == str(tree).count(")") == 4


def test_nothing_is_dropped():
    assert Tree.from_string("(NP New\n\tYork )").words == ["New", "York"]


def test_a_deep_tree_needs_no_recursion():
    text = "(A " * 5000 + "x" + ")" * 5000
    tree = Tree.from_string(text)
    assert (str(tree), tree.words) == (text, ["x"])
    assert {pickle.loads(pickle.dumps(tree))} == {tree}
    with pytest.raises(InputError, match="limit"):
        Tree.from_string("(A " * (limits.TREE_DEPTH + 1))


def test_to_and_from_nltk(monkeypatch):
    monkeypatch.setitem(sys.modules, "nltk", SimpleNamespace(Tree=ForeignTree))
    tree = Tree.from_string("(S (NP we) and (VP (V ran)))")
    foreign = tree.to_nltk()
    assert (foreign.label(), foreign[1], foreign[2][0].label()) == ("S", "and", "V")
    assert as_tree(foreign) == tree
    assert str(Tree.from_nltk(ForeignTree("NP", [("we", "PRP")]))) == "(NP (PRP we))"


@pytest.mark.parametrize("text", ["", "(S x", "(S x))", "S x", "(S x) (S y)"])
def test_what_is_not_one_tree_is_refused(text):
    with pytest.raises(InputError):
        Tree.from_string(text)
