import json
import os
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from likeliest.cli import main

ROOT = Path(__file__).parent.parent

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder that holds `conformance/` and `data/`, which are not part of this project."""
    folder = Path(os.environ.get("LIKELIEST_DATA", ROOT.parent / "shared"))
    if not (folder / "conformance").is_dir():
        pytest.skip(f"no reference data in {folder}; set LIKELIEST_DATA")
    return folder


@pytest.fixture(scope="session")
def examples():
    return ROOT / "examples"


@pytest.fixture
def write(tmp_path):
    """Writes text or bytes to a new file, exactly as given, and returns its path."""

    def write_file(content, name="data.txt"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write_file


@pytest.fixture(scope="session")
def run():
    """Runs `likeliest` in this process and checks its exit code. With --json the result has `.records`."""

    def run_command(*arguments, input=None, exit_code=0):
        words = [str(argument) for argument in arguments]
        result = CliRunner().invoke(main, words, input=input, catch_exceptions=False)
        assert result.exit_code == exit_code, result.output
        if "--json" in words:
            lines = result.stdout.split("\n")[:-1]
            result.records = [json.loads(line, parse_constant=pytest.fail) for line in lines]
        return result

    return run_command


def pytest_make_parametrize_id(val, argname):
    """Compressed bytes hold the time, and parallel workers must agree on the names of the tests."""
    return argname if isinstance(val, bytes) or (isinstance(val, str) and len(val) > 200) else None
