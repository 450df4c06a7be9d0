"""Words and labels to numbers."""

from collections.abc import Iterable, Sequence
from typing import Self

import numpy as np

UNKNOWN = 0


class Vocabulary:
    """Lower-cased words, numbered from 1. Any other word is UNKNOWN."""

    def __init__(self, words: Iterable[str]) -> None:
        self.words = list(words)
        self._ids = {word: index for index, word in enumerate(self.words, start=1)}

    @classmethod
    def of(cls, words: Iterable[str]) -> Self:
        return cls(sorted({word.lower() for word in words}))

    def __len__(self) -> int:
        return len(self.words) + 1

    def encode(self, words: Iterable[str]) -> np.ndarray:
        return np.array([self._ids.get(word.lower(), UNKNOWN) for word in words], dtype=np.int64)


def label_ids(names: Sequence[str], labels: Sequence[str]) -> np.ndarray:
    """(examples,) indices into `labels`, or -1."""
    ids = {label: index for index, label in enumerate(labels)}
    return np.array([ids.get(name, -1) for name in names], dtype=np.int64)
