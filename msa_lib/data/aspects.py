"""Sentences with a marked aspect, one row to an aspect."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from msa_lib.data.words import word_spans

POLARITIES = ("negative", "neutral", "positive")


def overlapping(spans: np.ndarray, start: int, end: int) -> np.ndarray:
    """Which of (n, 2) `spans` share a character with start:end."""
    return (spans[:, 0] < end) & (spans[:, 1] > start)


class Aspect(NamedTuple):
    text: str
    start: int
    end: int
    label: int = -1  # an index into POLARITIES, if known

    @property
    def term(self) -> str:
        return self.text[self.start : self.end]

    def word_mask(self) -> np.ndarray:
        return overlapping(word_spans(self.text), self.start, self.end)


@dataclass(frozen=True, eq=False)
class Aspects:
    rows: tuple[Aspect, ...]
    left_out: int = 0  # aspects labelled `conflict`, which the benchmarks drop

    @classmethod
    def of(cls, rows: Iterable[Aspect]) -> Aspects:
        return cls(tuple(rows))

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def texts(self) -> list[str]:
        return [row.text for row in self.rows]

    @property
    def groups(self) -> np.ndarray:
        """A sentence keeps its aspects together, whatever its letter case and spacing."""
        return np.array(["".join(text.lower().split()) for text in self.texts], dtype=object)

    @property
    def labels(self) -> np.ndarray:
        return np.array([row.label for row in self.rows], dtype=np.int64)

    @property
    def label_names(self) -> list[str]:
        return [POLARITIES[row.label] for row in self.rows]

    def take(self, indices: Sequence[int] | np.ndarray) -> Aspects:
        return Aspects.of(self.rows[index] for index in indices)

    def fingerprint(self) -> str:
        return hashlib.sha256(json.dumps(self.rows).encode()).hexdigest()
