"""Tagging. The usual input is 50,000 words of the Brown corpus, and the small one a sentence.

Tags are cut to their first two letters. The tagger that is applied was trained on 90,000 other words.
"""

import pickle
from functools import cache, partial
from itertools import chain, islice

from harness import LIKELIEST, SHARED

from likeliest import Tagger
from likeliest.corpus import read_labelled
from likeliest.evaluate.spans import find_spans
from likeliest.evaluate.tagging import evaluate_tagger

SENTENCES = 2400
LAYOUTS = {
    "slash": ("", "{1}/{2} ", "\n"),
    "columns": ("", "{1}\t{2}\n", "\n"),
    "conllu": ("# text\n", "{0}\t{1}\t_\t{2}\t_\t_\t0\tdep\t_\t_\n", "\n"),
    "brackets": ("(S ", "({2} {1})", ")\n"),
    "lines": ("", "{1} ", "\n"),
}


@cache
def brown():
    sentences = islice(read_labelled(SHARED / "data/tagged/brown.txt.xz"), 12 * SENTENCES)
    plain = str.maketrans("()", "[]")
    return [
        [
            (word.translate(plain), tag[:2].upper().translate(plain))
            for word, tag in zip(*one[:2], strict=True)
        ]
        for one in sentences
    ]


def written(path, sentences, before, row, after):
    rows = ("".join(row.format(n, *pair) for n, pair in enumerate(pairs, 1)) for pairs in sentences)
    path.write_text("".join(before + text + after for text in rows), "utf-8")
    return path


def each(function, items, *arguments):
    return lambda: [function(item, *arguments) for item in items]


def jobs(scale, folder):
    gold, tagger = brown()[: scale * SENTENCES or 1], Tagger.train(brown()[-2 * SENTENCES :])
    text = [[word for word, _ in sentence] for sentence in gold]
    words, spans = list(chain(*text)), ["I-" + tag for _, tag in chain(*gold)]
    files = {name: written(folder / name, gold, *layout) for name, layout in LAYOUTS.items()}
    tagger.save(model := folder / "model")
    (own := Tagger.train(gold)).save(folder / "own")

    for name in list(LAYOUTS)[:-1]:
        yield f"read_labelled, {name}", lambda name=name: sum(1 for _ in read_labelled(files[name]))
    yield "Tagger.train", partial(Tagger.train, gold)
    yield "Tagger.save", partial(own.save, folder / "copy")
    yield "Tagger.load", partial(Tagger.load, folder / "own")
    yield "Tagger, pickled and back", lambda: pickle.loads(pickle.dumps(own))
    for name in "tag", "tag_with_confidence", "alternatives":
        yield f"Tagger.{name}", each(getattr(tagger, name), text)
        yield f"Tagger.{name}_many", partial(getattr(tagger, f"{name}_many"), text)
    yield "Tagger.tag, one sentence", partial(tagger.tag, words)
    yield "Tagger.nbest, 10", each(tagger.nbest, text, 10)
    yield "Tagger.nbest, a tagging a word", partial(tagger.nbest, text[0], min(len(words) // 10 + 1, 10**5))
    yield "Tagger.knows", partial(tagger.knows, words)
    yield "evaluate_tagger", partial(evaluate_tagger, tagger, gold)
    yield "find_spans", partial(find_spans, spans)

    tag = [*LIKELIEST, "tag"]
    yield "tag train", [*tag, "train", files["conllu"], "-o", folder / "copy"]
    yield "tag run", [*tag, "run", model, files["lines"]]
    yield "tag run --confidence, CoNLL-U", [*tag, "run", model, files["conllu"], "--confidence"]
    yield "tag nbest", [*tag, "nbest", model, files["lines"]]
    yield "tag evaluate", [*tag, "evaluate", model, files["columns"]]
