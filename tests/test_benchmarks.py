"""The command that fills the performance page. Nothing is timed here."""

import runpy
from pathlib import Path

RUNNER = runpy.run_path(Path(__file__).parent.parent / "benchmarks/run.py")


def test_each_table_is_replaced_unless_its_script_fails(tmp_path):
    def page(first):
        sections = [("say.py 5µs", first), ("absent.py", "old\n"), ("say.py other", "old\n")]
        return "".join(
            f"Text.\n<!-- benchmarks/{name} -->\n{table}<!-- end -->\n" for name, table in sections
        )

    for folder in ("docs", "benchmarks"):
        (tmp_path / folder).mkdir()
    (tmp_path / "benchmarks/say.py").write_text(r"import sys; print('| \\1', sys.argv[1])")
    (path := tmp_path / "docs/page.md").write_text(page("old\n"), "utf-8")
    assert RUNNER["update"](path, "5|absent") == ["benchmarks/absent.py"]
    assert path.read_text("utf-8") == page("\n| \\1 5µs\n\n")
