"""`likeliest lm`: n-gram language models."""

import click

from likeliest.cli.lm import building, inspecting, scoring


@click.group()
def lm() -> None:
    """Train and use n-gram language models.

    Scores are log10.

    \b
    Example:
      likeliest lm train text.txt -o model.lm --order 5
      likeliest lm perplexity model.lm test.txt
    """


for module in (building, scoring, inspecting):
    for command in module.COMMANDS:
        lm.add_command(command)
