"""Reading and writing each format: as tools write it, as people save it, and damaged."""

import gzip
import math
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lattice_texts import TEXTS

from likeliest import InputError, Lattice, NoPathError
from likeliest.corpus.text import Block
from likeliest.lattice import Symbols, write_lattices
from likeliest.lattice.formats.fields import split_lines
from likeliest.lattice.formats.rows import rows
from likeliest.lattice.results import content_of

ANSWERS = [("a b", pytest.approx(-1.5)), ("a c", pytest.approx(-3))]
SAVED = {
    "clean": lambda text: text,
    "bom and crlf": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "no last newline": str.rstrip,
    "blank lines": lambda text: "\n \n" + text.replace("\n", "\n\t\n"),
    "tabs and indents": lambda text: " " + text.replace(" ", " \t").replace("\n", " \n "),
    "gzip": lambda text: gzip.compress(text.encode()),
}


def answers(lattice):
    return [(" ".join(found.words), found.log_probability) for found in lattice.nbest(10)]


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("format", TEXTS)
def test_each_format_is_recognised_however_it_was_saved(format, saved, write):
    assert answers(Lattice.load(write(SAVED[saved](TEXTS[format])))) == ANSWERS


@pytest.mark.parametrize("saved", ["clean", "blank lines", "tabs and indents"])
@pytest.mark.parametrize("format", sorted(TEXTS.keys() - {"openfst"}))
def test_a_file_may_hold_many_lattices(format, saved, write):
    path = write(SAVED[saved](TEXTS[format] * 3))
    assert list(map(answers, Lattice.read(path))) == [ANSWERS] * 3
    with pytest.raises(InputError, match="several lattices"):
        Lattice.load(path)


def test_a_kaldi_word_may_start_with_a_space_that_is_not_ascii(write):
    assert answers(Lattice.load(write("key\n0 1 \xa0a 0,1,\n1\n"))) == [("\xa0a", -1)]


def test_a_first_arc_is_not_taken_for_a_kaldi_key(write):
    with pytest.raises(InputError, match="line 1: this is an arc"):
        Lattice.load(write("0 1 a\n1 2 b\n2\n"), format="kaldi")


def test_an_infinite_cost_does_not_make_an_acceptor_a_transducer(write):
    assert answers(Lattice.load(write("0 1 a inf\n0 1 b 0.5\n1\n"))) == [("b", -0.5)]


@pytest.mark.parametrize("format", TEXTS)
def test_comments_above_a_lattice_are_passed_over(format, write):
    assert answers(Lattice.load(write("# made by a recogniser\n\n#\n" + TEXTS[format]))) == ANSWERS


def test_a_long_archive_is_cut_right_between_blocks(write):
    long = "".join(f"{n} {n + 1} {'w' * 500} 0,1,\n" for n in range(5000)) + "5000\n"
    bodies = [TEXTS["kaldi"][4:]] * 300 + [long] + [TEXTS["kaldi"][4:]] * 300
    lattices = list(Lattice.read(write("".join(f"{n} \n{body}\n" for n, body in enumerate(bodies)))))
    assert [lattice.id for lattice in lattices] == list(map(str, range(601)))
    assert [lattice.best_path().log_probability for lattice in lattices] == [-1.5] * 300 + [-5000] + [
        -1.5
    ] * 300


@pytest.mark.parametrize("key", ["2", "two"])
def test_an_empty_kaldi_lattice_keeps_its_place(key, write):
    body = TEXTS["kaldi"][4:]
    first, empty, last = Lattice.read(write(f"{key}0 \n{body}\n{key} \n\n{key}1 \n{body}\n"))
    assert (answers(first), empty.id, answers(last)) == (ANSWERS, key, ANSWERS)
    with pytest.raises(NoPathError, match="empty"):
        empty.best_path()


@pytest.mark.parametrize("format", ["slf", "kaldi", "sphinx"])
@pytest.mark.parametrize("written", [None, "slf", "kaldi", "mesh"])
def test_times_are_kept(format, written, write, tmp_path):
    lattice = Lattice.load(write(TEXTS[format]))
    if written:
        lattice.save(tmp_path / f"again.{written}.gz")
        lattice = Lattice.load(tmp_path / f"again.{written}.gz", format=written)
    assert lattice.best_path().times == [pytest.approx((0, 0.02)), pytest.approx((0.02, 0.05))]


@pytest.mark.parametrize("format", ["slf", "kaldi"])
def test_the_two_scores_stay_apart(format, write, tmp_path):
    Lattice.load(write(TEXTS[format])).save(tmp_path / "again", format=format)
    assert Lattice.load(tmp_path / "again").arcs()[0][2:5] == ("a", -0.75, -0.25)


def test_a_files_scales_hold_unless_others_are_given(write):
    path = write(TEXTS["slf"].replace("N=3", "lmscale=12 acscale=0.5 wdpenalty=-2\nN=3"))
    assert Lattice.load(path).best_path().log_probability == -0.625 - 3 - 4
    assert Lattice.load(path, lm_scale=0, word_penalty=-1).best_path().log_probability == -0.625 + 2


@pytest.mark.parametrize(
    ("header", "link", "score"),
    [
        ("base=10 wdpenalty=-1", "acoustic=-2 language=-1", -4 * math.log(10)),
        ("base=0", "a=0.5 l=0.25", math.log(0.125)),
        ("acscale=0.5 prscale=3", "a=-2 r=-1 d=:w,0.1: # a remark", -4),
    ],
)
def test_htk_scores(header, link, score, write):
    text = f"VERSION=1.0\n{header}\nI=7\nI=3 WORD=w\nJ=0 START=7 END=3 {link}\n"
    assert answers(Lattice.load(write(text))) == [("w", pytest.approx(score))]


@pytest.mark.parametrize(
    ("written", "word"),
    [
        ("'em", "'em"),
        ("'n'", "'n'"),
        ('"a b"', "a b"),
        ('"', '"'),
        (r"\'em", "'em"),
        (r"caf\303\251", "café"),
        ("a=b#", "a=b#"),
    ],
)
def test_htk_words(written, word, write):
    assert Lattice.load(write(TEXTS["slf"].replace("W=a", f"W={written}"))).best_path().words[0] == word


@pytest.mark.parametrize(
    ("comment", "times"),
    [("", [(0, 1), (1, 3)]), ("# Lattice generated by PocketSphinx\n", [(1, 3), (3, 3)])],
)
def test_words_on_nodes_are_timed_as_their_writer_meant(comment, times, write):
    text = "VERSION=1.0\nI=0 t=1 W=a\nI=1 t=3 W=b\nJ=0 S=0 E=1\n"
    found = Lattice.load(write(comment + text)).best_path()
    assert (found.words, found.times) == (["a", "b"], times)


def test_a_dead_end_does_not_hide_a_marked_end(write):
    text = "VERSION=1.0\nI=0\nI=1 W=a\nI=2 W=</s>\nI=3 W=b\nJ=0 S=0 E=1\nJ=1 S=1 E=2\nJ=2 S=0 E=3\n"
    assert answers(Lattice.load(write(text))) == [("a", 0)]


@pytest.mark.parametrize(
    ("text", "table", "expected"),
    [
        ("0 1 a\n1 2 b 0.5\n2\n", None, ("a b", -0.5)),
        ("0 1 a 1\n1 2 b 2\n2\n", None, ("a b", -3)),
        ("0 1 a a\n1 2 <eps> <eps>\n2\n", None, ("a", 0)),
        ("0 1 a x\n1\n", None, ("x", 0)),
        ("0 1 5 5\n1 2 0 0\n2\n", None, ("5", 0)),
        ("3 1 2 2 1\n1 0 0 0\n0\n", "<e> 0\nb 2\n", ("b", -1)),
        ("0 1 b b 1\n1 2 <e> <e>\n2\n", "<e> 0\nb 2\n", ("b", -1)),
        ("key\n0 1 9 2 1,2\n1 2 9 0\n2 0,1\n", "<eps> 0\nb 2\n", ("b", -4)),
        ("key\n0 1 1 0,0,\n1\n", "<eps> 0\n2 1\n1 2\n", ("2", 0)),
        ("key\n0 1 ,\n1\n", None, (",", 0)),
    ],
)
def test_labels_and_costs_are_told_apart(text, table, expected, write):
    assert answers(Lattice.load(write(text), symbols=table and write(table, "words.txt"))) == [expected]


def test_plf_probabilities_are_not_taken_for_logs(write):
    lattice = Lattice.load(write("((('a', 1.0, 1),), (('b', 0.75, 1), ('c', 0.25, 1)))"))
    assert answers(lattice) == [
        ("a b", pytest.approx(math.log(0.75))),
        ("a c", pytest.approx(math.log(0.25))),
    ]


def test_further_non_words(write):
    assert Lattice.load(write(TEXTS["slf"]), non_words=["a"]).best_path().words == ["b"]


@pytest.mark.parametrize("format", ["slf", "kaldi", "openfst", "mesh"])
@pytest.mark.parametrize(
    "words",
    [["f(x)", ":)", "1/2", "'em", '"', "a\\b", ",", "#", "é\xa0x", "VERSION=1", "1,5"], ["0", "1"], []],
)
def test_writers_round_trip(format, words, tmp_path):
    lattice = Lattice.from_choices([{word: 1 - 1e-05, "7": 1e-05} for word in words])
    lattice.save(tmp_path / "file", format=format)
    again = Lattice.load(tmp_path / "file")
    assert again.best_path().words == words
    assert sorted(content_of(again).log_weights[content_of(again).graph.label >= 0]) == pytest.approx(
        sorted(content_of(lattice).log_weights)
    )


@pytest.mark.parametrize("format", ["kaldi", "openfst"])
def test_labels_are_written_as_the_numbers_of_a_table(format, tmp_path):
    symbols, lattice = Symbols(grows=True), Lattice.from_choices([["2"], ["1"], [None], ["0"]])
    write_lattices([lattice], tmp_path / "file", format=format, symbols=symbols)
    symbols.save(tmp_path / "words.txt")
    assert (tmp_path / "words.txt").read_text() == "<eps> 0\n2 1\n1 2\n0 3\n"
    assert Lattice.load(tmp_path / "file", symbols=tmp_path / "words.txt").best_path().words == [
        "2",
        "1",
        "0",
    ]


def test_a_word_that_a_format_cannot_hold_leaves_the_old_file(write):
    path, lattice = write("old", "file.fst"), Lattice.from_choices([["New York"]])
    with pytest.raises(InputError, match="white space"):
        lattice.save(path)
    assert path.read_text() == "old"
    lattice.save(path, format="slf")
    assert Lattice.load(path).best_path().words == ["New York"]


@pytest.mark.parametrize(
    ("format", "old", "new", "message"),
    [
        ("slf", "J=2 S=1 E=2", "J=2 S=1 E=9", "line 9: there is no node '9'"),
        ("slf", "J=2 S=1 E=2 W=c a=-2\n", "", "line 3: the header promises '3' links, but 2 follow"),
        ("slf", "N=3", "N=1000000000000", "line 3: the header promises"),
        ("slf", "J=2 S=1 E=2", "J=2 S=1", "line 9: link '2' needs one E= field"),
        ("slf", "I=2", "I=1", "line 6: node '1' is listed twice"),
        ("slf", "a=-0.5", "a=-0,5", "line 8: '-0,5' is not a number; write it with a decimal point"),
        ("slf", "a=-0.5", "a=nan", "line 8: 'nan' is not a number"),
        ("slf", "a=-0.5", "a=inf", "line 8: 'inf' cannot be a score"),
        ("slf", "t=0.02", "t=inf", "time"),
        ("slf", "W=b", "W=b b", "line 8: 'b' is not a field"),
        ("slf", "W=b", "W=", "line 8: .*no word"),
        ("slf", "J=2 S=1 E=2", "J=2 S=2 E=0", "no single node is the start"),
        ("slf", "N=3", "base=1 N=3", "line 3: '1' is not the base"),
        ("slf", "I=1", "I=1 L=inner", "line 5: the sub-lattice 'inner'"),
        ("kaldi", "7_7_7\n2\n", "7_7", "line 4: the lattice has no final state"),
        ("kaldi", "0,2,7_7_7", "0,x,", "line 4: 'x' is not a number"),
        ("kaldi", "1 2 c 0,2,7_7_7", "1 2 c 2.5", "line 4: the arc from state '1' has too few or too many"),
        ("kaldi", "1 2 c 0,2,7_7_7", "1 2", "line 4: '2' is not a weight"),
        ("openfst", "1 2 z", "1 -2 z", "line 3: '-2' is not the number of a state"),
        ("openfst", "2 0.25\n", "2 0.25\n2\n", "line 4: state '2' is final twice"),
        ("openfst", TEXTS["openfst"], "0 1 3 4\n1\n", "line 1: the fourth field, '4', could be a cost or"),
        ("openfst", TEXTS["openfst"], "0 1 a 1\n1 2 b nan\n2\n", "line 2: 'nan' is not a number"),
        ("openfst", TEXTS["openfst"], "0 1 a 1\n1 2 b -inf\n2\n", "line 2: '-inf' cannot be a cost"),
        ("openfst", TEXTS["openfst"], "0 1 a 0.5\n1 2 b 0.5x\n2\n", "line 2: '0.5x' is not a number"),
        ("openfst", TEXTS["openfst"], "Title\n0 1 a 0.5\n1\n", "line 2: '0.5' is not a weight"),
        ("kaldi", "one\n", "", "line 1: '0.25,0.75,4_4' is not a number"),
        ("plf", "1)))", "1))", "line 1: the line ends before its brackets close"),
        ("plf", "-2e0, 1", "-2e0, 2", "line 1: the arc 'c' of node 1 does not lead"),
        ("plf", "'c'", "__import__('os')", "is not PLF"),
        ("mesh", "numaligns 2", "numaligns 3", "promises '3' align lines, but 2"),
        ("mesh", "a 1", "a", "line 4: this align line lacks a field"),
        ("mesh", "a 1", "a -0.1", "line 4: 'a' has the posterior -0.1"),
        ("sphinx", "End\n", "", "no line 'End'"),
        ("sphinx", "2 0 -4", "2 7 -4", "line 14: there is no node '7'"),
    ],
)
def test_damage_is_named(format, old, new, message, write):
    with pytest.raises(InputError, match=rf"data\.txt.*{message}"):
        Lattice.load(write(TEXTS[format].replace(old, new)))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "holds no lattice"),
        ("N=1\n" + "# " * 200 + "\n?", "name one with --format"),
        ("time flies\nlike an arrow\n", "name one with --format"),
        ("\\data\\\nngram 1=2\n", "an ARPA language model, not a lattice"),
        (b"\xd6\xfd\xb2\x7e\0\0", "OpenFst binary"),
        (b"key \xd6\xfd\xb2\x7e\0\0", "lattice-copy"),
    ],
)
def test_the_wrong_kind_of_file_is_named(content, message, write):
    with pytest.raises(InputError, match=message):
        Lattice.load(write(content))


def test_what_cannot_be_written_is_named(tmp_path):
    with pytest.raises(InputError, match="not valid Unicode"):
        Lattice.from_choices([["\udce9"]]).save(tmp_path / "file")
    with pytest.raises(InputError, match="'a' the number 0"):
        Lattice.from_choices([["a"]]).save(tmp_path / "file.ark", symbols=Symbols({"a": 0}))
    with pytest.raises(InputError, match="frame shift"):
        write_lattices([], tmp_path / "file.ark", frame_shift=0)
    assert not list(tmp_path.iterdir())


def test_a_label_that_the_table_lacks(write):
    with pytest.raises(InputError, match="line 3: the symbol table lacks '7'"):
        Lattice.load(write("key\n0 1 1\n1 2 7\n2\n"), symbols=write("<eps> 0\na 1\n", "words.txt"))


@given(
    st.lists(st.floats(allow_nan=False), min_size=1), st.sampled_from(["{!r}", "{:.6f}", "{:+.3E}", "{:g}"])
)
def test_numbers_are_read_as_python_reads_them(values, style):
    texts = list(map(style.format, values))
    found = split_lines(Block(" ".join(texts) + "\n", 1)).fields.numbers()
    assert found.tolist() == pytest.approx(list(map(float, texts)), rel=3e-16, abs=0)


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1), st.sampled_from([6, 15]))
def test_numbers_are_written_to_the_digits_asked_for(values, digits):
    values = [value / 2 for value in values] + [float(f"{value / 2:.{digits}g}") for value in values]
    texts = b"".join(rows("{} ", np.array(values), digits=digits)).decode().split()
    assert list(map(float, texts)) == pytest.approx(values, rel=6 * 10**-digits, abs=1e-320)


def test_short_numbers_are_written_as_they_were_typed():
    draw = random.Random(0)
    texts = [
        f"{draw.uniform(-1, 1) * 10 ** draw.randint(-30, 5):.{draw.randint(7, 14)}g}" for _ in range(5000)
    ]
    texts += ["0", "1", "0.1", "0.0001", "1e-05", "0.999999999999999", "1e+15", "123456789", "-1e+100"]
    assert b"".join(rows("{} ", np.array(list(map(float, texts))))).decode().split() == texts


@pytest.mark.parametrize(
    ("ending", "message"),
    [("W=a", "link '29' alone has no a="), ("", "alone has no W="), ("W=a a=-1 a=-2", "a second a=")],
)
def test_a_link_that_is_cut_or_repeats_a_field_is_named(write, ending, message):
    nodes = "".join(f"I={n}\n" for n in range(31))
    links = "".join(f"J={n} S={n} E={n + 1} W=a a=-1\n" for n in range(29))
    with pytest.raises(InputError, match=f"line 62: .*{message}"):
        Lattice.load(write(f"VERSION=1.0\n{nodes}{links}J=29 S=29 E=30 {ending}", "cut.slf"))


def test_each_word_of_a_mesh_has_its_own_times(write):
    mesh = write(
        "name u\nnumaligns 3\nposterior 1\n"
        "align 0 printing 0.9 you 0.1\ninfo 0 printing 0.0 0.6 0 0 : :\ninfo 0 you 0.0 0.2 0 0 : :\n"
        "align 1 *DELETE* 0.9 think 0.1\ninfo 1 think 0.2 0.4 0 0 : :\n"
        "align 2 in 1\ninfo 2 in 0.8 0.1 0 0 : :\n"
    )
    best = Lattice.load(mesh).best_path()
    assert (best.words, best.log_probability) == (["printing", "in"], pytest.approx(math.log(0.81)))
    assert best.times == [pytest.approx((0, 0.6)), pytest.approx((0.8, 0.9))]
