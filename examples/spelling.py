"""Corrects real-word spelling errors and OCR errors with confusion sets and an n-gram model.

python examples/spelling.py MODEL < TEXT
"""

import sys
from collections.abc import Iterator

from likeliest import Lattice, NgramModel

CONFUSION_SETS = [{"see", "sea"}, {"to", "too", "two"}, {"beach", "beech"}, {"bread", "bred"}]
MISREADINGS = [("rn", "m"), ("c", "e"), ("1", "l"), ("0", "o")]
# The chance that a token is not what was meant. Lower it to make fewer changes.
SLIP = 0.1


def candidates(token: str, model: NgramModel) -> set[str]:
    """The token's confusion sets, and the known words that one misreading would turn into it."""
    found = {word for group in CONFUSION_SETS if token in group for word in group}
    for seen, meant in MISREADINGS:
        places = [at for at in range(len(token)) if token.startswith(seen, at)]
        repaired = (token[:at] + meant + token[at + len(seen) :] for at in places)
        found.update(word for word in repaired if word in model)
    return found - {token}


def arcs(tokens: list[str], model: NgramModel) -> Iterator[tuple[int, int, str, float]]:
    """Node n is the place before token n. A token that splits gets a node of its own in its middle."""
    spare = len(tokens) + 1
    for n, token in enumerate(tokens):
        # An unknown word scores as <unk>, which stands for all of them together, and so looks too likely.
        yield n, n + 1, token, 1 - SLIP if token in model else SLIP**3
        for word in sorted(candidates(token, model)):
            yield n, n + 1, word, SLIP
        if n + 1 < len(tokens) and token + tokens[n + 1] in model:
            yield n, n + 2, token + tokens[n + 1], SLIP
        for cut in range(1, len(token)):
            if token[:cut] in model and token[cut:] in model:
                yield n, spare, token[:cut], SLIP
                yield spare, n + 1, token[cut:], 1
                spare += 1


def main(path: str) -> None:
    model = NgramModel.load(path)
    for tokens in map(str.split, sys.stdin):
        lattice = Lattice.from_arcs(arcs(tokens, model), final=len(tokens))
        print(*lattice.rescore(model).best_sentence().words)


if __name__ == "__main__":
    main(sys.argv[1])
