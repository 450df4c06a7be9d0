"""Training, validation and test splits: cutting the missing ones, and checking for overlap."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Protocol, Self, TypeVar

import numpy as np

from msa_lib.errors import DataError

HELD_OUT_SHARE = 0.1
MIN_GROUPS_TO_CUT = 10


class Examples(Protocol):
    """What every kind of data set offers, one entry per example."""

    def __len__(self) -> int: ...
    @property
    def texts(self) -> Sequence[str]: ...
    @property
    def groups(self) -> np.ndarray: ...
    @property
    def label_names(self) -> Sequence[str]: ...
    def take(self, indices: np.ndarray, /) -> Self: ...
    def fingerprint(self) -> str: ...


E = TypeVar("E", bound=Examples)


@dataclass(frozen=True)
class Splits(Generic[E]):
    train: E
    validation: E
    test: E
    notes: tuple[str, ...] = ()  # what was done to the files that their owner should know

    def by_name(self) -> dict[str, E]:
        return {"train": self.train, "validation": self.validation, "test": self.test}

    def counts(self) -> dict[str, int]:
        return {name: len(split) for name, split in self.by_name().items()}

    def fingerprints(self) -> dict[str, str]:
        return {name: split.fingerprint() for name, split in self.by_name().items()}

    def describe(self) -> dict[str, dict[str, Any]]:
        """For each split: its size, its labels, and what it repeats from the splits before it."""
        splits = self.by_name()
        labels = sorted({label for split in splits.values() for label in split.label_names})
        description = {}
        for name, split in splits.items():
            counts = Counter(split.label_names)
            description[name] = {"examples": len(split)} | {k: counts[k] for k in labels}
            for earlier in list(splits)[: list(splits).index(name)]:
                repeats = seen_in(split, splits[earlier])
                description[name][f"also in {earlier}"] = int(repeats.sum())
        return description


def seen_in(examples: Examples, other: Examples) -> np.ndarray:
    """(examples,) whether `other` has the same group, or the same text but for letter case."""
    texts, groups = {text.lower() for text in other.texts if text}, set(other.groups)
    pairs = zip(examples.texts, examples.groups, strict=True)
    return np.array([text.lower() in texts or group in groups for text, group in pairs], bool)


def complete_splits(
    given: Mapping[str, E],
    source: str,
    notes: Sequence[str] = (),
    share: float = HELD_OUT_SHARE,
    min_groups: int = MIN_GROUPS_TO_CUT,
    groups: np.ndarray | None = None,
) -> Splits[E]:
    """Cut any missing split from training: `share` of its groups, the same on every run."""
    splits = dict(given)
    missing = tuple(name for name in ("validation", "test") if name not in splits)
    if missing:
        train = splits["train"]
        names, group_of = np.unique(train.groups if groups is None else groups, return_inverse=True)
        if len(names) < min_groups:
            raise DataError(
                f"{source} has no {missing[0]} split, and {len(names)} distinct examples "
                f"or videos are too few to cut one from: it takes {min_groups}."
            )
        # RandomState's stream is frozen, so the split outlives numpy upgrades.
        rank = np.random.RandomState(0).permutation(len(names))[group_of]
        part = rank // round(len(names) * share)
        for index, name in enumerate(missing):
            splits[name] = train.take(np.flatnonzero(part == index))
        splits["train"] = train.take(np.flatnonzero(part >= len(missing)))
    cuts = [f"With no {name} split, {share:.0%} of training is set aside." for name in missing]
    return Splits(**splits, notes=(*notes, *cuts))
