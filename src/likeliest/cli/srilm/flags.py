"""The flags that the two programs take. Any other is refused by name."""

import math
import re
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import click

from likeliest import limits
from likeliest.errors import quoted

Given: TypeAlias = dict[str, Any]
"""The value of each flag that was given, or True if it takes none."""


class Value(NamedTuple):
    name: str
    wanted: str
    read: Callable[[str], Any]
    allows: Callable[[Any], Any]


def _whole(least: int, most: int) -> Value:
    return Value("N", f"a whole number from {least} to {most}", int, lambda number: least <= number <= most)


FILE = Value("FILE", "a file", str, bool)
WORD = Value(
    "WORD", "one word", str, lambda word: re.fullmatch(r"\S+", word, re.ASCII) and word.isprintable()
)
ORDER, COUNT = _whole(1, limits.NGRAM_ORDER), _whole(0, limits.NGRAM_COUNT)
AMOUNT = Value("X", "a number from 0", float, lambda number: 0 <= number <= limits.NGRAM_COUNT)
SHARE = Value("X", "a number from 0 to 1", float, lambda number: 0 <= number <= 1)


class Flag(NamedTuple):
    name: str
    """`[n]` stands for an order from 1 to 9, or none; `[k]` for a number from 2 to 9."""
    value: Value | None
    help: str

    def matches(self, word: str) -> bool:
        return bool(re.fullmatch(self.name.replace("[n]", "[1-9]?").replace("[k]", "[2-9]"), word))


class Manual(NamedTuple):
    program: str
    purpose: str
    example: str
    flags: tuple[Flag, ...]

    def help(self) -> str:
        rows = [
            f"  {flag.name + ' ' + (flag.value.name if flag.value else ''):22}{flag.help}"
            for flag in self.flags
        ]
        notes = "[n] is an order from 1 to 9, or none. A FILE may be compressed, or - for a standard stream."
        usage = f"Usage: {self.program} FLAG...\n\n{self.purpose}\n"
        return "\n".join([usage, *rows, "", notes, "", "Example:", f"  {self.example}"])


_SHARED = (
    Flag("-help", None, "print this summary"),
    Flag("-version", None, "print the version"),
    Flag("-order", ORDER, "the length of the longest n-grams (3)"),
    Flag("-tolower", None, "fold ASCII letters to lower case"),
    Flag("-unk", None, "the vocabulary is open: <unk> is a word like any other"),
    Flag("-map-unk", WORD, "the name of the unknown word"),
    Flag("-nonevents", FILE, "words that are contexts only, and never predicted"),
    Flag("-write-vocab", FILE, "write the vocabulary"),
    Flag("-no-sos", None, "add no <s> to sentences"),
    Flag("-no-eos", None, "add no </s> to sentences"),
    Flag("-prune", AMOUNT, "drop n-grams that change perplexity by less than this fraction"),
    Flag("-minprune", _whole(0, limits.NGRAM_ORDER), "prune only from this order up (2)"),
    Flag("-encoding", WORD, "the encoding of texts and word lists (utf-8); not in SRILM"),
)

NGRAM_COUNT = Manual(
    "ngram-count",
    "Count n-grams, and estimate a back-off model. The default smoothing is Good-Turing.",
    "ngram-count -text text.txt -order 3 -kndiscount -interpolate -lm model.arpa",
    (
        *_SHARED,
        Flag("-debug", COUNT, "from 1, report the size of the model"),
        Flag("-text", FILE, "count this text"),
        Flag("-read", FILE, "add the counts in this file"),
        Flag("-vocab", FILE, "the words to keep; others become <unk>"),
        Flag("-limit-vocab", None, "drop the counts of -read that hold other words"),
        Flag("-write[n]", FILE, "write the counts, or those of one order"),
        Flag("-write-order", _whole(0, limits.NGRAM_ORDER), "the one order that -write gives; 0 for all"),
        Flag("-sort", None, "sort what is written, as is done anyway"),
        Flag("-lm", FILE, "estimate a model and write it as ARPA"),
        Flag("-gt[n]min", COUNT, "leave out rarer n-grams (1, 1, 2, 2, ...); without n, above order 9"),
        Flag(
            "-gt[n]max",
            _whole(0, limits.GOOD_TURING_COUNT),
            "Good-Turing's top count (1, 7, 7, ...); likewise",
        ),
        Flag("-addsmooth[n]", AMOUNT, "add this to each count"),
        Flag("-cdiscount[n]", AMOUNT, "take this from each count; 0 gives maximum likelihood"),
        Flag("-wbdiscount[n]", None, "Witten-Bell"),
        Flag("-ukndiscount[n]", None, "original Kneser-Ney"),
        Flag("-kndiscount[n]", None, "modified Kneser-Ney"),
        Flag("-interpolate[n]", None, "interpolate with the order below, in the last four methods"),
    ),
)

NGRAM = Manual(
    "ngram",
    "Score text with a back-off model; mix, prune and sample models.",
    "ngram -lm model.arpa -order 3 -ppl test.txt -debug 1",
    (
        *_SHARED,
        Flag("-debug", _whole(0, 2), "with -ppl: 1 reports each sentence, and 2 each word"),
        Flag("-lm", FILE, "the model, as ARPA or in likeliest's binary form"),
        Flag("-vocab", FILE, "more words, which have probability 0 unless -renorm gives them some"),
        Flag("-limit-vocab", None, "drop the n-grams that hold words outside -vocab"),
        Flag("-mix-lm", FILE, "a second model, which gets the weight that the others leave"),
        Flag("-lambda", SHARE, "the weight of -lm (0.5)"),
        Flag("-mix-lm[k]", FILE, "further models, for k from 2 to 9"),
        Flag("-mix-lambda[k]", SHARE, "their weights (0)"),
        Flag("-bayes", _whole(0, 0), "with 0, mix token by token and not into one model"),
        Flag("-renorm", None, "work the back-off weights out anew"),
        Flag("-prune-lowprobs", None, "drop n-grams that are less likely than backing off makes them"),
        Flag("-write-lm", FILE, "write the model as ARPA"),
        Flag("-gen", COUNT, "print this many random sentences"),
        Flag("-seed", Value("N", "a whole number", int, lambda _: True), "the seed for -gen"),
        Flag("-ppl", FILE, "report the perplexity of this text"),
    ),
)

_ALIASES = {
    "--help": "-help",
    "-h": "-help",
    "-?": "-help",
    "--version": "-version",
    "--encoding": "-encoding",
}


def parse(manual: Manual, words: list[str]) -> Given:
    given: Given = {}
    remaining = iter(words or ["-help"])
    for word in remaining:
        name = _ALIASES.get(word, word)
        if (flag := next((flag for flag in manual.flags if flag.matches(name)), None)) is None:
            fault = "is not supported" if word.startswith("-") else "follows no flag"
            raise click.UsageError(f"{quoted(word)} {fault}; `{manual.program} -help` lists the flags")
        if flag.value is FILE and name in given:
            raise click.UsageError(f"{name} is given twice, and takes one file")
        given[name] = True if flag.value is None else _value(name, flag.value, next(remaining, ""))
    if "-limit-vocab" in given and "-vocab" not in given:
        raise click.UsageError("-limit-vocab needs -vocab")
    return given


def _value(name: str, value: Value, text: str) -> Any:
    try:
        result = value.read(text)
    except ValueError:
        result = math.nan
    if not value.allows(result) or result is math.nan:
        raise click.UsageError(f"{name} takes {value.wanted}, not {quoted(text)}")
    return result
