"""Commands that read a sequence of observations from each line."""

import sys
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from likeliest.cli.hmm.printing import (
    NameCells,
    Record,
    json_text,
    labelled_text,
    number_cells,
    print_answers,
    scored_text,
    step_rows,
    table_text,
)
from likeliest.cli.hmm.sequences import input_options, observation_batches
from likeliest.cli.hmm.training import decoder_option
from likeliest.cli.options import FILE, model_argument, together
from likeliest.cli.output import Failures, table_row
from likeliest.errors import InputError, NoPathError

if TYPE_CHECKING:
    from likeliest.hmm import HMMClassifier

_TABLES = ("posteriors", "filter", "log-forward", "log-backward", "log-viterbi")


@click.command()
@model_argument
@decoder_option
@input_options
def decode(model: str, decoder: Any, as_json: bool, **reading: Any) -> None:
    """Find the states of each sequence of observations.

    \b
    Example:
      echo "time flies like an arrow" | likeliest hmm decode model.json --json
    """
    from likeliest.hmm import HMM

    hmm = HMM.load(model)
    paired = hmm.parameters.characters or reading["characters"]
    rows, cells = step_rows(["state"]), NameCells()

    def answer(sequences: list[Any]) -> Iterator[Any]:
        paths = hmm.decode_many(sequences, decoder=decoder, strict=False)
        totals = hmm.log_likelihood_many(sequences).tolist() if as_json else [0.0] * len(sequences)
        for path, total in zip(paths, totals, strict=True):
            if isinstance(path, NoPathError):
                yield path
                continue
            posterior = min(path.log_probability - total, 0.0)
            yield {**path._asdict(), "log_likelihood": total, "log_posterior": posterior}

    def as_text(record: Record) -> Iterable[str]:
        if "sequence" in record:
            return rows(record["sequence"], cells.of(record["states"]))
        return [labelled_text(record["observations"], record["states"], paired)]

    print_answers(observation_batches(hmm, **reading), answer, as_text, as_json)


@click.command()
@model_argument
@click.option("-n", "--count", type=click.IntRange(1), default=10, help="How many for each sequence.")
@input_options
def nbest(model: str, count: int, as_json: bool, **reading: Any) -> None:
    """List the most probable state sequences, best first.

    \b
    Example:
      echo "time flies like an arrow" | likeliest hmm nbest model.json -n 3
    """
    from likeliest.hmm import HMM

    hmm = HMM.load(model)
    with Failures(as_json) as failures:
        for path, batch in observation_batches(hmm, **reading):
            for origin, sequence in batch:
                place = {"line": origin.line, **origin.keys}
                place.pop("observations", None)
                try:
                    ranked = hmm.nbest(sequence, count)
                except (InputError, NoPathError) as error:
                    failures.add(error, path, origin.line, **place)
                    continue
                if as_json:
                    for rank, one in enumerate(ranked, 1):
                        sys.stdout.writelines(json_text({**place, "rank": rank, **one._asdict()}))
                else:
                    print("".join(scored_text(weight, states) for states, weight in ranked))


@click.command()
@model_argument
@input_options
def likelihood(model: str, as_json: bool, **reading: Any) -> None:
    """Give the natural log of P(observations) for each line.

    \b
    Example:
      likeliest hmm likelihood model.json sentences.txt
    """
    from likeliest.hmm import HMM

    def answer(sequences: list[Any]) -> list[Any]:
        return [{"log_likelihood": total} for total in hmm.log_likelihood_many(sequences).tolist()]

    hmm = HMM.load(model)
    print_answers(
        observation_batches(hmm, **reading),
        answer,
        lambda record: [f"{record['log_likelihood']!r}\n"],
        as_json,
    )


@click.command()
@model_argument
@click.option("--table", type=click.Choice(_TABLES), default="posteriors", help="What to give instead.")
@input_options
def posteriors(model: str, table: str, as_json: bool, **reading: Any) -> None:
    """Give P(state at each step | observations), or another table of steps by states.

    \b
    Example:
      echo "time flies" | likeliest hmm posteriors model.json --table log-forward
    """
    from likeliest.hmm import HMM

    hmm, key = HMM.load(model), table.replace("-", "_")
    rows, names, headings = step_rows(hmm.states), NameCells(), table_row(["observation", *hmm.states]) + "\n"

    def answer(sequences: list[Any]) -> Iterator[Any]:
        many = getattr(hmm, f"{key}_many", None)
        tables = many(sequences, strict=False) if many else map(getattr(hmm, key), sequences)
        for cells in tables:
            yield cells if isinstance(cells, NoPathError) else {"states": hmm.states, key: cells}

    def as_text(record: Record) -> Iterable[str]:
        if "sequence" in record:
            return rows(record["sequence"], number_cells(record[key]))
        return chain(
            [headings], table_text(names.of(record["observations"]), number_cells(record[key])), ["\n"]
        )

    print_answers(observation_batches(hmm, **reading), answer, as_text, as_json)


classifier_options = together(
    click.option(
        "-m",
        "--model",
        "models",
        type=FILE,
        multiple=True,
        required=True,
        help="A class's model, once for each class, which takes the file's name; or one saved classifier.",
    ),
    click.option(
        "--prior",
        "priors",
        multiple=True,
        metavar="CLASS=P",
        help="Once for each class. By default, its share of the training sequences, or else equal.",
    ),
)


def classifier_of(models: tuple[str, ...], priors: tuple[str, ...], characters: bool) -> "HMMClassifier":
    from likeliest.hmm import HMM, HMMClassifier

    paths = {Path(path).name.partition(".")[0]: path for path in models}
    given = dict(prior.rpartition("=")[::2] for prior in priors)
    if len(paths) < len(models) or len(given) < len(priors):
        raise click.UsageError("each class needs a name of its own, and one prior")
    if len(models) == 1:
        saved = HMMClassifier.load(models[0])
        classifier = HMMClassifier(saved.models, given) if given else saved
    else:
        classifier = HMMClassifier({label: HMM.load(path) for label, path in paths.items()}, given or None)
    first, *others = classifier.models.values()
    if any(other.parameters.characters != first.parameters.characters for other in others) and not characters:
        raise click.UsageError("some of these models read characters and some words; give --characters")
    return classifier


@click.command()
@classifier_options
@click.option(
    "--objective",
    type=click.Choice(["class", "path"]),
    default="class",
    help="The likeliest class, summed over paths, or the likeliest class and path together.",
)
@input_options
def classify(
    models: tuple[str, ...], priors: tuple[str, ...], objective: str, as_json: bool, **reading: Any
) -> None:
    """Choose among classes that each have a model.

    \b
    Example:
      likeliest hmm classify -m en.json -m es.json --prior en=3/4 --prior es=1/4 lines.txt
    """
    classifier = classifier_of(models, priors, reading["characters"])
    first = max(classifier.models.values(), key=lambda model: bool(model.parameters.columns))

    def answer(sequences: list[Any]) -> list[Any]:
        choose = classifier.classify_many if objective == "class" else classifier.decode_many
        results = choose(
            sequences if first.parameters.numeric else [list(sequence) for sequence in sequences],
            strict=False,
        )
        return [result if isinstance(result, NoPathError) else result._asdict() for result in results]

    def as_text(record: Record) -> list[str]:
        states = [" ".join(map(str, record["states"]))] if "states" in record else []
        return ["\t".join([record["label"], *states]) + "\n"]

    print_answers(observation_batches(first, **reading), answer, as_text, as_json)


COMMANDS = [decode, nbest, likelihood, posteriors, classify]
