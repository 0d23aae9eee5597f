"""`likeliest hmm`: hidden Markov models."""

import click

from likeliest.cli.hmm import decoding, fitting, following, generating, training


@click.group(
    commands=[
        *training.COMMANDS,
        *fitting.COMMANDS,
        *decoding.COMMANDS,
        *following.COMMANDS,
        *generating.COMMANDS,
    ]
)
def hmm() -> None:
    """Train, decode and sample hidden Markov models.

    \b
    Example:
      likeliest hmm train corpus.txt -o model.json
      echo "time flies" | likeliest hmm decode model.json
    """
