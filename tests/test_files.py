import pytest
from damage import altered, outcomes

from likeliest import LikeliestError
from likeliest._files import files_in, writing
from likeliest.corpus import read_lines

LINES = [(number, f"line {number} of the café") for number in range(1, 200)]


@pytest.mark.parametrize("suffix", [".gz", ".bz2", ".xz", ".zst"])
def test_damaged_compression_is_an_error(tmp_path, suffix):
    path, text = tmp_path / f"text{suffix}", "\n".join(line for _, line in LINES).encode()
    with writing(path) as stream:
        stream.write(text)
    content = path.read_bytes()
    assert len(content) < len(text) / 2
    assert list(read_lines(path.rename(tmp_path / "unnamed"))) == LINES
    for size in range(1, len(content), 7):
        path.write_bytes(content[:size])
        with pytest.raises(LikeliestError, match="damaged"):
            list(read_lines(path))

    def read(path):
        assert list(read_lines(path)) in (LINES, []) or suffix == ".zst"  # It is written with no checksum.

    assert outcomes(read, altered(content, 200), path)["error"] > 100


def test_a_folder_stands_for_its_data_in_the_order_that_people_count(tmp_path):
    for name in ("10.txt", "2.txt", ".DS_Store", "Thumbs.db", "~$2.txt", ".~lock.2.txt#"):
        (tmp_path / name).touch()
    assert files_in(tmp_path) == [str(tmp_path / "2.txt"), str(tmp_path / "10.txt")]
