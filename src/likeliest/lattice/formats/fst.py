"""Reads the text forms of OpenFst and of Kaldi's lattices: an arc or a final state a line, with costs."""

import re
import warnings

import numpy as np

from likeliest._arrays import Array, Floats, Integers
from likeliest.corpus.text import WHITE_SPACE, Block
from likeliest.errors import InputError, LikeliestWarning, NoPathError, quoted
from likeliest.lattice.draft import Draft
from likeliest.lattice.formats.fields import Lines, Spans, split_lines
from likeliest.lattice.formats.nodes import CUT_SHORT, TOO_MANY_TO_TYPE
from likeliest.lattice.formats.symbols import Symbols, is_number, spell_labels
from likeliest.lattice.graph import NO_WORD, Arcs, densely_numbered
from likeliest.lattice.ordering import summed_from

_AFTER_BLANK_LINE = re.compile(r"\n[ \t]*+\n(?=[ \t]*+(\S[^\n]*+)\n\s*+(0[ \t]++\d++[ \t]++\S)?)")
_LONE_NAME = re.compile(r"\n[ \t]*+\d*+[^\d\s]\S*+[ \t]*+(?=\n)")
_COST = re.compile(r"[-+]?(\.?\d[-+\d.,_e]*|inf|infinity|nan)|BadNumber", re.IGNORECASE)
_ARC = re.compile(r"\d+[ \t]+\d+[ \t]+\S")
_NOT_KALDI = "a Kaldi lattice starts with a line for its key, and OpenFst's text has no line above its arcs"


def kaldi_starts(text: str) -> list[int]:
    """Keys follow blank lines, but stray blank lines occur too, and a key can look like a final state."""
    numbered_keys = is_number(text.lstrip()[:100].partition("\n")[0].strip())
    found = {name.start() + 1 for name in _LONE_NAME.finditer(text)}
    for line in _AFTER_BLANK_LINE.finditer(text):
        first, *rest = line[1].split() or [""]
        if not is_number(first) or (not rest and (numbered_keys or (line[2] and first != "0"))):
            found.add(line.end())
    return sorted(found)


def kaldi_key(block: Block) -> str:
    return block.text.partition("\n")[0].strip(WHITE_SPACE)


def parse_kaldi(block: Block, symbols: Symbols | None, frame_shift: float, name: str) -> Draft:
    """Compact lattices have one label and `graph,acoustic,alignment`; the others two and `graph,acoustic`."""
    if _ARC.match(kaldi_key(block)):
        raise InputError("this is an arc, where a key should be", _NOT_KALDI, line=block.first_line)
    lines = split_lines(block).take(slice(1, None))
    weights, is_final = lines.column(lines.width - 1), lines.width <= 2
    graph_costs, rest, weighted = weights.split(",")
    acoustic_costs, alignments, _ = rest.split(",")
    # The word "," is a label and no weight.
    weighted &= (lines.width == 2) | ((lines.width > 3) & (weights.end - weights.start > 2))
    labels = lines.width - 2 - weighted
    weights.require((lines.width != 2) | weighted, "{} is not a weight such as 1.5,20.25", CUT_SHORT)
    _require_alike(lines, labels, is_final)
    if not weighted.any():
        _refuse_single_costs(lines.take(lines.width == 4))
    scores = _scores(acoustic_costs, weighted), _scores(graph_costs, weighted)
    draft = _draft(lines, is_final, labels, scores, symbols, prefer_numbers=True)
    if not block.text.endswith("\n\n"):  # Kaldi ends each lattice with a blank line.
        _warn_if_cut(draft, name)
    frames = weighted * _alignment_lengths(alignments)
    if (labels == 2).any():
        inputs = lines.column(np.where(labels == 2, 2, 0))
        frames += (labels == 2) & (inputs.data[inputs.start] != ord("0"))
    return _timed(draft, frames, frame_shift)


def _refuse_single_costs(arcs: Lines) -> None:
    """OpenFst's text under a title looks like a Kaldi lattice whose words are its costs."""
    outputs, texts = arcs.column(3).words()
    if _are_costs(outputs, texts) and not all(map(is_number, arcs.column(2).words()[1] + texts)):
        raise arcs.column(3).error(0, "{} is not a weight such as 1.5,20.25", _NOT_KALDI)


def parse_openfst(block: Block, symbols: Symbols | None, name: str) -> Draft:
    """A transducer's words are its output labels."""
    lines = split_lines(block)
    is_final = lines.width <= 2
    labels = np.full(len(lines.first), 1 if _is_acceptor(lines, symbols) else 2)
    _require_alike(lines, np.where(lines.width - labels == 3, labels, lines.width - 2), is_final)
    weighted = (lines.width == 2) | (lines.width == labels + 3)
    scores = _scores(lines.column(lines.width - 1), weighted), np.zeros(len(weighted))
    draft = _draft(lines, is_final, labels, scores, symbols, prefer_numbers=False)
    _warn_if_cut(draft, name)
    return draft


def _warn_if_cut(draft: Draft, name: str) -> None:
    """These formats count nothing, and what is left of a cut line can look like a final state."""
    source, target = draft.arcs.source, draft.arcs.target
    if len(source) >= TOO_MANY_TO_TYPE and target[target < draft.final].max(initial=0) > source.max():
        warnings.warn(
            f"{quoted(name)} stops before the lines of its last state; {CUT_SHORT}", LikeliestWarning, 2
        )


def _is_acceptor(lines: Lines, symbols: Symbols | None) -> bool:
    """Four fields are a label and a cost, or two labels. Other lines, or the fourth fields, say which."""
    if (lines.width == 5).any() or (lines.width == 3).any():
        return not (lines.width == 5).any()
    arcs = lines.take(lines.width == 4)
    (inputs, input_words), (outputs, output_words) = arcs.column(2).words(), arcs.column(3).words()
    if input_words == output_words and (inputs == outputs).all():
        return False
    if not _are_costs(outputs, output_words):
        return False
    if all(map(is_number, input_words + output_words)):
        cause = "the fourth field, {}, could be a cost or an output label"
        raise arcs.column(3).error(0, cause, "write costs with a decimal point, or add a cost to one line")
    return not (symbols and all(word in symbols.numbers for word in output_words))


def _are_costs(fields: Integers, texts: list[str]) -> bool:
    """All look like costs, or half have a decimal point: one damaged cost must not make words of the rest."""
    costs = [text for text in texts if _COST.fullmatch(text)]
    pointed = np.isin(texts, [text for text in costs if "." in text])
    return len(costs) == len(texts) or 2 * int(pointed[fields].sum()) >= len(fields)


def _require_alike(lines: Lines, labels: Integers, is_final: Array) -> None:
    if len(counts := labels[~is_final]) and not 0 < counts.min() == counts.max() <= 2:
        fits = (counts == min(np.bincount(counts).argmax(), 2)) & (counts > 0)
        cause = "the arc from state {} has too few or too many fields"
        lines.take(~is_final).column(0).require(fits, cause, "give source, target, labels and weight")


def _scores(costs: Spans, weighted: Array) -> Floats:
    scores, given = np.zeros(len(weighted)), costs.take(weighted)
    scores[weighted] -= given.numbers()
    costs.require(scores < np.inf, "{} cannot be a cost")
    return scores


def _draft(
    lines: Lines,
    is_final: Array,
    label_counts: Integers,
    scores: tuple[Floats, Floats],
    symbols: Symbols | None,
    prefer_numbers: bool,
) -> Draft:
    """An arc for each line: that of a final state leads to a new last node."""
    if not len(is_final):
        raise NoPathError("the lattice is empty")
    is_arc = ~is_final
    arcs, sources = lines.take(is_arc), lines.column(0)
    states = [column.whole_numbers("the number of a state") for column in (sources, arcs.column(1))]
    if len(arcs.first) == len(is_final):
        raise sources.error(-1, "the lattice has no final state", CUT_SHORT)
    numbers, end = densely_numbered(np.concatenate(states))
    source, target, label = numbers[: len(is_arc)], np.full(len(is_arc), end), np.full(len(is_arc), NO_WORD)
    if len(finals := source[is_final]) > 1:
        sources.take(is_final).require(np.bincount(finals)[finals] == 1, "state {} is final twice")
    spans = arcs.column(1 + label_counts[is_arc])
    target[is_arc] = numbers[len(is_arc) :]
    label[is_arc], texts = spans.words()
    try:
        spellings = spell_labels(texts, symbols, prefer_numbers)
    except KeyError as error:
        first = int(np.argmax(label[is_arc] == texts.index(error.args[0])))
        raise spans.error(
            first, "the symbol table lacks {}", "give the table that the lattice was made with"
        ) from None
    return Draft(Arcs.of(source, target, label, *scores), spellings, source[0], end, end + 1)


def _alignment_lengths(alignments: Spans) -> Array:
    joints = (alignments.data == ord("_")).nonzero()[0]
    inside = joints.searchsorted(alignments.end) - joints.searchsorted(alignments.start)
    return np.asarray(inside + (alignments.end > alignments.start))


def _timed(draft: Draft, frames: Integers, frame_shift: float) -> Draft:
    if not frames.any():
        return draft
    return draft._replace(times=summed_from(draft.arcs, frames, draft.start, draft.node_count) * frame_shift)
