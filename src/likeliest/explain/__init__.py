"""Shows a model's work as text, pages, pictures and handouts. The numbers come from `likeliest.exact`.

`hmm`, `ngram`, `lattice` and `grammar` say what is shown, `pictures` where it goes, and `drawing` writes it.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = ["Explanation"]

if TYPE_CHECKING:
    from likeliest.explain.explanation import Explanation
else:
    # Every `--help` reads the formats below, and should not wait for the rest.
    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.explanation"), name)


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
