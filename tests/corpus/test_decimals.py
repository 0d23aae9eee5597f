"""The kernels that read and write numbers and cells, against Python's own."""

import csv
import io
import math
import random

import numpy as np
import pytest

from likeliest._arrays import offsets_from
from likeliest._decimals import decimal_rows, read_decimals
from likeliest.corpus.cells import cells_of

COUNT = 5000


@pytest.fixture(scope="module")
def floats():
    chance = np.random.default_rng(0)
    any_bits = np.frombuffer(chance.bytes(8 * COUNT))
    powers = np.concatenate([2.0 ** np.arange(-1074, 1024), [float(f"1e{n}") for n in range(-323, 309)]])
    short = chance.integers(10**7, size=COUNT) / 10.0 ** chance.integers(12, size=COUNT)
    edges = [
        0,
        -0.0,
        999999.5,
        0.99999996,
        1234565,
        1234575,
        math.inf,
        -math.inf,
        math.nan,
        1.7976931348623157e308,
    ]
    near = [np.nextafter(powers, 0), np.nextafter(powers, math.inf)]
    return np.concatenate([any_bits, powers, *near, short, chance.normal(size=COUNT), edges]).tolist()


def read(cells, mark="."):
    data = np.frombuffer("\0".join([*cells, ""]).encode(), np.uint8)
    return read_decimals(data, offsets_from([len(cell) + 1 for cell in cells])[:-1], mark).tolist()


def test_six_digits_are_those_of_printf(floats):
    assert decimal_rows(np.array(floats)[:, None], ",", 6).split() == [f"{value:.6g}" for value in floats]


def test_exact_text_names_the_same_float(floats):
    written = decimal_rows(np.array(floats)[None], ",")[:-1].split(",")
    assert [repr(float(text)) for text in written] == list(map(repr, floats))
    plain = [0.1, 1.0, 100.0, 1e-05, 0.0001, 1e16, 123456789012345.6, -2.5e-300, 1 / 3, 0.0]
    assert decimal_rows(np.array([plain]), " ").split() == list(map(repr, plain))


@pytest.mark.parametrize("spell", [repr, "{:.18e}".format, "{:.4f}".format, "{:+.30G}".format])
def test_what_is_read_is_what_float_reads(floats, spell):
    cells = [spell(value) for value in floats if math.isfinite(value)]
    pairs = [
        (value, float(cell)) for value, cell in zip(read(cells), cells, strict=True) if value != math.inf
    ]
    assert len(pairs) > 0.9 * len(cells)
    assert [value for value, _ in pairs] == [expected for _, expected in pairs]


def test_what_is_not_plain_is_left():
    cells = ["-", ".", "e5", "1e", "1e+", "1.2.3", "1,5", "1 2", "1e1000", "inf", "1_0", "9007199254740993"]
    assert read(cells) == [math.inf] * len(cells)
    assert read(["1,5", "1.5", ",5", "5,"], ",") == [1.5, math.inf, 0.5, 5]
    assert math.isnan(read([""])[0])


@pytest.mark.parametrize("delimiter", ",;\t")
def test_cells_are_those_that_csv_wrote(delimiter):
    chance, text = random.Random(0), io.StringIO()
    rows = [
        [
            "".join(chance.choices('aé,;\t"\n 1', k=chance.randrange(5))).strip()
            for _ in range(chance.randrange(4))
        ]
        for _ in range(500)
    ]
    csv.writer(text, delimiter=delimiter, lineterminator="\n").writerows(rows)
    cells = cells_of(text.getvalue(), delimiter, 1, False)
    assert cells.of_rows(list(range(len(cells.lines)))) == rows
    assert np.diff(cells.lines).tolist() == [1 + "".join(row).count("\n") for row in rows[:-1]]
