"""Commands that read labelled sequences, and those that handle model files."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from likeliest.cli.hmm.printing import print_answers
from likeliest.cli.hmm.sequences import column_options, label_column_option, labelled_batches, namer
from likeliest.cli.options import (
    FILE,
    check_output,
    corpus_options,
    files_argument,
    json_option,
    model_argument,
    output_option,
    together,
)
from likeliest.cli.output import print_json, print_table

if TYPE_CHECKING:
    from likeliest.evaluate.cross_validation import CrossValidation

_MOST_COLUMNS = 30

decoder_option = click.option(
    "--decoder",
    type=click.Choice(["viterbi", "posterior"]),
    default="viterbi",
    help="The most probable path, or the possible path with the most expected correct states.",
)
covariance_option = click.option(
    "--covariance",
    type=click.Choice(["diagonal", "full"]),
    default="diagonal",
    help="Whether Gaussian features are independent or correlated.",
)
_training_options = together(
    click.option(
        "--emissions",
        type=click.Choice(["categorical", "gaussian", "poisson"]),
        default="categorical",
        help="What the observations are.",
    ),
    covariance_option,
    click.option("--end-state", is_flag=True, help="Also learn where sequences end."),
    click.option("--order", type=click.IntRange(0, 1), default=1, help="0 ignores the previous state."),
    click.option(
        "--transition-smoothing",
        type=click.FloatRange(0),
        default=0,
        metavar="K",
        help="Add K to each count of a start, transition or end.",
    ),
    click.option(
        "--emission-smoothing",
        type=click.FloatRange(0),
        default=0,
        metavar="K",
        help="Add K to each count of an emission.",
    ),
    click.option(
        "--unknown",
        type=click.IntRange(0),
        metavar="N",
        help="Count symbols seen at most N times as <unk>, and read unseen ones so.",
    ),
    click.option("--lowercase", is_flag=True, help="Lower-case observations, now and in decoding."),
    click.option("--characters", is_flag=True, help="Read a character a symbol, now and in decoding."),
    corpus_options,
    label_column_option,
    column_options,
)


@click.command()
@files_argument
@output_option
@_training_options
def train(files: tuple[str, ...], output: str, **options: Any) -> None:
    """Train a model by counting labelled sequences.

    FILES hold word/TAG lines, columns, CoNLL-U or paired lines; with --label-column, they are tables.
    An output named .json can be read and edited.

    \b
    Example:
      likeliest hmm train corpus.txt --end-state -o model.json
    """
    from likeliest.hmm import HMM

    check_output(output, files)
    HMM.train(files, **options).save(output)


@click.command()
@model_argument
@click.argument("output", type=FILE, default="-")
def convert(model: str, output: str) -> None:
    """Print a model as JSON, or write it in the form that OUTPUT's name says.

    \b
    Example:
      likeliest hmm convert model.hmm model.json
    """
    from likeliest.hmm import HMM

    check_output(output, [model])
    HMM.load(model).save(output)


@click.command()
@model_argument
@files_argument
@click.option(
    "--posterior", is_flag=True, help="Give log P(states | observations) instead; in JSON, as well."
)
@corpus_options
@label_column_option
@column_options
@json_option
def score(model: str, files: tuple[str, ...], posterior: bool, as_json: bool, **reading: Any) -> None:
    """Give the natural log of P(observations and states) for labelled sequences.

    With --label-column, FILES are tables.

    \b
    Example:
      echo "time/NN flies/VB" | likeliest hmm score model.json
    """
    from likeliest.hmm import HMM

    hmm = HMM.load(model)
    name_states = namer(hmm.states)

    def answer(batch: list[Any]) -> Iterator[Any]:
        sequences, labels = zip(*batch, strict=True)
        joints = hmm.log_probability_many(sequences, list(map(name_states, labels))).tolist()
        if not posterior:
            yield from ({"log_probability": joint} for joint in joints)
            return
        totals = hmm.log_likelihood_many(sequences).tolist()
        for sequence, joint, total in zip(sequences, joints, totals, strict=True):
            if total == -float("inf"):
                yield hmm.decode_many([sequence], strict=False)[0]
            else:
                yield {"log_probability": joint, "log_posterior": min(joint - total, 0.0)}

    key = "log_posterior" if posterior else "log_probability"
    print_answers(
        labelled_batches(hmm, files, **reading), answer, lambda record: [f"{record[key]!r}\n"], as_json
    )


@click.command("cross-validate")
@files_argument
@click.option(
    "--folds", type=click.IntRange(2), default=10, help="Sequence n is held out in fold n modulo this."
)
@decoder_option
@_training_options
@json_option
def cross_validate(files: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Give each state's precision, recall and F1 on held-out folds, and the confusion matrix.

    \b
    Example:
      likeliest hmm cross-validate dice/ --folds 10 --decoder posterior
    """
    from likeliest.evaluate import cross_validation

    result = cross_validation.cross_validate(files, **options)
    if not as_json:
        _print_report(result)
        return
    confusion: dict[Any, dict[Any, int]] = {}
    for (true, predicted), count in result.confusion.counts.items():
        if predicted is not None:
            confusion.setdefault(true, {})[predicted] = count
    print_json(
        {
            "states": {state: scores._asdict() for state, scores in result.states.items()},
            "accuracy": result.accuracy,
            "fold_accuracies": [fold.accuracy for fold in result.folds],
            "confusion": confusion,
            "sequences": result.sequences,
            "failed": result.failed,
        }
    )


def _print_report(result: "CrossValidation") -> None:
    rows = [
        [state, *(f"{value:.4f}" for value in scores[:3]), scores.support]
        for state, scores in result.states.items()
    ]
    print_table(["state", "precision", "recall", "F1", "count"], rows)
    click.echo(
        f"\naccuracy {result.accuracy:.4f} over {result.sequences:,} sequences in {len(result.folds)} folds\n"
    )
    counts, labels = result.confusion.counts, result.confusion.labels
    if len(labels) <= _MOST_COLUMNS:
        print_table(
            ["true \\ predicted", *labels],
            [[true, *(counts[true, label] for label in labels)] for true in labels],
        )
        return
    mistakes = [(*pair, count) for pair, count in counts.most_common() if pair[1] not in (pair[0], None)]
    print_table(["true", "predicted", "count"], mistakes[:_MOST_COLUMNS], names=2)
    click.echo("These are the commonest mistakes; --json gives the whole matrix.")


COMMANDS = [train, convert, score, cross_validate]
