"""The commands that print what is in each lattice."""

import warnings
from collections.abc import Iterator
from json.encoder import encode_basestring
from typing import TYPE_CHECKING, Any

import click

from likeliest.cli.lattice.source import Record, Source, search_options, source_options
from likeliest.cli.options import json_option
from likeliest.cli.output import to_json
from likeliest.errors import InputError, LikeliestWarning, quoted
from likeliest.lattice.results import Arc, BestPath, Hypothesis, content_of

if TYPE_CHECKING:
    from likeliest._arrays import Floats
    from likeliest.lattice import Lattice
    from likeliest.lattice.content import Content

_NO_WORD = "<eps>"


@click.command()
@source_options
@search_options
@click.option("--confidence", is_flag=True, help="Add each word's posterior.")
@click.option("--ctm", is_flag=True, help="Print a word a line, with times and confidence, as NIST's CTM.")
@json_option
def decode(
    objective: str, time_limit: float, confidence: bool, ctm: bool, as_json: bool, **source: Any
) -> None:
    """Print each lattice's id and its best words.

    \b
    Example:
      likeliest lattice decode test/ --lm english.arpa --acoustic-scale 0.07 --objective mbr
    """
    from likeliest._parallel import is_cancelled

    def work(lattice: "Lattice") -> list[Record]:
        if confidence or ctm:  # These need every arc, and the best path is quickest found among them.
            _ = content_of(lattice).finished
        found = lattice.decode(objective, time_limit)
        if objective == "sentence" and not found.proved and not as_json and not is_cancelled():
            warnings.warn(
                f"the search of {quoted(lattice.id)} stopped before it proved its answer", LikeliestWarning, 1
            )
        if ctm:
            return _timed_words(lattice, found)
        record = {key: value for key, value in vars(found).items() if key != "arcs"}
        if confidence:
            record["confidences"] = [word.posterior for word in lattice.confidences(found.words)]
        return [record]

    Source(**source).print(work, _ctm_line if ctm else _transcript_line, as_json)


def _transcript_line(name: str, record: Record) -> str:
    words = record["words"]
    if "confidences" in record:
        words = [
            f"{word} {posterior:.3f}" for word, posterior in zip(words, record["confidences"], strict=True)
        ]
    return " ".join([name, *words])


def _timed_words(lattice: "Lattice", found: Hypothesis) -> list[Record]:
    if content_of(lattice).times is None:
        raise InputError("the lattice has no times, which CTM needs", "use --confidence instead")
    words = lattice.confidences(found.words)
    if isinstance(found, BestPath) and found.times:
        words = [
            word._replace(start=start, end=end) for word, (start, end) in zip(words, found.times, strict=True)
        ]
    records, now = [], 0.0
    for word in words:
        # Mean times can be out of order, and tools that read CTM sort the words by them.
        now = max(now, word.start or 0.0)
        records.append(word._replace(start=now, end=max(now, word.end or 0.0))._asdict())
    return records


def _ctm_line(name: str, word: Record) -> str:
    start, length = word["start"], word["end"] - word["start"]
    return f"{name} 1 {start:.2f} {length:.2f} {word['word']} {word['posterior']:.3f}"


@click.command()
@source_options
@click.option("-n", "--count", type=click.IntRange(1), default=10, help="How many sentences to list.")
@json_option
def nbest(count: int, as_json: bool, **source: Any) -> None:
    """List the best distinct sentences: id, rank, log weight and words.

    \b
    Example:
      likeliest lattice nbest -n 100 utterance.slf --acoustic-scale 0.1
    """

    def work(lattice: "Lattice") -> list[Record]:
        ranked = enumerate(lattice.nbest(count), 1)
        return [
            {"rank": rank, "words": found.words, "log_probability": found.log_probability}
            for rank, found in ranked
        ]

    def as_text(name: str, found: Record) -> str:
        return " ".join([name, str(found["rank"]), f"{found['log_probability']:.4f}", *found["words"]])

    Source(**source).print(work, as_text, as_json)


@click.command()
@source_options
@json_option
def posteriors(as_json: bool, **source: Any) -> None:
    """List every arc: id, source, target, word and posterior.

    \b
    Example:
      likeliest lattice posteriors utterance.slf --acoustic-scale 0.1 --json
    """
    Source(**source).write(
        lambda lattice: (content_of(lattice), lattice.posteriors()),
        lambda name, found: map(bytes.decode, (_arc_records if as_json else _arc_lines)(name, *found)),
        as_json,
    )


def _arc_lines(name: str, content: "Content", posteriors: "Floats") -> Iterator[bytes]:
    from likeliest.lattice.formats.rows import Spelled, rows

    graph = content.any_graph
    ends, words = (graph.source, graph.target), Spelled(graph.label, [*content.words, _NO_WORD])
    return rows([f"{name} ", " ", " ", " ", "\n"], *ends, words, posteriors, digits=6)


def _arc_records(name: str, content: "Content", posteriors: "Floats") -> Iterator[bytes]:
    from likeliest.lattice.formats.rows import Spelled, rows

    graph, times = content.any_graph, content.times
    ends, words = (
        (graph.source, graph.target),
        Spelled(graph.label, [*map(encode_basestring, content.words), "null"]),
    )
    spans = [Spelled(0 * nodes, ["null"]) if times is None else times[nodes] for nodes in ends]
    first, *keys = (f', "{key}": ' for key in (*Arc._fields, "posterior"))
    texts = [to_json({"id": name})[:-1] + first, *keys, "}\n"]
    return rows(texts, *ends, words, graph.acoustic, graph.language, *spans, posteriors)


@click.command()
@source_options
@json_option
def network(as_json: bool, **source: Any) -> None:
    """Print confusion networks: a line for each slot, with its words and their posteriors.

    \b
    Example:
      likeliest lattice network utterance.slf --lm english.arpa --acoustic-scale 0.07
    """

    def work(lattice: "Lattice") -> list[Record]:
        slots = enumerate(lattice.confusion_network())
        return [{"slot": slot, "candidates": [word._asdict() for word in words]} for slot, words in slots]

    def as_text(name: str, slot: Record) -> str:
        words = [f"{word['word'] or _NO_WORD} {word['posterior']:.3g}" for word in slot["candidates"]]
        return " ".join([name, str(slot["slot"]), *words])

    Source(**source).print(work, as_text, as_json)


@click.command()
@source_options
@json_option
def info(as_json: bool, **source: Any) -> None:
    """Print each lattice's size, scales and total mass.

    \b
    Example:
      likeliest lattice info lattices.ark --symbols words.txt
    """

    def work(lattice: "Lattice") -> list[Record]:
        graph = content_of(lattice).any_graph
        sizes = {"node_count": graph.node_count, "arc_count": len(graph.label)}
        return [{**sizes, **lattice.scales._asdict(), "log_likelihood": lattice.log_likelihood()}]

    def as_text(name: str, record: Record) -> str:
        return " ".join([name, *(f"{key}={value:.9g}" for key, value in record.items())])

    Source(**source).print(work, as_text, as_json)
