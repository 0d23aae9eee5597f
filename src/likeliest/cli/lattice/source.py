"""The options that say which lattices a command works on, and the loop that does so on all cores."""

import math
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

import click

from likeliest.cli.options import FILE, encoding_option, files_argument, together
from likeliest.cli.output import Failures, to_json
from likeliest.corpus.text import split_tokens
from likeliest.errors import InputError, LikeliestError, NoPathError, quoted
from likeliest.lattice.results import FORMATS, FRAME_SHIFT, OBJECTIVES
from likeliest.limits import TIME_LIMIT

if TYPE_CHECKING:
    from likeliest.lattice import Lattice
    from likeliest.lattice.formats.reading import Entry
    from likeliest.ngram import NgramModel

Result = TypeVar("Result")
Record = dict[str, Any]

reading_options = together(
    files_argument,
    click.option(
        "--format", type=click.Choice(FORMATS), help="The lattices' format, if it is not recognised."
    ),
    click.option(
        "--symbols", type=FILE, help="The words of Kaldi's or OpenFst's numbers, such as words.txt."
    ),
    click.option(
        "--non-words",
        multiple=True,
        callback=lambda _, __, lists: split_tokens(" ".join(lists)),
        help="Further tokens to drop, such as '[noise] [laughter]'.",
    ),
    click.option(
        "--frame-shift", default=FRAME_SHIFT, help="Seconds a frame, in Kaldi's and Sphinx's lattices."
    ),
    encoding_option,
    click.option("--lm", type=FILE, help="An n-gram model whose scores replace the language scores."),
)
source_options = together(
    reading_options,
    click.option(
        "--acoustic-scale", type=float, help="Multiplies acoustic scores.  [default: the file's, or 1]"
    ),
    click.option("--lm-scale", type=float, help="Multiplies language scores.  [default: the file's, or 1]"),
    click.option(
        "--word-penalty", type=float, help="A cost for each word, in nats.  [default: the file's, or 0]"
    ),
)
search_options = together(
    click.option(
        "--objective",
        type=click.Choice(OBJECTIVES),
        default="path",
        help="The best path, the sentence whose paths weigh most, or the fewest expected word errors.",
    ),
    click.option(
        "--time-limit", type=click.FloatRange(0), default=TIME_LIMIT, help="Seconds for each sentence search."
    ),
)


class Source:
    """The lattices that `source_options` name."""

    def __init__(self, files: tuple[str, ...], lm: str | None, **options: Any) -> None:
        from likeliest.lattice.formats.reading import Settings

        self.files, self._lm = files, lm
        self.inputs = [*files, *filter(None, [lm, options["symbols"]])]
        self.settings = Settings.of(**options)

    @cached_property
    def model(self) -> "NgramModel | None":
        if self._lm is None:
            return None
        from likeliest.ngram import NgramModel

        return NgramModel.load(self._lm, encoding=self.settings.encoding)

    def attempts(
        self, work: Callable[["Lattice"], Result], rescored: bool = True, light: bool = False
    ) -> Iterator[tuple["Entry", str, Result | LikeliestError]]:
        """Each lattice's place in its file, its id, and the result of the work or why there is none.

        Work is `light` if it is over at once for a tiny lattice.
        """
        from likeliest.lattice import Lattice
        from likeliest.lattice.batches import Admission, over_lattices
        from likeliest.lattice.formats.reading import entries

        model, admission = self.model if rescored else None, Admission()

        def attempt(entry: "Entry") -> tuple["Entry", str, Result | LikeliestError]:
            name = entry.name
            try:
                lattice = Lattice(*entry.read(self.settings))
                name = lattice.id or name
                with admission.of(lattice.arc_count if self._lm else 0):
                    return entry, name, work(lattice if model is None else lattice.rescore(model))
            except NoPathError as error:
                return entry, name, InputError(f"{quoted(name)} has no answer: {error}")
            except LikeliestError as error:
                return entry, name, error

        return over_lattices(
            attempt,
            entries(self.files, self.settings),
            lambda entry: entry.rough_arcs() if light else math.inf,
        )

    def results(self, work: Callable[["Lattice"], Result], rescored: bool = True) -> Iterator[Result]:
        """For commands whose one result needs every lattice: the first failure ends them."""
        for entry, _, result in self.attempts(work, rescored, light=True):
            if isinstance(result, LikeliestError):
                raise result.at(entry.path, entry.line) if isinstance(result, InputError) else result
            yield result

    def print(
        self, work: Callable[["Lattice"], list[Record]], as_text: Callable[[str, Record], str], as_json: bool
    ) -> None:
        """Print the records of each lattice."""

        def lines(name: str, records: list[Record]) -> Iterable[str]:
            if as_json:
                return ["".join([to_json({"id": name, **record}) + "\n" for record in records])]
            return ["".join([as_text(name, record) + "\n" for record in records])]

        self.write(work, lines, as_json)

    def write(
        self,
        work: Callable[["Lattice"], Result],
        texts: Callable[[str, Result], Iterable[str]],
        as_json: bool,
    ) -> None:
        """Print the texts of each lattice's id and result, keeping the place of one that has none."""
        from likeliest.lattice.words import id_token

        with Failures(as_json) as failures:
            for entry, name, result in self.attempts(work, light=True):
                if isinstance(result, LikeliestError):
                    failures.add(result, entry.path, entry.line, id=name)
                else:
                    sys.stdout.writelines(texts(name if as_json else id_token(name), result))
