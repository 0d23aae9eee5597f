"""N-gram models beside KenLM, whose `lmplz`, `build_binary` and `query` must be on PATH.

    python benchmarks/ngram.py [--orders 3 5] [--folder DIR] [building] [scoring]

It needs the `kenlm` module, and 8 GB of disk at order 5.
"""

import argparse
import lzma
import tempfile
from pathlib import Path

from harness import LIKELIEST, SHARED, best_time, print_table, run_process

LM = [*LIKELIEST, "lm"]
QUERY_COPIES = 40


def unpack(folder):
    """train.txt, test.txt, and the test text repeated up to 20 million tokens."""
    for name in ("train", "test"):
        parts = sorted((SHARED / "data" / "text").glob(f"{name}*.xz"))
        (folder / f"{name}.txt").write_bytes(b"".join(lzma.decompress(part.read_bytes()) for part in parts))
    (folder / "queries.txt").write_bytes((folder / "test.txt").read_bytes() * QUERY_COPIES)


def fresh(command, output, repeats=1, **streams):
    """The fastest of some runs, none of which has an old file to replace."""
    runs = []
    for _ in range(repeats):
        output.unlink(missing_ok=True)
        runs.append(run_process(command, **streams))
    return min(runs)


def warm_up(folder):
    run_process([*LM, "train", folder / "test.txt", "-o", folder / "warm.arpa"])
    run_process([*LM, "perplexity", folder / "warm.arpa", folder / "test.txt"])


def building(folder, order):
    text, arpa, probing = folder / "train.txt", folder / "kenlm.arpa", folder / f"{order}.probing"
    ours, binary = folder / "ours.arpa", folder / f"{order}.lm"
    lmplz = fresh(["lmplz", "-o", order, "-S", "4G", "-T", folder], arpa, stdin=text, stdout=arpa)
    build = fresh(["build_binary", arpa, probing], probing)
    both = lmplz._replace(seconds=lmplz.seconds + build.seconds)
    jobs = [
        ("ARPA to binary", build, fresh([*LM, "convert", arpa, binary], binary, 2)),
        ("text to ARPA", lmplz, fresh([*LM, "train", text, "--order", order, "-o", ours], ours, 2)),
        ("text to binary", both, fresh([*LM, "train", text, "--order", order, "-o", binary], binary, 2)),
    ]
    for name, peer, usage in jobs:
        times = f"{peer.seconds:.1f} s", f"{usage.seconds:.2f} s", f"{peer.seconds / usage.seconds:.1f}x"
        yield order, name, *times, f"{peer.megabytes:.0f} MB", f"{usage.megabytes:.0f} MB"
    yield (
        order,
        "binary file",
        *[""] * 3,
        *(f"{path.stat().st_size / 1e6:.0f} MB" for path in (probing, binary)),
    )
    arpa.unlink()
    ours.unlink()


def scoring(folder, order):
    """On the files that `building` leaves."""
    import kenlm

    from likeliest import NgramModel

    probing, binary, queries = folder / f"{order}.probing", folder / f"{order}.lm", folder / "queries.txt"
    peer, model = kenlm.Model(str(probing)), NgramModel.load(binary)
    lines = (folder / "test.txt").read_text("utf-8").splitlines()
    short = [" ".join(line.split()[:4]) for line in lines]
    assert max(abs(peer.score(line) - model.score(line)) for line in lines) < 1e-2

    def each(score, sentences):
        return best_time(lambda: [score(line) for line in sentences]) / len(sentences) * 1e6

    loop, many = each(peer.score, lines), best_time(lambda: model.score_many(lines)) / len(lines) * 1e6
    query = run_process(["query", "-v", "summary", probing], stdin=queries).seconds
    jobs = [
        ("`score_many`, a sentence", "µs", loop, many),
        ("one `score` call", "µs", loop, each(model.score, lines)),
        ("one `score` call, 4 words", "µs", each(peer.score, short), each(model.score, short)),
        (
            "`lm perplexity`, 21M tokens",
            "s",
            query,
            run_process([*LM, "perplexity", binary, queries]).seconds,
        ),
        ("`lm score`, 21M tokens", "s", query, run_process([*LM, "score", binary, queries]).seconds),
    ]
    for name, unit, theirs, ours in jobs:
        yield order, name, f"{theirs:.2f} {unit}", f"{ours:.2f} {unit}", f"{theirs / ours:.1f}x"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["building", "scoring"])
    parser.add_argument("--orders", nargs="+", type=int, default=[3, 5])
    parser.add_argument("--folder", type=Path, help="keep the files here")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.folder or Path(scratch)
        unpack(folder)
        warm_up(folder)
        headings = ["order", "job", "KenLM", "likeliest", "ratio"]
        for part, more in [(building, ["KenLM's memory", "ours"]), (scoring, [])]:
            if part.__name__ in arguments.parts:
                rows = [row for order in arguments.orders for row in part(folder, order)]
                print_table(headings + more, rows, part.__name__.title())


if __name__ == "__main__":
    main()
