import pickle
from collections import Counter

import pytest

from likeliest import InputError, NgramCounts, NgramModel
from likeliest.ngram import compare

pytestmark = pytest.mark.filterwarnings("ignore:.*fallback discounts")


@pytest.fixture(scope="module")
def counts(lines):
    return NgramCounts.from_text(lines, 4)


def test_counts_are_those_of_the_text(counts, lines):
    padded = [("<s>", *line.split(), "</s>") for line in lines]
    for order in range(1, 5):
        wanted = Counter(line[i : i + order] for line in padded for i in range(len(line) - order + 1))
        assert list(counts.items(order)) == sorted(wanted.items())
        assert all(counts[ngram] == count for ngram, count in wanted.items())
    assert counts["the quokka"] == counts["quokka the"] == counts["the the"] == counts["<unk>"] == 0


def test_adding_merging_and_reading_all_equal_counting_at_once(counts, lines, saved, write):
    parts = [NgramCounts.from_text(part, 4) for part in (lines[:3], [], lines[3:90], lines[90:])]
    joined = b"\xef\xbb\xbf" + b" \r\n".join(saved(part).replace(b"\t", b"  ") for part in parts)
    for other in [
        NgramCounts.merge(parts),
        (parts[0] + parts[2]).add(lines[90:]),
        NgramCounts.load(write(saved(counts, "counts.gz"), "counts.gz")),
        NgramCounts.load(write(joined)),
        pickle.loads(pickle.dumps(counts)),
    ]:
        assert saved(other) == saved(counts)
        assert saved(other.estimate()) == saved(NgramModel.train(lines, 4))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"smoothing": "good-turing", "prune": [1, 2]},
        {"vocabulary_size": 20},
        {"vocabulary": ["the", "z"]},
    ],
)
def test_estimating_at_a_lower_order_equals_training(counts, lines, saved, write, options):
    wanted = saved(NgramModel.train(lines, 3, **options))
    assert saved(counts.estimate(3, **options)) == wanted
    assert saved(NgramCounts.load(write(saved(counts)), 3).estimate(**options)) == wanted


def test_a_count_file_remembers_how_its_text_was_read(saved, write):
    counts = NgramCounts.load(
        write(saved(NgramCounts.from_text(["A 1"], 2, lowercase=True, characters=True)))
    )
    assert counts.add(["a B"])[["a", " "]] == 2
    with pytest.raises(InputError, match="only some of the counts were made with lowercase"):
        counts + NgramCounts.from_text(["a"], 2)


def test_counts_hold_past_32_bits(write):
    counts = NgramCounts.load(write(f"a\t{3 * 2**31}\n</s>\t{2**31}\n"))
    assert (counts + counts)["a"] == 6 * 2**31
    assert counts.estimate(smoothing="mle").next_words("", 1) == [("a", pytest.approx(0.75))]


@pytest.mark.parametrize("smoothing", ["modified-kneser-ney", "witten-bell", "good-turing"])
def test_counts_that_were_cut_by_another_tool_give_a_normalised_model(counts, saved, write, smoothing):
    some = b"".join(saved(counts).splitlines(keepends=True)[::2])
    assert NgramCounts.load(write(some)).estimate(smoothing=smoothing).check().error < 1e-5


@pytest.mark.parametrize("line", ["a b", "a -1", "a 1.5", "7", "a " + "9" * 16, "a " * 101 + "1"])
def test_a_line_without_a_count_is_an_error(write, line):
    with pytest.raises(InputError, match=r"line 3: .* is not an n-gram with its count"):
        NgramCounts.load(write(f"a 1\n\n{line}\n"))


def test_orders_must_agree(counts, saved, write):
    with pytest.raises(InputError, match=r"orders \[2, 4\]"):
        counts + NgramCounts.from_text(["a"], 2)
    with pytest.raises(InputError, match="from 1 to 4"):
        counts.estimate(5)
    with pytest.raises(InputError, match="no counts of order 5"):
        NgramCounts.load(write(saved(counts)), 5)
    assert NgramCounts.load(write(saved(NgramCounts.from_text(["a"], 5))), 5).order == 5


def test_comparison_equals_training_each_model(counts, lines, examples):
    held_out = (examples / "text-test.txt").read_text().splitlines()
    trials = list(compare(counts, iter(held_out), orders=[1, 3]))
    assert len(trials) == 2 * 12
    for smoothing, interpolated, order, result in trials:
        model = NgramModel.train(lines, order, smoothing=smoothing, interpolate=interpolated)
        assert result == model.perplexity(held_out)


def test_a_folder_with_a_file_for_each_order_adds_up(lines, saved, write, tmp_path):
    whole = saved(NgramCounts.from_text(lines), "counts")
    for order in (1, 2, 3):
        write(b"".join(row for row in whole.splitlines(True) if row.count(b" ") == order - 1), f"{order}gms")
    assert (
        saved(NgramCounts.load(tmp_path), "counts") == saved(NgramCounts.load(tmp_path, 3), "counts") == whole
    )


def test_a_cut_count_file_gives_no_model(lines, saved, write):
    rows = saved(NgramCounts.from_text(lines), "counts").splitlines(True)
    with pytest.raises(InputError, match="no count of their own; a count file is cut short"):
        NgramCounts.load(write(b"".join(rows[:-40]))).estimate()


def test_an_empty_count_file_has_no_counts(write):
    with pytest.raises(InputError, match="no text to train on"):
        NgramCounts.load(write("")).estimate()


@pytest.mark.parametrize("lowercase", [False, True])
def test_a_count_file_is_not_taken_for_text(lowercase, lines, saved, write):
    with pytest.raises(InputError, match="this is a count file"):
        NgramCounts.from_text(write(saved(NgramCounts.from_text(lines, lowercase=lowercase), "counts")))
    assert NgramCounts.from_text(write("good film\t1\nbad film\t0\n"))["film"] == 2


def test_a_bad_line_is_numbered_in_a_long_count_file(write):
    with pytest.raises(InputError, match="line 600001: 'b' is not"):
        NgramCounts.load(write("a 1\n\n" * 300_000 + "b\n"))
