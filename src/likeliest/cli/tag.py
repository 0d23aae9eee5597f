"""`likeliest tag`: train a tagger, tag text with it, and score it."""

import sys
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from likeliest import _cluster, _progress
from likeliest.cli.options import (
    FILE,
    check_output,
    corpus_options,
    encoding_option,
    file_argument,
    files_argument,
    json_option,
    model_argument,
    output_option,
    scheduler_option,
)
from likeliest.cli.output import print_json, print_table, to_json

if TYPE_CHECKING:
    from likeliest.evaluate.labels import Scores
    from likeliest.evaluate.tagging import TaggingScores
    from likeliest.tagging import Tagger
    from likeliest.tagging.layouts import Batch


@click.group()
def tag() -> None:
    """Tag words with parts of speech, or with labels that mark spans.

    \b
    Example:
      likeliest tag train train.conllu -o english.tagger
      likeliest tag evaluate english.tagger test.conllu
    """


@tag.command()
@files_argument
@output_option
@corpus_options
def train(files: tuple[str, ...], output: str, **reading: Any) -> None:
    """Learn a tagger from word/TAG lines, columns or CoNLL-U.

    \b
    Example:
      likeliest tag train train.conllu --column xpos -o english.tagger
    """
    check_output(output, files)
    from likeliest.tagging import Tagger

    with _progress.task("Training"):
        tagger = Tagger.train(files, **reading)
    tagger.save(output)


@tag.command()
@model_argument
@file_argument
@click.option(
    "--format",
    type=click.Choice(["lines", "slash", "columns", "conllu"]),
    help="The layout of the text, if it is not recognised.",
)
@click.option("--column", help="The CoNLL-U column to fill.  [default: the one that was learnt]")
@click.option("--confidence", is_flag=True, help="Give each tag's probability.")
@click.option("--nbest", type=click.IntRange(1), metavar="N", help="Give the N likeliest taggings.")
@encoding_option
@json_option
@scheduler_option
def run(
    model: str,
    file: str,
    format: str | None,
    column: str | None,
    confidence: bool,
    nbest: int | None,
    encoding: str,
    as_json: bool,
    scheduler: str | None,
) -> None:
    """Tag tokenised text as it arrives, and write it in the same layout.

    FILE has a sentence a line, or a word a line with blank lines between sentences, or is CoNLL-U.

    \b
    Example:
      echo "time flies like an arrow" | likeliest tag run english.tagger
    """
    if confidence and nbest and not as_json:
        raise click.UsageError("--confidence and --nbest together need --json")
    from likeliest._files import files_in
    from likeliest.tagging import Tagger
    from likeliest.tagging.layouts import read_batches

    tagger = Tagger.load(model)
    if format is None and file == "-" and sys.stdin.isatty():
        format = "lines"  # Someone who types one word expects its tag at once.
    report = partial(_as_json if as_json else _as_text, confidence=confidence, nbest=nbest)
    batches = (
        batch for path in files_in(file) for batch in read_batches(path, tagger, format, column, encoding)
    )
    with _cluster.connected(scheduler) as client:
        here = (report(tagger, batch) for batch in batches)
        for text in here if client is None else _cluster.spread(client, tagger, report, batches):
            sys.stdout.write(text)
            sys.stdout.flush()


def _as_text(tagger: "Tagger", batch: "Batch", confidence: bool, nbest: int | None) -> str:
    from likeliest.tagging.layouts import write_columns, write_slashed

    if nbest:
        lines = []
        for words in batch.sentences:
            for tags, score in tagger.nbest(words, nbest):
                lines.append(f"{score:.4f}\t{write_slashed([words], [list(map(str, tags))])}")
            lines.append("\n")
        return "".join(lines)
    if confidence:
        rows = tagger.tag_with_confidence_many(batch.sentences)
        return write_columns(
            batch.sentences, [[f"{tag}\t{chance:.4f}" for tag, chance in row] for row in rows]
        )
    tagged = tagger.tag_many(batch.sentences)
    named = all(isinstance(tag, str) for tag in tagger.tags)
    return batch.write(tagged if named else [list(map(str, tags)) for tags in tagged])


def _as_json(tagger: "Tagger", batch: "Batch", confidence: bool, nbest: int | None) -> str:
    pairs = zip(batch.sentences, tagger.tag_many(batch.sentences), strict=True)
    records: list[dict[str, Any]] = [{"words": words, "tags": tags} for words, tags in pairs]
    if confidence:
        for record, row in zip(records, tagger.alternatives_many(batch.sentences), strict=True):
            record["confidences"] = [choices[tag] for choices, tag in zip(row, record["tags"], strict=True)]
            record["alternatives"] = row
    if nbest:
        for record in records:
            record["nbest"] = [tagging._asdict() for tagging in tagger.nbest(record["words"], nbest)]
    return "".join([to_json(record) + "\n" for record in records])


@tag.command()
@model_argument
@click.argument("gold", type=FILE, nargs=-1)
@corpus_options
@click.option("--per-tag", is_flag=True, help="Also give each tag's precision, recall and F1.")
@json_option
def evaluate(model: str, gold: tuple[str, ...], per_tag: bool, as_json: bool, **reading: Any) -> None:
    """Score a tagger on tagged text: accuracy, and span F1 for labels such as BIO.

    \b
    Example:
      likeliest tag evaluate english.tagger test.conllu
    """
    from likeliest.evaluate.tagging import evaluate_tagger
    from likeliest.tagging import Tagger

    scores = evaluate_tagger(Tagger.load(model), gold or ["-"], **reading)
    tags = scores.confusion.scores if per_tag else {}
    if as_json:
        print_json(_record(scores) | ({"tags": _as_dicts(tags)} if per_tag else {}))
        return
    rows = [
        ("all", scores.words, scores.accuracy),
        ("known", scores.words - scores.unknown_words, scores.known_accuracy),
        ("unknown", scores.unknown_words, scores.unknown_accuracy),
    ]
    print_table(
        ["words", "count", "accuracy"], [(name, f"{n:,}", _percent(share)) for name, n, share in rows]
    )
    if scores.spans:
        _print_scores("spans", [("all", scores.spans.overall), *scores.spans.by_kind.items()])
    if per_tag:
        _print_scores("tag", list(tags.items()))


def _record(scores: "TaggingScores") -> dict[str, Any]:
    record = {name: value for name, value in scores._asdict().items() if name not in ("confusion", "spans")}
    for name in ("precision", "recall", "f1"):
        record[f"span_{name}"] = getattr(scores.spans.overall, name) if scores.spans else None
    return record | ({"spans": _as_dicts(scores.spans.by_kind)} if scores.spans else {})


def _as_dicts(scores: dict[Any, "Scores"]) -> dict[Any, dict[str, float]]:
    return {name: row._asdict() for name, row in scores.items()}


def _print_scores(heading: str, scores: list[tuple[Any, "Scores"]]) -> None:
    rows = [(name, f"{row.support:,}", *map(_percent, row[:3])) for name, row in scores]
    click.echo()
    print_table([heading, "count", "precision", "recall", "F1"], rows)


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.2%}"
