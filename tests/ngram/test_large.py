"""Training in partitions gives the bytes of training in memory, and leaves nothing behind."""

import dataclasses
import errno
import os
import re
import subprocess
import sys
from functools import partial

import numpy as np
import pytest

from likeliest import InputError, Mixture, NgramCounts, NgramModel, _memory
from likeliest.ngram import methods, trie
from likeliest.ngram.large import columns, finishing, merging, training, workshop

pytestmark = pytest.mark.filterwarnings("ignore:.*fallback discounts")


def random_lines(count, words=300, seed=0):
    random = np.random.default_rng(seed)
    ranks = (random.zipf(1.3, random.integers(0, 12)) % words for _ in range(count))
    return [" ".join(f"w{rank}" for rank in line) for line in ranks]


TEXT = random_lines(1500)
AWKWARD = ["<s> a b </s>", "", "a <s> b </s> c <unk>", "é " * 900, "</s>", "<s>", *TEXT[:400]]


@pytest.fixture
def partition(monkeypatch):
    """Makes all training from then on use the disk, in steps of so many bytes."""

    def in_steps(size=100_000):
        def small(*arguments):
            return dataclasses.replace(workshop.workshop_for(*arguments), step_bytes=size)

        monkeypatch.setattr(training, "workshop_for", small)
        monkeypatch.setattr(training, "in_memory_bytes", lambda _: 10**15)

    return in_steps


CASES = [
    *((TEXT, 3, {"smoothing": method}) for method in methods.METHODS),
    *((AWKWARD, 4, {"smoothing": method, "interpolate": False}) for method in methods.EITHER_FORM),
    *((AWKWARD, order, {}) for order in (1, 2, 5)),
    (TEXT, 5, {"prune": [0, 0, 1, 3]}),
    (TEXT, 4, {"prune": [2, 2, 1000]}),
    (TEXT, 3, {"vocabulary_size": 20}),
    (TEXT, 3, {"vocabulary": ["w1", "w2", "never"]}),
    (TEXT[:200], 7, {"characters": True}),
    (["a b"], 8, {}),
    ([[1, 2, 3], [2, 3]], 2, {}),
]


@pytest.mark.parametrize(("text", "order", "options"), CASES, ids=range(len(CASES)))
def test_partitions_give_the_same_bytes(text, order, options, partition, saved, tmp_path):
    expected = saved(NgramModel.train(text, order, **options))
    partition()
    model = NgramModel.train(iter(text), order, temp_dir=tmp_path, **options)
    assert saved(model) == expected
    del model  # Windows lists the files that it maps until then.
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("name", ["model.lm", "model.arpa", "model.lm.gz"])
def test_the_command_streams_the_same_file(name, partition, run, write, tmp_path):
    texts = [write("\n".join(lines), f"{number}.txt") for number, lines in enumerate([AWKWARD, TEXT] * 4)]
    command = ["lm", "train", *texts, "--order", 4, "--prune", "0,0,4", "-o", tmp_path / name]
    run(*command)
    expected = (tmp_path / name).read_bytes()
    (tmp_path / name).unlink()
    partition(400_000)
    run(*command)
    assert (tmp_path / name).read_bytes() == expected
    assert len(list(tmp_path.iterdir())) == len(texts) + 1


def test_wide_offsets_give_the_same_bytes(partition, saved, monkeypatch):
    monkeypatch.setattr(trie, "_NARROW_BELOW", 500)
    expected = saved(NgramModel.train(TEXT, 3, prune=[0, 0, 1]))
    partition(50_000)
    model = NgramModel.train(TEXT, 3, prune=[0, 0, 1])
    assert model.tables.suffixes.dtype == np.int64
    assert saved(model) == expected


def test_counts_and_keys_hold_past_32_bits(tmp_path):
    put, words = partial(columns.written, str(tmp_path)), 2**20
    keys = put(np.array([2**33 * words + 7, 5, 2**33 * words + 7]))
    counts, suffixes = put(np.array([2**32 - 2, 1, 2**31], np.uint32)), put(np.array([2**35, 1, 2**35]))
    level, within = merging._merge(str(tmp_path), keys, counts, suffixes, words, np.dtype(np.int64))
    assert [column[:].tolist() for column in level] == [
        [0, 2**33],
        [5, 7],
        [1, 2**32 - 2 + 2**31],
        [1, 2**35],
    ]
    assert within[:].tolist() == [1, 0, 1]


def test_offsets_hold_past_32_bits(tmp_path):
    with (tmp_path / "sparse").open("wb") as file:
        file.seek(2**32 + 5)
        file.write(b"\7\10")
    column = columns.Column(np.dtype(np.uint8), [file.name], np.array([0]), np.array([0, 2**32 + 7]))
    assert columns.chained([column, column])[2**33 + 11 :].tolist() == [0, 7, 8]
    assert column.search(8) == 2**32 + 6
    words, bounds = np.arange(60, dtype=np.int32), np.array([5, 7, 65])
    near, far = (trie.directory_part(words, bounds + shift, 60) for shift in (0, 2**33))
    assert near.any()
    assert far.tolist() == np.where(near, near + 2**33, 0).tolist()


@pytest.mark.parametrize(
    ("module", "failure", "message"),
    [
        (merging, OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)), "No space left.*--temp-dir"),
        (finishing, KeyboardInterrupt(), "Aborted"),
    ],
)
def test_a_failure_leaves_the_old_model_and_nothing_else(
    module, failure, message, partition, run, write, tmp_path, monkeypatch
):
    def fail(*_):
        raise failure

    text, old = write("\n".join(TEXT)), write("the old model", "model.lm")
    partition()
    monkeypatch.setattr(module, "written", fail)
    assert re.search(message, run("lm", "train", text, "-o", old, exit_code=1).output)
    assert sorted(tmp_path.iterdir()) == [text, old]
    assert old.read_text() == "the old model"


def test_bad_text_is_named_after_spilling_began(partition, run, write, tmp_path):
    texts = [*(write("a b\n", f"{number}.txt") for number in range(200)), write(b"a\n\xff\n", "bad.txt")]
    partition()
    assert "bad.txt, line 2" in run("lm", "train", *texts, "-o", tmp_path / "m", exit_code=1).output
    assert len(list(tmp_path.iterdir())) == len(texts)
    with pytest.raises(InputError, match="no text to train on"):
        NgramModel.train(["", " "])


@pytest.mark.parametrize(
    ("size", "count"), [("700M", 700 << 20), ("1.5 GiB", 3 << 29), ("2gb", 2 << 30), (2**31, 2**31)]
)
def test_sizes(size, count):
    assert workshop.bytes_in(size) == count


@pytest.mark.parametrize(
    ("options", "message"),
    [
        *((["--memory", size], "at least 350M") for size in ("700", "10M", "-2G", "lots", "")),
        (["--temp-dir", "missing"], "not a folder"),
    ],
)
def test_bad_resources_are_refused(options, message, run, write, tmp_path):
    assert message in run("lm", "train", write("a b"), "-o", tmp_path / "m", *options, exit_code=1).output


@pytest.mark.parametrize(
    ("listing", "folder", "names"),
    [
        ("0::/jobs/7\n", "jobs", ("memory.max", "memory.current", "")),
        (
            "5:cpu:/\n4:memory:/docker/1f\n",
            "memory",
            ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
        ),
    ],
)
def test_a_container_limits_the_memory_that_is_available(listing, folder, names, tmp_path):
    limit, usage, prefix = names
    contents = {
        "proc/self/cgroup": listing,
        "sys/fs/cgroup/jobs/7/memory.max": "max\n",
        f"sys/fs/cgroup/{folder}/{limit}": "9000\n",
        f"sys/fs/cgroup/{folder}/{usage}": "5000\n",
        f"sys/fs/cgroup/{folder}/memory.stat": f"anon 4000\n{prefix}inactive_file 700\n",
    }
    for name, content in contents.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
    assert _memory.available(tmp_path) == 4700


def test_the_default_budget_follows_the_free_memory(monkeypatch, saved):
    text, spills = TEXT * 150, []
    monkeypatch.setattr(
        training, "scratch_folder", lambda place: spills.append(place) or columns.scratch_folder(place)
    )
    expected = saved(NgramModel.train(text, 5))
    assert not spills
    monkeypatch.setattr(_memory, "available", lambda: 250 * 2**20)
    assert saved(NgramModel.train(text, 5)) == expected
    assert spills
    with pytest.raises(InputError, match=r"a vocabulary of [\d,]+ words or more needs about"):
        NgramModel.train(map(str, range(10**7)))


@pytest.mark.parametrize(
    ("words", "message"), [(2 * 10**6, "counting the longest line"), (10**7, "a line of")]
)
def test_a_line_that_cannot_fit_is_refused(words, message, monkeypatch, tmp_path):
    monkeypatch.setattr(_memory, "resident", lambda: 200 * 2**20)
    with pytest.raises(InputError, match=f"{message}.*raise --memory"):
        NgramModel.train(["a " * words], 5, memory="400M", temp_dir=tmp_path)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
def test_the_process_stays_within_its_memory(write, tmp_path, monkeypatch):
    monkeypatch.setenv("LIKELIEST_THREADS", "64")
    rows = np.random.default_rng(0).integers(0, 5000, (150_000, 20)).tolist()
    text = write("\n".join(" ".join(map(str, row)) for row in rows))
    script = "import atexit; atexit.register(lambda: print(open('/proc/self/status').read()))\n"
    script += "from likeliest.cli import main; main()"
    command = ["lm", "train", text, "--order", "5", "--memory", "400M", "-o", tmp_path / "model.lm"]
    status = subprocess.run(
        [sys.executable, "-c", script, *command], capture_output=True, text=True, check=True
    )
    assert int(status.stdout.split("VmHWM:")[1].split()[0]) < 400 * 1024
    assert NgramModel.load(tmp_path / "model.lm").sizes[-1] > 2_500_000


@pytest.mark.parametrize("options", [[], ["--field", "text"]])
def test_a_long_line_is_refused_before_it_is_read(options, run, write, tmp_path, monkeypatch):
    monkeypatch.setattr(_memory, "resident", lambda: 250 * 2**20)
    text = write(b"a " * 3_000_000 + b"\xff")
    result = run("lm", "train", text, "-o", tmp_path / "m", "--memory", "400M", *options, exit_code=1)
    assert re.search("line 1: a line is longer than.*raise --memory", result.stderr)


def test_work_in_memory_is_refused_if_that_would_run_out(monkeypatch):
    counts = NgramCounts.from_text(TEXT)
    model = counts.estimate()
    monkeypatch.setattr(_memory, "available", lambda: 1000)
    monkeypatch.setattr(_memory, "_MARGIN", 1000)
    mixture = Mixture([model, model])
    for job in (lambda: counts.add(TEXT), lambda: counts + counts, counts.estimate, mixture.merge):
        with pytest.raises(InputError, match="works in memory, and needs more than"):
            job()
