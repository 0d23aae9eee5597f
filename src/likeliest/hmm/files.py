"""An HMM on disk: JSON that people can edit if the name ends in `.json`, and otherwise binary."""

import json
from collections import Counter
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from likeliest import _store, limits
from likeliest._arrays import Array
from likeliest._files import PathLike, plain_suffix, reading, writing
from likeliest._kinds import JSON, kind_of
from likeliest.corpus import read_blocks
from likeliest.errors import InputError, quoted
from likeliest.hmm.documents import settings_of
from likeliest.hmm.emissions import NUMERIC, Categorical, LogLikelihoods
from likeliest.hmm.given import with_reading
from likeliest.hmm.parameters import Parameters, Tables, Training, vocabulary_of
from likeliest.hmm.table import Table
from likeliest.vocabulary import Vocabulary

Model = TypeVar("Model")

FORMAT = _store.Format("HMM", 1)

_ENTRY_ARRAYS = ("rows", "columns", "numerators", "denominators")
_NUMERIC = "emissions."


def is_json(path: PathLike) -> bool:
    """For writing. Standard output gets the readable form too."""
    return plain_suffix(path) == ".json" or path == "-"


def save_json(path: PathLike, format: _store.Format, content: Mapping[str, Any]) -> None:
    document = {"format": format.kind, "version": format.version, **content}
    with writing(path) as stream:
        stream.write((_indented(document) + "\n").encode())


def _indented(value: Any, margin: str = "\n") -> str:
    """As `json.dumps` indents, but by its compiled encoder, which takes a row at a time."""
    if not isinstance(value, dict | list | tuple) or not value:
        return json.dumps(value, ensure_ascii=False)
    inner, is_object = margin + "  ", isinstance(value, dict)
    items = value.values() if isinstance(value, dict) else value
    if {dict, list, tuple}.isdisjoint(map(type, items)):
        body = json.dumps(value, ensure_ascii=False, separators=("," + inner, ": "))[1:-1]
    else:
        keys = [f"{_indented(key)}: " if is_object else "" for key in value]
        body = f",{inner}".join(key + _indented(item, inner) for key, item in zip(keys, items, strict=True))
    return f"{{{inner}{body}{margin}}}" if is_object else f"[{inner}{body}{margin}]"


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
        if "--encoding" in (error.cure or ""):  # Which is for a command's data, not its model.
            raise InputError(error.cause, "save it as UTF-8, or in Python give encoding=", path) from None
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
        # Zeros stay text, so that a decimal too small for a float is noticed.
        document = json.loads(
            text, object_pairs_hook=_without_repeats, parse_float=lambda text: float(text) or text
        )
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


def to_arrays(parameters: Parameters) -> tuple[dict[str, Any], dict[str, Array]]:
    training = parameters.training
    arrays = {"states": parameters.states.to_array(), "symbols": parameters.symbols.to_array()}
    groups = {"probabilities": parameters.probabilities} | ({"counts": training.counts} if training else {})
    for group, tables in groups.items():
        for part, table in tables._asdict().items():
            arrays |= {f"{group}.{part}.{name}": getattr(table, name) for name in _ENTRY_ARRAYS if table}
    if parameters.numeric:
        arrays |= {f"{_NUMERIC}{key}": array for key, array in parameters.numeric.arrays().items()}
    return settings_of(parameters) | {"estimation": training and training[1:]}, arrays


def from_arrays(settings: dict[str, Any], arrays: dict[str, Array]) -> Parameters:
    states, symbols = (
        vocabulary_of(Vocabulary.from_array(arrays[f"{what}s"]).names, what) for what in ("state", "symbol")
    )

    def table(name: str, rows: int, columns: int) -> Table:
        parts = [arrays[f"{name}.{array}"] for array in _ENTRY_ARRAYS]
        if {part.shape for part in parts} != {(len(parts[0]),)} or "f" in (
            parts[0].dtype.kind,
            parts[1].dtype.kind,
        ):
            raise _store.damaged(f"the arrays of {name} do not match")
        return Table.of((rows, columns), *parts)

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
