"""`ngram`."""

import sys

import click
import numpy as np

from likeliest._arrays import frozen
from likeliest.cli.srilm.flags import Given
from likeliest.cli.srilm.report import report_perplexity
from likeliest.cli.srilm.words import Conventions
from likeliest.ngram import files
from likeliest.ngram.arpa import Dialect
from likeliest.ngram.building import union
from likeliest.ngram.estimation import events_of
from likeliest.ngram.lexicon import BREAK, UNKNOWN, Lexicon
from likeliest.ngram.mixing import Mixture, mixed_tables
from likeliest.ngram.model import NgramModel
from likeliest.ngram.prediction import possible_words
from likeliest.ngram.pruning import gain_over_backoff
from likeliest.ngram.sampling import Sampler
from likeliest.ngram.selection import selected
from likeliest.ngram.tables import lacks_unknown, suffix_links
from likeliest.ngram.weights import carried_over

_LONGEST_SENTENCE = 50_000
_NEED_ONE_MODEL = ("-write-lm", "-renorm", "-prune", "-prune-lowprobs", "-gen")


def run(given: Given) -> None:
    words, weights = Conventions(given, ["-ppl"], ["-write-lm"]), _weights(given)
    if "-bayes" in given and len(weights) > 1 and (flags := given.keys() & _NEED_ONE_MODEL):
        raise click.UsageError(f"{min(flags)} needs one model, which -bayes does not make; leave -bayes out")
    models = [_load(given[flag], given, words) for flag in weights]
    model = Mixture(models, weights.values()) if len(models) > 1 else models[0]
    if isinstance(model, NgramModel) or "-bayes" not in given:
        model = _transformed(model, given, words)
        if "-write-lm" in given:
            words.write_model(given["-write-lm"], model.lexicon, model.tables, model.reading.preamble())
        _generate(model, given, words)
    words.write_vocabulary(model.lexicon)
    if "-ppl" in given:
        report_perplexity(model, words)


def _weights(given: Given) -> dict[str, float]:
    """The weight of each flag's model."""
    if "-lm" not in given:
        raise click.UsageError("-lm must name a model")
    for flag in given:
        needed = flag.replace("lambda", "lm") if flag.startswith("-mix-lambda") else "-mix-lm"
        if flag.startswith(("-mix-", "-lambda")) and needed not in given:
            raise click.UsageError(f"{flag} needs {needed}")
    if "-mix-lm" not in given:
        return {"-lm": 1}
    further = {f"-mix-lm{k}": given.get(f"-mix-lambda{k}", 0) for k in range(2, 10) if f"-mix-lm{k}" in given}
    if (rest := 1 - (main := given.get("-lambda", 0.5)) - sum(further.values())) < -1e-6:
        raise click.UsageError(f"the weights sum to {1 - rest:g}, which leaves -mix-lm less than nothing")
    return {"-lm": main, "-mix-lm": max(rest, 0), **further}


def _load(path: str, given: Given, words: Conventions) -> NgramModel:
    """With the words folded, limited or added to, as the flags say."""
    lexicon, tables, reading = files.load(
        path, "utf-8", Dialect(words.order, given.get("-map-unk", UNKNOWN), srilm=True)
    )
    spellings = words.folded(lexicon.spellings.decode()).split("\n")[:-1]
    if spellings == lexicon.words and not words.listed:
        return NgramModel(lexicon, tables, reading)
    kept = words.listed if "-limit-vocab" in given else [*spellings, *words.listed]
    new = Lexicon.of(kept, spellings[lexicon.unknown])
    ids = new.ids(spellings, BREAK)
    if lacks_unknown(lexicon, tables) and spellings.count(new.unknown_word) > 1:
        ids[lexicon.unknown] = BREAK  # Folding has turned the model's <UNK> into the <unk> that it lacked.
    trie, (moved,) = union([tables.trie], [ids], len(new))
    return NgramModel(new, carried_over(tables, trie, suffix_links(trie), moved), reading)


def _transformed(model: NgramModel | Mixture, given: Given, words: Conventions) -> NgramModel:
    lexicon = model.lexicon
    if isinstance(model, Mixture):
        tables = words.renormalised(lexicon, mixed_tables(model))
    else:
        tables = words.renormalised(lexicon, model.tables.editable()) if "-renorm" in given else model.tables
    tables = words.pruned(lexicon, tables)
    # New weights can make more n-grams unlikelier than backing off.
    while "-prune-lowprobs" in given:
        if (keep := gain_over_backoff(tables, given.get("-minprune", 2)) >= 0).all():
            break
        tables = words.renormalised(lexicon, selected(tables, keep))
    return NgramModel(lexicon, tables, model.reading)


def _generate(model: NgramModel, given: Given, words: Conventions) -> None:
    if count := given.get("-gen"):
        lexicon, start = model.lexicon, 0 if "-no-sos" in given else model.begin_state
        possible = frozen(events_of(lexicon, words.non_events) & possible_words(lexicon, model.tables))
        sampler, names = Sampler.of(model.tables, possible, lexicon.end), np.array(lexicon.words, object)
        for sentence in sampler.sentences(names, count, given.get("-seed"), start, _LONGEST_SENTENCE):
            sys.stdout.write(" ".join(sentence) + "\n")
