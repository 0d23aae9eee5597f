"""A part-of-speech and span tagger, and the lexicon that gives it the tags of any word."""

from likeliest.tagging.lexicon import Lexicon
from likeliest.tagging.tagger import Tagger, Tagging

__all__ = ["Lexicon", "Tagger", "Tagging"]
