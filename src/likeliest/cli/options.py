"""Options and arguments that mean the same in every command."""

import os
import stat
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import IO, Any, TypeVar

import click

from likeliest.errors import InputError

Command = TypeVar("Command", bound=Callable[..., Any])

# Files are checked where they are opened, so that a missing one is bad input (exit 1), not wrong usage.
FILE = click.Path(allow_dash=True, readable=False)


def _checked_files(_: object, __: object, files: tuple[str, ...]) -> tuple[str, ...]:
    """A command that reads what it prints might never end."""
    if path := _input_that_is(sys.stdout, files or ("-",)):
        raise InputError("the results are being written to this input", "send them to another file", path)
    return files or ("-",)


model_argument = click.argument("model", type=FILE)
file_argument = click.argument("file", type=FILE, default="-")
files_argument = click.argument("files", type=FILE, nargs=-1, callback=_checked_files)
output_option = click.option("-o", "--output", type=FILE, required=True, help="The file to write.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")
encoding_option = click.option("--encoding", default="utf-8", help="The encoding of the text that is read.")
scheduler_option = click.option(
    "--scheduler", metavar="ADDRESS", help="Spread the work over the Dask cluster with this scheduler."
)
seed_option = click.option("--seed", type=click.IntRange(0), help="The same seed gives the same result.")


def together(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    """Several options as one decorator."""

    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


corpus_options = together(
    click.option(
        "--format",
        type=click.Choice(["slash", "columns", "conllu", "paired", "brackets"]),
        help="The format of labelled text, if it is not recognised.",
    ),
    click.option("--column", help="Which labels: upos or xpos in CoNLL-U, a name or number in columns."),
    encoding_option,
)


def check_output(output: str, inputs: Iterable[str]) -> None:
    """Before any work is done, refuse an output that would replace an input or has no folder."""
    if output == "-":
        return
    target = Path(output)
    if not target.parent.is_dir():
        raise InputError("its folder does not exist", "create the folder first", output)
    if target.is_dir() or output.endswith(("/", os.sep)):
        raise InputError("this is a folder", "name a file to write", output)
    if _input_that_is(output, inputs):
        raise InputError("this is also an input, and would be lost", "give the output another name", output)


def _input_that_is(output: str | IO[str], inputs: Iterable[str]) -> str | None:
    if not (written := _plain_file(output)):
        return None
    from likeliest._files import files_in

    read = ((path, _plain_file(sys.stdin if path == "-" else path)) for path in files_in(inputs))
    return next((path for path, found in read if found and os.path.samestat(found, written)), None)


def _plain_file(file: str | IO[str]) -> os.stat_result | None:
    """None for a pipe, a terminal, or what is not there."""
    try:
        found = Path(file).stat() if isinstance(file, str) else os.fstat(file.fileno())
    except (OSError, ValueError, AttributeError):
        return None
    return found if stat.S_ISREG(found.st_mode) else None
