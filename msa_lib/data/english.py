"""spaCy's large English model, for its dependency parser and its GloVe vectors."""

import zlib
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from importlib.metadata import distributions
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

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


def _folder() -> Path:
    package = find_spec(MODEL)
    if not (package and package.origin and is_installed()):
        raise DataError(
            f"Parser trees and GloVe vectors need spaCy and its model {MODEL}. In a clone, run "
            f"`make english`; elsewhere, `pip install spacy && python -m spacy download {MODEL}`."
        )
    return next(Path(package.origin).parent.glob(f"{MODEL}-*"))


@cache
def _model() -> Any:
    folder = _folder()
    import spacy

    return spacy.load(folder, exclude=["tagger", "attribute_ruler", "lemmatizer", "ner"])


@cache
def _vector_index() -> tuple[Path, pd.Series, int]:
    """The table's file, each word's row by its hash, and where the rows start."""
    folder = _folder() / "vocab"
    import srsly  # comes with spaCy

    start = np.load(folder / "vectors", mmap_mode="r").offset
    rows = srsly.read_msgpack(folder / "key2row")
    hashes = np.fromiter(rows, np.uint64)
    return folder / "vectors", pd.Series(np.fromiter(rows.values(), np.int64), hashes), start


def parse(sentences: Sequence[Sequence[str]]) -> list[Dependencies]:
    nlp = _model()
    from spacy.tokens import Doc

    documents = nlp.pipe(Doc(nlp.vocab, words=list(words)) for words in sentences)
    return [
        Dependencies([-1 if t.head.i == t.i else t.head.i for t in doc], [t.dep_ for t in doc])
        for doc in documents
    ]


@lru_cache(maxsize=50_000)
def glove(word: str) -> np.ndarray:
    """Zeros for a word that GloVe lacks, in lower case and as written.

    It is read from the file: loading the model would take 700 MB, and several seconds.
    """
    table, rows, start = _vector_index()
    from spacy.strings import get_string_id

    for form in (word.lower(), word):
        if (row := rows.get(np.uint64(get_string_id(form)))) is not None:
            return np.fromfile(table, "<f4", VECTOR_SIZE, offset=start + 4 * VECTOR_SIZE * row)
    return np.zeros(VECTOR_SIZE, np.float32)


def random_vector(word: str) -> np.ndarray:
    """A fixed stand-in for `glove`, so that the samples run without spaCy."""
    rng = np.random.RandomState(zlib.crc32(word.lower().encode()))
    return rng.normal(0, 0.4, VECTOR_SIZE).astype(np.float32)


VECTORS: dict[str, Callable[[str], np.ndarray]] = {"glove": glove, "random": random_vector}
