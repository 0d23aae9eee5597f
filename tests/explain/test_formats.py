"""Every kind of explanation in every format, read back by something that is not ours."""

import json
import pickle
import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
from gallery import KINDS, MARKUP, explanation

from likeliest import HMM, InputError


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"needs {program} on PATH")


def texts_of(svg):
    return [text.text for text in ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")]


def missing(kind, text):
    """The markup that an explanation should show, but does not."""
    words = MARKUP if kind.startswith("markup") else []
    return [word for word in words if word not in text]


def compile_latex(source, folder):
    (folder / "handout.tex").write_text(source, "utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "handout.tex"]
    log = subprocess.run(command, cwd=folder, capture_output=True).stdout.decode(errors="replace")
    assert "Output written" in log, log[-2000:]
    return log


@pytest.mark.parametrize("kind", KINDS)
def test_text_svg_and_json_keep_words_as_text(kind):
    work = explanation(kind)
    text, picture = str(work), texts_of(work.render("svg"))
    assert missing(kind, text) == missing(kind, " ".join(picture)) == []
    assert not re.search("[\0-\t\v-\x1f]", text)
    assert picture
    assert json.loads(work.options(blank=False).render("json"), parse_constant=pytest.fail)


@needs("dot")
@pytest.mark.parametrize("kind", [kind for kind in KINDS if "plot" not in kind])
def test_graphviz_reads_the_dot(kind):
    source = explanation(kind).render("dot").encode()
    drawn = subprocess.run(["dot", "-Tsvg"], input=source, capture_output=True, check=True).stdout
    assert texts_of(drawn)
    assert missing(kind, " ".join(texts_of(drawn))) == []


@needs("pdflatex")
@needs("pdftotext")
@pytest.mark.parametrize("kind", KINDS)
def test_the_latex_compiles_and_fits_the_page(kind, tmp_path):
    work = explanation(kind)
    slow = "trellis" in kind and kind != "trellis"
    log = compile_latex(
        work.options(show=["answer", "viterbi", "posteriors"] if slow else ()).render("latex"), tmp_path
    )
    assert kind.startswith("scripts") or "Overfull" not in log
    text = subprocess.run(["pdftotext", "-raw", tmp_path / "handout.pdf", "-"], capture_output=True).stdout
    assert missing(kind, re.sub(r"\s", "", text.decode())) == []


@needs("pdflatex")
def test_tikz_goes_into_a_document_that_loads_only_tikz(tmp_path):
    picture = explanation("trellis").render("tikz")
    compile_latex(
        rf"\documentclass{{article}}\usepackage{{tikz}}\begin{{document}}{picture}\end{{document}}", tmp_path
    )


@pytest.mark.parametrize("format", ["text", "html", "svg", "latex", "tikz", "dot"])
def test_a_blank_version_gives_no_answer_away(format):
    work = explanation("trellis")
    answers = {
        str(value) for table in (work.viterbi, work.forward) for column in table for value in column.values()
    }
    answers = {answer for answer in answers if len(answer) > 5}

    def found(text):
        return {answer for answer in answers if re.search(rf"(?<!\d){answer}(?!\d)", text)}

    blank = work.options(blank=True).render(format)
    assert found(work.render(format))
    assert not found(blank)
    assert "plants" in blank
    assert "back-pointer" not in blank


def test_blank_cells_all_look_alike():
    svg = ElementTree.fromstring(explanation("blank").render("svg"))
    cells = [node for node in svg.iterfind(".//{*}g[@class='node plain']") if node[1].text[-1].isdigit()]
    looks = {
        (round(float(cell[1].get("y")) - float(cell[0].get("y"))), cell[0].get("class")) for cell in cells
    }
    assert (len(cells), len(looks)) == (16, 1)


def test_a_page_refers_to_nothing_outside_itself():
    page = explanation("trellis").render("html").replace('xmlns="http://www.w3.org/2000/svg"', "")
    assert not re.search(r"https?:|src=|href=|url\(|@import", page)


@pytest.mark.parametrize(
    ("act", "message"),
    [
        (lambda work: work.options(show="diagram").render(), "this part has no text"),
        (lambda work: work.save("picture.png"), "does not say which format"),
        (lambda work: work.render("pdf"), "no format 'pdf'"),
        (lambda work: work.options(show="vitterbi"), "choose from answer, viterbi"),
        (lambda work: work.options(show="answer").render("svg"), "no picture"),
        (lambda work: work.options(blank=True).render("json"), "cannot be blank"),
        (lambda _: explanation("long plot").render("dot"), "not a graph"),
    ],
)
def test_what_cannot_be_written_is_named(act, message):
    with pytest.raises(InputError, match=message):
        act(explanation("trellis"))


def test_the_readmes_picture_is_what_the_product_makes(examples):
    made = (
        HMM.load(examples / "machine.json")
        .explain(["hum", "hum", "rattle", "squeal"], decimals=True)
        .render("svg")
    )
    assert (examples.parent / "docs/pictures/trellis.svg").read_text("utf-8") == made


@pytest.mark.parametrize(
    "kind",
    [
        "blank",
        "no path",
        "model",
        "long plot",
        "back-off",
        "lattice",
        "derivations",
        "tree",
        "markup classes",
    ],
)
def test_an_explanation_pickles(kind):
    text = explanation(kind).render()
    assert pickle.loads(pickle.dumps(explanation(kind))).render() == text
