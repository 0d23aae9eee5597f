"""The package as a user gets it: from a wheel, away from the checkout, and in processes of its own."""

import multiprocessing
import os
import shutil
import subprocess
import sys
import zipfile
from concurrent.futures import ProcessPoolExecutor
from operator import methodcaller
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder

from likeliest import HMM, Grammar, HMMClassifier, Lattice, NgramModel, Tagger

ROOT = Path(__file__).parent.parent
STORED = ROOT / "tests/stored"
WORDS = ["the", "fire", "gives", "light"]


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    (wheel,) = WheelBuilder(str(ROOT)).build(
        directory=str(tmp_path_factory.mktemp("dist")), versions=["standard"]
    )
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder)
    return folder


def test_the_wheel_holds_every_file_of_the_package(installed):
    def files(root):
        found = (root / "likeliest").rglob("*.*")
        return {path.relative_to(root) for path in found if "__pycache__" not in path.parts}

    assert files(installed) == files(ROOT / "src")
    assert Path("likeliest/py.typed") in files(installed)


def test_it_trains_and_decodes_with_no_home_and_writes_nothing_beside_itself(installed, examples, tmp_path):
    def python(*arguments):
        done = subprocess.run(
            [sys.executable, *arguments], cwd=tmp_path, env=environment, capture_output=True
        )
        assert (done.returncode, done.stderr) == (0, b"")
        return done.stdout.decode()

    # Permissions do not bind the superuser, but nobody can write below a file.
    nowhere = str(Path(shutil.copy(examples / "casino.txt", tmp_path), "below"))
    environment = os.environ | dict.fromkeys(["HOME", "XDG_CACHE_HOME"], nowhere)
    environment |= {"PYTHONPATH": str(installed), "PYTHONDONTWRITEBYTECODE": "1", "LIKELIEST_CACHE": ""}
    before = set(installed.rglob("*"))
    assert python("-c", "import likeliest; print(likeliest.__file__)").startswith(str(installed))
    python("-m", "likeliest", "hmm", "train", "casino.txt", "-o", "model")
    decoded = python("-m", "likeliest", "hmm", "decode", "model", examples / "rolls.txt")
    assert decoded.splitlines()[::2] == (examples / "rolls.txt").read_text().splitlines()
    assert set(installed.rglob("*")) == before
    assert {path.name for path in tmp_path.iterdir()} == {"casino.txt", "model"}


@pytest.mark.filterwarnings("ignore:.*multi-threaded.*:DeprecationWarning")
@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
def test_every_model_works_in_a_child_process(method, examples):
    calls = [
        (methodcaller("decode_many", [WORDS] * 3), HMM.load(STORED / "hmm-v1.bin")),
        (methodcaller("classify", WORDS), HMMClassifier.load(STORED / "classifier-v1.bin")),
        (methodcaller("tag_many", [WORDS] * 300), Tagger.load(STORED / "tagger-v1.bin.xz")),
        (methodcaller("score", "the cook slept ."), NgramModel.load(STORED / "ngram-v1.bin")),
        (methodcaller("best_sentence"), Lattice.load(examples / "lattices/dev/sea.slf")),
        (methodcaller("parse_many", [WORDS] * 3), Grammar.load(STORED / "grammar-v1.bin.xz")),
    ]
    expected = [call(model) for call, model in calls]
    with ProcessPoolExecutor(1, multiprocessing.get_context(method)) as pool:
        assert [pool.submit(call, model).result(120) for call, model in calls] == expected
