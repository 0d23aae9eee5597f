"""An HMM on disk: JSON that people can edit if the name ends in `.json`, and otherwise binary."""

import json
from collections import Counter
from collections.abc import Callable, Mapping
from fractions import Fraction
from pathlib import Path
from typing import Any, TypeVar

from likeliest import _store, limits
from likeliest._arrays import Array
from likeliest._files import PathLike, plain_suffix, reading, writing
from likeliest._kinds import JSON, kind_of
from likeliest.corpus import read_blocks
from likeliest.errors import InputError, quoted
from likeliest.hmm.emissions import NUMERIC, Categorical, LogLikelihoods, Numeric
from likeliest.hmm.given import READING, parameters_from, tables_from, with_reading
from likeliest.hmm.parameters import Parameters, Tables, Training, vocabulary_of
from likeliest.hmm.table import OTHERS, Table
from likeliest.vocabulary import Vocabulary

Model = TypeVar("Model")

FORMAT = _store.Format("HMM", 1)

_REQUIRED = ("start", "transitions", "emissions")
_OPTIONAL = ("end", "family", "other_emissions", "states", "symbols", *READING, "counts", "estimation")
_ENTRY_ARRAYS = ("rows", "columns", "numerators", "denominators")
_NUMERIC = "emissions."
_MOST_EMISSIONS_SPELT_OUT = 100_000


def is_json(path: PathLike) -> bool:
    """For writing. Standard output gets the readable form too."""
    return plain_suffix(path) == ".json" or path == "-"


def save_json(path: PathLike, format: _store.Format, content: Mapping[str, Any]) -> None:
    document = {"format": format.kind, "version": format.version, **content}
    with writing(path) as stream:
        stream.write((json.dumps(document, ensure_ascii=False, indent=2) + "\n").encode())


def load(
    path: PathLike,
    format: _store.Format,
    from_json: Callable[[dict[str, Any]], Model],
    from_arrays: Callable[[dict[str, Any], dict[str, Array]], Model],
    encoding: str,
) -> Model:
    """A model from either kind of file, whatever its name."""
    try:
        if is_json(path) or not Path(path).is_file() or _starts_as_json(path):
            return from_json(_read_json(path, format, encoding))
    except InputError as error:
        raise error.at(path) from None
    with _store.loading(path, format) as stored:
        return from_arrays(stored.settings, stored.arrays)


def _starts_as_json(path: PathLike) -> bool:
    with reading(path) as stream:
        return kind_of(stream.read(8192)) == JSON


def _read_json(path: PathLike, format: _store.Format, encoding: str) -> dict[str, Any]:
    parts, size = [], 0
    for block in read_blocks(path, encoding):
        parts.append(block.text)
        if (size := size + len(block.text)) > limits.JSON_CHARACTERS:
            raise InputError(
                f"JSON is limited to {limits.JSON_CHARACTERS:,} characters", "use a binary model"
            )
    text = "".join(parts)
    try:
        # Decimals stay text, so that one too small for a float is noticed and does not become zero.
        document = json.loads(text, object_pairs_hook=_without_repeats, parse_float=str)
    except json.JSONDecodeError as error:
        kind = kind_of(text[:8192].encode())
        if kind not in (None, JSON):
            raise InputError(f"this is {kind}", f"give a saved {format.kind}") from None
        cure = 'look for a missing or extra comma or quote, and write a fraction as "1/3"'
        raise InputError(
            f"this is not JSON ({error.msg}, column {error.colno})", cure, line=error.lineno
        ) from None
    except InputError:
        raise
    except (RecursionError, ValueError):
        raise InputError("this JSON is nested too deeply, or has too long a number") from None
    if not isinstance(document, dict):
        raise InputError("this JSON is not an object", f"give a saved {format.kind}")
    if (kind := document.pop("format", format.kind)) != format.kind:
        raise InputError(f"this is a saved {kind}", f"give a saved {format.kind}")
    format.check_version(document.pop("version", 1))
    return document


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(document := dict(pairs)) < len(pairs):
        repeated = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise InputError(f"the key {quoted(repeated)} occurs twice in one object", "keep one of them")
    return document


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


def _settings(parameters: Parameters) -> dict[str, Any]:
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
    document = _settings(parameters)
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
    whole = float(numerator).is_integer() and float(denominator).is_integer()
    return str(Fraction(int(numerator), int(denominator))) if whole else numerator / denominator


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
        return {str(names[column]): value for column, value in cells.items()}

    document = {
        "start": row_of(tables.start, 0, states),
        "transitions": {str(state): row_of(tables.transitions, i, states) for i, state in enumerate(states)},
        "end": tables.end and row_of(tables.end, 0, states),
        "emissions": {str(state): row_of(tables.emissions, i, symbols) for i, state in enumerate(states)},
        "other_emissions": others or None,
    }
    return {key: value for key, value in document.items() if value is not None}


def to_arrays(parameters: Parameters) -> tuple[dict[str, Any], dict[str, Array]]:
    training = parameters.training
    arrays = {"states": parameters.states.to_array(), "symbols": parameters.symbols.to_array()}
    groups = {"probabilities": parameters.probabilities} | ({"counts": training.counts} if training else {})
    for group, tables in groups.items():
        for part, table in tables._asdict().items():
            arrays |= {f"{group}.{part}.{name}": getattr(table, name) for name in _ENTRY_ARRAYS if table}
    if parameters.numeric:
        arrays |= {f"{_NUMERIC}{key}": array for key, array in parameters.numeric.arrays().items()}
    return _settings(parameters) | {"estimation": training and training[1:]}, arrays


def from_arrays(settings: dict[str, Any], arrays: dict[str, Array]) -> Parameters:
    states, symbols = (
        vocabulary_of(Vocabulary.from_array(arrays[f"{what}s"]).names, what) for what in ("state", "symbol")
    )

    def table(name: str, rows: int, columns: int) -> Table:
        return Table.of((rows, columns), *(arrays[f"{name}.{array}"] for array in _ENTRY_ARRAYS))

    def tables(group: str) -> Tables:
        return Tables(
            table(f"{group}.start", 1, len(states)),
            table(f"{group}.transitions", len(states), len(states)),
            table(f"{group}.emissions", len(states), len(symbols)),
            table(f"{group}.end", 1, len(states)) if f"{group}.end.rows" in arrays else None,
        )

    training = settings["estimation"] and Training(tables("counts"), *settings["estimation"])
    own = {name.removeprefix(_NUMERIC): array for name, array in arrays.items() if name.startswith(_NUMERIC)}
    numeric = None
    if settings["family"] != Categorical.name:
        numeric = NUMERIC[settings["family"]](**own) if own else LogLikelihoods(len(states))
    return with_reading(
        Parameters(states, symbols, tables("probabilities"), training=training, numeric=numeric), settings
    )
