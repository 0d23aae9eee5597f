import gzip

import pytest

from likeliest import InputError
from likeliest.corpus.brackets import as_trees, cleaned

TREES = "( (S (NP-SBJ-1 (-LRB- -LRB-) (NN-TL x)) (VP=2 (V y) (NP (-NONE- *-1)))) )\n(ROOT (UH hi))\n"


def test_cleaning_drops_traces_and_function_tags():
    first, second, empty = map(cleaned, as_trees([*TREES.splitlines(), "(S (-NONE- *))"]))
    assert str(first) == "( (S (NP (-LRB- -LRB-) (NN-TL x)) (VP (V y))))"
    assert (str(second), empty) == ("(ROOT (UH hi))", None)


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + TREES.replace("\n", "\r\n\r\n").rstrip(),
        TREES.replace(" (", "\n\t("),
        TREES.replace(" (", "(").replace("\n", ""),
        "*x*  Copyright (C) 1995  *x*\n\n" + TREES,
        gzip.compress(TREES.encode()),
    ],
)
def test_files_as_people_save_them(write, content):
    assert list(as_trees(write(content))) == list(as_trees(TREES.splitlines()))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TREES + "( (S (A x)\n( (S (A y)))\n", "line 3: the tree that starts here is not closed"),
        (TREES + "(S (A x)\n(S (A y))\n", "line 3: the tree that starts here is not closed"),
        (TREES + "(S x))\n", r"line 3: '\)' is outside any tree"),
        ("the/DT cat/NN\n", "line 1: 'the/DT' is outside any tree"),
        ("\\data\\\nngram 1=2\n", "ARPA"),
    ],
)
def test_damage_is_placed(write, content, message):
    with pytest.raises(InputError, match=f"data.txt.*{message}"):
        list(as_trees(write(content)))
