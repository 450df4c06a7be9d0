"""Sentences with a marked aspect, one row to an aspect."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from msa_lib.data.labels import scores_of
from msa_lib.data.words import word_spans

POLARITIES = ("negative", "neutral", "positive")


def overlapping(spans: np.ndarray, start: int, end: int) -> np.ndarray:
    """Which of (n, 2) `spans` share a character with start:end."""
    return (spans[:, 0] < end) & (spans[:, 1] > start)


class Aspect(NamedTuple):
    text: str
    start: int
    end: int
    label: int = -1  # an index into its set's `classes`, if known

    @property
    def term(self) -> str:
        return self.text[self.start : self.end]

    def word_mask(self) -> np.ndarray:
        return overlapping(word_spans(self.text), self.start, self.end)


@dataclass(frozen=True, eq=False)
class Aspects:
    rows: tuple[Aspect, ...]
    left_out: int = 0  # aspects labelled `conflict`, which the benchmarks drop
    classes: tuple[str, ...] = POLARITIES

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
        return [self.classes[row.label] for row in self.rows]

    @property
    def scores(self) -> np.ndarray:
        return scores_of(self.label_names)

    @cached_property
    def units(self) -> np.ndarray:
        return np.unique(self.groups, return_inverse=True)[1]

    def with_labels(self, labels: np.ndarray, classes: Sequence[str]) -> Aspects:
        rows = [row._replace(label=k) for row, k in zip(self.rows, labels.tolist(), strict=True)]
        return replace(self, rows=tuple(rows), classes=tuple(classes))

    def take(self, indices: Sequence[int] | np.ndarray) -> Aspects:
        return Aspects(tuple(self.rows[index] for index in indices), classes=self.classes)

    def fingerprint(self) -> str:
        content = self.rows if self.classes == POLARITIES else [self.rows, self.classes]
        return hashlib.sha256(json.dumps(content).encode()).hexdigest()
