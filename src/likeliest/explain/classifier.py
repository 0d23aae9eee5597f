"""What is shown of a choice between classes that each have an HMM."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from likeliest.exact.comparison import Comparison, winners
from likeliest.exact.numbers import ZERO
from likeliest.explain.drawing.document import Block, Document, Section, Table
from likeliest.explain.drawing.lettering import Answer, name_of
from likeliest.explain.explanation import Explanation
from likeliest.explain.hmm import trellis_section
from likeliest.explain.notation import Notation, words_of
from likeliest.explain.parameters import ModelView

if TYPE_CHECKING:
    from likeliest.hmm import HMM


def explain(
    models: Mapping[str, "HMM"], priors: Mapping[str, tuple[float, float]], observations: Any, **options: Any
) -> Explanation:
    return Explanation(Comparison.of(models, priors, observations), _comparison_document, **options)


def _comparison_document(comparison: Comparison, notation: Notation) -> Document:
    def summary() -> list[Block]:
        totals, paths, posteriors = (
            comparison.prior_times_total,
            comparison.prior_times_best_path,
            comparison.posteriors,
        )
        verdicts = [
            [question, Answer(" and ".join(map(name_of, winners(values))) or "None: no class allows this")]
            for question, values in (("Likeliest class", totals), ("Class of the best single path", paths))
        ]
        by_total, by_path = [], []
        for label, own in comparison.trellises.items():
            prior, name = comparison.priors[label], name_of(label)
            by_total.append(
                [
                    name,
                    notation.number(prior),
                    *map(notation.answer, [own.total, totals[label], posteriors.get(label, ZERO)]),
                ]
            )
            by_path.append(
                [
                    name,
                    Answer(words_of(own.path, 20)),
                    notation.number(prior),
                    *map(notation.answer, [own.best.probability, paths[label]]),
                ]
            )
        return [
            Table((), verdicts, 2),
            Table(["class", "prior", "P(observations)", "product", "P(class given observations)"], by_total),
            Table(["class", "best path", "prior", "P(path and observations)", "product"], by_path, 2),
        ]

    sections = [Section("answer", "Answer", summary)]
    for label, own in comparison.trellises.items():
        sections += [trellis_section(own, table, notation, label) for table in ("viterbi", "forward")]
        symbols = list(dict.fromkeys(own.symbols))
        parameters = ModelView(own.weights, list(dict.fromkeys(own.path)), symbols).sections(notation)[-1]
        sections.append(
            parameters._replace(name=f"{label} parameters", title=f"Parameters: {name_of(label)}")
        )
    return Document(words_of(next(iter(comparison.trellises.values())).observations, 20), sections)
