"""SRILM's word meshes, which are confusion networks: `align 3 word posterior word posterior ...`."""

import re
from collections.abc import Iterator

import numpy as np

from likeliest._arrays import Array, Integers
from likeliest.corpus.text import Block, split_tokens
from likeliest.errors import InputError, NoPathError, quoted
from likeliest.lattice.draft import Draft
from likeliest.lattice.formats.fields import Lines, split_lines
from likeliest.lattice.formats.nodes import CUT_SHORT, TOO_MANY_TO_TYPE, check_count
from likeliest.lattice.formats.symbols import one_token
from likeliest.lattice.graph import NO_WORD, Arcs
from likeliest.lattice.results import Candidate
from likeliest.vocabulary import Vocabulary

_NAME = re.compile(r"^[ \t]*+name[ \t](.*)", re.MULTILINE)
# How many fields each kind of line has at least.
_WIDTHS = {
    "name": 1,
    "numaligns": 2,
    "posterior": 2,
    "align": 2,
    "info": 5,
    "reference": 1,
    "hyps": 1,
    "time": 1,
}


def starts(text: str) -> list[int]:
    return [name.start() + 1 for name in re.finditer(r"\n[ \t]*name[ \t]", text)]


def parse(block: Block) -> Draft:
    lines = _by_key(split_lines(block))
    align = lines["align"]
    numbers, pairs = _slot_numbers(align, lines["numaligns"]), align.width // 2 - 1
    align.column(0).require(align.width % 2 == 0, "this align line lacks a field", CUT_SHORT)
    fields = (align.first + 2 - 2 * (pairs.cumsum() - pairs)).repeat(pairs) + 2 * np.arange(pairs.sum())
    (labels, words), given = align.fields.take(fields).words(), align.fields.take(fields + 1)
    slots, posteriors = numbers.repeat(pairs), given.numbers()
    for bad in (~((posteriors >= 0) & (posteriors < np.inf))).nonzero()[0][:1]:
        cause = f"{quoted(words[labels[bad]])} has the posterior {posteriors[bad]}"
        raise given.error(bad, cause, "give a probability, not its log")
    _check_sums(np.bincount(slots, posteriors, len(numbers)), len(slots), lines)
    name = " ".join(split_tokens(found[1])) if (found := _NAME.search(block.text)) else None
    arcs = Arcs.of(slots, slots + 1, labels, np.log(posteriors))
    draft = Draft(arcs, words, 0, len(numbers), len(numbers) + 1, id=name)
    return _with_times(draft, words, lines["info"]) if len(lines["info"].first) and len(slots) else draft


def _by_key(lines: Lines) -> dict[str, Lines]:
    kinds, keys = (firsts := lines.column(0)).words()
    found = dict.fromkeys(_WIDTHS, lines.take(slice(0)))
    for kind, key in enumerate(keys):
        if key in _WIDTHS:
            own = found[key] = lines.take(kinds == kind)
            if own.width.min() < _WIDTHS[key]:
                raise own.column(0).error(
                    int(own.width.argmin()), f"this {key} line lacks a field", CUT_SHORT
                )
        elif not key.startswith("#"):
            raise firsts.error(int(np.argmax(kinds == kind)), "{} does not start a line of a word mesh")
    return found


def _slot_numbers(align: Lines, promised: Lines) -> Integers:
    if len(promised.first):
        check_count(promised.take(slice(-1, None)).column(1), len(align.first), "align lines")
    elif not len(align.first):
        raise InputError("the mesh has no numaligns line", CUT_SHORT)
    numbers = (spans := align.column(1)).whole_numbers("the number of a slot")
    spans.require(numbers < len(numbers), "align {} leaves a gap", "number the align lines from 0")
    spans.require(np.bincount(numbers)[numbers] == 1, "align {} is given twice")
    return numbers


def _check_sums(sums: Array, choices: int, lines: dict[str, Lines]) -> None:
    """Where every slot but the last sums to the mesh's posterior, the file was cut."""
    if choices >= TOO_MANY_TO_TYPE and len(sums) > 2 and len(lines["posterior"].first):
        total = lines["posterior"].column(1).number(0)
        if sums[-1] < 0.999 * total and (abs(sums[:-1] - total) < 1e-4 * total).all():
            cause = f"this slot alone sums to {sums[-1]:.4g}, and not to {total:g}"
            raise lines["align"].column(0).error(-1, cause, CUT_SHORT)
    for position in (sums == 0).nonzero()[0][:1].tolist():
        raise NoPathError(f"position {position} has no choice with a weight above zero", position)


def _with_times(draft: Draft, words: list[str], info: Lines) -> Draft:
    """Each slot starts with its likeliest timed word. A word with other times gets two nodes of its own."""
    arcs, width = draft.arcs, len(words) + 1.0
    spellings, timed_words = info.column(2).words()
    keys = info.column(1).numbers() * width + Vocabulary(words).encode(timed_words)[spellings]
    _, timed, lines = np.intersect1d(arcs.source * width + arcs.label, keys, return_indices=True)
    start, length = (info.column(field).numbers()[lines] for field in (3, 4))
    slots, end = arcs.source[timed], start + length
    best_first = np.argsort(-arcs.acoustic[timed], kind="stable")
    chosen = best_first[np.unique(slots[best_first], return_index=True)[1]]
    times = np.zeros(draft.node_count)
    times[slots[chosen] + 1], times[slots[chosen]] = end[chosen], start[chosen]
    times = np.maximum.accumulate(times)
    apart = ~(np.isclose(start, times[slots], 0, 1e-6) & np.isclose(end, times[slots + 1], 0, 1e-6))
    before, after = draft.node_count + np.arange(2 * apart.sum()).reshape(2, -1)
    source, target = arcs.source.copy(), arcs.target.copy()
    source[timed[apart]], target[timed[apart]] = before, after
    links = Arcs.of(np.append(slots[apart], after), np.append(before, slots[apart] + 1), NO_WORD)
    times = np.concatenate([times, start[apart], end[apart]])
    return draft._replace(
        arcs=Arcs.of(source, target, *arcs[2:]).joined(links), node_count=len(times), times=times
    )


def write(network: list[list[Candidate]], name: str) -> Iterator[bytes]:
    yield f"name {name}\nnumaligns {len(network)}\nposterior 1\n".encode()
    for word in {candidate.word for candidates in network for candidate in candidates}:
        one_token(word or "*DELETE*")
    for slot, candidates in enumerate(network):
        pairs = "".join([f" {word or '*DELETE*'} {posterior:.15g}" for word, posterior, _, _ in candidates])
        spans = [
            f"info {slot} {word} {start:.3f} {end - start:.3f} 0 0 : :\n"
            for word, _, start, end in candidates
            if start is not None and end is not None
        ]
        yield "".join([f"align {slot}{pairs}\n", *spans]).encode()
