"""Metrics, kept as sums over groups so that the groups can be resampled."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Measure:
    """One fit's score on one metric, before the groups (sentences, dialogues, videos) are pooled."""

    sums: np.ndarray  # (groups, k)
    formula: Callable[[np.ndarray], np.ndarray]  # (..., k) pooled sums -> (...) scores

    @property
    def value(self) -> float:
        """NaN where there is nothing to score."""
        return float(self.formula(self.sums.sum(axis=0)))


@dataclass(frozen=True)
class Groups:
    """The group of each scored item."""

    ids: np.ndarray  # (items,) from 0 to count - 1
    count: int

    def __getitem__(self, items: np.ndarray) -> "Groups":
        return Groups(self.ids[items], self.count)

    def total(self, values: np.ndarray | None = None) -> np.ndarray:
        return np.bincount(self.ids, values, self.count).astype(float)


def mean(values: np.ndarray, groups: Groups) -> Measure:
    return Measure(np.stack([groups.total(values), groups.total()], axis=1), _ratio)


def share(hits: np.ndarray, groups: Groups) -> Measure:
    """The percentage of `hits` that are true."""
    return mean(100.0 * hits, groups)


def accuracy(gold: np.ndarray, predicted: np.ndarray, groups: Groups) -> Measure:
    return share(gold == predicted, groups)


def _ratio(sums: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore"):
        return sums[..., 0] / sums[..., 1]
