"""Imports run one way, as docs/architecture.md says."""

import ast
from pathlib import Path

import likeliest

ROOT = Path(likeliest.__file__).parent
LAYERS = [
    ["corpus"],
    ["hmm", "tagging", "ngram"],
    ["lattice"],
    ["exact"],
    ["grammar"],
    ["explain", "evaluate"],
    ["cli"],
]
RANKS = {package: rank for rank, packages in enumerate(LAYERS, 1) for package in packages}


def test_no_module_imports_a_package_above_or_beside_its_own():
    faults, checked = [], 0
    for path in set(ROOT.rglob("*.py")) - {ROOT / "__init__.py", ROOT / "__main__.py"}:
        own, tree = path.relative_to(ROOT).parts[0], ast.parse(path.read_text("utf-8"))
        for node in ast.walk(tree):
            if not (isinstance(node, ast.ImportFrom) and node.module.startswith("likeliest.")):
                continue
            other, checked = node.module.split(".")[1], checked + 1
            is_hook = other == "explain" and node not in tree.body
            if other != own and other in RANKS and RANKS[other] >= RANKS.get(own, 0) and not is_hook:
                faults.append(f"{path.relative_to(ROOT)} imports {node.module}")
    assert (faults, checked > 500) == ([], True)
