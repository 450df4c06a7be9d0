"""Fitting a chapter's variants to the streams that a data set has."""

from collections.abc import Callable, Mapping

from msa_lib.data.multimodal.utterances import MODALITIES, Utterances
from msa_lib.data.splits import Splits
from msa_lib.errors import DataError
from msa_lib.models.word_bag import WordBag
from msa_lib.training.task import Variant


def shared_modalities(splits: Splits[Utterances]) -> str:
    parts = splits.by_name().values()
    return "".join(m for m in MODALITIES if all(m in part.modalities for part in parts))


def all_have_words(splits: Splits[Utterances]) -> bool:
    return all(part.has_words for part in splits.by_name().values())


def those_that_run(
    splits: Splits[Utterances],
    variants: Mapping[str, Variant],
    suit: Callable[[str, Variant], Variant | None],
) -> dict[str, Variant]:
    """`suit` gives a variant as it runs on this data, or None if that lacks a stream for it."""
    suited: dict[str, Variant] = {}
    for name, variant in variants.items():
        if variant.architecture is WordBag:
            suited |= {name: variant} if all_have_words(splits) else {}
        elif found := suit(name, variant):
            suited[name] = found
    if not suited:
        has = "; ".join(
            f"{k}: {' and '.join(v) or 'none'}" for k, v in splits.train.streams().items()
        )
        raise DataError(f"None of these models can run on this data's streams ({has}).")
    return suited


def caveat(train: Utterances) -> str:
    """For the verdicts on a paper that reads audio and video word by word."""
    return "" if {"audio", "visual"} <= set(train.sequences) else "on substitute inputs"
