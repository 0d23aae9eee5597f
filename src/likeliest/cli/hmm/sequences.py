"""Reads the sequences that `likeliest hmm` works on, and writes them back with their states."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import click

from likeliest.cli.options import encoding_option, files_argument, json_option, together
from likeliest.cli.output import Failures, to_json
from likeliest.errors import InputError

if TYPE_CHECKING:
    from likeliest.hmm import HMM

input_options = together(
    files_argument,
    click.option("--characters", is_flag=True, help="Read a character a symbol, even if the model does not."),
    encoding_option,
    json_option,
)

_INTEGER = re.compile(r"-?[0-9]{1,18}")

Numbered = tuple[int | None, Any]


def namer(names: Iterable[Any]) -> Callable[[Sequence[str]], Any]:
    """Text holds no integers, so the tokens for a model that has some are converted."""
    by_text = {str(name): name for name in names}
    if all(isinstance(name, str) for name in by_text.values()):
        return list
    return lambda tokens: [
        by_text.get(token, int(token) if _INTEGER.fullmatch(token) else token) for token in tokens
    ]


def splitter(model: "HMM", characters: bool) -> Callable[[str], Any]:
    """Turns a line into a model's observations."""
    from likeliest.corpus import split_tokens
    from likeliest.corpus.lines import DATA_MARK, split_characters

    symbols, name = model.parameters.symbols, namer(model.symbols)

    def split(line: str) -> Any:
        if not (characters or model.parameters.characters):
            return name(split_tokens(line))
        text = line if " " in symbols else split_characters(line)
        text = text if DATA_MARK in symbols else text.removeprefix(DATA_MARK)
        return text if model.parameters.characters else name(text)

    return split


def observation_batches(
    model: "HMM", files: Sequence[str], characters: bool, encoding: str
) -> Iterator[tuple[str, list[Numbered]]]:
    """Each file's sequences, one for each line that is not blank, a block of lines at a time."""
    from likeliest._files import files_in
    from likeliest.corpus import read_blocks
    from likeliest.corpus.text import WHITE_SPACE

    split = splitter(model, characters)
    for path in files_in(files):
        for block in read_blocks(path, encoding, size=2**17):
            lines = enumerate(block.lines(), block.first_line)
            yield path, [(number, split(line)) for number, line in lines if line.strip(WHITE_SPACE)]


def print_answers(
    batches: Iterable[tuple[str, list[Numbered]]],
    answer: Callable[[list[Any]], Iterable[Any]],
    as_text: Callable[[dict[str, Any]], str],
    as_json: bool,
) -> None:
    """`answer` gives a record or an error for each input of a batch. Every input keeps its place."""

    def answers(inputs: list[Any]) -> list[Any]:
        try:
            return list(answer(inputs))
        except InputError as error:
            return [error] if len(inputs) == 1 else [answers([one])[0] for one in inputs]

    spell = to_json if as_json else as_text
    with Failures(as_json) as failures:
        for path, batch in batches:
            for (line, _), result in zip(batch, answers([item for _, item in batch]), strict=True):
                if isinstance(result, Exception):
                    failures.add(result, path, line)
                else:
                    sys.stdout.write(spell(result) + "\n")
            sys.stdout.flush()


def labelled_text(observations: Sequence[Any], states: Sequence[Any], paired: bool) -> str:
    """In a form that training reads back: `word/TAG` tokens, or a line of symbols above a line of states."""
    if not paired:
        return " ".join(map("{}/{}".format, observations, states))
    gap = "" if all(len(str(name)) == 1 for name in {*observations, *states}) else " "
    return "\n".join(gap.join(map(str, line)) for line in (observations, states))
