"""Intervals that allow for two kinds of luck: the test groups drawn, and the seeds drawn.

Groups are resampled, with the same draws for every fit, so differences are paired. Resampling five
seeds as well would give intervals that are too narrow; their part is therefore taken in closed form
(the variance of a mean), and Student's t allows for how few they are.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.special import stdtrit

from msa_lib.evaluation.metrics import Measure

RESAMPLES = 1_000


@dataclass(frozen=True)
class Estimate:
    value: float
    standard_error: float
    degrees_of_freedom: float
    groups: int  # those that hold a scored item

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        reach = float(stdtrit(self.degrees_of_freedom, (1 + level) / 2)) * self.standard_error
        return self.value - reach, self.value + reach


def estimate(seeds: Sequence[Measure], minus: Sequence[Measure] = ()) -> Estimate:
    """The mean over one model's seeds, less the mean over another's if given."""
    value, resampled = 0.0, np.zeros(RESAMPLES)
    seed_variance = unsteadiness = 0.0
    for sign, measures in ((1, seeds), (-1, minus)):
        if not measures:
            continue
        n = len(measures)
        values = np.array([measure.value for measure in measures])
        draws = _resample(measures)  # (resamples, seeds)
        value += sign * values.mean()
        resampled += sign * draws.mean(axis=1)
        if n > 1:
            between_seeds = values.var(ddof=1) / n
            # Seeds also differ by chance on single items, which resampling groups has counted.
            counted = _finite((draws - values).var(axis=1, ddof=1)).mean() / n
            seed_variance += between_seeds - counted
            unsteadiness += between_seeds**2 / (n - 1)
    groups = int(np.any([m.sums.any(axis=1) for m in (*seeds, *minus)], axis=0).sum())
    group_variance = _finite(resampled).var()
    variance = group_variance + max(seed_variance, 0.0)
    unsteadiness += group_variance**2 / max(groups - 1, 1)
    freedom = max(variance**2 / unsteadiness, 1.0) if unsteadiness > 0 else 1.0  # Satterthwaite
    return Estimate(float(value), float(np.sqrt(variance)), float(freedom), groups)


def _resample(measures: Sequence[Measure]) -> np.ndarray:
    sums = np.stack([measure.sums for measure in measures], axis=1)  # (groups, seeds, k)
    pooled = _group_counts(len(sums)) @ sums.reshape(len(sums), -1).astype(np.float32)
    return measures[0].formula(pooled.reshape(RESAMPLES, *sums.shape[1:]).astype(float))


@lru_cache(maxsize=1)
def _group_counts(groups: int) -> np.ndarray:
    """(resamples, groups) how often each group is drawn."""
    rng = np.random.default_rng(0)
    counts = np.empty((RESAMPLES, groups), dtype=np.float32)
    for row in counts:
        row[:] = np.bincount(rng.integers(groups, size=groups), minlength=groups)
    return counts


def _finite(draws: np.ndarray) -> np.ndarray:
    """A draw can miss every group that a rare metric scores."""
    kept = draws[np.isfinite(draws)]
    return kept if len(kept) else np.zeros(1)
