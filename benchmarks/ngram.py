"""N-gram models beside KenLM, whose `lmplz`, `build_binary` and `query` must be on PATH.

It needs the `kenlm` module, and 8 GB of disk.
"""

import lzma
import tempfile
from pathlib import Path

from harness import LIKELIEST, SHARED, best_time, duration, print_table, run_process

LM = [*LIKELIEST, "lm"]
ORDERS = (3, 5)
QUERY_COPIES = 40


def unpack(folder):
    for name in ("train", "test"):
        parts = sorted((SHARED / "data" / "text").glob(f"{name}*.xz"))
        (folder / f"{name}.txt").write_bytes(b"".join(lzma.decompress(part.read_bytes()) for part in parts))


def fresh(command, output, repeats=1, **streams):
    """The fastest of some runs, none of which has an old file to replace."""
    runs = []
    for _ in range(repeats):
        output.unlink(missing_ok=True)
        runs.append(run_process(command, **streams))
    return min(runs)


def compared(theirs, ours):
    return duration(theirs), duration(ours), f"{theirs / ours:.1f}x"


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
    for name, *usages in jobs:
        sizes = (f"{usage.megabytes:.0f} MB" for usage in usages)
        yield order, name, *compared(*(usage.seconds for usage in usages)), *sizes
    sizes = (f"{path.stat().st_size / 1e6:.0f} MB" for path in (probing, binary))
    yield order, "the binary file's size", "", "", "", *sizes
    arpa.unlink()
    ours.unlink()


def scoring(folder, order):
    """On the files that `building` leaves."""
    import kenlm

    from likeliest import NgramModel

    probing, binary, queries = folder / f"{order}.probing", folder / f"{order}.lm", folder / "queries.txt"
    peer, model = kenlm.Model(str(probing)), NgramModel.load(binary)
    queries.write_text((text := (folder / "test.txt").read_text("utf-8")) * QUERY_COPIES, "utf-8")
    lines, size = text.splitlines(), f"{len(text.split()) * QUERY_COPIES / 1e6:.0f}M words"
    short = [" ".join(line.split()[:4]) for line in lines]
    assert max(abs(peer.score(line) - model.score(line)) for line in lines) < 1e-2

    def each(score, sentences):
        return best_time(lambda: [score(line) for line in sentences]) / len(sentences)

    loop, many = each(peer.score, lines), best_time(lambda: model.score_many(lines)) / len(lines)
    query = run_process(["query", "-v", "summary", probing], stdin=queries).seconds
    yield order, "`score_many`, a sentence", *compared(loop, many)
    yield order, "one `score` call", *compared(loop, each(model.score, lines))
    yield order, "one `score` call, 4 words", *compared(each(peer.score, short), each(model.score, short))
    for command in ("perplexity", "score"):
        usage = run_process([*LM, command, binary, queries])
        yield order, f"`lm {command}`, {size}", *compared(query, usage.seconds)
    theirs = 10 ** (-sum(map(peer.score, lines)) / (len(text.split()) + len(lines)))
    yield order, "test perplexity", f"{theirs:.3f}", f"{model.perplexity(lines).perplexity:.3f}", ""


def main():
    with tempfile.TemporaryDirectory() as scratch:
        unpack(folder := Path(scratch))
        run_process([*LM, "train", folder / "test.txt", "-o", folder / "warm.arpa"])
        run_process([*LM, "perplexity", folder / "warm.arpa", folder / "test.txt"])
        headings = ["order", "job", "KenLM", "likeliest", "ratio"]
        for part, more in [(building, ["KenLM's memory", "ours"]), (scoring, [])]:
            rows = [row for order in ORDERS for row in part(folder, order)]
            print_table(headings + more, rows, part.__name__.title())


if __name__ == "__main__":
    main()
