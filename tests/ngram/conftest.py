import warnings

import arpa_reference
import pytest

from likeliest import LikeliestWarning, NgramModel


@pytest.fixture(scope="session")
def folder(shared):
    return shared / "conformance" / "ngram"


@pytest.fixture(scope="session")
def train():
    """`NgramModel.train`, for texts so small that they need the fallback discounts."""

    def quietly(*arguments, **options):
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*fallback discounts", LikeliestWarning)
            return NgramModel.train(*arguments, **options)

    return quietly


@pytest.fixture(scope="session")
def lines(examples):
    return (examples / "text.txt").read_text().splitlines()


@pytest.fixture(scope="session")
def model(train, lines):
    return train(lines, 3)


@pytest.fixture(scope="session")
def saved(tmp_path_factory):
    """The bytes that a model is saved as."""
    folder = tmp_path_factory.mktemp("saved")

    def content(model, name="model.lm"):
        model.save(folder / name)
        return (folder / name).read_bytes()

    return content


@pytest.fixture(scope="session")
def entries_of(tmp_path_factory):
    """A model's ARPA file, as `arpa_reference` reads it."""
    path = tmp_path_factory.mktemp("entries") / "model.arpa"

    def entries(model):
        model.save(path)
        return arpa_reference.read(path)

    return entries
