from pathlib import Path

import pytest

from likeliest import HMM, Grammar, InputError, NgramModel, Tagger

STORED = Path(__file__).parent / "stored"


@pytest.mark.parametrize("words", [{"the", "fire"}, {"the": 0.5, "fire": 0.5}], ids=["set", "dict"])
@pytest.mark.parametrize(
    ("kind", "name", "method"),
    [
        (HMM, "hmm-v1.bin", "decode"),
        (Tagger, "tagger-v1.bin.xz", "tag"),
        (NgramModel, "ngram-v1.bin", "score"),
        (Grammar, "grammar-v1.bin.xz", "parse"),
    ],
)
def test_words_with_no_order_are_refused(kind, name, method, words):
    with pytest.raises(InputError, match=type(words).__name__):
        getattr(kind.load(STORED / name), method)(words)
