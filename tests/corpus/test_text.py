import re
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from likeliest import InputError
from likeliest.corpus import read_blocks, read_lines, split_tokens


@given(st.text(st.sampled_from("ab \t\r\n\f\v\x1c\x85\xa0\u2028\u3000é")))
def test_tokens_split_as_bytes_do(line):
    assert split_tokens(line) == [token.decode() for token in line.encode().split()]


@pytest.mark.parametrize("size", [1, 2, 3, 7, 100])
def test_blocks_hold_whole_lines_whatever_their_size(write, size):
    blocks = list(read_blocks(write("\ufeffé a\r\n\r\n\ufeffb\u2028c\rd"), size=size))
    lines = [numbered for block in blocks for numbered in enumerate(block.lines(), block.first_line)]
    assert lines == [(1, "é a"), (2, ""), (3, "b\u2028c"), (4, "d")]


@pytest.mark.parametrize("size", [1, 2, 3, 100])
def test_line_ends_do_not_depend_on_where_blocks_are_cut(write, size):
    for text in map("".join, product("a\r\n", repeat=5)):
        wanted = re.sub(r"\r{1,2}\n|\r", "\n", text).removesuffix("\n") + "\n"
        assert "".join(block.text for block in read_blocks(write(text), size=size)) == wanted


def test_a_line_past_the_limit_is_refused(write):
    with pytest.raises(InputError, match="line 2: a line is longer than the limit"):
        list(read_blocks(write("a\n" + "b" * 20), size=4, longest=10))


@pytest.mark.parametrize("encoding", ["klingon", "hex"])
def test_an_unknown_encoding_is_named(write, encoding):
    with pytest.raises(InputError, match=f"no text encoding '{encoding}'"):
        list(read_lines(write("a"), encoding))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match="absent: cannot be read: No such file"):
        list(read_lines(tmp_path / "absent"))
