"""`ngram-count`."""

import click
import numpy as np

from likeliest._arrays import frozen
from likeliest.cli.options import check_output
from likeliest.cli.srilm.flags import Given
from likeliest.cli.srilm.words import Conventions
from likeliest.ngram import methods
from likeliest.ngram.count_files import read_counts
from likeliest.ngram.counting import Counted, added, count_corpus, read_corpus
from likeliest.ngram.estimation import DiscountError, estimate, modified_counts
from likeliest.ngram.lexicon import BREAK
from likeliest.ngram.listing import write_counts
from likeliest.ngram.methods import Recipe, Rule
from likeliest.ngram.reading import encoded
from likeliest.ngram.tables import suffix_links
from likeliest.ngram.text import size_of
from likeliest.ngram.training import require_sentences

_METHODS = {
    "-addsmooth": methods.ADD_BACKOFF,
    "-cdiscount": methods.ABSOLUTE,
    "-wbdiscount": methods.WITTEN_BELL,
    "-ukndiscount": methods.KNESER_NEY,
    "-kndiscount": methods.MODIFIED_KNESER_NEY,
}
_BY_ORDER = {f"-write{order}": order for order in range(1, 10)}


def run(given: Given) -> None:
    outputs = ["-lm", "-write", *_BY_ORDER]
    words = Conventions(given, ["-text"], outputs)
    if not given.keys() & {"-text", "-read", "-vocab"}:
        raise click.UsageError("there is nothing to count; give -text or -read")
    if "-lm" in given and "-read" in given:
        check_output(given["-lm"], [given["-read"]])
    recipe = Recipe(tuple(_rule(given, order) for order in range(1, words.order + 1)), True, words.non_events)
    counted = _counts(given, words)
    for flag in given.keys() & _BY_ORDER:
        write_counts(given[flag], counted, only_order=_BY_ORDER[flag])
    if "-lm" in given:
        _write_model(given, words, counted, recipe)
    if "-write" in given or not given.keys() & {*outputs, "-write-vocab"}:
        counted = _as_estimated(counted, recipe) if "-lm" in given else counted
        write_counts(given.get("-write", "-"), counted, only_order=given.get("-write-order", 0))
    words.write_vocabulary(counted.lexicon)


def _rule(given: Given, order: int) -> Rule:
    """An order's own method goes before the one for all orders."""
    own = str(order) if order <= 9 else ""
    chosen = [flag + own for flag in _METHODS if flag + own in given] or [
        flag for flag in _METHODS if flag in given
    ]
    if len(chosen) > 1:
        raise click.UsageError(f"{' and '.join(chosen)} are different methods; give one")
    least = given.get(f"-gt{own}min", 1 if order <= 2 else 2)
    if not chosen:
        return Rule(methods.GOOD_TURING, False, least, given.get(f"-gt{own}max", 1 if order == 1 else 7))
    method = _METHODS[chosen[0].rstrip("123456789")]
    interpolate = method in methods.EITHER_FORM and bool(
        given.keys() & {"-interpolate", f"-interpolate{own}"}
    )
    return Rule(method, interpolate, least, float(given[chosen[0]]))


def _counts(given: Given, words: Conventions) -> Counted:
    parts = [_count_text(given, words)] if "-text" in given or "-read" not in given else []
    if "-read" not in given:
        return parts[0]
    parts.append(read_counts(given["-read"], words.order, unknown_word=words.unknown)[0])
    spellings = [words.folded(part.lexicon.spellings.decode()).split("\n")[:-1] for part in parts]
    lexicon = words.lexicon(
        words.listed if "-vocab" in given else (word for part in spellings for word in part)
    )
    ids = [lexicon.ids(part) for part in spellings]
    if "-limit-vocab" in given:
        ids[-1] = lexicon.ids(spellings[-1], BREAK)
    return added(parts, lexicon, ids)


def _count_text(given: Given, words: Conventions) -> Counted:
    blocks = (encoded(words.folded(text)) for text in (words.texts("-text") if "-text" in given else ()))
    corpus = read_corpus(blocks, size_of(given.get("-text", "-")))
    lexicon = words.lexicon(words.listed if "-vocab" in given else corpus.words)
    return count_corpus(corpus, lexicon, lexicon.ids(corpus.words), words.marks(lexicon), words.order)


def _write_model(given: Given, words: Conventions, counted: Counted, recipe: Recipe) -> None:
    require_sentences(counted, given.get("-text"))
    try:
        tables = words.pruned(counted.lexicon, estimate(counted, recipe))
    except DiscountError as error:
        modified = recipe.rules[error.order - 1].method == methods.MODIFIED_KNESER_NEY
        name = "modified KneserNey" if modified else "KneserNey"
        zero = not error.frequencies[1 : 5 if modified else 3].all()
        cause = f"required {name} count-of-counts is zero" if zero else f"{name} discounts is negative"
        click.echo(f"one of {cause}\nerror in discount estimator for order {error.order}", err=True)
        raise click.exceptions.Exit(1) from None
    words.write_model(given["-lm"], counted.lexicon, tables)
    if given.get("-debug"):
        for order, size in enumerate(tables.trie.sizes()[1:], 2):
            click.echo(f"writing {size} {order}-grams", err=True)


def _as_estimated(counted: Counted, recipe: Recipe) -> Counted:
    """After Kneser-Ney, SRILM writes the modified counts."""
    suffixes = suffix_links(counted.trie)
    orders = [modified_counts(counted, suffixes, recipe, order) for order in range(1, counted.trie.order + 1)]
    return counted._replace(counts=frozen(np.concatenate([counted.counts[:1], *orders])))
