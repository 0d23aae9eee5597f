"""Scores of predictions against the truth."""

from typing import TYPE_CHECKING

from likeliest._lazy import names_of

if TYPE_CHECKING:
    from likeliest.evaluate.brackets import BracketScores, evaluate_brackets
    from likeliest.evaluate.cross_validation import CrossValidation, cross_validate
    from likeliest.evaluate.spans import find_spans
    from likeliest.evaluate.tagging import TaggingScores, evaluate_tagger
    from likeliest.evaluate.transcripts import WordErrors, read_transcripts, word_errors
    from likeliest.evaluate.tuning import Tuned, tune

__all__ = [
    "BracketScores",
    "CrossValidation",
    "TaggingScores",
    "Tuned",
    "WordErrors",
    "cross_validate",
    "evaluate_brackets",
    "evaluate_tagger",
    "find_spans",
    "read_transcripts",
    "tune",
    "word_errors",
]

__getattr__, __dir__ = names_of(
    __name__,
    BracketScores="brackets",
    evaluate_brackets="brackets",
    CrossValidation="cross_validation",
    cross_validate="cross_validation",
    TaggingScores="tagging",
    evaluate_tagger="tagging",
    Tuned="tuning",
    tune="tuning",
    WordErrors="transcripts",
    find_spans="spans",
    read_transcripts="transcripts",
    word_errors="transcripts",
)
