"""The options that say what a command parses, and the loop that does so on all cores."""

import re
import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from likeliest.cli.lattice.source import Source, source_options
from likeliest.cli.options import FILE, json_option, together
from likeliest.cli.output import Failures, print_json, to_json
from likeliest.errors import InputError, LikeliestError
from likeliest.grammar.results import WEIGHTS

if TYPE_CHECKING:
    from likeliest.grammar import Grammar

Record = dict[str, Any]
Work = Callable[["Grammar", Any], Record | list[Record]]

_FOR_LATTICES = ("format", "symbols", "lm", "acoustic_scale", "lm_scale", "word_penalty", "beam")
_SLF = re.compile(r"^(N|NODES)=\d+\s+(L|LINKS)=\d+", re.MULTILINE)
_TREES = re.compile(r"\s*\([\w$-]*\s*\([A-Z][\w$=-]*\s+(\(|[^\s()]+\))")

grammar_options = together(
    click.argument("grammar", type=FILE),
    click.option(
        "--weights",
        type=click.Choice(WEIGHTS),
        default="check",
        help="What to do where a written grammar's rules do not sum to 1.",
    ),
)
input_options = together(
    grammar_options,
    click.option("--tagged", is_flag=True, help="The words come as word/TAG, and keep their tags."),
    click.option("--tagger", type=FILE, help="A tagger whose alternatives weigh each word's tags."),
    click.option("--lattice", is_flag=True, help="The files are lattices, read as the options below say."),
    click.option("--beam", type=click.FloatRange(0), help="First prune each lattice to this many nats."),
    source_options,
    json_option,
)
prune_option = click.option(
    "--prune/--no-prune",
    default=None,
    help="Prune a learned grammar's chart, or do not.  [default: by objective]",
)


class Outcome(NamedTuple):
    path: str
    line: int | None
    keys: Record
    result: Record | list[Record] | LikeliestError


def print_each(work: Work, as_text: Callable[[Record], str], options: dict[str, Any]) -> None:
    """Print each input's record or list of records, keeping the place of one that has none."""
    _check(options)
    from likeliest.grammar import Grammar

    grammar = Grammar.load(options.pop("grammar"), options.pop("weights"), encoding=options["encoding"])
    as_json = options.pop("as_json")
    outcomes = _lattices if options.pop("lattice") else partial(_sentences, is_learned=grammar.is_learned)
    with Failures(as_json) as failures:
        for path, line, keys, result in outcomes(lambda source: work(grammar, source), **options):
            if isinstance(result, LikeliestError):
                failures.add(result, path, line, **keys)
            elif isinstance(result, list):
                lines = (
                    to_json((keys or {"line": line}) | one) if as_json else as_text(one) for one in result
                )
                sys.stdout.write("\n".join(lines) + ("\n" if as_json else "\n\n"))
            elif as_json:
                print_json(keys | result)
            else:
                sys.stdout.write(as_text(result) + "\n")
                if doubt := _doubt(keys | result):
                    click.echo(f"Warning: {InputError(doubt, None, path, line)}", err=True)
            sys.stdout.flush()


def _check(options: dict[str, Any]) -> None:
    if sum(bool(options[name]) for name in ("tagged", "tagger", "lattice")) > 1:
        raise click.UsageError("give only one of --tagged, --tagger and --lattice")
    if not options["lattice"] and (given := [name for name in _FOR_LATTICES if options[name] is not None]):
        raise click.UsageError(f"--{given[0].replace('_', '-')} needs --lattice")


def _doubt(record: Record) -> str | None:
    """What a line of text cannot show."""
    if record.get("fallback"):
        return "the grammar has no tree for this, so the tree is a fallback"
    searches = ("parse", "sentence", "derivation") if "id" in record else ("parse", "sentence")
    if record.get("objective") in searches and record["method"] == "exact" and not record["proved"]:
        return "not proved best: {log_probability:.4f}, of at most {upper_bound:.4f}".format(**record)
    return None


def _lattices(
    work: Callable[[Any], Record | list[Record]],
    tagged: bool,
    tagger: None,
    beam: float | None,
    **options: Any,
) -> Iterator[Outcome]:
    attempts = Source(**options).attempts(
        lambda lattice: work(lattice if beam is None else lattice.prune(beam))
    )
    return (Outcome(entry.path, entry.line, {"id": name}, result) for entry, name, result in attempts)


def _sentences(
    work: Callable[[Any], Record | list[Record]],
    files: tuple[str, ...],
    tagged: bool,
    tagger: str | None,
    encoding: str,
    is_learned: bool,
    **_: Any,
) -> Iterator[Outcome]:
    from likeliest._files import files_in
    from likeliest._parallel import parallel_map
    from likeliest.corpus import read_blocks, split_tokens
    from likeliest.corpus.lines import read_slashed
    from likeliest.tagging import Tagger

    model = Tagger.load(tagger) if tagger else None

    def attempt(job: tuple[str, int, str]) -> Outcome:
        path, number, line = job
        try:
            source: list[Any] = split_tokens(line)
            if tagged:
                source = list(zip(*next(read_slashed([(number, line)], path))[:2], strict=True))
            elif model:
                source = list(zip(source, model.alternatives(source), strict=True))
            return Outcome(path, number, {}, work(source))
        except LikeliestError as error:
            return Outcome(path, number, {}, error)

    for path in files_in(files):
        for block in read_blocks(path, encoding):
            if block.first_line == 1:
                _refuse_other_kinds(block.text, path)
                # A written grammar names the words that it lacks, but a learned one takes any.
                if is_learned and not tagged and _has_tags(block.text[:8192]):
                    raise InputError("these words have tags, as word/TAG", "add --tagged", path)
            lines = enumerate(block.lines(), block.first_line)
            yield from parallel_map(
                attempt, [(path, *line) for line in lines if split_tokens(line[1])], ahead=16
            )


def _refuse_other_kinds(text: str, path: str) -> None:
    from likeliest._kinds import kind_of

    head = text[:8192]
    if kind := kind_of(head.encode()):
        raise InputError(f"this is {kind}, not sentences", "give a sentence a line", path)
    if _SLF.search(head):
        raise InputError("this is a lattice, not sentences", "add --lattice", path)
    if _TREES.match(head):
        raise InputError("these are trees, not sentences", "give the words alone, a sentence a line", path)


def _has_tags(text: str) -> bool:
    from likeliest.corpus import split_tokens
    from likeliest.corpus.lines import slashed_tags

    tokens = split_tokens(text)
    tags = slashed_tags(tokens)
    return len(tags) > max(1, 0.9 * len(tokens)) and any(tag[0].isalpha() for tag in tags)
