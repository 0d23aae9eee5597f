import errno
import gzip
import pickle
import stat

import numpy as np
import psutil
import pytest
from safetensors.numpy import load_file

from likeliest import InputError, LikeliestError, _store
from likeliest._files import writing

FORMAT = _store.Format("toy", 2)
ARRAYS = {
    "bytes": np.arange(3, dtype=np.uint8),
    "strided": np.arange(12.0).reshape(3, 4).T,
    "empty": np.zeros((0, 2), np.int32),
}


def load(path, format=FORMAT):
    with _store.loading(path, format) as stored:
        return stored


@pytest.fixture
def saved(tmp_path):
    _store.save(tmp_path / "model", FORMAT, {"order": 3}, ARRAYS)
    return tmp_path / "model"


@pytest.mark.parametrize("name", ["model", "model.gz", "model.xz", "model.bz2"])
def test_arrays_come_back_read_only_and_aligned(tmp_path, name):
    _store.save(tmp_path / name, FORMAT, {"order": 3}, ARRAYS)
    stored = load(tmp_path / name)
    assert (stored.version, stored.settings) == (2, {"order": 3})
    np.testing.assert_equal(stored.arrays, ARRAYS)
    assert all(array.flags.aligned and not array.flags.writeable for array in stored.arrays.values())


@pytest.mark.parametrize(("size", "mapped"), [(10, False), (2**21, True)])
def test_only_a_large_file_is_held_open(tmp_path, size, mapped):
    _store.save(tmp_path / "model", FORMAT, {}, {"numbers": np.arange(size)})
    numbers = load(tmp_path / "model").arrays["numbers"]
    assert numbers[-1] == size - 1
    assert any(str(tmp_path) in file.path for file in psutil.Process().open_files()) == mapped


def test_the_safetensors_library_reads_the_file(saved):
    np.testing.assert_equal(load_file(saved), ARRAYS)


def test_every_cut_and_every_changed_byte_is_noticed(saved, write):
    content = saved.read_bytes()
    for index in range(len(content)):
        changed = content[:index] + bytes([content[index] ^ 1]) + content[index + 1 :]
        for damaged in (content[:index], changed):
            with pytest.raises(InputError, match="bad"):
                load(write(damaged, "bad"))


def test_other_kinds_and_newer_versions_are_named(saved, write):
    with pytest.raises(InputError, match="this is a saved toy; give a saved tagger"):
        load(saved, _store.Format("tagger", 2))
    with pytest.raises(InputError, match=r"format version 2.*upgrade"):
        load(saved, _store.Format("toy", 1))
    with pytest.raises(InputError, match="a Python pickle"):
        load(write(pickle.dumps([1])))


@pytest.mark.parametrize(
    ("failure", "raised", "message"),
    [
        (OSError(errno.ENOSPC, "No space left on device"), LikeliestError, "No space left"),
        (KeyboardInterrupt("stop"), KeyboardInterrupt, "stop"),
    ],
)
def test_a_failed_write_leaves_the_old_file_and_nothing_else(write, tmp_path, failure, raised, message):
    def fail_midway():
        with writing(path) as stream:
            stream.write(b"new")
            raise failure

    path = write("old")
    with pytest.raises(raised, match=message):
        fail_midway()
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_replacing_keeps_links_and_permissions(write, tmp_path):
    target, link = write("old", "target"), tmp_path / "link.gz"
    target.chmod(0o640)
    link.symlink_to(target)
    with writing(link) as stream:
        stream.write(b"new")
    assert link.is_symlink()
    assert (gzip.decompress(target.read_bytes()), stat.S_IMODE(target.stat().st_mode)) == (b"new", 0o640)
