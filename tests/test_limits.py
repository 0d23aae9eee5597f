import re
from pathlib import Path

from likeliest import limits


def test_the_page_states_every_limit_with_its_value():
    page = (Path(__file__).parent.parent / "docs/limits.md").read_text("utf-8")
    stated = {name: value for value, name in re.findall(r"\| (\S+) \| `([A-Z_]+)` \|", page)}
    assert stated == {name: f"{value:,}" for name, value in vars(limits).items() if name.isupper()}
