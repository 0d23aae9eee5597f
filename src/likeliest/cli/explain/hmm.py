"""`likeliest hmm explain`, `explain-class` and `draw`."""

from typing import Any

import click

from likeliest.cli.explain import output_options, sentence_of, take
from likeliest.cli.hmm.decoding import classifier_of, classifier_options
from likeliest.cli.hmm.sequences import namer, observation_batches, splitter, table_options
from likeliest.cli.options import FILE, model_argument
from likeliest.errors import InputError, quoted

_words_argument = click.argument("words", nargs=-1, required=True)
_characters_option = click.option(
    "--characters", is_flag=True, help="Read a character a symbol, even if the model does not."
)


@click.command()
@model_argument
@_words_argument
@click.option(
    "--states", metavar='"STATES"', help="Factor the joint probability of these, not of the best path."
)
@_characters_option
@output_options
def explain(model: str, words: tuple[str, ...], states: str | None, characters: bool, **options: Any) -> None:
    """Show every step of the work on one sequence, in exact fractions.

    The parts are answer, viterbi, joint, forward, backward, posteriors, paths, diagram and parameters.

    \b
    Examples:
      likeliest hmm explain model.json "time flies" -o page.html
      likeliest hmm explain model.json "time flies" --show forward --blank -o handout.tex
    """
    from likeliest.corpus import split_tokens
    from likeliest.hmm import HMM

    output, hmm = take(options, [model]), HMM.load(model)
    observations, path = splitter(hmm, characters)(sentence_of(words)), None
    if states is not None:
        names = split_tokens(states)
        spelt = len(names) == 1 < len(observations) and (characters or hmm.parameters.characters)
        path = namer(hmm.states)(names[0] if spelt else names)
    output.write(hmm.explain(observations, path))


@click.command("explain-class")
@_words_argument
@classifier_options
@_characters_option
@output_options
def explain_class(
    words: tuple[str, ...], models: tuple[str, ...], priors: tuple[str, ...], characters: bool, **options: Any
) -> None:
    """Show how `classify` chooses a class for one sequence.

    \b
    Example:
      likeliest hmm explain-class -m en.json -m es.json --prior en=3/4 --prior es=1/4 "hay llamas"
    """
    output, classifier = take(options, models), classifier_of(models, priors, characters)
    split = splitter(next(iter(classifier.models.values())), characters)
    output.write(classifier.explain(list(split(sentence_of(words)))))


@click.command()
@model_argument
@click.argument("file", type=FILE, required=False)
@click.option(
    "--sequence",
    metavar="WHICH",
    help="A sequence of FILE, by its name, or else its number.  [default: the first]",
)
@click.option(
    "--format", type=click.Choice(["lines", "table"]), help="The form of FILE, if it is not recognised."
)
@table_options
@output_options
def draw(model: str, file: str | None, sequence: str | None, **options: Any) -> None:
    """Draw a model with its counts and estimates, or plot its posteriors along a sequence of FILE.

    \b
    Examples:
      likeliest hmm draw model.json -o diagram.svg
      likeliest hmm draw casino.json rolls.txt -o posteriors.svg
    """
    from likeliest.hmm import HMM

    output, hmm = take(options, filter(None, [model, file])), HMM.load(model)
    if file is None:
        return output.write(hmm.draw())
    items = (item for _, batch in observation_batches(hmm, [file], **options) for item in batch)
    names = []
    for number, (origin, values) in enumerate(items, 1):
        names.append(str(origin.keys.get("sequence", number)))
        if sequence in (None, names[-1]):
            return output.write(hmm.draw(values))
    raise InputError(
        f"there is no sequence {quoted(sequence or '1')}", f"this file has {quoted(names)}", file
    )


COMMANDS = [explain, explain_class, draw]
