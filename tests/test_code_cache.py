import math
import os
import subprocess
import sys

import pytest
from pytest import approx

SCRIPT = """
import numpy as np
from numba.core import event
from likeliest import HMM
with event.install_recorder("numba:compile") as compilations:
    for size in (2, 8):
        print(HMM(np.full(size, 1 / size), np.eye(size), np.eye(size)).log_likelihood([1, 1]))
print(len(compilations.buffer))
"""


def compiles(cache, prelude=""):
    """Whether a new process has to compile. Its answers must be right either way."""
    environment = os.environ | {"LIKELIEST_CACHE": str(cache)}
    *answers, count = map(
        float, subprocess.check_output([sys.executable, "-c", prelude + SCRIPT], env=environment).split()
    )
    assert answers == approx([math.log(1 / 2), math.log(1 / 8)])
    return count > 0


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cache")
    assert compiles(folder)
    return folder


def test_a_second_process_compiles_nothing_and_writes_nothing(cache):
    before = {path: path.stat().st_mtime_ns for path in cache.rglob("*")}
    assert not compiles(cache)
    assert {path: path.stat().st_mtime_ns for path in cache.rglob("*")} == before


def test_damaged_code_and_code_of_another_signature_are_replaced(cache):
    first, second = cache.rglob("*sweep.advance.*")
    content = first.read_bytes()
    first.write_bytes(content[:-9])
    second.write_bytes(content)
    assert compiles(cache)
    assert not compiles(cache)


def test_a_user_with_no_home_compiles():
    assert compiles(
        "", "import platformdirs\ndef fail(_): raise RuntimeError\nplatformdirs.user_cache_dir = fail"
    )
