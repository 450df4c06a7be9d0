"""A modality step by step, as a model reads it: words become their vectors."""

import shutil
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from msa_lib.data import english, english_files
from msa_lib.data.multimodal.utterances import Utterances
from msa_lib.data.words import words_of
from msa_lib.errors import DataError
from msa_lib.files import replacing

BUILT_IN = (None, *english.VECTORS)
VECTORS_FILE = "vectors.txt"  # in a saved model


class Steps(NamedTuple):
    """An utterance with no step gets one, of missing values."""

    table: np.ndarray  # (rows, width)
    ids: list[np.ndarray]  # for each utterance, its steps' rows

    @classmethod
    def of(cls, utterances: Utterances, modality: str, vectors: str | None) -> "Steps":
        """`vectors` is "glove", "random" or a file. With None, the data's own text features."""
        if modality == "text" and vectors:
            words = [text.lower().split() for text in utterances.spoken()]
            distinct, ids = np.unique([w for each in words for w in each], return_inverse=True)
            table = _word_table(tuple(distinct.tolist()), vectors, *vectors_fingerprint(vectors))
            counts = list(map(len, words))
        else:
            sequences = utterances.per_step(modality)
            table, counts = sequences.values, sequences.counts.tolist()
            ids = np.arange(len(table))
        rows = [ids[start:end] for start, end in pairwise(accumulate(counts, initial=0))]
        if all(counts):
            return cls(table, rows)
        table = np.pad(table, ((0, 1), (0, 0)), constant_values=np.nan)
        return cls(table, [each if len(each) else np.array([len(table) - 1]) for each in rows])

    def cut(self, limit: int) -> "Steps":
        """Each utterance's first steps."""
        return self._replace(ids=[each[:limit] for each in self.ids])

    def thinned(self, limit: int) -> "Steps":
        """Evenly spaced steps of each utterance that has too many."""
        picks = np.arange(limit)
        return self._replace(
            ids=[x if len(x) <= limit else x[picks * len(x) // limit] for x in self.ids]
        )


@lru_cache(maxsize=4)
def _word_table(words: tuple[str, ...], source: str, *version: str) -> np.ndarray:
    """A word is the mean of its parts: "didn't," of "did" and "n't"."""
    parts = [[p for p in words_of(word) if p[-1].isalnum()] or [word] for word in words]
    distinct = sorted({part for each in parts for part in each})
    if source in english.VECTORS:
        known = {part: english.VECTORS[source](part) for part in distinct}
    else:
        known = read_vectors(Path(source).expanduser(), distinct)
    return np.array([np.mean([known[p] for p in each], axis=0) for each in parts], np.float32)


def read_vectors(path: Path, words: Sequence[str]) -> dict[str, np.ndarray]:
    """From a text file of GloVe, word2vec or fastText. Zeros for a word that it lacks."""
    wanted, found, width = set(words), {}, 0
    try:
        with path.open(encoding="utf-8-sig") as lines:
            for line in lines:
                word, _, rest = line.partition(" ")
                width = width if width > 1 else len(rest.split())  # a header has two numbers
                is_needed = word.lower() in wanted and (word.islower() or word.lower() not in found)
                if is_needed and len(values := rest.split()) == width > 1:
                    found[word.lower()] = np.array(values, np.float32)
    except (OSError, ValueError) as error:
        raise DataError(f"Cannot read {path} as word vectors, a word to a line: {error}") from error
    if width < 2:
        raise DataError(f"{path} has no line of a word and its numbers, parted by spaces.")
    return {word: found.get(word, np.zeros(width, np.float32)) for word in words}


def carry_vectors(source: str | None, model_folder: Path) -> None:
    if source == "glove":
        english_files.carry_in(model_folder)
    elif source not in BUILT_IN:
        with replacing(model_folder / VECTORS_FILE) as partial:
            shutil.copyfile(Path(str(source)).expanduser(), partial)


def vectors_fingerprint(source: str | None) -> list[str]:
    """Changes when the vectors do."""
    if source in BUILT_IN or not Path(str(source)).expanduser().is_file():
        return []
    status = Path(str(source)).expanduser().stat()
    return [str(status.st_size), str(status.st_mtime_ns)]
