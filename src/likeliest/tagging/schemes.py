"""Labels that mark spans (BIO and its relatives): which scheme a corpus follows, and what it allows."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

# A small letter counts only beside a kind: alone, `i`, `o` and `M` are the states of a protein.
_SPAN_LABELS = (
    re.compile(r"(?P<role>[BIESLUM]|[bieslum](?=.))(?:[-_](?P<kind>.+))?", re.DOTALL),
    re.compile(r"(?P<kind>.+)[-_](?P<role>[BIESLUMbieslum])", re.DOTALL),
)
_ROLES = {"L": "E", "U": "S", "M": "I"}
OUTSIDE = "O"
OUTSIDE_TAGS = ("O", "o")


class Label(NamedTuple):
    """A role (Begin, Inside, End, Single or Outside) in a span of some kind, such as PER."""

    role: str
    kind: str | None = None

    def continues(self, previous: "Label") -> bool:
        return self.role in "IE" and previous.role in "BI" and self.kind == previous.kind


def parse_labels(tags: Iterable[Any]) -> dict[Any, Label]:
    """What each of a set of tags marks. Whatever is not a span's label, None included, is outside.

    The role comes first (`B-LOC`) or, if more of the set are written so, last (`LOC-B`).
    """
    tags = list(dict.fromkeys(tags))
    readings = ({tag: _parse(tag, form) for tag in tags} for form in _SPAN_LABELS)
    return max(readings, key=lambda labels: sum(label.role != OUTSIDE for label in labels.values()))


def _parse(tag: object, form: re.Pattern[str]) -> Label:
    if not (match := form.fullmatch(tag) if isinstance(tag, str) else None):
        return Label(OUTSIDE)
    role = match["role"].upper()
    return Label(_ROLES.get(role, role), match["kind"] or "")


class Scheme(NamedTuple):
    name: str
    roles: str
    allows: Callable[[Label, Label], bool]


def _joined(followed: str, preceded: str) -> Callable[[Label, Label], bool]:
    """The rule that these roles never end a span, and that those never begin one."""
    return lambda before, after: (
        after.continues(before) or (before.role not in followed and after.role not in preceded)
    )


# In IOB1 and IOE1, B and E serve only to part two spans of one kind. Plain IO labels are IOB1.
SCHEMES = (
    Scheme("BIO", "BIO", _joined("", "IE")),
    Scheme("IOB1", "BIO", lambda before, after: after.role != "B" or after.kind == before.kind),
    Scheme("IOE2", "IEO", _joined("BI", "")),
    Scheme("IOE1", "IEO", lambda before, after: before.role != "E" or after.kind == before.kind),
    Scheme("BIOES", "BIESO", _joined("BI", "IE")),
    Scheme("BIOE", "BIEO", _joined("I", "IE")),
    Scheme("BIOS", "BISO", _joined("B", "IE")),
    Scheme("IOES", "IESO", _joined("BI", "E")),
)


def marks_spans(tags: Iterable[object]) -> bool:
    """Whether these are span labels, rather than parts of speech of which a few look like them."""
    labels = list(parse_labels(tag for tag in tags if tag not in (*OUTSIDE_TAGS, None)).values())
    marked = [label for label in labels if label.role != OUTSIDE]
    if any(label.kind for label in marked):
        return 2 * len(marked) >= len(labels) and any(label.role in "BI" for label in marked)
    return len(marked) == len(labels) and Label("B", "") in marked


def find_scheme(pairs: Mapping[tuple[object, object], int]) -> Scheme | None:
    """The scheme that these counts of neighbouring tags break least often. None is a sentence's edge."""
    labels = parse_labels(tag for pair in pairs for tag in pair)
    if not marks_spans(labels):
        return None

    def breaches(scheme: Scheme) -> int:
        return sum(count for (a, b), count in pairs.items() if not scheme.allows(labels[a], labels[b]))

    def best_with(roles: set[str]) -> Scheme:
        return min((scheme for scheme in SCHEMES if roles <= set(scheme.roles)), key=breaches)

    roles = {label.role for label in labels.values()}
    best = best_with(roles)
    # Bare letters such as B, S and M may be anything, so they must also behave like span labels.
    if not any(label.kind for label in labels.values()):
        return None if roles != set("BIO") and 20 * breaches(best) > sum(pairs.values()) else best
    # A stray label, such as one E-PER among BIO, must not impose a scheme that forbids the common ones.
    uses: Counter[str] = Counter()
    for (_, tag), count in pairs.items():
        uses[labels[tag].role] += count
    marked = uses.total() - uses[OUTSIDE]
    if 10 * breaches(best) > marked:
        best = best_with({role for role in roles if 100 * uses[role] >= marked})
    # Parts of speech have endings such as -s and -m too, so the rarer spellings must behave like span labels.
    usual = any(
        label.kind and str(tag)[0] in "BI" and str(tag)[2:] == label.kind for tag, label in labels.items()
    )
    return best if usual or ("B" in roles and 10 * breaches(best) <= marked) else None


def find_anchor(scheme: Scheme, tags: Iterable[object]) -> object:
    """A tag that may fill a sentence alone. A word that may always take it always has a legal reading.

    It is one of `tags`, unless the scheme is BIOES and they hold neither O nor S.
    """
    edge, labels = Label(OUTSIDE), parse_labels(tags)
    for tag in sorted(labels, key=lambda tag: tag not in OUTSIDE_TAGS):
        label = labels[tag]
        if scheme.allows(edge, label) and scheme.allows(label, label) and scheme.allows(label, edge):
            return tag
    if scheme.name != "BIOES":
        return OUTSIDE
    # The label of a single word is spelt as those that end a span are: with U beside L, and S beside E.
    end = next((str(tag) for tag, label in labels.items() if label.role == "E"), "E")
    place = 0 if end[2:] == labels.get(end, edge).kind or len(end) == 1 else len(end) - 1
    return end[:place] + end[place].translate(str.maketrans("ELel", "SUsu")) + end[place + 1 :]
