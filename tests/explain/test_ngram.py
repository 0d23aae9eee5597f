import pytest
from pytest import approx

from likeliest import NgramModel

ARPA = """\\data\\
ngram 1=5
ngram 2=2
ngram 3=1

\\1-grams:
-99\t<s>\t-0.5
-1\t</s>
-2\t<unk>
-0.5\ta\t-0.25
-0.75\tb

\\2-grams:
-0.125\t<s> a\t-0.0625
-0.375\ta b

\\3-grams:
-0.03125\t<s> a b

\\end\\
"""


def test_each_word_has_its_match_and_the_weights_it_paid(write):
    work = NgramModel.load(write(ARPA, "model.arpa")).explain("a zebra")
    assert [(token.word, token.oov, token.missed, token.matched) for token in work.tokens[:2]] == [
        ("a", False, [], (["<s>", "a"], -0.125)),
        ("zebra", True, [(["<s>", "a", "<unk>"], -0.0625), (["a", "<unk>"], -0.25)], (["<unk>"], -2)),
    ]
    assert "= log b(<s> a) + log b(a) + log p(<unk>) = -0.0625 - 0.2500 - 2.0000 = -2.3125" in str(work)
    assert work.to_dict()["log10_probability"] == -3.4375


@pytest.mark.parametrize(
    "options",
    [
        {"order": 1},
        {"order": 4},
        {"prune": 2},
        {"smoothing": "mle"},
        {"characters": True, "smoothing": "witten-bell"},
    ],
    ids=str,
)
@pytest.mark.filterwarnings("ignore::likeliest.LikeliestWarning")
def test_the_parts_add_up_to_what_the_kernel_scores(examples, options):
    model = NgramModel.train(examples / "text.txt", **options)
    sentences = [*(examples / "text-kitchen.txt").read_text().splitlines()[:10], "", "<s> the <s> dog </s> a"]
    for sentence in sentences:
        for marks in (True, False):
            work = model.explain(sentence, bos=marks, eos=marks)
            for token, score in zip(work.tokens, model.token_scores(sentence, marks, marks), strict=True):
                paid = sum(lookup.log10 for lookup in token.missed)
                assert (paid + token.matched.log10, len(token.matched.ngram)) == (
                    approx(score.log10_probability, abs=1e-5),
                    score.order,
                )
            assert "log10 probability" in work.render("html")


def test_a_model_shows_itself_in_a_notebook(write):
    assert "<td>a</td>" in NgramModel.load(write(ARPA, "model.arpa"))._repr_html_()
