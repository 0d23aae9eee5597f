import pytest

from likeliest import InputError
from likeliest.evaluate.spans import SpanCounts, find_spans


@pytest.mark.parametrize(
    ("tags", "spans"),
    [
        ("", []),
        ("O O", []),
        ("B-A I-A B-A", [(0, 2, "A"), (2, 3, "A")]),
        ("I-A I-B I-B O I-B", [(0, 1, "A"), (1, 3, "B"), (4, 5, "B")]),
        ("S-A B-A E-A I-A", [(0, 1, "A"), (1, 3, "A"), (3, 4, "A")]),
        ("U-A B-A L-A", [(0, 1, "A"), (1, 3, "A")]),
        ("LOC-B LOC-I O S-B", [(0, 2, "LOC"), (3, 4, "S")]),
        ("b-x i-x o i-y", [(0, 2, "x"), (3, 4, "y")]),
        ("B I O B", [(0, 2, ""), (3, 4, "")]),
        ("B-creative-work I-creative-work", [(0, 2, "creative-work")]),
    ],
)
def test_spans(tags, spans):
    assert find_spans(tags.split()) == spans


def test_a_span_counts_only_if_kind_and_ends_are_right():
    counts = SpanCounts()
    counts.add(["B-A", "I-A", "O", "B-B", "B-A"], ["B-A", "O", "O", "B-B", "B-C"])
    counts.add(["I-A", "B-A"], ["B-A", "O"])
    assert counts.overall == pytest.approx((2 / 4, 2 / 5, 4 / 9, 5))
    assert counts.by_kind == {"A": (0.5, 0.25, 1 / 3, 4), "B": (1, 1, 1, 1), "C": (0, 0, 0, 0)}


def test_no_spans_score_zero_and_unequal_lengths_are_refused():
    assert SpanCounts().overall == (0, 0, 0, 0)
    with pytest.raises(InputError, match="2 true tags are paired with 1"):
        SpanCounts().add(["O", "O"], ["O"])
