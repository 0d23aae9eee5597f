"""Says what the benchmarks ran on."""

import platform
from importlib.metadata import version

import llvmlite.binding
import psutil

PACKAGES = ["numba", "numpy", "hmmlearn", "dynamax", "jax", "nltk", "python-crfsuite", "kenlm", "pynini"]

if __name__ == "__main__":
    processor = f"{platform.machine()} ({llvmlite.binding.get_host_cpu_name()})"
    memory = psutil.virtual_memory().total / 2**30
    print(f"Measured on {platform.system()}: {psutil.cpu_count()} cores of {processor}, {memory:.0f} GiB.")
    versions = ", ".join(f"{name} {version(name)}" for name in PACKAGES)
    print(f"Python {platform.python_version()}, {versions}.")
