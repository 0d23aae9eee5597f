"""Names that a package imports when they are first used, so that `--help` loads neither NumPy nor Numba."""

import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any


def names_of(package: str, **homes: str) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """The package's `__getattr__` and `__dir__`. Each keyword is a name, with the module that holds it."""
    known = vars(sys.modules[package])

    def find(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return known.setdefault(name, getattr(import_module(f"{package}.{homes[name]}"), name))

    return find, lambda: sorted({*known, *homes})
