"""Options and arguments that mean the same in every command."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

import click

from likeliest.errors import InputError

Command = TypeVar("Command", bound=Callable[..., Any])

# Files are checked where they are opened, so that a missing one is bad input (exit 1), not wrong usage.
FILE = click.Path(allow_dash=True, readable=False)

model_argument = click.argument("model", type=FILE)
file_argument = click.argument("file", type=FILE, default="-")
files_argument = click.argument("files", type=FILE, nargs=-1, callback=lambda _, __, files: files or ("-",))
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
    from likeliest._files import files_in

    if output == "-":
        return
    target = Path(output)
    if not target.parent.is_dir():
        raise InputError("its folder does not exist", "create the folder first", output)
    if target.is_dir():
        raise InputError("this is a folder", "name a file to write", output)
    sources = map(Path, files_in(inputs))
    if target.is_file() and any(source.exists() and source.samefile(target) for source in sources):
        raise InputError("this is also an input, and would be lost", "give the output another name", output)
