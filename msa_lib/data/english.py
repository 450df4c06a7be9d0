"""spaCy's large English model, for its dependency parser and its GloVe vectors."""

import zlib
from collections.abc import Sequence
from functools import cache
from importlib.metadata import distributions
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np

from msa_lib.errors import DataError

MODEL = "en_core_web_lg"
VECTOR_SIZE = 300


class Dependencies(NamedTuple):
    """A tree, or several, over the words of a sentence."""

    heads: list[int]  # each word's head, or -1 for a root
    relations: list[str] | None = None  # to its head; only a parser gives these


def is_installed() -> bool:
    return all(find_spec(name) for name in ("spacy", MODEL))


def installed_version() -> list[str]:
    """The model's, or nothing."""
    return [found.version for found in distributions(name=MODEL)]


@cache
def _model() -> Any:
    try:
        import spacy

        return spacy.load(MODEL, exclude=["tagger", "attribute_ruler", "lemmatizer", "ner"])
    except (ImportError, OSError) as error:
        raise DataError(
            f"Parser trees and GloVe vectors need spaCy and its model {MODEL}. In a clone, run "
            f"`make english`; elsewhere, `pip install spacy && python -m spacy download {MODEL}`."
        ) from error


def parse(sentences: Sequence[Sequence[str]]) -> list[Dependencies]:
    nlp = _model()
    from spacy.tokens import Doc

    documents = nlp.pipe(Doc(nlp.vocab, words=list(words)) for words in sentences)
    return [
        Dependencies([-1 if t.head.i == t.i else t.head.i for t in doc], [t.dep_ for t in doc])
        for doc in documents
    ]


def glove(word: str) -> np.ndarray:
    """Zeros for a word that GloVe lacks, in lower case and as written."""
    vocabulary = _model().vocab
    return vocabulary.get_vector(word.lower() if vocabulary.has_vector(word.lower()) else word)


def random_vector(word: str) -> np.ndarray:
    """A fixed stand-in for `glove`, so that the samples run without spaCy."""
    rng = np.random.RandomState(zlib.crc32(word.lower().encode()))
    return rng.normal(0, 0.4, VECTOR_SIZE).astype(np.float32)


VECTORS = {"glove": glove, "random": random_vector}
