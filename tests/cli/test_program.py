"""What holds for every command."""

import os
import subprocess
import sys
from pathlib import Path

import click
import pytest

from likeliest import HMM
from likeliest.cli import main


@pytest.fixture
def model(tmp_path):
    HMM.train([[("café", "N")]]).save(tmp_path / "model")
    return tmp_path / "model"


def likeliest(*arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, input=None, **environment):
    command = [sys.executable, "-m", "likeliest", *map(str, arguments)]
    return subprocess.run(command, input=input, stdout=stdout, stderr=stderr, env=os.environ | environment)


def test_text_is_utf8_in_any_locale(model):
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = likeliest("hmm", "decode", model, input="café".encode(), **locale)
    assert (done.stdout.decode().strip(), done.stderr) == ("café/N", b"")


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_full_disk_says_so(model):
    with Path("/dev/full").open("wb") as full:
        done = likeliest("hmm", "convert", model, stdout=full)
    assert (done.returncode, done.stderr) == (
        1,
        b"Error: cannot write the results: No space left on device\n",
    )


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_only_the_first_use_says_that_it_compiles(model, tmp_path):
    reader, terminal = os.openpty()
    for _ in range(2):
        likeliest(
            "hmm", "decode", model, input="café".encode(), stderr=terminal, LIKELIEST_CACHE=str(tmp_path)
        )
    assert os.read(reader, 10_000).count(b"Compiling") == 1


def test_kernels_run_where_no_cache_can_be_written(model):
    done = likeliest("hmm", "likelihood", model, input="café".encode(), LIKELIEST_CACHE=str(model / "below"))
    assert (float(done.stdout), done.stderr) == (0, b"")


def test_help_loads_no_numerical_library():
    imports = likeliest("--help", PYTHONPROFILEIMPORTTIME="1").stderr.decode()
    assert "likeliest.cli" in imports
    assert "numpy" not in imports


def commands(group, *path):
    context = click.Context(group)
    yield path
    for name in group.list_commands(context) if isinstance(group, click.Group) else []:
        yield from commands(group.get_command(context, name), *path, name)


@pytest.mark.parametrize("path", list(commands(main)), ids=" ".join)
def test_every_help_has_an_example(run, path):
    assert "Example" in run(*path, "--help").stdout
