"""The command that writes lattices."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from likeliest.cli.lattice.source import Source, source_options
from likeliest.cli.options import FILE, check_output
from likeliest.errors import InputError, quoted
from likeliest.lattice.results import WRITTEN_FORMATS, content_of

if TYPE_CHECKING:
    from likeliest.lattice import Lattice, Symbols

_UNSAFE = re.compile(r"""^\.|[\0- /\\:*?"<>|%]|^(?=(aux|con|nul|prn|com\d|lpt\d)(\.|$)).""", re.IGNORECASE)


@click.command()
@source_options
@click.option(
    "-o", "--output", type=FILE, default="-", help="A file for all lattices, or a folder for a file each."
)
@click.option(
    "--to", type=click.Choice(WRITTEN_FORMATS), help="The format to write.  [default: by name, or slf]"
)
@click.option(
    "--beam", type=click.FloatRange(0), help="Keep the arcs on paths within this many nats of the best."
)
@click.option(
    "--min-posterior", type=click.FloatRange(0, 1), help="Keep the arcs with at least this posterior."
)
@click.option(
    "--write-symbols", type=FILE, help="Number the words, for Kaldi or OpenFst, and write their table here."
)
def convert(
    output: str,
    to: str | None,
    beam: float | None,
    min_posterior: float | None,
    write_symbols: str | None,
    **options: Any,
) -> None:
    """Rescore, prune and write lattices, in any format.

    \b
    Examples:
      likeliest lattice convert test/ --lm english.arpa --acoustic-scale 0.07 --beam 8 -o rescored/
      likeliest lattice convert test/ --to kaldi --write-symbols words.txt -o lattices.ark
    """
    from likeliest.lattice import Symbols, write_lattices
    from likeliest.lattice.formats.writing import format_for

    source, format = Source(**options), format_for(output, to)
    symbols = source.settings.symbols
    if write_symbols:
        if format not in ("kaldi", "openfst"):
            raise click.UsageError("--write-symbols goes with --to kaldi or --to openfst")
        check_output(write_symbols, source.inputs)
        if Path(write_symbols).resolve() == Path(output).resolve():
            raise InputError("the lattices and their symbols cannot share a file", "give each a name", output)
        symbols = Symbols(symbols.numbers if symbols else None, grows=True)

    def work(lattice: "Lattice") -> "Lattice":
        kept = lattice if beam is None and min_posterior is None else lattice.prune(beam, min_posterior)
        _ = content_of(kept).finished  # A lattice with no path fails here, where its file is known.
        return kept

    lattices = source.results(work)
    if output.endswith(("/", os.sep)) or Path(output).is_dir():
        _write_each(lattices, Path(output), format, symbols, source)
    else:
        check_output(output, source.inputs)
        write_lattices(
            lattices, output, format=format, symbols=symbols, frame_shift=source.settings.frame_shift
        )
    if write_symbols and symbols:
        symbols.save(write_symbols)


def _write_each(
    lattices: Iterable["Lattice"], folder: Path, format: str, symbols: "Symbols | None", source: Source
) -> None:
    from likeliest._files import files_in
    from likeliest.lattice import write_lattices
    from likeliest.lattice.formats.writing import SUFFIXES

    taken = {_identity(Path(file)) for file in files_in(source.inputs) if Path(file).exists()}
    folder.mkdir(parents=True, exist_ok=True)
    for lattice in lattices:
        # An id comes from a file, and must not name another folder, a hidden file or a device of Windows.
        name = _UNSAFE.sub(lambda found: f"%{ord(found[0]):02X}", str(lattice.id))
        path = folder / (name + SUFFIXES[format])
        if path.exists() and _identity(path) in taken:
            cause = (
                f"writing {quoted(lattice.id)} here would replace an input, or another lattice with that id"
            )
            raise InputError(cause, "write to another folder, or to one file", path)
        write_lattices(
            [lattice], path, format=format, symbols=symbols, frame_shift=source.settings.frame_shift
        )
        taken.add(_identity(path))


def _identity(path: Path) -> tuple[int, int]:
    """Names that differ only in case can be one file."""
    status = path.stat()
    return status.st_dev, status.st_ino
