"""The usual Python way to rescore lattices: a reader of SLF, then OpenFst's composition through pynini.

    python benchmarks/lattice_pynini.py G.fst words.txt ACOUSTIC_SCALE WORD_PENALTY FILE...

Back-off is an empty arc in G, so a few answers differ from exact ones.
"""

import sys
from pathlib import Path


def read_slf(path: Path, ids: dict[str, int]) -> tuple[int, int, list[tuple[int, int, int, float]]]:
    """The start, the end, and each arc's source, target, word id and acoustic score."""
    header, words, arcs = {}, {}, []
    for line in path.read_text("utf-8").splitlines():
        if line.startswith("#"):
            continue
        fields = dict(field.split("=", 1) for field in line.split())
        if "J" in fields:
            arcs.append((int(fields["S"]), int(fields["E"]), words[fields["E"]], float(fields["a"])))
        elif "I" in fields:
            words[fields["I"]] = 0 if fields["W"].startswith("!") else ids.get(fields["W"], ids["<unk>"])
        else:
            header |= fields
    return int(header["start"]), int(header["end"]), arcs


def main(model: str, symbols: str, acoustic_scale: str, word_penalty: str, *files: str) -> None:
    import pynini

    grammar = pynini.Fst.read(model)
    ids = {
        word: int(number) for word, number in map(str.split, Path(symbols).read_text("utf-8").splitlines())
    }
    names, scale, penalty = list(ids), float(acoustic_scale), float(word_penalty)
    for path in map(Path, files):
        start, end, arcs = read_slf(path, ids)
        lattice = pynini.Fst()
        lattice.add_states(start + 3)
        lattice.set_start(start + 1)
        lattice.set_final(start + 2)
        lattice.add_arc(start + 1, pynini.Arc(ids["<s>"], ids["<s>"], 0, start))
        lattice.add_arc(end, pynini.Arc(ids["</s>"], ids["</s>"], 0, start + 2))
        for source, target, word, score in arcs:
            lattice.add_arc(source, pynini.Arc(word, word, penalty * bool(word) - scale * score, target))
        best = pynini.shortestpath(pynini.compose(lattice, grammar))
        print(path.stem, *[names[label] for label in best.paths().olabels() if label][1:-1])


if __name__ == "__main__":
    main(*sys.argv[1:])
