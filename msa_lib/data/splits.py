"""Training, validation and test splits: cutting the missing ones, and checking for overlap."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from msa_lib.data.labels import are_scores, in_order, scores_of
from msa_lib.errors import DataError

HELD_OUT_SHARE = 0.1
MIN_GROUPS_TO_CUT = 10
FEW = 30  # test examples


class Examples(Protocol):
    """What every kind of data set offers, one entry per example."""

    def __len__(self) -> int: ...
    @property
    def texts(self) -> Sequence[str]: ...
    @property
    def groups(self) -> np.ndarray:
        """What a split must keep together."""

    @property
    def units(self) -> np.ndarray:
        """What an interval resamples, numbered from 0: the sentence, dialogue or video."""

    @property
    def label_names(self) -> Sequence[str]: ...
    @property
    def scores(self) -> np.ndarray:
        """NaN where the labels are classes."""

    def take(self, indices: np.ndarray, /) -> Self: ...
    def fingerprint(self) -> str: ...


class Found(NamedTuple):
    """A source as it is: some splits may be missing."""

    splits: Mapping[str, Any]
    notes: tuple[str, ...] = ()
    features: Mapping[str, list[str]] = MappingProxyType({})  # a table's columns, by modality


@dataclass(frozen=True)
class Splits[E: Examples]:
    """A data set, as its three parts."""

    train: E
    validation: E
    test: E
    notes: tuple[str, ...] = ()  # what was done to the files that their owner should know
    table: Mapping[str, Any] = field(default_factory=dict)  # its `columns` and `features`

    def by_name(self) -> dict[str, E]:
        return {"train": self.train, "validation": self.validation, "test": self.test}

    def changed(self, splits: Mapping[str, E], *notes: str) -> "Splits[E]":
        parts = splits["train"], splits["validation"], splits["test"]
        return Splits(*parts, (*self.notes, *notes), self.table)

    def counts(self) -> dict[str, int]:
        return {name: len(split) for name, split in self.by_name().items()}

    def fingerprints(self) -> dict[str, str]:
        return {name: split.fingerprint() for name, split in self.by_name().items()}

    def describe(self) -> dict[str, dict[str, Any]]:
        """For each split: its size, its labels, and what it repeats from the splits before it."""
        splits = self.by_name()
        found = [label for split in splits.values() for label in split.label_names]
        # A treebank's classes have an order of their own.
        rank = {name: k for k, name in enumerate(getattr(self.train, "classes", ()))}
        labels = sorted(in_order(found), key=lambda name: rank.get(name, 0))
        description = {}
        for name, split in splits.items():
            counts = Counter(split.label_names)
            rows: dict[str, Any] = {
                f"label {k}" if k == "examples" else k: counts[k] for k in labels
            }
            if are_scores(labels):
                summary = np.percentile(split.scores, [0, 50, 100]).round(4).tolist()
                rows = dict(zip(("lowest", "median", "highest"), summary, strict=True))
            description[name] = {"examples": len(split)} | rows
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
    found: Found,
    source: str,
    stratified: bool = True,
    share: float = HELD_OUT_SHARE,
    min_groups: int = MIN_GROUPS_TO_CUT,
    groups: np.ndarray | None = None,
) -> Splits[Any]:
    """Cut any missing split from training: `share` of its groups, the same on every run.

    The catalogue's sets are cut at random, as their records were.
    """
    splits, train = dict(found.splits), found.splits["train"]
    if len(set(train.label_names)) < 2:
        raise DataError(f"{source} has under two distinct labels to train on, and it takes two.")
    missing = tuple(name for name in ("validation", "test") if name not in splits)
    if missing:
        names, group_of = np.unique(train.groups if groups is None else groups, return_inverse=True)
        if len(names) < min_groups:
            raise DataError(
                f"{source} has no {missing[0]} split, and {len(names)} distinct examples "
                f"or videos are too few to cut one from: it takes {min_groups}."
            )
        # RandomState's stream is frozen, so the split outlives numpy upgrades.
        rank, size = np.random.RandomState(0).permutation(len(names)), round(len(names) * share)
        part = rank // size
        if stratified:
            part = _dealt(rank, group_of, _strata(train.label_names), size, len(missing), source)
        for index, name in enumerate(missing):
            splits[name] = train.take(np.flatnonzero(part[group_of] == index))
        splits["train"] = train.take(np.flatnonzero(part[group_of] >= len(missing)))
    cuts = [f"With no {name} split, {share:.0%} of training is set aside." for name in missing]
    table = {"features": dict(found.features)} if found.features else {}
    return Splits(**splits, notes=(*found.notes, *cuts, *_cautions(splits)), table=table)


def _strata(labels: Sequence[str]) -> np.ndarray:
    """(examples,) its class, or its fifth of the scores, numbered from the rarest."""
    keys = np.array(labels)
    if are_scores(labels):
        scores = scores_of(labels)
        keys = np.searchsorted(np.quantile(scores, [0.2, 0.4, 0.6, 0.8]), scores)
    _, ids, counts = np.unique(keys, return_inverse=True, return_counts=True)
    return np.argsort(np.argsort(counts, kind="stable"))[ids]


def _dealt(
    rank: np.ndarray, group_of: np.ndarray, strata: np.ndarray, size: int, parts: int, source: str
) -> np.ndarray:
    """(groups,) a number under `parts` for `size` groups each, and `parts` for training's.

    Groups are lined up by their rarest label and its share, and picked at even steps.
    """
    rarest = np.full(len(rank), strata.max())
    np.minimum.at(rarest, group_of, strata)
    shares = np.bincount(group_of, strata == rarest[group_of]) / np.bincount(group_of)
    is_kept = np.zeros(len(rank), bool)
    for stratum in range(strata.max() + 1):  # training keeps a group with each label
        holders = group_of[strata == stratum]
        is_kept[holders[rank[holders].argmin()]] |= not is_kept[holders].any()
    line = np.lexsort((rank, shares, rarest))
    line, count = line[~is_kept[line]], size * parts
    if len(line) < count:
        raise DataError(f"{source} has too few examples of each label to set any aside.")
    part = np.full(len(rank), parts)
    part[line[(2 * np.arange(count) + 1) * len(line) // (2 * count)]] = np.arange(count) % parts
    return part


def _cautions(splits: Mapping[str, Examples]) -> Iterator[str]:
    counts = Counter(splits["train"].label_names)
    if not are_scores(list(counts)):
        if lone := sorted(label for label, count in counts.items() if count == 1):
            yield f"Training has only one example of each of these labels: {lone}"
        for name, split in splits.items():
            if new := sorted(set(split.label_names) - set(counts)):
                yield f"Training lacks these {name} labels, so none is predicted: {new}"
    if len(splits["test"]) < FEW:
        yield f"The test split has only {len(splits['test'])} examples, so its scores say little."
