"""Cutting examples into batches."""

from typing import Any, Protocol

import numpy as np

POOL = 50  # batches sorted together: enough to match lengths, few enough to stay random


class Batcher(Protocol):
    """Examples that a model can train on."""

    @property
    def lengths(self) -> np.ndarray | None:
        """(examples,) where padding costs time, else None."""

    def __len__(self) -> int: ...

    def batch(self, indices: np.ndarray, /) -> Any:
        """A named tuple, for the model's `loss`."""


def in_order(indices: np.ndarray, size: int) -> list[np.ndarray]:
    return [indices[start : start + size] for start in range(0, len(indices), size)]


def shuffled_batches(
    count: int, size: int, rng: np.random.Generator, lengths: np.ndarray | None = None
) -> list[np.ndarray]:
    """Every example once. Given `lengths`, a batch holds examples of similar length."""
    order = rng.permutation(count)
    if lengths is None:
        return in_order(order, size)
    pools = [
        pool[np.argsort(lengths[pool], kind="stable")] for pool in in_order(order, size * POOL)
    ]
    batches = [batch for pool in pools for batch in in_order(pool, size)]
    return [batches[index] for index in rng.permutation(len(batches))]
