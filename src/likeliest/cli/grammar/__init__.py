"""`likeliest grammar`."""

import click

from likeliest.cli.grammar.parsing import decide, nbest, parse, posteriors, sample_parses, score
from likeliest.cli.grammar.training import convert, evaluate, sample, train


@click.group(
    commands=[train, parse, nbest, sample_parses, posteriors, score, decide, sample, convert, evaluate]
)
def grammar() -> None:
    """Learn probabilistic grammars, and parse sentences and lattices with them.

    \b
    Example:
      likeliest grammar train treebank/ -o english.grammar
      echo "Time flies like an arrow ." | likeliest grammar parse english.grammar
    """
