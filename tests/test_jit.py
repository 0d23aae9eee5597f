import math
import os
import subprocess
import sys

from pytest import approx

SCRIPT = """
import numpy as np
from likeliest import HMM
for size in (2, 8):
    print(HMM(np.full(size, 1 / size), np.eye(size), np.eye(size)).log_likelihood([1, 1]))
"""


def test_code_that_was_cached_under_another_signature_is_not_run(tmp_path):
    def answers():
        environment = os.environ | {"LIKELIEST_CACHE": str(tmp_path)}
        return list(
            map(float, subprocess.check_output([sys.executable, "-c", SCRIPT], env=environment).split())
        )

    expected = approx([math.log(1 / 2), math.log(1 / 8)])
    assert answers() == expected
    first, second = tmp_path.rglob("sweep.advance*.nbc")
    contents = first.read_bytes(), second.read_bytes()
    first.write_bytes(contents[1])
    second.write_bytes(contents[0])
    assert answers() == expected
