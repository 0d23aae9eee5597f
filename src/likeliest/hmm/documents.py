"""An HMM as a JSON document that people can read and edit."""

import math
from collections.abc import Callable
from typing import Any

from likeliest.errors import InputError, quoted
from likeliest.hmm.emissions import NUMERIC, Categorical, Numeric
from likeliest.hmm.given import READING, parameters_from, tables_from, with_reading
from likeliest.hmm.parameters import Parameters, Tables, Training
from likeliest.hmm.table import OTHERS, Table

_REQUIRED = ("start", "transitions", "emissions")
_OPTIONAL = ("end", "family", "other_emissions", "states", "symbols", *READING, "counts", "estimation")
_MOST_EMISSIONS_SPELT_OUT = 100_000


def from_document(document: Any) -> Parameters:
    check_keys(document, "the model", _REQUIRED, _OPTIONAL)
    given, states = document, document.get("states")
    if (family := document.get("family", Categorical.name)) != Categorical.name:
        numeric, states = _numeric_from(family, document["emissions"], states)
        given = document | {"emissions": numeric}
    parameters = parameters_from(given, states, document.get("symbols"))
    return with_reading(parameters._replace(training=_training_from(document, parameters)), document)


def _numeric_from(family: Any, emissions: Any, states: Any) -> tuple[Numeric, Any]:
    """Each state has its own row of each of the family's arrays."""
    if not isinstance(family, str) or family not in NUMERIC:
        raise InputError(f"there is no family {quoted(family)}", f"use categorical, {', '.join(NUMERIC)}")
    try:
        names = list(emissions) if states is None else states
        rows = [emissions[str(name)] for name in names]
        if len(emissions) != len(rows) or any(row.keys() != rows[0].keys() for row in rows):
            raise KeyError
        return NUMERIC[family](**{key: [row[key] for row in rows] for key in rows[0]}), names
    except (TypeError, KeyError, IndexError, AttributeError):
        cure = 'give every state its "means" and "variances" or "covariances", or its "rates"'
        raise InputError(f"these are not {family} emissions", cure) from None


def settings_of(parameters: Parameters) -> dict[str, Any]:
    settings = {"family": parameters.family.name} | {key: getattr(parameters, key) for key in READING}
    return {key: value for key, value in settings.items() if value}


def check_keys(document: Any, what: str, required: tuple[str, ...], optional: tuple[str, ...]) -> None:
    if not isinstance(document, dict):
        raise InputError(f"{what} is not a JSON object", f"give one with {', '.join(required)}")
    for key in document.keys() - {*required, *optional}:
        raise InputError(f"{what} has the unknown key {quoted(key)}", f"use {', '.join(required + optional)}")
    for key in required:
        if key not in document:
            raise InputError(f"{what} has no {quoted(key)}", f"give it {', '.join(required)}")


def _training_from(document: dict[str, Any], parameters: Parameters) -> Training | None:
    if "counts" not in document:
        return None
    try:
        check_keys(document["counts"], "counts", _REQUIRED, ("end",))
        check_keys(settings := document.get("estimation", {}), "estimation", Training._fields[1:], ())
        counts = tables_from(document["counts"], parameters.states, parameters.symbols)
        order, *smoothing = (float(settings[key]) for key in Training._fields[1:])
        return Training(counts, int(order), *smoothing)
    except (ValueError, TypeError, OverflowError) as error:
        cause = f"the record of training does not fit the model ({getattr(error, 'cause', error)})"
        raise InputError(cause, 'after editing a trained model, delete its "counts"') from None


def to_document(parameters: Parameters) -> dict[str, Any]:
    states, symbols, training = parameters.states.names, parameters.symbols.names, parameters.training
    document = settings_of(parameters)
    if not all(isinstance(state, str) for state in states):
        document["states"] = states
    document |= _spelt(parameters.probabilities, states, symbols, spell_probability)
    if parameters.numeric:
        arrays = parameters.numeric.arrays().items()
        document["emissions"] = {
            str(state): {key: array[i].tolist() for key, array in arrays} for i, state in enumerate(states)
        }
    else:
        document["symbols"] = symbols
    if training:
        document["counts"] = _spelt(training.counts, states, symbols, lambda count, _: int(count))
        document["estimation"] = dict(zip(Training._fields[1:], training[1:], strict=True))
    return document


def spell_probability(numerator: float, denominator: float) -> float | str:
    if numerator % 1 or denominator % 1:
        return numerator / denominator
    common = math.gcd(top := int(numerator), bottom := int(denominator))
    return str(top // common) if bottom == common else f"{top // common}/{bottom // common}"


def _spelt(
    tables: Tables, states: tuple[Any, ...], symbols: tuple[Any, ...], spell: Callable[[float, float], Any]
) -> dict[str, Any]:
    others = {}

    def row_of(table: Table, row: int, names: tuple[Any, ...]) -> dict[str, Any]:
        cells = {column: spell(top, bottom) for column, top, bottom in table.entries(row)}
        if OTHERS in cells and len(states) * len(symbols) <= _MOST_EMISSIONS_SPELT_OUT:
            cells = dict.fromkeys(range(len(names)), cells.pop(OTHERS)) | cells
        elif OTHERS in cells:
            others[str(states[row])] = cells.pop(OTHERS)
        return dict(zip(map(str, map(names.__getitem__, cells)), cells.values(), strict=True))

    document = {
        "start": row_of(tables.start, 0, states),
        "transitions": {str(state): row_of(tables.transitions, i, states) for i, state in enumerate(states)},
        "end": tables.end and row_of(tables.end, 0, states),
        "emissions": {str(state): row_of(tables.emissions, i, symbols) for i, state in enumerate(states)},
        "other_emissions": others or None,
    }
    return {key: value for key, value in document.items() if value is not None}
