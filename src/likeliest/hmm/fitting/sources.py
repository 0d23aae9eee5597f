"""Gathers unlabelled sequences from a program's containers or from files, whichever way they come."""

import os
import re
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np

from likeliest._files import files_in
from likeliest.errors import InputError
from likeliest.hmm.data_files import Reading, read_file
from likeliest.hmm.frames import Choice, Frame, Gathered, gather, is_frame
from likeliest.hmm.observations import checked_offsets, joined
from likeliest.vocabulary import as_sequence


def sequences_from(sequences: Any, lengths: Any, labels: Any, choice: Choice, reading: Reading) -> Gathered:
    """`labels` is shaped as the sequences are, or is True for those that a labelled file has."""
    reading.check()
    if isinstance(sequences, Mapping):
        raise InputError("the sequences are a mapping", "give a list of them, or a data frame")
    if isinstance(sequences, str | os.PathLike) or is_frame(sequences):
        sequences = [sequences]
    elif not hasattr(sequences, "__array__"):
        sequences = as_sequence(sequences, "sequences")
    if isinstance(sequences, list | tuple) and sequences and all(map(is_frame, sequences)):
        found = _together([gather(Frame(frame), choice) for frame in sequences])
    elif _are_paths(sequences, lengths):
        parts = [read_file(path, choice, reading, labels is True)[0] for path in files_in(sequences)]
        found = _together(parts)
    else:
        found = _from_containers(sequences, lengths is not None, choice.numeric, reading.characters)
    if lengths is not None:
        found = found._replace(lengths=np.diff(checked_offsets(lengths, len(found.values))))
    if labels is True and found.labels is None:
        raise InputError("there are no labels to use", "name their column with --label-column")
    return (
        found
        if labels is None or isinstance(labels, bool)
        else found._replace(labels=_flat_labels(labels, found))
    )


def _are_paths(sequences: Any, lengths: Any) -> bool:
    """Strings are symbols or sequences of characters, unless they name files or are alone."""
    if not isinstance(sequences, list | tuple) or not sequences:
        return False
    if not all(isinstance(item, str | os.PathLike) for item in sequences):
        return False
    named = (not isinstance(item, str) or item == "-" or os.path.exists(item) for item in sequences)  # noqa: PTH110
    return all(named) or (
        len(sequences) == 1
        and len(os.fspath(sequences[0])) < 260
        and bool(re.search(r"[./\\]", os.fspath(sequences[0])))
    )


def _is_step(item: Any) -> bool:
    return item is None or isinstance(item, str) or not hasattr(item, "__iter__")


def _from_containers(sequences: Any, is_flat: bool, numeric: bool | None, characters: bool) -> Gathered:
    if hasattr(sequences, "__array__"):
        array = np.asanyarray(sequences)
        is_vectors = array.ndim == 2 and (
            array.shape[1] == 1 or numeric or (numeric is None and array.dtype.kind == "f")
        )
        if is_flat or array.ndim == 1 or is_vectors:
            return Gathered(array, np.array([len(array)]))
        if array.ndim:
            return Gathered(array.reshape(-1, *array.shape[2:]), np.full(len(array), array.shape[1]))
        raise InputError("the observations are a single value", "give a sequence")
    if all(isinstance(item, str) for item in sequences) and sequences and not is_flat:
        if characters:
            return Gathered("".join(sequences), np.array(list(map(len, sequences))), characters=True)
        longest, distinct = max(map(len, sequences)), len(set(sequences))
        if (distinct == len(sequences) and longest > 3) or (2 * distinct > len(sequences) and longest > 20):
            raise InputError(
                "expected lists of symbols, but got strings", "split them, or give characters=True"
            )
    if is_flat or all(map(_is_step, sequences)):
        return Gathered(sequences, np.array([len(sequences)]))
    batch = [
        np.asanyarray(item) if hasattr(item, "__array__") else as_sequence(item, "observations")
        for item in sequences
    ]
    lengths = np.array(list(map(len, batch)))
    if (
        not np.ptp(lengths) and lengths[0] == 1
    ):  # A column, as hmmlearn takes it: no transition is that short.
        return Gathered(joined(batch), np.array([len(batch)]))
    first = next(iter(batch[0]), None)
    is_number = isinstance(first, float | np.floating) or (numeric and isinstance(first, int | np.integer))
    widest = 3 if isinstance(batch[0], np.ndarray) else 10
    if is_number and not np.ptp(lengths) and lengths[0] <= widest and len(batch) >= 2 * lengths[0]:
        cause = f"this could be {len(batch)} sequences, or one sequence with {lengths[0]} features"
        raise InputError(cause, "give one array of steps by features, or a flat one with lengths")
    return Gathered(joined(batch), lengths)


def _flat_labels(labels: Any, found: Gathered) -> Sequence[Any]:
    given = as_sequence(labels, "labels")
    if found.order is not None and found.sequence_column:
        raise InputError("labels cannot be matched with rows that are regrouped", "give label_column instead")
    if len(given) == len(found.lengths) and (
        len(given) != len(found.values) or not all(map(_is_step, given))
    ):
        rows = [
            [None] * size if row is None else list(row)
            for row, size in zip(given, found.lengths, strict=True)
        ]
        for n in np.flatnonzero(list(map(len, rows)) != found.lengths)[:1]:
            raise InputError(
                f"sequence {n} has {found.lengths[n]} observations and {len(rows[n])} labels",
                "give None for an unknown state",
            )
        given = list(chain.from_iterable(rows))
    if len(given) != len(found.values):
        raise InputError(
            f"there are {len(found.values)} observations and {len(given)} labels",
            "give None for an unknown state",
        )
    return given


def _together(parts: list[Gathered]) -> Gathered:
    parts = [part for part in parts if len(part.values)] or parts
    if len({(part.columns, isinstance(part.values, np.ndarray), part.characters) for part in parts}) > 1:
        raise InputError(
            "the parts of the data differ in their columns or kind", "give --columns and --emissions"
        )
    if len(parts) == 1:
        return parts[0]
    labels = None
    if any(part.labels is not None for part in parts):
        labels = list(chain.from_iterable(part.labels or [None] * len(part.values) for part in parts))
    values, lengths = (
        joined([part.values for part in parts]),
        np.concatenate([part.lengths for part in parts]),
    )
    return parts[0]._replace(values=values, lengths=lengths, labels=labels, names=None, order=None)
