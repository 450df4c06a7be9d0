import pytest
from hypothesis import settings

from msa_lib.data.datasets import load_dataset
from msa_lib.data.english import Dependencies
from msa_lib.papers.rntn.task import TreeTask
from tests.tiny_encoder import make_encoder

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def cache(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("MSA_CACHE_DIR", str(folder))
    return folder


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    return str(make_encoder(tmp_path_factory.mktemp("encoder")))


@pytest.fixture(scope="session")
def aspects():
    return load_dataset("sample", "aspects")


@pytest.fixture(scope="session")
def sample():
    return load_dataset("sample")


@pytest.fixture(scope="session")
def task(sample):
    return TreeTask(sample.train, sample.validation)


@pytest.fixture
def chain_parser(monkeypatch):
    """For spaCy, whose model is a large download: each word hangs on the one before."""

    def parse(sentences):
        return [Dependencies(list(range(-1, len(w) - 1)), ["dep"] * len(w)) for w in sentences]

    monkeypatch.setattr("msa_lib.data.english.parse", parse)
    monkeypatch.setattr("msa_lib.data.english_files.at_hand", lambda: None)
