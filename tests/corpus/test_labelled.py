import bz2
import gzip
import lzma
import re

import pytest

from likeliest import InputError
from likeliest.corpus import as_labelled, read_labelled

SENTENCES = [[("The", "D"), ("1-1/2", "NUM"), ("#tags", "N")], [("10\xa0000", "NUM"), ("café", "N")]]


def conllu_row(number, word, tag):
    return f"{number}\t{word}\t_\t{tag}\tx{tag}\t_\t0\tdep\t_\t_\n"


TEXTS = {
    "slash": "".join(" ".join(f"{word}/{tag}" for word, tag in pairs) + "\n" for pairs in SENTENCES),
    "columns": "".join("".join(f"{word}\t{tag}\n" for word, tag in pairs) + "\n" for pairs in SENTENCES),
    "paired": "".join(" ".join(line) + "\n" for pairs in SENTENCES for line in zip(*pairs, strict=True)),
    "conllu": "".join(
        "# text = x\n" + "".join(conllu_row(n, *pair) for n, pair in enumerate(pairs, 1)) + "\n"
        for pairs in SENTENCES
    ),
}
SAVINGS = {
    "clean": str.encode,
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf, written as text on Windows": lambda text: text.replace("\n", "\r\r\n").encode(),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "no last newline": lambda text: text.rstrip("\n").encode(),
    "blank lines": lambda text: ("\n \n" + text.replace("\n\n", "\n\t\n\n") + " \n\n").encode(),
    "trailing spaces": lambda text: text.replace("\n", "  \n").encode(),
    "indented": lambda text: ("  " + text.replace("\n", "\n  ")).encode(),
    "spaces for tabs": lambda text: text.replace("\t", "   ").encode(),
    "tabs for spaces": lambda text: text.replace(" ", "\t").encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
    "bzip2": lambda text: bz2.compress(text.encode()),
    "xz": lambda text: lzma.compress(text.encode()),
}


def pairs_in(path, **options):
    return [list(zip(s.observations, s.labels, strict=True)) for s in read_labelled(path, **options)]


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("format", TEXTS)
def test_every_format_is_recognised_however_it_is_saved(write, format, saving):
    path = write(SAVINGS[saving](TEXTS[format]))
    assert pairs_in(path) == pairs_in(path, format=format) == SENTENCES


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("the D\ncat N\n", [[("the", "D"), ("cat", "N")]]),
        ("the cat\nD N\n", [[("the", "D"), ("cat", "N")]]),
        ("the D\ncat N\n\na D\ndog N\n", [[("the", "D"), ("cat", "N")], [("a", "D"), ("dog", "N")]]),
        ("the cat\nD N\n\na dog\nD N\n", [[("the", "D"), ("cat", "N")], [("a", "D"), ("dog", "N")]]),
        ("1 6 6\nF W W\n", [[("1", "F"), ("6", "W"), ("6", "W")]]),
        ("166\nFWW", [[("1", "F"), ("6", "W"), ("6", "W")]]),
        ("#MA\nio\n\n#K\nM\n", [[("M", "i"), ("A", "o")], [("K", "M")]]),
        ("#.\nAB\n", [[("#", "A"), (".", "B")]]),
        ("#\tO\n#win\tB-x\n1/2\tO\n", [[("#", "O"), ("#win", "B-x"), ("1/2", "O")]]),
        ("New York\tN\nis\tV\nbig\tA\n", [[("New York", "N"), ("is", "V"), ("big", "A")]]),
        ("Word\tTag\nis\tV\n", [[("is", "V")]]),
        ("1 the D\n2 cat N\n3 sat V\n", [[("the", "D"), ("cat", "N"), ("sat", "V")]]),
        ("-DOCSTART- -X- O\n\nEU NNP B-ORG\n", [[("EU", "B-ORG")]]),
        ('word,tag\nthe,D\n",",P\n,\ncat,N\n', [[("the", "D"), (",", "P")], [("cat", "N")]]),
        ("roll\tdie\n1\tF\n6\tL\n", [[("1", "F"), ("6", "L")]]),
        ("Notes\nword\ttag\nis\tV\n", [[("is", "V")]]),
        ("Hà Nội\tN\nViệt Nam\tN\nlà\tV\n", [[("Hà Nội", "N"), ("Việt Nam", "N"), ("là", "V")]]),
        (",/, a/D\n", [[(",", ","), ("a", "D")]]),
        ("tag\tword\nD\tthe\n", [[("the", "D")]]),
        ("word\ttag\tnotes\nthe\tD\t\ncat\tN\tcheck it\n", [[("the", "D"), ("cat", "N")]]),
        ("\tword\ttag\n0\tthe\tD\n1\tcat\tN\n", [[("the", "D"), ("cat", "N")]]),
        ("My corpus;;\nid;Token;Label\n7;the;D\n8;cat;N\n", [[("the", "D"), ("cat", "N")]]),
        ("id\tword\tclass\n7\ta\tD\n", [[("a", "D")]]),
        ("the,D,\ncat,N,\n", [[("the", "D"), ("cat", "N")]]),
        (
            "Sentence #,Word,POS,Tag\ns 1,a,DT,O\n,b,NN,X\ns 2,c,NN,O\n",
            [[("a", "O"), ("b", "X")], [("c", "O")]],
        ),
        ("sent_id\tword\ttag\n1\ta\tD\n1\tb\tN\n2\tc\tN\n", [[("a", "D"), ("b", "N")], [("c", "N")]]),
        ('""""\tP\n","\tP\n"so"\tX\n"\tP\n', [[('"', "P"), (",", "P"), ('"so"', "X"), ('"', "P")]]),
        ('"word"\t"tag"\n"the"\t"D"\n', [[("the", "D")]]),
        (
            "( (S (NP (D the) (N cat))\n  (VP (V ran) (NP (-NONE- *)))))\n",
            [[("the", "D"), ("cat", "N"), ("ran", "V")]],
        ),
        ("(/( (/( a/D )/)\n", [[("(", "("), ("(", "("), ("a", "D"), (")", ")")]]),
        ("(\t(\n(\t(\na\tD\n)\t)\nb\tN\n", [[("(", "("), ("(", "("), ("a", "D"), (")", ")"), ("b", "N")]]),
        ("//SYM\n", [[("/", "SYM")]]),
    ],
)
def test_small_files_are_read_as_meant(write, text, expected):
    assert pairs_in(write(text)) == expected


def test_conllu_skips_ranges_and_empty_nodes_and_keeps_spaces(write):
    rows = [
        ("1-2", "don't", "_"),
        (1, "do", "AUX"),
        (2, "n't", "PART"),
        ("2.1", "x", "X"),
        (3, "1 000", "NUM"),
    ]
    path = write("".join(conllu_row(*row) for row in rows))
    assert pairs_in(path, column="xpos") == [[("do", "xAUX"), ("n't", "xPART"), ("1 000", "xNUM")]]


def test_a_label_column_is_chosen_by_number(write):
    assert pairs_in(write("a DT B-NP\ncat NN I-NP\nran VBD O\n"), column=2)[0][1] == ("cat", "NN")
    assert pairs_in(write("word,POS,tag\ncat,NN,O\n"), column="pos") == [[("cat", "NN")]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("12345\nFFFF\n", "line 1: 5 observations are followed by 4 labels"),
        ("#MAKL\niiooo\n", "line 1: 4 observations are followed by 5 labels"),
        ("12\nFF\n34\n", "line 3: 2 observations are followed by 0 labels"),
        ("a b c d e\nX X Y Y\n", "line 1: 5 observations are followed by 4 labels"),
        ("a/D b/N\nthe/D cat runs/V\n", "line 2: 'cat' is not word/TAG"),
        ("the/D cat\n", "only some of these words have a /TAG"),
        ("a\tD\nb\tN\nc\nd\tN\n", "line 3: the other rows have 2 columns"),
        (conllu_row(1, "a", "D") + "2\tcat\t_\tN\n", "line 2: a CoNLL-U row has 10 fields"),
        (conllu_row(1, "a", "D") + conllu_row(3, "a", "D"), "line 2: this row is numbered '3'"),
        (conllu_row(1, "a", "_"), "no UPOS tags"),
        ("the cat sat on the mat\nit was a good mat to sit on\nthe end\n", "no labels"),
        ("the cat sat on the mat\n", "no labels"),
        ("the cat sat\nthe dog ran\n", "--format"),
        ("A B\nC D\n", "could be columns or paired lines"),
        ("1,the,D\n1,cat,N\n", "comma- or semicolon-separated"),
        ("My corpus\n\nthe\tD\ncat\tN\n", "line 1: 'My corpus' looks like a title"),
        ("\\data\\\nngram 1=2\n\n\\1-grams:\n-1 a\n", "this is an ARPA language model"),
        ('{"start": {}}', "this is a JSON document"),
        (b"mmap lm format version 5\n\0\0", "this is a KenLM binary model"),
        (b"a/D\ncaf\xe9/N\n", "line 2: this is not utf-8 text; name its encoding with --encoding"),
        ("a/D\n".encode("utf-16"), "--encoding"),
        ("a/D\n".encode("utf-16-le"), "--encoding"),
        (gzip.compress(b"a/D b/N\n" * 99)[:-9], "compressed data is damaged"),
        (gzip.compress(b"a/D b/N\n" * 99)[:10] + b"\xff" * 30, "compressed data is damaged"),
        (lzma.compress(b"a/D b/N\n" * 99)[:-20], "compressed data is damaged"),
        ("a\tD\nb\tN\nNew York\t\n", "line 3: the other rows have 2 columns"),
        (
            "".join(f"{'DN'[c < 'f']}\tw{c}\n" for c in "abcdefghijkl"),
            "column 1 their labels; put the words first",
        ),
        ("".join(f"W{c}\t{'DN'[c < 'f']}\tw{c}\n" for c in "abcdefghijkl"), "give --column 2"),
        ("(S (D a) (N b))\n(S (NP New York))\n", "line 2: 'New' has no tag of its own"),
        ("id\tword\n1\ta\n", "no column of labels follows the words"),
        (" \n\n", "the corpus is empty"),
    ],
)
def test_bad_files_are_named_with_the_cause(write, content, message):
    with pytest.raises(InputError, match=r"data\.txt.*" + re.escape(message)):
        list(as_labelled(write(content)))


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_another_encoding_is_read_when_named(write, encoding):
    assert pairs_in(write(TEXTS["slash"].encode(encoding)), encoding=encoding) == SENTENCES


def test_a_folder_stands_for_its_visible_files_in_natural_order(write, tmp_path):
    for name in ("10", "2", ".hidden"):
        write(f"{name}/N\n", name)
    assert pairs_in(tmp_path) == [[("2", "N")], [("10", "N")]]


@pytest.mark.parametrize("corpus", [[["ab", "cd"]], [("cat", "NN")], [[("a", "b", "c")]], [5]])
def test_lists_that_are_not_pairs_are_refused(corpus):
    with pytest.raises(InputError, match="not a list of"):
        list(as_labelled(corpus))


@pytest.mark.parametrize(
    ("name", "tokens"),
    [
        ("en_ewt-ud-dev.conllu.xz", 25_147),
        ("lt_alksnis-ud-train.conllu.xz", 17_508),
        ("conll2000-test.txt.xz", 47_377),
        ("wnut17-train.conll.xz", 62_730),
        ("bio_dataset.txt.xz", 63_114),
        ("brown.txt.xz", 1_161_192),
    ],
)
def test_real_corpora_have_their_published_sizes(shared, name, tokens):
    assert sum(len(sequence.labels) for sequence in read_labelled(shared / "data/tagged" / name)) == tokens
