"""Readers of plain and labelled text. Nothing here imports NumPy or Numba."""

from likeliest.corpus.labelled import FORMATS, as_labelled, read_labelled
from likeliest.corpus.sequence import Labelled
from likeliest.corpus.text import read_blocks, read_lines, split_tokens

__all__ = ["FORMATS", "Labelled", "as_labelled", "read_blocks", "read_labelled", "read_lines", "split_tokens"]
