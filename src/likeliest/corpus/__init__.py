"""Readers of plain and labelled text. Nothing here imports NumPy or Numba."""

from likeliest.corpus.labelled import FORMATS as FORMATS
from likeliest.corpus.labelled import as_labelled as as_labelled
from likeliest.corpus.labelled import read_labelled
from likeliest.corpus.sequence import Labelled
from likeliest.corpus.text import read_blocks as read_blocks
from likeliest.corpus.text import read_lines as read_lines
from likeliest.corpus.text import split_tokens as split_tokens

__all__ = ["Labelled", "read_labelled"]
