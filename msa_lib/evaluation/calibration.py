"""Whether a probability means what it says, and the one number that makes it do so."""

import numpy as np
from scipy.special import log_softmax

from msa_lib.evaluation.metrics import Groups, Measure

BINS = 10
TEMPERATURES = np.geomspace(1 / 16, 16, 321)
# A small validation split with no error would ask for certainty. This pulls the answer towards 1.
PRIOR = 1.0  # nats, summed over the split, for a temperature of e or 1 / e


def best_temperature(logits: np.ndarray, gold: np.ndarray) -> float:
    """What to divide (examples, classes) logits by, for the least log loss. -1 is no class."""
    known = np.flatnonzero(gold >= 0)
    losses = [-log_softmax(logits / T, axis=1)[known, gold[known]].sum() for T in TEMPERATURES]
    return float(TEMPERATURES[np.argmin(losses + PRIOR * np.log(TEMPERATURES) ** 2)])


def bin_of(confidence: np.ndarray) -> np.ndarray:
    return (confidence * BINS).astype(int).clip(max=BINS - 1)


def calibration_error(confidence: np.ndarray, is_right: np.ndarray, groups: Groups) -> Measure:
    """The mean gap, in points, between the confidence and the accuracy in bins of confidence."""
    gaps, bins = confidence.astype(float) - is_right, bin_of(confidence)
    sums = [groups.total(), *(groups.total(gaps * (bins == k)) for k in range(BINS))]
    return Measure(np.stack(sums, axis=1), _mean_gap)


def _mean_gap(sums: np.ndarray) -> np.ndarray:
    return 100 * np.abs(sums[..., 1:]).sum(axis=-1) / sums[..., 0]
