"""Commands that read a sequence of observations from each line."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from likeliest.cli.hmm.sequences import (
    input_options,
    labelled_text,
    observation_batches,
    print_answers,
    scored_text,
    step_rows,
)
from likeliest.cli.hmm.training import decoder_option
from likeliest.cli.options import FILE, model_argument, together
from likeliest.cli.output import Failures, table_row, to_json
from likeliest.errors import InputError, NoPathError

if TYPE_CHECKING:
    from likeliest.hmm import HMMClassifier

_TABLES = ("posteriors", "filter", "log-forward", "log-backward", "log-viterbi")


def _record(result: Any) -> dict[str, Any]:
    return {
        key: value.tolist() if hasattr(value, "tolist") else value for key, value in result._asdict().items()
    }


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
    rows, cells = step_rows(["state"]), {state: table_row([state]) for state in hmm.states}

    def answer(sequences: list[Any]) -> Iterator[Any]:
        paths = hmm.decode_many(sequences, decoder=decoder, strict=False)
        totals = hmm.log_likelihood_many(sequences).tolist() if as_json else [0.0] * len(sequences)
        for path, total in zip(paths, totals, strict=True):
            if isinstance(path, NoPathError):
                yield path
                continue
            posterior = min(path.log_probability - total, 0.0)
            yield {**_record(path), "log_likelihood": total, "log_posterior": posterior}

    def as_text(record: dict[str, Any]) -> str:
        if "sequence" in record:
            return rows(record["sequence"], map(cells.__getitem__, record["states"]))
        return labelled_text(record["observations"], record["states"], paired)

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
                    ranked = map(_record, hmm.nbest(sequence, count))
                except (InputError, NoPathError) as error:
                    failures.add(error, path, origin.line)
                    continue
                if as_json:
                    lines = [to_json({**place, "rank": rank, **one}) for rank, one in enumerate(ranked, 1)]
                else:
                    lines = [*(scored_text(one["log_probability"], one["states"]) for one in ranked), ""]
                print("\n".join(lines))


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
        observation_batches(hmm, **reading), answer, lambda record: repr(record["log_likelihood"]), as_json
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
    rows, numbers = step_rows(hmm.states), "\t".join(["%.6g"] * len(hmm.states))

    def answer(sequences: list[Any]) -> Iterator[Any]:
        many = getattr(hmm, f"{key}_many", None)
        tables = many(sequences, strict=False) if many else map(getattr(hmm, key), sequences)
        for cells in tables:
            yield cells if isinstance(cells, NoPathError) else {"states": hmm.states, key: cells.tolist()}

    def as_text(record: dict[str, Any]) -> str:
        cells = [numbers % tuple(row) for row in record[key]]
        if "sequence" in record:
            return rows(record["sequence"], cells)
        names = {name: table_row([name]) for name in set(record["observations"])}
        lines = (f"{names[name]}\t{cell}" for name, cell in zip(record["observations"], cells, strict=True))
        return "\n".join([table_row(["observation", *hmm.states]), *lines, ""])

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
    first = next(iter(classifier.models.values()))

    def answer(sequences: list[Any]) -> list[Any]:
        choose = classifier.classify_many if objective == "class" else classifier.decode_many
        results = choose(
            sequences if first.parameters.numeric else [list(sequence) for sequence in sequences],
            strict=False,
        )
        return [result if isinstance(result, NoPathError) else _record(result) for result in results]

    def as_text(record: dict[str, Any]) -> str:
        return "\t".join(
            [record["label"], *([" ".join(map(str, record["states"]))] if "states" in record else [])]
        )

    print_answers(observation_batches(first, **reading), answer, as_text, as_json)


COMMANDS = [decode, nbest, likelihood, posteriors, classify]
