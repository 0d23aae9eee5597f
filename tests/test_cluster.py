"""Work on a real Dask cluster on loopback, started with Dask's own commands."""

import json
import os
import subprocess
import sys
from functools import partial

import numpy as np
import pytest
from distributed import Client

from likeliest import InputError, NgramModel, Tagger, _cluster
from likeliest.ngram import Mixture
from likeliest.ngram.large import workshop

DASK = [sys.executable, "-m", "dask"]
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Cluster:
    def __init__(self, folder):
        self.folder, self.processes = folder, []
        self.file = folder / "scheduler.json"

    def start(self, *arguments):
        command = [*DASK, *arguments, *LOOPBACK, "--scheduler-file", self.file]
        self.processes.append(subprocess.Popen(command, cwd=self.folder, stderr=subprocess.DEVNULL))

    def add_worker(self):
        self.start("worker", "--nthreads", "1", "--no-nanny", "--local-directory", self.folder)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    cluster = Cluster(tmp_path_factory.mktemp("cluster"))
    try:
        cluster.start("scheduler", "--port", "0")
        cluster.add_worker()
        cluster.add_worker()
        with Client(scheduler_file=cluster.file, timeout=120, set_as_default=False) as cluster.client:
            cluster.client.wait_for_workers(2, timeout=120)
            cluster.address = cluster.client.scheduler.address
            yield cluster
    finally:
        for process in cluster.processes:
            process.kill()
            process.wait()


@pytest.fixture(scope="module")
def text(tmp_path_factory):
    rows = np.random.default_rng(0).zipf(1.2, (20_000, 10)) % 50_000
    path = tmp_path_factory.mktemp("text") / "text.txt"
    np.savetxt(path, rows, "w%d")
    return path


@pytest.fixture(scope="module")
def model(text):
    """Training here first also leaves the workers nothing to compile."""
    path = text.with_name("model.lm")
    NgramModel.train(text, 4, prune=[0, 0, 1]).save(path)
    return path


def test_a_cluster_trains_the_same_bytes(cluster, text, model, run, tmp_path):
    output = tmp_path / "model.lm"
    run("lm", "train", text, "--order", 4, "--prune", "0,0,1", "-o", output, "--scheduler", cluster.address)
    assert output.read_bytes() == model.read_bytes()
    assert list(tmp_path.iterdir()) == [output]


@pytest.mark.parametrize(
    "command", [["score"], ["score", "--max-perplexity", "300"], ["perplexity", "--json"]]
)
def test_commands_score_the_same(command, cluster, text, model, run):
    expected = run("lm", *command, model, text, text).stdout
    assert expected
    assert run("lm", *command, model, text, text, "--scheduler", cluster.address).stdout == expected


def test_a_bad_record_keeps_its_place(cluster, model, run, write):
    records = write("\n".join([json.dumps({"text": "w1 w2"}), "{", json.dumps({"text": "w3"})]))
    command = "lm", "score", model, records, "--field", "text", "--json"
    spread = run(*command, "--scheduler", cluster.address, exit_code=1)
    assert spread.records == run(*command, exit_code=1).records
    assert "error" in spread.records[1]


def test_batches_score_the_same(cluster, text, model):
    lines, lm = ["", *text.read_text().splitlines()], NgramModel.load(model)
    for scorer in (lm, Mixture([lm, lm])):
        assert scorer.score_many(lines, client=cluster.client).tolist() == scorer.score_many(lines).tolist()
    assert lm.score_many([], client=cluster.client).tolist() == []


@pytest.fixture(scope="module")
def tagger(examples, tmp_path_factory):
    path = tmp_path_factory.mktemp("tagger") / "model.tagger"
    Tagger.train(examples / "tagged.txt").save(path)
    return path


def test_batches_are_tagged_the_same(cluster, tagger, examples):
    sentences = [[], *map(str.split, (examples / "sentences.txt").read_text().splitlines())] * 5000
    model = Tagger.load(tagger)
    expected = model.tag_many(sentences)
    assert model.tag_many(map(iter, sentences), client=cluster.client) == expected


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ("time flies\n\nthe cat\n", "lines.txt"),
        ("time\nflies\n\nthe\ncat\n", "columns.txt"),
        ("# text\n1\ttime" + "\t_" * 8 + "\n\n", "words.conllu"),
    ],
)
def test_the_command_tags_the_same(content, name, cluster, tagger, run, write):
    command = "tag", "run", tagger, write(content, name)
    expected = run(*command).stdout
    assert "time" in expected
    assert run(*command, "--scheduler", cluster.address).stdout == expected


def test_a_folder_that_workers_lack_is_named(cluster, tmp_path):
    with pytest.raises(InputError, match="does not share this folder"):
        _cluster.require_shared(cluster.client, str(tmp_path / "elsewhere"))


@pytest.mark.parametrize("address", ["", "nonsense://127.0.0.1"])
def test_a_bad_address_is_named(address, text, run, tmp_path):
    assert (
        "dask scheduler"
        in run("lm", "train", text, "-o", tmp_path / "m", "--scheduler", address, exit_code=1).output
    )


def dying_steps(monkeypatch, marker, at_stage):
    """The first worker to finish a step of one stage is killed before it can say so."""

    def die_once(step):
        result = step()
        try:
            marker.touch(exist_ok=False)
        except FileExistsError:
            return result
        os.kill(os.getpid(), 9)

    def sabotaged(self, title, step, *arguments):
        if title != at_stage:
            return plain(self, title, step, *arguments)
        steps = [partial(die_once, partial(step, self.folder, *row)) for row in zip(*arguments, strict=False)]
        return self.run(steps, lambda _: None)

    plain = workshop.Workshop.map
    monkeypatch.setattr(workshop.Workshop, "map", sabotaged)


def test_lost_workers(cluster, text, model, run, write, tmp_path, monkeypatch):
    """This comes last, because it ends both workers."""
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    dying_steps(monkeypatch, tmp_path / "first", "Merging order 3")
    trained = NgramModel.train(text, 4, prune=[0, 0, 1], temp_dir=scratch, client=cluster.client)
    trained.save(output := tmp_path / "model.lm")
    assert output.read_bytes() == model.read_bytes()
    assert len(cluster.client.nthreads()) == 1

    dying_steps(monkeypatch, tmp_path / "second", "Smoothing order 2")
    monkeypatch.setattr(_cluster, "WORKERLESS_SECONDS", 0.2)
    command = "lm", "train", text, "-o", output, "--temp-dir", scratch, "--scheduler", cluster.address
    assert "no workers" in run(*command, exit_code=1).output
    assert output.read_bytes() == model.read_bytes()
    assert list(scratch.iterdir()) == []
