"""The `explain` and `draw` commands of every group, and the options that they share."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

import click

from likeliest.cli.options import FILE, check_output, json_option, together
from likeliest.explain import FORMATS

if TYPE_CHECKING:
    from likeliest.explain.explanation import Explanation

output_options = together(
    click.option(
        "-o",
        "--output",
        type=FILE,
        default="-",
        help="A file: .html, .svg, .tex, .tikz, .dot, .json or .txt.",
    ),
    click.option("--to", type=click.Choice(FORMATS), help="The format, if the output's name does not say."),
    click.option("--show", multiple=True, metavar="PART", help="Only this part. Give it again for another."),
    click.option("--decimals", is_flag=True, help="Write decimals in place of fractions."),
    click.option("--blank", is_flag=True, help="Leave the answers out, for a handout."),
    json_option,
)


class Output:
    """Where `output_options` send an explanation. They are checked before any work is done."""

    def __init__(
        self,
        inputs: Iterable[str],
        output: str,
        to: str | None,
        show: tuple[str, ...],
        decimals: bool,
        blank: bool,
        as_json: bool,
    ) -> None:
        from likeliest.explain.explanation import format_of

        if as_json and to not in (None, "json"):
            raise click.UsageError("give either --json or --to")
        if (inputs := list(inputs)).count("-") > 1:
            raise click.UsageError("only one input can come from standard input")
        check_output(output, inputs)
        self._path, self._format = output, "json" if as_json else to or format_of(output)
        self._options = {"show": show, "decimals": decimals, "blank": blank}

    def write(self, explanation: "Explanation") -> None:
        """An input with no answer is explained too, and then the command fails."""
        explanation.options(**self._options).save(self._path, self._format)
        if explanation.failure:
            raise click.ClickException(explanation.failure)


def take(options: dict[str, object], inputs: Iterable[str]) -> Output:
    """Remove the output's options from those of a command."""
    names = ("output", "to", "show", "decimals", "blank", "as_json")
    make: Callable[..., Output] = Output
    return make(inputs, *map(options.pop, names))


def sentence_of(words: tuple[str, ...]) -> str:
    """Words may come as one argument or as many."""
    text = " ".join(words)
    if any("\ud800" <= character <= "\udfff" for character in text):
        raise click.ClickException("the words are not UTF-8 text")
    return text
