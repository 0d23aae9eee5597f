"""Seeded damage to files. Whatever reads one must end in a valid result or in one of our errors."""

import json
import random
import re
import warnings
from collections import Counter

import numpy as np

from likeliest import LikeliestError, LikeliestWarning, _store

TOKENS = [
    *(b"", b"0", b"-1", b"2", b"1.5", b"nan", b"inf", b"-inf", b"1e999", b"1e-999", b"1/0", b"0,5", b"1_0"),
    *(b"1000000000000", b"9" * 5000, "²".encode(), "٣".encode(), b"\xff", b"\0", b"\t", b"\n", b"\r"),
    *(b"(", b")", b"[", b"]", b"{", b"}", b'"', b"'", b"\\", b"=", b"#", b"/", b"null", b"true", b"[]"),
]
SETTINGS = [None, -1, 0, 1, 2, 10**12, 0.5, True, "", "x", [], [0], {}]


def altered(content, count, seed=0):
    """Copies of a file's bytes, each cut or changed in one to three places."""
    chance = random.Random(seed)
    for _ in range(count):
        copy = content
        for _ in range(chance.choice([1, 1, 1, 2, 3])):
            copy = chance.choice([_cut, _change_byte, _change_token, _change_token, _move_line])(copy, chance)
        yield copy


def _cut(content, chance):
    return content[: chance.randint(0, len(content))]


def _change_byte(content, chance):
    place = chance.randint(0, len(content))
    return content[:place] + chance.randbytes(chance.randint(0, 1)) + content[place + chance.randint(0, 1) :]


def _change_token(content, chance):
    pieces = re.split(rb"([\w.+-]+)", content)
    pieces[chance.randrange(len(pieces))] = chance.choice(chance.choice([TOKENS, pieces]))
    return b"".join(pieces)


def _move_line(content, chance):
    lines = content.split(b"\n")
    source = chance.randrange(len(lines))
    line = lines.pop(source) if chance.random() < 0.7 else lines[source]
    if chance.random() < 0.6:
        lines.insert(chance.randint(0, len(lines)), line)
    return b"\n".join(lines)


def resealed(model, scratch, count, seed=0):
    """Copies of a plain binary model with one wrong array or setting, under a checksum that is right."""
    content = model.read_bytes()
    header = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])
    about = json.loads(header["__metadata__"]["likeliest"])
    format, chance = _store.Format(about["kind"], about["version"]), random.Random(seed)
    with _store.loading(model, format) as stored:
        whole = stored
    for _ in range(count):
        settings, arrays = dict(whole.settings), dict(whole.arrays)
        if settings and chance.random() < 0.2:
            settings[chance.choice(sorted(settings))] = chance.choice(SETTINGS)
        else:
            name = chance.choice(sorted(arrays))
            arrays[name] = _wrong(arrays[name], chance)
        _store.save(scratch, format, settings, arrays)
        yield scratch.read_bytes()


def _wrong(array, chance):
    if not array.size or chance.random() < 0.25:
        return chance.choice([array[:-1], array[:0], array[None], array[::-1], np.ones(array.shape, np.int8)])
    copy = array.copy()
    place = chance.randrange(copy.size)
    if copy.dtype.kind == "f":
        copy.flat[place] = chance.choice([np.nan, np.inf, -np.inf, -1, 0, 1e30])
    else:
        near = int(copy.flat[place]) % 2**62
        copy.flat[place] = np.int64(chance.choice([-1, 0, near + 1, near - 1, 2**31 - 1])).astype(copy.dtype)
    return copy


def outcomes(use, contents, path):
    """Write each content to `path` and call `use(path)`. Count "result" and "error"; anything else fails."""
    counts = Counter()
    for content in contents:
        path.unlink(missing_ok=True)  # An earlier model may still map the old file.
        path.write_bytes(content)
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("error", RuntimeWarning)
                warnings.simplefilter("ignore", LikeliestWarning)
                use(path)
            counts["result"] += 1
        except LikeliestError:
            counts["error"] += 1
        except Exception as error:
            error.add_note(f"The file: {content[:2000]!r}")
            raise
    return counts
