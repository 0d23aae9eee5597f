"""Recognises the format of labelled text from its first lines, and says so when they leave doubt."""

from collections import Counter
from itertools import chain

from likeliest._kinds import kind_of
from likeliest.corpus.columns import DOCUMENT_MARK
from likeliest.corpus.conllu import looks_like_conllu
from likeliest.corpus.headings import TITLE_LINES, heading_of, heads_tabbed_rows
from likeliest.corpus.lines import is_slashed
from likeliest.corpus.preterminals import looks_like_brackets
from likeliest.corpus.sequence import paragraphs
from likeliest.corpus.text import split_tokens
from likeliest.errors import InputError

_Rows = list[list[str]]
_SURE = 1.75  # The merit of labels of which three in four are in capitals.
_FORMS = "give word/TAG lines, columns, CoNLL-U, paired lines or trees, and settle doubt with --format"


def detect_format(lines: list[str]) -> str:
    """One of "conllu", "slash", "columns", "paired" and "brackets". Some line must hold text."""
    if looks_like_conllu(lines):
        return "conllu"
    if kind := kind_of("\n".join(line[:1000] for line in lines).encode()):
        raise InputError(f"this is {kind}, not labelled text", _FORMS)
    if looks_like_brackets(lines):
        return "brackets"
    if any(heads_tabbed_rows(line, lines[n:]) for n, line in enumerate(lines[: TITLE_LINES + 1], 1)):
        return "columns"
    blocks = [[split_tokens(line) for _, line in block] for block in paragraphs(enumerate(lines))]
    rows = list(chain(*blocks))
    if 2 * sum(map(is_slashed, chain(*rows))) > sum(map(len, rows)):
        return "slash"
    if all(_is_delimited(row) for row in rows):
        cure = "name two columns word and tag in a first row, or use `likeliest hmm fit --label-column`"
        raise InputError("this is comma- or semicolon-separated text, but not of two columns", cure)
    if one_token_a_line(lines):
        above, below = (set("".join(chain(*rows[start::2]))) for start in (0, 1))
        if len(above & below) >= max(3, 0.8 * len(above | below)):
            cure = "use `likeliest hmm fit` if there are none, and else give --format paired"
            raise InputError("every second line is like the one above it, and not like its labels", cure)
        return "paired"
    if all(is_slashed(row[0]) for row in rows):
        raise InputError("only some of these words have a /TAG", _FORMS)
    return _columns_or_pairs(blocks, rows, tabbed=any("\t" in line.strip() for line in lines))


def one_token_a_line(lines: list[str]) -> bool:
    """Whether most lines are unbroken runs of characters, as in dice and protein files."""
    widths = [width for line in lines if (width := len(split_tokens(line)))]
    return 2 * widths.count(1) > len(widths) and not _token_pairs(widths)


def _token_pairs(widths: list[int]) -> bool:
    return max(widths) > 1 and widths[::2] == widths[1::2]


def _is_delimited(row: list[str]) -> bool:
    return len(row) == 1 and ("," in row[0] or ";" in row[0])


def _columns_or_pairs(blocks: list[_Rows], rows: _Rows, tabbed: bool) -> str:
    """Of the readings that fit the shape of the text, the one whose labels look most like labels."""
    if rows[0][0] == DOCUMENT_MARK or heading_of(" ".join(rows[0])):
        return "columns"
    merits = {}
    if tabbed or _fits_columns(rows):
        merits["columns"] = _merit([row[0] for row in rows], [row[-1] for row in rows])
    if _fits_pairs(blocks, rows):
        merits["paired"] = _merit(list(chain(*rows[::2])), list(chain(*rows[1::2])))
    best = [format for format, merit in merits.items() if merit == max(merits.values())]
    narrow = _fits_columns(rows) and len(rows[0]) <= 4
    if tabbed and ("columns" in best or (narrow and merits["paired"] < _SURE)):
        return "columns"
    if not any(merits.values()):
        raise InputError("this text has no labels that we can recognise", _FORMS)
    if len(best) > 1:
        raise InputError("this could be columns or paired lines", "give --format columns or --format paired")
    return best[0]


def _fits_columns(rows: _Rows) -> bool:
    """Most rows are equally wide. The reader reports those that are not."""
    return 3 * Counter(map(len, rows)).most_common(1)[0][1] >= 2 * len(rows)


def _fits_pairs(blocks: list[_Rows], rows: _Rows) -> bool:
    """Rows come in twos, most of which are equally long. The reader reports those that are not."""
    sizes = [len(block) for block in blocks]
    whole = max(sizes) == 1 or all(size % 2 == 0 for size in sizes[:-1])
    matched = sum(len(first) == len(second) for first, second in zip(rows[::2], rows[1::2], strict=False))
    return whole and (len(rows) == 2 or (len(rows) > 3 and 4 * matched >= len(rows)))


def _merit(words: list[str], labels: list[str]) -> float:
    """Labels are in capitals, or at least repeat, and few are words too. Zero if these are not."""
    shared = {label for label in set(labels).intersection(words) if label.isalpha()}
    if 2 * sum(label in shared for label in labels) > len(labels):
        return 0
    capitals = sum(label.partition("-")[0].isupper() for label in labels) / len(labels)
    repeats = 1 - len(set(labels)) / len(labels)
    return 1 + capitals if capitals >= 0.5 else repeats if repeats >= 0.25 else 0
