"""The `likeliest` command. Each group is a module here, and imports its models only when it runs."""

from importlib import import_module
from importlib.util import find_spec

import click

from likeliest.cli.running import Program

_GROUPS = {
    "hmm": "Train, fit, decode and explain hidden Markov models.",
    "tag": "Tag words with parts of speech, or with labels that mark spans.",
    "lm": "Train and use n-gram language models.",
    "lattice": "Read, rescore and decode word lattices.",
    "grammar": "Learn probabilistic grammars, and parse with them.",
    "sat": "Decide a 3SAT formula by parsing.",
}


class _Groups(Program, click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_GROUPS)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """Click would import every group for its summary."""
        with formatter.section("Commands"):
            formatter.write_dl(list(_GROUPS.items()))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _GROUPS:
            return None
        group: click.Group = getattr(import_module(f"{__name__}.{cmd_name}"), cmd_name)
        if find_spec(explaining := f"{__name__}.explain.{cmd_name}"):
            for command in import_module(explaining).COMMANDS:
                group.add_command(command)
        return group


@click.group(cls=_Groups, context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(package_name="likeliest")
def main() -> None:
    """Find the likeliest reading of ambiguous input.

    \b
    Example:
      likeliest tag train corpus.conllu -o english.tagger
      echo "time flies" | likeliest tag run english.tagger
    """
