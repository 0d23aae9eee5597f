"""`likeliest tag`: train a tagger, tag text with it, and score it."""

import sys
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from likeliest import _progress
from likeliest.cli.options import (
    check_output,
    corpus_options,
    encoding_option,
    files_argument,
    json_option,
    model_argument,
    output_option,
    scheduler_option,
    together,
)
from likeliest.cli.output import print_json, print_table, to_json
from likeliest.limits import TAGGINGS

if TYPE_CHECKING:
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
    """Learn a tagger from word/TAG lines, columns, CoNLL-U or a treebank.

    \b
    Example:
      likeliest tag train train.conllu --column xpos -o english.tagger
    """
    check_output(output, files)
    from likeliest.tagging import Tagger

    with _progress.task("Training"):
        tagger = Tagger.train(files, **reading)
    tagger.save(output)


_text_options = together(
    model_argument,
    files_argument,
    click.option(
        "--format",
        type=click.Choice(["lines", "slash", "columns", "conllu"]),
        help="The layout of the text, if it is not recognised.",
    ),
    encoding_option,
    json_option,
    scheduler_option,
)


@tag.command()
@_text_options
@click.option("--column", help="The CoNLL-U column to fill.  [default: the one that was learnt]")
@click.option("--confidence", is_flag=True, help="Give each tag's probability.")
def run(confidence: bool, as_json: bool, **source: Any) -> None:
    """Tag tokenised text as it arrives, and write it in the same layout.

    A file has a sentence a line, or a word a line with blank lines between sentences, or is CoNLL-U.

    \b
    Example:
      echo "time flies like an arrow" | likeliest tag run english.tagger
    """
    _print_each(partial(_as_json if as_json else _as_text, confidence=confidence), **source)


@tag.command()
@_text_options
@click.option("-n", "--count", type=click.IntRange(1, TAGGINGS), default=10, help="How many for a sentence.")
def nbest(count: int, as_json: bool, **source: Any) -> None:
    """List each sentence's likeliest taggings: line, rank, log posterior and tags.

    \b
    Example:
      echo "time flies like an arrow" | likeliest tag nbest english.tagger -n 3
    """
    _print_each(partial(_ranked, count=count, as_json=as_json), **source)


def _print_each(
    report: Callable[["Tagger", "Batch"], str],
    model: str,
    files: tuple[str, ...],
    format: str | None,
    encoding: str,
    scheduler: str | None,
    column: str | None = None,
) -> None:
    from likeliest import _cluster
    from likeliest._files import files_in
    from likeliest.tagging import Tagger
    from likeliest.tagging.layouts import read_batches

    tagger = Tagger.load(model)
    if format is None and files == ("-",) and sys.stdin.isatty():
        format = "lines"  # Someone who types one word expects its tag at once.
    batches = (
        batch for path in files_in(files) for batch in read_batches(path, tagger, format, column, encoding)
    )
    with _cluster.connected(scheduler) as client:
        here = (report(tagger, batch) for batch in batches)
        for text in here if client is None else _cluster.spread(client, tagger, report, batches):
            sys.stdout.write(text)
            sys.stdout.flush()


def _as_text(tagger: "Tagger", batch: "Batch", confidence: bool) -> str:
    if confidence:
        rows = tagger.tag_with_confidence_many(batch.sentences)
        tags = [[str(tag) for tag, _ in row] for row in rows]
        return batch.write(tags, [[f"{chance:.4f}" for _, chance in row] for row in rows])
    tagged = tagger.tag_many(batch.sentences)
    named = all(isinstance(tag, str) for tag in tagger.tags)
    return batch.write(tagged if named else [list(map(str, tags)) for tags in tagged])


def _as_json(tagger: "Tagger", batch: "Batch", confidence: bool) -> str:
    pairs = zip(batch.sentences, tagger.tag_many(batch.sentences), strict=True)
    records: list[dict[str, Any]] = [{"words": words, "tags": tags} for words, tags in pairs]
    if confidence:
        for record, row in zip(records, tagger.alternatives_many(batch.sentences), strict=True):
            record["confidences"] = [choices[tag] for choices, tag in zip(row, record["tags"], strict=True)]
            record["alternatives"] = row
    return "".join([to_json(record) + "\n" for record in records])


def _ranked(tagger: "Tagger", batch: "Batch", count: int, as_json: bool) -> str:
    results = []
    for line, words in zip(batch.lines, batch.sentences, strict=True):
        for rank, found in enumerate(tagger.nbest(words, count) if words else [], 1):
            if as_json:
                results.append(to_json({"line": line, "rank": rank, "words": words, **found._asdict()}))
            else:
                tagged = " ".join([f"{word}/{tag}" for word, tag in zip(words, found.tags, strict=True)])
                results.append(f"{line}\t{rank}\t{found.log_posterior:.4f}\t{tagged}")
    return "\n".join([*results, ""])


@tag.command()
@model_argument
@files_argument
@corpus_options
@click.option("--per-tag", is_flag=True, help="Also give each tag's precision, recall and F1.")
@json_option
def evaluate(model: str, files: tuple[str, ...], per_tag: bool, as_json: bool, **reading: Any) -> None:
    """Score a tagger on tagged text: accuracy, and span F1 for labels such as BIO.

    \b
    Example:
      likeliest tag evaluate english.tagger test.conllu
    """
    from likeliest.evaluate.tagging import evaluate_tagger
    from likeliest.tagging import Tagger

    scores = evaluate_tagger(Tagger.load(model), files, **reading)
    if as_json:
        print_json(_record(scores, per_tag))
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
        count = sum(row.support for row in scores.spans.values())
        overall = scores.span_precision, scores.span_recall, scores.span_f1, count
        _print_scores("spans", [("all", overall), *scores.spans.items()])
    if per_tag:
        _print_scores("tag", list(scores.tags.items()))


def _record(scores: "TaggingScores", per_tag: bool) -> dict[str, Any]:
    record = {name: value for name, value in scores._asdict().items() if name not in ("confusion", "tags")}
    for name in ("spans", "tags") if per_tag else ("spans",):
        record[name] = {label: row._asdict() for label, row in getattr(scores, name).items()}
    return record


def _print_scores(heading: str, scores: list[tuple[Any, tuple[Any, ...]]]) -> None:
    rows = [(name, f"{count:,}", *map(_percent, shares)) for name, (*shares, count) in scores]
    click.echo()
    print_table([heading, "count", "precision", "recall", "F1"], rows)


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.2%}"
