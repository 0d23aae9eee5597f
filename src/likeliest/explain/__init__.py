"""Shows a model's work as text, pages, pictures and handouts. The numbers come from `likeliest.exact`.

`hmm`, `ngram`, `lattice` and `grammar` say what is shown, `pictures` where it goes, and `drawing` writes it.
"""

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
