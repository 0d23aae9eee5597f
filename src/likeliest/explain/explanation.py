"""What `explain` and `draw` return."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

from likeliest._files import PathLike, plain_suffix, writing
from likeliest.errors import InputError, quoted
from likeliest.exact.numbers import IN_DECIMALS
from likeliest.explain import FORMATS, SUFFIXES
from likeliest.explain.drawing import dot, latex, page, svg, terminal
from likeliest.explain.drawing.document import Document, blanked
from likeliest.explain.drawing.figure import Figure
from likeliest.explain.notation import Notation


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """A model's work, which prints as text, draws itself in a notebook, and saves in many formats.

    The numbers are attributes of `work`, and can be read from the explanation as well.
    """

    work: Any
    _compose: Callable[[Any, Notation], Document]
    decimals: bool = False
    blank: bool = False
    show: str | Iterable[str] = ()

    def __post_init__(self) -> None:
        object.__setattr__(
            self, "show", (self.show,) if isinstance(self.show, str) else tuple(self.show or ())
        )
        for name in self.show:
            if name not in self.parts:
                raise InputError(f"there is no part {quoted(name)}", f"choose from {', '.join(self.parts)}")

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "work":
            raise AttributeError(name)
        return getattr(self.work, name)

    @property
    def parts(self) -> list[str]:
        """The names that `show` takes."""
        return [section.name for section in self._compose(self.work, Notation()).sections]

    @property
    def failure(self) -> str | None:
        """Why the input has no answer, if it has none."""
        return getattr(self.work, "failure", None)

    def options(self, **options: Any) -> "Explanation":
        """The same work with `decimals` for fractions, `blank` to fill in, or only the parts in `show`."""
        return replace(self, **options)

    def to_dict(self) -> dict[str, Any]:
        """All the numbers, ready for JSON."""
        setting = IN_DECIMALS.set(self.decimals)
        try:
            record: dict[str, Any] = self.work.to_dict()
        finally:
            IN_DECIMALS.reset(setting)
        return record | ({"error": self.failure} if self.failure else {})

    def render(self, to: str = "text") -> str:
        """The explanation as text, html, svg, latex, tikz, dot or json.

        SVG, TikZ and DOT hold the first picture, or those of the parts in `show`.
        """
        if to not in FORMATS:
            raise InputError(f"there is no format {quoted(to)}", f"choose from {', '.join(FORMATS)}")
        if to == "json":
            if self.blank:
                raise InputError("JSON holds every answer, so it cannot be blank", "choose another format")
            return json.dumps(self.to_dict(), ensure_ascii=False, allow_nan=False) + "\n"
        if to == "text":
            return self._text()
        if to in ("html", "latex"):
            return (page.page_of if to == "html" else latex.latex_of)(self._document())
        pictures = self._pictures()
        if to == "svg":
            return svg.svg_of([figure for figures in pictures for figure in figures])
        return "".join(map(latex.tikz_of if to == "tikz" else dot.dot_of, pictures))

    def save(self, path: PathLike, to: str | None = None) -> None:
        """Write a file in the format that its name says: .html, .svg, .tex, .tikz, .dot, .json or .txt."""
        content = self.render(to or format_of(path))
        with writing(path) as stream:
            stream.write(content.encode(errors="backslashreplace"))

    def _document(self, times: str = "×") -> Document:
        document = self._compose(self.work, Notation(self.decimals, times))
        if self.show:
            named = {section.name: section for section in document.sections}
            document = document._replace(sections=[named[name] for name in self.show])
        return blanked(document) if self.blank else document

    def _text(self) -> str:
        text = terminal.text_of(self._document("x"))
        if text.count("\n") == 1 and not self.failure:
            raise InputError(
                "this part has no text", "show another, or write a picture as .html, .svg or .tex"
            )
        return text

    def _pictures(self) -> list[list[Figure]]:
        if self.show:
            pictures = list(map(list, self._document().pictures()))
        else:
            parts = (self.options(show=name)._document().pictures() for name in self.parts)
            pictures = next(([list(figures)] for part in parts for figures in part), [])
        if not pictures:
            raise InputError("there is no picture in this", "show another part, or write .html, .tex or text")
        return pictures

    def __repr__(self) -> str:
        return terminal.text_of(self._document("x")).removesuffix("\n")

    def _repr_html_(self) -> str:
        return page.fragment_of(self._document())


def format_of(path: PathLike) -> str:
    if path == "-":
        return "text"
    if (suffix := plain_suffix(path)) not in SUFFIXES:
        raise InputError(
            "this name does not say which format to write", f"end it in {', '.join(SUFFIXES)}", path
        )
    return SUFFIXES[suffix]
