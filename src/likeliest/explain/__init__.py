"""Shows a model's work as text, pages, pictures and handouts. The numbers come from `likeliest.exact`.

`hmm`, `ngram`, `lattice` and `grammar` say what is shown, `pictures` where it goes, and `drawing` writes it.
"""

from typing import TYPE_CHECKING

from likeliest._lazy import names_of

__all__ = ["Explanation"]

if TYPE_CHECKING:
    from likeliest.explain.explanation import Explanation
__getattr__, __dir__ = names_of(__name__, Explanation="explanation")

SUFFIXES = {
    ".html": "html",
    ".htm": "html",
    ".svg": "svg",
    ".tex": "latex",
    ".tikz": "tikz",
    ".dot": "dot",
    ".gv": "dot",
    ".json": "json",
    ".txt": "text",
}
FORMATS = tuple(dict.fromkeys(SUFFIXES.values()))
