"""Words to numbers."""

from collections.abc import Iterable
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
