"""Writes `reference.md` from the package's signatures, docstrings and help."""

import dataclasses
import inspect
import re
from collections.abc import Iterator
from functools import cached_property
from importlib import import_module
from pathlib import Path

import click

import likeliest.explain
import likeliest.hmm
from likeliest.cli import main

PACKAGES = ("hmm", "tagging", "ngram", "lattice", "grammar", "corpus", "evaluate")
HEAD = """# Reference

Every public name and command, in a line. `help(NAME)` and `--help` say more.
`make reference` writes this page.

- `log_probability` and `log_likelihood` are natural logs. N-gram scores are log10, as in ARPA.
- `f` takes one input. `f_many` takes a batch, uses all cores, and gives a result for each input, in order.
  An input with no answer raises an error that names its index; with
  `strict=False` the error stands in its place.
- Models never change. They can be pickled, and shared between threads and processes.
- An option has the name of its Python keyword, and a JSON key that of the result's attribute.
"""


def summary(thing: object) -> str:
    text = " ".join((inspect.getdoc(thing) or "").split("\n\n")[0].split())
    return re.split(r"(?<=[a-z`)\d]\.) (?=[A-Z`\"])", text)[0]


def call(name: str, function: object) -> str:
    signature = inspect.signature(function)
    given = [one.replace(annotation=one.empty) for key, one in signature.parameters.items() if key != "self"]
    return f"`{name}{signature.replace(parameters=given, return_annotation=signature.empty)}`"


def row(*cells: str) -> str:
    return "| " + " | ".join(re.sub(r"(</?\w+>)", r"`\1`", cell.replace("|", "\\|")) for cell in cells) + " |"


def table(headings: tuple[str, str], rows: list[str]) -> list[str]:
    return ["", row(*headings), "| --- | --- |", *rows] if rows else []


def fields(kind: type) -> list[str]:
    names = [field.name for field in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else []
    return [name for name in getattr(kind, "_fields", names) if not name.startswith("_")]


def members(kind: type) -> Iterator[str]:
    for owner in kind.__mro__:
        for name, member in vars(owner).items() if owner.__module__.startswith("likeliest") else ():
            if name.startswith("_") or inspect.getattr_static(kind, name) is not member:
                continue
            if isinstance(member, property | cached_property):
                yield row(f"`{name}`", summary(member))
            elif inspect.isroutine(found := getattr(kind, name)):
                shown = f"{kind.__name__}.{name}" if isinstance(member, classmethod | staticmethod) else name
                yield row(call(shown, found), summary(found))


def python() -> Iterator[str]:
    top = {name: getattr(likeliest, name) for name in likeliest.__all__}
    top |= {"Explanation": likeliest.explain.Explanation, "Stream": likeliest.hmm.Stream}
    for name, kind in top.items():
        if not issubclass(kind, Exception):
            built = (
                [
                    row(
                        call(name, kind.__init__),
                        summary(kind.__init__) if kind.__init__.__doc__ else "A new one.",
                    )
                ]
                if is_built(kind)
                else []
            )
            yield from [
                "",
                f"## {name}",
                "",
                summary(kind),
                *table(("name", "meaning"), [*built, *members(kind)]),
            ]
    yield from [
        "",
        "## Results and other names",
        "",
        "[Input](input.md#errors-and-exit-codes) lists the errors.",
    ]
    for package in PACKAGES:
        module = import_module(f"likeliest.{package}")
        named = {name: getattr(module, name) for name in module.__all__ if name not in top}
        rows = [row(other(name, thing), summary(thing)) for name, thing in named.items() if callable(thing)]
        yield from table((f"in `{module.__name__}`", "meaning"), rows)


def is_built(kind: type) -> bool:
    return kind.__name__ in ("HMM", "HMMClassifier", "Mixture", "Tree")


def other(name: str, thing: object) -> str:
    if inspect.isfunction(thing):
        return call(name, thing)
    return f"`{name}`" + (f": {', '.join(fields(thing))}" if fields(thing) else "")


def commands(command: click.Command, path: str = "likeliest") -> Iterator[str]:
    context = click.Context(command)
    if isinstance(command, click.Group):
        for name in command.list_commands(context):
            yield from commands(command.get_command(context, name), f"{path} {name}")
    else:
        usage = " ".join([path.removeprefix("likeliest "), *command.collect_usage_pieces(context)[1:]])
        yield row(f"`{usage}`", command.get_short_help_str(200))


def page() -> str:
    srilm = "`ngram-count` and `ngram` take [SRILM's flags](srilm.md)."
    lines = [HEAD, "## Commands", *table(("`likeliest`", "does"), list(commands(main))), "", srilm, *python()]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    Path(__file__).with_suffix(".md").write_text(page(), "utf-8", newline="\n")
