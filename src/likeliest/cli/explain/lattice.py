"""`likeliest lattice explain` and `draw`."""

from typing import TYPE_CHECKING, Any

import click

from likeliest.cli.explain import Output, output_options, take
from likeliest.cli.lattice.source import Source, source_options
from likeliest.errors import InputError, LikeliestError, quoted
from likeliest.limits import TIME_LIMIT

if TYPE_CHECKING:
    from likeliest.lattice import Lattice

id_option = click.option("--id", "wanted", help="Which lattice, if there are several.")


@click.command()
@source_options
@id_option
@click.option("--time-limit", type=click.FloatRange(0), default=TIME_LIMIT, help="Seconds for the search.")
@output_options
def explain(wanted: str | None, time_limit: float, **options: Any) -> None:
    """Show a lattice's best path beside its likeliest sentence, and the paths that each sums.

    The parts are answer, graph and paths.

    \b
    Example:
      likeliest lattice explain speech.slf --lm english.arpa --acoustic-scale 0.07 -o page.html
    """
    output, lattice = chosen(wanted, options)
    output.write(lattice.explain(time_limit))


@click.command()
@source_options
@id_option
@output_options
def draw(wanted: str | None, **options: Any) -> None:
    """Draw a lattice's leading arcs, with their posteriors and the best path.

    \b
    Example:
      likeliest lattice draw lattices.txt --symbols words.txt --id utterance7 -o lattice.svg
    """
    output, lattice = chosen(wanted, options)
    output.write(lattice.draw())


def chosen(wanted: str | None, options: dict[str, Any], *inputs: str) -> tuple[Output, "Lattice"]:
    """The output, and the one lattice that the options name. `inputs` are the command's other files."""
    output = take(options, [*inputs, *options["files"], *filter(None, [options["lm"], options["symbols"]])])
    source, names, found = Source(**options), [], None
    for entry, name, lattice in source.attempts(lambda lattice: lattice, rescored=False):
        names.append(quoted(name))
        if wanted is None and found is not None:
            raise InputError(f"there are several lattices: {', '.join(names)}, ...", "choose one with --id")
        if wanted in (None, name):
            if isinstance(lattice, LikeliestError):
                raise lattice.at(entry.path, entry.line) if isinstance(lattice, InputError) else lattice
            found = lattice
        if wanted == name:
            break
    if found is None:
        raise InputError(
            f"there is no lattice {quoted(wanted)}", f"the ids are such as {', '.join(names[:3])}"
        )
    return output, found if source.model is None else found.rescore(source.model)


COMMANDS = [explain, draw]
