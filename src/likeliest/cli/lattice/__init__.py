"""`likeliest lattice`."""

import click

from likeliest.cli.lattice.converting import convert
from likeliest.cli.lattice.decoding import decode, info, nbest, network, posteriors
from likeliest.cli.lattice.scoring import evaluate, tune, wer


@click.group(commands=[decode, nbest, posteriors, network, info, convert, evaluate, tune, wer])
def lattice() -> None:
    """Read, rescore and decode word lattices.

    \b
    Example:
      likeliest lattice tune dev.ref.txt dev/ --lm english.arpa
      likeliest lattice decode test/ --lm english.arpa --acoustic-scale 0.07 --word-penalty 1.5
    """
