"""Users' words as text that can be shown, and how much room they take."""

import re
import unicodedata
from functools import lru_cache

LONGEST_NAME = 40
LEFT_TO_RIGHT = "\u200e"

_INVISIBLE_PARTS_OF_WORDS = "\xa0\u200c\u200d" + LEFT_TO_RIGHT
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
# In ems, a little over those of Helvetica, since the reader's font is not known.
_WIDTHS = {
    **dict.fromkeys(" !',./:;I[\\]fijlt|", 0.3),
    **dict.fromkeys('"()*-`r{}', 0.38),
    **dict.fromkeys("ABCDEFGHKNOPQRSTUVXYZ&w", 0.76),
    **dict.fromkeys("%@MWm…", 1.0),
}


class Answer(str):
    """Text that a blank handout leaves for the student to fill in."""


def visible(text: str) -> str:
    r"""With control characters spelt out, so that they act on no terminal and break no file.

    >>> print(visible("a\x1b[0m\n"))
    a\x1b[0m\n
    """
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c in _INVISIBLE_PARTS_OF_WORDS else repr(c)[1:-1] for c in text)


def name_of(thing: object) -> str:
    """A word or a state, to stand in a formula or a box."""
    text = visible(str(thing))
    text = text if text.strip() else "␣" * len(text) or '""'
    text = text if len(text) <= LONGEST_NAME else text[: LONGEST_NAME - 1] + "…"
    # Or Arabic and Hebrew would turn the formula around them back to front.
    return text + LEFT_TO_RIGHT if _RIGHT_TO_LEFT.search(text) else text


def width_of(text: str, size: float, bold: bool = False) -> float:
    return sum(map(_ems, text)) * size * (1.08 if bold else 1)


@lru_cache(4096)
def _ems(character: str) -> float:
    if character.isascii() or character in "…×≈−":
        return _WIDTHS.get(character, 0.58)
    if unicodedata.category(character) in ("Mn", "Cf"):
        return 0
    if unicodedata.east_asian_width(character) in "WF":
        return 1.25 if character >= "\U0001f000" else 1.05
    base = unicodedata.normalize("NFD", character)[0]
    return _ems(base) if base.isascii() else 0.85 if character.isupper() else 0.7
