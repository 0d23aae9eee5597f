"""The commands that parse sentences and lattices."""

from typing import TYPE_CHECKING, Any

import click

from likeliest.cli.grammar.source import Record, input_options, print_each, prune_option
from likeliest.cli.options import seed_option
from likeliest.cli.output import print_json
from likeliest.grammar.results import (
    BRACKET_COST,
    COUNT,
    METHODS,
    OBJECTIVES,
    Derivation,
    Parse,
    default_objective,
)
from likeliest.grammar.rules import as_fraction, ratio
from likeliest.limits import TIME_LIMIT

if TYPE_CHECKING:
    from likeliest.grammar import Grammar

_SCORED_TREE = "{log_probability:.4f}\t{tree}"
_time_limit_option = click.option(
    "--time-limit", type=click.FloatRange(0), default=TIME_LIMIT, help="Seconds for each search."
)


def _record(found: Parse) -> Record:
    return vars(found) | {"tree": str(found.tree)}


@click.command()
@click.option(
    "--objective",
    type=click.Choice(OBJECTIVES),
    help="The most expected correct brackets, the best derivation, the likeliest parse, or a lattice's "
    "likeliest sentence.  [default: brackets if the grammar is learned, else parse]",
)
@_time_limit_option
@click.option("--method", type=click.Choice(METHODS), default="exact", help="Search, or else approximate.")
@click.option(
    "-n", "--count", type=click.IntRange(1), default=COUNT, help="Derivations for kbest and sampling."
)
@seed_option
@click.option(
    "--bracket-cost", type=click.FloatRange(0, 1), default=BRACKET_COST, help="Higher gives fewer brackets."
)
@prune_option
@input_options
def parse(objective: str | None, time_limit: float, **options: Any) -> None:
    """Print a tree for each line of tokenised text, or for each lattice.

    \b
    Example:
      likeliest grammar parse english.grammar sentences.txt
      likeliest grammar parse english.grammar speech.slf --lattice --objective sentence --json
    """
    request = {name: options.pop(name) for name in ("method", "count", "seed", "bracket_cost", "prune")}
    if request["method"] != "exact" and objective in ("brackets", "derivation"):
        raise click.UsageError("--method approximates --objective parse or sentence")

    def work(grammar: "Grammar", source: Any) -> Record:
        chosen = objective or default_objective(grammar.is_learned, request["method"])
        return _record(grammar.parse(source, chosen, time_limit, **request)) | {
            "objective": chosen,
            "method": request["method"],
        }

    print_each(work, lambda record: record["tree"], options)


def _as_record(found: Derivation) -> Record:
    return found._asdict() | {"tree": str(found.tree)}


@click.command()
@click.option("-n", "--count", type=click.IntRange(1), default=10, help="How many for each input.")
@prune_option
@input_options
def nbest(count: int, prune: bool | None, **options: Any) -> None:
    """List the likeliest derivations of each input: log probability and tree.

    \b
    Example:
      likeliest grammar nbest english.pcfg sentences.txt -n 50
    """

    def work(grammar: "Grammar", source: Any) -> list[Record]:
        found = grammar.nbest(source, count, prune=prune)
        return [{"rank": rank} | _as_record(one) for rank, one in enumerate(found, 1)]

    print_each(work, _SCORED_TREE.format_map, options)


@click.command("sample-parses")
@click.option("-n", "--count", type=click.IntRange(1), default=1, help="How many for each input.")
@seed_option
@prune_option
@input_options
def sample_parses(count: int, seed: int | None, prune: bool | None, **options: Any) -> None:
    """Draw derivations of each input, in proportion to their probabilities.

    \b
    Example:
      likeliest grammar sample-parses english.pcfg sentences.txt -n 100 --seed 1
    """

    def work(grammar: "Grammar", source: Any) -> list[Record]:
        return list(map(_as_record, grammar.sample_parses(source, count, seed=seed, prune=prune)))

    print_each(work, _SCORED_TREE.format_map, options)


@click.command()
@click.option(
    "--min-posterior", type=click.FloatRange(0), default=0.01, help="Leave out the spans below this."
)
@prune_option
@input_options
def posteriors(min_posterior: float, prune: bool | None, **options: Any) -> None:
    """List labelled spans: label, start, end and posterior.

    \b
    Example:
      likeliest grammar posteriors english.grammar sentences.txt --min-posterior 0.1
    """

    def work(grammar: "Grammar", source: Any) -> Record:
        spans = grammar.posteriors(source, min_posterior, prune=prune).items()
        return {"spans": [span._asdict() | {"posterior": share} for span, share in spans]}

    def as_text(record: Record) -> str:
        return "".join("{label} {start} {end} {posterior:.6g}\n".format(**span) for span in record["spans"])

    print_each(work, as_text, options)


@click.command()
@click.option("--trees", is_flag=True, help="The files hold trees, and each is scored.")
@click.option("--prune", is_flag=True, help="Prune a learned grammar's chart, which loses a little.")
@input_options
def score(trees: bool, prune: bool, **options: Any) -> None:
    """Print the natural log probability of each sentence, lattice or tree, summed over its derivations.

    \b
    Example:
      likeliest grammar score english.grammar sentences.txt
      likeliest grammar score english.grammar gold.mrg --trees
    """
    if not trees:
        print_each(
            lambda grammar, source: {"log_likelihood": grammar.log_likelihood(source, prune=prune)},
            lambda record: f"{record['log_likelihood']:.6f}",
            options,
        )
        return
    if any(options[name] for name in ("tagged", "tagger", "lattice")):
        raise click.UsageError("--trees goes without --tagged, --tagger and --lattice")
    from likeliest.corpus.brackets import as_trees
    from likeliest.grammar import Grammar

    grammar = Grammar.load(options["grammar"], options["weights"], encoding=options["encoding"])
    for found in map(grammar.log_probability, as_trees(options["files"], options["encoding"])):
        if options["as_json"]:
            print_json({"log_probability": found})
        else:
            click.echo(f"{found:.6f}")


@click.command()
@click.option("--threshold", required=True, metavar="Q", help="A probability, such as 0.01 or 17/576.")
@click.option(
    "--objective", type=click.Choice(["parse", "sentence"]), default="parse", help="What an answer is."
)
@_time_limit_option
@input_options
def decide(threshold: str, objective: str, time_limit: float, **options: Any) -> None:
    """Say whether some answer has a probability of at least Q, in exact arithmetic: yes, no or unknown.

    \b
    Example:
      likeliest grammar decide formula.stsg formula.slf --lattice --objective sentence --threshold 17/576
    """
    least = as_fraction(threshold)

    def work(grammar: "Grammar", source: Any) -> Record:
        reached, best, probability = grammar.decide(source, least, objective, time_limit)
        return {"reached": reached, "probability": ratio(probability), "best": best and _record(best)}

    def as_text(record: Record) -> str:
        word = {True: "yes", False: "no", None: "unknown"}[record["reached"]]
        return f"{word}\t{record['probability']}\t{record['best']['tree']}" if record["best"] else word

    print_each(work, as_text, options)
