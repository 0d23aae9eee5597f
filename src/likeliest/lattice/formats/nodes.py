"""What HTK's and Sphinx's formats share: a list of numbered nodes, which may carry the words."""

from typing import NamedTuple

import numpy as np

from likeliest._arrays import Integers
from likeliest.lattice.draft import Draft
from likeliest.lattice.formats.fields import Spans
from likeliest.lattice.graph import NO_WORD, Arcs
from likeliest.lattice.words import NON_WORDS

CUT_SHORT = "the file may be cut short: get a whole copy"
# Where so many items follow a rule and only the last does not, a program wrote them and the file was cut.
TOO_MANY_TO_TYPE = 20


class NodeList(NamedTuple):
    """The numbers that a file gives its nodes, sorted, and the place of each, unless they count up from 0."""

    numbers: Integers
    places: Integers | None

    @classmethod
    def of(cls, spans: Spans) -> "NodeList":
        numbers = spans.whole_numbers("the number of a node")
        if (numbers == np.arange(len(numbers))).all():
            return cls(numbers, None)
        places = np.argsort(numbers, kind="stable")
        spans.take(places[1:]).require(np.diff(numbers[places]) > 0, "node {} is listed twice")
        return cls(numbers[places], places)

    def find(self, spans: Spans) -> Integers:
        wanted = spans.whole_numbers("the number of a node")
        if self.numbers[-1] == len(self.numbers) - 1:
            found = wanted
            spans.require(wanted < len(self.numbers), "there is no node {}")
        else:
            found = np.minimum(np.searchsorted(self.numbers, wanted), len(self.numbers) - 1)
            spans.require(self.numbers[found] == wanted, "there is no node {}")
        return found if self.places is None else self.places[found]


def check_count(claimed: Spans, found: int, what: str) -> None:
    if claimed.whole_numbers(f"a number of {what}").item() != found:
        raise claimed.error(0, f"the header promises {{}} {what}, but {found:,} follow", CUT_SHORT)


def words_onto_arcs(draft: Draft, node_labels: Integers, timed_at_start: bool) -> Draft:
    """Give each arc without a word of its own that of a node, so that the word spans the arc's times.

    HTK times a node at its word's end, and so the word goes on the arcs that enter. Sphinx does the opposite.
    """
    arcs = draft.arcs
    inherited = node_labels[arcs.source if timed_at_start else arcs.target]
    draft = draft._replace(arcs=arcs._replace(label=np.where(arcs.label == NO_WORD, inherited, arcs.label)))
    left_over = node_labels[draft.final if timed_at_start else draft.start]
    if left_over == NO_WORD or draft.spellings[left_over] in NON_WORDS:
        return draft
    if timed_at_start:
        return draft.with_final(Arcs.of([draft.final], draft.node_count, left_over))
    return draft.with_start(left_over)
