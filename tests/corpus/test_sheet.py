import math
import re

import numpy as np
import pytest

from likeliest import InputError, LikeliestWarning
from likeliest.hmm.data_files import Reading, read_file
from likeliest.hmm.frames import Choice

EXPECTED = [[1.5, -20], [math.nan, 1200], [0.25, 3], [4, 3]]
CLEAN = "day,load,heat\nMon,1.5,-20\nTue,,1200\nWed,0.25,3\nThu,4,3\n"


def read(path, decimal=None, blank_lines=None, **choice):
    return read_file(str(path), Choice(**choice), Reading(decimal=decimal, blank_lines=blank_lines))[0]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n").rstrip(),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", "),
        CLEAN.replace(",", ";").replace(".", ","),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "Pump report\nExported,2024\n\n" + CLEAN,
        "Pump report,,\n,,\n" + CLEAN + ",,\n,,\n",
        CLEAN.replace("\nWed", "\n\n,,\nWed"),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("heat\n", "heat\n,-,-\n"),
        CLEAN.replace("heat\n", "heat\n-,-,\n"),
        CLEAN.replace("\nWed", "\nday,load,heat\nWed"),
        CLEAN.replace("Tue,,1200", '"Tue,\nlate",NA,"1,200"').replace("-20", "−20").replace("0.25", "25%"),
        CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200").replace("-20", "(20 €)"),
        ",load,heat\n0,1.5,-20\n1,,1200\n2,0.25,3\n3,4,3\n",
    ],
)
def test_a_table_reads_alike_however_it_is_saved(write, text):
    found = read(write(text, "t.csv"))
    assert found.columns == ("load", "heat")
    np.testing.assert_equal(found.values, EXPECTED)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1.5\n-2\n0.5\n", [[1.5], [-2], [0.5]]),
        ('load\n1.5\n""\n0.5\nNA\n', [[1.5], [math.nan], [0.5], [math.nan]]),
        ("1.5 2\n-2 7\n0.5 1\n", [[1.5, 2], [-2, 7], [0.5, 1]]),
        ("a,b\n1.5,2\n,\n-2,7\n0.5,1\n", [[1.5, 2], [math.nan] * 2, [-2, 7], [0.5, 1]]),
        ("0,1\n1.5,2\n-2,7\n0.5,1\n", [[1.5, 2], [-2, 7], [0.5, 1]]),
        ("x y\n150 100.5\n250 200.5\n105 150.1\n", [[150, 100.5], [250, 200.5], [105, 150.1]]),
        ("date,2023\n1/1,1.5\n1/2,0.5\n1/3,7\n", [[1.5], [0.5], [7]]),
        ("1.5 -2 NA\n0.5 1\n", [1.5, -2, math.nan, 0.5, 1]),
    ],
)
def test_plain_numbers_are_recognised(write, text, expected):
    np.testing.assert_equal(read(write(text)).values, expected)


@pytest.mark.parametrize(
    ("text", "values", "lengths"),
    [
        ("a b a\nb b\n", ["a", "b", "a", "b", "b"], [3, 2]),
        ("1 6 6\n6 1 1\n", ["1", "6", "6", "6", "1", "1"], [3, 3]),
        ("16" * 12 + "\n" + "61" * 12, "16" * 12 + "61" * 12, [24, 24]),
        ("the dog runs .\na cat naps .\n", ["the", "dog", "runs", ".", "a", "cat", "naps", "."], [4, 4]),
        (">one\nAC\nGT\n>two x\nGG\n", "ACGTGG", [4, 2]),
        ("year,sky\n2020,sun\n2020,rain\n2020,sun\n2021,sun\n", ["sun", "rain", "sun", "sun"], [4]),
        ("1661\nFWWF\n", "1661", [4]),
        ("a/X b/? c/X\n", ["a", "b", "c"], [3]),
    ],
)
def test_lines_of_symbols_lose_any_labels(write, text, values, lengths):
    found = read(write(text))
    assert (found.values, found.lengths.tolist(), found.labels) == (values, lengths, None)


def test_rows_are_grouped_by_the_text_of_their_sequence(write):
    path = write("run,sky,state\n1.1,sun,dry\n1.10,rain,\n1.1,NA,wet\n", "t.csv")
    found = read(path, sequence_column="Run", label_column=3)
    assert (found.values, found.labels, found.names) == (
        ["sun", "NA", "rain"],
        ["dry", "wet", None],
        ("1.1", "1.10"),
    )


@pytest.mark.parametrize("head", ["", "load\n", "Report\n\nload\n"])
def test_a_blank_line_in_a_lone_column_is_not_guessed(write, head):
    path = write(head + "1.5\n\n0.5\n2.5\n", "t.csv")
    with pytest.raises(InputError, match=f"line {head.count(chr(10)) + 2}: this blank line could be"):
        read(path)
    np.testing.assert_equal(read(path, blank_lines="missing").values.ravel(), [1.5, math.nan, 0.5, 2.5])
    assert read(path, blank_lines="skip").values.ravel().tolist() == [1.5, 0.5, 2.5]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("\nload\n1.5\n0.5\n\n \n", [1.5, 0.5]),
        ("load\r\r\n" + "1.5\r\r\n0.5\r\r\n" * 2, [1.5, 0.5] * 2),
        ('""\n1.5\n0.5\n""\n', [math.nan, 1.5, 0.5, math.nan]),
    ],
)
def test_other_blank_lines_leave_no_doubt(write, text, expected):
    np.testing.assert_equal(read(write(text, "t.csv")).values.ravel(), expected)


def test_a_summary_row_is_left_out_aloud(write):
    with pytest.warns(LikeliestWarning, match="line 6: the summary row"):
        np.testing.assert_equal(read(write(CLEAN + "Total,5.75,1186\n", "t.csv")).values, EXPECTED)


def test_a_total_and_an_average_are_both_left_out(write):
    with pytest.warns(LikeliestWarning, match="the summary row"):
        found = read(write(CLEAN + "Total,5.75,1186\nAverage,1.4,296\n", "t.csv"))
    np.testing.assert_equal(found.values, EXPECTED)


def test_one_column_of_decimal_commas_needs_the_option(write):
    path = write("load\n1,5\n-2,25\n0,5\n", "t.csv")
    with pytest.raises(InputError, match="--decimal"):
        read(path)
    assert read(path, decimal=",").values.ravel().tolist() == [1.5, -2.25, 0.5]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("0.25", "0..25"), "line 4: '0..25' in column 'load' is not a number"),
        (CLEAN.replace("0.25", "inf"), "line 4: 'inf' in column 'load' is not a number"),
        (CLEAN.replace("0.25,3", "0.25"), "line 4: the other rows have 3 cells, and this one has 2"),
        (CLEAN.replace("0.25", "0,25"), "line 4: the other rows have 3 cells, and this one has 4"),
        (CLEAN.replace("Wed,0.25,3", 'Wed,0.25,"3'), "line 4: this row cannot be read"),
        ('a,b\n"1,234",7\n"5,678",1\n"2,000",5\n', "name the decimal mark"),
        ("0,5\n1,25\n-0,75\n", "two columns, or one with decimal commas"),
        ("gain\n#DIV/0!\n1.5\n2.5\n0.5\n", "line 2: '#DIV/0!' in column 'gain' is not a number"),
        ("#DIV/0!\n1.5\n2.5\n0.5\n", "line 1: '#DIV/0!' in column '1' is not a number"),
        ("gain\nabout 1.5\n1.5\n2.5\n0.5\n", "line 2: 'about 1.5' in column 'gain' is not a number"),
        ("day;n\nMon;1.234\nTue;2.345\nWed;987\n", "name the decimal mark"),
        ("ticker,x\n" + "A,1.5\nB,0.2\nA,2\nB,0.1\n" * 5, "'ticker' may name sequences"),
        ("rig,x\n" + "7,1.5\n9,0.2\n7,2\n9,0.1\n" * 5, "'rig' may name sequences"),
        (CLEAN.replace("Mon", '"Mon').replace("Wed", '"Wed'), "line 2: this row cannot be read"),
        (CLEAN.replace("0.25", "1e999"), "line 4: '1e999' in column 'load' is not a number"),
        ("\n\n", "there are no rows"),
    ],
)
def test_bad_tables_are_named(write, text, message):
    with pytest.raises(InputError, match=r"t\.csv.*" + re.escape(message)):
        read(write(text, "t.csv"))


def test_lines_that_could_be_labels_are_not_dropped(write):
    with pytest.raises(InputError, match="give --format lines, columns or paired"):
        read(write("a b a b\nc d c c\na a b b\nc c d d\n"))
    found = read(write("1 2 3 3 9\n2 2 8 3 9\n" * 4), numeric=True, features=1)
    assert found.lengths.tolist() == [5] * 8
