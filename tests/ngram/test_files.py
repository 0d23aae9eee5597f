"""ARPA and binary files: round trips, odd layouts and damage."""

import gzip
import random

import numpy as np
import pytest

from likeliest import InputError, LikeliestWarning, NgramModel, _store
from likeliest.ngram import arpa_lines, arpa_section, files, storage

ARPA = """\\data\\
ngram 1=4
ngram 2=2

\\1-grams:
-99\t<s>\t-0.25
-0.5\t</s>
-0.75\ta\t-1e-05
-1\t\\b

\\2-grams:
-0.125\t<s> a
-0.0625\ta \\b

\\end\\
"""


@pytest.mark.parametrize("name", ["model.lm", "model.lm.gz", "model.arpa", "MODEL.ARPA.GZ", "model.arpa.xz"])
def test_every_form_gives_the_same_model_back(train, lines, saved, write, name):
    model = train([*lines, "f(x) :) 1/2 \\end\\ \\2-grams: -99 1e-05 é " + "long" * 50], 4, prune=[0, 0, 1])
    assert saved(NgramModel.load(write(saved(model, name), "unnamed"))) == saved(model)


def test_numbers_survive_to_the_last_bit(saved, write):
    chance = np.random.default_rng(0)
    values = np.append(-(10 ** chance.uniform(-12, 2.9, 5000)), -(10.0 ** np.arange(-9, 2))).astype(
        np.float32
    )
    values = np.append(values, np.nextafter(values[-11:], np.float32(0)))
    body = "".join(f"{value!r} w{number:05}\n" for number, value in enumerate(values.tolist()))
    model = NgramModel.load(
        write(f"\\data\\\nngram 1={len(values) + 1}\n\\1-grams:\n-1 </s>\n{body}\\end\\\n")
    )
    again = NgramModel.load(write(saved(model, "model.arpa")))
    assert [score for _, score, _ in again.ngrams(1)][2:] == values.tolist()


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace("\t", "  ").replace("\n", " \n \n\t"),
        lambda text: text.replace("\n\n", "\n").rstrip(),
        lambda text: "Made by \\someone\\\n\\1-grams:\n\\end\\\n" + text + "and a trailer\n",
        lambda text: text.replace("ngram 1=", "ngram  1 =  "),
        lambda text: text.replace("-0.5", "-.5").replace("-1\t", "-1.\t").replace("-0.125", "-12.5E-2"),
        lambda text: text.replace("-99", "-inf").replace("-0.75", "-0.75" + "0" * 40),
        lambda text: text.replace("<s> a", "<s> a\t0"),
    ],
)
def test_an_arpa_file_as_people_save_it(write, saved, change):
    assert saved(NgramModel.load(write(change(ARPA)))) == saved(NgramModel.load(write(ARPA, "clean")))


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_other_encodings(write, encoding):
    path = write(ARPA.replace("\\b", "é").encode(encoding))
    assert NgramModel.load(path, encoding=encoding).score("a é") == -0.6875
    with pytest.raises(InputError, match="--encoding"):
        NgramModel.load(path)


@pytest.mark.parametrize(
    ("old", "new", "line", "message"),
    [
        ("\\end\\\n", "", 14, "cut short"),
        (" \\b\n\n\\end\\\n", "", 13, "too few fields"),
        ("-0.125\t<s> a\n", "", 13, "1 2-grams, but the header says 2"),
        ("ngram 2=2", f"ngram 2={10**12}", 14, "header says 1,000,000,000,000"),
        ("a \\b", "<s> a", 13, "'<s> a' was given on line 12"),
        ("-1\t\\b", "\n-1\ta", 10, "'a' was given on line 8"),
        ("a \\b", "a c", 13, "'c' is not among the 1-grams"),
        ("a \\b", "a a 0 0", 13, "too many fields"),
        ("-0.5", "-0,5", 7, "'-0,5' is not a number"),
        ("-0.5", "nan", 7, "not a number"),
        ("-0.25", "1e999", 6, "not a number"),
        ("-0.25", "-1e", 6, "not a number"),
        ("-0.5", "0.5", 7, "above 0"),
        ("\\2-grams:", "\\3-grams:", 11, "stands where"),
        ("\\2-grams:", "\\1-grams:", 11, "stands where"),
        ("ngram 2=2", "ngram 3=2", 3, "out of place"),
        ("ngram 1=4\nngram 2=2\n", "", 2, "header has no line"),
        ("\\data\\", "some text", None, "neither an ARPA file"),
    ],
)
@pytest.mark.parametrize("block", [8192, 7])
def test_a_damaged_arpa_file_is_an_error_with_its_line(write, monkeypatch, block, old, new, line, message):
    monkeypatch.setattr(arpa_lines, "_BLOCK_BYTES", block)
    monkeypatch.setattr(files, "_HEAD_BYTES", max(block, 12))
    path = write(ARPA.replace(old, new))
    with pytest.raises(InputError, match=message) as raised:
        NgramModel.load(path)
    assert (raised.value.path, raised.value.line) == (str(path), line)


def test_a_duplicate_without_its_context_is_found_too(write):
    trigrams = "\\3-grams:\n-1 a a a\n-1 a a a\n\\end\\"
    with pytest.raises(InputError, match="'a a a' was given on line 17"):
        NgramModel.load(write(ARPA.replace("2=2", "2=2\nngram 3=2").replace("\\end\\", trigrams)))


def test_more_entries_than_the_header_says_are_kept(write, saved, model, monkeypatch):
    with pytest.warns(LikeliestWarning, match="header says 1"):
        assert NgramModel.load(write(ARPA.replace("2=2", "2=1"))).sizes == (4, 2)
    monkeypatch.setattr(arpa_section, "_TRUSTED_COUNT", 3)
    monkeypatch.setattr(arpa_lines, "_BLOCK_BYTES", 100)
    assert saved(NgramModel.load(write(saved(model, "model.arpa")))) == saved(model)


def test_a_model_without_unk_stays_so(write, saved):
    model = NgramModel.load(write(ARPA))
    assert (model.open_vocabulary, model.score("z", eos=False)) == (False, -100.25)
    assert b"<unk>" not in saved(model, "model.arpa")
    assert "<unk>" not in dict(model.next_words())


def test_random_damage_to_an_arpa_file_never_crashes(write, recwarn):
    chance, loaded = random.Random(0), 0
    for _ in range(300):
        content = bytearray(ARPA.encode())
        for _ in range(chance.randrange(1, 4)):
            place = chance.randrange(len(content))
            content[place : place + chance.randrange(3)] = chance.choice(
                [b"", b"\n", b" ", b"9", b"\\", b"\xff", b"e"]
            )
        try:
            loaded += NgramModel.load(write(bytes(content))).score("a \\b z") < 0
        except InputError:
            continue
    assert 0 < loaded < 300


def test_the_wrong_kind_of_model_is_named(write, saved, model):
    for content, message in [
        (b"mmap lm http://kheafield.com/code format version 5\n\0", "a KenLM binary model"),
        (b"", "neither an ARPA file"),
        (saved(model)[:-9], "damaged"),
        (saved(model)[:-9] + b"different", "checksum"),
        (gzip.compress(ARPA.encode())[:-20], "compressed data is damaged"),
    ]:
        with pytest.raises(InputError, match=message):
            NgramModel.load(write(content))


@pytest.mark.parametrize(
    ("name", "place", "value"),
    [
        ("words", 200, -1),
        ("words", 200, 10**6),
        ("first_child", 5, 10**6),
        ("first_child", -1, 10**6),
        ("suffixes", 200, 200),
        ("suffixes", 200, 0),
        ("suffixes", 3, 3),
        ("log_probabilities", 9, np.nan),
        ("backoffs", 9, np.inf),
        ("spellings", 2, ord("\n")),
        ("spellings", 0, 255),
        ("directory", None, None),
    ],
)
def test_a_well_formed_file_with_impossible_arrays_is_refused(model, saved, write, name, place, value):
    path = write(saved(model))
    with _store.loading(path, storage.FORMAT) as stored:
        array = stored.arrays[name][: -1 if place is None else None].copy()
        if place is not None:
            array[place] = value
        _store.save(path.with_suffix(".bad"), storage.FORMAT, stored.settings, stored.arrays | {name: array})
    with pytest.raises(InputError, match="damaged"):
        NgramModel.load(path.with_suffix(".bad"))


def test_a_second_model_in_one_file_is_not_dropped(write):
    assert NgramModel.load(write(ARPA + "made on Monday\n")).order == 2
    with pytest.raises(InputError, match="a second model follows"):
        NgramModel.load(write(ARPA + ARPA))
