"""Labels that mark spans (BIO and its relatives): which scheme a corpus follows, and what it allows."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

_SPAN_LABEL = re.compile(r"([BIESLUM])(?:[-_](.+))?", re.DOTALL)
_ROLES = {"L": "E", "U": "S", "M": "I"}
OUTSIDE = "O"


class Label(NamedTuple):
    """A role (Begin, Inside, End, Single or Outside) in a span of some kind, such as PER."""

    role: str
    kind: str | None = None

    def continues(self, previous: "Label") -> bool:
        return self.role in "IE" and previous.role in "BI" and self.kind == previous.kind


def parse_label(tag: object) -> Label:
    """Whatever is not a span's label, None for a sentence's edge included, is outside."""
    match = _SPAN_LABEL.fullmatch(tag) if isinstance(tag, str) else None
    return Label(_ROLES.get(match[1], match[1]), match[2] or "") if match else Label(OUTSIDE)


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
    labels = [parse_label(tag) for tag in set(tags) if tag not in (OUTSIDE, None)]
    marked = [label for label in labels if label.role != OUTSIDE]
    if any(label.kind for label in marked):
        return 2 * len(marked) >= len(labels) and any(label.role in "BI" for label in marked)
    return len(marked) == len(labels) and Label("B", "") in marked


def find_scheme(pairs: Mapping[tuple[object, object], int]) -> Scheme | None:
    """The scheme that these counts of neighbouring tags break least often. None is a sentence's edge."""
    labels = {tag: parse_label(tag) for pair in pairs for tag in pair}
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
    if 10 * breaches(best) <= marked:
        return best
    return best_with({role for role in roles if 100 * uses[role] >= marked})


def find_anchor(scheme: Scheme, tags: Iterable[object]) -> object:
    """A tag that may fill a sentence alone. A word that may always take it always has a legal reading.

    It is one of `tags`, unless the scheme is BIOES and they hold neither O nor S.
    """
    edge, labels = Label(OUTSIDE), {tag: parse_label(tag) for tag in tags}
    for tag in sorted(labels, key=lambda tag: tag != OUTSIDE):
        label = labels[tag]
        if scheme.allows(edge, label) and scheme.allows(label, label) and scheme.allows(label, edge):
            return tag
    single = "U" if any(str(tag).startswith("L") for tag in labels) else "S"
    return single + str(next(iter(labels)))[1:] if scheme.name == "BIOES" else OUTSIDE
