"""Trains in memory if the text turns out to fit the budget, and else in partitions on disk."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from likeliest import _parallel, _progress
from likeliest.errors import InputError
from likeliest.ngram.counting import Corpus, count_corpus, read_some
from likeliest.ngram.estimation import Predicted, estimate
from likeliest.ngram.large.columns import Column, chained, discard, scratch_folder, written
from likeliest.ngram.large.finishing import finished
from likeliest.ngram.large.merging import count_shards, counting_bytes, merged
from likeliest.ngram.large.partitions import partitioned
from likeliest.ngram.large.results import InMemory, OnDisk
from likeliest.ngram.large.smoothing import smoothed
from likeliest.ngram.large.spilling import Spill, shards_of, small_blocks
from likeliest.ngram.large.workshop import Budget, Resources, workshop_for
from likeliest.ngram.lexicon import Lexicon
from likeliest.ngram.methods import Recipe
from likeliest.ngram.reading import Reading
from likeliest.ngram.text import Marks, Text, padded_blocks, size_of
from likeliest.ngram.training import Limit, lexicon_for, no_text, peeked, require_sentences

_SPILLING_BYTES = 8
_MOST_SPILLED_AT_ONCE = 2**28


class Job(NamedTuple):
    text: Text
    recipe: Recipe
    reading: Reading
    encoding: str
    vocabulary: Limit


def in_memory_bytes(order: int) -> int:
    """The most that training in memory takes for each token: if all n-grams differ, and some are pruned."""
    return 20 + 44 * (order - 1)


@contextmanager
def trained(job: Job, resources: Resources) -> Iterator[InMemory | OnDisk]:
    """The result lasts as long as the block, after which no temporary file is left."""
    if resources.temp_dir is not None and not Path(resources.temp_dir).is_dir():
        raise InputError("this is not a folder", "name one for temporary files", resources.temp_dir)
    budget, (text, reading) = Budget(resources.memory), peeked(job.text, job.reading)
    job = job._replace(text=text, reading=reading)
    blocks = small_blocks(padded_blocks(text, reading, job.encoding, budget.longest_line(reading)), budget)
    with _parallel.at_most(budget.threads()), ExitStack() as stack:
        with _progress.task("Reading", size_of(text)) as advance:
            room = min(budget.room(), _MOST_SPILLED_AT_ONCE) if resources.client else budget.room()
            corpus, fits = read_some(blocks, advance, room, in_memory_bytes(len(job.recipe.rules)))
            if spills := not fits or resources.client is not None:
                spill = Spill(stack.enter_context(scratch_folder(resources.temp_dir)), budget)
                spill.add(corpus)
                corpus.words.clear()
                _spill_rest(spill, blocks, advance)
        yield _on_disk(job, spill, resources.client) if spills else _in_memory(job, corpus)


def _in_memory(job: Job, corpus: Corpus) -> InMemory:
    rules = job.recipe.rules
    lexicon = lexicon_for(corpus.words, corpus.frequencies, job.reading, job.vocabulary, rules[0].least_count)
    ids = lexicon.ids(corpus.words)
    counted = count_corpus(corpus, lexicon, ids, Marks.of(lexicon, keep_blank=False), len(rules))
    corpus.words.clear()
    require_sentences(counted, job.text)
    return InMemory(lexicon, estimate(counted, job.recipe), job.reading)


def _spill_rest(spill: Spill, blocks: Iterator[bytes], advance: Callable[[float], None]) -> None:
    for block in blocks:
        room = min(spill.budget.room() // 2, _MOST_SPILLED_AT_ONCE)
        spill.add(read_some(chain([block], blocks), advance, room, _SPILLING_BYTES)[0])


def _numbered(job: Job, spill: Spill) -> tuple[Lexicon, Column]:
    """The model's words, and the id of each word that was read."""
    if not spill.numbers:
        raise no_text(job.text)
    words, rarest = list(spill.numbers), job.recipe.rules[0].least_count
    spill.numbers.clear()
    lexicon = lexicon_for(words, lambda: spill.frequencies, job.reading, job.vocabulary, rarest)
    return lexicon, written(spill.folder, lexicon.ids(words))


def _on_disk(job: Job, spill: Spill, client: Any) -> OnDisk:
    lexicon, ids = _numbered(job, spill)
    tokens, order = chained(spill.parts), len(job.recipe.rules)
    workshop = workshop_for(spill.folder, spill.budget, len(lexicon), client)
    shards = shards_of(tokens, size := workshop.share(len(tokens), counting_bytes(order)))
    if client is None and (longest := max(shard.stop - shard.start for shard in shards)) > 2 * size:
        spill.budget.require(longest * counting_bytes(order), "counting the longest line")
    counted = count_shards(workshop, tokens, shards, ids, Marks.of(lexicon, keep_blank=False), order)
    discard([tokens, ids])
    # The marks can double the tokens, since a line has at least a word and a break.
    orders = partitioned(workshop, merged(workshop, counted, len(lexicon), 2 * len(tokens)), lexicon.begin)
    parts = smoothed(workshop, orders, job.recipe, Predicted.of(lexicon, ()))
    return OnDisk(spill.folder, lexicon, *finished(workshop, orders, parts), job.reading)
