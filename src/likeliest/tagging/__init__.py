"""A tagger of parts of speech and of spans."""

from likeliest.tagging.lexicon import Lexicon as Lexicon
from likeliest.tagging.tagger import Tagger, Tagging

__all__ = ["Tagger", "Tagging"]
