"""Training first on a related set, without letting it give the held-out texts away."""

import re
from collections.abc import Mapping

import numpy as np

from msa_lib.data.datasets import load_dataset
from msa_lib.data.splits import Examples, Splits
from msa_lib.papers.modern.task import Related
from msa_lib.papers.modern.variants import VARIANTS, suited_to, tailor
from msa_lib.training.task import Variant


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text.lower())


def shares_text(examples: Examples, *held_out: Examples) -> np.ndarray:
    """(examples,) whether a held-out text is the same, but for letter case, marks and spaces."""
    texts = {_letters(text) for split in held_out for text in split.texts}
    return np.array([_letters(text) in texts for text in examples.texts], dtype=bool)


def related_to(splits: Splits, name: str) -> tuple[Related, int]:
    """The catalogue's set `name`, and how many of its examples were left out as shared."""
    other, kept, left_out = load_dataset(name), [], 0
    for part in (other.train, other.validation):
        is_shared = shares_text(part, splits.validation, splits.test)
        kept.append(part.take(np.flatnonzero(~is_shared)))
        left_out += int(is_shared.sum())
    (variant,) = suited_to(other, {name: tailor(VARIANTS["modern"], name)}).values()
    return Related(kept[0], kept[1], variant.with_settings(first=None)), left_out


def related_for(
    splits: Splits, variants: Mapping[str, Variant]
) -> tuple[Related | None, list[str]]:
    """The set that these variants train on first, if any does, and a note on it."""
    names = [getattr(variant.settings, "first", None) for variant in variants.values()]
    if not (name := next(filter(None, names), None)):
        return None, []
    related, left_out = related_to(splits, name)
    return related, [f"Training starts on {name}, less {left_out} examples that are held out here."]
