"""Numbers as spreadsheets write them: decimal commas, grouped digits, currency, per cent."""

import math
import re
from collections.abc import Iterable, Sequence

import numpy as np

from likeliest._arrays import Floats
from likeliest.errors import InputError, quoted

MISSING = frozenset(["", "na", "n/a", "#n/a", "nan", "null", "none", "?", "-", "—", "–", "."])

_SPACES = " \xa0\u202f\u2009'’"
_NUMBER = re.compile(
    rf"(?P<open>\()?(?P<sign>[-+−]?)[$€£¥]?\s?(?P<late_sign>[-−]?)(?P<digits>[.,]?[0-9][0-9.,{_SPACES}]*?)"
    r"(?P<exponent>[eE][-+]?[0-9]{1,3})?\s?(?P<unit>[%$€£¥]?)(?(open)\))"
)
_DIGITS = {
    mark: re.compile(rf"([0-9]*|[1-9][0-9]{{0,2}}([{group}{_SPACES}][0-9]{{3}})+)([{mark}][0-9]*)?")
    for mark, group in (".,", ",.")
}
_NOT_DIGITS = {mark: str.maketrans(mark, ".", group + _SPACES) for mark, group in (".,", ",.")}
# The usual cells. In the first kind, a mark could as well be between thousands.
_PLAIN = re.compile(r"-?([1-9][0-9]{0,2}[.,][0-9]{3}|[0-9]{1,99}((?P<mark>[.,])[0-9]{1,99})?)")
_LONGEST = 400


def number_in(cell: str, mark: str) -> float | None:
    """The value of a cell whose decimal mark is `mark`, or None if it is no number.

    >>> number_in("(1.234,5 €)", ","), number_in("12%", "."), number_in("1,5", ".")
    (-1234.5, 0.12, None)
    """
    match = _NUMBER.fullmatch(cell) if len(cell) < _LONGEST else None
    if not match or not _DIGITS[mark].fullmatch(match["digits"]):
        return None
    plain = match["digits"].translate(_NOT_DIGITS[mark])
    value = float(plain + (match["exponent"] or "")) / (100 if match["unit"] == "%" else 1)
    if math.isinf(value):
        return None
    return -value if match["open"] or match["late_sign"] or match["sign"] in ("-", "−") else value


def numbers_in(tokens: Sequence[str]) -> Floats:
    """Tokens of plain text, which have a decimal point. A missing one is NaN."""
    from likeliest._decimals import read_decimals

    data = np.frombuffer("\0".join(["", *tokens, ""]).encode(errors="replace"), np.uint8)
    values = read_decimals(data, np.flatnonzero(data == 0)[:-1] + 1, ".")
    for place in np.flatnonzero(np.isinf(values)).tolist():
        token = tokens[place]
        value = math.nan if token.lower() in MISSING else None if "," in token else number_in(token, ".")
        if value is None:
            raise InputError(
                f"{quoted(token)} is not a number", "write it like -1.5, or as NA if it is missing"
            )
        values[place] = value
    return values


def is_number(cell: str) -> bool:
    return bool(_marks_of(cell))


def marks_proved(cells: Iterable[str]) -> set[str]:
    """The decimal marks that some cell needs, because the other mark does not make it a number."""
    return set(map(_marks_of, cells)) & {".", ","}


def _marks_of(cell: str) -> str:
    """The decimal marks under which a cell is a number."""
    if plain := _PLAIN.fullmatch(cell):
        return plain["mark"] or ".,"
    return "".join(mark for mark in ".," if number_in(cell, mark) is not None)
