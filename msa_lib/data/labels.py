"""A user's labels: the names of classes, or scores. A score is kept as its number's text."""

import math
import unicodedata
from collections.abc import Mapping, Sequence

import numpy as np

from msa_lib.data.cells import NO_VALUE, NumberReader, as_number, unguarded
from msa_lib.data.columns import natural
from msa_lib.data.tables import Row
from msa_lib.data.vocabulary import label_ids
from msa_lib.data.words import tidy
from msa_lib.errors import DataError

UNLABELLED = "?"
MAX_LABELS = 100
MAX_SCORE = 1e15


def label_name(cell: str) -> str:
    name = tidy(unicodedata.normalize("NFKC", unguarded(cell))).lower().removesuffix(".")
    return UNLABELLED if name in NO_VALUE else name


def canonical(places: Mapping[str, str]) -> dict[str, str]:
    """One spelling for each label, given where each is. A score's has a point; a class's has none.

    Numbers are scores if any is not whole, or if they are too many to be classes.
    """
    numbers = {name: as_number(name) for name in places if name != UNLABELLED}
    words = [name for name, value in numbers.items() if not abs(value) < MAX_SCORE]
    numbers = {name: value for name, value in numbers.items() if abs(value) < MAX_SCORE}
    is_whole, marks = all(value.is_integer() for value in numbers.values()), NumberReader()
    for name in numbers if not is_whole else ():
        marks.check(name, places[name])
    if not is_whole or len(set(numbers.values())) > MAX_LABELS:
        if words:
            raise DataError(
                f"{places[words[0]]}: the labels are scores, but one is {words[0][:30]!r}."
            )
        return {name: np.format_float_positional(v, trim="0") for name, v in numbers.items()}
    found = {name: str(int(v)) for name, v in numbers.items()} | {name: name for name in words}
    if (count := len(set(found.values()))) > MAX_LABELS:
        raise DataError(
            f"{places[words[-1]]}: {words[-1][:30]!r} is one of {count:,} labels. The limit is "
            f"{MAX_LABELS}."
        )
    return found


def row_labels(
    splits: Mapping[str, Sequence[Row]],
) -> tuple[dict[str, np.ndarray], tuple[str, ...]]:
    """For rows that must each have a label: its index, and the labels that those index."""
    names = {split: [label_name(row.cells["label"]) for row in splits[split]] for split in splits}
    places: dict[str, str] = {}
    for split, rows in splits.items():
        for row, name in zip(rows, names[split], strict=True):
            if name == UNLABELLED:
                raise DataError(f"{row.where}: the label is empty. Fill it in, or delete the row.")
            if name not in places:
                places[name] = row.where
    spelling = canonical(places)
    classes = in_order(list(spelling.values()))
    ids = {split: label_ids([spelling[n] for n in each], classes) for split, each in names.items()}
    return ids, tuple(classes)


def are_scores(labels: Sequence[str]) -> bool:
    return bool(len(labels)) and "." in labels[0] and not math.isnan(as_number(labels[0]))


def scores_of(labels: Sequence[str]) -> np.ndarray:
    """(examples,) NaN where the labels are classes."""
    return np.array(labels, dtype=float) if are_scores(labels) else np.full(len(labels), np.nan)


def in_order(labels: Sequence[str]) -> list[str]:
    """The distinct ones: numbers by value, then words."""
    return sorted(
        set(labels),
        key=lambda name: (np.nan_to_num(as_number(name), nan=np.inf), natural(name), name),
    )
