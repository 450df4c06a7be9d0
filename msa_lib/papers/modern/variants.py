"""The rows of the chapter's tables. Each set's options won its search in `tuning/modern.py`."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from msa_lib.data.dialogues import Dialogues
from msa_lib.data.multimodal.utterances import Utterances
from msa_lib.data.splits import Splits
from msa_lib.errors import DataError
from msa_lib.models.modern.modern import Modern
from msa_lib.models.word_bag import WordBag, WordBagSettings
from msa_lib.papers.modern.recipes import fine_tuned
from msa_lib.papers.multimodal.suiting import all_have_words, shared_modalities
from msa_lib.training.task import Variant

DIALOGUES_PER_BATCH = 4
BATCH_CHARACTERS, READ_CHARACTERS = 24_000, 2_000  # about 6,000 tokens, and an encoder's 512
TUNED: dict[str, dict[str, Any]] = {
    "mosi": {"modalities": "ta"},
    "sst": {"epochs": 2, "batch_size": 16, "rate": 3e-5},
    "rest14": {"epochs": 4, "batch_size": 16, "rate": 3e-5},
    "laptop14": {"first": "rest14"},
    "meld": {"epochs": 2, "batch_size": DIALOGUES_PER_BATCH, "speakers": True},
}

_MAIN = fine_tuned(modalities="tav")
VARIANTS = {
    "words-linear": Variant(WordBag, WordBagSettings()),
    "modern": _MAIN,
    "modern-text": _MAIN.with_settings(modalities="t"),
    "modern-base": _MAIN.with_settings(encoder="roberta-base", trained_layers=4, modalities="t"),
}


def tailor(variant: Variant, dataset: str) -> Variant:
    """The set's tuned options, and then whatever sets this variant apart from the main one."""
    if variant.architecture is not Modern or dataset not in TUNED:
        return variant
    main = asdict(_MAIN.settings)
    own = {name: value for name, value in asdict(variant.settings).items() if value != main[name]}
    return fine_tuned(**TUNED[dataset] | own)


def _within_memory(variant: Variant, longest: int) -> Variant:
    """A batch of long texts is taken in parts, whose gradients add up to the same step."""
    assert variant.recipe
    size, parts = variant.recipe.batch_size, variant.recipe.accumulate
    while size * min(longest, READ_CHARACTERS) > BATCH_CHARACTERS:
        size, parts = size // 2, parts * 2
    return variant.with_recipe(batch_size=size, accumulate=parts)


def suited_to(
    splits: Splits[Any], variants: Mapping[str, Variant], encoder: str | None = None
) -> dict[str, Variant]:
    """Each reads the streams that there are. With text alone, the control is left out."""
    has_streams = isinstance(splits.train, Utterances)
    if has_streams and not all_have_words(splits):
        raise DataError("This chapter's models read words, and this data has none.")
    present, suited = shared_modalities(splits) if has_streams else "t", {}
    for name, variant in variants.items():
        if variant.recipe:
            if name == "modern-text" and present == "t" and "modern" in variants:
                continue
            kept = "".join(letter for letter in variant.settings.modalities if letter in present)
            variant = variant.with_settings(
                modalities=kept, encoder=encoder or variant.settings.encoder
            )
            if isinstance(splits.train, Dialogues):  # as won on MELD
                has_names = any(turn.speaker for turn in splits.train.turns)
                variant = variant.with_settings(speakers=has_names)
                if variant.settings.context:
                    variant = variant.with_recipe(batch_size=DIALOGUES_PER_BATCH)
            variant = _within_memory(variant, max(map(len, splits.train.texts)))
        suited[name] = variant
    return suited
