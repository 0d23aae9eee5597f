"""The rules of docs/input.md, on every file of every command."""

import gzip
import pickle
import re
import shutil
import warnings
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

from likeliest import NgramCounts, NgramModel
from likeliest.cli import main

ROOT = Path(__file__).parent.parent.parent
# A name in braces is a file that the command reads. OUT is one that it writes.
COMMANDS = """
hmm train {tagged.txt} -o OUT
hmm fit {pumps.csv} --columns vibration --states 2 --restarts 1 --iterations 3 -o OUT
hmm cross-validate {casino.txt} --folds 2
hmm convert {machine.json} OUT
hmm decode {machine.json} {sounds.txt}
hmm nbest {machine.json} {sounds.txt}
hmm likelihood {machine.json} {sounds.txt}
hmm posteriors {machine.json} {sounds.txt}
hmm forecast {machine.json} {sounds.txt}
hmm stream {machine.json} {sound.txt}
hmm score {hmm-v1.bin} {orders.txt}
hmm classify -m {classifier-v1.bin} {words.txt}
hmm explain-class -m {classifier-v1.bin} fire
hmm sample {machine.json} --length 3 --seed 1
hmm extreme {machine.json} --length 3
hmm next {machine.json} sound
hmm explain {machine.json} hum -o OUT --to text
hmm draw {machine.json} {sounds.txt} --sequence 1 -o OUT --to svg
tag train {tagged.txt} -o OUT
tag run {tagger-v1.bin.xz} {sentences.txt}
tag nbest {tagger-v1.bin.xz} {sentences.txt}
tag evaluate {tagger-v1.bin.xz} {tagged.txt}
lm train {text.txt} --vocabulary {vocabulary.txt} -o OUT
lm train --counts {text.counts} -o OUT
lm count {text.txt} -o OUT
lm compare {text.txt} --held-out {text-test.txt} --orders 2 --smoothing witten-bell
lm convert {text.arpa} OUT
lm mix {text.arpa} {ngram-v1.bin} --tune {text-test.txt} -o OUT
lm prune {text.arpa} --threshold 0.001 -o OUT
lm score {text.arpa} {text-test.txt}
lm perplexity {ngram-v1.bin} {text-test.txt} --mix {text.arpa} --weights 0.5,0.5
lm next {text.arpa} the
lm sample {text.arpa} --seed 1
lm info {text.arpa}
lm check {text.arpa}
lm vocabulary {text.arpa}
lm explain {text.arpa} the -o OUT --to text
lattice decode {sea.slf} --lm {text.arpa}
lattice nbest {sea.slf}
lattice posteriors {sea.slf}
lattice network {sea.slf}
lattice info {sea.slf}
lattice convert {sea.slf} --to kaldi -o OUT
lattice evaluate {sea.ref} {sea.slf}
lattice tune {sea.ref} {sea.slf}
lattice wer {sea.ref} {sea.out}
lattice draw {sea.slf} -o OUT --to svg
lattice explain {sea.slf} --lm {text.arpa} -o OUT --to text
grammar train {treebank.mrg} -o OUT
grammar convert {telescope.pcfg} OUT
grammar parse {telescope.pcfg} {comet.txt}
grammar parse {grammar-v1.bin.xz} {comet.txt} --tagger {penn.tagger}
grammar parse {grammar-v1.bin.xz} --lattice {sea.slf}
grammar nbest {telescope.pcfg} {comet.txt}
grammar score {telescope.pcfg} {comet.txt}
grammar posteriors {telescope.pcfg} {comet.txt}
grammar decide {telescope.pcfg} {comet.txt} --threshold 1/1000000
grammar sample {telescope.pcfg} --seed 1
grammar sample-parses {telescope.pcfg} {comet.txt} --seed 1
grammar evaluate {gold.mrg} {parsed.mrg}
grammar draw {gold.mrg} -o OUT --to svg
grammar explain {telescope.pcfg} --lattice {comet.plf} -o OUT --to text
sat {formula.cnf} --write-grammar OUT.stsg
""".strip().split("\n")
TYPED = {
    "sounds.txt": "hum hum rattle\nhum squeal\n",
    "sound.txt": "hum\nrattle\n",
    "words.txt": "the fire\n",
    "vocabulary.txt": "the\ncat\n",
    "comet.txt": "we saw the comet\n",
    "comet.plf": "((('we', 0, 1),), (('saw', -1, 1), ('sore', -0.5, 1)), (('we', 0, 1),),)\n",
    "sea.ref": "sea we see the sea\n",
    "sea.out": "sea we see a sea\n",
}
BINARY = (".bin", ".xz", ".tagger")
SLOTS = [(command, name) for command in COMMANDS for name in re.findall(r"\{(.*?)\}", command)]
TEXT_SLOTS = [(command, name) for command, name in SLOTS if not name.endswith(BINARY)]
WRONG = {
    "undecodable": "the café opens\n".encode("cp1252"),
    "utf-16": "the café opens\n".encode("utf-16"),
    "a pickle": pickle.dumps({"start": [0.0]}),
    "a KenLM binary": b"mmap lm format version 5\n\0\0\0\0",
    "a workbook": b"PK\x03\x04\x14\0\x06\0\x08\0",
    "cut gzip": gzip.compress(b"a b c\n" * 100, mtime=0)[:20],
    "another model": (ROOT / "tests/stored/gaussian-v1.bin").read_bytes()[:-8],
}


@pytest.fixture(scope="module")
def clean(tmp_path_factory, run):
    folder = tmp_path_factory.mktemp("clean")
    for path in [*(ROOT / "examples").glob("**/*.*"), *(ROOT / "tests/stored").iterdir()][::-1]:
        shutil.copy(path, folder)
    for name, text in TYPED.items():
        (folder / name).write_bytes(text.encode())
    shutil.copy(folder / "gold.mrg", folder / "parsed.mrg")
    NgramCounts.from_text(folder / "text.txt", 3).save(folder / "text.counts")
    with warnings.catch_warnings(action="ignore"):
        NgramModel.train(folder / "text.txt", 2).save(folder / "text.arpa")
    run("tag", "train", folder / "treebank.mrg", "-o", folder / "penn.tagger")
    return folder


@pytest.fixture
def attempt(clean, tmp_path, monkeypatch):
    """Runs a command in an empty folder, with other content (or None, for no file) under one name."""
    monkeypatch.chdir(tmp_path)

    def run_with(command, name=None, content=None):
        for path in tmp_path.iterdir():
            path.unlink()
        for needed in re.findall(r"\{(.*?)\}", command):
            if (found := content if needed == name else (clean / needed).read_bytes()) is not None:
                Path(needed).write_bytes(found)
        result = CliRunner().invoke(main, re.sub("[{}]", "", command).split(), catch_exceptions=False)
        result.written = [path.read_bytes() for path in tmp_path.glob("OUT*")]
        return result

    return run_with


def leaves(group, *path):
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        yield from leaves(command, name) if isinstance(command, click.Group) else [" ".join([*path, name])]


def test_no_command_is_left_out():
    assert [name for name in leaves(main) if not any(line.startswith(f"{name} ") for line in COMMANDS)] == []


@pytest.mark.parametrize(("command", "name"), TEXT_SLOTS)
def test_a_file_as_people_save_it_reads_like_a_clean_one(attempt, clean, command, name):
    expected, content = attempt(command), (clean / name).read_bytes()
    assert expected.exit_code == 0, expected.output
    assert expected.stdout or expected.written
    from_windows = b"\xef\xbb\xbf" + content.rstrip().replace(b"\n", b"\r\n")
    for saved in (from_windows, gzip.compress(from_windows), content.replace(b"\n", b"\r")):
        found = attempt(command, name, saved)
        assert (found.stdout, found.written) == (expected.stdout, expected.written), found.stderr


@pytest.mark.parametrize(("command", "name"), SLOTS)
def test_a_missing_or_wrong_file_is_named_and_nothing_is_written(attempt, command, name):
    for kind, content in {"missing": None, **WRONG}.items():
        found = attempt(command, name, content)
        assert (found.exit_code, found.stdout.strip(), found.written) == (1, "", []), kind
        assert f"Error: {name}" in found.stderr, kind


@pytest.mark.parametrize(("command", "name"), SLOTS)
def test_an_empty_file_gives_nothing_or_an_error_that_names_it(attempt, command, name):
    found = attempt(command, name, b"")
    assert found.written == []
    assert (found.exit_code, found.stdout) == (0, "") or (found.exit_code == 1 and name in found.stderr), (
        found.output
    )


@pytest.mark.parametrize(("command", "name"), [slot for slot in SLOTS if "OUT" in slot[0]])
def test_an_output_never_replaces_an_input(attempt, clean, command, name):
    found = attempt(re.sub(r"OUT\S*", name, command))
    assert (found.exit_code, Path(name).read_bytes()) == (1, (clean / name).read_bytes())
    assert "also an input" in found.stderr
