import pytest
from pytest import approx

from likeliest import InputError
from likeliest.evaluate.brackets import compare_files, evaluate_brackets, summarise
from likeliest.evaluate.evalb import evalb_report

GOLD = "(S (NP (D a) (N b)) (VP (V c)))"
WRONG = "(S (D a) (VP (N b) (V c)))"


@pytest.mark.parametrize("name", ["evalb", "evalb_edge"])
def test_the_report_is_evalbs(shared, name):
    gold, parsed, expected = (
        shared / f"conformance/parse/{name}_{part}" for part in ("gold.mrg", "test.mrg", "expected.txt")
    )
    assert evalb_report(compare_files(gold, parsed, True, None, "utf-8")) == expected.read_text()


@pytest.mark.parametrize("root", ["", "TOP", "ROOT"])
def test_a_root_is_no_bracket_unless_asked_for(root):
    gold, parsed = [f"({root} {GOLD})"], [f"({root} {WRONG})"]
    assert evaluate_brackets(gold, parsed)[3:6] == approx((1 / 2, 1 / 3, 2 / 5))
    assert evaluate_brackets(gold, parsed, evalb=True).f1 == approx(2 / 5 if root == "TOP" else 4 / 7)


def test_long_sentences_can_be_left_out():
    gold = [GOLD, "(S (N a))"]
    assert evaluate_brackets(gold, [WRONG, gold[1]], max_length=2)[:6] == (1, 0, 0, 1, 1, 1)
    with pytest.raises(InputError, match="more than 2 words"):
        evaluate_brackets([GOLD], [GOLD], max_length=2)


def test_failures_are_counted():
    scores = evaluate_brackets([GOLD] * 4, [GOLD, None, "(())", GOLD.replace("c", "z")])
    assert (scores.failed, scores.mismatched, scores.f1, scores.f1_with_failures) == (3, 1, 1, approx(6 / 15))


def test_an_empty_line_is_a_failure_only_where_a_tree_is_lacking(write):
    gold = write(f"{GOLD}\n" * 3, "gold")
    for text, failed in [(f"{GOLD}\n\n" * 3, 0), (f"\n{GOLD}\n\n", 2), (f"{GOLD}\n\n{GOLD}\n\n\n", 1)]:
        assert summarise(compare_files(gold, write(text), False, None, "utf-8")).failed == failed
    with pytest.raises(InputError, match="3 gold trees but 2"):
        compare_files(gold, write(f"{GOLD}\n" * 2), False, None, "utf-8")
