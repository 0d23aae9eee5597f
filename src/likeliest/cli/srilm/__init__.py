"""`ngram-count` and `ngram`: SRILM's flags, defaults and reports, translated to the library."""

from importlib import import_module

import click

from likeliest.cli.running import Program
from likeliest.cli.srilm import flags


class _Script(Program):
    """SRILM's flags are long but have one dash, which click would read as runs of short ones."""

    def __init__(self, manual: flags.Manual, module: str) -> None:
        def run(given: flags.Given) -> None:
            import_module(f"{__name__}.{module}").run(given)

        super().__init__(manual.program, callback=run)
        self.manual = manual

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        given = ctx.params["given"] = flags.parse(self.manual, args)
        if "-help" in given:
            click.echo(self.manual.help())
            ctx.exit()
        if "-version" in given:
            version = import_module("likeliest").__version__
            click.echo(f"{self.manual.program} from likeliest {version}, in place of SRILM release 1.7.3")
            ctx.exit()
        return []


ngram_count = _Script(flags.NGRAM_COUNT, "estimating")
ngram = _Script(flags.NGRAM, "applying")
