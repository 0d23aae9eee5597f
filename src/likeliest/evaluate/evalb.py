"""Bracket scores in the layout of EVALB's report."""

from collections.abc import Sequence

from likeliest.evaluate.brackets import BracketScores, Comparison, share, summarise, totals

SHORT = 40


def evalb_report(rows: Sequence[Comparison]) -> str:
    """What EVALB prints."""
    rule, total = "=" * 76, totals(rows)
    lines = [
        "  Sent.                        Matched  Bracket   Cross        Correct Tag",
        " ID  Len.  Stat. Recal  Prec.  Bracket gold test Bracket Words  Tags Accracy",
        rule,
    ]
    for number, row in enumerate(rows, 1):
        counts = _columns(totals([row]), "%6.2f %6.2f   %3d    %3d  %3d    %3d   %4d  %4d   %6.2f")
        lines.append(f"{number:4d}  {row.length:3d}    {row.status}  {counts}")
    lines += [
        rule,
        " " * 16 + _columns(total, "%6.2f %6.2f %6d %5d %5d  %5d  %5d %5d   %6.2f"),
        "=== Summary ===",
    ]
    lines += _section("All", summarise(rows))
    lines += _section(f"len<={SHORT}", summarise([row for row in rows if row.length <= SHORT]))
    return "\n".join(lines) + "\n"


def _columns(row: Comparison, layout: str) -> str:
    recall, precision = share(100 * row.matched, row.gold), share(100 * row.matched, row.parsed)
    return layout % (recall, precision, *row[2:], share(100 * row.correct_tags, row.words))


def _section(title: str, scores: BracketScores) -> list[str]:
    counts = {
        "Number of sentence": scores.sentences,
        "Number of Error sentence": scores.mismatched,
        "Number of Skip  sentence": scores.failed - scores.mismatched,
        "Number of Valid sentence": scores.sentences - scores.failed,
    }
    figures = {
        "Bracketing Recall": 100 * scores.recall,
        "Bracketing Precision": 100 * scores.precision,
        "Bracketing FMeasure": 100 * scores.f1,
        "Complete match": 100 * scores.exact_match,
        "Average crossing": scores.average_crossing,
        "No crossing": 100 * scores.no_crossing,
        "2 or less crossing": 100 * scores.two_or_less_crossing,
        "Tagging accuracy": 100 * scores.tagging_accuracy,
    }
    lines = ["", f"-- {title} --", *(f"{name:26}= {count:6d}" for name, count in counts.items())]
    return lines + [f"{name:26}= {figure:6.2f}" for name, figure in figures.items()]
