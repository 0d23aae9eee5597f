"""Drives the pages in headless Chromium, and measures their pictures with real fonts."""

import os
import shutil

import pytest
from gallery import KINDS, MARKUP, explanation
from selenium import webdriver
from selenium.webdriver.common.keys import Keys

FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --window-size=1300,900"
)

FAULTS = """
const faults = [];
const overlap = (a, b, slack) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 0.5
  && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > slack * Math.min(a.height, b.height);
const within = (a, b) => a.left >= b.left - 1 && a.right <= b.right + 1 && a.top >= b.top - 1
  && a.bottom <= b.bottom + 1;
for (const svg of document.querySelectorAll("svg")) {
  const measured = (what) => [...svg.querySelectorAll(what)].map((e) => [e, e.getBoundingClientRect()]);
  for (const [e, box] of measured("text, g rect, path"))
    if (!within(box, svg.getBoundingClientRect())) faults.push(`cut off: ${e.outerHTML}`);
  for (const [e, box] of measured(".node text"))
    if (!within(box, e.parentNode.querySelector("rect").getBoundingClientRect()))
      faults.push(`spills: ${e.textContent}`);
  for (const [all, slack] of [[measured("text"), 0.2], [measured(".node:not(.bare) rect"), 0]])
    all.forEach(([a, box], n) => all.slice(0, n).forEach(([b, other]) => {
      if (overlap(box, other, slack)) faults.push(`overlap: ${a.outerHTML} ${b.outerHTML}`);
    }));
}
if (document.documentElement.scrollWidth > innerWidth) faults.push("the page is wider than the window");
return [document.querySelectorAll("svg text").length, faults];
"""


@pytest.fixture(scope="module")
def browser():
    program, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (program and driver):
        pytest.skip("needs chromium and chromedriver on PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    as_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in FLAGS.split() + ["--no-sandbox"] * as_root:
        options.add_argument(flag)
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as session:
        yield session


@pytest.fixture
def visit(browser, write):
    def open_page(html, name="page.html"):
        browser.get(write(html, name).as_uri())
        return browser

    yield open_page
    assert browser.get_log("browser") == []  # No error in the script, and no request that was blocked.


def find(parent, selector):
    return parent.find_element("css selector", selector)


def values(figure):
    texts = figure.find_elements("css selector", "[data-node] text:last-of-type")
    return [text.text for text in texts if text.is_displayed()]


def test_stepping_reveals_a_column_at_a_time(visit):
    work = explanation("trellis")
    figure = find(visit(work.render("html")), "[data-name=viterbi] figure")
    columns = [[str(value) for value in column.values()] for column in work.viterbi]
    best, everything = find(figure, ".node.best[data-node] rect"), values(figure)
    highlight = best.value_of_css_property("stroke")
    find(figure, "[data-move=first]").click()
    assert values(figure) == []
    find(figure, "[data-move=next]").click()
    assert values(figure) == columns[0]
    assert best.value_of_css_property("stroke") != highlight
    find(figure, "[data-move=next]").send_keys(Keys.ARROW_RIGHT)
    assert (values(figure), find(figure, ".controls span").text) == (columns[0] + columns[1], "Step 2 of 5")
    find(figure, "[data-move=back]").click()
    assert values(figure) == columns[0]
    find(figure, "[data-move=all]").click()
    assert (values(figure), best.value_of_css_property("stroke")) == (everything, highlight)


def test_the_backward_trellis_steps_from_the_end(visit):
    work = explanation("trellis")
    figure = find(visit(work.render("html")), "[data-name=backward] figure")
    find(figure, "[data-move=next]").click()
    assert values(figure) == [str(value) for value in work.backward[-1].values()]


def test_a_click_shows_a_cells_arithmetic(visit):
    figure = find(visit(explanation("trellis").render("html")), "[data-name=viterbi] figure")
    cells = {find(cell, "text").text: cell for cell in figure.find_elements("css selector", "[data-node]")}
    cells["N1"].click()
    assert find(figure, ".note").text == "N1: p(N|<s>) p(people|N) = 4/7 × 2/13 = 8/91"
    assert len(figure.find_elements("css selector", ".link.chosen")) == 1
    cells["D1"].send_keys(Keys.ENTER)
    assert find(figure, ".note").text == "D1: p(people|D) = 0"


def test_two_explanations_in_one_notebook_step_apart(visit):
    fragment = explanation("trellis").options(show="viterbi")._repr_html_()
    first, second = visit(f"<meta charset=utf-8>{fragment}{fragment}").find_elements("tag name", "figure")
    find(second, "[data-move=next]").click()
    assert [find(figure, ".controls span").text for figure in (first, second)] == ["", "Step 1 of 5"]


@pytest.mark.parametrize("kind", KINDS)
def test_nothing_overlaps_or_is_cut_off(visit, kind):
    texts, faults = visit(explanation(kind).render("html")).execute_script(FAULTS)
    assert texts
    assert faults == []


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind.startswith("markup")])
def test_words_stay_text(visit, kind):
    page = visit(explanation(kind).render("html"))
    assert len(page.find_elements("tag name", "script")) == 1
    assert [word for word in MARKUP if word not in find(page, "body").text] == []


@pytest.mark.parametrize("format", ["html", "svg"])
def test_colours_follow_the_readers_scheme(visit, format):
    page, colours = visit(explanation("trellis").render(format), f"page.{format}"), []
    for scheme in ("dark", "light"):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        page.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
        colours.append([find(page, what).value_of_css_property("fill") for what in ("rect", "text")])
    assert colours == [["rgb(20, 24, 31)", "rgb(233, 237, 243)"], ["rgb(255, 255, 255)", "rgb(27, 35, 48)"]]
