"""spaCy's large English model: its dependency parser, and its GloVe vectors."""

import zlib
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from msa_lib.data import english_files

VECTOR_SIZE = 300
WORDS_PER_BATCH = 3_000


class Dependencies(NamedTuple):
    """A tree, or several, over the words of a sentence."""

    heads: list[int]  # each word's head, or -1 for a root
    relations: list[str] | None = None  # to its head; only a parser gives these


@cache
def _model() -> Any:
    folder = english_files.folder()
    import spacy

    return spacy.load(folder, exclude=["tagger", "attribute_ruler", "lemmatizer", "ner", "senter"])


@cache
def _vector_index() -> tuple[Path, pd.Series, int]:
    """The table's file, each word's row by its hash, and where the rows start."""
    folder = english_files.folder() / "vocab"
    import srsly  # comes with spaCy

    start = np.load(folder / "vectors", mmap_mode="r").offset
    rows = srsly.read_msgpack(folder / "key2row")
    hashes = np.fromiter(rows, np.uint64)
    return folder / "vectors", pd.Series(np.fromiter(rows.values(), np.int64), hashes), start


def parse(sentences: Sequence[Sequence[str]]) -> list[Dependencies]:
    if not sentences:
        return []
    nlp = _model()
    from spacy.tokens import Doc
    from spacy.training.batchers import minibatch_by_words

    trees = []
    for batch in minibatch_by_words(sentences, WORDS_PER_BATCH):
        with nlp.memory_zone():  # or it would remember every new word
            for doc in nlp.pipe(
                [Doc(nlp.vocab, words=list(w)) for w in batch], batch_size=len(batch)
            ):
                heads = [-1 if token.head.i == token.i else token.head.i for token in doc]
                trees.append(Dependencies(heads, [token.dep_ for token in doc]))
    return trees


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
