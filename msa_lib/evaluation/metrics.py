"""Metrics, kept as sums over groups so that the groups can be resampled."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np


@dataclass(frozen=True)
class Measure:
    """One fit's score on one metric, before its groups (sentences, dialogues) are pooled."""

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

    @classmethod
    def of(cls, ids: np.ndarray) -> "Groups":
        return cls(ids, int(ids.max()) + 1)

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


def f1(
    gold: np.ndarray,
    predicted: np.ndarray,
    groups: Groups,
    average: Literal["macro", "weighted", "micro"],
    classes: Sequence[int],
) -> Measure:
    """F1 in percent over `classes`. Items of other classes still count as errors against them."""
    sums = [
        groups.total(hits)
        for label in classes
        for hits in ((gold == label) & (predicted == label), gold == label, predicted == label)
    ]
    return Measure(np.stack(sums, axis=1), partial(_f1, average))


def correlation(gold: np.ndarray, predicted: np.ndarray, groups: Groups) -> Measure:
    """Pearson's r."""
    x, y = gold - gold.mean(dtype=float), predicted - predicted.mean(dtype=float)
    x, y = x * (np.ptp(x) > 0), y * (np.ptp(y) > 0)  # a constant has none, whatever the rounding
    sums = [groups.total(values) for values in (None, x, y, x * x, y * y, x * y)]
    return Measure(np.stack(sums, axis=1), _pearson)


def surest_errors(gold: np.ndarray, probabilities: np.ndarray, count: int = 8) -> np.ndarray:
    """The mislabelled items whose true class got the least probability."""
    wrong = np.flatnonzero(probabilities.argmax(axis=1) != gold)
    given = probabilities[wrong, gold[wrong]] * (gold[wrong] >= 0)  # -1: training lacks the class
    return wrong[np.argsort(given)[:count]]


def _f1(average: str, sums: np.ndarray) -> np.ndarray:
    right, true, guessed = sums[..., 0::3], sums[..., 1::3], sums[..., 2::3]  # (..., classes)
    per_class = 200 * right / np.maximum(true + guessed, 1)
    # Micro F1 is the mean of the classes' F1, weighted by their denominators.
    weights = {"macro": true + guessed > 0, "weighted": true, "micro": true + guessed}[average]
    return (per_class * weights).sum(axis=-1) / np.maximum(weights.sum(axis=-1), 1)


def _pearson(sums: np.ndarray) -> np.ndarray:
    n, x, y, xx, yy, xy = np.moveaxis(sums, -1, 0)
    with np.errstate(invalid="ignore", divide="ignore"):
        return (n * xy - x * y) / np.sqrt((n * xx - x * x) * (n * yy - y * y))


def _ratio(sums: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore"):
        return sums[..., 0] / sums[..., 1]
